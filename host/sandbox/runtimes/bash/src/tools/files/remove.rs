//! `rm`, `rmdir` and `unlink`.

use std::fs;
use std::io::ErrorKind;

use super::{cannot, for_each, for_each_entry, join, kind_of, names, quoted};
use crate::io::files::{self, Kind};
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, failed, lacks};

pub async fn rm(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "f|force r|R|recursive d|dir v|verbose preserve-root")?;
    let operands = if args.has("f") { &args.operands } else { args.required()? };
    for_each(process, operands, |process, name| {
        let kind = match process.path(name).and_then(fs::symlink_metadata) {
            Err(error)
                if args.has("f")
                    && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(());
            }
            metadata => kind_of(&metadata.map_err(cannot("remove", name))?),
        };
        if kind == Kind::Folder && !args.has("r") && !args.has("d") {
            return Err(failed(format_args!("cannot remove '{name}': Is a directory")));
        }
        // Scripts count on this, as in `rm -rf "./$unset"`.
        if matches!(names::base(name), "." | ".." | "/") {
            return Err(failed(format_args!("refusing to remove '{name}'")));
        }
        if name.ends_with('/') && process.path(name.trim_end_matches('/'))?.is_symlink() {
            return Err(lacks("a link with a slash after it"));
        }
        remove(process, name, kind, args.has("r"), args.has("v"))
    })
    .await
}

pub fn remove(
    process: &mut Process,
    name: &str,
    kind: Kind,
    descends: bool,
    is_verbose: bool,
) -> Result<(), Stop> {
    let (path, cannot) = (process.path(name)?, cannot("remove", name));
    if kind == Kind::Folder && descends {
        for_each_entry(&path, |entry, kind| remove(process, &join(name, entry), kind, descends, is_verbose))?;
    }
    if kind == Kind::Folder { fs::remove_dir(path) } else { fs::remove_file(path) }.map_err(cannot)?;
    if is_verbose {
        process.out.push(format!(
            "removed {}{}\n",
            if kind == Kind::Folder { "directory " } else { "" },
            quoted(name)?
        ));
    }
    Ok(())
}

pub async fn rmdir(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "p|parents ignore-fail-on-non-empty")?;
    for_each(process, args.required()?, |process, mut name| {
        loop {
            if matches!(names::base(name), "." | "..") {
                return Err(failed(format_args!("failed to remove '{name}': Invalid argument")));
            }
            match process.path(name).and_then(fs::remove_dir) {
                Err(_) if args.has("ignore-fail-on-non-empty") && is_filled(process, name) => {
                    return Ok(());
                }
                removed => removed.map_err(cannot("remove", name))?,
            }
            if !args.has("p") || !name.trim_end_matches('/').contains('/') {
                return Ok(());
            }
            name = names::folder(name);
        }
    })
    .await
}

/// On WASI, the error for a folder that is not empty has no kind.
fn is_filled(process: &Process, name: &str) -> bool {
    let Ok(path) = process.path(name.trim_end_matches('/')) else { return false };
    !path.is_symlink() && files::entries(&path).is_ok_and(|entries| !entries.is_empty())
}

pub async fn unlink(process: &mut Process) -> Outcome {
    let [name] = &Args::parse(process, "")?.operands[..] else { return Err(failed("it takes one operand")) };
    process.path(name).and_then(fs::remove_file).map_err(cannot("unlink", name))?;
    Ok(0)
}
