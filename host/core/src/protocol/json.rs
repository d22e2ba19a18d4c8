//! JSON as JavaScript writes it, which is more than `serde_json::Value` can hold:
//! unpaired surrogates, numbers out of range, deep nesting.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

/// A number with no fraction, however it is written: to JavaScript, `128.0` is `128`.
pub fn whole_number(value: &Value) -> Option<u64> {
    value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as u64)
}

/// A string as it is, and any other value as JSON.
pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Drops a byte-order mark.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Rewrites each unpaired surrogate escape as `\ufffd`, which is what the
/// character becomes anyway once it reaches a file or a shell. Strict parsers,
/// in the host and in guests, would otherwise refuse the whole document.
pub fn mend_surrogates(text: &mut String) {
    let unit_at = |text: &str, at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut at = 0;
    while let Some(offset) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        match unit_at(text, at) {
            Some(0xd800..=0xdbff) if matches!(unit_at(text, at + 6), Some(0xdc00..=0xdfff)) => at += 12,
            Some(0xd800..=0xdfff) => text.replace_range(at..at + 6, "\\ufffd"),
            _ => at += 2,
        }
    }
}

/// Whether arrays and objects nest more than `limit` deep.
pub fn nests_deeper(text: &str, limit: usize) -> bool {
    let mut depth = 0_usize;
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        rest = tail;
        match byte {
            b'[' | b'{' if depth == limit => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => rest = after_string(rest),
            _ => {}
        }
    }
    false
}

fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

/// The members of an object, each still as text. As in JavaScript, the last of
/// two equal keys wins.
pub fn members(text: &str) -> serde_json::Result<BTreeMap<String, &RawValue>> {
    serde_json::from_str(text)
}

/// Parses valid JSON, with null in place of a member that `Value` cannot hold,
/// so that one odd member does not hide the others.
pub fn lossy_value(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| {
        let parse = |(key, raw): (String, &RawValue)| {
            (key, serde_json::from_str::<Value>(raw.get()).unwrap_or_default())
        };
        members(text).map_or(Value::Null, |members| members.into_iter().map(parse).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unpaired_surrogates_change() {
        for (before, after) in [
            (r"\ud800", r"\ufffd"),
            (r"\uDC00x", r"\ufffdx"),
            (r"\ud83e\udd80", r"\ud83e\udd80"),
            (r"\ud83e\ud83e\udd80", r"\ufffd\ud83e\udd80"),
            (r"\\ud800", r"\\ud800"),
            (r"\\\ud800é\", r"\\\ufffdé\"),
        ] {
            let mut text = before.to_owned();
            mend_surrogates(&mut text);
            assert_eq!(text, after);
        }
    }

    #[test]
    fn brackets_in_strings_do_not_nest() {
        assert!(!nests_deeper(r#"[{"a\"[[[":"\\"},[]]"#, 2));
        assert!(nests_deeper(r#"["\\",[[]]]"#, 2));
    }
}
