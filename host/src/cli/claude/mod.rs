//! Working inside Claude Code.

mod arguments;
mod bridge;
pub mod install;
pub mod wrap;

pub use self::bridge::WRAPPED;

/// The agents that hookcell can register with.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Agent {
    /// Claude Code
    Claude,
}
