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

pub fn not_a_folder() -> io::Error {
    io::Error::new(io::ErrorKind::NotADirectory, "Not a directory")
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
    if name.is_empty() {
        return Err(not_found());
    } else if name.ends_with('/') {
        let bare = path.components().as_path();
        if bare.is_file() {
            return Err(not_a_folder());
        } else if bare.is_symlink() && !bare.exists() {
            return Err(not_found());
        }
    }
    // The host would go up from anything, even from what is not there.
    for left in Path::new(name).ancestors().filter(|way| way.ends_with("..")).filter_map(Path::parent) {
        if !cwd.join(left).metadata()?.is_dir() {
            return Err(not_a_folder());
        }
    }
    Ok(path)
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
    static TEMPORARY: RefCell<BTreeSet<PathBuf>> = const { RefCell::new(BTreeSet::new()) };
}

/// For what `mktemp` has made.
pub fn note_temporary(path: PathBuf) {
    note_unset_mode(path.clone());
    TEMPORARY.with_borrow_mut(|paths| paths.insert(path));
}

/// Whether it is in something that `mktemp` has made, where nothing can be withheld.
pub fn is_temporary(path: &Path) -> bool {
    TEMPORARY.with_borrow(|paths| path.ancestors().any(|folder| paths.contains(folder)))
}

pub fn note_unset_mode(path: PathBuf) {
    UNSET_MODES.with_borrow_mut(|paths| paths.insert(path));
}

/// As [`mode`], unless the real file would have another by now.
pub fn exact_mode(path: &Path) -> Option<u32> {
    mode(path)
        .filter(|_| UNSET_MODES.with_borrow(|paths| !paths.contains(path) && !paths.contains(Path::new("/"))))
}
