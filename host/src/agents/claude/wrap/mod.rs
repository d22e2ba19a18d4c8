//! `hookcell wrap`: Claude Code with only the user's settings, and what it may have of the project passed in.
//!
//! This process becomes the agent, so terminal, signals and exit code need no passing on. Nothing of
//! hookcell stays running: the agent starts it for each event, so a session can outlive anything.

mod arguments;
mod handover;
mod settings;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use self::arguments::Arguments;
use self::handover::Handover;
use super::presence::WRAPPED;
use crate::agents::{Launch, Wrapped, ensure_gate_holds};
use crate::{Duty, Host, HostBuilder, Trust, standalone};

/// The subcommands that start no session, and must be the first word.
const ABOUT_SESSIONS: &[&str] =
    &["attach", "daemon", "kill", "logs", "respawn", "rm", "stop", "--version", "-v", "--help", "-h"];
/// Those that start none either, but read settings.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "accept-program", "auth", "auto-mode", "doctor", "gateway", "import", "install", "mcp", "plugin", "plugins",
    "purge", "setup-token", "ultrareview", "update", "upgrade",
];

const UNLISTED_SERVERS: &str =
    "this leaves out the project's servers, which `hookcell trust` lists, and yours for this project alone";

pub(super) fn wrap(launch: Launch, review: &dyn Fn(&Host) -> Result<()>) -> Result<Wrapped> {
    let word = |index: usize| launch.words.get(index).and_then(|word| word.to_str()).unwrap_or_default();
    match word(0) {
        name if ABOUT_SESSIONS.contains(&name) => Ok(launch.command().into()),
        name if TOOLS.contains(&name) => {
            let mut command = Command::new(&launch.program);
            command.args(["--setting-sources", "user"]).args(&launch.words);
            let lists_servers = name == "mcp" && matches!(word(1), "list" | "get");
            Ok(Wrapped { command, lines: Vec::from_iter(lists_servers.then(|| UNLISTED_SERVERS.to_owned())) })
        }
        name @ ("remote-control" | "rc") => {
            bail!("`claude {name}` starts sessions that hookcell cannot reach; use `claude --remote-control`")
        }
        _ => session(launch, review),
    }
}

fn session(Launch { program, words, gate }: Launch, review: &dyn Fn(&Host) -> Result<()>) -> Result<Wrapped> {
    let bare = standalone::builder(Path::new("."), Trust::Untrusted).discover(false).build()?;
    let arguments = Arguments::read(words, bare.places())?;
    let duty = if arguments.sources.hooks { Duty::BesideWrappedClaude } else { Duty::BesideClaude };
    let builder =
        standalone::builder(bare.project(), Trust::Untrusted).duty(duty).settings(arguments.denying());
    let host = arguments.plugin_dirs.iter().fold(gate.apply(builder), HostBuilder::plugin_dir).build()?;
    ensure_gate_holds(&gate, &host)?;
    ensure!(
        gate.commit.is_none() || arguments.sources.hooks,
        "with these `--setting-sources` the hooks of the commit would not run"
    );
    if arguments.is_interactive() && arguments.sources.project {
        review(&host)?;
    }

    let (snapshot, report) = (host.snapshot(), standalone::runtime()?.block_on(host.check()));
    let handover =
        Handover::new(host.places(), snapshot.policy(), &arguments, program.as_os_str(), gate.flags())?;
    let (options, lines) = handover.finish(&report)?;
    let mut command = Command::new(program);
    command.env(WRAPPED, std::process::id().to_string()).args(arguments.subcommand);
    for (option, value) in options {
        command.arg(option).arg(value);
    }
    // This ends the list of values of the option before it.
    command.args(["--setting-sources", if arguments.sources.user { "user" } else { "" }]);
    command.args(arguments.passed_on);
    Ok(Wrapped { command, lines })
}
