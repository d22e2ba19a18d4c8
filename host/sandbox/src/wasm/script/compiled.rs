//! Compiled scripts, kept by the digest of their source.
//!
//! No guest supplies what is kept. A fresh instance of the same interpreter makes it from the source
//! alone: it runs none of that, and sees no file, variable or event.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use hookcell_core::run::End;
use hookcell_core::{digest, files};

use super::input::Input;
use super::output::Printed;
use super::{Command, Process};
use crate::view::Filesystem;
use crate::wasm::output::Capture;

/// What an interpreter is started as, in order to compile. No command is routed to this name.
const COMPILER: &str = "hookcell-compile";

const MAX_ENTRY_BYTES: usize = 8 << 20;
const MAX_FOLDER_BYTES: u64 = 128 << 20;
/// Each takes an instance, so a script with many modules has them kept over several calls.
const MAX_COMPILED_IN_A_CALL: usize = 8;

impl Process {
    /// `None` if the interpreter must compile it for itself.
    pub(super) async fn compiled(&self, source: Vec<u8>, how: String, files: Filesystem) -> Option<Vec<u8>> {
        let entry = self.entry_for(&source, &how)?;
        let compiled = match entry.read() {
            Some(compiled) => compiled,
            None => {
                let before = self.family.compiled.fetch_add(1, Ordering::Relaxed);
                if before >= MAX_COMPILED_IN_A_CALL {
                    return None;
                }
                entry.prepare_folder(before == 0).ok()?;
                let compiled = self.compile(source, how, files.blind()).await?;
                // Without it, the next call only compiles again.
                let _ = entry.write(&compiled);
                compiled
            }
        };
        (!compiled.is_empty()).then_some(compiled)
    }

    /// With the project in its name, no hook can tell by the time taken what another project has.
    fn entry_for(&self, source: &[u8], how: &str) -> Option<Entry> {
        let folder = self.family.sandbox.cache_folder.as_ref()?.join("scripts-v1");
        let project = self.family.cell.files.project().display();
        let name =
            digest::sha256(format!("{}{}{project}\0{how}", self.runtime.sha256, digest::sha256(source)));
        Some(Entry { folder, name })
    }

    async fn compile(&self, source: Vec<u8>, how: String, files: Filesystem) -> Option<Vec<u8>> {
        let _seat = self.family.seat().ok()?;
        let command = Command { argv: vec![COMPILER.to_owned(), how], env: Vec::new(), cwd: "/".to_owned() };
        let (stdout, refusals) = (Capture::new(MAX_ENTRY_BYTES), files.refusals.clone());
        let printed = Printed::Kept([stdout.clone(), Capture::new(0)]);
        let compiler =
            Self::new(self.family.clone(), self.runtime.clone(), command, Input::whole(source), printed);
        let run = compiler.run(files).await;
        // One that ran short of memory may do better next time.
        (matches!(run.end, End::Exited(0)) && refusals.take().is_empty()).then(|| stdout.take())
    }
}

/// The compiled code, followed by a CRC-32 of the name and the code. That catches damage.
/// Against tampering, the guard is that the folder is private and outside every grant.
struct Entry {
    folder: PathBuf,
    name: String,
}

impl Entry {
    fn read(&self) -> Option<Vec<u8>> {
        let file = files::open_ambient(&self.folder.join(&self.name)).ok()?;
        file.metadata().ok().filter(|found| files::is_ours(found) && found.mode() & 0o022 == 0)?;
        let mut bytes = files::read_limited(file, MAX_ENTRY_BYTES as u64 + 4).ok()?;
        let stored = bytes.split_off(bytes.len().checked_sub(4)?);
        (stored == self.checksum(&bytes)).then_some(bytes)
    }

    fn prepare_folder(&self, prunes: bool) -> io::Result<()> {
        self.folder.parent().into_iter().chain([Path::new(&self.folder)]).try_for_each(files::private_dir)?;
        if prunes {
            files::prune(&self.folder, MAX_FOLDER_BYTES);
        }
        Ok(())
    }

    fn write(&self, compiled: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        io::Write::write_all(&mut draft, &[compiled, &self.checksum(compiled)].concat())?;
        draft.persist(self.folder.join(&self.name))?;
        Ok(())
    }

    fn checksum(&self, compiled: &[u8]) -> [u8; 4] {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(self.name.as_bytes());
        checksum.update(compiled);
        checksum.finalize().to_le_bytes()
    }
}
