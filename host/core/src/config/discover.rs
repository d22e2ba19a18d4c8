//! Finding the files of every scope, and merging what they say.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::merged::Approved;
use super::plugins::Choices;
use super::settings::{Reader, Settings, Tally};
use super::{
    Config, Diagnostic, Duty, Entry, Gap, Inputs, MANAGED_BRIDGE, Scope, Severity, Source, Switches, Trust,
    document, last_good, read_source,
};
use crate::files::{self, Stamp};
use crate::lists::LOCAL_SETTINGS;
use crate::organisation::POLICY;
use crate::places::Places;
use crate::repository::main_checkout;
use crate::select::Anchors;

impl Config {
    pub(crate) fn load(inputs: &Inputs, tree: &Places, approved: Approved<'_>) -> Self {
        let mut loader = Loader::new(inputs, tree, approved);
        let mut files = Vec::new();
        if inputs.discover {
            for source in loader.standard_sources().into_iter().chain(loader.foreign_sources(inputs)) {
                if is_for_claude_alone(&source, inputs) {
                    loader.agents_files.push(source.path.clone());
                }
                files.extend(loader.hooks_file(source, false));
                if let Some((source, root)) =
                    files.last().filter(|(source, _)| source.is_managed() && source.read_by_agent)
                    && let Some(only) = root["allowManagedHooksOnly"].as_bool()
                {
                    let bridged = &mut loader.config.switches.managed_bridge;
                    *bridged = only && (*bridged || source.path.ends_with(MANAGED_BRIDGE));
                }
            }
            if inputs.duty != Duty::BesideAnother {
                loader.config.shelves = loader.shelves();
            }
        }
        for path in &inputs.files {
            let read_by_agent = path.parent().is_some_and(|folder| folder.ends_with(".claude"));
            let source = loader.named(Source { read_by_agent, ..Source::new(Scope::Settings, path.clone()) });
            files.extend(loader.hooks_file(source, true));
        }
        for value in &inputs.inline {
            let source = Source::new(Scope::Settings, tree.project.join("<settings>"));
            files.push((
                Arc::new(Source { text: format!("{value:#}"), read_by_agent: false, ..source }),
                value.clone(),
            ));
        }

        let mut read = Vec::new();
        for (source, root) in files {
            // Every file is read, so that a hook's id is the same beside any agent.
            let mut settings = loader.read(&source, |reader| reader.settings(&root));
            if is_for_claude_alone(&source, inputs) {
                settings = settings.without_hooks();
            } else if inputs.duty == Duty::BesideAnother && source.read_by_agent {
                // No other agent goes by Claude Code's rules and plugins.
                settings =
                    Settings { hooks: std::mem::take(&mut settings.hooks), ..settings.without_hooks() };
            }
            loader.config.hooks.extend(settings.hooks.drain(..).map(Arc::new));
            loader.config.rules.append(&mut settings.rules);
            if source.read_by_agent && source.is_repositorys() {
                loader.config.project_settings.push((source.clone(), root));
            }
            read.push((source, settings));
        }
        loader.config.shelves.clone().iter().for_each(|shelf| loader.pages(shelf));
        // Lowest precedence first. Only the managed files are out of place.
        read.sort_by_key(|(source, _)| source.is_managed());
        let choices = loader.merge(read);
        let from_variable =
            tree.plugin_dirs.iter().filter(|_| inputs.discover && inputs.duty != Duty::BesideAnother);
        loader.plugins(&choices, &Vec::from_iter(inputs.plugin_dirs.iter().chain(from_variable).cloned()));
        let Loader { mut config, agents_files, .. } = loader;
        config.hooks.retain(|hook| inputs.project_hooks || !hook.source.is_projects());
        config.gaps.retain(|gap| inputs.project_hooks || !gap.source.is_projects());
        config.hooks.retain(|hook| inputs.filter.is_none_or(|keeps| keeps(&hook.definition)));
        config.diagnostics.retain(|diagnostic| !agents_files.contains(&diagnostic.file));
        let switches = config.switches;
        config.gaps.retain(|gap| {
            !agents_files.contains(&gap.source.path) && switches.disabling(&gap.source).is_none()
        });
        config
    }
}

pub(super) struct Loader<'a> {
    /// Where the project's files are read from.
    pub places: &'a Places,
    /// Where its hooks work.
    pub tree: &'a Places,
    pub config: Config,
    /// How much of a repository's frontmatter has been parsed.
    pub untrusted_yaml: usize,
    approved: Approved<'a>,
    /// The files whose mistakes are for the agent to report.
    agents_files: Vec<PathBuf>,
    tally: Tally,
}

impl<'a> Loader<'a> {
    fn new(inputs: &Inputs, tree: &'a Places, approved: Approved<'a>) -> Self {
        let organisation = tree.organisation();
        let no_native = match tree.commit() {
            Some(_) => Some("hooks from a commit never run natively"),
            None => organisation.no_native(),
        };
        let mut diagnostics = Vec::from_iter(
            tree.refusals.iter().map(|(path, why)| Diagnostic::new(Severity::Warning, path, why)),
        );
        let distrust = no_native.filter(|_| inputs.trust == Trust::Trusted && inputs.discover);
        diagnostics.extend(distrust.map(|why| {
            Diagnostic::new(
                Severity::Warning,
                &tree.project,
                &format!("it is not trusted as a whole, since {why}"),
            )
        }));
        let switches = Switches {
            project_is_trusted: inputs.trust == Trust::Trusted && distrust.is_none(),
            duty: inputs.duty,
            no_native,
            ..Switches::default()
        };
        let mut config =
            Config { switches, diagnostics, stamps: organisation.stamps.clone(), ..Config::default() };
        if let Some((path, why)) = &organisation.unread {
            let meanwhile = "Until then no approval counts, and no repository's hook runs natively";
            config
                .diagnostics
                .push(*error_in(path, &format!("this policy cannot be read: {why}. {meanwhile}")));
            config
                .gaps
                .push(Gap { source: Arc::new(Source::new(Scope::Managed, path.clone())), event: None });
        }
        let (untrusted_yaml, agents_files, tally) = Default::default();
        Self { places: tree.supplier(), tree, config, untrusted_yaml, approved, agents_files, tally }
    }

    fn is_project_untrusted(&self) -> bool {
        !self.config.switches.project_is_trusted
    }

    /// A file or a folder that the user has named. Naming a repository's is no way to have it run natively.
    pub fn named(&self, source: Source) -> Source {
        if self.config.switches.no_native.is_none() || !self.tree.is_repositorys(&source.path) {
            return source;
        }
        let within = Some(self.places.root().to_owned());
        Source {
            untrusted: true,
            path: self.tree.supplied(&files::real_path(&source.path)),
            within,
            ..source
        }
    }

    fn standard_sources(&mut self) -> Vec<Source> {
        let (places, mut sources) = (self.places, Vec::new());
        let own = |scope, path| Source { read_by_agent: false, ..Source::new(scope, path) };
        for (index, folder) in places.managed_folders().into_iter().enumerate() {
            let agents = [folder.join("managed-settings.json")]
                .into_iter()
                .chain(self.drop_ins(folder.join("managed-settings.d")));
            let mut managed = Vec::from_iter(agents.map(|path| Source::new(Scope::Managed, path)));
            let has_policy = places.organisation().folders.contains(&folder);
            managed.extend(has_policy.then(|| own(Scope::Managed, folder.join(POLICY))));
            // A second folder is the user's choice, and says no more than their own files can.
            let as_users = |source| self.named(Source { chosen_by: Scope::User, ..source });
            sources
                .extend(managed.into_iter().map(|source| if index == 0 { source } else { as_users(source) }));
        }
        sources.extend(
            places.claude.iter().map(|folder| Source::new(Scope::User, folder.join("settings.json"))),
        );
        sources.extend(places.config.iter().map(|folder| own(Scope::User, folder.join("hooks.json"))));
        let local = |folder: &Path| Source {
            within: Some(folder.to_owned()),
            ..Source::new(Scope::Local, folder.join(".claude").join(LOCAL_SETTINGS))
        };
        for source in [
            Source::new(Scope::Project, places.project.join(".claude/settings.json")),
            own(Scope::Project, places.project.join(".hookcell/hooks.json")),
            local(&places.project),
            local(&main_checkout(places.root())),
        ] {
            // In the home folder, the project's settings are the user's.
            if sources.iter().all(|earlier| earlier.path != source.path) {
                sources.push(Source { untrusted: self.is_project_untrusted(), ..source });
            }
        }
        sources
    }

    fn foreign_sources(&self, inputs: &Inputs) -> Vec<Source> {
        let mut sources = Vec::new();
        for &dialect in &inputs.dialects {
            sources.extend(dialect.files(self.places).into_iter().map(|path| Source {
                read_by_agent: false,
                dialect: Some(dialect),
                ..self.in_repository(path)
            }));
        }
        sources
    }

    /// The user's `.claude`, and each one from the project up to its repository's top.
    fn shelves(&self) -> Vec<Source> {
        let places = self.places;
        let folders = places.project.ancestors().take_while(|folder| folder.starts_with(places.root()));
        let projects = folders
            .map(|folder| folder.join(".claude"))
            .filter(|shelf| places.claude.as_ref() != Some(shelf));
        let users = places.claude.iter().map(|shelf| Source::new(Scope::User, shelf.clone()));
        users.chain(projects.map(|shelf| self.in_repository(shelf))).collect()
    }

    fn in_repository(&self, path: PathBuf) -> Source {
        let within = Some(self.places.root().to_owned());
        Source { untrusted: self.is_project_untrusted(), within, ..Source::new(Scope::Project, path) }
    }

    /// The agent passes over names that start with a dot.
    fn drop_ins(&mut self, folder: PathBuf) -> Vec<PathBuf> {
        let mut stamp = Stamp::of(&folder);
        let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<_> = listed.unwrap_or_else(|error: io::Error| {
            if !files::is_absent(&error) {
                stamp = Stamp::Unknown;
                self.config.diagnostics.push(*error_in(&folder, &format!("cannot read it: {error}")));
                let source = Arc::new(Source::new(Scope::Managed, folder.clone()));
                self.config.gaps.push(Gap { source, event: None });
            }
            Vec::new()
        });
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            name.ends_with(b".json") && !name.starts_with(b".")
        });
        paths.sort();
        self.config.stamps.push((folder, stamp));
        paths
    }

    /// Reads a file that is only looked things up in, if it is there.
    pub fn open(&mut self, mut source: Source) -> Option<(Arc<Source>, Value)> {
        let root = self.parse(&mut source, false)?.map_err(|error| self.config.diagnostics.push(*error));
        Some((Arc::new(source), root.ok()?))
    }

    /// Reads a file of hooks. An absent one is an error only if it is `required`. For one that
    /// cannot be used there stand the user's last good copy, or a repository's approved hooks.
    pub fn hooks_file(&mut self, mut source: Source, required: bool) -> Option<(Arc<Source>, Value)> {
        let is_ours = !self.config.switches.leaves(&source);
        // The user could write a copy of the policy that says anything.
        let data =
            self.places.data.as_deref().filter(|_| is_ours && !source.untrusted && !source.is_policy());
        let mut error = match self.parse(&mut source, required)? {
            Ok(root) => {
                data.inspect(|data| last_good::keep(&source.path, &root, data));
                return Some((Arc::new(source), root));
            }
            Err(_)
                if self
                    .places
                    .organisation()
                    .unread
                    .as_ref()
                    .is_some_and(|(path, _)| *path == source.path) =>
            {
                return None;
            }
            Err(error) => error,
        };
        let (stand_in, meanwhile) = match source.untrusted {
            true => (settings_of((self.approved)(&source.path)), "only its approved hooks run"),
            false => {
                (data.and_then(|data| last_good::recall(&source.path, data)), "its last good version is used")
            }
        };
        error.message +=
            &format!(". Until then {}", if stand_in.is_some() { meanwhile } else { "this file is ignored" });
        self.config.diagnostics.push(*error);
        let source = Arc::new(source);
        if stand_in.is_none() && !source.untrusted && source.plugin.is_none() {
            self.config.gaps.push(Gap { source: source.clone(), event: None });
        }
        Some((source, stand_in?))
    }

    /// `None` for a file that is absent and not `required`. It gives `source` its text.
    fn parse(&mut self, source: &mut Source, required: bool) -> Option<Result<Value, Box<Diagnostic>>> {
        let mut stamp = Stamp::of(&source.path);
        if stamp == Stamp::Absent && !required {
            self.config.stamps.push((source.path.clone(), stamp));
            return None;
        }
        if self.config.switches.leaves(source) {
            self.agents_files.push(source.path.clone());
        }
        let bytes = read_source(source, self.places);
        // What the system refused now, for want of descriptors say, it may give next time.
        if bytes.as_ref().is_err_and(|error| error.raw_os_error().is_some() && !files::is_absent(error)) {
            stamp = Stamp::Unknown;
        }
        self.config.stamps.push((source.path.clone(), stamp));

        let bytes = bytes.map_err(|error| error_in(&source.path, &format!("cannot read it: {error}")));
        let parse = |bytes| match source.dialect {
            None => document::parse(bytes, &source.path),
            // No line of the text is where its hooks now stand.
            Some(dialect) => match dialect.hooks(&source.path, &document::decode(bytes, &source.path)?) {
                Ok(hooks) => Ok((String::new(), json!({"hooks": hooks}))),
                Err(cause) => Err(error_in(&source.path, &cause)),
            },
        };
        let root = bytes.and_then(parse).and_then(|(text, root)| {
            if !source.read_by_agent && root["version"].as_f64() > Some(1.0) {
                return Err(error_in(&source.path, "this file is for a later hookcell; upgrade to use it"));
            }
            source.text = text;
            Ok(root)
        });
        Some(root.map_err(|error| Box::new(Diagnostic { untrusted: source.untrusted, ..*error })))
    }

    pub fn read<T>(&mut self, source: &Arc<Source>, read: impl FnOnce(&mut Reader<'_>) -> T) -> T {
        let anchor = match source.scope {
            Scope::User => self.places.claude.as_deref().unwrap_or(source.folder()),
            Scope::Settings => &self.tree.in_tree(source.folder()),
            _ => &self.tree.project,
        };
        let anchors = &Anchors { source: anchor.to_owned(), home: self.places.home.clone() };
        let mut reader = Reader::new(source, anchors, &mut self.tally, self.approved);
        let result = read(&mut reader);
        self.config.gaps.append(&mut reader.gaps);
        self.config.diagnostics.extend(reader.findings.finish());
        result
    }

    fn merge(&mut self, read: Vec<(Arc<Source>, Settings)>) -> Choices {
        let mut disabled = false;
        let (mut managed_only, mut tightened) = (false, false);
        let mut plugins = Choices::default();
        for (source, settings) in read {
            disabled = settings.disable_all_hooks.unwrap_or(disabled);
            if source.is_managed() {
                let all_disabled = &mut self.config.switches.all_disabled;
                *all_disabled = settings.disable_all_hooks.unwrap_or(*all_disabled);
                // The bridge's own file sets it only to keep the agent from running hooks too.
                let organisations =
                    settings.allow_managed_hooks_only.filter(|_| !source.path.ends_with(MANAGED_BRIDGE));
                managed_only = organisations.unwrap_or(managed_only);
            } else if source.scope == Scope::Managed {
                tightened |= settings.allow_managed_hooks_only == Some(true);
            }
            self.config.http_urls.merge(settings.allowed_http_hook_urls, &source);
            self.config.http_env_vars.merge(settings.http_hook_allowed_env_vars, &source);
            plugins.sandboxed |= settings.sandbox_plugins == Some(true);
            self.config.switches.auto_jail = settings.auto_jail.unwrap_or(self.config.switches.auto_jail);
            if matches!(source.scope, Scope::Project | Scope::Local) && !source.untrusted {
                self.config.variables.extend(Arc::unwrap_or_clone(settings.variables));
            }
            plugins.configs.extend(settings.plugin_configs);
            // A plugin may read its own folder, so a repository names none but its own.
            let is_inside = |record: &Value| {
                let path = record["source"]["path"].as_str().unwrap_or("/");
                self.places.is_repository_file(&files::real_path(&self.places.project.join(path)))
            };
            for (name, record) in settings
                .marketplaces
                .into_iter()
                .filter(|(_, record)| record["source"]["source"] == "directory")
            {
                if !source.untrusted {
                    plugins.marketplaces.insert(name, record);
                } else if is_inside(&record) {
                    plugins.repositorys_marketplaces.insert(name, record);
                }
            }
            for (id, enabled) in settings.enabled_plugins {
                if !(source.untrusted && plugins.enabled.contains_key(&id)) {
                    plugins.enabled.insert(id, enabled.then(|| source.clone()));
                }
            }
        }
        self.config.switches.auto_jail &= self.places.organisation().unread.is_none();
        self.config.switches.only_managed = (managed_only || tightened)
            .then_some("allowManagedHooksOnly")
            .or(disabled.then_some("disableAllHooks"));
        plugins
    }
}

/// Whether it is a file of Claude Code's, beside an agent that does not read it.
fn is_for_claude_alone(source: &Source, inputs: &Inputs) -> bool {
    let is_shared =
        || source.is_repositorys() && inputs.dialects.iter().any(|dialect| dialect.reads_claude_settings());
    inputs.duty == Duty::BesideAnother
        && source.read_by_agent
        && source.scope != Scope::Settings
        && !is_shared()
}

/// A file with just these entries, if there are any.
fn settings_of(entries: Vec<Entry>) -> Option<Value> {
    let mut events = BTreeMap::<_, Vec<_>>::new();
    for Entry { event, matcher, definition } in entries {
        events.entry(event).or_default().push(json!({"matcher": matcher, "hooks": [definition]}));
    }
    (!events.is_empty()).then(|| json!({"hooks": events}))
}

pub(super) fn error_in(file: &Path, message: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(Severity::Error, file, message))
}
