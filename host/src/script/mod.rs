//! What is known about scripts without running them: which interpreter takes a
//! command, and what a script is going to need.

mod line;
mod needs;
mod route;

use std::fmt;

use serde::Serialize;

pub(crate) use self::line::simple_command;
pub(crate) use self::needs::Needs;
pub(crate) use self::route::{Route, is_built_in, route};

/// The command that gets the interpreters, in backticks.
pub(crate) const INSTALL: &str = "`hookcell runtimes install`";

/// An interpreter that runs `command` hooks inside the sandbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Runtime {
    /// The shell, with jq and the usual utilities.
    Bash,
    /// CPython, with its standard library.
    Python,
    /// QuickJS, with Node's modules and TypeScript.
    JavaScript,
}

impl Runtime {
    /// Every runtime.
    pub const ALL: &[Self] = &[Self::Bash, Self::Python, Self::JavaScript];

    /// Whether it has a utility or a module of this name.
    fn has(self, name: &str) -> bool {
        let list = match self {
            Self::Bash => include_str!("../../../runtimes/bash/utilities.txt"),
            Self::Python => include_str!("../../../runtimes/python/modules.txt"),
            Self::JavaScript => include_str!("../../../runtimes/javascript/modules.txt"),
        };
        list.lines().any(|line| line == name)
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
