//! Looking at every hook without running any.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;
use tokio::time::Instant;

use super::Host;
use crate::config::{Diagnostic, Findings, Hook, HookKind, Scope, Severity};
use crate::policy::{Grant, Standing};
use crate::runner::{self, End, Plan, Services};
use crate::script::{INSTALL, Needs};
use crate::{lint, text};

/// How long all of a repository's hooks together may take to compile.
const COMPILE_BUDGET: Duration = Duration::from_secs(300);

/// The result of [`Host::check`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Every hook in a file, in configuration order.
    pub hooks: Vec<HookInfo>,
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
    #[serde(serialize_with = "crate::config::lossy")]
    pub file: PathBuf,
    /// Its command, URL, prompt or component, cut to a line.
    pub summary: String,
    /// Its `timeout` in seconds, if it sets one.
    pub timeout: Option<f64>,
    /// Whether it has `"onFailure": "block"`.
    pub fails_closed: bool,
    /// Whether it has `asyncRewake`.
    pub rewakes: bool,
    /// How it would run.
    pub mode: Mode,
    /// Why it would not run, or would get less than it asks for.
    pub note: Option<String>,
    /// For a sandboxed script, the `capabilities` that its text shows a need for and that it lacks.
    pub needs: Option<serde_json::Value>,
    /// For a sandboxed script, what its text calls for that only a native run has.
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
        let services = &self.shared.services;
        let files = self.shared.registry.snapshot(services, Instant::now()).files;
        let deadline = Instant::now() + COMPILE_BUDGET;
        let plans = join_all(
            files.entries.iter().map(|entry| runner::admit(services, &files.config, entry, None, deadline)),
        )
        .await;
        let planned: Vec<_> = files.entries.iter().map(|entry| &*entry.hook).zip(plans).collect();

        let mut report = CheckReport { hooks: Vec::new(), diagnostics: files.config.diagnostics.clone() };
        for file in planned.chunk_by(|(a, _), (b, _)| Arc::ptr_eq(&a.source, &b.source)) {
            let mut findings = Findings::new(&file[0].0.source);
            for group in file.chunk_by(|(a, _), (b, _)| Arc::ptr_eq(&a.matcher, &b.matcher)) {
                lint::matcher(group[0].0, &mut findings);
                for (hook, plan) in group {
                    lint::hook(hook, &services.places, &services.env, &mut findings);
                    if let Err(End::Failed(cause)) = plan {
                        // What a native hook lacks is in this environment, not in the file.
                        let severity = if hook.handler.kind() == HookKind::Wasm {
                            Severity::Error
                        } else {
                            Severity::Warning
                        };
                        findings.add(severity, &hook.path, cause);
                    }
                    report.hooks.push(HookInfo::new(hook, plan, services));
                }
            }
            report.diagnostics.extend(findings.finish());
        }
        report
    }
}

impl HookInfo {
    fn new(hook: &Hook, plan: &Result<Plan, End>, services: &Services) -> Self {
        let (mode, note) = match plan {
            Ok(Plan::Native(grant)) => (Mode::Native, grant.shortfall.as_deref()),
            Ok(plan) if plan.grant().is_untrusted() => (Mode::Confined, plan.grant().shortfall.as_deref()),
            Ok(plan) => (Mode::Sandboxed, plan.grant().shortfall.as_deref()),
            Err(End::Skipped(why)) => (Mode::Skipped, Some(why.as_str())),
            Err(_) => (Mode::Broken, None),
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
            note: note.map(|note| text::excerpt(note, 1000)),
            needs: None,
            needs_native: Vec::new(),
            advice: Vec::new(),
        };
        if let Ok(Plan::Script(loaded)) = plan
            && let Some(needs) = Needs::of_hook(hook, &services.places, &services.env)
        {
            info.predict(hook, &loaded.grant, needs, services);
        }
        info
    }

    fn predict(&mut self, hook: &Hook, grant: &Grant, needs: Needs, services: &Services) {
        for runtime in needs.runtimes.iter().filter(|runtime| services.shelf().find(**runtime).is_none()) {
            self.advice.push(format!("the {runtime} runtime is not installed; run {INSTALL}"));
        }
        self.needs = grant.capabilities.as_ref().and_then(|granted| needs.beyond(granted));
        self.advice.extend(self.needs.iter().map(|lacking| match grant.standing {
            Standing::Untrusted | Standing::Approved => {
                format!("to grant them, run {}", hook.approve_with(&["--sandboxed"]))
            }
            _ => grant.remedy(hook, &text::spelled_out(&format!(r#""capabilities": {lacking}"#))),
        }));
        let is_granted = |what: &String| {
            grant
                .capabilities
                .iter()
                .flat_map(|granted| &granted.exec)
                .any(|pattern| *what == format!("the program {}", text::quoted(pattern.program())))
        };
        self.needs_native = needs.native.into_iter().filter(|what| !is_granted(what)).collect();
        self.advice.extend((!self.needs_native.is_empty()).then(|| grant.native_remedy(hook)));
    }
}
