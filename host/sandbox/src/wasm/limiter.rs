//! Limits on memories and tables, summed over all that a guest has.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use wasmtime::ResourceLimiter;

use super::engine::{MAX_INSTANCES, MAX_MEMORIES, MAX_TABLE_ELEMENTS, MAX_TABLES};

/// A refused `memory.grow` or `table.grow` returns -1, which a guest may handle.
/// The limiter remembers it, to explain whatever comes next.
pub(super) struct Limiter {
    pub memory: Room,
    pub table_elements: Room,
}

/// One holder's part of an amount that several may share. Dropping it gives that part back.
pub(super) struct Room {
    size: usize,
    left: Arc<AtomicUsize>,
    held: usize,
    pub exceeded: bool,
}

impl Limiter {
    pub fn new(memory: Room) -> Self {
        Self { memory, table_elements: Room::new(MAX_TABLE_ELEMENTS) }
    }

    /// Charges what an instance has been given under another limiter, if there is room for that.
    pub fn take_over(&mut self, other: &Self) -> bool {
        other.memory.held <= self.memory.left.load(Ordering::Relaxed)
            && self.memory.hold_only(other.memory.held)
            && self.table_elements.hold_only(other.table_elements.held)
    }
}

impl Room {
    pub fn new(size: usize) -> Self {
        Self { size, left: Arc::new(size.into()), held: 0, exceeded: false }
    }

    /// For another holder.
    pub fn share(&self) -> Self {
        Self { size: self.size, left: self.left.clone(), held: 0, exceeded: false }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether there was room to hold `amount` in the place of what it held.
    pub fn hold_only(&mut self, amount: usize) -> bool {
        self.give_back();
        self.grow(0, amount, None)
    }

    fn give_back(&mut self) {
        self.left.fetch_add(std::mem::take(&mut self.held), Ordering::Relaxed);
    }

    /// The holders take turns, so nothing changes between the look and the charge.
    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> bool {
        let more = desired.saturating_sub(current);
        if more > self.left.load(Ordering::Relaxed) {
            self.exceeded = true;
            return false;
        }
        // Growth past the guest's own maximum fails, and must not be charged.
        let possible = maximum.is_none_or(|maximum| desired <= maximum);
        if possible {
            self.left.fetch_sub(more, Ordering::Relaxed);
            self.held += more;
        }
        possible
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.give_back();
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.memory.grow(current, desired, maximum))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.table_elements.grow(current, desired, maximum))
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        MAX_TABLES as usize
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES as usize
    }
}
