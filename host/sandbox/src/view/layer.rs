//! A script's private copy-on-write layer, where its ungranted writes land.
//!
//! The layer is a private folder that mirrors `/`. An entry there hides the real one
//! until the real one changes, and a marker in a second folder stands for a deletion.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use nix::errno::Errno;

use hookcell_core::grant::{Refused, lists};
use hookcell_core::{digest, files, lock};

use super::{CHUNK, Filesystem, Mode, Node, Place};

pub const COPIES: &str = "layer";
pub const DELETIONS: &str = "deleted";

/// How many of one call's paths are remembered for the report.
const MAX_LISTED: usize = 16;

pub struct Layer {
    pub copies: PathBuf,
    deletions: PathBuf,
    written: Mutex<BTreeSet<PathBuf>>,
    /// The first file of the project that a listing left out.
    pub unlisted: OnceLock<PathBuf>,
}

/// Where the guest finds what is at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Real,
    Copy,
    Deleted,
}

impl Layer {
    pub fn new(private: &Path) -> Self {
        Self {
            copies: private.join(COPIES),
            deletions: private.join(DELETIONS),
            written: Mutex::default(),
            unlisted: OnceLock::new(),
        }
    }

    /// The paths that this call wrote or deleted here.
    pub fn take_written(&self) -> Vec<PathBuf> {
        std::mem::take(&mut *lock(&self.written)).into_iter().collect()
    }

    pub fn copy_of(&self, real: &Path) -> Place {
        Place::at(self.copies.join(real.strip_prefix("/").unwrap_or(real)))
    }

    fn marker_of(&self, real: &Path) -> Place {
        Place::at(self.deletions.join(digest::sha256(real.as_os_str().as_bytes())))
    }

    fn note(&self, place: &Place) {
        let mut written = lock(&self.written);
        if written.len() < MAX_LISTED {
            written.insert(place.real.clone());
        }
    }
}

impl Filesystem {
    /// The layer, if that is where a write to `place` goes.
    fn diverting(&self, place: &Place, folder: bool) -> Option<&Layer> {
        let layer = self.layer.as_deref().filter(|_| !self.rules.is_private(&place.real) && !place.is_null());
        layer.filter(|_| self.rules.write(&place.real, &place.named, folder).is_err())
    }

    /// The real entry, if the guest may know of it.
    fn beneath(&self, place: &Place) -> Option<Metadata> {
        place.real.symlink_metadata().ok().filter(|found| self.rules.sees(&place.real, found.is_dir()))
    }

    pub(super) fn side(&self, place: &Place) -> Side {
        let Some(layer) = self.layer.as_deref() else { return Side::Real };
        let (ours, side) = match layer.copy_of(&place.real).real.symlink_metadata() {
            Ok(copy) => (copy, Side::Copy),
            Err(_) => match layer.marker_of(&place.real).real.symlink_metadata() {
                Ok(marker) => (marker, Side::Deleted),
                Err(_) => return Side::Real,
            },
        };
        let changed = |metadata: &Metadata| (metadata.ctime(), metadata.ctime_nsec());
        match self.beneath(place) {
            Some(real) if (real.is_dir() && ours.is_dir()) || changed(&real) > changed(&ours) => Side::Real,
            _ if self.diverting(place, ours.is_dir()).is_none() => Side::Real,
            _ => side,
        }
    }

    /// The place that really holds what the guest finds at `place`.
    fn holder(&self, place: &Place) -> io::Result<Place> {
        match (self.side(place), self.layer.as_deref()) {
            (Side::Copy, Some(layer)) => Ok(layer.copy_of(&place.real)),
            (Side::Deleted, _) => Err(Errno::ENOENT.into()),
            _ => Ok(place.clone()),
        }
    }

    /// As [`stat`](Self::stat), for a write: that a hidden file is there is nothing to report.
    fn existing(&self, place: &Place) -> Option<Metadata> {
        match self.holder(place).ok()? {
            holder if holder.real == place.real => self.beneath(place),
            copy => copy.real.symlink_metadata().ok(),
        }
    }

    pub fn stat(&self, place: &Place) -> io::Result<cap_std::fs::Metadata> {
        self.stat_real(&self.holder(place)?, false)
    }

    pub fn open(&self, place: &Place, mode: Mode) -> io::Result<Node> {
        let Some(layer) = self.diverting(place, false).filter(|_| mode.changes()) else {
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
            None if !mode.create => return Err(Errno::ENOENT.into()),
            _ => {}
        }
        let copy = layer.copy_of(&place.real);
        if self.side(place) != Side::Copy {
            self.make_way(layer, place)?;
            if existing.is_some() && !mode.truncate {
                self.copy_up(place, &copy)?;
            }
        }
        layer.note(place);
        self.open_real(&copy, Mode { create: true, ..mode })
    }

    pub fn create_folder(&self, place: &Place) -> io::Result<()> {
        let Some(layer) = self.diverting(place, true) else { return self.create_real_folder(place) };
        if self.existing(place).is_some() {
            return Err(Errno::EEXIST.into());
        }
        self.make_way(layer, place)?;
        if place.real.is_dir() && !lists::is_secret(&place.real) {
            // It looked first, as `mkdir -p` does, and has lost nothing.
            self.refusals.withdraw(&Refused::Look(self.shown(place)));
        }
        self.create_real_folder(&layer.copy_of(&place.real))
    }

    pub fn remove(&self, place: &Place, folder: bool) -> io::Result<()> {
        let Some(layer) = self.diverting(place, false) else { return self.remove_real(place, folder) };
        match self.stat(place)?.is_dir() {
            true if !folder => return Err(Errno::EISDIR.into()),
            false if folder => return Err(Errno::ENOTDIR.into()),
            true if self.next_entry(&mut self.list(&place.real)?)?.is_some() => {
                return Err(Errno::ENOTEMPTY.into());
            }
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
            (true, Some(true)) => self.remove(to, true)?,
            _ => {}
        }
        if same_disk && self.diverting(&source, false).is_none() {
            if diverted && self.side(to) != Side::Copy {
                self.make_way(layer, to)?;
            }
            self.rename_real(&source, &target)?;
            diverted.then(|| layer.note(to));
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
        match self.existing(&parent) {
            Some(found) if !found.is_dir() => return Err(Errno::ENOTDIR.into()),
            // A folder that is hidden may well be there.
            None if self.rules.sees(&parent.real, true) => return Err(Errno::ENOENT.into()),
            _ => {}
        }
        self.make_private_folders()?;
        let copy = layer.copy_of(&place.real);
        let missing: Vec<_> = copy.real.ancestors().skip(1).take_while(|folder| !folder.is_dir()).collect();
        for folder in missing.into_iter().rev() {
            self.clear(&Place::at(folder.to_owned()))?;
            self.quota.add_entry()?;
            files::private_dir(folder)?;
        }
        // Another call of this hook may just have made a new one.
        if self.side(place) == Side::Copy { Ok(()) } else { self.clear(&copy) }
    }

    /// The copy appears whole or not at all, and never replaces one that another call made first.
    fn copy_up(&self, place: &Place, copy: &Place) -> io::Result<()> {
        let Node::File(real) = self.open_real(place, Mode::READ)? else { return Err(Errno::EISDIR.into()) };
        let length = real.file.metadata()?.len();
        self.quota.add_bytes(length)?;
        self.quota.add_entry()?;
        let mut draft =
            tempfile::NamedTempFile::new_in(self.rules.private.as_ref().ok_or(Errno::EACCES)?.join("tmp"))?;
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
        layer.note(place);
        files::private_dir(&layer.deletions)?;
        self.open_real(&layer.marker_of(&place.real), Mode::REPLACE).map(drop)
    }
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
