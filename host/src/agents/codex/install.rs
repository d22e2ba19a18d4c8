//! The bridge in the user's `hooks.json`, and the record in `config.toml` by which Codex trusts it.
//!
//! Codex knows a hook by its position and its hash, and passes over one without its record in silence.

use std::path::Path;

use anyhow::{Context, Result};
use hookcell_core::config::parse_with_comments;
use hookcell_core::digest::sha256;
use hookcell_core::protocol::json::without_bom;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Key, Table};

use super::{Codex, NAME, config};
use crate::agents::bridge::{self, Bridge, PATIENCE_SECONDS};
use crate::agents::receipt::UsersFile;
use crate::agents::translate::{Row, Speech};
use crate::agents::{Bridged, Change};
use crate::{EventKind, Host, SettingsFile, standalone};

const HASH: &str = "trusted_hash";

/// One handler of a bridge, and where it stands.
pub(super) struct Placed {
    pub event: EventKind,
    pub handler: Value,
    group: usize,
    /// Its place in the group, and how many share that.
    place: (usize, usize),
}

impl Placed {
    pub fn first(bridge: &Bridge, row: &Row) -> Self {
        // Codex gives the last hook no longer.
        let timeout = if row.kind == EventKind::SessionEnd { 3 } else { PATIENCE_SECONDS };
        // It starts a hook with the user's shell, which may be fish.
        let line = bridge.line(row).replace('\'', r"'\''");
        let handler =
            json!({"type": "command", "command": format!("/bin/sh -c '{line}'"), "timeout": timeout});
        Self { event: row.kind, handler, group: 0, place: (0, 1) }
    }

    fn event_name(&self) -> String {
        crate::agents::translate::snake_case(self.event.name())
    }

    /// What the keys of all hooks on its event start with.
    fn prefix(&self, file: &Path) -> String {
        format!("{}:{}:", file.display(), self.event_name())
    }

    pub fn key(&self, file: &Path) -> String {
        format!("{}{}:{}", self.prefix(file), self.group, self.place.0)
    }

    pub fn hash(&self) -> String {
        let mut hashed = json!({"event_name": self.event_name(), "hooks": [self.handler]});
        hashed["hooks"][0]["async"] = false.into();
        hashed.sort_all_objects();
        format!("sha256:{}", sha256(hashed.to_string()))
    }
}

fn is_bridge(handler: &Value) -> bool {
    handler["command"].as_str().is_some_and(|line| line.contains(&bridge::mark(NAME)))
}

fn bridges_in(text: &str) -> Vec<Placed> {
    let (root, mut found) = (parse_with_comments(text).unwrap_or_default(), Vec::new());
    for row in Codex.events() {
        for (group, entry) in root["hooks"][row.own].as_array().into_iter().flatten().enumerate() {
            let handlers = entry["hooks"].as_array().map_or(&[][..], Vec::as_slice);
            for (place, handler) in handlers.iter().enumerate().filter(|(_, handler)| is_bridge(handler)) {
                found.push(Placed {
                    event: row.kind,
                    handler: handler.clone(),
                    group,
                    place: (place, handlers.len()),
                });
            }
        }
    }
    found
}

pub(super) struct Files {
    host: Host,
    hooks: UsersFile,
    config: UsersFile,
    present: Vec<Placed>,
}

impl Files {
    pub fn open() -> Result<Self> {
        let (host, home) = (standalone::without_project()?, config::home()?);
        let open = |name| UsersFile::open(home.join(name), host.places());
        let (hooks, config) = (open("hooks.json")?, open("config.toml")?);
        Ok(Self { present: bridges_in(hooks.text.as_deref().unwrap_or_default()), hooks, config, host })
    }

    /// The keys of the installed bridge's handlers.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.present.iter().map(|placed| placed.key(&self.hooks.path))
    }

    fn wanted(&self) -> Result<Vec<Placed>> {
        let bridge = Bridge::installed(NAME, self.host.places())?;
        Ok(Codex.events().iter().map(|row| Placed::first(&bridge, row)).collect())
    }

    pub fn state(&self) -> Result<Bridged> {
        if self.present.is_empty() {
            return Ok(Bridged::No);
        }
        let settings = config::parse(self.config.text.as_deref().unwrap_or_default()).unwrap_or_default();
        let is_trusted = |placed: &Placed| {
            let record = &settings["hooks"]["state"][placed.key(&self.hooks.path)];
            record[HASH] == placed.hash() && record["enabled"] != false
        };
        let handlers = |all: &[Placed]| Vec::from_iter(all.iter().map(|placed| placed.handler.clone()));
        Ok(if !self.present.iter().all(is_trusted) {
            Bridged::Ignored("Codex has no record that you trust it where it now stands".to_owned())
        } else if handlers(&self.present) != handlers(&self.wanted()?) {
            Bridged::Outdated
        } else if settings["features"]["hooks"] == false {
            Bridged::Ignored("`features.hooks` is false in your config.toml".to_owned())
        } else {
            Bridged::Yes
        })
    }

    /// Both files as they would be without the bridge.
    fn originals(&self) -> Result<[Option<String>; 2]> {
        let hooks = self.hooks.original(|text| {
            let mut file = SettingsFile::parse(text)?;
            file.remove_hooks(is_bridge);
            Ok(file.to_string())
        })?;
        let config = self.config.original(|text| {
            let forgotten = |text: &str| edited(text, |document| self.forget(document));
            // Cut out as they were put in, the records take no comment with them. That serves unless keys were added to one.
            let cut = |rest: String, placed: &Placed| {
                let record = (placed.key(&self.hooks.path), placed.hash());
                rest.replacen(&with_line_ends_of(text, &table(&record)), "", 1)
            };
            let (plain, exact) =
                (forgotten(text)?, forgotten(&self.present.iter().fold(text.to_owned(), cut)));
            Ok(exact.ok().filter(|exact| config::parse(exact) == config::parse(&plain)).unwrap_or(plain))
        })?;
        Ok([hooks, config])
    }

    pub fn install(self) -> Result<Change> {
        if self.state()? == Bridged::Yes {
            return Ok(Change::NotNeeded(self.hooks.path));
        }
        let [hooks_before, config_before] = self.originals()?;
        let text = hooks_before.clone().unwrap_or_else(|| "{\n}\n".to_owned());
        let mut hooks = SettingsFile::parse(text).with_context(|| self.hooks.left())?;
        for Placed { event, handler, .. } in self.wanted()? {
            hooks.add_hook(event, None, &handler).with_context(|| self.hooks.left())?;
        }
        let placed = bridges_in(&hooks.to_string());
        let records =
            Vec::from_iter(placed.iter().map(|placed| (placed.key(&self.hooks.path), placed.hash())));
        let config = with_records(config_before.as_deref().unwrap_or_default(), &records);

        // The records come first, so that the bridge is never there and passed over.
        self.config.install(config_before, &config.with_context(|| self.config.left())?)?;
        self.hooks.install(hooks_before, &hooks.to_string())?;
        Ok(Change::Made(self.hooks.path))
    }

    pub fn uninstall(self) -> Result<Change> {
        if self.present.is_empty() {
            return Ok(Change::NotNeeded(self.hooks.path));
        }
        let [hooks, config] = self.originals()?;
        self.hooks.restore(hooks)?;
        self.config.restore(config)?;
        Ok(Change::Made(self.hooks.path))
    }

    /// Takes out the bridge's records. The hooks after it move up, and theirs move with them.
    fn forget(&self, document: &mut DocumentMut) -> Option<()> {
        let Some(records) = document.get_mut("hooks").and_then(|hooks| hooks.get_mut("state")) else {
            return Some(());
        };
        let records = records.as_table_like_mut()?;
        for placed in self.present.iter().rev() {
            let (prefix, mut moved) = (placed.prefix(&self.hooks.path), Vec::new());
            for key in Vec::from_iter(records.iter().map(|(key, _)| key.to_owned())) {
                let Some((group, place)) = key.strip_prefix(&prefix).and_then(|rest| rest.split_once(':'))
                else {
                    continue;
                };
                if records.get(&key)?.get(HASH).and_then(Item::as_str) == Some(&placed.hash()) {
                    records.remove(&key);
                } else if let Some(group) =
                    group.parse::<usize>().ok().filter(|at| *at > placed.group && placed.place.1 == 1)
                {
                    moved.push((format!("{prefix}{}:{place}", group - 1), records.remove(&key)?));
                }
            }
            moved.into_iter().for_each(|(key, record)| drop(records.insert(&key, record)));
        }
        Some(())
    }
}

fn table((key, hash): &(String, String)) -> String {
    format!("\n[hooks.state.{}]\n{HASH} = \"{hash}\"\n", Key::new(key))
}

/// They are added at the end, which moves no other byte, unless the file has such tables inline or already.
fn with_records(text: &str, records: &[(String, String)]) -> Result<String> {
    let appended = text.to_owned() + &with_line_ends_of(text, &String::from_iter(records.iter().map(table)));
    if config::parse(&appended).is_ok() {
        return Ok(appended);
    }
    edited(text, |document| {
        let mut all = document.as_item_mut();
        for name in ["hooks", "state"] {
            all = all
                .as_table_like_mut()?
                .entry(name)
                .or_insert(toml_edit::value(toml_edit::InlineTable::new()));
        }
        for (key, hash) in records {
            all.as_table_like_mut()?.insert(key, Table::from_iter([(HASH, hash)]).into());
        }
        Some(())
    })
}

fn edited(text: &str, edit: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Result<String> {
    let body = without_bom(text);
    let mut document: DocumentMut = body.parse()?;
    let before = document.to_string();
    edit(&mut document).context("`hooks.state` is not a table")?;
    // Writing it out brings together the dotted keys of one table, wherever they stood.
    if document.to_string() == before {
        return Ok(text.to_owned());
    }
    Ok(text[..text.len() - body.len()].to_owned() + &with_line_ends_of(text, &document.to_string()))
}

fn with_line_ends_of(original: &str, text: &str) -> String {
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() }
}
