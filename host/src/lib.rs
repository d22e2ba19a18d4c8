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

#[cfg(feature = "cli")]
mod agents;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod dispatch;
#[cfg(feature = "cli")]
mod edit;
#[cfg(feature = "cli")]
mod gate;
mod host;
pub mod model;
mod predict;
mod runner;
#[cfg(feature = "cli")]
mod standalone;
mod user;

pub use hookcell_core::audit::{AuditEntry, AuditedApproval, AuditedHook};
pub use hookcell_core::config::{
    ByAgent, Diagnostic, Duty, HookKind, Scope, SettingsError, SettingsFile, Severity, Trust, json_schema,
};
pub use hookcell_core::grant::{
    Authority, Capabilities, Effect, Grant, Limit, Limits, Origin, PathGlob, ProgramPattern, Refusal,
    Refused, Remedy, Request,
};
pub use hookcell_core::outcome::{BackgroundResult, HookOutput, HookReport, Outcome, Permission};
pub use hookcell_core::places::Folders;
pub use hookcell_core::protocol::{Decision, ElicitationAnswer, Event, EventError, EventKind};
pub use hookcell_core::run::Status;
pub use hookcell_core::trust::wants::Want;
pub use hookcell_core::trust::{Approval, ApprovalError};
pub use hookcell_sandbox::interpreter::Runtime;
pub use hookcell_sandbox::{GuestKind, InspectError, Inspection, compiler_main};

pub use crate::dispatch::{HookId, Progress};
pub use crate::host::{
    BuildError, CheckReport, HookInfo, Host, HostBuilder, Mode, Review, RuntimeError, Selection, SessionHook,
    Terms,
};
pub use crate::runner::{Call, McpCall, Response};
pub use crate::user::Question;

#[doc(hidden)]
#[deprecated(note = "only the `hookcell` command needs this")]
pub fn anchored_rule(rule: &str, folder: &std::path::Path) -> String {
    hookcell_core::select::anchored_rule(rule, folder)
}
