//! Configuration files, read as hooks with their scope, plus diagnostics.

mod diagnostic;
mod discover;
mod document;
mod duty;
mod handler;
mod hook;
mod places;
mod plugins;
mod schema;
mod settings;
mod source;

pub use diagnostic::{Diagnostic, Severity};
pub(crate) use diagnostic::{Findings, JsonPath, lossy};
pub(crate) use discover::{Config, Inputs, PermissionRule};
pub use document::{SettingsError, SettingsFile};
pub use duty::Duty;
pub use handler::HookKind;
#[cfg(feature = "net")]
pub(crate) use handler::HttpHook;
pub(crate) use handler::{Body, CommandHook, Handler, McpToolHook, ModelHook, Shell, WasmHook};
pub(crate) use hook::Hook;
pub use places::Folders;
pub(crate) use places::{Environment, Places};
pub use schema::json_schema;
pub(crate) use settings::session_hook;
pub use source::Scope;
pub(crate) use source::{Plugin, Source};
