//! What a hook keeps in its layer for a later call. A real interpreter in the jail sees none of that.

use std::path::{Path, PathBuf};

use hookcell_core::os::TMP;
use hookcell_core::text::{self, wildcard};

use super::quota::is_log;
use super::{Filesystem, Place};

/// The names that `mktemp` and its like make up, and what tools leave in `/tmp`.
const SCRATCH: &[&str] = &["tmp*", ".tmp*", "*cache*", "tsx-*", "bunx-*", "pytest-of-*"];

/// Whether a later call's answer may depend on a file at this path.
pub fn may_be_state(path: &Path) -> bool {
    !is_log(path)
        && !path.iter().any(|name| SCRATCH.iter().any(|pattern| wildcard(pattern, &name.to_string_lossy())))
}

impl Filesystem {
    fn is_state(&self, real: &Path) -> bool {
        let relative = self.rules.relative(real);
        may_be_state(relative.strip_prefix(TMP).unwrap_or(relative))
    }

    /// For a path that the guest has found in its layer.
    pub(super) fn note_found(&self, real: &Path) {
        let Some(layer) = self.layer.as_ref().filter(|layer| layer.state_found.get().is_none()) else {
            return;
        };
        if self.is_state(real) && !layer.has_written(real) && layer.copy_of(real).real.is_file() {
            let _ = layer.state_found.set(real.to_owned());
        }
    }

    /// A file that this call has found from an earlier one, has left for a later one, or could not have written in the jail.
    pub fn state_used(&self) -> Option<String> {
        let layer = self.layer.as_ref()?;
        let is_writable_in_jail = |real: &Path| {
            real.starts_with(self.rules.project()) || (real.starts_with(TMP) && !self.rules.is_in_home(real))
        };
        let left =
            || layer.written().into_iter().find(|real| self.is_state(real) || !is_writable_in_jail(real));
        Some(self.quoted(layer.state_found.get().cloned().or_else(left)?))
    }

    /// For when a script is about to run where it sees no layer.
    pub fn note_unseen_state(&self) {
        let Some(layer) = self.layer.as_ref().filter(|layer| layer.state_unseen.get().is_none()) else {
            return;
        };
        let mut pending = vec![PathBuf::from("/")];
        while let Some(folder) = pending.pop() {
            for entry in layer.copy_of(&folder).real.read_dir().into_iter().flatten().flatten() {
                let real = folder.join(entry.file_name());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    pending.push(real);
                } else if self.is_state(&real)
                    && !layer.has_written(&real)
                    && self.is_only_in_layer(&Place::at(real.clone()))
                {
                    let _ = layer.state_unseen.set(real);
                    return;
                }
            }
        }
    }

    pub(super) fn word_of_unseen_state(&self) -> Option<String> {
        let path = self.quoted(self.layer.as_ref()?.state_unseen.get()?.clone());
        Some(format!(
            "the real interpreter ran it in the jail, where it did not see private files such as {path}"
        ))
    }

    fn quoted(&self, real: PathBuf) -> String {
        text::quoted(&self.shown(&Place::at(real)))
    }
}
