//! The commands that pass hooks on, and take them in.

pub mod add;
mod collection;
pub mod fetch;
pub mod manage;
mod parcel;
pub mod push;
#[cfg_attr(not(feature = "registry"), path = "no_registry.rs")]
mod registry;
mod revision;

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};

use crate::agents::claude::{install, managed};
use crate::agents::{self, Bridged};
use crate::cli::tools;

/// Goes on only with the user's yes. `what` is safe to print.
fn agree(what: &str, question: &str, yes: bool) -> Result<()> {
    ensure!(yes || io::stdin().is_terminal(), "{what}; pass --yes to agree");
    writeln!(io::stdout(), "{what}")?;
    ensure!(yes || crate::cli::confirm(question)?, "nothing was changed");
    Ok(())
}

/// Says so if an agent would not call a hook that has just been put in place.
fn check_bridge() -> Result<()> {
    if install::state() == Bridged::Outdated {
        tools::step("Note", install::OUTDATED)?;
    } else if agents::ALL.iter().all(|agent| agent.bridge().is_ok_and(|state| state == Bridged::No))
        && !managed::path(crate::standalone::without_project()?.places()).exists()
    {
        let remedy = "run `hookcell install claude`, or name another agent";
        tools::step(
            "Note",
            format_args!("no bridge is installed, so it runs only under `hookcell wrap`; {remedy}"),
        )?;
    }
    Ok(())
}
