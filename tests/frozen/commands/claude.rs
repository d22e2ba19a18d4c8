//! `install`, `uninstall` and `wrap`, and the flags that their bridges pass to `run`.

use crate::frozen::world::*;

#[test]
fn a_bridge_runs_only_what_the_agent_does_not() {
    let world = World::new();
    world.write_json(CLAUDE_SETTINGS, hooks("PreToolUse", [refuses("AGENTS")]));
    world.write_json(USER_HOOKS, hooks("PreToolUse", [refuses("OWN")]));
    world.write_json("project/.claude/settings.json", hooks("PreToolUse", [refuses("PROJECTS")]));
    let heard = |flags: &[&str]| {
        let reason = world.answer(&[&["--trust"], flags].concat(), &bash("ls")).exits(2).stderr;
        ["AGENTS", "OWN", "PROJECTS"].map(|word| reason.contains(word))
    };
    assert_eq!(heard(&[]), [true, true, true]);
    assert_eq!(heard(&["--bridge", "claude"]), [false, true, false]);
    assert_eq!(heard(&["--bridge", "claude", "--wrapped"]), [false, true, true]);
}

#[test]
fn the_env_flag_sets_and_unsets_variables() {
    let world = World::new().with_env("A", "old").with_env("B", "old").with_env("XDG_CONFIG_HOME", "/absent");
    world.write_json(USER_HOOKS, hooks("Stop", [sh(r#"printf %s "$A ${B-unset}""#)]));
    let report = world.report(&["--env", "A=new", "--env", "B=", "--env", "XDG_CONFIG_HOME="], &stop());
    assert_eq!(report["hooks"][0]["stdout"], "new unset");
}

#[test]
fn a_bridge_stands_down_for_the_agent_that_is_wrapped() {
    let world = World::new().with_env("HOOKCELL_WRAPPED", "41");
    world.write_json(USER_HOOKS, hooks("PreToolUse", [refuses("no")]));
    assert_eq!(world.answer(&["--bridge", "claude", "--agent", "41"], &bash("ls")).exits(0).stdout, "");
    world.answer(&["--bridge", "claude", "--agent", "42"], &bash("ls")).exits(2);
}

#[test]
fn rewaking_hooks_are_skipped_or_waited_for() {
    let world = World::new();
    let waker = merged(refuses("WAKE"), json!({"asyncRewake": true}));
    world.write_json(USER_HOOKS, hooks("Stop", [sh("echo x >> ran"), waker]));
    let report = world.report(&["--bridge", "claude", "--rewaking", "skip"], &stop());
    assert!(report["hooks"].as_array().unwrap().iter().all(|hook| hook["background"] == false));
    assert_mentions(
        &world.answer(&["--bridge", "claude", "--rewaking", "only"], &stop()).exits(2).stderr,
        "WAKE",
    );
    assert_eq!(world.read("project/ran"), "x\n");
}

#[test]
fn install_adds_a_bridge_that_guards_and_uninstall_takes_it_away() {
    let world = World::new();
    let before = "{ \"theme\":   \"dark\" }\n";
    world.write(CLAUDE_SETTINGS, before);
    world.write_json(USER_HOOKS, hooks("PreToolUse", [refuses("no")]));
    for _ in 0..2 {
        world.cli(&["install", "claude"]).exits(0);
    }
    let settings = world.read_json(CLAUDE_SETTINGS);
    assert_has(
        &settings,
        json!({"theme": "dark", "hooks": {"PreToolUse": [{"hooks": [{"type": "command"}]}]}}),
    );
    let line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let bridge = world.command("sh").args(["-c", line]).spawn().unwrap();
    finish(bridge, &world.complete(&bash("ls")).to_string()).exits(2);

    for _ in 0..2 {
        world.cli(&["uninstall", "claude"]).exits(0);
        assert_eq!(world.read(CLAUDE_SETTINGS), before);
    }
    world.write(CLAUDE_SETTINGS, "{");
    world.cli(&["install", "claude"]).exits(1);
    assert_eq!(world.read(CLAUDE_SETTINGS), "{");
}

#[test]
fn wrap_becomes_the_agent_with_the_projects_hooks_and_rules_in_its_settings() {
    let world = World::new();
    let agent = r#"#!/bin/sh
        printf '%s ' "$@" > arguments
        while [ $# -gt 0 ]; do [ "$1" = --settings ] && cp "$2" settings; shift; done
        exit 7"#;
    // A file that this process wrote may be open in another test's child, and so not runnable.
    let draft = world.write("draft", agent);
    let install = world.command("install").args([&draft, &world.path("claude")]).spawn().unwrap();
    finish(install, "").exits(0);
    world.write_json("other/.claude/settings.json", json!({"permissions": {"deny": ["Bash(rm *)"]}}));

    let claude = world.path("claude");
    world.cli(&["wrap", "--project", "../other", "--", &claude, "-p", "hello"]).exits(7);
    assert_mentions(&world.read("other/arguments"), "--setting-sources user");
    assert_mentions(&world.read("other/arguments"), "-p hello");
    let settings = world.read_json("other/settings");
    assert_mentions(&settings["permissions"]["deny"], "Bash(rm *)");
    assert!(settings["hooks"]["PreToolUse"][0]["hooks"][0].is_object());

    world.cli(&["wrap", "--", &claude, "--setting-sources", "project"]).exits(1);
    world.cli(&["wrap", "--", &world.path("absent")]).exits(1);
}
