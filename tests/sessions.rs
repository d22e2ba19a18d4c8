//! What is remembered between the events of a session, across processes.

use crate::support::*;

fn in_session(event: Value, id: &str) -> Value {
    merged(event, json!({"session_id": id}))
}

#[test]
fn once_means_one_success_a_session() {
    let world = World::new();
    world.user(hooks("PreToolUse", [merged(sh("echo >> runs; test -e ready"), json!({"once": true}))]));
    let ran = |session| world.run(&in_session(bash("ls"), session))["hooks"] != json!([]);
    assert!(ran("a") && ran("a"));
    world.write("ready", "");
    assert_eq!([ran("a"), ran("a"), ran("../b"), ran("../b")], [true, false, true, false]);
}

#[test]
fn once_holds_for_calls_at_the_same_time() {
    let world = World::new();
    world.user(hooks("PreToolUse", [merged(sh("echo >> runs; sleep 0.2"), json!({"once": true}))]));
    std::thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(|| world.run(&bash("ls"))))));
    assert_eq!(world.read("runs"), "\n");
}

#[test]
fn a_stop_loop_is_capped_and_a_new_prompt_starts_over() {
    let world = World::new();
    world.user(hooks("Stop", [sh("grep -o '\"stop_hook_active\":[a-z]*' >&2; exit 2")]));
    let stop = || world.run(&json!({"hook_event_name": "Stop", "stop_hook_active": false}));
    for _ in 0..2 {
        assert_eq!(stop()["reason"], r#""stop_hook_active":false"#);
        (0..7).for_each(|_| assert_eq!(stop()["reason"], r#""stop_hook_active":true"#));
        world.run(&sample("UserPromptSubmit"));
    }
    (0..8).for_each(|_| assert_eq!(stop()["blocked"], true));
    let capped = stop();
    assert_eq!(capped["blocked"], false);
    assert_mentions(&capped["warnings"], &["8 times in a row"]);
}

#[test]
fn a_tool_call_between_stops_is_no_loop_and_the_cap_can_be_set() {
    let world = World::new().with_env("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "1");
    world.user(hooks("Stop", [says(specific("Stop", json!({"additionalContext": "more"})))]));
    let continued = || world.run(&sample("Stop"))["additional_context"] == json!(["more"]);
    assert!(continued());
    world.run(&bash("ls"));
    assert_eq!([continued(), continued()], [true, false]);
}

#[test]
fn a_repeated_failure_is_passed_on_once_and_then_counted() {
    let world = World::new();
    world.user(hooks("PreToolUse", [sh("pyhton3 guard.py")]));
    assert_mentions(&world.answer(&bash("ls")).stdout, &["systemMessage", "pyhton3"]);
    assert_eq!(world.answer(&bash("pwd")).stdout, "");
    let third = world.run(&bash("id"));
    assert_has(&third, json!({"notices": [], "additional_context": []}));
    assert_mentions(&third["warnings"], &["pyhton3", "3 times in this session"]);
    assert_mentions(&world.run(&in_session(bash("ls"), "other"))["notices"], &["pyhton3"]);
}

#[test]
fn damaged_session_state_costs_only_the_memory() {
    let world = World::new();
    world.try_hooks(&bash("ls"), [merged(sh("true"), json!({"once": true}))]);
    for entry in world.root.join("home/.local/share/hookcell/sessions-v1").read_dir().unwrap() {
        std::fs::write(entry.unwrap().path(), "{").unwrap();
    }
    assert_eq!([(); 2].map(|()| column(&world.run(&bash("ls")), "status")), [json!(["success"]), json!([])]);
}
