//! What a descriptor stands for. Clones share a position, as duplicated descriptors do.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{CHUNK, Lock, pipe};
use crate::task;

#[derive(Clone)]
pub struct Stream(Rc<Inner>);

struct Inner {
    kind: Kind,
    /// What has been fetched, and not yet read.
    ahead: RefCell<VecDeque<u8>>,
}

enum Kind {
    Null,
    Zeros,
    Random,
    /// A here-document, which is all `ahead`.
    Text,
    Stdin,
    Stdout,
    Stderr,
    File {
        file: File,
        path: PathBuf,
        lock: Cell<Option<Lock>>,
    },
    Source(pipe::End),
    Sink(pipe::End),
}

impl Stream {
    fn new(kind: Kind) -> Self {
        Self(Rc::new(Inner { kind, ahead: RefCell::default() }))
    }

    pub(super) fn standard() -> [Self; 3] {
        [Kind::Stdin, Kind::Stdout, Kind::Stderr].map(Self::new)
    }

    pub fn null() -> Self {
        Self::new(Kind::Null)
    }

    pub(super) fn device(name: &str) -> Option<Self> {
        Some(Self::new(match name {
            "null" => Kind::Null,
            "zero" => Kind::Zeros,
            "random" | "urandom" => Kind::Random,
            _ => return None,
        }))
    }

    pub fn text(bytes: Vec<u8>) -> Self {
        Self(Rc::new(Inner { kind: Kind::Text, ahead: RefCell::new(bytes.into()) }))
    }

    pub(super) fn file(file: File, path: PathBuf) -> Self {
        Self::new(Kind::File { file, path, lock: Cell::new(None) })
    }

    /// The end to read from, and the end to write to.
    pub fn pipe() -> (Self, Self) {
        let (source, sink) = pipe::new();
        (Self::new(Kind::Source(source)), Self::new(Kind::Sink(sink)))
    }

    /// Its absolute path, if it is a regular file.
    pub fn path(&self) -> Option<&Path> {
        if let Kind::File { path, .. } = &self.0.kind { Some(path) } else { None }
    }

    pub fn is_device(&self) -> bool {
        matches!(self.0.kind, Kind::Null | Kind::Zeros | Kind::Random)
    }

    /// Gives it its file's lock, which then ends when it is closed.
    pub fn set_lock(&self, new: Option<Lock>) {
        if let Kind::File { lock, .. } = &self.0.kind {
            lock.set(new);
        }
    }

    async fn fetch(&self) -> io::Result<Vec<u8>> {
        fn some_of(source: impl Read) -> io::Result<Vec<u8>> {
            let mut bytes = Vec::with_capacity(CHUNK);
            source.take(CHUNK as u64).read_to_end(&mut bytes)?;
            Ok(bytes)
        }
        if self.is_device() {
            // Whoever reads an endless device would never let `timeout` look at the clock.
            task::pause().await;
        }
        match &self.0.kind {
            Kind::Null | Kind::Text => Ok(Vec::new()),
            Kind::Zeros => Ok(vec![0; CHUNK]),
            Kind::Random => Ok((0..512).flat_map(|_| crate::random().to_le_bytes()).collect()),
            Kind::Stdin => some_of(io::stdin()),
            Kind::File { file, .. } => some_of(file),
            Kind::Source(pipe) => Ok(pipe.read().await),
            Kind::Stdout | Kind::Stderr | Kind::Sink(_) => Err(bad_descriptor()),
        }
    }

    /// Whether there is anything to read, once that is known.
    pub async fn has_more(&self) -> io::Result<bool> {
        if self.0.ahead.borrow().is_empty() {
            let bytes = self.fetch().await?;
            self.append(bytes);
        }
        Ok(!self.0.ahead.borrow().is_empty())
    }

    fn append(&self, bytes: Vec<u8>) {
        let mut ahead = self.0.ahead.borrow_mut();
        if ahead.is_empty() { *ahead = bytes.into() } else { ahead.extend(bytes) }
    }

    /// Up to `most` bytes, or none at the end.
    pub async fn read(&self, most: usize) -> io::Result<Vec<u8>> {
        self.has_more().await?;
        let mut ahead = self.0.ahead.borrow_mut();
        if ahead.len() <= most {
            return Ok(std::mem::take(&mut *ahead).into());
        }
        let mut bytes = vec![0; most];
        ahead.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Adds to `bytes` all up to and with `delimiter`, and takes no more. It says whether it found one.
    pub async fn read_until(&self, delimiter: u8, bytes: &mut Vec<u8>) -> io::Result<bool> {
        while self.has_more().await? {
            let mut ahead = self.0.ahead.borrow_mut();
            let piece = ahead.fill_buf()?;
            let found = memchr::memchr(delimiter, piece);
            let count = found.map_or(piece.len(), |at| at + 1);
            bytes.extend_from_slice(&piece[..count]);
            ahead.consume(count);
            if found.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub async fn read_all(&self) -> io::Result<Vec<u8>> {
        let mut all = self.read(usize::MAX).await?;
        while self.has_more().await? {
            all.extend(self.read(usize::MAX).await?);
        }
        Ok(all)
    }

    /// Puts back what was read, for the next reader.
    pub fn unread(&self, bytes: Vec<u8>) {
        let rest = self.0.ahead.replace(bytes.into());
        self.append(rest.into());
    }

    pub async fn write(&self, bytes: &[u8]) -> io::Result<()> {
        match &self.0.kind {
            Kind::Null | Kind::Zeros | Kind::Random => Ok(()),
            Kind::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Kind::Stderr => io::stderr().write_all(bytes),
            Kind::File { file, .. } => {
                let (mut file, unread) = (file, self.0.ahead.take().len());
                if unread > 0 {
                    file.seek_relative(-(unread as i64))?;
                }
                file.write_all(bytes)
            }
            Kind::Sink(pipe) => pipe.write(bytes).await,
            Kind::Text | Kind::Stdin | Kind::Source(_) => Err(bad_descriptor()),
        }
    }
}

pub(super) fn bad_descriptor() -> io::Error {
    io::Error::other("Bad file descriptor")
}
