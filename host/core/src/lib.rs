//! The part of hookcell that decides: which hooks an event is for, what each may do, and what
//! their answers come to. It has no async runtime and no WebAssembly, and starts no process.
//!
//! Programs depend on `hookcell`, which exports the stable parts. All else here may change.
//!
//! Each module uses only those above it in this list:
//!
//! | Module | Job |
//! |---|---|
//! | [`os`], [`text`], [`digest`], [`files`], [`repository`] | Plumbing |
//! | [`lists`], [`organisation`] | The names of protected files, and the policy that adds to them |
//! | [`places`] | The folders that hookcell works with |
//! | [`protocol`] | Events, answers, and the one table of events |
//! | [`bash`], [`select`] | Command lines, matchers and rules |
//! | [`grant`], [`run`] | The plain types that go to a sandbox, and that come back from it |
//! | [`config`], [`lint`] | Files become hooks, with diagnostics |
//! | [`audit`] | The log of decisions and approvals |
//! | [`trust`] | The ceiling, approvals, code pins, and [`trust::decide`] |
//! | [`outcome`] | Runs are validated, found sound or void, clipped and folded |
//! | [`session`] | What is remembered between events |

#[cfg(not(unix))]
compile_error!("hookcell supports Unix only; on Windows, use WSL");

pub mod audit;
pub mod bash;
pub mod config;
pub mod digest;
pub mod files;
pub mod grant;
pub mod lint;
pub mod lists;
pub mod organisation;
pub mod os;
pub mod outcome;
pub mod places;
pub mod protocol;
pub mod repository;
pub mod run;
pub mod select;
pub mod session;
pub mod text;
pub mod trust;

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// The size of the largest component, module or other file of code.
pub const MAX_CODE_BYTES: u64 = 64 << 20;

/// Every lock in hookcell guards data that is valid between any two statements, so a
/// panic elsewhere is no reason to stop judging events.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Fills `cell` on first use. A failure is not remembered, since its cause may pass.
pub fn get_or_try_init<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

/// The same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
