//! The YAML at the top of a Markdown file.

use serde_json::{Map, Value};

use crate::protocol::json::without_bom;

const MAX_BYTES: usize = 64 << 10;

/// The frontmatter's text, which is empty if there is none, and the rest of the file.
pub fn split(text: &str) -> (&str, &str) {
    let text = without_bom(text);
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| line.trim_end() == "---") else { return ("", text) };
    let mut end = first.len();
    for line in lines {
        if line.starts_with("---") {
            return (&text[first.len()..end], &text[end + line.len()..]);
        }
        end += line.len();
    }
    ("", text)
}

/// People write `description: Use when: …` and `argument-hint: [a] [b]`, which is not YAML.
/// The agent takes such a value for text, and tabs for spaces, and so does this.
pub fn parse(yaml: &str) -> Result<Map<String, Value>, String> {
    if yaml.len() > MAX_BYTES {
        return Err(format!("its frontmatter is larger than {} KiB", MAX_BYTES >> 10));
    }
    let quote = |line: &str| match line.split_once(": ") {
        Some((key, value)) if is_key(key) && mapping(line).is_err() => {
            format!("{key}: {}\n", Value::from(value.trim()))
        }
        _ => format!("{}\n", line.replace('\t', "  ")),
    };
    mapping(yaml).or_else(|error| {
        mapping(&yaml.lines().map(quote).collect::<String>())
            .map_err(|_| format!("its frontmatter is not valid YAML: {error}"))
    })
}

fn is_key(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
}

fn mapping(yaml: &str) -> Result<Map<String, Value>, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        budget: serde_saphyr::budget! { max_nodes: MAX_BYTES, max_total_scalar_bytes: 4 * MAX_BYTES },
    };
    serde_saphyr::from_str_with_options::<Option<_>>(yaml, options).map(Option::unwrap_or_default)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> (Value, &str) {
        let (yaml, body) = split(text);
        (parse(yaml).unwrap().into(), body)
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        assert_eq!(read("---\nname: é\n---\nbody"), (json!({"name": "é"}), "body"));
        assert_eq!(read("\u{feff}--- \r\nname: é\r\n---\r\nbody"), (json!({"name": "é"}), "body"));
        assert_eq!(read("---\na:\n\t- b\n----\nbody"), (json!({"a": ["b"]}), "body"));
        assert_eq!(read("---\n---\nbody"), (json!({}), "body"));
        assert_eq!(read("body\n---\na: b\n---\n"), (json!({}), "body\n---\na: b\n---\n"));
    }

    #[test]
    fn a_value_that_is_not_yaml_is_text() {
        let (front, _) =
            read("---\ndescription: Use when: asked\nargument-hint: [a] [b]\ntools: [A]\nx: no\n---\n");
        assert_eq!(
            front,
            json!({"description": "Use when: asked", "argument-hint": "[a] [b]", "tools": ["A"], "x": "no"})
        );
    }

    #[test]
    fn aliases_cannot_make_a_small_file_a_large_one() {
        let levels = (1..12)
            .map(|level| format!("a{level}: &a{level}\n{}", format!("  - *a{}\n", level - 1).repeat(9)));
        assert!(parse(&format!("a0: &a0 x\n{}", String::from_iter(levels))).is_err());
    }
}
