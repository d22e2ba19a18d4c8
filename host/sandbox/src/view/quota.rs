//! How much a guest may put on disk, and how many descriptors it may hold.
//!
//! The quota covers what is in its private folders, plus what this call adds to the project.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, OpenOptions};
use nix::errno::Errno;

use hookcell_core::grant::{Limit, Limits, Refusal};
use hookcell_core::{files, lock};

use super::FileRules;
use super::layer::{COPIES, DELETIONS};
use crate::refusals::{Refusals, lacking};

/// Low enough that all untrusted hooks together stay within a process's usual 1,024.
const MAX_OPEN: usize = 64;
const TEMP_LIFETIME: Duration = Duration::from_secs(86_400);

pub struct Quota {
    rules: Arc<FileRules>,
    limits: Limits,
    pub refusals: Refusals,
    /// Measured at the first write.
    used: Mutex<Option<Usage>>,
    /// Each open file and listing holds a clone.
    open: Slot,
    /// The private files that this call has opened. None of them is removed to make room.
    pub in_use: Mutex<HashSet<PathBuf>>,
    /// How many old files were cleared away to make room, once that has been tried.
    pub cleared: OnceLock<usize>,
}

pub type Slot = Arc<()>;

#[derive(Default)]
struct Usage {
    bytes: u64,
    entries: usize,
    /// The temporary files and logs that were there when it was measured, oldest first.
    spare: Vec<Spare>,
}

struct Spare {
    modified: SystemTime,
    path: PathBuf,
    bytes: u64,
    is_log: bool,
}

impl Quota {
    pub fn new(rules: &Arc<FileRules>, limits: Limits, refusals: &Refusals) -> Self {
        Self {
            rules: rules.clone(),
            limits,
            refusals: refusals.clone(),
            used: Mutex::default(),
            open: Slot::default(),
            in_use: Mutex::default(),
            cleared: OnceLock::new(),
        }
    }

    pub fn open_slot(&self) -> io::Result<Slot> {
        self.free_slot().ok_or_else(|| {
            self.refusals.add(lacking(format!("more than {MAX_OPEN} open files")));
            Errno::EMFILE.into()
        })
    }

    pub fn free_slot(&self) -> Option<Slot> {
        (Arc::strong_count(&self.open) <= MAX_OPEN).then(|| self.open.clone())
    }

    pub fn add_bytes(&self, bytes: u64) -> io::Result<()> {
        if bytes == 0 { Ok(()) } else { self.add(Limit::DiskMb, bytes) }
    }

    pub fn add_entry(&self) -> io::Result<()> {
        self.add(Limit::Files, 1)
    }

    fn add(&self, limit: Limit, amount: u64) -> io::Result<()> {
        let most = self.limits.count(limit) as u64;
        let mut used = lock(&self.used);
        let used = used.get_or_insert_with(|| measure(&self.rules));
        if used.of(limit).saturating_add(amount) > most && amount <= most {
            used.spare.retain(|spare| {
                (spare.is_log && limit != Limit::Files) || !lock(&self.in_use).contains(&spare.path)
            });
            // A quarter is freed at once, so that the next calls need not do the same.
            self.cleared.get_or_init(|| used.clear_down_to(limit, (most - amount).min(most / 4 * 3)));
        }
        match limit {
            _ if used.of(limit).saturating_add(amount) > most => return Err(self.exceeded(limit)),
            Limit::Files => used.entries += 1,
            _ => used.bytes += amount,
        }
        Ok(())
    }

    pub fn refund(&self, bytes: u64, entries: usize) {
        // Unmeasured usage will be found as it is.
        if let Some(used) = lock(&self.used).as_mut() {
            used.bytes = used.bytes.saturating_sub(bytes);
            used.entries = used.entries.saturating_sub(entries);
        }
    }

    /// Runs an operation that does away with `name`, and gives back its room if that was `charged`.
    pub fn removing(
        &self,
        parent: &Dir,
        name: &OsStr,
        charged: bool,
        operation: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let before = parent.symlink_metadata(name).ok().filter(|_| charged);
        operation()?;
        if let Some(gone) = before {
            // A file that is still open keeps its bytes on disk.
            let freed = gone.is_file() && Arc::strong_count(&self.open) == 1;
            self.refund(if freed { gone.len() } else { 0 }, 1);
        }
        Ok(())
    }

    fn exceeded(&self, limit: Limit) -> io::Error {
        self.refusals.add(Refusal::over(limit, self.limits));
        Errno::ENOSPC.into()
    }
}

impl Usage {
    fn of(&self, limit: Limit) -> u64 {
        if limit == Limit::Files { self.entries as u64 } else { self.bytes }
    }

    /// Returns how many files it cleared. A log that is only too long is emptied, since it may be open.
    fn clear_down_to(&mut self, limit: Limit, level: u64) -> usize {
        let mut cleared = 0;
        for Spare { path, bytes, is_log, .. } in std::mem::take(&mut self.spare) {
            let empties = is_log && limit != Limit::Files;
            let clear = || match empties {
                true => files::open_real(&path, OpenOptions::new().write(true))?.set_len(0),
                false => std::fs::remove_file(&path),
            };
            if self.of(limit) > level && (bytes > 0 || limit == Limit::Files) && clear().is_ok() {
                self.bytes = self.bytes.saturating_sub(bytes);
                self.entries = self.entries.saturating_sub(usize::from(!empties));
                cleared += 1;
            }
        }
        cleared
    }
}

pub(super) fn has_name_of_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "log" || extension == "jsonl")
}

pub(super) fn is_log(path: &Path) -> bool {
    has_name_of_log(path)
        || path.parent().is_some_and(|folder| folder.ends_with("logs") || folder.ends_with("log"))
}

/// Also clears out temporary files that are a day old.
fn measure(rules: &FileRules) -> Usage {
    let mut used = Usage::default();
    for root in rules.private_roots() {
        let copies = root.join(COPIES);
        let project = copies.join(rules.project().strip_prefix("/").unwrap_or(rules.project()));
        let temp = [root.join("tmp"), copies.join(&hookcell_core::os::TMP[1..])];
        let names = super::PRIVATE_FOLDERS.iter().map(|(_, name)| *name).chain([COPIES, DELETIONS]);
        let mut folders = Vec::from_iter(names.map(|name| root.join(name)));
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let Ok((metadata, Ok(modified))) =
                    entry.metadata().map(|found| (found.clone(), found.modified()))
                else {
                    continue;
                };
                let path = entry.path();
                let is_temporary =
                    temp.iter().any(|temp| folder.starts_with(temp)) && !path.starts_with(&project);
                if is_temporary
                    && modified.elapsed().is_ok_and(|age| age > TEMP_LIFETIME)
                    && std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir(&path)).is_ok()
                {
                    continue;
                }
                used.entries += 1;
                if metadata.is_dir() {
                    folders.push(path);
                    continue;
                }
                let (bytes, is_log) = (metadata.len(), path.starts_with(&copies) && is_log(&path));
                used.bytes += bytes;
                used.spare.extend((is_temporary || is_log).then_some(Spare {
                    modified,
                    path,
                    bytes,
                    is_log,
                }));
            }
        }
    }
    used.spare.sort_by_key(|spare| spare.modified);
    used
}
