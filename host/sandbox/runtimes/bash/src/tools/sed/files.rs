//! The inputs, one after another, and where the output for each goes.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use bytes::BytesMut;

use super::Options;
use crate::io::{Access, Reader, Writer, describe, files};
use crate::process::{Process, Stop};

/// An edit that grows past this goes on in a file.
const LARGEST_EDIT: usize = 1 << 20;

/// The pattern space, or the hold space.
#[derive(Clone)]
pub struct Space {
    /// `D` takes from its front, and must not move the rest.
    pub text: BytesMut,
    /// The last line of a file may not be.
    pub is_terminated: bool,
}

pub struct Output {
    pub sink: Sink,
    /// Whether the last line had no terminator, which it gets if anything follows.
    pub is_open_ended: bool,
}

pub enum Sink {
    Stream(Writer),
    Edit(Edit),
}

/// The next contents of a file. They are written over the old ones, so that the file keeps its mode.
pub struct Edit {
    path: PathBuf,
    backup: Option<PathBuf>,
    text: Vec<u8>,
    spill: Option<(PathBuf, File)>,
}

pub struct Files<'a> {
    options: &'a Options,
    waiting: VecDeque<String>,
    reader: Option<Reader>,
    pub name: String,
    pub line_number: u64,
    pub output: Output,
    pub has_failed: bool,
    /// The input after this one, if `$` has had to look at it.
    ahead: Option<Reader>,
}

pub fn cannot_open(name: &str, error: &io::Error) -> Stop {
    Stop::Failed(format!("couldn't open file {name}: {}", describe(error)))
}

impl Output {
    pub fn new(sink: Sink) -> Self {
        Self { sink, is_open_ended: false }
    }

    /// Writes what is no line of the input.
    pub async fn text(&mut self, text: &[u8], terminator: u8) -> io::Result<()> {
        if std::mem::take(&mut self.is_open_ended) {
            self.sink.write(&[terminator]).await?;
        }
        self.sink.write(text).await
    }

    pub async fn line(&mut self, text: &[u8], is_terminated: bool, terminator: u8) -> io::Result<()> {
        self.text(text, terminator).await?;
        self.is_open_ended = !is_terminated;
        if is_terminated { self.sink.write(&[terminator]).await } else { Ok(()) }
    }
}

impl Sink {
    async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Stream(writer) => writer.write(bytes).await,
            Self::Edit(edit) => edit.write(bytes),
        }
    }

    pub async fn flush(&mut self) -> io::Result<()> {
        if let Self::Stream(writer) = self { writer.flush().await } else { Ok(()) }
    }
}

impl Edit {
    fn new(process: &Process, name: &str, suffix: &str) -> Result<Self, Stop> {
        let path = process.path(name)?;
        let mode = files::mode(&path).unwrap_or(0);
        let loses_mode = mode & 0o200 == 0 || !suffix.is_empty() && mode & 0o111 != 0;
        if loses_mode || suffix.contains(['*', '/']) || !path.symlink_metadata()?.is_file() {
            return Err(Stop::Lacks("-i on a link, a special file or one whose mode would change".into()));
        }
        let backup = (!suffix.is_empty()).then(|| process.path(&format!("{name}{suffix}"))).transpose()?;
        Ok(Self { path, backup, text: Vec::new(), spill: None })
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.text.extend_from_slice(bytes);
        if self.text.len() > LARGEST_EDIT {
            let (_, file) = match &mut self.spill {
                Some(spill) => spill,
                None => {
                    let path = PathBuf::from(format!("/tmp/sed-{:x}", crate::random()));
                    self.spill.insert((path.clone(), File::create_new(path)?))
                }
            };
            file.write_all(&std::mem::take(&mut self.text))?;
        }
        Ok(())
    }

    fn commit(self) -> io::Result<()> {
        if let Some(backup) = self.backup {
            io::copy(&mut File::open(&self.path)?, &mut File::create(backup)?)?;
        }
        let mut file = File::create(self.path)?;
        if let Some((spill, _)) = self.spill {
            io::copy(&mut File::open(&spill)?, &mut file)?;
            fs::remove_file(spill)?;
        }
        file.write_all(&self.text)
    }
}

impl<'a> Files<'a> {
    pub fn new(process: &Process, options: &'a Options, names: Vec<String>) -> Self {
        let output = Output::new(Sink::Stream(Writer::new(process.heritage.descriptors.get(1).ok())));
        let (waiting, name) = (names.into(), String::new());
        Self { options, waiting, reader: None, name, line_number: 0, output, has_failed: false, ahead: None }
    }

    /// Adds the next line to `space`, and says whether there was one.
    pub async fn read(&mut self, process: &mut Process, space: &mut Space) -> Result<bool, Stop> {
        let terminator = self.options.terminator;
        loop {
            if let Some(reader) = &mut self.reader
                && let Some(line) = reader.line(terminator).await?
            {
                space.is_terminated = line.ends_with(&[terminator]);
                space.text.extend_from_slice(line.strip_suffix(&[terminator]).unwrap_or(line));
                self.line_number += 1;
                return Ok(true);
            }
            self.close()?;
            let Some(name) = self.waiting.pop_front() else { return Ok(false) };
            self.reader = match self.ahead.take() {
                Some(reader) => Some(reader),
                None => self.open(process, &name).await?,
            };
            if let (Some(suffix), Some(_)) = (&self.options.in_place, &self.reader) {
                self.output = Output::new(Sink::Edit(Edit::new(process, &name, suffix)?));
            }
            if self.options.is_separate {
                self.line_number = 0;
            }
            self.name = name;
        }
    }

    async fn open(&mut self, process: &mut Process, name: &str) -> Result<Option<Reader>, Stop> {
        let opened = if self.options.in_place.is_some() {
            process.open(name, Access::Read)
        } else {
            process.input(name)
        };
        match opened {
            Ok(stream) if !stream.path().is_some_and(|path| path.is_dir()) => Ok(Some(Reader::new(stream))),
            Err(error) if error.kind() != io::ErrorKind::IsADirectory => {
                process.warn_of(format_args!("can't read {name}"), &error).await;
                self.has_failed = true;
                Ok(None)
            }
            _ => Err(Stop::Lacks("a folder as an input".into())),
        }
    }

    pub async fn is_at_end(&mut self, process: &mut Process) -> Result<bool, Stop> {
        if let Some(reader) = &mut self.reader
            && !reader.is_at_end().await?
        {
            return Ok(false);
        }
        while !self.options.is_separate
            && self.ahead.is_none()
            && let Some(name) = self.waiting.pop_front()
        {
            if let Some(mut reader) = self.open(process, &name).await?
                && !reader.is_at_end().await?
            {
                // In GNU's too, `F` gives the file that was looked into.
                (self.ahead, self.name) = (Some(reader), name.clone());
                self.waiting.push_front(name);
            }
        }
        Ok(self.ahead.is_none())
    }

    /// Ends the input at hand, and the edit of it.
    pub fn close(&mut self) -> io::Result<()> {
        if let Some(reader) = self.reader.take() {
            reader.rewind();
        }
        if self.options.in_place.is_some()
            && let Sink::Edit(edit) =
                std::mem::replace(&mut self.output.sink, Sink::Stream(Writer::new(None)))
        {
            edit.commit()?;
        }
        Ok(())
    }
}
