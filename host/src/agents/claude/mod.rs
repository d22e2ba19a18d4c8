//! Claude Code: its settings, the bridge in them, and starting it wrapped.

mod account;
pub mod bridge;
pub mod companion;
pub mod install;
pub mod managed;
mod mirror;
mod plugins;
pub mod presence;
pub mod project;
pub mod wrap;

pub use self::account::Account;
pub use self::mirror::Mirror;
pub use self::plugins::as_unwrapped;

/// The version that the tests drive.
pub const TESTED_VERSION: &str = "2.1.358";
