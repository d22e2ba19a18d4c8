//! Reviewing, approving and revoking a repository's hooks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use hookcell_core::config::{Hook, HookKind, Switches};
use hookcell_core::grant::{Grant, Request};
use hookcell_core::protocol::EventKind;
use hookcell_core::text;
use hookcell_core::trust::code::Search;
use hookcell_core::trust::wants::Want;
use hookcell_core::trust::{
    Amendment, Approval, ApprovalError, Facts, Policy, Ruling, Store, beyond_ceiling, decide,
    may_hold_secrets, texts,
};
use serde::Serialize;
use serde_json::json;

use super::Host;
use super::terms::{Terms, request};
use crate::predict::Needs;
use crate::runner::{self, Services};

/// A hook that gets all it asks for only with the user's approval. Its texts are
/// safe to print, and hide nothing: invisible characters are spelled out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The hook's id.
    pub id: String,
    /// Its group's matcher.
    pub matcher: String,
    /// Its whole entry, as JSON.
    pub definition: String,
    /// What an approval gives it beyond the ceiling.
    pub asks: Vec<String>,
    /// The SHA-256 of each file that an approval is bound to.
    pub code: BTreeMap<String, String>,
    /// Whether it is approved as it is now.
    pub approved: bool,
    /// What has changed, if it was approved before.
    pub changes: Vec<String>,
    /// Whether an approval lets it out of the sandbox.
    pub native: bool,
    /// For a `command` hook, the `capabilities` that its entry lists or its text shows a need for, as JSON.
    pub needs: Option<String>,
    /// What it gets once approved, if that is in the sandbox. The names in it are raw.
    pub grant: Option<Grant>,
    /// What it lacks as it runs now: first what it was really refused, and then guesses.
    pub wants: Vec<Want>,
    /// How its code has changed since it was approved, as a unified diff.
    pub diff: String,
    /// Whether the user has switched it off.
    pub disabled: bool,
    /// Its command, URL, prompt or component, cut to a line.
    pub summary: String,
    /// Why the organisation's policy lets nobody approve it on these terms, if so.
    pub ruled_out: Option<String>,
    #[serde(skip)]
    amendment: Amendment,
    /// Its private folder before and after the approval.
    #[serde(skip)]
    state: Option<(PathBuf, PathBuf)>,
    #[serde(skip)]
    keep_state: bool,
}

impl Review {
    /// Has an approval carry along what the hook has stored so far. Otherwise a hook that
    /// gains network, programs or secrets starts with empty private folders.
    #[must_use]
    pub fn keep_state(self) -> Self {
        Self { keep_state: true, ..self }
    }

    /// Each file of its code that is text, as it was reviewed, with its path. Both are safe to print.
    pub fn texts(&self) -> Vec<(String, String)> {
        let read = |(path, pin): (&String, &String)| {
            Some((text::spelled_out(path), text::spelled_out_lines(&texts::read(path, pin)?)))
        };
        self.amendment.code.pins.iter().filter_map(read).collect()
    }

    /// Whether `other` is of the same entry and code.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) fn is_of_the_same(&self, other: &Self) -> bool {
        let (hook, theirs) = (&self.amendment.hook, &other.amendment.hook);
        (&self.id, &self.matcher, &hook.definition, &hook.variables)
            == (&other.id, &other.matcher, &theirs.definition, &theirs.variables)
            && self.code.iter().all(|(path, pin)| other.code.get(path) == Some(pin))
    }

    /// `None` for a hook that an approval on these terms would give nothing.
    fn new(
        hook: &Arc<Hook>,
        policy: &Policy,
        services: &Services,
        terms: &Terms,
    ) -> Result<Option<Self>, ApprovalError> {
        let places = &services.places;
        if !policy.turns_on_code(hook) || (terms.contains() && !hook.handler.is_containable()) {
            return Ok(None);
        }
        let as_it_is =
            policy.read_code(hook, &places.project, places, Search::from_project(hook, places).deadline);
        let earlier = policy.approval_of(hook, &as_it_is).map_err(Clone::clone)?;
        let mut named_code = earlier.map(|earlier| earlier.named_code.clone()).unwrap_or_default();
        named_code.extend(terms.code.iter().filter(|_| hook.handler.kind() == HookKind::Command).cloned());
        let code = Search::from_project(hook, places).pin(&named_code);

        // A hook can be approved while a setting switches it off.
        let switches = Switches { only_managed: None, all_disabled: false, ..policy.config.switches };
        let facts =
            Facts { switches, url_is_unlisted: false, is_disabled: false, ..policy.facts(hook, &code) };
        let ruling = |approval| decide(&Facts { approval: Ok(approval), ..facts });
        let unapproved = ruling(None);
        if unapproved.unapproved().is_none() {
            return Ok(None);
        }

        let needs = Needs::of_hook(hook, places, &services.env);
        let was_contained =
            earlier.is_some_and(|earlier| earlier.sandbox.is_some()) && hook.handler.is_containable();
        let stays = terms.contains() || (was_contained && !terms.native);
        let added =
            stays.then(|| terms.added(hook, needs.as_ref(), &policy.organisation.names)).transpose()?;
        let amendment = Amendment {
            hook: hook.clone(),
            code: code.clone(),
            named_code,
            added,
            gives_exec: !terms.contains(),
            only_added: terms.is_exact(),
        };
        let approval = amendment.after(earlier);
        approval.sandbox.as_ref().map(request).transpose()?;
        let (before, after) = (ruling(earlier), ruling(Some(&approval)));

        let changes = earlier.map(|earlier| earlier.changes(hook, &code)).unwrap_or_default();
        let lapsed = earlier.filter(|_| !changes.is_empty());
        let diff = lapsed
            .zip(places.data.as_ref())
            .map(|(lapsed, data)| texts::diff(data, &lapsed.code, &code.pins));

        let folder =
            |granted: &_, untrusted| runner::private_folder(places, &policy.config, hook, granted, untrusted);
        let old_folder = match earlier {
            Some(earlier) => folder(&earlier.request_then().capabilities, earlier.is_only_the_jail()),
            None => unapproved.grant().and_then(|grant| folder(&grant.capabilities, true)),
        };
        let spelled_out = |lines: Vec<String>| lines.iter().map(|line| text::spelled_out(line)).collect();
        Ok(Some(Self {
            id: hook.id.clone(),
            matcher: text::spelled_out(hook.matcher.pattern()),
            definition: text::spelled_out(&hook.definition.to_string()),
            asks: spelled_out(asks(hook, &after, services.embedder.provider)),
            code: code
                .pins
                .iter()
                .map(|(path, digest)| (text::spelled_out(path), text::spelled_out(digest)))
                .collect(),
            approved: before == after
                && changes.is_empty()
                && earlier.is_some_and(|earlier| policy.may_count(earlier))
                && policy.may_count(&approval),
            ruled_out: policy.organisation.ruling_out(&approval),
            wants: super::wants::of(hook, &before, lapsed, needs.as_ref(), places),
            diff: diff.unwrap_or_default(),
            disabled: policy.approvals.is_disabled(hook, &policy.config.hooks),
            summary: text::spelled_out(&text::excerpt(&hook.handler.summary(), 100)),
            changes: spelled_out(changes),
            native: matches!(after, Ruling::Native(_)),
            needs: needs.map(|needs| {
                let mut request = Request::from(needs.capabilities);
                request.add(&hook.handler.request());
                text::spelled_out(&json!(request.capabilities).to_string())
            }),
            state: old_folder.zip(
                after.grant().and_then(|grant| {
                    folder(&approval.request_then().capabilities, grant.is_under_ceiling())
                }),
            ),
            grant: after.grant().cloned(),
            amendment,
            keep_state: false,
        }))
    }
}

/// What a hook can do under this ruling that it cannot under the ceiling.
fn asks(hook: &Hook, ruling: &Ruling, provider: Option<&str>) -> Vec<String> {
    let Some(grant) = ruling.grant() else {
        let ask = match hook.handler.kind() {
            HookKind::Http => {
                "send events, and the variables that it lists, to its URL, and answer with any effect"
            }
            HookKind::Prompt => "send events to your model, at your cost",
            HookKind::Agent => "send events and any project file, secrets too, to your model, at your cost",
            HookKind::McpTool => "call a tool of your MCP servers, and answer with any effect",
            _ => {
                "run natively, outside the sandbox, with all your rights; what it goes on to call is not pinned"
            }
        };
        return vec![
            provider
                .map_or(ask.to_owned(), |name| ask.replace("your model", &format!("your model ({name})"))),
        ];
    };
    let mut request = Request::from(grant.capabilities.clone());
    request.limits = grant.limits;
    let mut asks = beyond_ceiling(&request, hook.handler.timeout());
    if grant.is_under_ceiling() {
        return asks;
    } else if hook.handler.kind() == HookKind::Command && !grant.shares_its_layer() {
        asks.push("keep its private writes in a layer of its own, where the other hooks of its file do not see them".to_owned());
    }
    if !grant.capabilities.read.is_empty() {
        asks.push("read the secrets that its `read` globs match, if any".to_owned());
    }
    if may_hold_secrets(EventKind::from_name(&hook.event)) {
        asks.push("see all of its events, with any secrets in them".to_owned());
    }
    asks
}

impl Host {
    /// Every configured hook that is under the ceiling, or skipped, unless approved.
    pub fn review(&self) -> Result<Vec<Review>, ApprovalError> {
        self.review_with(&Terms::default())
    }

    /// As [`review`](Self::review), for approving hooks on other terms.
    pub fn review_with(&self, terms: &Terms) -> Result<Vec<Review>, ApprovalError> {
        self.reload();
        let snapshot = self.snapshot();
        let policy = snapshot.policy();
        policy.approvals.approvals().map_err(Clone::clone)?;
        let review = |hook| Review::new(hook, policy, &self.shared.services, terms).transpose();
        policy.config.hooks.iter().filter_map(review).collect()
    }

    /// Approves hooks as they were when they were reviewed. Call this only on the user's word.
    pub fn approve(&self, reviews: &[Review]) -> Result<(), ApprovalError> {
        for Review { id, amendment, ruled_out, .. } in reviews {
            if let Some(why) = amendment.code.gap().or(ruled_out.clone()) {
                return Err(ApprovalError::new(&format!("{id} cannot be approved: {why}")));
            }
        }
        let snapshot = self.snapshot();
        let Policy { approvals, config, .. } = &**snapshot.policy();
        let stored =
            approvals.approve(&Vec::from_iter(reviews.iter().map(|review| &review.amendment)), &config.hooks);
        self.reload();
        stored?;
        let kept =
            reviews.iter().filter(|review| review.keep_state).filter_map(|review| review.state.as_ref());
        let kept = kept.flat_map(|(before, after)| {
            [(before.clone(), after.clone()), (runner::own_layer(before), runner::own_layer(after))]
        });
        kept.filter(|(before, after)| before != after && before.exists()).try_for_each(|(before, after)| {
            std::fs::rename(&before, after).map_err(|error| {
                ApprovalError::new(&format!("approved, but the state stays in {}: {error}", before.display()))
            })
        })
    }

    /// The project's approvals, including those whose hooks have changed or gone.
    pub fn approvals(&self) -> Result<Vec<Approval>, ApprovalError> {
        self.snapshot().policy().approvals.approvals().map(<[_]>::to_vec).map_err(Clone::clone)
    }

    /// Removes approvals, and says how many: those of the hooks with these ids, or all with `None`.
    pub fn revoke(&self, ids: Option<&[String]>) -> Result<usize, ApprovalError> {
        let snapshot = self.snapshot();
        let Policy { approvals, config, .. } = &**snapshot.policy();
        let count = approvals.revoke(ids, &config.hooks);
        self.reload();
        count
    }

    /// Switches a repository's hook off, until [`enable`](Self::enable). It stays off when it is edited or moved.
    pub fn disable(&self, id: &str) -> Result<(), ApprovalError> {
        self.switch(id, Store::disable)
    }

    /// Lets a hook run again.
    pub fn enable(&self, id: &str) -> Result<(), ApprovalError> {
        self.switch(id, Store::enable)
    }

    fn switch(
        &self,
        id: &str,
        change: impl FnOnce(&Store, &Hook, &[Arc<Hook>]) -> Result<usize, ApprovalError>,
    ) -> Result<(), ApprovalError> {
        self.reload();
        let snapshot = self.snapshot();
        let Policy { approvals, config, .. } = &**snapshot.policy();
        let hook = config.hooks.iter().find(|hook| hook.id == id && hook.source.is_repositorys());
        let unknown = || {
            ApprovalError::new(&format!(
                "no hook of the repository has the id {id:?}; `hookcell trust` lists them"
            ))
        };
        let changed = change(approvals, hook.ok_or_else(unknown)?, &config.hooks);
        self.reload();
        changed.map(drop)
    }
}
