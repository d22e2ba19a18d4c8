//! bashkit's filesystem on WASI's. The host decides what is there and where writes land.

use std::fs::{self, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use bashkit::{DirEntry, FileSystem, FileSystemExt, FileType, Metadata, Result, async_trait};

use crate::dispatch::Intent;
use crate::{code, lookup, system};

/// A path at which nothing is or can be made.
pub const NOWHERE: &str = "/dev/null/nothing";

/// bashkit reads files whole, so an endless device has to end somewhere.
const DEVICE_BYTES: usize = 8192;

/// The files that the host shows, and the common devices.
pub struct Files;

impl FileSystemExt for Files {}

#[async_trait]
impl FileSystem for Files {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        match device(path) {
            Some(content) => Ok(content),
            None if Intent::current() == Intent::Source => Ok(source(path)?),
            None => Ok(fs::read(real(path)?)?),
        }
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        Ok(write(path, content, File::options().write(true).truncate(true))?)
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        Ok(write(path, content, File::options().append(true))?)
    }

    async fn mkdir(&self, path: &Path, recursive: bool) -> Result<()> {
        Ok(fs::DirBuilder::new().recursive(recursive).create(real(path)?)?)
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        Ok(match fs::symlink_metadata(real(path)?)?.is_dir() {
            true if recursive => fs::remove_dir_all(path),
            true => fs::remove_dir(path),
            false => fs::remove_file(path),
        }?)
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        Ok(stat(path)?)
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let entries = fs::read_dir(path)?.flatten().filter_map(|entry| {
            let metadata = convert(&entry.path(), &entry.metadata().ok()?);
            Some(DirEntry { name: entry.file_name().to_string_lossy().into(), metadata })
        });
        Ok(entries.collect())
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(stat(path).is_ok())
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        Ok(fs::rename(real(from)?, real(to)?)?)
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        self.write_file(to, &self.read_file(from).await?).await
    }

    #[expect(deprecated, reason = "its successor for WASI is not stable")]
    async fn symlink(&self, target: &Path, link: &Path) -> Result<()> {
        Ok(fs::soft_link(target, real(link)?)?)
    }

    async fn lstat(&self, path: &Path) -> Result<Metadata> {
        match fs::symlink_metadata(real(path)?) {
            Ok(link) if link.is_symlink() => Ok(convert(path, &link)),
            _ => self.stat(path).await,
        }
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        Ok(fs::read_link(path)?)
    }

    /// WASI has no permissions to change.
    async fn chmod(&self, path: &Path, _mode: u32) -> Result<()> {
        self.stat(path).await.map(drop)
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        // A folder cannot be opened for writing, which WASI asks of this.
        if !path.is_dir() {
            File::options().write(true).open(path)?.set_modified(time)?;
        }
        Ok(())
    }
}

fn real(path: &Path) -> io::Result<&Path> {
    if path.starts_with(NOWHERE) { Err(io::Error::new(ErrorKind::NotFound, "not found")) } else { Ok(path) }
}

fn source(path: &Path) -> io::Result<Vec<u8>> {
    Intent::Data.set();
    code::load_sourced(&path.to_string_lossy()).map(String::into_bytes).map_err(|error| match error {
        system::Error::NotFound => ErrorKind::NotFound.into(),
        system::Error::Denied => ErrorKind::PermissionDenied.into(),
    })
}

fn device(path: &Path) -> Option<Vec<u8>> {
    match path.to_str()? {
        "/dev/null" => Some(Vec::new()),
        "/dev/zero" => Some(vec![0; DEVICE_BYTES]),
        "/dev/random" | "/dev/urandom" => {
            // The standard library seeds this keyed hash from WASI's random numbers.
            let keys = RandomState::new();
            Some((0..DEVICE_BYTES / 8).flat_map(|block| keys.hash_one(block).to_le_bytes()).collect())
        }
        _ => None,
    }
}

fn write(path: &Path, content: &[u8], options: &mut OpenOptions) -> io::Result<()> {
    match path.to_str() {
        Some("/dev/null") => Ok(()),
        Some("/dev/tty") => Err(io::Error::other("No such device or address")),
        _ => options.create(true).open(real(path)?)?.write_all(content),
    }
}

fn stat(path: &Path) -> io::Result<Metadata> {
    let text = path.to_string_lossy();
    let program = || Metadata { mode: 0o755, ..Metadata::default() };
    if Intent::current() == Intent::Lookup {
        let name = text.rsplit('/').next().unwrap_or_default();
        let is_there = match path.parent().is_some_and(lookup::is_projects) {
            true => lookup::is_executable(path),
            false => lookup::find(name).is_some_and(|found| found == text),
        };
        is_there.then(program).ok_or(ErrorKind::NotFound.into())
    } else if Intent::current() == Intent::Source {
        // `source name` is searching `PATH`, whose folders would each be reported as withheld.
        Err(ErrorKind::NotFound.into())
    } else if lookup::is_program(&text) {
        Ok(program())
    } else if device(path).is_some() {
        Ok(Metadata { mode: 0o666, ..Metadata::default() })
    } else if Intent::current() == Intent::Links {
        Ok(convert(path, &fs::symlink_metadata(real(path)?)?))
    } else {
        Ok(convert(path, &fs::metadata(real(path)?)?))
    }
}

fn convert(path: &Path, metadata: &fs::Metadata) -> Metadata {
    let (file_type, usual_mode) = match metadata.file_type() {
        kind if kind.is_dir() => (FileType::Directory, 0o755),
        kind if kind.is_symlink() => (FileType::Symlink, 0o777),
        _ => (FileType::File, 0o644),
    };
    let mode = system::mode(&path.to_string_lossy()).unwrap_or(usual_mode);
    let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
    Metadata { file_type, size: metadata.len(), mode, modified, created: modified }
}
