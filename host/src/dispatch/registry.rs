//! The hooks as they stand now.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hookcell_core::config::Inputs;
use hookcell_core::config::pages::PageKind;
use hookcell_core::lock;
use hookcell_core::protocol::{Event, EventKind};
use hookcell_core::trust::Policy;
use tokio::time::Instant;

use super::select::Selected;
use crate::runner::{Entry, Job, Ration, Services};

/// Names a [`SessionHook`](crate::SessionHook) once it has been added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HookId(u64);

pub(crate) struct Registry {
    inputs: Inputs,
    reload_interval: Option<Duration>,
    state: Mutex<State>,
}

struct State {
    current: Snapshot,
    checked: Instant,
    added: u64,
}

/// A dispatch works on one of these from start to end, whatever changes meanwhile.
#[derive(Clone)]
pub(crate) struct Snapshot {
    files: Arc<Files>,
    registered: Arc<Vec<Registered>>,
}

struct Files {
    policy: Arc<Policy>,
    /// In configuration order.
    entries: Vec<Arc<Entry>>,
    by_event: HashMap<String, Vec<Arc<Entry>>>,
}

#[derive(Clone)]
struct Registered {
    id: HookId,
    session: Option<String>,
    entry: Arc<Entry>,
}

impl Registry {
    pub fn new(inputs: Inputs, services: &Services, reload_interval: Option<Duration>) -> Self {
        let current = Snapshot { files: Files::load(&inputs, services), registered: Arc::default() };
        Self {
            inputs,
            reload_interval,
            state: Mutex::new(State { current, checked: Instant::now(), added: 0 }),
        }
    }

    pub fn snapshot(&self, services: &Services, now: Instant) -> Snapshot {
        let mut state = lock(&self.state);
        if self.reload_interval.is_some_and(|interval| now.duration_since(state.checked) >= interval) {
            state.checked = now;
            if !state.current.policy().is_current() || services.code_changed() {
                state.reload(&self.inputs, services);
            }
        }
        state.current.clone()
    }

    pub fn reload(&self, services: &Services) {
        lock(&self.state).reload(&self.inputs, services);
    }

    /// `build` is given the hook's number.
    pub fn add<E>(
        &self,
        session: Option<String>,
        build: impl FnOnce(u64) -> Result<Entry, E>,
    ) -> Result<HookId, E> {
        let mut state = lock(&self.state);
        let id = HookId(state.added + 1);
        let entry = Arc::new(build(id.0)?);
        state.added += 1;
        Arc::make_mut(&mut state.current.registered).push(Registered { id, session, entry });
        Ok(id)
    }

    pub fn remove(&self, id: HookId) -> bool {
        self.remove_if(|registered| registered.id == id)
    }

    pub(super) fn end_session(&self, session: Option<&str>) {
        self.remove_if(|registered| session.is_some() && registered.session.as_deref() == session);
    }

    fn remove_if(&self, unwanted: impl Fn(&Registered) -> bool) -> bool {
        let mut state = lock(&self.state);
        Arc::make_mut(&mut state.current.registered).extract_if(.., |registered| unwanted(registered)).count()
            > 0
    }
}

impl State {
    fn reload(&mut self, inputs: &Inputs, services: &Services) {
        services.forget_code();
        for Registered { entry, .. } in Arc::make_mut(&mut self.current.registered) {
            *entry = Arc::new(Entry::new(entry.hook.clone(), entry.callback.clone()));
        }
        self.current.files = Files::load(inputs, services);
    }
}

impl Files {
    fn load(inputs: &Inputs, services: &Services) -> Arc<Self> {
        let policy = Policy::load(inputs, &services.places);
        let entries: Vec<_> =
            policy.config.hooks.iter().map(|hook| Arc::new(Entry::new(hook.clone(), None))).collect();
        let mut by_event = HashMap::<_, Vec<_>>::new();
        for entry in &entries {
            let hook = &entry.hook;
            // A subagent's definition can serve the main agent too, whose turn ends with `Stop`.
            let is_agents = hook.source.page.as_ref().is_some_and(|page| page.kind == PageKind::Agent);
            let twin = match (EventKind::from_name(&hook.event), hook.source.dialect) {
                (EventKind::SubagentStop, _) if is_agents => Some(EventKind::Stop),
                (event, dialect) => dialect.and_then(|dialect| dialect.twin_of(event)),
            };
            for event in [&*hook.event].into_iter().chain(twin.map(EventKind::name)) {
                by_event.entry(event.to_owned()).or_default().push(entry.clone());
            }
        }
        Arc::new(Self { policy: Arc::new(policy), entries, by_event })
    }
}

impl Snapshot {
    pub fn policy(&self) -> &Arc<Policy> {
        &self.files.policy
    }

    /// The hooks in files, in configuration order.
    pub fn entries(&self) -> &[Arc<Entry>] {
        &self.files.entries
    }

    /// The hooks for this event's name and session, whether or not they match it.
    pub(super) fn candidates<'a>(&'a self, event: &'a Event) -> impl Iterator<Item = &'a Arc<Entry>> {
        let registered = self.registered.iter().filter(|Registered { entry, session, .. }| {
            entry.hook.event == event.name()
                && session.as_deref().is_none_or(|session| event.str("session_id") == Some(session))
        });
        let in_files = self.files.by_event.get(event.name()).into_iter().flatten();
        in_files.chain(registered.map(|registered| &registered.entry))
    }

    pub fn job(
        &self,
        services: &Arc<Services>,
        Selected { entry, doubt }: Selected,
        event: &Event,
        ration: &Arc<Ration>,
    ) -> Job {
        let (services, policy, event, ration) =
            (services.clone(), self.policy().clone(), event.clone(), ration.clone());
        Job { services, policy, entry, event, doubt, ration }
    }
}
