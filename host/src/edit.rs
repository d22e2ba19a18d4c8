//! Changing the user's files so that a reader, or a crash, finds the old contents or the new.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{EventKind, SettingsFile};
use anyhow::{Context, Result};
use serde_json::Value;

/// A file that is not there counts as empty.
pub fn open(path: &Path) -> Result<SettingsFile> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes.with_context(|| format!("cannot read {}", path.display()))?,
    };
    SettingsFile::parse(bytes).with_context(|| format!("{} was left as it is", path.display()))
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || {
        let text = fs::read_to_string(path)?;
        anyhow::Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
    };
    read().with_context(|| path.display().to_string())
}

/// Follows a link, and keeps the file's permissions.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut real = path.to_owned();
        // A link may lead to a file that is yet to be made.
        for _ in 0..40 {
            let Ok(target) = real.read_link() else { break };
            real = real.with_file_name("").join(target);
        }
        let folder = real.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let mut draft =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Ok(old) = real.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(bytes)?;
        draft.as_file().sync_data()?;
        io::Result::Ok(draft.persist(&real).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Lets every user read a file in these `folders`, whatever root's umask.
pub fn show_to_all(file: &Path, folders: &[&Path]) -> io::Result<()> {
    folders.iter().try_for_each(|folder| fs::set_permissions(folder, fs::Permissions::from_mode(0o755)))?;
    fs::set_permissions(file, fs::Permissions::from_mode(0o644))
}

/// Every handler in a settings file.
pub fn handlers(settings: &mut Value) -> impl Iterator<Item = &mut Value> {
    let events = settings
        .get_mut("hooks")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|events| events.values_mut());
    let groups = events.filter_map(Value::as_array_mut).flatten();
    groups
        .filter_map(|group| group.get_mut("hooks")?.as_array_mut())
        .flatten()
        .filter(|hook| hook.is_object())
}

pub fn value(file: &SettingsFile) -> Value {
    serde_json::from_str(file.to_string().trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// A handler, with its event and its group's matcher.
pub type Entry = (EventKind, Option<String>, Value);

/// Every handler of a known event in a settings file.
pub fn entries(settings: &Value) -> Vec<Entry> {
    let mut found = Vec::new();
    for &event in EventKind::ALL {
        for group in settings["hooks"][event.name()].as_array().into_iter().flatten() {
            let matcher = group["matcher"].as_str().map(str::to_owned);
            let handlers = group["hooks"].as_array().into_iter().flatten();
            found.extend(handlers.map(|handler| (event, matcher.clone(), handler.clone())));
        }
    }
    found
}

/// Lays `more` over `base` as agents merge settings: lists add up, and so do objects.
pub fn merge(base: &mut Value, more: &Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            more.iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value))
        }
        (Value::Array(base), Value::Array(more)) => base.extend(more.iter().cloned()),
        (base, more) => more.clone_into(base),
    }
}

pub fn strings(list: &Value) -> impl Iterator<Item = String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from)
}
