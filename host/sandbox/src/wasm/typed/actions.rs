//! WIT actions as the protocol's own.

use serde_json::Value;

use super::wit::actions as wit;
use hookcell_core::protocol::read::{self, Output};
use hookcell_core::protocol::{Action, Decision, ElicitationAnswer, Event};

/// Invalid JSON in one action voids the whole answer, as it would on stdout.
pub(in crate::wasm) fn lift(actions: Vec<wit::Action>, event: &Event) -> Result<Output, String> {
    use wit::Action as W;
    let mut output = Output::default();
    for action in actions {
        let action = match action {
            W::Deny(reason) => Action::deny(reason),
            W::Ask(reason) => Action::Decide(Decision::Ask, Some(reason)),
            W::Allow(reason) => Action::Decide(Decision::Allow, reason),
            W::Defer => Action::Decide(Decision::Defer, None),
            W::Interrupt => Action::Interrupt,
            W::Halt(reason) => Action::Halt(reason),
            W::AddContext(text) => Action::Context(text),
            W::SystemMessage(text) => Action::SystemMessage(text),
            W::SuppressOutput => Action::SuppressOutput,
            W::TerminalSequence(text) => Action::TerminalSequence(text),
            W::UpdateInput(json) => Action::UpdateInput(object("update-input", &json)?.into()),
            W::UpdatePermissions(updates) => {
                let updates = updates.iter().map(|json| value("update-permissions", json));
                Action::UpdatePermissions(updates.collect::<Result<_, _>>()?)
            }
            W::UpdateToolOutput(json) => Action::UpdateToolOutput(value("update-tool-output", &json)?),
            W::UpdateMcpToolOutput(json) => {
                Action::UpdateMcpToolOutput(value("update-mcp-tool-output", &json)?)
            }
            W::ClassifierContext(text) => Action::ClassifierContext(text),
            W::Retry => Action::Retry,
            W::UpdatePrompt(text) => Action::UpdatePrompt(text),
            W::SuppressOriginalPrompt => Action::SuppressOriginalPrompt,
            W::InitialUserMessage(text) => Action::InitialUserMessage(text),
            W::SessionTitle(text) => Action::SessionTitle(text),
            W::WatchPaths(paths) => Action::WatchPaths(paths),
            W::ReloadSkills => Action::ReloadSkills,
            W::AnswerElicitation(answer) => Action::AnswerElicitation(match answer {
                wit::ElicitationAnswer::Accept(content) => ElicitationAnswer::Accept(
                    content.map(|json| object("answer-elicitation", &json)).transpose()?,
                ),
                wit::ElicitationAnswer::Decline => ElicitationAnswer::Decline,
                wit::ElicitationAnswer::Cancel => ElicitationAnswer::Cancel,
            }),
            W::WorktreePath(path) => Action::WorktreePath(path),
            W::CompactInstructions(text) => Action::CompactInstructions(text),
            W::DisplayContent(text) => Action::DisplayContent(text),
            W::Extra(json) => {
                let extra = read::output(object("extra", &json)?, event)?;
                output.actions.extend(extra.actions);
                output.misplaced.extend(extra.misplaced);
                continue;
            }
        };
        output.actions.push(action);
    }
    Ok(output)
}

fn object(action: &str, json: &str) -> Result<serde_json::Map<String, Value>, String> {
    read::object(json).map_err(|cause| format!("`{action}`: {cause}"))
}

fn value(action: &str, json: &str) -> Result<Value, String> {
    serde_json::from_str(json).map_err(|error| format!("`{action}`: it is not JSON: {error}"))
}
