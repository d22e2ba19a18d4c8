//! Utilities for files and folders.

pub mod copy;
pub mod create;
pub mod find;
pub mod ls;
pub mod names;
pub mod remove;
pub mod resolve;
pub mod stat;

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use super::args::{failed, lacks};
use crate::io::describe;
use crate::io::files::{self, Kind};
use crate::process::{Outcome, Process, Stop};

/// Does something to each operand, and goes on after one that fails.
async fn for_each(
    process: &mut Process,
    operands: &[String],
    mut act: impl FnMut(&mut Process, &str) -> Result<(), Stop>,
) -> Outcome {
    let mut code = 0;
    for name in operands {
        match act(process, name) {
            Ok(()) => process.out.write("").await?,
            Err(Stop::Failed(message)) => {
                process.warn(message).await;
                code = process.failure;
            }
            Err(stop) => return Err(stop),
        }
    }
    Ok(code)
}

/// Does something to each entry of a folder, and goes on after one that fails.
fn for_each_entry(folder: &Path, mut act: impl FnMut(&str, Kind) -> Result<(), Stop>) -> Result<(), Stop> {
    let mut outcome = Ok(());
    for (name, kind) in files::entries(folder)? {
        match act(&name, kind) {
            failure @ Err(Stop::Failed(_)) => outcome = outcome.and(failure),
            other => other?,
        }
    }
    outcome
}

/// Words an error as `cannot remove 'name': reason`.
fn cannot<'a>(verb: &'a str, name: &'a str) -> impl Fn(io::Error) -> Stop + Copy + 'a {
    move |error| failed(format_args!("cannot {verb} '{name}': {}", describe(&error)))
}

/// A name as `-v` prints it.
fn quoted(name: &str) -> Result<String, Stop> {
    let is_plain = name.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'\'');
    if is_plain { Ok(format!("'{name}'")) } else { Err(lacks("a name that has to be escaped")) }
}

fn metadata(path: &Path, follows_links: bool) -> io::Result<Metadata> {
    if follows_links { fs::metadata(path) } else { fs::symlink_metadata(path) }
}

fn kind_of(metadata: &Metadata) -> Kind {
    match metadata.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_symlink() => Kind::Link,
        _ => Kind::Other,
    }
}

/// Refuses a device or descriptor, of which the disk knows nothing.
fn on_disk(process: &Process, name: &str) -> Result<(), Stop> {
    match process.heritage.descriptors.special(name) {
        Some(_) => Err(lacks(format_args!("`{name}` as a file"))),
        None => Ok(()),
    }
}

/// The name of an entry of a folder.
fn join(folder: &str, entry: &str) -> String {
    format!("{}/{entry}", folder.strip_suffix('/').unwrap_or(folder))
}

#[expect(deprecated, reason = "WASI has no other stable way")]
fn make_link(target: &Path, path: &Path) -> io::Result<()> {
    fs::soft_link(target, path)
}
