//! Hooks that are registered in code.

use std::time::Duration;

use serde_json::{Value, json};

use crate::runner::{Call, Callback, Entry, Response};
use hookcell_core::config::{self, Scope, SettingsError, Source, Trust};
use hookcell_core::places::Places;
use hookcell_core::protocol::EventKind;
use hookcell_core::select::Anchors;

/// A hook for [`Host::add_hook`](crate::Host::add_hook).
#[derive(Debug)]
#[must_use]
pub struct SessionHook {
    event: EventKind,
    matcher: String,
    definition: Value,
    callback: Option<Callback>,
    trust: Trust,
    pub(super) session: Option<String>,
}

impl SessionHook {
    /// A hook that is a function. It gets the event as it is, never as JSON.
    pub fn callback<F>(event: EventKind, callback: impl Fn(Call) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Response> + Send + 'static,
    {
        Self { callback: Some(Callback::new(callback)), ..Self::handler(event, json!({}), Trust::Trusted) }
    }

    /// A hook of any other kind, written as in a file. Relative paths start from the
    /// project. One from a repository's skill or subagent is [`Trust::Untrusted`].
    pub fn handler(event: EventKind, handler: Value, trust: Trust) -> Self {
        Self { event, matcher: String::new(), definition: handler, callback: None, trust, session: None }
    }

    /// Runs it only for events that match, as a group's `matcher` does.
    pub fn matcher(mut self, matcher: impl Into<String>) -> Self {
        self.matcher = matcher.into();
        self
    }

    /// Runs it only in this session, and removes it when the session ends.
    pub fn session(mut self, session_id: impl Into<String>) -> Self {
        self.session = Some(session_id.into());
        self
    }

    /// Runs it only for tool calls that match this rule, as `if` does.
    pub fn condition(self, rule: impl Into<String>) -> Self {
        self.set("if", rule.into().into())
    }

    /// Stops running it in a session once it has succeeded there.
    pub fn once(self) -> Self {
        self.set("once", true.into())
    }

    /// Cancels it after this long. The default depends on the event.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.set("timeout", timeout.as_secs_f64().into())
    }

    /// Refuses the event if the hook fails, panics or times out.
    pub fn block_on_failure(self) -> Self {
        self.set("onFailure", "block".into())
    }

    fn set(mut self, key: &str, value: Value) -> Self {
        if let Some(definition) = self.definition.as_object_mut() {
            definition.insert(key.to_owned(), value);
        }
        self
    }

    pub(super) fn build(self, number: u64, places: &Places) -> Result<Entry, SettingsError> {
        let source = Source {
            untrusted: self.trust != Trust::Trusted,
            read_by_agent: false,
            ..Source::new(Scope::Session, places.project.join("<session>"))
        };
        let anchors = Anchors { source: places.project.clone(), home: places.home.clone() };
        let id = format!("session:{}:{number}", self.event);
        let entry = (self.definition, self.callback.is_some());
        let hook = config::session_hook(id, (self.event, &self.matcher), entry, source, &anchors)?;
        Ok(Entry::new(hook.into(), self.callback))
    }
}
