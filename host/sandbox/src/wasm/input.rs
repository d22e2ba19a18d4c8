//! A script's stdin, which its children read on from.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use hookcell_core::lock;
use wasmtime_wasi::cli::{IsTerminal, StdinStream};
use wasmtime_wasi::p2::{InputStream, Pollable, StreamError, StreamResult};

/// Clones share what is left.
#[derive(Clone)]
pub(super) struct Input(Arc<Mutex<Bytes>>);

impl Input {
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self(Arc::new(Mutex::new(bytes.into())))
    }

    /// What is left, which stays there.
    pub fn rest(&self) -> Bytes {
        lock(&self.0).clone()
    }
}

impl InputStream for Input {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let mut rest = lock(&self.0);
        let count = size.min(rest.len());
        if rest.is_empty() { Err(StreamError::Closed) } else { Ok(rest.split_to(count)) }
    }
}

#[async_trait::async_trait]
impl Pollable for Input {
    async fn ready(&mut self) {}
}

impl IsTerminal for Input {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdinStream for Input {
    fn p2_stream(&self) -> Box<dyn InputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn tokio::io::AsyncRead + Send + Sync> {
        // Only WASI 0.3 reads this way, and it is not linked.
        Box::new(tokio::io::empty())
    }
}
