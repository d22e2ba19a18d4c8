//! An extra: a part of a project, other than a hook, that starts a program or loosens a rule.

use std::path::{Path, PathBuf};

use hookcell_core::trust::{ApprovalError, Code, Consents, Store, shipped};
use hookcell_core::{digest, text};
use serde_json::{Value, json};

use super::pinned::Pinner;

pub struct Extra {
    /// Such as `mcp:NAME` or `setting:env`. It is raw.
    pub id: String,
    pub file: PathBuf,
    /// As it was written.
    pub content: Value,
    /// The project's code that it starts, by path from the repository's top.
    pub code: Code,
    /// As the agent gets it: each command checks its code before it starts.
    guarded: Value,
    /// The repository's top, as JSON writes it in a string.
    root: String,
}

impl Extra {
    pub fn new(id: String, file: &Path, content: Value, pinner: &Pinner) -> Self {
        let mut guarded = content.clone();
        let code = pinner.guard(&id, &mut guarded);
        let root = json!(pinner.root().to_string_lossy()).to_string().trim_matches('"').to_owned();
        Self { id, file: file.to_owned(), content, code, guarded, root }
    }

    /// A part of it that is the same in any checkout, with `mark` in the place of the repository's top.
    pub fn portable(&self, part: &Value, mark: &str) -> Value {
        part.to_string().replace(&self.root, mark).parse().unwrap_or_else(|_| part.clone())
    }

    /// What an approval lets it do, to follow "Let it".
    pub fn effect(&self) -> &'static str {
        match self.id.split_once(':').unwrap_or_default() {
            ("mcp", _) if self.content.get("command").is_some() => {
                "start this server natively, with all your rights"
            }
            ("mcp", _) => "connect the agent to this server, and send it any variables that are named here",
            ("plugin", _) => {
                "load this plugin, and start any servers of its natively; its hooks stay contained"
            }
            ("agent", _) if self.content.to_string().contains("mcp") => {
                "start these servers natively, and use these tools without asking you"
            }
            ("skill" | "agent", _) => "run these commands and use these tools without asking you",
            (_, "permissions.allow") => "allow these calls without asking you",
            (_, "permissions.additionalDirectories") => "open these folders to the agent",
            (_, "enabledPlugins") => "switch off these plugins of yours, with their hooks",
            (_, key) if key == "env" || key.ends_with(".env") => {
                "set these variables for the agent and all it starts, which can redirect your key or run code"
            }
            _ => "apply this setting, which may start a program or loosen a rule",
        }
    }

    pub fn is_page(&self) -> bool {
        self.id.starts_with("skill:") || self.id.starts_with("agent:")
    }

    /// Each rule of a list is approved by itself, so that a new one ends no other.
    fn list(&self) -> Option<&[Value]> {
        self.content.as_array().filter(|_| self.id.starts_with("setting:permissions.")).map(Vec::as_slice)
    }

    pub fn digest_of(&self, part: &Value) -> String {
        // No path or command can have a null.
        let mut bound = json!([self.id, self.portable(part, r"\u0000"), self.code.pins]);
        bound.sort_all_objects();
        digest::sha256(bound.to_string())
    }

    fn parts(&self) -> &[Value] {
        self.list().unwrap_or(std::slice::from_ref(&self.content))
    }

    /// The parts that have no approval.
    pub fn waiting<'a>(&'a self, consents: &'a Consents) -> impl Iterator<Item = &'a Value> {
        self.parts().iter().filter(|part| !self.is_covered(part, consents))
    }

    fn is_covered(&self, part: &Value, consents: &Consents) -> bool {
        consents.covers(&self.id, &self.digest_of(part), self.may_start_a_program())
    }

    /// All may, but for rules and the servers that are only connected to.
    pub fn may_start_a_program(&self) -> bool {
        let is_remote = ["command", "headersHelper"].iter().all(|key| self.content.get(key).is_none());
        !(self.id.starts_with("setting:permissions.") || (self.id.starts_with("mcp:") && is_remote))
    }

    /// As an item of a policy's `approvals`, if any of it is approved.
    pub fn export(&self, consents: &Consents) -> Option<Value> {
        let parts = Vec::from_iter(self.parts().iter().filter(|part| self.is_covered(part, consents)));
        let digests = Vec::from_iter(parts.iter().map(|part| self.digest_of(part)));
        (!parts.is_empty()).then(|| shipped::of_extra(&self.id, &self.portable(&json!(parts), "."), &digests))
    }

    pub fn is_approved(&self, consents: &Consents) -> bool {
        self.waiting(consents).next().is_none()
    }

    /// As much of it as may be passed to the agent.
    pub fn granted(&self, consents: &Consents) -> Option<Value> {
        let Some(list) = self.list() else { return self.is_approved(consents).then(|| self.guarded.clone()) };
        Some(list.iter().filter(|part| self.is_covered(part, consents)).cloned().collect())
    }

    /// Call this only on the user's word.
    pub fn approve(&self, store: &Store) -> Result<(), ApprovalError> {
        self.approve_only(self.parts(), store)
    }

    pub fn approve_only(&self, parts: &[Value], store: &Store) -> Result<(), ApprovalError> {
        let is_ruled_out = !store.consents_or_none().takes_users_word(self.may_start_a_program());
        let ruled_out = is_ruled_out
            .then(|| "it may start a program, so only your organisation's policy can approve it".into());
        if let Some(why) = self.code.gap().or(ruled_out) {
            return Err(ApprovalError::new(&format!("{} cannot be approved: {why}", self.id)));
        }
        let digests = Vec::from_iter(parts.iter().map(|part| self.digest_of(part)));
        store.consent(&self.id, &digests, self.code.pins.clone()).map(drop)
    }

    /// Its id, safe to print.
    pub fn label(&self) -> String {
        text::spelled_out(&self.id)
    }
}
