//! `read` and `mapfile`.

use std::io;
use std::time::Duration;

use bstr::ByteSlice;

use super::{Call, Parsed};
use crate::io::Stream;
use crate::shell::expand::Separators;
use crate::shell::syntax::{self, Bytes, Element};
use crate::shell::{Flow, Jump, Shell};
use crate::{locale, task};

/// The status of a `read` that has run out of time.
const TIMED_OUT: u8 = 142;

fn source(shell: &Shell, parsed: &Parsed) -> Flow<(Stream, u8)> {
    let number = parsed.count(b'u')?.unwrap_or(0) as u32;
    let stream = shell.descriptors.get(number).map_err(|error| Jump::about(number, &error))?;
    Ok((stream, parsed.get(b'd').map_or(b'\n', |delimiter| delimiter.first().copied().unwrap_or(0))))
}

#[derive(Default)]
struct Line {
    text: Bytes,
    /// The places of the bytes that a backslash has protected from splitting.
    escaped: Vec<usize>,
}

impl Line {
    /// It says whether the line was complete.
    async fn read(&mut self, stream: &Stream, delimiter: u8, is_raw: bool) -> io::Result<bool> {
        loop {
            let start = self.text.len();
            let is_complete = stream.read_until(delimiter, &mut self.text).await?;
            self.text.truncate(self.text.len() - usize::from(is_complete));
            if memchr::memchr2(0, if is_raw { 0 } else { b'\\' }, &self.text[start..]).is_none() {
                return Ok(is_complete);
            }
            let mut is_escaped = false;
            for byte in self.text.split_off(start) {
                is_escaped = self.push(byte, is_escaped, is_raw);
            }
            if !(is_escaped && is_complete) {
                return Ok(is_complete);
            }
            self.push(delimiter, true, is_raw);
        }
    }

    /// It says whether the next byte is escaped.
    fn push(&mut self, byte: u8, is_escaped: bool, is_raw: bool) -> bool {
        match byte {
            b'\\' if !is_raw && !is_escaped => return true,
            0 => {}
            b'\n' if is_escaped => {}
            _ => {
                self.escaped.extend(is_escaped.then_some(self.text.len()));
                self.text.push(byte);
            }
        }
        false
    }

    async fn read_count(
        &mut self,
        stream: &Stream,
        mut count: usize,
        delimiter: Option<u8>,
        is_raw: bool,
        utf8: bool,
    ) -> io::Result<bool> {
        let mut is_escaped = false;
        while count > 0 {
            let mut bytes = stream.read(1).await?;
            let Some(&first) = bytes.first() else { return Ok(false) };
            if Some(first) == delimiter && !is_escaped {
                break;
            }
            for _ in 1..if utf8 && first < 0xf8 { first.leading_ones() } else { 0 } {
                bytes.extend(stream.read(1).await?);
            }
            let before = self.text.len();
            bytes.into_iter().for_each(|byte| is_escaped = self.push(byte, is_escaped, is_raw));
            count -= usize::from(self.text.len() > before);
        }
        Ok(true)
    }
}

struct Splitter<'a> {
    line: &'a Line,
    separators: Separators,
    at: usize,
}

impl Splitter<'_> {
    fn separator(&self, at: usize) -> Option<(usize, bool)> {
        self.separators
            .at_start_of(&self.line.text[at..])
            .filter(|_| self.line.escaped.binary_search(&at).is_err())
    }

    fn skip_spaces(&mut self) {
        while let Some((length, true)) = self.separator(self.at) {
            self.at += length;
        }
    }

    fn is_done(&self) -> bool {
        self.at == self.line.text.len()
    }

    fn field(&mut self) -> Bytes {
        let (start, text) = (self.at, &self.line.text);
        while !self.is_done() && self.separator(self.at).is_none() {
            self.at += locale::first(&text[self.at..], self.separators.utf8).1;
        }
        let field = text[start..self.at].into();
        self.skip_spaces();
        if let Some((length, false)) = self.separator(self.at) {
            self.at += length;
            self.skip_spaces();
        }
        field
    }

    /// What the last variable gets: one field if that is all, and else the rest with its separators.
    fn rest(mut self) -> Bytes {
        let start = self.at;
        if self.separators.text.is_empty() {
            return self.line.text[start..].into();
        }
        let field = self.field();
        let end = (start..self.line.text.len()).rfind(|at| !matches!(self.separator(*at), Some((_, true))));
        if self.is_done() { field } else { self.line.text[start..end.map_or(start, |last| last + 1)].into() }
    }
}

pub async fn read(shell: &mut Shell, call: Call) -> Flow {
    let parsed = call.parse("a:d:en:N:p:rst:u:")?;
    let ((stream, delimiter), is_raw, is_exact) =
        (source(shell, &parsed)?, parsed.has(b'r'), parsed.has(b'N'));
    let counted = parsed.options.iter().rfind(|(letter, _)| b"nN".contains(letter));
    let count = counted.map_or(Ok(None), |(letter, _)| parsed.count(*letter))?;
    let seconds = parsed
        .get(b't')
        .map(|seconds| Duration::try_from_secs_f64(seconds.to_str().ok()?.parse().ok()?).ok());
    let limit = seconds.map(|limit| limit.ok_or_else(|| call.lacking())).transpose()?;
    let (mut line, utf8) = (Line::default(), count.is_some() && shell.is_utf8());
    let reading = async {
        match count {
            Some(count) => {
                line.read_count(&stream, count, Some(delimiter).filter(|_| !is_exact), is_raw, utf8).await
            }
            None => line.read(&stream, delimiter, is_raw).await,
        }
    };
    let result = match limit {
        Some(Duration::ZERO) => {
            return Ok(task::within(Duration::from_millis(1), stream.has_more()).await.is_none().into());
        }
        Some(limit) => Box::pin(task::within(limit, reading)).await,
        None => Some(reading.await),
    };
    let is_complete = result.transpose().map_err(|error| Jump::about("read: read error", &error))?;

    let mut splitter = Splitter { line: &line, separators: shell.separators(), at: 0 };
    if is_exact {
        splitter.separators.text = Default::default();
    }
    splitter.skip_spaces();
    match (parsed.get(b'a'), parsed.operands) {
        (Some(name), _) => {
            let fields = std::iter::from_fn(|| (!splitter.is_done()).then(|| splitter.field()));
            shell.set_list(syntax::as_name(name).ok_or_else(|| Jump::not_a_name(name))?, fields)?;
        }
        (None, []) => shell.set("REPLY", line.text)?,
        (None, [names @ .., last]) => {
            let mut values = Vec::from_iter(names.iter().map(|name| (name, splitter.field())));
            values.push((last, splitter.rest()));
            for (name, value) in values {
                let place = shell.place_named(name).await?;
                shell.assign(place, value, false)?;
            }
        }
    }
    Ok(is_complete.map_or(TIMED_OUT, |is_complete| (!is_complete).into()))
}

pub async fn mapfile(shell: &mut Shell, call: Call) -> Flow {
    let parsed = call.parse("d:n:O:s:tu:")?;
    let ((stream, delimiter), origin) = (source(shell, &parsed)?, parsed.count(b'O')?);
    let name = parsed
        .operands
        .first()
        .map_or(Ok("MAPFILE"), |name| syntax::as_name(name).ok_or_else(|| Jump::not_a_name(name)))?;
    let (most, mut skipped) =
        (parsed.count(b'n')?.filter(|most| *most > 0), parsed.count(b's')?.unwrap_or(0));
    let mut elements = Vec::new();
    while Some(elements.len()) != most {
        let mut value = Bytes::new();
        let is_complete = stream.read_until(delimiter, &mut value).await.unwrap_or(false);
        if value.is_empty() {
            break;
        } else if skipped > 0 {
            skipped -= 1;
            continue;
        }
        value.truncate(
            value.find_byte(0).unwrap_or(value.len() - usize::from(is_complete && parsed.has(b't'))),
        );
        let key = origin.filter(|_| elements.is_empty()).map(|origin| origin.to_string().into());
        elements.push(Element { key, appends: false, value });
    }
    shell.assign_array(name, elements, origin.is_some()).map(|()| 0)
}
