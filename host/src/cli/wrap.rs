//! `hookcell wrap`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, stream};
use hookcell_core::os;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::signal::unix::{SignalKind, signal};

use crate::agents::{self, Launch, Wrapped};
use crate::cli::trust;
use crate::gate::{self, Job};
use crate::{Host, Trust, standalone};

const LAUNCHERS: &[&str] = &["env", "npx", "bunx", "pnpm", "npm", "sudo", "nohup", "time"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell wrap -- claude
  hookcell wrap -- claude -p 'explain this repository'
  hookcell wrap -- codex
  hookcell wrap -- gemini
  hookcell wrap -- copilot -p 'fix the tests'
  hookcell wrap --hooks-from origin/main -- claude -p 'review this change'
  alias claude='hookcell wrap -- claude'")]
pub struct Args {
    /// Start the agent in this folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    project: PathBuf,

    #[command(flatten)]
    gate: gate::Args,

    /// `claude`, `codex`, `gemini` or `copilot`, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(Args { project, gate, command: mut words }: Args) -> Result<u8> {
    let name = words.remove(0);
    let agent = agents::of_program(&name);
    let program = which::which(&name).ok().with_context(|| {
        format!("cannot find {name:?}; install it with: npm install --global {}", agent.about().package)
    })?;
    ensure!(
        !LAUNCHERS.iter().any(|launcher| program.ends_with(launcher)),
        "{name:?} would take the arguments that are meant for the agent; name `claude` itself"
    );
    let program = std::path::absolute(program)?;
    let bare = standalone::builder(&project, Trust::Untrusted).discover(false).build()?;
    let gate = gate.open(|| Ok((project, bare.places().clone())))?;
    std::env::set_current_dir(bare.project())?;
    match &gate.job {
        Some(job @ Job::Begun(_)) => {
            return watch(job, gate.flags(), [program.into()].into_iter().chain(words));
        }
        Some(Job::Joined(_)) => os::end_with_parent()?,
        None => {}
    }

    // An approval is for the working tree's hooks.
    let may_review = gate.job.is_none();
    let review = |host: &Host| {
        if may_review && io::stdin().is_terminal() && io::stdout().is_terminal() {
            // Without approvals the session is only stricter.
            trust::offer(host, agent).or_else(|error| writeln!(io::stderr(), "hookcell: {error:#}"))?;
        }
        Ok(())
    };
    let Wrapped { mut command, lines } = agent.wrap(Launch { program, words, gate }, &review)?;
    lines.iter().try_for_each(|line| writeln!(io::stderr(), "hookcell: {line}"))?;
    Err(command.exec()).with_context(|| format!("cannot start {:?}", command.get_program()))
}

/// Starts `wrap` again with these `flags`, and stays to say how the job ended. The agent exits 0 however it does.
fn watch(job: &Job, flags: Vec<String>, command: impl Iterator<Item = OsString>) -> Result<u8> {
    let (status, passed_on) = standalone::runtime()?.block_on(async {
        let signals = [Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM].map(|name| {
            let mut heard = signal(SignalKind::from_raw(name as i32))?;
            io::Result::Ok(stream::poll_fn(move |context| heard.poll_recv(context)).map(move |()| name))
        });
        let mut signals = stream::select_all(signals.into_iter().collect::<io::Result<Vec<_>>>()?);
        let mut wrap = tokio::process::Command::new(os::own_program()?);
        let mut agent = wrap.arg("wrap").args(flags).arg("--").args(command).spawn()?;
        let id = Pid::from_raw(agent.id().context("it has ended")?.try_into()?);
        let mut passed_on = None;
        loop {
            tokio::select! {
                status = agent.wait() => return anyhow::Ok((status?, passed_on)),
                Some(name) = signals.next() => kill(id, *passed_on.insert(name))?,
            }
        }
    })?;
    match (status.signal().or(passed_on.map(|name| name as i32)), job.ending()?.failure()) {
        (Some(signal), _) => Ok(128 + signal as u8),
        (_, Some((code, message))) => Ok(writeln!(io::stderr(), "hookcell: {message}").map(|()| code)?),
        _ => Ok(status.code().unwrap_or(1) as u8),
    }
}
