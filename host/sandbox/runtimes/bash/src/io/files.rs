//! Paths and folders. The host decides what is there, and where writes land.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use crate::system;
pub use crate::system::Kind;

pub fn not_found() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "No such file or directory")
}

pub fn error(error: system::Error) -> io::Error {
    match error {
        system::Error::NotFound => not_found(),
        system::Error::Denied => io::Error::new(io::ErrorKind::PermissionDenied, "Permission denied"),
    }
}

/// The absolute path of an operand. An empty one is no file, and not the working directory.
pub fn path(cwd: &Path, name: &str) -> io::Result<PathBuf> {
    let path = cwd.join(name);
    match name {
        "" => Err(not_found()),
        _ if name.ends_with('/') && path.components().as_path().is_file() => {
            Err(io::Error::new(io::ErrorKind::NotADirectory, "Not a directory"))
        }
        _ => Ok(path),
    }
}

/// What is in a folder, in the disk's order, without `.` and `..`.
pub fn entries(folder: &Path) -> io::Result<Vec<(String, Kind)>> {
    system::entries(&folder.to_string_lossy()).map_err(error)
}

/// The permission bits, which WASI's metadata lacks.
pub fn mode(path: &Path) -> Option<u32> {
    system::mode(&path.to_string_lossy())
}

thread_local! {
    /// Where a script has meant to set a mode, which WASI cannot. `/` stands for everywhere.
    static UNSET_MODES: RefCell<BTreeSet<PathBuf>> = const { RefCell::new(BTreeSet::new()) };
}

pub fn note_unset_mode(path: PathBuf) {
    UNSET_MODES.with_borrow_mut(|paths| paths.insert(path));
}

/// As [`mode`], unless the real file would have another by now.
pub fn exact_mode(path: &Path) -> Option<u32> {
    mode(path)
        .filter(|_| UNSET_MODES.with_borrow(|paths| !paths.contains(path) && !paths.contains(Path::new("/"))))
}
