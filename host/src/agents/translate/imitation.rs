//! Sample events as another agent would send them, for `fire --as` and `test --as`.

use anyhow::{Context, Result};
use hookcell_core::places::Places;
use serde_json::{Value, json};

use super::{PATCH, Speech, calls, patch, renamed, reversed};
use crate::EventKind;
use crate::agents::Agent;
use crate::dispatch::Parts;

impl dyn Agent {
    /// The agent's own event for this one of Claude Code's, and what hookcell makes of that.
    pub fn imitate(&self, mut event: Value, places: &Places) -> Result<(Value, Parts)> {
        let Some(speech) = self.speech() else {
            let parts =
                self.hear(event.to_string().into(), None, || unreachable!("it needs no translation"))?;
            return Ok((event, parts));
        };
        let kind = EventKind::from_name(event["hook_event_name"].as_str().unwrap_or_default());
        let row =
            speech.row(kind).with_context(|| format!("{} has no event like {kind}", self.about().title))?;
        event["hook_event_name"] = row.own.into();
        if let Some(tool) = event["tool_name"].as_str() {
            let (tool, input) = own_call(speech, tool, event["tool_input"].clone());
            (event["tool_name"], event["tool_input"]) = (tool.into(), input);
        }
        if let Some(response) = event.get_mut("tool_response") {
            *response = speech.response(calls::text_of(response));
        }
        let own = renamed(event, reversed(speech.fields()));
        Ok((own.clone(), self.translate(speech, own, Some(row.own), places)?))
    }
}

fn own_call(speech: &dyn Speech, tool: &str, input: Value) -> (String, Value) {
    match speech.tools().iter().find(|known| known.name == tool) {
        Some(known) if known.own == PATCH => (PATCH.to_owned(), json!({"command": patch::of(&input)})),
        Some(known) => (known.own.to_owned(), renamed(input, reversed(known.keys))),
        None if tool == "Read" => {
            let path = shlex::try_quote(input["file_path"].as_str().unwrap_or_default()).unwrap_or_default();
            own_call(speech, "Bash", json!({"command": format!("cat {path}")}))
        }
        None => (tool.to_owned(), input),
    }
}
