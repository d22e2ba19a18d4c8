//! Searches in one text. Within this file a *position* counts characters, and an *offset* bytes.

use std::borrow::Cow;
use std::cell::RefMut;
use std::ops::Range;

use super::automata::Automata;
use super::set::{self, Unit};
use super::tree::{Node, Tree};
use super::{Captures, Error, Machinery, backtrack, unsupported};

pub struct Search<'a> {
    tree: &'a Tree,
    machinery: RefMut<'a, Machinery>,
    text: &'a [u8],
    narrow: Cow<'a, [u8]>,
    /// The text as back-references need it, once they do.
    units: Vec<Unit>,
    /// The loosened pattern, if it could make a difference to this text.
    loosened: Option<&'a Node>,
    /// Where the last match started. Searches mostly go forward, so converting takes up from here.
    mark: Mark,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    position: usize,
    offset: usize,
}

fn built(
    slot: &mut Option<Automata>,
    build: impl FnOnce() -> Result<Automata, Error>,
) -> Result<&mut Automata, Error> {
    match slot {
        Some(automata) => Ok(automata),
        None => Ok(slot.insert(build()?)),
    }
}

impl<'a> Search<'a> {
    pub(super) fn new(
        tree: &'a Tree,
        mut machinery: RefMut<'a, Machinery>,
        text: &'a [u8],
    ) -> Result<Self, Error> {
        let size = machinery.alphabet.size();
        let narrow = machinery.alphabet.narrow(text, tree)?;
        if machinery.alphabet.size() != size {
            (machinery.automata, machinery.loose_automata) = (None, None);
        }
        let loosened = tree
            .loosened
            .as_ref()
            .filter(|loosened| !loosened.needs_newline || text.contains(&b'\n'))
            .map(|loosened| &loosened.root);
        Ok(Self { tree, machinery, text, narrow, units: Vec::new(), loosened, mark: Mark::default() })
    }

    pub fn is_match(&mut self) -> Result<bool, Error> {
        if self.tree.has_back_references {
            return Ok(self.backtrack(0)?.is_some());
        }
        let is_match = self.machinery.exact(self.tree)?.is_match(&self.narrow)?;
        if !is_match {
            self.confirm(0, None)?;
        }
        Ok(is_match)
    }

    /// The first match that starts at the offset `from` or later.
    pub fn find(&mut self, from: usize) -> Result<Option<Range<usize>>, Error> {
        Ok(self.first(from, false)?.map(|(span, _)| self.offsets(span)))
    }

    pub fn captures(&mut self, from: usize) -> Result<Option<Captures>, Error> {
        let Some((_, captures)) = self.first(from, true)? else { return Ok(None) };
        Ok(Some(captures.into_iter().map(|span| span.map(|span| self.offsets(span))).collect()))
    }

    /// The offset of the character after the one at `offset`. At the end it is one past the end.
    pub fn after(&self, offset: usize) -> usize {
        offset
            + if offset < self.text.len() {
                set::decode(&self.text[offset..], self.tree.options.utf8).1
            } else {
                1
            }
    }

    fn first(&mut self, from: usize, wants_groups: bool) -> Result<Option<(Range<usize>, Captures)>, Error> {
        if self.tree.is_disputed {
            return unsupported("a pattern that grep's two matchers read differently");
        }
        if from > self.text.len() {
            return Ok(None);
        }
        if from < self.mark.offset {
            self.mark = Mark::default();
        }
        self.mark = self.advance(self.mark, from, |mark| mark.offset);
        let from = self.mark.position;
        let found = if self.tree.has_back_references {
            self.backtrack(from)?.and_then(|captures| Some((captures[0].clone()?, captures)))
        } else {
            let span = self.machinery.exact(self.tree)?.find(&self.narrow, from)?;
            self.confirm(from, span.as_ref())?;
            match span {
                Some(span) if wants_groups => Some((span.clone(), self.groups(span)?)),
                span => span.map(|span| (span, Vec::new())),
            }
        };
        if let Some((span, _)) = &found {
            self.mark = self.advance(self.mark, span.start, |mark| mark.position);
        }
        Ok(found)
    }

    fn groups(&mut self, span: Range<usize>) -> Result<Captures, Error> {
        if self.tree.groups == 0 {
            return Ok(vec![Some(span)]);
        }
        if self.tree.root.has(&Node::is_erratic_loop) {
            return unsupported("the capture of a repeated group that can be empty or has an anchor");
        }
        let automata = self.machinery.exact(self.tree)?;
        // glibc would rather not end on an anchor. None holds between a character and another of its kind.
        if self.tree.root.has_optional_anchor() && !span.is_empty() {
            let base = span.start.saturating_sub(1);
            let last = self.narrow[span.end - 1];
            let text = [&self.narrow[base..span.end], &[if last == b'\n' { b' ' } else { last }]].concat();
            let found = automata.captures(&text, span.start - base..span.end - base, self.tree.groups)?;
            let found: Captures = found
                .into_iter()
                .map(|group| group.map(|group| group.start + base..group.end + base))
                .collect();
            if found[0].as_ref() == Some(&span) {
                return Ok(found);
            }
        }
        automata.captures(&self.narrow, span, self.tree.groups)
    }

    /// Fails if the loosened pattern finds something else.
    fn confirm(&mut self, from: usize, span: Option<&Range<usize>>) -> Result<(), Error> {
        let Some(loosened) = self.loosened else { return Ok(()) };
        let Machinery { alphabet, loose_automata, .. } = &mut *self.machinery;
        let automata = built(loose_automata, || Automata::new(loosened, self.tree, alphabet))?;
        if automata.find(&self.narrow, from)?.as_ref() == span {
            Ok(())
        } else {
            unsupported("an anchor that glibc may overlook")
        }
    }

    fn backtrack(&mut self, from: usize) -> Result<Option<Captures>, Error> {
        if self.loosened.is_some() || self.tree.root.has(&Node::is_wide_loop) {
            return unsupported("back-references in so intricate a pattern");
        }
        // The automata rule out most texts, but to ask them at each position would be quadratic.
        let Some(start) = self.machinery.exact(self.tree)?.start(&self.narrow, from)? else {
            return Ok(None);
        };
        if self.units.is_empty() {
            self.units = set::units(self.text, self.tree.options.utf8).collect();
        }
        let attempt = |start| backtrack::longest(self.tree, &self.units, start).transpose();
        (start..=self.units.len()).find_map(attempt).transpose()
    }

    /// Moves on until `measure` of it reaches `goal`.
    fn advance(&self, mut mark: Mark, goal: usize, measure: impl Fn(&Mark) -> usize) -> Mark {
        if self.narrow.len() == self.text.len() {
            return Mark { position: goal, offset: goal };
        }
        while measure(&mark) < goal {
            mark = Mark { position: mark.position + 1, offset: self.after(mark.offset) };
        }
        mark
    }

    fn offsets(&self, span: Range<usize>) -> Range<usize> {
        let start = self.advance(self.mark, span.start, |mark| mark.position);
        start.offset..self.advance(start, span.end, |mark| mark.position).offset
    }
}

impl Machinery {
    fn exact(&mut self, tree: &Tree) -> Result<&mut Automata, Error> {
        built(&mut self.automata, || Automata::new(&tree.root, tree, &self.alphabet))
    }
}
