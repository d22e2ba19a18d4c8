//! `run`, and the flags that it shares with other commands.

use super::assert_is_a_report;
use crate::frozen::world::*;

#[test]
fn run_answers_as_one_hook_would() {
    let world = World::new();
    assert_eq!(world.answer(&[], &bash("ls")).exits(0).stdout, "");
    world.write_json(USER_HOOKS, hooks("PreToolUse", [sh("exit 1")]));
    assert!(!world.answer(&[], &bash("ls")).exits(0).stderr.is_empty());

    world.write_json(USER_HOOKS, hooks("PreToolUse", [refuses("no")]));
    let answer = world.answer(&["--agent-timeout", "30"], &bash("ls")).exits(2);
    let denial = json!({"permissionDecision": "deny", "permissionDecisionReason": "no"});
    assert_has(&answer.json(), specific("PreToolUse", denial));
    assert_eq!(answer.stderr, "no\n");

    world.write_json(USER_HOOKS, hooks("Stop", [refuses("more")]));
    assert_has(&world.answer(&[], &stop()).exits(2).json(), json!({"decision": "block", "reason": "more"}));
}

#[test]
fn a_refusal_that_only_json_can_carry_exits_0_and_a_complaint_at_the_end_exits_2() {
    let world = World::new();
    let denial = specific("PermissionRequest", json!({"decision": {"behavior": "deny", "message": "no"}}));
    world.write_json(USER_HOOKS, hooks("PermissionRequest", [says(denial.clone())]));
    let request = merged(bash("ls"), named("PermissionRequest", json!({})));
    assert_has(&world.answer(&[], &request).exits(0).json(), denial);

    world.write_json(USER_HOOKS, hooks("SessionEnd", [merged(refuses("unsaved"), json!({"timeout": 30}))]));
    assert_mentions(
        &world.answer(&[], &named("SessionEnd", json!({"reason": "other"}))).exits(2).stderr,
        "unsaved",
    );
}

#[test]
fn a_bad_event_project_or_flag_exits_2() {
    let world = World::new();
    for command in [&["run"][..], &["run", "--json"]] {
        for event in ["", "{", "[]", "{}"] {
            let finished = finish(world.spawn(command), event).exits(2);
            assert!(command.len() == 1 || finished.stdout.is_empty());
        }
    }
    for flags in [&["--json", "--project", "absent"][..], &["--json", "--never-a-flag"]] {
        assert_eq!(world.answer(flags, &bash("ls")).exits(2).stdout, "");
    }
}

#[test]
fn the_report_has_every_key_even_if_nothing_is_set() {
    let report = World::new().report(&[], &bash("ls"));
    assert_is_a_report(&report);
    assert_has(
        &report,
        json!({"event": "PreToolUse", "decision": "none", "blocked": false, "reason": null, "continue": true,
               "updated_input": null, "watch_paths": null, "warnings": [], "hooks": []}),
    );
}

#[test]
fn the_report_has_every_status() {
    let world = World::new();
    let slow = merged(sh("sleep 30"), json!({"timeout": 0.05}));
    let unconnected = json!({"type": "mcp_tool", "server": "a", "tool": "b"});
    world.write_json(
        USER_HOOKS,
        hooks("PreToolUse", [sh("echo hi"), refuses("no"), sh("exit 1"), slow, unconnected]),
    );
    let report = world.report(&[], &bash("ls"));
    assert_is_a_report(&report);
    assert_has(
        &report,
        json!({"decision": "deny", "blocked": true, "reason": "no", "hooks": [
            {"id": "user:PreToolUse:1", "kind": "command", "scope": "user", "status": "success",
             "exit_code": 0,
             "stdout": "hi\n", "error": null, "sandboxed": false,
             "trusted": true, "background": false},
            {"status": "blocking", "exit_code": 2, "stderr": "no\n"},
            {"status": "non_blocking_error", "exit_code": 1},
            {"status": "cancelled", "exit_code": null},
            {"status": "skipped", "kind": "mcp_tool"},
        ]}),
    );
}

#[test]
fn the_report_tells_what_an_untrusted_script_did_not_get() {
    let world = World::new().with_runtimes();
    world.write("project/.env", "a secret");
    let allows = says(specific("PreToolUse", json!({"permissionDecision": "allow"})));
    world.write_json(
        PROJECT_HOOKS,
        hooks("PreToolUse", [sh("cat .env; true"), allows, sh("echo x > made.txt")]),
    );
    let report = world.report(&[], &bash("ls"));
    assert_is_a_report(&report);
    let made = world.path("project/made.txt");
    assert_has(
        &report["hooks"],
        json!([{"sandboxed": true, "trusted": false}, {"dropped_effects": ["allow"]},
               {"private_writes": [made]}]),
    );
    assert_mentions(&report["hooks"][0]["denied"], ".env");
    let layer = report["hooks"][2]["layer"].as_str().unwrap();
    assert_eq!(world.read(&format!("{layer}{made}")), "x\n");
    assert!(report["decision"] != "allow" && !world.exists("project/made.txt"));
}

#[test]
fn the_project_is_the_flags_or_the_variables_or_the_events() {
    let mut world = World::new();
    for name in ["flag", "variable", "event"] {
        world.write_json(&format!("{name}/.hookcell/hooks.json"), hooks("PreToolUse", [refuses(name)]));
    }
    let event = merged(bash("ls"), json!({"cwd": world.path("event")}));
    assert_eq!(world.report(&["--trust"], &event)["reason"], "event");
    world.env.insert("CLAUDE_PROJECT_DIR".to_owned(), world.path("variable"));
    assert_eq!(world.report(&["--trust"], &event)["reason"], "variable");
    assert_eq!(world.report(&["--trust", "--project", &world.path("flag")], &event)["reason"], "flag");
    assert_eq!(world.report(&[], &event)["hooks"][0]["trusted"], false);
}

#[test]
fn flags_add_settings_plugins_and_managed_hooks() {
    let world = World::new();
    let hook = |name: &str| hooks("Stop", [sh(&format!("printf {name}"))]);
    world.write_json("managed/managed-settings.json", hook("m"));
    world.write_json("managed/managed-settings.d/more.json", hook("n"));
    world.write_json("one/hooks/hooks.json", hook("p"));
    world.write_json("two/.hookcell/hooks.json", hook("q"));
    let (first, second) = (world.write_json("a.json", hook("a")), world.write_json("b.json", hook("b")));
    let flags =
        ["--settings", &first, "--settings", &second, "--plugin-dir", "../one", "--plugin-dir", "../two"];
    let expected = [("managed", "m"), ("managed", "n"), ("settings", "a"), ("settings", "b")];
    let expected = expected.into_iter().chain([("plugin", "p"), ("plugin", "q")]);
    assert_has(
        &world.report(&flags, &stop())["hooks"],
        expected.map(|(scope, stdout)| json!({"scope": scope, "stdout": stdout})).collect(),
    );
}

#[test]
fn every_command_about_a_project_takes_the_common_flags() {
    let world = World::new();
    let (project, settings) = (world.path("project"), world.write("more.json", "{}"));
    world.write("plugin/hooks/hooks.json", r#"{"hooks": {}}"#);
    let common = ["--project", &project, "--settings", &settings, "--plugin-dir", "../plugin"];
    let hidden = ["--bridge", "claude", "--wrapped", "--env", "A=1"];
    for command in [&["check"][..], &["fire", "Stop"], &["trust"], &["trust", "list"], &["log"], &["serve"]] {
        world.cli(&[command, &common, &hidden].concat()).exits(0);
    }
}

#[test]
fn exports_are_appended_to_the_agents_file() {
    let world = World::new();
    let file = world.write("exports", "export A=1\n");
    let world = world.with_env("CLAUDE_ENV_FILE", &file);
    world.write_json(USER_HOOKS, hooks("SessionStart", [sh(r#"echo export B=2 > "$CLAUDE_ENV_FILE""#)]));
    world.answer(&[], &named("SessionStart", json!({"source": "startup"}))).exits(0);
    assert_eq!(world.read("exports"), "export A=1\nexport B=2\n");
}
