//! Sharing the hooks with Claude Code, so that each is run by exactly one of the two.

use super::{Config, Hook, HookKind, Scope, Source, Switches};

/// What marks the command by which Claude Code calls hookcell. No host runs such a hook itself.
pub const BRIDGE: &str = " run --bridge claude ";

/// The file in `managed-settings.d` by which the agent leaves all hooks but the managed ones to hookcell.
pub const MANAGED_BRIDGE: &str = "zz-hookcell.json";

pub fn is_bridge(entry: &serde_json::Value) -> bool {
    entry["command"].as_str().is_some_and(|command| command.contains(BRIDGE))
}

/// Which hooks a host runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Duty {
    /// Every hook.
    #[default]
    All,
    /// Those that Claude Code does not run itself: the ones in hookcell's own files.
    BesideClaude,
    /// Those, and all of the project's, for a Claude Code that loads only the user's settings.
    BesideWrappedClaude,
    /// Those in hookcell's own files, for an agent to which Claude Code's settings mean nothing.
    #[doc(hidden)]
    BesideAnother,
}

/// When Claude Code runs a hook itself, natively, whatever hookcell would do with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ByAgent {
    /// It does not read the hook's file.
    Never,
    /// Unless `hookcell wrap` started it.
    UnlessWrapped,
    /// In every session.
    Always,
}

impl Duty {
    #[doc(hidden)]
    #[deprecated(note = "only the `hookcell` command needs this")]
    pub const BRIDGE: &str = BRIDGE;

    /// Whether the agent beside this host runs such hooks.
    pub(crate) fn leaves(self, by_agent: ByAgent) -> bool {
        match self {
            Self::All | Self::BesideAnother => false,
            Self::BesideClaude => by_agent != ByAgent::Never,
            Self::BesideWrappedClaude => by_agent == ByAgent::Always,
        }
    }
}

impl Switches {
    fn by_agent(&self, source: &Source) -> ByAgent {
        match source.chosen_by {
            _ if !source.read_by_agent => ByAgent::Never,
            Scope::Managed => ByAgent::Always,
            _ if self.managed_bridge => ByAgent::Never,
            _ if source.is_repositorys() => ByAgent::UnlessWrapped,
            _ => ByAgent::Always,
        }
    }

    /// Whether the agent beside this host runs the hooks of `source`.
    pub(super) fn leaves(&self, source: &Source) -> bool {
        self.duty.leaves(self.by_agent(source))
    }
}

impl Config {
    /// When the agent runs `hook`, or a copy of it in one of the agent's own files.
    pub fn by_agent(&self, hook: &Hook) -> ByAgent {
        if hook.handler.kind() == HookKind::Wasm {
            return ByAgent::Never;
        }
        let mut by_agent = self.switches.by_agent(&hook.source);
        for other in &self.hooks {
            // A repository's copy never stands in for one of the user's, nor the user's for one of the policy's.
            if self.switches.by_agent(&other.source) > by_agent
                && other.event == hook.event
                && other.matcher.pattern() == hook.matcher.pattern()
                && (hook.source.untrusted || !other.source.untrusted)
                && (other.source.is_managed() || !hook.source.is_policy())
                && other.identity() == hook.identity()
            {
                by_agent = self.switches.by_agent(&other.source);
            }
        }
        by_agent
    }
}
