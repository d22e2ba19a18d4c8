//! Where a hook stands with the user, and what it gets for that.

use std::time::Duration;

use serde_json::Value;

use super::{Allowance, Capabilities, Effect, Limits};
use crate::config::{Body, Hook};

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
    /// Whether it reads all that the ceiling allows, as a script does that lists no capabilities.
    pub reads_project: bool,
    pub limits: Limits,
    /// Why it gets less than it asks for.
    pub shortfall: Option<String>,
}

/// What a sandboxed hook asks for that it plainly cannot have under the ceiling, in words.
pub(crate) fn beyond_ceiling(hook: &Hook, wanted: &Capabilities) -> Vec<String> {
    let mut asks = wanted.beyond_ceiling();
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
        Self {
            standing,
            capabilities: None,
            reads_project: false,
            limits: Limits::new(None, false),
            shortfall: None,
        }
    }

    /// `added` is what the user gave it with its approval.
    pub fn sandboxed(hook: &Hook, standing: Standing, added: Option<&Value>) -> Self {
        let Allowance { capabilities, limits } = Allowance::new(hook, added).unwrap_or_default();
        let trusted = standing != Standing::Untrusted;
        Self {
            standing,
            capabilities: Some(if trusted { capabilities } else { capabilities.under_ceiling() }),
            reads_project: lists_nothing(hook),
            limits: Limits::new(Some(&limits), trusted),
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
        let by_approval = self.standing <= Standing::Approved;
        if by_approval
            && matches!(&hook.handler.body, Body::Command(command) if !command.sandbox || lists_nothing(hook))
        {
            return format!("to allow it, run {}", hook.approve_with(&["--allow", &format!("{{{line}}}")]));
        }
        let also = match () {
            // Editing an approved hook ends its approval.
            _ if by_approval => format!(" and run {}", hook.approve_command()),
            _ if lists_nothing(hook) && line.starts_with(r#""capabilities""#) => {
                ", and list what it reads too".to_owned()
            }
            _ => String::new(),
        };
        format!("to allow it, give the hook {line}{also}")
    }

    /// What the user would do to run a script outside the sandbox.
    pub fn native_remedy(&self, hook: &Hook) -> String {
        match &hook.handler.body {
            Body::Command(command) if command.sandbox => {
                r#"to run it natively, remove its `"sandbox": true`"#.to_owned()
            }
            _ => format!("to run it natively, run {}", hook.approve_with(&["--native"])),
        }
    }
}

fn lists_nothing(hook: &Hook) -> bool {
    matches!(&hook.handler.body, Body::Command(command) if command.capabilities.is_none())
}
