//! Links and locks, in a script's layer.
//!
//! A symbolic link there is a regular file with a mode that no guest can give, which holds its
//! target. So nothing on the host's side can follow one by mistake.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::OpenOptions;
use hookcell_core::{digest, files};
use nix::errno::Errno;

use super::layer::Side;
use super::{Filesystem, MAX_PATH_BYTES, Mode, Node, Place, parent_of};
use crate::refusals::lacking;

/// A regular file, with the sticky bit.
const LINK_MODE: u32 = 0o101600;

/// Whether a file of this mode stands for a link.
pub fn is_link(mode: u32) -> bool {
    mode == LINK_MODE
}

impl Filesystem {
    /// Resolves the links in a path, as the guest has left them.
    pub(super) fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        if self.rules.commit.is_none()
            && !self.layer.as_ref().is_some_and(|layer| layer.has_links() || path.is_symlink())
        {
            return files::resolve(path);
        }
        files::resolve_with(path, |real| self.target_of(&Place::at(real.to_owned())))
    }

    fn target_of(&self, place: &Place) -> Option<PathBuf> {
        let holder = self.holder(place).ok()?.real;
        if holder == self.stored(place).real {
            return holder.read_link().ok();
        }
        let file = is_link(holder.symlink_metadata().ok()?.mode())
            .then(|| files::open_real(&holder, OpenOptions::new().read(true)))?;
        Some(
            std::ffi::OsString::from_vec(files::read_limited(file.ok()?, MAX_PATH_BYTES as u64).ok()?).into(),
        )
    }

    pub fn read_link(&self, place: &Place) -> io::Result<PathBuf> {
        self.stat(place)?;
        Ok(self.target_of(place).ok_or(Errno::EINVAL)?)
    }

    pub fn make_symbolic_link(&self, target: &str, place: &Place) -> io::Result<()> {
        let layer = self.diverting(place, false).ok_or_else(|| self.refuse_link())?;
        if target.is_empty() || target.len() > MAX_PATH_BYTES {
            return Err(Errno::ENOENT.into());
        }
        let mut draft = self.draft(layer, place, target.len() as u64)?;
        layer.note_links()?;
        io::Write::write_all(&mut draft, target.as_bytes())?;
        draft.as_file().set_permissions(Permissions::from_mode(LINK_MODE))?;
        draft.persist_noclobber(layer.copy_of(&place.real).real).map(drop).map_err(|lost| lost.error)
    }

    pub fn make_hard_link(&self, from: &Place, to: &Place) -> io::Result<()> {
        let layer =
            self.diverting(from, false).and(self.diverting(to, false)).ok_or_else(|| self.refuse_link())?;
        self.stat(from)?;
        if self.side(from) != Side::Copy {
            self.open(from, Mode::WRITE)?;
        }
        drop(self.draft(layer, to, 0)?);
        let (from, to) = (layer.copy_of(&from.real), layer.copy_of(&to.real));
        let ((from_parent, from_name), (to_parent, to_name)) = (parent_of(&from)?, parent_of(&to)?);
        from_parent.hard_link(from_name, &to_parent, to_name)
    }

    pub fn refuse_link(&self) -> io::Error {
        self.refusals.add(lacking("making a link").which("only a script's layer can hold"));
        Errno::EPERM.into()
    }

    /// The file to lock for `place`: the real one if the hook may write it, and else one that stands for it in the layer.
    pub fn lock_file(&self, place: &Place) -> io::Result<File> {
        let Some(layer) = self.diverting(place, false) else {
            return match self.open(place, Mode { create: true, ..Mode::WRITE })? {
                Node::File(open) => open.file.try_clone(),
                Node::Folder(_) => Err(Errno::EISDIR.into()),
            };
        };
        self.make_private_folders()?;
        let name = layer.drafts().join(format!("lock-{}", digest::sha256(place.real.as_os_str().as_bytes())));
        let Node::File(open) = self.open_real(&Place::at(name), Mode { create: true, ..Mode::WRITE })? else {
            return Err(Errno::EISDIR.into());
        };
        // Temporary files go by their age.
        open.file.set_modified(SystemTime::now())?;
        open.file.try_clone()
    }
}
