//! Finding the files of every scope, and merging what they say.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::settings::{Reader, Settings, Tally};
use super::{Diagnostic, Duty, Findings, Hook, Places, Scope, Severity, Source, document};
use crate::approval::Store;
use crate::files::{self, Stamp};
use crate::policy::{self, Trust};
use crate::protocol::Decision;
use crate::select::{Anchors, Rule};

const MAX_BYTES: u64 = 16 << 20;
const MAX_UNTRUSTED_BYTES: u64 = 1 << 20;

/// What to load.
#[derive(Debug)]
pub(crate) struct Inputs {
    pub trust: Trust,
    /// Whether to read the managed, user, project and local files.
    pub discover: bool,
    pub files: Vec<PathBuf>,
    pub inline: Vec<Value>,
    pub plugin_dirs: Vec<PathBuf>,
    pub duty: Duty,
    /// Picks the hooks to keep, by their entries.
    pub filter: Option<fn(&Value) -> bool>,
}

/// Everything that the files say, merged.
#[derive(Debug, Default)]
pub(crate) struct Config {
    /// In configuration order.
    pub hooks: Vec<Arc<Hook>>,
    /// Those that the agent runs itself.
    pub others: Vec<Arc<Hook>>,
    /// Whether the user vouches for everything in the project.
    pub project_is_trusted: bool,
    pub approvals: Store,
    pub rules: Vec<PermissionRule>,
    pub diagnostics: Vec<Diagnostic>,
    /// The setting that switches off every hook but the managed ones, if one does.
    pub only_managed: Option<&'static str>,
    /// Whether managed settings switch off all hooks.
    pub all_disabled: bool,
    pub http_urls: AllowList,
    pub http_env_vars: AllowList,
    /// Every path that was looked at, as it was then.
    pub stamps: Vec<(PathBuf, Stamp)>,
}

/// A deny or ask rule.
#[derive(Debug)]
pub(crate) struct PermissionRule {
    pub rule: Rule,
    pub decision: Decision,
    /// A `!` rule, which takes back earlier ones of the same list.
    pub negated: bool,
    pub source: Arc<Source>,
}

/// A list that merges across scopes, and allows everything until one sets it.
#[derive(Debug, Default)]
pub(crate) struct AllowList {
    entries: Option<Vec<String>>,
    binds_managed: bool,
}

impl AllowList {
    fn merge(&mut self, entries: Option<Vec<String>>, source: &Source) {
        if let Some(entries) = entries {
            self.entries.get_or_insert_default().extend(entries);
            self.binds_managed |= source.is_managed();
        }
    }

    pub fn is_set(&self) -> bool {
        self.entries.is_some()
    }

    pub fn allows(&self, source: &Source, matches: impl Fn(&str) -> bool) -> bool {
        let binding = self.entries.as_ref().filter(|_| self.binds_managed || !source.is_managed());
        binding.is_none_or(|entries| entries.iter().any(|entry| matches(entry)))
    }
}

impl Config {
    pub fn load(inputs: &Inputs, places: &Places) -> Self {
        let approvals = Store::new(places);
        let stamps = approvals.path().map(|path| (path.to_owned(), Stamp::of(path))).into_iter().collect();
        let config =
            Self { project_is_trusted: inputs.trust == Trust::Trusted, approvals, stamps, ..Self::default() };
        let mut loader = Loader {
            places,
            config,
            sandbox_plugins: false,
            duty: inputs.duty,
            agents_files: Vec::new(),
            tally: Tally::default(),
        };
        let refusals =
            places.refusals.iter().map(|(path, why)| Diagnostic::new(Severity::Warning, path, why));
        loader.config.diagnostics.extend(refusals);

        let mut files = Vec::new();
        if inputs.discover {
            for source in loader.standard_sources(inputs.trust) {
                files.extend(loader.open(source, false));
            }
        }
        for path in &inputs.files {
            let read_by_agent = path.parent().is_some_and(|folder| folder.ends_with(".claude"));
            files.extend(
                loader.open(Source { read_by_agent, ..Source::new(Scope::Settings, path.clone()) }, true),
            );
        }
        for value in &inputs.inline {
            let source = Source::new(Scope::Settings, places.project.join("<settings>"));
            files.push((
                Arc::new(Source { text: format!("{value:#}"), read_by_agent: false, ..source }),
                value.clone(),
            ));
        }

        let mut read = Vec::new();
        for (source, root) in files {
            let mut settings = loader.read(&source, |reader| reader.settings(&root));
            loader.config.hooks.extend(settings.hooks.drain(..).map(Arc::new));
            loader.config.rules.append(&mut settings.rules);
            read.push((source, settings));
        }
        // Lowest precedence first. Only the managed files are out of place.
        read.sort_by_key(|(source, _)| source.is_managed());
        loader.merge(read, &inputs.plugin_dirs);
        let Loader { mut config, agents_files, .. } = loader;
        inputs.duty.divide(&mut config);
        config.hooks.retain(|hook| inputs.filter.is_none_or(|keeps| keeps(&hook.definition)));
        config.diagnostics.retain(|diagnostic| !agents_files.contains(&diagnostic.file));
        config
    }

    /// The setting that switches off the hooks of `source`, if one does.
    pub fn disabled_by(&self, source: &Source) -> Option<&'static str> {
        if self.all_disabled {
            Some("disableAllHooks")
        } else {
            self.only_managed.filter(|_| !source.is_managed())
        }
    }
}

pub(super) struct Loader<'a> {
    pub places: &'a Places,
    pub config: Config,
    /// Whether the user treats plugins as they would a repository.
    pub sandbox_plugins: bool,
    duty: Duty,
    /// The files whose mistakes are for the agent to report.
    agents_files: Vec<PathBuf>,
    tally: Tally,
}

impl Loader<'_> {
    fn standard_sources(&mut self, trust: Trust) -> Vec<Source> {
        let places = self.places;
        let own = |scope, path| Source { read_by_agent: false, ..Source::new(scope, path) };
        let drop_ins = places.managed.join("managed-settings.d");
        self.config.stamps.push((drop_ins.clone(), Stamp::of(&drop_ins)));
        let mut managed: Vec<_> =
            drop_ins.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        managed.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        managed.sort();
        managed.insert(0, places.managed.join("managed-settings.json"));

        let mut sources: Vec<_> = managed.into_iter().map(|path| Source::new(Scope::Managed, path)).collect();
        sources.extend(
            places.claude.iter().map(|folder| Source::new(Scope::User, folder.join("settings.json"))),
        );
        sources.extend(places.config.iter().map(|folder| own(Scope::User, folder.join("hooks.json"))));
        for source in [
            Source::new(Scope::Project, places.project.join(".claude/settings.json")),
            own(Scope::Project, places.project.join(".hookcell/hooks.json")),
            Source::new(Scope::Local, places.project.join(".claude/settings.local.json")),
        ] {
            // In the home folder, the project's settings are the user's.
            if sources.iter().all(|earlier| earlier.path != source.path) {
                sources.push(Source { untrusted: trust != Trust::Trusted, ..source });
            }
        }
        sources
    }

    /// Reads and parses one file. An absent one is an error only if it is `required`.
    pub fn open(&mut self, mut source: Source, required: bool) -> Option<(Arc<Source>, Value)> {
        let stamp = Stamp::of(&source.path);
        let absent = !stamp.exists();
        self.config.stamps.push((source.path.clone(), stamp));
        if absent && !required {
            return None;
        }
        self.agents_files.extend((!self.duty.covers(&source)).then(|| source.path.clone()));
        let parsed =
            self.bytes(&source).map_err(|error| error_in(&source.path, &format!("cannot read it: {error}")));
        match parsed.and_then(|bytes| document::parse(bytes, &source.path)) {
            Ok((text, root)) => {
                source.text = text;
                Some((Arc::new(source), root))
            }
            Err(diagnostic) => {
                self.config.diagnostics.push(Diagnostic { untrusted: source.untrusted, ..*diagnostic });
                None
            }
        }
    }

    fn bytes(&self, source: &Source) -> io::Result<Vec<u8>> {
        let limit = if source.untrusted { MAX_UNTRUSTED_BYTES } else { MAX_BYTES };
        files::read_limited(policy::open_named_by(source, &source.path, self.places)?, limit)
    }

    pub fn read<T>(&mut self, source: &Arc<Source>, read: impl FnOnce(&mut Reader<'_>) -> T) -> T {
        let anchor = match source.scope {
            Scope::User => self.places.claude.as_deref().unwrap_or(source.folder()),
            Scope::Settings => source.folder(),
            _ => &self.places.project,
        };
        let anchors = &Anchors { source: anchor.to_owned(), home: self.places.home.clone() };
        let mut reader = Reader { source, anchors, tally: &mut self.tally, findings: Findings::new(source) };
        let result = read(&mut reader);
        self.config.diagnostics.extend(reader.findings.finish());
        result
    }

    fn merge(&mut self, read: Vec<(Arc<Source>, Settings)>, plugin_dirs: &[PathBuf]) {
        let mut disabled = false;
        let mut managed_only = false;
        let mut plugins = BTreeMap::new();
        let mut plugin_configs = serde_json::Map::new();
        for (source, settings) in read {
            disabled = settings.disable_all_hooks.unwrap_or(disabled);
            if source.is_managed() {
                self.config.all_disabled = settings.disable_all_hooks.unwrap_or(self.config.all_disabled);
                managed_only = settings.allow_managed_hooks_only.unwrap_or(managed_only);
            }
            self.config.http_urls.merge(settings.allowed_http_hook_urls, &source);
            self.config.http_env_vars.merge(settings.http_hook_allowed_env_vars, &source);
            self.sandbox_plugins |= settings.sandbox_plugins == Some(true);
            plugin_configs.extend(settings.plugin_configs);
            for (id, enabled) in settings.enabled_plugins {
                if !(source.untrusted && plugins.contains_key(&id)) {
                    plugins.insert(id, enabled.then(|| source.clone()));
                }
            }
        }
        self.config.only_managed =
            managed_only.then_some("allowManagedHooksOnly").or(disabled.then_some("disableAllHooks"));
        let enabled = plugins.into_iter().filter_map(|(id, source)| Some((id, source?))).collect();
        self.plugins(enabled, plugin_dirs, &plugin_configs);
    }
}

pub(super) fn error_in(file: &Path, message: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(Severity::Error, file, message))
}
