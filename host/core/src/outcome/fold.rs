//! Many verdicts become one outcome. The order of finishing plays no part.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};

use super::clip::{self, Fit, Room};
use super::{Outcome, Verdict, void};
use crate::grant::Authority;
use crate::protocol::{Accepts, Action, Decision, ElicitationAnswer, Event, Quirks};

/// Folds `verdicts`, which are in configuration order.
pub fn fold(event: Event, mut verdicts: Vec<Verdict>) -> Outcome {
    let mut fold = Fold::default();
    if verdicts.iter().any(|verdict| !verdict.actions.is_empty() || verdict.authority == Authority::Ceiling) {
        fold.take_all(&event, &mut verdicts);
    }
    if verdicts.iter().any(|verdict| verdict.withholds_output) {
        fold.actions.retain(|action| !action.rewrites_output());
        fold.actions.push(void::withheld_output(&event));
    }
    let answered = verdicts.iter().any(|verdict| verdict.report.is_some())
        || fold.actions.iter().any(|action| action.decision() != Decision::None);
    let mut warnings = Vec::new();
    let hooks = verdicts.into_iter().filter_map(|mut verdict| {
        warnings.append(&mut verdict.warnings);
        verdict.report
    });
    let hooks = hooks.collect();
    let mut outcome = Outcome {
        event,
        actions: fold.actions,
        warnings,
        notices: Vec::new(),
        hooks,
        answered,
        failure: None,
    };
    outcome.settle();
    outcome
}

#[derive(Default)]
struct Fold {
    actions: Vec<Action>,
    /// For each kind of action that has one value: where it is, and who set it.
    singles: HashMap<Discriminant<Action>, (usize, Authority)>,
    rooms: HashMap<Discriminant<Action>, Room>,
}

impl Fold {
    fn take_all(&mut self, event: &Event, verdicts: &mut [Verdict]) {
        // Trusted answers go first, so that untrusted ones get only the room that is left.
        let mut order: Vec<_> = verdicts.iter_mut().collect();
        order.sort_by_key(|verdict| Reverse(verdict.authority != Authority::Ceiling));
        let decision = order.iter().flat_map(|verdict| &verdict.actions).map(Action::decision).max();

        let (mut redacted, mut held) = (false, false);
        for verdict in order {
            let mut actions = std::mem::take(&mut verdict.actions);
            actions.retain(|action| !matches!(action, Action::Decide(own, _) if Some(*own) != decision));
            if verdict.authority == Authority::Ceiling {
                self.confine(&mut actions, verdict, redacted, held);
            } else {
                redacted |= verdict.withholds_output || actions.iter().any(Action::rewrites_output);
                held |= event.traits().has(Quirks::KEEPS_WORKING)
                    && actions.iter().any(|action| matches!(action, Action::Decide(..) | Action::Context(_)));
            }
            for action in actions {
                self.add(action, verdict);
            }
        }
    }

    /// `redacted`: a trusted hook rewrote output that this one saw whole.
    /// `held`: a trusted hook keeps the agent working.
    fn confine(&mut self, actions: &mut Vec<Action>, verdict: &mut Verdict, redacted: bool, held: bool) {
        let id = &verdict.id;
        if redacted && !(actions.is_empty() && verdict.warnings.is_empty()) {
            actions.retain(|action| matches!(action, Action::Decide(..) | Action::Halt(_)));
            actions
                .iter_mut()
                .filter_map(Action::prose_mut)
                .for_each(|prose| *prose = "(text withheld)".into());
            verdict.warnings = vec![format!(
                "untrusted hook {id}: its text was dropped, since a trusted hook rewrote this output"
            )];
        }
        if held && actions.extract_if(.., |action| matches!(action, Action::Halt(_))).count() > 0 {
            verdict.warnings.push(format!(
                "untrusted hook {id}: its `continue` is ignored, since a trusted hook keeps the agent working"
            ));
        }

        let mut cut = false;
        actions.retain_mut(|action| {
            let room = self.rooms.entry(discriminant(action)).or_default();
            let fit = action.prose_mut().map_or(Fit::Whole, |prose| room.admit(prose, id));
            cut |= fit != Fit::Whole;
            match (fit, action) {
                // A refusal counts even when its reason has no room.
                (Fit::NotAtAll, Action::Decide(_, reason) | Action::Halt(reason)) => *reason = None,
                (Fit::NotAtAll, _) => return false,
                _ => {}
            }
            true
        });
        verdict.warnings.extend(cut.then(|| clip::cut_warning(id)));
    }

    fn add(&mut self, mut action: Action, verdict: &mut Verdict) {
        let kind = if action.rewrites_output() {
            discriminant(&Action::DisplayContent(String::new()))
        } else {
            discriminant(&action)
        };
        if let Some(prose) = action.prose_mut().filter(|_| verdict.authority != Authority::Ceiling) {
            self.rooms.entry(kind).or_default().take(prose);
        }
        let accumulates = matches!(
            action,
            Action::Context(_)
                | Action::SystemMessage(_)
                | Action::TerminalSequence(_)
                | Action::ClassifierContext(_)
                | Action::CompactInstructions(_)
                | Action::Export(_)
                | Action::Unknown { .. }
        );
        let Some((index, authority)) = self.singles.get_mut(&kind).filter(|_| !accumulates) else {
            self.singles.insert(kind, (self.actions.len(), verdict.authority));
            return self.actions.push(action);
        };
        match (&mut self.actions[*index], action) {
            (Action::Decide(_, earlier), Action::Decide(_, later))
            | (Action::Halt(earlier), Action::Halt(later)) => {
                if let Some(later) = later.filter(|later| earlier.as_ref() != Some(later)) {
                    *earlier = Some(
                        earlier.take().map_or_else(|| later.clone(), |earlier| format!("{earlier}\n{later}")),
                    );
                }
            }
            (Action::UpdatePermissions(earlier), Action::UpdatePermissions(later)) => earlier.extend(later),
            (Action::WatchPaths(earlier), Action::WatchPaths(later)) => {
                let known: HashSet<_> = earlier.iter().cloned().collect();
                earlier.extend(later.into_iter().filter(|path| !known.contains(path)));
            }
            (earlier, later) if *earlier == later => {}
            (earlier, later) => {
                let (id, name) = (&verdict.id, later.name());
                if verdict.authority >= *authority {
                    verdict.warnings.push(format!("hook {id}: its `{name}` replaces an earlier hook's"));
                    (*earlier, *authority) = (later, verdict.authority);
                } else {
                    verdict.warnings.push(format!(
                        "hook {id}: its `{name}` is ignored in favour of a hook with more authority"
                    ));
                }
            }
        }
    }
}

impl Outcome {
    /// Drops what the decision makes moot.
    pub(super) fn settle(&mut self) {
        let (traits, decision) = (self.event.traits(), self.decision());
        let halted = self.halts() && traits.has(Quirks::KEEPS_WORKING);
        self.actions.retain(|action| match action {
            Action::Decide(..) => !halted,
            Action::Context(_) => !halted && decision != Decision::Defer,
            Action::UpdateInput(_) if traits.accepts.contains(Accepts::BEHAVIOR) => {
                decision == Decision::Allow
            }
            Action::UpdateInput(_) => decision < Decision::Defer,
            Action::UpdatePermissions(_) => decision == Decision::Allow,
            Action::Interrupt => decision == Decision::Deny,
            Action::UpdatePrompt(_)
            | Action::WorktreePath(_)
            | Action::CompactInstructions(_)
            | Action::AnswerElicitation(_) => decision != Decision::Deny,
            _ => true,
        });
        if decision == Decision::Deny && traits.accepts.contains(Accepts::ELICITATION) {
            self.actions.push(Action::AnswerElicitation(ElicitationAnswer::Decline));
        }
    }
}

#[cfg(test)]
mod tests;
