//! The hooks of the plugins that Claude Code loads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::discover::{Loader, error_in};
use super::marketplace::Listing;
use super::pages::MAX_ENTRIES;
use super::{Diagnostic, Findings, Hook, JsonPath, Plugin, Scope, Severity, Source};
use crate::files;
use crate::protocol::json::as_text;

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
/// How many further hooks files a manifest may name.
const MAX_FILES: usize = 32;

/// What the settings say of plugins.
#[derive(Default)]
pub(super) struct Choices {
    /// Each id, with the file that enabled it. `None` for one that is switched off.
    pub enabled: BTreeMap<String, Option<Arc<Source>>>,
    pub marketplaces: Map<String, Value>,
    /// Those that an untrusted repository names. They serve only the plugins that it enables.
    pub repositorys_marketplaces: Map<String, Value>,
    pub configs: Map<String, Value>,
    /// Whether the user treats plugins as they would a repository.
    pub sandboxed: bool,
}

impl Loader<'_> {
    /// `folders` are those that the user named for this session.
    pub fn plugins(&mut self, choices: &Choices, folders: &[PathBuf]) {
        self.enabled_plugins(choices);
        // A skill's folder with a manifest is a plugin, and is on unless it is switched off.
        for shelf in self.config.shelves.clone() {
            for root in plugins_in(&shelf.path.join("skills")) {
                let id = format!("{}@skills-dir", self.name_of(&root, &shelf));
                let is_off = matches!(choices.enabled.get(&id), Some(None));
                if !is_off && (!shelf.untrusted || files::real_path(&root).starts_with(self.places.root())) {
                    self.plugin(id, &root, None, &shelf, choices);
                }
            }
        }
        for folder in folders {
            let enabler = self.named(Source::new(Scope::Settings, folder.clone()));
            let folder = &enabler.path;
            if folder.is_file() {
                let message =
                    "hookcell does not see the hooks of a packed plugin; unpack it, and name its folder";
                self.config.diagnostics.push(Diagnostic::new(Severity::Warning, folder, message));
            } else if !folder.is_dir() {
                self.config
                    .diagnostics
                    .push(*error_in(folder, "there is no such plugin folder; correct the path"));
            }
            for root in plugins_at(folder) {
                let id = format!("{}@inline", self.name_of(&root, &enabler));
                self.plugin(id, &root, None, &enabler, choices);
            }
        }
    }

    fn enabled_plugins(&mut self, choices: &Choices) {
        let enabled = choices
            .enabled
            .iter()
            .filter(|(id, _)| !id.ends_with("@skills-dir") && !id.ends_with("@builtin"));
        let enabled = Vec::from_iter(enabled.filter_map(|(id, enabler)| Some((id, enabler.as_ref()?))));
        if enabled.is_empty() {
            return;
        }
        let (registry, mut missing) = (self.registry(), Vec::new());
        for (id, enabler) in enabled {
            let marketplace = id.rsplit('@').next().unwrap_or_default();
            let repositorys = choices.repositorys_marketplaces.get(marketplace).filter(|_| enabler.untrusted);
            let record =
                choices.marketplaces.get(marketplace).or(repositorys).unwrap_or(&registry.known[marketplace]);
            match self.locate(
                id,
                record,
                &registry,
                choices.sandboxed || !self.config.switches.leaves(enabler),
            ) {
                Some((root, listing)) => self.plugin(id.clone(), &root, listing, enabler, choices),
                None => missing.push((id, enabler)),
            }
        }
        missing.sort_by_key(|(_, enabler)| Arc::as_ptr(enabler));
        for group in missing.chunk_by(|a, b| Arc::ptr_eq(a.1, b.1)) {
            let mut findings = Findings::new(group[0].1);
            for (id, _) in group {
                let path = JsonPath::default().key("enabledPlugins").key(id);
                findings.warning(
                    &path,
                    "this plugin is not installed, so its hooks do not run; install it in the agent",
                );
            }
            self.config.diagnostics.extend(findings.finish());
        }
    }

    fn name_of(&mut self, root: &Path, enabler: &Source) -> String {
        let manifest =
            self.open(Source { path: root.join(MANIFEST), text: String::new(), ..enabler.clone() });
        let name = manifest.as_ref().and_then(|(_, manifest)| manifest["name"].as_str());
        name.map_or_else(|| root.file_name().unwrap_or_default().display().to_string(), str::to_owned)
    }

    fn plugin(
        &mut self,
        id: String,
        root: &Path,
        listing: Option<Listing>,
        enabler: &Source,
        choices: &Choices,
    ) {
        let root = files::real_path(root);
        let folder_name = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        let data = self.places.plugins.as_ref().map(|plugins| plugins.join("data").join(folder_name));
        // The user may have enabled a plugin whose folder the repository fills.
        let Source { path: root, untrusted, .. } = self.named(Source { path: root, ..enabler.clone() });
        let untrusted = untrusted || (choices.sandboxed && !enabler.is_managed());
        // Options may be secrets, and are the user's.
        let options =
            choices.configs.get(&id).filter(|_| !untrusted).and_then(|config| config["options"].as_object());
        let options =
            options.into_iter().flatten().map(|(key, value)| (key.clone(), as_text(value))).collect();
        let shelf = Source {
            chosen_by: enabler.chosen_by,
            untrusted,
            plugin: Some(Plugin { id, root: root.clone(), data, options }),
            ..Source::new(Scope::Plugin, root)
        };

        let mut hooks = self.own_hooks(&shelf);
        // For each event that they name, the hooks in a marketplace's entry replace the plugin's own.
        if let Some(Listing { file, path, entry }) =
            listing.filter(|listing| listing.entry["hooks"].is_object())
        {
            let source =
                Arc::new(Source { path: file.path.clone(), text: file.text.clone(), ..shelf.clone() });
            let (events, path) = wrapped(&entry["hooks"], path.key("hooks"));
            hooks.retain(|hook| !hook.source.read_by_agent || events.get(&hook.event).is_none());
            hooks.extend(self.read(&source, |reader| reader.inline(events, &path)));
        }
        self.config.hooks.extend(hooks.into_iter().map(Arc::new));
        self.pages(&shelf);
        self.config.plugins.push(shelf);
    }

    fn own_hooks(&mut self, shelf: &Source) -> Vec<Hook> {
        let source = |path: &str| Source {
            read_by_agent: !path.starts_with(".hookcell"),
            path: files::normalize(&shelf.path.join(path)),
            ..shelf.clone()
        };
        let mut sources = vec![(source("hooks/hooks.json"), false), (source(".hookcell/hooks.json"), false)];
        let mut hooks = Vec::new();
        if let Some((manifest, contents)) = self.open(source(MANIFEST)) {
            let path = JsonPath::default().key("hooks");
            let entries = match &contents["hooks"] {
                Value::Null => Vec::new(),
                Value::Array(entries) => {
                    entries.iter().enumerate().map(|(index, entry)| (entry, path.index(index))).collect()
                }
                entry => vec![(entry, path)],
            };
            for (entry, path) in entries.into_iter().take(MAX_FILES) {
                match entry.as_str().map(source) {
                    Some(named) if sources.iter().any(|(known, _)| known.path == named.path) => {}
                    Some(named) => sources.push((named, true)),
                    None => {
                        let (events, path) = wrapped(entry, path);
                        hooks.extend(self.read(&manifest, |reader| reader.inline(events, &path)));
                    }
                }
            }
        }
        for (source, required) in sources {
            if let Some((source, contents)) = self.hooks_file(source, required) {
                hooks.extend(self.read(&source, |reader| reader.settings(&contents)).hooks);
            }
        }
        hooks
    }
}

/// Events may stand by themselves, or inside `hooks` as in a file.
fn wrapped(value: &Value, path: JsonPath) -> (&Value, JsonPath) {
    value.get("hooks").map_or((value, path.clone()), |events| (events, path.key("hooks")))
}

/// What `--plugin-dir FOLDER` loads: the plugin there, or else each one in it.
pub fn plugins_at(folder: &Path) -> Vec<PathBuf> {
    let children = if folder.join(MANIFEST).exists() { Vec::new() } else { plugins_in(folder) };
    if children.is_empty() && folder.is_dir() { vec![folder.to_owned()] } else { children }
}

fn plugins_in(folder: &Path) -> Vec<PathBuf> {
    let children = folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES);
    let mut roots =
        Vec::from_iter(children.map(|child| child.path()).filter(|root| root.join(MANIFEST).exists()));
    roots.sort();
    roots
}
