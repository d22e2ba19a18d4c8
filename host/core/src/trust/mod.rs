//! Whether a hook runs, and with what. [`decide`] is the policy; the rest of this module
//! gathers its facts, stores the user's word, and puts its answers into sentences.

pub mod advice;
mod amendment;
mod approval;
mod ceiling;
pub mod code;
mod consents;
mod decide;
mod disabled;
mod limits;
mod redact;
pub mod shipped;
mod store;
pub mod texts;
pub mod wants;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

pub use self::amendment::Amendment;
pub use self::approval::Approval;
pub use self::ceiling::beyond_ceiling;
pub use self::code::Code;
pub use self::consents::Consents;
pub use self::decide::{Facts, Ruling, Skip, Unapproved, decide};
pub use self::redact::{may_hold_secrets, without_secrets};
pub use self::store::{ApprovalError, Store};
use crate::config::{Body, ByAgent, Config, Diagnostic, Duty, Hook, Inputs, Severity};
use crate::organisation::{Organisation, POLICY};
use crate::places::Places;
use crate::select::url_matches;

/// One project's configuration and approvals, as they were read together.
#[derive(Debug)]
pub struct Policy {
    pub config: Config,
    pub approvals: Store,
    pub organisation: Arc<Organisation>,
}

impl Policy {
    pub fn load(inputs: &Inputs, places: &Places) -> Self {
        places.forget_organisation();
        let (approvals, organisation) = (Store::new(places), places.organisation());
        let mut config = Config::load(inputs, places, &|file| approvals.entries_in(file));
        if let (Err(error), None, [folder, ..]) =
            (approvals.shipped(), &organisation.unread, &*organisation.folders)
        {
            config.diagnostics.push(Diagnostic::new(
                Severity::Error,
                &folder.join(POLICY),
                &error.to_string(),
            ));
        }
        Self { config, approvals, organisation }
    }

    /// Whether all that it was read from is known to be unchanged.
    pub fn is_current(&self) -> bool {
        self.config.is_current() && self.approvals.is_current()
    }

    /// The versions of `hook` that are approved as it is written, whatever their code.
    fn versions<'a>(&'a self, hook: &Hook) -> impl Iterator<Item = &'a Approval> {
        let all = self.approvals.approvals().unwrap_or_default().iter().flat_map(Approval::versions);
        all.chain(self.approvals.shipped().unwrap_or_default())
            .filter(|version| version.defines(hook) && self.may_count(version))
    }

    pub fn may_count(&self, approval: &Approval) -> bool {
        self.config.switches.no_native.is_none() || !approval.is_native()
    }

    /// The approval that holds for `hook` with this code, or else the last that it had.
    pub fn approval_of(&self, hook: &Hook, code: &Code) -> Result<Option<&Approval>, &ApprovalError> {
        let approvals = self.approvals.approvals()?;
        Ok(Approval::best(self.versions(hook), hook, code)
            .or_else(|| Approval::nearest(approvals, hook, &self.config.hooks)))
    }

    /// All that [`decide`] goes by.
    pub fn facts<'a>(&'a self, hook: &'a Hook, code: &'a Code) -> Facts<'a> {
        let switches = self.config.switches;
        // These two cost a search and a read, which most events can do without.
        let by_agent = if switches.duty == Duty::All { ByAgent::Never } else { self.config.by_agent(hook) };
        let approval = if self.turns_on_code(hook) { self.approval_of(hook, code) } else { Ok(None) };
        let url_is_unlisted = matches!(&hook.handler.body, Body::Http(http)
            if !self.config.http_urls.allows(&hook.source, |pattern| url_matches(pattern, &http.url.0)));
        let is_disabled = self.approvals.is_disabled(hook, &self.config.hooks);
        Facts {
            hook,
            switches,
            organisation: &self.organisation,
            variables: &self.config.variables,
            by_agent,
            url_is_unlisted,
            is_disabled,
            approval,
            code,
        }
    }

    /// The ruling if the hook's code is as it was approved: the most that it can get, found without reading any.
    pub fn at_best(&self, hook: &Hook) -> Ruling {
        let unread = Code::default();
        let facts = self.facts(hook, &unread);
        let Ok(Some(nearest)) = facts.approval else { return decide(&facts) };
        let as_approved = |version| {
            decide(&Facts { approval: Ok(Some(version)), code: &Approval::as_code(version), ..facts })
        };
        let rulings = self.versions(hook).map(as_approved);
        rulings
            .max_by_key(|ruling| (ruling.authority(), matches!(ruling, Ruling::Native(_))))
            .unwrap_or_else(|| as_approved(nearest))
    }

    /// Whether the ruling could be less than [`at_best`](Self::at_best), so that the code has to be read.
    pub fn must_read(&self, hook: &Hook) -> bool {
        self.turns_on_code(hook) && (!hook.source.untrusted || self.versions(hook).next().is_some())
    }

    /// Reads as much of a command's code as a ruling takes, if it starts in `cwd`.
    pub fn read_code(&self, hook: &Hook, cwd: &Path, places: &Places, deadline: Instant) -> Code {
        let search = code::Search { hook, cwd: &places.supplied(cwd), places: places.supplier(), deadline };
        let mut against_newest = None;
        for version in self.versions(hook) {
            let code = search.compare_with(version);
            if version.changes(hook, &code).is_empty() {
                return code;
            }
            against_newest.get_or_insert(code);
        }
        against_newest.unwrap_or_else(|| Code { from_project: search.is_from_project(), ..Code::default() })
    }

    /// The approval that holds for `hook`, as an item of a policy's `approvals`, and whether it runs native code.
    pub fn export(&self, hook: &Hook, places: &Places) -> Option<(Value, bool)> {
        let search = code::Search::from_project(hook, places);
        let code = self.read_code(hook, &places.project, places, search.deadline);
        let approval = self.versions(hook).find(|version| version.changes(hook, &code).is_empty())?;
        Some((
            shipped::of_hook(approval, search.pin(&approval.named_code), places),
            approval.runs_native_code(),
        ))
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
        paths.extend(
            approvals
                .iter()
                .flat_map(Approval::versions)
                .flat_map(|approval| approval.code.keys().map(PathBuf::from)),
        );
        paths
    }

    /// Whether an approval, and so the hook's code, can bear on its ruling.
    pub fn turns_on_code(&self, hook: &Hook) -> bool {
        decide::may_need_approval(hook, &self.config.switches)
    }
}
