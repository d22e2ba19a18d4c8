//! What bashkit asks of this runtime, once `bashkit.edits` has been applied to it.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::{flock, system};

/// Random, so that calls which run at once name their temporary files apart.
#[unsafe(no_mangle)]
fn hookcell_process_id() -> u32 {
    static ID: LazyLock<u32> =
        LazyLock::new(|| 100_000 + (RandomState::new().hash_one(0) % 4_000_000) as u32);
    *ID
}

/// A descriptor now stands for this file, or has been closed.
#[unsafe(no_mangle)]
fn hookcell_descriptor(number: i32, path: Option<PathBuf>) {
    flock::note(number, path);
}

/// Seconds east of UTC, and the abbreviation.
#[unsafe(no_mangle)]
fn hookcell_zone_at(zone: Option<&str>, seconds: i64) -> (i32, String) {
    let time = system::zone_at(zone, seconds);
    (time.offset, time.abbreviation)
}
