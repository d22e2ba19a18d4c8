//! The little that the host remembers about a session between events.

mod store;

use std::path::Path;
use std::time::{Duration, SystemTime};

use self::store::Store;
use crate::digest;
use crate::outcome::{BackgroundResult, Outcome};
use crate::protocol::{Accepts, Action, Event, EventKind, Quirks};

pub(crate) const DEFAULT_STOP_CAP: u32 = 8;
/// How long a `once` hook that is running holds up its other calls.
const ONCE_LEASE: Duration = Duration::from_secs(30);
const MAX_SEEN: usize = 2048;
const MAX_PENDING: usize = 64;

pub(crate) struct Sessions {
    store: Store,
    /// How often in a row hooks may keep the agent from stopping.
    stop_cap: u32,
}

/// The right to run a `once` hook. Dropping it without [`Claim::fulfil`] hands it on.
pub(crate) struct Claim<'a> {
    store: &'a Store,
    session: &'a str,
    hook: &'a str,
    fulfilled: bool,
}

fn session_of(event: &Event) -> &str {
    event.str("session_id").unwrap_or_default()
}

/// A subagent's turns are counted apart from the main agent's.
fn agent_of(event: &Event) -> &str {
    event.str("agent_id").unwrap_or_default()
}

impl Sessions {
    /// With a `folder`, state is shared with other processes.
    pub fn new(folder: Option<&Path>, project: &Path, stop_cap: u32) -> Self {
        Self { store: Store::new(folder, project), stop_cap }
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

    /// Waits until no other call is running this `once` hook. `None` if one has succeeded.
    pub async fn claim<'a>(&'a self, event: &'a Event, hook: &'a str) -> Option<Claim<'a>> {
        let session = session_of(event);
        loop {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            let (done, claimed) = self.store.update(session, |state| {
                let done = state.done.contains(hook);
                let free = !done && state.running.get(hook).is_none_or(|until| *until < now.as_secs());
                if free {
                    state.running.insert(hook.to_owned(), (now + ONCE_LEASE).as_secs());
                }
                (done, free)
            });
            if done || claimed {
                return claimed.then(|| Claim { store: &self.store, session, hook, fulfilled: false });
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Keeps a background result for the session's next event.
    pub fn keep(&self, result: BackgroundResult) {
        self.store.update(&result.session_id.clone(), |state| {
            state.pending.push(result);
            state.pending.drain(..state.pending.len().saturating_sub(MAX_PENDING));
        });
    }

    /// Finishes an outcome with what the session has to add or take away.
    pub fn conclude(&self, outcome: &mut Outcome) {
        let event = outcome.event.clone();
        self.deliver(&event, outcome);
        if event.traits().has(Quirks::TURN_END) {
            self.count_continuation(&event, outcome);
        }
        if !outcome.warnings.is_empty() {
            self.find_notices(&event, outcome);
        }
        if event.kind() == EventKind::SessionEnd {
            self.store.end(session_of(&event));
        }
    }

    fn deliver(&self, event: &Event, outcome: &mut Outcome) {
        let traits = event.traits();
        // Results are for the main agent, and a deferred call carries no context.
        let deliverable = traits.accepts.contains(Accepts::CONTEXT | Accepts::MESSAGE)
            && !outcome.halts()
            && outcome.decision() != crate::Decision::Defer;
        if !deliverable {
            return;
        }
        // Context would continue a turn that is ending, which only a rewake may do.
        let due = |result: &mut BackgroundResult| {
            agent_of(event).is_empty() && (!traits.has(Quirks::TURN_END) || result.rewake.is_some())
        };
        let results = self.store.update_existing(session_of(event), |state| {
            state.pending.extract_if(.., due).collect::<Vec<_>>()
        });
        for result in results.into_iter().flatten() {
            outcome
                .actions
                .extend(result.additional_context.into_iter().chain(result.rewake).map(Action::Context));
            outcome.actions.extend(result.system_messages.into_iter().map(Action::SystemMessage));
            outcome.warnings.extend(result.warnings);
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

impl Claim<'_> {
    pub fn fulfil(mut self) {
        self.fulfilled = true;
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.store.update(self.session, |state| {
            state.running.remove(self.hook);
            if self.fulfilled {
                state.done.insert(self.hook.to_owned());
            }
        });
    }
}
