//! What the fuzz targets share: the form of an input, and a world to which they are confined.

mod input;
mod world;

pub use self::input::{Input, Parser, pick};
pub use self::world::{World, confine};

/// Panics unless a terminal would only show `text`.
#[track_caller]
pub fn assert_printable(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{text:?}");
}
