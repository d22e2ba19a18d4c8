//! Reviewing, approving and revoking a repository's hooks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use tokio::time::Instant;

use super::Host;
use crate::approval::{self, Approval, ApprovalError};
use crate::config::{Body, Config, Hook, Places};
use crate::policy::Limits;
use crate::{runner, text};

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

impl Review {
    /// Has an approval carry along what the hook has stored so far. Otherwise a hook that
    /// gains network, programs or secrets starts with empty private folders.
    #[must_use]
    pub fn keep_state(self) -> Self {
        Self { keep_state: true, ..self }
    }

    fn new(hook: &Hook, config: &Config, places: &Places, approvals: &[Approval]) -> Self {
        let approval = Approval::new(hook, approval::pins(hook, &places.project, places));
        let replaces = Approval::nearest(approvals, hook, &config.hooks).cloned();
        let changes = replaces
            .iter()
            .flat_map(|earlier| earlier.changes(&approval))
            .map(|change| text::spelled_out(&change))
            .collect::<Vec<_>>();

        let wanted = hook.handler.requests().0.cloned().unwrap_or_default();
        let granted_before =
            |earlier: &Approval| serde_json::from_value(earlier.definition.get("capabilities")?.clone()).ok();
        let folder =
            |granted: &_, untrusted| runner::private_folder(places, config, hook, granted, untrusted);
        let before = match &replaces {
            Some(earlier) => folder(&granted_before(earlier).unwrap_or_default(), false),
            None => folder(&wanted.under_ceiling(), true),
        };
        Self {
            id: hook.id.clone(),
            matcher: text::spelled_out(hook.matcher.pattern()),
            definition: text::spelled_out(&hook.definition.to_string()),
            asks: asks(hook).iter().map(|line| text::spelled_out(line)).collect(),
            code: approval
                .code
                .iter()
                .map(|(path, digest)| (text::spelled_out(path), text::spelled_out(digest)))
                .collect(),
            approved: replaces.is_some() && changes.is_empty(),
            changes,
            state: before.zip(folder(&wanted, false)),
            approval,
            replaces,
            keep_state: false,
        }
    }
}

fn asks(hook: &Hook) -> Vec<String> {
    let native = match &hook.handler.body {
        Body::Command(command) if !command.sandbox => {
            "run natively, outside the sandbox, with all your rights; what it goes on to call is not pinned"
        }
        Body::Http(_) => {
            "send events, and the variables that it lists, to its URL, and answer with any effect"
        }
        Body::Prompt(_) => "send events to your model, at your cost",
        Body::Agent(_) => "send events and any project file, secrets too, to your model, at your cost",
        Body::McpTool(_) => "call a tool of your MCP servers, and answer with any effect",
        _ => "",
    };
    if !native.is_empty() {
        return vec![native.to_owned()];
    }
    let mut asks = crate::policy::beyond_ceiling(hook);
    let (capabilities, limits) = hook.handler.requests();
    if capabilities.is_some_and(|capabilities| !capabilities.read.is_empty()) {
        asks.push("read the secrets that its `read` globs match, if any".to_owned());
    }
    if Limits::new(limits, true) != Limits::new(limits, false) {
        asks.push("use more than the default limits".to_owned());
    }
    asks
}

impl Host {
    /// Every configured hook that is under the ceiling, or skipped, unless approved.
    pub fn review(&self) -> Result<Vec<Review>, ApprovalError> {
        self.reload();
        let places = &self.shared.services.places;
        let config = self.config();
        let approvals = config.approvals.approvals()?;
        let hooks = config.hooks.iter().filter(|hook| runner::needs_approval(hook, &config, places));
        Ok(hooks.map(|hook| Review::new(hook, &config, places, approvals)).collect())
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

    fn config(&self) -> std::sync::Arc<Config> {
        self.shared.registry.snapshot(&self.shared.services, Instant::now()).files.config.clone()
    }
}
