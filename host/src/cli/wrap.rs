//! `hookcell wrap`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::agents::claude::wrap::{self, Start};
use crate::cli::trust;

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
    let (mut agent, lines) = match wrap::start(&project, command)? {
        Start::Tool(agent, note) => (*agent, Vec::from_iter(note.map(str::to_owned))),
        Start::Session(session) => {
            if session.wants_review() && io::stdin().is_terminal() && io::stdout().is_terminal() {
                // Without approvals the session is only stricter.
                trust::offer(&session.host).or_else(|error| writeln!(io::stderr(), "hookcell: {error:#}"))?;
            }
            session.prepare()?
        }
    };
    lines.iter().try_for_each(|line| writeln!(io::stderr(), "hookcell: {line}"))?;
    Err(agent.exec()).with_context(|| format!("cannot start {:?}", agent.get_program()))
}
