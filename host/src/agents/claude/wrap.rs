//! `hookcell wrap`: Claude Code with only the user's settings, and the project's hooks in the sandbox.
//!
//! This process becomes the agent, so terminal, signals and exit code need no passing on.
//! The resident host is its child, and ends when the agent does.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::EventKind::{self, *};
use crate::{CheckReport, Duty, Host, HostBuilder, Mode, Scope, Trust};
use anyhow::{Context, Result, ensure};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::bridge::{self, Bridge, Slot, WRAPPED};
use super::install::write_private;
use crate::{edit, standalone};
use hookcell_core::select::anchored_rule;

/// The agent runs no `http` hook on these, or their answer is an exit code, plain text or a file.
const NEED_A_PROCESS: &[EventKind] = &[
    SessionStart,
    Setup,
    SessionEnd,
    CwdChanged,
    FileChanged,
    PreCompact,
    PostCompact,
    WorktreeCreate,
    WorktreeRemove,
    Interrupt,
    PreSkillShellCommand,
];

/// What else a project can have, and the agent leaves alone under `--setting-sources user`.
const NOT_LOADED: &[(&str, &[&str])] = &[
    ("other settings", &[".claude/settings.json", ".claude/settings.local.json"]),
    ("MCP servers", &[".mcp.json"]),
    ("skills", &[".claude/skills"]),
    ("subagents", &[".claude/agents"]),
    ("commands", &[".claude/commands"]),
    ("CLAUDE.md", &["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules"]),
];

/// The command that starts the agent, and a line that says what it will and will not load.
pub fn prepare(project: &Path, mut command: Vec<OsString>) -> Result<(Command, String)> {
    let name = command.remove(0);
    let agent = which::which(&name).ok().with_context(|| {
        format!("cannot find {name:?}; install it with: npm install --global @anthropic-ai/claude-code")
    })?;
    let is_launcher = ["env", "npx", "bunx", "pnpm", "npm", "sudo", "nohup", "time"]
        .iter()
        .any(|launcher| agent.ends_with(launcher));
    ensure!(
        !is_launcher,
        "{name:?} would take the arguments that are meant for the agent; name `claude` itself"
    );
    let builder =
        |project: &Path| standalone::builder(project, Trust::Untrusted).duty(Duty::BesideWrappedClaude);
    let places = builder(project).discover(false).build()?;
    std::env::set_current_dir(places.project())?;
    let folders = places.folders();
    let arguments = Arguments::read(command, places.project(), folders.claude.as_deref())?;
    let host =
        arguments.plugin_dirs.iter().fold(builder(places.project()), HostBuilder::plugin_dir).build()?;
    let users = folders
        .claude
        .as_ref()
        .and_then(|folder| edit::read_json(&folder.join("settings.json")).ok())
        .unwrap_or_default();
    let mut bridge = Bridge::new(&folders, &users)?
        .wrapped(host.project().to_str().context("the project's path is not UTF-8")?);
    bridge
        .flags
        .extend(arguments.plugin_dirs.iter().map(|folder| format!("--plugin-dir={}", folder.display())));

    let report = crate::standalone::runtime()?.block_on(host.check());
    let mut settings = arguments.settings;
    add_rules(&mut settings, &host, arguments.anchor.as_deref())?;
    add_hooks(&mut settings, &host, &bridge, &users, bridge::slots(&report.hooks))?;
    let file = settings_file(&folders.data.context("there is no data folder")?.join("wrap"), &settings)?;

    let mut agent = Command::new(agent);
    agent
        .env(WRAPPED, std::process::id().to_string())
        .arg("--settings")
        .arg(file)
        .args(["--setting-sources", "user"]);
    agent.args(arguments.passed_on);
    Ok((agent, summary(&report, host.project())))
}

/// The list at `settings[section][key]`, made if need be.
fn list<'a>(settings: &'a mut Value, section: &str, key: &str) -> Result<&'a mut Vec<Value>> {
    let section =
        settings.as_object_mut().and_then(|root| root.entry(section).or_insert(json!({})).as_object_mut());
    section
        .and_then(|section| section.entry(key).or_insert(json!([])).as_array_mut())
        .with_context(|| format!("`{key}` in `--settings` is not a list inside an object"))
}

fn add_rules(settings: &mut Value, host: &Host, anchor: Option<&Path>) -> Result<()> {
    let (anchor, snapshot) = (anchor.unwrap_or(host.project()), host.snapshot());
    let projects = |list| snapshot.policy().config.project_rules(list, host.project());
    for (key, projects) in [
        ("deny", projects(crate::Decision::Deny)),
        ("ask", projects(crate::Decision::Ask)),
        ("allow", Vec::new()),
    ] {
        if projects.is_empty() && settings["permissions"].get(key).is_none() {
            continue;
        }
        let rules = list(settings, "permissions", key)?;
        for rule in rules.iter_mut() {
            *rule = rule.as_str().map_or(rule.clone(), |text| anchored_rule(text, anchor).into());
        }
        // Last, since the user's `!` rules take back only those before them.
        rules.extend(projects.into_iter().map(Value::from));
    }
    Ok(())
}

fn add_hooks(
    settings: &mut Value,
    host: &Host,
    bridge: &Bridge,
    users: &Value,
    slots: Vec<Slot>,
) -> Result<()> {
    // An allow-list of URLs would keep the agent from the host.
    let can_connect = cfg!(feature = "net")
        && !host.snapshot().policy().config.http_urls.is_set()
        && settings.get("allowedHttpHookUrls").is_none();
    let by_http = |slot: &Slot| can_connect && !slot.rewakes && !NEED_A_PROCESS.contains(&slot.event);
    let http = slots.iter().any(by_http).then(|| start_host(bridge, [users, settings])).transpose()?;

    for slot in &slots {
        let mut handlers = match &http {
            Some(http) if by_http(slot) => vec![slot.fit(http.clone())],
            _ => bridge.handlers(slot)?,
        };
        // With the host dead, a call that a hook might have refused must not go through.
        if slot.event == PreToolUse
            || (slot.has_hooks
                && matches!(slot.event, PermissionRequest | UserPromptSubmit | UserPromptExpansion))
        {
            handlers[0]["onFailure"] = "block".into();
        }
        let group = json!({"matcher": slot.matcher.as_deref().unwrap_or_default(), "hooks": handlers});
        list(settings, "hooks", slot.event.name())?.push(group);
    }
    Ok(())
}

/// Returns the handler that reaches it. Hooks get the `env` blocks of `settings`, as from the agent.
fn start_host(bridge: &Bridge, settings: [&Value; 2]) -> Result<Value> {
    let mut serve = Command::new(std::env::current_exe()?);
    let variables = settings.into_iter().filter_map(|settings| settings["env"].as_object()).flatten();
    serve.envs(variables.filter_map(|(name, value)| Some((name, value.as_str()?))));
    serve
        .args(["serve", "--http", "--bridge", "claude", "--exit-with", &std::process::id().to_string()])
        .args(&bridge.flags);
    // In a group of its own, so that Ctrl-C in the terminal does not reach it.
    serve
        .env_remove(crate::standalone::TOKEN)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .process_group(0);
    let stdout = serve.spawn().context("cannot start the resident host")?.stdout.context("no pipe")?;
    let line = BufReader::new(stdout)
        .lines()
        .next()
        .context("the resident host did not start; try `hookcell serve --http`")??;
    let ready: Value = serde_json::from_str(&line)?;
    let text = |key: &str| ready[key].as_str().unwrap_or_default();
    Ok(
        json!({"type": "http", "url": format!("{}/hook", text("url")), "headers": {"Authorization": format!("Bearer {}", text("token"))}}),
    )
}

/// A file, since other users can read arguments. Those of agents that have ended are cleared away.
fn settings_file(folder: &Path, settings: &Value) -> Result<PathBuf> {
    for old in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        let pid = old.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        if pid.is_some_and(|pid| nix::sys::signal::kill(Pid::from_raw(pid), None).is_err()) {
            // Another `wrap` may have been quicker.
            let _ = std::fs::remove_file(old);
        }
    }
    let path = folder.join(format!("{}.json", std::process::id()));
    write_private(&path, settings.to_string().as_bytes()).map(|()| path)
}

fn summary(report: &CheckReport, project: &Path) -> String {
    let hooks = || {
        report.hooks.iter().filter(|hook| matches!(hook.scope, Scope::Project | Scope::Local | Scope::Plugin))
    };
    let count = |modes: &[Mode]| hooks().filter(|hook| modes.contains(&hook.mode)).count();
    let mut line = format!(
        "this project's hooks: {} sandboxed, {} skipped",
        count(&[Mode::Confined, Mode::Sandboxed]),
        count(&[Mode::Skipped, Mode::Broken])
    );
    let lacking = hooks().filter(|hook| hook.needs.is_some() || !hook.needs_native.is_empty()).count();
    let agents = report.agent_hooks.iter().filter(|hook| hook.scope == Scope::Plugin).count();
    for (count, what) in [
        (count(&[Mode::Native]), "trusted to run natively"),
        (lacking, "short of grants"),
        (agents, "of your plugins run natively by the agent"),
    ] {
        line.extend((count > 0).then(|| format!(", {count} {what}")));
    }
    let present = NOT_LOADED.iter().filter(|(_, paths)| paths.iter().any(|path| project.join(path).exists()));
    let names = present.map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    line + &if names.is_empty() { String::new() } else { format!("; not loaded: its {names}") }
        + " (see `hookcell check`)"
}
