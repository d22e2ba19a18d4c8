//! The deny and ask rules, which no hook can talk its way past.

use super::Outcome;
use crate::config::PermissionRule;
use crate::protocol::{Accepts, Action, Decision, Quirks};
use crate::select::{Match, ToolCall};
use crate::text;

/// Tightens the hooks' decision. `original` is the call as the event has it; the
/// rules see the rewritten input instead if there is one.
pub fn apply_rules(outcome: &mut Outcome, rules: &[PermissionRule], original: &ToolCall<'_>) {
    let traits = outcome.event.traits();
    if rules.is_empty() || !traits.has(Quirks::GATE) || outcome.is_blocked() {
        return;
    }
    let rewritten = outcome.updated_input().map(|input| original.with_input(input));
    let call = rewritten.as_ref().unwrap_or(original);

    let hits = PermissionRule::hits(rules, call);
    // A rule that only may apply cannot deny, but it keeps a hook from skipping the prompt.
    let allowed = outcome.decision() == Decision::Allow;
    let demands =
        hits.filter(|(found, _)| *found == Match::Yes || allowed).map(|(found, rule)| match found {
            Match::Yes => (rule.decision, "matches", rule),
            _ => (Decision::Ask, "may match", rule),
        });
    let strongest = demands.max_by_key(|(decision, _, rule)| (*decision, !rule.source.untrusted));
    let Some((decision, verb, rule)) = strongest.filter(|(decision, ..)| *decision > outcome.decision())
    else {
        return;
    };

    let list = if rule.decision == Decision::Deny { "deny" } else { "ask" };
    let origin = if rule.source.untrusted { "an untrusted repository's" } else { "the" };
    let mut reason = format!("This call {verb} {origin} {list} rule {}.", text::quoted(rule.rule.text()));
    text::defuse_reminders(&mut reason);
    outcome.actions.retain(|action| !matches!(action, Action::Decide(..)));
    // On PermissionRequest the user is being asked already.
    if decision == Decision::Deny || traits.accepts.contains(Accepts::ASK) {
        outcome.actions.push(Action::Decide(decision, Some(reason)));
    }
    outcome.settle();
}

/// For an agent that applies no rules itself: what they decide is passed on even if no hook answered.
pub fn speak_for_rules(outcome: &mut Outcome) {
    outcome.answered = true;
}
