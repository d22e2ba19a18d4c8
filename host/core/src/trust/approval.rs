//! What the user has approved: one hook at a time, bound to the project's real path,
//! the hook's definition and the bytes of its code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ceiling;
use super::code::{Code, UNPINNED};
use crate::audit::AuditedApproval;
use crate::config::Hook;
use crate::digest;
use crate::grant::Request;
use crate::lists::LOCAL_SETTINGS;
use crate::places::rebased;

/// One approved hook, as it was when it was approved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// The hook's id at the time. An approval outlasts a change of position.
    pub id: String,
    /// The file that holds the hook.
    pub file: PathBuf,
    /// The name of its event.
    pub event: String,
    /// Its group's matcher.
    pub matcher: String,
    /// Its entry, as written.
    pub definition: Value,
    /// The SHA-256 of each file of its code, by path.
    pub code: BTreeMap<String, String>,
    /// For a hook that was approved to stay in the sandbox, the `capabilities` and `limits` that
    /// it gets beyond those in its entry. [`added`](Self::added) has them as a type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Value>,
    /// Files that the user named as its code, beyond those that its text shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub named_code: Vec<PathBuf>,
    /// Whether the programs in its entry's own `exec` are withheld, as only a plain approval gives those.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) withholds_exec: bool,
    /// Whether it gives only what it adds, and leaves all that its entry asks for under the ceiling.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) only_added: bool,
    /// The SHA-256 of each value in the `env` of its file. The first release bound none, and so gives none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) variables: Option<BTreeMap<String, String>>,
    /// The versions of the hook that were approved before this one, newest first. They still hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) earlier: Vec<Approval>,
    /// As [`Code::beside`], for a native hook.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) beside: BTreeSet<String>,
    #[serde(default)]
    pub(super) given: Given,
}

/// When an approval was given, in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Given {
    AtMs(u64),
    /// The first release noted no time, so its store's last change stands in.
    ByMs(u64),
}

impl Default for Given {
    fn default() -> Self {
        Self::ByMs(0)
    }
}

impl Approval {
    /// What it adds to the hook's own request, if it is for the sandbox. Grants that cannot be read add nothing.
    pub fn added(&self) -> Option<Request> {
        self.sandbox.as_ref().map(|grants| Request::deserialize(grants).unwrap_or_default())
    }

    /// What it gave the hook as that was written then.
    #[doc(hidden)]
    pub fn request_then(&self) -> Request {
        let asked = serde_json::json!({"capabilities": self.definition["capabilities"]});
        self.amend(Request::deserialize(asked).unwrap_or_default())
    }

    /// All that it gives a contained hook whose entry makes this `request`.
    pub(super) fn amend(&self, mut request: Request) -> Request {
        if self.withholds_exec {
            request.capabilities.exec.clear();
        }
        if self.only_added {
            request = ceiling::lower(request);
            // Above the ceiling, its globs would match secrets.
            request.capabilities.read.retain(|_| self.is_only_the_jail());
        }
        request.add(&self.added().unwrap_or_default());
        request
    }

    /// Whether it leaves its hook under the ceiling, but for the jail.
    #[doc(hidden)]
    pub fn is_only_the_jail(&self) -> bool {
        self.only_added && self.added() == Some(Request::jail())
    }

    /// Itself, and the earlier versions.
    pub(super) fn versions(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.earlier)
    }

    /// Whether some version is for the hook as it is now written.
    pub(super) fn has_version_for(&self, hook: &Hook) -> bool {
        self.versions().any(|version| version.defines(hook))
    }

    /// The versions that hold in another worktree too, with their paths there: the new ones that run no native code.
    pub(super) fn shared(&self, from: &Path, to: &Path) -> Option<Self> {
        let is_shared = |version: &&Self| version.variables.is_some() && !version.runs_native_code();
        // All worktrees read the local settings of the main checkout.
        let moved = |path: &Path| {
            if path.ends_with(LOCAL_SETTINGS) { path.to_owned() } else { rebased(path, from, to) }
        };
        let mut versions = self.versions().filter(is_shared).map(|version| version.moved(moved));
        let newest = versions.next()?;
        Some(Self { earlier: versions.collect(), ..newest })
    }

    /// This one version, with other paths.
    pub(super) fn moved(&self, to: impl Fn(&Path) -> PathBuf) -> Self {
        let name = |path: &String| to(path.as_ref()).display().to_string();
        Self {
            file: to(&self.file),
            code: self.code.iter().map(|(path, pin)| (name(path), pin.clone())).collect(),
            named_code: self.named_code.iter().map(|path| to(path)).collect(),
            beside: self.beside.iter().map(name).collect(),
            earlier: Vec::new(),
            ..self.clone()
        }
    }

    /// Whether it lets its hook, or a program of its hook's, out of the sandbox.
    pub(super) fn runs_native_code(&self) -> bool {
        self.is_native() || !self.request_then().capabilities.exec.is_empty()
    }

    /// Whether it lets its hook out of the sandbox.
    pub(super) fn is_native(&self) -> bool {
        self.sandbox.is_none() && self.definition["type"] != "wasm" && self.definition["sandbox"] != true
    }

    /// The entry itself is left out, since it may hold a token.
    pub(super) fn audited(&self) -> AuditedApproval {
        AuditedApproval {
            id: self.id.clone(),
            native: self.is_native(),
            added: self.sandbox.clone(),
            code: self.code.clone(),
        }
    }

    /// The code as it was.
    pub(super) fn as_code(&self) -> Code {
        Code { pins: self.code.clone(), beside: self.beside.clone(), from_project: !self.code.is_empty() }
    }

    /// Whether this is for the hook as it is now written, whatever its code.
    #[doc(hidden)]
    pub fn defines(&self, hook: &Hook) -> bool {
        self.file == hook.source.path
            && self.event == hook.event
            && self.matcher == hook.matcher.pattern()
            && self.definition == hook.definition
    }

    /// The approval that has a version for `hook`, or else the one that was for the hook in its place.
    pub(super) fn nearest<'a>(approvals: &'a [Self], hook: &Hook, others: &[Arc<Hook>]) -> Option<&'a Self> {
        let orphaned = |approval: &&Self| {
            approval.id == hook.id && !others.iter().any(|other| approval.has_version_for(other))
        };
        approvals
            .iter()
            .find(|approval| approval.has_version_for(hook))
            .or_else(|| approvals.iter().find(orphaned))
    }

    /// The version that holds for a hook with this code, or else the newest that is for its entry.
    pub(super) fn best<'a>(
        versions: impl Iterator<Item = &'a Self>,
        hook: &Hook,
        code: &Code,
    ) -> Option<&'a Self> {
        let versions = Vec::from_iter(versions.filter(|version| version.defines(hook)));
        let holds = |version: &&&Self| versions.len() == 1 || version.changes(hook, code).is_empty();
        versions.iter().find(holds).or(versions.first()).copied()
    }

    /// Whether it is for the hook that now has this id, or else was given under it.
    pub(super) fn goes_by(&self, id: &str, hooks: &[Arc<Hook>]) -> bool {
        let mut present = hooks.iter().filter(|hook| self.has_version_for(hook)).peekable();
        if present.peek().is_some() { present.any(|hook| hook.id == id) } else { self.id == id }
    }

    /// How a hook and its code differ from what was approved, in words. With no difference, the approval holds.
    #[doc(hidden)]
    pub fn changes(&self, hook: &Hook, code: &Code) -> Vec<String> {
        let mut changes = Vec::new();
        if !self.defines(hook) {
            let before = fields(&self.definition, [&self.matcher, &self.event, &self.file.to_string_lossy()]);
            let now = fields(
                &hook.definition,
                [hook.matcher.pattern(), &hook.event, &hook.source.path.to_string_lossy()],
            );
            let show = |value: Option<&Value>| value.map_or("not set".to_owned(), Value::to_string);
            for key in BTreeSet::from_iter(before.keys().chain(now.keys())) {
                if before.get(key) != now.get(key) {
                    changes.push(format!(
                        "{key} was {}, and is now {}",
                        show(before.get(key)),
                        show(now.get(key))
                    ));
                }
            }
        }
        if let Some(before) = &self.variables {
            let now = digests_of_variables(hook);
            let names = BTreeSet::from_iter(before.keys().chain(now.keys()));
            let changed = names.into_iter().filter(|name| before.get(*name) != now.get(*name));
            changes
                .extend(changed.map(|name| format!("the variable {name} in its file's `env` has changed")));
        }
        // The jail runs any installed package in any case, and a fresh checkout has none yet.
        let counts = |path: &String| !(path.contains("/node_modules/") && self.is_only_the_jail());
        for (path, digest) in code.pins.iter().filter(|(path, _)| counts(path)) {
            match self.code.get(path) {
                Some(approved) if approved == digest => {}
                _ if digest.starts_with(UNPINNED) => changes.push(format!("{path} {digest}")),
                Some(_) => changes.push(format!("the code in {path} has changed")),
                None => changes.push(format!("the code in {path} is new")),
            }
        }
        let gone = self.code.keys().filter(|path| !code.pins.contains_key(*path) && counts(path));
        changes.extend(gone.map(|path| format!("the code in {path} is gone")));
        // The sandbox loads only pinned code, whatever lies beside it.
        if self.is_native() {
            let new = code.beside.difference(&self.beside);
            changes.extend(new.map(|path| format!("{path} is new, and could stand in for a package")));
        }
        changes
    }
}

pub(super) fn digests_of_variables(hook: &Hook) -> BTreeMap<String, String> {
    hook.variables.iter().map(|(name, value)| (name.clone(), digest::sha256(value))).collect()
}

/// An entry's fields and its place, each by the name that a message gives it.
fn fields(definition: &Value, [matcher, event, file]: [&str; 3]) -> BTreeMap<String, Value> {
    let members = definition.as_object().into_iter().flatten();
    let mut fields: BTreeMap<_, _> =
        members.map(|(key, value)| (format!("`{key}`"), value.clone())).collect();
    for (name, value) in [("the matcher", matcher), ("the event", event), ("the file", file)] {
        fields.insert(name.to_owned(), value.into());
    }
    fields
}
