//! Each `Response`, and how it shows in the `Outcome` and in its JSON.

use hookcell::{
    Decision, ElicitationAnswer, Event, HookOutput, HookReport, Outcome, Permission, Response, SessionHook,
};

use crate::frozen::world::*;

/// The outcome of one callback, whose JSON has `keys`.
async fn outcome_of(event: Value, response: Response, keys: Value) -> Outcome {
    let world = World::new();
    let (host, event) = (world.host(), world.event(&event));
    host.add_hook(SessionHook::callback(event.kind(), move |_| std::future::ready(response.clone())))
        .unwrap();
    let outcome = host.dispatch(event).await;
    assert_has(&json!(outcome), keys);
    outcome
}

/// The outcome of a callback that gives `fields` as `hookSpecificOutput`.
async fn specific_outcome(event: Value, fields: Value, keys: Value) -> Outcome {
    let fields = specific(event["hook_event_name"].as_str().unwrap(), fields)["hookSpecificOutput"].take();
    outcome_of(event, Response::pass().field("hookSpecificOutput", fields), keys).await
}

fn texts<'a>(texts: impl Iterator<Item = &'a str> + Send + Sync) -> Vec<&'a str> {
    texts.collect()
}

fn about_bash(event: &str, fields: Value) -> Value {
    merged(bash("ls"), named(event, fields))
}

#[test]
fn outcomes_and_responses_keep_their_signatures() {
    type O = Outcome;
    let _: fn(&O) -> &Event = O::event;
    let _: fn(&O) -> Decision = O::decision;
    let _: [fn(&O) -> bool; 6] =
        [O::is_blocked, O::interrupts, O::halts, O::retry, O::suppresses_original_prompt, O::reloads_skills];
    let _: [fn(&O) -> Option<&str>; 4] = [O::reason, O::stop_reason, O::updated_prompt, O::session_title];
    let _: [fn(&O) -> Option<&str>; 3] = [O::initial_user_message, O::worktree_path, O::display_content];
    let _: [fn(&O) -> Option<&Value>; 2] = [O::updated_input, O::updated_output];
    let _: [fn(&O) -> &[String]; 2] = [O::warnings, O::notices];
    let _: fn(&O) -> Option<Permission<'_>> = O::permission;
    let _: fn(&O) -> Option<&[String]> = O::watch_paths;
    let _: fn(&O) -> Option<&ElicitationAnswer> = O::elicitation;
    let _: fn(&O) -> &[HookReport] = O::hooks;
    let _: fn(&O) -> HookOutput = O::to_hook_output;
    fields!(Permission<'static> { decision: Decision, input: &'static Value });
    fields!(HookOutput { stdout: String, stderr: String, exit_code: u8 });

    fn generic<T: Into<String>>(text: impl Fn() -> T) -> [Response; 2] {
        let denied =
            Response::deny(text()).context(text()).message(text()).halt(text()).update_prompt(text());
        let asked = Response::ask(text()).worktree_path(text()).compact_instructions(text());
        [denied, asked.field(text(), Value::Null)]
    }
    drop(generic(|| "text"));
    let _: [fn() -> Response; 2] = [Response::pass, Response::allow];
    let _: [fn(Response, Value) -> Response; 2] = [Response::update_input, Response::update_output];
    let _: fn(Response, ElicitationAnswer) -> Response = Response::answer_elicitation;
}

#[tokio::test]
async fn a_pass_says_nothing() {
    for response in [Response::pass(), Response::default()] {
        let outcome = outcome_of(bash("ls"), response, json!({"decision": "none", "continue": true})).await;
        assert_eq!((outcome.decision(), outcome.event().name()), (Decision::None, "PreToolUse"));
        assert_eq!(outcome.permission().unwrap().input, &json!({"command": "ls"}));
        assert_eq!(outcome.to_hook_output(), HookOutput::default());
    }
}

#[tokio::test]
async fn a_denial_is_said_by_json_and_by_exit_code() {
    let keys = json!({"decision": "deny", "blocked": true, "reason": "no"});
    let outcome = outcome_of(bash("ls"), Response::deny("no"), keys).await;
    assert_eq!(
        (outcome.decision(), outcome.is_blocked(), outcome.reason()),
        (Decision::Deny, true, Some("no"))
    );
    let HookOutput { stdout, stderr, exit_code, .. } = outcome.to_hook_output();
    let expected =
        specific("PreToolUse", json!({"permissionDecision": "deny", "permissionDecisionReason": "no"}));
    assert_has(&stdout.parse().unwrap(), expected);
    assert_eq!((&*stderr, exit_code), ("no\n", 2));
}

#[tokio::test]
async fn a_decision_holds_for_the_rewritten_input() {
    let input = json!({"command": "ls -a"});
    for (response, decision) in
        [(Response::allow(), Decision::Allow), (Response::ask("sure?"), Decision::Ask)]
    {
        let keys =
            json!({"decision": decision, "blocked": false, "updated_input": input, "decided_input": input});
        let outcome = outcome_of(bash("ls"), response.update_input(input.clone()), keys).await;
        let permission = outcome.permission().unwrap();
        assert_eq!((permission.decision, permission.input), (decision, &input));
        assert_eq!(outcome.updated_input(), Some(&input));
    }
    let deferred = json!({"decision": "defer", "decided_input": {"command": "ls"}});
    specific_outcome(bash("ls"), json!({"permissionDecision": "defer"}), deferred).await;
}

#[tokio::test]
async fn text_reaches_the_model_the_user_and_the_terminal() {
    let response = Response::pass().context("c").message("m").field("terminalSequence", json!("\u{7}"));
    let keys =
        json!({"additional_context": ["c"], "system_messages": ["m"], "terminal_sequences": ["\u{7}"]});
    let outcome = outcome_of(bash("ls"), response, keys).await;
    assert_eq!(texts(outcome.additional_context()), ["c"]);
    assert_eq!(texts(outcome.system_messages()), ["m"]);
    assert_eq!(texts(outcome.terminal_sequences()), ["\u{7}"]);

    let keys = json!({"continue": false, "stop_reason": "enough"});
    let outcome = outcome_of(bash("ls"), Response::pass().halt("enough"), keys).await;
    assert_eq!((outcome.halts(), outcome.stop_reason()), (true, Some("enough")));
}

#[tokio::test]
async fn permission_events_take_their_own_answers() {
    let request = || about_bash("PermissionRequest", json!({}));
    let update = json!({"type": "setMode", "mode": "plan", "destination": "session"});
    let allow = json!({"decision": {"behavior": "allow", "updatedPermissions": [update]}});
    let outcome = specific_outcome(request(), allow, json!({"updated_permissions": [update]})).await;
    let updates: Vec<&Value> = outcome.updated_permissions().collect();
    assert_eq!(updates, [&update]);

    let deny = json!({"decision": {"behavior": "deny", "message": "no", "interrupt": true}});
    assert!(specific_outcome(request(), deny, json!({"interrupt": true, "reason": "no"})).await.interrupts());
    let denied = about_bash("PermissionDenied", json!({"reason": "risky"}));
    assert!(specific_outcome(denied, json!({"retry": true}), json!({"retry": true})).await.retry());
}

#[tokio::test]
async fn a_tools_output_is_replaced_and_explained() {
    let event = || about_bash("PostToolUse", json!({"tool_response": {"stdout": "a", "stderr": ""}}));
    let output = json!({"stdout": "b", "stderr": ""});
    let response = Response::pass().update_output(output.clone());
    let outcome = outcome_of(event(), response, json!({"updated_output": output})).await;
    assert_eq!(outcome.updated_output(), Some(&output));
    let keys = json!({"classifier_context": ["safe"]});
    let outcome = specific_outcome(event(), json!({"classifierContext": "safe"}), keys).await;
    assert_eq!(texts(outcome.classifier_context()), ["safe"]);
}

#[tokio::test]
async fn a_prompt_is_replaced_or_suppressed() {
    let outcome =
        outcome_of(prompt(), Response::pass().update_prompt("hi"), json!({"updated_prompt": "hi"})).await;
    assert_eq!(outcome.updated_prompt(), Some("hi"));
    assert!(outcome.permission().is_none());
    let fields = json!({"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": true});
    let response = Response::deny("no").field("hookSpecificOutput", fields);
    let outcome = outcome_of(prompt(), response, json!({"suppress_original_prompt": true})).await;
    assert!(outcome.suppresses_original_prompt());
}

#[tokio::test]
async fn a_session_is_set_up() {
    let event = named("SessionStart", json!({"source": "startup"}));
    let fields =
        json!({"initialUserMessage": "go", "sessionTitle": "t", "watchPaths": ["/a"], "reloadSkills": true});
    let keys = json!({"initial_user_message": "go", "session_title": "t", "watch_paths": ["/a"],
                      "reload_skills": true});
    let outcome = specific_outcome(event.clone(), fields, keys).await;
    assert_eq!((outcome.initial_user_message(), outcome.session_title()), (Some("go"), Some("t")));
    assert_eq!((outcome.watch_paths().unwrap(), outcome.reloads_skills()), (&["/a".to_owned()][..], true));

    let world = World::new();
    world.write_json(USER_HOOKS, hooks("SessionStart", [sh(r#"echo export A=1 > "$CLAUDE_ENV_FILE""#)]));
    let outcome = world.host().dispatch(world.event(&event)).await;
    assert_eq!(texts(outcome.exports()).concat().trim(), "export A=1");
    assert_eq!(json!(outcome)["exports"], json!(texts(outcome.exports())));
}

#[tokio::test]
async fn the_rarer_events_take_their_own_answers() {
    let event = named("Elicitation", json!({"mcp_server_name": "a", "message": "?"}));
    let response = Response::pass().answer_elicitation(ElicitationAnswer::Cancel);
    let outcome = outcome_of(event, response, json!({"elicitation": {"action": "cancel"}})).await;
    assert_eq!(outcome.elicitation(), Some(&ElicitationAnswer::Cancel));

    let tree = World::new();
    let (event, path) = (named("WorktreeCreate", json!({"name": "w"})), tree.path("project"));
    let outcome =
        outcome_of(event, Response::pass().worktree_path(&path), json!({"worktree_path": path})).await;
    assert_eq!((outcome.worktree_path(), outcome.to_hook_output().stdout.trim()), (Some(&*path), &*path));

    let (event, keys) =
        (named("PreCompact", json!({"trigger": "auto"})), json!({"compact_instructions": ["k"]}));
    let outcome = outcome_of(event, Response::pass().compact_instructions("k"), keys).await;
    assert_eq!(texts(outcome.compact_instructions()), ["k"]);

    let (event, keys) = (named("MessageDisplay", json!({"delta": "a"})), json!({"display_content": "b"}));
    assert_eq!(
        specific_outcome(event, json!({"displayContent": "b"}), keys).await.display_content(),
        Some("b")
    );
}

#[tokio::test]
async fn a_warning_is_a_notice_once_a_session() {
    let world = World::new();
    world.write_json(USER_HOOKS, hooks("PreToolUse", [sh("exit 1")]));
    let host = world.host();
    for is_new in [true, false] {
        let outcome = host.dispatch(world.event(&bash("ls"))).await;
        assert_eq!((!outcome.warnings().is_empty(), !outcome.notices().is_empty()), (true, is_new));
    }
}
