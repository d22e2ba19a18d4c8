//! Reads a pattern. Whatever is not well formed stands for itself.

use super::Options;
use crate::{locale, nesting};

pub enum Token {
    Atom(Atom),
    Star,
    /// One of `?*+@!`, and the alternatives in its parentheses.
    Group(u8, Vec<Vec<Token>>),
}

/// What matches a fixed number of characters.
pub enum Atom {
    Literal(Vec<u8>),
    /// With no members and negated, it is `?`.
    Set {
        negated: bool,
        members: Vec<Member>,
    },
}

pub enum Member {
    Range(char, char),
    Byte(u8),
    Class(fn(char) -> bool),
}

pub fn tokens(mut rest: &[u8], options: Options) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some((&byte, after)) = rest.split_first() {
        let special = match byte {
            b'?' | b'*' | b'+' | b'@' | b'!' if options.extglob && after.starts_with(b"(") => {
                group(byte, &after[1..], options)
            }
            b'*' => Some((Token::Star, after)),
            b'?' => Some((Token::Atom(Atom::Set { negated: true, members: Vec::new() }), after)),
            b'[' => set(after, options),
            _ => None,
        };
        if let Some((token, after)) = special {
            if may_match_nothing(&token) && ends_with_star(&tokens) {
                crate::lacks(format_args!(
                    "a feature of bash (`*` before `!(…)`, or before a group that may be empty)"
                ));
            }
            tokens.push(token);
            rest = after;
            continue;
        }
        let (c, bytes) = character(&mut rest, options);
        match (c.filter(|c| options.ignore_case && c.is_alphabetic()), tokens.last_mut()) {
            (Some(c), _) => {
                tokens.push(Token::Atom(Atom::Set { negated: false, members: vec![range(c, c, options)] }));
            }
            (None, Some(Token::Atom(Atom::Literal(text)))) => text.extend(bytes),
            (None, _) => tokens.push(Token::Atom(Atom::Literal(bytes.to_vec()))),
        }
    }
    tokens
}

/// For such a group after a star, bash gives answers that follow no rule. `*(…)` and `?(…)` have code of their own there.
fn may_match_nothing(token: &Token) -> bool {
    let is_open = |tokens: &Vec<Token>| !tokens.iter().any(|token| matches!(token, Token::Atom(_)));
    match token {
        Token::Group(b'@' | b'+', alternatives) => alternatives.iter().any(is_open),
        token => matches!(token, Token::Group(b'!', _)),
    }
}

/// It takes any `?` after a star as part of that.
fn ends_with_star(tokens: &[Token]) -> bool {
    let is_any =
        |token: &&Token| matches!(token, Token::Atom(Atom::Set { members, .. }) if members.is_empty());
    matches!(tokens.iter().rfind(|token| !is_any(token)), Some(Token::Star))
}

/// Takes one character, which may be escaped.
fn character<'a>(rest: &mut &'a [u8], options: Options) -> (Option<char>, &'a [u8]) {
    if let [b'\\', _, ..] = rest {
        *rest = &rest[1..];
    }
    let (c, length) = locale::first(rest, options.utf8);
    (c, rest.split_off(..length).unwrap_or_default())
}

fn range(low: char, high: char, options: Options) -> Member {
    let fold = |c| if options.ignore_case { locale::in_case(c, false) } else { c };
    Member::Range(fold(low), fold(high))
}

/// `text` follows the `[`.
fn set(text: &[u8], options: Options) -> Option<(Token, &[u8])> {
    let negated = matches!(text.first()?, b'!' | b'^');
    let (mut rest, mut members) = (&text[usize::from(negated)..], Vec::new());
    loop {
        if *rest.first()? == b']' && !members.is_empty() {
            return Some((Token::Atom(Atom::Set { negated, members }), &rest[1..]));
        }
        if let [b'[', kind @ (b':' | b'=' | b'.'), inside @ ..] = rest
            && let Some(end) = memchr::memmem::find(inside, &[*kind, b']'])
        {
            members.push(match (kind, locale::first(inside, options.utf8)) {
                (b'=' | b'.', (Some(c), length)) if length == end => range(c, c, options),
                (b':', _) => Member::Class(locale::class(&inside[..end]).unwrap_or(|_| false)),
                _ => {
                    crate::lacks("a named character in a pattern");
                    return None;
                }
            });
            rest = &inside[end + 2..];
            continue;
        }
        let (low, bytes) = character(&mut rest, options);
        let mut high = low;
        if matches!(rest, [b'-', next, ..] if *next != b']') {
            rest = &rest[1..];
            high = character(&mut rest, options).0;
        }
        members.push(low.zip(high).map_or(Member::Byte(bytes[0]), |(low, high)| range(low, high, options)));
    }
}

/// `text` follows the `(`.
fn group(kind: u8, text: &[u8], options: Options) -> Option<(Token, &[u8])> {
    let _level = nesting::deeper().map_err(crate::lacks).ok()?;
    let (mut alternatives, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0);
    loop {
        match *text.get(at)? {
            b'\\' => at += 1,
            b'[' => at = set(&text[at + 1..], options).map_or(at, |(_, after)| text.len() - after.len() - 1),
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            byte @ (b'|' | b')') if depth == 0 => {
                alternatives.push(tokens(&text[start..at], options));
                start = at + 1;
                if byte == b')' {
                    return Some((Token::Group(kind, alternatives), &text[start..]));
                }
            }
            _ => {}
        }
        at += 1;
    }
}
