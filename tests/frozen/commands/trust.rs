//! `trust` and its subcommands.

use crate::frozen::world::*;

const FIRST: &str = "project:Stop:1";
const SECOND: &str = "project:Stop:2";

fn world() -> World {
    let world = World::new().with_env("COLOUR", "blue");
    world.write("project/hook.sh", "echo $COLOUR");
    world.write_json(PROJECT_HOOKS, hooks("Stop", [sh("sh hook.sh"), sh("true")]));
    world
}

fn approvals(world: &World) -> Value {
    world.json(&["trust", "list", "--json"])
}

#[test]
fn trust_reviews_without_approving() {
    let world = world();
    assert_mentions(&world.cli(&["trust"]).exits(0).stdout, FIRST);
    let reviews = world.json(&["trust", "--json"]);
    let code = json!({world.path("project/hook.sh"): sha256("echo $COLOUR")});
    assert_has(
        &reviews,
        json!([{"id": FIRST, "matcher": "", "code": code, "approved": false, "changes": [], "native": true},
               {"id": SECOND}]),
    );
    assert_shape(&reviews[0], json!({"definition": "string", "asks": "[string]", "needs": "string"}));
    assert_eq!(approvals(&world), json!([]));
}

#[test]
fn hooks_are_approved_listed_and_revoked_by_id_or_all_at_once() {
    let world = world();
    world.cli(&["trust", "approve", FIRST, "--yes"]).exits(0);
    assert_has(
        &approvals(&world),
        json!([{"id": FIRST, "file": world.path(PROJECT_HOOKS), "event": "Stop", "matcher": "",
                "definition": sh("sh hook.sh"),
                "code": {world.path("project/hook.sh"): sha256("echo $COLOUR")}}]),
    );
    assert_mentions(&world.cli(&["trust", "list"]).exits(0).stdout, FIRST);
    assert_has(&world.report(&[], &stop())["hooks"][0], json!({"sandboxed": false, "stdout": "blue\n"}));

    world.cli(&["trust", "approve", "--all", "-y"]).exits(0);
    world.cli(&["trust", "revoke", FIRST]).exits(0);
    assert_has(&approvals(&world), json!([{"id": SECOND}]));
    world.cli(&["trust", "revoke", "--all"]).exits(0);
    assert_eq!(approvals(&world), json!([]));

    world.cli(&["trust", "approve", FIRST, SECOND, "--yes"]).exits(0);
    world.cli(&["trust", "revoke", FIRST, SECOND]).exits(0);
    assert_eq!(approvals(&world), json!([]));
}

#[test]
fn an_approval_that_cannot_be_given_exits_1() {
    let world = world();
    world.cli(&["trust", "approve", FIRST]).exits(1);
    world.cli(&["trust", "approve", "project:Stop:9", "--yes"]).exits(1);
    world.cli(&["trust", "approve", FIRST, "--yes", "--allow", r#"{"capabilities": 7}"#]).exits(1);
    world.cli(&["trust", "revoke", FIRST]).exits(1);
    assert_eq!(approvals(&world), json!([]));
}

#[test]
fn flags_set_the_terms_of_an_approval() {
    let world = world();
    let approve = |flags: &[&str]| {
        world.cli(&[&["trust", "approve", FIRST, "--yes"], flags].concat()).exits(0);
        approvals(&world)[0].take()
    };
    let part = world.write("project/part.sh", "true");
    assert_has(
        &approve(&["--sandboxed", "--code", "part.sh"]),
        json!({"sandbox": {"capabilities": {"env": ["COLOUR"]}}, "named_code": [part]}),
    );
    assert_has(
        &approve(&[
            "--allow",
            r#"{"capabilities": {"write": ["a"]}}"#,
            "--allow",
            r#"{"limits": {"files": 5}}"#,
        ]),
        json!({"sandbox": {"capabilities": {"env": ["COLOUR"], "write": ["a"]}, "limits": {"files": 5}}}),
    );
    assert_eq!(approve(&["--native"])["sandbox"], Value::Null);
}

#[test]
fn state_follows_a_hook_into_new_grants_only_on_request() {
    for (flags, expected) in [(&[][..], "x\n"), (&["--keep-state"], "x\nx\n")] {
        let world = World::new().with_runtimes();
        let counts = r#"echo x >> "$HOOKCELL_STATE_DIR/n"; cat "$HOOKCELL_STATE_DIR/n""#;
        world.write_json(PROJECT_HOOKS, hooks("Stop", [sh(counts)]));
        world.report(&[], &stop());
        let approve =
            ["trust", "approve", FIRST, "--yes", "--allow", r#"{"capabilities": {"exec": [["true"]]}}"#];
        world.cli(&[&approve, flags].concat()).exits(0);
        assert_eq!(world.report(&[], &stop())["hooks"][0]["stdout"], expected);
    }
}
