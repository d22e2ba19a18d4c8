//! The first release gave each hook a layer. This moves those of one source into the one that they now share.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hookcell_core::files;

use super::layer::{COPIES, DELETIONS, Layer};

/// What is left of a hook's layer afterwards: the copies that were not the newest.
const SUPERSEDED: &str = "superseded";

/// `hooks` are the private folders of the hooks that share the layer in `shared`. If this is cut short, the next call goes on.
pub fn merge_layers(hooks: &[PathBuf], shared: &Path) -> io::Result<()> {
    let unmerged = || hooks.iter().filter(|hook| hook.join(COPIES).exists());
    if unmerged().next().is_none() {
        return Ok(());
    }
    let layer = Layer::new(shared);
    [COPIES, DELETIONS].iter().try_for_each(|name| files::private_dir(&shared.join(name)))?;
    let lock = File::open(shared)?;
    lock.lock()?;

    for hook in unmerged() {
        for marker in hook.join(DELETIONS).read_dir().into_iter().flatten() {
            let marker = marker?;
            move_if_newer(&marker.path(), &shared.join(DELETIONS).join(marker.file_name()))?;
        }
    }
    for hook in unmerged() {
        merge(&hook.join(COPIES), &layer)?;
        let left = tempfile::Builder::new().prefix(SUPERSEDED).tempdir_in(hook)?.keep();
        fs::rename(hook.join(COPIES), left)?;
    }
    Ok(())
}

fn merge(copies: &Path, layer: &Layer) -> io::Result<()> {
    let mut pending = vec![PathBuf::from("/")];
    while let Some(folder) = pending.pop() {
        for entry in copies.join(folder.strip_prefix("/").unwrap_or(&folder)).read_dir()? {
            let entry = entry?;
            let (real, ours) = (folder.join(entry.file_name()), entry.metadata()?);
            let (target, now) = (layer.copy_of(&real).real, real.symlink_metadata().ok());
            let is_deleted = layer
                .marker_of(&real)
                .real
                .metadata()
                .is_ok_and(|marker| modified(&marker) > modified(&ours));
            // Moving a copy makes it look new, so one that the real file has overtaken stays behind.
            let is_stale = now
                .as_ref()
                .is_some_and(|now| (now.ctime(), now.ctime_nsec()) > (ours.ctime(), ours.ctime_nsec()));
            if ours.is_dir() && !target.is_file() {
                files::private_dir(&target)?;
                pending.push(real);
            } else if ours.is_file() && !target.is_dir() && !is_stale && !is_deleted {
                layer.note_original(&real, now.is_some())?;
                move_if_newer(&entry.path(), &target)?;
            }
        }
    }
    Ok(())
}

fn modified(metadata: &Metadata) -> (i64, i64) {
    (metadata.mtime(), metadata.mtime_nsec())
}

/// The older of the two ends up at or beside `from`.
fn move_if_newer(from: &Path, to: &Path) -> io::Result<()> {
    let Ok(other) = to.metadata() else { return fs::rename(from, to) };
    if modified(&other) >= modified(&from.metadata()?) {
        return Ok(());
    }
    let aside = from.with_added_extension(SUPERSEDED);
    fs::rename(to, &aside)?;
    fs::rename(from, to)?;
    fs::rename(aside, from)
}
