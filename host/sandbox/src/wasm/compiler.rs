//! Compilation. Cranelift has no deadline or memory cap of its own, so it runs
//! in a child process that has both.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::process::Command;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use super::engine;
use super::format::Format;
use super::guest::Compiled;
use crate::os;
use crate::process::{Process, Stop};
use hookcell_core::text;

const FLAG: &str = "--hookcell-compile";
const THREADS: usize = 4;
const MAX_ARTIFACT_BYTES: usize = 512 << 20;

/// The child's exit codes.
const INVALID: i32 = 1;
const BROKEN: i32 = 3;
const OUT_OF_MEMORY: i32 = 4;

static THIS_PROGRAM_COMPILES: AtomicBool = AtomicBool::new(false);

static PROGRESS: OnceLock<fn(&str)> = OnceLock::new();

/// Has `tell` called with the name of each thing whose compiling somebody has to wait for.
pub fn show_progress(tell: fn(&str)) {
    PROGRESS.get_or_init(|| tell);
}

/// Does `work`, and tells of it once it has taken long enough to notice.
pub(super) async fn with_progress<T>(what: &str, work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    if let Some(tell) = PROGRESS.get() {
        match tokio::time::timeout(Duration::from_millis(500), &mut work).await {
            Ok(done) => return done,
            Err(_) => tell(what),
        }
    }
    work.await
}

/// Lets this program serve as its own sandboxed compiler. Call it first in `main`.
///
/// Compiling hostile WebAssembly can take any amount of time and memory, so a
/// host does it in a child process with hard limits. That child
/// is the running program, started again with a private flag: this function then
/// compiles and exits. Otherwise it returns at once.
///
/// Without this call or `HostBuilder::compiler`,
/// trusted hooks are compiled in process and untrusted ones are not compiled at all.
pub fn compiler_main() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_none_or(|arg| arg != FLAG) {
        return THIS_PROGRAM_COMPILES.store(true, Ordering::Relaxed);
    }
    let mut number = || args.next()?.to_str()?.parse().ok();
    let budget =
        number().zip(number()).map_or(Budget::DEFAULT, |(seconds, memory_mb)| Budget { seconds, memory_mb });
    if let Err((code, error)) = serve(budget) {
        eprint!("{error:#}");
        std::process::exit(code);
    }
    std::process::exit(0);
}

fn serve(budget: Budget) -> Result<(), (i32, wasmtime::Error)> {
    let broken = |error: io::Error| (BROKEN, error.into());
    confine(budget).map_err(broken)?;
    let mut wasm = Vec::new();
    io::stdin().read_to_end(&mut wasm).map_err(broken)?;
    let engine = engine::new(None).map_err(|error| (BROKEN, error))?;
    let artifact = precompile(&engine, &wasm).map_err(|error| (INVALID, error))?;
    let mut stdout = io::stdout().lock();
    stdout.write_all(&artifact).and_then(|()| stdout.flush()).map_err(broken)
}

fn confine(budget: Budget) -> io::Result<()> {
    let lower = |resource, limit: u64| {
        let limit = limit.min(getrlimit(resource)?.0);
        setrlimit(resource, limit, limit)
    };
    // These two are a courtesy: the parent keeps the time, unless it is gone.
    let _ = (lower(Resource::RLIMIT_CPU, budget.seconds * THREADS as u64), lower(Resource::RLIMIT_CORE, 0));
    if lower(Resource::RLIMIT_DATA, budget.memory_mb << 20).is_ok() {
        return Ok(());
    }
    // macOS counts all address space against that limit, and refuses one that is below what is mapped.
    let limit = os::peak_memory()? + (budget.memory_mb << 20);
    let watch = move || {
        while os::peak_memory().is_ok_and(|peak| peak <= limit) {
            std::thread::sleep(Duration::from_millis(5));
        }
        std::process::exit(OUT_OF_MEMORY)
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

fn precompile(engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Vec<u8>> {
    match Format::of(wasm).map_err(wasmtime::Error::msg)? {
        Format::Component => engine.precompile_component(wasm),
        Format::Module => engine.precompile_module(wasm),
    }
}

/// What one compilation may use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub seconds: u64,
    pub memory_mb: u64,
}

impl Budget {
    pub const DEFAULT: Self = Self { seconds: 120, memory_mb: 2048 };
}

/// Native code that our own compiler has just produced.
pub(super) struct Artifact(Vec<u8>);

impl Artifact {
    /// # Safety
    ///
    /// `entry` must be what the cache made of an `Artifact`.
    #[expect(unsafe_code)]
    pub unsafe fn from_cache(entry: Vec<u8>) -> Self {
        Self(entry)
    }

    /// For a package. It is made in this process, so the component must be trusted.
    pub fn for_any_processor(component: &[u8]) -> wasmtime::Result<Self> {
        // Given a target, Cranelift does not ask which optional instructions this processor has.
        let engine = Engine::new(engine::config().target(&target_lexicon::HOST.to_string())?)?;
        engine.precompile_component(component).map(Self)
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    #[expect(unsafe_code)]
    pub fn load(&self, engine: &Engine, format: Format) -> Result<Compiled, String> {
        // SAFETY: every `Artifact` began as the output of `precompile`,
        // in this process or through a pipe from our own child.
        let loaded = unsafe {
            match format {
                Format::Component => Component::deserialize(engine, &self.0).map(Compiled::Component),
                Format::Module => Module::deserialize(engine, &self.0).map(Compiled::Module),
            }
        };
        loaded.map_err(|error| {
            format!("it does not fit the sandbox: {}", text::excerpt(&format!("{error:#}"), 400))
        })
    }
}

pub(super) struct Compiler {
    program: Option<PathBuf>,
    budget: Budget,
    /// Two queues, so that a repository cannot hold up the user's own hooks.
    trusted: Semaphore,
    untrusted: Semaphore,
}

impl Compiler {
    pub fn new(program: Option<PathBuf>, budget: Budget) -> Self {
        Self { program, budget, trusted: Semaphore::new(2), untrusted: Semaphore::new(2) }
    }

    pub async fn compile(&self, engine: &Engine, wasm: Bytes, trusted: bool) -> Result<Artifact, String> {
        let _turn = if trusted { &self.trusted } else { &self.untrusted }.acquire().await;
        let this_program = || THIS_PROGRAM_COMPILES.load(Ordering::Relaxed).then(os::this_program)?.ok();
        let bytes = match self.program.clone().or_else(this_program) {
            Some(program) => self.in_child(&program, wasm).await,
            None if trusted => {
                let engine = engine.clone();
                let compiled = tokio::task::spawn_blocking(move || precompile(&engine, &wasm)).await;
                compiled
                    .map_err(wasmtime::Error::new)
                    .flatten()
                    .map_err(|error| invalid(&format!("{error:#}")))
            }
            None => Err("untrusted code is compiled only in a child process; \
                call `hookcell::compiler_main()` first in `main`"
                .into()),
        };
        bytes.map(Artifact)
    }

    async fn in_child(&self, program: &Path, wasm: Bytes) -> Result<Vec<u8>, String> {
        let Budget { seconds, memory_mb } = self.budget;
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(THREADS);
        let mut command = Command::new(program);
        command.args([FLAG, &seconds.to_string(), &memory_mb.to_string()]).current_dir("/");
        command.env_clear().env("RAYON_NUM_THREADS", threads.to_string());
        let mut child = Process::spawn(command, wasm, MAX_ARTIFACT_BYTES, None)
            .map_err(|error| format!("cannot start the compiler {}: {error}", program.display()))?;
        let stop = child.run(Instant::now() + Duration::from_secs(seconds), |_| false).await;
        let (artifact, stderr) = child.take_output();
        match stop {
            Stop::Exited(0) => Ok(artifact),
            Stop::Exited(INVALID) => Err(invalid(&String::from_utf8_lossy(&stderr))),
            Stop::Exited(BROKEN) => Err(format!(
                "the compiler cannot run here: {}",
                text::excerpt(&String::from_utf8_lossy(&stderr), 300)
            )),
            Stop::TimedOut => Err(format!("compiling it took more than {seconds} s; make it smaller")),
            _ => Err(format!(
                "compiling it took more than {memory_mb} MiB of memory, or crashed the compiler; make it smaller"
            )),
        }
    }
}

fn invalid(cause: &str) -> String {
    format!(
        "it is truncated, damaged or not valid WebAssembly ({}); build or copy it again",
        text::excerpt(cause, 300)
    )
}
