//! Gemini CLI. It has names of its own for events and tools, and only a folder that it trusts gives it instructions.

mod dotenv;
mod hooks;
mod probe;
mod settings;
mod speech;
mod wrap;

use std::path::PathBuf;

use anyhow::{Context, Result};
use hookcell_core::config::Dialect;
use serde_json::{Value, json};

use super::bridge::{Bridge, PATIENCE_SECONDS};
use super::home::read_settings;
use super::own_files::OwnFiles;
use super::translate::Speech;
use super::{About, Agent, Bridged, Change, Holdings, Launch, Wrapped};
use crate::{Host, standalone};

const NAME: &str = "gemini";
/// The variable that stands in for the home folder.
const HOME: &str = "GEMINI_CLI_HOME";
/// The name of the installed bridge's extension, and of its hooks.
const INSTALLED: &str = "hookcell";

#[derive(Debug)]
pub struct Gemini;

impl Agent for Gemini {
    fn about(&self) -> &'static About {
        &About {
            name: NAME,
            title: "Gemini CLI",
            package: "@google/gemini-cli",
            tested: "0.72.0",
            marks: &[".gemini", "GEMINI.md"],
        }
    }

    fn speech(&self) -> Option<&dyn Speech> {
        Some(self)
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        Some(&Self)
    }

    fn install(&self) -> Result<Change> {
        extension()?.install()
    }

    fn uninstall(&self) -> Result<Change> {
        extension()?.uninstall()
    }

    fn bridge(&self) -> Result<Bridged> {
        Ok(match extension()?.state() {
            Bridged::Yes if switches_off(&users_settings()?["hooksConfig"]) => {
                Bridged::Ignored("`hooksConfig` in your settings switches it off".to_owned())
            }
            state => state,
        })
    }

    fn holdings(&self, host: &Host) -> Result<Holdings> {
        Ok(settings::Project::read(host.places().supplier(), &users_settings()?)?.holdings)
    }

    fn wrap(&self, launch: Launch, review: &dyn Fn(&Host) -> Result<()>) -> Result<Wrapped> {
        wrap::wrap(launch, review)
    }
}

/// The user's `.gemini`.
fn folder() -> Result<PathBuf> {
    let moved =
        std::env::var_os(HOME).filter(|home| !home.is_empty()).map(std::path::absolute).transpose()?;
    Ok(moved.or_else(std::env::home_dir).context("there is no home folder; set HOME")?.join(".gemini"))
}

fn switches_off(hooks_config: &Value) -> bool {
    hooks_config["enabled"] == false
        || crate::edit::strings(&hooks_config["disabled"]).any(|name| name == INSTALLED)
}

fn users_settings() -> Result<Value> {
    read_settings(&folder()?.join("settings.json"))
}

/// An extension's hooks run in any folder, where those of the user's settings need a trusted one.
fn extension() -> Result<OwnFiles> {
    let bridge = Bridge::installed(NAME, standalone::without_project()?.places())?;
    let files = vec![
        ("extensions/hookcell/hooks/hooks.json", json!({"hooks": hooks_of(&bridge, INSTALLED)})),
        ("extensions/hookcell/gemini-extension.json", json!({"name": INSTALLED, "version": "1.0.0"})),
    ];
    Ok(OwnFiles { folder: folder()?, files })
}

fn hooks_of(bridge: &Bridge, name: &str) -> Value {
    let speech: &dyn Speech = &Gemini;
    let handler = |row| json!({"type": "command", "name": name, "command": bridge.line(row), "timeout": PATIENCE_SECONDS * 1000});
    speech.keys().map(|row| (row.own, json!([{"hooks": [handler(row)]}]))).collect()
}
