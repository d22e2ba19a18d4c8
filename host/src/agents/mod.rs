//! Working inside an agent: one folder for each, and beside them what they share.

pub mod bridge;
pub mod claude;
mod codex;
mod copilot;
pub mod extra;
mod gemini;
mod holdings;
mod home;
mod notice;
mod own_files;
pub mod pinned;
pub mod process;
mod receipt;
pub mod translate;
mod words;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};
use hookcell_core::config::Dialect;
use hookcell_core::places::{Environment, Places};
use hookcell_core::{files, text};
use serde_json::Value;

pub use self::codex::config::parse as parse_toml;
pub use self::holdings::Holdings;
use self::translate::Speech;
use crate::gate::Gate;
use crate::{Duty, Host, Trust, standalone};

pub const CLAUDE: &dyn Agent = &claude::Claude;
pub const ALL: [&dyn Agent; 4] = [CLAUDE, &codex::Codex, &gemini::Gemini, &copilot::Copilot];

pub trait Agent: Sync {
    fn about(&self) -> &'static About;

    /// How its events and answers are translated. Claude Code's are hookcell's own.
    fn speech(&self) -> Option<&dyn Speech>;

    /// How the hooks that were written for it are run.
    fn dialect(&self) -> Option<&'static dyn Dialect>;

    /// The project of a session that was started in `places`.
    fn project(&self, places: &Places) -> PathBuf {
        places.project.clone()
    }

    fn install(&self) -> Result<Change>;

    fn uninstall(&self) -> Result<Change>;

    /// The state of its bridge, for the user who runs this.
    fn bridge(&self) -> Result<Bridged>;

    /// What the host's project has for it besides hooks and text.
    fn holdings(&self, host: &Host) -> Result<Holdings>;

    /// Prepares to start it in the working directory. `review` lets the user, if one is there, approve things first.
    fn wrap(&self, launch: Launch, review: &dyn Fn(&Host) -> Result<()>) -> Result<Wrapped>;
}

pub struct About {
    /// Of its program, and on hookcell's command line.
    pub name: &'static str,
    pub title: &'static str,
    /// At npm.
    pub package: &'static str,
    /// The version that the tests drive.
    pub tested: &'static str,
    /// A project that has one of these paths is used with it.
    pub marks: &'static [&'static str],
}

/// What became of the file at this path.
pub enum Change {
    Made(PathBuf),
    NotNeeded(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Bridged {
    No,
    Yes,
    /// It is not as `install` would make it now.
    Outdated,
    /// It is there, and the agent does not call it, for this reason.
    Ignored(String),
}

/// An agent's command line.
pub struct Launch {
    pub program: PathBuf,
    pub words: Vec<OsString>,
    pub gate: Gate,
}

pub struct Wrapped {
    pub command: Command,
    /// What the user should know before it starts. They are safe to print.
    pub lines: Vec<String>,
}

impl Launch {
    /// As it was given.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.words);
        command
    }
}

impl From<Command> for Wrapped {
    fn from(command: Command) -> Self {
        Self { command, lines: Vec::new() }
    }
}

/// The host that `wrap`'s bridge will be, for an agent other than Claude Code that starts in `cwd`.
fn host_for(agent: &dyn Agent, cwd: &Path, gate: &Gate) -> Result<Host> {
    let places = gate.places(Places::new(cwd, &Environment(std::env::vars_os().collect()), None)?);
    let project = places.in_tree(&agent.project(places.supplier()));
    ensure!(
        std::env::home_dir().is_none_or(|home| !files::real_path(&home).starts_with(&project)),
        "this project would hold your home folder, with hookcell's approvals; start in a project's own folder"
    );
    let builder = gate.apply(standalone::builder(&project, Trust::Untrusted));
    let host = builder.duty(Duty::BesideAnother).dialects(agent.dialect()).build()?;
    ensure_gate_holds(gate, &host)?;
    Ok(host)
}

/// A job must not pass for want of its hooks.
fn ensure_gate_holds(gate: &Gate, host: &Host) -> Result<()> {
    let switches = host.snapshot().policy().config.switches;
    let setting = switches.only_managed.or(switches.all_disabled.then_some("disableAllHooks"));
    if let Some(setting) = setting.filter(|_| gate.commit.is_some()) {
        bail!("`{setting}` is set, so the hooks of the commit would not run");
    }
    ensure!(
        gate.job.is_none() || !switches.managed_bridge,
        "this machine's managed bridge would run the working tree's hooks; a job needs a machine without one"
    );
    Ok(())
}

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.into_iter().find(|agent| agent.about().name == name)
}

/// The agent that a program is, by its name. Claude Code goes by many.
pub fn of_program(program: &OsStr) -> &'static dyn Agent {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    ALL.into_iter().find(|agent| name.starts_with(agent.about().name)).unwrap_or(CLAUDE)
}

/// Whether a key of some agent's settings is known to start nothing and to loosen nothing.
pub fn is_inert(key: &str, value: &Value) -> bool {
    claude::project::is_inert(key, value, &Value::Null) || codex::config::is_inert(key, value)
}

/// The commands in a page's text that some agent runs as it loads it.
pub fn inline_commands(body: &str) -> Vec<String> {
    claude::project::body::commands(body)
}

pub fn dialects() -> impl Iterator<Item = &'static dyn Dialect> {
    ALL.into_iter().filter_map(Agent::dialect)
}

impl About {
    pub fn is_installed(&self) -> bool {
        which::which_global(self.name).is_ok()
    }

    /// Whether the user or the project has this agent.
    pub fn is_in_use(&self, places: &Places) -> bool {
        self.marks.iter().any(|mark| places.project.join(mark).exists()) || self.is_installed()
    }

    pub fn installed_version(&self) -> Option<String> {
        version_of(&which::which_global(self.name).ok()?)
    }
}

fn version_of(program: &Path) -> Option<String> {
    let output =
        Command::new(program).arg("--version").current_dir("/").stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()))?;
    Some(text::excerpt(version.trim_end_matches('.'), 40))
}
