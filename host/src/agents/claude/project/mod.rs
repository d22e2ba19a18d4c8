//! What a project gives the agent besides hooks. Text loads, cleaned. An [`Extra`] waits for an approval.

pub mod body;
pub mod instructions;
mod page;
mod settings;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookcell_core::config::pages::{Page, PageKind};
use hookcell_core::config::{
    ByAgent, Config, Hook, MANIFEST, Scope, Source, frontmatter, read_json, read_source,
};
use hookcell_core::files::Stamp;
use hookcell_core::places::Places;
use hookcell_core::trust::Consents;
use hookcell_core::{digest, text};
use serde_json::{Map, Value, json};

pub use self::body::Mentions;
pub use self::page::{Cleaned, Rendered};
pub use self::settings::{ALLOW, is_inert};
use super::Account;
use crate::EventKind;
use crate::agents::Holdings;
use crate::agents::extra::Extra;
use crate::agents::holdings::left_out;
use crate::agents::pinned::Pinner;
use crate::edit::{merge, strings};

/// The plugin under whose name the agent gets the project's own pages.
pub const PLUGIN: &str = "project";
const KINDS: [PageKind; 4] = [PageKind::Skill, PageKind::Command, PageKind::Agent, PageKind::Style];
/// How much text the pages of a project may have in all.
const MAX_PAGE_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Contents {
    /// The settings that start nothing and loosen nothing.
    pub settings: Map<String, Value>,
    /// The patterns of the instructions that are not to load.
    pub excludes: Vec<String>,
    pub pages: Vec<Cleaned>,
    /// The plugins that the agent must not load itself.
    pub plugins: Vec<Source>,
    pub held: Holdings,
}

struct Reader<'a> {
    places: &'a Places,
    config: &'a Config,
    account: &'a Account,
    pinner: Pinner,
    page_bytes: usize,
    contents: Contents,
}

fn read_text(source: &Source, places: &Places) -> std::io::Result<String> {
    String::from_utf8(read_source(source, places)?)
        .map_err(|_| std::io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

/// It changes when one of the project's pages does, or the files beside one.
pub fn stamp_of_pages(config: &Config) -> String {
    let mut stamps = Vec::new();
    for shelf in config.shelves.iter().chain(&config.plugins).filter(|shelf| shelf.is_repositorys()) {
        for page in KINDS.into_iter().flat_map(|kind| Page::list(&shelf.path, kind, |_| {}).0) {
            stamps.push((Stamp::of(&page.path), page.path.parent().map(Stamp::of)));
        }
    }
    digest::sha256(format!("{stamps:?}"))
}

impl Contents {
    pub fn read(places: &Places, config: &Config, account: &Account) -> anyhow::Result<Self> {
        let places = places.supplier();
        let (pinner, contents) = (Pinner::new(places)?, Self::default());
        let mut reader = Reader { places, config, account, pinner, page_bytes: 0, contents };
        reader.settings();
        reader.servers();
        // The user's own come first, and keep their names.
        let mut taken = BTreeSet::new();
        for shelf in &config.shelves {
            reader.shelf(shelf, &mut taken);
        }
        for plugin in config.plugins.iter().filter(|plugin| plugin.is_repositorys()) {
            reader.plugin(plugin);
        }
        Ok(reader.contents)
    }

    /// Less all that the project chose. What stays are the user's plugins that `sandboxPlugins` covers.
    pub fn users_only(self) -> Self {
        let Self { mut pages, plugins, .. } = self;
        pages.retain(|page| page.source.plugin.is_some() && page.source.chosen_by == Scope::User);
        Self { pages, plugins, ..Self::default() }
    }

    /// What is approved of the extra with this id.
    pub fn granted_to(&self, id: &str, consents: &Consents) -> Option<Value> {
        self.extra(id)?.granted(consents)
    }

    /// The allow rules that are approved.
    pub fn allowed(&self, consents: &Consents) -> Vec<Value> {
        self.granted_to(ALLOW, consents).and_then(|rules| rules.as_array().cloned()).unwrap_or_default()
    }

    pub fn extra(&self, id: &str) -> Option<&Extra> {
        self.held.extras.iter().find(|extra| extra.id == id)
    }
}

impl Reader<'_> {
    fn leave_out(&mut self, path: &Path, why: impl std::fmt::Display) {
        self.contents.held.left_out.push(left_out(path, self.places, why));
    }

    fn json(&mut self, source: &Source, path: PathBuf) -> Value {
        let source = Source { path, ..source.clone() };
        read_json(&source, self.places).unwrap_or_else(|error| {
            self.leave_out(&source.path, error.message);
            Value::Null
        })
    }

    fn shelf(&mut self, shelf: &Source, taken: &mut BTreeSet<(&'static str, String)>) {
        for kind in KINDS {
            let family = if kind == PageKind::Command { PageKind::Skill } else { kind }.folder();
            for page in Page::list(&shelf.path, kind, |_| {}).0 {
                let source = Source { path: page.path.clone(), ..shelf.clone() };
                if !shelf.is_repositorys() {
                    let text = read_text(&source, self.places).unwrap_or_default();
                    let page =
                        page.with_alias(&frontmatter::parse(frontmatter::split(&text).0).unwrap_or_default());
                    taken.extend([page.name].into_iter().chain(page.alias).map(|name| (family, name)));
                } else if let Some(page) = self.page(source, page) {
                    if taken.insert((family, page.page.title().to_owned())) {
                        self.add_page(page);
                    } else {
                        self.leave_out(&page.page.path, "another has its name, and comes first");
                    }
                }
            }
        }
        if shelf.is_repositorys() && shelf.path.join("workflows").exists() {
            self.leave_out(&shelf.path.join("workflows"), "workflows are programs, and do not load");
        }
    }

    fn page(&mut self, source: Source, page: Page) -> Option<Cleaned> {
        let read = match self.page_bytes < MAX_PAGE_BYTES {
            true => read_text(&source, self.places).map_err(|error| error.to_string()),
            false => Err(format!("the project has over {} MiB of such text", MAX_PAGE_BYTES >> 20)),
        };
        self.page_bytes += read.as_ref().map_or(0, String::len);
        let path = page.path.clone();
        read.and_then(|text| Cleaned::new(source, page, &text))
            .map_err(|why| self.leave_out(&path, why))
            .ok()?
    }

    /// A hook of the user's that the agent runs, and that would miss this skill under its prefix.
    fn blind_hook(&self, name: &str) -> Option<&Hook> {
        let misses = |hook: &&Hook| {
            hook.event == EventKind::UserPromptExpansion.name()
                && self.config.by_agent(hook) == ByAgent::Always
                && hook.matcher.matches(name) == Ok(true)
                && hook.matcher.matches(&format!("{PLUGIN}:{name}")) != Ok(true)
        };
        self.config.hooks.iter().map(AsRef::as_ref).find(misses)
    }

    fn add_page(&mut self, mut page: Cleaned) {
        if page.is_skill() && page.source.plugin.is_none() {
            let name = page.page.title().to_owned();
            let projects = self.config.project_settings.iter().map(|(_, root)| root);
            let all = projects.chain([&self.account.settings]);
            let limits = Vec::from_iter(all.filter_map(|root| root["skillOverrides"][&name].as_str()));
            if limits.contains(&"off") {
                return;
            } else if let Some(hook) = self.blind_hook(&name).filter(|_| !name.contains(':')) {
                let why =
                    format!("your hook {} would miss it; add `{PLUGIN}:{name}` to its matcher", hook.id);
                return self.leave_out(&page.page.path, why);
            }
            limits.into_iter().for_each(|limit| page.limit(limit));
        }
        if !page.powers.is_empty() {
            let extra = Extra::new(page.id(), &page.page.path, page.powers.clone().into(), &self.pinner);
            self.contents.held.extras.push(extra);
        }
        self.contents.pages.push(page);
    }

    fn servers(&mut self) {
        let declined =
            self.config.project_settings.iter().map(|(_, root)| root).chain([&self.account.settings]);
        let mut declined = Vec::from_iter(declined.flat_map(|root| strings(&root["disabledMcpjsonServers"])));
        declined.extend(self.account.declined_servers.iter().cloned());
        let mut seen = BTreeSet::new();
        for shelf in self.config.shelves.iter().filter(|shelf| shelf.is_repositorys()) {
            let path = shelf.path.with_file_name(".mcp.json");
            for (name, server) in
                self.json(shelf, path.clone())["mcpServers"].as_object().into_iter().flatten()
            {
                if self.account.server_names.contains(name) {
                    self.leave_out(
                        &path,
                        format_args!("you have a server named {} of your own", text::quoted(name)),
                    );
                } else if !declined.contains(name) && seen.insert(name.clone()) {
                    let extra = Extra::new(format!("mcp:{name}"), &path, server.clone(), &self.pinner);
                    self.contents.held.extras.push(extra);
                }
            }
        }
    }

    /// A plugin that the project enables waits as a whole. Of one that the user enables, its servers do.
    fn plugin(&mut self, shelf: &Source) {
        let Some(plugin) = &shelf.plugin else { return };
        let (manifest, mut content) = (self.json(shelf, shelf.path.join(MANIFEST)), Map::new());
        for (key, file) in [("mcpServers", ".mcp.json"), ("lspServers", ".lsp.json")] {
            let mut servers = json!({});
            for entry in [&file.into(), &manifest[key]] {
                let entry =
                    entry.as_str().map_or(entry.clone(), |file| self.json(shelf, shelf.path.join(file)));
                merge(
                    &mut servers,
                    entry.get(key).or(Some(&entry)).filter(|entry| entry.is_object()).unwrap_or(&json!({})),
                );
            }
            let root = json!(plugin.root.to_string_lossy()).to_string();
            let servers = servers.to_string().replace("${CLAUDE_PLUGIN_ROOT}", &root[1..root.len() - 1]);
            content.extend(
                serde_json::from_str(&servers)
                    .ok()
                    .filter(|_| servers != "{}")
                    .map(|servers| (key.to_owned(), servers)),
            );
        }
        if !content.is_empty() || matches!(shelf.chosen_by, Scope::Project | Scope::Local) {
            content.insert("folder".to_owned(), plugin.root.to_string_lossy().into());
            let extra =
                Extra::new(format!("plugin:{}", plugin.id), &shelf.path, content.into(), &self.pinner);
            self.contents.held.extras.push(extra);
        }
        self.shelf(shelf, &mut BTreeSet::new());
        self.contents.plugins.push(shelf.clone());
    }
}
