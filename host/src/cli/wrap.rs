//! `hookcell wrap`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::agents::claude::wrap;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell wrap -- claude
  hookcell wrap -- claude -p 'explain this repository'
  alias claude='hookcell wrap -- claude'")]
pub struct Args {
    /// Start the agent in this folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    project: PathBuf,

    /// Claude Code, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(Args { project, command }: Args) -> Result<u8> {
    let (mut agent, summary) = wrap::prepare(&project, command)?;
    writeln!(io::stderr(), "hookcell: {summary}")?;
    Err(agent.exec()).with_context(|| format!("cannot start {:?}", agent.get_program()))
}
