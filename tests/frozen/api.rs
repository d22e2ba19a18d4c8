//! A program that uses every public item of the crate. Most of what it pins, it pins by compiling.

#![allow(clippy::type_complexity, reason = "signatures are written out in full")]

/// Pins the types of a struct's fields.
macro_rules! fields {
    ($owner:ty { $($field:ident: $kind:ty),* $(,)? }) => {
        $(let _: fn($owner) -> $kind = |owner| owner.$field;)*
    };
}

mod builder;
mod check;
mod dispatch;
mod events;
mod files;
mod model;
mod outcome;
mod traits;
mod trust;

/// Pins a future's output, and that it can be spawned.
fn sendable<T>(future: impl Future<Output = T> + Send) -> impl Future<Output = T> + Send {
    future
}
