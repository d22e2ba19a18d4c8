//! What a project has for Copilot CLI besides hooks.

use std::path::Path;

use anyhow::Result;
use hookcell_core::config::frontmatter;
use hookcell_core::places::Places;
use serde_json::{Value, json};

use super::hooks::SETTINGS;
use super::users_servers;
use crate::agents::holdings::{Holdings, Survey};

/// It reads the first of these that is there.
const SERVERS: [&str; 2] = [".mcp.json", ".github/mcp.json"];
/// It obeys these too.
const CLAUDES: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];
const AGENTS: [&str; 2] = [".github/agents", ".claude/agents"];

/// `cwd` is where the session starts, which may have subagents of its own.
pub fn holdings(places: &Places, cwd: &Path) -> Result<Holdings> {
    let mut survey = Survey::new(places)?;
    if let Some(path) = SERVERS.map(|name| places.project.join(name)).iter().find(|path| path.exists()) {
        let servers = survey.json(path);
        survey.add_servers(path, &servers["mcpServers"], &users_servers());
    }
    for path in SETTINGS.map(|name| places.project.join(name)) {
        let settings = survey.json(&path);
        let others = Vec::from_iter(
            settings.as_object().into_iter().flatten().map(|(key, _)| &**key).filter(|key| *key != "hooks"),
        );
        if !others.is_empty() {
            survey
                .leave_out(&path, format_args!("{}, which only a trusted folder can set", others.join(", ")));
        }
    }
    // What is wrong with these files is reported elsewhere.
    let mut quiet = Survey::new(places)?;
    for path in SETTINGS.iter().chain(&CLAUDES).map(|name| places.project.join(name)) {
        if quiet.json(&path)["disableAllHooks"] == true {
            survey.add_switch(&path, "disableAllHooks");
        }
    }
    for folder in cwd.ancestors().take_while(|folder| folder.starts_with(&places.project)) {
        AGENTS.iter().for_each(|name| add_subagents(&mut survey, &folder.join(name)));
    }
    Ok(survey.holdings)
}

/// A subagent's servers start whether or not the folder is trusted. One that cannot be read may have any.
fn add_subagents(survey: &mut Survey<'_>, folder: &Path) {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .follow_links(true)
        .max_depth(Some(8))
        .build();
    for path in walk.flatten().map(ignore::DirEntry::into_path) {
        let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".md")) else {
            continue;
        };
        let id = format!("agent:{}", name.trim_end_matches(".agent"));
        let powers = survey.read(&path, |text| {
            let (front, _) = frontmatter::split(text);
            // Another parser may find frontmatter where this one finds none.
            let is_hidden = front.is_empty() && text.contains("---");
            let mut keys = frontmatter::parse(front)?;
            keys.retain(|key, _| ["mcp", "hook", "<<"].iter().any(|word| key.to_lowercase().contains(word)));
            Ok(if is_hidden && text.to_lowercase().contains("mcp") {
                json!({"text": text})
            } else {
                keys.into()
            })
        });
        match powers {
            Some(powers) if powers == json!({}) => {}
            powers => survey.add(id, &path, powers.unwrap_or_else(|| json!({"unreadable": true}))),
        }
    }
}

/// Those of the user's servers and of the project's.
pub fn server_names(places: &Places) -> Vec<String> {
    let read = |name| Some(Survey::new(places).ok()?.json(&places.project.join(name))["mcpServers"].take());
    let all = SERVERS.into_iter().filter_map(read).chain([users_servers()]);
    all.filter_map(|servers| if let Value::Object(servers) = servers { Some(servers) } else { None })
        .flat_map(|servers| servers.into_iter().map(|(name, _)| name))
        .collect()
}
