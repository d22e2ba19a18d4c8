//! The part of the review that is about extras: what a project has besides hooks that starts a program or loosens a rule.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Result, ensure};
use hookcell_core::text;
use hookcell_core::trust::Consents;
use serde_json::{Value, json};

use crate::Host;
use crate::agents::extra::Extra;
use crate::agents::{self, Agent};
use crate::cli::confirm;
use crate::dispatch::Snapshot;

pub struct Extras {
    pub all: Vec<Extra>,
    snapshot: Snapshot,
}

pub fn is_id(id: &str) -> bool {
    id.split_once(':').is_some_and(|(kind, _)| ["mcp", "setting", "plugin", "skill", "agent"].contains(&kind))
}

impl Extras {
    /// Those for each agent that is in use here, under the configuration that the host last loaded.
    pub fn of(host: &Host) -> Result<Self> {
        let is_wanted =
            |agent: &&dyn Agent| agent.speech().is_none() || agent.about().is_in_use(host.places());
        Self::for_agents(host, agents::ALL.into_iter().filter(is_wanted))
    }

    pub fn for_agents(host: &Host, agents: impl IntoIterator<Item = &'static dyn Agent>) -> Result<Self> {
        let (snapshot, mut all) = (host.snapshot(), Vec::<Extra>::new());
        snapshot.policy().approvals.consents().map_err(Clone::clone)?;
        for agent in agents {
            // Two agents may read one file.
            let known = BTreeSet::from_iter(all.iter().map(|extra| extra.digest_of(&extra.content)));
            let extras = agent.holdings(host)?.extras.into_iter();
            all.extend(extras.filter(|extra| !known.contains(&extra.digest_of(&extra.content))));
        }
        Ok(Self { all, snapshot })
    }

    pub fn consents(&self) -> &Consents {
        self.snapshot.policy().approvals.consents().expect("they were read")
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Extra> {
        self.all.iter().filter(|extra| !extra.is_approved(self.consents()))
    }

    /// There are several if the project has something of this name for more than one agent.
    pub fn find(&self, id: &str) -> Result<Vec<&Extra>> {
        let found = Vec::from_iter(self.all.iter().filter(|extra| extra.id == id));
        ensure!(
            !found.is_empty(),
            "nothing in the project has the id {id:?}; `hookcell trust` lists the ids"
        );
        Ok(found)
    }

    pub fn approve(&self, extra: &Extra) -> Result<()> {
        Ok(extra.approve(&self.snapshot.policy().approvals)?)
    }

    pub fn state(&self, extra: &Extra) -> &'static str {
        match self.consents().ids().any(|id| id == extra.id) {
            _ if extra.is_approved(self.consents()) => "approved",
            _ if !self.consents().takes_users_word(extra.may_start_a_program()) => {
                "not approved, and only your organisation's policy can approve it"
            }
            true => "changed since it was approved",
            false => "not approved",
        }
    }

    /// All that an approval is bound to. Of a list of rules that is partly approved, the rest.
    pub fn show(&self, extra: &Extra) -> io::Result<()> {
        let mut out = io::stdout().lock();
        writeln!(out, "{}: {}", extra.label(), self.state(extra))?;
        let waiting = Vec::from_iter(extra.waiting(self.consents()));
        for part in if waiting.is_empty() { vec![&extra.content] } else { waiting } {
            writeln!(out, "  {}", text::spelled_out(&part.to_string()))?;
        }
        writeln!(out, "  Approved, `hookcell wrap` will {}.", extra.effect())?;
        if !extra.code.pins.is_empty() {
            let paths = Vec::from_iter(extra.code.pins.keys().map(|path| text::spelled_out(path)));
            writeln!(out, "  An approval lapses if these change: {}", paths.join(", "))?;
        }
        writeln!(out)
    }

    pub fn to_json(&self, extra: &Extra) -> Value {
        json!({
            "id": extra.id,
            "file": extra.file.to_string_lossy(),
            "content": extra.content,
            "code": extra.code.pins,
            "effect": extra.effect(),
            "approved": extra.is_approved(self.consents()),
        })
    }

    /// Puts a question for each that waits, and one for all skills and subagents. Returns how many were approved.
    pub fn ask(&self) -> Result<usize> {
        let is_users = |extra: &&Extra| self.consents().takes_users_word(extra.may_start_a_program());
        let (pages, others): (Vec<_>, Vec<_>) =
            self.waiting().filter(is_users).partition(|extra| extra.is_page());
        let mut count = 0;
        for group in others.chunks(1).chain(pages.chunks(usize::MAX)) {
            writeln!(io::stdout())?;
            group.iter().try_for_each(|extra| self.show(extra))?;
            let question = match group {
                [extra] => format!("Approve {}?", extra.label()),
                _ => format!("Approve these {} skills and subagents?", group.len()),
            };
            if confirm(&question)? {
                group.iter().try_for_each(|extra| self.approve(extra))?;
                count += group.len();
            }
        }
        Ok(count)
    }
}
