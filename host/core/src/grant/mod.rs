//! What a hook asks for, what it gets, and what it is refused, as plain types.
//! [`trust`](crate::trust) turns the first into the second, and the sandbox enforces that.

mod capabilities;
mod effects;
mod exec;
mod glob;
mod limits;
mod net;
mod refusal;
pub mod variables;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::capabilities::Capabilities;
pub use self::effects::Effect;
pub use self::exec::ProgramPattern;
pub use self::glob::{PathGlob, glob_of};
pub use self::limits::{Limit, Limits};
pub use self::net::{Origin, may_resolve_to};
pub use self::refusal::{Refusal, Refused, Remedy};

/// The SHA-256 of each file of a hook's code, by path.
pub type Pins = BTreeMap<String, String>;

/// What a hook's entry asks for, or what an approval adds to that. As JSON it is
/// the `capabilities` and `limits` of an entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    /// What to touch and say.
    pub capabilities: Capabilities,
    /// How much to use.
    #[serde(skip_serializing_if = "is_default")]
    pub limits: Limits,
}

/// What one call of a contained hook gets.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Grant {
    /// Whose word it stands on.
    pub authority: Authority,
    /// What it may touch and say. Under the ceiling, `read` counts only for the project, less its secrets.
    pub capabilities: Capabilities,
    /// Whether it may read the whole project, less its secrets, as a script may that lists no capabilities.
    pub reads_project: bool,
    /// Whether it may run git, in a jail where that can only read.
    pub git: bool,
    /// The variables that settings files set for it.
    #[serde(skip)]
    pub variables: BTreeMap<String, String>,
    /// How much it may use.
    pub limits: Limits,
    /// How long it may run.
    #[serde(rename = "timeout_ms", serialize_with = "millis")]
    pub timeout: Duration,
    /// If set, the only code of the project's that it may run: the SHA-256 of each file, by path.
    pub pins: Option<BTreeMap<String, String>>,
}

/// Whose word a hook runs on. Of two answers, the greater authority's counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Authority {
    /// Nobody's: it gets no more than any repository's hook does.
    Ceiling,
    /// An approval's.
    Approval,
    /// The user's, who configured it or trusts its project.
    User,
    /// The organisation's, in managed settings.
    Managed,
}

impl Request {
    /// The jail, and nothing else.
    pub fn jail() -> Self {
        Capabilities { jail: true, ..Capabilities::default() }.into()
    }

    /// Adds `more`: lists grow, and a limit is replaced.
    pub fn add(&mut self, more: &Self) {
        self.capabilities.add(&more.capabilities);
        self.limits.add(&more.limits);
    }

    /// Each single thing that it asks for.
    pub(crate) fn parts(&self) -> Vec<Self> {
        fn each<T: Clone>(
            items: &[T],
            list: fn(&mut Capabilities) -> &mut Vec<T>,
        ) -> impl Iterator<Item = Request> {
            items.iter().map(move |item| {
                let mut part = Request::default();
                list(&mut part.capabilities).push(item.clone());
                part
            })
        }
        let Capabilities { read, write, env, transcript, net, exec, jail, effects } = &self.capabilities;
        let mut parts = Vec::from_iter(jail.then(Self::jail));
        parts.extend(each(read, |all| &mut all.read).chain(each(write, |all| &mut all.write)));
        parts.extend(each(env, |all| &mut all.env).chain(each(net, |all| &mut all.net)));
        parts.extend(each(exec, |all| &mut all.exec).chain(each(effects, |all| &mut all.effects)));
        parts.extend(transcript.then(|| Capabilities { transcript: true, ..Capabilities::default() }.into()));
        parts.extend((!is_default(&self.limits)).then(|| Self { limits: self.limits, ..Self::default() }));
        parts
    }
}

impl From<Capabilities> for Request {
    fn from(capabilities: Capabilities) -> Self {
        Self { capabilities, limits: Limits::default() }
    }
}

impl Grant {
    /// Whether it stands on nobody's word.
    pub fn is_under_ceiling(&self) -> bool {
        self.authority == Authority::Ceiling
    }

    /// Whether it has all of `request` already.
    pub(crate) fn covers(&self, request: &Request) -> bool {
        let mut with_it = self.capabilities.clone();
        with_it.add(&request.capabilities);
        let is_enough = |limit: &Limit| {
            request.limits.get(*limit) <= self.limits.get(*limit).max(Limits::default().get(*limit))
        };
        with_it == self.capabilities
            && Limit::ALL.iter().all(is_enough)
            && (!self.is_under_ceiling() || request.capabilities.read.is_empty())
    }

    /// Whether it has nothing beyond the ceiling and the jail, and so has the layer of its source.
    pub fn shares_its_layer(&self) -> bool {
        let Capabilities { read, .. } = &self.capabilities;
        let plain =
            Capabilities { read: read.clone(), jail: self.capabilities.jail, ..Capabilities::default() };
        self.capabilities == plain && (self.is_under_ceiling() || read.is_empty())
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(crate) fn millis<S: serde::Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(duration.as_micros() as f64 / 1000.0)
}
