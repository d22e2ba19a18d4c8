//! `check`, `fire` and `log`: what would run, what does, and what did.

use super::{assert_is_a_check, assert_is_a_report};
use crate::frozen::world::*;

#[test]
fn check_lists_hooks_and_exits_1_on_errors_only() {
    let world = World::new();
    let hook = merged(sh("touch ran"), json!({"if": "Bash(ls *)", "timeout": 1.5, "onFailure": "block"}));
    let group = json!({"matcher": "Bash", "hooks": [hook]});
    let file = world.write_json(USER_HOOKS, json!({"hooks": {"PreToolUse": [group]}}));
    assert_mentions(&world.cli(&["check"]).exits(0).stdout, "user:PreToolUse:1");
    let check = world.json(&["check", "--json"]);
    assert_is_a_check(&check);
    assert_has(
        &check["hooks"],
        json!([{"id": "user:PreToolUse:1", "event": "PreToolUse", "matcher": "Bash", "if": "Bash(ls *)",
                "kind": "command", "scope": "user", "file": file, "summary": "touch ran", "timeout": 1.5,
                "fails_closed": true, "rewakes": false, "mode": "native"}]),
    );
    assert!(!world.exists("project/ran"));

    for (settings, code, severity) in [
        (hooks("NeverAnEvent", [sh("true")]), 0, "warning"),
        (hooks("Stop", [wasm("absent.wasm")]), 1, "error"),
    ] {
        world.write_json(USER_HOOKS, settings);
        world.cli(&["check"]).exits(code);
        let check = world.cli(&["check", "--json"]).exits(code).json();
        assert_is_a_check(&check);
        assert_has(&check["diagnostics"][0], json!({"severity": severity, "file": file}));
        assert_shape(&check["diagnostics"][0], json!({"line": "integer", "json_path": "string"}));
    }
    world.cli(&["check", "--project", "absent"]).exits(1);
}

#[test]
fn check_predicts_what_a_script_needs() {
    let world = World::new().with_runtimes().with_env("COLOUR", "blue");
    world.write_json(PROJECT_HOOKS, hooks("Stop", [sh("echo $COLOUR"), sh("cargo fmt")]));
    let check = world.json(&["check", "--json"]);
    assert_is_a_check(&check);
    assert_has(&check["hooks"][0], json!({"mode": "confined", "needs": {"env": ["COLOUR"]}}));
    assert_mentions(&check["hooks"][1]["needs_native"], "cargo");
    assert!(check["hooks"][1]["advice"][0].is_string());
    assert_eq!(world.json(&["check", "--json", "--trust"])["hooks"][0]["mode"], "native");
}

#[test]
fn fire_prints_a_sample_with_the_fields_changed() {
    let world = World::new();
    let fields = ["tool_name=Write", "tool_input.file_path=a.lock", "more:=[1]"];
    let event = world.json(&[&["fire", "PreToolUse", "--print"], &fields[..]].concat());
    assert_has(
        &event,
        json!({"hook_event_name": "PreToolUse", "cwd": world.project, "tool_name": "Write",
               "tool_input": {"file_path": "a.lock"}, "more": [1]}),
    );
    assert_shape(&event, json!({"session_id": "string", "transcript_path": "string"}));
    assert_shape(&event["tool_input"], json!({"content": "string"}));
    assert_eq!(world.json(&["fire", "stop", "stop_hook_active=true", "--print"])["stop_hook_active"], true);
    world.cli(&["fire", "Stop", "no-value"]).exits(1);
}

#[test]
fn fire_runs_the_hooks_and_says_which_were_chosen() {
    let world = World::new();
    let handlers =
        [merged(refuses("no"), json!({"if": "Bash(rm *)"})), merged(sh("b"), json!({"if": "Read"}))];
    world.write_json(PROJECT_HOOKS, hooks("PreToolUse", handlers));
    let fire = ["fire", "PreToolUse", "tool_input.command=rm x", "--trust"];
    assert_mentions(&world.cli(&fire).exits(0).stdout, "project:PreToolUse:1");
    let report = world.json(&[&fire[..], &["--json"]].concat());
    assert_is_a_report(&report);
    assert_has(
        &report,
        json!({"decision": "deny", "reason": "no", "selection": [
            {"id": "project:PreToolUse:1", "selected": true},
            {"id": "project:PreToolUse:2", "selected": false, "summary": "b"},
        ]}),
    );
    assert_shape(&report["selection"][0], json!({"summary": "string", "reason": "string"}));
}

#[test]
fn log_shows_the_last_events_of_one_project_or_of_all() {
    let world = World::new();
    world.write("other/file", "");
    world.write_json(USER_HOOKS, hooks("PreToolUse", [refuses("no")]));
    for (project, name) in [("project", "First"), ("project", "Second"), ("other", "Third")] {
        world.report(&["--project", &world.path(project)], &tool(name, json!({})));
    }
    let log = |flags: &[&str]| world.cli(&[&["log", "--json"], flags].concat()).exits(0).json_lines();
    let tools = |flags: &[&str]| Vec::from_iter(log(flags).iter().map(|entry| entry["tool"].clone()));
    assert_eq!(tools(&[]), ["First", "Second"]);
    assert_eq!(tools(&["-n", "1"]), ["Second"]);
    assert_eq!(tools(&["--all", "--last", "2"]), ["Second", "Third"]);

    let entry = &log(&[])[0];
    let hook = json!({"id": "user:PreToolUse:1", "status": "blocking", "denied": [], "dropped_effects": []});
    assert_has(
        entry,
        json!({"version": 1, "project": world.project, "event": "PreToolUse", "decision": "deny",
               "hooks": [hook]}),
    );
    assert_shape(entry, json!({"time_ms": "integer"}));
    assert_shape(&entry["hooks"][0], json!({"duration_ms": "number"}));
    assert_mentions(&world.cli(&["log"]).exits(0).stdout, "user:PreToolUse:1");
    assert_mentions(&world.read("home/.local/share/hookcell/audit/current.jsonl"), "Third");
}
