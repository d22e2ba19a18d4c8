//! Hooks that the user has switched off. One stays off when it is edited or moved, and
//! the hook that moves up into the place of one that is gone stays on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use similar::TextDiff;

use crate::config::Hook;
use crate::{digest, text};

const MAX_COMPARED: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Disabled {
    /// The hook's id at the time.
    pub id: String,
    file: PathBuf,
    event: String,
    /// Its [`mark`].
    mark: String,
    /// The digests of those of the other hooks that its event had.
    others: Vec<String>,
}

/// What a hook runs, and for which calls.
fn mark(hook: &Hook) -> String {
    format!("{} {}", hook.matcher.pattern(), hook.handler.summary())
}

impl Disabled {
    /// `hooks` are all that the project has.
    pub fn new(hook: &Hook, hooks: &[Arc<Hook>]) -> Self {
        let others = hooks.iter().filter(|other| other.event == hook.event && other.id != hook.id);
        Self {
            id: hook.id.clone(),
            file: hook.source.path.clone(),
            event: hook.event.clone(),
            mark: mark(hook),
            others: others.map(|other| digest::sha256(mark(other))).collect(),
        }
    }

    pub fn covers(&self, hook: &Hook, hooks: &[Arc<Hook>]) -> bool {
        if hook.event != self.event || !hook.source.is_repositorys() {
            return false;
        } else if mark(hook) == self.mark {
            return true;
        }
        let rivals =
            || hooks.iter().filter(|other| other.event == self.event && other.source.is_repositorys());
        let is_new = |other: &&Arc<Hook>| {
            other.source.path == self.file && !self.others.contains(&digest::sha256(mark(other)))
        };
        // Of several new hooks, the edited one is the most like it.
        let likeness = |other: &&Arc<Hook>| {
            let now = mark(other);
            let likeness = TextDiff::from_chars(
                &text::excerpt(&self.mark, MAX_COMPARED),
                &text::excerpt(&now, MAX_COMPARED),
            )
            .ratio();
            ((likeness * 1000.0) as u32, other.id == self.id)
        };
        rivals().all(|other| mark(other) != self.mark)
            && rivals().filter(is_new).max_by_key(likeness).is_some_and(|edited| edited.id == hook.id)
    }

    /// As it stands in another worktree.
    pub fn shared(self, from: &Path, to: &Path) -> Self {
        Self { file: crate::places::rebased(&self.file, from, to), ..self }
    }
}
