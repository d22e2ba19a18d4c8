//! Many runs become one answer: each is read, validated, clipped to its grant and found sound
//! or void, and then all are folded in configuration order. Background results take the same way.

mod background;
mod clip;
mod fold;
mod foreign;
mod hook_output;
mod own;
mod permissions;
mod reading;
mod report;
mod validate;
mod verdict;
mod void;

use std::mem::discriminant;

use serde_json::Value;

pub use self::background::BackgroundResult;
pub use self::fold::fold;
pub use self::hook_output::HookOutput;
pub use self::own::guard_own;
pub use self::permissions::{apply_rules, speak_for_rules};
pub use self::report::HookReport;
pub use self::verdict::{Trial, Verdict};
use crate::protocol::{Action, Decision, ElicitationAnswer, Event, EventKind};

/// What the hooks for one event come to.
///
/// Only what the event takes is ever set. It serializes as the report of
/// `hookcell run --json`.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(crate) event: Event,
    pub(crate) actions: Vec<Action>,
    pub(crate) warnings: Vec<String>,
    pub(crate) notices: Vec<String>,
    hooks: Vec<HookReport>,
    /// Whether anything but a rule spoke. If not, there is no decision to pass on: the agent applies its own rules.
    answered: bool,
    /// Why a job has failed, if [`fail_if_void`](Self::fail_if_void) found that it has.
    failure: Option<String>,
}

/// A decision about a tool call, together with the input that it is about.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Permission<'a> {
    /// The decision, after the deny and ask rules.
    pub decision: Decision,
    /// The input to run: the rewritten one if there is one. The decision holds for no other.
    pub input: &'a Value,
}

/// The values of all actions that match a pattern.
macro_rules! each {
    ($outcome:ident, $pattern:pat => $value:expr) => {
        $outcome.actions.iter().filter_map(|action| match action {
            $pattern => Some($value),
            _ => None,
        })
    };
}

impl Outcome {
    /// The event as the hooks saw it.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// The strongest decision: deny, then defer, ask and allow.
    pub fn decision(&self) -> Decision {
        self.actions.iter().map(Action::decision).max().unwrap_or_default()
    }

    /// Whether the agent must not go ahead: not run the call, not take the prompt, not stop.
    pub fn is_blocked(&self) -> bool {
        self.decision() == Decision::Deny
    }

    /// Why, from each hook that made the decision.
    pub fn reason(&self) -> Option<&str> {
        each!(self, Action::Decide(_, Some(reason)) => reason.as_str()).next()
    }

    /// The decision bound to its input, for an event about a tool call.
    pub fn permission(&self) -> Option<Permission<'_>> {
        let input = self.updated_input().or_else(|| self.event.get("tool_input"))?;
        Some(Permission { decision: self.decision(), input })
    }

    /// The input that replaces the tool's whole input.
    pub fn updated_input(&self) -> Option<&Value> {
        each!(self, Action::UpdateInput(input) => input).next()
    }

    /// Changes to permission rules, mode or directories that come with an allow.
    pub fn updated_permissions(&self) -> impl Iterator<Item = &Value> {
        each!(self, Action::UpdatePermissions(updates) => updates).flatten()
    }

    /// Whether a denied permission request also ends the turn.
    pub fn interrupts(&self) -> bool {
        self.has(&Action::Interrupt)
    }

    /// Whether the agent must stop altogether.
    pub fn halts(&self) -> bool {
        self.has(&Action::Halt(None))
    }

    /// What to tell the user about a [halt](Self::halts).
    pub fn stop_reason(&self) -> Option<&str> {
        each!(self, Action::Halt(Some(reason)) => reason.as_str()).next()
    }

    /// Text for the model. At the end of a turn, any such text continues the turn.
    pub fn additional_context(&self) -> impl Iterator<Item = &str> {
        each!(self, Action::Context(text) => text.as_str())
    }

    /// Text for the user.
    pub fn system_messages(&self) -> impl Iterator<Item = &str> {
        each!(self, Action::SystemMessage(text) => text.as_str())
    }

    /// Titles, notifications and bells to write to the terminal.
    pub fn terminal_sequences(&self) -> impl Iterator<Item = &str> {
        each!(self, Action::TerminalSequence(text) => text.as_str())
    }

    /// What replaces the tool's output.
    pub fn updated_output(&self) -> Option<&Value> {
        each!(self, Action::UpdateToolOutput(output) | Action::UpdateMcpToolOutput(output) => output).next()
    }

    /// Text for auto mode's classifier.
    pub fn classifier_context(&self) -> impl Iterator<Item = &str> {
        each!(self, Action::ClassifierContext(text) => text.as_str())
    }

    /// Whether the model may try a denied call again.
    pub fn retry(&self) -> bool {
        self.has(&Action::Retry)
    }

    /// What replaces the user's prompt.
    pub fn updated_prompt(&self) -> Option<&str> {
        each!(self, Action::UpdatePrompt(text) => text.as_str()).next()
    }

    /// Whether the message about a rejected prompt must leave the prompt out.
    pub fn suppresses_original_prompt(&self) -> bool {
        self.has(&Action::SuppressOriginalPrompt)
    }

    /// A prompt to open the session with.
    pub fn initial_user_message(&self) -> Option<&str> {
        each!(self, Action::InitialUserMessage(text) => text.as_str()).next()
    }

    /// A name for the session.
    pub fn session_title(&self) -> Option<&str> {
        each!(self, Action::SessionTitle(text) => text.as_str()).next()
    }

    /// The absolute paths to watch from now on, if a hook set them.
    pub fn watch_paths(&self) -> Option<&[String]> {
        each!(self, Action::WatchPaths(paths) => paths.as_slice()).next()
    }

    /// Whether to look for skills again.
    pub fn reloads_skills(&self) -> bool {
        self.has(&Action::ReloadSkills)
    }

    /// The answer to give an MCP server in the user's place.
    pub fn elicitation(&self) -> Option<&ElicitationAnswer> {
        each!(self, Action::AnswerElicitation(answer) => answer).next()
    }

    /// Where the new worktree is.
    pub fn worktree_path(&self) -> Option<&str> {
        each!(self, Action::WorktreePath(path) => path.as_str()).next()
    }

    /// Guidance for the summary of the conversation.
    pub fn compact_instructions(&self) -> impl Iterator<Item = &str> {
        each!(self, Action::CompactInstructions(text) => text.as_str())
    }

    /// What to show instead of the model's text.
    pub fn display_content(&self) -> Option<&str> {
        each!(self, Action::DisplayContent(text) => text.as_str()).next()
    }

    /// Shell lines that hooks wrote to `CLAUDE_ENV_FILE`, to run before later shell
    /// commands. Those from CwdChanged and FileChanged last until the next CwdChanged.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        each!(self, Action::Export(text) => text.as_str())
    }

    /// Every failed or skipped hook, refused access, dropped effect and bad
    /// configuration entry. They are safe to print.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Those [warnings](Self::warnings) that are new in this session. Put only these
    /// in the model's context, so that a broken hook cannot fill it.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Each hook that matched, in configuration order.
    pub fn hooks(&self) -> &[HookReport] {
        &self.hooks
    }

    #[doc(hidden)]
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// Whether the agent's work ends here, unfinished.
    #[doc(hidden)]
    pub fn ends_the_work(&self) -> bool {
        use EventKind::{PostToolBatch, UserPromptExpansion, UserPromptSubmit};
        let is_a_step = matches!(self.event.kind(), UserPromptSubmit | UserPromptExpansion | PostToolBatch);
        self.halts() || self.interrupts() || (is_a_step && self.is_blocked())
    }

    #[doc(hidden)]
    pub fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.warnings.extend(warnings);
    }

    fn has(&self, like: &Action) -> bool {
        self.actions.iter().any(|action| discriminant(action) == discriminant(like))
    }
}
