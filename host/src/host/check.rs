//! Looking at every hook without running any.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;
use tokio::time::Instant;

use hookcell_core::config::{ByAgent, Diagnostic, Findings, HookKind, Scope, Severity};
use hookcell_core::grant::{Authority, Grant, Remedy, Request};
use hookcell_core::protocol::{Event, EventKind};
use hookcell_core::run::End;
use hookcell_core::trust::{Ruling, advice};
use hookcell_core::{lint, text};
use hookcell_sandbox::interpreter::INSTALL;

use super::Host;
use crate::dispatch::{Authorized, Selected, authorize};
use crate::predict::Needs;
use crate::runner::{Job, Ration};

/// How long all of a repository's hooks together may take to compile.
const COMPILE_BUDGET: Duration = Duration::from_secs(300);

/// The result of [`Host::check`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Every hook in a file that this host is to run, in configuration order.
    pub hooks: Vec<HookInfo>,
    /// Those that its [`Duty`](crate::Duty) leaves to the agent.
    pub agent_hooks: Vec<HookInfo>,
    /// What is wrong.
    pub diagnostics: Vec<Diagnostic>,
}

/// A configured hook. Its texts are safe to print.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HookInfo {
    /// Such as `project:PreToolUse:2`.
    pub id: String,
    /// The name of its event.
    pub event: String,
    /// Its group's matcher, if it has one.
    pub matcher: Option<String>,
    /// Its `if` rule, if it has one.
    #[serde(rename = "if")]
    pub condition: Option<String>,
    /// Its kind.
    pub kind: HookKind,
    /// Its scope.
    pub scope: Scope,
    /// The file that holds it.
    #[serde(serialize_with = "hookcell_core::config::lossy")]
    pub file: PathBuf,
    /// Its command, URL, prompt or component, cut to a line.
    pub summary: String,
    /// Its `timeout` in seconds, if it sets one.
    pub timeout: Option<f64>,
    /// Whether it has `"onFailure": "block"`.
    pub fails_closed: bool,
    /// Whether it has `asyncRewake`.
    pub rewakes: bool,
    /// How this host would run it.
    pub mode: Mode,
    /// What it would get, in the sandbox. The names in it are raw.
    pub grant: Option<Grant>,
    /// When Claude Code runs it instead, natively, whatever its `mode`.
    pub by_agent: ByAgent,
    /// The other agent that it was written for, such as `codex`. Without `hookcell wrap`, that one runs it natively.
    pub written_for: Option<&'static str>,
    /// Why it would not run, or would get less than it asks for.
    pub note: Option<String>,
    /// For a sandboxed script, the `capabilities` that its text shows a need for and that it lacks.
    pub needs: Option<serde_json::Value>,
    /// For a sandboxed script, the programs and modules that its text calls for and that it lacks.
    /// Its `advice` says whether the jail has them.
    pub needs_native: Vec<String>,
    /// What the user would do about those needs.
    pub advice: Vec<String>,
}

/// How a hook would run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// With all the user's rights.
    Native,
    /// In the sandbox, with what it asks for.
    Sandboxed,
    /// In the sandbox, under the ceiling for untrusted hooks.
    Confined,
    /// Not at all, by policy.
    Skipped,
    /// Not at all, because it cannot be loaded.
    Broken,
    /// Not by this host: the agent runs it itself, natively.
    Agent,
}

impl CheckReport {
    /// Whether any diagnostic is an [error](Severity::Error).
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

impl Host {
    /// Says how each hook would run and what is wrong with it. No hook is run.
    /// WebAssembly is compiled, so this also gets the first dispatch ready.
    pub async fn check(&self) -> CheckReport {
        let (services, snapshot, now) = (&self.shared.services, self.snapshot(), Instant::now());
        let ration = Arc::new(Ration::new(now, COMPILE_BUDGET, now + COMPILE_BUDGET));
        let mut jobs = Vec::new();
        for entry in snapshot.entries() {
            let event = Event::new(EventKind::from_name(&entry.hook.event));
            jobs.push(snapshot.job(
                services,
                Selected { entry: entry.clone(), doubt: None },
                &event,
                &ration,
            ));
        }
        let authorized = jobs.iter().zip(join_all(jobs.iter().map(authorize)).await);
        let (agents, ours): (Vec<_>, Vec<_>) =
            authorized.partition(|(_, found)| *found.ruling == Ruling::LeftToAgent);

        let mut diagnostics = snapshot.policy().config.diagnostics.clone();
        for file in ours.chunk_by(|(a, _), (b, _)| Arc::ptr_eq(&a.hook().source, &b.hook().source)) {
            let mut findings = Findings::new(&file[0].0.hook().source);
            for group in file.chunk_by(|(a, _), (b, _)| Arc::ptr_eq(&a.hook().matcher, &b.hook().matcher)) {
                lint::matcher(group[0].0.hook(), &mut findings);
                group.iter().for_each(|(job, authorized)| find_faults(job, authorized, &mut findings));
            }
            diagnostics.extend(findings.finish());
        }
        let describe = |hooks: &[(&Job, Authorized)]| {
            hooks.iter().map(|(job, found)| HookInfo::new(job, found)).collect()
        };
        CheckReport { hooks: describe(&ours), agent_hooks: describe(&agents), diagnostics }
    }
}

fn find_faults(job: &Job, authorized: &Authorized, findings: &mut Findings<'_>) {
    let hook = job.hook();
    lint::hook(hook, job.services.places.supplier(), &job.services.env, findings);
    if let Some(End::Failed(cause)) = authorized.ready.as_ref().err().map(|run| &run.end) {
        // What a native hook lacks is in this environment, not in the file.
        let severity =
            if hook.handler.kind() == HookKind::Wasm { Severity::Error } else { Severity::Warning };
        findings.add(severity, &hook.path, cause);
    }
}

impl HookInfo {
    fn new(job: &Job, Authorized { ruling, ready }: &Authorized) -> Self {
        let hook = job.hook();
        let (mode, note) = match (&**ruling, ready) {
            (Ruling::LeftToAgent, _) => (Mode::Agent, None),
            (_, Err(run)) if let End::Skipped(why) = &run.end => {
                let remedy = run.remedy.iter().map(|remedy| advice::remedy(hook, ruling, remedy));
                let parts = [why.clone()].into_iter().chain(remedy).chain(advice::shortfall(hook, ruling));
                (Mode::Skipped, Some(Vec::from_iter(parts).join("; ")))
            }
            (Ruling::Skip(..), _) | (_, Err(_)) => (Mode::Broken, None),
            (Ruling::Native(_), _) => (Mode::Native, None),
            (Ruling::Contained(grant, _), _) if grant.is_under_ceiling() => {
                (Mode::Confined, advice::shortfall(hook, ruling))
            }
            (Ruling::Contained(..), _) => (Mode::Sandboxed, None),
        };
        let line = |text: &str| text::excerpt(text, 200).replace('\n', " ");
        let mut info = Self {
            id: hook.id.clone(),
            event: line(&hook.event),
            matcher: Some(line(hook.matcher.pattern())).filter(|pattern| !pattern.is_empty()),
            condition: hook.condition.as_ref().map(|rule| line(rule.text())),
            kind: hook.handler.kind(),
            scope: hook.source.scope,
            file: hook.source.path.clone(),
            summary: line(&hook.handler.summary()),
            timeout: hook.handler.timeout().map(|timeout| timeout.as_secs_f64()),
            fails_closed: hook.handler.fails_closed(),
            rewakes: hook.handler.runs_in_background() && hook.handler.options.async_rewake,
            mode,
            grant: ruling.grant().cloned(),
            by_agent: job.policy.config.by_agent(hook),
            written_for: hook.source.dialect.map(|dialect| dialect.name()),
            note: note.map(|note| text::excerpt(&note, 1000)),
            needs: None,
            needs_native: Vec::new(),
            advice: Vec::new(),
        };
        if let (Some(grant), Ok(_)) = (ruling.grant(), ready) {
            info.predict(job, ruling, grant);
        }
        info
    }

    fn predict(&mut self, job: &Job, ruling: &Ruling, grant: &Grant) {
        let (hook, services) = (job.hook(), &job.services);
        let Some(needs) = Needs::of_hook(hook, &services.places, &services.env) else { return };
        for runtime in needs.runtimes.iter().filter(|runtime| services.shelf().find(**runtime).is_none()) {
            self.advice.push(format!("the {runtime} runtime is not installed; run {INSTALL}"));
        }
        if let Some(lacking) = needs.beyond(&grant.capabilities) {
            self.needs = Some(serde_json::json!(lacking));
            // An approval for the sandbox gives what is predicted.
            let remedy = if grant.authority > Authority::Approval {
                Remedy::Grant(Box::new(lacking.into()))
            } else {
                Remedy::Approval
            };
            self.advice.push(text::spelled_out(&advice::remedy(hook, ruling, &remedy)));
        }
        let is_granted = |what: &String| {
            grant
                .capabilities
                .exec
                .iter()
                .any(|pattern| *what == format!("the program {}", text::quoted(pattern.program())))
        };
        let jailed = needs.jailed.into_iter().filter(|_| !grant.capabilities.jail);
        for (lacking, remedy) in
            [(jailed.collect(), Remedy::Grant(Box::new(Request::jail()))), (needs.native, Remedy::Native)]
        {
            let lacking = Vec::from_iter(lacking.into_iter().filter(|what| !is_granted(what)));
            let is_of_use = !lacking.is_empty() && !job.policy.organisation.rules_out(&remedy);
            self.advice.extend(is_of_use.then(|| advice::remedy(hook, ruling, &remedy)));
            self.needs_native.extend(lacking);
        }
    }
}
