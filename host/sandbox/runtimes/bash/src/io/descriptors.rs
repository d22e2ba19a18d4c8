//! A process's open descriptors, and opening more.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use super::stream::bad_descriptor;
use super::{Stream, files};

#[derive(Clone)]
pub struct Descriptors(BTreeMap<u32, Stream>);

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Append,
    ReadWrite,
    /// Writing, to a file that is not there yet.
    Create,
}

impl Descriptors {
    /// Those of this instance.
    pub fn standard() -> Self {
        Self((0..).zip(Stream::standard()).collect())
    }

    pub fn get(&self, number: u32) -> io::Result<Stream> {
        self.0.get(&number).cloned().ok_or_else(bad_descriptor)
    }

    /// Opens or, with `None`, closes a descriptor. It returns what that was before.
    pub fn set(&mut self, number: u32, stream: Option<Stream>) -> Option<Stream> {
        match stream {
            Some(stream) => self.0.insert(number, stream),
            None => self.0.remove(&number),
        }
    }

    pub fn only(&self, number: u32) -> Self {
        Self(self.get(number).into_iter().map(|stream| (number, stream)).collect())
    }

    pub fn is_open(&self, number: u32) -> bool {
        self.0.contains_key(&number)
    }

    /// The descriptor that a path such as `/dev/stdin` or `/dev/fd/63` names.
    pub fn number_at(path: &str) -> Option<u32> {
        match path {
            "/dev/stdin" => Some(0),
            "/dev/stdout" => Some(1),
            "/dev/stderr" => Some(2),
            _ => path.strip_prefix("/dev/fd/").or_else(|| path.strip_prefix("/proc/self/fd/"))?.parse().ok(),
        }
    }

    /// The descriptor or device that a path names, if it is no file on the disk.
    pub fn special(&self, path: &str) -> Option<io::Result<Stream>> {
        match Self::number_at(path) {
            Some(number) => Some(self.get(number).map_err(|_| files::not_found())),
            // A hook has no terminal.
            None if path == "/dev/tty" => Some(Err(io::Error::other("No such device or address"))),
            None => Stream::device(path.strip_prefix("/dev/")?).map(Ok),
        }
    }

    pub fn open(&self, cwd: &Path, name: &str, access: Access) -> io::Result<Stream> {
        let path = match self.special(name).transpose()? {
            // Linux opens the file anew.
            Some(stream) => match stream.path() {
                Some(path) => path.to_owned(),
                None => return Ok(stream),
            },
            None => files::path(cwd, name)?,
        };
        let mut options = File::options();
        match access {
            Access::Read => options.read(true),
            Access::Write => options.write(true).create(true).truncate(true),
            Access::Append => options.append(true).create(true),
            Access::ReadWrite => options.read(true).write(true).create(true),
            Access::Create => options.write(true).create_new(true),
        };
        Ok(Stream::file(options.open(&path)?, path))
    }
}
