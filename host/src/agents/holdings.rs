//! What a project has for an agent besides hooks and text: the extras, and what never loads.

use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use hookcell_core::config::{Scope, Source, parse_with_comments, read_source};
use hookcell_core::places::Places;
use hookcell_core::text;
use hookcell_core::trust::Consents;
use serde_json::Value;

use super::extra::Extra;
use super::pinned::Pinner;

#[derive(Default)]
pub struct Holdings {
    pub extras: Vec<Extra>,
    /// What no approval loads, and why. Each is a line that is safe to print.
    pub left_out: Vec<String>,
    /// The settings by which it switches off the user's hooks in an agent that is not wrapped, likewise.
    pub switches: Vec<String>,
}

impl Holdings {
    /// The approved extras whose ids start with `kind`, each by the rest of its id.
    pub fn granted(&self, kind: &str, consents: &Consents) -> impl Iterator<Item = (String, Value)> {
        let granted =
            move |extra: &Extra| Some((extra.id.strip_prefix(kind)?.to_owned(), extra.granted(consents)?));
        self.extras.iter().filter_map(granted)
    }

    pub fn waiting(&self, consents: &Consents) -> impl Iterator<Item = &Extra> {
        self.extras.iter().filter(|extra| !extra.is_approved(consents))
    }
}

/// A line of [`Holdings::left_out`].
pub fn left_out(path: &Path, places: &Places, why: impl Display) -> String {
    let path = path.strip_prefix(&places.project).unwrap_or(path);
    text::spelled_out(&text::excerpt(&format!("{}: {why}", path.display()), 400))
}

/// Reads a project's files as an untrusted hook could: none that is a secret, or is really elsewhere.
pub struct Survey<'a> {
    pub places: &'a Places,
    pinner: Pinner,
    pub holdings: Holdings,
}

impl<'a> Survey<'a> {
    pub fn new(places: &'a Places) -> Result<Self> {
        Ok(Self { places, pinner: Pinner::new(places)?, holdings: Holdings::default() })
    }

    pub fn leave_out(&mut self, path: &Path, why: impl Display) {
        self.holdings.left_out.push(left_out(path, self.places, why));
    }

    pub fn add_switch(&mut self, path: &Path, key: &str) {
        self.holdings.switches.push(left_out(path, self.places, format_args!("`{key}`")));
    }

    /// `None` for a file that is absent, or is left out since it cannot be read or parsed.
    pub fn read<T>(&mut self, path: &Path, parse: impl FnOnce(&str) -> Result<T, String>) -> Option<T> {
        path.symlink_metadata().ok()?;
        let within = Some(self.places.root().to_owned());
        let source = Source { untrusted: true, within, ..Source::new(Scope::Project, path.to_owned()) };
        let parsed = match read_source(&source, self.places).map(String::from_utf8) {
            Ok(Ok(text)) => parse(&text),
            Ok(Err(_)) => Err("it is not UTF-8 text; save it as UTF-8".to_owned()),
            Err(error) => Err(error.to_string()),
        };
        parsed.map_err(|why| self.leave_out(path, why)).ok()
    }

    pub fn json(&mut self, path: &Path) -> Value {
        self.read(path, parse_with_comments).unwrap_or_default()
    }

    pub fn add(&mut self, id: String, path: &Path, content: Value) {
        self.holdings.extras.push(Extra::new(id, path, content, &self.pinner));
    }

    /// `users` are the user's own servers, whose names a project may not take.
    pub fn add_servers(&mut self, path: &Path, servers: &Value, users: &Value) {
        for (name, server) in servers.as_object().into_iter().flatten() {
            if users.get(name).is_some() {
                self.leave_out(
                    path,
                    format_args!("you have a server named {} of your own", text::quoted(name)),
                );
            } else {
                self.add(format!("mcp:{name}"), path, server.clone());
            }
        }
    }
}
