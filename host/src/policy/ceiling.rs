//! Opening an untrusted repository's own settings and code.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::config::{Places, Source};
use crate::files;

/// Opens a file that `source` names, if it really is in the project or in the source's plugin.
pub(crate) fn open_under_ceiling(path: &Path, source: &Source, places: &Places) -> io::Result<File> {
    let real = path.canonicalize()?;
    let in_plugin = source.plugin.as_ref().is_some_and(|plugin| real.starts_with(&plugin.root));
    if !(in_plugin || places.is_repository_file(&real)) {
        return Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            "it is outside the project; move it inside",
        ));
    }
    files::open_real(&real, cap_std::fs::OpenOptions::new().read(true))
}
