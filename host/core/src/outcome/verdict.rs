//! One run, turned into what it is allowed to say.

use std::path::Path;
use std::time::Duration;

use super::reading::Reading;
use super::{HookReport, background, clip, void};
use crate::config::{Hook, HookKind};
use crate::grant::{Authority, Capabilities, Effect, PathGlob, Remedy};
use crate::protocol::{Action, Decision, ElicitationAnswer, Event};
use crate::run::{Diverted, End, Run, Status};
use crate::text;
use crate::trust::wants::{self, Want};
use crate::trust::{Ruling, Skip, advice};

/// In one hook's notice, more points than this are only counted.
const MAX_POINTS: usize = 12;

/// One hook on one event, as it was let run.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub hook: &'a Hook,
    pub ruling: &'a Ruling,
    pub event: &'a Event,
    /// Why it may be seeing a call that it was not written for, if so. It then cannot allow or rewrite that.
    pub doubt: Option<&'static str>,
    /// Whether the event has been answered without it.
    pub in_background: bool,
    /// The folder for text that is too long to pass on.
    pub data: Option<&'a Path>,
}

/// One hook's part in an outcome.
#[derive(Debug)]
pub struct Verdict {
    pub(super) id: String,
    pub(super) authority: Authority,
    pub(super) actions: Vec<Action>,
    pub(super) withholds_output: bool,
    pub(super) warnings: Vec<String>,
    /// `None` if the hook did not run for this event.
    pub report: Option<HookReport>,
}

impl Trial<'_> {
    /// Validates what a hook said, clips it to its grant, and acts on a void run.
    pub fn judge(&self, mut run: Run, duration: Duration) -> Verdict {
        let Self { hook, ruling, event, .. } = *self;
        let mut reading = match self.in_background {
            true => Reading::of_background(&mut run, hook, event),
            false => Reading::of(&mut run, hook, event),
        };
        let mut lost = if self.in_background { Vec::new() } else { reading.validate(event, self.doubt) };
        let Reading { mut actions, failure, warnings, complaint } = reading;
        if actions.contains(&Action::AnswerElicitation(ElicitationAnswer::Decline)) {
            actions.push(Action::Decide(Decision::Deny, None));
        }
        let complained = complaint.is_some();
        actions.extend(complaint.map(Action::SystemMessage));
        let error = self.error(&mut run, failure);

        let mut verdict = Verdict { actions, warnings, ..Verdict::new(&hook.id, ruling.authority()) };
        let dropped = self.drop_ungranted(&mut verdict);
        verdict.keep_one_decision();
        lost.extend(&dropped);
        let void = void::cause(self, &run, error.as_deref(), &lost, &verdict.actions);
        let withheld = void.as_ref().is_some_and(|void| void.apply(self, &lost, &mut verdict));
        verdict.cap_text(self.data);

        let status = match run.end {
            End::Skipped(_) => Status::Skipped,
            End::TimedOut(_) => Status::Cancelled,
            _ if verdict.refuses() && !self.in_background => Status::Blocking,
            _ if error.is_some() || complained || withheld => Status::NonBlockingError,
            _ => Status::Success,
        };
        let report = HookReport {
            sandboxed: ruling.grant().is_some() || hook.handler.kind() == HookKind::Wasm,
            trusted: !ruling.is_under_ceiling(),
            background: self.in_background,
            jailed: run.jailed,
            void: void.is_some(),
            dropped_effects: dropped.iter().map(Effect::to_string).collect(),
            error,
            duration,
            ..HookReport::new(&hook.id, hook.handler.kind(), hook.source.scope, status)
        };
        self.finish(verdict, report, run, &dropped)
    }

    /// Why it was skipped or failed, with what would mend that.
    fn error(&self, run: &mut Run, failure: Option<String>) -> Option<String> {
        let mut error = if let End::Skipped(why) = &run.end { why.clone() } else { failure? };
        error += &self.advice(run.remedy.as_ref());
        // Hints explain an error if there is one, and stand alone otherwise.
        error.extend(run.hints.drain(..).map(|hint| format!(" (hint: {hint})")));
        Some(text::excerpt(&error, 2000))
    }

    /// The end of a sentence.
    pub(super) fn advice(&self, remedy: Option<&Remedy>) -> String {
        remedy
            .map(|remedy| format!("; {}", advice::remedy(self.hook, self.ruling, remedy)))
            .unwrap_or_default()
    }

    /// Drops the actions whose effects were not granted, and returns those effects.
    fn drop_ungranted(&self, verdict: &mut Verdict) -> Vec<Effect> {
        let mut dropped = Vec::new();
        verdict.actions.retain(|action| {
            let needed = match action {
                Action::Decide(..) if self.in_background => Some(Effect::Rewake),
                _ => Effect::needed_for(action, self.event),
            };
            let Some(effect) = needed.filter(|effect| !self.ruling.allows(*effect)) else { return true };
            if !dropped.contains(&effect) {
                dropped.push(effect);
            }
            false
        });
        verdict.warnings.extend(
            dropped.iter().map(|effect| format!("the effect `{effect}` was dropped from its answer")),
        );
        dropped
    }

    /// Moves the raw run into the report, and makes one notice of all that there is to say.
    fn finish(&self, mut verdict: Verdict, mut report: HookReport, run: Run, dropped: &[Effect]) -> Verdict {
        let mut points = Vec::new();
        // The user knows of a hook that they switched off.
        if let Some(error) =
            report.error.as_ref().filter(|_| !matches!(self.ruling, Ruling::Skip(Skip::Disabled(None), _)))
        {
            let what = if report.status == Status::Skipped { "it was skipped" } else { "it failed" };
            points.push(format!("{what}: {}", error.replacen(&self.advice(run.remedy.as_ref()), "", 1)));
        }
        let mut remedies = Vec::from_iter(run.remedy.clone().zip(points.first().cloned()));
        points.extend(advice::lack(self.hook, self.ruling));
        points.append(&mut verdict.warnings);
        for refusal in &run.refusals {
            report
                .denied
                .push(text::printable(&format!("{refusal}{}", self.advice(refusal.remedy.as_ref()))));
            points.push(format!("it was refused {refusal}"));
            remedies.extend(refusal.remedy.clone().zip(points.last().cloned()));
        }
        for &effect in dropped {
            let request = Capabilities { effects: vec![effect], ..Capabilities::default() }.into();
            remedies.push((Remedy::Grant(Box::new(request)), "that was dropped from its answer".to_owned()));
        }
        points.extend(run.hints);
        let data = self.data.filter(|_| self.ruling.authority() <= Authority::Approval);
        if let Some(Diverted { layer, paths, mut globs }) = run.diverted {
            report.layer = Some(text::spelled_out(&layer.to_string_lossy()));
            report.private_writes =
                paths.iter().map(|path| text::spelled_out(&path.to_string_lossy())).collect();
            // Most are the hook's own state, so the user hears of each only once. The review goes on offering it.
            let known = data.filter(|_| !globs.is_empty()).map(|data| wants::recall(data, self.hook));
            let told = || {
                known
                    .iter()
                    .flatten()
                    .map(|want| &want.remedy)
                    .chain(remedies.iter().map(|(remedy, _)| remedy))
            };
            let is_told = |glob: &PathGlob| {
                told().any(|remedy| matches!(remedy, Remedy::Grant(asked) if asked.capabilities.write.contains(glob)))
            };
            globs.retain(|glob| known.is_some() && !is_told(glob));
            if !globs.is_empty() {
                let named = Vec::from_iter(globs.iter().map(|glob| text::quoted(glob.as_str())));
                points.push(format!(
                    "its changes to {} are private, and only hooks see them",
                    named.join(", ")
                ));
                let request = Capabilities { write: globs, ..Capabilities::default() }.into();
                remedies.push((Remedy::Grant(Box::new(request)), "its changes there are private".to_owned()));
            }
        }
        if !points.is_empty() {
            verdict.warnings.push(self.notice(points, &remedies));
        }

        report.exit_code = if let End::Exited(code) = run.end { Some(code) } else { None };
        if self.in_background && background::is_unheard(self.event, &verdict) && !verdict.actions.is_empty() {
            remedies.push((Remedy::Approval, "what it said in the background was dropped".to_owned()));
        }
        let wants = Vec::from_iter(remedies.iter().flat_map(|(remedy, reason)| Want::each(remedy, reason)));
        if let Some(data) = data.filter(|_| !wants.is_empty()) {
            wants::remember(data, self.hook, wants);
        }
        (report.stdout, report.stderr, report.refusals) = (run.stdout, run.stderr, run.refusals);
        Verdict { report: Some(report), ..verdict }
    }

    /// It ends in the one command that mends what can be mended.
    fn notice(&self, mut points: Vec<String>, remedies: &[(Remedy, String)]) -> String {
        if points.len() > MAX_POINTS {
            let more = points.split_off(MAX_POINTS).len();
            points.push(format!("and {more} more"));
        }
        let notice = text::hook_warning(&self.hook.id, !self.ruling.is_under_ceiling(), &points.join("; "));
        let advice = advice::one_for_all(
            self.hook,
            self.ruling,
            remedies.iter().take(MAX_POINTS).map(|(remedy, _)| remedy),
        );
        advice
            .into_iter()
            .fold(notice, |notice, advice| notice + "; " + &text::indented(&text::printable(&advice)))
    }
}

impl Verdict {
    pub(super) fn new(id: &str, authority: Authority) -> Self {
        let (actions, warnings) = Default::default();
        Self { id: id.to_owned(), authority, actions, withholds_output: false, warnings, report: None }
    }

    pub(super) fn refuses(&self) -> bool {
        self.actions.iter().any(|action| action.decision() == Decision::Deny)
    }

    /// Whether it may keep the event's text from reaching the model.
    pub(crate) fn halts_or_defers(&self) -> bool {
        self.actions
            .iter()
            .any(|action| matches!(action, Action::Halt(_) | Action::Decide(Decision::Defer, _)))
    }

    /// Keeps its strongest decision, with a reason if it gave one, and drops empty text.
    fn keep_one_decision(&mut self) {
        let has_reason =
            |action: &Action| matches!(action, Action::Decide(_, Some(reason)) if !reason.trim().is_empty());
        let decisions = self.actions.extract_if(.., |action| matches!(action, Action::Decide(..)));
        if let Some(strongest) = decisions.max_by_key(|action| (action.decision(), has_reason(action))) {
            let kept = match strongest.decision() {
                _ if has_reason(&strongest) => strongest,
                Decision::Deny => Action::deny(format!("Blocked by hook {}, which gave no reason.", self.id)),
                decision => Action::Decide(decision, None),
            };
            self.actions.insert(0, kept);
        }
        self.actions.retain(|action| match action {
            Action::Context(text) | Action::SystemMessage(text) => !text.trim().is_empty(),
            _ => true,
        });
    }

    /// Text from under the ceiling is bounded in the fold, where the room left for it is known.
    fn cap_text(&mut self, data: Option<&Path>) {
        for action in self.actions.iter_mut().filter(|_| self.authority != Authority::Ceiling) {
            if let Action::Context(text) = action {
                text::defuse_reminders(text);
            }
            self.warnings.extend(clip::cap(action, data));
        }
    }
}
