//! What a hook that ran in the background has to say. It decides nothing.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reading::Reading;
use super::{HookReport, Status, Verdict, clip};
use crate::policy::{Effect, Grant};
use crate::protocol::{Action, Decision, json};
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
    pub(crate) fn new(job: &Job, mut run: Run, grant: &Grant, duration: Duration) -> (Self, HookReport) {
        let (hook, event) = (job.hook(), &job.event);
        let mut verdict = Verdict::empty(hook, Some(grant), duration);
        let wakes = hook.handler.options.async_rewake;
        let (mut actions, failure) = match run.end {
            End::Exited(0) => (lenient(&run.stdout), None),
            End::Exited(2) if wakes => {
                let text = [&run.stderr, &run.stdout]
                    .into_iter()
                    .map(|text| text.trim())
                    .find(|text| !text.is_empty());
                (vec![Action::deny(text.unwrap_or_default())], None)
            }
            End::Exited(code) => (lenient(&run.stdout), Some(format!("it exited with code {code}"))),
            _ => {
                let reading = Reading::of(&mut run, hook, event);
                (reading.actions, reading.failure)
            }
        };
        actions.retain(|action| match action {
            Action::Decide(Decision::Deny, _) => wakes && verdict.may(Effect::Rewake, hook, Some(grant)),
            action => matches!(action, Action::Context(_) | Action::SystemMessage(_)),
        });
        verdict.actions = actions;
        verdict.warnings.extend(run.denied.iter().map(|denied| format!("it was refused {denied}")));
        verdict.warnings.append(&mut run.hints);
        verdict.clip(hook, event, Some(grant), job.services.places.data.as_deref());
        verdict.report.background = true;
        verdict.report.status = if failure.is_some() { Status::NonBlockingError } else { Status::Success };
        verdict.finish(run, failure, None);

        let session_id = event.str("session_id").unwrap_or_default().to_owned();
        let mut result =
            Self { session_id, event: event.name().to_owned(), hook: hook.id.clone(), ..Self::default() };
        // It cannot be known here whether a trusted hook redacted what this one saw.
        let withheld = grant.is_untrusted()
            && event
                .traits()
                .accepts
                .intersects(crate::protocol::Accepts::OUTPUT | crate::protocol::Accepts::DISPLAY);
        if withheld && !(verdict.actions.is_empty() && verdict.warnings.is_empty()) {
            verdict.actions.clear();
            verdict.warnings = vec![format!(
                "untrusted hook {}: its text was dropped, since it comes after any redaction; remove `async`",
                hook.id
            )];
        }
        let mut room = clip::MAX_TEXT;
        for mut action in verdict.actions {
            if let Some(prose) = action.prose_mut().filter(|_| grant.is_untrusted()) {
                if room < 200 {
                    break;
                }
                *prose = clip::labelled(prose, &hook.id, room);
                room = room.saturating_sub(prose.chars().count());
            }
            match action {
                Action::Context(text) => result.additional_context.push(text),
                Action::SystemMessage(text) => result.system_messages.push(text),
                Action::Decide(_, text) => result.rewake = text,
                _ => {}
            }
        }
        result.warnings = verdict.warnings;
        (result, verdict.report)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.additional_context.is_empty()
            && self.system_messages.is_empty()
            && self.rewake.is_none()
            && self.warnings.is_empty()
    }
}

/// The JSON may be all of stdout, all but its first line, or one line of it.
/// Fields of the wrong type are dropped one by one.
fn lenient(stdout: &str) -> Vec<Action> {
    let stdout = json::without_bom(stdout);
    let after_first_line = stdout.split_once('\n').map(|(_, rest)| rest);
    let mut candidates = [stdout].into_iter().chain(after_first_line).chain(stdout.lines());
    let answer = candidates
        .find(|text| crate::protocol::read::is_answer(text))
        .map(json::lossy_value)
        .unwrap_or_default();
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let context = text(&answer["hookSpecificOutput"]["additionalContext"]).map(Action::Context);
    context.into_iter().chain(text(&answer["systemMessage"]).map(Action::SystemMessage)).collect()
}
