//! What each hook did, and the JSON report.

use std::time::Duration;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use super::Outcome;
use crate::audit::{AuditedHook, Provenance};
use crate::config::{HookKind, Scope};
use crate::grant::Refusal;
use crate::protocol::Decision;
use crate::run::Status;
use crate::text;

/// How many refusals and private writes the audit log keeps for one hook.
const MAX_AUDITED: usize = 8;

/// What one hook did.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct HookReport {
    /// Such as `project:PreToolUse:2`, the project's second hook for that event.
    pub id: String,
    /// Its kind.
    pub kind: HookKind,
    /// Where it was configured.
    pub scope: Scope,
    /// Whether it ran in the sandbox.
    pub sandboxed: bool,
    /// Whether it ran a program in the jail.
    pub jailed: bool,
    /// Whether it ran as the user's own choice, rather than under the ceiling.
    pub trusted: bool,
    /// Whether it goes on in the background.
    pub background: bool,
    /// How it ended.
    pub status: Status,
    /// Whether its run was void: it was skipped for want of something, failed, timed out,
    /// or was refused something that it needed.
    pub void: bool,
    /// Why it failed or was skipped.
    pub error: Option<String>,
    /// Its exit code, if it exited.
    pub exit_code: Option<i32>,
    /// What it printed, raw: not safe for a terminal or a model.
    pub stdout: String,
    /// Likewise.
    pub stderr: String,
    /// How long it took, loading included.
    #[serde(rename = "duration_ms", serialize_with = "crate::grant::millis")]
    pub duration: Duration,
    /// Each access that it was refused, with the line that would allow it.
    pub denied: Vec<String>,
    /// The same, as types.
    pub refusals: Vec<Refusal>,
    /// The effects that its answer needed and it did not have.
    pub dropped_effects: Vec<String>,
    /// The first paths that a sandboxed script wrote or deleted without a grant, and so only in its `layer`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub private_writes: Vec<String>,
    /// If there are any, the folder that mirrors `/` and holds what it wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub provenance: Option<Box<Provenance>>,
}

impl HookReport {
    pub(super) fn new(id: &str, kind: HookKind, scope: Scope, status: Status) -> Self {
        Self {
            id: id.to_owned(),
            kind,
            scope,
            sandboxed: false,
            jailed: false,
            trusted: false,
            background: false,
            status,
            void: false,
            error: None,
            exit_code: None,
            stdout: String::new(),
            stderr: String::new(),
            duration: Duration::ZERO,
            denied: Vec::new(),
            refusals: Vec::new(),
            dropped_effects: Vec::new(),
            private_writes: Vec::new(),
            layer: None,
            provenance: None,
        }
    }

    /// An error up to where it may quote a hook, a server or a model. A skipped hook has said nothing.
    fn own_words<'a>(&self, error: &'a str) -> &'a str {
        let marks: &[_] = if self.status == Status::Skipped { &["\n"] } else { &["\n", ": ", "`"] };
        &error[..marks.iter().filter_map(|mark| error.find(mark)).min().unwrap_or(error.len())]
    }

    /// Only what was refused is kept, since the rest may repeat a program's arguments.
    #[doc(hidden)]
    pub fn audited(&self) -> AuditedHook {
        let refusals = self.refusals.iter().take(MAX_AUDITED);
        let mode = match (self.status, self.sandboxed, self.trusted) {
            (Status::Skipped, ..) => "skipped",
            (_, true, true) => "sandboxed",
            (_, true, false) => "confined",
            (_, false, _) => "native",
        };
        let provenance = self.provenance.as_deref();
        AuditedHook {
            id: self.id.clone(),
            kind: Some(self.kind.to_string()),
            mode: Some(mode.to_owned()),
            authority: provenance.map(|known| format!("{:?}", known.authority).to_lowercase()),
            digest: provenance.map(|known| known.digest.clone()),
            code: provenance.map(|known| known.code.clone()).unwrap_or_default(),
            status: self.status,
            error: self.error.as_deref().map(|error| text::excerpt(self.own_words(error), 300)),
            void: self.void,
            jailed: self.jailed,
            duration_ms: self.duration.as_micros() as f64 / 1000.0,
            denied: refusals.map(|refusal| text::excerpt(&refusal.what.to_string(), 200)).collect(),
            dropped_effects: self.dropped_effects.clone(),
            private_writes: self
                .private_writes
                .iter()
                .take(MAX_AUDITED)
                .map(|path| text::excerpt(path, 400))
                .collect(),
            layer: self.layer.clone(),
        }
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut report = serializer.serialize_map(None)?;
        macro_rules! entries {
            ($($key:literal: $value:expr,)*) => { $(report.serialize_entry($key, &$value)?;)* };
        }
        // A refusal is about no input, and the input may be large.
        let decided_input = matches!(self.decision(), Decision::Allow | Decision::Ask | Decision::Defer)
            .then(|| {
                self.updated_input()
                    .map(ToString::to_string)
                    .or_else(|| Some(self.event.raw("tool_input")?.into_owned()))
            })
            .flatten()
            .and_then(|text| RawValue::from_string(text).ok());
        entries! {
            "event": self.event.name(),
            "decision": self.decision(),
            "blocked": self.is_blocked(),
            "reason": self.reason(),
            "updated_input": self.updated_input(),
            "decided_input": decided_input,
            "updated_permissions": Vec::from_iter(self.updated_permissions()),
            "interrupt": self.interrupts(),
            "continue": !self.halts(),
            "stop_reason": self.stop_reason(),
            "additional_context": Vec::from_iter(self.additional_context()),
            "system_messages": Vec::from_iter(self.system_messages()),
            "terminal_sequences": Vec::from_iter(self.terminal_sequences()),
            "updated_output": self.updated_output(),
            "classifier_context": Vec::from_iter(self.classifier_context()),
            "retry": self.retry(),
            "updated_prompt": self.updated_prompt(),
            "suppress_original_prompt": self.suppresses_original_prompt(),
            "initial_user_message": self.initial_user_message(),
            "session_title": self.session_title(),
            "watch_paths": self.watch_paths(),
            "reload_skills": self.reloads_skills(),
            "elicitation": self.elicitation(),
            "worktree_path": self.worktree_path(),
            "compact_instructions": Vec::from_iter(self.compact_instructions()),
            "display_content": self.display_content(),
            "exports": Vec::from_iter(self.exports()),
            "warnings": self.warnings,
            "notices": self.notices,
            "hooks": self.hooks,
        }
        report.end()
    }
}
