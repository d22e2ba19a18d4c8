//! What a hook tried and did not get, and what would give it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Capabilities, Effect, Limit, Limits, Request};
use crate::text::quoted;

/// One thing that a contained hook tried and did not get. It displays as a phrase that is safe to print.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// What it tried. The hook chose the names in this.
    #[serde(flatten)]
    pub what: Refused,
    /// What would allow it, if anything would.
    pub remedy: Option<Remedy>,
    /// The end of the phrase, where there is more to say.
    #[serde(skip)]
    because: String,
}

/// What a hook can be refused. Paths are from the project, if they are in it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", content = "subject", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Refused {
    /// The contents of a file that is there.
    Read(String),
    /// Knowing of a folder, of a path that leads nowhere, or of the file that the event is about.
    Look(String),
    /// Changing a file.
    Write(String),
    /// A variable that is set.
    Variable(String),
    /// A request to this origin.
    Origin(String),
    /// Running a program.
    Program(String),
    /// Running a program that is not installed, which a native hook could not have either.
    Absent(String),
    /// Finding a program that is installed, as `command -v` does.
    Probe(String),
    /// A module or package, for want of which an interpreter gave up.
    Module(String),
    /// A module or package that it went on without.
    OptionalModule(String),
    /// A script that is not there.
    Script(String),
    /// Running a file as code.
    Code(String),
    /// More than this much of a limit.
    Limit(Limit, u32),
    /// An effect, while it ran.
    Effect(Effect),
    /// The part of the event that holds a secret.
    EventSecret,
    /// Something that the sandbox does not have, or has less of, in words.
    Feature(String),
    /// Something that it may have and the machine could not give, such as room on a full disk.
    Fault(String),
}

/// What would give a hook something that it lacks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Remedy {
    /// These further capabilities or limits.
    Grant(Box<Request>),
    /// An approval that covers this file as its code too.
    Pin(String),
    /// Any approval, even one that grants nothing more.
    Approval,
    /// Nothing short of running outside the sandbox.
    Native,
}

impl Refusal {
    /// One that nothing would allow.
    #[doc(hidden)]
    pub fn of(what: Refused) -> Self {
        Self { what, remedy: None, because: String::new() }
    }

    /// One that doubling `limit` might allow.
    #[doc(hidden)]
    pub fn over(limit: Limit, limits: Limits) -> Self {
        let amount = limits.get(limit);
        let limits = Limits::default().with(limit, amount.saturating_mul(2));
        Self::of(Refused::Limit(limit, amount))
            .unless(Remedy::Grant(Box::new(Request { limits, ..Request::default() })))
    }

    #[doc(hidden)]
    pub fn unless(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// Makes the remedy the capabilities that `ask` fills in. It may find that there are none.
    #[doc(hidden)]
    pub fn unless_granted(self, ask: impl FnOnce(&mut Capabilities)) -> Self {
        let mut capabilities = Capabilities::default();
        ask(&mut capabilities);
        let asks = capabilities != Capabilities::default();
        Self { remedy: asks.then(|| Remedy::Grant(Box::new(capabilities.into()))), ..self }
    }

    #[doc(hidden)]
    pub fn unless_jailed(self) -> Self {
        self.unless_granted(|wanted| wanted.jail = true)
    }

    /// Ends the phrase with ", which …".
    #[doc(hidden)]
    pub fn which(self, clause: &str) -> Self {
        Self { because: format!(", which {clause}"), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.what, crate::text::printable(&self.because))
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refused::Read(path) | Refused::Look(path) => write!(f, "read access to {}", quoted(path)),
            Refused::Write(path) => write!(f, "write access to {}", quoted(path)),
            Refused::Variable(name) => write!(f, "the variable {}", quoted(name)),
            Refused::Origin(origin) => write!(f, "a request to {}", quoted(origin)),
            Refused::Program(name) | Refused::Code(name) => write!(f, "running {}", quoted(name)),
            Refused::Absent(name) => write!(f, "running {}, which is not installed", quoted(name)),
            Refused::Probe(name) => write!(f, "the program {}, which it looked for", quoted(name)),
            Refused::Module(name) | Refused::OptionalModule(name) => {
                write!(f, "the module {}, which the sandbox lacks", quoted(name))
            }
            Refused::Script(path) => write!(f, "the script {}, which is not there", quoted(path)),
            Refused::Limit(limit, amount) => write!(f, "more than {amount} {}", limit.measure().2),
            Refused::Effect(effect) => write!(f, "the effect `{effect}`"),
            Refused::EventSecret => f.write_str("the secret part of this event"),
            Refused::Feature(what) | Refused::Fault(what) => f.write_str(&crate::text::printable(what)),
        }
    }
}
