//! Scripts: a tree of interpreter instances with one set of grants and one budget.
//!
//! A process waits while its child runs. So the child can be given the memory that
//! its parents have left, and one deadline around the first process covers them all.

mod locks;
mod real;
mod requests;
mod system;
mod zones;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use hookcell_core::grant::{Refusal, Refused, Remedy};
use hookcell_core::protocol::Event;
use hookcell_core::run::{End, Run};
use hookcell_core::{lock, text};
use tokio::time::timeout;
use wasmtime_wasi::WasiCtxBuilder;

pub(super) use self::hookcell::runtime::system::add_to_linker;
use self::locks::Locks;
use self::real::Handover;
use self::zones::Zones;
use super::call::MAX_RANDOM_BYTES;
use super::input::Input;
use super::limiter::Limiter;
use super::output::Capture;
use super::state::ComponentState;
use super::{Call, Cell, Launch, Sandbox, failure};
use crate::interpreter::{self, Route};
use crate::programs::Errands;
use crate::view::Filesystem;

wasmtime::component::bindgen!({
    path: "runtimes/wit",
    world: "runtime",
    imports: {
        "hookcell:runtime/system.spawn": async,
        "hookcell:runtime/system.misses": async | trappable,
        "hookcell:runtime/system.send": async,
        "hookcell:runtime/system.lock": async,
    },
    exports: { default: async },
});

/// What Python and Node say of an import that failed.
const IMPORT_ERRORS: [&str; 3] = ["No module named", "Cannot find module", "Cannot find package"];

/// What all the processes of one call share.
struct Family {
    sandbox: Arc<Sandbox>,
    cell: Arc<Cell>,
    event: Event,
    /// The most that each may print, in bytes.
    output: usize,
    started: AtomicUsize,
    errands: Arc<Errands>,
    locks: Locks,
    /// The last script that was not found.
    missing: Mutex<Option<String>>,
}

/// One interpreter's place in its family.
pub(super) struct Process {
    family: Arc<Family>,
    command: Command,
    stdin: Input,
    depth: usize,
    zones: Zones,
    /// The modules that it did not find. Whether it could do without them shows when it ends.
    modules: Vec<String>,
}

impl Sandbox {
    pub(super) async fn call_script(self: &Arc<Self>, cell: &Arc<Cell>, launch: &Launch, call: &Call) -> Run {
        let (event, (memory, output)) = (&call.event, call.room(cell));
        let files = Filesystem::new(&cell.grant, &cell.files, true, event);
        let (stdout, stderr) = (Capture::new(output), Capture::new(output));
        let family = Arc::new(Family {
            sandbox: self.clone(),
            cell: cell.clone(),
            event: event.clone(),
            output,
            started: AtomicUsize::new(0),
            errands: Arc::default(),
            locks: Locks::default(),
            missing: Mutex::default(),
        });

        let resolve = |words: &Vec<_>| system::resolve(words, &files.cwd, &files, &cell.grant);
        let (runtime, argv) = match launch.words.as_ref().map(resolve) {
            Some(Ok(Route::Interpreter(runtime, argv))) => (runtime, argv),
            _ => (interpreter::Runtime::Bash, launch.in_shell.clone()),
        };
        let pre = match self.runtime_by(runtime, call.deadline).await {
            Ok(pre) => pre,
            Err(why) => return End::Skipped(why).into(),
        };
        let cwd = files.cwd.display().to_string();
        let env =
            cell.env.iter().chain(&call.variable).cloned().chain([("PWD".to_owned(), cwd.clone())]).collect();
        let process = Process::new(family.clone(), Command { argv, env, cwd }, Input::new(event.bytes()), 0);
        let run = process.run(pre, files.clone(), memory, [&stdout, &stderr]);
        let mut run = timeout(call.timeout, run).await.unwrap_or_else(|_| End::TimedOut(call.timeout).into());

        let (stdout, stderr) = (stdout.take(), stderr.take());
        if let (End::Exited(code), Some(path)) = (&run.end, lock(&family.missing).take())
            && only_failed_to_start(*code, &stdout, &stderr)
        {
            let script = text::quoted(&path);
            run.end =
                End::Failed(format!("it could not start: there is no script {script}; correct the path"));
            files.refusals.withdraw(&Refused::Script(path));
        }
        files.report_to(&mut run);
        Run { jailed: family.errands.has_used_jail(), ..run.with_output(&stdout, &stderr) }
    }
}

/// Python exits 2 when it cannot open its script. So does a guard, but that has more to say.
fn only_failed_to_start(code: i32, stdout: &[u8], stderr: &[u8]) -> bool {
    let is_pythons = |line: &str| line.contains("can't open file");
    let said_no_more = || !stderr.is_empty() && String::from_utf8_lossy(stderr).lines().all(is_pythons);
    code != 0 && stdout.is_empty() && (code != 2 || said_no_more())
}

impl Process {
    fn new(family: Arc<Family>, command: Command, stdin: Input, depth: usize) -> Self {
        Self { family, command, stdin, depth, zones: Zones::default(), modules: Vec::new() }
    }

    async fn run(
        self,
        pre: &RuntimePre<ComponentState>,
        files: Filesystem,
        memory: usize,
        [stdout, stderr]: [&Capture; 2],
    ) -> Run {
        let (family, command, stdin, depth) =
            (self.family.clone(), self.command.clone(), self.stdin.rest(), self.depth);
        let (Family { sandbox, cell, event, output, errands, .. }, refusals) =
            (&*family, files.refusals.clone());
        let mut wasi = WasiCtxBuilder::new();
        wasi.stdin(self.stdin.clone()).stdout(stdout.clone()).stderr(stderr.clone());
        wasi.max_random_size(MAX_RANDOM_BYTES);
        let mut state = ComponentState::new(wasi, Limiter::new(memory), cell, event, files, errands);
        state.process = Some(self);

        let mut store = sandbox.store(state, cell, *output);
        let run = async { pre.instantiate_async(&mut store).await?.call_run(&mut store, &command).await };
        let result = run.await.map(|code| End::Exited(code.into()));
        family.locks.release_from(depth);
        if let Some(Handover(program)) = result.as_ref().err().and_then(|error| error.downcast_ref()) {
            let output = store.data_mut().hand_over(program.clone(), command, stdin).await;
            let Ok(output) = output else {
                return End::Failed(format!("{} gave no answer", text::quoted(program))).into();
            };
            stdout.replace(output.stdout);
            stderr.replace(output.stderr);
            return End::Exited(output.code.into()).into();
        }
        let run = failure::ended(result, &store.data().limiter, cell.grant.limits, &refusals);

        // A guard ends in 0 or 2. An import error ends it otherwise, or is caught and printed.
        let gave_up = || {
            !matches!(run.end, End::Exited(0 | 2)) || IMPORT_ERRORS.iter().any(|error| stderr.contains(error))
        };
        for name in store.data_mut().process.iter_mut().flat_map(|process| process.modules.drain(..)) {
            refusals.add(match (gave_up(), cell.grant.capabilities.jail) {
                (true, true) => Refusal::of(Refused::Module(name))
                    .which("the jail does not find either")
                    .unless(Remedy::Native),
                (true, false) => Refusal::of(Refused::Module(name)).unless_jailed(),
                // The real interpreter would have gone on without it too.
                (false, true) => continue,
                (false, false) => Refusal::of(Refused::OptionalModule(name)).unless_jailed(),
            });
        }
        run
    }
}
