//! Cuts a program into tokens.

use bstr::ByteSlice;

use super::{lacks, value};
use crate::process::Stop;
use crate::regex;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Number(f64),
    Text(Vec<u8>),
    Regex(&'a [u8]),
    Name(&'a str),
    /// A name that touches a `(`.
    Call(&'a str),
    /// A keyword, an operator or a newline.
    Mark(&'a str),
    End,
}

const KEYWORDS: [&str; 19] = [
    "BEGIN", "END", "break", "continue", "delete", "do", "else", "exit", "for", "function", "getline", "if",
    "in", "next", "nextfile", "print", "printf", "return", "while",
];

/// The longer come first.
const OPERATORS: &str =
    "+= -= *= /= %= ^= == != <= >= && || ++ -- !~ >> { } ( ) [ ] ; , + - * / % ^ ! < > | ? : ~ $ = \n";

pub fn tokens(mut rest: &[u8]) -> Result<Vec<Token<'_>>, Stop> {
    let mut tokens = Vec::new();
    while let Some(&first) = rest.first() {
        let length_of = |test: fn(&u8) -> bool| rest.iter().take_while(|byte| test(byte)).count();
        let (token, length) = match rest {
            [b' ' | b'\t' | b'\r', ..] => (None, 1),
            [b'\\', b'\n', ..] => (None, 2),
            [b'#', ..] => (None, length_of(|&byte| byte != b'\n')),
            [b'\n', ..]
                if matches!(
                    tokens.last(),
                    Some(Token::Mark("&&" | "||" | "," | "?" | ":" | "do" | "else"))
                ) =>
            {
                (None, 1)
            }
            [b'0', b'0'..=b'9' | b'x' | b'X', ..] => return lacks("a number with a leading zero"),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let (number, length) = value::leading_number(rest);
                (Some(Token::Number(number)), length)
            }
            [b'"', after @ ..] => {
                let inside = quoted(after, first)?;
                (Some(Token::Text(unescape(inside))), inside.len() + 2)
            }
            [b'/', after @ ..] if !ends_operand(tokens.last()) => {
                let inside = quoted(after, first)?;
                (Some(Token::Regex(inside)), inside.len() + 2)
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let (name, after) =
                    rest.split_at(length_of(|&byte| byte.is_ascii_alphanumeric() || byte == b'_'));
                let token = match name.to_str().unwrap_or_default() {
                    name if KEYWORDS.contains(&name) => Token::Mark(name),
                    name if after.starts_with(b"(") => Token::Call(name),
                    name => Token::Name(name),
                };
                (Some(token), name.len())
            }
            _ => match OPERATORS.split(' ').find(|operator| rest.starts_with(operator.as_bytes())) {
                Some(operator) => (Some(Token::Mark(operator)), operator.len()),
                None => return lacks(format!("the character {:?} in a program", char::from(first))),
            },
        };
        tokens.extend(token);
        rest = &rest[length..];
    }
    Ok(tokens)
}

/// After one, a slash divides.
fn ends_operand(token: Option<&Token>) -> bool {
    match token {
        Some(Token::Mark(mark)) => matches!(*mark, ")" | "]" | "++" | "--"),
        other => other.is_some(),
    }
}

/// What comes before the closing `quote`. A slash in brackets is none.
fn quoted(text: &[u8], quote: u8) -> Result<&[u8], Stop> {
    let (mut at, mut in_brackets) = (0, false);
    loop {
        at += match &text[at..] {
            [] | [b'\n', ..] => return lacks("an unterminated string or pattern"),
            [b'\\', _, ..] => 2,
            [b'[', b':', name @ ..] if in_brackets => name.find(":]").map_or(1, |length| length + 4),
            [b'[', after @ ..] if quote == b'/' && !in_brackets => {
                in_brackets = true;
                [&b"^]"[..], b"]"]
                    .iter()
                    .find(|start| after.starts_with(start))
                    .map_or(1, |start| start.len() + 1)
            }
            [byte, ..] if *byte == quote && !in_brackets => return Ok(&text[..at]),
            [byte, ..] => {
                in_brackets &= *byte != b']';
                1
            }
        };
    }
}

pub fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' || rest.is_empty() {
            text.push(byte);
        } else if let Some((byte, length)) = regex::escape(rest) {
            text.push(byte);
            rest = &rest[length..];
        } else {
            text.extend(rest.split_off_first().filter(|&&byte| byte != b'\n'));
        }
    }
    text
}
