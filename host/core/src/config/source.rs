//! Where hooks come from.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Dialect;
use super::pages::Page;

/// The level of configuration that a hook belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// The organisation's settings.
    Managed,
    /// The user's settings.
    User,
    /// The project's shared settings.
    Project,
    /// The project's `settings.local.json`.
    Local,
    /// A file given with `--settings`, or settings given by the embedder.
    Settings,
    /// An enabled plugin.
    Plugin,
    /// Registered in code.
    Session,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One configuration file, or a folder of them.
#[derive(Clone, Debug)]
pub struct Source {
    pub scope: Scope,
    pub path: PathBuf,
    pub text: String,
    /// The scope that chose this file: its own, or the one that enabled its plugin.
    pub chosen_by: Scope,
    /// Whether it is the word of a repository that the user has not trusted.
    pub untrusted: bool,
    /// Whether Claude Code reads this file too.
    pub read_by_agent: bool,
    /// The other agent that it was written for.
    pub dialect: Option<&'static dyn Dialect>,
    pub plugin: Option<Plugin>,
    /// The skill, command or subagent that it defines. Its hooks run only while that is active.
    pub page: Option<Page>,
    /// A folder besides the project that the file itself may be in, such as the repository's top.
    pub within: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Plugin {
    /// `name@marketplace`.
    pub id: String,
    pub root: PathBuf,
    pub data: Option<PathBuf>,
    /// The values of `${user_config.KEY}`.
    pub options: Vec<(String, String)>,
}

impl Plugin {
    pub fn name(&self) -> &str {
        self.id.rsplit_once('@').map_or(&self.id, |(name, _)| name)
    }
}

impl Source {
    pub fn new(scope: Scope, path: PathBuf) -> Self {
        Self {
            scope,
            path,
            text: String::new(),
            chosen_by: scope,
            untrusted: false,
            read_by_agent: true,
            dialect: None,
            plugin: None,
            page: None,
            within: None,
        }
    }

    /// The folder that relative paths in the file start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn is_managed(&self) -> bool {
        self.chosen_by == Scope::Managed
    }

    /// Whether it is the organisation's `hookcell.json`.
    pub fn is_policy(&self) -> bool {
        self.is_managed() && self.scope == Scope::Managed && !self.read_by_agent
    }

    /// Whether it came with the project, trusted or not, or is treated as if it had.
    pub fn is_repositorys(&self) -> bool {
        self.untrusted || self.is_projects()
    }

    /// Whether it is one of the project's files, or the project enabled its plugin.
    pub fn is_projects(&self) -> bool {
        matches!(self.chosen_by, Scope::Project | Scope::Local)
    }

    /// The start of its hooks' ids.
    pub fn label(&self) -> String {
        let owner = match (&self.plugin, self.dialect) {
            (Some(plugin), _) => format!("plugin.{}", plugin.id),
            (_, Some(dialect)) => dialect.name().to_owned(),
            _ => self.scope.to_string(),
        };
        match &self.page {
            Some(page) => format!("{owner}.{}.{}", page.kind.word(), page.title()),
            None => owner,
        }
    }
}
