//! Gemini CLI's events and answers.

use std::iter::successors;
use std::path::Path;

use hookcell_core::files;
use hookcell_core::places::Places;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::Gemini;
use crate::agents::process::Caller;
use crate::agents::translate::{Renames, Reply, Row, Speech, Tool, rows};
use crate::agents::words::Words;
use crate::{Decision, EventKind};

/// More than any of its tools does.
const MAX_DECODINGS: usize = 5;

/// Whether it would put a question to somebody. With nobody there, it waits for ever.
pub(super) fn is_interactive(words: &Words) -> bool {
    let is_ci = ["CI", "GITHUB_ACTIONS"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| value == "true"));
    !is_ci && !words.has(&["-p", "--prompt", "--acp", "--experimental-acp"])
}

impl Speech for Gemini {
    /// `PreCompress` is left out, since it comes before every request to the model.
    fn events(&self) -> &'static [Row] {
        rows! {
            PreToolUse "BeforeTool" [DENY ASK INPUT HALT MESSAGE]
            PostToolUse "AfterTool" [DENY CONTEXT OUTPUT HALT MESSAGE]
            PostToolUseFailure "AfterTool" [DENY CONTEXT HALT MESSAGE]
            UserPromptSubmit "BeforeAgent" [DENY CONTEXT HALT MESSAGE]
            Stop "AfterAgent" [DENY HALT MESSAGE]
            SessionStart "SessionStart" [CONTEXT MESSAGE]
            SessionEnd "SessionEnd" []
            Notification "Notification" []
        }
    }

    fn tools(&self) -> &'static [Tool] {
        const SEARCH: Renames = &[("dir_path", "path"), ("include_pattern", "glob")];
        &[
            Tool { own: "run_shell_command", name: "Bash", keys: &[("is_background", "run_in_background")] },
            Tool { own: "write_file", name: "Write", keys: &[] },
            Tool { own: "replace", name: "Edit", keys: &[("allow_multiple", "replace_all")] },
            Tool { own: "read_file", name: "Read", keys: &[] },
            Tool { own: "read_many_files", name: "Read", keys: &[("include", "file_path")] },
            Tool { own: "grep_search", name: "Grep", keys: SEARCH },
            Tool { own: "glob", name: "Glob", keys: &[("dir_path", "path")] },
            Tool { own: "web_fetch", name: "WebFetch", keys: &[] },
            Tool { own: "google_web_search", name: "WebSearch", keys: &[] },
            Tool { own: "invoke_agent", name: "Agent", keys: &[("agent_name", "subagent_type")] },
            Tool { own: "activate_skill", name: "Skill", keys: &[("name", "skill")] },
        ]
    }

    fn fields(&self) -> Renames {
        &[("prompt_response", "last_assistant_message")]
    }

    fn adjust(&self, event: &mut Value, _: &Places) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let (server, input) = (&event["mcp_context"], &event["tool_input"]);
        let mut changes = Vec::new();
        if let Some((server, tool)) = text(&server["server_name"]).zip(text(&server["tool_name"])) {
            changes.push(("tool_name", format!("mcp__{server}__{tool}").into()));
        } else if let Some(folder) =
            text(&input["dir_path"]).filter(|_| event["tool_name"] == "run_shell_command")
        {
            let cwd = files::normalize(&Path::new(event["cwd"].as_str().unwrap_or("/")).join(folder));
            changes.push(("cwd", cwd.to_string_lossy().into()));
        } else if event["tool_name"] == "web_fetch" && input.get("url").is_none() {
            let words = input["prompt"].as_str().unwrap_or_default().split_whitespace();
            let urls = Value::from_iter(words.filter(|word| word.contains("://")));
            changes.push(("tool_input", json!({"url": urls, "prompt": input["prompt"]})));
        }
        if let Some(error) = event["tool_response"].get("error").filter(|error| !error.is_null()) {
            changes.push(("error", error.get("message").unwrap_or(error).clone()));
            changes.push(("hook_event_name", EventKind::PostToolUseFailure.name().into()));
        }
        if event["notification_type"] == "ToolPermission" {
            changes.push(("notification_type", "permission_prompt".into()));
        }
        changes.into_iter().for_each(|(key, value)| event[key] = value);
    }

    /// It drops NULs and a leading `@`, and decodes a path as a URL each time that it resolves it.
    fn readings(&self, path: &str) -> Vec<String> {
        let path = path.replace('\0', "");
        let unmarked = path.strip_prefix('@').map(|rest| rest.trim_start_matches(['/', '\\']));
        let decoded = |path: &String| Some(percent_decode_str(path).decode_utf8().ok()?.into_owned());
        let starts = [Some(&*path), unmarked, path.strip_prefix("file://")].into_iter().flatten();
        starts.flat_map(|start| successors(Some(start.to_owned()), decoded).take(MAX_DECODINGS + 1)).collect()
    }

    fn searches(&self, tool: &str, input: &Value) -> bool {
        tool == "replace" && input["old_string"] != ""
    }

    fn output(&self, response: &Value) -> Value {
        let text = match &response["llmContent"] {
            Value::Array(parts) => {
                Vec::from_iter(parts.iter().filter_map(|part| part["text"].as_str())).join("\n")
            }
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        text.into()
    }

    fn response(&self, text: String) -> Value {
        json!({"llmContent": text, "returnDisplay": text})
    }

    fn can_ask(&self) -> bool {
        Caller::find()
            .is_some_and(|gemini| gemini.has_terminal() && is_interactive(&Words::new(gemini.arguments())))
    }

    fn say(&self, row: &Row, mut reply: Reply) -> String {
        let is_question = reply.decision == Decision::Ask;
        if is_question {
            // Its question shows the message, and not the reason.
            reply.message =
                Some(reply.message.iter().fold(reply.reason.clone(), |all, more| all + "\n" + more));
        }
        let specific = json!({"tool_input": reply.input.take()});
        let mut answer = reply.nested(row, specific);
        if is_question {
            answer["decision"] = "ask".into();
        }
        answer.to_string()
    }
}
