//! The options that say which project and which hooks a command is about.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use hookcell_core::places::{Environment, Places};

use crate::agents::{self, Agent};
use crate::{Duty, HostBuilder, Trust, standalone};

/// Reads the name of an agent.
pub fn agent() -> impl TypedValueParser<Value = &'static dyn Agent> {
    let names = agents::ALL.map(|agent| PossibleValue::new(agent.about().name).help(agent.about().title));
    PossibleValuesParser::new(names).try_map(|name| agents::named(&name).ok_or("there is no such agent"))
}

pub fn named_by_agent() -> Option<PathBuf> {
    std::env::var_os("CLAUDE_PROJECT_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from)
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Project {
    /// The project's folder [default: $CLAUDE_PROJECT_DIR, else the event's `cwd`, else the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    project: Option<PathBuf>,

    /// Also read this settings file, as your own choice
    #[arg(long, global = true, value_name = "FILE")]
    settings: Vec<PathBuf>,

    /// Also run the hooks of the plugin in this folder, as your own choice
    #[arg(long, global = true, value_name = "DIR")]
    plugin_dir: Vec<PathBuf>,

    /// Read managed settings from this folder instead of the system's. It can only tighten the system's policy
    #[arg(long, global = true, value_name = "DIR")]
    managed_dir: Option<PathBuf>,

    /// Leave out the hooks that this agent runs itself
    #[arg(long, global = true, value_name = "AGENT", value_parser = agent())]
    pub bridge: Option<&'static dyn Agent>,

    /// The agent loads none of the project's settings
    #[arg(long, global = true, hide = true)]
    pub wrapped: bool,

    /// Use this value whatever the environment says. An empty one unsets the variable
    #[arg(long, global = true, value_name = "NAME=VALUE", hide = true)]
    env: Vec<String>,
}

impl Project {
    /// `cwd` is the agent's working directory, if an event gives one.
    pub fn folder(&self, cwd: Option<&str>) -> PathBuf {
        // Another agent starts its hooks in the session's folder. Its event's may be the model's choice.
        if let Some(agent) = self.other_agent().filter(|_| self.project.is_none()) {
            let here = Places::new(Path::new("."), &Environment(self.environment().collect()), None);
            return here.map_or_else(|_| ".".into(), |here| agent.project(&here));
        }
        let cwd = || cwd.map(PathBuf::from).filter(|cwd| cwd.is_absolute() && cwd.is_dir());
        self.project.clone().or_else(named_by_agent).or_else(cwd).unwrap_or_else(|| ".".into())
    }

    pub fn builder(&self, trusted: bool, cwd: Option<&str>) -> HostBuilder {
        self.builder_for(&self.folder(cwd), trusted)
    }

    pub fn builder_for(&self, project: &Path, trusted: bool) -> HostBuilder {
        let duty = match self.bridge {
            None => Duty::All,
            Some(_) if self.other_agent().is_some() => Duty::BesideAnother,
            Some(_) if self.wrapped => Duty::BesideWrappedClaude,
            Some(_) => Duty::BesideClaude,
        };
        let builder = standalone::builder(project, if trusted { Trust::Trusted } else { Trust::Untrusted })
            .duty(duty)
            .dialects(self.bridge.and_then(|agent| agent.dialect()).filter(|_| self.wrapped))
            .env(self.environment());
        let builder = self.bridge.iter().fold(builder, |builder, agent| builder.agent(agent.about().name));
        let builder = self.settings.iter().fold(builder, HostBuilder::settings_file);
        let builder = self.plugin_dir.iter().fold(builder, HostBuilder::plugin_dir);
        self.managed_dir.iter().fold(builder, HostBuilder::managed_dir)
    }

    /// The folders, without reading any configuration.
    pub fn places(&self, cwd: Option<&str>) -> std::io::Result<Places> {
        self.locate(cwd).map(|(_, places)| places)
    }

    /// The project's [`folder`](Self::folder) and its [`places`](Self::places).
    pub fn locate(&self, cwd: Option<&str>) -> std::io::Result<(PathBuf, Places)> {
        let folder = self.folder(cwd);
        let places =
            Places::new(&folder, &Environment(self.environment().collect()), self.managed_dir.clone())?;
        Ok((folder, places))
    }

    /// The agent that this is a bridge of, unless that is Claude Code.
    pub fn other_agent(&self) -> Option<&'static dyn Agent> {
        self.bridge.filter(|agent| agent.speech().is_some())
    }

    /// For looking at a project, with the hooks that it has for every agent.
    pub fn survey(&self, trusted: bool) -> HostBuilder {
        let builder = self.builder(trusted, None);
        if self.bridge.is_some() { builder } else { builder.dialects(agents::dialects()) }
    }

    /// As the bridge of a session under `wrap`.
    pub fn wrapped_in(self, agent: &'static dyn Agent) -> Self {
        Self { bridge: Some(agent), wrapped: true, ..self }
    }

    /// As `--env` does.
    pub fn fix(&mut self, name: &str, value: &OsStr) {
        self.env.push(format!("{name}={}", value.display()));
    }

    /// Hooks do not inherit the token of a resident host. Of two values for a variable, the later counts.
    fn environment(&self) -> impl Iterator<Item = (OsString, OsString)> {
        let fixed = || self.env.iter().filter_map(|pair| pair.split_once('='));
        let inherited = std::env::vars_os().filter(move |(name, _)| {
            name != crate::standalone::TOKEN && fixed().all(|(fixed, _)| name != fixed)
        });
        inherited.chain(
            fixed().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.into(), value.into())),
        )
    }
}
