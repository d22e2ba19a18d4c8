//! What a guest tried and did not get.

use std::io;
use std::mem::discriminant;
use std::sync::{Arc, Mutex};

use hookcell_core::grant::{Refusal, Refused};
use hookcell_core::lock;
use nix::errno::Errno;

/// A guest can be refused any number of times. This many are remembered, and then the first of each other kind.
const MAX_KEPT: usize = 32;

/// What the machine says when it has run out of something, or is broken.
const FAULTS: &[Errno] = &[
    Errno::ENOSPC,
    Errno::EDQUOT,
    Errno::EFBIG,
    Errno::EROFS,
    Errno::EMFILE,
    Errno::ENFILE,
    Errno::ENOMEM,
    Errno::EIO,
];

/// Shared by everything that can refuse during one call.
#[derive(Clone, Default)]
pub struct Refusals(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    list: Vec<Refusal>,
    /// Repeats too.
    count: u64,
}

impl Refusals {
    pub fn add(&self, refusal: Refusal) {
        let mut kept = lock(&self.0);
        kept.count += 1;
        let is_new_kind =
            || kept.list.iter().all(|other| discriminant(&other.what) != discriminant(&refusal.what));
        if !kept.list.contains(&refusal) && (kept.list.len() < MAX_KEPT || is_new_kind()) {
            kept.list.push(refusal);
        }
    }

    /// Runs an operation on files. If it fails through no refusal and no doing of the guest's, that is noted,
    /// since a guest may swallow the error. With `writes`, that covers a folder which is read-only.
    pub fn watch<T>(&self, writes: bool, operation: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let before = lock(&self.0).count;
        operation().inspect_err(|error| {
            let errno = error.raw_os_error().map(Errno::from_raw);
            let is_fault = errno.is_some_and(|errno| FAULTS.contains(&errno))
                || (writes && error.kind() == io::ErrorKind::PermissionDenied);
            if is_fault && lock(&self.0).count == before {
                self.add(Refusal::of(Refused::Fault(format!("a file, by the system: {error}"))));
            }
        })
    }

    pub fn has(&self, test: impl Fn(&Refused) -> bool) -> bool {
        lock(&self.0).list.iter().any(|refusal| test(&refusal.what))
    }

    pub fn withdraw(&self, what: &Refused) {
        lock(&self.0).list.retain(|refusal| refusal.what != *what);
    }

    pub fn take(&self) -> Vec<Refusal> {
        std::mem::take(&mut lock(&self.0).list)
    }
}

/// A refusal of something that the sandbox does not have, or has less of.
pub fn lacking(what: impl Into<String>) -> Refusal {
    Refusal::of(Refused::Feature(what.into()))
}
