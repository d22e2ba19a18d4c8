//! The shell's own standard input.
//!
//! bashkit would take it whole at the start and give every command a copy. Held here, it
//! is read only once a command wants it, and what that command reads is gone.

use std::io::Read;
use std::sync::Mutex;

/// What is left, once any of it has been wanted.
static REST: Mutex<Option<Vec<u8>>> = Mutex::new(None);

/// Consumes as many bytes as `length` picks from what is left.
pub fn take(length: impl FnOnce(&[u8]) -> usize) -> Vec<u8> {
    let mut rest = REST.lock().unwrap();
    let rest = rest.get_or_insert_with(|| {
        let mut bytes = Vec::new();
        // A closed stream is an empty one.
        let _ = std::io::stdin().read_to_end(&mut bytes);
        bytes
    });
    let tail = rest.split_off(length(rest));
    std::mem::replace(rest, tail)
}

/// Consumes everything.
pub fn take_all() -> Vec<u8> {
    take(<[u8]>::len)
}

/// A copy of what is left, unless it is all still with the host.
pub fn buffered() -> Option<Vec<u8>> {
    REST.lock().unwrap().clone()
}

/// Whether everything has been consumed.
pub fn is_exhausted() -> bool {
    REST.lock().unwrap().as_ref().is_some_and(Vec::is_empty)
}
