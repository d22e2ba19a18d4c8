//! A utility's own buffers. As natively, what it has read ahead from a pipe is lost to the next reader.

use std::io;

use super::{CHUNK, Stream};

pub struct Reader {
    stream: Stream,
    buffer: Vec<u8>,
    /// How much of `buffer` has been handed out.
    used: usize,
}

impl Reader {
    pub fn new(stream: Stream) -> Self {
        Self { stream, buffer: Vec::new(), used: 0 }
    }

    /// Reads on, and says whether there was more.
    async fn fill(&mut self) -> io::Result<bool> {
        let more = self.stream.read(CHUNK).await?;
        let has_more = !more.is_empty();
        self.buffer.drain(..std::mem::take(&mut self.used));
        if self.buffer.is_empty() {
            self.buffer = more
        } else {
            self.buffer.extend(more)
        }
        Ok(has_more)
    }

    /// Hands out all up to and with the byte that `find` picks, or else all that is left.
    async fn take(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> io::Result<Option<&[u8]>> {
        let mut searched = 0;
        let count = loop {
            let rest = &self.buffer[self.used..];
            if let Some(at) = find(&rest[searched..]) {
                break searched + at + 1;
            }
            searched = rest.len();
            if !self.fill().await? {
                break searched;
            }
        };
        self.used += count;
        Ok((count > 0).then(|| &self.buffer[self.used - count..self.used]))
    }

    /// The next line, with its `delimiter` unless the input ends without one.
    pub async fn line(&mut self, delimiter: u8) -> io::Result<Option<&[u8]>> {
        self.take(|bytes| memchr::memchr(delimiter, bytes)).await
    }

    /// As many whole lines as are at hand.
    pub async fn lines(&mut self, delimiter: u8) -> io::Result<Option<&[u8]>> {
        self.take(|bytes| memchr::memrchr(delimiter, bytes)).await
    }

    /// Whatever is at hand.
    pub async fn chunk(&mut self) -> io::Result<Option<&[u8]>> {
        self.take(|bytes| bytes.len().checked_sub(1)).await
    }

    pub async fn is_at_end(&mut self) -> io::Result<bool> {
        Ok(self.used == self.buffer.len() && !self.fill().await?)
    }

    /// Leaves a regular file just after the last that was handed out, as `head` does by seeking.
    pub fn rewind(mut self) {
        if self.stream.path().is_some() {
            self.stream.unread(self.buffer.split_off(self.used));
        }
    }
}

pub struct Writer {
    /// `None` is a closed descriptor.
    stream: Option<Stream>,
    buffer: Vec<u8>,
}

impl Writer {
    pub fn new(stream: Option<Stream>) -> Self {
        Self { stream, buffer: Vec::new() }
    }

    /// Adds to the buffer, which the next `write` or `flush` may empty.
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) {
        self.buffer.extend_from_slice(bytes.as_ref());
    }

    pub async fn write(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.push(bytes);
        if self.buffer.len() < CHUNK { Ok(()) } else { self.flush().await }
    }

    /// Writes `bytes` and a newline.
    pub async fn line(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.push(bytes);
        self.write("\n").await
    }

    pub async fn flush(&mut self) -> io::Result<()> {
        let result = match &self.stream {
            _ if self.buffer.is_empty() => Ok(()),
            Some(stream) => stream.write(&self.buffer).await,
            None => Err(super::stream::bad_descriptor()),
        };
        self.buffer.clear();
        result
    }
}
