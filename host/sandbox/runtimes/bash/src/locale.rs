//! The locale. Text sorts by its bytes, as in `C` and `C.UTF-8`.

use std::sync::LazyLock;

use regex_syntax::hir::{self, HirKind};

/// Whether characters are UTF-8, and not single bytes.
pub fn is_utf8<'a>(variable: impl Fn(&str) -> Option<&'a [u8]>) -> bool {
    let mut names = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(variable);
    names.find(|name| !name.is_empty()).is_some_and(|name| name.ends_with(b"8"))
}

/// The first character of `text`, and its length. A byte that is no character has the length 1.
pub fn first(text: &[u8], utf8: bool) -> (Option<char>, usize) {
    match text.first() {
        None => (None, 0),
        Some(&byte) if byte.is_ascii() => (Some(byte.into()), 1),
        Some(_) => Some(bstr::decode_utf8(text)).filter(|(c, _)| utf8 && c.is_some()).unwrap_or((None, 1)),
    }
}

/// The length of the last character of `text`.
pub fn last_length(text: &[u8], utf8: bool) -> usize {
    match bstr::decode_last_utf8(text) {
        (Some(_), length) if utf8 => length,
        _ => text.len().min(1),
    }
}

/// Each character of `text`, as its bytes.
pub fn characters(mut text: &[u8], utf8: bool) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..first(text, utf8).1).filter(|bytes| !bytes.is_empty()))
}

/// The character in one case, if that is one character too.
pub fn in_case(c: char, upper: bool) -> char {
    fn only(mut mapped: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if mapped.len() == 1 { mapped.next() } else { None }
    }
    if upper { only(c.to_uppercase()) } else { only(c.to_lowercase()) }.unwrap_or(c)
}

/// The test for a class such as `alpha`, as glibc draws it.
pub fn class(name: &[u8]) -> Option<fn(char) -> bool> {
    Some(match name {
        b"alnum" => is_alnum,
        b"alpha" => |c| is_alnum(c) && !c.is_ascii_digit(),
        b"ascii" => |c| c.is_ascii(),
        b"blank" => |c| c == '\t' || is_space(c) && !is_control(c),
        b"cntrl" => is_control,
        b"digit" => |c| c.is_ascii_digit(),
        b"graph" => is_graphic,
        b"lower" => |c| c.is_lowercase() || in_case(c, true) != c,
        b"print" => is_printable,
        b"punct" => |c| is_graphic(c) && !is_alnum(c),
        b"space" => is_space,
        b"upper" => |c| c.is_uppercase() || in_case(c, false) != c,
        b"word" => is_word,
        b"xdigit" => |c| c.is_ascii_hexdigit(),
        _ => return None,
    })
}

pub fn is_word(c: char) -> bool {
    c == '_' || is_alnum(c)
}

pub fn is_space(c: char) -> bool {
    c.is_whitespace() && !matches!(c, '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}')
}

fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    !is_control(c) && (c.is_ascii() || !UNASSIGNED.contains(c))
}

fn is_graphic(c: char) -> bool {
    is_printable(c) && !is_space(c)
}

fn is_alnum(c: char) -> bool {
    c.is_alphabetic() || c.is_numeric() && (c.is_ascii() || DIGITS.contains(c))
}

static DIGITS: LazyLock<Category> = LazyLock::new(|| Category::new(r"\p{Nd}"));
static UNASSIGNED: LazyLock<Category> = LazyLock::new(|| Category::new(r"\p{Cn}"));

struct Category(hir::ClassUnicode);

impl Category {
    fn new(name: &str) -> Self {
        match regex_syntax::parse(name).map(hir::Hir::into_kind) {
            Ok(HirKind::Class(hir::Class::Unicode(class))) => Self(class),
            _ => unreachable!("{name} is a general category"),
        }
    }

    fn contains(&self, c: char) -> bool {
        let ranges = self.0.ranges();
        ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
    }
}

pub fn text_in_case(text: &[u8], upper: bool, utf8: bool) -> Vec<u8> {
    let mut changed = Vec::with_capacity(text.len());
    for bytes in characters(text, utf8) {
        match first(bytes, utf8).0 {
            Some(c) => changed.extend(in_case(c, upper).encode_utf8(&mut [0; 4]).as_bytes()),
            None => changed.extend(bytes),
        }
    }
    changed
}
