//! A realistic event of every kind.

use std::path::Path;

use crate::EventKind;
use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

pub fn kind(name: &str) -> Result<EventKind> {
    let names = || EventKind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ");
    let found = EventKind::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(name));
    found.with_context(|| format!("{name:?} is not an event; these are: {}", names()))
}

/// A sample, about `tool` if the event is about one.
pub fn event(kind: EventKind, tool: Option<&str>, project: &Path) -> Result<Map<String, Value>> {
    let samples: Value = serde_json::from_str(include_str!("samples.json"))?;
    let mut event = json!({
        "session_id": "sample", "transcript_path": "${PROJECT}/transcript.jsonl", "cwd": "${PROJECT}",
        "permission_mode": "default", "hook_event_name": kind.name(),
    });
    for (key, value) in samples["events"][kind.name()].as_object().into_iter().flatten() {
        event[key] = value.clone();
    }
    if event.get("tool_name").is_some() {
        let tool = tool.unwrap_or("Bash");
        let [input, response] =
            [0, 1].map(|index| samples["tools"][tool].get(index).cloned().unwrap_or(json!({})));
        (event["tool_name"], event["tool_input"]) = (tool.into(), input);
        event.get_mut("tool_response").into_iter().for_each(|slot| slot.clone_from(&response));
    }
    expand(&mut event, project);
    Ok(serde_json::from_value(event)?)
}

/// Replaces `${PROJECT}` in every string.
pub fn expand(value: &mut Value, project: &Path) {
    match value {
        Value::String(text) => *text = text.replace("${PROJECT}", &project.to_string_lossy()),
        Value::Array(items) => items.iter_mut().for_each(|item| expand(item, project)),
        Value::Object(fields) => fields.values_mut().for_each(|field| expand(field, project)),
        _ => {}
    }
}
