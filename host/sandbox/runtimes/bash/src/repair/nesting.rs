//! Inside `${name...}`, bashkit garbles a command that has quotes, as in `${DIR:-$(dirname "$0")}`.
//! It drops array elements and substrings there, and in a pattern any command at all.

use super::scan;

/// Starts the argument of an `eval` that holds code in hexadecimal, which nothing can garble.
const MARK: &str = "__hex_";

/// Moves what bashkit cannot expand out of each operand.
pub fn repair(text: &str) -> String {
    scan::expansions(text, |name, rest| {
        if [":-", ":=", ":+", ":?"].iter().any(|operator| rest.starts_with(operator)) {
            // A default runs only if it is needed, so it has to stay where it is.
            let rest =
                replace_nested(rest, is_beyond_bashkit, |nested| hide(&format!(r#"printf %s "{nested}""#)))?;
            Some(format!("${{{name}{rest}}}"))
        } else if rest.starts_with(['/', '#', '%']) && !name.contains(['@', '*']) {
            let is_nested = if rest.starts_with('/') { is_compound } else { is_beyond_bashkit };
            let mut steps = Vec::new();
            let rest = replace_nested(rest, is_nested, |nested| {
                steps.push(format!("__part{}={nested}; ", steps.len()));
                format!("${{__part{}}}", steps.len() - 1)
            })?;
            Some(format!(r#"$({}printf %s "${{{name}{rest}}}")"#, repair(&steps.concat())))
        } else {
            None
        }
    })
}

/// The code that [`repair`] hid in an argument of `eval`.
pub fn reveal(argument: &str) -> Option<String> {
    let digits = argument.strip_prefix(MARK)?;
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    String::from_utf8((0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?).ok()
}

/// A command substitution that runs `code`.
pub fn hide(code: &str) -> String {
    let digits: String = super::operands(code).bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("$(eval {MARK}{digits})")
}

/// Returns `None` if `operand` has nothing to replace.
fn replace_nested(
    mut operand: &str,
    is_nested: fn(&str) -> bool,
    mut replace: impl FnMut(&str) -> String,
) -> Option<String> {
    let (mut result, mut quoted, mut changed) = (String::new(), false, false);
    while let Some(first) = operand.chars().next() {
        quoted ^= first == '"';
        let is_literal = matches!(first, '"' | '(') || quoted && first == '\'';
        let (piece, rest) = operand.split_at(if is_literal { 1 } else { scan::piece(operand)? });
        if is_nested(piece) {
            result += &replace(piece);
            changed = true;
        } else {
            result += piece;
        }
        operand = rest;
    }
    changed.then_some(result)
}

fn is_compound(piece: &str) -> bool {
    is_beyond_bashkit(piece) || piece.starts_with("${") && scan::plain_variable(piece).is_none()
}

fn is_beyond_bashkit(piece: &str) -> bool {
    match piece.strip_prefix("${") {
        Some(inside) => {
            let rest = inside.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            let is_substring = rest.starts_with(':') && !rest[1..].starts_with(['-', '=', '+', '?']);
            let is_list = inside.contains('@');
            !is_list
                && (is_substring
                    || rest.starts_with('[')
                    || inside.contains('`')
                    || rest.contains("${") && rest.contains("]}")
                    || inside.contains("$("))
        }
        None => piece.starts_with('`') || piece.starts_with("$(") && !piece.starts_with("$(("),
    }
}
