//! The one place that decides whether a run is void, and what a void run means.
//!
//! A run is void if the hook could not do all that it would have done natively. Its
//! answer is then no judgement of the event, and above all no reason to let it pass.

use serde_json::Value;

use super::{Outcome, Trial, Verdict, validate};
use crate::config::{Config, Diagnostic, Duty, Gap, Severity};
use crate::grant::{Authority, Effect, Refusal, Refused};
use crate::protocol::{Accepts, Action, Decision, ElicitationAnswer, Event, EventKind, ExitTwo, Quirks};
use crate::run::{End, Run};
use crate::text;
use crate::trust::{Ruling, Skip, Unapproved};

const WITHHELD: &str = "[hookcell withheld this output, since a hook that may redact it could not run]";

/// Why a run is void.
pub(super) enum Void<'a> {
    Skipped(&'a str),
    Failed(&'a str),
    TimedOut(&'a str),
    Refused(&'a Refusal),
    /// It made the call safe by a rewrite that it may not make.
    Ungranted(Effect),
    /// Or by one that does not fit the call.
    Unwritten,
}

/// `None` for a sound run. `error` says why it was skipped or failed. Of its answer, `actions` are left,
/// and those with the `lost` effects are not.
pub(super) fn cause<'a>(
    trial: &Trial<'_>,
    run: &'a Run,
    error: Option<&'a str>,
    lost: &[Effect],
    actions: &[Action],
) -> Option<Void<'a>> {
    if matches!(trial.ruling, Ruling::Skip(Skip::Disabled(_), _)) {
        return None;
    }
    let passed = actions.iter().all(|action| action.decision() != Decision::Deny);
    let was_needed = |refusal: &&Refusal| match refusal.what {
        Refused::Program(_) | Refused::Module(_) | Refused::Code(_) => true,
        Refused::Read(_) | Refused::Origin(_) | Refused::Effect(_) => true,
        Refused::Limit(..) | Refused::Feature(_) | Refused::Fault(_) => true,
        // `command -v x || exit 0`. A hook that went on to refuse has found its reason without `x`.
        Refused::Probe(_) => passed,
        // "pytest: not found". A hook that says nothing of it, as of a notifier for another system, has done without.
        Refused::Absent(ref name) => {
            [&run.stdout, &run.stderr].iter().any(|said| said.contains(name))
                || (passed && !takes_findings(trial.event))
        }
        // It went on without these, as it must natively wherever they are missing.
        Refused::OptionalModule(_) | Refused::Script(_) | Refused::Variable(_) => false,
        Refused::Look(_) | Refused::Write(_) => false,
        // A redactor that was not shown the secret has not taken it out.
        Refused::EventSecret => may_redact(trial, lost),
    };
    // A missing tool explains most, even a failure.
    let tool = run.refusals.iter().filter(was_needed).find(|refusal| is_tool(refusal));
    let unwritten = lost
        .iter()
        .find(|effect| matches!(effect, Effect::RewriteInput | Effect::RewriteOutput | Effect::RewritePrompt))
        .map(|effect| if trial.ruling.allows(*effect) { Void::Unwritten } else { Void::Ungranted(*effect) });
    match (&run.end, error) {
        (End::Skipped(_), Some(why)) => Some(Void::Skipped(why)),
        (End::TimedOut(_), Some(why)) => Some(Void::TimedOut(why)),
        (_, Some(why)) if tool.is_none() => Some(Void::Failed(why)),
        _ => tool.or_else(|| run.refusals.iter().find(was_needed)).map(Void::Refused).or(unwritten),
    }
}

/// Any hook that was written to run natively may be a redactor, and so may one whose approval has lapsed.
fn may_redact(Trial { hook, ruling, .. }: &Trial<'_>, lost: &[Effect]) -> bool {
    !hook.handler.asks_for_sandbox()
        || matches!(ruling.unapproved(), Some(Unapproved::Lapsed(_)))
        || ruling.allows(Effect::RewriteOutput)
        || hook
            .handler
            .request()
            .capabilities
            .effects
            .iter()
            .chain(lost)
            .any(|effect| *effect == Effect::RewriteOutput)
}

fn is_tool(refusal: &Refusal) -> bool {
    matches!(refusal.what, Refused::Program(_) | Refused::Absent(_) | Refused::Probe(_) | Refused::Module(_))
}

fn takes_findings(event: &Event) -> bool {
    event.traits().has(Quirks::KEEPS_WORKING) || event.traits().has(Quirks::AFTER_TOOL)
}

impl Void<'_> {
    /// Changes the verdict to what the run can stand for. It says whether a finding was withheld from the model.
    pub fn apply(&self, trial: &Trial<'_>, lost: &[Effect], verdict: &mut Verdict) -> bool {
        let Trial { hook, ruling, event, in_background, .. } = *trial;
        let traits = event.traits();

        // What it allowed or rewrote is dropped.
        for action in verdict.actions.extract_if(.., |action| lets_through(action)) {
            verdict.warnings.push(format!("its `{}` was dropped, since its run is void", action.name()));
        }

        // "pytest: not found" is no finding about the code.
        let is_finding = |action: &mut Action| matches!(action, Action::Decide(..) | Action::Context(_));
        let withheld = takes_findings(event)
            && matches!(self, Self::Refused(refusal) if is_tool(refusal))
            && verdict.actions.extract_if(.., is_finding).count() > 0;
        if withheld {
            verdict.warnings.push(format!("what it said is withheld from the model, since {}", self.cause()));
        }

        // With `"onFailure": "block"`, and on a few events without, the event is refused.
        // A variable can hide the interpreters, and must not switch a policy's hook off.
        let is_kept_from_starting =
            matches!(self, Self::Skipped(_)) && hook.source.is_policy() && ruling.grant().is_some();
        let is_strict = (hook.handler.fails_closed() || is_kept_from_starting)
            && !hook.handler.runs_in_background()
            && !in_background;
        // A hook under the ceiling has no say in worktrees, so its failure is not the operation's.
        let fails_event = match self {
            Self::TimedOut(_) if traits.has(Quirks::TIMEOUT_BLOCKS) => true,
            Self::Skipped(_) => false,
            _ => traits.exit_two == ExitTwo::Fails && !ruling.is_under_ceiling() && !in_background,
        };
        let must_refuse = (is_strict || fails_event) && can_refuse(event, |effect| ruling.allows(effect));
        let has_error = matches!(self, Self::Skipped(_) | Self::Failed(_) | Self::TimedOut(_));
        if must_refuse && (has_error || !verdict.refuses()) {
            let advice = if let Self::Refused(refusal) = self {
                trial.advice(refusal.remedy.as_ref())
            } else {
                String::new()
            };
            verdict.actions.retain(|action| !matches!(action, Action::Decide(..)));
            verdict
                .actions
                .insert(0, Action::deny(format!("Hook {} failed: {}{advice}", hook.id, self.cause())));
        } else if let (Self::Refused(_), Some(Action::Decide(Decision::Deny, Some(reason)))) =
            (self, verdict.actions.first_mut())
        {
            // Its own refusal stands, and names the real cause.
            *reason = format!("{} (hookcell: {})", text::excerpt(reason, 5000), self.cause());
        }

        // A redactor's failure withholds the output.
        verdict.withholds_output =
            is_strict && traits.accepts.contains(Accepts::OUTPUT) && may_redact(trial, lost);
        withheld
    }

    fn cause(&self) -> String {
        match self {
            Self::Skipped(why) => format!("it was skipped: {why}"),
            Self::Failed(why) | Self::TimedOut(why) => (*why).to_owned(),
            Self::Refused(refusal) => format!("it was refused {refusal}"),
            Self::Ungranted(effect) => format!("its answer needs the effect `{effect}`, which it lacks"),
            Self::Unwritten => "its rewrite could not be applied".to_owned(),
        }
    }
}

fn lets_through(action: &Action) -> bool {
    action.rewrites_output()
        || matches!(
            action,
            Action::Decide(Decision::Allow, _)
                | Action::ClassifierContext(_)
                | Action::UpdateInput(_)
                | Action::UpdatePermissions(_)
                | Action::UpdatePrompt(_)
                | Action::Retry
                | Action::AnswerElicitation(ElicitationAnswer::Accept(_))
        )
}

/// Where a block only keeps the agent working, a hook that cannot run would never let it stop.
fn can_refuse(event: &Event, allows: impl Fn(Effect) -> bool) -> bool {
    let traits = event.traits();
    traits.accepts.contains(Accepts::DENY)
        && !traits.has(Quirks::KEEPS_WORKING)
        && validate::can_be_refused(event)
        && Effect::needed_for(&Action::deny(""), event).is_none_or(allows)
}

impl Verdict {
    /// Stands in for guards that could not be loaded. It asks where it can, so that the agent can still mend the file.
    pub fn for_gap(gap: &Gap, event: &Event) -> Option<Self> {
        let trusted = !gap.source.untrusted;
        if gap.event.unwrap_or(EventKind::PreToolUse) != event.kind() || !can_refuse(event, |_| trusted) {
            return None;
        }
        let accepts = event.traits().accepts;
        let decision = if accepts.contains(Accepts::ASK) { Decision::Ask } else { Decision::Deny };
        let file = text::quoted(&gap.source.path.to_string_lossy());
        let reason = format!("Guards in {file} could not be loaded; `hookcell check` says why.");
        let authority = if trusted { Authority::User } else { Authority::Ceiling };
        Some(Self {
            actions: vec![Action::Decide(decision, Some(reason))],
            withholds_output: trusted && accepts.contains(Accepts::OUTPUT),
            ..Self::new(&gap.source.scope.to_string(), authority)
        })
    }
}

impl Outcome {
    /// For hooks that judge a job, where nobody reads a warning. A void run, or a hook that could not be loaded,
    /// refuses the event and stops the agent.
    #[doc(hidden)]
    pub fn fail_if_void(&mut self, config: &Config) {
        let is_broken = |found: &&Diagnostic| found.severity == Severity::Error;
        let void =
            self.hooks.iter().find(|hook| hook.void).map(|hook| format!("the run of {} is void", hook.id));
        let Some(why) =
            void.or_else(|| config.diagnostics.iter().find(is_broken).map(Diagnostic::to_warning))
        else {
            return;
        };
        let (reason, has_agent) =
            (format!("The job has failed, since {why}"), config.switches.duty != Duty::All);
        if !has_agent || can_refuse(&self.event, |_| true) {
            self.decide(Decision::Deny, Some(reason.clone()));
        }
        if has_agent && self.event.traits().accepts.contains(Accepts::HALT) && !self.halts() {
            self.actions.push(Action::Halt(Some(reason)));
        }
        self.answered = true;
        self.settle();
        self.failure = Some(why);
    }
}

/// The tool's output with its text taken out. It keeps its shape, or the agent would use the original.
pub(super) fn withheld_output(event: &Event) -> Action {
    fn blank(value: &Value) -> Value {
        match value {
            Value::String(text) if !text.is_empty() => WITHHELD.into(),
            Value::Array(items) => items.iter().take(1).map(blank).collect(),
            Value::Object(members) => {
                let is_tag = |key: &str, member: &Value| {
                    matches!(key, "type" | "mode") && member.as_str().is_some_and(|tag| tag.len() < 24)
                };
                members
                    .iter()
                    .map(|(key, member)| {
                        (key, if is_tag(key, member) { member.clone() } else { blank(member) })
                    })
                    .collect()
            }
            other => other.clone(),
        }
    }
    let output = event
        .get("tool_response")
        .filter(|_| !event.str("tool_name").unwrap_or_default().starts_with("mcp__"));
    Action::UpdateToolOutput(output.map_or(WITHHELD.into(), blank))
}
