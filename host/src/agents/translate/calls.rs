//! An agent's tool call, as the calls that Claude Code would have made.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use hookcell_core::{files, text};
use serde_json::{Value, json};

use super::{Renames, Speech, patch, renamed};

/// The tool that edits many files at once.
pub const PATCH: &str = "apply_patch";

/// How many files one call may name.
const MAX_PARTS: usize = 1000;
/// Of the events of a larger call, only the first has the agent's own, or each file would cost as much as all.
pub(super) const MAX_SHARED_BYTES: usize = 64 << 10;

const PATHS: [&str; 2] = ["file_path", "path"];

pub struct Tool {
    pub own: &'static str,
    /// Claude Code's name for it.
    pub name: &'static str,
    pub keys: Renames,
}

pub struct Part {
    pub tool: String,
    pub input: Value,
    /// Whether its input is all of the call's, so that a rewrite of it can be sent back.
    pub is_whole: bool,
    pub unreadable: Option<String>,
}

impl Part {
    pub(super) fn of_many(tool: &str, input: Value) -> Self {
        Self { tool: tool.to_owned(), input, is_whole: false, unreadable: None }
    }
}

/// There is at least one. Once the call `is_over`, what it returned belongs to all its files, so only a patch is split.
pub(super) fn split(
    speech: &dyn Speech,
    own: &str,
    input: Value,
    cwd: &Path,
    is_over: bool,
) -> Result<Vec<Part>> {
    if let Some(path) = input["file_path"].as_str().filter(|_| !is_over && speech.searches(own, &input)) {
        ensure!(
            Path::new(path).is_absolute() || cwd.join(path).exists(),
            "there is no {} in the working directory; give the file's absolute path",
            text::quoted(path)
        );
    }
    let whole = |tool: &str, input| vec![Part { is_whole: true, ..Part::of_many(tool, input) }];
    let mut parts = match speech.tools().iter().find(|tool| tool.own == own) {
        _ if own == PATCH => patch::parts(patch::text_of(&input), is_over),
        None => return Ok(whole(own, input)),
        Some(tool) => {
            let input = renamed(input, tool.keys.iter().copied());
            let mut lists =
                PATHS.iter().chain(&["url"]).filter_map(|key| Some((*key, input[key].as_array()?)));
            match lists.next() {
                Some((key, list)) if !list.is_empty() => one_for_each(tool.name, &input, key, list, is_over),
                _ => whole(tool.name, input),
            }
        }
    };
    ensure!(parts.len() <= MAX_PARTS, "this call names more than {MAX_PARTS} files; split it up");
    parts.extend(Vec::from_iter(parts.iter().flat_map(|part| otherwise_read(part, speech))));
    for (key, value) in parts.iter_mut().filter_map(|part| part.input.as_object_mut()).flatten() {
        if let Value::String(path) = value
            && (PATHS.contains(&&**key) || key.starts_with("moved_"))
        {
            *path = files::normalize(&cwd.join(&*path)).to_string_lossy().into_owned();
        }
    }
    Ok(parts)
}

/// The same call on each other file that the agent may take its path for.
fn otherwise_read(part: &Part, speech: &dyn Speech) -> Vec<Part> {
    let found = PATHS.iter().find_map(|key| Some((key, part.input[key].as_str()?)));
    let Some((key, path)) = found else { return Vec::new() };
    let on = |other: String| {
        let mut input = part.input.clone();
        input[key] = other.into();
        Part::of_many(&part.tool, input)
    };
    let others = BTreeSet::from_iter(speech.readings(path));
    others.into_iter().filter(|other| other != path).map(on).collect()
}

fn one_for_each(tool: &str, input: &Value, key: &str, list: &[Value], is_over: bool) -> Vec<Part> {
    let with = |item: &Value| {
        let members = input.as_object().into_iter().flatten();
        let member =
            |(name, value): (&String, &Value)| (name.clone(), if name == key { item } else { value }.clone());
        Part::of_many(tool, members.map(member).collect())
    };
    if !is_over {
        return list.iter().take(MAX_PARTS + 1).map(with).collect();
    }
    let mut first = with(&list[0]);
    first.input["others"] = list[1..].into();
    vec![first]
}

/// What a tool returned, in the shape that Claude Code's would have.
pub(super) fn response(tool: &str, input: &Value, output: &Value) -> Value {
    let (Value::String(text), path) = (output, &input["file_path"]) else { return output.clone() };
    match tool {
        "Bash" => json!({"stdout": text, "stderr": "", "interrupted": false}),
        "Read" => json!({"type": "text", "file": {"filePath": path, "content": text}}),
        "Write" | "Edit" => json!({"filePath": path, "result": text}),
        "Grep" => json!({"mode": "content", "content": text}),
        _ if tool.starts_with("mcp__") => json!([{"type": "text", "text": text}]),
        _ => output.clone(),
    }
}

/// The reverse: all the text in a response.
pub(super) fn text_of(response: &Value) -> String {
    let join = |texts: &mut dyn Iterator<Item = &Value>| {
        Vec::from_iter(texts.map(text_of).filter(|text| !text.is_empty())).join("\n")
    };
    let is_text = |key: &str| !matches!(key, "type" | "mode" | "filePath");
    match response {
        Value::String(text) => text.clone(),
        Value::Array(items) => join(&mut items.iter()),
        Value::Object(members) => {
            join(&mut members.iter().filter(|(key, _)| is_text(key)).map(|(_, value)| value))
        }
        _ => String::new(),
    }
}
