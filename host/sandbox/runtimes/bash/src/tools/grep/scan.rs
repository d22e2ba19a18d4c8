//! Selects the lines of one input, and prints them.

use std::collections::VecDeque;
use std::io;

use bstr::ByteSlice;
use memchr::{memchr, memchr2, memrchr};

use super::matcher::Matcher;
use crate::io::{CHUNK, Stream, Writer};
use crate::process::Stop;

/// How much of a file grep looks at before it prints anything. Where its later reads end is not defined.
const FIRST_READ: usize = 96 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Report {
    Lines,
    Count,
    NameIfAny,
    NameIfNone,
    Nothing,
}

/// What to do with an input that has a NUL.
#[derive(Clone, Copy, PartialEq)]
pub enum Binary {
    Withhold,
    Skip,
    Text,
    /// Voids the run.
    Refuse,
}

#[derive(Clone)]
pub struct Settings {
    pub report: Report,
    pub binary: Binary,
    pub terminator: u8,
    /// Whether a line that is not UTF-8 is binary.
    pub utf8: bool,
    pub inverts: bool,
    pub most: usize,
    pub only_matches: bool,
    pub shows_numbers: bool,
    pub shows_offsets: bool,
    pub ends_names_with_nul: bool,
    pub is_eager: bool,
    pub before: usize,
    pub after: usize,
    /// What goes between lines that are not neighbours.
    pub separator: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            report: Report::Lines,
            binary: Binary::Withhold,
            terminator: b'\n',
            utf8: false,
            inverts: false,
            most: usize::MAX,
            only_matches: false,
            shows_numbers: false,
            shows_offsets: false,
            ends_names_with_nul: false,
            is_eager: false,
            before: 0,
            after: 0,
            separator: None,
        }
    }
}

pub struct Scanner {
    matcher: Matcher,
    settings: Settings,
    has_selected: bool,
}

#[derive(Default)]
pub struct Tally {
    pub selected: usize,
    /// Whether something was not printed because it is binary.
    pub has_withheld: bool,
}

#[derive(Clone, Copy, Default)]
struct Place {
    number: u64,
    offset: u64,
}

/// The scan of one input.
struct Scan<'a> {
    scanner: &'a mut Scanner,
    out: &'a mut Writer,
    label: Option<&'a str>,
    tally: Tally,
    /// That of the line at hand.
    place: Place,
    is_binary: bool,
    earlier: VecDeque<(Place, Vec<u8>)>,
    context_left: usize,
    last_printed: Option<u64>,
}

impl Scanner {
    pub fn new(matcher: Matcher, settings: Settings) -> Self {
        Self { matcher, settings, has_selected: false }
    }

    pub async fn scan(
        &mut self,
        stream: &Stream,
        out: &mut Writer,
        name: &str,
        labelled: bool,
    ) -> Result<Tally, Stop> {
        let Settings { terminator, binary, is_eager, .. } = self.settings;
        let mut scan = Scan {
            scanner: self,
            out,
            label: labelled.then_some(name),
            tally: Tally::default(),
            place: Place { number: 1, offset: 0 },
            is_binary: false,
            earlier: VecDeque::new(),
            context_left: 0,
            last_printed: None,
        };
        let (mut buffer, mut is_first) = (Vec::new(), true);
        loop {
            let known = buffer.len();
            let is_last = read(stream, &mut buffer, if is_first { FIRST_READ } else { CHUNK }).await?;
            if binary != Binary::Text
                && terminator != 0
                && !scan.is_binary
                && memchr(0, &buffer[known..]).is_some()
            {
                if binary == Binary::Refuse {
                    return Err(Stop::Lacks("a binary file".into()));
                }
                if !is_first && scan.depends_on_reads(&buffer)? {
                    return Err(Stop::Lacks("a match before a NUL that is far into a file".into()));
                }
                if binary == Binary::Skip {
                    return Ok(Tally::default());
                }
                scan.is_binary = true;
            }
            let whole = if is_last {
                buffer.len()
            } else {
                memrchr(terminator, &buffer[known..]).map_or(0, |at| known + at + 1)
            };
            let used = scan.lines(&buffer[..whole])?;
            if is_eager {
                scan.out.flush().await?
            } else {
                scan.out.write("").await?
            }
            if scan.is_over() || is_last {
                if stream.path().is_some() && scan.tally.selected == scan.scanner.settings.most {
                    stream.unread(buffer.split_off(used));
                }
                return Ok(scan.tally);
            }
            buffer.drain(..used);
            is_first = false;
        }
    }

    /// Prints what is said of an input as a whole.
    pub async fn summarize(
        &self,
        out: &mut Writer,
        name: &str,
        labelled: bool,
        selected: usize,
    ) -> io::Result<()> {
        match (self.settings.report, selected) {
            (Report::Count, _) => {
                if labelled {
                    self.settings.push_name(out, name, b':');
                }
                out.push(format!("{selected}\n"));
            }
            (Report::NameIfAny, 1..) | (Report::NameIfNone, 0) => self.settings.push_name(out, name, b'\n'),
            _ => {}
        }
        out.write("").await
    }
}

/// Adds what is at hand, or of a regular file `wanted` bytes. It says whether that is the end.
async fn read(stream: &Stream, buffer: &mut Vec<u8>, wanted: usize) -> io::Result<bool> {
    let more = stream.read(wanted).await?;
    let count = more.len();
    if buffer.is_empty() {
        *buffer = more
    } else {
        buffer.extend(more)
    }
    if count == CHUNK && wanted > CHUNK && stream.path().is_some() {
        buffer.extend(stream.read(wanted - CHUNK).await?);
    }
    Ok(count == 0)
}

impl Settings {
    fn push_name(&self, out: &mut Writer, name: &str, mark: u8) {
        out.push(name);
        out.push([if self.ends_names_with_nul { 0 } else { mark }]);
    }
}

impl Scan<'_> {
    fn is_over(&self) -> bool {
        let Settings { report, most, .. } = self.scanner.settings;
        let one_is_enough = report != Report::Count && (report != Report::Lines || self.is_binary);
        self.tally.selected > 0 && one_is_enough || self.tally.selected >= most && self.context_left == 0
    }

    fn selects(&self, line: &[u8]) -> Result<bool, Stop> {
        Ok(self.scanner.matcher.is_match(line)? != self.scanner.settings.inverts)
    }

    /// Whether it matters in which of its reads grep comes upon the first NUL, which is in `buffer`.
    fn depends_on_reads(&self, buffer: &[u8]) -> Result<bool, Stop> {
        let Settings { report, binary, .. } = self.scanner.settings;
        if report != Report::Lines && binary != Binary::Skip {
            return Ok(false);
        }
        for line in buffer.split_str("\n").take_while(|line| !line.contains(&0)) {
            if self.selects(line)? {
                return Ok(true);
            }
        }
        Ok(self.tally.selected > 0)
    }

    /// Returns how many of the bytes it has used.
    fn lines(&mut self, text: &[u8]) -> Result<usize, Stop> {
        let terminator = self.scanner.settings.terminator;
        let mut rest = text;
        while !rest.is_empty() && !self.is_over() {
            let end = if self.is_binary { memchr2(terminator, 0, rest) } else { memchr(terminator, rest) };
            let line = &rest[..end.unwrap_or(rest.len())];
            self.line(line)?;
            self.place =
                Place { number: self.place.number + 1, offset: self.place.offset + line.len() as u64 + 1 };
            rest = rest.get(line.len() + 1..).unwrap_or_default();
        }
        Ok(text.len() - rest.len())
    }

    fn line(&mut self, line: &[u8]) -> Result<(), Stop> {
        let Settings { report, most, before, after, .. } = self.scanner.settings;
        if self.tally.selected < most && self.selects(line)? {
            self.tally.selected += 1;
            if report == Report::Lines && self.is_binary {
                self.tally.has_withheld = true;
            } else if report == Report::Lines {
                while let Some((place, line)) = self.earlier.pop_front() {
                    self.print(place, &line, b'-')?;
                }
                self.print(self.place, line, b':')?;
                self.context_left = after;
            }
            self.scanner.has_selected = true;
        } else if self.context_left > 0 {
            self.context_left -= 1;
            self.print(self.place, line, b'-')?;
        } else if before > 0 && report == Report::Lines {
            if self.earlier.len() == before {
                self.earlier.pop_front();
            }
            self.earlier.push_back((self.place, line.to_vec()));
        }
        Ok(())
    }

    fn print(&mut self, place: Place, line: &[u8], mark: u8) -> Result<(), Stop> {
        let Scanner { matcher, settings, has_selected } = &*self.scanner;
        let is_adjacent = self.last_printed.replace(place.number) == Some(place.number - 1);
        if let Some(separator) = settings.separator.as_ref().filter(|_| *has_selected && !is_adjacent) {
            self.out.push(format!("{separator}\n"));
        }
        let mut print = |start: usize, text: &[u8]| {
            if settings.utf8 && settings.binary != Binary::Text && !text.is_utf8() {
                self.tally.has_withheld = true;
                return;
            }
            if let Some(label) = self.label {
                settings.push_name(self.out, label, mark);
            }
            let numbers = [
                (settings.shows_numbers, place.number),
                (settings.shows_offsets, place.offset + start as u64),
            ];
            for (_, number) in numbers.into_iter().filter(|(is_shown, _)| *is_shown) {
                self.out.push(format!("{number}{}", char::from(mark)));
            }
            self.out.push(text);
            self.out.push([settings.terminator]);
        };
        if !settings.only_matches {
            print(0, line);
        } else if (mark == b':') != settings.inverts {
            matcher.each(line, |span| print(span.start, &line[span]))?;
        }
        if self.tally.has_withheld && (settings.separator.is_some() || settings.before + settings.after > 0) {
            return Err(Stop::Lacks("context around a line that is not UTF-8".into()));
        }
        Ok(())
    }
}
