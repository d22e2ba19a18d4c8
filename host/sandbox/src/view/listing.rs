//! The entries of a folder that a guest may see, from the disk and from its layer.

use std::io;
use std::path::{Path, PathBuf};

use cap_std::fs::{FileType, MetadataExt, ReadDir};
use nix::errno::Errno;

use super::layer::Side;
use super::quota::Slot;
use super::{Filesystem, Mode, Node, Place};
use crate::refusals::lacking;
use hookcell_core::{files, text};

/// The most that a listing may have, if it is given in one piece.
const MAX_ENTRIES: usize = 100_000;

pub struct Listing {
    folder: PathBuf,
    /// What is left to read, last first.
    sides: Vec<(Side, ReadDir)>,
    /// Whether the layer has anything to say about this folder.
    layered: bool,
    /// Whether to remember what is left out.
    reported: bool,
    _slot: Slot,
}

/// What an entry is, to a guest.
#[derive(Clone, Copy)]
pub enum Kind {
    File,
    Folder,
    Link,
    Other,
}

impl Kind {
    pub fn of(file_type: FileType, mode: u32) -> Self {
        match file_type {
            _ if file_type.is_symlink() || super::is_link(mode) => Self::Link,
            _ if file_type.is_file() => Self::File,
            _ if file_type.is_dir() => Self::Folder,
            _ => Self::Other,
        }
    }
}

impl Filesystem {
    /// A guard that scans the project has not seen this file.
    pub(super) fn unlisted(&self) -> Option<String> {
        Some(text::quoted(&self.shown(&Place::at(self.layer.as_ref()?.unlisted.get()?.clone()))))
    }

    /// A listing that an interpreter makes for itself.
    pub fn names(&self, folder: &str) -> io::Result<Vec<String>> {
        const MAX_NAMES: usize = 10_000;
        let files = self.for_code();
        let place = files.locate(&self.cwd, folder, true)?;
        files.stat(&place)?;
        let mut listing = Listing { reported: false, ..files.list(&place.real)? };
        let entries = std::iter::from_fn(|| files.next_entry(&mut listing).transpose());
        entries.take(MAX_NAMES).map(|entry| Ok(entry?.0)).collect()
    }

    /// A script's own listing, whole.
    pub fn entries(&self, folder: &str) -> io::Result<Vec<(String, Kind)>> {
        let Node::Folder(real) =
            self.open_at(&self.cwd, folder, true, Mode { folder: true, ..Mode::READ })?
        else {
            return Err(Errno::ENOTDIR.into());
        };
        let (mut listing, mut entries) = (self.list(&real)?, Vec::new());
        while let Some(entry) = self.next_entry(&mut listing)? {
            if entries.len() == MAX_ENTRIES {
                self.refusals.add(lacking(format!("a listing of more than {MAX_ENTRIES} entries")));
                return Err(Errno::ENOMEM.into());
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    pub fn list(&self, folder: &Path) -> io::Result<Listing> {
        let _slot = self.quota.open_slot()?;
        let entries = |folder: &Path| files::open_real_dir(folder)?.entries();
        let copies = self.layer.as_ref().and_then(|layer| entries(&layer.copy_of(folder).real).ok());
        let layered = copies.is_some();
        let mut sides = Vec::from_iter(copies.map(|copies| (Side::Copy, copies)));
        if self.side(&Place::at(folder.to_owned())) == Side::Real {
            sides.push((Side::Real, entries(self.committed(folder).as_deref().unwrap_or(folder))?));
        }
        Ok(Listing { folder: folder.to_owned(), sides, layered, reported: true, _slot })
    }

    pub fn next_entry(&self, listing: &mut Listing) -> io::Result<Option<(String, Kind)>> {
        while let Some((side, entries)) = listing.sides.last_mut() {
            for entry in entries {
                let entry = entry?;
                let (Ok(name), file_type) = (entry.file_name().into_string(), entry.file_type()?) else {
                    continue;
                };
                let place = Place::at(listing.folder.join(&name));
                let visible = *side == Side::Copy || self.rules.sees(&place.real, file_type.is_dir());
                if let Some(layer) = self
                    .layer
                    .as_ref()
                    .filter(|_| !visible && listing.reported && place.real.starts_with(self.rules.project()))
                {
                    layer.unlisted.get_or_init(|| place.real.clone());
                }
                if visible && (!listing.layered || self.side(&place) == *side) {
                    let mode = if *side == Side::Copy { entry.metadata()?.mode() } else { 0 };
                    return Ok(Some((name, Kind::of(file_type, mode))));
                }
            }
            listing.sides.pop();
        }
        Ok(None)
    }
}
