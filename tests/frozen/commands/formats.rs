//! Version 1 of the hooks file, with its schema, and of test cases, with `test`.

use std::collections::BTreeSet;

use crate::frozen::world::*;

const EFFECTS: &str = "allow defer rewrite-input rewrite-output rewrite-prompt update-permissions retry \
    session elicitation worktree compaction terminal env-file block-settings rewake ask-user unknown-fields";

/// A file with every kind of hook and every field. It is checked, and never run.
fn whole_file() -> Value {
    let capabilities = json!({
        "read": ["src/**"], "write": ["logs/*"], "env": ["CI"], "transcript": true,
        "net": ["http://127.0.0.1:9"], "exec": [["git", "status", "**"]],
        "effects": Vec::from_iter(EFFECTS.split(' ')),
    });
    let limits =
        json!({"memoryMb": 64, "outputKb": 64, "handles": 64, "diskMb": 1, "files": 9, "requests": 2});
    let handlers = json!([
        {"type": "command", "command": "true", "shell": "bash", "if": "Bash(git *)", "timeout": 5,
         "onFailure": "block", "once": true, "statusMessage": "wait"},
        {"type": "command", "command": "true", "args": [], "async": true, "onFailure": "continue"},
        {"type": "command", "command": "true", "asyncRewake": true},
        {"type": "command", "command": "true", "sandbox": true, "capabilities": {"env": ["CI"]},
         "limits": limits},
        {"type": "wasm", "component": frozen(COMMAND), "sha256": sha256(bytes_of(COMMAND)), "args": ["a"],
         "config": {"any": [1]}, "capabilities": capabilities, "limits": limits},
        {"type": "http", "url": "http://127.0.0.1:9/hook", "headers": {"A": "$A"}, "allowedEnvVars": ["A"]},
        {"type": "prompt", "prompt": "Safe? $ARGUMENTS", "model": "haiku", "continueOnBlock": true},
        {"type": "agent", "prompt": "Safe?", "model": "sonnet"},
        {"type": "mcp_tool", "server": "a", "tool": "b", "input": {"c": "${tool_name}"}},
    ]);
    json!({"version": 1, "sandboxPlugins": false,
           "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": handlers}]}})
}

#[test]
fn a_file_with_every_field_of_version_1_has_no_error() {
    let world = World::new().with_runtimes();
    world.write_json(USER_HOOKS, whole_file());
    let kinds = ["command", "command", "command", "command", "wasm", "http", "prompt", "agent", "mcp_tool"];
    let listed = world.json(&["check", "--json"])["hooks"].take();
    assert_has(&listed, kinds.iter().map(|kind| json!({"kind": kind})).collect());
    assert_has(&listed[2], json!({"mode": "native", "rewakes": true}));
    assert!(listed[3]["mode"] == "sandboxed" && listed[4]["mode"] == "sandboxed");
}

/// The names of the properties and the constants in a schema, however it is laid out.
fn collect_names(schema: &Value, names: &mut BTreeSet<String>) {
    names.extend(
        schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys().cloned()),
    );
    let constants = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]);
    names.extend(constants.filter_map(|constant| Some(constant.as_str()?.to_owned())));
    let members = schema.as_object().into_iter().flat_map(|object| object.values());
    members.chain(schema.as_array().into_iter().flatten()).for_each(|part| collect_names(part, names));
}

#[test]
fn the_schema_names_every_field_of_version_1() {
    let of_the_library: fn() -> Value = hookcell::json_schema;
    let schema = World::new().json(&["schema"]);
    assert_eq!(schema, of_the_library());
    let mut names = BTreeSet::new();
    collect_names(&schema, &mut names);
    let fields = "version sandboxPlugins hooks matcher type if timeout statusMessage once onFailure async \
        asyncRewake command args shell sandbox capabilities limits url headers allowedEnvVars prompt model \
        continueOnBlock server tool input component sha256 config read write env transcript net exec effects \
        memoryMb outputKb handles diskMb files requests";
    let values = "http agent mcp_tool wasm continue block bash powershell";
    for name in [fields, values, EFFECTS].iter().flat_map(|list| list.split(' ')) {
        assert!(names.contains(name), "{name}");
    }
}

#[test]
fn a_wasm_entry_is_relative_pinned_configured_and_granted() {
    let world = World::new();
    world.write("home/.config/hookcell/guard.wasm", bytes_of(TYPED));
    let fields = json!({"config": 7, "capabilities": {"exec": [["true"]], "effects": ["ask-user"]}});
    let report = |pin: &str| {
        let hook = merged(merged(wasm("guard.wasm"), fields.clone()), json!({"sha256": pin}));
        world.write_json(USER_HOOKS, merged(hooks("PreToolUse", [hook]), json!({"version": 1})));
        world.report(&[], &bash("ls"))
    };
    assert_mentions(&report(&sha256(bytes_of(TYPED)))["reason"], r#"s1 Bash Some("7") true"#);
    assert_has(
        &report(&sha256("other")),
        json!({"decision": "none", "hooks": [{"status": "non_blocking_error"}]}),
    );
}

#[test]
fn matchers_rules_and_switches_keep_their_meaning() {
    let world = World::new();
    let group = |matcher: &str| json!({"matcher": matcher, "hooks": [sh(&format!("printf '{matcher}'"))]});
    let groups = ["*", "Edit|Bash", "^Ba.h$", "Bas", "Read"].map(group);
    world.write_json(USER_HOOKS, json!({"hooks": {"PreToolUse": groups}}));
    let matched = json!([{"stdout": "*"}, {"stdout": "Edit|Bash"}, {"stdout": "^Ba.h$"}]);
    assert_has(&world.report(&[], &bash("ls"))["hooks"], matched);

    world
        .write_json(CLAUDE_SETTINGS, json!({"permissions": {"deny": ["Bash(rm *)"], "ask": ["Bash(mv *)"]}}));
    for (command, decision) in [("ls && rm x", "deny"), ("mv a b", "ask"), ("ls", "none")] {
        assert_eq!(world.report(&[], &bash(command))["decision"], decision);
    }
    world.write_json(USER_HOOKS, hooks("PreToolUse", [merged(sh("exit 1"), json!({"onFailure": "block"}))]));
    assert_eq!(world.report(&[], &bash("ls"))["decision"], "deny");

    world.write_json(USER_HOOKS, hooks("PreToolUse", [sh("touch ran")]));
    for (file, switch) in
        [("managed/managed-settings.json", "allowManagedHooksOnly"), (CLAUDE_SETTINGS, "disableAllHooks")]
    {
        let file = world.write_json(file, json!({switch: true}));
        world.report(&[], &bash("ls"));
        assert!(!world.exists("project/ran"), "{switch}");
        std::fs::remove_file(file).unwrap();
    }
}

fn case(name: &str, command: &str, expect: Value) -> Value {
    let event = json!({"hook_event_name": "PreToolUse", "tool_input": {"command": command}});
    json!({"name": name, "event": event, "expect": expect})
}

#[test]
fn test_runs_the_cases_and_exits_1_if_one_fails() {
    let world = World::new();
    world.cli(&["test"]).exits(1);
    world.write("project/guard.wasm", bytes_of(PREVIEW1));
    world.write_json("project/hooks.json", hooks("PreToolUse", [wasm("guard.wasm")]));
    let cases = [
        case(
            "right: whole",
            "git push -f",
            json!({"decision": "deny", "reason": "force push is not allowed"}),
        ),
        case("right: part", "rm -rf /", json!({"reason": {"contains": "rm -rf"}})),
        case("right: nested", "ls", json!({"hooks": [{"exit_code": 0}]})),
        case("wrong", "ls", json!({"decision": "deny"})),
    ];
    world.write_json("project/cases.json", json!({"version": 1, "cases": cases}));
    assert_mentions(&world.cli(&["test"]).exits(1).stdout, "wrong");
    world.cli(&["test", "right"]).exits(0);
    world.cli(&["test", "no such name"]).exits(1);
}

#[test]
fn a_case_has_its_own_files_variables_and_project() {
    let world = World::new().with_runtimes();
    let script = r#"echo "$(cat a.txt) $COLOUR $(jq -r .tool_input.command)" >&2; exit 2"#;
    let hook = merged(sh(script), json!({"capabilities": {"read": ["a.txt"], "env": ["COLOUR"]}}));
    world.write_json("project/other-hooks.json", hooks("PreToolUse", [hook]));
    let case = case("all", "${PROJECT}/b", json!({"reason": "text blue ${PROJECT}/b"}));
    let case = merged(case, json!({"files": {"a.txt": "text"}, "env": {"COLOUR": "blue"}}));
    world.write_json("project/other-cases.json", json!({"cases": [case]}));
    world.cli(&["test", "--cases", "other-cases.json", "--hooks", "other-hooks.json"]).exits(0);
}
