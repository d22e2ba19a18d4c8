//! The hooks that a repository has for Copilot CLI. The spelling of an event's key picks the dialect.

use std::path::{Path, PathBuf};

use hookcell_core::config::{Dialect, Hook, parse_with_comments};
use hookcell_core::places::Places;
use hookcell_core::run::Run;
use serde_json::{Value, json};

use super::{Copilot, NAME};
use crate::agents::translate::hooks::{as_claudes, object_in, own_event, rekeyed, with_handlers};
use crate::agents::translate::{Speech, renamed, snake_case};
use crate::{Event, EventKind};

/// How many files of hooks are read.
const MAX_FILES: usize = 256;

pub(super) const SETTINGS: [&str; 2] =
    [".github/copilot/settings.json", ".github/copilot/settings.local.json"];

/// It lists hooks without groups, each with its own matcher, folder and variables.
fn as_group(key: &str, item: Value) -> Value {
    let mut group = match item {
        Value::Object(mut handler) if !handler.contains_key("hooks") => {
            json!({"matcher": handler.shift_remove("matcher"), "hooks": [handler]})
        }
        group => group,
    };
    group = with_handlers(group, |handler| {
        *handler = renamed(handler.take(), [("bash", "command"), ("timeoutSec", "timeout")]);
        handler["event"] = key.into();
        if handler.get("type").is_none() {
            handler["type"] = "command".into();
        }
        if let Some(line) = handler["command"].as_str() {
            handler["command"] = (surroundings(handler) + line).into();
        }
    });
    group
}

/// The shell's lines for a hook's `cwd` and `env`. A value may name other variables.
fn surroundings(handler: &Value) -> String {
    let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let folder = handler["cwd"].as_str().filter(|folder| *folder != ".");
    let mut lines = String::from_iter(folder.map(|folder| format!("cd {} || exit\n", quoted(folder))));
    for (name, value) in handler["env"].as_object().into_iter().flatten() {
        let mut value = hookcell_core::protocol::json::as_text(value);
        for special in ["\\", "\"", "`", "$("] {
            value = value.replace(special, &format!("\\{special}"));
        }
        lines += &format!("export {}=\"{value}\"\n", quoted(name));
    }
    lines
}

fn is_pascal(hook: &Hook) -> bool {
    hook.definition["event"] == hook.event && hook.event != EventKind::PermissionRequest.name()
}

impl Copilot {
    fn pascal_name(&self, own: &str) -> String {
        self.tools().iter().find(|tool| tool.own == own).map_or(own, |tool| tool.name).to_owned()
    }
}

impl Dialect for Copilot {
    fn name(&self) -> &'static str {
        NAME
    }

    fn files(&self, places: &Places) -> Vec<PathBuf> {
        let listed = places.project.join(".github/hooks").read_dir().into_iter().flatten().flatten();
        let mut files = Vec::from_iter(listed.map(|entry| entry.path()));
        files.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        files.sort();
        files.truncate(MAX_FILES);
        files.extend(SETTINGS.map(|name| places.project.join(name)));
        files
    }

    fn hooks(&self, _: &Path, text: &str) -> Result<Value, String> {
        let speech: &dyn Speech = self;
        let kind_of = |key: &str| {
            speech.kind_of(key).or(speech.row(EventKind::from_name(key)).map(|row| row.kind.name()))
        };
        Ok(rekeyed(&parse_with_comments(text)?["hooks"], kind_of, as_group))
    }

    fn reads_claude_settings(&self) -> bool {
        true
    }

    fn project_variables(&self) -> &'static [&'static str] {
        &["COPILOT_PROJECT_DIR"]
    }

    fn subjects(&self, hook: &Hook, event: &Event) -> Vec<String> {
        let Some(own) = own_event(event, NAME) else { return Vec::new() };
        match own["toolName"].as_str() {
            Some(name) if is_pascal(hook) => {
                vec![self.pascal_name(name), name.to_owned(), event.subject().to_owned()]
            }
            Some(name) => vec![name.to_owned()],
            None => {
                Vec::from_iter(own["source"].as_str().into_iter().chain([event.subject()]).map(String::from))
            }
        }
    }

    /// The Pascal dialect has Claude Code's names for events and tools, and Copilot's own arguments.
    fn input(&self, hook: &Hook, event: &Event) -> Value {
        let own = own_event(event, NAME).cloned().unwrap_or_default();
        if !is_pascal(hook) {
            return own;
        }
        let mut input = json!({"hook_event_name": hook.event});
        for (key, value) in own.as_object().into_iter().flatten() {
            let (key, value) = match (&**key, value) {
                ("toolName", Value::String(name)) => ("tool_name".to_owned(), self.pascal_name(name).into()),
                ("toolArgs", _) => ("tool_input".to_owned(), value.clone()),
                ("toolResult", Value::Object(result)) => (
                    "tool_result".to_owned(),
                    result.iter().map(|(key, value)| (snake_case(key), value.clone())).collect(),
                ),
                ("timestamp", millis) => {
                    let time = jiff::Timestamp::from_millisecond(millis.as_i64().unwrap_or_default())
                        .unwrap_or_default();
                    (key.clone(), format!("{time:.3}").into())
                }
                _ => (snake_case(key), value.clone()),
            };
            input[key] = value;
        }
        input
    }

    /// Any failure refuses a call, exit 2 blocks nothing else, and plain text means nothing.
    fn answer(&self, event: &Event, code: i32, run: &Run) -> (i32, String) {
        let is_progress = |line: &&str| object_in(line).is_some_and(|line| line["type"] == "progress");
        let said =
            object_in(&Vec::from_iter(run.stdout.lines().filter(|line| !is_progress(line))).join("\n"));
        let refuses = match event.kind() {
            EventKind::PreToolUse => code != 0,
            kind => kind == EventKind::PermissionRequest && code == 2,
        };
        match said {
            said if refuses => {
                let reason = Some(run.stderr.trim()).filter(|text| !text.is_empty()).map(String::from);
                let mut refusal = said.unwrap_or_else(
                    || json!({"reason": reason.unwrap_or(format!("It exited with code {code}."))}),
                );
                refusal["decision"] = "deny".into();
                (0, as_claudes(&refusal, event, self))
            }
            Some(said) => (code.min(1), as_claudes(&said, event, self)),
            None => (if code == 2 { 1 } else { code }, String::new()),
        }
    }
}
