//! Handling text that a hook or a repository chose.

/// Equal for all spellings of a name that a disk may take for one, as a Mac's does.
pub fn folded(name: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    // By way of upper case, so that letters such as the long s and the sharp s fold too.
    name.nfd().collect::<String>().to_lowercase().to_uppercase().to_lowercase().nfd().collect()
}

/// Removes escape sequences, control characters and the marks that reorder or
/// hide text. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    // The escape parser would take tabs along with the other controls.
    let pieces: Vec<_> = text.split('\t').map(strip_ansi_escapes::strip_str).collect();
    let mut text = pieces.join("\t");
    text.retain(|c| matches!(c, '\n' | '\t') || !(c.is_control() || is_invisible(c)));
    text
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// Text on one line with nothing removed, for a person who is about to approve it.
pub fn spelled_out(text: &str) -> String {
    let spell = |c: char| {
        if c.is_control() || is_invisible(c) { c.escape_default().to_string() } else { c.to_string() }
    };
    text.chars().map(spell).collect()
}

/// As [`spelled_out`], for code: its lines and tabs stay.
pub fn spelled_out_lines(text: &str) -> String {
    text.lines().map(|line| spelled_out(&line.replace('\t', "    ")) + "\n").collect()
}

/// Keeps text from posing as one of the agent's own reminders.
pub fn defuse_reminders(prose: &mut String) {
    let is_tag = |rest: &str| {
        let name = rest.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
        name.get(..15).is_some_and(|name| name.eq_ignore_ascii_case("system-reminder"))
    };
    if prose.split('<').skip(1).any(is_tag) {
        let mut pieces = prose.split('<');
        let first = pieces.next().unwrap_or_default().to_owned();
        *prose = pieces.fold(first, |text, rest| text + if is_tag(rest) { "&lt;" } else { "<" } + rest);
    }
}

/// Text that can follow a label: no line of it can pass for the start of another message.
pub fn indented(text: &str) -> String {
    let mut text = text.replace('\n', "\n  ");
    defuse_reminders(&mut text);
    text
}

/// A warning as it may be shown to a user or a model.
pub fn warning(origin: &str, text: &str) -> String {
    origin.to_owned() + &indented(&excerpt(text, 2100))
}

/// A [`warning`] about one hook.
pub fn hook_warning(id: &str, trusted: bool, text: &str) -> String {
    warning(&format!("{}hook {id}: ", if trusted { "" } else { "untrusted " }), text)
}

/// The first `chars` characters.
pub fn prefix(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// A printable start of `text`, of at most `chars` characters, that shows where it was cut.
pub fn excerpt(text: &str, chars: usize) -> String {
    let text = text.trim();
    if prefix(text, chars).len() == text.len() {
        return printable(text);
    }
    printable(prefix(text, chars.saturating_sub(1))) + "…"
}

/// A short value on one line, in backticks, for use inside a message.
pub fn quoted(text: &str) -> String {
    format!("`{}`", excerpt(text, 160).replace('\n', "\\n"))
}

/// Whether `text` is `pattern`, in which `*` stands for any run of characters.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    for part in parts {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// The one of the `known` names that `name` is a misspelling of: in letter case, or by a `_` or `-`.
pub fn respelling<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    let like = known.iter().find(|known| letters(known).eq(letters(name)))?;
    (*like != name).then_some(like)
}

/// Replaces each `${name}` that `lookup` knows. What it inserts is not looked at again.
pub fn expand(text: &str, lookup: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = text.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((lookup(name)?, rest))) {
            Some((value, rest)) => expanded.extend([&value, rest]),
            None => expanded.extend(["${", piece]),
        }
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_go_and_layout_stays() {
        let text = "a\x1b[31m\tb\x1b]0;title\x07\r\nc\u{202e}\u{9b}\0é";
        assert_eq!(printable(text), "a\tb\ncé");
    }

    #[test]
    fn excerpts_count_characters() {
        assert_eq!(excerpt("ééé", 3), "ééé");
        assert_eq!(excerpt("éé🦀é", 3), "éé…");
    }
}
