//! Command lines so plain that no shell is needed to read them.

/// The words of a line that has only words, quotes, `~/` and variables that `lookup` knows.
/// `None` leaves the line to the shell, which is always right.
pub fn simple_command<'a>(line: &str, lookup: impl Fn(&str) -> Option<&'a str>) -> Option<Vec<String>> {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-+:,@%=".contains(c);
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut rest, mut in_quotes) = (line.trim_matches([' ', '\t', '\n']), false);
    while let Some(c) = rest.chars().next() {
        let (this, after) = rest.split_at(c.len_utf8());
        let text;
        (text, rest) = match c {
            '"' => {
                in_quotes = !in_quotes;
                ("", after)
            }
            '$' => {
                let (name, after) = variable(after)?;
                let stays_whole =
                    |value: &&str| in_quotes || (!value.is_empty() && value.chars().all(is_plain));
                (lookup(name).filter(stays_whole)?, after)
            }
            '`' | '\\' => return None,
            _ if in_quotes || is_plain(c) => (this, after),
            '\'' => after.split_once('\'')?,
            '~' if word.is_none() && after.starts_with('/') => (lookup("HOME")?, after),
            ' ' | '\t' => {
                words.extend(word.take());
                rest = after;
                continue;
            }
            _ => return None,
        };
        word.get_or_insert_default().push_str(text);
    }
    words.extend(word);
    (!in_quotes && !words.first()?.contains('=')).then_some(words)
}

/// Splits the text after a `$` into a name and the rest.
fn variable(text: &str) -> Option<(&str, &str)> {
    match text.strip_prefix('{') {
        Some(braced) => braced.split_once('}'),
        None => Some(
            text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())),
        ),
    }
}

#[cfg(test)]
mod tests {
    fn words(line: &str) -> Option<String> {
        let known = [("DIR", "/p"), ("SPACED", "/a b"), ("HOME", "/h")];
        let lookup = |name: &str| known.iter().find(|(known, _)| *known == name).map(|(_, value)| *value);
        super::simple_command(line, lookup).map(|words| words.join("|"))
    }

    #[test]
    fn plain_lines_are_split_as_the_shell_would() {
        for (line, expected) in [
            ("python3  x.py --mode=é\n", "python3|x.py|--mode=é"),
            (r#""$SPACED"/x.sh ${DIR}/y ~/z"#, "/a b/x.sh|/p/y|/h/z"),
            (r#"node -e 'f("$DIR")' "it's" """#, r#"node|-e|f("$DIR")|it's|"#),
        ] {
            assert_eq!(words(line).as_deref(), Some(expected), "{line}");
        }
    }

    #[test]
    fn all_others_are_left_to_it() {
        for line in [
            "",
            "a || b",
            "a; b",
            "a\nb",
            "a > f",
            "a *.py",
            "a {b,c}",
            "A=1 a",
            "a # b",
            "a \\ b",
            "a ~b",
            "a 'b",
            "a \"b",
            "$SPACED/x",
            "a $OTHER",
            "a ${DIR:-.}",
            "a \"$(b)\"",
            "a \"`b`\"",
            "a $",
            "a\r",
            "\u{a0}a",
        ] {
            assert_eq!(words(line), None, "{line}");
        }
    }
}
