//! The interpreters on disk.
//!
//! Each is `NAME.wasm` beside `NAME.json`, which holds its digest so that a run need
//! not read it. Their compiled code is kept with them, where no cleaning of caches
//! makes a hook wait for it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};
use wasmtime::Engine;
use wasmtime::component::types::ComponentItem;

use super::cache::{self, Cache};
use super::compiler::Artifact;
use super::format::Format;
use super::guest::{Compiled, link_runtime};
use super::script::{RuntimePre, Spare};
use super::state::ComponentState;
use super::{Code, Sandbox};
use crate::interpreter::{INSTALL, Runtime};
use crate::packaged;
use hookcell_core::{files, get_or_try_init};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    sha256: String,
}

impl Manifest {
    fn of(sha256: String) -> Vec<u8> {
        serde_json::json!(Self { version: VERSION, sha256 }).to_string().into()
    }
}

fn read(path: &Path, sha256: &str) -> Result<Code, String> {
    let bytes = files::read_ambient(path, Code::MAX_BYTES);
    let code = Code::new(bytes.map_err(|error| format!("{}: {error}", path.display()))?);
    if code.sha256 == sha256 { Ok(code) } else { Err(format!("{} is damaged", path.display())) }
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

    fn packaged(&self, runtime: Runtime) -> Option<PathBuf> {
        packaged::find(self.bundled.as_ref()?, runtime)
    }

    /// The files of a package for one runtime that is on this shelf, each with its name.
    pub fn package(&self, runtime: Runtime) -> Result<[(PathBuf, Vec<u8>); 3], String> {
        let (path, sha256) =
            self.find(runtime).ok_or_else(|| format!("it is not installed; run {INSTALL}"))?;
        let code = read(&path, &sha256)?;
        let artifact = Artifact::for_any_processor(&code.bytes).map_err(|error| format!("{error:#}"))?;
        Ok([
            (packaged::file(Path::new(""), runtime), cache::entry(&sha256, artifact)),
            (format!("{runtime}.wasm").into(), code.bytes.into()),
            (format!("{runtime}.json").into(), Manifest::of(sha256)),
        ])
    }

    fn put(folder: &Path, runtime: Runtime, code: &Code) -> io::Result<()> {
        files::write_private(&folder.join(format!("{runtime}.wasm")), &code.bytes)?;
        files::write_private(&folder.join(format!("{runtime}.json")), &Manifest::of(code.sha256.clone()))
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
    /// So that a call does not look on the disk for those that it has no use for.
    seen_compiled: [AtomicBool; Runtime::ALL.len()],
}

impl Runtimes {
    pub fn new(shelf: Shelf) -> Self {
        Self {
            shelf,
            cache: Default::default(),
            linked: Default::default(),
            seen_compiled: Default::default(),
        }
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
    /// The runtimes that are installed and have no compiled code, each with whether compiling it was begun.
    fn uncompiled(&self) -> impl Iterator<Item = (Runtime, bool)> {
        let Runtimes { shelf, linked, seen_compiled, .. } = &self.runtimes;
        Runtime::ALL.iter().filter_map(|&runtime| {
            let seen_compiled = &seen_compiled[runtime as usize];
            if linked[runtime as usize].initialized() || seen_compiled.load(Ordering::Relaxed) {
                return None;
            }
            let (cache, (_, sha256)) = (self.runtimes.cache(&self.engine).ok()?, shelf.find(runtime)?);
            let is_kept = cache.has(&sha256);
            let was_begun = !is_kept && cache.is_unfinished(&sha256);
            let is_compiled = is_kept || (!was_begun && shelf.packaged(runtime).is_some());
            seen_compiled.store(is_compiled, Ordering::Relaxed);
            (!is_compiled).then_some((runtime, was_begun))
        })
    }

    pub fn has_uncompiled_runtimes(&self) -> bool {
        self.uncompiled().next().is_some()
    }

    /// Compiles those that a script is `expected` to need, so that none of its time goes into that, and those that
    /// a script once had no time to wait for. It says whether it had to.
    pub async fn prepare_runtimes(&self, expected: &BTreeSet<Runtime>) -> bool {
        let mut compiled = false;
        for (runtime, was_begun) in Vec::from_iter(self.uncompiled()) {
            // A failure is reported to the script that needs this runtime.
            compiled |= (was_begun || expected.contains(&runtime)) && self.runtime(runtime).await.is_ok();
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
            let kept = cache.and_then(|cache| cache.get(&self.engine, &sha256, Format::Component));
            let compiled = match kept.or_else(|| self.packaged(runtime, &sha256, cache)) {
                Some(compiled) => compiled,
                None => {
                    let code = read(&path, &sha256).map_err(unusable)?;
                    self.compile(&format!("the {runtime} runtime"), &code, cache, true)
                        .await
                        .map_err(unusable)?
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

    #[expect(unsafe_code)]
    fn packaged(&self, runtime: Runtime, sha256: &str, cache: Option<&Cache>) -> Option<Compiled> {
        let (path, stamp) =
            (self.runtimes.shelf.packaged(runtime)?, cache.map(|cache| cache.stamp_file(sha256)));
        // SAFETY: it was installed with this program, and nobody can change it who cannot change that.
        unsafe { cache::load(&self.engine, &path, sha256, stamp.as_deref(), Format::Component) }
    }

    /// Compiles and checks a runtime, and only then puts it in the place of the one before.
    pub async fn install_runtime(&self, runtime: Runtime, code: &Code) -> Result<(), String> {
        let (shelf, cache) = (&self.runtimes.shelf, self.runtimes.cache(&self.engine)?);
        let compiled = match cache.get(&self.engine, &code.sha256, Format::Component) {
            Some(compiled) => compiled,
            None => self.compile(&format!("the {runtime} runtime"), code, Some(cache), true).await?,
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
