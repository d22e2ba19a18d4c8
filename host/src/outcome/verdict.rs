//! One run, turned into what it is allowed to say.

use std::path::Path;
use std::time::Duration;

use super::reading::Reading;
use super::{HookReport, Status, clip, validate};
use crate::config::{Hook, HookKind};
use crate::policy::{Effect, Grant, Standing};
use crate::protocol::{Accepts, Action, Decision, ElicitationAnswer, Event, ExitTwo, Quirks};
use crate::runner::{End, Job, Run};
use crate::sandbox::Diverted;
use crate::text;

/// More warnings than this from one hook are only counted.
const MAX_WARNINGS: usize = 12;

/// One hook's part in an outcome.
#[derive(Debug)]
pub(crate) struct Verdict {
    pub standing: Standing,
    pub actions: Vec<Action>,
    pub warnings: Vec<String>,
    pub report: HookReport,
}

impl Verdict {
    /// `aliased` says that the hook was written for `Bash` and is seeing another tool.
    pub fn new(job: &Job, mut run: Run, grant: Option<&Grant>, aliased: bool, duration: Duration) -> Self {
        let (hook, event) = (job.hook(), &job.event);
        let mut reading = Reading::of(&mut run, hook, event);
        reading.validate(event, aliased);
        let Reading { mut actions, failure, warnings, complaint } = reading;

        // Hints explain a failure if there is one, and stand alone otherwise.
        let failure = failure.map(|failure| {
            run.hints.drain(..).fold(failure, |failure, hint| format!("{failure} (hint: {hint})"))
        });
        let failure = failure.map(|failure| text::excerpt(&failure, 2000));
        if let Some(failure) = failure.as_ref().filter(|_| failure_blocks(hook, event, &run.end, grant)) {
            actions.push(Action::deny(format!("Hook {} failed: {failure}", hook.id)));
        }
        if actions.contains(&Action::AnswerElicitation(ElicitationAnswer::Decline)) {
            actions.push(Action::Decide(Decision::Deny, None));
        }
        let complained = complaint.is_some();
        actions.extend(complaint.map(Action::SystemMessage));

        let mut verdict = Self::empty(hook, grant, duration);
        verdict.actions = actions;
        verdict.warnings = warnings;
        verdict.clip(hook, event, grant, job.services.places.data.as_deref());

        let refuses = verdict.actions.iter().any(|action| action.decision() == Decision::Deny);
        verdict.report.status = match run.end {
            End::Skipped(_) => Status::Skipped,
            End::TimedOut(_) => Status::Cancelled,
            _ if refuses => Status::Blocking,
            _ if failure.is_some() || complained => Status::NonBlockingError,
            _ => Status::Success,
        };
        verdict.finish(run, failure, grant);
        verdict
    }

    pub(super) fn empty(hook: &Hook, grant: Option<&Grant>, duration: Duration) -> Self {
        let standing = grant.map_or_else(|| Standing::of(hook), |grant| grant.standing);
        let kind = hook.handler.kind();
        let report = HookReport {
            sandboxed: grant.map_or(kind == HookKind::Wasm, |grant| grant.capabilities.is_some()),
            trusted: standing != Standing::Untrusted,
            duration,
            ..HookReport::new(&hook.id, kind, hook.source.scope, Status::Success)
        };
        Self { standing, actions: Vec::new(), warnings: Vec::new(), report }
    }

    /// Drops the actions whose effects were not granted, and bounds the text of the rest.
    pub(super) fn clip(&mut self, hook: &Hook, event: &Event, grant: Option<&Grant>, data: Option<&Path>) {
        let mut actions = std::mem::take(&mut self.actions);
        actions.retain(|action| {
            Effect::needed_for(action, event).is_none_or(|effect| self.may(effect, hook, grant))
        });
        if self.report.dropped_effects.contains(&Effect::RewriteInput.to_string()) {
            // The allow was for the rewritten input, and must not pass to the original.
            actions.retain(|action| action.decision() != Decision::Allow);
        }

        // One decision a hook: its strongest, with a reason if it gave one.
        let rank = |action: &Action| {
            (
                action.decision(),
                matches!(action, Action::Decide(_, Some(reason)) if !reason.trim().is_empty()),
            )
        };
        let strongest =
            actions.extract_if(.., |action| matches!(action, Action::Decide(..))).max_by_key(rank);
        actions.splice(
            ..0,
            strongest.map(|action| match rank(&action) {
                (Decision::Deny, false) => {
                    Action::deny(format!("Blocked by hook {}, which gave no reason.", hook.id))
                }
                (decision, false) => Action::Decide(decision, None),
                (_, true) => action,
            }),
        );
        actions.retain(|action| match action {
            Action::Context(text) | Action::SystemMessage(text) => !text.trim().is_empty(),
            _ => true,
        });

        // An untrusted hook's text is bounded in the fold, where the room left for it is known.
        for action in actions.iter_mut().filter(|_| self.report.trusted) {
            if let Action::Context(text) = action {
                text::defuse_reminders(text);
            }
            self.warnings.extend(clip::cap(action, data));
        }
        self.actions = actions;
    }

    /// Whether the hook has `effect`. If not, that is reported.
    pub(super) fn may(&mut self, effect: Effect, hook: &Hook, grant: Option<&Grant>) -> bool {
        let allowed = grant.map_or(self.report.trusted, |grant| grant.allows(effect));
        if !allowed && !self.report.dropped_effects.contains(&effect.to_string()) {
            let line = format!(r#""capabilities": {{"effects": ["{effect}"]}}"#);
            let remedy = grant.map(|grant| format!("; {}", grant.remedy(hook, &line)));
            self.warnings.push(format!(
                "the effect `{effect}` was dropped from its answer{}",
                remedy.unwrap_or_default()
            ));
            self.report.dropped_effects.push(effect.to_string());
        }
        allowed
    }

    /// Moves the raw run into the report, and makes the warnings fit to show.
    pub(super) fn finish(&mut self, run: Run, failure: Option<String>, grant: Option<&Grant>) {
        let report = &mut self.report;
        let headline = match &run.end {
            End::Skipped(why) => Some(("it was skipped", text::excerpt(why, 2000))),
            _ => failure.map(|failure| ("it failed", failure)),
        };
        self.warnings.extend(run.denied.iter().map(|denied| format!("it was refused {denied}")));
        self.warnings.extend(run.hints);
        self.warnings.splice(..0, grant.and_then(|grant| grant.shortfall.clone()));
        self.warnings.splice(..0, headline.as_ref().map(|(what, why)| format!("{what}: {why}")));
        if self.warnings.len() > MAX_WARNINGS {
            let more = self.warnings.split_off(MAX_WARNINGS).len();
            self.warnings.push(format!("and {more} more warnings"));
        }
        for warning in &mut self.warnings {
            *warning = text::hook_warning(&report.id, report.trusted, warning);
        }

        report.error = headline.map(|(_, why)| why);
        report.exit_code = if let End::Exited(code) = run.end { Some(code) } else { None };
        report.denied = run.denied.iter().map(|denied| text::printable(denied)).collect();
        if let Some(Diverted { layer, paths }) = run.diverted {
            report.layer = Some(text::spelled_out(&layer.to_string_lossy()));
            report.private_writes =
                paths.iter().map(|path| text::spelled_out(&path.to_string_lossy())).collect();
        }
        (report.stdout, report.stderr) = (run.stdout, run.stderr);
    }
}

fn failure_blocks(hook: &Hook, event: &Event, end: &End, grant: Option<&Grant>) -> bool {
    // An untrusted hook has no say in worktrees, so its failure is not the operation's.
    let in_charge = grant.map_or(!hook.source.untrusted, |grant| !grant.is_untrusted());
    let traits = event.traits();
    let by_choice = hook.handler.fails_closed()
        && !hook.handler.runs_in_background()
        && !traits.has(Quirks::KEEPS_WORKING);
    let by_event = (traits.exit_two == ExitTwo::Fails && in_charge)
        || (traits.has(Quirks::TIMEOUT_BLOCKS) && matches!(end, End::TimedOut(_)));
    (by_choice || by_event) && traits.accepts.contains(Accepts::DENY) && validate::can_be_refused(event)
}
