//! Copilot CLI, headless, from a second home in which no folder is trusted. Its instructions and skills still load.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Map, json};

use super::{Copilot, HOME, NAME, SETTINGS, SWITCHED_OFF, file_of, folder, is_switched_off, project};
use crate::agents::bridge::Bridge;
use crate::agents::home::{self, Home, read_settings};
use crate::agents::words::Words;
use crate::agents::{Launch, Wrapped, host_for, notice};
use crate::gate::Gate;

/// The first words that start no session, and nothing of the project's.
const TOOLS: &[&str] = &[
    "completion",
    "config",
    "help",
    "login",
    "logout",
    "update",
    "version",
    "--help",
    "-h",
    "--version",
    "-v",
];
const SERVERS: &str = "hookcell-servers.json";
const BRIDGE: &str = "hookcell.json";

/// Exactly `true` trusts the folder as well as allowing all tools.
const ALLOW_ALL: &str = "COPILOT_ALLOW_ALL";
/// Variables that start so turn on parts of a project that is not trusted.
const PROMPT_MODE: &str = "GITHUB_COPILOT_PROMPT_MODE_";

const NO_TERMINAL: &str = "Copilot CLI works in a terminal only in a folder that it trusts, where it runs the project's hooks \
    and servers natively. So `wrap` takes it only with `-p PROMPT`. `hookcell install copilot` runs your own hooks in a terminal too";

pub(super) fn wrap(launch: Launch) -> Result<Wrapped> {
    if launch.words.first().is_some_and(|first| TOOLS.iter().any(|tool| first == tool)) {
        return Ok(launch.command().into());
    }
    let asked = Words::of(&launch.words);
    ensure!(
        asked.values(&["-p", "--prompt"]).next().is_some() && !asked.has(&["-i", "--interactive"]),
        NO_TERMINAL
    );
    asked.refuse(&[
        "--trust-folder",
        "--acp",
        "--server",
        "--headless",
        "--connect",
        "--config-dir",
        "--worktree",
    ])?;
    ensure!(!is_switched_off()?, "{SWITCHED_OFF}; take it out");
    let cwd = std::fs::canonicalize(asked.values(&["-C"]).last().unwrap_or("."))?;
    for added in asked.values(&["--add-dir"]) {
        let has_settings = [".github", ".claude"].iter().any(|name| cwd.join(added).join(name).exists());
        ensure!(
            !has_settings,
            "Copilot CLI would trust what is in {added:?}; leave out `--add-dir`, or use `--allow-all-paths`"
        );
    }

    let host = host_for(&Copilot, &cwd, &launch.gate)?;
    let (places, snapshot) = (host.places(), host.snapshot());
    let (holdings, consents) =
        (project::holdings(places, &cwd)?, snapshot.policy().approvals.consents_or_none());
    let mut lines = notice::of(&host, &holdings)?;
    lines.extend(notice::from_tree(&launch.gate, "Copilot CLI", "instructions, skills and subagents"));
    let home = second_home(&host, &launch.gate)?;
    let mut command = Command::new(&launch.program);
    let servers = Map::from_iter(holdings.granted("mcp:", consents));
    if !servers.is_empty() {
        home.give(SERVERS, &json!({"mcpServers": servers}))?;
        command.arg(format!("--additional-mcp-config=@{}", home.folder.join(SERVERS).display()));
    }
    if let Some(subagent) = holdings.waiting(consents).find(|extra| extra.is_page()) {
        let why = format!("{} could start a server, and is not approved", subagent.label());
        ensure!(!asked.has(&["--agent", "--fleet", "--available-tools"]), "{why}; run `hookcell trust`");
        command.arg("--excluded-tools=task");
        lines.push(format!("no subagent can be started, since {why}"));
    }

    command.args(&launch.words).env(HOME, &home.folder);
    for (name, value) in std::env::vars_os() {
        if name.to_string_lossy().starts_with(PROMPT_MODE) {
            command.env_remove(name);
        } else if name == ALLOW_ALL && value == "true" {
            command.env(name, "1");
        }
    }
    Ok(Wrapped { command, lines })
}

fn second_home(host: &crate::Host, gate: &Gate) -> Result<Home> {
    let home =
        Home::new(host.places(), &folder()?, ".copilot", &[SETTINGS[0], SETTINGS[1], SERVERS, "hooks"])?;
    for name in SETTINGS {
        let mut settings = read_settings(&home.real.join(name))?;
        settings.as_object_mut().into_iter().for_each(|all| all.retain(|key, _| !key.starts_with("trusted")));
        home.give(name, &settings)?;
    }
    let hooks: &Path = &home.folder.join("hooks");
    home::link_all(&home.real.join("hooks"), hooks, &[BRIDGE])?;
    let bridge = file_of(&Bridge::wrapped(NAME, host.places(), gate)?);
    hookcell_core::files::write_private(&hooks.join(BRIDGE), bridge.to_string().as_bytes())?;
    Ok(home)
}
