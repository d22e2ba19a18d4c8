//! Session state, in memory or in one locked file a session.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::outcome::BackgroundResult;
use crate::{digest, files, lock};

const MAX_IN_MEMORY: usize = 4096;
const MAX_BYTES_ON_DISK: u64 = 32 << 20;

/// The folder's name carries the format's version.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    /// The `once` hooks that have succeeded.
    pub done: BTreeSet<String>,
    /// For each agent whose turn hooks have continued: how often in a row.
    pub continuations: BTreeMap<String, u32>,
    /// How often each warning was given, by digest.
    pub seen: BTreeMap<String, u64>,
    /// The skills that have been used, by the names that their events gave.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub skills: BTreeSet<String>,
    pub pending: Vec<BackgroundResult>,
}

pub(super) struct Store {
    folder: Option<PathBuf>,
    project: PathBuf,
    /// For sessions that have no file: all of them without a folder, and those without an id.
    memory: Mutex<HashMap<String, (State, Instant)>>,
    /// Why state was last not saved, until the user has been told.
    problem: Mutex<Option<io::Error>>,
}

impl Store {
    pub fn new(data: Option<&Path>, project: &Path) -> Self {
        Self {
            folder: data.map(|data| data.join("sessions-v1")),
            project: project.to_owned(),
            memory: Mutex::default(),
            problem: Mutex::default(),
        }
    }

    pub fn update<T>(&self, session: &str, change: impl FnOnce(&mut State) -> T) -> T {
        match self.open(session, true) {
            Some(Ok(file)) => return self.update_file(file, change),
            Some(Err(error)) => *lock(&self.problem) = Some(error),
            None => {}
        }
        let mut memory = lock(&self.memory);
        if memory.len() >= MAX_IN_MEMORY && !memory.contains_key(session) {
            let oldest = memory.values().map(|(_, used)| *used).min();
            memory.retain(|_, (_, used)| Some(*used) != oldest);
        }
        let (state, used) =
            memory.entry(session.to_owned()).or_insert_with(|| (State::default(), Instant::now()));
        *used = Instant::now();
        change(state)
    }

    /// As `update`, but costs next to nothing for a session that has no state.
    pub fn update_existing<T>(&self, session: &str, change: impl FnOnce(&mut State) -> T) -> Option<T> {
        match self.open(session, false) {
            Some(Ok(file)) => Some(self.update_file(file, change)),
            _ => lock(&self.memory).get_mut(session).map(|(state, _)| change(state)),
        }
    }

    /// A file stays, since the session may be resumed.
    pub fn end(&self, session: &str) {
        lock(&self.memory).remove(session);
    }

    pub fn take_problem(&self) -> Option<String> {
        lock(&self.problem).take().map(|error| format!("cannot save the session's state: {error}"))
    }

    /// A file to lock for one hook in one session, if the session is on disk.
    pub fn lock_file(&self, session: &str, hook: &str) -> Option<(PathBuf, File)> {
        let path = self.path(session)?.with_extension(format!("{hook}.lock"));
        let file = open(&path, true).ok()?;
        Some((path, file))
    }

    fn path(&self, session: &str) -> Option<PathBuf> {
        let folder = self.folder.as_ref().filter(|_| !session.is_empty())?;
        let name = digest::sha256(format!("{}\0{session}", self.project.display()));
        Some(folder.join(&name[..32]).with_extension("json"))
    }

    /// The session's file, locked and read.
    fn open(&self, session: &str, create: bool) -> Option<io::Result<Locked>> {
        let path = self.path(session)?;
        let locked = || loop {
            let mut file = open(&path, create)?;
            file.lock()?;
            // Whoever held the lock may have put a new file in this one's place.
            if file.metadata()?.ino() == path.metadata()?.ino() {
                let mut bytes = Vec::new();
                file.read_to_end(&mut bytes)?;
                return Ok(Locked { path: path.clone(), bytes, _file: file });
            }
        };
        Some(locked())
    }

    /// The file is replaced in one step, so a kill or a full disk leaves the state as it was.
    /// One that is damaged all the same counts as empty: at worst a `once` hook runs again.
    fn update_file<T>(&self, file: Locked, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = serde_json::from_slice(&file.bytes).unwrap_or_default();
        let result = change(&mut state);
        let save = || {
            let bytes = serde_json::to_vec(&state)?;
            if bytes != file.bytes {
                files::draft_for(&file.path, &bytes)?.persist(&file.path)?;
            }
            Ok(())
        };
        if let Err(error) = save() {
            *lock(&self.problem) = Some(error);
        }
        result
    }
}

struct Locked {
    path: PathBuf,
    bytes: Vec<u8>,
    _file: File,
}

fn open(path: &Path, create: bool) -> io::Result<File> {
    File::open(path).or_else(|error| {
        let folder = path.parent().filter(|_| create).ok_or(error)?;
        files::private_dir(folder)?;
        files::prune(folder, MAX_BYTES_ON_DISK);
        OpenOptions::new().read(true).append(true).create(true).open(path)
    })
}
