//! The files that a search has come across and has yet to read.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use crate::files;

/// How a file was come across.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Lead {
    /// By its name: in the entry, or in another file that was found so.
    Named,
    /// As the module that `python -m` runs.
    Module,
    /// By how a shell or an interpreter looks for things. It may run, or may only share a name.
    Inferred,
    /// It says what a tool runs, and is not read for more: a `package.json`, say, names the whole project.
    Manifest,
}

#[derive(Default)]
pub(super) struct Finds {
    /// By [`Lead`].
    pending: [Vec<PathBuf>; 4],
    read: HashSet<PathBuf>,
    /// The scripts that a command starts.
    pub started: Vec<PathBuf>,
    pub beside: BTreeSet<PathBuf>,
    /// A folder that may hold code, and could not be listed.
    pub unread: Option<(PathBuf, io::Error)>,
}

impl Finds {
    pub fn add(&mut self, path: PathBuf, lead: Lead) {
        self.pending[lead as usize].push(path);
    }

    /// Adds the paths that are files.
    pub fn add_any(&mut self, paths: impl IntoIterator<Item = PathBuf>, lead: Lead) {
        let paths = paths.into_iter().map(|path| files::normalize(&path));
        self.pending[lead as usize].extend(paths.filter(|path| path.is_file()));
    }

    /// Each file once, and by the most direct lead to it.
    pub fn next(&mut self) -> Option<(PathBuf, Lead)> {
        for lead in [Lead::Named, Lead::Module, Lead::Inferred, Lead::Manifest] {
            while let Some(path) = self.pending[lead as usize].pop() {
                if self.read.insert(path.clone()) {
                    return Some((path, lead));
                }
            }
        }
        None
    }

    pub fn by(&self, lead: Lead) -> impl Iterator<Item = &PathBuf> {
        self.pending[lead as usize].iter()
    }

    pub fn append(&mut self, mut more: Self) {
        self.pending.iter_mut().zip(&mut more.pending).for_each(|(paths, more)| paths.append(more));
    }

    pub fn retain(&mut self, keeps: impl Fn(&Path) -> bool) {
        self.pending.iter_mut().for_each(|paths| paths.retain(|path| keeps(path)));
    }

    /// What is in a folder, if it is one.
    pub fn list(&mut self, folder: &Path) -> Vec<PathBuf> {
        let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        listed.unwrap_or_else(|error: io::Error| {
            // An interpreter with the same rights could not have listed it either.
            if !files::is_absent(&error) && error.kind() != io::ErrorKind::PermissionDenied {
                self.unread = Some((folder.to_owned(), error));
            }
            Vec::new()
        })
    }
}
