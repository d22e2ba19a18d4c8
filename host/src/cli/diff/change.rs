//! Two lists of items become the changes between them.

use std::collections::BTreeSet;
use std::path::Path;

use hookcell_core::grant::Pins;
use hookcell_core::text;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Hook,
    /// What waits for an approval under `wrap`: a server, a setting, a page's powers.
    Extra,
    /// Any other key of a settings file, such as a deny rule.
    Setting,
    /// Any other file among an agent's or a hook's own.
    File,
    /// What keeps a hook from loading.
    Problem,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Removed,
    Changed,
    Added,
}

/// One thing that a side has. Its texts are raw.
pub struct Item {
    pub kind: Kind,
    pub file: String,
    pub line: Option<usize>,
    pub id: String,
    /// Items of one file with the same identity are one item that has changed.
    pub identity: String,
    pub summary: String,
    pub content: Value,
    /// What it would do if it were approved, each to follow "it asks to".
    pub asks: Vec<String>,
    pub code: Pins,
}

/// `summary` and `details` are safe to print, and the rest is raw.
#[derive(Serialize)]
pub struct Change {
    pub change: Verb,
    pub kind: Kind,
    pub id: String,
    pub file: String,
    /// In the working tree.
    pub line: Option<usize>,
    pub summary: String,
    pub details: Vec<String>,
    /// The files of its code that are new, changed or gone.
    pub code: Vec<String>,
    pub before: Value,
    pub after: Value,
}

impl Item {
    pub fn new(kind: Kind, file: &Path, id: &str, content: Value) -> Self {
        let (file, id, asks, code) = (file.display().to_string(), id.to_owned(), Vec::new(), Pins::new());
        Self { kind, file, line: None, identity: id.clone(), summary: String::new(), id, content, asks, code }
    }
}

pub fn between(before: Vec<Item>, mut after: Vec<Item>) -> Vec<Change> {
    let likenesses: [fn(&Item, &Item) -> bool; 2] =
        [|a, b| a.content == b.content && a.identity == b.identity, |a, b| a.identity == b.identity];
    let mut pairs = Vec::from_iter(before.into_iter().map(|old| (old, None)));
    for is_like in likenesses {
        for (old, new) in pairs.iter_mut().filter(|(_, new)| new.is_none()) {
            let found = after
                .iter()
                .position(|new| (new.kind, &new.file) == (old.kind, &old.file) && is_like(old, new));
            *new = found.map(|at| after.remove(at));
        }
    }
    let pairs = pairs
        .into_iter()
        .map(|(old, new)| (Some(old), new))
        .chain(after.into_iter().map(|new| (None, Some(new))));
    pairs.filter_map(|(old, new)| Change::of(old.as_ref(), new.as_ref())).collect()
}

impl Change {
    /// `None` if nothing has changed.
    pub fn of(old: Option<&Item>, new: Option<&Item>) -> Option<Self> {
        let (change, item) = match (old, new) {
            (Some(old), Some(new)) if old.content == new.content && old.code == new.code => return None,
            (Some(_), Some(new)) => (Verb::Changed, new),
            (None, new) => (Verb::Added, new?),
            (Some(old), None) => (Verb::Removed, old),
        };
        let [before, after] = [old, new].map(|item| item.map_or(Value::Null, |item| item.content.clone()));
        let (mut details, mut code) = (Vec::new(), Vec::new());
        match (item.kind, change) {
            (Kind::File | Kind::Problem, _) => {}
            (Kind::Hook, Verb::Added | Verb::Removed) => details.push(item.content["hook"].to_string()),
            _ => describe("", &before, &after, &mut details),
        }
        let is_new = |ask: &&String| old.is_none_or(|old| !old.asks.contains(ask));
        details.extend(
            new.iter().flat_map(|new| &new.asks).filter(is_new).map(|ask| format!("it asks to {ask}")),
        );
        for path in BTreeSet::from_iter(old.iter().chain(&new).flat_map(|item| item.code.keys())) {
            let [then, now] = [old, new].map(|item| item.and_then(|item| item.code.get(path)));
            details.push(match (then, now) {
                _ if then == now => continue,
                (Some(_), Some(_)) => format!("its code in {path} has changed"),
                (Some(_), None) => format!("it no longer runs {path}"),
                (None, _) => format!("it runs {path}"),
            });
            code.push(path.clone());
        }
        let line = |text: &String| text::excerpt(&text::spelled_out(text), 500);
        Some(Self {
            change,
            kind: item.kind,
            id: item.id.clone(),
            file: item.file.clone(),
            line: new.and_then(|new| new.line),
            summary: line(&item.summary),
            details: details.iter().map(line).collect(),
            code,
            before,
            after,
        })
    }

    /// Two folders, or two agents, may come upon the same change.
    pub fn key(&self) -> impl Ord {
        (&self.file, self.kind, self.change, self.line, &self.id, &self.summary)
    }
}

/// Adds a line for each part of a value that differs. `name` is the way to it.
fn describe(name: &str, before: &Value, after: &Value, lines: &mut Vec<String>) {
    let label = if name.is_empty() { String::new() } else { format!("`{name}`: ") };
    let items = |list: &'_ Value| list.as_array().cloned().unwrap_or_default();
    match (before, after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new)) => {
            for key in BTreeSet::from_iter(old.keys().chain(new.keys())) {
                let name =
                    if name.is_empty() || name == "hook" { key.clone() } else { format!("{name}.{key}") };
                describe(&name, &before[key], &after[key], lines);
            }
        }
        (Value::Array(_) | Value::Null, Value::Array(_) | Value::Null) => {
            let [old, new] =
                [before, after].map(|list| BTreeSet::from_iter(items(list).iter().map(Value::to_string)));
            lines.extend(old.difference(&new).map(|item| format!("{label}- {item}")));
            lines.extend(new.difference(&old).map(|item| format!("{label}+ {item}")));
            lines.extend((old == new).then(|| format!("{label}was {before}, and is now {after}")));
        }
        (Value::Null, _) => lines.push(format!("{label}+ {after}")),
        (_, Value::Null) => lines.push(format!("{label}- {before}")),
        _ => lines.push(format!("{label}was {before}, and is now {after}")),
    }
}
