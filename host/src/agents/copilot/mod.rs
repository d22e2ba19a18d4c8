//! Copilot CLI. It has two dialects, of which the bridge speaks the one in camel case, and it reads some of Claude Code's files.

mod hooks;
mod project;
mod speech;
mod wrap;

use std::path::PathBuf;

use anyhow::{Context, Result};
use hookcell_core::config::Dialect;
use hookcell_core::places::Places;
use serde_json::{Value, json};

use super::bridge::{Bridge, PATIENCE_SECONDS};
use super::home::read_settings;
use super::own_files::OwnFiles;
use super::translate::Speech;
use super::{About, Agent, Bridged, Change, Holdings, Launch, Wrapped};
use crate::{Host, standalone};

const NAME: &str = "copilot";
/// The variable that stands in for `~/.copilot`.
const HOME: &str = "COPILOT_HOME";
/// The user's two files of settings.
const SETTINGS: [&str; 2] = ["config.json", "settings.json"];
const SWITCHED_OFF: &str = "`disableAllHooks` is true in your settings";

#[derive(Debug)]
pub struct Copilot;

impl Agent for Copilot {
    fn about(&self) -> &'static About {
        &About {
            name: NAME,
            title: "Copilot CLI",
            package: "@github/copilot",
            tested: "1.0.102",
            marks: &[".github/hooks", ".github/copilot", ".github/agents", ".github/mcp.json"],
        }
    }

    fn speech(&self) -> Option<&dyn Speech> {
        Some(self)
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        Some(&Self)
    }

    fn project(&self, places: &Places) -> PathBuf {
        places.root().to_owned()
    }

    fn install(&self) -> Result<Change> {
        installed()?.install()
    }

    fn uninstall(&self) -> Result<Change> {
        installed()?.uninstall()
    }

    fn bridge(&self) -> Result<Bridged> {
        Ok(match installed()?.state() {
            Bridged::Yes if is_switched_off()? => Bridged::Ignored(SWITCHED_OFF.to_owned()),
            state => state,
        })
    }

    fn holdings(&self, host: &Host) -> Result<Holdings> {
        let places = host.places().supplier();
        project::holdings(places, &places.project)
    }

    fn wrap(&self, launch: Launch, _: &dyn Fn(&Host) -> Result<()>) -> Result<Wrapped> {
        wrap::wrap(launch)
    }
}

/// The user's `.copilot`.
fn folder() -> Result<PathBuf> {
    let moved =
        std::env::var_os(HOME).filter(|folder| !folder.is_empty()).map(std::path::absolute).transpose()?;
    moved
        .or_else(|| Some(std::env::home_dir()?.join(".copilot")))
        .context("there is no home folder; set HOME")
}

fn is_switched_off() -> Result<bool> {
    let mut is_off = false;
    for name in SETTINGS {
        is_off |= read_settings(&folder()?.join(name))?["disableAllHooks"] == true;
    }
    Ok(is_off)
}

fn users_servers() -> Value {
    let read = || read_settings(&folder()?.join("mcp-config.json"));
    read().map_or(Value::Null, |mut settings| settings["mcpServers"].take())
}

fn installed() -> Result<OwnFiles> {
    let bridge = Bridge::installed(NAME, standalone::without_project()?.places())?;
    Ok(OwnFiles { folder: folder()?, files: vec![("hooks/hookcell.json", file_of(&bridge))] })
}

fn file_of(bridge: &Bridge) -> Value {
    let handler = |row| json!({"type": "command", "bash": bridge.line(row), "timeoutSec": PATIENCE_SECONDS});
    json!({"version": 1, "hooks": Value::from_iter(Copilot.events().iter().map(|row| (row.own, json!([handler(row)]))))})
}
