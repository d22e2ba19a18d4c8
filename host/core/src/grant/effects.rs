//! The answers that make an agent act or wait, each of them a capability.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::protocol::{Action, Decision, ElicitationAnswer, Event, EventKind};

/// A kind of answer that a sandboxed hook may give only if it is granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Effect {
    /// Approve a call, or speak for it to auto mode's classifier.
    Allow,
    /// Pause a headless session.
    Defer,
    /// Replace a tool's input.
    RewriteInput,
    /// Replace a tool's output, or the text that the user sees.
    RewriteOutput,
    /// Replace, hide or supply the user's prompt.
    RewritePrompt,
    /// Change permission rules, mode or directories.
    UpdatePermissions,
    /// Let the model try a denied call again.
    Retry,
    /// Name the session, watch paths or reload skills.
    Session,
    /// Answer an MCP server in the user's place.
    Elicitation,
    /// Choose the folder that the agent works in.
    Worktree,
    /// Guide the summary of the conversation.
    Compaction,
    /// Write to the terminal.
    Terminal,
    /// Set variables for the agent's later shell commands.
    EnvFile,
    /// Keep a change to the user's own settings from taking effect.
    BlockSettings,
    /// Wake the model from the background.
    Rewake,
    /// Put a question to the user.
    AskUser,
    /// Send fields that this version does not know.
    UnknownFields,
}

impl Effect {
    /// The effect that it takes to answer `event` with `action`, if it takes one.
    pub(crate) fn needed_for(action: &Action, event: &Event) -> Option<Self> {
        Some(match action {
            Action::Decide(Decision::Deny, _) if changes_user_settings(event) => Self::BlockSettings,
            Action::Decide(Decision::None | Decision::Ask | Decision::Deny, _)
            | Action::AnswerElicitation(ElicitationAnswer::Decline)
            | Action::Interrupt
            | Action::Halt(_)
            | Action::Context(_)
            | Action::SystemMessage(_)
            | Action::SuppressOutput => return None,
            Action::Decide(Decision::Allow, _) | Action::ClassifierContext(_) => Self::Allow,
            Action::Decide(Decision::Defer, _) => Self::Defer,
            Action::UpdateInput(_) => Self::RewriteInput,
            Action::UpdateToolOutput(_) | Action::UpdateMcpToolOutput(_) | Action::DisplayContent(_) => {
                Self::RewriteOutput
            }
            Action::UpdatePrompt(_) | Action::SuppressOriginalPrompt | Action::InitialUserMessage(_) => {
                Self::RewritePrompt
            }
            Action::UpdatePermissions(_) => Self::UpdatePermissions,
            Action::Retry => Self::Retry,
            Action::SessionTitle(_) | Action::WatchPaths(_) | Action::ReloadSkills => Self::Session,
            Action::AnswerElicitation(ElicitationAnswer::Accept(_) | ElicitationAnswer::Cancel) => {
                Self::Elicitation
            }
            Action::WorktreePath(_) => Self::Worktree,
            Action::CompactInstructions(_) => Self::Compaction,
            Action::TerminalSequence(_) => Self::Terminal,
            Action::Export(_) => Self::EnvFile,
            Action::Unknown { .. } => Self::UnknownFields,
        })
    }
}

fn changes_user_settings(event: &Event) -> bool {
    event.kind() == EventKind::ConfigChange
        && !matches!(event.str("source"), Some("project_settings" | "skills"))
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
