//! `hookcell install claude --managed`: a bridge in the machine's managed settings, for every user.
//!
//! It is a file of its own, so an organisation's settings stay as they are.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hookcell_core::config::MANAGED_BRIDGE;
use hookcell_core::places::Places;
use serde_json::{Value, json};

use super::bridge::{self, Bridge};
use crate::agents::Change;
use crate::agents::bridge::{FIXED, program};
use crate::edit;

/// The file by which an organisation names the only MCP servers.
pub const SERVERS: &str = "managed-mcp.json";
const NO_SIDELOADING: &str = "disableSideloadFlags";

pub const NOT_COVERED: &[&str] = &[
    "a project's MCP servers, `env`, allow rules and helpers stay the agent's business; `hookcell wrap` holds them back",
    "the agent now runs no status line but a managed one, and no hooks from `--settings` or `--plugin-dir`",
    "managed settings from a server or a device profile take the place of this file",
];

pub fn path(places: &Places) -> PathBuf {
    places.managed.join("managed-settings.d").join(MANAGED_BRIDGE)
}

pub fn wanted() -> Result<Value> {
    let (bridge, mut hooks) = (Bridge::managed()?, json!({}));
    for slot in bridge::slots_for_anyone() {
        hooks[slot.event.name()] = json!([{"hooks": bridge.handlers(&slot)?}]);
    }
    Ok(json!({"allowManagedHooksOnly": true, "hooks": hooks}))
}

pub fn install(places: &Places) -> Result<Change> {
    let (path, text) = (path(places), format!("{:#}\n", wanted()?));
    if fs::read_to_string(&path).is_ok_and(|present| present == text) {
        return Ok(Change::NotNeeded(path));
    }
    let made = Vec::from_iter(path.ancestors().take_while(|made| !made.exists()).skip(1));
    edit::replace(&path, text.as_bytes()).context("this needs root; run it with sudo")?;
    edit::show_to_all(&path, &made)?;
    Ok(Change::Made(path))
}

pub fn uninstall(places: &Places) -> Result<Change> {
    let path = path(places);
    if !path.exists() {
        return Ok(Change::NotNeeded(path));
    }
    fs::remove_file(&path).with_context(|| format!("cannot remove {}; run it with sudo", path.display()))?;
    // They stay if anything else is in them.
    let _ = path.ancestors().skip(1).take(2).try_for_each(fs::remove_dir);
    Ok(Change::Made(path))
}

/// Fails for a program that some user could replace, or could not run.
pub fn check_program() -> Result<()> {
    let program = program()?;
    let is_safe =
        |path: &Path| path.metadata().is_ok_and(|found| found.uid() == 0 && found.mode() & 0o023 == 0o001);
    ensure!(
        Path::new(&program).canonicalize()?.ancestors().all(is_safe),
        "not every user can run {program}, or one can replace it; put hookcell in /usr/local/bin, and install again"
    );
    Ok(())
}

/// What keeps the agent from taking plugins, subagents or servers on its command line, if anything does.
pub fn refuses_options(places: &Places) -> Option<&'static str> {
    let drop_ins = places.managed.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
    let mut files = drop_ins.map(|entry| entry.path()).chain([places.managed.join("managed-settings.json")]);
    let forbids =
        files.any(|path| edit::read_json::<Value>(&path).is_ok_and(|root| root[NO_SIDELOADING] == true));
    forbids.then_some(NO_SIDELOADING).or(places.managed.join(SERVERS).exists().then_some(SERVERS))
}

/// The [fixed](FIXED) variables as the agent was started with them, before any project's `env`.
/// Where the system does not tell, all are empty, and so the account's own home counts.
pub fn variables_of(agent: u32) -> Vec<(&'static str, OsString)> {
    let block = fs::read(format!("/proc/{agent}/environ")).unwrap_or_default();
    let value_of = |name: &str| {
        let value = block
            .split(|byte| *byte == 0)
            .find_map(|pair| pair.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
        std::os::unix::ffi::OsStringExt::from_vec(value.unwrap_or_default().to_vec())
    };
    FIXED.iter().map(|name| (*name, value_of(name))).collect()
}
