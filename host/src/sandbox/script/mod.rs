//! Scripts: a tree of interpreter instances with one set of grants and one budget.
//!
//! A process waits while its child runs. So the child can be given the memory that
//! its parents have left, and one deadline around the first process covers them all.

mod system;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use tokio::time::timeout;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;
use wasmtime_wasi::{I32Exit, WasiCtxBuilder};

pub(super) use self::hookcell::runtime::system::add_to_linker;
use super::call::{MAX_RANDOM_BYTES, Response};
use super::filesystem::Filesystem;
use super::limiter::Limiter;
use super::output::Capture;
use super::refusals::Refusals;
use super::state::ComponentState;
use super::{Profile, Sandbox, Stop, failure};
use crate::policy::Limits;
use crate::protocol::Event;
use crate::script::{self, Route};
use crate::{lock, text};

wasmtime::component::bindgen!({
    path: "../runtimes/wit",
    world: "runtime",
    imports: { "hookcell:runtime/system.spawn": async },
    exports: { default: async },
});

/// What a hook's entry says to run.
pub(crate) struct Launch {
    /// Its words, if it can be read without a shell.
    pub words: Option<Vec<String>>,
    /// The shell's command line that does the same.
    pub in_shell: Vec<String>,
}

/// What all the processes of one call share.
struct Family {
    sandbox: Arc<Sandbox>,
    profile: Arc<Profile>,
    event: Event,
    limits: Limits,
    refusals: Refusals,
    started: AtomicUsize,
    programs_run: Arc<AtomicUsize>,
    /// The last script that was not found.
    missing: std::sync::Mutex<Option<String>>,
}

/// One interpreter's place in its family.
pub(super) struct Process {
    family: Arc<Family>,
    stdin: MemoryInputPipe,
    depth: usize,
}

impl Sandbox {
    pub async fn call_script(
        self: &Arc<Self>,
        launch: &Launch,
        profile: &Arc<Profile>,
        event: &Event,
        env: Option<(String, String)>,
        limit: Duration,
    ) -> Response {
        let (refusals, limits) = (Refusals::default(), profile.limits.with_room_for(event.json().len()));
        let files = Filesystem::new(profile, event, &refusals);
        let (stdout, stderr) = (Capture::new(limits.output), Capture::new(limits.output));
        let family = Arc::new(Family {
            sandbox: self.clone(),
            profile: profile.clone(),
            event: event.clone(),
            limits,
            refusals: refusals.clone(),
            started: AtomicUsize::new(0),
            programs_run: Arc::default(),
            missing: Default::default(),
        });

        let direct = launch.words.as_ref().and_then(|words| {
            match system::resolve(words, &files.cwd, &files, profile.pins()) {
                Ok(Route::Interpreter(runtime, argv)) => Some((runtime, argv)),
                _ => None,
            }
        });
        let (runtime, argv) = direct.unwrap_or_else(|| (script::Runtime::Bash, launch.in_shell.clone()));
        let cwd = files.cwd.display().to_string();
        let env = profile.env.iter().cloned().chain(env).chain([("PWD".to_owned(), cwd.clone())]).collect();
        let process =
            Process { family: family.clone(), stdin: MemoryInputPipe::new(event.bytes()), depth: 0 };

        let stop = match self.runtime(runtime).await {
            Ok(pre) => {
                let _slot = self.slots.acquire().await;
                let _ticking = self.ticker.keep_ticking();
                let run = process.run(
                    pre,
                    Command { argv, env, cwd },
                    files.clone(),
                    limits.memory,
                    [&stdout, &stderr],
                );
                timeout(limit, run).await.unwrap_or(Stop::TimedOut)
            }
            Err(why) => Stop::NoRuntime(why),
        };
        let (stdout, stderr) = (stdout.take(), stderr.take());
        let missing = lock(&family.missing).take();
        let stop = match (stop, missing) {
            (Stop::Exited(code), Some(path)) if only_failed_to_start(code, &stdout, &stderr) => {
                refusals.withdraw(&system::missing_script(&path));
                Stop::Trapped(
                    format!(
                        "it could not start: there is no script {}; correct the path",
                        text::quoted(&path)
                    ),
                    None,
                )
            }
            (stop, _) => stop,
        };
        Response {
            stop,
            stdout,
            stderr,
            refusals: refusals.take(),
            diverted: files.diverted(),
            unlisted: files.unlisted(),
        }
    }
}

/// Python exits 2 when it cannot open its script. So does a guard, but that has more to say.
fn only_failed_to_start(code: i32, stdout: &[u8], stderr: &[u8]) -> bool {
    let is_pythons = |line: &str| line.contains("can't open file");
    let said_no_more = || !stderr.is_empty() && String::from_utf8_lossy(stderr).lines().all(is_pythons);
    code != 0 && stdout.is_empty() && (code != 2 || said_no_more())
}

impl Process {
    async fn run(
        self,
        pre: &RuntimePre<ComponentState>,
        command: Command,
        files: Filesystem,
        memory: usize,
        [stdout, stderr]: [&Capture; 2],
    ) -> Stop {
        let family = self.family.clone();
        let Family { sandbox, profile, event, limits, refusals, .. } = &*family;
        let mut wasi = WasiCtxBuilder::new();
        wasi.stdin(self.stdin.clone()).stdout(stdout.clone()).stderr(stderr.clone());
        wasi.max_random_size(MAX_RANDOM_BYTES);
        let mut state = ComponentState::new(wasi, Limiter::new(memory), profile, event, files);
        state.programs_run = family.programs_run.clone();
        state.process = Some(self);

        let mut store = sandbox.store(state, limits);
        let run = async { pre.instantiate_async(&mut store).await?.call_run(&mut store, &command).await };
        let result = run.await;
        let mut exceeded = failure::exceeded(&store.data().limiter, &profile.limits);
        let stop = match result {
            Ok(code) => Stop::Exited(code.into()),
            Err(error) => match error.downcast_ref::<I32Exit>() {
                Some(I32Exit(code)) => Stop::Exited(*code),
                None => failure::explain(&error, exceeded.pop(), &profile.limits),
            },
        };
        exceeded.into_iter().for_each(|refusal| refusals.add(refusal));
        stop
    }
}
