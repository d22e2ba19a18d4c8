//! An open regular file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use rustix::buffer::spare_capacity;

use super::CHUNK;
use super::quota::{Quota, Slot};

/// Regular files never make a caller wait for another process, so their
/// operations run in place, a bounded piece at a time.
pub struct OpenFile {
    pub file: File,
    pub readable: bool,
    pub writable: bool,
    /// Whether it is `/dev/null`, where writes cost no quota.
    pub discards: bool,
    pub private: bool,
    pub quota: Arc<Quota>,
    pub _slot: Slot,
}

impl OpenFile {
    pub fn read_at(&self, length: usize, offset: u64) -> io::Result<Vec<u8>> {
        self.readable.then_some(()).ok_or(Errno::EBADF)?;
        let mut bytes = Vec::with_capacity(length.min(4 * CHUNK));
        rustix::io::pread(&self.file, spare_capacity(&mut bytes), offset)?;
        Ok(bytes)
    }

    /// With no `offset`, at the end, in one piece even if other processes append too.
    pub fn write_at(&self, bytes: &[u8], offset: Option<u64>) -> io::Result<()> {
        if self.discards {
            return Ok(());
        }
        let length = self.writable_length()?;
        self.quota
            .add_bytes(offset.unwrap_or(length).saturating_add(bytes.len() as u64).saturating_sub(length))?;
        fcntl(
            &self.file,
            FcntlArg::F_SETFL(if offset.is_some() { OFlag::empty() } else { OFlag::O_APPEND }),
        )?;
        self.quota.refusals.watch(true, || match offset {
            Some(offset) => self.file.write_all_at(bytes, offset),
            None => io::Write::write_all(&mut &self.file, bytes),
        })
    }

    pub fn set_len(&self, new: u64) -> io::Result<()> {
        let old = self.writable_length()?;
        self.quota.add_bytes(new.saturating_sub(old))?;
        self.quota.refusals.watch(true, || self.file.set_len(new))?;
        self.quota.refund(if self.private { old.saturating_sub(new) } else { 0 }, 0);
        Ok(())
    }

    pub fn writable_length(&self) -> io::Result<u64> {
        self.writable.then_some(()).ok_or(Errno::EBADF)?;
        Ok(self.file.metadata()?.len())
    }
}
