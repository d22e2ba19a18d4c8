//! A project's pages laid out as plugins, which is the form in which a wrapped agent can load them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookcell_core::config::pages::{PageKind, slug};
use hookcell_core::config::{Config, MANIFEST, Plugin, Scope, Source, open_named_by};
use hookcell_core::digest;
use hookcell_core::places::Places;
use hookcell_core::trust::Consents;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::project::{Cleaned, Contents, Mentions, PLUGIN, Rendered};
use crate::{Event, EventKind};

/// How many of a skill's other files get a link.
const MAX_LINKS: usize = 64;

#[derive(PartialEq)]
pub enum Node {
    Text(String),
    Link(PathBuf),
}

/// What is known of a skill as the agent has it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Loaded {
    pub digest: String,
    pub mentions: Mentions,
}

#[derive(Default)]
pub struct Plugins {
    /// By path from the folder that holds the plugins.
    pub nodes: BTreeMap<PathBuf, Node>,
    /// The project's own subagents, as `--agents` takes them.
    pub agents: Map<String, Value>,
    /// By the id of each skill.
    pub loaded: BTreeMap<String, Loaded>,
    /// The names of the user's plugins, in lower case.
    taken: Vec<String>,
    /// How many more bytes of subagents can be passed by name. The rest become a plugin's.
    room: usize,
}

/// The agent makes a dash of any other letter in the folder of a plugin's skill, and so one name of many.
fn in_ascii(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii() { c.into() } else { format!("__{:06x}", c as u32) }).collect()
}

fn from_ascii(name: &str) -> String {
    let mut pieces = name.split("__");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |name, piece| {
        let letter = |hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?).filter(|c| !c.is_ascii());
        match piece.split_at_checked(6).and_then(|(hex, rest)| Some((letter(hex)?, rest))) {
            Some((letter, rest)) => format!("{name}{letter}{rest}"),
            None => format!("{name}__{piece}"),
        }
    })
}

/// An event as it would be without `wrap`, under which the project's pages have a plugin's prefix.
pub fn as_unwrapped(mut event: Event) -> Event {
    let bare = |name: Option<&str>| Some(from_ascii(name?.strip_prefix(PLUGIN)?.strip_prefix(':')?));
    if let Some(name) = bare(event.str("agent_type")) {
        event = event.with("agent_type", name);
    }
    if let Some(name) = bare(event.str("command_name")) {
        let prompt = event.str("prompt").map(|prompt| prompt.replacen(&format!("/{PLUGIN}:"), "/", 1));
        event = prompt.into_iter().fold(event, |event, prompt| event.with("prompt", prompt));
        event = event.with("command_name", name).with("command_source", "projectSettings");
    }
    let is_skill =
        matches!(event.kind(), EventKind::PreToolUse | EventKind::PostToolUse) && event.subject() == "Skill";
    if let Some(mut input) = event.get("tool_input").filter(|_| is_skill).cloned()
        && let Some(name) = bare(input["skill"].as_str())
    {
        input["skill"] = name.into();
        event = event.with("tool_input", input);
    }
    event
}

impl Plugins {
    pub fn new(
        contents: &Contents,
        config: &Config,
        consents: &Consents,
        places: &Places,
        room: usize,
    ) -> Self {
        let users = config.plugins.iter().filter(|shelf| !shelf.is_repositorys());
        let taken = users.filter_map(|shelf| Some(shelf.plugin.as_ref()?.name().to_lowercase())).collect();
        let mut plugins = Self { taken, room, ..Self::default() };
        let manifest = |plugin: &Plugin| contents.granted_to(&format!("plugin:{}", plugin.id), consents);

        for page in &contents.pages {
            let is_projects = matches!(page.source.chosen_by, Scope::Project | Scope::Local);
            if page.source.plugin.as_ref().is_some_and(|plugin| is_projects && manifest(plugin).is_none()) {
                continue;
            }
            let rendered = page.render(contents.granted_to(&page.id(), consents), places);
            if page.is_skill() {
                let (digest, mentions) = (digest::sha256(&rendered.body), rendered.mentions.clone());
                plugins.loaded.insert(page.id(), Loaded { digest, mentions });
            }
            if !plugins.add_by_name(page, &rendered) {
                plugins.add_page(page, rendered, places);
            }
        }
        for plugin in contents.plugins.iter().filter_map(|shelf| shelf.plugin.as_ref()) {
            if let Some(Value::Object(mut manifest)) = manifest(plugin)
                && plugins.is_free(plugin.name())
            {
                manifest.remove("folder");
                manifest.insert("name".to_owned(), slug(plugin.name()).into());
                plugins.add(Path::new(&slug(plugin.name())).join(MANIFEST), json!(manifest).to_string());
            }
        }
        plugins
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// A plugin that is passed to the agent displaces the user's of the same name, with its hooks.
    fn is_free(&self, name: &str) -> bool {
        !name.is_empty() && !self.taken.contains(&name.to_lowercase()) && !name.starts_with("cc-plugin")
    }

    /// A plugin's subagent does not answer to its bare name, so the project's own go by `--agents` if they fit.
    fn add_by_name(&mut self, page: &Cleaned, rendered: &Rendered) -> bool {
        if page.page.kind != PageKind::Agent || page.source.plugin.is_some() {
            return false;
        }
        let (name, mut agent) = (page.page.title(), rendered.front.clone());
        let prompt = Some(rendered.body.trim()).filter(|body| !body.is_empty()).unwrap_or(".");
        agent.remove("name");
        agent.insert("prompt".to_owned(), prompt.into());
        let Some(room) = self.room.checked_sub(json!({name: agent}).to_string().len()) else { return false };
        self.room = room;
        self.agents.insert(name.to_owned(), agent.into());
        true
    }

    fn add_page(&mut self, page: &Cleaned, mut rendered: Rendered, places: &Places) {
        let title = page.page.title().replace(|c: char| !c.is_alphanumeric() && !"_:".contains(c), "-");
        // The agent gives a plugin's skill its bare name too, and a command in a folder has that folder's.
        let (plugin, kind, name) = match (&page.source.plugin, title.split_once(':')) {
            (Some(plugin), _) => (slug(plugin.name()), page.page.kind, &*title),
            (None, Some((folder, rest))) if page.is_skill() && self.is_free(folder) => {
                (folder.to_owned(), PageKind::Command, rest)
            }
            (None, None) if page.is_skill() => (PLUGIN.to_owned(), PageKind::Skill, &*title),
            (None, _) => (PLUGIN.to_owned(), page.page.kind, &*title),
        };
        if !self.is_free(&plugin) {
            return;
        }
        self.add(Path::new(&plugin).join(MANIFEST), json!({"name": plugin}).to_string());
        let folder = Path::new(&plugin).join(kind.folder());
        let place = match kind {
            PageKind::Command => folder.join(name.replace(':', "/").trim_start_matches('/')),
            PageKind::Skill => folder.join(in_ascii(&name.replace(':', "-"))),
            PageKind::Agent | PageKind::Style => folder.join(name.replace(':', "-")),
        };
        if kind != PageKind::Skill {
            return self.add(place.with_extension("md"), rendered.to_markdown());
        }

        let is_own = page.source.plugin.is_none();
        if is_own {
            rendered.front.insert("name".to_owned(), page.page.name.clone().into());
        }
        self.add(place.join("SKILL.md"), rendered.to_markdown());
        if page.page.kind != PageKind::Skill {
            return;
        }
        self.link_files(&page.source, &place, places);
        // A skill whose `name` is not its folder's answers to both.
        let is_plain = |alias: &&String| slug(alias) == **alias && !alias.contains(':');
        if let Some(alias) = page.page.alias.as_ref().filter(is_plain).filter(|_| is_own) {
            rendered.front.insert("name".to_owned(), json!(alias));
            rendered.front.insert("disable-model-invocation".to_owned(), true.into());
            self.nodes
                .entry(folder.join(alias).join("SKILL.md"))
                .or_insert(Node::Text(rendered.to_markdown()));
        }
    }

    fn add(&mut self, path: PathBuf, text: String) {
        self.nodes.insert(path, Node::Text(text));
    }

    /// The agent asks before it follows a link out of the project, so a skill's other files need no copy.
    fn link_files(&mut self, skill: &Source, place: &Path, places: &Places) {
        for entry in skill.folder().read_dir().into_iter().flatten().flatten().take(MAX_LINKS) {
            let (name, path) = (entry.file_name(), entry.path());
            let is_plain =
                !name.as_encoded_bytes().starts_with(b".") && !name.eq_ignore_ascii_case("SKILL.md");
            if is_plain
                && open_named_by(&Source { path: path.clone(), ..skill.clone() }, &path, places).is_ok()
            {
                self.nodes.insert(place.join(name), Node::Link(path));
            }
        }
    }
}
