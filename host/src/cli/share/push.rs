//! `hookcell push`: a built hook, to a registry.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::registry;
use crate::cli::author::inspect;
use crate::cli::author::manifest::Manifest;
use crate::cli::tools;

#[derive(clap::Args)]
#[command(after_help = "It uses the login that `docker login`, `oras login` or `podman login` has stored,
and prints the address that names the hook by its digest.

Examples:
  hookcell push my-guard.wasm oci://ghcr.io/acme/my-guard:1")]
pub struct Args {
    /// A component or module
    file: PathBuf,

    /// oci://HOST/NAME:TAG
    address: String,
}

pub fn run(Args { file, address }: Args) -> Result<u8> {
    let (bytes, guest) = inspect::read(&file)?;
    if Manifest::read(&bytes)?.is_none() {
        tools::step("Note", "it does not say when it runs or what it needs; `hookcell build` puts that in")?;
    }
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    writeln!(io::stdout(), "{}", registry::push(&address, &name, bytes, &guest)?)?;
    Ok(0)
}
