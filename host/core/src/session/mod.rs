//! The little that the host remembers about a session between events.

mod once;
mod store;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Mutex;

pub use self::once::{Claim, Turn};
use self::store::{State, Store};
use crate::config::Hook;
use crate::config::pages::PageKind;
use crate::outcome::{BackgroundResult, Outcome, Verdict};
use crate::protocol::{Accepts, Action, Event, EventKind, Quirks};
use crate::{digest, text};

const DEFAULT_STOP_CAP: u32 = 8;
const MAX_SEEN: usize = 2048;
const MAX_PENDING: usize = 64;

pub struct Sessions {
    store: Store,
    /// How often in a row hooks may keep the agent from stopping.
    stop_cap: u32,
    /// The sessions and `once` hooks that this process is running.
    claims: Mutex<HashSet<(String, String)>>,
}

fn session_of(event: &Event) -> &str {
    event.str("session_id").unwrap_or_default()
}

/// A subagent's turns are counted apart from the main agent's.
fn agent_of(event: &Event) -> &str {
    event.str("agent_id").unwrap_or_default()
}

/// The skill or command that an event is about to use.
pub fn skill_of(event: &Event) -> Option<&str> {
    let name = match event.kind() {
        EventKind::UserPromptExpansion => event.str("command_name"),
        EventKind::PreToolUse if event.subject() == "Skill" => event.get("tool_input")?["skill"].as_str(),
        _ => None,
    };
    name.map(|name| name.trim().trim_start_matches('/'))
}

impl Sessions {
    /// With a `folder`, state is shared with other processes. To the agent, a `stop_cap` of 0 is none.
    pub fn new(folder: Option<&Path>, project: &Path, stop_cap: Option<u32>) -> Self {
        let stop_cap = Some(stop_cap.unwrap_or(DEFAULT_STOP_CAP)).filter(|cap| *cap > 0).unwrap_or(u32::MAX);
        Self { store: Store::new(folder, project), stop_cap, claims: Mutex::default() }
    }

    /// Notes an event before its hooks run, and returns it as they should see it.
    pub fn observe(&self, event: Event) -> Event {
        let session = session_of(&event);
        let agent = agent_of(&event);
        let continued = self.store.update_existing(session, |state| match event.kind() {
            EventKind::UserPromptSubmit => {
                state.continuations.clear();
                false
            }
            // Work between two stops is no loop, though the turn is still a continued one.
            EventKind::PreToolUse | EventKind::PostToolUse => {
                state.continuations.get_mut(agent).into_iter().for_each(|count| *count = 0);
                false
            }
            _ => event.traits().has(Quirks::TURN_END) && state.continuations.contains_key(agent),
        });
        if continued == Some(true) { event.with("stop_hook_active", true) } else { event }
    }

    /// Whether `hook` is in force. A skill's is from the skill's first use to the session's end,
    /// and a subagent's on that subagent's own events.
    pub fn is_active(&self, hook: &Hook, event: &Event) -> bool {
        let Some(page) = &hook.source.page else { return true };
        let is_it = |name: &str| page.answers_to(name, hook.source.plugin.as_ref());
        if page.kind == PageKind::Agent {
            return event.str("agent_type").is_some_and(is_it);
        }
        let was_used = |state: &mut State| state.skills.iter().any(|name| is_it(name));
        self.store.update_existing(session_of(event), was_used).unwrap_or_default()
    }

    pub fn activate(&self, event: &Event, skill: &str) {
        self.store
            .update(session_of(event), |state| state.skills.insert(text::prefix(skill, 256).to_owned()));
    }

    /// Keeps a background result for the session's next event.
    pub fn keep(&self, result: BackgroundResult) {
        if result.texts().chain(&result.warnings).next().is_none() {
            return;
        }
        self.store.update(&result.session_id.clone(), |state| {
            state.pending.push(result);
            if state.pending.len() > MAX_PENDING {
                // A repository's results never push out the user's own.
                let is_spare =
                    |result: &BackgroundResult| result.is_untrusted() || result.texts().next().is_none();
                state.pending.remove(state.pending.iter().position(is_spare).unwrap_or(0));
            }
        });
    }

    /// Adds the background results that this event can carry to its own verdicts.
    pub fn deliver(&self, event: &Event, verdicts: &mut Vec<Verdict>) {
        let traits = event.traits();
        let takes_text = traits.accepts.contains(Accepts::CONTEXT | Accepts::MESSAGE);
        // Results are for the main agent.
        if !takes_text || !agent_of(event).is_empty() || verdicts.iter().any(Verdict::halts_or_defers) {
            return;
        }
        // Context would continue a turn that is ending, which only a rewake may do.
        let is_due = |result: &mut BackgroundResult| !traits.has(Quirks::TURN_END) || result.rewake.is_some();
        let due = self
            .store
            .update_existing(session_of(event), |state| Vec::from_iter(state.pending.extract_if(.., is_due)));
        verdicts.extend(due.into_iter().flatten().map(BackgroundResult::into_verdict));
    }

    /// Finishes an outcome with the Stop cap, and finds its notices.
    pub fn conclude(&self, outcome: &mut Outcome) {
        let event = outcome.event.clone();
        if event.traits().has(Quirks::TURN_END) {
            self.count_continuation(&event, outcome);
        }
        if let Some(skill) = skill_of(&event).filter(|_| !outcome.is_blocked()) {
            self.activate(&event, skill);
        }
        if !outcome.warnings.is_empty() {
            self.find_notices(&event, outcome);
        }
        if let Some(problem) = self.store.take_problem() {
            outcome.notices.push(problem.clone());
            outcome.warnings.push(problem);
        }
        if event.kind() == EventKind::SessionEnd {
            self.store.end(session_of(&event));
        }
    }

    fn count_continuation(&self, event: &Event, outcome: &mut Outcome) {
        let continues = |action: &Action| matches!(action, Action::Decide(..) | Action::Context(_));
        let (session, agent) = (session_of(event), agent_of(event));
        let within_cap = outcome.actions.iter().any(continues)
            && self.store.update(session, |state| {
                let count = state.continuations.entry(agent.to_owned()).or_default();
                *count += 1;
                *count <= self.stop_cap
            });
        if within_cap {
            return;
        }
        self.store.update_existing(session, |state| state.continuations.remove(agent));
        if outcome.actions.extract_if(.., |action| continues(action)).count() > 0 {
            let message = format!(
                "hooks kept the agent from stopping {} times in a row, so the turn ends; \
                 have them check `stop_hook_active`, or raise CLAUDE_CODE_STOP_HOOK_BLOCK_CAP",
                self.stop_cap
            );
            outcome.warnings.push(message);
        }
    }

    fn find_notices(&self, event: &Event, outcome: &mut Outcome) {
        // An event that cannot show a message must not use up its one showing.
        if !event.traits().accepts.contains(Accepts::MESSAGE) || session_of(event).is_empty() {
            return outcome.notices.clone_from(&outcome.warnings);
        }
        self.store.update(session_of(event), |state| {
            if state.seen.len() > MAX_SEEN {
                state.seen.clear();
            }
            for warning in &mut outcome.warnings {
                let count = state.seen.entry(digest::sha256(&*warning)[..16].to_owned()).or_default();
                *count += 1;
                match *count {
                    1 => outcome.notices.push(warning.clone()),
                    count => warning.push_str(&format!(" ({count} times in this session)")),
                }
            }
        });
    }
}
