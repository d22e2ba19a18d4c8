//! `hookcell runtimes`: building the interpreters from the sources that this program carries.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Host, Runtime};
use anyhow::{Context, Result, anyhow};
use hookcell_sandbox::interpreter::Sources;
use sha2::{Digest, Sha256};

use crate::cli::tools::{self, CARGO, PYTHON, RUST_TARGET};
use crate::edit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell runtimes install           Build all three; the first time takes some minutes
  hookcell runtimes install python    Build one")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Build and precompile the interpreters
    Install(Install),
    /// Show which are installed, and where
    List,
    /// Write the installed interpreters, compiled for any processor of this kind, for a package
    Bundle {
        /// To be `share/hookcell/runtimes`, beside the `bin` that has hookcell
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// bash, python or javascript [default: all]
        #[arg(value_name = "NAME", value_parser = runtime)]
        runtimes: Vec<Runtime>,
    },
}

#[derive(clap::Args)]
struct Install {
    /// bash, python or javascript [default: all]
    #[arg(value_name = "NAME", value_parser = runtime)]
    runtimes: Vec<Runtime>,

    /// Take NAME.wasm from this folder instead of building it
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,

    /// Build in this folder, and keep it [default: one in the cache, removed afterwards]
    #[arg(long, value_name = "DIR", conflicts_with = "from")]
    build_dir: Option<PathBuf>,
}

fn runtime(name: &str) -> Result<Runtime> {
    Runtime::ALL
        .iter()
        .copied()
        .find(|runtime| runtime.to_string() == name)
        .context("expected bash, python or javascript")
}

fn or_all(named: &[Runtime]) -> &[Runtime] {
    if named.is_empty() { Runtime::ALL } else { named }
}

pub fn run(args: Args) -> Result<u8> {
    let host = crate::standalone::without_project()?;
    match args.action {
        Some(Action::Install(install)) => install.run(&host)?,
        Some(Action::Bundle { folder, runtimes }) => {
            or_all(&runtimes).iter().try_for_each(|runtime| bundle(&host, *runtime, &folder))?
        }
        Some(Action::List) | None => {
            for &runtime in Runtime::ALL {
                let state = match host.runtime_path(runtime) {
                    Some(path) if is_current(runtime, &path) => path.display().to_string(),
                    Some(path) => format!(
                        "{} (built from other sources; run `hookcell runtimes install`)",
                        path.display()
                    ),
                    None => "not installed; run `hookcell runtimes install`".to_owned(),
                };
                writeln!(io::stdout(), "{runtime}: {state}")?;
            }
        }
    }
    Ok(0)
}

impl Install {
    fn run(self, host: &Host) -> Result<()> {
        let runtimes = or_all(&self.runtimes);
        let built = |runtime: Runtime| match &self.from {
            Some(folder) => Some(folder.join(format!("{runtime}.wasm"))),
            None => host.runtime_path(runtime).filter(|path| is_current(runtime, path)),
        };
        let unbuilt = runtimes.iter().copied().filter(|runtime| built(*runtime).is_none());
        tools::require("the runtimes", unbuilt.flat_map(missing_for))?;
        let in_cache = host.folders().cache.map(|cache| cache.join("runtimes-build"));
        let folder = self
            .build_dir
            .as_ref()
            .or(in_cache.as_ref())
            .context("there is no cache folder; pass --build-dir")?;
        let folder = std::path::absolute(folder)?;

        for &runtime in runtimes {
            let path = built(runtime).map_or_else(|| build(runtime, &folder), Ok)?;
            let component = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let sources = match self.from {
                Some(_) => fs::read_to_string(path.with_extension("sources")).unwrap_or_default(),
                None => fingerprint(runtime, &component),
            };
            tools::step("Precompiling", runtime)?;
            crate::standalone::runtime()?.block_on(host.install_runtime(runtime, component))?;
            let installed = host.folders().data.unwrap_or_default().join(format!("runtimes/{runtime}.wasm"));
            tools::write_if_changed(&installed.with_extension("sources"), sources.as_bytes())?;
            tools::step("Installed", installed.display())?;
        }
        if self.build_dir.is_none() && folder.exists() {
            fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
        }
        Ok(())
    }
}

fn bundle(host: &Host, runtime: Runtime, folder: &Path) -> Result<()> {
    tools::step("Bundling", runtime)?;
    let files = host
        .shelf()
        .package(runtime)
        .map_err(|cause| anyhow!("cannot bundle the {runtime} runtime: {cause}"))?;
    let sources = host.runtime_path(runtime).and_then(|path| fs::read(path.with_extension("sources")).ok());
    let sources = sources.map(|bytes| (format!("{runtime}.sources").into(), bytes));
    files.into_iter().chain(sources).try_for_each(|(name, bytes)| edit::replace(&folder.join(name), &bytes))
}

fn missing_for(runtime: Runtime) -> impl Iterator<Item = String> {
    (runtime != Runtime::Python).then(tools::missing_for_rust).into_iter().flatten().chain(PYTHON.missing())
}

/// Binds a component to the sources that it was built from.
fn fingerprint(runtime: Runtime, component: &[u8]) -> String {
    let is_others = |name: &str| {
        Runtime::ALL.iter().any(|other| *other != runtime && name.starts_with(&format!("{other}/")))
    };
    let files = Sources::iter().filter(|name| !is_others(name)).filter_map(|name| Sources::get(&name));
    let digest = files.fold(Sha256::new(), |digest, file| digest.chain_update(file.metadata.sha256_hash()));
    hex::encode(digest.chain_update(component).finalize())
}

fn is_current(runtime: Runtime, path: &Path) -> bool {
    let recorded = fs::read_to_string(path.with_extension("sources")).ok();
    recorded
        .zip(fs::read(path).ok())
        .is_some_and(|(recorded, component)| recorded == fingerprint(runtime, &component))
}

/// Leaves just this program's sources in `folder`. Those that are there already keep their times, for Cargo.
fn unpack(folder: &Path) -> Result<()> {
    let mut paths = HashSet::new();
    for (name, file) in Sources::iter().filter_map(|name| Some((name.clone(), Sources::get(&name)?))) {
        let path = folder.join(name.trim_end_matches(".in"));
        tools::write_if_changed(&path, &file.data)?;
        paths.insert(path);
    }
    for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build() {
        let path = entry?.into_path();
        if path.is_file() && !paths.contains(&path) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn build(runtime: Runtime, folder: &Path) -> Result<PathBuf> {
    tools::step("Building", format_args!("the {runtime} runtime in {}", folder.display()))?;
    let sources = folder.join("sources");
    unpack(&sources)?;
    // Python is built by a tool of its own. The other two need a C compiler for WASI, which pip has too.
    let own = if runtime == Runtime::Python { sources.join("python") } else { sources.clone() };
    let made = tools::run(PYTHON.command()?.args(["-I", "-m", "venv"]).arg(folder.join("venv")));
    made.with_context(|| {
        format!("Python cannot make an environment; install that with: {}", PYTHON.install)
    })?;
    let bin = folder.join("venv/bin");
    let pip = ["install", "--disable-pip-version-check", "--requirement", "requirements.txt"];
    tools::run(Command::new(bin.join("pip")).args(pip).current_dir(&own))?;

    if runtime == Runtime::Python {
        let output = folder.join("python.wasm");
        // The component is a snapshot, and would keep whatever it saw of this environment.
        let mut componentize = Command::new(bin.join("componentize-py"));
        componentize.env_clear().current_dir(&own).args([
            "-d",
            "../wit",
            "-w",
            "runtime",
            "componentize",
            "app",
            "-o",
        ]);
        return tools::run(componentize.arg(&output)).map(|()| output);
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut cargo = CARGO.command()?;
    cargo.args([
        "build",
        "--locked",
        "--release",
        "--target",
        RUST_TARGET,
        "--package",
        &format!("hookcell-{runtime}"),
    ]);
    cargo.current_dir(&sources).env("CARGO_TARGET_DIR", folder.join("target"));
    cargo.env("PATH", std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&path)))?);
    tools::run(
        cargo.envs(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"].map(|name| (name, folder.join("zig")))),
    )?;
    Ok(folder.join(format!("target/{RUST_TARGET}/release/hookcell_{runtime}.wasm")))
}
