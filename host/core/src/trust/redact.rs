//! The secrets that arrive in events, kept from hooks under the ceiling.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use serde_json::value::RawValue;

use crate::lists::Names;
use crate::protocol::{Event, EventKind, Quirks, json};
use crate::{files, text};

/// A call that takes more looks at the disk than this is not looked at further, and counts as secret.
const MAX_PATHS: usize = 2000;
/// Likewise for a search with results from more files than this.
const MAX_RESULTS: usize = 100_000;

/// What the agent's own tools take as text to write or search for, which names no file that they read.
const PROSE: &[&str] = &[
    "content",
    "description",
    "edits",
    "new_source",
    "new_string",
    "old_string",
    "pattern",
    "plan",
    "prompt",
    "query",
    "questions",
    "todos",
];
/// The tools whose output is from the one file that they name.
const ONE_FILE: &[&str] = &["Edit", "MultiEdit", "NotebookEdit", "Read", "Write"];
/// The keys under which tools take the folder that their other paths start from.
const FOLDERS: &[&str] = &["cwd", "dir", "directory", "folder", "root", "workdir", "working_directory"];

/// Whether [`without_secrets`] can find any in an event of this kind.
pub fn may_hold_secrets(kind: EventKind) -> bool {
    kind.traits().has(Quirks::AFTER_TOOL) || kind == EventKind::ElicitationResult
}

/// The event as a hook under the ceiling may see it, if that differs.
pub fn without_secrets(event: &Event, project: &Path, names: &Names) -> Option<Event> {
    let place =
        Place { project, names, cwd: event.str("cwd").map_or(project.to_owned(), |cwd| project.join(cwd)) };
    let tells_secret = |output: &str| {
        let input = event.raw("tool_input").unwrap_or("null".into());
        place.tells_secret(
            event.str("tool_name").unwrap_or_default(),
            &input,
            event.get(output).unwrap_or_default(),
        )
    };
    match event.kind() {
        EventKind::ElicitationResult if event.raw("content").is_some() => {
            Some(event.clone().without("content"))
        }
        EventKind::PostToolUse if tells_secret("tool_response") => {
            Some(event.clone().with("tool_response", Value::Null).without_own_output())
        }
        EventKind::PostToolUseFailure if tells_secret("error") => {
            Some(event.clone().with("error", "").without_own_output())
        }
        EventKind::PostToolBatch => {
            let raw = event.raw("tool_calls")?;
            let (mut calls, mut changed) = (Vec::new(), false);
            for text in serde_json::from_str::<Vec<&RawValue>>(&raw).unwrap_or_default() {
                let mut call = json::lossy_value(text.get());
                let members = json::members(text.get()).unwrap_or_default();
                let (tool, input) =
                    (call["tool_name"].as_str().unwrap_or_default(), members.get("tool_input"));
                if call.is_object()
                    && input.is_none_or(|input| place.tells_secret(tool, input.get(), &call["tool_response"]))
                {
                    (call["tool_response"], changed) = (Value::Null, true);
                }
                calls.push(call);
            }
            changed.then(|| event.clone().with("tool_calls", calls))
        }
        _ => None,
    }
}

struct Place<'a> {
    project: &'a Path,
    names: &'a Names,
    cwd: PathBuf,
}

impl Place<'_> {
    /// Whether a call's `input`, as JSON text, names a secret file, or its `output` has lines from one.
    fn tells_secret(&self, tool: &str, input: &str, output: &Value) -> bool {
        // What cannot be read whole may name anything.
        let Ok(input) = serde_json::from_str(input) else { return true };
        self.names_secret(tool, &input) || (!ONE_FILE.contains(&tool) && self.has_secret_lines(output, tool))
    }

    fn names_secret(&self, tool: &str, input: &Value) -> bool {
        let skipped = if tool.starts_with("mcp__") { &[] } else { PROSE };
        let (mut names, mut bases) = (BTreeSet::new(), vec![self.cwd.clone()]);
        for (key, text) in strings(input, skipped) {
            let words = words(text);
            if searches_without_names(&words) {
                return true;
            }
            let entered =
                words.windows(2).filter(|pair| matches!(&*pair[0], "cd" | "-C")).map(|pair| &*pair[1]);
            bases.extend(
                entered.chain(FOLDERS.contains(&key).then_some(text)).map(|folder| self.cwd.join(folder)),
            );
            let url = url::Url::parse(text).ok().and_then(|url| url.to_file_path().ok());
            names.extend(url.into_iter().chain((!text.contains('\n')).then(|| text.into())));
            names.extend(words.into_iter().map(PathBuf::from));
            if names.len() * bases.len() > MAX_PATHS {
                return true;
            }
        }
        bases.iter().any(|base| names.iter().any(|name| self.leads_to_secret(&base.join(name))))
    }

    fn leads_to_secret(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let glob = name.contains(['*', '?', '[', '{']).then(|| globset::Glob::new(&name).ok()).flatten();
        let matches_secret = glob.is_some_and(|glob| {
            let (glob, entries) = (glob.compile_matcher(), path.with_file_name("").read_dir());
            // To a shell, only a dot matches the dot that starts a name.
            let is_seen = |entry: &str| !entry.starts_with('.') || name.starts_with(['.', '{']);
            entries.into_iter().flatten().flatten().any(|entry| {
                let found = entry.file_name();
                is_seen(&found.to_string_lossy()) && glob.is_match(&found) && self.is_listed(&entry.path())
            })
        });
        // A path that cannot be resolved may lead anywhere.
        matches_secret
            || self.is_listed(&files::normalize(path))
            || files::resolve(path).map_or(true, |real| self.is_listed(&real))
    }

    /// A line of results starts with its file's name, and then `:` or, for context, `-`. Or the name heads the lines.
    fn has_secret_lines(&self, output: &Value, tool: &str) -> bool {
        // Other output has such lines too, as in `process.env: unset`.
        let is_file = |name: &str| {
            tool == "Grep" || name.starts_with('.') || name.contains('/') || self.cwd.join(name).exists()
        };
        let mut seen = HashSet::new();
        for (_, text) in strings(output, &[]) {
            let plain = if text.contains('\x1b') { &text::printable(text) } else { text };
            let mut lines = plain.lines().peekable();
            while let Some(line) = lines.next() {
                let is_whole_name = tool == "Grep" || lines.peek().is_some_and(|next| is_numbered(next));
                let line = text::prefix(line, 1024);
                let (start, is_cut) =
                    line.split_once([':', '\0']).map_or((line, false), |(start, _)| (start, true));
                let before_dashes = start.match_indices('-').take(16).map(|(at, _)| &start[..at]);
                for name in before_dashes.chain((is_cut || is_whole_name).then_some(start)) {
                    if !seen.insert(name.to_owned()) {
                        continue;
                    }
                    let is_secret = self.is_listed(&files::normalize(&self.cwd.join(name))) && is_file(name);
                    if is_secret || seen.len() > MAX_RESULTS {
                        return true;
                    }
                }
            }
        }
        false
    }

    fn is_listed(&self, path: &Path) -> bool {
        self.names.is_secret(path.strip_prefix(self.project).unwrap_or(path))
    }
}

/// Whether a line starts with its number, as those under a heading do.
fn is_numbered(line: &str) -> bool {
    line.split_once([':', '-']).is_some_and(|(number, _)| number.parse::<u64>().is_ok())
}

/// Every string in `value`, with the nearest key above it, and every key that is not `skipped`.
fn strings<'a>(value: &'a Value, skipped: &[&str]) -> Vec<(&'a str, &'a str)> {
    let (mut found, mut pending) = (Vec::new(), vec![("", value)]);
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::String(text) => found.push((key, text.as_str())),
            Value::Array(items) => pending.extend(items.iter().map(|item| (key, item))),
            Value::Object(members) => {
                for (key, member) in members.iter().filter(|(key, _)| !skipped.contains(&key.as_str())) {
                    found.extend(key.contains(['.', '/']).then_some(("", key.as_str())));
                    pending.push((key, member));
                }
            }
            _ => {}
        }
    }
    found
}

/// What may be paths in a text that may be a command: its words, whole and in pieces, without their quoting.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in text.split(|c: char| c.is_whitespace() || "`;&|<>()=".contains(c)) {
        let whole = word.replace(['"', '\'', '\\'], "");
        let pieces =
            word.split(['"', '\'', '{', '}', '[', ']', ',', ':', '@']).filter(|piece| *piece != whole);
        let pieces: Vec<_> = pieces.map(str::to_owned).collect();
        words.extend([whole].into_iter().chain(pieces).filter(|word| !word.is_empty()));
    }
    words
}

/// Whether a command searches a tree and leaves out the files' names, so that its output cannot be judged.
fn searches_without_names(words: &[String]) -> bool {
    let has = |letters: &[char], long: &str| {
        words.iter().any(|word| {
            word == long || (word.starts_with('-') && !word.starts_with("--") && word.contains(letters))
        })
    };
    let runs = |program: &str| words.iter().any(|word| word == program);
    (runs("grep") && has(&['r', 'R'], "--recursive") && has(&['h'], "--no-filename"))
        || (runs("rg") && has(&['I'], "--no-filename"))
}
