//! Running WebAssembly under limits. No other module names Wasmtime.
//!
//! There are three lifetimes: the [`Sandbox`] lives as long as the host, a
//! [`Cell`] as long as its hook is unchanged, and a store for one call.

mod cache;
mod call;
mod cell;
mod compiler;
mod engine;
mod failure;
mod filesystem;
mod format;
mod guest;
#[cfg(feature = "net")]
mod http;
mod imports;
mod inspect;
mod lane;
mod limiter;
mod output;
mod preview1;
mod runtimes;
mod script;
mod sockets;
mod state;
mod streams;
mod ticker;
mod typed;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use bytes::Bytes;
use futures_util::future::OptionFuture;
use tokio::sync::{OnceCell, Semaphore};
use wasmtime::Engine;

use hookcell_core::{digest, get_or_try_init, lock};

use self::cache::{Cache, Turn};
pub use self::call::Call;
pub use self::cell::{Ask, Cell, Launch, Program};
use self::compiler::Compiler;
pub use self::compiler::{Budget, compiler_main, show_progress};
use self::format::Format;
use self::guest::{Compiled, Linked, Linkers};
pub use self::inspect::{
    GuestKind, InspectError, Inspection, append_custom_section, custom_section, exports,
};
pub use self::lane::Lane;
use self::runtimes::Runtimes;
pub use self::runtimes::Shelf;
use self::ticker::Ticker;

/// The bytes of a component or module, with their digest.
#[derive(Clone, Debug)]
pub struct Code {
    bytes: Bytes,
    sha256: String,
}

impl Code {
    pub const MAX_BYTES: u64 = hookcell_core::MAX_CODE_BYTES;

    pub fn new(bytes: Vec<u8>) -> Self {
        Self { sha256: digest::sha256(&bytes), bytes: bytes.into() }
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }
}

#[derive(Debug, PartialEq)]
pub struct Options {
    pub cache: Option<PathBuf>,
    pub shelf: Shelf,
    /// A program that calls [`compiler_main`].
    pub compiler: Option<PathBuf>,
    pub budget: Budget,
    /// Whether there will be enough calls to repay a pool of instances.
    pub resident: bool,
}

pub struct Sandbox {
    engine: Engine,
    ticker: Ticker,
    compiler: Compiler,
    cache_folder: Option<PathBuf>,
    cache: OnceLock<Cache>,
    /// Why compiled code was not kept, until the user has been told.
    problem: Mutex<Option<String>>,
    linkers: Linkers,
    /// For each [`Lane`]. Together they keep calls within the pool.
    slots: [Semaphore; Lane::WIDTHS.len()],
    runtimes: Runtimes,
    is_resident: bool,
    /// By digest, so that hooks which share code compile it once.
    programs: Mutex<HashMap<String, Weak<OnceCell<Linked>>>>,
}

/// Code that is compiled and linked, ready for any number of calls.
pub struct Guest {
    linked: Arc<OnceCell<Linked>>,
    sha256: String,
}

impl Sandbox {
    pub fn new(options: &Options) -> Result<Self, String> {
        let engine = engine::new(options.resident.then(|| Lane::WIDTHS.iter().sum()))
            .map_err(|error| format!("cannot start the sandbox: {error:#}"))?;
        Ok(Self {
            ticker: Ticker::start(&engine)
                .map_err(|error| format!("cannot start the sandbox's clock: {error}"))?,
            compiler: Compiler::new(options.compiler.clone(), options.budget),
            engine,
            cache_folder: options.cache.clone(),
            cache: OnceLock::new(),
            problem: Mutex::default(),
            linkers: Linkers::default(),
            slots: Lane::WIDTHS.map(|width| Semaphore::new(width as usize)),
            runtimes: Runtimes::new(options.shelf.clone()),
            is_resident: options.resident,
            programs: Mutex::default(),
        })
    }

    /// Why compiled code was not kept, if that has happened since this was last asked.
    pub fn take_problem(&self) -> Option<String> {
        lock(&self.problem).take()
    }

    fn note(&self, problem: &str) {
        *lock(&self.problem) = Some(problem.to_owned());
    }

    fn cache(&self) -> Option<&Cache> {
        let folder = self.cache_folder.as_ref()?;
        get_or_try_init(&self.cache, || Cache::open(folder, &self.engine))
            .inspect_err(|problem| self.note(problem))
            .ok()
    }

    /// Compiles `code`, unless the cache has it, and links it.
    pub async fn load(&self, code: &Code, trusted: bool) -> Result<Guest, String> {
        let cell = {
            let mut programs = lock(&self.programs);
            programs.retain(|_, program| program.strong_count() > 0);
            programs.get(&code.sha256).and_then(Weak::upgrade).unwrap_or_else(|| {
                let cell = Arc::default();
                programs.insert(code.sha256.clone(), Arc::downgrade(&cell));
                cell
            })
        };
        cell.get_or_try_init(|| self.link(code, trusted)).await?;
        Ok(Guest { linked: cell, sha256: code.sha256.clone() })
    }

    async fn link(&self, code: &Code, trusted: bool) -> Result<Linked, String> {
        let format = Format::of(&code.bytes)?;
        let cache = self.cache();
        let compiled = match cache.and_then(|cache| cache.get(&self.engine, &code.sha256, format)) {
            Some(compiled) => compiled,
            None => self.compile("a hook", code, cache, trusted).await?,
        };
        self.linkers.link(&self.engine, compiled)
    }

    /// Of all the processes that want this code at once, one compiles it, and the others wait for that.
    async fn compile(
        &self,
        what: &str,
        code: &Code,
        cache: Option<&Cache>,
        trusted: bool,
    ) -> Result<Compiled, String> {
        let format = Format::of(&code.bytes)?;
        let cached = || cache?.get(&self.engine, &code.sha256, format);
        let compile = async {
            tracing::debug!(sha256 = code.sha256, "compiling");
            let artifact = self.compiler.compile(&self.engine, code.bytes.clone(), trusted).await?;
            let compiled = artifact.load(&self.engine, format)?;
            if let Some(Err(problem)) = cache.map(|cache| cache.put(&code.sha256, artifact)) {
                self.note(&problem);
            }
            // Mapped from its file, it is shared between processes and not copied for each instance.
            Ok(cached().unwrap_or(compiled))
        };
        let in_turn = async {
            let turn = OptionFuture::from(cache.map(|cache| cache.turn(&code.sha256))).await.flatten();
            let compiled = match cached() {
                Some(compiled) => Ok(compiled),
                None => compile.await,
            };
            turn.into_iter().for_each(Turn::end);
            compiled
        };
        compiler::with_progress(what, Box::pin(in_turn)).await
    }
}

impl Guest {
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    fn linked(&self) -> &Linked {
        self.linked.get().expect("a guest is made only from a filled cell")
    }
}
