//! Turns at a `once` hook. A claim is a lock, so it ends with the process that holds it.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use super::{Sessions, session_of};
use crate::config::Hook;
use crate::lock;
use crate::protocol::Event;

pub enum Turn<'a> {
    /// The hook has succeeded in this session.
    Over,
    /// Another call is running it.
    Taken,
    Yours(Claim<'a>),
}

/// The right to run a `once` hook. Dropping it without [`Claim::fulfil`] hands it on.
pub struct Claim<'a> {
    sessions: &'a Sessions,
    session: &'a str,
    hook: String,
    /// Keeps out other processes.
    lock: Option<(PathBuf, File)>,
}

impl Sessions {
    /// A repository's copy of the user's hook has a turn of its own, and so cannot use up theirs.
    pub fn claim<'a>(&'a self, event: &'a Event, hook: &Hook) -> Turn<'a> {
        let (session, identity) = (session_of(event), hook.identity());
        let hook = &if hook.source.untrusted { format!("untrusted-{identity}") } else { identity.to_owned() };
        let is_done = || {
            self.store
                .update_existing(session, |state| state.done.contains(hook) || state.done.contains(identity))
                == Some(true)
        };
        if is_done() {
            return Turn::Over;
        } else if !lock(&self.claims).insert((session.to_owned(), hook.to_owned())) {
            return Turn::Taken;
        }
        // Where no lock can be had, running the hook twice is better than not at all.
        let claim =
            Claim { sessions: self, session, hook: hook.clone(), lock: self.store.lock_file(session, hook) };
        match claim.lock.as_ref().map(|(_, file)| file.try_lock()) {
            Some(Err(TryLockError::WouldBlock)) => Turn::Taken,
            _ if is_done() => Turn::Over,
            _ => Turn::Yours(claim),
        }
    }
}

impl Claim<'_> {
    pub fn fulfil(self) {
        self.sessions.store.update(self.session, |state| state.done.insert(self.hook.to_owned()));
        if let Some((path, _)) = &self.lock {
            // Whoever locks the next file of this name finds the hook done.
            let _ = std::fs::remove_file(path);
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        lock(&self.sessions.claims).remove(&(self.session.to_owned(), self.hook.to_owned()));
    }
}
