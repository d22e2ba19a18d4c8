//! What came of running one hook, before any of it is believed.

use std::path::PathBuf;
use std::time::Duration;

use crate::grant::{PathGlob, Pins, Refusal, Remedy};
use crate::protocol::read::Output;

#[derive(Debug)]
pub struct Run {
    pub end: End,
    /// What would have kept it from that end.
    pub remedy: Option<Remedy>,
    pub stdout: String,
    pub stderr: String,
    /// What it wrote to `CLAUDE_ENV_FILE`.
    pub exports: Option<String>,
    pub refusals: Vec<Refusal>,
    /// What else its author should know.
    pub hints: Vec<String>,
    pub diverted: Option<Diverted>,
    /// Whether it ran a program in the jail.
    pub jailed: bool,
    /// The code that a script's interpreters loaded.
    pub loaded: Pins,
}

#[derive(Debug)]
pub enum End {
    Exited(i32),
    /// It answered in actions rather than text. The error says why the answer is invalid.
    Answered(Result<Output, String>),
    /// It could not start or could not finish, for this reason.
    Failed(String),
    TimedOut(Duration),
    /// It was not started, for this reason.
    Skipped(String),
}

/// How one hook ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It ran and did not refuse, or it went to the background.
    Success,
    /// It refused, or it failed and is set to block on failure.
    Blocking,
    /// It failed, and the event goes on without it.
    NonBlockingError,
    /// It ran out of time.
    Cancelled,
    /// It was not started.
    Skipped,
}

/// The writes of one call that went to the hook's layer.
#[derive(Debug)]
pub struct Diverted {
    /// The folder that mirrors `/`.
    pub layer: PathBuf,
    pub paths: Vec<PathBuf>,
    /// What would make them real, next time too.
    pub globs: Vec<PathGlob>,
}

impl From<End> for Run {
    fn from(end: End) -> Self {
        Self {
            end,
            remedy: None,
            stdout: String::new(),
            stderr: String::new(),
            exports: None,
            refusals: Vec::new(),
            hints: Vec::new(),
            diverted: None,
            jailed: false,
            loaded: Pins::new(),
        }
    }
}

impl From<End> for Box<Run> {
    fn from(end: End) -> Self {
        Self::new(end.into())
    }
}

impl Run {
    pub fn with_output(self, stdout: &[u8], stderr: &[u8]) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { stdout: text(stdout), stderr: text(stderr), ..self }
    }
}
