//! The interpreters' compiled code that a package installs beside the program.
//!
//! It is native code, so it is used only where whoever could change it could as well change the program.

use std::fmt::Display;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Where a package has its runtimes, for a program in its `bin`.
pub fn folder_beside(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.with_file_name("share/hookcell/runtimes"))
}

pub(crate) fn file(folder: &Path, runtime: impl Display) -> PathBuf {
    folder.join(format!("{runtime}.cwasm"))
}

/// The compiled code in `folder`, if it is there and is as much the installer's as the running program is.
pub(crate) fn find(folder: &Path, runtime: impl Display) -> Option<PathBuf> {
    let (program, path) = (hookcell_core::os::own_program().ok()?, file(folder, runtime));
    let owner = program.metadata().ok()?;
    let is_as_safe = |part: Metadata| {
        !part.is_symlink() && part.uid() == owner.uid() && part.mode() & !owner.mode() & 0o022 == 0
    };
    let is_safe = folder_beside(&program)? == folder
        && path
            .ancestors()
            .take_while(|part| !program.starts_with(part))
            .all(|part| part.symlink_metadata().is_ok_and(is_as_safe));
    is_safe.then_some(path)
}
