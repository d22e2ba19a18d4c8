//! The folders that hookcell works with, and the environment that names them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::lists::Names;
use crate::organisation::Organisation;
use crate::{files, lock, os};

pub const PLUGIN_CACHE: &str = "CLAUDE_CODE_PLUGIN_CACHE_DIR";
pub const PLUGIN_DIRS: &str = "CLAUDE_CODE_PLUGIN_DIRS";

/// The variables that the host reads and that native hooks inherit.
#[derive(Debug, Default)]
pub struct Environment(pub BTreeMap<OsString, OsString>);

impl Environment {
    /// A variable that is set and not empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(std::ffi::OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    /// A variable that is an absolute path.
    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}

/// The user's folders, as real paths. One is `None` if there is none, or it is inside the project.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Folders {
    /// Claude Code's own, usually `~/.claude`.
    pub claude: Option<PathBuf>,
    /// The one with the user's `hooks.json`.
    pub config: Option<PathBuf>,
    /// For interpreters, approvals, state and the audit log.
    pub data: Option<PathBuf>,
    /// For what can be made again.
    pub cache: Option<PathBuf>,
}

/// Real paths, all of them. A folder is `None` where there is none or it was refused.
#[derive(Clone, Debug)]
pub struct Places {
    pub project: PathBuf,
    pub home: Option<PathBuf>,
    /// The home folder in the account database, which no variable can move.
    pub account_home: Option<PathBuf>,
    /// The name of the account, or else its number.
    pub user: String,
    /// The system's, unless another was named.
    pub managed: PathBuf,
    /// Claude Code's own folder, usually `~/.claude`.
    pub claude: Option<PathBuf>,
    /// Where the agent keeps the plugins that it has installed.
    pub plugins: Option<PathBuf>,
    /// The plugins that a variable has the agent load.
    pub plugin_dirs: Vec<PathBuf>,
    /// The top of the repository that the project is in, or else the project.
    root: PathBuf,
    pub config: Option<PathBuf>,
    pub data: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    /// Where hooks and sessions keep their state: the data folder, or one that starts empty.
    pub state: Option<PathBuf>,
    /// Whether the project is the account's home folder, or above it.
    pub project_holds_home: bool,
    /// Why folders were refused.
    pub refusals: Vec<(PathBuf, String)>,
    /// The same places, but for a project that is a copy of the commit from which its hooks come.
    commit: Option<Box<Self>>,
    organisation: Arc<Mutex<Option<Arc<Organisation>>>>,
}

impl Places {
    pub fn new(project: &Path, env: &Environment, managed: Option<PathBuf>) -> io::Result<Self> {
        let project = project.canonicalize()?;
        if !project.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let id = nix::unistd::geteuid();
        let (name, home) =
            nix::unistd::User::from_uid(id).ok().flatten().map(|user| (user.name, user.dir)).unzip();
        Ok(Self {
            user: name.unwrap_or_else(|| id.to_string()),
            ..Self::resolve(project, env, managed, home)
        })
    }

    fn resolve(
        project: PathBuf,
        env: &Environment,
        managed: Option<PathBuf>,
        account: Option<PathBuf>,
    ) -> Self {
        let home = env.folder("HOME").or_else(|| account.clone());
        let account_home = account.map(|home| files::real_path(&home));
        let holds_account = account_home.iter().any(|home| home.starts_with(&project));
        let mut refusals = Vec::new();
        // People keep their home's dotfiles in git, which makes no folder in it part of a project.
        let root_below = |homes: &[&Option<PathBuf>]| {
            let holds_none =
                |folder: &&Path| !homes.iter().copied().flatten().any(|home| home.starts_with(folder));
            let mut above = project.ancestors().take_while(holds_none);
            above.find(|folder| folder.join(".git").exists()).unwrap_or(&project).to_owned()
        };

        // A project's `env` block reaches this process, so a variable may be the repository's word. `HOME` too.
        let supplied = root_below(&[if account_home.is_some() { &account_home } else { &home }]);
        let mut folder = |variable: &str, default: &str, name: &str| {
            let named = env.folder(variable).or_else(|| Some(home.as_ref()?.join(default)))?.join(name);
            let real = files::real_path(&named);
            let is_in =
                |folder: &Path| real.starts_with(folder) || files::normalize(&named).starts_with(folder);
            let is_default =
                || account_home.iter().any(|home| real == files::real_path(&home.join(default).join(name)));
            // No variable has chosen a default, though the user may keep it in git beside the project.
            let stands = || is_default() && (holds_account || !is_in(&project));
            if is_in(&supplied) && !stands() {
                let fix = format!("point {variable} outside it");
                refusals.push((named, format!("this folder is inside the project, so it is refused; {fix}")));
                return None;
            }
            Some(real)
        };
        let claude = folder("CLAUDE_CONFIG_DIR", ".claude", "");
        let config = folder("XDG_CONFIG_HOME", ".config", "hookcell");
        let data = folder("XDG_DATA_HOME", ".local/share", "hookcell");
        let cache = folder("XDG_CACHE_HOME", ".cache", "hookcell");

        let plugins = match env.get(PLUGIN_CACHE) {
            Some(_) => folder(PLUGIN_CACHE, ".claude/plugins", ""),
            None => claude.as_ref().map(|claude| claude.join("plugins")),
        };

        let home = home.map(|home| files::real_path(&home));
        let holds_home =
            |folder: &Path| home.iter().chain(&account_home).any(|home| home.starts_with(folder));
        let root = root_below(&[&home, &account_home]);
        let mut plugin_dirs =
            Vec::from_iter(env.get(PLUGIN_DIRS).into_iter().flat_map(std::env::split_paths));
        let is_projects = |folder: &mut PathBuf| {
            let real = files::real_path(&project.join(&*folder));
            !holds_home(&root) && (real.starts_with(&root) || root.parent() == Some(&real))
        };
        let why =
            format!("this folder is or holds the project's, so it is refused; take it out of {PLUGIN_DIRS}");
        refusals.extend(plugin_dirs.extract_if(.., is_projects).map(|folder| (folder, why.clone())));
        let project_holds_home =
            holds_account || home.as_ref().is_some_and(|home| home.starts_with(&project));
        let managed = managed.unwrap_or_else(|| os::MANAGED.into());
        Self {
            project,
            home,
            account_home,
            user: String::new(),
            managed,
            claude,
            plugins,
            plugin_dirs,
            root,
            config,
            state: data.clone(),
            data,
            cache,
            project_holds_home,
            refusals,
            commit: None,
            organisation: Arc::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// With the repository's top as the project.
    pub fn at_root(&self) -> Self {
        Self { project: self.root.clone(), commit: None, ..self.clone() }
    }

    /// Has the project's hooks come from `copy`, which holds a commit of its repository.
    pub fn with_commit(self, copy: &Path) -> Self {
        let project = rebased(&self.project, &self.root, copy);
        // The copy is in the cache, and all in it is the repository's.
        let commit =
            Self { project, root: copy.to_owned(), cache: None, project_holds_home: false, ..self.clone() };
        Self { commit: Some(Box::new(commit)), ..self }
    }

    pub fn commit(&self) -> Option<&Self> {
        self.commit.as_deref()
    }

    /// The places that the project's hooks, their code and its text are read from.
    pub fn supplier(&self) -> &Self {
        self.commit().unwrap_or(self)
    }

    /// A path of the working tree, in the [supplier](Self::supplier).
    pub fn supplied(&self, path: &Path) -> PathBuf {
        rebased(path, &self.root, &self.supplier().root)
    }

    /// The other way round.
    pub fn in_tree(&self, path: &Path) -> PathBuf {
        rebased(path, &self.supplier().root, &self.root)
    }

    /// The policy, as it was when the configuration was last read.
    pub fn organisation(&self) -> Arc<Organisation> {
        let (system, other) = (Path::new(os::MANAGED), Some(&*self.managed));
        let folders = [system].into_iter().chain(other.filter(|other| *other != system));
        lock(&self.organisation).get_or_insert_with(|| Arc::new(Organisation::read(folders))).clone()
    }

    pub(crate) fn forget_organisation(&self) {
        lock(&self.organisation).take();
    }

    pub fn names(&self) -> Names {
        self.organisation().names.clone()
    }

    /// The folders of managed settings, the organisation's first. On a machine with a policy, no other takes the system's place.
    pub fn managed_folders(&self) -> Vec<PathBuf> {
        let mut folders = self.organisation().folders.clone();
        folders.extend((!folders.contains(&self.managed)).then(|| self.managed.clone()));
        folders
    }

    pub fn folders(&self) -> Folders {
        let Self { claude, config, data, cache, .. } = self;
        Folders { claude: claude.clone(), config: config.clone(), data: data.clone(), cache: cache.clone() }
    }

    /// The folders that hold the user's own configuration and hookcell's stores.
    pub fn own_folders(&self) -> impl Iterator<Item = &Path> {
        [&self.claude, &self.config, &self.data, &self.cache].into_iter().flatten().map(PathBuf::as_path)
    }

    /// Whether the repository decides what is at this real path.
    pub fn is_repository_file(&self, real: &Path) -> bool {
        real.starts_with(&self.root) && !self.own_folders().any(|folder| real.starts_with(folder))
    }

    /// Likewise for any absolute path. The repository may have the file, or a link to it.
    pub(crate) fn is_repositorys(&self, path: &Path) -> bool {
        self.is_repository_file(&files::normalize(path)) || self.is_repository_file(&files::real_path(path))
    }
}

/// `path`, with `to` in the place of `from` if it is in there.
pub fn rebased(path: &Path, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or_else(|_| path.to_owned(), |rest| to.iter().chain(rest).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(project: &str, variables: &[(&str, &str)]) -> Places {
        let env = Environment(variables.iter().map(|(name, value)| (name.into(), value.into())).collect());
        Places::resolve(project.into(), &env, None, Some("/nowhere/account".into()))
    }

    #[test]
    fn default_folders_stand_when_the_project_is_the_home_folder_or_above() {
        for project in ["/nowhere/account", "/nowhere"] {
            let places = places(project, &[("HOME", "/nowhere/account")]);
            assert_eq!(places.data.unwrap(), Path::new("/nowhere/account/.local/share/hookcell"));
            assert!(places.project_holds_home && places.refusals.is_empty());
        }
    }

    #[test]
    fn other_folders_in_such_a_project_are_still_refused() {
        let places = places("/nowhere/account", &[("XDG_DATA_HOME", "/nowhere/account/planted")]);
        assert!(places.data.is_none() && places.cache.is_some());
    }

    #[test]
    fn a_default_folder_stands_in_a_repository_beside_the_project() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path().canonicalize().unwrap();
        std::fs::create_dir_all(home.join(".config/.git")).unwrap();
        let env = Environment([("XDG_DATA_HOME".into(), home.join(".config/planted").into())].into());
        let places = Places::resolve(home.join(".config/nvim"), &env, None, Some(home));
        assert!(places.config.is_some() && places.data.is_none());
    }

    #[test]
    fn a_home_variable_that_names_the_project_counts_for_nothing() {
        let places = places("/nowhere/repo", &[("HOME", "/nowhere/repo")]);
        assert_eq!(places.own_folders().count(), 0);
        assert_eq!(places.refusals.len(), 4);
    }
}
