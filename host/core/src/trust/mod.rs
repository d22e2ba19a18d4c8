//! Whether a hook runs, and with what. [`decide`] is the policy; the rest of this module
//! gathers its facts, stores the user's word, and puts its answers into sentences.

pub mod advice;
mod amendment;
mod approval;
mod ceiling;
pub mod code;
mod decide;
mod redact;
mod store;

use std::path::{Path, PathBuf};
use std::time::Instant;

pub use self::amendment::Amendment;
pub use self::approval::Approval;
pub use self::ceiling::beyond_ceiling;
pub use self::code::Code;
pub use self::decide::{Facts, Ruling, Skip, Unapproved, decide};
pub use self::redact::{may_hold_secrets, without_secrets};
pub use self::store::{ApprovalError, Store};
use crate::config::{Body, ByAgent, Config, Duty, Hook, Inputs};
use crate::places::Places;
use crate::select::url_matches;

/// One project's configuration and approvals, as they were read together.
#[derive(Debug)]
pub struct Policy {
    pub config: Config,
    pub approvals: Store,
}

impl Policy {
    pub fn load(inputs: &Inputs, places: &Places) -> Self {
        let approvals = Store::new(places);
        Self { config: Config::load(inputs, places, &|file| approvals.entries_in(file)), approvals }
    }

    /// Whether all that it was read from is known to be unchanged.
    pub fn is_current(&self) -> bool {
        self.config.is_current() && self.approvals.is_current()
    }

    /// The approval that is or was for `hook`, whether or not it still holds.
    pub fn approval_of(&self, hook: &Hook) -> Result<Option<&Approval>, &ApprovalError> {
        Ok(Approval::nearest(self.approvals.approvals()?, hook, &self.config.hooks))
    }

    /// All that [`decide`] goes by.
    pub fn facts<'a>(&'a self, hook: &'a Hook, code: &'a Code) -> Facts<'a> {
        let switches = self.config.switches;
        // These two cost a search and a read, which most events can do without.
        let by_agent = if switches.duty == Duty::All { ByAgent::Never } else { self.config.by_agent(hook) };
        let approval = if self.turns_on_code(hook) { self.approval_of(hook) } else { Ok(None) };
        let url_is_unlisted = matches!(&hook.handler.body, Body::Http(http)
            if !self.config.http_urls.allows(&hook.source, |pattern| url_matches(pattern, &http.url.0)));
        Facts { hook, switches, by_agent, url_is_unlisted, approval, code }
    }

    /// The ruling if the hook's code is as it was approved: the most that it can get, found without reading any.
    pub fn at_best(&self, hook: &Hook) -> Ruling {
        let unread = Code::default();
        let facts = self.facts(hook, &unread);
        match facts.approval {
            Ok(Some(approval)) => decide(&Facts { code: &approval.as_code(), ..facts }),
            _ => decide(&facts),
        }
    }

    /// Whether the ruling could be less than [`at_best`](Self::at_best), so that the code has to be read.
    pub fn must_read(&self, hook: &Hook) -> bool {
        let is_approved =
            || self.approval_of(hook).is_ok_and(|found| found.is_some_and(|found| found.defines(hook)));
        self.turns_on_code(hook) && (!hook.source.untrusted || is_approved())
    }

    /// Reads as much of a command's code as a ruling takes, if it starts in `cwd`.
    pub fn read_code(&self, hook: &Hook, cwd: &Path, places: &Places, deadline: Instant) -> Code {
        let search = code::Search { hook, cwd, places, deadline };
        match self.approval_of(hook) {
            Ok(Some(approval)) if approval.defines(hook) => search.compare_with(approval),
            _ => Code { from_project: search.is_from_project(), ..Code::default() },
        }
    }

    /// The files that configure hooks, and those that hooks run on anyone's word. No hook may write them.
    pub fn code_and_settings(&self, places: &Places) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(self.config.stamps.iter().map(|(path, _)| path.clone()));
        for hook in &self.config.hooks {
            paths.extend(hook.source.plugin.iter().map(|plugin| plugin.root.clone()));
            // An unapproved hook could name any path, and so take it out of other hooks' grants.
            if !hook.source.untrusted {
                let search = code::Search::from_project(hook, places);
                paths.extend(
                    search.named().into_iter().chain(search.texts().into_iter().map(|(path, _)| path)),
                );
            }
        }
        let approvals = self.approvals.approvals().unwrap_or_default();
        paths.extend(approvals.iter().flat_map(|approval| approval.code.keys().map(PathBuf::from)));
        paths
    }

    /// Whether an approval, and so the hook's code, can bear on its ruling.
    pub fn turns_on_code(&self, hook: &Hook) -> bool {
        decide::may_need_approval(hook, &self.config.switches)
    }
}
