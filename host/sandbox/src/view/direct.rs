//! The short way to read: a path that the rules allow, with no link in it and nothing in the layer.
//!
//! The system itself refuses a link as it opens such a path, so the rules have judged the real one.
//! In any other case these give `None` and report nothing, and the caller takes the long way.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Metadata;
use hookcell_core::files;

use super::{Filesystem, Mode, Node, OpenFile, is_link};

impl Filesystem {
    pub(super) fn stat_directly(&self, full: &Path) -> Option<Metadata> {
        let found = files::stat_linkless(&self.plain(full)?)?;
        Some(Metadata::from_just_metadata(found))
    }

    pub(super) fn open_directly(&self, full: &Path, mode: Mode) -> Option<Node> {
        let real = (!mode.changes()).then(|| self.plain(full)).flatten()?;
        // Merely opening a device can have an effect.
        if mode.folder || !real.symlink_metadata().ok()?.is_file() {
            return files::stat_linkless(&real)?.is_dir().then_some(Node::Folder(real));
        }
        let file = files::open_linkless(&real)?;
        let found = file.metadata().ok()?;
        if !found.is_file() || found.nlink() > 1 || is_link(found.mode()) {
            return None;
        }
        Some(Node::File(Arc::new(OpenFile {
            file,
            readable: true,
            writable: false,
            discards: false,
            private: false,
            quota: self.quota.clone(),
            _slot: self.quota.free_slot()?,
        })))
    }

    /// The path, if the guest may read it and would find the real file there, provided that it has no link.
    fn plain(&self, full: &Path) -> Option<PathBuf> {
        if full.components().any(|part| part == Component::ParentDir) {
            return None;
        }
        let path = files::normalize(full);
        let is_plain = !self.rules.is_private(&path)
            && self.committed(&path).is_none()
            && self.rules.read(&path, &path).is_ok()
            && self.layer.as_ref().is_none_or(|layer| layer.has_nothing_at(&path));
        is_plain.then_some(path)
    }
}
