//! `hookcell check`: every hook, how it would run, and what is wrong.

use std::io::Write;

use crate::{ByAgent, Diagnostic, HookInfo, Host, Mode, Severity};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anyhow::Result;
use serde_json::json;

use crate::agents::claude::install;
use crate::agents::{self, About, Bridged};
use crate::cli::project::Project;
use crate::gate;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell check
  hookcell check --project ~/src/just-cloned")]
pub struct Args {
    #[command(flatten)]
    project: Project,

    #[command(flatten)]
    gate: gate::Args,

    /// Show how the hooks would run if the project were trusted
    #[arg(long)]
    trust: bool,

    /// Print the hooks and diagnostics as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let gate = args.gate.open(|| args.project.locate(None))?;
    let host = gate.apply(args.project.survey(args.trust)).build()?;
    let report = crate::standalone::runtime()?.block_on(host.check());
    let code = u8::from(report.has_errors());
    if args.json {
        let mut all = json!(report);
        for (hook, info) in all["hooks"].as_array_mut().into_iter().flatten().zip(&report.hooks) {
            hook["in_agents"] =
                limits(&host, info).into_iter().map(|(agent, limits)| (agent.name, limits)).collect();
        }
        return crate::cli::print_json(&all).map(|()| code);
    }

    let mut out = anstream::stdout().lock();
    let hooks: Vec<_> = report.hooks.iter().chain(&report.agent_hooks).collect();
    for file in hooks.chunk_by(|a, b| a.file == b.file) {
        writeln!(out, "{}", printable_path(&file[0].file))?;
        for hook in file {
            write_hook(&mut out, hook)?;
            // That one agent does not read another's file is news only to somebody who has both.
            let is_for_all = hook.by_agent == ByAgent::Never && hook.written_for.is_none();
            for (agent, limits) in limits(&host, hook) {
                if !limits.is_empty() && (is_for_all || agent.is_installed()) {
                    writeln!(out, "    in {}: {}", agent.title, limits.join("; "))?;
                }
            }
        }
        writeln!(out)?;
    }
    for diagnostic in &report.diagnostics {
        writeln!(out, "{}\n", render(diagnostic))?;
    }
    if install::state() == Bridged::Outdated {
        writeln!(out, "note: {}\n", install::OUTDATED)?;
    }
    let errors =
        report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
    let counts = [(hooks.len(), "hook"), (errors, "error"), (report.diagnostics.len() - errors, "warning")];
    writeln!(
        out,
        "{}",
        counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" })).join(", ")
    )?;
    Ok(code)
}

/// For each agent, what of this hook will not work in it.
fn limits(host: &Host, info: &HookInfo) -> Vec<(&'static About, Vec<String>)> {
    let snapshot = host.snapshot();
    let Some(entry) = snapshot.entries().iter().find(|entry| entry.hook.id == info.id) else {
        return Vec::new();
    };
    agents::ALL
        .map(|agent| (agent.about(), agent.limits(&entry.hook, entry.at_best(snapshot.policy()))))
        .into()
}

pub fn printable_path(path: &std::path::Path) -> String {
    path.to_string_lossy().replace(char::is_control, "?")
}

fn write_hook(out: &mut impl Write, hook: &HookInfo) -> std::io::Result<()> {
    let mode = match hook.mode {
        Mode::Native => "runs natively",
        Mode::Sandboxed => "runs sandboxed",
        Mode::Confined => "runs sandboxed, untrusted",
        Mode::Broken => "cannot run",
        Mode::Skipped => "skipped",
        Mode::Agent => "left to the agent, which runs it natively",
    };
    let but = match hook.by_agent {
        _ if matches!(hook.mode, Mode::Native | Mode::Agent) => "",
        _ if let Some(name) = hook.written_for => {
            &format!(" under `hookcell wrap`; a plain `{name}` runs it natively")
        }
        ByAgent::Always => " by hookcell alone; Claude Code runs it itself, natively",
        ByAgent::UnlessWrapped => " under `hookcell wrap`; a plain `claude` runs it natively",
        _ => "",
    };
    let filters = [("on", &hook.matcher), ("if", &hook.condition)];
    let filters: String =
        filters.iter().filter_map(|(word, filter)| Some(format!(" {word} {}", filter.as_ref()?))).collect();
    writeln!(out, "  {}{filters}: {mode}{but}", hook.id)?;
    writeln!(out, "    {}: {}", hook.kind, hook.summary)?;
    let grants = hook.needs.as_ref().map(|needs| {
        format!("seems to need these grants: {}", needs.to_string().replace(char::is_control, "?"))
    });
    let trust =
        (!hook.needs_native.is_empty()).then(|| format!("seems to need {}", hook.needs_native.join(", ")));
    [&hook.note, &grants, &trust]
        .into_iter()
        .flatten()
        .chain(&hook.advice)
        .try_for_each(|line| writeln!(out, "    {line}"))
}

fn render(diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let title = Group::with_title(level.primary_title(&diagnostic.message));
    let file = printable_path(&diagnostic.file);
    let group = match (&diagnostic.excerpt, diagnostic.line) {
        (Some((text, span)), Some(line)) => {
            let mark = AnnotationKind::Primary.span(span.clone()).label(diagnostic.json_path.as_deref());
            title.element(Snippet::source(text).line_start(line).path(&file).annotation(mark))
        }
        _ => title.element(Origin::path(&file)),
    };
    Renderer::styled().render(&[group])
}
