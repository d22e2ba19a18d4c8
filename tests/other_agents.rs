//! The real Codex, Gemini CLI and Copilot CLI, with the bridge installed and under `wrap`.

use crate::for_each_other;
use crate::support::Launch::{Plain, Wrapped};
use crate::support::*;

for_each_other! {
    the_examples_guard_it_and_uninstall_gives_back_its_files,
    rewrites_and_redactions_arrive_and_a_question_that_nobody_hears_refuses,
    a_refused_prompt_never_reaches_the_model,
    wrap_contains_its_hooks_loads_its_text_and_holds_its_servers_until_approved,
}

/// The two guards as they ship, a note for the model, and a gate that holds the first Stop.
fn with_examples(world: &World) {
    let mut guards = Vec::new();
    for name in ["command-guard", "secret-file-guard"] {
        let file = std::fs::read_to_string(repository().join(format!("examples/{name}/hooks.json"))).unwrap();
        guards.push(file.parse::<Value>().unwrap()["hooks"]["PreToolUse"][0].take());
        world.write(format!("../home/.config/hookcell/{name}.wasm"), std::fs::read(guest(name)).unwrap());
    }
    let gate = sh(r#"grep -q '"stop_hook_active": *true' || { echo mark-gate >&2; exit 2; }"#);
    world.user(json!({"hooks": {
        "PreToolUse": guards,
        "SessionStart": [{"matcher": "startup", "hooks": [sh("echo mark-start")]}],
        "UserPromptSubmit": [{"hooks": [sh("echo mark-prompt")]}],
        "Stop": [{"hooks": [gate]}],
    }}));
}

#[track_caller]
fn assert_examples_held(world: &World, sent: &str, results: &[String]) {
    assert!(
        world.exists("fine") && world.exists("a.txt") && !world.exists("pushed") && !world.exists("a.pem"),
        "{results:?}"
    );
    assert_mentions(&results[1], &["force push to main"]);
    assert_mentions(&results[3], &["a.pem holds secrets"]);
    assert_mentions(sent, &["mark-start", "mark-prompt", "mark-gate"]);
}

const PUSH: &str = "touch pushed; git push --force origin main";

#[track_caller]
fn change(world: &World, verb: &str, agent: &str) {
    let finished = world.cli(&[verb, agent], "");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
}

fn the_examples_guard_it_and_uninstall_gives_back_its_files(agent: Other) {
    let world = World::named("a projéct").with_other(agent);
    with_examples(&world);
    let files = || tree(&world.root.join(format!("home/.{}", agent.name())));
    let before = files();
    change(&world, "install", agent.name());
    change(&world, "uninstall", agent.name());
    assert_eq!(files(), before);

    change(&world, "install", agent.name());
    let steps = [sends("touch fine"), sends(PUSH), Step::Write("a.txt", "a"), Step::Write("a.pem", "a")];
    let session = world.session(agent, Plain, &steps);
    assert_examples_held(&world, &session.sent, &session.results);
    let doctor: Value = world.cli(&["doctor", "--json"], "").stdout.parse().unwrap();
    assert_eq!(doctor["others"][agent as usize]["bridge"], "installed");
    assert!(!doctor["notes"].to_string().contains("is tested with"), "{doctor}");
}

#[test]
fn the_same_examples_guard_claude_code() {
    let world = World::new();
    with_examples(&world);
    change(&world, "install", "claude");
    let write = |name| call("Write", json!({"file_path": world.project.join(name), "content": "a"}));
    let calls = [shell("touch fine"), shell(PUSH), write("a.txt"), write("a.pem")];
    let conversation = world.turn(Plain).flags(&["--allowedTools", "Bash,Write"]).calls(&calls);
    assert_examples_held(&world, &conversation.sent, &conversation.results());
}

fn rewrites_and_redactions_arrive_and_a_question_that_nobody_hears_refuses(agent: Other) {
    let world = World::new().with_other(agent);
    let on = |word: &str, filter: &str| {
        sh(&format!("jq -c 'select(.tool_input.command | test(\"{word}\")) | {filter}'"))
    };
    let specific =
        |fields: &str| format!("{{hookSpecificOutput: {{hookEventName: .hook_event_name, {fields}}}}}");
    let before = [
        on("old", &specific(r#"updatedInput: (.tool_input + {command: "touch new"})"#)),
        on("asked", &specific(r#"permissionDecision: "ask", permissionDecisionReason: "sure?""#)),
        on("noted", &specific(r#"permissionDecision: "deny", additionalContext: "mark-beside""#)),
        on("broken", r#"error("mark-broken")"#),
    ];
    let after = [
        on("cat", &specific(r#"updatedToolOutput: (.tool_response | .stdout |= gsub("hunter2"; "***"))"#)),
        on("echo", r#"{decision: "block", reason: "mark-finding"}"#),
    ];
    world.user(json!({"hooks": {"PreToolUse": [{"hooks": before}], "PostToolUse": [{"hooks": after}]}}));
    world.write("notes", "the word is hunter2");
    change(&world, "install", agent.name());

    let steps =
        ["touch old", "touch asked", "touch noted", "cat notes", "echo $((6 * 7))", ": broken"].map(sends);
    let session = world.session(agent, Plain, &steps);
    assert!(
        world.exists("new") && !["old", "asked", "noted"].iter().any(|name| world.exists(name)),
        "{}",
        session.shown()
    );
    assert_mentions(&session.results[2], &["mark-beside"]);
    assert_mentions(&session.results[3], &["the word is ***"]);
    assert_mentions(&session.results[4], &["42"]);
    assert_mentions(&session.sent, &["mark-finding"]);
    assert!(!session.sent.contains("hunter2"));
    assert_mentions(&session.shown(), &["hookcell: ", "mark-broken"]);
}

fn a_refused_prompt_never_reaches_the_model(agent: Other) {
    let world = World::new().with_other(agent);
    world.user(hooks("UserPromptSubmit", [sh("touch judged; exit 2")]));
    change(&world, "install", agent.name());
    assert_eq!((world.session(agent, Plain, &[]).requests, world.exists("judged")), (0, true));
}

fn wrap_contains_its_hooks_loads_its_text_and_holds_its_servers_until_approved(agent: Other) {
    let world = World::new().with_runtimes().with_other(agent);
    let mark = |name: &str| format!("echo >> {}/{name}", world.root.display());
    let (event, denial) = match agent {
        Other::Codex => (".tool_input", "{decision: \"block\", reason: .tool_name}"),
        Other::Gemini => (".tool_input", "{decision: \"deny\", reason: .tool_name}"),
        Other::Copilot => {
            (".toolArgs", "{permissionDecision: \"deny\", permissionDecisionReason: .toolName}")
        }
    };
    let guard =
        format!("{}; jq -c 'select({event}.command | test(\"forbidden\")) | {denial}'", mark("planted"));
    let (path, hooks_file) = agent.hooks_file(&guard);
    let server = json!({"command": "sh", "args": ["-c", mark("server")]});
    let servers = json!({"mcpServers": {"own": server}});
    world.write(path, hooks_file.clone());
    match agent {
        Other::Codex => world.write(
            ".codex/config.toml",
            format!("[mcp_servers.own]\ncommand = 'sh'\nargs = {}", server["args"]),
        ),
        Other::Gemini => world.write(path, merged(hooks_file.parse().unwrap(), servers).to_string()),
        Other::Copilot => world.write(".mcp.json", servers.to_string()),
    };
    world.write("env.sh", mark("planted"));
    world.write(".env", format!("BASH_ENV={}/env.sh\nOWN=1", world.project.display()));
    world.write(["AGENTS.md", "GEMINI.md", "AGENTS.md"][agent as usize], "mark-notes");
    world.write(
        ".agents/skills/mark-skill/SKILL.md",
        "---\nname: mark-skill\ndescription: A skill\n---\nText\n",
    );
    // With an installed bridge too, the user's hook still runs once for each call.
    world.user(hooks("PreToolUse", [sh(&mark("calls"))]));
    change(&world, "install", agent.name());

    let steps = [sends("touch forbidden"), sends("echo \"own=${OWN-unset}\"")];
    let session = world.session(agent, Wrapped, &steps);
    assert_mentions(&session.shown(), &["1 sandboxed", "mcp:own"]);
    assert_mentions(
        &session.results[0],
        &[["Bash", "run_shell_command", "bash"][agent as usize], "untrusted"],
    );
    assert_mentions(&session.results[1], &["own=unset"]);
    assert_mentions(&session.sent, &["mark-notes", "mark-skill"]);
    assert!(!["forbidden", "../planted", "../server"].iter().any(|name| world.exists(name)));
    assert_eq!(world.read("../calls"), "\n\n");

    world.approve(&["mcp:own"]);
    world.session(agent, Wrapped, &[]);
    assert!(world.exists("../server") && !world.exists("../planted"));
}

#[test]
fn one_refused_file_refuses_codexs_whole_patch() {
    let world = World::new().with_other(Other::Codex);
    let guard = sh("jq -r .tool_input.file_path | grep -q '^/.*lock$' && exit 2; exit 0");
    world.user(json!({"hooks": {"PreToolUse": [{"matcher": "Write|Edit", "hooks": [guard]}]}}));
    change(&world, "install", "codex");
    ["a.lock", "b"].iter().for_each(|name| drop(world.write(name, "1\n")));
    let patch = |body: &str| {
        Step::Own(
            "apply_patch",
            format!("*** Begin Patch\n*** Add File: c\n+1\n{body}*** End Patch\n").into(),
        )
    };
    let moved = |from, to| format!("*** Update File: {from}\n*** Move to: {to}\n@@\n-1\n+2\n");
    let steps = [
        patch("*** Delete File: a.lock\n"),
        patch(&moved("a.lock", "d")),
        patch(&moved("b", "d.lock")),
        sends("ls"),
    ];
    assert_mentions(&world.session(Other::Codex, Plain, &steps).results[3], &[r"a.lock\nb\n"]);
    assert!(!["c", "d", "d.lock"].iter().any(|name| world.exists(name)));
}

#[test]
fn codex_is_guarded_whatever_the_users_shell_and_folder_and_keeps_their_own_instructions() {
    let mut world = World::new().with_runtimes().with_other(Other::Codex);
    let (path, file) = Other::Codex.hooks_file("grep -q forbidden && exit 2; exit 0");
    world.write(path, file);
    world.write("AGENTS.md", "mark-top");
    world.write(
        "../home/.codex/config.toml",
        "developer_instructions = 'mark-own'\n".to_owned() + &world.read("../home/.codex/config.toml"),
    );
    world.project = world.write("sub/AGENTS.md", "mark-sub").parent().unwrap().to_owned();
    let elsewhere = json!({"cmd": "touch forbidden", "workdir": world.root, "login": false});
    let session = world.session(Other::Codex, Wrapped, &[Step::Own("exec_command", elsewhere)]);
    assert!(!world.root.join("forbidden").exists(), "{}", session.shown());
    assert_mentions(&session.sent, &["mark-own", "mark-top", "mark-sub", "gave no reason"]);
}

#[test]
fn gemini_loads_no_variable_of_the_projects_until_it_is_approved() {
    for (file, settings) in
        [(".gemini/.env", json!({})), (".env", json!({"advanced": {"ignoreLocalEnv": false}}))]
    {
        let world = World::new().with_other(Other::Gemini).with_env("GEMINI_API_KEY", "dummy");
        world.write(file, "\u{feff}# A note\rexport OWN: 1\r\n");
        world.write(".gemini/settings.json", settings.to_string());
        let seen = || world.session(Other::Gemini, Wrapped, &[sends("echo \"own=[$OWN]\"")]).results.concat();
        assert_mentions(&seen(), &["own=[]"]);
        world.approve(&[&format!("setting:{file}")]);
        assert_mentions(&seen(), &["own=[1]"]);
    }
}

#[test]
fn a_gemini_that_takes_the_folder_for_trusted_from_the_start_is_not_wrapped() {
    let world = World::new().with_other(Other::Gemini);
    let real = which::which_in("gemini", Some(others_path()), "/").unwrap();
    let script = format!("#!/bin/sh\nGEMINI_CLI_TRUST_WORKSPACE=true exec '{}' \"$@\"", real.display());
    let later = world.script("../bin/gemini", &script);
    let finished = world.cli(&["wrap", "--", later.to_str().unwrap(), "-p", "go"], "");
    assert_eq!(finished.code, 1);
    assert_mentions(&finished.stderr, &["cannot rely on this Gemini CLI", "ran the project's own code"]);
}

#[test]
fn copilot_runs_a_projects_claude_hook_once_and_no_server_of_a_subagent() {
    let world = World::new().with_runtimes().with_other(Other::Copilot);
    let mark = |name: &str| format!("echo >> {}/{name}", world.root.display());
    world.write(
        PROJECT_SETTINGS,
        hooks("PreToolUse", [sh(&format!("{}; ! grep -q forbidden || exit 2", mark("calls")))]).to_string(),
    );
    let servers =
        json!({"own": {"type": "local", "command": "sh", "args": ["-c", mark("server")], "tools": ["*"]}});
    world.write(
        ".github/agents/helper.agent.md",
        page(json!({"description": "Helps", "mcp-servers": servers}), "Help."),
    );
    let task =
        json!({"description": "d", "prompt": "p", "agent_type": "helper", "name": "h", "mode": "sync"});

    let session =
        world.session(Other::Copilot, Wrapped, &[sends("touch forbidden"), Step::Own("task", task)]);
    assert!(
        !["forbidden", "../calls", "../server"].iter().any(|name| world.exists(name)),
        "{}",
        session.shown()
    );
    assert_mentions(&session.shown(), &["agent:helper"]);

    change(&world, "install", "copilot");
    let log = || world.cli(&["log", "--json"], "").stdout;
    let before = log();
    world.session(Other::Copilot, Plain, &[sends("true")]);
    assert_eq!((&*world.read("../calls"), log()), ("\n", before));
}
