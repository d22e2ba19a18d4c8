//! The pattern of `=~`. bashkit hands it to Rust's engine, where `.` stops at a line break, which
//! would let a command of two lines past a guard. It also expands nothing in a pattern with quotes.

use super::{nesting, scan};

/// Respells one pattern.
pub fn repair(pattern: &str) -> Option<String> {
    let expands = pattern.match_indices('$').any(|(at, _)| {
        pattern[at + 1..].starts_with(|c: char| c.is_ascii_alphanumeric() || "_{(".contains(c))
    });
    if !expands && !pattern.contains(['<', '>']) {
        return Some(format!("(?s){pattern}"));
    }
    // Once it has a variable and no quotes, bashkit passes the rest on untouched.
    let mut result = String::from("${__dot_all}");
    let mut rest = pattern;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(if rest.starts_with('(') { 1 } else { scan::piece(rest)? });
        result += &match piece.as_bytes() {
            [b'\\', ..] => literal(&piece[1..]),
            [b'\'', ..] if result.ends_with('$') => return None,
            [b'"', ..] if piece.contains(['$', '\\', '`']) => {
                nesting::hide(&format!(r"printf %s {piece} | sed 's/[][\\.|$(){{}}?+*^]/\\&/g'"))
            }
            [b'"' | b'\'', ..] => literal(&piece[1..piece.len() - 1]),
            [b'$', b'(' | b'{', ..] if piece.contains(['"', '\'']) => {
                nesting::hide(&format!(r#"printf %s "{piece}""#))
            }
            _ => piece.into(),
        };
        rest = after;
    }
    Some(result)
}

fn literal(text: &str) -> String {
    // Letters too, lest they run on from the name of a variable.
    text.chars().map(|c| if c.is_ascii() { format!(r"\x{:02x}", c as u8) } else { c.into() }).collect()
}
