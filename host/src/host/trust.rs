//! Reviewing, approving and revoking a repository's hooks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::Host;
use crate::approval::{Approval, ApprovalError, Pins};
use crate::config::{Body, Config, Hook};
use crate::policy::{self, Allowance, Limits};
use crate::runner::{self, Services};
use crate::script::Needs;
use crate::{files, text};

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
    /// For a `command` hook, the `capabilities` that its text shows a need for, as JSON.
    pub needs: Option<String>,
    /// Exactly what was reviewed, so that a change since is not approved with it.
    #[serde(skip)]
    approval: Approval,
    #[serde(skip)]
    replaces: Option<Approval>,
    /// Its private folder before and after the approval.
    #[serde(skip)]
    state: Option<(PathBuf, PathBuf)>,
    #[serde(skip)]
    keep_state: bool,
}

/// What to approve a `command` hook for, from [`Host::review_with`]. The default keeps to its earlier
/// approval or, with none, to its entry: native unless that says `"sandbox": true`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Terms {
    native: bool,
    needed: bool,
    allowed: Vec<Value>,
    code: Vec<PathBuf>,
}

impl Terms {
    /// Lets it run natively, though it was approved for the sandbox before.
    pub fn native(self) -> Self {
        Self { native: true, ..self }
    }

    /// Keeps it in the sandbox, with the grants that its text shows a need for.
    pub fn sandboxed(self) -> Self {
        Self { needed: true, ..self }
    }

    /// Keeps it in the sandbox, with these `capabilities` and `limits` as well.
    pub fn allow(mut self, grants: Value) -> Self {
        self.allowed.push(grants);
        self
    }

    /// Counts this file as its code too, for a script that finds its parts as it runs.
    pub fn code(mut self, path: impl AsRef<Path>) -> Self {
        self.code
            .push(files::normalize(&std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().to_owned())));
        self
    }
}

impl Review {
    /// Has an approval carry along what the hook has stored so far. Otherwise a hook that
    /// gains network, programs or secrets starts with empty private folders.
    #[must_use]
    pub fn keep_state(self) -> Self {
        Self { keep_state: true, ..self }
    }

    fn new(hook: &Hook, config: &Config, services: &Services, terms: &Terms) -> Result<Self, ApprovalError> {
        let places = &services.places;
        let replaces = config.approvals.of(hook, &config.hooks).cloned();
        let needs = Needs::of_hook(hook, places, &services.env).map(|needs| needs.capabilities);
        let mut approval = Approval::new(hook, Pins::new());
        if let Some(needs) = &needs {
            // Another hook in its place stays in the sandbox too, but inherits no grants.
            let nothing = json!({});
            let earlier = replaces.iter().filter(|_| !terms.native).filter_map(|earlier| {
                earlier.sandbox.as_ref().map(|grants| if earlier.defines(hook) { grants } else { &nothing })
            });
            let needed = terms.needed.then(|| json!({"capabilities": needs}));
            for more in earlier.chain(&needed).chain(&terms.allowed) {
                policy::unite(approval.sandbox.get_or_insert_default(), more);
            }
            let earlier = replaces.iter().flat_map(|earlier| &earlier.named_code);
            approval.named_code = Vec::from_iter(BTreeSet::from_iter(earlier.chain(&terms.code).cloned()));
        }
        approval.code = approval.pins_now(hook, &places.project, places);
        let wanted = Allowance::new(hook, approval.sandbox.as_ref()).map_err(|cause| {
            ApprovalError(format!("these are not valid grants: {}", text::spelled_out(&cause)))
        })?;
        let changes: Vec<_> = replaces.iter().flat_map(|earlier| earlier.changes(&approval)).collect();

        let granted_before = |earlier: &Approval| {
            let mut grants =
                json!({"capabilities": earlier.definition.get("capabilities").unwrap_or(&json!({}))});
            earlier.sandbox.iter().for_each(|more| policy::unite(&mut grants, more));
            serde_json::from_value(grants["capabilities"].take()).unwrap_or_default()
        };
        let folder =
            |granted: &_, untrusted| runner::private_folder(places, config, hook, granted, untrusted);
        let before = match &replaces {
            Some(earlier) => folder(&granted_before(earlier), false),
            None => folder(&wanted.capabilities.under_ceiling(), true),
        };
        let native = native_ask(hook).filter(|_| approval.sandbox.is_none());
        let asks = native.map_or_else(|| sandboxed_asks(hook, &wanted), |ask| vec![ask.to_owned()]);
        let spelled_out = |lines: &[String]| lines.iter().map(|line| text::spelled_out(line)).collect();
        Ok(Self {
            id: hook.id.clone(),
            matcher: text::spelled_out(hook.matcher.pattern()),
            definition: text::spelled_out(&hook.definition.to_string()),
            asks: spelled_out(&asks),
            code: approval
                .code
                .iter()
                .map(|(path, digest)| (text::spelled_out(path), text::spelled_out(digest)))
                .collect(),
            approved: replaces.as_ref().is_some_and(|earlier| earlier.sandbox == approval.sandbox)
                && changes.is_empty(),
            changes: spelled_out(&changes),
            native: native.is_some(),
            needs: needs.map(|needs| text::spelled_out(&needs.to_string())),
            state: before.zip(folder(&wanted.capabilities, false)),
            approval,
            replaces,
            keep_state: false,
        })
    }
}

fn native_ask(hook: &Hook) -> Option<&'static str> {
    Some(match &hook.handler.body {
        Body::Command(command) if !command.sandbox => {
            "run natively, outside the sandbox, with all your rights; what it goes on to call is not pinned"
        }
        Body::Http(_) => {
            "send events, and the variables that it lists, to its URL, and answer with any effect"
        }
        Body::Prompt(_) => "send events to your model, at your cost",
        Body::Agent(_) => "send events and any project file, secrets too, to your model, at your cost",
        Body::McpTool(_) => "call a tool of your MCP servers, and answer with any effect",
        _ => return None,
    })
}

fn sandboxed_asks(hook: &Hook, Allowance { capabilities, limits }: &Allowance) -> Vec<String> {
    let mut asks = policy::beyond_ceiling(hook, capabilities);
    if !capabilities.read.is_empty() {
        asks.push("read the secrets that its `read` globs match, if any".to_owned());
    }
    if Limits::new(Some(limits), true) != Limits::new(Some(limits), false) {
        asks.push("use more than the default limits".to_owned());
    }
    asks
}

impl Host {
    /// Every configured hook that is under the ceiling, or skipped, unless approved.
    pub fn review(&self) -> Result<Vec<Review>, ApprovalError> {
        self.review_with(&Terms::default())
    }

    /// As [`review`](Self::review), for approving `command` hooks on other terms.
    pub fn review_with(&self, terms: &Terms) -> Result<Vec<Review>, ApprovalError> {
        self.reload();
        let (services, config) = (&self.shared.services, self.config());
        config.approvals.approvals()?;
        let hooks =
            config.hooks.iter().filter(|hook| runner::needs_approval(hook, &config, &services.places));
        hooks.map(|hook| Review::new(hook, &config, services, terms)).collect()
    }

    /// Approves hooks as they were when they were reviewed. Call this only on the user's word.
    pub fn approve(&self, reviews: &[Review]) -> Result<(), ApprovalError> {
        if let Some((id, gap)) = reviews.iter().find_map(|review| Some((&review.id, review.approval.gap()?)))
        {
            return Err(ApprovalError(format!("{id} cannot be approved: {}", text::spelled_out(&gap))));
        }
        self.config().approvals.update(|approvals| {
            for review in reviews {
                approvals.retain(|earlier| {
                    Some(earlier) != review.replaces.as_ref() && *earlier != review.approval
                });
                approvals.push(review.approval.clone());
            }
        })?;
        self.reload();
        let kept =
            reviews.iter().filter(|review| review.keep_state).filter_map(|review| review.state.as_ref());
        kept.filter(|(before, after)| before != after && before.exists()).try_for_each(|(before, after)| {
            std::fs::rename(before, after).map_err(|error| {
                ApprovalError(format!("approved, but the state stays in {}: {error}", before.display()))
            })
        })
    }

    /// The project's approvals, including those whose hooks have changed or gone.
    pub fn approvals(&self) -> Result<Vec<Approval>, ApprovalError> {
        self.config().approvals.approvals().map(<[_]>::to_vec)
    }

    /// Removes approvals, and says how many: those of the hooks with these ids, or all with `None`.
    pub fn revoke(&self, ids: Option<&[String]>) -> Result<usize, ApprovalError> {
        let config = self.config();
        // A hook may have moved since, and goes by its present id.
        let named = |approval: &Approval, ids: &[String]| {
            ids.contains(
                config.hooks.iter().find(|hook| approval.defines(hook)).map_or(&approval.id, |hook| &hook.id),
            )
        };
        let count = config.approvals.update(|approvals| {
            approvals.extract_if(.., |approval| ids.is_none_or(|ids| named(approval, ids))).count()
        });
        self.reload();
        count
    }
}
