//! The two fields that an event has if it was translated from another agent's.

use serde_json::Value;

use super::Event;

/// The agent's own event.
pub const AGENT_EVENT: &str = "agent_event";
/// `agent`, which names it. Of a call that became several events, `part` counts them from 0.
/// `unreadable` says why the call's input could not be translated.
pub const TRANSLATION: &str = "hookcell";

/// The keys of an agent's own event that hold what a tool returned.
const OUTPUTS: [&str; 3] = ["tool_response", "toolResult", "error"];

impl Event {
    /// Why a hook that expects Claude Code's input cannot judge this call, if so.
    #[doc(hidden)]
    pub fn unreadable(&self) -> Option<&str> {
        self.get(TRANSLATION)?["unreadable"].as_str()
    }

    /// With nothing of the tool's output in the agent's own event.
    pub(crate) fn without_own_output(self) -> Self {
        let Some(Value::Object(own)) = self.get(AGENT_EVENT) else { return self };
        let kept = |(key, value): (&String, &Value)| {
            (key.clone(), if OUTPUTS.contains(&&**key) { Value::Null } else { value.clone() })
        };
        let own = Value::from_iter(own.iter().map(kept));
        self.with(AGENT_EVENT, own)
    }
}
