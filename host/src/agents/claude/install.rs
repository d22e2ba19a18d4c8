//! `hookcell install` and `uninstall`: the bridge in the user's settings.

use std::fs;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::{Duty, Folders, SettingsFile, Severity, Trust};
use anyhow::{Context, Result, bail, ensure};
use hookcell_core::digest::sha256;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::bridge::{self, Bridge};
use crate::edit::{self, Entry};
use crate::standalone;

/// What became of the settings file at this path.
pub enum Change {
    Made(PathBuf),
    NotNeeded(PathBuf),
}

/// What an install replaced, so that an uninstall can give back every byte.
#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u32,
    /// `None` if there was no file.
    before: Option<String>,
    after_sha256: String,
}

struct Settings {
    path: PathBuf,
    receipt: Option<PathBuf>,
    /// `None` if there is no file.
    file: Option<SettingsFile>,
}

impl Settings {
    fn open(folders: &Folders) -> Result<Self> {
        let path =
            folders.claude.as_ref().context("there is no home folder; set HOME")?.join("settings.json");
        let name = format!("installs/{}.json", &sha256(path.as_os_str().as_encoded_bytes())[..16]);
        let file = path.exists().then(|| edit::open(&path)).transpose()?;
        Ok(Self { receipt: folders.data.as_ref().map(|data| data.join(name)), file, path })
    }

    fn value(&self) -> Value {
        self.file.as_ref().map(edit::value).unwrap_or_default()
    }

    /// The text as it would be had there been no install.
    fn without_bridge(&self) -> Option<String> {
        let mut file = self.file.clone()?;
        let receipt = self.receipt.as_ref().and_then(|path| edit::read_json::<Receipt>(path).ok());
        if let Some(receipt) =
            receipt.filter(|receipt| receipt.version == 1 && receipt.after_sha256 == sha256(file.to_string()))
        {
            return receipt.before;
        }
        file.remove_hooks(bridge::is_bridge);
        Some(file.to_string())
    }
}

/// The bridges that the user's hooks call for now.
fn wanted() -> Result<(Settings, Vec<Entry>)> {
    let nowhere = tempfile::tempdir()?;
    // What a managed bridge takes on is no part of the fit.
    let builder = standalone::builder(nowhere.path(), Trust::Untrusted).managed_dir(nowhere.path());
    let host = builder.duty(Duty::BesideClaude).build()?;
    let settings = Settings::open(&host.folders())?;
    let bridge = Bridge::new(host.places(), &settings.value())?;
    let mut entries = Vec::new();
    let report = crate::standalone::runtime()?.block_on(host.check());
    // Hooks that cannot be read would be left out of the fit, and their guards weakened.
    if let Some(broken) =
        report.diagnostics.iter().find(|found| found.severity == Severity::Error && found.json_path.is_none())
    {
        bail!("{broken}");
    }
    for slot in bridge::slots(&report.hooks) {
        entries.extend(
            bridge.handlers(&slot)?.into_iter().map(|handler| (slot.event, slot.matcher.clone(), handler)),
        );
    }
    Ok((settings, entries))
}

fn is_same(settings: &Settings, wanted: &[Entry]) -> bool {
    let present = bridge::registered(&settings.value());
    present.len() == wanted.len() && wanted.iter().all(|entry| present.contains(entry))
}

/// The bridges in the user's settings.
pub fn installed() -> Vec<Entry> {
    let settings = standalone::without_project().and_then(|host| Settings::open(&host.folders()));
    settings.map(|settings| bridge::registered(&settings.value())).unwrap_or_default()
}

/// Whether there is a bridge, and it no longer fits the user's hooks or this program.
pub fn is_outdated() -> bool {
    !installed().is_empty() && wanted().is_ok_and(|(settings, wanted)| !is_same(&settings, &wanted))
}

pub const OUTDATED: &str =
    "the bridge in Claude Code's settings is out of date; run `hookcell install claude`";

pub fn install() -> Result<Change> {
    let (settings, wanted) = wanted()?;
    let path = settings.path.display();
    if is_same(&settings, &wanted) {
        return Ok(Change::NotNeeded(settings.path));
    }
    let before = settings.without_bridge();
    let mut file = SettingsFile::parse(before.clone().unwrap_or_else(|| "{\n}\n".to_owned()))?;
    for (event, matcher, handler) in &wanted {
        file.add_hook(*event, matcher.as_deref(), handler)
            .with_context(|| format!("{path} was left as it is"))?;
    }
    if let Some(receipt) = &settings.receipt {
        write_private(
            receipt,
            &serde_json::to_vec(&Receipt { version: 1, before, after_sha256: sha256(file.to_string()) })?,
        )?;
    }
    edit::replace(&settings.path, file.to_string().as_bytes())?;
    Ok(Change::Made(settings.path))
}

pub fn uninstall() -> Result<Change> {
    let settings = Settings::open(&standalone::without_project()?.folders())?;
    let path = &settings.path;
    if bridge::registered(&settings.value()).is_empty() {
        return Ok(Change::NotNeeded(settings.path));
    }
    match settings.without_bridge() {
        Some(text) => edit::replace(path, text.as_bytes())?,
        None => fs::remove_file(path.canonicalize()?)
            .with_context(|| format!("cannot remove {}", path.display()))?,
    }
    settings.receipt.iter().filter(|receipt| receipt.exists()).try_for_each(fs::remove_file)?;
    Ok(Change::Made(settings.path))
}

/// Settings may hold tokens.
fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().context("no folder")?;
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .with_context(|| format!("cannot make {}", folder.display()))?;
    ensure!(
        folder.metadata()?.permissions().mode() & 0o077 == 0,
        "others can enter {}; run `chmod 700` on it",
        folder.display()
    );
    edit::replace(path, bytes)?;
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(0o600))?)
}
