//! Hooks of one source that do not share a layer. Natively one finds what the other wrote, so the user hears when it does not.

use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use hookcell_core::{digest, files, text};

use super::layer::Layer;
use super::{Filesystem, Folders, Place};

/// The ending of a folder beside the shared layer. It notes, for a path, another layer that has it.
const ELSEWHERE: &str = "elsewhere";
const MAX_NOTES_BYTES: u64 = 1 << 20;

impl Filesystem {
    /// For when a call has ended.
    pub(super) fn leave_word_of(&self, written: &[PathBuf]) {
        let Some(Folders { layer, shared, .. }) =
            self.rules.private.as_ref().filter(|it| it.layer != it.shared)
        else {
            return;
        };
        let (notes, mut has_new) = (shared.with_extension(ELSEWHERE), false);
        for note in written.iter().map(|real| note_for(shared, real)).filter(|note| !note.exists()) {
            // Without it, only a warning is lost.
            has_new |= files::private_dir(&notes)
                .and_then(|()| std::fs::write(note, layer.as_os_str().as_bytes()))
                .is_ok();
        }
        if has_new {
            files::prune(&notes, MAX_NOTES_BYTES);
        }
    }

    /// For a path that a script has looked for and not found.
    pub(super) fn miss(&self, place: &Place) {
        let (Some(ours), Some(Folders { layer, shared, .. })) = (&self.layer, &self.rules.private) else {
            return;
        };
        let noted = std::fs::read(note_for(shared, &place.real))
            .ok()
            .map(|bytes| std::ffi::OsString::from_vec(bytes).into());
        let has_it =
            |other: &PathBuf| other != layer && Layer::new(other).copy_of(&place.real).real.is_file();
        if noted.iter().chain([shared]).any(has_it) {
            let _ = ours.missed.set(place.real.clone());
        }
    }

    pub(super) fn word_of_missed(&self) -> Option<String> {
        let place = Place::at(self.layer.as_ref()?.missed.get()?.clone());
        // One that it went on to write is its own.
        (self.holder(&place).ok()?.real == place.real).then(|| {
            let path = text::quoted(&self.shown(&place));
            format!("it did not find {path}, which another hook wrote, since a hook with a grant shares no layer; grant both `read` and `write` of it")
        })
    }
}

fn note_for(shared: &Path, real: &Path) -> PathBuf {
    shared.with_extension(ELSEWHERE).join(digest::sha256(real.as_os_str().as_bytes()))
}
