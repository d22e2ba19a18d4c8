//! The outside tools that build WebAssembly, and what to do when one is missing.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::style::GOOD;

pub const RUST_TARGET: &str = "wasm32-wasip2";

/// A program, and the command that installs it.
pub struct Tool {
    pub name: &'static str,
    pub install: &'static str,
}

pub const CARGO: Tool =
    Tool { name: "cargo", install: "curl --proto '=https' -sSf https://sh.rustup.rs | sh" };
pub const CC: Tool =
    Tool { name: "cc", install: "sudo apt install build-essential (on macOS: xcode-select --install)" };
pub const PYTHON: Tool =
    Tool { name: "python3", install: "sudo apt install python3-venv (on macOS: brew install python)" };

impl Tool {
    pub fn find(&self) -> Result<PathBuf> {
        which::which(self.name)
            .ok()
            .with_context(|| format!("`{}` is not installed; install it with: {}", self.name, self.install))
    }

    /// What to tell the user, if it is missing.
    pub fn missing(&self) -> Option<String> {
        self.find().err().map(|error| error.to_string())
    }

    pub fn command(&self) -> Result<Command> {
        self.find().map(Command::new)
    }
}

/// What is missing for Cargo to build components.
pub fn missing_for_rust() -> Vec<String> {
    let mut missing = Vec::from_iter([CARGO, CC].iter().filter_map(Tool::missing));
    let libdir = Command::new("rustc").args(["--print", "target-libdir", "--target", RUST_TARGET]).output();
    if !libdir.is_ok_and(|libdir| Path::new(String::from_utf8_lossy(&libdir.stdout).trim_end()).is_dir()) {
        missing.push(format!(
            "Rust's `{RUST_TARGET}` target is not installed; install it with: rustup target add {RUST_TARGET}"
        ));
    }
    missing
}

/// Names every missing tool at once, before any time is spent.
pub fn require(what: &str, missing: impl IntoIterator<Item = String>) -> Result<()> {
    let missing = Vec::from_iter(BTreeSet::from_iter(missing));
    ensure!(missing.is_empty(), "{what} cannot be built:\n  {}", missing.join("\n  "));
    Ok(())
}

/// Runs a tool to its end. All that it prints is progress, and so goes to stderr.
pub fn run(command: &mut Command) -> Result<()> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let status = command.stdin(Stdio::null()).stdout(io::stderr()).status();
    if !status.with_context(|| format!("cannot start `{name}`"))?.success() {
        bail!("`{name}` failed; its messages are above");
    }
    Ok(())
}

/// Announces a step, as Cargo does.
pub fn step(verb: &str, what: impl std::fmt::Display) -> io::Result<()> {
    writeln!(anstream::stderr(), "{GOOD}{verb:>12}{GOOD:#} {what}")
}

/// Writes a file and its folders. One that is already right keeps its time, so that nothing is rebuilt for it.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    let write = || path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    write().with_context(|| format!("cannot write {}", path.display()))
}
