//! Claude Code's hook protocol as data: events in, actions out. No I/O.

mod action;
mod event;
pub(crate) mod json;
mod kind;
pub(crate) mod read;
mod table;
pub(crate) mod write;

pub(crate) use action::Action;
pub use action::{Decision, ElicitationAnswer};
pub use event::{Event, EventError};
pub use kind::EventKind;
pub(crate) use table::{Accepts, ExitTwo, PlainText, Quirks, Runs, Traits};
