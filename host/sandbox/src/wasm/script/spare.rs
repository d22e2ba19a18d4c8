//! Instances that are made before they are needed, and cleared away after their answer has gone.
//!
//! For a short Python script those two take as long as all the rest. A spare has run no script,
//! has been given no event or file, and serves one process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use hookcell_core::lock;
use hookcell_core::protocol::Event;
use tokio::runtime::Handle;
use wasmtime::Store;
use wasmtime_wasi::WasiCtxBuilder;

use super::Runtime;
use crate::view::Filesystem;
use crate::wasm::limiter::{Limiter, Room};
use crate::wasm::runtimes::LinkedRuntime;
use crate::wasm::state::ComponentState;
use crate::wasm::{Cell, Sandbox};

#[derive(Default)]
pub(in crate::wasm) struct Spare {
    ready: Mutex<Option<(Store<ComponentState>, Runtime)>>,
    /// One at a time, so that the pool has room for it and for the instance that it replaces.
    is_being_made: AtomicBool,
}

impl Spare {
    /// If there is one, and `limiter` has room for it. Its store still needs the process's state.
    pub(super) fn take(&self, limiter: &mut Limiter) -> Option<(Store<ComponentState>, Runtime)> {
        lock(&self.ready).take_if(|(store, _)| limiter.take_over(&store.data().limiter))
    }
}

impl Sandbox {
    /// For the store of a process that has ended. All that it held of its call is dropped at once.
    pub(super) fn retire(self: &Arc<Self>, runtime: Arc<LinkedRuntime>, mut store: Store<ComponentState>) {
        let Some(spare) = runtime.spare.clone() else { return };
        if spare.is_being_made.swap(true, Ordering::Acquire) {
            return;
        }
        let (sandbox, cell) = (self.clone(), store.data().cell.clone());
        *store.data_mut() = idle_state(&cell);
        tokio::task::spawn_blocking(move || {
            drop(store);
            if lock(&spare.ready).is_none() {
                let mut store = sandbox.store(idle_state(&cell), &cell, 0);
                let made = Handle::current().block_on(runtime.pre.instantiate_async(&mut store));
                // One that has opened something as it started would find that gone.
                let made = made.ok().filter(|_| store.data().table.is_empty());
                *lock(&spare.ready) = made.map(|instance| (store, instance));
            }
            spare.is_being_made.store(false, Ordering::Release);
        });
    }
}

fn idle_state(cell: &Arc<Cell>) -> ComponentState {
    let event = Event::from_json(r#"{"hook_event_name": "Stop"}"#).expect("this is an event");
    let files = Filesystem::new(&cell.grant, &Arc::default(), false, &event);
    let limiter = Limiter::new(Room::new(usize::MAX));
    ComponentState::new(WasiCtxBuilder::new(), limiter, cell, &event, files, &Arc::default())
}
