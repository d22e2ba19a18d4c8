//! Characters, and sets of them.

use crate::locale;

/// A code point, or [`STRAY`] plus a byte that is no character.
pub type Unit = u32;

/// Among the surrogates, which no character is.
pub const STRAY: Unit = 0xDC00;

/// The unit that `bytes` start with, and its length. They are not empty.
pub fn decode(bytes: &[u8], utf8: bool) -> (Unit, usize) {
    let (char, length) = locale::first(bytes, utf8);
    (char.map_or(STRAY + Unit::from(bytes[0]), Unit::from), length)
}

pub fn units(bytes: &[u8], utf8: bool) -> impl Iterator<Item = Unit> {
    locale::characters(bytes, utf8).map(move |bytes| decode(bytes, utf8).0)
}

/// What stands for all of a letter's cases.
pub fn fold(unit: Unit) -> Unit {
    char::from_u32(unit).map_or(unit, |char| locale::in_case(char, true).into())
}

pub type Class = fn(char) -> bool;

/// A bracket expression, or what is short for one.
#[derive(Default)]
pub struct Set {
    pub is_negated: bool,
    /// Inclusive, and folded if case is ignored.
    pub ranges: Vec<(Unit, Unit)>,
    pub classes: Vec<Class>,
}

impl Set {
    /// `unit` is folded if case is ignored.
    pub fn contains(&self, unit: Unit, utf8: bool) -> bool {
        let in_class = match char::from_u32(unit) {
            Some(char) => self.classes.iter().any(|class| class(char)),
            None if utf8 => return false,
            None => false,
        };
        (in_class || self.ranges.iter().any(|&(low, high)| (low..=high).contains(&unit))) != self.is_negated
    }
}
