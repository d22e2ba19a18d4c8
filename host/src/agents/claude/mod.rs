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
mod wrap;

use anyhow::Result;
use hookcell_core::config::Dialect;

pub use self::account::Account;
pub use self::mirror::Mirror;
pub use self::plugins::as_unwrapped;

use super::translate::Speech;
use super::{About, Agent, Bridged, Change, Holdings, Launch, Wrapped};
use crate::{Event, Host};

pub struct Claude;

impl Agent for Claude {
    fn about(&self) -> &'static About {
        &About {
            name: "claude",
            title: "Claude Code",
            package: "@anthropic-ai/claude-code",
            tested: "2.1.358",
            marks: &[".claude", ".mcp.json", "CLAUDE.md"],
        }
    }

    fn speech(&self) -> Option<&dyn Speech> {
        None
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        None
    }

    fn install(&self) -> Result<Change> {
        install::install()
    }

    fn uninstall(&self) -> Result<Change> {
        install::uninstall()
    }

    fn bridge(&self) -> Result<Bridged> {
        Ok(install::state())
    }

    fn holdings(&self, host: &Host) -> Result<Holdings> {
        let (snapshot, places) = (host.snapshot(), host.places());
        Ok(project::Contents::read(places, &snapshot.policy().config, &Account::read(places))?.held)
    }

    fn wrap(&self, launch: Launch, review: &dyn Fn(&Host) -> Result<()>) -> Result<Wrapped> {
        wrap::wrap(launch, review)
    }
}

/// Whether another agent has found the bridge in Claude Code's settings, and called it with an event of its own.
/// Cursor may, and so does Copilot CLI when it works in the home folder.
pub fn is_anothers(event: &Event) -> bool {
    let has = |field| event.raw(field).is_some();
    has("cursor_version")
        || (has("timestamp") && !has("permission_mode") && std::env::var_os("COPILOT_CLI").is_some())
}
