//! Opening a repository's own settings and code under the read ceiling.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use super::Source;
use crate::files;
use crate::lists::LOCAL_SETTINGS;
use crate::places::Places;

const MAX_BYTES: u64 = 16 << 20;
const MAX_UNTRUSTED_BYTES: u64 = 1 << 20;

/// The whole of `source`'s own file.
pub fn read_source(source: &Source, places: &Places) -> io::Result<Vec<u8>> {
    let limit = if source.untrusted { MAX_UNTRUSTED_BYTES } else { MAX_BYTES };
    files::read_limited(open_named_by(source, &source.path, places)?, limit)
}

/// Opens a file that `source` names. If the source is untrusted, the file must really
/// be in the project or in the source's plugin, and be no secret.
pub fn open_named_by(source: &Source, path: &Path, places: &Places) -> io::Result<File> {
    if !source.untrusted {
        return files::open_ambient(path);
    }
    let refuse = |why: &str| Err(io::Error::new(io::ErrorKind::PermissionDenied, why));
    let real = files::real_path(path);
    let in_plugin = source.plugin.as_ref().and_then(|plugin| real.strip_prefix(&plugin.root).ok());
    let folders = [&places.supplier().project, &places.project]
        .into_iter()
        .chain(source.within.iter().filter(|_| path == source.path));
    let mut in_folder = folders.filter_map(|folder| {
        let is_users = |own: &Path| real.starts_with(own) && own.starts_with(folder);
        real.strip_prefix(folder).ok().filter(|_| !places.own_folders().any(is_users))
    });
    let Some(relative) = in_plugin.or_else(|| in_folder.next()) else {
        return refuse(
            "it is outside the project, where an untrusted repository cannot read; move it inside",
        );
    };
    if places.names().is_secret(relative)
        && !(path == source.path && path == real && real.ends_with(LOCAL_SETTINGS))
    {
        return refuse("it is on the secret list, which an untrusted repository cannot read; rename it");
    }
    let file = files::open_real(&real, cap_std::fs::OpenOptions::new().read(true))?;
    let metadata = file.metadata()?;
    // Cargo hard-links what it builds, and WebAssembly only ever goes to the sandbox.
    let mut magic = [0; 4];
    let mut is_wasm = || file.read_exact_at(&mut magic, 0).is_ok() && magic == *b"\0asm";
    if metadata.is_file() && metadata.nlink() > 1 && !is_wasm() {
        return refuse("it is a hard link, so it may be any file; make it a copy");
    }
    Ok(file)
}
