//! An outcome, in the few parts that all the other agents have some way to take.

use hookcell_core::protocol::origin::AGENT_EVENT;
use hookcell_core::protocol::{Accepts, Quirks};
use hookcell_core::text;
use serde_json::{Value, json};

use super::{Row, Speech, calls, renamed, reversed};
use crate::{Decision, Outcome, Status};

#[derive(Default)]
pub struct Reply {
    /// After a tool there is none.
    pub decision: Decision,
    /// It is never empty, since Codex ignores a refusal that has none.
    pub reason: String,
    /// The rewritten input, with the agent's own keys.
    pub input: Option<Value>,
    /// What the model gets in place of a tool's output.
    pub output: Option<String>,
    pub context: Option<String>,
    /// For the user.
    pub message: Option<String>,
    /// Why the agent is to stop altogether.
    pub halt: Option<String>,
}

impl Reply {
    pub(super) fn of(outcome: &Outcome, speech: &dyn Speech, agent: &str) -> Self {
        let reason = outcome.reason().filter(|reason| !reason.trim().is_empty());
        let messages = outcome.system_messages().map(text::printable).chain(outcome.notice());
        let mut reply = Self {
            decision: outcome.decision(),
            reason: reason.unwrap_or("A hook gave no reason.").to_owned(),
            input: outcome.updated_input().map(|input| in_own_keys(input, outcome, speech)),
            output: outcome.updated_output().map(calls::text_of),
            context: joined(outcome.additional_context().map(String::from), "\n\n"),
            message: joined(messages, "\n"),
            halt: outcome
                .halts()
                .then(|| outcome.stop_reason().unwrap_or("A hook has stopped the agent.").to_owned()),
        };
        if outcome.event().traits().has(Quirks::AFTER_TOOL) {
            reply.after_tool(outcome, agent);
        } else if reply.decision == Decision::Deny {
            // Codex would miss a refusal that has context beside it.
            let context = reply.context.take().filter(|_| outcome.event().traits().has(Quirks::TOOL));
            reply.reason.extend(context.map(|context| format!("\n\n{context}")));
        }
        reply
    }

    /// A block adds a finding to the output in Claude Code, and takes the output's place in the others.
    /// Each hook gets what it was written for.
    fn after_tool(&mut self, outcome: &Outcome, agent: &str) {
        let finding = (std::mem::take(&mut self.decision) == Decision::Deny).then(|| self.reason.clone());
        self.context = joined(finding.into_iter().chain(self.context.take()), "\n\n");
        let hides =
            outcome.hooks().iter().any(|hook| hook.status == Status::Blocking && hook.id.starts_with(agent));
        if hides || self.output.is_some() {
            let output = self.output.take().filter(|output| !hides && !output.trim().is_empty());
            let all = joined(output.into_iter().chain(self.context.take()), "\n\n");
            self.output = Some(all.unwrap_or_else(|| "(no output)".to_owned()));
        }
    }

    /// The answer that Codex and Gemini CLI have in common with Claude Code.
    pub fn nested(self, row: &Row, mut specific: Value) -> Value {
        let is_refused = self.decision == Decision::Deny;
        let reason = self.output.or(is_refused.then_some(self.reason));
        specific["additionalContext"] = self.context.into();
        let mut specific = without_nulls(specific);
        if specific != json!({}) {
            specific["hookEventName"] = row.own.into();
        }
        without_nulls(json!({
            "decision": reason.as_ref().map(|_| "block"),
            "reason": reason,
            "continue": self.halt.as_ref().map(|_| false),
            "stopReason": self.halt,
            "systemMessage": self.message.filter(|_| row.takes.contains(Accepts::MESSAGE)),
            "hookSpecificOutput": (specific != json!({})).then_some(specific),
        }))
    }
}

pub fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    object
}

fn joined(texts: impl Iterator<Item = String>, separator: &str) -> Option<String> {
    texts.reduce(|all, text| all + separator + &text)
}

fn in_own_keys(input: &Value, outcome: &Outcome, speech: &dyn Speech) -> Value {
    let own = outcome.event().get(AGENT_EVENT).and_then(|own| speech.tool_of(own));
    let tool = speech.tools().iter().find(|tool| Some(tool.own) == own);
    renamed(input.clone(), tool.into_iter().flat_map(|tool| reversed(tool.keys)))
}
