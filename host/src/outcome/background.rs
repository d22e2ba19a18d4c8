//! What a hook that ran in the background has to say. It decides nothing.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::clip::{self, Fit, Room};
use super::reading::{self, Reading};
use super::{HookReport, Status, Verdict};
use crate::policy::{Effect, Grant};
use crate::protocol::{Accepts, Action, Decision, Event, json, read};
use crate::runner::{End, Job, Run};

/// The result of an `async` or `asyncRewake` hook.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BackgroundResult {
    /// The session of the event that started the hook.
    pub session_id: String,
    /// The name of that event.
    pub event: String,
    /// The hook's id.
    pub hook: String,
    /// Text for the model's next turn.
    pub additional_context: Vec<String>,
    /// Text for the user.
    pub system_messages: Vec<String>,
    /// If set, wake the model now and tell it this.
    pub rewake: Option<String>,
    /// What went wrong.
    pub warnings: Vec<String>,
}

impl BackgroundResult {
    pub(crate) fn new(job: &Job, run: Run, grant: &Grant, duration: Duration) -> (Self, HookReport) {
        let mut verdict = judge(job, run, grant, duration);
        if grant.is_untrusted() {
            confine(&mut verdict, &job.event);
        }
        let mut result = Self {
            session_id: job.event.str("session_id").unwrap_or_default().to_owned(),
            event: job.event.name().to_owned(),
            hook: job.hook().id.clone(),
            warnings: verdict.warnings,
            ..Self::default()
        };
        for action in verdict.actions {
            match action {
                Action::Context(text) => result.additional_context.push(text),
                Action::SystemMessage(text) => result.system_messages.push(text),
                Action::Decide(_, text) => result.rewake = text,
                _ => {}
            }
        }
        (result, verdict.report)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.additional_context.is_empty()
            && self.system_messages.is_empty()
            && self.rewake.is_none()
            && self.warnings.is_empty()
    }
}

/// Keeps the hook's text and, as a rewake, its refusal.
fn judge(job: &Job, mut run: Run, grant: &Grant, duration: Duration) -> Verdict {
    let (hook, event) = (job.hook(), &job.event);
    let wakes = hook.handler.options.async_rewake;
    let (mut actions, failure) = match run.end {
        End::Exited(0) => (lenient(&run.stdout), None),
        End::Exited(2) if wakes => {
            let text = if run.stderr.trim().is_empty() { &run.stdout } else { &run.stderr };
            (vec![Action::deny(text.trim())], None)
        }
        End::Exited(code) => (lenient(&run.stdout), Some(reading::exited(code, &run.stderr))),
        _ => {
            let reading = Reading::of(&mut run, hook, event);
            (reading.actions, reading.failure)
        }
    };

    let mut verdict = Verdict::empty(hook, Some(grant), duration);
    actions.retain(|action| match action {
        Action::Decide(Decision::Deny, _) => wakes && verdict.may(Effect::Rewake, hook, Some(grant)),
        action => matches!(action, Action::Context(_) | Action::SystemMessage(_)),
    });
    verdict.actions = actions;
    verdict.clip(hook, event, Some(grant), job.services.places.data.as_deref());
    verdict.report.background = true;
    verdict.report.status = if failure.is_some() { Status::NonBlockingError } else { Status::Success };
    verdict.finish(run, failure, None);
    verdict
}

fn confine(verdict: &mut Verdict, event: &Event) {
    let Verdict { actions, warnings, report: HookReport { id, .. }, .. } = verdict;
    // It cannot be known here whether a trusted hook redacted what this one saw.
    let may_be_redacted = event.traits().accepts.intersects(Accepts::OUTPUT | Accepts::DISPLAY);
    if may_be_redacted && !(actions.is_empty() && warnings.is_empty()) {
        actions.clear();
        let why = "its text was dropped, since it comes after any redaction; remove `async`";
        *warnings = vec![format!("untrusted hook {id}: {why}")];
    }
    let (mut room, mut cut) = (Room::default(), false);
    actions.retain_mut(|action| {
        let fit = action.prose_mut().map_or(Fit::Whole, |prose| room.admit(prose, id));
        cut |= fit != Fit::Whole;
        fit != Fit::NotAtAll
    });
    warnings.extend(cut.then(|| clip::cut_warning(id)));
}

/// The JSON may be all of stdout, all but its first line, or one line of it.
/// Fields of the wrong type are dropped one by one.
fn lenient(stdout: &str) -> Vec<Action> {
    let stdout = json::without_bom(stdout);
    let after_first_line = stdout.split_once('\n').map(|(_, rest)| rest);
    let mut candidates = [stdout].into_iter().chain(after_first_line).chain(stdout.lines());
    let answer = candidates.find(|text| read::is_answer(text)).map(json::lossy_value).unwrap_or_default();
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let context = text(&answer["hookSpecificOutput"]["additionalContext"]).map(Action::Context);
    context.into_iter().chain(text(&answer["systemMessage"]).map(Action::SystemMessage)).collect()
}
