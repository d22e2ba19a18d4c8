//! Hooks that a repository wrote for another agent. They get and give that agent's JSON.

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Hook;
use crate::places::Places;
use crate::protocol::{Event, EventKind};
use crate::run::Run;

/// How one agent lists, calls and hears its hooks. Everything else about them is as for any hook.
pub trait Dialect: fmt::Debug + Sync {
    /// The start of its hooks' ids.
    fn name(&self) -> &'static str;

    /// The project's files that may hold its hooks.
    fn files(&self, places: &Places) -> Vec<PathBuf>;

    /// The `hooks` of one such file, in the shape and with the event names of Claude Code's settings.
    fn hooks(&self, path: &Path, text: &str) -> Result<Value, String>;

    /// Whether the agent runs the hooks in a project's `.claude` settings too.
    fn reads_claude_settings(&self) -> bool {
        false
    }

    /// The variables in which it gives hooks the project's folder.
    fn project_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// A second event that the agent does not tell from this one.
    fn twin_of(&self, _event: EventKind) -> Option<EventKind> {
        None
    }

    /// The names that the hook's matcher is tried on. There are none if the event is not this agent's.
    fn subjects(&self, hook: &Hook, event: &Event) -> Vec<String>;

    /// What the hook gets on stdin.
    fn input(&self, hook: &Hook, event: &Event) -> Value;

    /// The exit code and stdout that say to Claude Code what this `code` and `run` say to the agent.
    fn answer(&self, event: &Event, code: i32, run: &Run) -> (i32, String);
}
