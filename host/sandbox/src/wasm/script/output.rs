//! A process's stdout and stderr: kept until it ends, or piped to a parent that resumes it.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use bytes::{Bytes, BytesMut};
use hookcell_core::lock;
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::view::CHUNK;
use crate::wasm::output::Capture;

/// What Python and Node say of an import that failed.
const IMPORT_ERRORS: [&str; 3] = ["No module named", "Cannot find module", "Cannot find package"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone)]
pub(super) enum Printed {
    /// By [`Stream`].
    Kept([Capture; 2]),
    Piped(Pipe),
}

impl Printed {
    pub fn attach_to(&self, wasi: &mut WasiCtxBuilder) {
        match self {
            Self::Kept([stdout, stderr]) => wasi.stdout(stdout.clone()).stderr(stderr.clone()),
            Self::Piped(pipe) => {
                wasi.stdout(Writer(pipe.clone(), Stream::Stdout)).stderr(Writer(pipe.clone(), Stream::Stderr))
            }
        };
    }

    pub fn has_import_error(&self) -> bool {
        match self {
            Self::Kept([_, stderr]) => stderr.satisfies(is_import_error),
            Self::Piped(pipe) => lock(&pipe.0).has_import_error,
        }
    }

    /// Puts a program's output in the place of all that was printed. It is false if
    /// the parent has already taken something that the program did not print too.
    pub fn replace(&self, stdout: Vec<u8>, stderr: Vec<u8>) -> bool {
        match self {
            Self::Kept(kept) => {
                kept[Stream::Stdout as usize].replace(stdout);
                kept[Stream::Stderr as usize].replace(stderr);
                true
            }
            Self::Piped(pipe) => lock(&pipe.0).replace(&stdout, &stderr),
        }
    }
}

fn is_import_error(stderr: &[u8]) -> bool {
    IMPORT_ERRORS.iter().any(|error| memchr::memmem::find(stderr, error.as_bytes()).is_some())
}

/// Both streams, in the order that they were written. As for input, a writer that waits registers no waker.
#[derive(Clone, Default)]
pub(super) struct Pipe(Arc<Mutex<Queue>>);

#[derive(Default)]
struct Queue {
    pieces: VecDeque<(Stream, BytesMut)>,
    length: usize,
    /// The length and the checksum of what the parent has taken, by [`Stream`].
    taken: [(usize, crc32fast::Hasher); 2],
    has_import_error: bool,
}

impl Pipe {
    pub fn take(&self) -> Option<(Stream, Vec<u8>)> {
        let queue = &mut *lock(&self.0);
        let (stream, bytes) = queue.pieces.front_mut()?;
        let (stream, piece) = (*stream, bytes.split_to(bytes.len().min(CHUNK)));
        queue.pieces.pop_front_if(|(_, rest)| rest.is_empty());
        queue.length -= piece.len();
        let (length, checksum) = &mut queue.taken[stream as usize];
        *length += piece.len();
        checksum.update(&piece);
        Some((stream, piece.into()))
    }
}

impl Queue {
    fn push(&mut self, stream: Stream, bytes: &[u8]) {
        self.length += bytes.len();
        match self.pieces.back_mut() {
            Some((last, piece)) if *last == stream => piece.extend_from_slice(bytes),
            _ if bytes.is_empty() => {}
            _ => self.pieces.push_back((stream, bytes.into())),
        }
    }

    fn replace(&mut self, stdout: &[u8], stderr: &[u8]) -> bool {
        self.pieces.clear();
        self.length = 0;
        let mut follows_on = true;
        for (stream, bytes) in [(Stream::Stdout, stdout), (Stream::Stderr, stderr)] {
            let (length, checksum) = self.taken[stream as usize].clone();
            match bytes.split_at_checked(length) {
                Some((start, rest)) if crc32fast::hash(start) == checksum.finalize() => {
                    self.push(stream, rest)
                }
                _ => {
                    follows_on = false;
                    self.push(stream, bytes);
                }
            }
        }
        follows_on
    }

    fn is_full(&self) -> bool {
        self.length >= CHUNK
    }
}

#[derive(Clone)]
struct Writer(Pipe, Stream);

impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let mut queue = lock(&self.0.0);
        // Each stream may have been given leave for a chunk just before the other filled the pipe.
        if queue.length + bytes.len() > 3 * CHUNK {
            return Err(StreamError::trap("it wrote more than the pipe had room for"));
        }
        queue.has_import_error |= self.1 == Stream::Stderr && is_import_error(&bytes);
        queue.push(self.1, &bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(if lock(&self.0.0).is_full() { 0 } else { CHUNK })
    }
}

#[async_trait::async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {
        poll_fn(|_| if lock(&self.0.0).is_full() { Poll::Pending } else { Poll::Ready(()) }).await;
    }
}

impl IsTerminal for Writer {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Writer {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        // Only WASI 0.3 writes this way, and it is not linked.
        Box::new(tokio::io::sink())
    }
}
