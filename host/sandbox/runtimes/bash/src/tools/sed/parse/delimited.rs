//! What is written between delimiters: addresses, `s` and `y`.

use std::rc::Rc;

use bstr::ByteSlice;

use super::{Parser, failed};
use crate::locale;
use crate::process::Stop;
use crate::regex::{self, Regex, Syntax};
use crate::tools::sed::address::{Address, Selection};
use crate::tools::sed::script::{Action, Pattern};
use crate::tools::sed::substitute::{Replacement, Substitution};
use crate::tools::sed::text;

impl Parser<'_> {
    pub fn selection(&mut self) -> Result<Selection, Stop> {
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

    fn two_parts(&mut self, letter: char) -> Result<(Vec<u8>, Vec<u8>), Stop> {
        let delimiter = self.delimiter()?;
        let parts = self.delimited(delimiter, letter == 's').zip(self.delimited(delimiter, false));
        parts.map_or_else(|| failed(format_args!("unterminated `{letter}' command")), Ok)
    }

    pub fn translation(&mut self) -> Result<Action, Stop> {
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

    pub fn substitution(&mut self) -> Result<Substitution, Stop> {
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
