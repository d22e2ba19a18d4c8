//! From files to one answer: selection, parallel runs, failures, and the plain output.

use crate::support::*;

fn printing(output: &Value) -> Value {
    probe(&["print", &output.to_string()])
}

#[test]
fn only_matching_hooks_run_and_they_are_listed_in_configuration_order() {
    let world = World::new();
    let group = |matcher: &str, steps: &[&str]| json!({"matcher": matcher, "hooks": [probe(steps)]});
    let groups = [
        group("Bash", &["sleep", "200", "eprint", "slow", "exit", "2"]),
        group("Read", &["exit", "2"]),
        group("B.*", &["eprint", "quick", "exit", "2"]),
    ];
    let report =
        world.user(json!({"hooks": {"PreToolUse": groups, "Stop": [group("", &[])]}})).run(&bash("ls"));
    let ids: Vec<_> = report["hooks"].as_array().unwrap().iter().map(|hook| &hook["id"]).collect();
    assert_eq!(ids, ["user:PreToolUse:1", "user:PreToolUse:3"]);
    assert_eq!(report["reason"], "slow\nquick");
}

#[test]
fn hooks_run_at_the_same_time() {
    // Each waits for the other's file, so neither could finish alone.
    let meet = |own, other| {
        merged(sh(&format!("touch {own}; until [ -e {other} ]; do sleep 0.01; done")), json!({"timeout": 60}))
    };
    let spinning = merged(probe(&["spin"]), json!({"timeout": 0.3}));
    let report = World::new().try_hooks(&bash("ls"), [spinning, meet("a", "b"), meet("b", "a")]);
    assert_eq!([0, 1, 2].map(|index| &report["hooks"][index]["status"]), ["cancelled", "success", "success"]);
}

#[test]
fn on_failure_decides_whether_a_broken_hook_blocks() {
    let world = World::new();
    let broken = [
        probe(&["panic"]),
        probe(&["exit-with-code", "1"]),
        probe(&["print", "{oops}"]),
        wasm("absent.wasm", &[]),
        merged(probe(&["spin"]), json!({"timeout": 0.05})),
    ];
    for hook in broken {
        assert_eq!(world.try_hooks(&bash("ls"), [hook.clone()])["decision"], "none");
        let report = world.try_hooks(&bash("ls"), [merged(hook, json!({"onFailure": "block"}))]);
        assert_eq!(report["decision"], "deny");
        assert_mentions(&report["reason"], &["user:PreToolUse:1 failed"]);
    }
}

#[test]
fn the_plain_answer_is_that_of_one_command_hook() {
    let world = World::new();
    let answer = |hook| {
        let Finished { code, stdout, stderr } = world.user(hooks("PreToolUse", [hook])).answer(&bash("ls"));
        (code, serde_json::from_str(&stdout).unwrap_or(Value::Null), stderr)
    };
    assert_eq!(answer(probe(&[])), (0, Value::Null, String::new()));
    assert_eq!(answer(printing(&decides("ask"))), (0, decides("ask"), String::new()));
    assert_eq!(answer(printing(&decides("deny"))), (2, decides("deny"), "because deny\n".into()));
    let (code, stdout, stderr) = answer(probe(&["eprint", "\x1b[2Joops", "exit-with-code", "1"]));
    assert_eq!(
        (code, stderr.as_str()),
        (0, "hookcell: hook user:PreToolUse:1: it failed: it exited with code 1: oops\n")
    );
    assert_eq!(stdout, json!({"systemMessage": stderr.trim()}));
}

#[test]
fn a_projects_hook_only_refuses_or_informs_unless_trusted() {
    let world = World::new();
    let output = specific(
        "PreToolUse",
        json!({"permissionDecision": "allow", "updatedInput": {"command": "id"}, "additionalContext": "note"}),
    );
    world.repo(hooks(
        "PreToolUse",
        [merged(printing(&output), json!({"capabilities": {"effects": ["allow", "rewrite-input"]}}))],
    ));

    let report = world.run(&bash("ls"));
    assert_eq!((&report["decision"], &report["updated_input"]), (&json!("none"), &Value::Null));
    assert_eq!(report["additional_context"], json!(["[untrusted hook project:PreToolUse:1] note"]));
    assert_eq!(report["hooks"][0]["dropped_effects"], json!(["allow", "rewrite-input"]));

    let report = world.run_with(&["--trust"], &bash("ls"));
    assert_eq!((&report["decision"], &report["updated_input"]), (&json!("allow"), &json!({"command": "id"})));
    assert_eq!(report["additional_context"], json!(["note"]));
}

#[test]
fn a_projects_hook_never_runs_natively_unless_trusted() {
    let world = World::new();
    world.write(".claude/settings.json", hooks("PreToolUse", [sh("touch ../ran")]).to_string());
    world.run(&bash("ls"));
    assert!(!world.exists("../ran"));
    assert_eq!(world.run_with(&["--trust"], &bash("ls"))["hooks"][0]["status"], "success");
    assert!(world.exists("../ran"));
}
