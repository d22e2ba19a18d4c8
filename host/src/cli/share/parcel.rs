//! A hook that is on its way in: its file, and the entries that it asks for.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hookcell_core::config::REGISTRY;
use hookcell_core::{files, text};

use super::registry;
use crate::Inspection;
use crate::cli::author::inspect;
use crate::cli::author::manifest::{Entry, Manifest};

const INTERPRETERS: [(&str, &[&str]); 3] =
    [("bash", &["sh", "bash"]), ("python3", &["py"]), ("node", &["js", "mjs", "cjs", "ts", "mts"])];

pub struct Parcel {
    /// The name of its file, which is plain.
    pub file: String,
    pub bytes: Vec<u8>,
    pub version: Option<String>,
    pub entries: Vec<Entry>,
    /// Its address in a registry, or its absolute path.
    pub from: String,
    /// Its address by digest, if it is from a registry.
    pub pinned: Option<String>,
}

/// `None` for a file that is no script.
pub fn interpreter(file: &str) -> Option<&'static str> {
    let (_, extension) = file.rsplit_once('.')?;
    INTERPRETERS.iter().find(|(_, extensions)| extensions.contains(&extension)).map(|(name, _)| *name)
}

/// Whether a hook may be kept under this name. A repository's records are not trusted to have only such.
pub fn is_file_name(name: &str) -> bool {
    (name.ends_with(".wasm") || interpreter(name).is_some()) && !name.contains('/') && !name.contains("${")
}

impl Parcel {
    /// From a path, or from an address in a registry.
    pub fn at(place: &Path) -> Result<Self> {
        match place.to_str().filter(|place| place.starts_with(REGISTRY)) {
            Some(address) => Self::pull(address),
            None => Self::read(place),
        }
    }

    fn read(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let shown = || crate::cli::check::printable_path(path);
        let (bytes, manifest) = if interpreter(&name).is_some() {
            let bytes = files::read_ambient(path, Inspection::MAX_BYTES);
            (bytes.with_context(shown)?, None)
        } else {
            let (bytes, _) = inspect::read(path)?;
            let manifest = Manifest::read(&bytes).with_context(shown)?;
            (bytes, manifest)
        };
        ensure!(
            is_file_name(&name),
            "a hook's file must be named NAME.wasm, or as a script: .sh, .py, .js or .ts"
        );
        let mut parcel = Self::new(name, bytes, manifest, std::path::absolute(path)?.display().to_string());
        let beside = Entry::beside(path)?;
        if !beside.is_empty() {
            parcel.entries = beside;
        }
        Ok(parcel)
    }

    /// It is named by its address, so that it cannot choose to take another's place.
    fn pull(address: &str) -> Result<Self> {
        let (pinned, bytes) = registry::pull(address)?;
        let manifest =
            Inspection::of(&bytes).map_err(anyhow::Error::new).and_then(|_| Manifest::read(&bytes));
        let manifest = manifest.with_context(|| text::spelled_out(address))?;
        let file = format!("{}.wasm", repository(&pinned).rsplit('/').next().unwrap_or_default());
        Ok(Self { pinned: Some(pinned), ..Self::new(file, bytes, manifest, address.to_owned()) })
    }

    fn new(file: String, bytes: Vec<u8>, manifest: Option<Manifest>, from: String) -> Self {
        let (version, entries) =
            manifest.map(|manifest| (manifest.version, manifest.entries)).unwrap_or_default();
        Self { file, bytes, version, entries, from, pinned: None }
    }
}

/// An address by digest, without that.
pub fn repository(pinned: &str) -> &str {
    pinned.split('@').next().unwrap_or(pinned)
}
