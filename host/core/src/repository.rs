//! A project's git folder, as far as it can be believed. A repository can write any `.git` file,
//! so a folder outside the project counts only if it points back at the project.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::files;

const MAX_POINTER_BYTES: u64 = 1 << 20;
const MAX_WORKTREES: usize = 256;
const MAX_INDEX_BYTES: u64 = 256 << 20;

/// Real paths.
#[derive(Clone, Debug)]
pub struct Repository {
    /// The folder with this checkout's `HEAD` and index.
    pub own: PathBuf,
    /// The folder with the objects. For a linked worktree it holds `own`, and otherwise it is `own`.
    pub common: PathBuf,
}

/// git's list of tracked files. It is searched rather than parsed, so it may err towards "yes".
pub struct Index(Vec<u8>);

fn read(path: &Path, limit: u64) -> Option<Vec<u8>> {
    files::read_ambient(path, limit).ok()
}

fn text(path: &Path) -> Option<String> {
    String::from_utf8(read(path, MAX_POINTER_BYTES)?).ok()
}

/// The checkout that holds the git folder, for a worktree. For any other folder, that folder.
pub fn main_checkout(checkout: &Path) -> PathBuf {
    let linked = Repository::of(checkout).filter(|its| its.own != its.common && its.common.ends_with(".git"));
    linked.and_then(|its| its.common.parent().map(Path::to_owned)).unwrap_or_else(|| checkout.to_owned())
}

impl Repository {
    pub fn of(project: &Path) -> Option<Self> {
        let pointer = project.join(".git");
        let kind = pointer.symlink_metadata().ok()?;
        if kind.is_dir() {
            return Some(Self { own: pointer.clone(), common: pointer });
        }
        let leads = |from: &Path, to: &str| files::real_path(&from.join(to.trim()));
        let own = leads(project, text(&pointer).filter(|_| kind.is_file())?.strip_prefix("gitdir:")?);
        if own.starts_with(project) {
            return None;
        }
        if let Some(list) = own.parent().filter(|list| list.ends_with("worktrees")) {
            let common = list.parent()?.to_owned();
            let is_listed =
                leads(&own, &text(&own.join("gitdir"))?) == pointer && common.join("HEAD").is_file();
            return is_listed.then_some(Self { own, common });
        }
        // A submodule's.
        let names_project = |line: &str| {
            line.split_once('=').is_some_and(|(key, path)| {
                key.trim() == "worktree" && leads(&own, path.trim().trim_matches('"')) == project
            })
        };
        text(&own.join("config"))?.lines().any(names_project).then(|| Self { common: own.clone(), own })
    }

    /// The folder in which it lists its linked worktrees.
    pub fn list(&self) -> PathBuf {
        self.common.join("worktrees")
    }

    /// The folders that it names as its checkouts. One counts only if it [is one](Self::has_checkout).
    pub fn checkouts(&self) -> impl Iterator<Item = PathBuf> {
        let listed = self.list().read_dir().into_iter().flatten().flatten().take(MAX_WORKTREES);
        let pointers = listed.filter_map(|entry| {
            Some(files::normalize(&entry.path().join(text(&entry.path().join("gitdir"))?.trim())))
        });
        [self.common.clone()]
            .into_iter()
            .chain(pointers)
            .filter(|path| path.ends_with(".git"))
            .filter_map(|path| Some(path.parent()?.to_owned()))
    }

    pub fn has_checkout(&self, folder: &Path) -> bool {
        Self::of(folder).is_some_and(|its| its.common == self.common)
    }

    pub fn index(&self) -> Option<Index> {
        read(&self.own.join("index"), MAX_INDEX_BYTES).map(Index)
    }
}

impl Index {
    /// `path` is from the project. Version 4 shortens its paths, so any may be in it.
    pub fn has_path(&self, path: &Path) -> bool {
        let name = path.as_os_str().as_bytes();
        self.0.get(7) == Some(&4)
            || memchr::memmem::find(&self.0, &[&[name.len() as u8], name, &[0]].concat()).is_some()
    }

    pub fn has_object(&self, sha1: &[u8]) -> bool {
        memchr::memmem::find(&self.0, sha1).is_some()
    }
}

/// The submodule that `path` is in, in the `copy` of a commit. There each is a folder that has only a `.git`.
pub fn submodule_of<'a>(path: &'a Path, copy: &Path) -> Option<&'a Path> {
    path.ancestors()
        .take_while(|folder| folder.starts_with(copy))
        .find(|folder| folder.join(".git").is_file())
}
