//! WASI's streams over an open file.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use crate::view::{CHUNK, OpenFile};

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
