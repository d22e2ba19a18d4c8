//! How much a guest may put on disk, and how many descriptors it may hold.
//!
//! The quota covers what is in its private folders, plus what this call adds to the project.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cap_std::fs::Dir;
use nix::errno::Errno;

use hookcell_core::grant::{Limit, Limits, Refusal};
use hookcell_core::lock;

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
}

pub type Slot = Arc<()>;

#[derive(Default)]
struct Usage {
    bytes: u64,
    entries: usize,
}

impl Quota {
    pub fn new(rules: &Arc<FileRules>, limits: Limits, refusals: &Refusals) -> Self {
        Self {
            rules: rules.clone(),
            limits,
            refusals: refusals.clone(),
            used: Mutex::default(),
            open: Slot::default(),
        }
    }

    pub fn open_slot(&self) -> io::Result<Slot> {
        if Arc::strong_count(&self.open) > MAX_OPEN {
            self.refusals.add(lacking(format!("more than {MAX_OPEN} open files")));
            return Err(Errno::EMFILE.into());
        }
        Ok(self.open.clone())
    }

    pub fn add_bytes(&self, bytes: u64) -> io::Result<()> {
        let limit = self.limits.count(Limit::DiskMb) as u64;
        let fits = self.with(|used| {
            used.bytes
                .checked_add(bytes)
                .filter(|total| bytes == 0 || *total <= limit)
                .map(|total| used.bytes = total)
        });
        fits.ok_or_else(|| self.exceeded(Limit::DiskMb))
    }

    pub fn add_entry(&self) -> io::Result<()> {
        let limit = self.limits.count(Limit::Files);
        let fits = self.with(|used| (used.entries < limit).then(|| used.entries += 1));
        fits.ok_or_else(|| self.exceeded(Limit::Files))
    }

    pub fn refund(&self, bytes: u64, entries: usize) {
        // Unmeasured usage will be found as it is.
        if let Some(used) = lock(&self.used).as_mut() {
            *used = Usage {
                bytes: used.bytes.saturating_sub(bytes),
                entries: used.entries.saturating_sub(entries),
            };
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

    fn with<T>(&self, change: impl FnOnce(&mut Usage) -> T) -> T {
        change(lock(&self.used).get_or_insert_with(|| {
            self.rules
                .private
                .as_deref()
                .map(|private| measure(private, self.rules.project()))
                .unwrap_or_default()
        }))
    }
}

/// Also clears out old temporary files, which would otherwise fill the quota for good.
fn measure(private: &Path, project: &Path) -> Usage {
    let project = private.join(COPIES).join(project.strip_prefix("/").unwrap_or(project));
    let temp = [private.join("tmp"), private.join(COPIES).join("tmp")];
    let mut used = Usage::default();
    let mut folders: Vec<_> = super::PRIVATE_FOLDERS
        .iter()
        .map(|(_, name)| *name)
        .chain([COPIES, DELETIONS])
        .map(|name| private.join(name))
        .collect();
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let Ok(metadata) = entry.metadata() else { continue };
            let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
            let path = entry.path();
            if age > Some(TEMP_LIFETIME)
                && temp.iter().any(|temp| folder.starts_with(temp))
                && !path.starts_with(&project)
                && std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir(&path)).is_ok()
            {
                continue;
            }
            used.entries += 1;
            if metadata.is_dir() { folders.push(path) } else { used.bytes += metadata.len() }
        }
    }
    used
}
