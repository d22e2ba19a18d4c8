//! The secrets that arrive in events, kept from untrusted hooks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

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
    let separates = |c: char| c.is_whitespace() || "\"'`;&|<>()=".contains(c);
    let words: Vec<_> = input["command"]
        .as_str()
        .unwrap_or_default()
        .split(separates)
        .filter(|word| !word.is_empty())
        .collect();
    let entered = words.windows(2).filter(|pair| pair[0] == "cd").map(|pair| cwd.join(pair[1]));
    let bases: Vec<_> = [cwd.to_owned()].into_iter().chain(entered).collect();
    let named: BTreeSet<_> = paths.chain(words).collect();
    let listed = |path: &Path| lists::is_secret(path.strip_prefix(project).unwrap_or(path));
    // A path that cannot be resolved may lead anywhere.
    let leads_to_secret = |path: PathBuf| {
        listed(&files::normalize(&path)) || files::resolve(&path).map_or(true, |real| listed(&real))
    };

    // A line of results starts with its file's name, and then `:` or, for context, `-`.
    let lines = found.as_str().or(found["content"].as_str()).unwrap_or_default().lines();
    let starts = lines
        .filter_map(|line| line.split(':').next())
        .flat_map(|start| start.match_indices('-').take(16).map(|(at, _)| &start[..at]).chain([start]));
    let files = found["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str);

    named.len() * bases.len() > MAX_PATHS
        || bases.iter().any(|base| named.iter().any(|path| leads_to_secret(base.join(path))))
        || starts.chain(files).collect::<BTreeSet<_>>().into_iter().any(|path| listed(&cwd.join(path)))
}
