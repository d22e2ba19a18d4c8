//! Copilot CLI's events and answers, in its camel-case dialect.

use hookcell_core::places::Places;
use hookcell_core::protocol::Accepts;
use serde_json::{Value, json};

use super::{Copilot, project};
use crate::agents::translate::{PATCH, Renames, Reply, Row, Speech, Tool, is_padding, rows, without_nulls};
use crate::{Decision, EventKind};

const BUILT_IN_SERVER: &str = "github-mcp-server";

impl Speech for Copilot {
    fn events(&self) -> &'static [Row] {
        rows! {
            PreToolUse "preToolUse" [DENY ASK ALLOW INPUT CONTEXT MESSAGE]
            PermissionRequest "permissionRequest" [DENY ALLOW MESSAGE]
            PostToolUse "postToolUse" [DENY CONTEXT OUTPUT MESSAGE]
            PostToolUseFailure "postToolUseFailure" [DENY CONTEXT MESSAGE]
            UserPromptSubmit "userPromptSubmitted" [DENY CONTEXT MESSAGE]
            Stop "agentStop" [DENY MESSAGE]
            SubagentStart "subagentStart" [CONTEXT MESSAGE]
            SubagentStop "subagentStop" [DENY MESSAGE]
            SessionStart "sessionStart" [CONTEXT MESSAGE]
            SessionEnd "sessionEnd" []
            Notification "notification" []
            PreCompact "preCompact" []
        }
    }

    fn tools(&self) -> &'static [Tool] {
        const SEARCH: Renames = &[("paths", "path")];
        const EDIT: Renames = &[("path", "file_path"), ("old_str", "old_string"), ("new_str", "new_string")];
        &[
            Tool { own: "bash", name: "Bash", keys: &[] },
            Tool { own: "write_bash", name: "Bash", keys: &[("input", "command")] },
            Tool { own: "create", name: "Write", keys: &[("path", "file_path"), ("file_text", "content")] },
            Tool { own: "edit", name: "Edit", keys: EDIT },
            Tool { own: PATCH, name: "Edit", keys: &[] },
            Tool { own: "view", name: "Read", keys: &[("path", "file_path")] },
            Tool { own: "grep", name: "Grep", keys: SEARCH },
            Tool { own: "rg", name: "Grep", keys: SEARCH },
            Tool { own: "glob", name: "Glob", keys: SEARCH },
            Tool { own: "web_fetch", name: "WebFetch", keys: &[] },
            Tool { own: "web_search", name: "WebSearch", keys: &[] },
            Tool { own: "task", name: "Agent", keys: &[("agent_type", "subagent_type")] },
            Tool { own: "skill", name: "Skill", keys: &[] },
        ]
    }

    fn fields(&self) -> Renames {
        &[
            ("sessionId", "session_id"),
            ("transcriptPath", "transcript_path"),
            ("toolName", "tool_name"),
            ("toolArgs", "tool_input"),
            ("toolInput", "tool_input"),
            ("toolResult", "tool_response"),
            ("permissionSuggestions", "permission_suggestions"),
            ("agentId", "agent_id"),
            ("agentType", "agent_type"),
            ("agentName", "agent_type"),
        ]
    }

    fn readings(&self, path: &str) -> Vec<String> {
        vec![path.trim_matches(is_padding).to_owned()]
    }

    fn adjust(&self, event: &mut Value, places: &Places) {
        if event["source"] == "new" {
            event["source"] = "startup".into();
        }
        // Earlier versions send the arguments as text.
        if let Some(input @ Value::Object(_)) =
            event["tool_input"].as_str().and_then(|text| text.parse().ok())
        {
            event["tool_input"] = input;
        }
        // An MCP tool is `SERVER-TOOL`, and both names may have hyphens.
        if let Some((name, last)) =
            event["tool_name"].as_str().and_then(|name| Some((name, name.rfind('-')?)))
        {
            let servers = project::server_names(places).into_iter().chain([BUILT_IN_SERVER.to_owned()]);
            let known = servers
                .filter(|server| name.starts_with(&format!("{server}-")))
                .map(|server| server.len())
                .max();
            let (server, tool) = name.split_at(known.unwrap_or(last));
            event["tool_name"] = format!("mcp__{server}__{}", &tool[1..]).into();
        }
    }

    fn output(&self, response: &Value) -> Value {
        response["textResultForLlm"].clone()
    }

    fn response(&self, text: String) -> Value {
        json!({"resultType": "success", "textResultForLlm": text})
    }

    fn say(&self, row: &Row, reply: Reply) -> String {
        let Reply { decision, reason, input, mut output, context, message, .. } = reply;
        let decision = Some(decision).filter(|decision| *decision != Decision::None);
        let reason = decision.filter(|decision| *decision != Decision::Allow).map(|_| reason);
        let mut answer = match row.kind {
            EventKind::PreToolUse => {
                json!({"permissionDecision": decision, "permissionDecisionReason": reason, "modifiedArgs": input})
            }
            EventKind::PermissionRequest => json!({"behavior": decision, "message": reason}),
            _ if row.takes.contains(Accepts::OUTPUT) => {
                json!({"modifiedResult": output.take().map(|text| self.response(text))})
            }
            _ => json!({"decision": decision.map(|_| "block"), "reason": reason}),
        };
        answer["additionalContext"] = context.or(output).into();
        // It shows the user a line of progress, and no other message.
        let progress =
            message.map(|message| json!({"type": "progress", "message": message}).to_string() + "\n");
        progress.unwrap_or_default() + &without_nulls(answer).to_string()
    }
}
