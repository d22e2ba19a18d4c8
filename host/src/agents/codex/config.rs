//! Codex's `config.toml`: the user's, and a project's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookcell_core::places::Places;
use hookcell_core::protocol::json::without_bom;
use serde_json::{Map, Value, json};

use super::hooks::shelves;
use crate::agents::holdings::{Holdings, Survey};
use crate::edit::merge;

/// The settings that start nothing and loosen nothing.
const INERT: &[&str] =
    &["model", "model_reasoning_effort", "model_reasoning_summary", "model_verbosity", "personality"];
/// Codex takes none of these from a project, so no approval passes them on.
#[rustfmt::skip]
const USERS_ONLY: &[&str] = &[
    "chatgpt_base_url", "model_provider", "model_providers", "notify", "openai_base_url", "otel", "profile",
    "profiles", "projects",
];

pub fn is_inert(key: &str, value: &Value) -> bool {
    value.is_string() && INERT.contains(&key)
}

pub fn parse(text: &str) -> Result<Value, String> {
    toml_edit::de::from_str(without_bom(text))
        .map_err(|error| format!("{}; correct the TOML", error.message()))
}

pub fn home() -> Result<PathBuf> {
    match std::env::var_os("CODEX_HOME").filter(|folder| !folder.is_empty()) {
        Some(folder) => {
            Path::new(&folder).canonicalize().with_context(|| format!("CODEX_HOME is {folder:?}"))
        }
        None => Ok(std::env::home_dir().context("there is no home folder; set HOME")?.join(".codex")),
    }
}

/// The user's settings, with those of a profile laid over them.
pub fn users(profile: Option<&str>) -> Result<Value> {
    let mut settings = json!({});
    for name in
        ["config.toml".to_owned()].into_iter().chain(profile.map(|name| format!("{name}.config.toml")))
    {
        let path = home()?.join(name);
        if path.exists() {
            let read = || parse(&std::fs::read_to_string(&path)?).map_err(anyhow::Error::msg);
            merge(&mut settings, &read().with_context(|| path.display().to_string())?);
        }
    }
    Ok(settings)
}

pub struct Project {
    pub inert: Map<String, Value>,
    pub holdings: Holdings,
}

impl Project {
    pub fn read(places: &Places, users: &Value) -> Result<Self> {
        let (mut survey, mut inert) = (Survey::new(places)?, Map::new());
        for shelf in shelves(places) {
            let path = shelf.join("config.toml");
            let settings = survey.read(&path, parse).unwrap_or_default();
            if settings["features"]["hooks"] == false {
                survey.add_switch(&path, "features.hooks");
            }
            for (key, value) in settings.as_object().into_iter().flatten() {
                match &**key {
                    "hooks" => {}
                    "mcp_servers" => survey.add_servers(&path, value, &users[key]),
                    // All it does is what `wrap` does anyway.
                    "features"
                        if value
                            .as_object()
                            .is_some_and(|on| on.keys().all(|name| name.ends_with("hooks"))) => {}
                    name if is_inert(name, value) => drop(inert.insert(key.clone(), value.clone())),
                    name if USERS_ONLY.contains(&name)
                        || !name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') =>
                    {
                        survey.leave_out(&path, format_args!("Codex takes no {name:?} from a project"));
                    }
                    name => survey.add(format!("setting:{name}"), &path, value.clone()),
                }
            }
            for path in ["rules", "agents"].map(|name| shelf.join(name)).iter().filter(|path| path.exists()) {
                survey.leave_out(path, "Codex loads this only together with the project's hooks");
            }
        }
        Ok(Self { inert, holdings: survey.holdings })
    }
}
