//! One call: a fresh store and instance, run to its end or its deadline.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use wasmtime::{Store, UpdateDeadline};
use wasmtime_wasi::p2::pipe::MemoryInputPipe;
use wasmtime_wasi::{I32Exit, WasiCtxBuilder};

use super::filesystem::Filesystem;
use super::guest::Program;
use super::limiter::Limiter;
use super::output::{CHUNK, Capture};
use super::refusals::Refusals;
use super::state::{ComponentState, ModuleState, PLAIN_FAILURE};
use super::{Diverted, Guest, Profile, Refusal, Remedy, Sandbox, failure, typed};
use crate::policy::{Capabilities, Limits};
use crate::protocol::Event;
use crate::protocol::read::Output;

pub(super) const MAX_RANDOM_BYTES: u64 = 1 << 20;

pub(crate) struct Response {
    pub stop: Stop,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub refusals: Vec<Refusal>,
    pub diverted: Option<Diverted>,
    /// A file of the project that was left out of a script's listing.
    pub unlisted: Option<String>,
}

/// How a guest ended.
pub(crate) enum Stop {
    Exited(i32),
    /// A typed guest returned. The error says why its answer is void.
    Answered(Result<Output, String>),
    TimedOut,
    /// It could not go on, for this cause. The remedy would lift the limit that it ran into.
    Trapped(String, Option<Remedy>),
    /// A script's interpreter cannot be had, for this reason.
    NoRuntime(String),
}

impl Sandbox {
    pub async fn call(
        &self,
        guest: &Guest,
        profile: &Arc<Profile>,
        event: &Event,
        timeout: Duration,
    ) -> Response {
        let refusals = Refusals::default();
        let limits = profile.limits.with_room_for(event.json().len());
        let (stdout, stderr) = (Capture::new(limits.output), Capture::new(limits.output));
        let mut wasi = WasiCtxBuilder::new();
        wasi.stdin(MemoryInputPipe::new(event.bytes())).stdout(stdout.clone()).stderr(stderr.clone());
        wasi.args(&profile.args).envs(&profile.env).max_random_size(MAX_RANDOM_BYTES);

        let limiter = Limiter::new(limits.memory);
        let component_state = |wasi, limiter| {
            ComponentState::new(wasi, limiter, profile, event, Filesystem::new(profile, event, &refusals))
        };

        let _slot = self.slots.acquire().await;
        let _ticking = self.ticker.keep_ticking();
        let deadline = Instant::now() + timeout;
        let finish = |result: Result<wasmtime::Result<Stop>, _>, limiter: &Limiter| {
            let mut exceeded = failure::exceeded(limiter, &profile.limits);
            let stop = match result {
                Err(_) => Stop::TimedOut,
                Ok(Ok(stop)) => stop,
                Ok(Err(error)) => match error.downcast_ref::<I32Exit>() {
                    Some(I32Exit(code)) => Stop::Exited(*code),
                    None => failure::explain(&error, exceeded.pop(), &profile.limits),
                },
            };
            Response {
                stop,
                stdout: stdout.take(),
                stderr: stderr.take(),
                refusals: [refusals.take(), exceeded].concat(),
                diverted: None,
                unlisted: None,
            }
        };

        match guest.program() {
            Program::Typed(pre) => {
                let mut store = self.store(component_state(wasi, limiter), &limits);
                let run = async {
                    let hook = pre.instantiate_async(&mut store).await?;
                    let (context, typed_event) = typed::lower(event);
                    let actions =
                        hook.hookcell_hook_handler().call_handle(&mut store, &context, &typed_event).await?;
                    Ok(Stop::Answered(typed::lift(actions, event)))
                };
                finish(timeout_at(deadline, run).await, &store.data().limiter)
            }
            Program::Command(pre) => {
                let mut store = self.store(component_state(wasi, limiter), &limits);
                let run = async {
                    let command = pre.instantiate_async(&mut store).await?;
                    let status = command.wasi_cli_run().call_run(&mut store).await?;
                    Ok(Stop::Exited(status.map_or(PLAIN_FAILURE, |()| 0)))
                };
                finish(timeout_at(deadline, run).await, &store.data().limiter)
            }
            Program::Preview1(pre) => {
                let Capabilities { read, write, transcript, .. } = &profile.granted;
                if !(read.is_empty() && write.is_empty()) || *transcript || profile.granted.reaches_out() {
                    let what = "files, network and programs, which a preview 1 module never gets; build it as a component";
                    refusals.add(Refusal::for_good(what.into()));
                }
                let mut store = self.store(ModuleState { wasi: wasi.build_p1(), limiter }, &limits);
                let run = async {
                    let instance = pre.instantiate_async(&mut store).await?;
                    instance
                        .get_typed_func::<(), ()>(&mut store, "_start")?
                        .call_async(&mut store, ())
                        .await?;
                    Ok(Stop::Exited(0))
                };
                finish(timeout_at(deadline, run).await, &store.data().limiter)
            }
        }
    }

    pub(super) fn store<T: AsMut<Limiter>>(&self, state: T, limits: &Limits) -> Store<T> {
        let mut store = Store::new(&self.engine, state);
        store.limiter(|state| state.as_mut());
        store.set_max_component_handles(limits.handles);
        store.set_hostcall_fuel(limits.output.saturating_add(2 * CHUNK));
        // Tokio's own yield lets it fire timers first, which a bare wake-up would put off.
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        store
    }
}
