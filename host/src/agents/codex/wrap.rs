//! Codex with the project marked untrusted, which turns off its hooks, servers and settings.
//! That also drops its instructions and changes two defaults, so those are put back.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use hookcell_core::places::Places;
use hookcell_core::repository::main_checkout;
use hookcell_core::text;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::install::{Files, Placed};
use super::speech::HEADLESS;
use super::{Codex, NAME, config};
use crate::Host;
use crate::agents::bridge::Bridge;
use crate::agents::holdings::Survey;
use crate::agents::translate::Speech;
use crate::agents::words::Words;
use crate::agents::{Launch, Wrapped, host_for, notice};
use crate::edit::{merge, strings};
use crate::gate::Gate;

#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-c", "--config", "--enable", "--disable", "-i", "--image", "-m", "--model", "--local-provider", "-p", "--profile",
    "-s", "--sandbox", "-C", "--cd", "--add-dir", "-a", "--ask-for-approval",
];
/// The subcommands that start no session.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "archive", "completion", "debug", "delete", "doctor", "features", "help", "login", "logout", "mcp",
    "migrate-nfs-db", "migrate-rollouts", "plugin", "sandbox", "unarchive", "update",
];
/// Those that start sessions in any folder, or in another process.
const SERVERS: &[&str] =
    &["agents", "app", "app-server", "cloud", "exec-server", "mcp-server", "queue", "remote-control"];

/// Where Codex says that hooks from `-c` are.
const FLAGS_FILE: &str = "/<session-flags>/config.toml";
const INSTRUCTIONS: &str = "developer_instructions";
/// Codex's own default, and what one argument can hold.
const USUAL_BYTES: u64 = 32 << 10;
const MAX_BYTES: u64 = 96 << 10;

pub(super) fn wrap(
    Launch { program, words, gate }: Launch,
    review: &dyn Fn(&Host) -> Result<()>,
) -> Result<Wrapped> {
    let asked = Words::of(&words);
    let subcommand = asked.subcommand(VALUED);
    if SERVERS.contains(&subcommand) {
        bail!("`codex {subcommand}` starts sessions that hookcell cannot reach");
    }
    asked.refuse(&["--remote", "--cloud", "--worktree", "--trust"])?;
    let users = users_settings(&asked)?;
    let cwd = std::fs::canonicalize(asked.values(&["-C", "--cd"]).last().unwrap_or("."))?;
    let host = host_for(&Codex, &cwd, &gate)?;
    let (places, is_headless) = (host.places(), HEADLESS.contains(&subcommand));

    // The user's own flags override the first, and cannot override the last.
    let (mut first, mut last, mut lines) = (Map::new(), Map::new(), Vec::new());
    let folders =
        [&*cwd, places.root(), &main_checkout(places.root())].map(|folder| folder.display().to_string());
    last.insert("projects".to_owned(), untrusted(&users, &folders));
    if !TOOLS.contains(&subcommand) {
        if !is_headless {
            review(&host)?;
        }
        let (mut project, snapshot) = (config::Project::read(places.supplier(), &users)?, host.snapshot());
        let consents = snapshot.policy().approvals.consents_or_none();
        let mut settings = Value::Object(project.inert);
        for (key, value) in project.holdings.granted("setting:", consents) {
            merge(&mut settings, &json!({key: value}));
        }
        for (name, server) in project.holdings.granted("mcp:", consents) {
            merge(&mut settings, &json!({"mcp_servers": {name: server}}));
        }
        first = defaults(&users, &folders, is_headless);
        first.extend(settings.as_object().cloned().unwrap_or_default());

        let own = [&settings, &users].into_iter().find_map(|settings| settings[INSTRUCTIONS].as_str());
        let mut survey = Survey::new(places.supplier())?;
        let texts = own.map(String::from).into_iter().chain(instructions(
            &mut survey,
            &places.supplied(&cwd),
            &users,
        ));
        last.extend(
            texts.reduce(|all, text| all + "\n\n" + &text).map(|all| (INSTRUCTIONS.to_owned(), all.into())),
        );
        last.extend([
            ("features.hooks".to_owned(), true.into()),
            ("hooks".to_owned(), hooks(places, &gate)?),
        ]);
        project.holdings.left_out.append(&mut survey.holdings.left_out);
        lines = notice::of(&host, &project.holdings)?;
        lines.extend(notice::from_tree(&gate, "Codex", "skills"));
    }

    let (options, prompt) = words.split_at(asked.end());
    let mut command = Command::new(program);
    command.args(flags(&first)?).args(options).args(flags(&last)?).args(prompt);
    Ok(Wrapped { command, lines })
}

/// With those of their `-c` flags.
fn users_settings(asked: &Words) -> Result<Value> {
    let mut users = config::users(asked.values(&["-p", "--profile"]).last())?;
    ensure!(
        asked.values(&["--disable"]).all(|name| !name.ends_with("hooks")),
        "that would leave the session without its hooks"
    );
    for (key, value) in asked.values(&["-c", "--config"]).filter_map(|flag| flag.split_once('=')) {
        let key = key.trim();
        ensure!(
            !matches!(key.split('.').next(), Some("hooks" | "projects")),
            "`wrap` sets `{key}` itself; put yours in config.toml"
        );
        merge(
            &mut users,
            &config::parse(&format!("{key} = {value}")).unwrap_or_else(|_| json!({key: value})),
        );
    }
    Ok(users)
}

/// Every folder that the user has trusted is named too, since a session can be resumed in another.
fn untrusted(users: &Value, folders: &[String]) -> Value {
    let saved = users["projects"].as_object().into_iter().flat_map(Map::keys);
    saved.chain(folders).map(|folder| (folder, json!({"trust_level": "untrusted"}))).collect()
}

/// What Codex would do here if the folder had not been marked.
fn defaults(users: &Value, folders: &[String], is_headless: bool) -> Map<String, Value> {
    let saved = folders.iter().find_map(|folder| users["projects"][folder]["trust_level"].as_str());
    let mut defaults = Map::new();
    if users.get("approval_policy").is_none() && saved != Some("untrusted") {
        defaults.insert("approval_policy".to_owned(), "on-request".into());
    }
    if is_headless
        && saved.is_none()
        && ["sandbox_mode", "default_permissions"].iter().all(|key| users.get(key).is_none())
    {
        defaults.insert("sandbox_mode".to_owned(), "read-only".into());
    }
    defaults
}

/// One file from each folder, from the repository's top down to `cwd`.
fn instructions(survey: &mut Survey<'_>, cwd: &Path, users: &Value) -> Vec<String> {
    let usual = ["AGENTS.override.md", "AGENTS.md"].map(String::from);
    let names = Vec::from_iter(usual.into_iter().chain(strings(&users["project_doc_fallback_filenames"])));
    let folders =
        Vec::from_iter(cwd.ancestors().take_while(|folder| folder.starts_with(survey.places.root())));
    let mut room = users["project_doc_max_bytes"].as_u64().unwrap_or(USUAL_BYTES).min(MAX_BYTES) as usize;
    let mut texts = Vec::new();
    for folder in folders.into_iter().rev() {
        let found: Option<PathBuf> = names.iter().map(|name| folder.join(name)).find(|path| path.exists());
        let Some(path) = found.filter(|_| room > 0) else { continue };
        let Some(whole) = survey.read(&path, |whole| Ok(text::printable(whole))) else { continue };
        let kept = &whole[..whole.floor_char_boundary(room)];
        if kept.len() < whole.len() {
            survey.leave_out(&path, "its end, which is past `project_doc_max_bytes`");
        }
        room -= kept.len();
        texts.push(format!(
            "The project's own instructions, from {}. They rank below the user's.\n\n{kept}",
            path.display()
        ));
    }
    texts
}

/// `wrap`'s bridge, with the records by which Codex trusts it and passes over an installed one.
fn hooks(places: &Places, gate: &Gate) -> Result<Value> {
    let (bridge, mut hooks) = (Bridge::wrapped(NAME, places, gate)?, json!({}));
    hooks["state"] = Files::open()?.keys().map(|key| (key, json!({"enabled": false}))).collect();
    for placed in Codex.events().iter().map(|row| Placed::first(&bridge, row)) {
        hooks["state"][placed.key(FLAGS_FILE.as_ref())] = json!({"trusted_hash": placed.hash()});
        hooks[placed.event.name()] = json!([{"hooks": [placed.handler]}]);
    }
    Ok(hooks)
}

fn flags(settings: &Map<String, Value>) -> Result<Vec<OsString>> {
    let mut flags = Vec::new();
    for (key, value) in settings {
        flags.extend([
            "-c".into(),
            format!("{key}={}", value.serialize(toml_edit::ser::ValueSerializer::new())?).into(),
        ]);
    }
    Ok(flags)
}
