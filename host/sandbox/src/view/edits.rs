//! The edited file, which a hook with the jail may really rewrite, and the user's other files, which it may not.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use hookcell_core::files;
use hookcell_core::grant::Refused;
use hookcell_core::protocol::EventKind;
use hookcell_core::repository::Repository;
use nix::errno::Errno;

use super::layer::Side;
use super::rules::Denial;
use super::{CHUNK, Filesystem, Mode, Node, Place};

/// The tools that change one file, each with the key that names it.
const EDITORS: &[(&str, &str)] = &[
    ("Edit", "file_path"),
    ("MultiEdit", "file_path"),
    ("Write", "file_path"),
    ("NotebookEdit", "notebook_path"),
];

/// How many private changes of one call are announced.
const MAX_ANNOUNCED: usize = 4;

impl Filesystem {
    /// The file that a successful edit has just changed.
    fn place_of_edit(&self) -> Option<Place> {
        let event = Some(&self.event).filter(|event| event.kind() == EventKind::PostToolUse)?;
        let (_, key) = EDITORS.iter().find(|(tool, _)| event.str("tool_name") == Some(tool))?;
        let named = self.cwd.join(event.get("tool_input")?[key].as_str()?);
        let has_failed = event.get("tool_response").is_some_and(|response| response["success"] == false);
        Some(Place {
            real: files::resolve(&named).ok().filter(|_| !has_failed)?,
            named: files::normalize(&named),
        })
    }

    /// Its real path, if the jail would let a hook rewrite it.
    pub(super) fn file_of_edit(&self) -> Option<PathBuf> {
        let Place { named, real } = self.place_of_edit()?;
        let is_plain = real.symlink_metadata().is_ok_and(|found| found.is_file() && found.nlink() == 1);
        (is_plain && self.rules.may_be_edited(&real, &named)).then_some(real)
    }

    pub fn edited(&self) -> Option<&Path> {
        self.edited.get_or_init(|| self.has_jail.then(|| self.file_of_edit()).flatten()).as_deref()
    }

    pub fn may_write(&self, place: &Place, folder: bool) -> Result<(), Denial> {
        match self.rules.write(&place.real, &place.named, folder) {
            Err(Denial::NotGranted) if !folder && self.edited() == Some(&place.real) => Ok(()),
            answer => answer,
        }
    }

    pub fn is_tracked(&self, real: &Path) -> bool {
        let index = self.index.get_or_init(|| Repository::of(self.rules.project())?.index().map(Into::into));
        real.strip_prefix(self.rules.project())
            .is_ok_and(|path| index.as_ref().is_some_and(|index| index.has_path(path)))
    }

    /// Makes the file at `place` hold what `source` does. A real one that does already is left alone.
    pub fn put(&self, place: &Place, source: &File) -> io::Result<()> {
        if self.side(place) != Side::Copy && self.contents(place).is_some_and(|now| is_same(&now, source)) {
            return Ok(());
        }
        let Node::File(target) = self.open(place, Mode { truncate: false, ..Mode::REPLACE })? else {
            return Err(Errno::EISDIR.into());
        };
        // The room is taken first, so that the quota cannot stop it halfway.
        let length = source.metadata()?.len();
        target.set_len(length.max(target.writable_length()?))?;
        let (mut piece, mut offset) = (vec![0; 4 * CHUNK], 0);
        while let count @ 1.. = source.read_at(&mut piece, offset)? {
            target.write_at(&piece[..count], Some(offset))?;
            offset += count as u64;
        }
        target.set_len(offset)
    }

    /// For the host's own comparisons, so nothing is refused or reported.
    fn contents(&self, place: &Place) -> Option<File> {
        files::open_real(&self.holder(place).ok()?.real, cap_std::fs::OpenOptions::new().read(true)).ok()
    }

    /// Reports the tracked files, and the edited one, that this call has changed only in its layer.
    pub(super) fn announce(&self, written: &[PathBuf]) {
        let is_changed = |place: &Place| match self.side(place) {
            Side::Copy => self
                .contents(place)
                .zip(files::open_ambient(&place.real).ok())
                .is_some_and(|(ours, real)| !is_same(&ours, &real)),
            side => side == Side::Deleted,
        };
        let is_the_users = |real: &&PathBuf| {
            real.is_file()
                && (self.is_tracked(real) || self.place_of_edit().is_some_and(|edited| edited.real == **real))
        };
        let changed = written.iter().filter(is_the_users).cloned().map(Place::at).filter(is_changed);
        for place in changed.take(MAX_ANNOUNCED) {
            let Err(denial) = self.may_write(&place, false) else { continue };
            self.refuse(Refused::Write(self.shown(&place)), denial, &place);
        }
    }
}

fn is_same(a: &File, b: &File) -> bool {
    let length = |file: &File| file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    let piece = |file: &File, offset| {
        let mut bytes = vec![0; CHUNK];
        let count = file.read_at(&mut bytes, offset).ok()?;
        bytes.truncate(count);
        Some(bytes)
    };
    length(a).is_some_and(|all| {
        length(b) == Some(all) && (0..all).step_by(CHUNK).all(|at| piece(a, at) == piece(b, at))
    })
}
