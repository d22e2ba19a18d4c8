//! Reading records: from the operands, and with `getline`.

use std::collections::VecDeque;

use bstr::ByteSlice;

use super::code::{Place, Redirection, Variable};
use super::lacks;
use super::machine::Machine;
use super::output::Channel;
use super::record::Splitter;
use super::value::{Key, Text, Value};
use super::variables::{ARGC, ARGV, FILENAME, FNR, NR, RS, assignment};
use crate::io::{Reader, Stream, describe};
use crate::process::Stop;

#[derive(Default)]
pub struct Inputs {
    current: Option<Records>,
    /// The index in `ARGV` of the last operand that was looked at.
    operand: i32,
    has_had_a_file: bool,
}

pub struct Records {
    reader: Reader,
    /// Only all of the input shows where a pattern's longest match ends. This is that pattern, and what it left.
    split: Option<(Text, VecDeque<Vec<u8>>)>,
}

impl Inputs {
    pub fn skip_file(&mut self) {
        self.current = None;
    }
}

impl Records {
    pub fn new(stream: Stream) -> Self {
        Self { reader: Reader::new(stream), split: None }
    }

    async fn next(&mut self, separator: Text, utf8: bool) -> Result<Option<Value>, Stop> {
        if self.split.is_none() && separator.len() > 1 {
            let (mut all, mut records) = (Vec::new(), VecDeque::new());
            while let Some(chunk) = self.reader.chunk().await? {
                all.extend_from_slice(chunk);
            }
            Splitter::Regex(super::code::regex(&separator, utf8)?)
                .split(&all, |record| records.push_back(record.to_vec()))?;
            records.pop_back_if(|last| last.is_empty());
            self.split = Some((separator.clone(), records));
        }
        let record = match (&mut self.split, separator.first()) {
            (Some((pattern, _)), _) if *pattern != separator => {
                return lacks("a change of RS from a pattern");
            }
            (Some((_, records)), _) => records.pop_front(),
            (None, Some(&byte)) => {
                self.reader.line(byte).await?.map(|line| line.strip_suffix(&[byte]).unwrap_or(line).into())
            }
            (None, None) => self.paragraph().await?,
        };
        Ok(record.map(Value::input))
    }

    async fn paragraph(&mut self) -> Result<Option<Vec<u8>>, Stop> {
        let mut text = Vec::new();
        while let Some(line) = self.reader.line(b'\n').await? {
            match line {
                b"\n" if text.is_empty() => {}
                b"\n" => break,
                _ => text.extend_from_slice(line),
            }
        }
        text.pop_if(|last| *last == b'\n');
        Ok((!text.is_empty()).then_some(text))
    }
}

impl Machine<'_> {
    pub async fn next_record(&mut self) -> Result<Option<Value>, Stop> {
        loop {
            let separator = self.special(RS);
            if let Some(records) = &mut self.inputs.current
                && let Some(record) = records.next(separator, self.utf8).await?
            {
                for counter in [NR, FNR] {
                    self.globals[counter] = Value::Number(self.globals[counter].number() + 1.0);
                }
                return Ok(Some(record));
            }
            self.inputs.current = None;
            let Some(name) = self.next_file()? else { return Ok(None) };
            let unreadable = |error| {
                Stop::Failed(format!("fatal: cannot open file `{name}' for reading: {}", describe(&error)))
            };
            self.inputs.current = Some(self.open_records(&name)?.map_err(unreadable)?);
            self.inputs.has_had_a_file = true;
            (self.globals[FILENAME], self.globals[FNR]) = (Value::text(name), Value::Number(0.0));
        }
    }

    /// Makes the assignments that come before it.
    fn next_file(&mut self) -> Result<Option<String>, Stop> {
        while f64::from(self.inputs.operand + 1) < self.globals[ARGC].number() {
            self.inputs.operand += 1;
            let operand =
                self.array(Variable::Global(ARGV))?.borrow().get(&Key::Whole(self.inputs.operand)).cloned();
            let operand = self.text(operand.unwrap_or_default()).to_str_lossy().into_owned();
            match assignment(&operand) {
                Some((name, value)) => self.assign(name, value)?,
                None if operand.is_empty() => {}
                None => return Ok(Some(operand)),
            }
        }
        Ok((!self.inputs.has_had_a_file).then(|| "-".into()))
    }

    fn open_records(&self, name: &str) -> Result<std::io::Result<Records>, Stop> {
        match self.process.input(name) {
            Ok(stream) if stream.path().is_some_and(|path| path.is_dir()) => lacks("a folder as an input"),
            Err(error) if error.kind() == std::io::ErrorKind::IsADirectory => lacks("a folder as an input"),
            opened => Ok(opened.map(Records::new)),
        }
    }

    pub async fn getline(&mut self, from: Option<Redirection>, into: Option<Place>) -> Result<Value, Stop> {
        let name = from.map(|_| self.pop_text());
        let target = into.map(|place| self.target(place)).transpose()?;
        let record = match name {
            None => self.next_record().await?,
            Some(name) => {
                let (separator, utf8) = (self.special(RS), self.utf8);
                let Some(records) = self.source(name, from == Some(Redirection::Command))? else {
                    return Ok(Value::Number(-1.0));
                };
                records.next(separator, utf8).await?
            }
        };
        let Some(record) = record else { return Ok(false.into()) };
        match target {
            Some(target) => self.store(&target, record)?,
            None => self.set_record(record),
        }
        Ok(true.into())
    }

    fn source(&mut self, name: Text, is_command: bool) -> Result<Option<&mut Records>, Stop> {
        if self.channel(&name).is_none() {
            let channel = if is_command {
                let (source, sink) = Stream::pipe();
                Channel::Input(Records::new(source), Some(self.start(&name, Some((1, sink)))?))
            } else {
                let Ok(records) = self.open_records(file_name(&name)?)? else { return Ok(None) };
                Channel::Input(records, None)
            };
            self.channels.push((name.clone(), channel));
        }
        match self.channel(&name) {
            Some(Channel::Input(records, task)) if task.is_some() == is_command => Ok(Some(records)),
            _ => lacks("one name for two redirections"),
        }
    }
}

/// gawk reads some names as sockets.
pub fn file_name(name: &[u8]) -> Result<&str, Stop> {
    name.to_str()
        .ok()
        .filter(|name| !name.is_empty() && !name.starts_with("/inet"))
        .map_or_else(|| lacks("that redirection"), Ok)
}
