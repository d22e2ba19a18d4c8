//! What to load, and what all the files come to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::{Diagnostic, Dialect, Duty, Hook, Scope, Source};
use crate::files::Stamp;
use crate::protocol::{Decision, EventKind};
use crate::select::{Match, Rule, ToolCall};

/// Whether the hooks that come with a project are the user's own choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// They run in the sandbox, can only refuse or inform, and get more only as
    /// the user approves them one by one.
    Untrusted,
    /// They get all that they ask for, native code included.
    Trusted,
}

/// What to load.
#[derive(Debug)]
pub struct Inputs {
    pub trust: Trust,
    /// Whether to read the managed, user, project and local files.
    pub discover: bool,
    /// Whether the project's hooks are wanted. Its rules and text count either way.
    pub project_hooks: bool,
    pub files: Vec<PathBuf>,
    pub inline: Vec<Value>,
    pub plugin_dirs: Vec<PathBuf>,
    pub duty: Duty,
    /// The other agents whose hooks in the project are read too.
    pub dialects: Vec<&'static dyn Dialect>,
    /// Picks the hooks to keep, by their entries.
    pub filter: Option<fn(&Value) -> bool>,
}

/// Everything that the files say, merged.
#[derive(Debug, Default)]
pub struct Config {
    /// In configuration order.
    pub hooks: Vec<Arc<Hook>>,
    pub rules: Vec<PermissionRule>,
    pub switches: Switches,
    pub gaps: Vec<Gap>,
    pub diagnostics: Vec<Diagnostic>,
    pub http_urls: AllowList,
    pub http_env_vars: AllowList,
    /// The `env` of a trusted project's files, which is for every command and contained hook.
    pub variables: BTreeMap<String, String>,
    /// The project's own settings files that the agent would read, lowest precedence first.
    pub project_settings: Vec<(Arc<Source>, Value)>,
    /// The `.claude` folders that hold the user's and the project's pages, highest precedence first.
    pub shelves: Vec<Source>,
    /// The folder of each plugin that is enabled.
    pub plugins: Vec<Source>,
    /// Every path that was looked at, as it was then.
    pub stamps: Vec<(PathBuf, Stamp)>,
}

/// The choices that bear on every hook.
#[derive(Clone, Copy, Debug, Default)]
pub struct Switches {
    /// Whether the user vouches for everything in the project.
    pub project_is_trusted: bool,
    pub duty: Duty,
    /// The setting that switches off every hook but the managed ones, if one does.
    pub only_managed: Option<&'static str>,
    /// Whether managed settings switch off all hooks.
    pub all_disabled: bool,
    /// Whether the user gives the jail to every hook that would need an approval for it.
    pub auto_jail: bool,
    /// Why nothing that a repository supplies may run natively, if so.
    pub no_native: Option<&'static str>,
    /// Whether managed settings have the agent leave all other hooks to hookcell.
    pub managed_bridge: bool,
}

/// A place where guards are, or may be, and could not be loaded.
#[derive(Debug)]
pub struct Gap {
    pub source: Arc<Source>,
    /// The event that they were for, if that can be told.
    pub event: Option<EventKind>,
}

/// A hook as its file has it.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub event: String,
    pub matcher: String,
    pub definition: Value,
}

/// Gives the entries in a file that have an approval. No limit on a repository drops those.
pub(super) type Approved<'a> = &'a dyn Fn(&Path) -> Vec<Entry>;

/// A deny or ask rule.
#[derive(Debug)]
pub struct PermissionRule {
    pub rule: Rule,
    pub decision: Decision,
    /// A `!` rule, which takes back earlier ones of the same list.
    pub negated: bool,
    pub source: Arc<Source>,
}

impl PermissionRule {
    /// The rule of each list that best covers `call`. A `!` rule takes back earlier rules of its own
    /// list and file, and no others.
    pub fn hits<'a>(rules: &'a [Self], call: &ToolCall<'_>) -> impl Iterator<Item = (Match, &'a Self)> {
        let lists = rules.chunk_by(|a, b| Arc::ptr_eq(&a.source, &b.source) && a.decision == b.decision);
        lists.filter_map(move |list| {
            list.iter().fold(None, |hit: Option<(Match, &Self)>, rule| {
                match (rule.rule.matches(call), rule.negated) {
                    (Match::Yes, true) => None,
                    (found, false) if found > hit.map_or(Match::No, |(best, _)| best) => Some((found, rule)),
                    _ => hit,
                }
            })
        })
    }
}

/// A list that merges across scopes, and allows everything until one sets it.
#[derive(Debug, Default)]
pub struct AllowList {
    entries: Option<Vec<String>>,
    binds_managed: bool,
}

impl AllowList {
    pub(super) fn merge(&mut self, entries: Option<Vec<String>>, source: &Source) {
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
    /// The project's deny or ask rules, for an agent that does not load its settings.
    /// Its `!` rules are left out, since they could take back someone else's.
    pub fn project_rules(&self, list: Decision) -> impl Iterator<Item = &str> {
        let is_wanted = move |rule: &&PermissionRule| {
            rule.decision == list
                && !rule.negated
                && matches!(rule.source.scope, Scope::Project | Scope::Local)
        };
        self.rules.iter().filter(is_wanted).map(|rule| rule.rule.text())
    }

    /// Whether every file is known to be as it was read.
    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(path, stamp)| stamp.is_current(path))
    }
}

impl Switches {
    /// The setting that switches off the hooks of `source`, if one does.
    pub(crate) fn disabling(&self, source: &Source) -> Option<&'static str> {
        if self.all_disabled {
            Some("disableAllHooks")
        } else {
            self.only_managed.filter(|_| !source.is_managed())
        }
    }
}
