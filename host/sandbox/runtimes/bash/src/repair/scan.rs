//! Finds where a piece of shell syntax ends, within one line.

/// The length of the quotation, escape, expansion or group that starts `text`, or else of its
/// first character. `None` if it does not end on this line.
pub fn piece(text: &str) -> Option<usize> {
    let (open, close) = match text.as_bytes() {
        [b'$', b'(', ..] => (2, ')'),
        [b'$', b'{', ..] => (2, '}'),
        [b'(', ..] => (1, ')'),
        [b'"', ..] => (1, '"'),
        [quote @ (b'\'' | b'`'), ..] => return Some(text.lines().next()?[1..].find(char::from(*quote))? + 2),
        [b'\\', ..] => return Some(1 + character(&text[1..])?),
        _ => return character(text),
    };
    let mut at = open;
    while !text[at..].starts_with(close) {
        let is_literal =
            close != ')' && text[at..].starts_with('(') || close == '"' && text[at..].starts_with('\'');
        at += if is_literal { 1 } else { piece(&text[at..])? };
    }
    Some(at + 1)
}

/// Whether `line` leaves a quotation open.
pub fn ends_quoted(mut line: &str) -> bool {
    while let Some(at) = line.find(['"', '\'', '\\']) {
        let Some(length) = piece(&line[at..]) else { return true };
        line = &line[at + length..];
    }
    false
}

/// The name in `${name}`.
pub fn plain_variable(piece: &str) -> Option<&str> {
    let name = piece.strip_prefix("${")?.strip_suffix('}')?;
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).then_some(name)
}

fn character(text: &str) -> Option<usize> {
    text.chars().next().filter(|&c| c != '\n').map(char::len_utf8)
}

/// Passes each `${name<operator>...}` to `respell` as its name and the rest up to the brace,
/// and puts the answer, if any, in its place.
pub fn expansions(mut text: &str, respell: impl Fn(&str, &str) -> Option<String>) -> String {
    let mut result = String::with_capacity(text.len());
    while let Some(start) = text.find("${") {
        let (before, from) = text.split_at(start);
        result.push_str(before);
        let respelled = piece(from).filter(|_| !before.ends_with('\\')).and_then(|length| {
            let inside = &from[2..length - 1];
            let end = inside.find(|c: char| !c.is_ascii_alphanumeric() && !"_[]@*".contains(c))?;
            Some((respell(&inside[..end], &inside[end..]).filter(|_| end > 0)?, length))
        });
        let (replacement, length) = respelled.unwrap_or_else(|| ("${".into(), 2));
        result.push_str(&replacement);
        text = &from[length..];
    }
    result + text
}
