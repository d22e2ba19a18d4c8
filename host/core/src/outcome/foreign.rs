//! Outcomes for an agent that takes fewer answers than Claude Code, or whose one call is several events.

use super::Outcome;
use crate::protocol::{Accepts, Action, Decision, Quirks};

/// How much text the events of one call may give the model together.
const MAX_CONTEXT: usize = 40_000;

impl Outcome {
    /// Leaves only what the agent `takes`. Whatever it cannot be told fails towards refusing.
    #[doc(hidden)]
    pub fn limit_to(&mut self, takes: Accepts) {
        if takes.is_all() {
            return;
        }
        let (traits, is_blocked) = (self.event.traits(), self.is_blocked());
        let is_lost = |action: &mut Action| match action {
            // The user is told in some other way.
            Action::SystemMessage(_) => false,
            Action::Export(_) | Action::TerminalSequence(_) | Action::Unknown { .. } => true,
            action => !takes.contains(action.describe().1),
        };
        let mut refusals = Vec::new();
        for action in self.actions.extract_if(.., is_lost) {
            match action {
                Action::Decide(Decision::Ask | Decision::Defer, reason) => refusals.push(format!(
                    "This needs the user's yes, and here nobody can be asked. {}",
                    reason.unwrap_or_default()
                )),
                Action::UpdateInput(_) | Action::UpdatePrompt(_) => {
                    refusals.push("A hook rewrote this, and the agent cannot take the rewrite.".to_owned());
                }
                Action::Context(text) if traits.has(Quirks::TURN_END) || is_blocked => refusals.push(text),
                // The turn is ending anyway, and a call that is not allowed only waits for the agent's own question.
                Action::Halt(_) if traits.has(Quirks::KEEPS_WORKING) => {}
                Action::Decide(Decision::Allow, _) | Action::Interrupt | Action::SuppressOriginalPrompt => {}
                Action::Halt(reason) if takes.contains(Accepts::DENY) => {
                    refusals.push(reason.unwrap_or_else(|| "A hook asks the agent to stop.".to_owned()));
                }
                lost => self.warnings.push(format!(
                    "a hook's `{}` is lost, since this agent does not take it on {}",
                    crate::text::excerpt(lost.name(), 60),
                    self.event.name()
                )),
            }
        }
        for reason in refusals {
            self.decide(Decision::Deny, Some(reason.trim_end().to_owned()));
        }
        self.settle();
    }

    /// Adds the outcome of another event of the same call. One refusal refuses the call, and only all can allow it.
    #[doc(hidden)]
    pub fn join(&mut self, other: Self) {
        let is_allowed = self.decision() == Decision::Allow && other.decision() == Decision::Allow;
        let mut room = MAX_CONTEXT.saturating_sub(self.additional_context().map(str::len).sum());
        let mut warnings = other.warnings;
        for action in other.actions {
            match action {
                _ if self.actions.contains(&action) => {}
                Action::Decide(decision, reason) => self.decide(decision, reason),
                Action::Context(text) | Action::SystemMessage(text) if text.len() > room => {
                    warnings
                        .push("hooks said too much about one call's files, so some is left out".to_owned());
                }
                mut action => {
                    room = room.saturating_sub(action.prose_mut().map_or(0, |prose| prose.len()));
                    self.actions.push(action);
                }
            }
        }
        self.actions.retain(|action| is_allowed || action.decision() != Decision::Allow);
        for (known, more) in [(&mut self.warnings, warnings), (&mut self.notices, other.notices)] {
            for line in more {
                known.extend((!known.contains(&line)).then_some(line));
            }
        }
        self.hooks.extend(other.hooks);
        self.failure = self.failure.take().or(other.failure);
        self.settle();
    }

    /// The stronger decision stays, and the reasons of equal ones add up.
    pub(super) fn decide(&mut self, decision: Decision, reason: Option<String>) {
        if decision < self.decision() {
            return;
        }
        let earlier = self.reason().filter(|_| decision == self.decision()).map(str::to_owned);
        let reason = match (earlier, reason) {
            (Some(earlier), Some(later)) if earlier.len() < MAX_CONTEXT && !earlier.contains(&later) => {
                Some(format!("{earlier}\n{later}"))
            }
            (earlier, later) => earlier.or(later),
        };
        self.actions.retain(|action| !matches!(action, Action::Decide(..)));
        self.actions.push(Action::Decide(decision, reason));
    }
}
