//! bashkit's `[[` guesses at most file tests: every file is a link, and executable. Its `test`
//! looks, so each such test is handed to that.

use super::{regex, scan};

const UNARY: &[&str] = &["-b", "-c", "-d", "-e", "-h", "-L", "-r", "-s", "-S", "-w", "-x"];
const BINARY: &[&str] = &["-ef", "-nt", "-ot"];

/// Respells the file tests and patterns in each `[[ ... ]]`.
pub fn repair(mut text: &str) -> String {
    let mut repaired = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once("[[ ") {
        repaired.push_str(before);
        let line = repaired.rsplit('\n').next().unwrap_or_default();
        let is_code = !line.ends_with('[') && !scan::ends_quoted(line);
        repaired.push_str("[[ ");
        text = if is_code { condition(after, &mut repaired) } else { after };
    }
    repaired + text
}

/// Copies words up to the closing brackets, and returns what is left.
fn condition<'a>(mut text: &'a str, repaired: &mut String) -> &'a str {
    let mut starts_test = true;
    while let Some((first, rest)) = word(text).filter(|(word, _)| !word.starts_with("]]")) {
        let second = word(rest).filter(|(word, _)| starts_test && !word.starts_with("]]"));
        text = match (second, second.and_then(|(_, rest)| word(rest))) {
            // An assignment, like `[[`, neither splits nor globs its word.
            (Some((path, rest)), _) if UNARY.contains(&first) => {
                *repaired += &format!(r#" -n $(__path={path}; test {first} "$__path" && echo y)"#);
                rest
            }
            (Some((test, _)), Some((other, rest))) if BINARY.contains(&test) => {
                let paths = format!("__path={first} __other={other}");
                *repaired += &format!(r#" -n $({paths}; test "$__path" {test} "$__other" && echo y)"#);
                rest
            }
            (Some(("=~", _)), Some((pattern, rest))) => {
                *repaired +=
                    &format!(" {first} =~ {}", regex::repair(pattern).unwrap_or_else(|| pattern.into()));
                rest
            }
            _ => {
                repaired.push_str(&text[..text.len() - rest.len()]);
                rest
            }
        };
        starts_test = matches!(first, "!" | "&&" | "||" | "(") || starts_test && first == "\\\n";
    }
    text
}

/// Splits off the next word on the line, unless it is too tangled to be sure of.
fn word(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches([' ', '\t']);
    if matches!(text.get(..2), Some("( " | ") " | "\\\n")) {
        return Some(text.split_at(if text.starts_with('\\') { 2 } else { 1 }));
    }
    let mut at = 0;
    while !text[at..].starts_with([' ', '\t', ')']) {
        at += scan::piece(&text[at..])?;
    }
    (at > 0).then(|| text.split_at(at))
}
