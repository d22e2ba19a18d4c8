//! Why each hook is, or is not, for an event.

use serde::Serialize;

use super::Host;
use crate::dispatch::Selected;
use crate::runner::Entry;
use hookcell_core::config::Hook;
use hookcell_core::protocol::{Event, Quirks};
use hookcell_core::select::{Match, ToolCall};
use hookcell_core::text;
use hookcell_core::trust::Ruling;

/// One hook's part in [`Host::explain`]. Its texts are safe to print.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Selection {
    /// The hook's id.
    pub id: String,
    /// Its command, URL, prompt or component, cut to a line.
    pub summary: String,
    /// Whether a dispatch would go on to run it, or to report why it cannot.
    pub selected: bool,
    /// Why, or why not.
    pub reason: String,
}

impl Host {
    /// Goes through every hook in a file, and says whether `event` is for it. No hook is run.
    pub fn explain(&self, event: &Event) -> Vec<Selection> {
        let snapshot = self.snapshot();
        let call = ToolCall::new(event, self.project());
        let is_active = |entry: &Entry| self.shared.sessions.is_active(&entry.hook, event);
        let chosen = snapshot.select(event, &call, is_active, &mut Vec::new());
        let explain = |entry: &Entry| {
            let hook = &entry.hook;
            let own = chosen.iter().find(|selected| selected.entry.hook.id == hook.id);
            let reason = match own {
                Some(own) => why(own, event, &call),
                None if hook.event != event.name() => format!("it is for {}", text::quoted(&hook.event)),
                None if let Some(dialect) =
                    hook.source.dialect.filter(|dialect| dialect.subjects(hook, event).is_empty()) =>
                {
                    format!("it was written for {0}; pass `--as {0}`", dialect.name())
                }
                None if **entry.at_best(snapshot.policy()) == Ruling::LeftToAgent => {
                    "the agent runs it itself".into()
                }
                None if let Some(page) = hook.source.page.as_ref().filter(|_| !is_active(entry)) => {
                    format!("the {} {} is not active", page.kind.word(), text::quoted(page.title()))
                }
                None => why_not(hook, event, &chosen),
            };
            let summary = text::excerpt(&hook.handler.summary(), 200).replace('\n', " ");
            Selection { id: hook.id.clone(), summary, selected: own.is_some(), reason }
        };
        snapshot.entries().iter().map(|entry| explain(entry)).collect()
    }
}

fn why(selected: &Selected, event: &Event, call: &ToolCall<'_>) -> String {
    let hook = &selected.entry.hook;
    let (matcher, subject) = (text::quoted(hook.matcher.pattern()), text::quoted(event.subject()));
    match (selected.doubt, &hook.condition) {
        _ if selected.is_aliased() => format!("its matcher {matcher} covers {subject} too"),
        (Some(doubt), _) => format!("it runs to be safe: {doubt}"),
        (_, Some(rule)) => {
            let verb = if rule.matches(call) == Match::Yes { "matches" } else { "may match" };
            format!("its `if` rule {} {verb}", text::quoted(rule.text()))
        }
        _ if hook.matcher.pattern().is_empty() || event.traits().subject.is_none() => {
            "it is for every such event".into()
        }
        _ => format!("its matcher {matcher} matches {subject}"),
    }
}

fn why_not(hook: &Hook, event: &Event, chosen: &[Selected]) -> String {
    let (matcher, subject) = (text::quoted(hook.matcher.pattern()), text::quoted(event.subject()));
    let twin =
        chosen.iter().map(|selected| &selected.entry.hook).find(|other| other.identity() == hook.identity());
    match (hook.matcher.matches(event.subject()), &hook.condition, twin) {
        (Err(cause), ..) => text::excerpt(&hook.matcher.explain(&cause), 300),
        (Ok(false), ..) | (_, None, None) => format!("its matcher {matcher} does not match {subject}"),
        (_, Some(_), _) if !event.traits().has(Quirks::TOOL) => "`if` is only for tool events".into(),
        (_, _, Some(twin)) => format!("it is the same as {}", twin.id),
        (_, Some(rule), None) => format!("its `if` rule {} does not match", text::quoted(rule.text())),
    }
}
