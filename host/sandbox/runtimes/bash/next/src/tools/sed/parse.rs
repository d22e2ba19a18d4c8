//! Reads a script.

use std::rc::Rc;

use bstr::ByteSlice;

use super::address::{Address, Selection};
use super::script::{Action, Command, Pattern, Script};
use super::substitute::{Replacement, Substitution};
use super::{Options, text};
use crate::locale;
use crate::process::Stop;
use crate::regex::{self, Regex, Syntax};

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
    Err(Stop::Failed(format!("-e expression: {message}")))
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
    for piece in pieces {
        parser.rest = piece;
        if let Some(start) = parser.unfinished.take() {
            parser.text(start)?;
        }
        while parser.skip(|byte| byte == b';' || byte.is_ascii_whitespace()).is_some() {
            parser.command()?;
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

    fn selection(&mut self) -> Result<Selection, Stop> {
        let Some(first) = self.address()? else {
            return Ok(Selection { is_negated: self.eat(b'!'), ..Selection::default() });
        };
        let last = match self.eat(b',') {
            true if self.eat(b'+') => Some(Address::After(self.number().unwrap_or(0))),
            true if self.eat(b'~') => Some(Address::Multiple(self.number().unwrap_or(0))),
            true => Some(self.address()?.map_or_else(|| failed("unexpected `,'"), Ok)?),
            false => None,
        };
        match (&first, &last) {
            (Address::Line(0), None) if self.peek() == Some(b'r') => Err(Stop::Lacks("0r".into())),
            (Address::Line(1..), _) | (_, Some(Address::Match(_))) => Ok(()),
            (Address::Line(0), _) => failed("invalid usage of line address 0"),
            _ => Ok(()),
        }?;
        Ok(Selection { first: Some(first), last, is_negated: self.eat(b'!') })
    }

    fn address(&mut self) -> Result<Option<Address>, Stop> {
        if let Some(first) = self.number() {
            let step = if self.eat(b'~') { self.number().unwrap_or(0) } else { 0 };
            return Ok(Some(if step == 0 { Address::Line(first) } else { Address::Every { first, step } }));
        }
        if self.eat(b'$') {
            return Ok(Some(Address::Last));
        }
        if !self.eat(b'\\') && self.peek() != Some(b'/') {
            return Ok(None);
        }
        let delimiter = self.delimiter()?;
        let Some(source) = self.delimited(delimiter, true) else {
            return failed("unterminated address regex");
        };
        let flags = self.take(|byte| b"IM \t".contains(&byte));
        Ok(Some(Address::Match(self.pattern(&source, flags.contains(&b'I'), flags.contains(&b'M'))?)))
    }

    fn delimiter(&mut self) -> Result<u8, Stop> {
        match self.next() {
            Some(0x80..) if self.options.utf8 => failed("delimiter character is not a single-byte character"),
            Some(0x80.. | b'\\' | b'\n') => Err(Stop::Lacks("that delimiter".into())),
            delimiter => Ok(delimiter.unwrap_or(b'/')),
        }
    }

    /// All up to the delimiter, which loses its backslash where it has one.
    fn delimited(&mut self, delimiter: u8, is_pattern: bool) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            match self.next()? {
                b'\n' => return None,
                byte if byte == delimiter => return Some(text),
                b'\\' => {
                    let byte = self.next()?;
                    let is_dropped = byte == b'\n' || byte == delimiter && (is_pattern || byte != b'&');
                    text.extend(&[b'\\', byte][usize::from(is_dropped)..]);
                }
                b'[' if is_pattern => {
                    text.push(b'[');
                    text.extend(self.rest.split_off(..bracket_length(self.rest)?)?);
                }
                byte => text.push(byte),
            }
        }
    }

    fn pattern(&self, source: &[u8], ignore_case: bool, multiline: bool) -> Result<Pattern, Stop> {
        if source.is_empty() {
            return if ignore_case || multiline {
                failed("cannot specify modifiers on empty regexp")
            } else {
                Ok(None)
            };
        }
        if multiline
            && (self.options.terminator == 0 || source.contains_str(r"\`") || source.contains_str(r"\'"))
        {
            return Err(Stop::Lacks("the flag M with -z, or with the ends of the text".into()));
        }
        let syntax = Syntax::Sed { extended: self.options.is_extended, multiline };
        let options = regex::Options { syntax, ignore_case, utf8: self.options.utf8 };
        Ok(Some(Rc::new(Regex::new(&text::unescape(source, true)?, options)?)))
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

    fn two_parts(&mut self, letter: char) -> Result<(Vec<u8>, Vec<u8>), Stop> {
        let delimiter = self.delimiter()?;
        let parts = self.delimited(delimiter, letter == 's').zip(self.delimited(delimiter, false));
        parts.map_or_else(|| failed(format_args!("unterminated `{letter}' command")), Ok)
    }

    fn translation(&mut self) -> Result<Action, Stop> {
        let (from, to) = self.two_parts('y')?;
        let characters = |source: &[u8]| -> Result<Vec<Vec<u8>>, Stop> {
            Ok(locale::characters(&text::unescape(source, false)?, self.options.utf8)
                .map(Vec::from)
                .collect())
        };
        let (from, to) = (characters(&from)?, characters(&to)?);
        if from.len() != to.len() {
            return failed("strings for `y' command are different lengths");
        }
        let mut pairs: Vec<_> = from.into_iter().zip(to).collect();
        // Of two pairs for one character, the first counts in UTF-8 and the last elsewhere.
        if !self.options.utf8 {
            pairs.reverse();
        }
        Ok(Action::Translate(pairs))
    }

    fn substitution(&mut self) -> Result<Substitution, Stop> {
        let (source, replacement) = self.two_parts('s')?;
        let (mut is_global, mut prints, mut ignore_case, mut multiline) = (false, false, false, false);
        let (mut first, mut output) = (None, None);
        while self.end_of_command().is_err() {
            if let Some(number) = self.number() {
                if number == 0 || first.replace(number).is_some() {
                    return failed("invalid number option to `s' command");
                }
                continue;
            }
            match self.next() {
                Some(b'g') if !is_global => is_global = true,
                Some(b'p') if !prints => prints = true,
                Some(b'i' | b'I') => ignore_case = true,
                Some(b'm' | b'M') => multiline = true,
                Some(b'w') => output = Some(self.output()?),
                Some(b'e' | b'\r') => return Err(Stop::Lacks("that flag of the command s".into())),
                _ => return failed("unknown option to `s'"),
            }
        }
        let pattern = self.pattern(&source, ignore_case, multiline)?;
        let replacement = Replacement::parse(&replacement)?;
        if pattern.as_ref().is_some_and(|regex| regex.groups() < replacement.highest_group()) {
            return failed(format_args!(
                "invalid reference \\{} on `s' command's RHS",
                replacement.highest_group()
            ));
        }
        Ok(Substitution { pattern, replacement, first: first.unwrap_or(1), is_global, prints, output })
    }
}

/// The length of what follows a `[`, in which the delimiter is a character like any other.
fn bracket_length(text: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(b"^").unwrap_or(text);
    let mut rest = rest.strip_prefix(b"]").unwrap_or(rest);
    loop {
        rest = match rest {
            [] | [b'\n', ..] => return None,
            [b']', after @ ..] => return Some(text.len() - after.len()),
            [b'[', kind @ (b':' | b'.' | b'='), name @ ..] => name.split_once_str(&[*kind, b']'])?.1,
            [_, after @ ..] => after,
        };
    }
}
