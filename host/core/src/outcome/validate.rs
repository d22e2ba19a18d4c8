//! Dropping the actions that make no sense for an event.

use std::mem::discriminant;
use std::path::Path;

use serde_json::Value;

use super::reading::Reading;
use crate::grant::Effect;
use crate::protocol::{Action, Decision, Event, EventKind};
use crate::text;

/// The keys that a built-in tool cannot run without.
fn required_keys(tool: &str) -> &'static [&'static str] {
    match tool {
        "Bash" => &["command"],
        "Write" => &["file_path", "content"],
        "Edit" => &["file_path", "old_string", "new_string"],
        "Read" => &["file_path"],
        "NotebookEdit" => &["notebook_path"],
        "Glob" | "Grep" => &["pattern"],
        "WebFetch" => &["url", "prompt"],
        "Agent" => &["prompt"],
        _ => &[],
    }
}

impl Reading {
    /// With a `doubt`, the hook may not have been written for this call. Returns the effects
    /// of the actions that the event takes, and that were dropped for what they hold.
    pub fn validate(&mut self, event: &Event, doubt: Option<&str>) -> Vec<Effect> {
        let mut spoilt = Vec::new();
        self.actions.retain(|action| {
            let Some(objection) = objection(action, event, doubt) else { return true };
            let is_taken = event.traits().accepts.contains(action.describe().1);
            spoilt.extend(Effect::needed_for(action, event).filter(|_| is_taken));
            match action {
                Action::UpdateInput(_) if doubt.is_none() && is_taken => {
                    self.failure = Some(format!("its `updatedInput` is an invalid rewrite: {objection}"));
                }
                _ => {
                    self.warnings.push(format!("its {} is ignored: {objection}", text::quoted(action.name())))
                }
            }
            false
        });
        // A redactor may give its answer in both forms, of which each tool takes one.
        spoilt.retain(|effect| {
            self.actions.iter().all(|action| Effect::needed_for(action, event) != Some(*effect))
        });
        spoilt
    }
}

fn objection(action: &Action, event: &Event, doubt: Option<&str>) -> Option<String> {
    if !event.traits().accepts.contains(action.describe().1) {
        return Some(format!("{} does not take it", text::excerpt(event.name(), 60)));
    }
    let tool = || event.str("tool_name").unwrap_or_default();
    let objection = match action {
        Action::Decide(Decision::Allow, _) | Action::UpdateInput(_) if let Some(doubt) = doubt => doubt,
        Action::Decide(Decision::Deny, _) if !can_be_refused(event) => "a hook cannot block this",
        Action::UpdateInput(input) if !input.is_object() => "it is not an object",
        Action::UpdateInput(input) => {
            let had = |key: &str| event.get("tool_input").is_some_and(|original| original[key].is_string());
            let missing = required_keys(tool()).iter().find(|key| had(key) && !input[**key].is_string())?;
            return Some(format!(
                "it replaces the whole input, and has no `{missing}` string; copy the fields that stay"
            ));
        }
        Action::UpdateMcpToolOutput(_) if !tool().starts_with("mcp__") => "this is not an MCP tool",
        Action::UpdateToolOutput(output)
            if !tool().starts_with("mcp__") && !same_shape(output, event.get("tool_response")?, tool()) =>
        {
            "it does not have the shape of this tool's `tool_response`"
        }
        Action::WatchPaths(paths) if paths.iter().any(|path| Path::new(path).is_relative()) => {
            "paths must be absolute"
        }
        Action::TerminalSequence(sequence) if !is_allowed_sequence(sequence) => {
            "only OSC 0, 1, 2, 9, 99, 777 and BEL are allowed"
        }
        _ => return None,
    };
    Some(objection.to_owned())
}

/// The organisation's policy always takes effect, and a worktree that is gone stays gone.
pub(super) fn can_be_refused(event: &Event) -> bool {
    match event.kind() {
        EventKind::ConfigChange => event.str("source") != Some("policy_settings"),
        EventKind::WorktreeRemove => event.str("worktree_path").is_none_or(|path| Path::new(path).exists()),
        _ => true,
    }
}

fn same_shape(output: &Value, original: &Value, tool: &str) -> bool {
    let keeps = |key: &str| output[key].is_string() || !original[key].is_string();
    discriminant(output) == discriminant(original) && (tool != "Bash" || (keeps("stdout") && keeps("stderr")))
}

fn is_allowed_sequence(sequence: &str) -> bool {
    sequence.replace("\x1b\\", "\x07").split_inclusive('\x07').all(|piece| {
        let command =
            piece.strip_prefix("\x1b]").and_then(|piece| piece.strip_suffix('\x07')?.split_once(';'));
        piece == "\x07"
            || command.is_some_and(|(code, text)| {
                matches!(code, "0" | "1" | "2" | "9" | "99" | "777") && !text.contains(char::is_control)
            })
    })
}
