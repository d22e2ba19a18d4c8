//! `async`, `asyncRewake`, and a first line of `{"async": true}`.

use crate::support::*;

const WAIT: &str = "until [ -e go ] || [ ! -d \"$PWD\" ]; do sleep 0.01; done";

fn context(text: &str) -> Value {
    specific("PreToolUse", json!({"additionalContext": text, "permissionDecision": "deny"}))
}

#[test]
fn the_command_answers_at_once_and_a_later_event_carries_the_result() {
    let pretty = format!("{WAIT}; echo '{:#}'", context("pear"));
    for hook in [
        merged(sh(&pretty), json!({"async": true})),
        sh(&format!("echo '{{\"async\":true}}'; {pretty}; exit 2")),
    ] {
        let world = World::new();
        let report = world.try_hooks(&bash("ls"), [hook]);
        assert_has(&report, json!({"decision": "none", "additional_context": []}));
        assert_has(&report["hooks"][0], json!({"background": true, "status": "success"}));

        world.write("go", "");
        let prompt = sample("UserPromptSubmit");
        eventually(|| {
            assert_eq!(
                world.run(&merged(prompt.clone(), json!({"session_id": "other"})))["additional_context"],
                json!([])
            );
            assert_eq!(world.run(&json!({"hook_event_name": "Stop"}))["additional_context"], json!([]));
            world.run(&prompt)["additional_context"] == json!(["pear"])
        });
        assert_eq!(world.run(&prompt)["additional_context"], json!([]));
    }
}

async fn result_of(hook: Value) -> hookcell::BackgroundResult {
    let world = World::new();
    let host = world.user(hooks("PreToolUse", [hook])).host();
    let mut results = host.background_results();
    assert!(!host.dispatch(world.event(&bash("ls"))).await.is_blocked());
    results.recv().await.unwrap()
}

#[tokio::test]
async fn one_line_of_output_is_enough_and_mistyped_fields_are_dropped() {
    let output = merged(context("pear"), json!({"systemMessage": 7}));
    let result =
        result_of(merged(sh(&format!("echo noise; echo '{output}'; echo more")), json!({"async": true})))
            .await;
    assert_eq!(
        (result.session_id, result.additional_context, result.system_messages),
        ("s1".into(), vec!["pear".to_owned()], vec![])
    );
}

#[tokio::test]
async fn exit_2_wakes_the_model_only_with_async_rewake() {
    let rewake = |command, key: &str| result_of(merged(sh(command), json!({key: true})));
    assert_eq!(rewake("echo out; echo err >&2; exit 2", "asyncRewake").await.rewake.unwrap(), "err");
    assert_eq!(rewake("echo out; exit 2", "asyncRewake").await.rewake.unwrap(), "out");
    assert_eq!(rewake("echo out; exit 0", "asyncRewake").await.rewake, None);
    assert_eq!(rewake("echo out; exit 2", "async").await.rewake, None);
}

#[tokio::test]
async fn only_async_rewake_keeps_the_timeout() {
    let slow = |key: &str| result_of(merged(sh("sleep 0.3"), json!({key: true, "timeout": 0.05})));
    assert_eq!(slow("async").await.warnings, [""; 0]);
    assert_mentions(&slow("asyncRewake").await.warnings.concat(), &["timed out"]);
}

#[tokio::test]
async fn wasm_hooks_run_in_the_background_too() {
    let informing = merged(
        wasm(guest("mirror"), &[]),
        json!({"async": true, "config": [{"AddContext": "pear"}, {"Deny": "no"}]}),
    );
    assert_eq!(result_of(informing).await.additional_context, ["pear"]);

    let waking = merged(probe(&["eprint", "look", "exit", "2"]), json!({"asyncRewake": true}));
    assert_mentions(&result_of(waking.clone()).await.warnings.concat(), &[r#""effects": ["rewake"]"#]);
    assert_eq!(
        result_of(merged(waking, json!({"capabilities": {"effects": ["rewake"]}}))).await.rewake.unwrap(),
        "look"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn dropping_the_host_ends_its_background_hooks() {
    let world = World::new();
    let host = world
        .user(hooks("PreToolUse", [merged(sh("echo $$ > pid; sleep 600"), json!({"async": true}))]))
        .host();
    host.dispatch(world.event(&bash("ls"))).await;
    eventually(|| world.read("pid").ends_with('\n'));
    drop(host);
    eventually(|| !is_running(&world.read("pid")));
}

#[tokio::test]
async fn an_untrusted_background_hook_is_labelled_and_cannot_wake_the_model() {
    let world = World::new();
    let hook = merged(
        wasm(guest("mirror"), &[]),
        json!({"asyncRewake": true, "config": [{"AddContext": "pear"}, {"Deny": "wake"}]}),
    );
    let groups = json!([{"hooks": [granted(hook, json!({"effects": ["rewake"]}))]}]);
    let host = world.repo(json!({"hooks": {"PreToolUse": groups, "PostToolUse": groups}})).host();
    let mut results = host.background_results();
    // What it saw after a tool ran may have been redacted since.
    for (event, context) in
        [("PreToolUse", &["[untrusted hook project:PreToolUse:1] pear"][..]), ("PostToolUse", &[])]
    {
        host.dispatch(world.event(&sample(event))).await;
        let result = results.recv().await.unwrap();
        assert_eq!(result.additional_context, context);
        assert_eq!(result.rewake, None);
    }
}
