//! What a built hook says of itself, in a custom section. It is a request, and never a grant.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hookcell_core::text;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::edit;

const SECTION: &str = "hookcell-manifest";
const FORMAT: u32 = 1;
const MAX_BYTES: usize = 64 << 10;

/// The keys that say which code runs, and where. Only `add` sets them.
const CODE_KEYS: [&str; 6] = ["type", "component", "sha256", "command", "sandbox", "shell"];

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub name: String,
    pub version: Option<String>,
    pub entries: Vec<Entry>,
    /// The digest of the files that it was built from.
    #[serde(default)]
    pub sources: String,
}

/// When a hook asks to run, and with what.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub event: String,
    pub matcher: Option<String>,
    #[serde(deserialize_with = "settings")]
    pub hook: Map<String, Value>,
}

fn settings<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
    Map::deserialize(deserializer).map(without_code)
}

fn without_code(mut hook: Map<String, Value>) -> Map<String, Value> {
    hook.retain(|key, _| !CODE_KEYS.contains(&&**key));
    hook
}

impl Manifest {
    pub fn new(name: String, version: Option<String>, entries: Vec<Entry>, sources: String) -> Self {
        Self { format: FORMAT, name, version, entries, sources }
    }

    /// `None` for a file that `hookcell build` did not make.
    pub fn read(wasm: &[u8]) -> Result<Option<Self>> {
        let read = |section: &[u8]| {
            ensure!(section.len() <= MAX_BYTES, "it is larger than {} KiB", MAX_BYTES >> 10);
            let manifest: Value = serde_json::from_slice(section)?;
            ensure!(manifest["format"] == FORMAT, "it is of a later format; upgrade hookcell");
            Self::deserialize(manifest)
                .map_err(|error| anyhow::Error::msg(text::spelled_out(&error.to_string())))
        };
        hookcell_sandbox::custom_section(wasm, SECTION)
            .map(read)
            .transpose()
            .context("its manifest cannot be read")
    }

    pub fn append_to(&self, wasm: &mut Vec<u8>) -> Result<()> {
        let section = serde_json::to_vec(self)?;
        ensure!(
            section.len() <= MAX_BYTES,
            "its entries in hooks.json are larger than {} KiB",
            MAX_BYTES >> 10
        );
        hookcell_sandbox::append_custom_section(wasm, SECTION, &section);
        Ok(())
    }
}

impl Entry {
    /// Those of a settings file that `is_wanted` picks.
    pub fn all_in(settings: &Value, is_wanted: impl Fn(&Value) -> bool) -> Vec<Self> {
        let entry = |(event, matcher, hook): edit::Entry| {
            let hook = without_code(hook.as_object().filter(|_| is_wanted(&hook))?.clone());
            Some(Self { event: event.name().to_owned(), matcher, hook })
        };
        edit::entries(settings).into_iter().filter_map(entry).collect()
    }

    /// Those in the hooks.json beside a hook's file that name it.
    pub fn beside(file: &Path) -> Result<Vec<Self>> {
        let beside = file.with_file_name("hooks.json");
        let settings = if beside.exists() { edit::read_json(&beside)? } else { Value::Null };
        Ok(Self::naming(&settings, file))
    }

    /// Those that run a file of this one's name.
    pub fn naming(settings: &Value, file: &Path) -> Vec<Self> {
        let names_it = |hook: &Value| {
            let words = hook["command"].as_str().and_then(shlex::split).unwrap_or_default();
            let mut named = words.into_iter().chain(hook["component"].as_str().map(String::from));
            named.any(|path| Path::new(&path).file_name() == file.file_name())
        };
        Self::all_in(settings, names_it)
    }

    pub fn is_for_the_calls_of(&self, other: &Self) -> bool {
        self.event == other.event
            && self.matcher == other.matcher
            && self.hook.get("if") == other.hook.get("if")
    }

    pub fn has_capabilities(&self) -> bool {
        self.hook.get("capabilities").is_some_and(|asked| *asked != json!({}))
    }
}

/// One line, which is safe to print.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let matcher = self.matcher.as_ref().map(|matcher| format!(" {}", json!(matcher))).unwrap_or_default();
        let settings = if self.hook.is_empty() { String::new() } else { format!(" {}", json!(self.hook)) };
        f.write_str(&text::spelled_out(&format!("{}{matcher}{settings}", self.event)))
    }
}
