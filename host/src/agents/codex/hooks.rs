//! The hooks that a repository has for Codex.

use std::path::{Path, PathBuf};

use hookcell_core::config::{Dialect, Hook, parse_with_comments};
use hookcell_core::places::Places;
use hookcell_core::run::Run;
use serde_json::Value;

use super::{Codex, NAME, config};
use crate::Event;
use crate::agents::translate::hooks::{as_claudes, in_project, object_in, own_event, rekeyed, with_handlers};
use crate::agents::translate::{PATCH, Speech};

/// From the project up to its repository's top.
pub(super) fn folders(places: &Places) -> impl Iterator<Item = &Path> {
    places.project.ancestors().take_while(|folder| folder.starts_with(places.root()))
}

pub(super) fn has_hooks(folder: &Path) -> bool {
    [".codex", ".hookcell"].iter().any(|name| folder.join(name).exists())
}

/// Each `.codex` that a session in this project reads, lowest precedence first.
pub(super) fn shelves(places: &Places) -> Vec<PathBuf> {
    // Another folder is no session's project, so an approval there would never count.
    let is_project = has_hooks(&places.project);
    let mut shelves = Vec::from_iter(
        folders(places).filter(|_| is_project).filter_map(|folder| in_project(folder, ".codex", places)),
    );
    shelves.reverse();
    shelves
}

impl Dialect for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn files(&self, places: &Places) -> Vec<PathBuf> {
        shelves(places)
            .iter()
            .flat_map(|shelf| ["hooks.json", "config.toml"].map(|name| shelf.join(name)))
            .collect()
    }

    fn hooks(&self, path: &Path, text: &str) -> Result<Value, String> {
        let mut root =
            if path.ends_with("config.toml") { config::parse(text) } else { parse_with_comments(text) }?;
        root["hooks"].as_object_mut().map(|events| events.shift_remove("state"));
        let speech: &dyn Speech = self;
        Ok(rekeyed(&root["hooks"], |key| speech.kind_of(key), |_, group| with_handlers(group, |_| {})))
    }

    fn subjects(&self, _: &Hook, event: &Event) -> Vec<String> {
        let Some(own) = own_event(event, NAME) else { return Vec::new() };
        match own["tool_name"].as_str().unwrap_or(event.subject()) {
            PATCH => [PATCH, "Edit", "Write"].map(String::from).into(),
            name => vec![name.to_owned()],
        }
    }

    fn input(&self, _: &Hook, event: &Event) -> Value {
        own_event(event, NAME).cloned().unwrap_or_default()
    }

    fn answer(&self, event: &Event, code: i32, run: &Run) -> (i32, String) {
        (
            code,
            object_in(&run.stdout).map_or_else(|| run.stdout.clone(), |said| as_claudes(&said, event, self)),
        )
    }
}
