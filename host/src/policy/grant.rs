//! Where a hook stands with the user, and what it gets for that.

use std::time::Duration;

use super::{Capabilities, Effect, Limits};
use crate::config::Hook;

/// How long a sandboxed hook runs if it does not say.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const CEILING_TIMEOUT: Duration = Duration::from_secs(10);

/// Whether the hooks that come with a project are the user's own choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// They run in the sandbox, can only refuse or inform, and get more only as
    /// the user approves them one by one.
    Untrusted,
    /// They get all that they ask for, native code included.
    Trusted,
}

/// Where a hook stands with the user. Of two answers, the greater standing's counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// Under the ceiling.
    Untrusted,
    Approved,
    Trusted,
    Managed,
}

/// What one hook gets.
#[derive(Debug)]
pub(crate) struct Grant {
    pub standing: Standing,
    /// `None` for native code, which nothing holds back.
    pub capabilities: Option<Capabilities>,
    pub limits: Limits,
    /// Why it gets less than it asks for.
    pub shortfall: Option<String>,
}

/// What a sandboxed hook asks for that it plainly cannot have under the ceiling, in words.
pub(crate) fn beyond_ceiling(hook: &Hook) -> Vec<String> {
    let mut asks = hook.handler.requests().0.map(Capabilities::beyond_ceiling).unwrap_or_default();
    let timeout = hook.handler.timeout().filter(|timeout| *timeout > CEILING_TIMEOUT);
    asks.extend(timeout.map(|timeout| format!("run for {} s", timeout.as_secs_f64())));
    asks
}

impl Standing {
    /// The standing that a hook has from its source alone.
    pub fn of(hook: &Hook) -> Self {
        match &hook.source {
            source if source.untrusted => Self::Untrusted,
            source if source.is_managed() => Self::Managed,
            _ => Self::Trusted,
        }
    }
}

impl Grant {
    pub fn native(standing: Standing) -> Self {
        Self { standing, capabilities: None, limits: Limits::new(None, false), shortfall: None }
    }

    pub fn sandboxed(hook: &Hook, standing: Standing) -> Self {
        let (capabilities, limits) = hook.handler.requests();
        let trusted = standing != Standing::Untrusted;
        let capabilities = capabilities
            .map(if trusted { Capabilities::clone } else { Capabilities::under_ceiling })
            .unwrap_or_default();
        Self {
            standing,
            capabilities: Some(capabilities),
            limits: Limits::new(limits, trusted),
            shortfall: None,
        }
    }

    pub fn is_untrusted(&self) -> bool {
        self.standing == Standing::Untrusted
    }

    pub fn allows(&self, effect: Effect) -> bool {
        self.capabilities.as_ref().map_or(!self.is_untrusted(), |granted| granted.effects.contains(&effect))
    }

    /// How long a sandboxed hook may run.
    pub fn timeout(&self, requested: Option<Duration>, event_default: Duration) -> Duration {
        let timeout = requested.unwrap_or(DEFAULT_TIMEOUT.min(event_default));
        if self.is_untrusted() { timeout.min(CEILING_TIMEOUT) } else { timeout }
    }

    /// What the user would do to grant something, given its line in the hook's entry.
    pub fn remedy(&self, hook: &Hook, line: &str) -> String {
        // Editing an approved hook ends its approval.
        let approve =
            (self.standing <= Standing::Approved).then(|| format!(" and run {}", hook.approve_command()));
        format!("to allow it, give the hook {line}{}", approve.unwrap_or_default())
    }
}
