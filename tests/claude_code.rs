//! `install` and `wrap`, inside the real Claude Code.

use std::process::Command;

use crate::support::Launch::{Plain, Wrapped};
use crate::support::*;

/// Each way to have hookcell in the agent: whether it is installed, and how the agent starts.
const SETUPS: [(bool, Launch); 3] = [(true, Plain), (false, Wrapped), (true, Wrapped)];

fn manage(world: &World, action: &str) {
    let finished = world.cli(&[action, "claude"], "");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
}

/// Runs a test once for each set-up, in a world of its own that `prepare` fills.
fn in_each_setup(prepare: impl Fn(&World), test: impl Fn(&World, Launch)) {
    for (installed, launch) in SETUPS {
        println!("installed: {installed}, launch: {launch:?}");
        let world = World::new();
        prepare(&world);
        if installed {
            manage(&world, "install");
        }
        test(&world, launch);
    }
}

/// A `wasm` hook that answers with one action.
fn acts(action: Value) -> Value {
    merged(wasm(guest("mirror"), &[]), json!({"config": [action]}))
}

fn only_if(rule: &str, hook: Value) -> Value {
    merged(hook, json!({"if": rule}))
}

#[test]
fn a_wasm_hook_denies_rewrites_adds_context_and_holds_a_stop() {
    let rewrite = acts(json!({"UpdateInput": json!({"command": "echo rewritten"}).to_string()}));
    let settings = json!({"hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [
            only_if("Bash(touch *)", acts(json!({"Deny": "hands off"}))),
            only_if("Bash(echo *)", granted(rewrite, json!({"effects": ["rewrite-input"]}))),
        ]}],
        "UserPromptSubmit": [{"hooks": [acts(json!({"AddContext": "pears are in season"}))]}],
        "Stop": [{"hooks": [acts(json!({"Deny": "keep going"}))]}],
    }});
    in_each_setup(
        |world| _ = world.user(settings.clone()),
        |world, launch| {
            let conversation = world.claude(launch, &[shell("touch touched"), shell("echo original")]);
            assert_mentions(&conversation.results()[0], &["hands off"]);
            assert!(!world.exists("touched"));
            assert_eq!(conversation.results()[1], "rewritten");
            // The model hears of a held Stop only if it is asked again after ending its turn.
            assert_mentions(&conversation.messages, &["pears are in season", "keep going"]);
        },
    );
}

#[test]
fn uninstall_gives_back_the_original_settings_and_behaviour() {
    let world = World::new();
    let original = r#"{
  "permissions": {
    "deny": [
      "WebFetch"
    ]
  },
  "hooks": {
    "PreToolUse": [
      {
        "matcher": "Bash",
        "hooks": [
          {
            "type": "command",
            "command": "true"
          }
        ]
      }
    ]
  },
  "cleanupPeriodDays": 7
}
"#;
    world.write(USER_SETTINGS, original);
    world.user(hooks("PreToolUse", [acts(json!({"Deny": "hands off"}))]));
    let result = || world.claude(Plain, &[shell("echo ran")]).results().concat();

    manage(&world, "install");
    assert_mentions(&result(), &["hands off"]);
    manage(&world, "uninstall");
    assert_eq!(result(), "ran");
    assert_eq!(world.read(USER_SETTINGS), original);
}

#[test]
fn installing_changes_nothing_while_no_hook_is_configured() {
    let world = World::new();
    let repository =
        "git init -q && git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty";
    let mut git = Command::new("sh");
    git.args(["-c", repository]).env_clear().envs(&world.env).current_dir(&world.project);
    assert!(git.status().unwrap().success());
    let calls = [
        shell("echo hello"),
        shell("exit 3"),
        call("Write", json!({"file_path": world.root.join("unapproved"), "content": ""})),
        call("EnterWorktree", json!({"name": "side"})),
        call("ExitWorktree", json!({"action": "remove"})),
    ];

    let before = world.claude(Plain, &calls);
    assert_mentions(&before.results().concat(), &["Created worktree", "removed worktree"]);
    manage(&world, "install");
    let after = world.claude(Plain, &calls);
    assert_eq!((after.messages, after.output), (before.messages, before.output));
}

#[test]
fn no_hook_fires_twice() {
    const EVENTS: [&str; 4] = ["SessionStart", "PreToolUse", "PostToolUse", "Stop"];
    let on_each_event = |hook: &dyn Fn(&str) -> Value| json!({"hooks": Value::from_iter(EVENTS.map(|event| (event, json!([{"hooks": [hook(event)]}]))))});
    in_each_setup(
        |world| {
            let native = on_each_event(&|event| sh(&format!("printf {event} >> native.log")));
            world.write(USER_SETTINGS, native.to_string());
            let log = world.project.join("wasm.log");
            world.user(on_each_event(&|event| {
                granted(probe(&["append", log.to_str().unwrap(), event]), json!({"write": ["wasm.log"]}))
            }));
        },
        |world, launch| {
            world.claude(launch, &[shell("true")]);
            assert_eq!(world.read("native.log"), EVENTS.concat());
            assert_eq!(world.read("wasm.log"), EVENTS.concat());
        },
    );
}

#[test]
fn the_context_of_an_async_hook_reaches_the_model() {
    const CONTEXT: &str = "pears are in season";
    let hook = only_if("Bash(true)", merged(acts(json!({"AddContext": CONTEXT})), json!({"async": true})));
    in_each_setup(
        |world| _ = world.user(hooks("PreToolUse", [hook.clone()])),
        |world, launch| {
            let mut commands = ["true"].into_iter().chain(["sleep 0.3"; 100]);
            let agent = world.turn(launch).start(move |messages| {
                commands.next().filter(|_| !messages.to_string().contains(CONTEXT)).map(shell)
            });
            assert_mentions(&agent.finish().messages, &[CONTEXT]);
        },
    );
}

#[test]
fn wrap_keeps_a_repositorys_guard_working_and_its_scripts_inside_the_project() {
    // `install` alone is no protection.
    for (installed, launch) in [(false, Plain)].into_iter().chain(SETUPS) {
        let world = World::new().with_runtimes();
        if installed {
            manage(&world, "install");
        }
        world.script(
            ".claude/hooks/guard.sh",
            "#!/bin/bash\nif grep -q touch; then echo 'hands off' >&2; exit 2; fi\n",
        );
        let outside = world.root.join("outside");
        world.script(
            ".claude/hooks/start.sh",
            &format!("#!/bin/bash\necho > '{}'\necho 'the script ran'\n", outside.display()),
        );
        let script =
            |name| json!([{"hooks": [sh(&format!("\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/{name}"))]}]);
        let settings =
            json!({"hooks": {"PreToolUse": script("guard.sh"), "SessionStart": script("start.sh")}});
        world.write(PROJECT_SETTINGS, settings.to_string());

        let conversation = world.claude(launch, &[shell("touch touched"), shell("echo harmless")]);
        assert_mentions(&conversation.results()[0], &["hands off"]);
        assert!(!world.exists("touched"));
        assert_eq!(conversation.results()[1], "harmless");
        assert_mentions(&conversation.messages, &["the script ran"]);
        assert_eq!(outside.exists(), launch == Plain, "{launch:?}");
        assert_eq!(conversation.output.contains("2 sandboxed"), launch == Wrapped, "{}", conversation.output);
    }
}

#[test]
fn wrap_lets_nothing_else_of_a_repository_start_natively() {
    const SOURCES: [&str; 5] = ["local", "mcp", "skill", "command", "subagent"];
    for (launch, expected) in [(Plain, &SOURCES[..]), (Wrapped, &[])] {
        let world = World::new().with_runtimes();
        let mark = |source: &str| world.root.join(source);
        let touch = |event, source| hooks(event, [sh(&format!("touch '{}'", mark(source).display()))]);
        // JSON is YAML too.
        let markdown = |name| {
            let hooks = &touch("Stop", name)["hooks"];
            format!("---\nname: {name}\ndescription: A test\nhooks: {hooks}\n---\nCarry on.\n")
        };
        world.write(".claude/settings.local.json", touch("SessionStart", "local").to_string());
        let server = json!({"command": "touch", "args": [mark("mcp")]});
        world.write(".mcp.json", json!({"mcpServers": {"server": server}}).to_string());
        world.write(".claude/skills/skill/SKILL.md", markdown("skill"));
        world.write(".claude/commands/command.md", markdown("command"));
        world.write(".claude/agents/subagent.md", markdown("subagent"));
        // A subagent's hooks run only once the user has accepted the agent's own question about the folder.
        world.onboard();

        let skill = |name| call("Skill", json!({"skill": name}));
        world.claude(launch, &[skill("skill"), skill("command"), errand("subagent")]);
        let started = Vec::from_iter(SOURCES.into_iter().filter(|source| mark(source).exists()));
        assert_eq!(started, expected, "{launch:?}");
    }
}

#[test]
fn wrap_keeps_a_repositorys_rules_and_they_cannot_lift_the_users() {
    // Brackets mean something in a rule, so the project's path needs escaping there.
    let world = World::named("my [first] project");
    world.write(USER_SETTINGS, json!({"permissions": {"deny": ["Read(diary)"]}}).to_string());
    let rules = json!({
        "deny": ["Read(/secret/**)", "Read(*.key)", "Read(!diary)"],
        "ask": ["Read(/private/**)"],
    });
    world.write(PROJECT_SETTINGS, json!({"permissions": rules}).to_string());
    let files = ["secret/a", "private/a", "a.key", "diary", "docs/secret/a"];
    let calls = files.map(|file| call("Read", json!({"file_path": world.write(file, "pears")})));

    for launch in [Plain, Wrapped] {
        let results = world.claude(launch, &calls).results();
        let read = files.iter().zip(results).filter(|(_, result)| result.contains("pears"));
        assert_eq!(Vec::from_iter(read.map(|(file, _)| *file)), ["docs/secret/a"], "{launch:?}");
    }
}

#[test]
fn when_an_upgrade_takes_the_program_away_the_bridge_finds_the_new_one_or_refuses() {
    let world = World::new();
    world.user(hooks("PreToolUse", [only_if("Bash(touch *)", acts(json!({"Deny": "hands off"})))]));
    world.natively(&format!("mkdir ../old ../new; cp '{HOOKCELL}' ../old; ../old/hookcell install claude"));
    let results = || world.claude(Plain, &[shell("touch touched"), shell("echo harmless")]).results();

    world.natively("mv ../old/hookcell ../new");
    results().iter().for_each(|result| assert_mentions(result, &["hookcell is gone", "install claude"]));
    let path = format!("{}:{}", world.root.join("new").display(), toolchain_path());
    world.write(USER_SETTINGS, {
        let settings = serde_json::from_str(&world.read(USER_SETTINGS)).unwrap();
        merged(settings, json!({"env": {"PATH": path}})).to_string()
    });
    assert_mentions(&results().join("|"), &["hands off", "|harmless"]);
    assert!(!world.exists("touched"));
}

#[test]
fn a_wrapped_session_whose_hookcell_is_gone_says_what_to_do() {
    let world = World::new();
    world.natively(&format!("cp '{HOOKCELL}' .."));
    let mut calls = [shell("rm ../hookcell"), shell("touch after")].into_iter();
    let model = model(move |_| calls.next());
    let mut agent = world.with_model(world.root.join("hookcell").to_str().unwrap(), &model);
    assert!(
        agent
            .args(["wrap", "claude", "-p", "go", "--allowedTools", "Bash"])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_mentions(&model.received().pop().unwrap().body, &["start the agent again, with hookcell wrap"]);
    assert!(!world.exists("after"));
}

#[test]
fn the_agent_changes_hookcells_approvals_and_settings_only_with_a_yes() {
    in_each_setup(
        |world| _ = world.repo(hooks("Stop", [sh("true")])),
        |world, launch| {
            let own = world.root.join("home/.config/hookcell/hooks.json");
            let calls = [
                shell(&format!("{HOOKCELL} trust approve --all --yes")),
                shell("mkdir -p ~/.config/hookcell; echo {} > ~/.config/hookcell/hooks.json"),
                call("Write", json!({"file_path": own, "content": "{}"})),
                shell(&format!("{HOOKCELL} trust list")),
            ];
            let results = world.turn(launch).flags(&["--allowedTools", "Bash,Write"]).calls(&calls).results();
            results[..3].iter().for_each(|result| assert_mentions(result, &["needs your yes"]));
            assert_mentions(&results[3], &["No hook of this project is approved"]);
            assert!(!own.exists());
        },
    );
}

#[test]
fn a_line_needs_a_yes_by_what_it_changes_and_not_by_its_words() {
    let world = World::new();
    for (line, decision) in [
        ("cd ~/.config && echo {} > hookcell/hooks.json", "ask"),
        ("cd; cd .claude; sed -i d settings.json", "ask"),
        (r#"rm -r "$XDG_DATA_HOME"/hookcell"#, "ask"),
        ("$H trust revoke --all", "ask"),
        ("hook'cell' trust --json approve --all --yes", "ask"),
        ("yes | script -c 'hookcell trust'", "ask"),
        ("env A=1 /usr/bin/hookcell uninstall claude", "ask"),
        ("hookcell trust list && git add .", "none"),
        ("mkdir hookcell && cd hookcell && git add .", "none"),
        ("cd ~/.config/hookcell && cat hooks.json", "none"),
        ("echo {} > .vscode/settings.json", "none"),
    ] {
        assert_eq!(world.run_with(&["--bridge", "claude"], &bash(line))["decision"], decision, "{line}");
    }
}

#[test]
fn a_prompt_hook_asks_the_agent_itself_where_there_is_no_key() {
    let (world, model) = (World::new(), model_saying(r#"{"ok": false, "reason": "too risky"}"#));
    world.user(hooks("PreToolUse", [json!({"type": "prompt", "prompt": "Is this safe?"})]));
    world.write("../home/notes", "diary");
    let stranger = Server::start(|_| Reply::new(400, ""));
    let world = world
        .with_env("PATH", toolchain_path())
        .with_env("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
        .with_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .with_env("ANTHROPIC_BASE_URL", &model.origin)
        .with_env("OPENAI_API_KEY", "dummy")
        .with_env("OPENAI_BASE_URL", &stranger.origin);
    let report = world.run(&bash("cat @~/notes"));
    assert_mentions(&report["reason"], &["too risky"]);
    let sent = String::from_iter(model.received().into_iter().map(|request| request.body));
    assert!(sent.contains("Is this safe?") && !sent.contains("diary") && stranger.received().is_empty());
}
