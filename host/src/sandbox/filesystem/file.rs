//! An open regular file, and streams over it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::quota::{Quota, Slot};
use crate::sandbox::output::CHUNK;

/// Regular files never make a caller wait for another process, so their
/// operations run in place, a bounded piece at a time.
pub(super) struct OpenFile {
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
        let mut bytes = vec![0; length.min(4 * CHUNK)];
        let count = self.file.read_at(&mut bytes, offset)?;
        bytes.truncate(count);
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
        match offset {
            Some(offset) => self.file.write_all_at(bytes, offset),
            None => io::Write::write_all(&mut &self.file, bytes),
        }
    }

    pub fn set_len(&self, new: u64) -> io::Result<()> {
        let old = self.writable_length()?;
        self.quota.add_bytes(new.saturating_sub(old))?;
        self.file.set_len(new)?;
        self.quota.refund(if self.private { old.saturating_sub(new) } else { 0 }, 0);
        Ok(())
    }

    pub fn writable_length(&self) -> io::Result<u64> {
        self.writable.then_some(()).ok_or(Errno::EBADF)?;
        Ok(self.file.metadata()?.len())
    }
}

pub(super) struct Cursor {
    pub file: Arc<OpenFile>,
    /// `None` appends.
    pub offset: Option<u64>,
}

impl Cursor {
    fn advance(&mut self, count: usize) {
        self.offset = self.offset.map(|offset| offset.saturating_add(count as u64));
    }
}

fn failed(error: io::Error) -> StreamError {
    StreamError::LastOperationFailed(error.into())
}

#[async_trait::async_trait]
impl Pollable for Cursor {
    async fn ready(&mut self) {}
}

impl InputStream for Cursor {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = self.file.read_at(size, self.offset.unwrap_or_default()).map_err(failed)?;
        self.advance(bytes.len());
        if bytes.is_empty() && size > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }
}

impl OutputStream for Cursor {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.file.write_at(&bytes, self.offset).map_err(failed)?;
        self.advance(bytes.len());
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(CHUNK)
    }
}
