//! One interpreter instance, from its start to its end.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::{BoxFuture, FutureExt};
use hookcell_core::grant::{Refusal, Refused, Remedy};
use hookcell_core::run::{End, Run};
use hookcell_core::text;
use tokio::sync::OwnedSemaphorePermit;
use wasmtime::{Store, Trap};
use wasmtime_wasi::WasiCtxBuilder;

use super::hookcell::runtime::system::Error;
use super::input::Input;
use super::output::Printed;
use super::real::HandedOver;
use super::start::ABORTED;
use super::zones::Zones;
use super::{Command, Family};
use crate::interpreter::Runtime;
use crate::refusals::lacking;
use crate::view::Filesystem;
use crate::wasm::call::{MAX_RANDOM_BYTES, bound};
use crate::wasm::failure;
use crate::wasm::limiter::Limiter;
use crate::wasm::runtimes::LinkedRuntime;
use crate::wasm::state::ComponentState;

/// How deep a script's interpreters may start one another.
const MAX_NESTING: usize = 6;
/// How many times one call may start Python and JavaScript. The shell starts itself for its utilities.
const MAX_STARTED: usize = 256;

/// One interpreter's place in its family.
pub(in crate::wasm) struct Process {
    pub(super) family: Arc<Family>,
    pub(super) runtime: Arc<LinkedRuntime>,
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
        runtime: Arc<LinkedRuntime>,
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

    /// A place for one more interpreter, if the call's limits leave one.
    fn admit(&self, runtime: Runtime) -> Result<OwnedSemaphorePermit, Box<Refusal>> {
        if self.lineage.len() > MAX_NESTING {
            return Err(lacking(format!("interpreters nested more than {MAX_NESTING} deep")).into());
        }
        if runtime != Runtime::Bash && self.family.started.fetch_add(1, Ordering::Relaxed) >= MAX_STARTED {
            return Err(lacking(format!("more than {MAX_STARTED} interpreters in one call")).into());
        }
        self.family.seat()
    }

    /// The future that this gives runs the sibling, and gives its exit code.
    pub(super) async fn start_sibling(
        &self,
        runtime: Runtime,
        command: Command,
        stdin: Input,
        printed: Printed,
        files: Filesystem,
    ) -> Result<BoxFuture<'static, u8>, Error> {
        let (refusals, name) = (files.refusals.clone(), text::excerpt(&command.argv[0], 200));
        let seat = self.admit(runtime).map_err(|refusal| {
            refusals.add(self.fall_back_for(*refusal));
            Error::Denied
        })?;
        let linked = match self.family.sandbox.runtime(runtime).await {
            Ok(linked) => linked.clone(),
            Err(why) => {
                refusals.add(Refusal::of(Refused::Program(name)).which(&format!("cannot start: {why}")));
                return Err(Error::NotFound);
            }
        };
        let mut sibling = Self::new(self.family.clone(), linked, command, stdin, printed);
        sibling.lineage.splice(..0, self.lineage.iter().copied());
        let life = async move {
            let _seat = seat;
            let run = sibling.run(files).await;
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

    pub(super) async fn run(self, files: Filesystem) -> Run {
        if let Some(HandedOver(code)) = self.hand_over_as_remembered(files.clone()).await {
            return End::Exited(code.into()).into();
        }
        let (command, runtime, sandbox) =
            (self.command.clone(), self.runtime.clone(), self.family.sandbox.clone());
        let (mut store, spare) = self.into_store(files);
        let mut instance = Instance(&mut store);
        let run = async {
            let guest = match spare {
                Some(guest) => guest,
                None => runtime.pre.instantiate_async(&mut *instance.0).await?,
            };
            guest.call_run(&mut *instance.0, &command).await
        };
        let result = run.await.map(|code| End::Exited(code.into()));
        let run = instance.end(result);
        drop(instance);
        sandbox.retire(runtime, store);
        run
    }

    /// With the instance that is in it already, if there was a spare.
    fn into_store(self, files: Filesystem) -> (Store<ComponentState>, Option<super::Runtime>) {
        let family = self.family.clone();
        let Family { sandbox, cell, event, errands, memory, .. } = &*family;
        let mut wasi = WasiCtxBuilder::new();
        wasi.stdin(self.stdin.clone()).max_random_size(MAX_RANDOM_BYTES);
        self.printed.attach_to(&mut wasi);
        let mut state = ComponentState::new(wasi, Limiter::new(memory.share()), cell, event, files, errands);
        let spare = self.runtime.spare.as_ref().and_then(|spare| spare.take(&mut state.limiter));
        state.process = Some(self);

        // It may pass a child all the input that it can hold.
        let passed = memory.size();
        let Some((mut store, guest)) = spare else { return (sandbox.store(state, cell, passed), None) };
        *store.data_mut() = state;
        bound(&mut store, cell, passed);
        (store, Some(guest))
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
struct Instance<'a>(&'a mut Store<ComponentState>);

impl Instance<'_> {
    fn end(&mut self, result: wasmtime::Result<End>) -> Run {
        let ComponentState { process, limiter, cell, refusals, files, .. } = self.0.data_mut();
        let process = process.take().expect("an instance ends once");
        process.family.locks.release_all(&process.lineage);
        let error = result.as_ref().err();
        if let Some(HandedOver(code)) = error.and_then(|error| error.downcast_ref()) {
            return End::Exited((*code).into()).into();
        }
        let has_crashed = error.is_some_and(|error| error.is::<Trap>());
        let mut run = failure::ended(result, limiter, cell.grant.limits, refusals);
        // A limit of the grant's comes with its own remedy.
        if has_crashed && run.remedy.is_none() {
            run.remedy = process.fall_back();
        }
        process.report_modules(&run.end, files);
        run
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        if self.0.data().process.is_some() {
            self.end(Ok(End::Exited(0)));
        }
    }
}
