//! Which hooks an event is for. Where that cannot be told, the hook runs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hookcell_core::config::Hook;
use hookcell_core::protocol::{Event, EventKind, Quirks};
use hookcell_core::select::{Match, ToolCall, Unmatched};
use hookcell_core::text;
use hookcell_core::trust::{Policy, Ruling, Skip};

use super::Snapshot;
use crate::runner::Entry;

/// For all of a repository's matchers and `if` rules, which come before any hook starts.
const UNAPPROVED_MATCHING: Duration = Duration::from_millis(500);

const ALIASED: &str = "it was written for Bash";
const UNMATCHED: &str = "it is not known that its matcher matches";

pub(crate) struct Selected {
    pub entry: Arc<Entry>,
    /// Why it may be seeing a call that it was not written for, if so.
    pub doubt: Option<&'static str>,
}

impl Selected {
    pub fn is_aliased(&self) -> bool {
        self.doubt == Some(ALIASED)
    }
}

impl Snapshot {
    /// The `wanted` hooks that match and are this host's to run, in configuration order and without repeats.
    pub fn select(
        &self,
        event: &Event,
        call: &ToolCall<'_>,
        wanted: impl Fn(&Entry) -> bool,
        warnings: &mut Vec<String>,
    ) -> Vec<Selected> {
        if let Some(meant) =
            (event.kind() == EventKind::Unknown).then(|| EventKind::resembling(event.name())).flatten()
        {
            let name = text::quoted(event.name());
            warnings.push(format!("the event {name} does not run the hooks for `{meant}`; spell it so"));
        }
        let (mut selected, mut since) = (Vec::new(), None);
        for entry in self.candidates(event).filter(|entry| wanted(entry)) {
            let hook = &entry.hook;
            let mut warn =
                |cause: &str| warnings.push(text::hook_warning(&hook.id, !hook.source.untrusted, cause));
            let is_late = hook.source.untrusted
                && since.get_or_insert_with(Instant::now).elapsed() > UNAPPROVED_MATCHING
                && entry.at_best(self.policy()).is_under_ceiling();
            let Some(doubt) = fits(hook, event, call, is_late, &mut warn) else { continue };
            if **entry.at_best(self.policy()) != Ruling::LeftToAgent {
                selected.push(Selected { entry: entry.clone(), doubt });
            }
        }
        if selected.len() > 1 {
            deduplicate(&mut selected, self.policy());
        }
        selected
    }
}

/// `None` if the event is not for the hook, and else any doubt that it is. One that `is_late` is given no time.
fn fits(
    hook: &Hook,
    event: &Event,
    call: &ToolCall<'_>,
    is_late: bool,
    warn: &mut impl FnMut(&str),
) -> Option<Option<&'static str>> {
    let (traits, matcher, subject) = (event.traits(), &hook.matcher, event.subject());
    let is_tool_call = traits.has(Quirks::TOOL);
    let matches = |subject: &str| {
        if is_late && matcher.is_regex() { Err(Unmatched::TooSlow) } else { matcher.matches(subject) }
    };
    let matched = match hook.source.dialect {
        None => matches(subject),
        Some(dialect) => dialect
            .subjects(hook, event)
            .iter()
            .map(|name| matches(name))
            .find(|found| *found != Ok(false))?,
    };
    let doubt = match matched {
        Ok(true) => None,
        Ok(false) if is_tool_call && subject.is_empty() => Some("the event names no tool"),
        Ok(false)
            if traits.has(Quirks::GATE) && subject == "Monitor" && matcher.matches("Bash") == Ok(true) =>
        {
            Some(ALIASED)
        }
        Ok(false) => return None,
        Err(_) if is_late => {
            warn(
                "the repository's matchers take too long, so it runs whether or not it matches; make them simpler",
            );
            Some(UNMATCHED)
        }
        Err(cause) => {
            warn(&matcher.explain(&cause));
            // To the agent an invalid regex matches nothing, but a guard that must not fail has then failed.
            if matches!(cause, Unmatched::Invalid(_)) && !hook.handler.fails_closed() {
                return None;
            }
            Some(UNMATCHED)
        }
    };
    let fires = hook
        .condition
        .as_ref()
        .is_none_or(|rule| is_tool_call && (is_late || rule.matches(call) != Match::No));
    fires.then_some(doubt)
}

/// Of equal hooks the one with the most authority stays, and of those the first.
fn deduplicate(selected: &mut Vec<Selected>, policy: &Policy) {
    let rank = |entry: &Entry| {
        let ruling = entry.at_best(policy);
        (!matches!(**ruling, Ruling::Skip(Skip::Disabled(_), _)), ruling.authority())
    };
    let mut best = HashMap::with_capacity(selected.len());
    for (index, Selected { entry, .. }) in selected.iter().enumerate() {
        let kept = best.entry(entry.hook.identity()).or_insert(index);
        if rank(entry) > rank(&selected[*kept].entry) {
            *kept = index;
        }
    }
    if best.len() < selected.len() {
        let kept: HashSet<usize> = best.into_values().collect();
        let mut indices = 0..;
        selected.retain(|_| indices.next().is_some_and(|index| kept.contains(&index)));
    }
}
