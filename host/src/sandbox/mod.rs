//! Running WebAssembly under limits. No other module names Wasmtime.
//!
//! There are three lifetimes: the [`Sandbox`] lives as long as the host, a
//! [`Guest`] as long as a hook that uses it, and a store for one call.

mod cache;
mod call;
mod compiler;
mod engine;
mod failure;
mod filesystem;
mod guest;
#[cfg(feature = "net")]
mod http;
mod imports;
mod inspect;
mod limiter;
mod native;
mod output;
mod profile;
mod refusals;
mod runtimes;
mod script;
mod sockets;
mod state;
mod ticker;
mod typed;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use bytes::Bytes;
use tokio::sync::{OnceCell, Semaphore};
use wasmtime::Engine;

use self::cache::Cache;
pub(crate) use self::call::{Response, Stop};
pub(crate) use self::compiler::Budget;
use self::compiler::Compiler;
pub use self::compiler::compiler_main;
pub(crate) use self::filesystem::{Diverted, PRIVATE_FOLDERS};
use self::guest::{Linkers, Program};
pub use self::inspect::{GuestKind, InspectError, Inspection};
pub(crate) use self::profile::{Profile, ScriptProfile};
pub(crate) use self::refusals::{Refusal, Remedy};
use self::runtimes::Runtimes;
pub(crate) use self::runtimes::Shelf;
pub(crate) use self::script::Launch;
use self::ticker::Ticker;
use crate::{digest, lock};

/// The size of the largest component or module.
pub(crate) const MAX_CODE_BYTES: u64 = 64 << 20;

/// The bytes of a component or module, with their digest.
#[derive(Clone, Debug)]
pub(crate) struct Code {
    bytes: Bytes,
    sha256: String,
}

impl Code {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { sha256: digest::sha256(&bytes), bytes: bytes.into() }
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Options {
    pub cache: Option<PathBuf>,
    pub shelf: Shelf,
    /// A program that calls [`compiler_main`].
    pub compiler: Option<PathBuf>,
    pub budget: Budget,
    /// Whether there will be enough calls to repay a pool of instances.
    pub resident: bool,
}

pub(crate) struct Sandbox {
    engine: Engine,
    ticker: Ticker,
    compiler: Compiler,
    cache: Result<Cache, Option<String>>,
    linkers: Linkers,
    /// Keeps calls within the pool.
    slots: Semaphore,
    /// Apart from `slots`, so that parents cannot take up the room that their children need.
    sibling_slots: Semaphore,
    runtimes: Runtimes,
    /// By digest, so that hooks which share code compile it once.
    programs: Mutex<HashMap<String, Weak<OnceCell<Program>>>>,
}

/// Code that is compiled and linked, ready for any number of calls.
pub(crate) struct Guest(Arc<OnceCell<Program>>);

impl Sandbox {
    pub fn new(options: &Options) -> Result<Self, String> {
        let engine =
            engine::new(options.resident).map_err(|error| format!("cannot start the sandbox: {error:#}"))?;
        let cache = options
            .cache
            .as_deref()
            .ok_or(None)
            .and_then(|folder| Cache::open(folder, &engine).map_err(Some));
        Ok(Self {
            ticker: Ticker::start(&engine)
                .map_err(|error| format!("cannot start the sandbox's clock: {error}"))?,
            compiler: Compiler::new(options.compiler.clone(), options.budget),
            engine,
            cache,
            linkers: Linkers::default(),
            slots: Semaphore::new(engine::SLOTS as usize),
            sibling_slots: Semaphore::new(engine::SIBLING_SLOTS as usize),
            runtimes: Runtimes::new(options.shelf.clone()),
            programs: Mutex::default(),
        })
    }

    /// Why compiled code is not being kept, if that is a surprise.
    pub fn cache_problem(&self) -> Option<&str> {
        self.cache.as_ref().err()?.as_deref()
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
        Ok(Guest(cell))
    }

    async fn link(&self, code: &Code, trusted: bool) -> Result<Program, String> {
        let format = guest::Format::of(&code.bytes)?;
        let cached = self.cache.as_ref().ok().and_then(|cache| cache.get(&self.engine, &code.sha256, format));
        let compiled = match cached {
            Some(compiled) => compiled,
            None => {
                tracing::debug!(sha256 = code.sha256, "compiling");
                let artifact = self.compiler.compile(&self.engine, code.bytes.clone(), trusted).await?;
                let compiled = artifact.load(&self.engine, format)?;
                if let Ok(cache) = &self.cache {
                    cache.put(&code.sha256, artifact);
                }
                compiled
            }
        };
        self.linkers.link(&self.engine, compiled)
    }
}

impl Guest {
    fn program(&self) -> &Program {
        self.0.get().expect("a guest is made only from a filled cell")
    }
}
