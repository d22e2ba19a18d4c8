//! The engine's settings, and the limits that are fixed by them.

use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, WasmBacktraceDetails};

/// Calls that may run at once.
pub(super) const SLOTS: u32 = 64;

/// How deep a script's interpreters may start one another.
pub(super) const MAX_NESTING: u32 = 6;
/// Interpreters started by others that may run at once.
pub(super) const SIBLING_SLOTS: u32 = 128;

pub(super) const MAX_STACK: usize = 2 << 20;
pub(super) const MAX_MEMORIES: u32 = 4;
pub(super) const MAX_TABLES: u32 = 8;
pub(super) const MAX_INSTANCES: u32 = 128;
/// Over all of a guest's tables.
pub(super) const MAX_TABLE_ELEMENTS: usize = 100_000;

pub(super) fn new(pooled: bool) -> wasmtime::Result<Engine> {
    if pooled {
        // The pool needs a terabyte of address space, which not every system grants.
        match Engine::new(config().allocation_strategy(pool())) {
            Ok(engine) => return Ok(engine),
            Err(error) => tracing::debug!("no instance pool: {error:#}"),
        }
    }
    Engine::new(&config())
}

fn config() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .max_wasm_stack(MAX_STACK)
        .async_stack_size(MAX_STACK + (1 << 20))
        .wasm_memory64(false)
        .wasm_backtrace_details(WasmBacktraceDetails::Disable)
        .native_unwind_info(false)
        .generate_address_map(false);
    config
}

fn pool() -> PoolingAllocationConfig {
    const INSTANCES: u32 = SLOTS + SIBLING_SLOTS;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(INSTANCES)
        .total_stacks(INSTANCES)
        .total_core_instances(INSTANCES * MAX_INSTANCES)
        .total_memories(SLOTS * MAX_MEMORIES + SIBLING_SLOTS)
        .total_tables(INSTANCES * MAX_TABLES)
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_module(MAX_TABLES)
        .table_elements(MAX_TABLE_ELEMENTS)
        .table_keep_resident(64 << 10);
    // Resetting the few pages that a call dirtied is far cheaper than faulting
    // them in again, but only the kernel can say which they are.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(16 << 20);
    }
    pool
}
