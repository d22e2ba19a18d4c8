//! Compiled code on disk, named by the digest of its source.
//!
//! An entry is Wasmtime's artifact followed by a CRC-32 of the entry's name and
//! the artifact. Wasmtime would run damaged code without noticing; the checksum
//! catches that. Against tampering, the guard is that the folder is private.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use super::compiler::Artifact;
use super::format::Format;
use super::guest::Compiled;
use hookcell_core::files;

/// Past this size, the oldest entries make room.
const MAX_BYTES: u64 = 2 << 30;

/// Summing an interpreter takes longer than running it. So an entry past this size is summed
/// once for each time that it is written to, and its stamp is kept in a file with this extension.
const LARGE_BYTES: u64 = 2 << 20;
const CHECKED: &str = "checked";

pub(super) struct Cache {
    folder: PathBuf,
    /// Differs between engines whose code differs.
    engine: u64,
}

impl Cache {
    pub fn open(root: &Path, engine: &Engine) -> Result<Self, String> {
        let folder = root.join("compiled-v1");
        files::private_dir(root)
            .and_then(|()| files::private_dir(&folder))
            .map_err(|error| unusable(root, &error))?;
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Ok(Self { folder, engine: hasher.finish() })
    }

    /// `None` if the entry is missing or damaged.
    #[expect(unsafe_code)]
    pub fn get(&self, engine: &Engine, sha256: &str, format: Format) -> Option<Compiled> {
        let name = self.name(sha256);
        let path = self.folder.join(&name);
        path.metadata().ok().filter(|metadata| files::is_ours(metadata) && metadata.mode() & 0o022 == 0)?;
        // SAFETY: the folder is private to this user and outside every grant, so `put` wrote the entry.
        unsafe { load(engine, &path, &name, Some(&path.with_extension(CHECKED)), format) }
    }

    pub fn put(&self, sha256: &str, artifact: Artifact) -> Result<(), String> {
        let name = self.name(sha256);
        files::prune(&self.folder, MAX_BYTES);
        files::write_private(&self.folder.join(&name), &entry(&name, artifact))
            .map_err(|error| unusable(&self.folder, &error))
    }

    /// Waits until no other process is compiling this. The turn's file stays if it is not [ended](Turn::end).
    pub async fn turn(&self, sha256: &str) -> Option<Turn> {
        let path = self.turn_file(sha256);
        let file = fs::File::create(&path).ok()?;
        while let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Some(Turn { path, _lock: file })
    }

    /// Whether compiling this has been begun, and is still going on or was cut short.
    pub fn is_unfinished(&self, sha256: &str) -> bool {
        self.turn_file(sha256).exists()
    }

    fn turn_file(&self, sha256: &str) -> PathBuf {
        self.folder.join(self.name(sha256)).with_extension("lock")
    }

    /// Where the stamp of an entry in a folder that cannot be written to is kept.
    pub fn stamp_file(&self, sha256: &str) -> PathBuf {
        self.folder.join(sha256).with_extension(CHECKED)
    }

    pub fn has(&self, sha256: &str) -> bool {
        self.folder.join(self.name(sha256)).exists()
    }

    pub fn remove(&self, sha256: &str) {
        let path = self.folder.join(self.name(sha256));
        // What is left behind is pruned in time.
        let _ = [path.with_extension(CHECKED), path].map(fs::remove_file);
    }

    fn name(&self, sha256: &str) -> String {
        format!("{sha256}-{:016x}.cwasm", self.engine)
    }
}

pub(super) struct Turn {
    path: PathBuf,
    _lock: fs::File,
}

impl Turn {
    pub fn end(self) {
        // What is left behind is pruned in time.
        let _ = fs::remove_file(self.path);
    }
}

pub(super) fn entry(name: &str, artifact: Artifact) -> Vec<u8> {
    let (mut entry, mut checksum) = (artifact.into_bytes(), checksum_for(name));
    checksum.update(&entry);
    entry.extend(checksum.finalize().to_le_bytes());
    entry
}

/// `None` if the file is damaged, or its code is for another engine or processor.
///
/// # Safety
///
/// Only [`entry`] may have made what is in the file, and it may be replaced but never rewritten.
#[expect(unsafe_code)]
pub(super) unsafe fn load(
    engine: &Engine,
    path: &Path,
    name: &str,
    stamp_file: Option<&Path>,
    format: Format,
) -> Option<Compiled> {
    verify(path, name, stamp_file).ok().filter(|intact| *intact)?;
    // SAFETY: the caller vouches for its maker, and the checksum says that it is unchanged.
    let mapped = unsafe {
        match format {
            Format::Component => Component::deserialize_file(engine, path).map(Compiled::Component),
            Format::Module => Module::deserialize_file(engine, path).map(Compiled::Module),
        }
    };
    // SAFETY: as above.
    mapped.ok().or_else(|| unsafe { copied(engine, path, format) })
}

/// On a `noexec` mount no file can be mapped as code, but a copy in memory can.
///
/// # Safety
///
/// The file must be an entry as [`entry`] made it.
#[expect(unsafe_code)]
unsafe fn copied(engine: &Engine, entry: &Path, format: Format) -> Option<Compiled> {
    // SAFETY: the caller vouches for it.
    unsafe { Artifact::from_cache(fs::read(entry).ok()?) }.load(engine, format).ok()
}

fn unusable(folder: &Path, error: &io::Error) -> String {
    format!("{}: cannot keep compiled code here ({error}); set XDG_CACHE_HOME", folder.display())
}

fn checksum_for(name: &str) -> crc32fast::Hasher {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(name.as_bytes());
    checksum
}

fn verify(path: &Path, name: &str, stamp_file: Option<&Path>) -> io::Result<bool> {
    let mut file = &files::open_ambient(path)?;
    let metadata: fs::Metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok(false);
    }
    let stamp_file = stamp_file.filter(|_| metadata.len() > LARGE_BYTES);
    let stamp = || format!("{:?}", files::Stamp::from(&metadata));
    if stamp_file.is_some_and(|file| fs::read_to_string(file).is_ok_and(|kept| kept == stamp())) {
        return Ok(true);
    }
    let mut checksum = checksum_for(name);
    let mut artifact = file.take(metadata.len().saturating_sub(4));
    let mut buffer = vec![0; 64 << 10];
    while let count @ 1.. = artifact.read(&mut buffer)? {
        checksum.update(&buffer[..count]);
    }
    let mut stored = [0; 4];
    file.read_exact(&mut stored)?;
    let intact = stored == checksum.finalize().to_le_bytes();
    if let Some(file) = stamp_file.filter(|_| intact) {
        // Without it, the entry is only summed again.
        let _ = fs::write(file, stamp());
    }
    Ok(intact)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wasm::compiler::{Budget, Compiler};

    #[tokio::test]
    #[expect(unsafe_code)]
    async fn an_entry_loads_without_being_mapped() {
        let (folder, engine) = (tempfile::tempdir().unwrap(), crate::wasm::engine::new(None).unwrap());
        let artifact =
            Compiler::new(None, Budget::DEFAULT).compile(&engine, b"\0asm\x01\0\0\0"[..].into(), true).await;
        let cache = Cache::open(folder.path(), &engine).unwrap();
        cache.put("digest", artifact.unwrap()).unwrap();
        // SAFETY: `put` has just written it.
        let loaded = unsafe { copied(&engine, &cache.folder.join(cache.name("digest")), Format::Module) };
        assert!(matches!(loaded, Some(Compiled::Module(_))));
    }
}
