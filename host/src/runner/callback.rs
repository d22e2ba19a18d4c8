//! Hooks that are functions in the embedding program.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use hookcell_core::run::{End, Run};

use super::Job;
use hookcell_core::protocol::read::{self, Output};
use hookcell_core::protocol::{Action, Decision, ElicitationAnswer, Event};

#[derive(Clone)]
pub(crate) struct Callback(Arc<dyn Fn(Call) -> BoxFuture<'static, Response> + Send + Sync>);

impl Callback {
    pub fn new<F: Future<Output = Response> + Send + 'static>(
        f: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(move |call| Box::pin(f(call))))
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Callback")
    }
}

pub(super) async fn run(job: &Job, callback: &Callback) -> Run {
    let timeout = job.timeout();
    Run::from(match tokio::time::timeout(timeout, (callback.0)(Call(job.clone()))).await {
        Ok(response) => End::Answered(response.into_output(&job.event)),
        Err(_) => End::TimedOut(timeout),
    })
}

/// What a callback hook is given.
pub struct Call(Job);

impl Call {
    /// The event to answer.
    pub fn event(&self) -> &Event {
        &self.0.event
    }

    /// Puts a question to the user, through [`HostBuilder::ask_user`](crate::HostBuilder::ask_user).
    /// `None` if it was dismissed, or there is no way to ask. The hook's timeout keeps running.
    pub async fn ask(&self, message: &str, options: &[&str]) -> Option<String> {
        self.0.ask(message, &options.iter().map(ToString::to_string).collect::<Vec<_>>()).await
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(self.event()).finish()
    }
}

/// A callback hook's answer. It is validated and folded like any other hook's.
///
/// ```
/// # use hookcell::Response;
/// let response = Response::deny("the release branch is frozen").context("It reopens on Monday.");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Response {
    actions: Vec<Action>,
    json: Map<String, Value>,
}

impl Response {
    /// No opinion.
    pub fn pass() -> Self {
        Self::default()
    }

    /// Refuses: denies the call, rejects the prompt, keeps the agent from stopping.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::pass().and(Action::deny(reason))
    }

    /// Has the user confirm.
    pub fn ask(reason: impl Into<String>) -> Self {
        Self::pass().and(Action::Decide(Decision::Ask, Some(reason.into())))
    }

    /// Skips the permission prompt, unless a deny or ask rule applies.
    pub fn allow() -> Self {
        Self::pass().and(Action::Decide(Decision::Allow, None))
    }

    /// Tells the model something.
    pub fn context(self, text: impl Into<String>) -> Self {
        self.and(Action::Context(text.into()))
    }

    /// Tells the user something.
    pub fn message(self, text: impl Into<String>) -> Self {
        self.and(Action::SystemMessage(text.into()))
    }

    /// Stops the agent altogether.
    pub fn halt(self, reason: impl Into<String>) -> Self {
        self.and(Action::Halt(Some(reason.into())))
    }

    /// Replaces the tool's whole input.
    pub fn update_input(self, input: Value) -> Self {
        self.and(Action::UpdateInput(input))
    }

    /// Replaces what the tool returned.
    pub fn update_output(self, output: Value) -> Self {
        self.and(Action::UpdateToolOutput(output))
    }

    /// Replaces the user's prompt.
    pub fn update_prompt(self, prompt: impl Into<String>) -> Self {
        self.and(Action::UpdatePrompt(prompt.into()))
    }

    /// Answers an MCP server in the user's place.
    pub fn answer_elicitation(self, answer: ElicitationAnswer) -> Self {
        self.and(Action::AnswerElicitation(answer))
    }

    /// Says where the new worktree is.
    pub fn worktree_path(self, path: impl Into<String>) -> Self {
        self.and(Action::WorktreePath(path.into()))
    }

    /// Guides the summary of the conversation.
    pub fn compact_instructions(self, text: impl Into<String>) -> Self {
        self.and(Action::CompactInstructions(text.into()))
    }

    /// Sets any other top-level field of the JSON protocol, such as `hookSpecificOutput`.
    pub fn field(mut self, name: impl Into<String>, value: Value) -> Self {
        self.json.insert(name.into(), value);
        self
    }

    fn and(mut self, action: Action) -> Self {
        self.actions.push(action);
        self
    }

    fn into_output(self, event: &Event) -> Result<Output, String> {
        let mut output =
            if self.json.is_empty() { Output::default() } else { read::output(self.json, event)? };
        output.actions.extend(self.actions);
        Ok(output)
    }
}
