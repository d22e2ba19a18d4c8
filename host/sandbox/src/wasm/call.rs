//! One call: a fresh store and instance, run to its end or its deadline.

use std::sync::Arc;
use std::time::Duration;

use hookcell_core::grant::Limit;
use hookcell_core::protocol::Event;
use hookcell_core::run::{End, Run};
use tokio::time::{Instant, timeout, timeout_at};
use wasmtime::{Store, UpdateDeadline};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;

use super::guest::Linked;
use super::limiter::{Limiter, Room};
use super::output::Capture;
use super::preview1::ModuleState;
use super::state::{ComponentState, PLAIN_FAILURE};
use super::{Cell, Guest, Lane, Program, Sandbox, failure, typed};
use crate::programs::Errands;
use crate::refusals::lacking;
use crate::view::{CHUNK, Filesystem};

pub(super) const MAX_RANDOM_BYTES: u64 = 1 << 20;

/// What differs between the calls of one cell.
pub struct Call {
    pub event: Event,
    pub lane: Lane,
    /// How long it may run. That is the grant's time, unless the event has less.
    pub timeout: Duration,
    /// When it must be over, waiting included.
    pub deadline: Option<Instant>,
    /// One more variable.
    pub variable: Option<(String, String)>,
}

impl Call {
    /// The grant's memory and output, in bytes. Each has room on top to hold the event and to send
    /// it back rewritten, so that padding an event never gets it past a guard.
    pub(super) fn room(&self, cell: &Cell) -> (usize, usize) {
        let (limits, event) = (cell.grant.limits, self.event.json().len());
        (
            limits.count(Limit::MemoryMb).saturating_add(6 * event),
            limits.count(Limit::OutputKb).saturating_add(2 * event),
        )
    }
}

impl Sandbox {
    pub async fn call(self: &Arc<Self>, cell: &Arc<Cell>, mut call: Call) -> Run {
        let (sandbox, cell, lane) = (self.clone(), cell.clone(), call.lane);
        let run = async move {
            let mut slot = std::pin::pin!(sandbox.slots[lane as usize].acquire());
            let _slot = match call.deadline {
                Some(deadline) => match timeout_at(deadline, &mut slot).await {
                    Ok(slot) => slot,
                    Err(_) => {
                        return End::Skipped("too many hooks are running for it to start in time".into())
                            .into();
                    }
                },
                None => slot.await,
            };
            if let Some(deadline) = call.deadline {
                call.timeout = call.timeout.min(deadline - Instant::now());
            }
            let _ticking = sandbox.ticker.keep_ticking();
            match &cell.program {
                Program::Wasm { guest, args, .. } => sandbox.call_guest(&cell, guest, args, &call).await,
                Program::Script { launch, .. } => Box::pin(sandbox.call_script(&cell, launch, &call)).await,
            }
        };
        lane.run(run).await.unwrap_or_else(|| End::Failed("running it caused a panic".into()).into())
    }

    async fn call_guest(&self, cell: &Arc<Cell>, guest: &Guest, args: &[String], call: &Call) -> Run {
        let (event, (memory, output)) = (&call.event, call.room(cell));
        let files = Filesystem::new(&cell.grant, &cell.files, false, event);
        let (refusals, limiter) = (files.refusals.clone(), Limiter::new(Room::new(memory)));
        let errands = Arc::<Errands>::default();
        let (stdout, stderr) = (Capture::new(output), Capture::new(output));
        let mut wasi = WasiCtxBuilder::new();
        wasi.stdin(MemoryInputPipe::new(event.bytes())).stdout(stdout.clone()).stderr(stderr.clone());
        wasi.args(args).envs(&cell.env).max_random_size(MAX_RANDOM_BYTES);

        let finish = |result: Result<_, _>, limiter: &Limiter| {
            let result = result.unwrap_or(Ok(End::TimedOut(call.timeout)));
            let run = failure::ended(result, limiter, cell.grant.limits, &refusals);
            Run {
                refusals: refusals.take(),
                jailed: errands.has_used_jail(),
                ..run.with_output(&stdout.take(), &stderr.take())
            }
        };
        match guest.linked() {
            Linked::Typed(pre) => {
                let mut store = self.store(
                    ComponentState::new(wasi, limiter, cell, event, files, &errands),
                    cell,
                    output,
                );
                let run = async {
                    let hook = pre.instantiate_async(&mut store).await?;
                    let (context, typed_event) = typed::lower(event);
                    let actions =
                        hook.hookcell_hook_handler().call_handle(&mut store, &context, &typed_event).await?;
                    Ok(End::Answered(typed::lift(actions, event)))
                };
                finish(timeout(call.timeout, run).await, &store.data().limiter)
            }
            Linked::Command(pre) => {
                let mut store = self.store(
                    ComponentState::new(wasi, limiter, cell, event, files, &errands),
                    cell,
                    output,
                );
                let run = async {
                    let command = pre.instantiate_async(&mut store).await?;
                    let status = command.wasi_cli_run().call_run(&mut store).await?;
                    Ok(End::Exited(status.map_or(PLAIN_FAILURE, |()| 0)))
                };
                finish(timeout(call.timeout, run).await, &store.data().limiter)
            }
            Linked::Preview1(pre) => {
                if cell.grant.capabilities.reaches_out() {
                    let never = "a preview 1 module never gets; build it as a component";
                    refusals.add(lacking("network and programs").which(never));
                }
                let host = ComponentState::new(WasiCtxBuilder::new(), limiter, cell, event, files, &errands);
                let mut store = self.store(ModuleState::new(wasi, host), cell, output);
                let run = async {
                    let instance = pre.instantiate_async(&mut store).await?;
                    instance
                        .get_typed_func::<(), ()>(&mut store, "_start")?
                        .call_async(&mut store, ())
                        .await?;
                    Ok(End::Exited(0))
                };
                finish(timeout(call.timeout, run).await, &store.data().host.limiter)
            }
        }
    }

    pub(super) fn store<T: AsMut<Limiter>>(&self, state: T, cell: &Cell, passed: usize) -> Store<T> {
        let mut store = Store::new(&self.engine, state);
        store.limiter(|state| state.as_mut());
        bound(&mut store, cell, passed);
        // Tokio's own yield lets it fire timers first, which a bare wake-up would put off.
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        store
    }
}

/// `passed` is the most that the guest may hand to the host at once, in bytes.
pub(super) fn bound<T>(store: &mut Store<T>, cell: &Cell, passed: usize) {
    store.set_max_component_handles(cell.grant.limits.count(Limit::Handles));
    store.set_hostcall_fuel(passed.saturating_add(2 * CHUNK));
    store.set_epoch_deadline(1);
}
