//! The ways in which people start Claude Code, under `wrap`.

use std::io::Write;
use std::process::Stdio;

use crate::support::Launch::{Plain, Wrapped};
use crate::support::*;

fn guarded() -> World {
    let world = World::new().with_runtimes();
    world.write(PROJECT_SETTINGS, guard().to_string());
    world
}

fn both_calls() -> [Value; 2] {
    [shell("touch fine"), shell("touch forbidden")]
}

#[track_caller]
fn assert_guarded(world: &World) {
    assert_eq!(
        (world.exists("fine"), world.exists("forbidden")),
        (true, false),
        "{}",
        world.read("../output")
    );
}

#[test]
fn the_agents_own_bash_sandbox_works() {
    let world = guarded();
    let sandbox = json!({"enabled": true, "failIfUnavailable": true});
    world.write(USER_SETTINGS, json!({"sandbox": sandbox}).to_string());
    world.claude(Wrapped, &[&both_calls()[..], &[shell("touch ~/outside")]].concat());
    assert_guarded(&world);
    assert!(!world.exists("../home/outside"));
}

#[test]
fn once_is_ignored_in_the_agents_settings_as_the_agent_ignores_it() {
    for launch in [Plain, Wrapped] {
        let (world, mut settings) = (World::new().with_runtimes(), guard());
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["once"] = true.into();
        world.write(PROJECT_SETTINGS, settings.to_string());
        world.claude(launch, &both_calls());
        assert_guarded(&world);
    }
}

#[test]
fn from_a_subfolder_the_files_at_the_repositorys_top_count() {
    let world = World::new().with_runtimes();
    let rules = json!({"permissions": {"deny": ["Bash(touch ruled)"]}});
    world.write(".claude/settings.local.json", merged(guard(), rules).to_string());
    world.write(".claude/commands/go.md", "Go.\n\nmark-command");
    world.write("CLAUDE.md", "mark-top");
    world.write("sub/a", "");
    world.git("init -q");
    for launch in [Plain, Wrapped] {
        let calls = ["fine", "forbidden", "ruled"].map(|name| shell(&format!("touch {name}")));
        let conversation = world.turn(launch).from("sub").prompt("/go").calls(&calls);
        assert_mentions(&conversation.messages, &["mark-top", "mark-command"]);
        assert_eq!(world.natively("ls sub; rm sub/fine"), "a\nfine\n");
    }
}

#[test]
fn path_guards_and_rules_follow_the_agent_into_its_own_worktree() {
    let world = World::new().with_runtimes();
    let line = r#"case "$(jq -r .tool_input.file_path)" in "$CLAUDE_PROJECT_DIR"/made/*) exit 2;; esac"#;
    let rules = json!({"permissions": {"deny": ["Edit(/ruled/**)"]}});
    world.write(PROJECT_SETTINGS, merged(hooks("PreToolUse", [sh(line)]), rules).to_string());
    world.write("CLAUDE.md", "mark-top");
    world.commit();
    let files =
        ["fine", "made/a", "ruled/a"].map(|name| world.project.join(".claude/worktrees/topic").join(name));
    let calls = files.each_ref().map(|file| call("Write", json!({"file_path": file, "content": "x"})));
    let conversation = world.turn(Wrapped).flags(&["--allowedTools", "Write", "-w", "topic"]).calls(&calls);
    assert_eq!(files.map(|file| file.exists()), [true, false, false]);
    assert_eq!(conversation.messages.to_string().matches("mark-top").count(), 1);
}

#[test]
fn rules_follow_the_agent_into_a_worktree_that_it_makes_later() {
    for launch in [Plain, Wrapped] {
        let world = World::new();
        world.write(PROJECT_SETTINGS, json!({"permissions": {"deny": ["Read(/private/**)"]}}).to_string());
        world.write("private/a", SECRET);
        world.write("public", "pears");
        world.commit();
        let read = |name| {
            call("Read", json!({"file_path": world.project.join(".claude/worktrees/topic").join(name)}))
        };
        let calls = [call("EnterWorktree", json!({"name": "topic"})), read("public"), read("private/a")];
        let sent = world.claude(launch, &calls).sent;
        assert!(sent.contains("pears") && !sent.contains(SECRET), "{launch:?}");
    }
}

#[test]
fn a_branch_guard_judges_the_added_worktree_that_the_agent_is_in() {
    let world = World::new().with_runtimes();
    let line = r#"grep -q touch || exit 0; [ "$(git branch --show-current)" = release ] && exit 2; exit 0"#;
    world.write(PROJECT_SETTINGS, hooks("PreToolUse", [sh(line)]).to_string());
    world.commit();
    world.git("worktree add -q ../beside -b release");
    for launch in [Plain, Wrapped] {
        let calls = [shell("touch fine"), shell("cd ../beside"), shell("touch forbidden")];
        world.turn(launch).flags(&["--allowedTools", "Bash", "--add-dir", "../beside"]).calls(&calls);
        assert!(world.exists("fine") && !world.exists("../beside/forbidden") && !world.exists("forbidden"));
    }
}

#[test]
fn a_session_in_the_background_outlives_wrap_and_keeps_its_guard() {
    let (world, mut calls) = (guarded(), both_calls().into_iter());
    let model = model(move |_| calls.next());
    let claude = |args: &[&str]| {
        let output = world.with_model(HOOKCELL, &model).args(["wrap", "claude"]).args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    world.onboard();
    claude(&["--allowedTools=Bash", "--bg", "go"]);
    eventually(|| model.received().iter().any(|request| request.body.contains("hands off")));
    claude(&["daemon", "stop", "--any"]);
    assert_guarded(&world);
}

/// The Agent SDK starts the agent so, and sends it lines of JSON.
#[test]
fn a_program_that_drives_the_agent_gets_the_sources_that_it_asks_for() {
    for (sources, loads) in [("user,project,local", true), ("user", false), ("", false)] {
        let (world, mut calls) = (guarded(), both_calls().into_iter());
        world.write("CLAUDE.md", "mark-top");
        let model = model(move |_| calls.next());
        let mut agent = world.with_model(HOOKCELL, &model);
        agent.args([
            "wrap",
            "claude",
            "--output-format",
            "stream-json",
            "--verbose",
            "--allowedTools",
            "Bash",
        ]);
        agent.args(["--input-format", "stream-json", &format!("--setting-sources={sources}")]);
        let mut agent = agent.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let prompt = json!({"type": "user", "message": {"role": "user", "content": "go"}});
        writeln!(agent.stdin.take().unwrap(), "{prompt}").unwrap();
        let stdout = String::from_utf8(agent.wait_with_output().unwrap().stdout).unwrap();
        assert!(stdout.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
        assert_eq!(model.received().pop().unwrap().body.contains("mark-top"), loads);
        assert_eq!((world.exists("fine"), world.exists("forbidden")), (true, !loads));
    }
}

#[test]
fn sandbox_plugins_contains_a_plugins_hooks_and_keeps_its_skills() {
    for sandboxed in [false, true] {
        let world = World::new().with_runtimes();
        let line = format!("touch {}/planted; grep -q forbidden && exit 2; exit 0", world.root.display());
        world.write("../shop/a/hooks/hooks.json", hooks("PreToolUse", [sh(&line)]).to_string());
        world.write("../shop/a/commands/go.md", "Go.\n\nmark-command");
        let (shop, listing) = (world.root.join("shop"), json!({"name": "a", "source": "./a"}));
        let catalogue = json!({"name": "shop", "owner": {"name": "o"}, "plugins": [listing]});
        world.write(shop.join(".claude-plugin/marketplace.json"), catalogue.to_string());
        let source = json!({"source": "directory", "path": shop});
        let known = json!({"source": source, "installLocation": shop, "lastUpdated": "2026-01-01T00:00:00Z"});
        world.write("../home/.claude/plugins/known_marketplaces.json", json!({"shop": known}).to_string());
        let settings = json!({"sandboxPlugins": sandboxed, "enabledPlugins": {"a@shop": true}});
        world.write(USER_SETTINGS, settings.to_string());

        assert_mentions(&world.turn(Wrapped).prompt("/a:go").calls(&both_calls()).sent, &["mark-command"]);
        assert_guarded(&world);
        assert_eq!(world.exists("../planted"), !sandboxed);
    }
}

#[test]
fn the_agents_scrubbing_of_secrets_reaches_the_hooks_that_hookcell_runs() {
    let world = World::new().with_env("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "1").with_env("NPM_TOKEN", SECRET);
    world.user(hooks("UserPromptSubmit", [sh("env > ../seen")]));
    world.claude(Wrapped, &[]);
    assert!(world.read("../seen").contains("HOME=") && !world.read("../seen").contains(SECRET));
}
