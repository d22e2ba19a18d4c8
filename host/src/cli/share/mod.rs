//! The commands that pass hooks on, and take them in.

pub mod add;
pub mod fetch;
pub mod manage;
mod parcel;
pub mod push;
#[cfg_attr(not(feature = "registry"), path = "no_registry.rs")]
mod registry;
mod revision;
mod shelf;

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};

/// Goes on only with the user's yes. `what` is safe to print.
fn agree(what: &str, question: &str, yes: bool) -> Result<()> {
    ensure!(yes || io::stdin().is_terminal(), "{what}; pass --yes to agree");
    writeln!(io::stdout(), "{what}")?;
    ensure!(yes || crate::cli::confirm(question)?, "nothing was changed");
    Ok(())
}
