//! Writes each character of a text as one byte.
//!
//! ASCII stands for itself. Other characters share a byte if the pattern cannot tell them apart,
//! and get it when the first of them turns up. Where the pattern looks for the edges of words, a
//! letter needs a byte that is an ASCII letter, so it borrows one that the pattern has no use for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bstr::ByteSlice;
use regex_syntax::hir::{Class, ClassBytes, ClassBytesRange, Hir};

use super::set::{self, Unit};
use super::tree::{Node, Tree};
use super::{Error, unsupported};

/// All that a pattern can tell of a character.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Traits {
    literal: Option<Unit>,
    sets: Vec<bool>,
    is_word: bool,
}

impl Traits {
    fn of(unit: Unit, tree: &Tree) -> Self {
        let folded = tree.fold(unit);
        Self {
            literal: tree
                .root
                .has(&|node| matches!(node, Node::Literal(own) if *own == folded))
                .then_some(folded),
            sets: (0..tree.sets.len()).map(|index| tree.set_contains(index, unit)).collect(),
            is_word: tree.is_word(unit) && tree.root.has(&Node::is_word_edge),
        }
    }
}

#[derive(Default)]
pub struct Alphabet {
    /// Each byte that does not stand for itself, and one of the characters that it stands for.
    stand_ins: BTreeMap<Traits, (u8, Unit)>,
    /// The byte of each character, or 0 if it has not been met.
    known: Vec<u8>,
    /// Each ASCII character whose byte was borrowed, and the one that it is written as instead.
    lent: Vec<(u8, u8)>,
}

impl Alphabet {
    /// When this grows, automata have to be built again.
    pub fn size(&self) -> usize {
        self.stand_ins.len()
    }

    pub fn narrow<'a>(&mut self, text: &'a [u8], tree: &Tree) -> Result<Cow<'a, [u8]>, Error> {
        if self.lent.is_empty() && text.is_ascii() {
            return Ok(text.into());
        }
        let (mut narrow, mut rest) = (Vec::with_capacity(text.len()), text);
        let loans = self.lent.len();
        loop {
            let (ascii, other) = rest.split_at(rest.find_non_ascii_byte().unwrap_or(rest.len()));
            let start = narrow.len();
            narrow.extend_from_slice(ascii);
            for &(lent, twin) in &self.lent {
                narrow[start..].iter_mut().for_each(|byte| *byte = if *byte == lent { twin } else { *byte });
            }
            if other.is_empty() {
                break;
            }
            let (unit, length) = set::decode(other, tree.options.utf8);
            narrow.push(self.byte(unit, tree)?);
            rest = &other[length..];
        }
        if self.lent.len() == loans {
            return Ok(narrow.into());
        }
        drop(narrow);
        self.narrow(text, tree)
    }

    fn byte(&mut self, unit: Unit, tree: &Tree) -> Result<u8, Error> {
        let index = unit as usize;
        if self.known.len() <= index {
            self.known.resize(index + 1, 0);
        }
        if self.known[index] == 0 {
            let traits = Traits::of(unit, tree);
            let byte = match self.stand_ins.get(&traits) {
                Some(&(byte, _)) => Some(byte),
                None if traits.is_word => self.borrow_letter(tree),
                None => u8::try_from(0x80 + self.size()).ok(),
            };
            let Some(byte) = byte else { return unsupported("a pattern with so many different characters") };
            self.stand_ins.insert(traits, (byte, unit));
            self.known[index] = byte;
        }
        Ok(self.known[index])
    }

    fn borrow_letter(&mut self, tree: &Tree) -> Option<u8> {
        let mut firsts = BTreeMap::new();
        for byte in (0..0x80).filter(|&byte| u8::is_ascii_alphanumeric(&byte)) {
            let twin = *firsts.entry(Traits::of(byte.into(), tree)).or_insert(byte);
            if twin != byte && !self.is_lent(byte) {
                self.lent.push((byte, twin));
                return Some(byte);
            }
        }
        None
    }

    fn is_lent(&self, byte: u8) -> bool {
        self.lent.iter().any(|&(lent, _)| lent == byte)
    }

    /// The bytes of the characters that pass the test. In ASCII, only `candidates` can.
    pub fn class(&self, candidates: impl IntoIterator<Item = u8>, test: impl Fn(Unit) -> bool) -> Hir {
        let ascii =
            candidates.into_iter().filter(|&byte| !self.is_lent(byte)).map(|byte| (byte, byte.into()));
        let mut ranges: Vec<ClassBytesRange> = Vec::new();
        for (byte, _) in ascii.chain(self.stand_ins.values().copied()).filter(|&(_, unit)| test(unit)) {
            match ranges.last_mut() {
                Some(last) if last.end().checked_add(1) == Some(byte) => {
                    *last = ClassBytesRange::new(last.start(), byte)
                }
                _ => ranges.push(ClassBytesRange::new(byte, byte)),
            }
        }
        Hir::class(Class::Bytes(ClassBytes::new(ranges)))
    }
}
