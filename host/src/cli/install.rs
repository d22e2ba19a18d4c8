//! `hookcell install` and `uninstall`.

use anyhow::Result;
use hookcell_core::places::Places;

use super::project::Agent;
use super::tools::step;
use crate::agents::claude::install::{self, Change};
use crate::agents::claude::managed;
use crate::standalone;

#[derive(clap::Args)]
#[command(
    after_help = "The bridge runs the hooks in hookcell's own files. It does not keep Claude Code from running
a repository's hooks natively; `hookcell wrap -- claude` does, and so does a managed bridge.

Examples:
  hookcell install claude
  sudo hookcell install claude --managed
  hookcell uninstall claude"
)]
pub struct Args {
    agent: Agent,

    /// For every user of this machine, in the agent's managed settings. It needs root
    #[arg(long)]
    managed: bool,
}

fn in_managed(change: impl FnOnce(&Places) -> Result<Change>) -> Result<Change> {
    change(standalone::without_project()?.places())
}

pub fn install(Args { agent: Agent::Claude, managed }: Args) -> Result<u8> {
    match if managed { in_managed(managed::install) } else { install::install() }? {
        Change::NotNeeded(path) => step("Unchanged", format_args!("the bridge in {}", path.display()))?,
        Change::Made(path) => step("Installed", format_args!("the bridge in {}", path.display()))?,
    }
    if managed {
        managed::NOT_COVERED.iter().try_for_each(|line| step("Not covered", line))?;
        managed::check_program().or_else(|error| step("Warning", error))?;
    } else {
        let wrap = "to sandbox them, start it with `hookcell wrap -- claude`";
        step("Note", format_args!("Claude Code still runs a repository's hooks natively; {wrap}"))?;
    }
    Ok(0)
}

pub fn uninstall(Args { agent: Agent::Claude, managed }: Args) -> Result<u8> {
    match if managed { in_managed(managed::uninstall) } else { install::uninstall() }? {
        Change::NotNeeded(path) => {
            step("Unchanged", format_args!("{}, which has no bridge", path.display()))?
        }
        Change::Made(path) => step("Removed", format_args!("the bridge from {}", path.display()))?,
    }
    Ok(0)
}
