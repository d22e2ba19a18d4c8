//! An event, kept as it arrived and parsed only where it is looked at.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use serde_json::Value;

use super::{EventKind, Traits, json};

const NAME: &str = "hook_event_name";

/// Something that happened in the agent, or is about to.
///
/// An event keeps every field, known or not. One that is built in code becomes
/// JSON only when a hook needs the text, and then once. Cloning is cheap.
///
/// ```
/// # use hookcell_core::protocol::{Event, EventError, EventKind};
/// use serde_json::json;
///
/// let built = Event::new(EventKind::PreToolUse)
///     .with("tool_name", "Bash")
///     .with("tool_input", json!({"command": "ls"}));
/// let parsed = Event::from_json(built.json())?;
/// assert_eq!(parsed.str("tool_name"), Some("Bash"));
/// # Ok::<(), EventError>(())
/// ```
#[derive(Clone)]
pub struct Event(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    kind: EventKind,
    fields: BTreeMap<String, Field>,
    json: OnceLock<Text>,
}

#[derive(Clone)]
enum Field {
    Value(Value),
    Text { source: Text, span: Range<usize>, value: OnceLock<Value> },
}

#[derive(Clone)]
struct Text(Arc<String>);

/// Why some bytes are not an event.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EventError {
    /// Larger than [`Event::MAX_BYTES`].
    #[error("the event is larger than 64 MiB; send less tool input or output in it")]
    TooLarge,
    /// Nested deeper than [`Event::MAX_DEPTH`].
    #[error("the event is nested more than {} levels deep; flatten it", Event::MAX_DEPTH)]
    TooDeep,
    /// Not UTF-8.
    #[error("the event is not UTF-8 text ({0}); send it as UTF-8")]
    Encoding(std::str::Utf8Error),
    /// Not a JSON object.
    #[error("the event is not a JSON object ({0}); send one object with a `hook_event_name`")]
    Syntax(serde_json::Error),
    /// An object that does not say which event it is.
    #[error("the event has no `hook_event_name` string; add one, such as \"PreToolUse\"")]
    Unnamed,
}

impl Event {
    /// The size of the largest event: 64 MiB of content, and room for the fields around it.
    pub const MAX_BYTES: usize = (64 << 20) + (64 << 10);
    /// The deepest nesting of arrays and objects in an event.
    pub const MAX_DEPTH: usize = 2048;

    /// An event with no field but its name.
    pub fn new(kind: EventKind) -> Self {
        let fields = BTreeMap::from([(NAME.to_owned(), Field::Value(kind.name().into()))]);
        Self(Arc::new(Inner { kind, fields, json: OnceLock::new() }))
    }

    /// Reads an event as the agent sends it to a hook's stdin.
    pub fn from_json(bytes: impl Into<Vec<u8>>) -> Result<Self, EventError> {
        let bytes = bytes.into();
        if bytes.len() > Self::MAX_BYTES {
            return Err(EventError::TooLarge);
        }
        let mut text = String::from_utf8(bytes).map_err(|e| EventError::Encoding(e.utf8_error()))?;
        text.drain(..text.len() - json::without_bom(&text).len());
        json::mend_surrogates(&mut text);
        if json::nests_deeper(&text, Self::MAX_DEPTH) {
            return Err(EventError::TooDeep);
        }

        let source = Text(Arc::new(text));
        let fields: BTreeMap<_, _> = json::members(&source.0)
            .map_err(EventError::Syntax)?
            .into_iter()
            .map(|(name, raw)| (name, Field::within(&source, raw.get())))
            .collect();
        let name = fields.get(NAME).and_then(|field| field.value().as_str());
        let kind = EventKind::from_name(name.ok_or(EventError::Unnamed)?);
        Ok(Self(Arc::new(Inner { kind, fields, json: source.into() })))
    }

    /// Sets a field. Setting `hook_event_name` changes the event's kind.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        let (name, value) = (name.into(), value.into());
        let inner = Arc::make_mut(&mut self.0);
        if name == NAME {
            inner.kind = EventKind::from_name(value.as_str().unwrap_or_default());
        }
        inner.fields.insert(name, Field::Value(value));
        inner.json = OnceLock::new();
        self
    }

    /// Which event this is.
    pub fn kind(&self) -> EventKind {
        self.0.kind
    }

    /// The `hook_event_name`, even of an [unknown](EventKind::Unknown) event.
    pub fn name(&self) -> &str {
        match self.0.kind {
            EventKind::Unknown => self.str(NAME).unwrap_or_default(),
            kind => kind.name(),
        }
    }

    /// A top-level field. A member of it that [`Value`] cannot hold, such as
    /// `1e999`, reads as null here and is intact in [`json`](Self::json).
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.fields.get(name).map(Field::value)
    }

    /// A top-level field that is a string.
    pub fn str(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// The whole event as JSON text.
    pub fn json(&self) -> &str {
        &self.text().0
    }

    /// The same fields, with other text for a hook to read.
    pub(crate) fn shown_as(mut self, json: String) -> Self {
        Arc::make_mut(&mut self.0).json = Text(Arc::new(json)).into();
        self
    }

    pub(crate) fn without(mut self, name: &str) -> Self {
        let inner = Arc::make_mut(&mut self.0);
        inner.fields.remove(name);
        inner.json = OnceLock::new();
        self
    }

    /// What a matcher tests.
    #[doc(hidden)]
    pub fn subject(&self) -> &str {
        let subject = self.traits().subject.and_then(|field| self.str(field)).unwrap_or_default();
        if self.kind() == EventKind::FileChanged {
            subject.rsplit('/').next().unwrap_or(subject)
        } else {
            subject
        }
    }

    #[doc(hidden)]
    pub fn traits(&self) -> Traits {
        self.0.kind.traits()
    }

    /// [`json`](Self::json), shared instead of borrowed.
    #[doc(hidden)]
    pub fn bytes(&self) -> Bytes {
        Bytes::from_owner(self.text().clone())
    }

    /// A top-level field as JSON text, without parsing it.
    #[doc(hidden)]
    pub fn raw(&self, name: &str) -> Option<Cow<'_, str>> {
        self.0.fields.get(name).map(Field::text)
    }

    fn text(&self) -> &Text {
        self.0.json.get_or_init(|| {
            let mut text = String::from("{");
            for (index, (name, field)) in self.0.fields.iter().enumerate() {
                let separator = if index == 0 { "" } else { "," };
                text.extend([separator, &Value::from(name.as_str()).to_string(), ":", &field.text()]);
            }
            text.push('}');
            Text(Arc::new(text))
        })
    }
}

impl Field {
    /// The field whose text is `part`, a slice of `source`.
    fn within(source: &Text, part: &str) -> Self {
        let start = part.as_ptr().addr() - source.0.as_ptr().addr();
        Self::Text { source: source.clone(), span: start..start + part.len(), value: OnceLock::new() }
    }

    fn value(&self) -> &Value {
        match self {
            Self::Value(value) => value,
            Self::Text { value, .. } => value.get_or_init(|| json::lossy_value(&self.text())),
        }
    }

    fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Value(value) => value.to_string().into(),
            Self::Text { source, span, .. } => source.0[span.clone()].into(),
        }
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The fields may hold secrets, and megabytes.
        f.debug_struct("Event").field("name", &self.name()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_events_and_fields_stay_intact() {
        let text = r#"{"z": 1e999, "hook_event_name": "Later", "n": 123456789012345678901234567890}"#;
        let event = Event::from_json(text).unwrap();
        assert_eq!((event.kind(), event.name(), event.json()), (EventKind::Unknown, "Later", text));
        assert_eq!(
            event.with("a", true).json(),
            r#"{"a":true,"hook_event_name":"Later","n":123456789012345678901234567890,"z":1e999}"#
        );
    }

    #[test]
    fn an_odd_member_does_not_hide_its_neighbours() {
        let deep = "[".repeat(500) + &"]".repeat(500);
        let text = format!(
            r#"{{"hook_event_name":"PreToolUse","tool_input":{{"a":{deep},"b":1e999,"command":"ls"}}}}"#
        );
        let event = Event::from_json(text).unwrap();
        assert_eq!(event.get("tool_input").unwrap()["command"], "ls");
    }

    #[test]
    fn a_built_event_is_not_serialized_by_reading_it() {
        let event = Event::new(EventKind::Stop).with("cwd", "/p");
        assert_eq!((event.name(), event.str("cwd")), ("Stop", Some("/p")));
        assert!(event.0.json.get().is_none());
    }
}
