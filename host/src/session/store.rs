//! Session state, in memory or in one locked file a session.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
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
    /// The `once` hooks that are running, each with the Unix time at which its claim lapses.
    pub running: BTreeMap<String, u64>,
    /// For each agent whose turn hooks have continued: how often in a row.
    pub continuations: BTreeMap<String, u32>,
    /// How often each warning was given, by digest.
    pub seen: BTreeMap<String, u64>,
    pub pending: Vec<BackgroundResult>,
}

pub(super) struct Store {
    folder: Option<PathBuf>,
    project: PathBuf,
    /// For sessions that have no file: all of them without a folder, and those without an id.
    memory: Mutex<HashMap<String, (State, Instant)>>,
}

impl Store {
    pub fn new(data: Option<&Path>, project: &Path) -> Self {
        Self {
            folder: data.map(|data| data.join("sessions-v1")),
            project: project.to_owned(),
            memory: Mutex::default(),
        }
    }

    pub fn update<T>(&self, session: &str, change: impl FnOnce(&mut State) -> T) -> T {
        match self.open(session, true) {
            Some(Ok(file)) => return update_file(&file, change),
            Some(Err(error)) => tracing::warn!("session state is kept in memory only: {error}"),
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
            Some(Ok(file)) => Some(update_file(&file, change)),
            _ => lock(&self.memory).get_mut(session).map(|(state, _)| change(state)),
        }
    }

    /// A file stays, since the session may be resumed.
    pub fn end(&self, session: &str) {
        lock(&self.memory).remove(session);
    }

    fn open(&self, session: &str, create: bool) -> Option<io::Result<File>> {
        let folder = self.folder.as_ref().filter(|_| !session.is_empty())?;
        let path = folder.join(format!(
            "{}.json",
            &digest::sha256(format!("{}\0{session}", self.project.display()))[..32]
        ));
        let open =
            |create| OpenOptions::new().read(true).write(true).create(create).truncate(false).open(&path);
        let file = open(false).or_else(|error| {
            if !create {
                return Err(error);
            }
            files::private_dir(folder)?;
            files::prune(folder, MAX_BYTES_ON_DISK);
            open(true)
        });
        Some(file.and_then(|file| file.lock().map(|()| file)))
    }
}

/// A file that a crash left damaged counts as empty: at worst a `once` hook runs again.
fn update_file<T>(mut file: &File, change: impl FnOnce(&mut State) -> T) -> T {
    let mut before = Vec::new();
    let mut state = file
        .read_to_end(&mut before)
        .ok()
        .and_then(|_| serde_json::from_slice(&before).ok())
        .unwrap_or_default();
    let result = change(&mut state);
    let saved = serde_json::to_vec(&state).map_err(io::Error::from).and_then(|after| {
        if after == before {
            Ok(())
        } else {
            file.write_all_at(&after, 0).and_then(|()| file.set_len(after.len() as u64))
        }
    });
    if let Err(error) = saved {
        tracing::warn!("cannot save session state: {error}");
    }
    result
}
