//! A process's stdin, which the programs that it spawns read on from.
//!
//! It is whole from the start, or a parent feeds it on demand. A reader that waits registers no
//! waker: it runs only while that parent resumes it, and the parent is who ends the wait.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use bytes::Bytes;
use hookcell_core::lock;
use wasmtime_wasi::cli::{IsTerminal, StdinStream};
use wasmtime_wasi::p2::{InputStream, Pollable, StreamError, StreamResult};

use crate::view::CHUNK;

/// How much of what was fed can be given again to a real interpreter.
const MAX_REPLAYED: usize = 8 << 20;

/// Clones share what is left.
#[derive(Clone, Default)]
pub(super) struct Input(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    unread: Bytes,
    is_closed: bool,
    want: Option<Want>,
    /// The answer to [`Want::Copy`].
    copy: Option<Bytes>,
    /// How many bytes it has been given.
    given: usize,
    past: Past,
}

/// All that an input has been given.
#[derive(Default)]
enum Past {
    #[default]
    Forgotten,
    Whole(Bytes),
    SoFar(Vec<u8>),
}

/// What a reader waits for.
#[derive(Clone, Copy)]
pub(super) enum Want {
    AtMost(usize),
    /// All that is left, which stays where it is.
    Copy,
}

impl Input {
    pub fn whole(bytes: impl Into<Bytes>) -> Self {
        let unread = bytes.into();
        let (given, past) = (unread.len(), Past::Whole(unread.clone()));
        Self(Arc::new(Mutex::new(State { unread, is_closed: true, given, past, ..State::default() })))
    }

    pub fn fed(may_be_replayed: bool) -> Self {
        let past = if may_be_replayed { Past::SoFar(Vec::new()) } else { Past::Forgotten };
        Self(Arc::new(Mutex::new(State { past, ..State::default() })))
    }

    pub fn take_want(&self) -> Option<Want> {
        lock(&self.0).want.take()
    }

    pub fn answer(&self, want: Want, bytes: Bytes) {
        let mut state = lock(&self.0);
        if let Want::Copy = want {
            state.copy = Some(bytes);
            return;
        }
        state.given += bytes.len();
        match &mut state.past {
            Past::SoFar(past) if past.len() + bytes.len() <= MAX_REPLAYED => past.extend_from_slice(&bytes),
            past => *past = Past::Forgotten,
        }
        state.is_closed = bytes.is_empty();
        state.unread = bytes;
    }

    /// How many bytes have been read.
    pub fn position(&self) -> usize {
        let state = lock(&self.0);
        state.given - state.unread.len()
    }

    /// What has been read since an earlier [`position`](Self::position), if that is still known.
    pub fn read_since(&self, earlier: usize) -> Option<Bytes> {
        let read = earlier..self.position();
        match &lock(&self.0).past {
            _ if read.is_empty() => Some(Bytes::new()),
            Past::Forgotten => None,
            Past::Whole(bytes) => Some(bytes.slice(read)),
            Past::SoFar(bytes) => Some(Bytes::copy_from_slice(&bytes[read])),
        }
    }

    /// What is left, which stays there.
    pub async fn rest(&self) -> Bytes {
        poll_fn(|_| {
            let mut state = lock(&self.0);
            match state.copy.take() {
                Some(copy) => Poll::Ready(joined(state.unread.clone(), copy)),
                None if state.is_closed => Poll::Ready(state.unread.clone()),
                None => {
                    state.want = Some(Want::Copy);
                    Poll::Pending
                }
            }
        })
        .await
    }

    async fn wait_for(&self, size: usize) {
        poll_fn(|_| {
            let mut state = lock(&self.0);
            if state.is_closed || !state.unread.is_empty() {
                return Poll::Ready(());
            }
            state.want.get_or_insert(Want::AtMost(size.clamp(1, CHUNK)));
            Poll::Pending
        })
        .await;
    }
}

pub(super) fn joined(first: Bytes, second: Bytes) -> Bytes {
    if first.is_empty() { second } else { [first, second].concat().into() }
}

#[async_trait::async_trait]
impl InputStream for Input {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let mut state = lock(&self.0);
        if state.unread.is_empty() && state.is_closed {
            return Err(StreamError::Closed);
        } else if state.unread.is_empty() && size > 0 {
            state.want = Some(Want::AtMost(size.min(CHUNK)));
        }
        let count = size.min(state.unread.len());
        Ok(state.unread.split_to(count))
    }

    /// The stock version waits before it tells how much is wanted.
    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        if size > 0 {
            self.wait_for(size).await;
        }
        self.read(size)
    }
}

#[async_trait::async_trait]
impl Pollable for Input {
    async fn ready(&mut self) {
        self.wait_for(1).await;
    }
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
