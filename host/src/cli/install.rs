//! `hookcell install` and `uninstall`.

use anyhow::{Result, ensure};
use hookcell_core::places::Places;

use super::tools::step;
use crate::agents::claude::managed;
use crate::agents::{Agent, Bridged, Change};
use crate::standalone;

#[derive(clap::Args)]
#[command(
    after_help = "The bridge runs the hooks in hookcell's own files. It does not keep the agent from running
a repository's hooks natively; `hookcell wrap` does, and so does Claude Code's managed bridge.

Examples:
  hookcell install claude
  hookcell install codex
  sudo hookcell install claude --managed"
)]
pub struct Args {
    #[arg(value_parser = super::project::agent())]
    agent: &'static dyn Agent,

    /// For every user of this machine, in the agent's managed settings. It needs root
    #[arg(long)]
    managed: bool,
}

fn in_managed(agent: &dyn Agent, change: impl FnOnce(&Places) -> Result<Change>) -> Result<Change> {
    ensure!(agent.speech().is_none(), "only Claude Code has a managed bridge; leave out --managed");
    change(standalone::without_project()?.places())
}

pub fn install(Args { agent, managed }: Args) -> Result<u8> {
    match if managed { in_managed(agent, managed::install) } else { agent.install() }? {
        Change::NotNeeded(path) => step("Unchanged", format_args!("the bridge in {}", path.display()))?,
        Change::Made(path) => step("Installed", format_args!("the bridge in {}", path.display()))?,
    }
    if managed {
        managed::NOT_COVERED.iter().try_for_each(|line| step("Not covered", line))?;
        managed::check_program().or_else(|error| step("Warning", error))?;
        return Ok(0);
    }
    let (title, name) = (agent.about().title, agent.about().name);
    if let Bridged::Ignored(why) = agent.bridge()? {
        step("Warning", format_args!("{title} will not call it, since {why}"))?;
    }
    let wrap = format!("to sandbox them, start it with `hookcell wrap -- {name}`");
    step("Note", format_args!("{title} still runs a repository's hooks natively; {wrap}"))?;
    Ok(0)
}

pub fn uninstall(Args { agent, managed }: Args) -> Result<u8> {
    match if managed { in_managed(agent, managed::uninstall) } else { agent.uninstall() }? {
        Change::NotNeeded(path) => {
            step("Unchanged", format_args!("{}, which has no bridge", path.display()))?
        }
        Change::Made(path) => step("Removed", format_args!("the bridge from {}", path.display()))?,
    }
    Ok(0)
}
