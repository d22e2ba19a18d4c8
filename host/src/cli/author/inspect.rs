//! `hookcell inspect`: what a file is, before anyone runs it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{GuestKind, Inspection};
use anyhow::{Context, Result};
use hookcell_core::files;
use hookcell_core::text::spelled_out;
use serde_json::json;

use super::manifest::Manifest;

/// The imports that do nothing until a capability is granted.
const CAPABILITIES: &[(&str, &str)] = &[
    ("wasi:filesystem/types", "files, with `read` or `write`"),
    ("wasi:http/outgoing-handler", "requests, with `net`"),
    ("wasi:cli/environment", "variables, with `env`"),
    ("wasi:sockets/", "never granted"),
    ("hookcell:hook/programs", "native programs, with `exec`"),
    ("hookcell:hook/user", "questions, with the effect `ask-user`"),
];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell inspect guard.wasm
  hookcell inspect guard.wasm --json | jq -r .sha256")]
pub struct Args {
    /// A component or module
    file: PathBuf,

    /// Print the description as JSON
    #[arg(long)]
    json: bool,
}

/// A guest's bytes, and what they are.
pub fn read(path: &Path) -> Result<(Vec<u8>, Inspection)> {
    let read = || {
        let bytes = files::read_ambient(path, Inspection::MAX_BYTES)?;
        let inspection = Inspection::of(&bytes)?;
        anyhow::Ok((bytes, inspection))
    };
    read().with_context(|| crate::cli::check::printable_path(path))
}

pub fn run(args: Args) -> Result<u8> {
    let (bytes, guest) = read(&args.file)?;
    let manifest = Manifest::read(&bytes).with_context(|| crate::cli::check::printable_path(&args.file))?;
    if args.json {
        let mut all = json!(guest);
        all["manifest"] = json!(manifest);
        return crate::cli::print_json(&all).map(|()| 0);
    }
    let kind = match guest.kind {
        GuestKind::Typed => "typed component",
        GuestKind::Command => "command-style component",
        _ => "WASI preview 1 module, command-style",
    };
    let mut out = io::stdout().lock();
    if let Some(Manifest { name, version, entries, .. }) = &manifest {
        writeln!(out, "name:     {}", spelled_out(name))?;
        version.iter().try_for_each(|version| writeln!(out, "version:  {}", spelled_out(version)))?;
        entries.iter().try_for_each(|entry| writeln!(out, "asks for: {entry}"))?;
    }
    writeln!(
        out,
        "kind:     {kind}\ncontract: {}\nsize:     {} bytes\nsha256:   {}\nimports:",
        guest.contract, guest.size, guest.sha256
    )?;
    for import in &guest.imports {
        let note = CAPABILITIES.iter().find(|(prefix, _)| import.starts_with(prefix));
        writeln!(out, "  {import}{}", note.map(|(_, note)| format!(" ({note})")).unwrap_or_default())?;
    }
    Ok(0)
}
