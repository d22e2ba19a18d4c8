//! Sharing the hooks with Claude Code, so that each is run by exactly one of the two.

use std::sync::Arc;

use super::{Body, Config, Hook, HookKind, Scope, Source};

/// Which hooks a [`Host`](crate::Host) runs.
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
}

impl Duty {
    /// What marks the command by which Claude Code calls hookcell. No host runs such a hook itself.
    pub const BRIDGE: &str = " run --bridge claude ";

    pub(super) fn covers(self, source: &Source) -> bool {
        match self {
            Self::All => true,
            Self::BesideClaude => !source.read_by_agent,
            Self::BesideWrappedClaude => {
                !source.read_by_agent || matches!(source.chosen_by, Scope::Project | Scope::Local)
            }
        }
    }

    /// Moves the hooks that are not this host's to [`Config::others`].
    pub(super) fn divide(self, config: &mut Config) {
        let is_bridge = |hook: &Hook| {
            !hook.source.untrusted
                && matches!(&hook.handler.body, Body::Command(command) if command.command.contains(Self::BRIDGE))
        };
        config.hooks.retain(|hook| !is_bridge(hook));
        let is_agents =
            |hook: &mut Arc<Hook>| !self.covers(&hook.source) && hook.handler.kind() != HookKind::Wasm;
        config.others = config.hooks.extract_if(.., is_agents).collect();

        // A repository's copy never stands in for one of the user's.
        let is_twin = |hook: &Hook, other: &Hook| {
            other.event == hook.event
                && other.matcher.pattern() == hook.matcher.pattern()
                && (hook.source.untrusted || !other.source.untrusted)
                && other.identity() == hook.identity()
        };
        config.hooks.retain(|hook| !config.others.iter().any(|other| is_twin(hook, other)));
    }
}
