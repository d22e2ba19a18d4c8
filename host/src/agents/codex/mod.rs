//! Codex. Its events are nearly Claude Code's, but it edits by patches, and runs the tool on any answer that is not exact.

pub mod config;
mod hooks;
mod install;
mod speech;
mod wrap;

use std::path::PathBuf;

use anyhow::Result;
use hookcell_core::config::Dialect;
use hookcell_core::places::Places;

use super::translate::Speech;
use super::{About, Agent, Bridged, Change, Holdings, Launch, Wrapped};
use crate::Host;

const NAME: &str = "codex";

#[derive(Debug)]
pub struct Codex;

impl Agent for Codex {
    fn about(&self) -> &'static About {
        &About { name: NAME, title: "Codex", package: "@openai/codex", tested: "0.177.3", marks: &[".codex"] }
    }

    fn speech(&self) -> Option<&dyn Speech> {
        Some(self)
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        Some(&Self)
    }

    /// Codex looks for hooks up to the repository's top, and their scripts are beside them.
    fn project(&self, places: &Places) -> PathBuf {
        hooks::folders(places).find(|folder| hooks::has_hooks(folder)).unwrap_or(places.root()).to_owned()
    }

    fn install(&self) -> Result<Change> {
        install::Files::open()?.install()
    }

    fn uninstall(&self) -> Result<Change> {
        install::Files::open()?.uninstall()
    }

    fn bridge(&self) -> Result<Bridged> {
        install::Files::open()?.state()
    }

    fn holdings(&self, host: &Host) -> Result<Holdings> {
        Ok(config::Project::read(host.places().supplier(), &config::users(None)?)?.holdings)
    }

    fn wrap(&self, launch: Launch, review: &dyn Fn(&Host) -> Result<()>) -> Result<Wrapped> {
        wrap::wrap(launch, review)
    }
}
