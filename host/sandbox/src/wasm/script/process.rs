//! One interpreter instance, from its start to its end.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::{BoxFuture, FutureExt};
use hookcell_core::grant::{Refusal, Refused, Remedy};
use hookcell_core::run::{End, Run};
use hookcell_core::text;
use wasmtime::Store;
use wasmtime_wasi::WasiCtxBuilder;

use super::hookcell::runtime::system::Error;
use super::input::Input;
use super::output::Printed;
use super::real::Handover;
use super::start::ABORTED;
use super::zones::Zones;
use super::{Command, Family, RuntimePre};
use crate::interpreter::Runtime;
use crate::refusals::lacking;
use crate::view::Filesystem;
use crate::wasm::call::MAX_RANDOM_BYTES;
use crate::wasm::failure;
use crate::wasm::limiter::Limiter;
use crate::wasm::state::ComponentState;

/// How deep a script's interpreters may start one another.
const MAX_NESTING: usize = 6;
/// How many times one call may start Python and JavaScript. The shell starts itself for its utilities.
const MAX_STARTED: usize = 256;

/// One interpreter's place in its family.
pub(in crate::wasm) struct Process {
    pub(super) family: Arc<Family>,
    pub(super) runtime: Runtime,
    pub(super) command: Command,
    pub(super) stdin: Input,
    /// How much of `stdin` had been read when it started.
    pub(super) stdin_began: usize,
    pub(super) printed: Printed,
    /// The numbers of its ancestors, and last its own.
    pub(super) lineage: Vec<usize>,
    pub(super) zones: Zones,
    /// The modules that it did not find. Whether it could do without them shows when it ends.
    pub(super) modules: Vec<String>,
}

impl Process {
    pub(super) fn new(
        family: Arc<Family>,
        runtime: Runtime,
        command: Command,
        stdin: Input,
        printed: Printed,
    ) -> Self {
        Self {
            lineage: vec![family.processes.fetch_add(1, Ordering::Relaxed)],
            stdin_began: stdin.position(),
            family,
            runtime,
            command,
            stdin,
            printed,
            zones: Zones::default(),
            modules: Vec::new(),
        }
    }

    pub(super) fn sibling(&self, runtime: Runtime, command: Command, stdin: Input, printed: Printed) -> Self {
        let mut child = Self::new(self.family.clone(), runtime, command, stdin, printed);
        child.lineage.splice(..0, self.lineage.iter().copied());
        child
    }

    /// Admits a sibling. The future that this gives runs it, and gives its exit code.
    pub(super) async fn start(self, files: Filesystem) -> Result<BoxFuture<'static, u8>, Error> {
        let (family, refusals) = (&self.family, files.refusals.clone());
        if self.lineage.len() > 1 + MAX_NESTING {
            refusals.add(lacking(format!("interpreters nested more than {MAX_NESTING} deep")));
            return Err(Error::Denied);
        }
        if self.runtime != Runtime::Bash && family.started.fetch_add(1, Ordering::Relaxed) >= MAX_STARTED {
            refusals.add(lacking(format!("more than {MAX_STARTED} interpreters in one call")));
            return Err(Error::Denied);
        }
        let (seat, name) = (family.seat(&refusals)?, text::excerpt(&self.command.argv[0], 200));
        let pre = match family.sandbox.runtime(self.runtime).await {
            Ok(pre) => pre.clone(),
            Err(why) => {
                refusals.add(Refusal::of(Refused::Program(name)).which(&format!("cannot start: {why}")));
                return Err(Error::NotFound);
            }
        };
        let life = async move {
            let _seat = seat;
            let run = self.run(&pre, files).await;
            match run.end {
                End::Exited(code) => code as u8,
                End::Failed(cause) => {
                    let refusal = lacking(format!("the rest of {}: {cause}", text::quoted(&name)));
                    refusals.add(run.remedy.into_iter().fold(refusal, Refusal::unless));
                    ABORTED
                }
                _ => ABORTED,
            }
        };
        Ok(life.boxed())
    }

    pub(super) async fn run(self, pre: &RuntimePre<ComponentState>, files: Filesystem) -> Run {
        let command = self.command.clone();
        let mut instance = Instance::new(self, files.clone());
        let store = &mut instance.0;
        let run = async { pre.instantiate_async(&mut *store).await?.call_run(&mut *store, &command).await };
        match run.await.map_err(wasmtime::Error::downcast::<Handover>) {
            Ok(code) => instance.end(Ok(End::Exited(code.into()))),
            Err(Err(error)) => instance.end(Err(error)),
            Err(Ok(handover)) => instance.abandon().hand_over(handover, files).await,
        }
    }

    fn report_modules(&self, end: &End, files: &Filesystem) {
        // A guard ends in 0 or 2. An import error ends it otherwise, or is caught and printed.
        let gave_up = || !matches!(end, End::Exited(0 | 2)) || self.printed.has_import_error();
        for name in self.modules.iter().cloned() {
            files.refusals.add(match (gave_up(), self.family.cell.grant.capabilities.jail) {
                (true, true) => Refusal::of(Refused::Module(name))
                    .which("the jail does not find either")
                    .unless(Remedy::Native),
                (true, false) => Refusal::of(Refused::Module(name)).unless_jailed(),
                // The real interpreter would have gone on without it too.
                (false, true) => continue,
                (false, false) => Refusal::of(Refused::OptionalModule(name)).unless_jailed(),
            });
        }
    }
}

/// A process with its store. What it lacked is reported even if its parent ends it early.
struct Instance(Store<ComponentState>);

impl Instance {
    fn new(process: Process, files: Filesystem) -> Self {
        let family = process.family.clone();
        let Family { sandbox, cell, event, errands, memory, .. } = &*family;
        let mut wasi = WasiCtxBuilder::new();
        wasi.stdin(process.stdin.clone()).max_random_size(MAX_RANDOM_BYTES);
        process.printed.attach_to(&mut wasi);
        let mut state = ComponentState::new(wasi, Limiter::new(memory.share()), cell, event, files, errands);
        state.process = Some(process);
        // It may pass a child all the input that it can hold.
        Self(sandbox.store(state, cell, memory.size()))
    }

    fn leave(&mut self) -> Process {
        let process = self.0.data_mut().process.take().expect("an instance ends once");
        process.family.locks.release_all(&process.lineage);
        process
    }

    /// Ends it as if it had never run.
    fn abandon(mut self) -> Process {
        self.leave()
    }

    fn end(&mut self, result: wasmtime::Result<End>) -> Run {
        let process = self.leave();
        let ComponentState { limiter, cell, refusals, files, .. } = self.0.data();
        let run = failure::ended(result, limiter, cell.grant.limits, refusals);
        process.report_modules(&run.end, files);
        run
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.0.data().process.is_some() {
            self.end(Ok(End::Exited(0)));
        }
    }
}
