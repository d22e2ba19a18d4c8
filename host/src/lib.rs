//! A host for coding-agent hooks. It speaks Claude Code's hook protocol, and runs
//! WebAssembly hooks in a sandbox beside the native kinds.
//!
//! Build one [`Host`] for a project, give it each [`Event`], and act on the [`Outcome`]:
//!
//! ```
//! use hookcell::{Event, EventKind, Host, Trust};
//! use serde_json::json;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! hookcell::compiler_main();
//! let host = Host::builder(".", Trust::Untrusted)
//!     .discover(false) // Leave this out to read the user's and the project's files.
//!     .settings(json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
//!         {"type": "command", "if": "Bash(git push *)", "command": "echo not today >&2; exit 2"}
//!     ]}]}}))
//!     .build()?;
//!
//! let event = Event::new(EventKind::PreToolUse)
//!     .with("tool_name", "Bash")
//!     .with("tool_input", json!({"command": "make && git push"}));
//! let outcome = host.dispatch(event).await;
//! assert!(outcome.is_blocked());
//! assert_eq!(outcome.reason(), Some("not today"));
//! # Ok(()) }
//! ```
//!
//! A hook can also be a function, which gets the event without any serialization:
//!
//! ```
//! use hookcell::{Call, Event, EventKind, Host, Response, SessionHook, Trust};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let host = Host::builder(".", Trust::Untrusted).discover(false).build()?;
//! host.add_hook(SessionHook::callback(EventKind::UserPromptSubmit, async |call: Call| {
//!     let prompt = call.event().str("prompt").unwrap_or_default();
//!     Response::pass().update_prompt(prompt.replace("asap", "carefully"))
//! }))?;
//!
//! let outcome = host.dispatch(Event::new(EventKind::UserPromptSubmit).with("prompt", "fix it asap")).await;
//! assert_eq!(outcome.updated_prompt(), Some("fix it carefully"));
//! # Ok(()) }
//! ```
//!
//! # Features
//!
//! - `cli` (default): the `hookcell` binary.
//! - `net` (default): `http` hooks, the model clients, and `wasi:http` for guests.

#![deny(missing_docs)]

#[cfg(not(unix))]
compile_error!("hookcell supports Unix only; on Windows, use WSL");

mod approval;
mod audit;
mod config;
mod digest;
mod files;
mod host;
mod lint;
pub mod model;
#[cfg(feature = "net")]
mod net;
mod outcome;
mod policy;
mod process;
mod programs;
mod protocol;
mod runner;
mod sandbox;
mod script;
mod select;
mod session;
mod shell;
mod text;
mod user;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use crate::approval::{Approval, ApprovalError};
pub use crate::audit::{AuditEntry, AuditedHook};
pub use crate::config::{
    Diagnostic, Duty, Folders, HookKind, Scope, SettingsError, SettingsFile, Severity, json_schema,
};
pub use crate::host::{
    BuildError, CheckReport, HookId, HookInfo, Host, HostBuilder, Mode, Progress, Review, RuntimeError,
    Selection, SessionHook, Terms,
};
pub use crate::outcome::{BackgroundResult, HookOutput, HookReport, Outcome, Permission, Status};
pub use crate::policy::Trust;
pub use crate::protocol::{Decision, ElicitationAnswer, Event, EventError, EventKind};
pub use crate::runner::{Call, McpCall, Response};
pub use crate::sandbox::{GuestKind, InspectError, Inspection, compiler_main};
pub use crate::script::Runtime;
pub use crate::select::anchored_rule;
pub use crate::user::Question;

/// Every lock here guards data that is valid between any two statements, so a
/// panic elsewhere is no reason to stop judging events.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
