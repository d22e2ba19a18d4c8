//! The hooks that a repository has for Gemini CLI.

use std::path::{Path, PathBuf};

use hookcell_core::config::{Dialect, Hook, parse_with_comments};
use hookcell_core::places::Places;
use hookcell_core::run::Run;
use serde_json::{Value, json};

use super::{Gemini, NAME};
use crate::agents::translate::Speech;
use crate::agents::translate::hooks::{as_claudes, in_project, object_in, own_event, rekeyed, with_handlers};
use crate::{Event, EventKind};

/// Earlier versions had these switches among the events.
const SWITCHES: [&str; 3] = ["enabled", "disabled", "notifications"];

impl Gemini {
    fn mend_group(&self, key: &str, mut group: Value) -> Value {
        // Its matcher is a regex even if it looks like a list of names, and may match any part of a name.
        let is_tool = |name: &str| self.tools().iter().any(|tool| tool.own == name);
        let is_plain = |pattern: &&str| {
            pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_|-".contains(&byte))
        };
        if let Some(pattern) = group["matcher"].as_str().filter(is_plain)
            && key.ends_with("Tool")
            && !pattern.is_empty()
            && !pattern.split('|').all(is_tool)
        {
            group["matcher"] = format!("(?:{pattern})").into();
        }
        with_handlers(group, |handler| {
            if let Some(millis) = handler["timeout"].as_f64() {
                handler["timeout"] = (millis / 1000.0).into();
            }
            // It puts the path in itself, quoted, so people leave the quotes out.
            if let Some(line) = handler["command"].as_str().filter(|line| !line.contains(['"', '\''])) {
                let names = self.project_variables().iter().chain(&["CLAUDE_PROJECT_DIR"]);
                let quote =
                    |line: String, name: &&str| line.replace(&format!("${name}"), &format!("\"${name}\""));
                handler["command"] = names.fold(line.to_owned(), quote).into();
            }
        })
    }
}

impl Dialect for Gemini {
    fn name(&self) -> &'static str {
        NAME
    }

    fn files(&self, places: &Places) -> Vec<PathBuf> {
        Vec::from_iter(in_project(&places.project, ".gemini/settings.json", places))
    }

    fn hooks(&self, _: &Path, text: &str) -> Result<Value, String> {
        let mut root = parse_with_comments(text)?;
        root["hooks"]
            .as_object_mut()
            .into_iter()
            .for_each(|events| events.retain(|key, _| !SWITCHES.contains(&&**key)));
        let speech: &dyn Speech = self;
        Ok(rekeyed(&root["hooks"], |key| speech.kind_of(key), |key, group| self.mend_group(key, group)))
    }

    fn project_variables(&self) -> &'static [&'static str] {
        &["GEMINI_PROJECT_DIR", "GEMINI_CWD"]
    }

    fn twin_of(&self, event: EventKind) -> Option<EventKind> {
        (event == EventKind::PostToolUse).then_some(EventKind::PostToolUseFailure)
    }

    fn subjects(&self, _: &Hook, event: &Event) -> Vec<String> {
        let subject = |own: &Value| {
            event.traits().subject.and_then(|field| own[field].as_str()).unwrap_or_default().to_owned()
        };
        Vec::from_iter(own_event(event, NAME).map(subject))
    }

    fn input(&self, _: &Hook, event: &Event) -> Value {
        own_event(event, NAME).cloned().unwrap_or_default()
    }

    /// It reads stderr if stdout is empty, shows plain text to the user, and takes any exit code above 1 for a block.
    fn answer(&self, event: &Event, code: i32, run: &Run) -> (i32, String) {
        let text = [run.stdout.trim(), run.stderr.trim()].into_iter().find(|text| !text.is_empty());
        let (code, said) = match (text.and_then(object_in), code, text) {
            (Some(said), ..) => (code, said),
            (_, 0, Some(text)) => (0, json!({"systemMessage": text})),
            (_, 2.., Some(text)) => (2, json!({"decision": "deny", "reason": text})),
            _ => return (code, String::new()),
        };
        (code, as_claudes(&said, event, self))
    }
}
