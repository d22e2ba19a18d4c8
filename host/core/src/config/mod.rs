//! Configuration files, read as hooks with their scope, plus diagnostics.

mod diagnostic;
mod dialect;
mod discover;
mod document;
mod duty;
pub mod frontmatter;
mod handler;
mod hook;
mod last_good;
mod marketplace;
mod merged;
mod open;
pub mod pages;
mod plugins;
mod schema;
mod settings;
mod source;
mod spelling;

pub use diagnostic::{Diagnostic, Findings, JsonPath, Severity, lossy};
pub use dialect::Dialect;
pub use document::{SettingsError, SettingsFile, parse_with_comments, read_json, with_members};
pub use duty::{BRIDGE, ByAgent, Duty, MANAGED_BRIDGE, is_bridge};
pub use handler::{Body, CommandHook, Handler, HookKind, HttpHook, McpToolHook, ModelHook, Shell, WasmHook};
pub use hook::{FETCHED, Hook, REGISTRY, fetched_file};
pub use merged::{Config, Entry, Gap, Inputs, PermissionRule, Switches, Trust};
pub use open::{open_named_by, read_source};
pub use plugins::{MANIFEST, plugins_at};
pub use schema::json_schema;
pub use settings::session_hook;
pub use source::{Plugin, Scope, Source};
