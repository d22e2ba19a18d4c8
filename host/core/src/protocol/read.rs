//! A hook's output, read as actions.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Accepts, Action, Decision, ElicitationAnswer, Event, ExitTwo, json, write};
use crate::text;

/// What a hook printed.
#[derive(Debug, PartialEq)]
pub enum Stdout<'a> {
    Json(Output),
    Text(&'a str),
    /// Meant as JSON, and void. The text says why.
    Invalid(String),
}

/// A valid JSON answer.
#[derive(Debug, Default, PartialEq)]
pub struct Output {
    pub actions: Vec<Action>,
    /// Fields that would have counted in another place, each with the correction.
    pub misplaced: Vec<String>,
}

const SPECIFIC: &str = "hookSpecificOutput";

const TOP_LEVEL_KEYS: &[&str] = &[
    "continue",
    "stopReason",
    "systemMessage",
    "suppressOutput",
    "terminalSequence",
    "decision",
    "reason",
    SPECIFIC,
];

const SPECIFIC_KEYS: &[&str] = &[
    "hookEventName",
    "permissionDecision",
    "permissionDecisionReason",
    "updatedInput",
    "additionalContext",
    "updatedToolOutput",
    "updatedMCPToolOutput",
    "classifierContext",
    "retry",
    "updatedPrompt",
    "suppressOriginalPrompt",
    "initialUserMessage",
    "sessionTitle",
    "watchPaths",
    "reloadSkills",
    "action",
    "content",
    "worktreePath",
    "displayContent",
];

/// Tells JSON from text as Claude Code does: by the first and last character.
pub fn stdout<'a>(text: &'a str, event: &Event) -> Stdout<'a> {
    let text = json::without_bom(text).trim();
    if !(text.starts_with('{') && text.ends_with('}')) {
        return Stdout::Text(text);
    }
    let parsed = match object(text) {
        Err(_) if is_json_log(text) => return Stdout::Text(text),
        parsed => parsed,
    };
    match parsed.and_then(|object| output(object, event)) {
        Ok(output) => Stdout::Json(output),
        Err(cause) => Stdout::Invalid(format!("{cause}. Expected {}", write::shape(event))),
    }
}

/// Whether `text` is one JSON object that sets an output field.
pub fn is_answer(text: &str) -> bool {
    json::members(text).is_ok_and(|members| TOP_LEVEL_KEYS.iter().any(|key| members.contains_key(*key)))
}

fn is_json_log(text: &str) -> bool {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.all(|line| json::members(line).is_ok() && !is_answer(line)) && text.contains('\n')
}

pub fn object(text: &str) -> Result<Map<String, Value>, String> {
    let mut text = text.to_owned();
    json::mend_surrogates(&mut text);
    serde_json::from_str(&text).map_err(|error| format!("it is not one JSON object: {error}"))
}

/// Reads a JSON answer. A known key of the wrong type voids all of it.
pub fn output(object: Map<String, Value>, event: &Event) -> Result<Output, String> {
    let mut out = Output::default();
    let mut top = Fields { object, path: "" };

    let reason = top.take("reason")?;
    match top.take("decision")? {
        Some(Legacy::Block) => out.actions.push(Action::Decide(Decision::Deny, reason)),
        Some(Legacy::Approve) if event.traits().exit_two == ExitTwo::Denies => {
            out.actions.push(Action::Decide(Decision::Allow, reason));
        }
        _ => {}
    }
    if event.traits().accepts.contains(Accepts::BEHAVIOR) && out.actions.pop().is_some() {
        out.misplaced
            .push(format!("a top-level `decision` is ignored here. Expected {}", write::shape(event)));
    }

    let stop_reason = top.take("stopReason")?;
    if top.take("continue")? == Some(false) {
        out.actions.push(Action::Halt(stop_reason));
    }
    out.actions.extend(top.take("systemMessage")?.map(Action::SystemMessage));
    out.actions.extend(top.flag("suppressOutput", Action::SuppressOutput)?);
    out.actions.extend(top.take("terminalSequence")?.map(Action::TerminalSequence));
    if let Some(object) = top.take(SPECIFIC)? {
        specific(Fields { object, path: "hookSpecificOutput." }, event, &mut out)?;
    }

    for (key, value) in top.object {
        if SPECIFIC_KEYS.contains(&key.as_str()) {
            let nested = serde_json::json!({SPECIFIC: {"hookEventName": event.name(), &key: value}});
            let nested = text::excerpt(&nested.to_string(), 200);
            out.misplaced.push(format!("`{key}` is ignored at the top level. Nest it: {nested}"));
        } else if let Some(meant) = text::respelling(&key, TOP_LEVEL_KEYS) {
            out.misplaced.push(format!("{} is ignored; write `{meant}`", text::quoted(&key)));
        } else if !key.starts_with("async") {
            out.actions.push(Action::Unknown { specific: false, key, value });
        }
    }
    Ok(out)
}

fn specific(mut fields: Fields, event: &Event, out: &mut Output) -> Result<(), String> {
    match fields.take::<String>("hookEventName")? {
        Some(name) if name == event.name() => {}
        Some(name) => {
            return Err(format!(
                "`hookEventName` is {}, but the event is {}",
                text::quoted(&name),
                event.name()
            ));
        }
        None => return Err(format!("`{SPECIFIC}` has no `hookEventName`")),
    }

    let traits = event.traits();
    let actions = &mut out.actions;
    if traits.exit_two == ExitTwo::Denies {
        let reason = fields.take("permissionDecisionReason")?;
        if let Some(decision) = fields.take::<Permission>("permissionDecision")? {
            actions.push(Action::Decide(decision.into(), reason));
        }
    }
    if traits.accepts.contains(Accepts::BEHAVIOR) {
        if let Some(object) = fields.take("decision")? {
            behavior(Fields { object, path: "hookSpecificOutput.decision." }, actions)?;
        }
    } else {
        actions.extend(fields.take_object("updatedInput")?.map(Action::UpdateInput));
    }
    if traits.accepts.contains(Accepts::ELICITATION) {
        let content = fields.take("content")?;
        actions.extend(fields.take("action")?.map(|reply| {
            Action::AnswerElicitation(match reply {
                Reply::Accept => ElicitationAnswer::Accept(content),
                Reply::Decline => ElicitationAnswer::Decline,
                Reply::Cancel => ElicitationAnswer::Cancel,
            })
        }));
    }
    let simple = [
        fields.take("additionalContext")?.map(Action::Context),
        fields.take("updatedToolOutput")?.map(Action::UpdateToolOutput),
        fields.take("updatedMCPToolOutput")?.map(Action::UpdateMcpToolOutput),
        fields.take("classifierContext")?.map(Action::ClassifierContext),
        fields.flag("retry", Action::Retry)?,
        fields.take("updatedPrompt")?.map(Action::UpdatePrompt),
        fields.flag("suppressOriginalPrompt", Action::SuppressOriginalPrompt)?,
        fields.take("initialUserMessage")?.map(Action::InitialUserMessage),
        fields.take("sessionTitle")?.map(Action::SessionTitle),
        fields.take("watchPaths")?.map(Action::WatchPaths),
        fields.flag("reloadSkills", Action::ReloadSkills)?,
        fields.take("worktreePath")?.map(Action::WorktreePath),
        fields.take("displayContent")?.map(Action::DisplayContent),
    ];
    actions.extend(simple.into_iter().flatten());

    let known_event = event.kind() != super::EventKind::Unknown;
    for (key, value) in fields.object {
        if known_event && (SPECIFIC_KEYS.contains(&key.as_str()) || TOP_LEVEL_KEYS.contains(&key.as_str())) {
            out.misplaced
                .push(format!("`{SPECIFIC}.{key}` is ignored here. Expected {}", write::shape(event)));
        } else if let Some(meant) = text::respelling(&key, SPECIFIC_KEYS) {
            out.misplaced.push(format!("{} is ignored; write `{meant}`", text::quoted(&key)));
        } else {
            actions.push(Action::Unknown { specific: true, key, value });
        }
    }
    Ok(())
}

/// PermissionRequest's nested `decision`.
fn behavior(mut fields: Fields, actions: &mut Vec<Action>) -> Result<(), String> {
    match fields.take("behavior")? {
        Some(Behavior::Allow) => {
            actions.push(Action::Decide(Decision::Allow, None));
            actions.extend(fields.take_object("updatedInput")?.map(Action::UpdateInput));
            actions.extend(fields.take("updatedPermissions")?.map(Action::UpdatePermissions));
        }
        Some(Behavior::Deny) => {
            actions.push(Action::Decide(Decision::Deny, fields.take("message")?));
            actions.extend(fields.flag("interrupt", Action::Interrupt)?);
        }
        None => return Err(format!("`{}behavior` is missing", fields.path)),
    }
    Ok(())
}

/// An object whose keys are taken out as they are understood.
struct Fields {
    object: Map<String, Value>,
    path: &'static str,
}

impl Fields {
    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, String> {
        let value = self.object.shift_remove(key).map(T::deserialize).transpose();
        value.map_err(|error| format!("`{}{key}`: {}", self.path, text::excerpt(&error.to_string(), 200)))
    }

    fn take_object(&mut self, key: &str) -> Result<Option<Value>, String> {
        Ok(self.take(key)?.map(Value::Object))
    }

    fn flag(&mut self, key: &str, action: Action) -> Result<Option<Action>, String> {
        Ok((self.take(key)? == Some(true)).then_some(action))
    }
}

#[derive(Deserialize)]
#[serde(variant_identifier, rename_all = "lowercase")]
enum Legacy {
    Approve,
    Block,
}

#[derive(Deserialize)]
#[serde(variant_identifier, rename_all = "lowercase")]
enum Behavior {
    Allow,
    Deny,
}

#[derive(Deserialize)]
#[serde(variant_identifier, rename_all = "lowercase")]
enum Reply {
    Accept,
    Decline,
    Cancel,
}

#[derive(Deserialize)]
#[serde(variant_identifier, rename_all = "lowercase")]
enum Permission {
    Allow,
    Deny,
    Ask,
    Defer,
}

impl From<Permission> for Decision {
    fn from(permission: Permission) -> Self {
        match permission {
            Permission::Allow => Self::Allow,
            Permission::Deny => Self::Deny,
            Permission::Ask => Self::Ask,
            Permission::Defer => Self::Defer,
        }
    }
}
