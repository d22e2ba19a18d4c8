//! The parts that an answer is made of, whichever kind of hook gave it.

use serde::Serialize;
use serde_json::{Map, Value};

use super::Accepts;

/// What the hooks decided. Cases are ordered by precedence: the greatest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decision {
    /// No opinion: the agent does what it would have done.
    #[default]
    None,
    /// Go ahead without a permission prompt.
    Allow,
    /// Have the user confirm.
    Ask,
    /// Pause a headless session at this call.
    Defer,
    /// Refuse: deny the call, reject the prompt, do not stop.
    Deny,
}

/// The reply to an MCP server's request for input.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "action", content = "content", rename_all = "lowercase")]
#[non_exhaustive]
pub enum ElicitationAnswer {
    /// Agree, with the form's content if there is a form.
    Accept(Option<Map<String, Value>>),
    /// Refuse.
    Decline,
    /// Dismiss the request without choosing.
    Cancel,
}

/// One part of an answer. `wit/actions.wit` says what each means.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Decide(Decision, Option<String>),
    Interrupt,
    Halt(Option<String>),
    Context(String),
    SystemMessage(String),
    SuppressOutput,
    TerminalSequence(String),
    UpdateInput(Value),
    UpdatePermissions(Vec<Value>),
    UpdateToolOutput(Value),
    UpdateMcpToolOutput(Value),
    ClassifierContext(String),
    Retry,
    UpdatePrompt(String),
    SuppressOriginalPrompt,
    InitialUserMessage(String),
    SessionTitle(String),
    WatchPaths(Vec<String>),
    ReloadSkills,
    AnswerElicitation(ElicitationAnswer),
    WorktreePath(String),
    CompactInstructions(String),
    DisplayContent(String),
    /// Shell lines written to `CLAUDE_ENV_FILE`.
    Export(String),
    /// A field that this version has no name for, passed on for an agent that has.
    Unknown {
        specific: bool,
        key: String,
        value: Value,
    },
}

impl Action {
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::Decide(Decision::Deny, Some(reason.into()))
    }

    /// The action's name in JSON output, and what an event must accept to take it.
    pub fn describe(&self) -> (&str, Accepts) {
        match self {
            Self::Decide(Decision::None, _) => ("none", Accepts::empty()),
            Self::Decide(Decision::Allow, _) => ("allow", Accepts::ALLOW),
            Self::Decide(Decision::Ask, _) => ("ask", Accepts::ASK),
            Self::Decide(Decision::Defer, _) => ("defer", Accepts::DEFER),
            Self::Decide(Decision::Deny, _) => ("deny", Accepts::DENY),
            Self::Interrupt => ("interrupt", Accepts::BEHAVIOR),
            Self::Halt(_) => ("continue", Accepts::HALT),
            Self::Context(_) => ("additionalContext", Accepts::CONTEXT),
            Self::SystemMessage(_) => ("systemMessage", Accepts::MESSAGE),
            Self::SuppressOutput => ("suppressOutput", Accepts::empty()),
            Self::TerminalSequence(_) => ("terminalSequence", Accepts::empty()),
            Self::UpdateInput(_) => ("updatedInput", Accepts::INPUT),
            Self::UpdatePermissions(_) => ("updatedPermissions", Accepts::BEHAVIOR),
            Self::UpdateToolOutput(_) => ("updatedToolOutput", Accepts::OUTPUT),
            Self::UpdateMcpToolOutput(_) => ("updatedMCPToolOutput", Accepts::OUTPUT),
            Self::ClassifierContext(_) => ("classifierContext", Accepts::OUTPUT),
            Self::Retry => ("retry", Accepts::RETRY),
            Self::UpdatePrompt(_) => ("updatedPrompt", Accepts::PROMPT),
            Self::SuppressOriginalPrompt => ("suppressOriginalPrompt", Accepts::SUPPRESS_PROMPT),
            Self::InitialUserMessage(_) => ("initialUserMessage", Accepts::LAUNCH),
            Self::SessionTitle(_) => ("sessionTitle", Accepts::TITLE),
            Self::WatchPaths(_) => ("watchPaths", Accepts::WATCH),
            Self::ReloadSkills => ("reloadSkills", Accepts::LAUNCH),
            Self::AnswerElicitation(_) => ("action", Accepts::ELICITATION),
            Self::WorktreePath(_) => ("worktreePath", Accepts::WORKTREE),
            Self::CompactInstructions(_) => ("compactInstructions", Accepts::COMPACTION),
            Self::DisplayContent(_) => ("displayContent", Accepts::DISPLAY),
            Self::Export(_) => ("CLAUDE_ENV_FILE", Accepts::empty()),
            Self::Unknown { key, .. } => (key, Accepts::empty()),
        }
    }

    pub fn name(&self) -> &str {
        self.describe().0
    }

    pub fn decision(&self) -> Decision {
        match self {
            Self::Decide(decision, _) => *decision,
            _ => Decision::None,
        }
    }

    /// Whether it replaces what a tool returned, or what the user is shown.
    pub fn rewrites_output(&self) -> bool {
        matches!(self, Self::UpdateToolOutput(_) | Self::UpdateMcpToolOutput(_) | Self::DisplayContent(_))
    }

    /// The prose in this action, which a person or a model will read.
    pub fn prose_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Decide(_, reason) | Self::Halt(reason) => reason.as_mut(),
            Self::Context(text)
            | Self::SystemMessage(text)
            | Self::ClassifierContext(text)
            | Self::InitialUserMessage(text)
            | Self::CompactInstructions(text) => Some(text),
            _ => None,
        }
    }
}
