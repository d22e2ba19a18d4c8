//! A guest's stdout or stderr, kept in memory up to a limit.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use hookcell_core::lock;

use crate::view::CHUNK;

#[derive(Debug, thiserror::Error)]
#[error("too much output")]
pub(super) struct TooMuchOutput;

#[derive(Clone)]
pub(super) struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    limit: usize,
}

impl Capture {
    pub fn new(limit: usize) -> Self {
        Self { bytes: Arc::default(), limit }
    }

    pub fn satisfies(&self, test: impl FnOnce(&[u8]) -> bool) -> bool {
        test(&lock(&self.bytes))
    }

    pub fn replace(&self, bytes: Vec<u8>) {
        *lock(&self.bytes) = bytes;
    }

    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.bytes))
    }
}

impl OutputStream for Capture {
    fn write(&mut self, chunk: Bytes) -> StreamResult<()> {
        let mut bytes = lock(&self.bytes);
        if bytes.len() + chunk.len() > self.limit {
            return Err(StreamError::Trap(TooMuchOutput.into()));
        }
        bytes.extend_from_slice(&chunk);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(CHUNK)
    }
}

#[async_trait::async_trait]
impl Pollable for Capture {
    async fn ready(&mut self) {}
}

impl IsTerminal for Capture {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Capture {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        // Only WASI 0.3 writes this way, and it is not linked.
        Box::new(tokio::io::sink())
    }
}
