//! `hookcell build`: each language's own toolchain, with the flags that make a hook.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::manifest::{Entry, Manifest};
use super::{Language, inspect, sources};
use crate::cli::tools::{self, CARGO, RUST_TARGET, Tool};
use crate::edit;

const COMPONENTIZE_PY: Tool =
    Tool { name: "componentize-py", install: "pip install componentize-py==0.25.1" };
const COMPONENTIZE_QJS: Tool =
    Tool { name: "componentize-qjs", install: "npm install --global componentize-qjs@0.5.0" };
const SUCRASE: Tool = Tool { name: "sucrase", install: "npm install --global sucrase@3.35.1" };
const GO: Tool =
    Tool { name: "go", install: "conda install -c conda-forge go-nocgo (or see https://go.dev/dl)" };
const ZIG: Tool = Tool { name: "python-zig", install: "pip install ziglang==0.17.1" };

/// The file that gives each language away.
const MARKS: [(&str, Language); 6] = [
    ("Cargo.toml", Language::Rust),
    ("hook.py", Language::Python),
    ("hook.ts", Language::Ts),
    ("hook.js", Language::Js),
    ("go.mod", Language::Go),
    ("hook.c", Language::C),
];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell build
  hookcell build my-guard")]
pub struct Args {
    /// The folder that `hookcell new` made
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(args: Args) -> Result<u8> {
    std::env::set_current_dir(&args.folder)
        .with_context(|| format!("cannot enter {}", args.folder.display()))?;
    let language = language().with_context(|| {
        format!(
            "there is no hook here: expected one of {}; `hookcell new` makes one",
            MARKS.map(|(file, _)| file).join(", ")
        )
    })?;
    build(language, &output()?).map(|()| 0)
}

/// Builds the hook in the working directory, if there is one and its file is not from these sources.
pub fn if_stale() -> Result<()> {
    let Some(language) = language() else { return Ok(()) };
    let output = output()?;
    if let Ok((bytes, _)) = inspect::read(&output) {
        // A file that was made in some other way is not ours to replace.
        let Ok(Some(manifest)) = Manifest::read(&bytes) else { return Ok(()) };
        if manifest.sources == sources::digest()? {
            return Ok(());
        } else if !missing_for(language).is_empty() {
            let name = crate::cli::check::printable_path(&output);
            return Ok(tools::step(
                "Note",
                format_args!("{name} is stale, and the tools to build it are missing"),
            )?);
        }
    }
    build(language, &output)
}

fn language() -> Option<Language> {
    MARKS.into_iter().find(|(file, _)| Path::new(file).exists()).map(|(_, language)| language)
}

fn missing_for(language: Language) -> Vec<String> {
    let needed: &[_] = match language {
        Language::Rust => return tools::missing_for_rust(),
        Language::Python => &[COMPONENTIZE_PY],
        Language::Js => &[COMPONENTIZE_QJS],
        Language::Ts => &[COMPONENTIZE_QJS, SUCRASE],
        Language::Go => &[GO],
        Language::C if which::which("zig").is_ok() => &[],
        Language::C => &[ZIG],
    };
    needed.iter().filter(|tool| in_project(tool).is_none()).filter_map(Tool::missing).collect()
}

/// The project's own copy of one of npm's tools.
fn in_project(tool: &Tool) -> Option<PathBuf> {
    which::which(Path::new("node_modules/.bin").join(tool.name)).ok()
}

fn build(language: Language, output: &Path) -> Result<()> {
    tools::require("this hook", missing_for(language))?;
    tools::step("Building", format_args!("{} ({language})", crate::cli::check::printable_path(output)))?;

    // A failed build leaves the last good one in place.
    let (began, scratch) = (Instant::now(), tempfile::tempdir()?);
    let draft = scratch.path().join("hook.wasm");
    match language {
        Language::Rust => rust(&draft)?,
        Language::Python => python(&draft)?,
        Language::Js | Language::Ts => javascript(language, &draft)?,
        Language::Go => tools::run(
            GO.command()?
                .envs([("GOOS", "wasip1"), ("GOARCH", "wasm")])
                .args(["build", "-trimpath", "-ldflags=-s -w", "-o"])
                .arg(&draft),
        )?,
        Language::C => c(&draft)?,
    }
    let (mut bytes, guest) = inspect::read(&draft)?;
    let name = output.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Manifest::new(name, sources::version(), Entry::beside(output)?, sources::digest()?)
        .append_to(&mut bytes)?;
    edit::replace(output, &bytes)?;
    let (name, kib) = (crate::cli::check::printable_path(output), bytes.len().div_ceil(1024));
    tools::step(
        "Finished",
        format_args!("{name}: {kib} KiB, {}, in {:.1?}", guest.contract, began.elapsed()),
    )?;
    Ok(())
}

/// The component that hooks.json names, or else one named after the folder.
fn output() -> Result<PathBuf> {
    let hooks = Path::new("hooks.json");
    let mut settings = if hooks.exists() { edit::read_json(hooks)? } else { Value::Null };
    let named = edit::handlers(&mut settings).find_map(|hook| {
        hook["component"]
            .as_str()
            .filter(|name| !name.contains('/') && name.ends_with(".wasm"))
            .map(PathBuf::from)
    });
    Ok(match named {
        Some(name) => Path::new(".").join(name),
        None => Path::new(".")
            .join(std::env::current_dir()?.file_name().unwrap_or("hook".as_ref()))
            .with_added_extension("wasm"),
    })
}

fn rust(draft: &Path) -> Result<()> {
    let mut cargo = CARGO.command()?;
    cargo.args([
        "build",
        "--release",
        "--target",
        RUST_TARGET,
        "--message-format",
        "json-render-diagnostics",
    ]);
    let finished = cargo.stdin(Stdio::null()).stderr(Stdio::inherit()).output()?;
    ensure!(finished.status.success(), "`cargo` failed; its messages are above");
    let messages =
        serde_json::Deserializer::from_slice(&finished.stdout).into_iter::<Value>().map_while(Result::ok);
    let files = messages.flat_map(|mut message| {
        serde_json::from_value::<Vec<PathBuf>>(message["filenames"].take()).unwrap_or_default()
    });
    let built = files.filter(|file| file.extension().is_some_and(|extension| extension == "wasm")).last();
    fs::copy(
        built.context(r#"Cargo made no `.wasm` file; give `[lib]` the line crate-type = ["cdylib"]"#)?,
        draft,
    )?;
    Ok(())
}

fn python(draft: &Path) -> Result<()> {
    // A folder that an earlier `hookcell new` made has no world of its own.
    let world = if Path::new("wit/python.wit").exists() { "python" } else { "hook" };
    let componentize = || {
        let mut command = COMPONENTIZE_PY.command()?;
        command.args(["-d", "wit", "-w", world]).env("RUST_BACKTRACE", "0");
        anyhow::Ok(command)
    };
    remove_generated("bindings")?;
    tools::run(componentize()?.args(["bindings", "bindings"]))?;
    let finished =
        componentize()?.args(["componentize", "hookcell_sdk._component", "-o"]).arg(draft).output()?;
    // The hook's own error comes wrapped in the tool's traceback.
    let said = String::from_utf8_lossy(&finished.stderr);
    let cause = said.split_once("AssertionError: ").map_or(&*said, |(_, cause)| cause);
    ensure!(
        finished.status.success(),
        "`componentize-py` failed: {}",
        cause.split("\n\nCaused by:").next().unwrap_or(cause).trim()
    );
    Ok(())
}

fn javascript(language: Language, draft: &Path) -> Result<()> {
    let local = |tool: &Tool| in_project(tool).map_or_else(|| tool.command(), |path| Ok(Command::new(path)));
    let mut componentize = local(&COMPONENTIZE_QJS)?;
    let entry = if language == Language::Ts { "build/hook.ts" } else { "hook.js" };
    if language == Language::Ts {
        let mut sucrase = local(&SUCRASE)?;
        remove_generated("build")?;
        // It keeps names and line numbers, so that errors point into the sources.
        sucrase.args([".", "--out-dir", "build", "--out-extension", "ts", "--exclude-dirs", "build,sdk"]);
        tools::run(sucrase.args(["--transforms", "typescript", "--disable-es-transforms", "--quiet"]))?;
    }
    tools::run(
        componentize
            .args(["--sync", "--wit", "wit", "--world", "javascript", "--js", entry, "--output"])
            .arg(draft),
    )
}

/// Empties a folder that an earlier build filled. One that the project's .gitignore does not name is the author's.
fn remove_generated(folder: &str) -> Result<()> {
    if Path::new(folder).exists() {
        let is_ignored = ignore::gitignore::Gitignore::new(".gitignore").0.matched(folder, true).is_ignore();
        ensure!(is_ignored, "the build needs the folder `{folder}`; move it away, or list it in .gitignore");
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

fn c(draft: &Path) -> Result<()> {
    let mut zig = which::which("zig").map(Command::new).or_else(|_| ZIG.command())?;
    let mut sources: Vec<_> = fs::read_dir(".")?.flatten().map(|entry| entry.path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();
    tools::run(
        zig.args(["cc", "--target=wasm32-wasi", "-Os", "-s", "-Wall", "-Wextra", "-UNDEBUG", "-o"])
            .arg(draft)
            .args(sources),
    )
}
