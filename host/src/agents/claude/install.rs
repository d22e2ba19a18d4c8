//! `hookcell install` and `uninstall`: the bridge in the user's settings.

use anyhow::{Context, Result, bail};
use hookcell_core::places::Places;
use serde_json::Value;

use super::bridge::{self, Bridge};
use crate::agents::receipt::UsersFile;
use crate::agents::{Bridged, Change};
use crate::edit::{self, Entry};
use crate::{Duty, SettingsFile, Severity, Trust, standalone};

struct Settings {
    file: UsersFile,
    value: Value,
}

impl Settings {
    fn open(places: &Places) -> Result<Self> {
        let path = places.claude.as_ref().context("there is no home folder; set HOME")?.join("settings.json");
        let file = UsersFile::open(path, places)?;
        let parsed =
            SettingsFile::parse(file.text.clone().unwrap_or_default()).with_context(|| file.left())?;
        Ok(Self { value: edit::value(&parsed), file })
    }

    fn without_bridge(&self) -> Result<Option<String>> {
        self.file.original(|text| {
            let mut file = SettingsFile::parse(text)?;
            file.remove_hooks(bridge::is_bridge);
            Ok(file.to_string())
        })
    }

    fn has_only(&self, wanted: &[Entry]) -> bool {
        let present = bridge::registered(&self.value);
        present.len() == wanted.len() && wanted.iter().all(|entry| present.contains(entry))
    }
}

/// The bridges that the user's hooks call for now.
fn wanted() -> Result<(Settings, Vec<Entry>)> {
    let nowhere = tempfile::tempdir()?;
    // What a managed bridge takes on is no part of the fit.
    let builder = standalone::builder(nowhere.path(), Trust::Untrusted).managed_dir(nowhere.path());
    let host = builder.duty(Duty::BesideClaude).build()?;
    let settings = Settings::open(host.places())?;
    let bridge = Bridge::new(host.places(), &settings.value)?;
    let mut entries = Vec::new();
    let report = standalone::runtime()?.block_on(host.check());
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

/// The bridges in the user's settings.
pub fn installed() -> Vec<Entry> {
    let settings = standalone::without_project().and_then(|host| Settings::open(host.places()));
    settings.map(|settings| bridge::registered(&settings.value)).unwrap_or_default()
}

pub fn state() -> Bridged {
    if installed().is_empty() {
        Bridged::No
    } else if wanted().is_ok_and(|(settings, wanted)| !settings.has_only(&wanted)) {
        Bridged::Outdated
    } else {
        Bridged::Yes
    }
}

pub const OUTDATED: &str =
    "the bridge in Claude Code's settings is out of date; run `hookcell install claude`";

pub fn install() -> Result<Change> {
    let (settings, wanted) = wanted()?;
    if settings.has_only(&wanted) {
        return Ok(Change::NotNeeded(settings.file.path));
    }
    let before = settings.without_bridge()?;
    let mut file = SettingsFile::parse(before.clone().unwrap_or_else(|| "{\n}\n".to_owned()))?;
    for (event, matcher, handler) in &wanted {
        file.add_hook(*event, matcher.as_deref(), handler).with_context(|| settings.file.left())?;
    }
    settings.file.install(before, &file.to_string())?;
    Ok(Change::Made(settings.file.path))
}

pub fn uninstall() -> Result<Change> {
    let settings = Settings::open(standalone::without_project()?.places())?;
    if bridge::registered(&settings.value).is_empty() {
        return Ok(Change::NotNeeded(settings.file.path));
    }
    settings.file.restore(settings.without_bridge()?)?;
    Ok(Change::Made(settings.file.path))
}
