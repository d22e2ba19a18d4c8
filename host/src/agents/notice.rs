//! What `wrap` says before the agent starts.

use anyhow::Result;
use hookcell_core::text;
use hookcell_core::trust::Consents;

use super::Holdings;
use crate::gate::Gate;
use crate::{CheckReport, Host, Mode, Scope, Severity, standalone};

/// All that there is to say of the host's project.
pub fn of(host: &Host, holdings: &Holdings) -> Result<Vec<String>> {
    let (report, snapshot) = (standalone::runtime()?.block_on(host.check()), host.snapshot());
    let approvals = &snapshot.policy().approvals;
    let unread = approvals.consents().err().map(ToString::to_string);
    Ok(summary(&report)
        .into_iter()
        .chain(unread)
        .chain(problems(&report, holdings, approvals.consents_or_none()))
        .collect())
}

/// For a job, what this agent loads itself, and so cannot be given from the commit.
pub fn from_tree(gate: &Gate, agent: &str, what: &str) -> Option<String> {
    gate.commit
        .as_ref()
        .map(|_| format!("{agent} reads its {what} from the working tree, and not from the commit"))
}

pub fn summary(report: &CheckReport) -> Option<String> {
    let hooks = || {
        report.hooks.iter().filter(|hook| matches!(hook.scope, Scope::Project | Scope::Local | Scope::Plugin))
    };
    let count = |modes: &[Mode]| hooks().filter(|hook| modes.contains(&hook.mode)).count();
    let mut line = format!(
        "this project's hooks: {} sandboxed, {} skipped",
        count(&[Mode::Confined, Mode::Sandboxed]),
        count(&[Mode::Skipped, Mode::Broken])
    );
    let lacking = hooks().filter(|hook| hook.needs.is_some() || !hook.needs_native.is_empty()).count();
    for (count, what) in [(count(&[Mode::Native]), "trusted to run natively"), (lacking, "short of grants")] {
        line.extend((count > 0).then(|| format!(", {count} {what}")));
    }
    hooks().next().map(|_| line + " (see `hookcell doctor`)")
}

/// What is broken, and what does not load.
pub fn problems(report: &CheckReport, holdings: &Holdings, consents: &Consents) -> Vec<String> {
    const MAX_LINES: usize = 8;
    let broken = report
        .diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Error)
        .map(|found| text::excerpt(&found.to_string(), 400));
    let mut lines =
        Vec::from_iter(broken.chain(holdings.left_out.iter().map(|line| format!("left out {line}"))));
    if lines.len() > MAX_LINES {
        let more = lines.drain(MAX_LINES..).count();
        lines.push(format!("and {more} more; see `hookcell doctor`"));
    }
    let waiting = Vec::from_iter(holdings.waiting(consents).map(|extra| extra.label()));
    lines.extend((!waiting.is_empty()).then(|| {
        format!(
            "not loaded until you approve it with `hookcell trust`: {}",
            text::excerpt(&waiting.join(", "), 600)
        )
    }));
    lines
}
