//! bashkit unescapes the operand of `"${text//\"/\\\"}"` twice, which ruins the usual way to
//! write JSON without jq. It gets a quoted variable right, so each awkward character becomes one.

use super::scan;

/// Respells the operand of each `${name/...}`, `${name#...}` and `${name%...}`.
pub fn repair(text: &str) -> String {
    scan::expansions(text, |name, mut rest| {
        if !rest.starts_with(['/', '#', '%']) {
            return None;
        }
        let mut operand = String::new();
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(if rest.starts_with('(') { 1 } else { scan::piece(rest)? });
            operand += &respell(piece, operand.ends_with('$'));
            rest = after;
        }
        Some(format!("${{{name}{operand}}}"))
    })
}

fn respell(piece: &str, after_dollar: bool) -> String {
    match piece {
        r"\\" => r#""$__backslash""#.into(),
        r#"\""# => r#""$__quote""#.into(),
        r"\'" => r#""$__apostrophe""#.into(),
        _ if piece.starts_with('"') => piece.replace(r"\\", "${__backslash}").replace(r#"\""#, "${__quote}"),
        _ if piece.starts_with('\'') && !after_dollar => piece.replace('"', r#"'"$__quote"'"#),
        // In a replacement, bashkit takes the inner closing brace for the outer.
        _ => match scan::plain_variable(piece) {
            Some(name) => format!(r#"${name}"""#),
            None => piece.into(),
        },
    }
}
