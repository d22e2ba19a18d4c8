//! The two edges. Another agent's event becomes Claude Code's once, on the way in, and the
//! outcome becomes that agent's answer once, on the way out.

mod calls;
pub mod hooks;
mod imitation;
mod limits;
mod patch;
mod reply;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hookcell_core::places::Places;
use hookcell_core::protocol::origin::{AGENT_EVENT, TRANSLATION};
use hookcell_core::protocol::{Accepts, Quirks, json};
use serde_json::{Map, Value, json};

pub use self::calls::{PATCH, Part, Tool};
pub use self::patch::is_padding;
pub use self::reply::{Reply, without_nulls};
use super::Agent;
use crate::dispatch::Parts;
use crate::{Event, EventKind, HookOutput, Outcome};

/// Keys, as the agent and as Claude Code spell them.
pub type Renames = &'static [(&'static str, &'static str)];

/// An event that the agent has.
pub struct Row {
    pub kind: EventKind,
    /// The agent's name for it.
    pub own: &'static str,
    /// The answers that can be put to it.
    pub takes: Accepts,
}

macro_rules! rows {
    ($($kind:ident $own:literal [$($takes:ident)*])*) => {
        const { &[$($crate::agents::translate::Row {
            kind: $crate::EventKind::$kind,
            own: $own,
            takes: hookcell_core::protocol::Accepts::empty()$(.union(hookcell_core::protocol::Accepts::$takes))*,
        }),*] }
    };
}
pub(super) use rows;

/// How one agent's events and answers differ from Claude Code's.
pub trait Speech: Sync {
    fn events(&self) -> &'static [Row];

    /// The tools whose names or keys differ.
    fn tools(&self) -> &'static [Tool];

    /// The fields of an event whose names differ.
    fn fields(&self) -> Renames;

    /// Mends what the tables cannot say. The fields have been renamed, and the tool has not.
    fn adjust(&self, _event: &mut Value, _places: &Places) {}

    /// The other paths that the agent may take this one for. A guard judges them all.
    fn readings(&self, _path: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether this call of the agent's would search for its file, were that not where it says.
    fn searches(&self, _tool: &str, _input: &Value) -> bool {
        false
    }

    /// The text in a `tool_response`.
    fn output(&self, response: &Value) -> Value {
        response.clone()
    }

    /// The reverse, for a sample event.
    fn response(&self, text: String) -> Value {
        text.into()
    }

    /// Whether an `ask` would reach somebody, or at least end, in the session that has called.
    fn can_ask(&self) -> bool {
        true
    }

    /// What to print. The reply has only what the event's row takes.
    fn say(&self, row: &Row, reply: Reply) -> String;
}

impl dyn Speech + '_ {
    pub fn row(&self, kind: EventKind) -> Option<&'static Row> {
        self.events().iter().find(|row| row.kind == kind)
    }

    /// Claude Code's name for one of the agent's events.
    pub fn kind_of(&self, own: &str) -> Option<&'static str> {
        self.keys().find(|row| row.own == own).map(|row| row.kind.name())
    }

    /// The name of the tool in one of the agent's own events.
    pub fn tool_of<'a>(&self, own: &'a Value) -> Option<&'a str> {
        let key = reversed(self.fields())
            .find(|(name, _)| *name == "tool_name")
            .map_or("tool_name", |(_, own)| own);
        own[key].as_str()
    }

    /// One row for each event that it has a name for.
    pub fn keys(&self) -> impl Iterator<Item = &'static Row> {
        self.events().chunk_by(|a, b| a.own == b.own).map(|rows| &rows[0])
    }
}

impl dyn Agent {
    /// The way in. `key` is the agent's name for the event, which the event itself may lack.
    pub fn hear(
        &self,
        bytes: Vec<u8>,
        key: Option<&str>,
        places: impl FnOnce() -> Result<Places>,
    ) -> Result<Parts> {
        let Some(speech) = self.speech() else {
            return Ok(Parts { first: Event::from_json(bytes)?, rest: Vec::new(), takes: Accepts::all() });
        };
        ensure!(bytes.len() <= Event::MAX_BYTES, crate::EventError::TooLarge);
        let mut text = String::from_utf8(bytes).context("the event is not UTF-8 text")?;
        json::mend_surrogates(&mut text);
        let own: Map<_, _> =
            serde_json::from_str(json::without_bom(&text)).context("the event cannot be read")?;
        self.translate(speech, own.into(), key, &places()?)
    }

    fn translate(
        &self,
        speech: &dyn Speech,
        own: Value,
        key: Option<&str>,
        places: &Places,
    ) -> Result<Parts> {
        let key =
            key.or(own["hook_event_name"].as_str()).context("the event has no name; pass --event NAME")?;
        let row = speech.keys().find(|row| row.own == key);
        let row = row.with_context(|| format!("hookcell has no event {key:?} for {}", self.about().title))?;
        let mut fields = renamed(own.clone(), speech.fields().iter().copied());
        fields["hook_event_name"] = row.kind.name().into();
        speech.adjust(&mut fields, places);

        let kind = EventKind::from_name(fields["hook_event_name"].as_str().unwrap_or_default());
        let mut takes = speech.row(kind).unwrap_or(row).takes;
        if takes.contains(Accepts::ASK) && !speech.can_ask() {
            takes -= Accepts::ASK;
        }
        let cwd = places.project.join(fields["cwd"].as_str().unwrap_or("."));
        let mut take = |name| fields.as_object_mut().and_then(|fields| fields.shift_remove(name));
        let (tool, input, response) = (take("tool_name"), take("tool_input"), take("tool_response"));
        let base = object_into_event(kind, fields);
        let origin = |part: usize, unreadable| json!({"agent": self.about().name, "part": part, "unreadable": unreadable});
        let Some(Value::String(tool)) = tool.filter(|_| kind.traits().has(Quirks::TOOL)) else {
            let first = base.with(TRANSLATION, origin(0, None)).with(AGENT_EVENT, own);
            return Ok(Parts { first, rest: Vec::new(), takes });
        };

        let output =
            response.filter(|_| kind == EventKind::PostToolUse).map(|response| speech.output(&response));
        let is_over = kind.traits().has(Quirks::AFTER_TOOL);
        let parts = calls::split(speech, &tool, input.unwrap_or_default(), Path::new(&cwd), is_over)?;
        let is_large = parts.len() > 1 && own.to_string().len() > calls::MAX_SHARED_BYTES;
        let mut events = Vec::new();
        for (number, Part { tool, input, is_whole, unreadable }) in parts.into_iter().enumerate() {
            if !is_whole {
                takes -= Accepts::INPUT;
            }
            let mut event = base.clone().with(TRANSLATION, origin(number, unreadable));
            if let Some(output) = &output {
                event = event.with("tool_response", calls::response(&tool, &input, output));
            }
            if number == 0 || !is_large {
                event = event.with(AGENT_EVENT, own.clone());
            }
            events.push(event.with("tool_name", tool).with("tool_input", input));
        }
        Ok(Parts { first: events.remove(0), rest: events, takes })
    }

    /// The way out.
    pub fn answer(&self, outcome: &Outcome) -> HookOutput {
        let Some((speech, row)) =
            self.speech().and_then(|speech| Some((speech, speech.row(outcome.event().kind())?)))
        else {
            return outcome.to_hook_output();
        };
        // Each of these agents reads stdout if the exit code is 0, and one reads stderr in place of an empty one.
        let mut output = HookOutput::default();
        output.stdout = speech.say(row, Reply::of(outcome, speech, self.about().name)) + "\n";
        output
    }
}

fn object_into_event(kind: EventKind, fields: Value) -> Event {
    let Value::Object(fields) = fields else { return Event::new(kind) };
    fields.into_iter().fold(Event::new(kind), |event, (name, value)| event.with(name, value))
}

/// An object with each key of the first name under the second. It takes the place of one that has that name already.
pub fn renamed<'a>(mut object: Value, names: impl IntoIterator<Item = (&'a str, &'a str)>) -> Value {
    if let Some(members) = object.as_object_mut() {
        for (from, to) in names {
            if let Some(value) = members.shift_remove(from) {
                members.insert(to.to_owned(), value);
            }
        }
    }
    object
}

pub fn reversed(names: Renames) -> impl Iterator<Item = (&'static str, &'static str)> {
    names.iter().map(|&(own, claudes)| (claudes, own))
}

/// `preToolUse` and `PreToolUse` are both `pre_tool_use`.
pub fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (at, letter) in name.char_indices() {
        snake.extend((at > 0 && letter.is_ascii_uppercase()).then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
