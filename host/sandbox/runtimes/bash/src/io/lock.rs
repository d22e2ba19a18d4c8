//! Locks on files. The host keeps other calls out, but cannot tell this one's tasks apart.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};

use super::files;
use crate::system;

thread_local! {
    /// Each path that is locked, and whether that is exclusive.
    static HELD: RefCell<Vec<(PathBuf, bool)>> = const { RefCell::new(Vec::new()) };
}

/// Ends when it is dropped.
pub struct Lock(PathBuf);

impl Lock {
    pub fn try_take(path: &Path, is_exclusive: bool) -> io::Result<Option<Self>> {
        HELD.with_borrow_mut(|held| {
            let is_free = match held.iter().find(|(known, _)| known == path) {
                Some((_, is_held_alone)) => !is_exclusive && !is_held_alone,
                None => system::lock(&path.to_string_lossy(), is_exclusive, Some(0)).map_err(files::error)?,
            };
            held.extend(is_free.then(|| (path.to_owned(), is_exclusive)));
            Ok(is_free.then(|| Self(path.to_owned())))
        })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        HELD.with_borrow_mut(|held| {
            if let Some(at) = held.iter().position(|(path, _)| *path == self.0) {
                held.swap_remove(at);
            }
            if !held.iter().any(|(path, _)| *path == self.0) {
                system::unlock(&self.0.to_string_lossy());
            }
        });
    }
}
