//! Files that pass between a tool in the jail and its hook.
//!
//! What a tool wrote privately is written once more, through the hook's own view. So the grant
//! decides, as it does for the hook, which changes are real and which stay in its layer.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use cap_std::fs::OpenOptions;
use hookcell_core::files;

use crate::jail::Overlay;
use crate::view::{Filesystem, Place};

/// More new files than this are a build's output. They last for the call, and only tools see them.
const MAX_NEW_FILES: usize = 64;
const MAX_NEW_BYTES: u64 = 4 << 20;

const OPAQUE: &str = "user.overlay.opaque";

/// A file of the layer's, and the copy of it that a tool was given.
pub(super) struct Loan {
    real: PathBuf,
    copy: PathBuf,
}

fn is_cache(path: &Path) -> bool {
    let is_named =
        |name: &str| name.starts_with(['.', '_']) && name.contains("cache") || name == "node_modules";
    path.iter().any(|name| is_named(&name.to_string_lossy()))
}

pub(super) fn report_unwritten(files: &Filesystem, real: &Path) {
    if !is_cache(files.rules().relative(real)) {
        let _ = files.check_write(&Place::at(real.to_owned()), false);
    }
}

/// A tool sees no layer. So an argument that names a file which this call has made there becomes a copy in `tmp`.
pub(super) fn lend(files: &Filesystem, args: &mut [String], cwd: &Path, tmp: &Path) -> Vec<Loan> {
    let lend = |arg: &mut String| {
        let start = if arg.starts_with('-') { arg.find('=')? + 1 } else { 0 };
        let real = files::real_path(&cwd.join(&arg[start..]));
        let own = files.own_copy(&real).filter(|_| real.symlink_metadata().is_err())?;
        let folder = cap_std::fs::Dir::open_ambient_dir(tmp, cap_std::ambient_authority()).ok()?;
        let copy = tempfile::tempdir_in(tmp).ok()?.keep().join(real.file_name()?);
        let mut target = folder
            .open_with(copy.strip_prefix(tmp).ok()?, OpenOptions::new().write(true).create_new(true))
            .ok()?;
        io::copy(&mut files::open_real(&own, OpenOptions::new().read(true)).ok()?, &mut target).ok()?;
        arg.replace_range(start.., copy.to_str()?);
        Some(Loan { real, copy })
    };
    args.iter_mut().filter_map(lend).collect()
}

pub(super) fn take_back(files: &Filesystem, lent: &[Loan]) {
    lent.iter().for_each(|Loan { real, copy }| put(files, copy, real));
}

/// A failure is in the refusals, if it is the grant's or the machine's.
fn put(files: &Filesystem, from: &Path, real: &Path) {
    let put = || {
        let missing = Vec::from_iter(real.ancestors().skip(1).take_while(|folder| !folder.exists()));
        for folder in missing.into_iter().rev() {
            let _ = files.create_folder(&Place::at(folder.to_owned()));
        }
        files.put(&Place::at(real.to_owned()), &files::open_real(from, OpenOptions::new().read(true))?)
    };
    let _ = files.refusals.watch(false, put);
}

/// A time as files have it.
pub(super) type Time = (i64, i64);

fn changed(found: &Metadata) -> Time {
    (found.ctime(), found.ctime_nsec())
}

/// By the clock of the disk that has `folder`.
pub(super) fn now(folder: &Path) -> Time {
    tempfile::tempfile_in(folder)
        .and_then(|file| file.metadata())
        .map(|found| changed(&found))
        .unwrap_or_default()
}

/// For the changes of a tool that `began` then.
pub(super) fn from_overlay(files: &Filesystem, Overlay { project, upper, .. }: &Overlay, began: Time) {
    let (mut pending, mut new) = (vec![PathBuf::new()], Vec::new());
    while let Some(folder) = pending.pop() {
        for entry in upper.join(&folder).read_dir().into_iter().flatten().flatten() {
            let (name, Ok(found)) = (folder.join(entry.file_name()), entry.metadata()) else { continue };
            let (copy, real) = (entry.path(), project.join(&name));
            let before = real.symlink_metadata().ok();
            let is_granted = files.may_write(&Place::at(real.clone()), found.is_dir()).is_ok();
            if found.is_dir() {
                // The overlay marks a folder that was deleted and made again.
                if changed(&found) >= began && rustix::fs::lgetxattr(&copy, OPAQUE, &mut [0; 1]).is_ok() {
                    delete(files, &real, &copy);
                    is_granted.then(|| rustix::fs::lremovexattr(&copy, OPAQUE));
                }
                pending.push(name);
            } else if before.as_ref().is_some_and(|before| changed(before) > changed(&found)) {
                // The real file has changed since, and the later change counts.
                let _ = std::fs::remove_file(copy);
            } else if changed(&found) < began || (is_cache(&name) && !is_granted) {
                continue;
            } else if found.file_type().is_char_device() {
                // It marks a deletion with a device.
                delete(files, &real, &copy);
                is_granted.then(|| std::fs::remove_file(copy));
            } else if !found.is_file() {
                is_granted.then(|| files.refuse_link());
            } else if is_granted {
                put(files, &copy, &real);
                let _ = std::fs::remove_file(copy);
            } else if before.is_none() || !files.is_tracked(&real) {
                new.extend(files.is_layered().then_some((copy, real, found.len())));
            } else if files.is_layered() {
                put(files, &copy, &real);
            } else {
                report_unwritten(files, &real);
            }
        }
    }
    if new.len() <= MAX_NEW_FILES && new.iter().map(|(.., bytes)| bytes).sum::<u64>() <= MAX_NEW_BYTES {
        new.iter().for_each(|(copy, real, _)| put(files, copy, real));
    }
}

/// Deletes what is at or below `real`, but for what the tool has put in its place at or below `copy`.
fn delete(files: &Filesystem, real: &Path, copy: &Path) {
    let mut found = vec![(real.to_owned(), copy.to_owned())];
    let mut next = 0;
    while let Some((real, copy)) = found.get(next).cloned() {
        let entries = real.read_dir().into_iter().filter(|_| !real.is_symlink()).flatten().flatten();
        found.extend(entries.map(|entry| (entry.path(), copy.join(entry.file_name()))));
        next += 1;
    }
    let is_gone = |copy: &Path| !copy.symlink_metadata().is_ok_and(|found| found.is_file() || found.is_dir());
    for (real, _) in found.into_iter().rev().filter(|(_, copy)| is_gone(copy)) {
        let (is_folder, place) = (real.is_dir() && !real.is_symlink(), Place::at(real));
        if files.may_write(&place, false).is_ok() || (files.is_tracked(place.real()) && files.is_layered()) {
            let _ = files.refusals.watch(false, || files.remove(&place, is_folder));
        } else if files.is_tracked(place.real()) {
            report_unwritten(files, place.real());
        }
    }
}
