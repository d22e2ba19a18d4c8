//! Gemini CLI in a folder that is untrusted while it reads settings, and trusted from then on. So the
//! project's hooks and servers are left out and its instructions load. Nothing documents that: see [`probe`].

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::settings::Project;
use super::speech::is_interactive;
use super::{Gemini, HOME, INSTALLED, NAME, folder, hooks_of, probe, users_settings};
use crate::Host;
use crate::agents::bridge::Bridge;
use crate::agents::home::{self, Home};
use crate::agents::words::Words;
use crate::agents::{Launch, Wrapped, host_for, notice};
use crate::edit::merge;

const TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";
/// The first words that start no session.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "extension", "extensions", "gemma", "hook", "hooks", "mcp", "models", "skill", "skills", "--help", "-h", "--version", "-v",
];

pub(super) fn wrap(launch: Launch, review: &dyn Fn(&Host) -> Result<()>) -> Result<Wrapped> {
    if launch.words.first().is_some_and(|first| TOOLS.iter().any(|tool| first == tool)) {
        let mut command = launch.command();
        command.env(TRUST, "false");
        return Ok(command.into());
    }
    let asked = Words::of(&launch.words);
    // Each of these has it read settings again, once the folder is trusted.
    asked.refuse(&["-s", "--sandbox", "-w", "--worktree", "--acp", "--experimental-acp"])?;
    let (host, mut settings) = (host_for(&Gemini, Path::new("."), &launch.gate)?, users_settings()?);
    ensure!(
        settings["hooksConfig"]["enabled"] != false,
        "`hooksConfig.enabled` is false in your settings; take it out"
    );
    probe::verify(&launch.program, host.places())?;
    if is_interactive(&asked) && std::io::stdin().is_terminal() {
        review(&host)?;
    }

    let (places, snapshot) = (host.places(), host.snapshot());
    let (project, consents) =
        (Project::read(places, &settings)?, snapshot.policy().approvals.consents_or_none());
    merge(&mut settings, &project.inert);
    let is_dotenv = |id: &str| project.dotenvs.iter().any(|file| file.id == id);
    for (key, value) in project.holdings.granted("setting:", consents) {
        if !is_dotenv(&format!("setting:{key}")) {
            merge(&mut settings, &json!({key: value}));
        }
    }
    for (name, server) in project.holdings.granted("mcp:", consents) {
        merge(&mut settings, &json!({"mcpServers": {name: server}}));
    }
    ensure!(
        !has_sandbox(&settings),
        "in Gemini CLI's sandbox the session would be out of hookcell's reach; switch it off"
    );

    // A setting keeps a plain `.env` out. Where that does not serve, each name is set first, to nothing.
    let (waiting, approved): (Vec<_>, Vec<_>) = project
        .dotenvs
        .iter()
        .partition(|file| project.holdings.waiting(consents).any(|extra| extra.id == file.id));
    let ignores_dotenv = approved.iter().all(|file| file.always_loads);
    let loading =
        waiting.iter().filter(|file| file.always_loads || project.may_load_dotenv || !ignores_dotenv);
    let blanks = loading.flat_map(|file| &file.names).filter(|name| std::env::var_os(name).is_none());
    if ignores_dotenv {
        merge(&mut settings, &json!({"advanced": {"ignoreLocalEnv": true}}));
    }

    let bridge = hooks_of(&Bridge::wrapped(NAME, places, &launch.gate)?, "hookcell wrap");
    merge(&mut settings, &json!({"hooks": bridge, "hooksConfig": {"disabled": [INSTALLED]}}));
    let home = Home::new(places, &folder()?, ".gemini", &["settings.json"])?;
    home.give("settings.json", &settings)?;
    for name in [".agents", ".env"] {
        home::link(&home.real.with_file_name(name), &home.top.join(name))?;
    }
    let command = half_trusting(&launch, &home.top, blanks);
    let mut lines = notice::of(&host, &project.holdings)?;
    lines.extend(notice::from_tree(&launch.gate, "Gemini CLI", "instructions and skills"));
    Ok(Wrapped { command, lines })
}

fn has_sandbox(settings: &Value) -> bool {
    let sandbox = &settings["tools"]["sandbox"];
    let in_settings = !(sandbox.is_null() || *sandbox == false || sandbox["enabled"] == false);
    match std::env::var("GEMINI_SANDBOX").ok().filter(|value| !value.is_empty()) {
        Some(value) => !matches!(&*value.to_lowercase(), "0" | "false"),
        None => in_settings,
    }
}

pub(super) fn half_trusting(
    launch: &Launch,
    home: &Path,
    blanks: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
) -> std::process::Command {
    let mut command = std::process::Command::new(&launch.program);
    command.arg("--skip-trust").args(&launch.words);
    command.envs(blanks.into_iter().map(|name| (name, ""))).env(TRUST, "false").env(HOME, home);
    command
}
