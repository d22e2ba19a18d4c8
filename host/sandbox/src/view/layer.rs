//! A script's private copy-on-write layer, where its ungranted writes land.
//!
//! The layer is a private folder that mirrors `/`. An entry there hides the real one
//! until the real one changes or is deleted. A marker in a second folder stands for a
//! deletion, and one in a third says that a copy had a real file beneath it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use nix::errno::Errno;

use hookcell_core::grant::Refused;
use hookcell_core::os::TMP;
use hookcell_core::{digest, files, lock};

use super::{CHUNK, Filesystem, Mode, Node, Place};

pub const COPIES: &str = "layer";
pub const DELETIONS: &str = "deleted";
const ORIGINALS: &str = "originals";
/// A file that is there once the layer has had a link.
const HAS_LINKS: &str = "has-links";

/// How many of one call's paths are remembered.
const MAX_WRITTEN: usize = 1024;

#[derive(Default)]
pub struct Layer {
    root: PathBuf,
    pub copies: PathBuf,
    /// What this call wrote or deleted, each with whether all that is in it is from this call.
    written: Mutex<BTreeMap<PathBuf, bool>>,
    /// The folders under `/tmp` that this call has made, in which nothing can be hidden.
    made: Mutex<BTreeSet<PathBuf>>,
    has_links: OnceLock<AtomicBool>,
    /// Whether its folder has been seen. Any call may make that at any time, so its absence is never remembered.
    exists: AtomicBool,
    /// The first file of the project that a listing left out.
    pub unlisted: OnceLock<PathBuf>,
    /// The first file that it looked for, and that only another layer has.
    pub missed: OnceLock<PathBuf>,
    /// The first file of an earlier call's that it found here, and one that a real interpreter did not.
    pub state_found: OnceLock<PathBuf>,
    pub state_unseen: OnceLock<PathBuf>,
}

/// Where the guest finds what is at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Real,
    Copy,
    Deleted,
}

impl Layer {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), copies: root.join(COPIES), ..Self::default() }
    }

    /// Most hooks never write, and for those one look answers for a copy and a deletion both.
    fn exists(&self) -> bool {
        let exists = self.exists.load(Ordering::Relaxed) || !is_missing(&self.root);
        self.exists.store(exists, Ordering::Relaxed);
        exists
    }

    /// Whether it has no copy of this path, no deletion of it, and no file or link on the way to it.
    pub fn has_nothing_at(&self, real: &Path) -> bool {
        !self.exists() || (is_missing(&self.copy_of(real).real) && is_missing(&self.marker_of(real).real))
    }

    /// The paths that this call wrote or deleted here.
    pub fn written(&self) -> Vec<PathBuf> {
        lock(&self.written).keys().cloned().collect()
    }

    pub fn has_written(&self, real: &Path) -> bool {
        lock(&self.written).contains_key(real)
    }

    pub fn drafts(&self) -> PathBuf {
        self.root.join("tmp")
    }

    fn links(&self) -> &AtomicBool {
        self.has_links.get_or_init(|| self.root.join(HAS_LINKS).exists().into())
    }

    pub fn has_links(&self) -> bool {
        self.links().load(Ordering::Relaxed)
    }

    pub fn note_links(&self) -> io::Result<()> {
        self.links().store(true, Ordering::Relaxed);
        std::fs::write(self.root.join(HAS_LINKS), "")
    }

    pub fn copy_of(&self, real: &Path) -> Place {
        Place::at(self.copies.join(real.strip_prefix("/").unwrap_or(real)))
    }

    fn entry_for(&self, folder: &str, real: &Path) -> PathBuf {
        self.root.join(folder).join(digest::sha256(real.as_os_str().as_bytes()))
    }

    pub fn marker_of(&self, real: &Path) -> Place {
        Place::at(self.entry_for(DELETIONS, real))
    }

    /// Remembers whether there is a real file beneath the copy of `real`.
    pub fn note_original(&self, real: &Path, exists: bool) -> io::Result<()> {
        let marker = self.entry_for(ORIGINALS, real);
        match (exists, marker.exists()) {
            (true, false) => {
                files::private_dir(&self.root.join(ORIGINALS)).and_then(|()| std::fs::write(marker, ""))
            }
            (false, true) => std::fs::remove_file(marker).or(Ok(())),
            _ => Ok(()),
        }
    }

    fn note(&self, place: &Place, is_whole: bool) {
        let mut written = lock(&self.written);
        if written.len() < MAX_WRITTEN {
            *written.entry(place.real.clone()).or_default() |= is_whole;
        }
    }
}

impl Filesystem {
    /// The layer, if that is where a write to `place` goes.
    pub(super) fn diverting(&self, place: &Place, folder: bool) -> Option<&Layer> {
        let layer = self.layer.as_deref().filter(|_| !self.rules.is_private(&place.real) && !place.is_null());
        layer.filter(|_| self.may_write(place, folder).is_err())
    }

    /// The real entry, if the guest may know of it.
    fn beneath(&self, place: &Place) -> Option<Metadata> {
        self.stored(place)
            .real
            .symlink_metadata()
            .ok()
            .filter(|found| self.rules.sees(&place.real, found.is_dir()))
    }

    pub(super) fn side(&self, place: &Place) -> Side {
        let Some(layer) = self.layer.as_deref().filter(|layer| layer.exists()) else { return Side::Real };
        let (ours, side) = match layer.copy_of(&place.real).real.symlink_metadata() {
            Ok(copy) => (copy, Side::Copy),
            Err(_) => match layer.marker_of(&place.real).real.symlink_metadata() {
                Ok(marker) => (marker, Side::Deleted),
                Err(_) => return Side::Real,
            },
        };
        // Only a marker's time of writing outlasts a move.
        let since = if side == Side::Copy {
            (ours.ctime(), ours.ctime_nsec())
        } else {
            (ours.mtime(), ours.mtime_nsec())
        };
        match self.beneath(place) {
            Some(real) if real.is_dir() && ours.is_dir() => Side::Real,
            Some(real) if (real.ctime(), real.ctime_nsec()) > since => {
                // If this fails, the copy only shows again once the real file is gone.
                let _ = layer.note_original(&place.real, true);
                Side::Real
            }
            None if side == Side::Copy && layer.entry_for(ORIGINALS, &place.real).exists() => Side::Real,
            _ if self.diverting(place, ours.is_dir()).is_none() => Side::Real,
            _ => side,
        }
    }

    /// The copy of a file that has only what this call wrote.
    pub fn own_copy(&self, real: &Path) -> Option<PathBuf> {
        let layer = self.layer.as_deref().filter(|layer| lock(&layer.written).get(real) == Some(&true))?;
        (self.side(&Place::at(real.to_owned())) == Side::Copy).then(|| layer.copy_of(real).real)
    }

    pub fn is_only_in_layer(&self, place: &Place) -> bool {
        self.side(place) == Side::Copy
    }

    /// The place that really holds what the guest finds at `place`.
    pub(super) fn holder(&self, place: &Place) -> io::Result<Place> {
        match (self.side(place), self.layer.as_deref()) {
            (Side::Copy, Some(layer)) => {
                self.note_found(&place.real);
                Ok(layer.copy_of(&place.real))
            }
            (Side::Deleted, _) => Err(Errno::ENOENT.into()),
            _ => Ok(self.stored(place)),
        }
    }

    /// As [`stat`](Self::stat), for a write: that a hidden file is there is nothing to report.
    fn existing(&self, place: &Place) -> Option<Metadata> {
        match self.holder(place).ok()? {
            holder if holder.real == self.stored(place).real => self.beneath(place),
            copy => copy.real.symlink_metadata().ok(),
        }
    }

    pub fn stat(&self, place: &Place) -> io::Result<cap_std::fs::Metadata> {
        self.stat_real(&self.holder(place)?, false)
    }

    pub fn open(&self, place: &Place, mode: Mode) -> io::Result<Node> {
        let Some(layer) = mode.changes().then(|| self.diverting(place, false)).flatten() else {
            let holder = if mode.changes() { place.clone() } else { self.holder(place)? };
            return Ok(match self.open_real(&holder, mode)? {
                Node::Folder(_) => Node::Folder(place.real.clone()),
                file => file,
            });
        };
        let existing = self.existing(place);
        match &existing {
            Some(_) if mode.create && mode.exclusive => return Err(Errno::EEXIST.into()),
            Some(found) if found.is_dir() => return Err(Errno::EISDIR.into()),
            Some(found) if super::is_link(found.mode()) => return Err(Errno::ELOOP.into()),
            None if !mode.create => return Err(Errno::ENOENT.into()),
            _ => {}
        }
        let copy = layer.copy_of(&place.real);
        if self.side(place) != Side::Copy {
            self.make_way(layer, place)?;
            if existing.is_some() && !mode.truncate {
                self.copy_up(layer, place, &copy)?;
            }
        }
        layer.note(place, existing.is_none() || mode.truncate);
        self.open_real(&copy, Mode { create: true, ..mode })
    }

    pub fn create_folder(&self, place: &Place) -> io::Result<()> {
        let Some(layer) = self.diverting(place, true) else { return self.create_real_folder(place) };
        if self.existing(place).is_some() {
            return Err(Errno::EEXIST.into());
        }
        self.make_way(layer, place)?;
        if place.real.is_dir() && !self.rules.names.is_secret(&place.real) {
            // It looked first, as `mkdir -p` does, and has lost nothing.
            self.refusals.withdraw(&Refused::Look(self.shown(place)));
        }
        self.create_real_folder(&layer.copy_of(&place.real))?;
        if place.real.starts_with(TMP) && !self.rules.is_in_home(&place.real) {
            lock(&layer.made).insert(place.real.clone());
        }
        Ok(())
    }

    pub fn remove(&self, place: &Place, folder: bool) -> io::Result<()> {
        let is_empty = || self.next_entry(&mut self.list(&place.real)?).map(|entry| entry.is_none());
        let Some(layer) = self.diverting(place, false) else {
            // A folder that it may write can hold what it may not, and that is only in the layer.
            let has_copy = || self.layer.iter().any(|layer| layer.copy_of(&place.real).real.is_dir());
            if folder && has_copy() && !is_empty()? {
                return Err(Errno::ENOTEMPTY.into());
            }
            return self.remove_real(place, folder);
        };
        match self.stat(place)?.is_dir() {
            true if !folder => return Err(Errno::EISDIR.into()),
            false if folder => return Err(Errno::ENOTDIR.into()),
            true if !is_empty()? => return Err(Errno::ENOTEMPTY.into()),
            _ => {}
        }
        self.make_way(layer, place)?;
        self.clear(&layer.copy_of(&place.real))?;
        self.mark_deleted(layer, place)
    }

    pub fn rename(&self, from: &Place, to: &Place) -> io::Result<()> {
        let Some(layer) = self.layer.as_deref() else { return self.rename_real(from, to) };
        let (is_folder, source) = (self.stat(from)?.is_dir(), self.holder(from)?);
        let diverted = self.diverting(to, false).is_some();
        let target = if diverted { layer.copy_of(&to.real) } else { to.clone() };
        let same_disk = self.rules.is_private(&source.real) == self.rules.is_private(&target.real);
        if from.real == to.real {
            return Ok(());
        }
        match (is_folder, self.existing(to).map(|found| found.is_dir())) {
            (false, Some(true)) => return Err(Errno::EISDIR.into()),
            (true, Some(false)) => return Err(Errno::ENOTDIR.into()),
            (true, _) if to.real.starts_with(&from.real) => return Err(Errno::EINVAL.into()),
            // Any other folder is refused below, and must not have cost the one that was in its way.
            (true, Some(true)) if same_disk && self.rules.is_private(&source.real) => {
                self.remove(to, true)?
            }
            _ => {}
        }
        if same_disk && self.diverting(&source, false).is_none() {
            if diverted && self.side(to) != Side::Copy {
                self.make_way(layer, to)?;
            }
            let is_own = self.own_copy(&from.real).is_some();
            self.rename_real(&source, &target)?;
            diverted.then(|| layer.note(to, is_own));
            return if source.real == from.real { Ok(()) } else { self.mark_deleted(layer, from) };
        } else if is_folder {
            return Err(self.refuse_kind(from, "is a folder that it did not make, and cannot be moved"));
        }
        // Scripts expect a move to work, and do not fall back to copying.
        pour(&self.open(from, Mode::READ)?, &self.open(to, Mode::REPLACE)?)?;
        self.remove(from, false)
    }

    /// Gives the copy of `place` its folders, and clears away one that is out of date.
    fn make_way(&self, layer: &Layer, place: &Place) -> io::Result<()> {
        let parent = Place::at(place.real.parent().ok_or(Errno::EACCES)?.to_owned());
        let is_in_own = || parent.real.ancestors().any(|folder| lock(&layer.made).contains(folder));
        match self.existing(&parent) {
            Some(found) if !found.is_dir() => return Err(Errno::ENOTDIR.into()),
            // A folder that is hidden may well be there.
            None if self.rules.sees(&parent.real, true) || is_in_own() => return Err(Errno::ENOENT.into()),
            _ => {}
        }
        self.make_private_folders()?;
        let copy = layer.copy_of(&place.real);
        let missing: Vec<_> = copy.real.ancestors().skip(1).take_while(|folder| !folder.is_dir()).collect();
        for folder in missing.into_iter().rev() {
            if folder.is_file() {
                self.remove_real(&Place::at(folder.to_owned()), false)?;
            }
            self.quota.add_entry()?;
            files::private_dir(folder)?;
        }
        // Only a real file makes a copy stale. Another call may be making a new one just now.
        let has_original = self.beneath(place).is_some();
        let may_be_stale = has_original || layer.entry_for(ORIGINALS, &place.real).exists();
        if !may_be_stale || self.side(place) == Side::Copy {
            return Ok(());
        }
        self.clear(&copy)?;
        layer.note_original(&place.real, has_original)
    }

    /// Makes way and room for a new entry at `place`, and gives a file to make it from.
    pub(super) fn draft(
        &self,
        layer: &Layer,
        place: &Place,
        bytes: u64,
    ) -> io::Result<tempfile::NamedTempFile> {
        if self.existing(place).is_some() {
            return Err(Errno::EEXIST.into());
        }
        self.make_way(layer, place)?;
        self.quota.add_bytes(bytes)?;
        self.quota.add_entry()?;
        layer.note(place, false);
        tempfile::NamedTempFile::new_in(layer.drafts())
    }

    /// The copy appears whole or not at all, and never replaces one that another call made first.
    fn copy_up(&self, layer: &Layer, place: &Place, copy: &Place) -> io::Result<()> {
        let Node::File(real) = self.open_real(&self.stored(place), Mode::READ)? else {
            return Err(Errno::EISDIR.into());
        };
        let length = real.file.metadata()?.len();
        self.quota.add_bytes(length)?;
        self.quota.add_entry()?;
        let mut draft = tempfile::NamedTempFile::new_in(layer.drafts())?;
        io::copy(&mut io::Read::take(&real.file, length), &mut draft)?;
        match draft.persist_noclobber(&copy.real) {
            Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error),
            _ => Ok(()),
        }
    }

    fn clear(&self, copy: &Place) -> io::Result<()> {
        match copy.real.symlink_metadata() {
            Ok(found) if found.is_dir() => std::fs::remove_dir_all(&copy.real),
            Ok(_) => self.remove_real(copy, false),
            Err(_) => Ok(()),
        }
    }

    fn mark_deleted(&self, layer: &Layer, place: &Place) -> io::Result<()> {
        if self.beneath(place).is_none() {
            lock(&layer.written).remove(&place.real);
            return Ok(());
        }
        layer.note(place, false);
        files::private_dir(&layer.root.join(DELETIONS))?;
        self.open_real(&layer.marker_of(&place.real), Mode::REPLACE).map(drop)
    }
}

fn is_missing(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// Copies one file into another, under the quota.
fn pour(from: &Node, to: &Node) -> io::Result<()> {
    let (Node::File(from), Node::File(to)) = (from, to) else { return Err(Errno::EISDIR.into()) };
    let mut offset = 0;
    loop {
        let bytes = from.read_at(4 * CHUNK, offset)?;
        if bytes.is_empty() {
            return Ok(());
        }
        to.write_at(&bytes, Some(offset))?;
        offset += bytes.len() as u64;
    }
}
