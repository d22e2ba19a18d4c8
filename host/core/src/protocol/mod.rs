//! Claude Code's hook protocol as data: events in, actions out. No I/O.

mod action;
mod event;
pub mod json;
mod kind;
pub mod origin;
pub mod read;
mod table;
pub mod write;

pub use action::Action;
pub use action::{Decision, ElicitationAnswer};
pub use event::{Event, EventError};
pub use kind::EventKind;
pub use table::{Accepts, ExitTwo, PlainText, Quirks, Runs, Traits};
