//! `hookcell doctor`: what really runs each hook on this machine, and what is wrong.

mod findings;
mod others;

use std::io::Write;

use anyhow::Result;

use self::findings::{Findings, Problem};
use crate::cli::project::Project;
use crate::cli::style::{BAD, BOLD, WARNING};

#[derive(clap::Args)]
#[command(after_help = "It exits 1 if a hook that seems protected or active is not.

Examples:
  hookcell doctor
  hookcell doctor --json")]
pub struct Args {
    #[command(flatten)]
    project: Project,

    /// Print it all as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(mut args: Args) -> Result<u8> {
    // It speaks of the agent's sessions, where the agent itself can be the model.
    args.project.fix("CLAUDECODE", "1".as_ref());
    let findings = Findings::of(&args.project.survey(false).build()?)?;
    if args.json {
        crate::cli::print_json(&findings)?;
    } else {
        show(&findings)?;
    }
    Ok(u8::from(!findings.problems.is_empty()))
}

fn show(findings: &Findings) -> std::io::Result<()> {
    let mut out = anstream::stdout().lock();
    let runtimes = findings
        .interpreters
        .iter()
        .map(|(name, found)| format!("{name} {}", if *found { "installed" } else { "missing" }));
    let agents = [("Claude Code", &findings.agent, findings.bridge)];
    let agents = agents
        .into_iter()
        .chain(findings.others.iter().map(|other| (other.title, &other.version, other.bridge)));
    let agents = agents.flat_map(|(title, version, bridge)| {
        [(title, version.clone().unwrap_or_else(|| "not found".to_owned())), ("bridge", bridge.to_owned())]
    });
    for (what, state) in agents.chain([
        ("interpreters", Vec::from_iter(runtimes).join(", ")),
        ("jail", findings.jail.clone()),
        ("model", findings.model.unwrap_or("none").to_owned()),
        ("policy", findings.policy.clone().unwrap_or_else(|| "none".to_owned())),
    ]) {
        writeln!(out, "{BOLD}{what:>12}{BOLD:#}  {state}")?;
    }
    for hook in &findings.hooks {
        writeln!(out, "\n{BOLD}{}{BOLD:#}  {}", hook.id, hook.summary)?;
        writeln!(
            out,
            "  under `hookcell wrap`: {}\n  in a plain `{}`: {}",
            hook.wrapped.how, hook.agent, hook.plain.how
        )?;
    }
    for (kind, style, list) in [("note", WARNING, &findings.notes), ("problem", BAD, &findings.problems)] {
        for Problem { what, remedy } in list {
            writeln!(out, "\n{style}{kind}{style:#}: {what}")?;
            remedy.iter().try_for_each(|remedy| writeln!(out, "  {remedy}"))?;
        }
    }
    let count = findings.problems.len();
    writeln!(out, "\n{count} problem{}", if count == 1 { "" } else { "s" })
}
