//! The log's files. They rotate by renaming, so that a shipper which follows `current.jsonl` loses no line:
//!
//! - A line is written under the file's lock, and only while the file has that name.
//! - A file keeps the name for [`GRACE`] at least, so that none comes and goes between two looks.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{AuditEntry, now_ms};
use crate::files;
use crate::places::Places;

const CURRENT: &str = "current.jsonl";
const PREVIOUS: &str = "previous.jsonl";
/// Starts the name of each older file. The time of its renaming follows.
const OLDER: &str = "older-";

const DEFAULT_KEEP_MB: u32 = 16;
/// A file is rotated at this share of all that is kept.
const FILES: u64 = 8;
const GRACE: Duration = Duration::from_secs(15);

/// One user's log.
#[derive(Debug)]
pub struct Log {
    /// In the data folder.
    own: Option<PathBuf>,
    /// Where the policy wants it.
    required: Option<PathBuf>,
    keep_bytes: u64,
    user: String,
}

impl Log {
    pub fn of(places: &Places) -> Self {
        let organisation = places.organisation();
        let audit = organisation.audit.as_ref();
        Self {
            own: places.data.as_ref().map(|data| data.join("audit")),
            required: audit.and_then(|audit| Some(audit.folder.as_ref()?.join(&places.user))),
            keep_bytes: u64::from(audit.and_then(|audit| audit.keep_mb).map_or(DEFAULT_KEEP_MB, u32::from))
                << 20,
            user: places.user.clone(),
        }
    }

    /// An entry that cannot go where the policy wants it stays in the data folder, and that is an error too.
    pub fn record(&self, entry: AuditEntry) -> io::Result<()> {
        let line = serde_json::to_string(&AuditEntry { user: Some(self.user.clone()), ..entry })?;
        let in_own = || self.own.iter().try_for_each(|folder| self.append(folder, 0o700, &line));
        let Some(folder) = &self.required else { return in_own() };
        // A shipper may read it through its group.
        self.append(folder, 0o750, &line).or_else(|error| {
            in_own()?;
            Err(io::Error::other(format!(
                "{}: {error}; its lines stay in your data folder",
                folder.display()
            )))
        })
    }

    fn append(&self, folder: &Path, mode: u32, line: &str) -> io::Result<()> {
        let found = folder.symlink_metadata().or_else(|_| {
            // The folder that holds everyone's is not one user's to make.
            let made =
                DirBuilder::new().recursive(self.own.as_deref() == Some(folder)).mode(mode).create(folder);
            folder.symlink_metadata().map_err(|error| made.err().unwrap_or(error))
        });
        if !files::is_ours(&found?) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to another user"));
        }
        let current = folder.join(CURRENT);
        let open =
            || OpenOptions::new().create(true).read(true).append(true).mode(mode & 0o666).open(&current);
        let (mut file, length) = loop {
            let file = open()?;
            file.lock()?;
            let found = file.metadata()?;
            if current.metadata().is_ok_and(|named| named.ino() == found.ino()) {
                break (file, found.len());
            }
        };
        // A full disk or a kill can leave part of a line, which must not take this one with it.
        let mut last = [b'\n'];
        file.read_at(&mut last, length.saturating_sub(1))?;
        file.write_all(format!("{}{line}\n", if last == [b'\n'] { "" } else { "\n" }).as_bytes())?;
        if length > self.keep_bytes / FILES && self.rotate(folder)? {
            open()?;
        }
        Ok(())
    }

    /// It says whether it was time to.
    fn rotate(&self, folder: &Path) -> io::Result<bool> {
        let previous = folder.join(PREVIOUS);
        if let Ok(found) = previous.metadata() {
            if found.modified()?.elapsed().is_ok_and(|age| age < GRACE) {
                return Ok(false);
            }
            fs::rename(&previous, folder.join(format!("{OLDER}{:013}.jsonl", now_ms())))?;
        }
        fs::rename(folder.join(CURRENT), &previous)?;
        let mut total = self.keep_bytes / FILES + previous.metadata()?.len();
        for path in older(folder).into_iter().rev() {
            total += path.metadata()?.len();
            if total > self.keep_bytes {
                fs::remove_file(path)?;
            }
        }
        Ok(true)
    }

    pub fn tail(&self) -> Tail {
        Tail { folders: self.own.iter().chain(&self.required).cloned().collect(), read: BTreeMap::new() }
    }
}

/// Oldest first.
fn older(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let older = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(OLDER));
    let mut paths = Vec::from_iter(older.map(|entry| entry.path()));
    paths.sort();
    paths
}

/// Reads the log as it grows, across the renaming of its files.
pub struct Tail {
    folders: Vec<PathBuf>,
    /// How far each file has been read, by its inode. Holding it open keeps that number from being used again.
    read: BTreeMap<u64, (File, u64)>,
}

impl Tail {
    /// Gives `each` the entries since the last call, oldest first. A line that a crash cut short is passed over.
    pub fn read(&mut self, mut each: impl FnMut(AuditEntry)) -> io::Result<()> {
        let names = |folder: &PathBuf| {
            [older(folder), [PREVIOUS, CURRENT].map(|name| folder.join(name)).into()].concat()
        };
        for path in self.folders.iter().flat_map(names) {
            let file = match File::open(&path) {
                Err(error) if files::is_absent(&error) => continue,
                file => file.map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?,
            };
            let (file, end) = self.read.entry(file.metadata()?.ino()).or_insert((file, 0));
            file.seek(SeekFrom::Start(*end))?;
            let (mut lines, mut line) = (BufReader::new(file), Vec::new());
            while lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                *end += line.len() as u64;
                serde_json::from_slice(&line).into_iter().for_each(&mut each);
                line.clear();
            }
        }
        self.read.retain(|_, (file, _)| file.metadata().is_ok_and(|found| found.nlink() > 0));
        Ok(())
    }
}
