//! The entries in Claude Code's settings by which it calls hookcell.

use std::collections::BTreeSet;
use std::path::Path;

use crate::EventKind::{self, *};
use crate::{Folders, HookInfo, Mode};
use anyhow::{Context, Result};
use hookcell_core::config::BRIDGE;
use serde_json::{Value, json};

use crate::edit::{self, Entry};

/// The process id of an agent that `wrap` started. There an installed bridge stands down, since
/// `wrap` has its own. An agent that inherits the variable has another id, and keeps its bridge.
pub const WRAPPED: &str = "HOOKCELL_WRAPPED";

/// Registering for these replaces what the agent does, slows its display, or is unknown to
/// some of its versions. So it is done only for a hook that needs it.
const ONLY_IF_NEEDED: &[EventKind] =
    &[WorktreeCreate, WorktreeRemove, FileChanged, MessageDisplay, Interrupt, PreSkillShellCommand];

const MODEL_ENDPOINTS: [&str; 2] = ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"];

pub fn is_bridge(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(|command| command.contains(BRIDGE))
}

/// What the hooks of one event need of its bridge.
pub struct Slot {
    pub event: EventKind,
    pub matcher: Option<String>,
    pub has_hooks: bool,
    pub rewakes: bool,
    fails_closed: bool,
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

/// The flags that fix whose hooks run, since a project's `env` block reaches the bridge.
pub struct Bridge {
    program: String,
    pub flags: Vec<String>,
    /// Whether it is `wrap`'s own, for which an installed one stands down.
    wrapped: bool,
}

impl Bridge {
    /// `settings` are the user's, whose own `env` block counts.
    pub fn new(folders: &Folders, settings: &Value) -> Result<Self> {
        let text = |path: &Path| {
            path.to_str().map(str::to_owned).with_context(|| format!("{} is not UTF-8", path.display()))
        };
        let mut flags = Vec::new();
        let mut fix = |name: &str, value: &str| flags.extend(["--env".to_owned(), format!("{name}={value}")]);
        let home = std::env::home_dir().context("there is no home folder; set HOME")?;
        fix("HOME", &text(&home)?);
        for (name, folder) in [
            ("CLAUDE_CONFIG_DIR", &folders.claude),
            ("XDG_CONFIG_HOME", &folders.config),
            ("XDG_DATA_HOME", &folders.data),
            ("XDG_CACHE_HOME", &folders.cache),
        ] {
            folder.as_ref().with_context(|| format!("{name} is inside the project; point it outside"))?;
            fix(name, &std::env::var(name).ok().filter(|value| value.starts_with('/')).unwrap_or_default());
        }
        for name in MODEL_ENDPOINTS {
            fix(
                name,
                &settings["env"][name]
                    .as_str()
                    .map(str::to_owned)
                    .or_else(|| std::env::var(name).ok())
                    .unwrap_or_default(),
            );
        }
        Ok(Self { program: text(&std::env::current_exe()?)?, flags, wrapped: false })
    }

    pub fn wrapped(mut self, project: &str) -> Self {
        self.flags.extend(["--wrapped", "--project", project].map(String::from));
        Self { wrapped: true, ..self }
    }

    fn command(&self, more: &[&str]) -> Result<Value> {
        let flags = shlex::try_join(self.flags.iter().map(String::as_str).chain(more.iter().copied()))?;
        let agent = if self.wrapped { "" } else { r#" --agent "$PPID""# };
        Ok(
            json!({"type": "command", "command": format!("{}{}{flags}{agent}", shlex::try_quote(&self.program)?, BRIDGE)}),
        )
    }

    /// Only the agent can wake the model, so hooks that do that get a handler of their own.
    pub fn handlers(&self, slot: &Slot) -> Result<Vec<Value>> {
        if !slot.rewakes {
            return Ok(vec![slot.fit(self.command(&[])?)]);
        }
        let mut waker = slot.fit(self.command(&["--rewaking", "only"])?);
        waker["asyncRewake"] = true.into();
        Ok(vec![slot.fit(self.command(&["--rewaking", "skip"])?), waker])
    }
}

/// The bridges in some settings.
pub fn registered(settings: &Value) -> Vec<Entry> {
    let mut found = edit::entries(settings);
    found.retain(|(_, _, handler)| is_bridge(handler));
    found
}
