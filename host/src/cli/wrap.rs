//! `hookcell wrap`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::agents::{self, Launch, Wrapped};
use crate::cli::trust;
use crate::{Host, Trust, standalone};

const LAUNCHERS: &[&str] = &["env", "npx", "bunx", "pnpm", "npm", "sudo", "nohup", "time"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell wrap -- claude
  hookcell wrap -- claude -p 'explain this repository'
  hookcell wrap -- codex
  hookcell wrap -- gemini
  hookcell wrap -- copilot -p 'fix the tests'
  alias claude='hookcell wrap -- claude'")]
pub struct Args {
    /// Start the agent in this folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    project: PathBuf,

    /// `claude`, `codex`, `gemini` or `copilot`, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(Args { project, command: mut words }: Args) -> Result<u8> {
    let name = words.remove(0);
    let agent = agents::of_program(&name);
    let program = which::which(&name).ok().with_context(|| {
        format!("cannot find {name:?}; install it with: npm install --global {}", agent.about().package)
    })?;
    ensure!(
        !LAUNCHERS.iter().any(|launcher| program.ends_with(launcher)),
        "{name:?} would take the arguments that are meant for the agent; name `claude` itself"
    );
    let launch = Launch { program: std::path::absolute(program)?, words };
    std::env::set_current_dir(
        standalone::builder(&project, Trust::Untrusted).discover(false).build()?.project(),
    )?;

    let review = |host: &Host| {
        if io::stdin().is_terminal() && io::stdout().is_terminal() {
            // Without approvals the session is only stricter.
            trust::offer(host, agent).or_else(|error| writeln!(io::stderr(), "hookcell: {error:#}"))?;
        }
        Ok(())
    };
    let Wrapped { mut command, lines } = agent.wrap(launch, &review)?;
    lines.iter().try_for_each(|line| writeln!(io::stderr(), "hookcell: {line}"))?;
    Err(command.exec()).with_context(|| format!("cannot start {:?}", command.get_program()))
}
