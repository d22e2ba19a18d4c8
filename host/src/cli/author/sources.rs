//! What a hook's folder says of the build that it would make.

use std::fs;

use anyhow::Result;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// What changes without changing the hook, besides what git ignores.
const BESIDE: [&str; 4] = ["cases.json", "target", "node_modules", "__pycache__"];

/// The digest of the working directory's sources.
pub fn digest() -> Result<String> {
    let mut walk = ignore::WalkBuilder::new(".");
    walk.parents(false).git_global(false).require_git(false).sort_by_file_name(Ord::cmp).filter_entry(
        |entry| {
            !BESIDE.iter().any(|name| entry.file_name() == *name)
                && entry.path().extension() != Some("wasm".as_ref())
        },
    );
    let mut digest = Sha256::new();
    for entry in walk.build() {
        let path = entry?.into_path();
        if path.is_file() {
            digest.update(Sha256::digest(path.as_os_str().as_encoded_bytes()));
            digest.update(Sha256::digest(fs::read(path)?));
        }
    }
    Ok(hex::encode(digest.finalize()))
}

/// The hook's own version, from a file named VERSION or from where its language keeps one.
pub fn version() -> Option<String> {
    let read = |name: &str| fs::read_to_string(name).ok().map(|text| text.replace('\u{feff}', ""));
    let toml = |name, table: &str| {
        Some(toml_edit::de::from_str::<Value>(&read(name)?).ok()?[table]["version"].clone())
    };
    let found = [
        read("VERSION").map(|text| text.trim().into()),
        toml("Cargo.toml", "package"),
        toml("pyproject.toml", "project"),
        read("package.json").and_then(|text| Some(text.parse::<Value>().ok()?["version"].clone())),
    ];
    found.iter().flatten().find_map(Value::as_str).map(String::from)
}
