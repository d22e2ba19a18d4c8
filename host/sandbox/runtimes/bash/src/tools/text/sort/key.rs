//! The part of a line that `-k` picks, and how it is compared.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::order::{self, is_blank};
use crate::process::Stop;
use crate::tools::args::lacks;

/// The options that a key may have of its own.
pub const LETTERS: &str = "bdfghnrV";

pub struct Key {
    start: Position,
    end: Option<Position>,
    separator: Option<u8>,
    /// One of `ghnV`.
    kind: Option<char>,
    folds_case: bool,
    is_dictionary: bool,
    is_reversed: bool,
}

struct Position {
    /// How many fields come before it.
    field: usize,
    /// Counted from 1.
    byte: Option<usize>,
    skips_blanks: bool,
}

impl Position {
    /// With its letters.
    fn parse(text: &str) -> Option<(Self, &str)> {
        let numbers = text.trim_end_matches(|letter| LETTERS.contains(letter));
        let (field, byte) = match numbers.split_once('.') {
            Some((field, byte)) => (field, Some(byte.parse().ok()?)),
            None => (numbers, None),
        };
        let letters = &text[numbers.len()..];
        Some((
            Self {
                field: field.parse::<usize>().ok()?.checked_sub(1)?,
                byte,
                skips_blanks: letters.contains('b'),
            },
            letters,
        ))
    }
}

impl Key {
    /// A key with no letters of its own takes those that are `global`.
    pub fn parse(text: &str, global: &str, separator: Option<u8>) -> Result<Self, Stop> {
        let unknown = || lacks(format_args!("the key `{text}` with these options"));
        let (start, end) = text.split_once(',').map_or((text, None), |(start, end)| (start, Some(end)));
        let (mut start, first_letters) = Position::parse(start).ok_or_else(unknown)?;
        let (mut end, last_letters) =
            end.map(|end| Position::parse(end).ok_or_else(unknown)).transpose()?.unzip();
        let mut letters = [first_letters, last_letters.unwrap_or_default()].concat();
        if letters.is_empty() {
            letters += global;
            end.iter_mut()
                .chain([&mut start])
                .for_each(|position| position.skips_blanks = global.contains('b'));
        }
        if start.byte == Some(0) || "dghnV".chars().filter(|&kind| letters.contains(kind)).count() > 1 {
            return Err(unknown());
        }
        let [folds_case, is_dictionary, is_reversed] = ['f', 'd', 'r'].map(|letter| letters.contains(letter));
        let kind = letters.chars().find(|&letter| "ghnV".contains(letter));
        Ok(Self { start, end, separator, kind, folds_case, is_dictionary, is_reversed })
    }

    /// Where the field that starts at `at` ends.
    fn end_of_field(&self, line: &[u8], at: usize) -> usize {
        match self.separator {
            Some(separator) => skip(line, at, |byte| byte != separator),
            None => skip(line, skip(line, at, is_blank), |byte| !is_blank(byte)),
        }
    }

    fn start_of_field(&self, line: &[u8], field: usize) -> usize {
        let next = |at| line.len().min(self.end_of_field(line, at) + usize::from(self.separator.is_some()));
        (0..field.min(line.len())).fold(0, |at, _| next(at))
    }

    fn text<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        let within = |position: &Position, bytes: usize| {
            let at = self.start_of_field(line, position.field);
            line.len().min(bytes.saturating_add(if position.skips_blanks {
                skip(line, at, is_blank)
            } else {
                at
            }))
        };
        let start = within(&self.start, self.start.byte.map_or(0, |byte| byte - 1));
        let end = match &self.end {
            None => line.len(),
            Some(end @ Position { byte: Some(bytes @ 1..), .. }) => within(end, *bytes),
            Some(end) => self.end_of_field(line, self.start_of_field(line, end.field)),
        };
        let mut text = Cow::from(&line[start..end.max(start)]);
        if self.is_dictionary {
            text.to_mut().retain(|&byte| byte.is_ascii_alphanumeric() || is_blank(byte));
        }
        if self.folds_case {
            text.to_mut().make_ascii_uppercase();
        }
        text
    }

    /// Whether it is certain how GNU's would place this line.
    pub fn is_known(&self, line: &[u8]) -> bool {
        self.kind != Some('g') || order::is_plain_number(&self.text(line))
    }

    pub fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        let (a, b) = (self.text(a), self.text(b));
        let order = match self.kind {
            Some('n' | 'g') => order::numbers(&a, &b),
            Some('h') => order::sizes(&a, &b),
            Some(_) => order::versions(&a, &b),
            None => a.cmp(&b),
        };
        if self.is_reversed { order.reverse() } else { order }
    }
}

fn skip(line: &[u8], at: usize, is_skipped: impl Fn(u8) -> bool) -> usize {
    at + line[at..].iter().take_while(|&&byte| is_skipped(byte)).count()
}
