//! `hookcell wrap`: Claude Code with only the user's settings, and what it may have of the project passed in.
//!
//! This process becomes the agent, so terminal, signals and exit code need no passing on. Nothing of
//! hookcell stays running: the agent starts it for each event, so a session can outlive anything.

mod arguments;
mod handover;
mod notice;
mod settings;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use self::arguments::Arguments;
use self::handover::Handover;
use super::presence::WRAPPED;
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
const LAUNCHERS: &[&str] = &["env", "npx", "bunx", "pnpm", "npm", "sudo", "nohup", "time"];

const UNLISTED_SERVERS: &str =
    "this leaves out the project's servers, which `hookcell trust` lists, and yours for this project alone";

pub enum Start {
    /// A subcommand, ready to run, and what the user should know of it.
    Tool(Box<Command>, Option<&'static str>),
    Session(Box<Session>),
}

pub struct Session {
    pub host: Host,
    agent: Command,
    arguments: Arguments,
}

/// Reads the command line, and goes to the project.
pub fn start(project: &Path, mut words: Vec<OsString>) -> Result<Start> {
    let mut agent = find_agent(words.remove(0))?;
    let bare = standalone::builder(project, Trust::Untrusted).discover(false).build()?;
    std::env::set_current_dir(bare.project())?;

    let word = |index: usize| words.get(index).and_then(|word| word.to_str()).unwrap_or_default();
    match word(0) {
        name if ABOUT_SESSIONS.contains(&name) => {
            agent.args(&words);
            Ok(Start::Tool(agent.into(), None))
        }
        name if TOOLS.contains(&name) => {
            agent.args(["--setting-sources", "user"]).args(&words);
            let lists_servers = name == "mcp" && matches!(word(1), "list" | "get");
            Ok(Start::Tool(agent.into(), lists_servers.then_some(UNLISTED_SERVERS)))
        }
        name @ ("remote-control" | "rc") => {
            bail!("`claude {name}` starts sessions that hookcell cannot reach; use `claude --remote-control`")
        }
        _ => {
            let arguments = Arguments::read(words, bare.places())?;
            let duty = if arguments.sources.hooks { Duty::BesideWrappedClaude } else { Duty::BesideClaude };
            let builder = standalone::builder(bare.project(), Trust::Untrusted)
                .duty(duty)
                .settings(arguments.denying());
            let host = arguments.plugin_dirs.iter().fold(builder, HostBuilder::plugin_dir).build()?;
            Ok(Start::Session(Box::new(Session { host, agent, arguments })))
        }
    }
}

fn find_agent(name: OsString) -> Result<Command> {
    let program = which::which(&name).ok().with_context(|| {
        format!("cannot find {name:?}; install it with: npm install --global @anthropic-ai/claude-code")
    })?;
    ensure!(
        !LAUNCHERS.iter().any(|launcher| program.ends_with(launcher)),
        "{name:?} would take the arguments that are meant for the agent; name `claude` itself"
    );
    Ok(Command::new(std::path::absolute(program)?))
}

impl Session {
    /// Whether a person is there to review the project.
    pub fn wants_review(&self) -> bool {
        self.arguments.is_interactive() && self.arguments.sources.project
    }

    /// The command that starts the agent, and the lines that say what it will not load.
    pub fn prepare(self) -> Result<(Command, Vec<String>)> {
        let Self { host, mut agent, arguments } = self;
        let snapshot = host.snapshot();
        let report = standalone::runtime()?.block_on(host.check());
        let handover = Handover::new(host.places(), snapshot.policy(), &arguments, agent.get_program())?;
        let (options, lines) = handover.finish(&report)?;

        agent.env(WRAPPED, std::process::id().to_string()).args(arguments.subcommand);
        for (option, value) in options {
            agent.arg(option).arg(value);
        }
        // This ends the list of values of the option before it.
        agent.args(["--setting-sources", if arguments.sources.user { "user" } else { "" }]);
        agent.args(arguments.passed_on);
        Ok((agent, lines))
    }
}
