//! The interpreters, and which of them takes a command.

mod launchers;
mod line;
mod route;

use std::fmt;

use serde::Serialize;

pub use self::launchers::yields_to_exec;
pub use self::line::simple_command;
pub use self::route::{Route, is_built_in, is_installed_in_project, route, route_with_folder, runs_scripts};

/// The command that gets the interpreters, in backticks.
pub const INSTALL: &str = "`hookcell runtimes install`";

/// What they are built from. Cargo packages no folder that has a `Cargo.toml`, so each is a `Cargo.toml.in`.
#[cfg(feature = "sources")]
#[derive(rust_embed::Embed)]
#[folder = "runtimes"]
#[exclude = "*Cargo.toml"]
#[exclude = "target/*"]
#[exclude = "*__pycache__*"]
#[exclude = "*_cache/*"]
#[exclude = "*node_modules/*"]
pub struct Sources;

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
    #[doc(hidden)]
    pub fn has(self, name: &str) -> bool {
        let list = match self {
            Self::Bash => include_str!("../../runtimes/bash/utilities.txt"),
            Self::Python => include_str!("../../runtimes/python/modules.txt"),
            Self::JavaScript => include_str!("../../runtimes/javascript/modules.txt"),
        };
        list.lines().any(|line| line == name)
    }
}

/// The shell's command line that runs `argv` as it is.
pub fn in_shell(argv: &[String]) -> Vec<String> {
    ["bash", "-c", r#""$@""#, "bash"].map(String::from).into_iter().chain(argv.iter().cloned()).collect()
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
