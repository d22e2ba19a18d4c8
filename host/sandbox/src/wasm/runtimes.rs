//! The interpreters on disk.
//!
//! Each is `NAME.wasm` beside `NAME.json`, which holds its digest so that a run need
//! not read it. Their compiled code is kept with them, where no cleaning of caches
//! makes a hook wait for it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};
use wasmtime::Engine;
use wasmtime::component::types::ComponentItem;

use super::cache::Cache;
use super::guest::{Compiled, Format, link_runtime};
use super::script::{RuntimePre, Spare};
use super::state::ComponentState;
use super::{Code, Sandbox};
use crate::interpreter::{INSTALL, Runtime};
use hookcell_core::{files, get_or_try_init};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    sha256: String,
}

/// Where the interpreters are.
#[derive(Clone, Debug, PartialEq)]
pub struct Shelf {
    /// The user's own, which is where they are installed.
    pub own: Option<PathBuf>,
    /// Those that came with the program.
    pub bundled: Option<PathBuf>,
}

impl Shelf {
    /// The file of a runtime, and its digest.
    pub fn find(&self, runtime: Runtime) -> Option<(PathBuf, String)> {
        self.bundled.iter().chain(&self.own).find_map(|folder| {
            let manifest = std::fs::read(folder.join(format!("{runtime}.json"))).ok()?;
            let Manifest { version, sha256 } = serde_json::from_slice(&manifest).ok()?;
            (version == VERSION).then(|| (folder.join(format!("{runtime}.wasm")), sha256))
        })
    }

    fn put(folder: &Path, runtime: Runtime, code: &Code) -> io::Result<()> {
        let manifest = serde_json::to_vec(&Manifest { version: VERSION, sha256: code.sha256.clone() })?;
        files::write_private(&folder.join(format!("{runtime}.wasm")), &code.bytes)?;
        files::write_private(&folder.join(format!("{runtime}.json")), &manifest)
    }
}

pub(super) struct LinkedRuntime {
    pub pre: RuntimePre<ComponentState>,
    pub sha256: String,
    pub spare: Option<Arc<Spare>>,
}

/// The runtimes of one sandbox, each linked when a script first needs it.
pub(super) struct Runtimes {
    shelf: Shelf,
    cache: std::sync::OnceLock<Cache>,
    linked: [OnceCell<Arc<LinkedRuntime>>; Runtime::ALL.len()],
}

impl Runtimes {
    pub fn new(shelf: Shelf) -> Self {
        Self { shelf, cache: Default::default(), linked: Default::default() }
    }

    fn cache(&self, engine: &Engine) -> Result<&Cache, String> {
        get_or_try_init(&self.cache, || Cache::open(self.shelf.own.as_deref().ok_or(NO_FOLDER)?, engine))
    }
}

/// Every later one asks the host for the time zone.
fn is_from_first_release(engine: &Engine, compiled: &Compiled) -> bool {
    let Compiled::Component(component) = compiled else { return false };
    let ty = component.component_type();
    let system = ty.get_import(engine, "hookcell:runtime/system").map(|import| import.ty);
    matches!(system, Some(ComponentItem::ComponentInstance(system)) if system.get_export(engine, "zone-at").is_none())
}

const NO_FOLDER: &str = "there is no data folder for the runtimes; point XDG_DATA_HOME outside the project";

impl Sandbox {
    /// Compiles those that are installed but not compiled, so that no script's time goes into that.
    /// It says whether it had to.
    pub async fn prepare_runtimes(&self) -> bool {
        let Ok(cache) = self.runtimes.cache(&self.engine) else { return false };
        let mut compiled = false;
        for &runtime in Runtime::ALL {
            let is_ready = self.runtimes.linked[runtime as usize].initialized()
                || self.runtimes.shelf.find(runtime).is_none_or(|(_, sha256)| cache.has(&sha256));
            // A failure is reported to the script that needs this runtime.
            compiled |= !is_ready && self.runtime(runtime).await.is_ok();
        }
        compiled
    }

    pub(super) async fn runtime_by(
        &self,
        runtime: Runtime,
        deadline: Option<Instant>,
    ) -> Result<&Arc<LinkedRuntime>, String> {
        let Some(deadline) = deadline else { return self.runtime(runtime).await };
        let too_slow = |_| {
            Err(format!(
                "compiling the {runtime} runtime takes longer than this event can wait; run {INSTALL}"
            ))
        };
        timeout_at(deadline, self.runtime(runtime)).await.unwrap_or_else(too_slow)
    }

    pub(super) async fn runtime(&self, runtime: Runtime) -> Result<&Arc<LinkedRuntime>, String> {
        let unusable = |cause| format!("the {runtime} runtime cannot be used: {cause}; run {INSTALL}");
        let link = async || {
            let found = self.runtimes.shelf.find(runtime);
            let (path, sha256) =
                found.ok_or_else(|| format!("the {runtime} runtime is not installed; run {INSTALL}"))?;
            // With nowhere to keep it, it is compiled by each process, which is slow but guards.
            let cache = self.runtimes.cache(&self.engine).inspect_err(|problem| self.note(problem)).ok();
            let compiled = match cache.and_then(|cache| cache.get(&self.engine, &sha256, Format::Component)) {
                Some(compiled) => compiled,
                None => {
                    let bytes = files::open_ambient(&path)
                        .and_then(|file| files::read_limited(file, Code::MAX_BYTES));
                    let code =
                        Code::new(bytes.map_err(|error| unusable(format!("{}: {error}", path.display())))?);
                    if code.sha256 != sha256 {
                        return Err(unusable(format!("{} is damaged", path.display())));
                    }
                    self.compile_runtime(&code, cache).await.map_err(unusable)?
                }
            };
            if is_from_first_release(&self.engine, &compiled) {
                self.note(&format!(
                    "the {runtime} runtime is from an earlier hookcell, and may answer wrongly; run {INSTALL}"
                ));
            }
            let pre = link_runtime(&self.engine, compiled).map_err(unusable)?;
            // The others start in less time than it takes to hand that work to a thread.
            let spare = (self.is_resident && runtime == Runtime::Python).then(Arc::default);
            Ok(Arc::new(LinkedRuntime { pre, sha256, spare }))
        };
        self.runtimes.linked[runtime as usize].get_or_try_init(link).await
    }

    async fn compile_runtime(&self, code: &Code, cache: Option<&Cache>) -> Result<Compiled, String> {
        let artifact = self.compiler.compile(&self.engine, code.bytes.clone(), true).await?;
        let compiled = artifact.load(&self.engine, Format::of(&code.bytes)?)?;
        let Some(cache) = cache else { return Ok(compiled) };
        cache.put(&code.sha256, artifact).unwrap_or_else(|problem| self.note(&problem));
        // Mapped from its file, it is shared between processes and not copied for each instance.
        Ok(cache.get(&self.engine, &code.sha256, Format::Component).unwrap_or(compiled))
    }

    /// Compiles and checks a runtime, and only then puts it in the place of the one before.
    pub async fn install_runtime(&self, runtime: Runtime, code: &Code) -> Result<(), String> {
        let (shelf, cache) = (&self.runtimes.shelf, self.runtimes.cache(&self.engine)?);
        let compiled = match cache.get(&self.engine, &code.sha256, Format::Component) {
            Some(compiled) => compiled,
            None => self.compile_runtime(code, Some(cache)).await?,
        };
        link_runtime(&self.engine, compiled)?;
        let before = Shelf { bundled: None, ..shelf.clone() }.find(runtime);
        let folder = shelf.own.as_deref().ok_or(NO_FOLDER)?;
        Shelf::put(folder, runtime, code).map_err(|error| format!("{}: {error}", folder.display()))?;
        if let Some((_, old)) = before.filter(|(_, old)| *old != code.sha256) {
            cache.remove(&old);
        }
        Ok(())
    }
}
