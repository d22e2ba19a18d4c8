//! Collects the pieces of a word, and splits those that are not quoted.

use std::ops::Range;

use crate::locale;
use crate::shell::escapes;
use crate::shell::syntax::Bytes;

#[derive(Default)]
pub struct Field {
    pub text: Bytes,
    /// Where no quotes protect it.
    bare: Vec<Range<usize>>,
}

impl Field {
    /// Each piece, with whether it is bare.
    pub fn pieces(&self) -> impl Iterator<Item = (&[u8], bool)> {
        let (end, mut done) = (self.text.len(), 0);
        self.bare.iter().cloned().chain(std::iter::once(end..end)).flat_map(move |bare| {
            let quoted = std::mem::replace(&mut done, bare.end)..bare.start;
            [(&self.text[quoted], false), (&self.text[bare], true)]
        })
    }

    /// The text, with a backslash before each quoted byte that is `special`.
    pub fn escaped(&self, special: &[u8]) -> Bytes {
        let mut escaped = Bytes::with_capacity(self.text.len());
        for (piece, is_bare) in self.pieces() {
            escapes::escape(piece, if is_bare { b"" } else { special }, &mut escaped);
        }
        escaped
    }

    pub fn pattern(&self) -> Bytes {
        self.escaped(b"\\*?[]()|!^+@-")
    }

    pub fn may_be_glob(&self) -> bool {
        self.bare.iter().any(|range| self.text[range.clone()].iter().any(|byte| b"*?[(".contains(byte)))
    }
}

/// `IFS`.
#[derive(Clone)]
pub struct Separators {
    pub text: crate::shell::Text,
    pub utf8: bool,
}

impl Separators {
    pub fn first(&self) -> &[u8] {
        &self.text[..locale::first(&self.text, self.utf8).1]
    }

    /// If `text` starts with a separator: its length, and whether it is white space.
    pub fn at_start_of(&self, text: &[u8]) -> Option<(usize, bool)> {
        let byte = text.first().filter(|byte| self.text.contains(byte))?;
        let character = &text[..locale::first(text, self.utf8).1];
        let is_separator =
            byte.is_ascii() || locale::characters(&self.text, self.utf8).any(|own| own == character);
        is_separator.then_some((character.len(), b" \t\n\x0b\x0c\r".contains(byte)))
    }
}

#[derive(Default)]
pub struct Fields {
    /// With none, all goes into one field.
    pub separators: Option<Separators>,
    /// Whether it is a here-document, or the replacement of `${x/…/…}`.
    pub is_inner: bool,
    done: Vec<Field>,
    current: Field,
    /// Whether `current` counts even if it is empty.
    is_started: bool,
    /// Whether white space has just ended a field, which another separator then does not end again.
    follows_space: bool,
}

impl Fields {
    pub fn split_by(separators: Separators) -> Self {
        Self { separators: Some(separators), ..Self::default() }
    }

    pub fn push_quoted(&mut self, text: &[u8]) {
        self.current.text.extend(text);
        self.is_started = true;
    }

    pub fn push_bare(&mut self, text: &[u8]) {
        if !text.is_empty() {
            let start = self.current.text.len();
            self.current.bare.push(start..start + text.len());
            self.push_quoted(text);
        }
    }

    /// Adds the result of an expansion.
    pub fn push(&mut self, mut text: &[u8], is_quoted: bool) {
        let separators = match &self.separators {
            _ if is_quoted => return self.push_quoted(text),
            Some(separators) => separators.clone(),
            None => return self.push_bare(text),
        };
        while let Some((at, (length, is_space))) =
            (0..text.len()).find_map(|at| Some((at, separators.at_start_of(&text[at..])?)))
        {
            self.push_bare(&text[..at]);
            text = &text[at + length..];
            let ends_field = self.is_started || !is_space && !self.follows_space;
            self.follows_space = is_space && (self.is_started || self.follows_space);
            if ends_field {
                self.done.push(std::mem::take(&mut self.current));
                self.is_started = false;
            }
        }
        self.push_bare(text);
    }

    /// Ends a field, as between two items of `"$@"`.
    pub fn part(&mut self) {
        if self.separators.is_none() {
            self.push_quoted(b" ");
        } else if std::mem::take(&mut self.is_started) {
            self.done.push(std::mem::take(&mut self.current));
            self.follows_space = false;
        }
    }

    pub fn into_one(self) -> Field {
        self.current
    }

    pub fn into_all(mut self) -> Vec<Field> {
        self.part();
        self.done
    }
}
