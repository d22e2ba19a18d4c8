//! Runs a script over the input.

use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::ByteSlice;
use bytes::{Buf, BufMut, Bytes, BytesMut};

use super::address::Range;
use super::files::{Files, Output, Sink, Space, cannot_open};
use super::script::{Action, Pattern, Script};
use super::substitute::Substitution;
use super::{Options, text};
use crate::io::{Access, Reader, Writer};
use crate::process::{Outcome, Process, Stop};
use crate::regex::Regex;
use crate::{locale, task};

/// How many jumps a script makes before other tasks, such as `timeout`, have a turn.
const JUMPS_IN_A_TURN: u32 = 1 << 12;

pub struct Machine<'a> {
    pub process: &'a mut Process,
    options: &'a Options,
    pub script: &'a Script,
    pub files: Files<'a>,
    pub space: Space,
    hold: Space,
    /// One for each command.
    pub ranges: Vec<Range>,
    last_regex: Pattern,
    has_replaced: bool,
    appended: Vec<Appended<'a>>,
    outputs: Vec<Output>,
    /// The files of `R`.
    line_sources: BTreeMap<&'a str, Option<Reader>>,
    jumps: u32,
}

/// What is printed at the end of the cycle.
enum Appended<'a> {
    Text(Vec<u8>),
    File(&'a str),
}

enum Flow {
    Next,
    Jump(usize),
    /// Ends the cycle, and prints nothing.
    Delete,
    Quit(u8),
}

impl<'a> Machine<'a> {
    pub fn new(
        process: &'a mut Process,
        options: &'a Options,
        script: &'a Script,
        inputs: Vec<String>,
    ) -> Result<Self, Stop> {
        let mut outputs = Vec::new();
        for name in &script.outputs {
            let stream = match &**name {
                "/dev/stdout" => process.heritage.descriptors.get(1),
                "/dev/stderr" => process.heritage.descriptors.get(2),
                _ => process.open(name, Access::Write),
            };
            outputs.push(Output::new(Sink::Stream(Writer::new(Some(
                stream.map_err(|error| cannot_open(name, &error))?,
            )))));
        }
        let space = Space { text: BytesMut::new(), is_terminated: true };
        Ok(Self {
            files: Files::new(process, options, inputs),
            process,
            options,
            script,
            hold: space.clone(),
            space,
            ranges: Vec::new(),
            last_regex: None,
            has_replaced: false,
            appended: Vec::new(),
            outputs,
            line_sources: BTreeMap::new(),
            jumps: 0,
        })
    }

    pub async fn run(mut self) -> Outcome {
        let outcome = self.cycles().await;
        self.files.output.sink.flush().await?;
        let code = outcome?;
        self.files.close()?;
        Ok(if self.files.has_failed { 2 } else { code })
    }

    async fn cycles(&mut self) -> Outcome {
        while self.read_line(false).await? {
            let mut index = 0;
            while let Some(command) = self.script.commands.get(index) {
                let flow = match &command.action {
                    action if self.is_addressed(index).await? != command.selection.is_negated => {
                        self.act(action, index).await?
                    }
                    Action::Block(end) => Flow::Jump(*end),
                    _ => Flow::Next,
                };
                index = match flow {
                    Flow::Next => index + 1,
                    Flow::Jump(target) => target,
                    Flow::Delete => break,
                    Flow::Quit(code) => return Ok(code),
                };
            }
            if index == self.script.commands.len() {
                self.print_unless_quiet().await?;
            }
        }
        Ok(0)
    }

    async fn read_line(&mut self, keeps_space: bool) -> Result<bool, Stop> {
        self.print_appended().await?;
        if self.options.is_unbuffered {
            self.files.output.sink.flush().await?;
        }
        if !keeps_space {
            self.space.text.clear();
        }
        self.has_replaced = false;
        let has_line = self.files.read(self.process, &mut self.space).await?;
        if has_line && self.files.line_number == 1 {
            self.ranges =
                self.script.commands.iter().map(|command| command.selection.initial_range()).collect();
            self.hold.text.clear();
            self.line_sources.clear();
        }
        Ok(has_line)
    }

    async fn act(&mut self, action: &'a Action, index: usize) -> Result<Flow, Stop> {
        let terminator = self.options.terminator;
        match action {
            Action::Block(_) => {}
            Action::Jump(target) => return Ok(self.jump(*target).await),
            Action::JumpIf { has_replaced, target } => {
                if std::mem::take(&mut self.has_replaced) == *has_replaced {
                    return Ok(self.jump(*target).await);
                }
            }
            Action::Append(text) => self.appended.push(Appended::Text(text.clone())),
            Action::Insert(text) => self.print_text(text).await?,
            Action::Change(text) => {
                if !matches!(self.ranges[index], Range::Open { .. }) {
                    self.print_text(text).await?;
                }
                return Ok(Flow::Delete);
            }
            Action::Delete => return Ok(Flow::Delete),
            Action::DeleteFirstLine => {
                let Some(end) = self.space.text.find_byte(terminator) else { return Ok(Flow::Delete) };
                self.space.text.advance(end + 1);
                return Ok(self.jump(0).await);
            }
            Action::Get => self.space.clone_from(&self.hold),
            Action::GetMore => self.space.append(&self.hold, terminator),
            Action::Hold => self.hold.clone_from(&self.space),
            Action::HoldMore => self.hold.append(&self.space, terminator),
            Action::Exchange => std::mem::swap(&mut self.space, &mut self.hold),
            Action::Clear => self.space.text.clear(),
            Action::Next | Action::NextMore if self.files.is_at_end(self.process).await? => {
                return Ok(Flow::Jump(self.script.commands.len()));
            }
            Action::Next => {
                self.print_unless_quiet().await?;
                self.read_line(false).await?;
            }
            Action::NextMore => {
                self.space.text.put_u8(terminator);
                self.read_line(true).await?;
            }
            Action::Print => self.print(None, false).await?,
            Action::PrintFirstLine => self.print(None, true).await?,
            Action::Write(file) => self.print(Some(*file), false).await?,
            Action::WriteFirstLine(file) => self.print(Some(*file), true).await?,
            Action::PrintNumber => {
                self.print_text(format!("{}\n", self.files.line_number).as_bytes()).await?
            }
            Action::PrintFileName => self.print_text(format!("{}\n", self.files.name).as_bytes()).await?,
            Action::List { width } => {
                self.files.output.text(&text::list(&self.space.text, *width, terminator), terminator).await?
            }
            Action::Quit { .. } if self.options.is_unbuffered => {
                return Err(Stop::Lacks("quitting with -u".into()));
            }
            Action::Quit { code, prints } => {
                if *prints {
                    self.print_unless_quiet().await?;
                    self.files.output.text(b"", terminator).await?;
                    self.print_appended().await?;
                }
                return Ok(Flow::Quit(*code));
            }
            Action::ReadFile(name) => self.appended.push(Appended::File(name)),
            Action::ReadLine(name) => {
                let open = || self.process.open(name, Access::Read).ok().map(Reader::new);
                if let Some(reader) = self.line_sources.entry(name).or_insert_with(open)
                    && let Some(line) = reader.line(terminator).await?
                {
                    self.appended.push(Appended::Text(line.into()));
                }
            }
            Action::Substitute(substitution) => self.substitute(substitution).await?,
            Action::Translate(pairs) => {
                let old = std::mem::take(&mut self.space.text);
                for character in locale::characters(&old, self.options.utf8) {
                    let pair = pairs.iter().find(|(from, _)| from == character);
                    self.space.text.extend_from_slice(pair.map_or(character, |(_, to)| to));
                }
            }
        }
        Ok(Flow::Next)
    }

    async fn jump(&mut self, target: usize) -> Flow {
        self.jumps = (self.jumps + 1) % JUMPS_IN_A_TURN;
        if self.jumps == 0 {
            task::pause().await;
        }
        Flow::Jump(target)
    }

    pub fn regex(&mut self, pattern: &Pattern) -> Result<Rc<Regex>, Stop> {
        if pattern.is_some() {
            self.last_regex.clone_from(pattern);
        }
        self.last_regex.clone().ok_or_else(|| {
            self.process.failure = 1;
            Stop::Failed("no previous regular expression".into())
        })
    }

    async fn substitute(&mut self, substitution: &Substitution) -> Result<(), Stop> {
        let regex = self.regex(&substitution.pattern)?;
        if regex.groups() < substitution.replacement.highest_group() {
            return Err(Stop::Lacks("a reference to a group that the last pattern lacks".into()));
        }
        let Some(text) = substitution.apply(&regex, &self.space.text, self.options.utf8)? else {
            return Ok(());
        };
        (self.space.text, self.has_replaced) = (Bytes::from(text).into(), true);
        if substitution.prints {
            self.print(None, false).await?;
        }
        if substitution.output.is_some() {
            self.print(substitution.output, false).await?;
        }
        Ok(())
    }

    /// Prints the pattern space, to one of the script's files or else to the output.
    async fn print(&mut self, file: Option<usize>, only_first_line: bool) -> Result<(), Stop> {
        let (Space { text, is_terminated }, terminator) = (&self.space, self.options.terminator);
        let end = if only_first_line { text.find_byte(terminator) } else { None };
        let is_terminated = *is_terminated || end.is_some();
        let text = &text[..end.unwrap_or(text.len())];
        let Some(file) = file else {
            return Ok(self.files.output.line(text, is_terminated, terminator).await?);
        };
        if self.script.outputs[file] == "/dev/stdout" {
            self.files.output.sink.flush().await?;
        }
        self.outputs[file].line(text, is_terminated, terminator).await?;
        Ok(self.outputs[file].sink.flush().await?)
    }

    async fn print_unless_quiet(&mut self) -> Result<(), Stop> {
        if self.options.is_quiet { Ok(()) } else { self.print(None, false).await }
    }

    /// Prints a text whose last newline stands for the terminator.
    async fn print_text(&mut self, text: &[u8]) -> Result<(), Stop> {
        let Some((_, line)) = text.split_last() else { return Ok(()) };
        Ok(self.files.output.line(line, true, self.options.terminator).await?)
    }

    async fn print_appended(&mut self) -> Result<(), Stop> {
        let (output, terminator) = (&mut self.files.output, self.options.terminator);
        for appended in self.appended.drain(..) {
            match appended {
                Appended::Text(text) => output.text(&text, terminator).await?,
                Appended::File(name) => {
                    output.text(b"", terminator).await?;
                    let Ok(mut reader) = self.process.open(name, Access::Read).map(Reader::new) else {
                        continue;
                    };
                    while let Some(chunk) = reader.chunk().await? {
                        output.text(chunk, terminator).await?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Space {
    fn append(&mut self, other: &Self, terminator: u8) {
        self.text.put_u8(terminator);
        self.text.extend_from_slice(&other.text);
        self.is_terminated = other.is_terminated;
    }
}
