//! What a hook that ran in the background has to say. It decides nothing.

use serde::{Deserialize, Serialize};

use super::{HookReport, Verdict, clip, fold};
use crate::grant::Authority;
use crate::protocol::{Accepts, Action, Event, EventKind};

/// The result of an `async` or `asyncRewake` hook.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BackgroundResult {
    /// The session of the event that started the hook.
    pub session_id: String,
    /// The name of that event.
    pub event: String,
    /// The hook's id.
    pub hook: String,
    /// Text for the model's next turn.
    pub additional_context: Vec<String>,
    /// Text for the user.
    pub system_messages: Vec<String>,
    /// If set, wake the model now and tell it this.
    pub rewake: Option<String>,
    /// What went wrong.
    pub warnings: Vec<String>,
}

impl BackgroundResult {
    /// Folds one verdict on its own, as it is when a program takes results one by one.
    #[doc(hidden)]
    pub fn new(event: &Event, mut verdict: Verdict) -> (Self, Vec<HookReport>) {
        let says_something = !(verdict.actions.is_empty() && verdict.warnings.is_empty());
        if is_unheard(event, &verdict) && says_something {
            verdict.actions.clear();
            let why = "its text was dropped, since it comes after any redaction; run it in the foreground, or review it with `hookcell trust`";
            verdict.warnings = vec![format!("untrusted hook {}: {why}", verdict.id)];
        }
        let hook = verdict.id.clone();
        // No event's own rules apply, since it decides none.
        let outcome = fold(Event::new(EventKind::Unknown), vec![verdict]);
        let result = Self {
            session_id: event.str("session_id").unwrap_or_default().to_owned(),
            event: event.name().to_owned(),
            hook,
            additional_context: outcome.additional_context().map(str::to_owned).collect(),
            system_messages: outcome.system_messages().map(str::to_owned).collect(),
            rewake: outcome.reason().map(str::to_owned),
            warnings: outcome.warnings,
        };
        (result, outcome.hooks)
    }

    /// Makes it one more answer to a later event, so that it shares that event's room for text.
    #[doc(hidden)]
    pub fn into_verdict(self) -> Verdict {
        let authority = if self.is_untrusted() { Authority::Ceiling } else { Authority::User };
        let unlabelled = |text: String| clip::unlabelled(&text, &self.hook).unwrap_or(text);
        let context =
            self.additional_context.into_iter().chain(self.rewake).map(unlabelled).map(Action::Context);
        let messages = self.system_messages.into_iter().map(unlabelled).map(Action::SystemMessage);
        Verdict {
            actions: context.chain(messages).collect(),
            warnings: self.warnings,
            ..Verdict::new(&self.hook, authority)
        }
    }

    /// Whether its text is from under the ceiling, as its label shows.
    pub(crate) fn is_untrusted(&self) -> bool {
        self.texts().any(|text| clip::unlabelled(text, &self.hook).is_some())
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &String> {
        self.additional_context.iter().chain(&self.system_messages).chain(&self.rewake)
    }
}

/// Whether a background hook's text must be dropped. It cannot be known here whether a trusted hook redacted what it saw.
pub(super) fn is_unheard(event: &Event, verdict: &Verdict) -> bool {
    verdict.authority == Authority::Ceiling
        && event.traits().accepts.intersects(Accepts::OUTPUT | Accepts::DISPLAY)
}
