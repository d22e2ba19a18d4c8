//! What the agent keeps of the user and their projects, in `.claude.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hookcell_core::places::Places;
use hookcell_core::repository::main_checkout;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::edit;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    mcp_servers: Map<String, Value>,
    projects: BTreeMap<PathBuf, Record>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    has_trust_dialog_accepted: bool,
    mcp_servers: Map<String, Value>,
    disabled_mcpjson_servers: Vec<String>,
}

#[derive(Default)]
pub struct Account {
    /// The user's `settings.json`.
    pub settings: Value,
    /// Whether they have told the agent that they trust this folder.
    pub trusts_folder: bool,
    /// The servers that they added for this project alone.
    pub local_servers: Map<String, Value>,
    /// The names of all their servers.
    pub server_names: Vec<String>,
    /// The project's servers that they have turned down.
    pub declined_servers: Vec<String>,
}

impl Account {
    /// The agent itself reports a file that cannot be read.
    pub fn read(places: &Places) -> Self {
        let Some(claude) = &places.claude else { return Self::default() };
        let is_moved = std::env::var_os("CLAUDE_CONFIG_DIR").is_some_and(|folder| !folder.is_empty());
        let folder = places.home.as_ref().filter(|_| !is_moved).unwrap_or(claude);
        let File { mcp_servers, mut projects } =
            edit::read_json(&folder.join(".claude.json")).unwrap_or_default();
        let main = main_checkout(places.root());
        let is_trusted = |folder| projects.get(folder).is_some_and(|record| record.has_trust_dialog_accepted);
        let trusts_folder = places.project.ancestors().chain([&*main]).any(is_trusted);
        let record = projects.remove(&main).or_else(|| projects.remove(&places.project)).unwrap_or_default();
        Self {
            settings: edit::read_json(&claude.join("settings.json")).unwrap_or_default(),
            trusts_folder,
            server_names: mcp_servers.keys().chain(record.mcp_servers.keys()).cloned().collect(),
            local_servers: record.mcp_servers,
            declined_servers: record.disabled_mcpjson_servers,
        }
    }
}
