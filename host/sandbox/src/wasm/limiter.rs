//! Limits on memories and tables, summed over all that a guest has.

use wasmtime::ResourceLimiter;

use super::engine::{MAX_INSTANCES, MAX_MEMORIES, MAX_TABLE_ELEMENTS, MAX_TABLES};

/// A refused `memory.grow` or `table.grow` returns -1, which a guest may handle.
/// The limiter remembers it, to explain whatever comes next.
pub(super) struct Limiter {
    pub memory: Room,
    pub table_elements: Room,
}

pub(super) struct Room {
    pub left: usize,
    pub exceeded: bool,
}

impl Limiter {
    pub fn new(memory: usize) -> Self {
        let room = |left| Room { left, exceeded: false };
        Self { memory: room(memory), table_elements: room(MAX_TABLE_ELEMENTS) }
    }
}

impl Room {
    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> bool {
        let Some(left) = self.left.checked_sub(desired.saturating_sub(current)) else {
            self.exceeded = true;
            return false;
        };
        // Growth past the guest's own maximum fails, and must not be charged.
        let possible = maximum.is_none_or(|maximum| desired <= maximum);
        if possible {
            self.left = left;
        }
        possible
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
