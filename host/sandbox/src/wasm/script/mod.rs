//! Scripts: a tree of interpreter instances with one set of grants and one budget.
//!
//! A child runs only while its parent waits for it or resumes it. So the whole tree is one
//! future, and one deadline around the first process covers them all.

mod child;
mod compiled;
mod fallbacks;
mod input;
mod locks;
mod output;
mod outside;
mod process;
mod real;
mod requests;
mod spare;
mod start;
mod system;
mod zones;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use hookcell_core::grant::{Pins, Refusal, Refused};
use hookcell_core::protocol::Event;
use hookcell_core::run::{End, Run};
use hookcell_core::{lock, text};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use self::fallbacks::Fallbacks;
pub(super) use self::hookcell::runtime::system::add_to_linker;
use self::input::Input;
use self::locks::Locks;
use self::output::Printed;
use self::outside::Outside;
pub(super) use self::process::Process;
pub(super) use self::spare::Spare;
use super::engine::MAX_ALIVE;
use super::limiter::Room;
use super::output::Capture;
use super::{Call, Cell, Launch, Sandbox};
use crate::interpreter::{self, Route};
use crate::programs::Errands;
use crate::refusals::lacking;
use crate::view::Filesystem;

wasmtime::component::bindgen!({
    path: "runtimes/wit",
    world: "runtime",
    imports: {
        "hookcell:runtime/system.[static]child.start": async | trappable,
        "hookcell:runtime/system.[method]child.resume": async | trappable,
        "hookcell:runtime/system.spawn": async,
        "hookcell:runtime/system.compiled": async,
        "hookcell:runtime/system.misses": async | trappable,
        "hookcell:runtime/system.unfit": async | trappable,
        "hookcell:runtime/system.send": async,
        "hookcell:runtime/system.lock": async,
    },
    exports: { default: async },
    with: { "hookcell:runtime/system.child": child::Child },
});

/// What all the processes of one call share.
struct Family {
    sandbox: Arc<Sandbox>,
    cell: Arc<Cell>,
    event: Event,
    memory: Room,
    /// The most that each may print, in bytes, unless it is piped.
    output: usize,
    /// How many processes there have been, and how many of them were Python or JavaScript.
    processes: AtomicUsize,
    started: AtomicUsize,
    /// One for each child that may be alive.
    seats: Arc<Semaphore>,
    errands: Arc<Errands>,
    outside: Outside,
    locks: Locks,
    /// How many scripts it has had compiled, to be kept.
    compiled: AtomicUsize,
    fallbacks: Fallbacks,
    /// As [`Run::loaded`].
    loaded: Mutex<Pins>,
    /// The last script that was not found.
    missing: Mutex<Option<String>>,
}

impl Family {
    fn seat(&self) -> Result<OwnedSemaphorePermit, Box<Refusal>> {
        let refuse = |_| lacking(format!("more than {MAX_ALIVE} processes at once")).into();
        self.seats.clone().try_acquire_owned().map_err(refuse)
    }
}

impl Sandbox {
    pub(super) async fn call_script(self: &Arc<Self>, cell: &Arc<Cell>, launch: &Launch, call: &Call) -> Run {
        let (event, (memory, output)) = (&call.event, call.room(cell));
        let files = Filesystem::new(&cell.grant, &cell.files, true, event);
        let (stdout, stderr) = (Capture::new(output), Capture::new(output));
        let (outside, programs) = outside::new();
        let capabilities = &cell.grant.capabilities;
        let fallbacks =
            launch.fallbacks.as_ref().filter(|_| capabilities.jail && !capabilities.reaches_out());
        let family = Arc::new(Family {
            sandbox: self.clone(),
            cell: cell.clone(),
            event: event.clone(),
            memory: Room::new(memory),
            output,
            processes: AtomicUsize::new(0),
            started: AtomicUsize::new(0),
            seats: Arc::new(Semaphore::new(MAX_ALIVE as usize - 1)),
            errands: Arc::default(),
            outside,
            locks: Locks::default(),
            compiled: AtomicUsize::new(0),
            fallbacks: fallbacks.map(|file| Fallbacks::recall(file)).unwrap_or_default(),
            loaded: Mutex::default(),
            missing: Mutex::default(),
        });

        let mut cwd = files.cwd.display().to_string();
        let resolve = |words: &Vec<_>| start::resolve(words, &mut cwd, &files, &cell.grant);
        let (runtime, argv) = match launch.words.as_ref().map(resolve) {
            Some(Ok(Route::Interpreter(runtime, argv))) => (runtime, argv),
            _ => (interpreter::Runtime::Bash, launch.in_shell.clone()),
        };
        let linked = match self.runtime_by(runtime, call.deadline).await {
            Ok(linked) => linked,
            Err(why) => return End::Skipped(why).into(),
        };
        let env =
            cell.env.iter().chain(&call.variable).cloned().chain([("PWD".to_owned(), cwd.clone())]).collect();
        let (stdin, printed) = (Input::whole(event.bytes()), Printed::Kept([stdout.clone(), stderr.clone()]));
        let process =
            Process::new(family.clone(), linked.clone(), Command { argv, env, cwd }, stdin, printed);
        let script = process.run(files.clone());
        let run = async {
            tokio::select! {
                biased;
                run = script => run,
                never = programs => never,
            }
        };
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
        family.settle_fallbacks(&mut run, &files);
        let loaded = std::mem::take(&mut *lock(&family.loaded));
        run.hints.extend(files.word_of_outdated(&loaded));
        Run { jailed: family.errands.has_used_jail(), loaded, ..run.with_output(&stdout, &stderr) }
    }
}

/// Python exits 2 when it cannot open its script. So does a guard, but that has more to say.
fn only_failed_to_start(code: i32, stdout: &[u8], stderr: &[u8]) -> bool {
    let is_pythons = |line: &str| line.contains("can't open file");
    let said_no_more = || !stderr.is_empty() && String::from_utf8_lossy(stderr).lines().all(is_pythons);
    code != 0 && stdout.is_empty() && (code != 2 || said_no_more())
}
