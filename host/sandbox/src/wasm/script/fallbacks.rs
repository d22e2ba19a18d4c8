//! Which of a hook's processes our interpreters could not run, so that its next call gives them to the real ones.
//!
//! A script can provoke this as it likes. All that it gains is the jail that it already has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use hookcell_core::{digest, files, lock};
use serde::{Deserialize, Serialize};

const MAX_CODE_FILES: usize = 256;
const MAX_CODE_BYTES: u64 = 32 << 20;
const MAX_FALLBACKS: usize = 32;
const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_FOLDER_BYTES: u64 = 8 << 20;

/// What tells one of a hook's processes from the others, whatever the event has put in its arguments.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Role {
    /// The digest of our interpreter.
    pub runtime: String,
    pub name: String,
    pub script: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// Each with the program that takes it over.
    roles: BTreeSet<(Role, String)>,
    /// The length and the digest of each file that ran. The record holds until one of them changes.
    code: BTreeMap<PathBuf, (u64, String)>,
}

#[derive(Default)]
pub(super) struct Fallbacks {
    /// `None` if nothing is to be remembered.
    file: Option<PathBuf>,
    known: Record,
    /// From this call.
    found: Mutex<Record>,
}

impl Fallbacks {
    /// What cannot be read is forgotten, and learnt again by this call.
    pub fn recall(file: &Path) -> Self {
        let record = read(file, MAX_FILE_BYTES).and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let known = record.filter(Record::is_current).unwrap_or_default();
        Self { file: Some(file.to_owned()), known, found: Mutex::default() }
    }

    pub fn are_kept(&self) -> bool {
        self.file.is_some()
    }

    pub fn program_for(&self, role: impl FnOnce() -> Role) -> Option<&str> {
        let role = (!self.known.roles.is_empty()).then(role)?;
        self.known.roles.iter().find(|(known, _)| *known == role).map(|(_, program)| &**program)
    }

    pub fn note_code(&self, path: &Path, code: &[u8]) {
        let noted = &mut lock(&self.found).code;
        let total = || noted.values().map(|(length, _)| length).sum::<u64>() + code.len() as u64;
        // A file that only the layer has is made anew by each call.
        if self.are_kept() && noted.len() < MAX_CODE_FILES && total() <= MAX_CODE_BYTES && path.is_file() {
            noted.insert(path.to_owned(), (code.len() as u64, digest::sha256(code)));
        }
    }

    pub fn add(&self, role: Role, program: String) {
        let roles = &mut lock(&self.found).roles;
        if self.are_kept() && roles.len() + self.known.roles.len() < MAX_FALLBACKS {
            roles.insert((role, program));
        }
    }

    /// A program that is to take over from the next call on, if this call has found one.
    pub fn newly_needed(&self) -> Option<String> {
        lock(&self.found).roles.difference(&self.known.roles).next().map(|(_, program)| program.clone())
    }

    /// Whether it could.
    pub fn remember(&self) -> bool {
        let Some(file) = &self.file else { return false };
        let mut record = std::mem::take(&mut *lock(&self.found));
        let is_replaced = |old: &Role| {
            record.roles.iter().any(|(new, _)| (&new.name, &new.script) == (&old.name, &old.script))
        };
        let kept = Vec::from_iter(self.known.roles.iter().filter(|(old, _)| !is_replaced(old)).cloned());
        record.roles.extend(kept);
        record.code.extend(self.known.code.clone());
        file.parent().inspect(|folder| files::prune(folder, MAX_FOLDER_BYTES));
        serde_json::to_vec(&record).is_ok_and(|bytes| files::write_private(file, &bytes).is_ok())
    }
}

impl Record {
    fn is_current(&self) -> bool {
        let is_same = |(path, (length, sha256)): (&PathBuf, &(u64, String))| {
            read(path, *length).is_some_and(|code| digest::sha256(code) == *sha256)
        };
        self.code.iter().all(is_same)
    }
}

fn read(path: &Path, limit: u64) -> Option<Vec<u8>> {
    // Merely opening a device can have an effect.
    path.is_file().then(|| files::read_ambient(path, limit).ok())?
}
