//! The hooks of enabled plugins, found where Claude Code installs them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::discover::{Loader, error_in};
use super::{Findings, JsonPath, Plugin, Scope, Source};
use crate::files;

/// How many further hooks files a manifest may name.
const MAX_FILES: usize = 32;

impl Loader<'_> {
    /// `enabled` pairs each plugin's id with the file that enabled it.
    pub fn plugins(
        &mut self,
        enabled: Vec<(String, Arc<Source>)>,
        folders: &[PathBuf],
        configs: &Map<String, Value>,
    ) {
        let registry = self.places.claude.as_ref().filter(|_| !enabled.is_empty()).and_then(|claude| {
            self.open(Source::new(Scope::User, claude.join("plugins/installed_plugins.json")))
        });
        let mut missing = Vec::new();
        for (id, enabler) in enabled {
            match registry
                .as_ref()
                .and_then(|(_, registry)| install_path(&registry["plugins"][&id], &self.places.project))
            {
                Some(root) => self.plugin(id, root, &enabler, configs),
                None => missing.push((id, enabler)),
            }
        }
        missing.sort_by_key(|(_, enabler)| Arc::as_ptr(enabler));
        for group in missing.chunk_by(|a, b| Arc::ptr_eq(&a.1, &b.1)) {
            let mut findings = Findings::new(&group[0].1);
            for (id, _) in group {
                let path = JsonPath::default().key("enabledPlugins").key(id);
                findings.warning(
                    &path,
                    "this plugin is not installed, so its hooks do not run; install it in the agent",
                );
            }
            self.config.diagnostics.extend(findings.finish());
        }

        for folder in folders {
            if !folder.is_dir() {
                self.config
                    .diagnostics
                    .push(*error_in(folder, "there is no such plugin folder; correct the path"));
            }
            let id = format!("{}@inline", folder.file_name().unwrap_or_default().display());
            self.plugin(id, folder, &Source::new(Scope::Settings, folder.clone()), configs);
        }
    }

    fn plugin(&mut self, id: String, root: &Path, enabler: &Source, configs: &Map<String, Value>) {
        let root = files::real_path(root);
        let folder_name = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        let data = self.places.claude.as_ref().map(|claude| claude.join("plugins/data").join(folder_name));
        let untrusted = enabler.untrusted || (self.sandbox_plugins && !enabler.is_managed());
        // Options may be secrets, and are the user's.
        let options =
            configs.get(&id).filter(|_| !untrusted).and_then(|config| config["options"].as_object());
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let options = options.into_iter().flatten().map(|(key, value)| (key.clone(), text(value))).collect();
        let plugin = Plugin { id, root: root.clone(), data, options };
        let source = |path: &str| Source {
            chosen_by: enabler.scope,
            untrusted,
            read_by_agent: !path.starts_with(".hookcell"),
            plugin: Some(plugin.clone()),
            ..Source::new(Scope::Plugin, files::normalize(&root.join(path)))
        };

        let mut sources = vec![(source("hooks/hooks.json"), false), (source(".hookcell/hooks.json"), false)];
        let mut hooks = Vec::new();
        if let Some((manifest, contents)) = self.open(source(".claude-plugin/plugin.json")) {
            let path = JsonPath::default().key("hooks");
            let entries = match &contents["hooks"] {
                Value::Null => Vec::new(),
                Value::Array(entries) => {
                    entries.iter().enumerate().map(|(index, entry)| (entry, path.index(index))).collect()
                }
                entry => vec![(entry, path)],
            };
            for (entry, path) in entries.into_iter().take(MAX_FILES) {
                match (entry.as_str().map(source), entry.get("hooks")) {
                    (Some(named), _) if sources.iter().any(|(known, _)| known.path == named.path) => {}
                    (Some(named), _) => sources.push((named, true)),
                    (None, Some(events)) => {
                        hooks.extend(self.read(&manifest, |reader| reader.inline(events, &path.key("hooks"))))
                    }
                    (None, None) => hooks.extend(self.read(&manifest, |reader| reader.inline(entry, &path))),
                }
            }
        }
        for (source, required) in sources {
            if let Some((source, contents)) = self.hooks_file(source, required) {
                hooks.extend(self.read(&source, |reader| reader.settings(&contents)).hooks);
            }
        }
        self.config.hooks.extend(hooks.into_iter().map(Arc::new));
    }
}

/// Picks from a registry entry: one installation, or a list of them per scope.
fn install_path<'a>(entry: &'a Value, project: &Path) -> Option<&'a Path> {
    let installs = entry.as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
    let owner =
        |install: &Value| install["projectPath"].as_str().map(|path| files::real_path(Path::new(path)));
    let install = installs.iter().find(|install| owner(install).is_some_and(|owner| owner == project));
    let install = install.or_else(|| installs.iter().find(|install| owner(install).is_none()))?;
    install["installPath"].as_str().map(Path::new).filter(|path| path.is_absolute())
}
