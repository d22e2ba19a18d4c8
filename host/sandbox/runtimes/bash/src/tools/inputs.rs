//! The files that a utility reads in turn. It goes on past one that it cannot read.

use std::io;

use super::args::failed;
use crate::io::{Descriptors, Reader, Stream, describe};
use crate::process::{Process, Stop};

pub struct Inputs<'a> {
    names: std::vec::IntoIter<&'a str>,
    /// The exit code so far.
    pub code: u8,
}

pub struct Input<'a> {
    pub name: &'a str,
    pub stream: Stream,
    /// A folder can be opened, so utilities print a line for it as if it were empty.
    pub is_folder: bool,
}

impl<'a> Inputs<'a> {
    pub fn new(operands: &'a [String]) -> Self {
        let names =
            if operands.is_empty() { vec!["-"] } else { operands.iter().map(|name| &**name).collect() };
        Self { names: names.into_iter(), code: 0 }
    }

    pub async fn next(&mut self, process: &mut Process) -> Option<Input<'a>> {
        loop {
            let name = self.names.next()?;
            let error = match open(process, name).await {
                Ok(stream) => return Some(Input { name, stream, is_folder: false }),
                Err(error) => error,
            };
            process.warn_of(name, &error).await;
            self.code = 1;
            if error.kind() == io::ErrorKind::IsADirectory {
                return Some(Input { name, stream: Stream::null(), is_folder: true });
            }
        }
    }

    pub async fn next_reader(&mut self, process: &mut Process) -> Option<Reader> {
        Some(Reader::new(self.next(process).await?.stream))
    }
}

impl Input<'_> {
    /// Its path, if it is a regular file that nobody else reads, so that any part of it may be read.
    pub fn own_file(&self) -> Option<&std::path::Path> {
        self.stream.path().filter(|_| self.name != "-" && Descriptors::number_at(self.name).is_none())
    }
}

async fn open(process: &Process, name: &str) -> io::Result<Stream> {
    let stream = process.input(name)?;
    match (stream.path(), stream.path().is_some() && stream.has_more().await.is_err()) {
        (Some(path), true) if path.is_dir() => {
            Err(io::Error::new(io::ErrorKind::IsADirectory, "Is a directory"))
        }
        _ => Ok(stream),
    }
}

/// Opens a file without which the utility cannot go on.
pub async fn required(process: &Process, name: &str) -> Result<Stream, Stop> {
    open(process, name).await.map_err(|error| failed(format_args!("{name}: {}", describe(&error))))
}

pub fn chomp(line: &[u8], delimiter: u8) -> &[u8] {
    line.strip_suffix(&[delimiter]).unwrap_or(line)
}
