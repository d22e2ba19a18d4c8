//! The JSON Schema of a hooks file, generated from the types that read it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_json::Value;

use super::{Handler, HookKind};
use crate::protocol::EventKind;

/// Hooks for hookcell.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "files are read entry by entry, so that a bad one spoils no other")]
struct HooksFile {
    /// The version of this format.
    #[schemars(range(min = 1, max = 1))]
    version: Option<u32>,
    /// Treat the hooks of plugins as an untrusted repository's: sandboxed, until approved.
    #[serde(rename = "sandboxPlugins")]
    sandbox_plugins: Option<bool>,
    /// Give the jail to the hooks of every repository. It counts only in the user's or managed settings.
    #[serde(rename = "autoJail")]
    auto_jail: Option<bool>,
    /// Variables for this file's sandboxed hooks.
    env: Option<BTreeMap<String, String>>,
    /// The groups of hooks for each event.
    #[schemars(transform = name_the_events)]
    hooks: Option<BTreeMap<String, Vec<Group>>>,
}

/// Hooks that share a matcher.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "as for `HooksFile`")]
struct Group {
    /// Exact names separated by `|`, or a JavaScript regex.
    matcher: Option<String>,
    hooks: Vec<Handler>,
}

fn name_the_events(schema: &mut schemars::Schema) {
    let groups = schema.get("additionalProperties").cloned().unwrap_or_default();
    let events = EventKind::ALL.iter().map(|kind| (kind.name(), groups.clone()));
    schema.insert("properties".to_owned(), events.collect());
}

/// The JSON Schema of a hooks file, for editors.
pub fn json_schema() -> Value {
    schemars::schema_for!(HooksFile).to_value()
}

impl HookKind {
    /// Whether an entry of this kind has a field of this name.
    pub(crate) fn has_key(self, key: &str) -> bool {
        static SCHEMA: LazyLock<Value> = LazyLock::new(|| schemars::schema_for!(Handler).to_value());
        let kind = self.to_string();
        let mut cases = SCHEMA["oneOf"].as_array().into_iter().flatten();
        let case = cases.find(|case| case["properties"]["type"]["const"] == kind);
        let body = case.and_then(|case| SCHEMA.pointer(case["$ref"].as_str()?.trim_start_matches('#')));
        [Some(&*SCHEMA), case, body]
            .into_iter()
            .flatten()
            .any(|schema| schema["properties"].get(key).is_some())
    }
}
