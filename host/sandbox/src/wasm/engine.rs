//! The engine's settings, and the limits that are fixed by them.

use nix::sys::resource::{Resource, getrlimit};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, WasmBacktraceDetails};

/// How many of a script's processes may be alive at once.
pub(super) const MAX_ALIVE: u32 = 16;

/// The spare instance, and the one that is being cleared away.
const SPARES: u32 = 2;

pub(super) const MAX_STACK: usize = 2 << 20;
pub(super) const MAX_MEMORIES: u32 = 4;
pub(super) const MAX_TABLES: u32 = 8;
pub(super) const MAX_INSTANCES: u32 = 128;
/// Over all of a guest's tables.
pub(super) const MAX_TABLE_ELEMENTS: usize = 100_000;

/// With less address space than this, memories cannot each be given 4 GiB of it.
const ROOMY: u64 = 512 << 30;

/// With `calls`, it has a pool of instances for that many at once.
pub(super) fn new(calls: Option<u32>) -> wasmtime::Result<Engine> {
    if let Some(calls) = calls.filter(|_| is_roomy()) {
        // The pool needs terabytes of address space, which not every system grants.
        match Engine::new(config().allocation_strategy(pool(calls))) {
            Ok(engine) => return Ok(engine),
            Err(error) => tracing::debug!("no instance pool: {error:#}"),
        }
    }
    Engine::new(&config())
}

/// The compiler's process inherits the limit, and so makes the code that this one expects.
fn is_roomy() -> bool {
    getrlimit(Resource::RLIMIT_AS).is_ok_and(|(soft, _)| soft >= ROOMY)
}

pub(super) fn config() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .max_wasm_stack(MAX_STACK)
        .async_stack_size(MAX_STACK + (1 << 20))
        .wasm_memory64(false)
        .wasm_backtrace_details(WasmBacktraceDetails::Disable)
        .native_unwind_info(false)
        .generate_address_map(false);
    if !is_roomy() {
        // Every access is checked instead, which is slower.
        config.memory_reservation(0).memory_reservation_for_growth(16 << 20).memory_guard_size(64 << 10);
    }
    config
}

fn pool(calls: u32) -> PoolingAllocationConfig {
    // Every call has room for all the processes that it may have, so none waits for another's.
    let instances = calls * MAX_ALIVE + SPARES;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(instances)
        .total_stacks(instances)
        .total_core_instances(instances * MAX_INSTANCES)
        .total_memories(instances.max(calls * MAX_MEMORIES))
        .total_tables(instances * MAX_TABLES)
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_module(MAX_TABLES)
        .table_elements(MAX_TABLE_ELEMENTS)
        .table_keep_resident(64 << 10);
    // Resetting the few pages that a call dirtied is far cheaper than faulting
    // them in again, but only the kernel can say which they are.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(4 << 20);
    }
    pool
}
