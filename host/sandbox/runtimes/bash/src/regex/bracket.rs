//! Bracket expressions, and the escapes that awk reads both in and out of them.

use bstr::ByteSlice;

use super::parse::Parser;
use super::set::{Class, STRAY, Set, Unit};
use super::{Error, Syntax, invalid, unsupported};
use crate::format;
use crate::locale;

pub const BARE_CLASS: &str = "character class syntax is [[:space:]], not [:space:]";
const UNMATCHED: &str = "Unmatched [, [^, [:, [., or [=";

enum Element {
    Unit(Unit),
    /// `[=a=]`, which cannot end a range.
    Equivalent(Unit),
    Class(Class),
}

impl Parser<'_> {
    /// What follows a `[`.
    pub fn bracket(&mut self) -> Result<Set, Error> {
        let mut set = Set { is_negated: self.eat("^"), ..Set::default() };
        let start = self.rest;
        let mut has_only_units = true;
        loop {
            let is_first = self.rest.len() == start.len();
            if !is_first && self.eat("]") {
                break;
            }
            if !is_first && self.is_at_range() {
                return invalid("Invalid range end");
            }
            match self.element()? {
                Element::Unit(low) if self.is_at_range() => {
                    set.ranges.push(self.range(low)?);
                    has_only_units = false;
                }
                Element::Unit(unit) | Element::Equivalent(unit) => {
                    set.ranges.push((self.tree.fold(unit), self.tree.fold(unit)));
                }
                Element::Class(class) => {
                    set.classes.push(class);
                    has_only_units = false;
                }
            }
        }
        let inside = &start[..start.len() - self.rest.len() - 1];
        let looks_like_class =
            matches!(inside, [b':', name @ .., b':'] if name.iter().any(|&byte| byte != b':'));
        if looks_like_class
            && has_only_units
            && matches!(self.syntax(), Syntax::Grep(..) | Syntax::Sed { .. })
        {
            return invalid(BARE_CLASS);
        }
        Ok(set)
    }

    fn is_at_range(&self) -> bool {
        matches!(self.rest, [b'-', next, ..] if *next != b']')
    }

    fn range(&mut self, low: Unit) -> Result<(Unit, Unit), Error> {
        self.eat("-");
        let Element::Unit(high) = self.element()? else { return invalid("Invalid range end") };
        if self.tree.options.utf8 && low.max(high) > 0x7F && self.syntax() != Syntax::Awk {
            return invalid("Invalid collation character");
        }
        let folded = (self.tree.fold(low), self.tree.fold(high));
        let covers = |letter: char| (low..=high).contains(&letter.into());
        let is_lopsided =
            (folded.0 == low) != (folded.1 == high) || folded.0 == low && covers('a') && !covers('A');
        if self.tree.options.ignore_case && is_lopsided {
            return unsupported("a range across the cases, where case is ignored");
        }
        if low > high && self.syntax() == Syntax::Expr {
            return unsupported("a range that runs backwards");
        }
        if low > high { invalid("Invalid range end") } else { Ok(folded) }
    }

    fn element(&mut self) -> Result<Element, Error> {
        if let [b'[', kind @ (b':' | b'.' | b'='), rest @ ..] = self.rest {
            let Some((name, rest)) = rest.split_once_str(&[*kind, b']']) else { return invalid(UNMATCHED) };
            self.rest = rest;
            return match (kind, name) {
                (b':', _) => self.named_class(&name.to_str_lossy()),
                (b'.', &[byte @ ..0x80]) => Ok(Element::Unit(byte.into())),
                (b'=', &[byte @ ..0x80]) => Ok(Element::Equivalent(byte.into())),
                _ => invalid("Invalid collation character"),
            };
        }
        if self.syntax() == Syntax::Awk
            && self.eat("\\")
            && let Some(unit) = self.awk_escape()?
        {
            return Ok(Element::Unit(unit));
        }
        self.unit().map_or_else(|| invalid(UNMATCHED), |unit| Ok(Element::Unit(unit)))
    }

    fn named_class(&self, name: &str) -> Result<Element, Error> {
        let is_either_case = self.tree.options.ignore_case && matches!(name, "upper" | "lower");
        match locale::class(if is_either_case { b"alpha" } else { name.as_bytes() })
            .filter(|_| !matches!(name, "ascii" | "word"))
        {
            Some(class) => Ok(Element::Class(class)),
            None => invalid("Invalid character class name"),
        }
    }

    /// The character that follows a backslash, if it is written as in one of awk's strings.
    pub fn awk_escape(&mut self) -> Result<Option<Unit>, Error> {
        if self.syntax() != Syntax::Awk {
            return Ok(None);
        }
        let Some((byte, length)) = escape(self.rest) else { return Ok(None) };
        self.rest = &self.rest[length..];
        match byte {
            // gawk takes such a character for the operator, and mawk for itself.
            _ if br"\^$.[]|()*+?{}-".contains(&byte) => {
                unsupported("an operator that is written as a number")
            }
            ..0x80 => Ok(Some(byte.into())),
            _ if self.tree.options.utf8 => unsupported("a pattern that is not UTF-8"),
            _ => Ok(Some(STRAY + Unit::from(byte))),
        }
    }
}

/// The byte that one of C's escapes stands for, and its length. `text` is what follows the backslash.
pub fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |skipped: usize, radix: u32, most: usize| {
        let (value, count) = format::leading_digits(&text[skipped..], radix, most);
        (count > 0).then_some((value as u8, skipped + count))
    };
    match text.first()? {
        b'0'..=b'7' => number(0, 8, 3),
        b'x' => number(1, 16, 2),
        letter => Some((b"\x07\x08\x0C\n\r\t\x0B"[b"abfnrtv".find_byte(*letter)?], 1)),
    }
}
