//! Backslash escapes, and quoting text so that a shell would read it back.

use bstr::ByteSlice;

use super::syntax::Bytes;
use crate::format;

/// The places that take escapes differ in a few of them.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// `$'…'`.
    Dollar,
    /// The format of `printf`.
    Format,
    /// `echo -e`.
    Echo,
    /// The argument of `%b`.
    Argument,
}

const LETTERS: [(u8, u8); 9] =
    [(b'a', 7), (b'b', 8), (b'E', 27), (b'e', 27), (b'f', 12), (b'n', 10), (b'r', 13), (b't', 9), (b'v', 11)];

/// The text, and whether a `\c` has ended all output.
pub fn decode(mut rest: &[u8], dialect: Dialect) -> (Bytes, bool) {
    let mut text = Bytes::with_capacity(rest.len());
    while let Some(at) = memchr::memchr(b'\\', rest) {
        text.extend(&rest[..at]);
        rest = &rest[at + 1..];
        if rest.starts_with(b"c") && matches!(dialect, Dialect::Echo | Dialect::Argument) {
            return (text, true);
        }
        decode_one(&mut rest, dialect, &mut text);
    }
    text.extend(rest);
    (text, false)
}

/// Takes from `rest` what follows a backslash.
pub fn decode_one(rest: &mut &[u8], dialect: Dialect, text: &mut Bytes) {
    let is_c = matches!(dialect, Dialect::Dollar | Dialect::Format);
    match **rest {
        [b'0', ..] if !is_c => text.push(number(rest, 1, 8, 3) as u8),
        [b'0'..=b'7', ..] if dialect != Dialect::Echo => text.push(number(rest, 0, 8, 3) as u8),
        [b'x', digit, ..] if digit.is_ascii_hexdigit() => text.push(number(rest, 1, 16, 2) as u8),
        [letter @ (b'u' | b'U'), digit, ..] if digit.is_ascii_hexdigit() => {
            match char::from_u32(number(rest, 1, 16, if letter == b'u' { 4 } else { 8 })) {
                Some(c) => text.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
                None => crate::lacks("an escape for what is no character"),
            }
        }
        [b'c', key, ..] if dialect == Dialect::Dollar => {
            text.push(if key == b'?' { 127 } else { key & 31 });
            *rest = &rest[2..];
        }
        [byte, ..] if byte == b'\\' || is_c && b"'\"?".contains(&byte) => text.extend(rest.split_off_first()),
        _ => match LETTERS.iter().find(|(letter, _)| rest.first() == Some(letter)) {
            Some((_, byte)) => {
                text.push(*byte);
                *rest = &rest[1..];
            }
            None => text.push(b'\\'),
        },
    }
}

fn number(rest: &mut &[u8], skip: usize, radix: u32, most: usize) -> u32 {
    let (value, count) = format::leading_digits(&rest[skip..], radix, most);
    *rest = &rest[skip + count..];
    value
}

/// As `$'…'`, if it has anything that cannot be printed.
fn dollar_quoted(text: &[u8], utf8: bool) -> Option<Bytes> {
    let is_printable = |bytes: &[u8]| {
        (utf8 || bytes.is_ascii()) && bytes.to_str().is_ok_and(|text| !text.contains(char::is_control))
    };
    if is_printable(text) {
        return None;
    }
    let mut quoted = b"$'".to_vec();
    for bytes in crate::locale::characters(text, true) {
        match (bytes, LETTERS.iter().find(|(_, byte)| bytes == [*byte])) {
            (_, Some((letter, _))) => quoted.extend([b'\\', *letter]),
            ([byte @ (b'\\' | b'\'')], _) => quoted.extend([b'\\', *byte]),
            _ if is_printable(bytes) => quoted.extend(bytes),
            _ => quoted.extend(bytes.iter().flat_map(|byte| format!("\\{byte:03o}").into_bytes())),
        }
    }
    quoted.push(b'\'');
    Some(quoted)
}

/// Puts a backslash before each byte that is `special`.
pub fn escape(text: &[u8], special: &[u8], out: &mut Bytes) {
    for byte in text {
        if special.contains(byte) {
            out.push(b'\\');
        }
        out.push(*byte);
    }
}

/// As `printf %q` does.
pub fn backslash_quoted(text: &[u8], utf8: bool) -> Bytes {
    dollar_quoted(text, utf8).unwrap_or_else(|| {
        let mut quoted = Bytes::from(if text.is_empty() { "''" } else { "" });
        for (at, byte) in text.iter().enumerate() {
            let starts = at == 0 && b"#~".contains(byte) || *byte == b'~' && b":=".contains(&text[at - 1]);
            escape(&[*byte], if starts { b"#~" } else { b" !\"$&'()*,;<>?[\\]^`{|}" }, &mut quoted);
        }
        quoted
    })
}

/// As `${x@Q}` does.
pub fn single_quoted(text: &[u8], utf8: bool) -> Bytes {
    match text {
        b"'" => b"\\'".into(),
        _ => dollar_quoted(text, utf8)
            .unwrap_or_else(|| [b"'", &text.replace("'", r"'\''")[..], b"'"].concat()),
    }
}

/// As `declare -p` does.
pub fn double_quoted(text: &[u8], utf8: bool) -> Bytes {
    dollar_quoted(text, utf8).unwrap_or_else(|| {
        let mut quoted = vec![b'"'];
        escape(text, b"\"$`\\", &mut quoted);
        quoted.push(b'"');
        quoted
    })
}

/// Whether a shell would not read it as one plain word.
pub fn needs_quotes(text: &[u8]) -> bool {
    let is_special = |byte: &u8| byte.is_ascii_control() || b" !\"$&'()*;<>?[\\]^`{|}".contains(byte);
    matches!(text, [] | [b'#' | b'~', ..]) || text.iter().any(is_special)
}
