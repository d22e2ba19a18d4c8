//! Why each hook is, or is not, for an event.

use serde::Serialize;
use tokio::time::Instant;

use super::Host;
use crate::protocol::{Event, Quirks};
use crate::select::{Match, ToolCall};
use crate::text;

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
        let services = &self.shared.services;
        let snapshot = self.shared.registry.snapshot(services, Instant::now());
        let call = ToolCall::new(event, &services.places.project);
        let chosen = snapshot.select(event, &call, &mut Vec::new());
        let subject = event.subject();

        let hooks = snapshot.files.config.hooks.iter().map(|hook| {
            let own = chosen.iter().find(|selected| selected.entry.hook.id == hook.id);
            let twin = || {
                chosen
                    .iter()
                    .map(|selected| &selected.entry.hook)
                    .find(|other| other.identity() == hook.identity())
            };
            let (matcher, quoted) = (text::quoted(hook.matcher.pattern()), text::quoted(subject));
            let rule = hook.condition.as_ref().map(|rule| (text::quoted(rule.text()), rule));
            let reason = match (own, rule) {
                _ if hook.event != event.name() => format!("it is for {}", text::quoted(&hook.event)),
                (Some(own), _) if own.aliased => format!("its matcher {matcher} covers {quoted} too"),
                (Some(_), Some((name, rule))) if rule.matches(&call) == Match::Yes => {
                    format!("its `if` rule {name} matches")
                }
                (Some(_), Some((name, _))) => format!("its `if` rule {name} may match"),
                (Some(_), None) if hook.matcher.pattern().is_empty() || event.traits().subject.is_none() => {
                    "it is for every such event".to_owned()
                }
                (Some(_), None) => format!("its matcher {matcher} matches {quoted}"),
                (None, rule) => match (hook.matcher.matches(subject), rule, twin()) {
                    (Err(cause), ..) => text::excerpt(&cause, 300),
                    (Ok(false), ..) => format!("its matcher {matcher} does not match {quoted}"),
                    (_, Some(_), _) if !event.traits().has(Quirks::TOOL) => {
                        "`if` is only for tool events".to_owned()
                    }
                    (_, _, Some(twin)) => format!("it is the same as {}", twin.id),
                    (_, Some((name, _)), _) => format!("its `if` rule {name} does not match"),
                    _ => "the repository's matchers took too long".to_owned(),
                },
            };
            let summary = text::excerpt(&hook.handler.summary(), 200).replace('\n', " ");
            Selection { id: hook.id.clone(), summary, selected: own.is_some(), reason }
        });
        hooks.collect()
    }
}
