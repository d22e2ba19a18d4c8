//! The secrets that arrive in events, kept from untrusted hooks.

use std::path::Path;

use serde_json::Value;

use super::lists;
use crate::files;
use crate::protocol::{Event, EventKind, json};

/// A call that names more paths than this is not looked at further, and counts as secret.
const MAX_PATHS: usize = 2000;

/// The event as an untrusted hook may see it, if that differs.
pub(crate) fn for_untrusted(event: &Event, project: &Path) -> Option<Event> {
    let cwd = event.str("cwd").map_or(project.to_owned(), |cwd| project.join(cwd));
    let secret = |tool: Option<&str>, input: Option<&Value>, response: &dyn Fn() -> Value| {
        let found = if tool == Some("Grep") { response() } else { Value::Null };
        names_secret(input.unwrap_or_default(), &found, &cwd, project)
    };
    let about_secret = || {
        secret(event.str("tool_name"), event.get("tool_input"), &|| {
            event.get("tool_response").cloned().unwrap_or_default()
        })
    };
    match event.kind() {
        EventKind::ElicitationResult if event.raw("content").is_some() => {
            Some(event.clone().without("content"))
        }
        EventKind::PostToolUse if about_secret() => Some(event.clone().with("tool_response", Value::Null)),
        EventKind::PostToolUseFailure if about_secret() => Some(event.clone().with("error", "")),
        EventKind::PostToolBatch => {
            let raw = event.raw("tool_calls")?;
            let calls: Vec<&serde_json::value::RawValue> = serde_json::from_str(&raw).unwrap_or_default();
            let mut calls: Vec<_> = calls.into_iter().map(|call| json::lossy_value(call.get())).collect();
            let mut changed = false;
            for call in calls.iter_mut().filter(|call| call.is_object()) {
                if !call["tool_input"].is_object()
                    || secret(call["tool_name"].as_str(), call.get("tool_input"), &|| {
                        call["tool_response"].clone()
                    })
                {
                    changed = true;
                    call["tool_response"] = Value::Null;
                }
            }
            changed.then(|| event.clone().with("tool_calls", calls))
        }
        _ => None,
    }
}

/// Whether a call's input names a secret file, or a search `found` something in one.
fn names_secret(input: &Value, found: &Value, cwd: &Path, project: &Path) -> bool {
    let paths =
        ["file_path", "notebook_path", "path", "glob"].into_iter().filter_map(|key| input[key].as_str());
    let words = input["command"]
        .as_str()
        .unwrap_or_default()
        .split(|c: char| c.is_whitespace() || "\"'`;&|<>()=".contains(c));
    let lines = found
        .as_str()
        .or(found["content"].as_str())
        .unwrap_or_default()
        .lines()
        .filter_map(|line| line.split(':').next());
    let files = found["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str);

    let candidates: std::collections::BTreeSet<_> =
        paths.chain(words).chain(lines).chain(files).filter(|path| !path.is_empty()).collect();
    let listed = |path: &Path| lists::is_secret(path.strip_prefix(project).unwrap_or(path));
    candidates.len() > MAX_PATHS
        || candidates
            .into_iter()
            .map(|path| cwd.join(path))
            .any(|path| listed(&files::normalize(&path)) || listed(&files::real_path(&path)))
}
