//! The audit trail: decisions, refusals and timings, and nothing that an event or a hook said.

mod log;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::log::{Log, Tail};
use crate::grant::{Authority, Pins};
use crate::protocol::{Decision, Event};
use crate::run::Status;
use crate::{digest, text};

/// How many files of a hook's code are named. Its digest covers all.
const MAX_FILES: usize = 16;

/// One event that had hooks or a decision, or one change to approvals. Its texts are safe to print.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// The version of this format.
    pub version: u32,
    /// Milliseconds since the Unix epoch.
    pub time_ms: u64,
    /// The project's real path.
    pub project: String,
    /// The name of the event, or `Approve`, `Revoke`, `Disable` or `Enable`.
    pub event: String,
    /// The id of the event's session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The agent that sent the event, such as `claude`, if the host was told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The account that hookcell ran as. The first release noted none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The name of the tool, for an event about one.
    pub tool: Option<String>,
    /// What the hooks decided.
    pub decision: Decision,
    /// Whether they ended the agent's work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub halted: bool,
    /// Each hook that matched.
    pub hooks: Vec<AuditedHook>,
    /// The approval that was given or revoked, or the hook that was switched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<AuditedApproval>,
}

/// The approval in an [`AuditEntry`]. Its paths and grants are raw: print them as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditedApproval {
    /// The hook's id.
    pub id: String,
    /// Whether it lets the hook out of the sandbox.
    pub native: bool,
    /// The `capabilities` and `limits` that it adds to the hook's entry.
    pub added: Option<Value>,
    /// The SHA-256 of each file of the hook's code, by path.
    pub code: BTreeMap<String, String>,
}

/// One hook in an [`AuditEntry`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditedHook {
    /// Its id.
    pub id: String,
    /// Its kind, such as `command`. The first release noted neither this nor the next four.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// How it ran: `native`, `sandboxed`, `confined` (sandboxed and untrusted) or `skipped`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// On whose word: `ceiling` (nobody's), `approval`, `user` or `managed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authority: Option<String>,
    /// The SHA-256 of its entry and its code together. It is the same on any machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The SHA-256 of the first files of that code, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub code: BTreeMap<String, String>,
    /// How it ended.
    pub status: Status,
    /// Why it failed or was skipped, up to where that would quote the hook or the event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whether its run was void.
    #[serde(default)]
    pub void: bool,
    /// Whether it ran a program in the jail.
    #[serde(default)]
    pub jailed: bool,
    /// How long it took.
    pub duration_ms: f64,
    /// The first accesses that it was refused.
    pub denied: Vec<String>,
    /// The effects that were dropped from its answer.
    pub dropped_effects: Vec<String>,
    /// The first paths that it wrote only in its `layer`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private_writes: Vec<String>,
    /// The folder that mirrors `/` and holds those writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
}

/// Which entry and code a hook ran as, and on whose word.
#[derive(Clone, Debug)]
pub struct Provenance {
    pub(crate) digest: String,
    pub(crate) code: Pins,
    pub(crate) authority: Authority,
}

impl Provenance {
    pub fn new(mut entry: Value, code: Pins, authority: Authority) -> Self {
        entry.sort_all_objects();
        let mut pins = Vec::from_iter(code.values());
        pins.sort();
        let digest = digest::sha256(json!([entry, pins]).to_string());
        let named = code.into_iter().take(MAX_FILES).map(|(path, pin)| (text::excerpt(&path, 400), pin));
        Self { digest, code: named.collect(), authority }
    }
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

impl AuditEntry {
    fn new(project: &Path, event: &str) -> Self {
        Self {
            version: 1,
            time_ms: now_ms(),
            project: text::printable(&project.to_string_lossy()),
            event: one_line(event),
            session: None,
            agent: None,
            user: None,
            tool: None,
            decision: Decision::None,
            halted: false,
            hooks: Vec::new(),
            approval: None,
        }
    }

    #[doc(hidden)]
    pub fn of_event(project: &Path, event: &Event, decision: Decision, hooks: Vec<AuditedHook>) -> Self {
        Self {
            session: event.str("session_id").map(one_line),
            tool: event.str("tool_name").map(one_line),
            decision,
            hooks,
            ..Self::new(project, event.name())
        }
    }

    pub(crate) fn of_approval(project: &Path, change: &str, approval: AuditedApproval) -> Self {
        Self { approval: Some(approval), ..Self::new(project, change) }
    }

    pub(crate) fn of_consent(project: &Path, change: &str, id: &str, code: BTreeMap<String, String>) -> Self {
        Self::of_approval(
            project,
            change,
            AuditedApproval { id: one_line(id), native: true, added: None, code },
        )
    }

    pub(crate) fn of_switch(project: &Path, change: &str, id: &str) -> Self {
        let hook = AuditedApproval { id: id.to_owned(), native: false, added: None, code: BTreeMap::new() };
        Self::of_approval(project, change, hook)
    }
}

fn one_line(name: &str) -> String {
    text::excerpt(name, 200).replace('\n', " ")
}
