//! Names that are wrong only in their letter case. The agent ignores them without a word.

use serde_json::Value;

use super::duty::is_bridge;
use super::{Findings, JsonPath};
use crate::select::TOOLS;
use crate::text;

pub(super) const TOP_KEYS: &[&str] = &[
    "version",
    "hooks",
    "permissions",
    "enabledPlugins",
    "disableAllHooks",
    "allowManagedHooksOnly",
    "allowedHttpHookUrls",
    "httpHookAllowedEnvVars",
    "sandboxPlugins",
    "autoJail",
    "pluginConfigs",
];
pub(super) const PERMISSION_KEYS: &[&str] = &["deny", "ask"];
pub(super) const GROUP_KEYS: &[&str] = &["matcher", "hooks"];
pub(super) const HOOK_KEYS: &[&str] = &[
    "allowedEnvVars",
    "args",
    "async",
    "asyncRewake",
    "capabilities",
    "command",
    "component",
    "config",
    "continueOnBlock",
    "headers",
    "if",
    "input",
    "limits",
    "model",
    "onFailure",
    "once",
    "prompt",
    "sandbox",
    "server",
    "sha256",
    "shell",
    "statusMessage",
    "timeout",
    "tool",
    "type",
    "url",
];

impl Findings<'_> {
    /// Reports each key of the object at `path` that is meant as one of the `known`.
    pub(super) fn misspelt_keys(&mut self, object: &Value, path: &JsonPath, known: &[&str]) {
        for key in object.as_object().into_iter().flat_map(|object| object.keys()) {
            if let Some(meant) = text::respelling(key, known) {
                let message =
                    format!("keys are case-sensitive, so {} is ignored; write `{meant}`", text::quoted(key));
                self.warning(&path.key(key), message);
            }
        }
    }

    pub(super) fn misspelt_tool(&mut self, name: &str, path: &JsonPath) {
        if let Some(meant) = text::respelling(name, TOOLS) {
            let name = text::quoted(name);
            self.warning(
                path,
                format!("tools' names are case-sensitive, so {name} matches nothing; write `{meant}`"),
            );
        }
    }
}

/// How many hooks in `value` were meant to block on failure, however it is shaped or spelt.
pub(super) fn strict_hooks_in(value: &Value) -> usize {
    let is_strict = |(key, value): (&String, &Value)| {
        (key == "onFailure" || text::respelling(key, &["onFailure"]).is_some())
            && value.as_str().is_some_and(|word| word.eq_ignore_ascii_case("block"))
    };
    match value {
        Value::Array(items) => items.iter().map(strict_hooks_in).sum(),
        Value::Object(_) if is_bridge(value) => 0,
        Value::Object(members) if members.iter().any(is_strict) => 1,
        // What a hook passes on to its guest or server is not configuration.
        Value::Object(members) if !members.contains_key("type") => {
            members.values().map(strict_hooks_in).sum()
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn the_keys_of_a_hook_are_those_of_the_schema() {
        let schema = crate::config::json_schema();
        let parts = schema["$defs"].as_object().unwrap().iter();
        let parts = parts.filter(|(name, _)| name.ends_with("Hook") || *name == "Handler");
        let keys = parts.flat_map(|(_, part)| part["properties"].as_object().unwrap().keys());
        let keys: BTreeSet<_> = keys.map(String::as_str).chain(["type"]).collect();
        assert_eq!(Vec::from_iter(keys), super::HOOK_KEYS);
    }
}
