//! Hooks that come from a commit, and judge the working tree. Both are at the tree's paths.
//!
//! What a hook runs is the commit's. What it reads is the tree's, but in the places that are its own.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use hookcell_core::grant::Pins;
use hookcell_core::places::rebased;
use hookcell_core::repository::submodule_of;
use hookcell_core::{digest, files, text};

use super::{Filesystem, Place};
use crate::refusals::lacking;

/// Real paths.
#[derive(Debug)]
pub struct Commit {
    /// The top of the working tree.
    pub tree: PathBuf,
    /// The folder that holds the commit's files.
    pub copy: PathBuf,
    /// The files and folders of the tree in whose place the hook finds the commit's.
    pub own: Vec<PathBuf>,
    /// A file of its code that the tree has deleted, made a link of or made unable to run.
    pub displaced: Option<PathBuf>,
    /// Whether any of its code is not as in the commit.
    pub is_changed: bool,
}

impl Commit {
    pub(super) fn in_tree(&self, path: &Path) -> PathBuf {
        rebased(path, &self.copy, &self.tree)
    }

    fn owns(&self, real: &Path) -> bool {
        // The tree may have put a link or nothing in the place of a folder on the way.
        let is_on_the_way = |own: &PathBuf| {
            own.starts_with(real) && !real.symlink_metadata().is_ok_and(|found| found.is_dir())
        };
        self.own.iter().any(|own| real.starts_with(own) || is_on_the_way(own))
    }
}

impl Filesystem {
    /// The same files, as an interpreter finds them that looks for code.
    pub(super) fn for_code(&self) -> Cow<'_, Self> {
        match self.rules.commit {
            Some(_) => Cow::Owned(Self { seeks_code: true, ..self.clone() }),
            None => Cow::Borrowed(self),
        }
    }

    pub fn seek_code(&mut self, on: bool) {
        self.seeks_code = on;
    }

    /// Where the commit has what the guest finds at `real`, if that is not the tree's.
    pub(super) fn committed(&self, real: &Path) -> Option<PathBuf> {
        let commit = self.rules.commit.as_ref()?;
        let is_trees = real.starts_with(&commit.tree) && !self.rules.is_hookcells(real);
        (is_trees && (self.seeks_code || commit.owns(real)))
            .then(|| rebased(real, &commit.tree, &commit.copy))
    }

    /// What is at `place` beneath any layer.
    pub(super) fn stored(&self, place: &Place) -> Place {
        self.committed(&place.real).map_or_else(|| place.clone(), Place::at)
    }

    /// The commit has no file of a submodule, and a hook may pass over a part of itself that it does not find.
    pub(super) fn miss_code(&self, real: &Path) {
        let Some(commit) = &self.rules.commit else { return };
        if let Some(folder) = submodule_of(&rebased(real, &commit.tree, &commit.copy), &commit.copy) {
            self.refuse_code(&commit.in_tree(folder), "is a submodule, of which the commit has no file");
        }
    }

    /// With `[ -x helper ]` or a glob, a hook looks for its parts among the tree's files.
    pub(super) fn refuse_displaced(&self) {
        if let Some(path) = self.rules.commit.as_ref().and_then(|commit| commit.displaced.as_ref()) {
            self.refuse_code(path, "may be its code, and is gone from the working tree, or cannot run there");
        }
    }

    fn refuse_code(&self, path: &Path, why: &'static str) {
        self.refusals.add(lacking(text::quoted(&self.rules.relative(path).to_string_lossy())).which(why));
    }

    /// Whether a program in the jail, which sees only the tree, would take changed code for the hook's own.
    pub fn would_run_changed(&self, is_script: bool, mut paths: impl Iterator<Item = PathBuf>) -> bool {
        let commit = self.rules.commit.as_ref().filter(|commit| commit.is_changed);
        commit.is_some_and(|commit| {
            is_script
                || paths.any(|path| commit.own.iter().any(|own| files::normalize(&path).starts_with(own)))
        })
    }

    /// For a hook that has loaded a file which it may have meant to judge.
    pub fn word_of_outdated(&self, loaded: &Pins) -> Option<String> {
        let commit = self.rules.commit.as_ref()?;
        let is_outdated = |(path, pin): &(&Path, &String)| {
            let now = || files::read_ambient(path, hookcell_core::MAX_CODE_BYTES).map(digest::sha256);
            path.starts_with(&commit.tree) && !commit.owns(path) && now().is_ok_and(|now| now != **pin)
        };
        let (path, _) = loaded.iter().map(|(path, pin)| (Path::new(path), pin)).find(is_outdated)?;
        let path = text::quoted(&self.rules.relative(path).to_string_lossy());
        Some(format!("it loaded {path} as the commit has it, and not as the working tree does"))
    }
}
