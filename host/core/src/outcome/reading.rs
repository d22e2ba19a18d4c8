//! The meaning of an exit code and some output, for one event.

use serde_json::Value;

use crate::config::{Hook, HookKind, Scope};
use crate::protocol::read::{self, Output, Stdout};
use crate::protocol::{Accepts, Action, Decision, Event, EventKind, ExitTwo, PlainText, Quirks, json};
use crate::run::{End, Run};
use crate::{lint, text};

/// What a hook said, taken at its word.
#[derive(Debug, Default)]
pub(super) struct Reading {
    pub actions: Vec<Action>,
    pub failure: Option<String>,
    pub warnings: Vec<String>,
    /// Stderr from exit 2, on an event that shows it to the user.
    pub complaint: Option<String>,
}

impl Reading {
    /// Reads a run that has ended, and takes its answer out of it.
    pub fn of(run: &mut Run, hook: &Hook, event: &Event) -> Self {
        let mut reading = Self::default();
        if let (Some(dialect), End::Exited(code)) = (hook.source.dialect, &run.end) {
            let (code, stdout) = dialect.answer(event, *code, run);
            reading.exit(code, &stdout, &run.stderr, hook, event);
            return reading;
        }
        match &mut run.end {
            End::Exited(code) => reading.exit(*code, &run.stdout, &run.stderr, hook, event),
            End::Answered(Ok(output)) => reading.answer(std::mem::take(output), hook),
            End::Answered(Err(cause)) => reading.failure = Some(format!("its answer is invalid: {cause}")),
            End::Failed(cause) => reading.failure = Some(cause.clone() + &said(&run.stderr)),
            End::TimedOut(limit) => {
                let seconds = limit.as_millis() as f64 / 1000.0;
                let fix = if run.remedy.is_some() {
                    ", all that an untrusted hook gets"
                } else {
                    "; make it faster, or raise `timeout`"
                };
                reading.failure = Some(format!("it timed out after {seconds} s{fix}"));
            }
            End::Skipped(_) => {}
        }
        if !matches!(run.end, End::TimedOut(_)) {
            reading.actions.extend(run.exports.take().map(Action::Export));
        }
        reading
    }

    /// As [`of`](Self::of), for a hook that ran in the background: only its text counts and, as a rewake, its refusal.
    pub fn of_background(run: &mut Run, hook: &Hook, event: &Event) -> Self {
        let wakes = hook.handler.options.async_rewake;
        let mut reading = match run.end {
            End::Exited(2) if wakes => {
                let text = if run.stderr.trim().is_empty() { &run.stdout } else { &run.stderr };
                Self { actions: vec![Action::deny(text.trim())], ..Self::default() }
            }
            End::Exited(code) => {
                let failure = (code != 0).then(|| exited(code, &run.stderr));
                Self { actions: lenient(&run.stdout), failure, ..Self::default() }
            }
            _ => Self::of(run, hook, event),
        };
        reading.actions.retain(|action| match action {
            Action::Decide(Decision::Deny, _) => wakes,
            action => matches!(action, Action::Context(_) | Action::SystemMessage(_)),
        });
        reading
    }

    fn answer(&mut self, output: Output, hook: &Hook) {
        self.actions = output.actions;
        if hook.handler.fails_closed() && !output.misplaced.is_empty() {
            self.failure = Some(output.misplaced.join("; "));
        } else {
            self.warnings = output.misplaced;
        }
    }

    fn exit(&mut self, code: i32, stdout: &str, stderr: &str, hook: &Hook, event: &Event) {
        let traits = event.traits();
        let failed = || Some(exited(code, stderr));
        match (read::stdout(stdout, event), code) {
            (Stdout::Json(output), _) => {
                self.answer(output, hook);
                if code != 0 {
                    self.actions.retain(|action| !matches!(action, Action::AnswerElicitation(_)));
                }
                if !matches!(code, 0 | 2)
                    && (hook.handler.fails_closed() || traits.exit_two == ExitTwo::Fails)
                {
                    self.failure = failed();
                }
            }
            (Stdout::Invalid(cause), 2) => self.warnings.push(format!("its stdout is ignored: {cause}")),
            (Stdout::Invalid(cause), _) => self.failure = Some(format!("its output is invalid: {cause}")),
            (Stdout::Text(text), 0) => self.plain_text(text, traits.plain_text),
            (Stdout::Text(_), 2) => {}
            (Stdout::Text(_), _) => self.failure = failed(),
        }
        if code != 2 {
            return;
        }

        // A script that is missing would otherwise keep the agent working, or the prompt out, for ever.
        let from_plugin = hook.source.scope == Scope::Plugin && event.kind() == EventKind::UserPromptSubmit;
        let forgiven = (traits.has(Quirks::FORGIVES_MISSING_SCRIPT) || from_plugin)
            && hook.handler.kind() == HookKind::Command
            && stdout.trim().is_empty()
            && lint::is_missing_file_message(stderr);
        let message = Some(stderr.trim()).filter(|text| !text.is_empty()).map(str::to_owned);
        match traits.exit_two {
            _ if forgiven => self.failure = failed(),
            ExitTwo::Denies | ExitTwo::Blocks | ExitTwo::Fails => {
                let gave_reason = self
                    .actions
                    .iter()
                    .any(|action| matches!(action, Action::Decide(Decision::Deny, Some(_))));
                if !gave_reason {
                    self.actions.push(Action::Decide(Decision::Deny, message));
                }
            }
            ExitTwo::TellsUser => {
                self.complaint =
                    Some(message.unwrap_or_else(|| format!("Hook {} exited with code 2.", hook.id)))
            }
            ExitTwo::Ignored if self.actions.is_empty() => {
                let instead =
                    if traits.accepts.contains(Accepts::DENY) { " (answer in JSON instead)" } else { "" };
                self.warnings.push(format!("{} ignores exit code 2{instead}{}", event.name(), said(stderr)));
            }
            ExitTwo::Ignored => {}
        }
    }

    fn plain_text(&mut self, text: &str, meaning: PlainText) {
        let braced = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
        if braced.into_iter().chain(text.lines()).any(read::is_answer) {
            self.warnings.push(
                "a JSON object was ignored because stdout has other text too; print the rest to stderr"
                    .into(),
            );
        }
        self.actions.extend(match meaning {
            _ if text.is_empty() => None,
            PlainText::Nothing => None,
            PlainText::Context => Some(Action::Context(text.to_owned())),
            PlainText::CompactInstructions => Some(Action::CompactInstructions(text.to_owned())),
            PlainText::WorktreePath => text::printable(text)
                .lines()
                .map(str::trim)
                .rfind(|line| !line.is_empty())
                .map(|path| Action::WorktreePath(path.to_owned())),
        });
    }
}

fn exited(code: i32, stderr: &str) -> String {
    format!("it exited with code {code}{}", said(stderr))
}

fn said(stderr: &str) -> String {
    match text::excerpt(stderr, 500) {
        excerpt if excerpt.is_empty() => excerpt,
        excerpt => format!(": {excerpt}"),
    }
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
