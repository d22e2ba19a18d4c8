//! Shell patterns, as in `case`, `${x#…}` and `find -name`. A backslash quotes, and `/` is not special.
//!
//! Between its stars a plain pattern has segments of fixed width, and the earliest place for
//! each is always a right one. So there is no backtracking.

mod extended;
mod parse;

use std::ops::Range;

use self::parse::{Atom, Member, Token};
use crate::locale;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub ignore_case: bool,
    pub extglob: bool,
    pub utf8: bool,
}

pub struct Pattern {
    form: Form,
    options: Options,
}

enum Form {
    /// What is before, between and after the stars.
    Plain(Vec<Vec<Atom>>),
    Extended(Vec<Token>),
}

/// Which of several matches is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Shortest,
    Longest,
}

impl Pattern {
    pub fn new(pattern: &[u8], options: Options) -> Self {
        let tokens = parse::tokens(pattern, options);
        if tokens.iter().any(|token| matches!(token, Token::Group(..))) {
            return Self { form: Form::Extended(tokens), options };
        }
        let (mut segments, mut segment) = (Vec::new(), Vec::new());
        for token in tokens {
            match token {
                Token::Atom(atom) => segment.push(atom),
                _ => segments.push(std::mem::take(&mut segment)),
            }
        }
        segments.push(segment);
        Self { form: Form::Plain(segments), options }
    }

    /// The one text that it matches, if it has no wildcards.
    pub fn literal(&self) -> Option<&[u8]> {
        let Form::Plain(segments) = &self.form else { return None };
        match segments.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] {
            [[]] => Some(b""),
            [[Atom::Literal(text)]] => Some(text),
            _ => None,
        }
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        self.prefix(text, Extent::Longest) == Some(text.len())
    }

    /// Where a match at the start of `text` ends.
    pub fn prefix(&self, text: &[u8], extent: Extent) -> Option<usize> {
        let subject = Subject { text, options: self.options };
        let (first, others) = match &self.form {
            Form::Plain(segments) => segments.split_first()?,
            Form::Extended(tokens) => {
                let ends = subject.ends(tokens, 0);
                return if extent == Extent::Longest { ends.last() } else { ends.first() }.copied();
            }
        };
        let mut at = subject.end_of(first, 0)?;
        let Some((last, middle)) = others.split_last() else { return Some(at) };
        for segment in middle {
            at = subject.earliest(segment, at..text.len())?.end;
        }
        match extent {
            Extent::Shortest => subject.earliest(last, at..text.len()),
            Extent::Longest => subject.latest(last, at..text.len()),
        }
        .map(|found| found.end)
    }

    /// Where a match at the end of `text` starts.
    pub fn suffix(&self, text: &[u8], extent: Extent) -> Option<usize> {
        let subject = Subject { text, options: self.options };
        let (last, others) = match &self.form {
            Form::Plain(segments) => segments.split_last()?,
            Form::Extended(tokens) => {
                let mut starts =
                    subject.places(0).filter(|at| subject.ends(tokens, *at).contains(&text.len()));
                return if extent == Extent::Longest { starts.next() } else { starts.last() };
            }
        };
        let mut at = subject.start_of(last, text.len())?;
        let Some((first, middle)) = others.split_first() else { return Some(at) };
        for segment in middle.iter().rev() {
            at = subject.latest(segment, 0..at)?.start;
        }
        match extent {
            Extent::Shortest => subject.latest(first, 0..at),
            Extent::Longest => subject.earliest(first, 0..at),
        }
        .map(|found| found.start)
    }

    /// The longest of the matches that start first.
    pub fn find(&self, text: &[u8]) -> Option<Range<usize>> {
        let subject = Subject { text, options: self.options };
        let from = |start| Some(start..start + self.prefix(&text[start..], Extent::Longest)?);
        match &self.form {
            Form::Plain(segments) => from(subject.earliest(&segments[0], 0..text.len())?.start),
            Form::Extended(_) => subject.places(0).find_map(from),
        }
    }
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    text: &'a [u8],
    options: Options,
}

impl Subject<'_> {
    /// The bounds of the characters from `start` on, with the end of the text.
    fn places(self, start: usize) -> impl Iterator<Item = usize> {
        let next = move |at: &usize| at + locale::first(&self.text[*at..], self.options.utf8).1;
        std::iter::successors(Some(start), move |at| (*at < self.text.len()).then(|| next(at)))
    }

    fn after(self, atom: &Atom, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        let (negated, members) = match atom {
            Atom::Literal(text) => return rest.starts_with(text).then_some(at + text.len()),
            Atom::Set { negated, members } => (*negated, members),
        };
        let (byte, (c, length)) = (rest.first()?, locale::first(rest, self.options.utf8));
        let folded = c.map(|c| if self.options.ignore_case { locale::in_case(c, false) } else { c });
        let is_member = members.iter().any(|member| match member {
            Member::Range(low, high) => folded.is_some_and(|c| (*low..=*high).contains(&c)),
            Member::Byte(own) => own == byte,
            Member::Class(test) => c.is_some_and(test),
        });
        (is_member != negated).then_some(at + length)
    }

    fn end_of(self, segment: &[Atom], start: usize) -> Option<usize> {
        segment.iter().try_fold(start, |at, atom| self.after(atom, at))
    }

    fn start_of(self, segment: &[Atom], end: usize) -> Option<usize> {
        segment.iter().rev().try_fold(end, |at, atom| {
            let start = at.checked_sub(match atom {
                Atom::Literal(text) => text.len(),
                Atom::Set { .. } => locale::last_length(&self.text[..at], self.options.utf8),
            })?;
            (self.after(atom, start)? == at).then_some(start)
        })
    }

    fn earliest(self, segment: &[Atom], within: Range<usize>) -> Option<Range<usize>> {
        let subject = Self { text: &self.text[..within.end], ..self };
        if let [Atom::Literal(text)] = segment {
            let start = within.start + memchr::memmem::find(&self.text[within], text)?;
            return Some(start..start + text.len());
        }
        subject.places(within.start).find_map(|start| Some(start..subject.end_of(segment, start)?))
    }

    fn latest(self, segment: &[Atom], within: Range<usize>) -> Option<Range<usize>> {
        let mut end = within.end;
        loop {
            match self.start_of(segment, end) {
                Some(start) => return (start >= within.start).then_some(start..end),
                None if end <= within.start => return None,
                None => end -= locale::last_length(&self.text[..end], self.options.utf8),
            }
        }
    }
}
