//! A shortcut for `jq -r '.a.b // empty'`, which is how nearly every hook reads its event.
//! jq proper compiles its standard library on each run, which takes longer than the rest of a guard.

use serde_json::Value;

/// What `jq` would print, if the call only picks a string out of one object.
pub fn pick(args: &[String], input: &[u8]) -> Option<String> {
    let [option, filter] = args else { return None };
    let (path, default) = match filter.split_once("//") {
        Some((path, default)) => (path, Some(default.trim_ascii())),
        None => (filter.as_str(), None),
    };
    let keys: Vec<_> = path.trim_ascii().strip_prefix('.')?.split('.').collect();
    if option != "-r" || !keys.iter().all(|key| is_identifier(key)) {
        return None;
    }
    let default = match default {
        None => "null\n".into(),
        Some("empty") => String::new(),
        Some(quoted) => format!("{}\n", plain_string(quoted)?),
    };
    let root: Value = serde_json::from_slice(input).ok()?;
    let found =
        keys.iter().try_fold(&root, |value, key| (value.is_object() || value.is_null()).then(|| &value[key]));
    match found? {
        Value::String(text) => Some(format!("{text}\n")),
        Value::Null => Some(default),
        _ => None,
    }
}

fn is_identifier(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn plain_string(quoted: &str) -> Option<&str> {
    quoted.strip_prefix('"')?.strip_suffix('"').filter(|text| !text.contains(['"', '\\']))
}
