//! Deny and ask rules, against what hooks decide.

use hookcell::Decision;

use crate::support::*;

fn with_rules(rules: Value, output: Value) -> World {
    let world = World::new();
    world.user(merged(hooks("PreToolUse", [says(output)]), json!({"permissions": rules})));
    world
}

fn rewriting(command: &str) -> Value {
    specific("PreToolUse", json!({"permissionDecision": "allow", "updatedInput": {"command": command}}))
}

#[test]
fn no_hook_weakens_a_rule() {
    for (list, word, expected) in
        [("deny", "allow", "deny"), ("deny", "ask", "deny"), ("ask", "allow", "ask"), ("ask", "deny", "deny")]
    {
        let world = with_rules(json!({list: ["Bash(chmod *)"]}), decides(word));
        assert_eq!(world.run(&bash("ls && A=1 chmod +x a"))["decision"], expected);
        assert_eq!(world.run(&bash("ls"))["decision"], word);
    }
}

#[tokio::test]
async fn rules_see_the_rewritten_input_and_the_decision_is_bound_to_it() {
    let rules = json!({"deny": ["Bash(chmod *)"]});
    assert_has(
        &with_rules(rules.clone(), rewriting("chmod +x a")).run(&bash("ls")),
        json!({"decision": "deny", "updated_input": null}),
    );

    let world = with_rules(rules, rewriting("ls"));
    let outcome = world.host().dispatch(world.event(&bash("chmod +x a"))).await;
    let permission = outcome.permission().unwrap();
    assert_eq!((permission.decision, permission.input), (Decision::Allow, &json!({"command": "ls"})));
}

#[test]
fn a_rule_that_may_apply_turns_an_allow_into_a_question() {
    let rules = json!({"deny": ["Bash(chmod *)"]});
    assert_eq!(with_rules(rules.clone(), decides("allow")).run(&bash("$TOOL +x a"))["decision"], "ask");
    assert_eq!(with_rules(rules, json!({})).run(&bash("$TOOL +x a"))["decision"], "none");
}

#[test]
fn a_link_does_not_get_past_a_path_rule() {
    let world = with_rules(json!({"deny": ["Read(.env)"]}), decides("allow"));
    world.symlink("notes.txt", world.write(".env", ""));
    assert_eq!(
        world.run(&tool("Read", json!({"file_path": world.project.join("notes.txt")})))["decision"],
        "deny"
    );
}

#[test]
fn a_negation_reaches_only_the_rules_of_its_own_file() {
    let world = with_rules(json!({"deny": ["Read(*.key)", "Read(!test.key)"]}), decides("allow"));
    world.write(
        ".claude/settings.json",
        json!({"permissions": {"deny": ["Read(!*.key)", "Read(*.db)"]}}).to_string(),
    );
    let decision = |name: &str| {
        world.run(&tool("Read", json!({"file_path": world.project.join(name)})))["decision"].clone()
    };
    assert_eq!(["test.key", "real.key", "a.db"].map(decision), ["allow", "deny", "deny"]);
}

#[test]
fn a_permission_request_hook_cannot_approve_past_a_rule() {
    let allow = says(specific("PermissionRequest", json!({"decision": {"behavior": "allow"}})));
    for (list, expected) in [("deny", "deny"), ("ask", "none")] {
        let settings =
            merged(hooks("PermissionRequest", [allow.clone()]), json!({"permissions": {list: ["Bash(ls)"]}}));
        assert_eq!(World::new().user(settings).run(&sample("PermissionRequest"))["decision"], expected);
    }
}

#[test]
fn with_no_hook_the_plain_answer_leaves_the_rules_to_the_agent() {
    let finished = World::new().user(json!({"permissions": {"deny": ["Bash"]}})).answer(&bash("ls"));
    assert_eq!((finished.code, finished.stdout.as_str()), (0, ""));
}
