//! Codex's events and answers.

use serde_json::json;

use super::Codex;
use crate::agents::process::Caller;
use crate::agents::translate::{PATCH, Renames, Reply, Row, Speech, Tool, rows, without_nulls};
use crate::{Decision, EventKind};

/// The subcommands that run with nobody there.
pub(super) const HEADLESS: [&str; 3] = ["exec", "e", "review"];

impl Speech for Codex {
    fn events(&self) -> &'static [Row] {
        rows! {
            PreToolUse "PreToolUse" [DENY INPUT CONTEXT MESSAGE]
            PermissionRequest "PermissionRequest" [DENY ALLOW MESSAGE]
            PostToolUse "PostToolUse" [DENY CONTEXT OUTPUT MESSAGE]
            UserPromptSubmit "UserPromptSubmit" [DENY CONTEXT HALT MESSAGE]
            Stop "Stop" [DENY MESSAGE]
            SubagentStart "SubagentStart" [CONTEXT MESSAGE]
            SubagentStop "SubagentStop" [DENY MESSAGE]
            SessionStart "SessionStart" [CONTEXT HALT MESSAGE]
            SessionEnd "SessionEnd" []
            PreCompact "PreCompact" []
            PostCompact "PostCompact" []
        }
    }

    fn tools(&self) -> &'static [Tool] {
        &[
            Tool { own: "Bash", name: "Bash", keys: &[] },
            Tool { own: PATCH, name: "Write", keys: &[] },
            Tool { own: PATCH, name: "Edit", keys: &[] },
        ]
    }

    fn fields(&self) -> Renames {
        &[]
    }

    fn say(&self, row: &Row, mut reply: Reply) -> String {
        // Headless, it shows no message itself.
        if let Some((message, codex)) =
            reply.message.as_ref().and_then(|message| Some((message, Caller::find()?)))
            && codex.arguments().iter().any(|word| HEADLESS.contains(&&**word))
        {
            codex.tell(message);
        }
        let specific = match (row.kind, reply.input.take()) {
            (EventKind::PermissionRequest, _) if reply.decision != Decision::None => {
                let decision = std::mem::take(&mut reply.decision);
                let message = (decision == Decision::Deny).then_some(&reply.reason);
                json!({"decision": without_nulls(json!({"behavior": decision, "message": message}))})
            }
            // It takes a rewrite only with `allow`, which skips no question of its own.
            (_, Some(input)) => json!({"permissionDecision": "allow", "updatedInput": input}),
            _ => json!({}),
        };
        reply.nested(row, specific).to_string()
    }
}
