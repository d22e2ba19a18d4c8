//! Test cases as data, and how an answer differs from what one expects.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::samples;
use crate::cli::style::one_line;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<f64>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// The fields that differ from the sample of its `hook_event_name`.
    event: Map<String, Value>,
    /// What is in the project, by path.
    #[serde(default)]
    pub files: BTreeMap<PathBuf, String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Keys of the report.
    pub expect: Map<String, Value>,
}

pub fn read(path: &Path) -> Result<Vec<Case>> {
    let File { version, cases } = crate::edit::read_json(path)?;
    let path = path.display();
    ensure!(
        version.is_none_or(|version| version <= 1.0),
        "{path} is for a later hookcell; upgrade to use it"
    );
    ensure!(!cases.is_empty(), "{path} has no cases; add one");
    for Case { name, files, expect, .. } in &cases {
        ensure!(
            !expect.is_empty(),
            r#"{path}: the case {name:?} expects nothing; say at least {{"decision": "none"}}"#
        );
        let is_inside = |file: &PathBuf| {
            file.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        ensure!(
            files.keys().all(is_inside),
            "{path}: the files of the case {name:?} must be inside the project"
        );
    }
    Ok(cases)
}

impl Case {
    pub fn event(&self, project: &Path) -> Result<Value> {
        let text = |key| self.event.get(key).and_then(Value::as_str);
        let kind = samples::kind(text("hook_event_name").context("its event has no `hook_event_name`")?)?;
        let mut event = samples::event(kind, text("tool_name"), project)?;
        event.extend(self.event.clone());
        event["hook_event_name"] = kind.name().into();
        let mut event = Value::Object(event);
        samples::expand(&mut event, project);
        Ok(event)
    }

    /// One entry for each way in which the report is not as expected.
    pub fn differences(&self, report: &Value, project: &Path) -> Vec<String> {
        let mut expected = Value::Object(self.expect.clone());
        samples::expand(&mut expected, project);
        let mut found = Vec::new();
        compare("", &expected, Some(report), &mut found);
        // A guard that blocks by crashing has not passed, unless the case is about that.
        let hooks =
            report["hooks"].as_array().into_iter().flatten().filter(|_| !self.expect.contains_key("hooks"));
        found.extend(
            hooks
                .filter(|hook| !hook["error"].is_null())
                .map(|_| "the hook did not run to its end".to_owned()),
        );
        found
    }
}

/// An object need list only some keys, and `{"contains": TEXT}` stands for any text or list that holds it.
fn compare(path: &str, expected: &Value, actual: Option<&Value>, found: &mut Vec<String>) {
    let at =
        |key: &dyn std::fmt::Display| if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
    let part = expected
        .as_object()
        .filter(|object| object.len() == 1)
        .and_then(|object| object.get("contains")?.as_str());
    let holds = |text: &Value| text.as_str().zip(part).is_some_and(|(text, part)| text.contains(part));
    match (expected, actual) {
        (_, Some(actual)) if actual == expected || holds(actual) => {}
        (_, Some(Value::Array(items))) if items.iter().any(holds) => {}
        (Value::Object(fields), Some(Value::Object(actual))) if !fields.is_empty() => {
            fields
                .iter()
                .for_each(|(key, value)| compare(&at(&key.escape_debug()), value, actual.get(key), found));
        }
        (Value::Array(items), Some(Value::Array(actual))) if items.len() == actual.len() => {
            items
                .iter()
                .zip(actual)
                .enumerate()
                .for_each(|(index, (item, actual))| compare(&at(&index), item, Some(actual), found));
        }
        (_, actual) => {
            let actual = actual.map_or("no such key".to_owned(), one_line);
            found.push(format!("{path}\n  expected {}\n  found    {actual}", one_line(expected)));
        }
    }
}
