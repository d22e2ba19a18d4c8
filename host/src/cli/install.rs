//! `hookcell install` and `uninstall`.

use anyhow::Result;

use super::project::Agent;
use super::tools::step;
use crate::agents::claude::install::{self, Change};

#[derive(clap::Args)]
#[command(
    after_help = "The bridge runs the hooks in hookcell's own files. It does not keep Claude Code from running
a repository's hooks natively; `hookcell wrap -- claude` does.

Examples:
  hookcell install claude
  hookcell uninstall claude"
)]
pub struct Args {
    agent: Agent,
}

pub fn install(Args { agent: Agent::Claude }: Args) -> Result<u8> {
    match install::install()? {
        Change::NotNeeded(path) => step("Unchanged", format_args!("the bridge in {}", path.display()))?,
        Change::Made(path) => {
            step("Installed", format_args!("the bridge in {}", path.display()))?;
            let wrap = "to sandbox them, start it with `hookcell wrap -- claude`";
            step("Note", format_args!("Claude Code still runs a repository's hooks natively; {wrap}"))?;
        }
    }
    Ok(0)
}

pub fn uninstall(Args { agent: Agent::Claude }: Args) -> Result<u8> {
    match install::uninstall()? {
        Change::NotNeeded(path) => {
            step("Unchanged", format_args!("{}, which has no bridge", path.display()))?
        }
        Change::Made(path) => step("Removed", format_args!("the bridge from {}", path.display()))?,
    }
    Ok(0)
}
