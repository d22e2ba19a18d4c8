//! What the dialects share: hooks that were written for another agent are listed, picked and heard much alike.

use std::path::{Path, PathBuf};

use hookcell_core::places::Places;
use hookcell_core::protocol::origin::{AGENT_EVENT, TRANSLATION};
use hookcell_core::protocol::{Accepts, Action, json, write};
use serde_json::{Map, Value, json};

use super::{Speech, calls, renamed};
use crate::{Decision, Event};

/// A file of the project's, unless the project is the home folder, where it is the user's own.
pub fn in_project(folder: &Path, name: &str, places: &Places) -> Option<PathBuf> {
    (places.home.as_deref() != Some(folder)).then(|| folder.join(name))
}

/// An agent's `hooks`, keyed as Claude Code's are. `kind_of` names each event, and `mend` is given each of its items.
/// An event that hookcell lacks gets a name that it will report.
pub fn rekeyed(
    hooks: &Value,
    kind_of: impl Fn(&str) -> Option<&'static str>,
    mut mend: impl FnMut(&str, Value) -> Value,
) -> Value {
    let Some(events) = hooks.as_object() else {
        return if hooks.is_null() { json!({}) } else { hooks.clone() };
    };
    let mut rekeyed = Map::new();
    for (key, items) in events {
        let name = kind_of(key).map_or_else(|| format!("{key} "), str::to_owned);
        match (rekeyed.entry(name).or_insert(json!([])), items) {
            (Value::Array(all), Value::Array(items)) => {
                all.extend(items.iter().map(|item| mend(key, item.clone())))
            }
            (all, other) => other.clone_into(all),
        }
    }
    rekeyed.retain(|_, items| *items != json!([]));
    rekeyed.into()
}

/// Each handler of a group. All these agents start them with bash or the user's shell.
pub fn with_handlers(mut group: Value, mut mend: impl FnMut(&mut Value)) -> Value {
    let handlers = group.get_mut("hooks").and_then(Value::as_array_mut).into_iter().flatten();
    for handler in handlers.filter(|handler| handler.is_object()) {
        handler["shell"] = "bash".into();
        mend(handler);
    }
    group
}

/// The agent's own event. A call that became several events is heard of once.
pub fn own_event<'a>(event: &'a Event, agent: &str) -> Option<&'a Value> {
    event.get(TRANSLATION).filter(|origin| origin["agent"] == agent && origin["part"] == 0)?;
    event.get(AGENT_EVENT)
}

/// What a hook printed, if it is a JSON object.
pub fn object_in(text: &str) -> Option<Value> {
    serde_json::from_str(json::without_bom(text)).ok().filter(Value::is_object)
}

/// A hook's JSON as Claude Code would have it. A refusal counts however it is spelled, even where the agent would miss it.
pub fn as_claudes(said: &Value, event: &Event, speech: &dyn Speech) -> String {
    let nested = &said["hookSpecificOutput"];
    let find = |keys: &[&str]| {
        let places = [said, nested, &nested["decision"]];
        places
            .into_iter()
            .find_map(|place| keys.iter().find_map(|key| place.get(key).filter(|value| !value.is_null())))
    };
    let text = |keys: &[&str]| find(keys).and_then(Value::as_str).map(str::to_owned);

    let words = [said, nested, &nested["decision"]]
        .into_iter()
        .flat_map(|place| ["decision", "permissionDecision", "behavior"].map(|key| place[key].as_str()));
    let decision = words.flatten().map(|word| match word {
        "deny" | "block" => Decision::Deny,
        "ask" => Decision::Ask,
        "allow" => Decision::Allow,
        _ => Decision::None,
    });
    // Hooks print `allow` to mean no objection, so it counts only where the agent skips its question for it.
    let takes = speech.row(event.kind()).map_or(Accepts::empty(), |row| row.takes);
    let decision = decision.max().filter(|decision| match decision {
        Decision::Allow => takes.contains(Accepts::ALLOW),
        Decision::Ask => event.traits().accepts.contains(Accepts::ASK),
        decision => *decision == Decision::Deny,
    });
    let reason = text(&["permissionDecisionReason", "reason", "message"]);
    let mut actions = Vec::from_iter(decision.map(|decision| Action::Decide(decision, reason)));

    actions.extend(text(&["additionalContext"]).map(Action::Context));
    actions.extend(text(&["systemMessage"]).map(Action::SystemMessage));
    actions.extend((said["continue"] == false).then(|| Action::Halt(text(&["stopReason", "reason"]))));
    if let Some(result) = find(&["modifiedResult"]) {
        let (tool, input) = (event.subject(), event.get("tool_input").unwrap_or_default());
        actions.push(Action::UpdateToolOutput(calls::response(tool, input, &speech.output(result))));
    }
    if let Some(input) = find(&["updatedInput", "modifiedArgs"]).or(nested.get("tool_input")) {
        let own = event.get(AGENT_EVENT).and_then(|own| speech.tool_of(own));
        let tool = speech.tools().iter().find(|tool| Some(tool.own) == own);
        let mut input = renamed(input.clone(), tool.into_iter().flat_map(|tool| tool.keys.iter().copied()));
        if own == Some(super::PATCH) {
            // No rewrite of a patch is sent on. This one is valid, so that the patch is refused for it.
            input = event.get("tool_input").cloned().unwrap_or_default();
        }
        actions.push(Action::UpdateInput(input));
    }
    Value::from(write::output(&actions, event)).to_string()
}
