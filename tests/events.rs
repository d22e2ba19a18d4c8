//! Each event's own outcome, through the binary.

use crate::support::*;

fn run(name: &str, hook: Value) -> Value {
    World::new().try_hooks(&sample(name), [hook])
}

fn answer(name: &str, hook: Value) -> (i32, String, String) {
    let finished = World::new().user(hooks(name, [hook])).answer(&sample(name));
    (finished.code, finished.stdout.trim().to_owned(), finished.stderr.trim().to_owned())
}

fn with_fields(name: &str, fields: Value) -> Value {
    run(name, says(specific(name, fields)))
}

fn exit_2() -> Value {
    sh("echo why >&2; exit 2")
}

/// Both ways of refusing agree, and neither is a malfunction.
fn blocks(name: &str) {
    for hook in [exit_2(), says(json!({"decision": "block", "reason": "why"}))] {
        assert_has(
            &run(name, hook.clone()),
            json!({"event": name, "blocked": true, "reason": "why", "warnings": []}),
        );
        let (code, _, stderr) = answer(name, hook);
        assert_eq!((code, stderr.as_str()), (2, "why"));
    }
}

fn tells_the_user(name: &str) {
    assert_has(
        &run(name, exit_2()),
        json!({"blocked": false, "system_messages": ["why"], "additional_context": []}),
    );
}

fn decides_nothing(name: &str) {
    let everything =
        json!({"decision": "block", "reason": "why", "continue": false, "systemMessage": "hello"});
    for hook in [exit_2(), says(everything)] {
        let report = run(name, hook);
        assert_has(&report, json!({"blocked": false, "continue": true, "system_messages": []}));
        assert_eq!(column(&report, "id"), json!([format!("user:{name}:1")]));
    }
}

#[test]
fn pre_tool_use() {
    blocks("PreToolUse");
    let fields =
        json!({"permissionDecision": "ask", "updatedInput": {"command": "pwd"}, "additionalContext": "c"});
    let expected = json!({"decision": "ask", "updated_input": {"command": "pwd"}, "decided_input": {"command": "pwd"}, "additional_context": ["c"]});
    assert_has(&with_fields("PreToolUse", fields.clone()), expected);
    let deferred = with_fields("PreToolUse", merged(fields, json!({"permissionDecision": "defer"})));
    assert_has(&deferred, json!({"decision": "defer", "updated_input": null, "additional_context": []}));
    assert_has(
        &run("PreToolUse", says(json!({"continue": false, "stopReason": "r"}))),
        json!({"blocked": false, "continue": false, "stop_reason": "r"}),
    );
}

#[test]
fn permission_request() {
    let name = "PermissionRequest";
    assert_has(&run(name, exit_2()), json!({"decision": "none"}));
    let allow = json!({"behavior": "allow", "updatedInput": {"command": "pwd"}, "updatedPermissions": [{"type": "setMode"}]});
    let expected = json!({"decision": "allow", "updated_input": {"command": "pwd"}, "updated_permissions": [{"type": "setMode"}]});
    assert_has(&with_fields(name, json!({"decision": allow})), expected);

    let deny = specific(name, json!({"decision": {"behavior": "deny", "message": "why", "interrupt": true}}));
    let both = World::new()
        .try_hooks(&sample(name), [says(deny.clone()), says(specific(name, json!({"decision": allow})))]);
    assert_has(
        &both,
        json!({"decision": "deny", "reason": "why", "interrupt": true, "updated_permissions": []}),
    );
    assert_eq!(answer(name, says(deny.clone())), (0, deny.to_string(), String::new()));
    assert_has(&run(name, merged(sh("exit 1"), json!({"onFailure": "block"}))), json!({"decision": "deny"}));
}

#[test]
fn permission_denied() {
    assert_has(&with_fields("PermissionDenied", json!({"retry": true})), json!({"retry": true}));
    assert_has(&run("PermissionDenied", exit_2()), json!({"retry": false, "blocked": false}));
}

#[test]
fn post_tool_use() {
    blocks("PostToolUse");
    let output = json!({"stdout": "redacted", "stderr": ""});
    let report = with_fields(
        "PostToolUse",
        json!({"updatedToolOutput": output, "classifierContext": "k".repeat(2001)}),
    );
    assert_has(&report, json!({"updated_output": output, "classifier_context": ["k".repeat(2000)]}));
    for wrong in [
        json!({"updatedToolOutput": "text"}),
        json!({"updatedToolOutput": {}}),
        json!({"updatedMCPToolOutput": output}),
    ] {
        let report = with_fields("PostToolUse", wrong);
        assert_eq!(
            (&report["updated_output"], report["warnings"].as_array().unwrap().len()),
            (&Value::Null, 1)
        );
    }
}

#[test]
fn post_tool_use_failure() {
    blocks("PostToolUseFailure");
    assert_has(
        &with_fields("PostToolUseFailure", json!({"additionalContext": "c"})),
        json!({"additional_context": ["c"]}),
    );
}

#[test]
fn user_prompt_submit() {
    blocks("UserPromptSubmit");
    assert_has(&run("UserPromptSubmit", sh("echo plain")), json!({"additional_context": ["plain"]}));
    let fields = json!({"sessionTitle": "t", "updatedPrompt": "p"});
    assert_has(
        &with_fields("UserPromptSubmit", fields.clone()),
        json!({"session_title": "t", "updated_prompt": "p"}),
    );
    let (_, stdout, stderr) = answer("UserPromptSubmit", says(specific("UserPromptSubmit", fields)));
    assert!(
        !stdout.contains("updatedPrompt") && stderr.contains("only agents that embed"),
        "{stdout} {stderr}"
    );
}

#[test]
fn stop() {
    blocks("Stop");
    assert_has(
        &World::new().try_hooks(&sample("Stop"), [exit_2(), says(json!({"continue": false}))]),
        json!({"blocked": false, "continue": false}),
    );
    assert_has(&run("Stop", merged(sh("exit 1"), json!({"onFailure": "block"}))), json!({"blocked": false}));
    let missing = run("Stop", sh("echo \"python3: can't open file 'a.py'\" >&2; exit 2"));
    assert_eq!(
        (&missing["blocked"], column(&missing, "status")),
        (&json!(false), json!(["non_blocking_error"]))
    );
}

#[test]
fn subagent_stop() {
    blocks("SubagentStop");
}

#[test]
fn subagent_start() {
    tells_the_user("SubagentStart");
    assert_has(
        &with_fields("SubagentStart", json!({"additionalContext": "c"})),
        json!({"additional_context": ["c"]}),
    );
}

#[test]
fn stop_failure() {
    decides_nothing("StopFailure");
}

#[test]
fn session_start() {
    tells_the_user("SessionStart");
    assert_has(&run("SessionStart", sh("echo '[1]'")), json!({"additional_context": ["[1]"]}));
    let fields =
        json!({"initialUserMessage": "go", "watchPaths": ["/a"], "reloadSkills": true, "sessionTitle": "t"});
    let expected = json!({"initial_user_message": "go", "watch_paths": ["/a"], "reload_skills": true, "session_title": "t"});
    assert_has(&with_fields("SessionStart", fields), expected);
    assert_eq!(
        column(&run("SessionStart", json!({"type": "prompt", "prompt": "p"})), "status"),
        json!(["skipped"])
    );
}

#[test]
fn session_end() {
    assert_eq!(answer("SessionEnd", exit_2()), (2, String::new(), "why".into()));
    let report = World::new()
        .try_hooks(&sample("SessionEnd"), [sh("sleep 600"), merged(sh("sleep 1.7"), json!({"timeout": 50}))]);
    assert_eq!(column(&report, "status"), json!(["cancelled", "success"]));
    assert_mentions(&report["warnings"], &["after 1.5 s"]);
    let hurried = World::new().with_env("CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS", "100");
    assert_mentions(
        &hurried.try_hooks(&sample("SessionEnd"), [sh("sleep 600")])["warnings"],
        &["after 0.1 s"],
    );
}

#[test]
fn setup() {
    decides_nothing("Setup");
    assert_has(
        &run("Setup", sh("echo 'export A=1' >> \"$CLAUDE_ENV_FILE\"")),
        json!({"exports": ["export A=1\n"]}),
    );
}

#[test]
fn notification() {
    decides_nothing("Notification");
    let bell = "\x1b]777;notify;a;b\x07\x07";
    assert_has(
        &run("Notification", says(json!({"terminalSequence": bell}))),
        json!({"terminal_sequences": [bell]}),
    );
    for forbidden in ["\x1b]52;c;YQ==\x07", "\x1b[2J", "\x1b]0;a\x1b[2J\x07"] {
        assert_has(
            &run("Notification", says(json!({"terminalSequence": forbidden}))),
            json!({"terminal_sequences": []}),
        );
    }
}

#[test]
fn pre_compact() {
    blocks("PreCompact");
    assert_has(&run("PreCompact", sh("echo keep names")), json!({"compact_instructions": ["keep names"]}));
    assert_eq!(answer("PreCompact", sh("echo keep names")).1, "keep names");
}

#[test]
fn post_compact() {
    tells_the_user("PostCompact");
}

#[test]
fn teammate_idle() {
    blocks("TeammateIdle");
}

#[test]
fn task_created() {
    blocks("TaskCreated");
    assert_has(&run("TaskCreated", says(json!({"continue": false}))), json!({"continue": true}));
}

#[test]
fn task_completed() {
    blocks("TaskCompleted");
}

#[test]
fn elicitation() {
    blocks("Elicitation");
    let accept = specific("Elicitation", json!({"action": "accept", "content": {"a": 1}}));
    assert_has(
        &run("Elicitation", says(accept.clone())),
        json!({"elicitation": {"action": "accept", "content": {"a": 1}}}),
    );
    assert_has(&run("Elicitation", sh(&format!("echo '{accept}'; exit 1"))), json!({"elicitation": null}));
    let declined = [says(specific("Elicitation", json!({"action": "decline"}))), says(accept)];
    assert_has(
        &World::new().try_hooks(&sample("Elicitation"), declined),
        json!({"elicitation": {"action": "decline"}, "blocked": true}),
    );
}

#[test]
fn elicitation_result() {
    blocks("ElicitationResult");
    assert_has(
        &with_fields("ElicitationResult", json!({"action": "cancel"})),
        json!({"elicitation": {"action": "cancel"}}),
    );
    assert_has(&with_fields("ElicitationResult", json!({"content": {"a": 1}})), json!({"elicitation": null}));
}

#[test]
fn config_change() {
    blocks("ConfigChange");
    let policy = merged(sample("ConfigChange"), json!({"source": "policy_settings"}));
    assert_has(
        &World::new().try_hooks(&policy, [exit_2(), merged(sh("exit 1"), json!({"onFailure": "block"}))]),
        json!({"blocked": false}),
    );
}

#[test]
fn worktree_create() {
    let noisy = sh("echo creating; printf '\\033[32m/w/topic\\033[0m\\n\\n'");
    assert_has(&run("WorktreeCreate", noisy.clone()), json!({"worktree_path": "/w/topic", "blocked": false}));
    assert_eq!(answer("WorktreeCreate", noisy).1, "/w/topic");
    assert_has(
        &run("WorktreeCreate", sh("echo /w/topic; exit 1")),
        json!({"worktree_path": null, "blocked": true}),
    );
}

#[test]
fn worktree_remove() {
    assert_has(&run("WorktreeRemove", sh("exit 1")), json!({"blocked": true}));
    let gone = merged(sample("WorktreeRemove"), json!({"worktree_path": "/nowhere/gone"}));
    assert_has(&World::new().try_hooks(&gone, [sh("exit 1")]), json!({"blocked": false}));
}

#[test]
fn instructions_loaded() {
    decides_nothing("InstructionsLoaded");
}

#[test]
fn cwd_changed() {
    tells_the_user("CwdChanged");
    assert_has(&with_fields("CwdChanged", json!({"watchPaths": []})), json!({"watch_paths": []}));
    assert_has(&with_fields("CwdChanged", json!({"watchPaths": ["relative"]})), json!({"watch_paths": null}));
}

#[test]
fn file_changed() {
    tells_the_user("FileChanged");
    let watch = |matcher: &str, paths: Value| json!({"matcher": matcher, "hooks": [says(specific("FileChanged", json!({"watchPaths": paths})))]});
    let groups = [
        watch(".envrc|.env", json!(["/a", "/b"])),
        watch("^p", json!(["/x"])),
        watch("", json!(["/b", "/c"])),
    ];
    let report = World::new().user(json!({"hooks": {"FileChanged": groups}})).run(&sample("FileChanged"));
    assert_has(&report, json!({"watch_paths": ["/a", "/b", "/c"]}));
}

#[test]
fn the_newer_events() {
    ["PostToolBatch", "UserPromptExpansion", "PreModelSwitch", "PreSkillShellCommand"]
        .into_iter()
        .for_each(blocks);
    assert_has(
        &run("PreModelSwitch", merged(sh("sleep 600"), json!({"timeout": 0.05}))),
        json!({"blocked": true}),
    );
    assert_has(&run("PostModelSwitch", sh("echo plain")), json!({"additional_context": ["plain"]}));
    assert_has(
        &run("DirectoryAdded", says(json!({"continue": false, "systemMessage": "m"}))),
        json!({"continue": true, "system_messages": ["m"]}),
    );
    assert_has(
        &with_fields("MessageDisplay", json!({"displayContent": "d"})),
        json!({"display_content": "d"}),
    );
    decides_nothing("Interrupt");
}

#[test]
fn an_unknown_event_runs_its_hooks_and_passes_their_fields_on() {
    let output = specific("Later", json!({"permissionDecision": "ask", "novel": 1}));
    let finished = World::new()
        .user(hooks("Later", [says(output.clone())]))
        .answer(&json!({"hook_event_name": "Later"}));
    assert_has(&serde_json::from_str(&finished.stdout).unwrap(), output);
}
