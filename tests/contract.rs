//! The WIT and the JSON protocol say the same things. A real guest converts back.

use std::collections::BTreeSet;

use hookcell::EventKind;

use crate::support::*;

const JSON_TEXT: &[&str] = &[
    "tool_input",
    "tool_response",
    "permission_suggestions",
    "attachments",
    "background_tasks",
    "session_crons",
    "requested_schema",
    "content",
    "pricing",
    "payload",
];

/// A WIT record in the protocol's shape: shared records inlined, JSON text parsed.
fn as_protocol(value: &Value) -> Value {
    let parse = |text: &Value| serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap();
    match value {
        Value::Array(items) => items.iter().map(as_protocol).collect(),
        Value::Object(fields) => {
            fields.iter().fold(json!({}), |object, (key, value)| match (key.as_str(), value) {
                (_, Value::Null) => object,
                ("call" | "stop" | "task" | "change", _) => merged(object, as_protocol(value)),
                ("payload", _) => merged(object, parse(value)),
                (key, Value::Array(items)) if JSON_TEXT.contains(&key) => {
                    merged(object, json!({key: Vec::from_iter(items.iter().map(parse))}))
                }
                (key, _) if JSON_TEXT.contains(&key) => merged(object, json!({key: parse(value)})),
                (key, _) => merged(object, json!({key.trim_end_matches('_'): as_protocol(value)})),
            })
        }
        scalar => scalar.clone(),
    }
}

/// The cases of a WIT variant, as the bindings spell them.
fn cases(file: &str, variant: &str) -> BTreeSet<String> {
    let wit = std::fs::read_to_string(repository().join("wit").join(file)).unwrap();
    let body = wit.split_once(&format!("variant {variant} {{")).unwrap().1.split_once('}').unwrap().0;
    let names = body.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    let camel = |line: &str| {
        line.split(['(', ','])
            .next()
            .unwrap()
            .split('-')
            .map(|part| part[..1].to_uppercase() + &part[1..])
            .collect()
    };
    names.map(camel).collect()
}

#[tokio::test]
async fn every_event_survives_the_trip_through_wit() {
    let world = World::new();
    let context = json!({
        "permission_mode": "plan", "prompt_id": "p1", "scratchpad_dir": "/s", "agent_id": "a1", "agent_type": "Explore",
        "model": "large", "effort": {"level": "high"}, "context_window": {"context_window_size": 200_000},
    });
    let later = json!({"hook_event_name": "NotInventedYet", "novel": [1]});
    let events: Vec<_> = EventKind::ALL.iter().map(|kind| sample(kind.name())).chain([later]).collect();
    let groups = json!([{"hooks": [wasm(guest("mirror"), &["print"])]}]);
    let every: Value =
        events.iter().map(|event| (event["hook_event_name"].as_str().unwrap(), groups.clone())).collect();
    let host = world.user(json!({"hooks": every})).host();

    let mut seen = BTreeSet::new();
    for event in events {
        let event = world.event(&merged(context.clone(), event));
        let outcome = host.dispatch(event.clone()).await;
        let mirrored: Value = serde_json::from_str(&outcome.hooks()[0].stdout).unwrap();
        let (case, record) = mirrored["event"].as_object().unwrap().iter().next().unwrap();
        assert!(
            record.as_object().unwrap().values().all(|field| !field.is_null()),
            "the sample for {case} lacks a field"
        );
        let back = merged(
            merged(json!({"hook_event_name": case}), as_protocol(&mirrored["context"])),
            as_protocol(record),
        );
        assert_eq!(back, serde_json::from_str::<Value>(event.json()).unwrap());
        seen.insert(case.clone());
    }
    assert_eq!(seen, cases("events.wit", "event"));
}

#[tokio::test]
async fn every_action_means_what_its_json_means() {
    let on = |event: &str, actions: Value, fields: Value| {
        (sample(event), actions, specific(event, fields).to_string())
    };
    let top = |event: &str, actions: Value, output: Value| (sample(event), actions, output.to_string());
    let decision = |word: &str| json!({"permissionDecision": word, "permissionDecisionReason": "why"});
    let update = json!({"type": "setMode", "mode": "plan", "destination": "session"});
    let mut mcp =
        on("PostToolUse", json!([{"UpdateMcpToolOutput": "[1]"}]), json!({"updatedMCPToolOutput": [1]}));
    mcp.0["tool_name"] = json!("mcp__notes__get");
    let pairs = [
        mcp,
        on("PreToolUse", json!([{"Deny": "why"}]), decision("deny")),
        on("PreToolUse", json!([{"Ask": "why"}]), decision("ask")),
        on("PreToolUse", json!([{"Allow": "why"}]), decision("allow")),
        on("PreToolUse", json!(["Defer"]), json!({"permissionDecision": "defer"})),
        on(
            "PreToolUse",
            json!([{"UpdateInput": r#"{"command":"pwd"}"#}]),
            json!({"updatedInput": {"command": "pwd"}}),
        ),
        on(
            "PermissionRequest",
            json!([{"Deny": "why"}, "Interrupt"]),
            json!({"decision": {"behavior": "deny", "message": "why", "interrupt": true}}),
        ),
        on(
            "PermissionRequest",
            json!([{"Allow": null}, {"UpdatePermissions": [update.to_string()]}]),
            json!({"decision": {"behavior": "allow", "updatedPermissions": [update]}}),
        ),
        on("PermissionDenied", json!(["Retry"]), json!({"retry": true})),
        on(
            "PostToolUse",
            json!([{"AddContext": "c"}, {"ClassifierContext": "k"}, {"UpdateToolOutput": r#"{"stdout":"","stderr":""}"#}]),
            json!({"additionalContext": "c", "classifierContext": "k", "updatedToolOutput": {"stdout": "", "stderr": ""}}),
        ),
        on(
            "UserPromptSubmit",
            json!(["SuppressOriginalPrompt", {"SessionTitle": "t"}]),
            json!({"suppressOriginalPrompt": true, "sessionTitle": "t"}),
        ),
        on("UserPromptSubmit", json!([{"UpdatePrompt": "p"}]), json!({"updatedPrompt": "p"})),
        on(
            "SessionStart",
            json!([{"InitialUserMessage": "go"}, {"WatchPaths": ["/a"]}, "ReloadSkills"]),
            json!({"initialUserMessage": "go", "watchPaths": ["/a"], "reloadSkills": true}),
        ),
        on(
            "Elicitation",
            json!([{"AnswerElicitation": {"Accept": r#"{"a":1}"#}}]),
            json!({"action": "accept", "content": {"a": 1}}),
        ),
        on("Elicitation", json!([{"AnswerElicitation": "Cancel"}]), json!({"action": "cancel"})),
        on("MessageDisplay", json!([{"DisplayContent": "d"}]), json!({"displayContent": "d"})),
        top("Stop", json!([{"Deny": "why"}]), json!({"decision": "block", "reason": "why"})),
        top(
            "Stop",
            json!([{"Halt": "why"}, {"SystemMessage": "m"}, "SuppressOutput", {"TerminalSequence": "\u{7}"}]),
            json!({"continue": false, "stopReason": "why", "systemMessage": "m", "suppressOutput": true, "terminalSequence": "\u{7}"}),
        ),
        top("Stop", json!([{"Extra": r#"{"novel":1}"#}]), json!({"novel": 1})),
        (sample("WorktreeCreate"), json!([{"WorktreePath": "/w"}]), "/w".into()),
        (sample("PreCompact"), json!([{"CompactInstructions": "keep names"}]), "keep names".into()),
    ];

    let world = World::new();
    let effects = &hookcell::json_schema()["$defs"]["Effect"]["oneOf"];
    let effects: Vec<_> = effects.as_array().unwrap().iter().map(|case| &case["const"]).collect();
    let mut seen = BTreeSet::new();
    for (event, actions, stdout) in pairs {
        let typed = merged(
            wasm(guest("mirror"), &[]),
            json!({"config": actions, "capabilities": {"effects": effects}}),
        );
        let mut answers = Vec::new();
        for handler in [typed, json!({"type": "command", "command": "printf", "args": ["%s", stdout]})] {
            let host = world.user(hooks(event["hook_event_name"].as_str().unwrap(), [handler])).host();
            let outcome = host.dispatch(world.event(&event)).await;
            assert_eq!(outcome.warnings(), [""; 0]);
            let parse = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| json!(text.trim()));
            if outcome.updated_prompt().is_none() {
                assert_eq!(parse(&outcome.to_hook_output().stdout), parse(&stdout));
            }
            answers.push(merged(json!(outcome), json!({"hooks": null})));
        }
        assert_eq!(answers[0], answers[1]);
        let name = |action: &Value| {
            action
                .as_str()
                .map_or_else(|| action.as_object().unwrap().keys().cloned().collect(), str::to_owned)
        };
        seen.extend(actions.as_array().unwrap().iter().map(name));
    }
    assert_eq!(seen, cases("actions.wit", "action"));
}

#[test]
fn a_typed_guest_reads_unknown_fields_from_the_raw_event() {
    let world = World::new();
    let event = merged(bash("ls"), json!({"novel": {"a": [1]}}));
    let report = world.try_hooks(&event, [wasm(guest("mirror"), &["raw"])]);
    assert_eq!(report["hooks"][0]["stdout"], world.complete(&event));
}

#[test]
fn missing_and_mistyped_fields_arrive_as_defaults() {
    let event =
        json!({"hook_event_name": "PostToolUse", "tool_name": 7, "duration_ms": "soon", "effort": []});
    let report = World::new().try_hooks(&event, [wasm(guest("mirror"), &["print"])]);
    assert_mentions(
        &report["hooks"][0]["stdout"],
        &[r#""tool_name":"""#, r#""tool_input":"null""#, r#""duration_ms":null"#],
    );
}

#[test]
fn invalid_json_in_an_action_voids_the_answer() {
    for bad in [json!({"UpdateInput": "{"}), json!({"Extra": r#"{"continue": "no"}"#})] {
        let hook = merged(wasm(guest("mirror"), &[]), json!({"config": [{"Ask": "why"}, bad]}));
        let report = World::new().try_hooks(&bash("ls"), [hook]);
        assert_eq!(
            (&report["decision"], &report["hooks"][0]["status"]),
            (&json!("none"), &json!("non_blocking_error"))
        );
    }
}
