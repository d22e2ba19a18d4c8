//! Backslashes: those that a script has, and those that `l` prints.

use bstr::ByteSlice;

use crate::format;
use crate::process::Stop;

const CONTROLS: &[u8] = b"\x07\x0C\n\r\t\x0B\x08";
const LETTERS: &[u8] = b"afnrtvb";

/// Takes from `rest`, which follows a backslash, what stands for one byte.
pub fn escape(rest: &mut &[u8]) -> Result<Option<u8>, Stop> {
    let (radix, most) = match rest.first() {
        Some(b'd') => (10, 3),
        Some(b'o') => (8, 3),
        Some(b'x') => (16, 2),
        Some(b'c') => return Err(Stop::Lacks(r"\c".into())),
        Some(b'b') | None => return Ok(None),
        Some(&letter) => {
            let control = LETTERS.find_byte(letter).map(|index| CONTROLS[index]);
            *rest = &rest[usize::from(control.is_some())..];
            return Ok(control);
        }
    };
    let (value, count) = format::leading_digits(&rest[1..], radix, most);
    let byte = if count == 0 { rest[0] } else { value as u8 };
    *rest = &rest[1 + count..];
    Ok(Some(byte))
}

/// Replaces each [`escape`]. Any other backslash stays only if it `keeps_others`.
pub fn unescape(mut rest: &[u8], keeps_others: bool) -> Result<Vec<u8>, Stop> {
    let mut text = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' {
            text.push(byte);
        } else if let Some(byte) = escape(&mut rest)? {
            text.push(byte);
        } else {
            text.extend(keeps_others.then_some(byte));
            text.extend(rest.split_off_first());
        }
    }
    Ok(text)
}

/// A `width` of 0 folds nothing.
pub fn list(text: &[u8], width: usize, terminator: u8) -> Vec<u8> {
    let (mut listed, mut column) = (Vec::new(), 0);
    for &byte in text {
        let shown = match CONTROLS.find_byte(byte) {
            Some(index) => vec![b'\\', LETTERS[index]],
            None if byte == b'\\' => vec![byte; 2],
            None if matches!(byte, b' '..=b'~') => vec![byte],
            None => format!("\\{byte:03o}").into_bytes(),
        };
        if width > 0 && column + shown.len() >= width {
            listed.extend([b'\\', terminator]);
            column = 0;
        }
        column += shown.len();
        listed.extend(shown);
    }
    listed.extend([b'$', terminator]);
    listed
}
