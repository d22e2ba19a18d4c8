//! Files that a script runs, rather than reads.

use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use cap_std::fs::MetadataExt;
use nix::errno::Errno;

use super::layer::Side;
use super::{Filesystem, Mode, Node, Place};
use crate::refusals::lacking;
use hookcell_core::grant::{Pins, Refusal, Refused, Remedy};
use hookcell_core::{digest, files};

const MAX_SCRIPT_BYTES: u64 = 16 << 20;

impl Filesystem {
    /// Reads a script. With `pins`, the project supplies only those bytes, and the hook's own folders none.
    pub fn load(&self, cwd: &Path, path: &str, pins: Option<&Pins>) -> io::Result<Vec<u8>> {
        self.for_code().load_pinned(cwd, path, pins).inspect_err(|_| self.refuse_uncommitted(cwd, path))
    }

    /// As [`load`](Self::load), for an interpreter that only checks the syntax.
    pub fn read_unrun(&self, cwd: &Path, path: &str) -> io::Result<Vec<u8>> {
        read(self.open_at(cwd, path, true, Mode::READ)?)
    }

    fn refuse_uncommitted(&self, cwd: &Path, path: &str) {
        let place = Place::at(files::normalize(&cwd.join(path)));
        if self.for_code().committed(&place.real).is_some_and(|copy| !copy.exists()) && place.real.is_file() {
            self.refusals.add(Refusal::of(Refused::Code(self.shown(&place))).which("is not in the commit"));
        }
    }

    fn load_pinned(&self, cwd: &Path, path: &str, pins: Option<&Pins>) -> io::Result<Vec<u8>> {
        let Some(pins) = pins else { return read(self.open_code(cwd, path)?) };
        let place = self.locate(cwd, path, true)?;
        let written_by_hook = self.rules.is_private(&place.real)
            || (self.side(&place) == Side::Copy && place.real.symlink_metadata().is_err());
        if written_by_hook {
            return Err(self.refuse_kind(&place, "it wrote itself, and so cannot run with its grants"));
        }
        let place = self.stored(&place);
        let code = read(self.open_real(&place, Mode::READ)?)?;
        let sha256 = digest::sha256(&code);
        let is_pinned = |(path, pin): (&String, &String)| {
            *pin == sha256 && files::real_path(Path::new(path)) == place.real
        };
        if self.rules.is_supplied(&place.real) && !pins.iter().any(is_pinned) {
            let refusal = Refusal::of(Refused::Code(self.shown(&place))).which("no approval covers");
            self.refusals
                .add(refusal.unless(Remedy::Pin(self.rules.in_tree(&place.real).display().to_string())));
            return Err(Errno::EACCES.into());
        }
        Ok(code)
    }

    /// What another hook has put in the layer, as a file or as a link, does not get this one's jail.
    fn open_code(&self, cwd: &Path, path: &str) -> io::Result<Node> {
        if !self.has_jail {
            return self.open_at(cwd, path, true, Mode::READ);
        }
        let place = self.without_layer().locate(cwd, path, true)?;
        let is_shared =
            self.rules.private.as_ref().is_some_and(|private| place.real.starts_with(&private.layer));
        if self.own_copy(&place.real).is_some() {
            self.open(&place, Mode::READ)
        } else if is_shared || (self.side(&place) == Side::Copy && !place.real.is_file()) {
            Err(self.refuse_kind(&place, "another call may have written, and so cannot run with the jail"))
        } else {
            self.open_real(&self.stored(&place), Mode::READ)
        }
    }

    /// The first line of a script, for the name of its interpreter.
    pub fn first_line(&self, cwd: &Path, path: &str) -> io::Result<Vec<u8>> {
        first_line(self.for_code().open_code(cwd, path).inspect_err(|_| self.refuse_uncommitted(cwd, path))?)
    }

    /// The permission bits. A guest cannot set any, so a file that it wrote is executable if it names an interpreter.
    pub fn mode(&self, cwd: &Path, path: &str) -> io::Result<u32> {
        if let Some(found) = self.stat_directly(&self.full_path(cwd, path)?) {
            return Ok(found.mode() & 0o7777);
        }
        let place = self.locate(cwd, path, true)?;
        let metadata = self.stat(&place)?;
        if !self.rules.is_private(&place.real) && self.side(&place) != Side::Copy {
            return Ok(metadata.mode() & 0o7777);
        }
        let is_executable =
            metadata.is_dir() || first_line(self.open(&place, Mode::READ)?)?.starts_with(b"#!");
        Ok(if is_executable { 0o755 } else { 0o644 })
    }
}

fn first_line(node: Node) -> io::Result<Vec<u8>> {
    let Node::File(open) = node else { return Err(Errno::EISDIR.into()) };
    let mut start = vec![0; 512];
    let count = open.file.read_at(&mut start, 0)?;
    start.truncate(memchr::memchr(b'\n', &start[..count]).unwrap_or(count));
    Ok(start)
}

fn read(node: Node) -> io::Result<Vec<u8>> {
    let Node::File(open) = node else { return Err(Errno::EISDIR.into()) };
    files::read_limited(open.file.try_clone()?, MAX_SCRIPT_BYTES).inspect_err(|error| {
        if error.kind() == io::ErrorKind::FileTooLarge {
            open.quota.refusals.add(lacking(format!("a script of more than {} MiB", MAX_SCRIPT_BYTES >> 20)));
        }
    })
}
