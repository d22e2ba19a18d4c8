//! Reads a script.

mod delimited;

use bstr::ByteSlice;

use super::script::{Action, Command, Script};
use super::{Options, text};
use crate::process::Stop;

pub const NO_LABEL: &str = "can't find label for jump to";

struct Parser<'a> {
    rest: &'a [u8],
    options: &'a Options,
    script: Script,
    open_blocks: Vec<usize>,
    labels: Vec<(&'a [u8], usize)>,
    /// Each with the index of its command.
    jumps: Vec<(&'a [u8], usize)>,
    /// The text so far of the last command, if its piece of the script ended with a backslash.
    unfinished: Option<Vec<u8>>,
}

fn failed<T>(message: impl std::fmt::Display) -> Result<T, Stop> {
    Err(Stop::Failed(message.to_string()))
}

pub fn parse(pieces: &[Vec<u8>], options: &Options) -> Result<Script, Stop> {
    let (open_blocks, labels, jumps) = Default::default();
    let mut parser = Parser {
        rest: &[],
        options,
        script: Script::default(),
        open_blocks,
        labels,
        jumps,
        unfinished: None,
    };
    for (number, piece) in (1..).zip(pieces) {
        parser.rest = piece;
        if let Some(start) = parser.unfinished.take() {
            parser.text(start)?;
        }
        while parser.skip(|byte| byte == b';' || byte.is_ascii_whitespace()).is_some() {
            parser.command().map_err(|stop| match stop {
                Stop::Failed(why) => Stop::Failed(format!(
                    "-e expression #{number}, char {}: {why}",
                    piece.len() - parser.rest.len()
                )),
                other => other,
            })?;
        }
    }
    let Parser { mut script, open_blocks, labels, jumps, unfinished, .. } = parser;
    if !open_blocks.is_empty() {
        return failed("unmatched `{'");
    }
    if unfinished.is_some_and(|text| !text.is_empty()) {
        return Err(Stop::Lacks("a text that ends with a backslash".into()));
    }
    let end = script.commands.len();
    for (label, index) in jumps {
        let place = labels.iter().rfind(|(known, _)| *known == label).map(|(_, place)| *place);
        let Some(place) = place.or(label.is_empty().then_some(end)) else {
            return Err(Stop::Failed(format!("{NO_LABEL} `{}'", label.as_bstr())));
        };
        if let Action::Jump(target) | Action::JumpIf { target, .. } = &mut script.commands[index].action {
            *target = place;
        }
    }
    Ok(script)
}

impl<'a> Parser<'a> {
    fn take(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        self.rest.split_off(..self.rest.iter().take_while(|&&byte| test(byte)).count()).unwrap_or_default()
    }

    /// Returns what is then next.
    fn skip(&mut self, test: impl Fn(u8) -> bool) -> Option<u8> {
        self.take(test);
        self.rest.first().copied()
    }

    fn peek(&mut self) -> Option<u8> {
        self.skip(|byte| matches!(byte, b' ' | b'\t'))
    }

    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    /// Skips blanks first.
    fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.next().is_some()
    }

    fn number(&mut self) -> Option<u64> {
        self.peek();
        self.take(|byte| byte.is_ascii_digit()).to_str().ok()?.parse().ok()
    }

    fn label(&mut self) -> &'a [u8] {
        self.peek();
        self.take(|byte| !byte.is_ascii_whitespace() && !b";}#".contains(&byte))
    }

    fn file_name(&mut self) -> Result<String, Stop> {
        self.peek();
        match self.take(|byte| byte != b'\n') {
            [] => failed("missing filename in r/R/w/W commands"),
            name => Ok(name.to_str_lossy().into()),
        }
    }

    fn output(&mut self) -> Result<usize, Stop> {
        let name = self.file_name()?;
        let outputs = &mut self.script.outputs;
        Ok(outputs.iter().position(|known| *known == name).unwrap_or_else(|| {
            outputs.push(name);
            outputs.len() - 1
        }))
    }

    fn end_of_command(&mut self) -> Result<(), Stop> {
        match self.peek() {
            None | Some(b'\n' | b';' | b'}' | b'#') => Ok(()),
            _ => failed("extra characters after command"),
        }
    }

    fn command(&mut self) -> Result<(), Stop> {
        let selection = self.selection()?;
        let index = self.script.commands.len();
        self.peek();
        let Some(letter) = self.next() else { return failed("missing command") };
        let action = match letter {
            b'#' | b':' | b'}' if selection.first.is_some() => return failed("unexpected address"),
            b'#' | b':' | b'}' => return self.mark(letter),
            b'q' | b'Q' if selection.last.is_some() => return failed("command only uses one address"),
            b'{' => {
                self.open_blocks.push(index);
                Action::Block(0)
            }
            b'b' | b't' | b'T' => {
                let label = self.label();
                self.jumps.push((label, index));
                if letter == b'b' {
                    Action::Jump(0)
                } else {
                    Action::JumpIf { has_replaced: letter == b't', target: 0 }
                }
            }
            b'a' => Action::Append(Vec::new()),
            b'i' => Action::Insert(Vec::new()),
            b'c' => Action::Change(Vec::new()),
            b'r' => Action::ReadFile(self.file_name()?),
            b'R' => Action::ReadLine(self.file_name()?),
            b'w' => Action::Write(self.output()?),
            b'W' => Action::WriteFirstLine(self.output()?),
            b's' => Action::Substitute(self.substitution()?),
            _ => {
                let action = self.simple_action(letter)?;
                self.end_of_command()?;
                action
            }
        };
        self.script.commands.push(Command { selection, action });
        if b"aic".contains(&letter) { self.start_text() } else { Ok(()) }
    }

    /// Reads what is written as a command, and does nothing.
    fn mark(&mut self, letter: u8) -> Result<(), Stop> {
        let index = self.script.commands.len();
        match letter {
            b'#' => _ = self.take(|byte| byte != b'\n'),
            b':' => match self.label() {
                [] => return failed("\":\" lacks a label"),
                label => self.labels.push((label, index)),
            },
            _ => {
                let Some(start) = self.open_blocks.pop() else { return failed("unexpected `}'") };
                self.script.commands[start].action = Action::Block(index);
                self.end_of_command()?;
            }
        }
        Ok(())
    }

    fn simple_action(&mut self, letter: u8) -> Result<Action, Stop> {
        Ok(match letter {
            b'=' => Action::PrintNumber,
            b'd' => Action::Delete,
            b'D' => Action::DeleteFirstLine,
            b'F' => Action::PrintFileName,
            b'g' => Action::Get,
            b'G' => Action::GetMore,
            b'h' => Action::Hold,
            b'H' => Action::HoldMore,
            b'l' => Action::List { width: self.number().unwrap_or(70) as usize },
            b'n' => Action::Next,
            b'N' => Action::NextMore,
            b'p' => Action::Print,
            b'P' => Action::PrintFirstLine,
            b'q' | b'Q' => Action::Quit { code: self.number().unwrap_or(0) as u8, prints: letter == b'q' },
            b'x' => Action::Exchange,
            b'y' => self.translation()?,
            b'z' => Action::Clear,
            b'e' | b'v' => return Err(Stop::Lacks(format!("the command {}", char::from(letter)))),
            _ => return failed(format_args!("unknown command: `{}'", char::from(letter))),
        })
    }

    fn start_text(&mut self) -> Result<(), Stop> {
        if self.peek().is_none() {
            return failed(r"expected \ after `a', `c' or `i'");
        }
        if !self.eat(b'\\') {
            return self.text(Vec::new());
        }
        match self.next() {
            None => self.unfinished = Some(Vec::new()),
            Some(b'\n') => self.text(Vec::new())?,
            Some(first) => self.text(vec![first])?,
        }
        Ok(())
    }

    /// Reads on in the text of the last command.
    fn text(&mut self, mut source: Vec<u8>) -> Result<(), Stop> {
        while let Some(byte) = self.next().filter(|&byte| byte != b'\n') {
            if byte == b'\\' && self.rest.is_empty() {
                source.push(b'\n');
                self.unfinished = Some(source);
                return Ok(());
            }
            source.push(byte);
            source.extend(if byte == b'\\' { self.next() } else { None });
        }
        source.push(b'\n');
        if let Some(Command {
            action: Action::Append(text) | Action::Insert(text) | Action::Change(text),
            ..
        }) = self.script.commands.last_mut()
        {
            *text = text::unescape(&source, false)?;
        }
        Ok(())
    }
}
