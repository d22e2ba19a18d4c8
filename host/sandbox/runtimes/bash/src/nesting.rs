//! One bound on the depth of every parser that recurses, so that none runs out of stack.

use std::cell::Cell;

const DEEPEST: u32 = 400;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Counts until it is dropped.
pub struct Level(());

/// The error is what the run lacks.
pub fn deeper() -> Result<Level, &'static str> {
    if DEPTH.get() == DEEPEST {
        return Err("nesting so deep");
    }
    DEPTH.set(DEPTH.get() + 1);
    Ok(Level(()))
}

impl Drop for Level {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
    }
}
