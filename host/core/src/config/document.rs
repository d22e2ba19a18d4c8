//! A settings file as text, which edits leave as it was everywhere else.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::discover::error_in;
use super::{Diagnostic, Handler, Source, read_source};
use crate::places::Places;
use crate::protocol::{EventKind, json};

/// A file's text, less any byte-order mark.
pub(super) fn decode(bytes: Vec<u8>, path: &Path) -> Result<String, Box<Diagnostic>> {
    let text =
        String::from_utf8(bytes).map_err(|_| error_in(path, "it is not UTF-8 text; save it as UTF-8"))?;
    Ok(json::without_bom(&text).to_owned())
}

/// Parses a file into its text and its top-level object.
pub(super) fn parse(bytes: Vec<u8>, path: &Path) -> Result<(String, Value), Box<Diagnostic>> {
    let mut text = decode(bytes, path)?;
    json::mend_surrogates(&mut text);
    if text.trim_matches([' ', '\t', '\r', '\n']).is_empty() {
        return Ok((text, Value::Object(Default::default())));
    }
    match serde_json::from_str::<Value>(&text) {
        Ok(root) if root.is_object() => Ok((text, root)),
        Ok(_) => Err(error_in(path, r#"expected a JSON object, such as {"hooks": {…}}"#)),
        Err(error) => {
            let line_start: usize =
                text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let at = line_start + error.column().saturating_sub(1);
            let fix = if text.as_bytes().get(at) == Some(&b'/') {
                "JSON has no comments, so remove it"
            } else {
                "correct the JSON"
            };
            Err(Box::new(error_in(path, &format!("{error}; {fix}")).at(&text, at..at + 1)))
        }
    }
}

/// The object in `source`'s JSON file, or `Null` if there is no such file.
pub fn read_json(source: &Source, places: &Places) -> Result<Value, Box<Diagnostic>> {
    let path = &source.path;
    match read_source(source, places) {
        Err(_) if path.symlink_metadata().is_err() => Ok(Value::Null),
        Err(error) => Err(error_in(path, &format!("cannot read it: {error}"))),
        Ok(bytes) => parse(bytes, path).map(|(_, root)| root),
    }
}

/// The object in a file of another agent's, where JSON may have comments.
pub fn parse_with_comments(text: &str) -> Result<Value, String> {
    match jsonc_parser::parse_to_serde_value(json::without_bom(text), &Default::default()) {
        Ok(Value::Null) => Ok(Value::Object(Default::default())),
        Ok(root @ Value::Object(_)) => Ok(root),
        Ok(_) => Err("expected a JSON object".to_owned()),
        Err(error) => Err(format!("{error}; correct the JSON")),
    }
}

/// Such a file with these top-level members set, and every other byte kept.
pub fn with_members(text: &str, members: &[(&String, &Value)]) -> Result<String, SettingsError> {
    let mut file = SettingsFile { text: text.to_owned() };
    let tree = file.tree()?;
    members.iter().for_each(|(key, value)| set(&tree.object_value_or_set(), key, value));
    file.store(&tree);
    Ok(file.text)
}

/// A settings or hooks file, for programs that add and remove hooks.
///
/// Writing it back keeps every byte that an edit did not touch: unknown keys,
/// their order, numbers, indentation, line ends and a byte-order mark.
///
/// ```
/// # use hookcell_core::config::{SettingsError, SettingsFile};
/// # use hookcell_core::protocol::EventKind;
/// use serde_json::json;
///
/// let mut file = SettingsFile::parse(r#"{"theme": "dark"}"#)?;
/// file.add_hook(EventKind::Stop, None, &json!({"type": "command", "command": "make test"}))?;
/// assert!(file.to_string().contains(r#""theme": "dark""#));
/// assert_eq!(file.remove_hooks(|hook| hook["command"] == "make test"), 1);
/// # Ok::<(), SettingsError>(())
/// ```
#[derive(Clone, Debug)]
pub struct SettingsFile {
    text: String,
}

/// Why settings could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub(super) String);

impl SettingsFile {
    /// Reads a file's contents. An empty file counts as `{}`.
    pub fn parse(contents: impl Into<Vec<u8>>) -> Result<Self, SettingsError> {
        let contents = contents.into();
        parse(contents.clone(), Path::new("")).map_err(|diagnostic| SettingsError(diagnostic.message))?;
        let file = Self { text: String::from_utf8_lossy(&contents).into_owned() };
        file.tree()?;
        Ok(file)
    }

    /// Appends a group that holds this one hook.
    pub fn add_hook(
        &mut self,
        event: EventKind,
        matcher: Option<&str>,
        hook: &Value,
    ) -> Result<(), SettingsError> {
        Handler::parse(hook)
            .map_err(|(path, cause)| SettingsError(format!("not a valid hook: `{path}`: {cause}")))?;
        let tree = self.tree()?;
        let events = member_or(&tree.object_value_or_set(), "hooks", CstInputValue::Object(Vec::new()));
        let groups = events.object_value().and_then(|events| {
            member_or(&events, event.name(), CstInputValue::Array(Vec::new())).array_value()
        });
        let groups =
            groups.ok_or_else(|| SettingsError(format!("`hooks.{event}` is not a list inside an object")))?;
        let matcher = matcher.map(|matcher| ("matcher".to_owned(), matcher.into()));
        let hooks = ("hooks".to_owned(), CstInputValue::Array(vec![input(hook)]));
        groups.append(CstInputValue::Object(matcher.into_iter().chain([hooks]).collect()));
        self.store(&tree);
        Ok(())
    }

    /// Sets one field of the hooks that `picked` picks, and says how many there were.
    pub fn set_in_hooks(
        &mut self,
        mut picked: impl FnMut(&Value) -> bool,
        key: &str,
        value: &Value,
    ) -> usize {
        let Ok(tree) = self.tree() else { return 0 };
        let events = tree.object_value().and_then(|root| member(&root, "hooks")?.object_value());
        let groups = events.iter().flat_map(members).filter_map(|event| event.array_value());
        let hooks = groups
            .flat_map(|groups| groups.elements())
            .flat_map(|group| hooks_of(&group).unwrap_or_default())
            .filter(|hook| picked(&json::lossy_value(&hook.to_string())));
        let hooks: Vec<_> = hooks.filter_map(|hook| hook.as_object()).collect();
        hooks.iter().for_each(|hook| set(hook, key, value));
        self.store(&tree);
        hooks.len()
    }

    /// Removes the hooks that `unwanted` picks, along with the groups and events
    /// that this leaves empty, and says how many there were.
    pub fn remove_hooks(&mut self, mut unwanted: impl FnMut(&Value) -> bool) -> usize {
        let Ok(tree) = self.tree() else { return 0 };
        let Some(root) = tree.object_value() else { return 0 };
        let mut removed = 0;
        let mut prune_group = |group: &CstNode| {
            prune(hooks_of(group), CstNode::remove, |hook| {
                let picked = unwanted(&json::lossy_value(&hook.to_string()));
                removed += usize::from(picked);
                picked
            })
        };
        let Some(events) = member(&root, "hooks").and_then(|hooks| hooks.object_value()) else { return 0 };
        let emptied = prune(
            Some(members(&events)),
            |event| remove(&events, event.decoded_name().as_deref()),
            |event| {
                prune(event.array_value().map(|groups| groups.elements()), CstNode::remove, &mut prune_group)
            },
        );
        if emptied {
            remove(&root, Some("hooks"));
        }
        self.store(&tree);
        removed
    }

    fn tree(&self) -> Result<CstRootNode, SettingsError> {
        CstRootNode::parse(json::without_bom(&self.text), &Default::default())
            .map_err(|error| SettingsError(error.to_string()))
    }

    fn store(&mut self, tree: &CstRootNode) {
        self.text.truncate(self.text.len() - json::without_bom(&self.text).len());
        self.text.push_str(&tree.to_string());
    }
}

impl fmt::Display for SettingsFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Removes the picked children, and says whether that emptied their parent.
fn prune<T>(children: Option<Vec<T>>, remove: impl Fn(T), picked: impl FnMut(&T) -> bool) -> bool {
    let (picked, kept): (Vec<_>, Vec<_>) = children.into_iter().flatten().partition(picked);
    let emptied = kept.is_empty() && !picked.is_empty();
    picked.into_iter().for_each(remove);
    emptied
}

/// Of two members with one key, every reader takes the last, and the tree's own lookup the first.
fn members(object: &CstObject) -> Vec<CstObjectProp> {
    let mut seen = HashSet::new();
    let mut members =
        Vec::from_iter(object.properties().into_iter().rev().filter(|it| seen.insert(it.decoded_name())));
    members.reverse();
    members
}

fn member(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|it| it.decoded_name().as_deref() == Some(key))
}

fn member_or(object: &CstObject, key: &str, empty: CstInputValue) -> CstObjectProp {
    member(object, key).unwrap_or_else(|| object.append(key, empty))
}

/// An earlier member with this key goes too, or it would come to count.
fn remove(object: &CstObject, key: Option<&str>) {
    let named = object.properties().into_iter().filter(|it| it.decoded_name().as_deref() == key);
    named.for_each(CstObjectProp::remove);
}

fn hooks_of(group: &CstNode) -> Option<Vec<CstNode>> {
    Some(member(&group.as_object()?, "hooks")?.array_value()?.elements())
}

fn set(object: &CstObject, key: &str, value: &Value) {
    match member(object, key) {
        Some(field) => field.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests;
