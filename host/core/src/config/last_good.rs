//! A copy of each of the user's own files as it last parsed, so that a typing mistake drops no guard.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::spelling::TOP_KEYS;
use crate::{digest, files};

const MAX_BYTES_ON_DISK: u64 = 32 << 20;

/// The folder's name carries the format's version.
fn copy_of(file: &Path, data: &Path) -> PathBuf {
    data.join("last-good-v1").join(&digest::sha256(file.as_os_str().as_bytes())[..32]).with_extension("json")
}

/// Keeps only what concerns hooks, since the rest may hold tokens.
pub(super) fn keep(file: &Path, root: &Value, data: &Path) {
    let kept = TOP_KEYS.iter().filter_map(|key| Some((key.to_string(), root.get(key)?.clone())));
    let (copy, text) = (copy_of(file, data), Value::Object(Map::from_iter(kept)).to_string());
    if std::fs::read(&copy).is_ok_and(|present| present == text.as_bytes()) {
        return;
    }
    files::prune(&copy.with_file_name(""), MAX_BYTES_ON_DISK);
    if files::write_private(&copy, text.as_bytes()).is_err() {
        // With no copy a broken file asks, which is safer than an older copy's guards.
        let _ = std::fs::remove_file(copy);
    }
}

pub(super) fn recall(file: &Path, data: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(copy_of(file, data)).ok()?).ok()
}
