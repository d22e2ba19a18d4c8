//! Actions, written as a command hook's JSON output.

use serde_json::{Map, Value, json};

use super::{Accepts, Action, Decision, ElicitationAnswer, Event, ExitTwo, PlainText};

/// The JSON object that says `actions` in answer to `event`.
///
/// Texts for the same field are joined. Compaction instructions and exports
/// have no JSON form and are left out.
pub fn output<'a>(actions: impl IntoIterator<Item = &'a Action>, event: &Event) -> Map<String, Value> {
    let traits = event.traits();
    let nests = traits.accepts.contains(Accepts::BEHAVIOR);
    let [mut top, mut specific, mut behavior] = [Map::new(), Map::new(), Map::new()];

    for action in actions {
        let key = action.name();
        match action {
            Action::Decide(decision, reason) if nests => {
                set(&mut behavior, "behavior", key);
                set_some(&mut behavior, "message", reason.as_ref().filter(|_| *decision == Decision::Deny));
            }
            Action::Decide(_, reason) if traits.exit_two == ExitTwo::Denies => {
                set(&mut specific, "permissionDecision", key);
                set_some(&mut specific, "permissionDecisionReason", reason.as_ref());
            }
            Action::Decide(_, reason) => {
                set(&mut top, "decision", "block");
                set_some(&mut top, "reason", reason.as_ref());
            }
            Action::Halt(reason) => {
                set(&mut top, key, false);
                set_some(&mut top, "stopReason", reason.as_ref());
            }
            Action::SuppressOutput => set(&mut top, key, true),
            Action::SystemMessage(text) => append(&mut top, key, "\n", text),
            Action::TerminalSequence(text) => append(&mut top, key, "", text),
            Action::Interrupt => set(&mut behavior, key, true),
            Action::UpdatePermissions(updates) => set(&mut behavior, key, updates.clone()),
            Action::UpdateInput(input) if nests => set(&mut behavior, key, input.clone()),
            Action::UpdateInput(value)
            | Action::UpdateToolOutput(value)
            | Action::UpdateMcpToolOutput(value) => {
                set(&mut specific, key, value.clone());
            }
            Action::Context(text) | Action::ClassifierContext(text) => {
                append(&mut specific, key, "\n\n", text)
            }
            Action::UpdatePrompt(text)
            | Action::InitialUserMessage(text)
            | Action::SessionTitle(text)
            | Action::WorktreePath(text)
            | Action::DisplayContent(text) => set(&mut specific, key, text.as_str()),
            Action::Retry | Action::SuppressOriginalPrompt | Action::ReloadSkills => {
                set(&mut specific, key, true)
            }
            Action::WatchPaths(paths) => set(&mut specific, key, paths.clone()),
            Action::AnswerElicitation(answer) => {
                set(&mut specific, key, json!(answer)["action"].take());
                if let ElicitationAnswer::Accept(Some(content)) = answer {
                    set(&mut specific, "content", content.clone());
                }
            }
            Action::CompactInstructions(_) | Action::Export(_) => {}
            Action::Unknown { specific: true, value, .. } => set(&mut specific, key, value.clone()),
            Action::Unknown { specific: false, value, .. } => set(&mut top, key, value.clone()),
        }
    }

    if behavior.contains_key("behavior") {
        set(&mut specific, "decision", behavior);
    }
    if !specific.is_empty() {
        specific.shift_insert(0, "hookEventName".to_owned(), event.name().into());
        set(&mut top, "hookSpecificOutput", specific);
    }
    top
}

/// An example of the fields that `event` takes, for the author of an invalid answer.
pub fn shape(event: &Event) -> String {
    let traits = event.traits();
    let text = || "…".to_owned();
    let examples = [
        Action::deny(text()),
        Action::UpdateInput(json!({})),
        Action::Context(text()),
        Action::UpdateToolOutput(json!({})),
        Action::Retry,
        Action::InitialUserMessage(text()),
        Action::SessionTitle(text()),
        Action::WatchPaths(vec![text()]),
        Action::AnswerElicitation(ElicitationAnswer::Accept(Some(Map::new()))),
        Action::WorktreePath(text()),
        Action::DisplayContent(text()),
        Action::SystemMessage(text()),
    ];
    let taken = examples.iter().filter(|action| traits.accepts.contains(action.describe().1));
    let or_text = if traits.plain_text == PlainText::Nothing { "" } else { ", or plain text" };
    format!("some of {}{or_text}", Value::Object(output(taken, event)))
}

fn set(object: &mut Map<String, Value>, key: &str, value: impl Into<Value>) {
    object.insert(key.to_owned(), value.into());
}

fn set_some(object: &mut Map<String, Value>, key: &str, text: Option<&String>) {
    if let Some(text) = text {
        set(object, key, text.as_str());
    }
}

fn append(object: &mut Map<String, Value>, key: &str, separator: &str, text: &str) {
    match object.get_mut(key) {
        Some(Value::String(before)) => before.extend([separator, text]),
        _ => set(object, key, text),
    }
}
