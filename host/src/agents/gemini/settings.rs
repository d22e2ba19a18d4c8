//! What a project has for Gemini CLI besides hooks.

use anyhow::Result;
use hookcell_core::config::Dialect;
use hookcell_core::places::Places;
use serde_json::{Value, json};

use super::dotenv::DotEnv;
use super::{Gemini, switches_off};
use crate::agents::holdings::{Holdings, Survey};
use crate::edit::strings;

pub struct Project {
    /// The settings that start nothing and loosen nothing.
    pub inert: Value,
    pub dotenvs: Vec<DotEnv>,
    /// Whether its settings may undo `ignoreLocalEnv`. Gemini CLI reads that one from them all the same.
    pub may_load_dotenv: bool,
    pub holdings: Holdings,
}

impl Project {
    pub fn read(places: &Places, users: &Value) -> Result<Self> {
        let (mut survey, mut inert, mut may_load_dotenv) =
            (Survey::new(places.supplier())?, json!({}), false);
        for path in Gemini.files(places) {
            let settings = Survey::new(places)?.json(&path);
            may_load_dotenv = path.exists() && (settings.is_null() || settings.get("advanced").is_some());
        }
        for path in Gemini.files(places.supplier()) {
            let settings = survey.json(&path);
            for (key, value) in settings.as_object().into_iter().flatten() {
                match &**key {
                    "hooksConfig" if switches_off(value) => survey.add_switch(&path, key),
                    "$schema" | "hooks" | "hooksConfig" => {}
                    "mcpServers" => survey.add_servers(&path, value, &users[key]),
                    "context" if only_names_instructions(value) => inert[key] = value.clone(),
                    name => survey.add(format!("setting:{name}"), &path, value.clone()),
                }
            }
        }
        let dotenvs = DotEnv::all(places)?;
        dotenvs.iter().for_each(|file| survey.add(file.id.clone(), &file.path, file.content()));
        Ok(Self { inert, dotenvs, may_load_dotenv, holdings: survey.holdings })
    }
}

/// As `{"fileName": ["AGENTS.md"]}` does.
fn only_names_instructions(context: &Value) -> bool {
    let names = &context["fileName"];
    let mut names = strings(names).chain(names.as_str().map(String::from));
    context.as_object().is_some_and(|members| members.keys().all(|key| key == "fileName"))
        && names.all(|name| name.ends_with(".md") && !name.contains(['/', '$']))
}
