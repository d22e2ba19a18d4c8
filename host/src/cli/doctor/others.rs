//! What `doctor` finds of the agents other than Claude Code.

use hookcell_core::trust::Policy;
use serde::Serialize;

use super::findings::{Findings, problem};
use crate::Host;
use crate::agents::{self, About, Agent, Bridged};

#[derive(Serialize)]
pub struct Other {
    pub name: &'static str,
    pub title: &'static str,
    /// `None` if it is not on `PATH`.
    pub version: Option<String>,
    pub bridge: &'static str,
}

impl Findings {
    pub(super) fn of_others(&mut self, host: &Host, policy: &Policy) {
        for agent in agents::ALL.into_iter().filter(|agent| agent.speech().is_some()) {
            let state = agent.bridge().unwrap_or_else(|error| Bridged::Ignored(format!("{error:#}")));
            if agent.about().is_installed() || state != Bridged::No {
                self.of_other(agent, &state, policy);
            }
            let About { name, .. } = agent.about();
            if policy
                .config
                .hooks
                .iter()
                .any(|hook| hook.source.dialect.is_some_and(|own| own.name() == *name))
            {
                let what = format!(
                    "a plain `{name}` runs the repository's hooks natively, once you trust this folder in it"
                );
                self.notes.push(problem(what, format!("start it with `hookcell wrap -- {name}`")));
            }
            let is_used = agent.about().is_in_use(host.places()) || state != Bridged::No;
            let held = is_used.then(|| agent.holdings(host).ok()).flatten().unwrap_or_default();
            for line in held.left_out {
                self.notes.push(problem(format!("`wrap -- {name}` leaves out {line}"), ""));
            }
            for line in held.switches.iter().filter(|_| state != Bridged::No) {
                let what =
                    format!("once you trust this folder in `{name}`, your hooks are switched off by {line}");
                self.problems.push(problem(what, format!("start it with `hookcell wrap -- {name}`")));
            }
        }
    }

    fn of_other(&mut self, agent: &dyn Agent, state: &Bridged, policy: &Policy) {
        let about @ About { name, title, .. } = agent.about();
        let has_hooks = policy
            .config
            .hooks
            .iter()
            .any(|hook| !hook.source.read_by_agent && !hook.source.is_repositorys());
        let (bridge, fault) = match state {
            Bridged::Yes => ("installed", None),
            Bridged::No => (
                "not installed",
                has_hooks.then(|| format!("your hooks run in {title} only under `hookcell wrap`")),
            ),
            Bridged::Outdated => {
                ("out of date", Some(format!("the bridge in {title} does not fit this hookcell")))
            }
            Bridged::Ignored(why) => (
                "broken",
                Some(format!("{title} does not call its bridge: {}", hookcell_core::text::excerpt(why, 300))),
            ),
        };
        self.problems.extend(fault.map(|what| problem(what, format!("run `hookcell install {name}`"))));
        let version = about.installed_version();
        version.iter().for_each(|version| self.of_version(about, version));
        self.others.push(Other { name, title, version, bridge });
    }

    pub(super) fn of_version(&mut self, About { title, tested, .. }: &About, version: &str) {
        self.notes.extend(
            (version != *tested).then(|| problem(format!("hookcell is tested with {title} {tested}"), "")),
        );
    }

    /// Whether the user has another agent, and no Claude Code.
    pub(super) fn has_only_others(&self) -> bool {
        self.agent.is_none() && !self.others.is_empty()
    }
}
