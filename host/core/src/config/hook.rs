//! A handler together with where it was configured.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::pages::PageKind;
use super::{Handler, JsonPath, Source};
use crate::places::Places;
use crate::protocol::Event;
use crate::select::{Matcher, Rule};
use crate::{digest, files};

#[derive(Debug)]
pub struct Hook {
    /// Such as `project:PreToolUse:2`, the project's second hook for that event.
    pub id: String,
    pub event: String,
    pub source: Arc<Source>,
    /// Where the handler and its group stand in the source.
    pub path: JsonPath,
    pub group_path: JsonPath,
    pub matcher: Arc<Matcher>,
    pub condition: Option<Rule>,
    pub handler: Handler,
    /// The handler as it was written.
    pub definition: Value,
    /// The `env` of its file.
    pub variables: Arc<BTreeMap<String, String>>,
    pub(super) identity: OnceLock<String>,
}

impl Hook {
    /// Equal for hooks that do the same thing, so that only one of them runs.
    /// Copies in different plugins differ, since their variables do.
    pub fn identity(&self) -> &str {
        self.identity.get_or_init(|| {
            let mut definition = self.definition.clone();
            if let Some(object) = definition.as_object_mut() {
                object.retain(|key, _| !matches!(key.as_str(), "timeout" | "statusMessage"));
            }
            definition.sort_all_objects();
            let folder = match &self.handler.body {
                super::Body::Wasm(wasm) if !wasm.component.starts_with(['/', '$']) => self.source.folder(),
                _ => Path::new(""),
            };
            let owner = match (&self.source.plugin, self.source.scope) {
                _ if self.source.page.is_some() || self.source.dialect.is_some() => &self.source.label(),
                (Some(plugin), _) => &plugin.id,
                (None, super::Scope::Session) => &self.id,
                (None, _) => "",
            };
            digest::sha256(format!("{}\0{owner}\0{}\0{definition}", self.event, folder.display()))
        })
    }

    /// Whether it stops running in a session once it has succeeded. In its own files the agent
    /// ignores `once`, except in a skill's.
    pub fn runs_once(&self) -> bool {
        let in_skill = self.source.page.as_ref().is_some_and(|page| page.kind != PageKind::Agent);
        self.handler.options.once && (in_skill || !self.source.read_by_agent)
    }

    /// The variables that name the project's and the plugin's folders.
    pub fn path_variables<'a>(&'a self, project: &'a Path) -> impl Iterator<Item = (&'static str, &'a Path)> {
        let plugin = self.source.plugin.as_ref();
        let skill = self
            .source
            .page
            .as_ref()
            .filter(|page| page.kind == PageKind::Skill)
            .map(|_| self.source.folder());
        let variables = [
            ("CLAUDE_PROJECT_DIR", Some(project)),
            ("CLAUDE_PLUGIN_ROOT", plugin.map(|plugin| plugin.root.as_path()).or(skill)),
            ("CLAUDE_PLUGIN_DATA", plugin.and_then(|plugin| plugin.data.as_deref())),
        ];
        let others = self.source.dialect.into_iter().flat_map(|dialect| dialect.project_variables());
        let others = others.map(move |name| (*name, project));
        variables.into_iter().filter_map(|(name, path)| Some((name, path?))).chain(others)
    }

    /// The event as this hook reads it. One that was written for another agent starts in the project.
    pub fn view_of(&self, event: &Event, project: &Path) -> Event {
        let Some(dialect) = self.source.dialect else { return event.clone() };
        event.clone().with("cwd", project.to_string_lossy()).shown_as(dialect.input(self, event).to_string())
    }

    /// The variables that carry the plugin's options.
    pub fn option_variables(&self) -> impl Iterator<Item = (String, String)> {
        self.source.plugin.iter().flat_map(|plugin| &plugin.options).map(|(key, value)| {
            let key = key.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            (format!("CLAUDE_PLUGIN_OPTION_{key}"), value.clone())
        })
    }

    /// Replaces `${CLAUDE_PROJECT_DIR}`, the plugin's folders and its `${user_config.KEY}`.
    pub fn expand(&self, text: &str, project: &Path) -> String {
        crate::text::expand(text, |name| match name.strip_prefix("user_config.") {
            Some(key) => {
                let options = &self.source.plugin.as_ref()?.options;
                options.iter().find(|(name, _)| name == key).map(|(_, value)| value.clone())
            }
            None => self
                .path_variables(project)
                .find(|(known, _)| *known == name)
                .map(|(_, path)| path.display().to_string()),
        })
    }

    /// The path that a word of a shell command stands for, if the variables in it are known.
    pub fn expand_shell_word(&self, word: &str, places: &Places) -> Option<PathBuf> {
        let word = word.strip_prefix("~/").map_or_else(|| word.to_owned(), |rest| format!("$HOME/{rest}"));
        let Some((before, rest)) = word.split_once('$') else { return Some(word.into()) };
        let (name, rest) = match rest.strip_prefix('{') {
            Some(braced) => {
                braced.split_once('}').map(|(name, rest)| (name.split(":-").next().unwrap_or(name), rest))?
            }
            None => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        };
        let mut known =
            self.path_variables(&places.project).chain(places.home.as_deref().map(|home| ("HOME", home)));
        let (_, value) = known.find(|(known, _)| *known == name)?;
        (before.is_empty() && !rest.contains(['$', '`'])).then(|| value.join(rest.trim_start_matches('/')))
    }

    /// The file that a `component` value names.
    pub fn component_path(&self, component: &str, project: &Path) -> PathBuf {
        let is_address = component.starts_with(REGISTRY);
        let path = if is_address { fetched_file(component) } else { self.expand(component, project).into() };
        files::normalize(&self.source.folder().join(path))
    }
}

/// How the address of a hook in a registry starts.
pub const REGISTRY: &str = "oci://";
/// The folder, beside a hooks file, of the hooks that it names by address.
pub const FETCHED: &str = "fetched";

/// Where the hook at an address is kept, from the folder of its hooks file.
pub fn fetched_file(address: &str) -> PathBuf {
    Path::new(FETCHED).join(&digest::sha256(address)[..32]).with_extension("wasm")
}
