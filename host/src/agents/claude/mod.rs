//! Claude Code: its settings, the bridge in them, and starting it wrapped.

mod arguments;
mod bridge;
pub mod install;
pub mod wrap;

pub use self::bridge::WRAPPED;
