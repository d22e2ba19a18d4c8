//! The entries in Claude Code's settings by which it calls hookcell.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result};
use hookcell_core::config::BRIDGE;
pub use hookcell_core::config::is_bridge;
use hookcell_core::places::Places;
use serde_json::{Value, json};

use super::presence::WRAPPED;
use crate::EventKind::{self, *};
use crate::agents::bridge::{fixing_flags, program};
use crate::edit::{self, Entry};
use crate::model::AGENT;
use crate::{HookInfo, Mode};

/// The variables with which the agent runs no hooks.
pub const NO_HOOKS: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

/// Registering for these replaces what the agent does, slows its display, or is unknown to
/// some of its versions. So it is done only for a hook that needs it.
const ONLY_IF_NEEDED: &[EventKind] =
    &[WorktreeCreate, WorktreeRemove, FileChanged, MessageDisplay, Interrupt, PreSkillShellCommand];

/// Whether a variable is on, in the environment or in the `env` of some settings.
pub fn is_on(name: &str, settings: &[&Value]) -> bool {
    let values = settings.iter().filter_map(|root| root["env"].get(name)).map(Value::to_string);
    let is_true = |value: String| {
        matches!(&*value.trim_matches(['"', ' ']).to_lowercase(), "1" | "true" | "yes" | "on")
    };
    values.chain(std::env::var(name)).any(is_true)
}

/// What the hooks of one event need of its bridge.
pub struct Slot {
    pub event: EventKind,
    pub matcher: Option<String>,
    pub has_hooks: bool,
    pub rewakes: bool,
    pub fails_closed: bool,
    longest: Option<f64>,
}

pub fn slots(hooks: &[HookInfo]) -> Vec<Slot> {
    let slot = |&event: &EventKind| {
        // A hook that may not make the worktree must not keep the agent from making it.
        let counts = |hook: &&HookInfo| {
            hook.event == event.name()
                && (!matches!(event, WorktreeCreate | WorktreeRemove)
                    || matches!(hook.mode, Mode::Native | Mode::Sandboxed))
        };
        let hooks: Vec<_> = hooks.iter().filter(counts).collect();
        // The agent watches the files that this matcher names.
        let watched: BTreeSet<_> = hooks
            .iter()
            .filter(|_| event == FileChanged)
            .map(|hook| hook.matcher.as_deref().unwrap_or_default())
            .collect();
        let matcher =
            (!watched.is_empty() && !watched.contains("")).then(|| Vec::from_iter(watched).join("|"));
        (!hooks.is_empty() || !ONLY_IF_NEEDED.contains(&event)).then(|| Slot {
            event,
            matcher,
            has_hooks: !hooks.is_empty(),
            rewakes: hooks.iter().any(|hook| hook.rewakes),
            fails_closed: hooks.iter().any(|hook| hook.fails_closed),
            longest: hooks
                .iter()
                .filter(|hook| hook.mode != Mode::Confined)
                .filter_map(|hook| hook.timeout)
                .reduce(f64::max),
        })
    };
    EventKind::ALL.iter().filter_map(slot).collect()
}

/// For a bridge that serves hooks which are not known yet. The agent watches only the files that a hook names.
pub fn slots_for_anyone() -> Vec<Slot> {
    let mut slots = slots(&[]);
    for slot in &mut slots {
        slot.longest = (slot.event == SessionEnd).then_some(59.0);
        slot.fails_closed = slot.event == PreToolUse;
    }
    slots
}

impl Slot {
    /// Gives a handler the time and the strictness that the hooks behind it have.
    pub fn fit(&self, mut handler: Value) -> Value {
        match self.longest {
            Some(seconds) if self.event == SessionEnd => {
                handler["timeout"] = json!(seconds.ceil() as u64 + 1)
            }
            Some(seconds) => handler["timeout"] = json!((seconds.ceil() as u64 + 5).max(600)),
            None => {}
        }
        if self.fails_closed {
            handler["onFailure"] = "block".into();
        }
        handler
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    User,
    Wrap,
    Managed,
}

/// The command line by which the agent calls hookcell.
pub struct Bridge {
    program: String,
    pub flags: Vec<String>,
    place: Place,
}

impl Bridge {
    /// `settings` are the user's, whose own `env` block counts.
    pub fn new(places: &Places, settings: &Value) -> Result<Self> {
        Ok(Self { program: program()?, flags: fixing_flags(places, &settings["env"])?, place: Place::User })
    }

    /// It serves every user, so it takes the fixed variables from the agent's own start.
    pub fn managed() -> Result<Self> {
        Ok(Self { program: program()?, flags: vec!["--for-any-user".to_owned()], place: Place::Managed })
    }

    /// `wrap`'s own, for which an installed one stands down. It runs the project's hooks if they are `wanted`.
    pub fn wrapped(mut self, wanted: bool, agent: &OsStr) -> Self {
        self.flags.extend(wanted.then(|| "--wrapped".to_owned()));
        self.flags.extend(["--env".to_owned(), format!("{AGENT}={}", agent.display())]);
        Self { place: Place::Wrap, ..self }
    }

    /// An upgrade may take the program away. Then no call goes through unjudged, and the refusal says what to do.
    fn handler(&self, subcommand: &str, more: &[&str], event: Option<EventKind>) -> Result<Value> {
        let program = shlex::try_quote(&self.program)?;
        let (search, remedy) = match self.place {
            Place::User => (
                r#"[ -x "$h" ] || h=$(command -v hookcell); "#,
                "install it, and run: hookcell install claude",
            ),
            Place::Wrap => ("", "start the agent again, with hookcell wrap"),
            Place::Managed => ("", "as root, install it and run: hookcell install claude --managed"),
        };
        let code = if event == Some(PreToolUse) { 2 } else { 1 };
        let gone = format!(
            r#"[ -f "/${{h#/}}" ] || {{ echo 'hookcell is gone from where it was; {remedy}' >&2; exit {code}; }}"#
        );
        let flags = shlex::try_join(self.flags.iter().map(String::as_str).chain(more.iter().copied()))?;
        let agent = if self.place == Place::Wrap { "--wrapped-agent" } else { "--agent" };
        let command = format!(r#"h={program}; {search}{gone}; exec "$h"{subcommand}{flags} {agent} "$PPID""#);
        Ok(json!({"type": "command", "command": command}))
    }

    pub fn companion(&self, launch: &Path, more: &[&str]) -> Result<Value> {
        let launch = launch.to_str().context("the data folder's path is not UTF-8")?;
        self.handler(" companion --bridge=claude ", &[&["--launch", launch], more].concat(), None)
    }

    /// Only the agent can wake the model, so hooks that do that get a handler of their own.
    pub fn handlers(&self, slot: &Slot) -> Result<Vec<Value>> {
        let command = |more| self.handler(BRIDGE, more, Some(slot.event));
        if !slot.rewakes {
            return Ok(vec![slot.fit(command(&[])?)]);
        }
        let mut waker = slot.fit(command(&["--rewaking", "only"])?);
        waker["asyncRewake"] = true.into();
        Ok(vec![slot.fit(command(&["--rewaking", "skip"])?), waker])
    }
}

/// Makes a handler print the file `ready` instead, in the process that `wrap` became and in `project`.
/// There the answer is a moment old, and the agent does not have to wait for another.
pub fn with_ready_answer(mut handler: Value, ready: &Path, project: &Path) -> Result<Value> {
    let quoted = |path: &Path| anyhow::Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned());
    let (ready, project, line) =
        (quoted(ready)?, quoted(project)?, handler["command"].as_str().unwrap_or_default());
    let is_fresh = format!(r#"[ "$PPID" = "${WRAPPED}" ] && [ "$CLAUDE_PROJECT_DIR" = {project} ]"#);
    handler["command"] = format!("{is_fresh} && exec cat {ready}; {line}").into();
    Ok(handler)
}

/// The program that a bridge names, as any release wrote it.
pub fn program_of(handler: &Value) -> Option<String> {
    let line = handler["command"].as_str()?;
    let first = shlex::Shlex::new(line).next()?;
    Some(first.strip_prefix("h=").and_then(|path| path.strip_suffix(';')).unwrap_or(&first).to_owned())
}

/// The bridges in some settings.
pub fn registered(settings: &Value) -> Vec<Entry> {
    let mut found = edit::entries(settings);
    found.retain(|(_, _, handler)| is_bridge(handler));
    found
}
