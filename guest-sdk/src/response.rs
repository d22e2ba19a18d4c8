//! A hook's answer.

use serde_json::Value;

use crate::Action;

/// A list of [`Action`]s, with short ways to say the usual ones.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Response(Vec<Action>);

impl Response {
    /// No opinion.
    pub fn pass() -> Self {
        Self::default()
    }

    /// Refuses: denies the call, rejects the prompt, keeps the agent from stopping.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::pass().and(Action::Deny(reason.into()))
    }

    /// Has the user confirm.
    pub fn ask(reason: impl Into<String>) -> Self {
        Self::pass().and(Action::Ask(reason.into()))
    }

    /// Skips the permission prompt. Needs the effect `allow`.
    pub fn allow() -> Self {
        Self::pass().and(Action::Allow(None))
    }

    /// Tells the model something.
    pub fn context(self, text: impl Into<String>) -> Self {
        self.and(Action::AddContext(text.into()))
    }

    /// Tells the user something.
    pub fn message(self, text: impl Into<String>) -> Self {
        self.and(Action::SystemMessage(text.into()))
    }

    /// Replaces the tool's whole input. Needs the effect `rewrite-input`.
    pub fn update_input(self, input: &Value) -> Self {
        self.and(Action::UpdateInput(input.to_string()))
    }

    /// Replaces what the tool returned. Needs the effect `rewrite-output`.
    pub fn update_output(self, output: &Value) -> Self {
        self.and(Action::UpdateToolOutput(output.to_string()))
    }

    /// Adds any action.
    pub fn and(mut self, action: Action) -> Self {
        self.0.push(action);
        self
    }

    /// The actions so far.
    pub fn actions(&self) -> &[Action] {
        &self.0
    }

    /// The reason, if this refuses.
    pub fn denial(&self) -> Option<&str> {
        self.0
            .iter()
            .find_map(|action| if let Action::Deny(reason) = action { Some(reason.as_str()) } else { None })
    }
}

impl From<Response> for Vec<Action> {
    fn from(response: Response) -> Self {
        response.0
    }
}
