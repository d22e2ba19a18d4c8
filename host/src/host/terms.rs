//! The terms of an approval.

use std::path::{Path, PathBuf};

use hookcell_core::config::Hook;
use hookcell_core::grant::{ProgramPattern, Request};
use hookcell_core::lists::Names;
use hookcell_core::trust::ApprovalError;
use hookcell_core::{files, text};
use serde_json::{Value, json};

use crate::predict::Needs;

/// What to approve hooks for, from [`Host::review_with`](crate::Host::review_with). The default keeps to a hook's earlier
/// approval or, with none, to its entry: native unless that is `wasm` or says `"sandbox": true`.
///
/// Terms that keep a hook in the sandbox run no native code but for an `exec` grant that
/// they spell out. They leave out the kinds that cannot be contained.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Terms {
    pub(super) native: bool,
    needed: bool,
    allowed: Vec<Value>,
    named: Option<Request>,
    pub(super) code: Vec<PathBuf>,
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

    /// As [`allow`](Self::allow), with a type.
    pub fn grant(self, request: &Request) -> Self {
        self.allow(json!(request))
    }

    /// Keeps it in the sandbox, and lets it run programs in the jail and rewrite the edited file.
    pub fn jailed(self) -> Self {
        self.only(&Request::jail())
    }

    /// Keeps it in the sandbox, with `request`. Unless other terms say so, it gets none of what its entry
    /// asks for, and changed code gets nothing that was granted before.
    pub fn only(mut self, request: &Request) -> Self {
        self.named.get_or_insert_default().add(request);
        self
    }

    /// Counts this file as its code too, for a script that finds its parts as it runs.
    /// It keeps the hook in the sandbox, unless the terms are [`native`](Self::native).
    pub fn code(mut self, path: impl AsRef<Path>) -> Self {
        self.code
            .push(files::normalize(&std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().to_owned())));
        self
    }

    /// Whether they keep a hook in the sandbox.
    pub(super) fn contains(&self) -> bool {
        self.needed
            || !self.allowed.is_empty()
            || self.named.is_some()
            || (!self.code.is_empty() && !self.native)
    }

    /// Whether they give only what they name.
    pub(super) fn is_exact(&self) -> bool {
        self.named.is_some() && !self.needed && self.allowed.is_empty()
    }

    /// What they add to the request of a hook that stays in the sandbox.
    pub(super) fn added(
        &self,
        hook: &Hook,
        needs: Option<&Needs>,
        names: &Names,
    ) -> Result<Request, ApprovalError> {
        let mut added = self.named.clone().unwrap_or_default();
        if self.needed {
            // The jail serves these.
            added.capabilities.exec.extend(
                hook.handler.request().capabilities.exec.into_iter().filter(ProgramPattern::is_git_read),
            );
            needs.inspect(|needs| added.add(&needs.capabilities.clone().into()));
        }
        for grants in &self.allowed {
            added.add(&request(grants)?);
        }
        if let Some(glob) = added.capabilities.write.iter().find(|glob| glob.is_never_writable(names)) {
            let glob = text::quoted(glob.as_str());
            return Err(ApprovalError::new(&format!(
                "no hook may write {glob}, since an agent, git, an editor or a shell loads it, or a policy says so; nothing was approved"
            )));
        }
        Ok(added)
    }
}

pub(super) fn request(grants: &Value) -> Result<Request, ApprovalError> {
    serde_path_to_error::deserialize(grants)
        .map_err(|cause| ApprovalError::new(&format!("these are not valid grants: {cause}")))
}
