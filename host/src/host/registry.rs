//! The hooks as they stand now, and those of them that an event is for.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::{HookId, SessionHook};
use crate::config::{Config, Hook, Inputs, Places, SettingsError};
use crate::files::Stamp;
use crate::policy::Standing;
use crate::protocol::{Event, Quirks};
use crate::runner::{Entry, Services};
use crate::select::{Match, ToolCall};
use crate::{lock, text};

/// For all of a repository's matchers and `if` rules, which come before any hook starts.
const UNTRUSTED_MATCHING: Duration = Duration::from_millis(500);

pub(super) struct Registry {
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
pub(super) struct Snapshot {
    pub files: Arc<Files>,
    registered: Arc<Vec<Registered>>,
}

pub(super) struct Files {
    pub config: Arc<Config>,
    /// In configuration order.
    pub entries: Vec<Arc<Entry>>,
    by_event: HashMap<String, Vec<Arc<Entry>>>,
}

#[derive(Clone)]
pub(super) struct Registered {
    pub id: HookId,
    pub session: Option<String>,
    entry: Arc<Entry>,
}

pub(super) struct Selected {
    pub entry: Arc<Entry>,
    /// Whether it was written for `Bash`, and is seeing another tool that runs commands.
    pub aliased: bool,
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
            let stamps = &state.current.files.config.stamps;
            if stamps.iter().any(|(path, stamp)| Stamp::of(path) != *stamp) || services.code_changed() {
                state.reload(&self.inputs, services);
            }
        }
        state.current.clone()
    }

    pub fn reload(&self, services: &Services) {
        lock(&self.state).reload(&self.inputs, services);
    }

    pub fn add(&self, mut hook: SessionHook, places: &Places) -> Result<HookId, SettingsError> {
        let mut state = lock(&self.state);
        let (id, session) = (HookId(state.added + 1), hook.session.take());
        let entry = Arc::new(Entry::new(hook.build(id, places)?.into()));
        state.added += 1;
        Arc::make_mut(&mut state.current.registered).push(Registered { id, session, entry });
        Ok(id)
    }

    pub fn remove(&self, mut unwanted: impl FnMut(&Registered) -> bool) -> bool {
        let mut state = lock(&self.state);
        Arc::make_mut(&mut state.current.registered).extract_if(.., |registered| unwanted(registered)).count()
            > 0
    }
}

impl State {
    fn reload(&mut self, inputs: &Inputs, services: &Services) {
        services.forget_code();
        self.current.registered.iter().for_each(|registered| registered.entry.unload());
        self.current.files = Files::load(inputs, services);
    }
}

impl Files {
    fn load(inputs: &Inputs, services: &Services) -> Arc<Self> {
        let config = Config::load(inputs, &services.places);
        let entries: Vec<_> = config.hooks.iter().map(|hook| Arc::new(Entry::new(hook.clone()))).collect();
        let mut by_event = HashMap::<_, Vec<_>>::new();
        for entry in &entries {
            by_event.entry(entry.hook.event.clone()).or_default().push(entry.clone());
        }
        Arc::new(Self { config: Arc::new(config), entries, by_event })
    }
}

impl Snapshot {
    /// The hooks for this event's name and session, whether or not they match it.
    pub fn candidates<'a>(&'a self, event: &'a Event) -> impl Iterator<Item = &'a Arc<Entry>> {
        let registered = self.registered.iter().filter(|registered| {
            registered.entry.hook.event == event.name()
                && registered
                    .session
                    .as_deref()
                    .is_none_or(|session| event.str("session_id") == Some(session))
        });
        self.files
            .by_event
            .get(event.name())
            .into_iter()
            .flatten()
            .chain(registered.map(|registered| &registered.entry))
    }

    /// The hooks that match, in configuration order and without repeats.
    pub fn select(&self, event: &Event, call: &ToolCall<'_>, warnings: &mut Vec<String>) -> Vec<Selected> {
        let traits = event.traits();
        let subject = event.subject();
        let alias = (traits.has(Quirks::GATE) && subject == "Monitor").then_some("Bash");

        let mut selected = Vec::new();
        let mut untrusted_since = None;
        for entry in self.candidates(event) {
            let hook = &entry.hook;
            let mut warn =
                |cause: &str| warnings.push(text::hook_warning(&hook.id, !hook.source.untrusted, cause));
            if hook.source.untrusted
                && untrusted_since.get_or_insert_with(Instant::now).elapsed() > UNTRUSTED_MATCHING
            {
                warn("it was skipped: the repository's matchers take too long; make them simpler");
                continue;
            }
            let direct = hook.matcher.matches(subject).map_err(|cause| warn(&cause)).unwrap_or(false);
            let matched = direct || alias.is_some_and(|alias| hook.matcher.matches(alias) == Ok(true));
            let fires =
                |rule: &crate::select::Rule| traits.has(Quirks::TOOL) && rule.matches(call) != Match::No;
            if matched && hook.condition.as_ref().is_none_or(fires) {
                selected.push(Selected { entry: entry.clone(), aliased: !direct });
            }
        }
        if selected.len() > 1 {
            deduplicate(&mut selected, &self.files.config);
        }
        selected
    }
}

/// Of equal hooks the one with the most authority stays, and of those the first.
fn deduplicate(selected: &mut Vec<Selected>, config: &Config) {
    let approved = |hook: &Hook| {
        hook.source.untrusted
            && config.approvals.approvals().unwrap_or_default().iter().any(|approval| approval.defines(hook))
    };
    let rank = |hook: &Hook| (config.disabled_by(&hook.source).is_none(), Standing::of(hook), approved(hook));
    let mut best = HashMap::with_capacity(selected.len());
    for (index, Selected { entry, .. }) in selected.iter().enumerate() {
        let kept = best.entry(entry.hook.identity()).or_insert(index);
        if rank(&entry.hook) > rank(&selected[*kept].entry.hook) {
            *kept = index;
        }
    }
    if best.len() < selected.len() {
        let kept: HashSet<usize> = best.into_values().collect();
        let mut indices = 0..;
        selected.retain(|_| indices.next().is_some_and(|index| kept.contains(&index)));
    }
}
