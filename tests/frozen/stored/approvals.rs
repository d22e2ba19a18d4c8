//! Five approvals: native, of a component, `--sandboxed`, `--allow`, and `--sandboxed --code`.

use super::restore;
use crate::frozen::world::*;

/// The matchers of the five hooks, in their order.
const TOOLS: [&str; 5] = ["Native", "Bash", "Needs", "Allowed", "Named"];

fn unapproved() -> World {
    let world = World::new().with_runtimes().with_env("COLOUR", "blue");
    restore(&world, "approvals/given", &[]);
    world.write("project/.hookcell/guard.wasm", bytes_of(TYPED));
    world
}

/// With what the stored file lists.
fn approved() -> (World, Value) {
    let world = unapproved();
    let name = sha256(world.path("project"));
    restore(&world, "approvals/written", &[("@PROJECT@", &name)]);
    let stored =
        world.read_json(&format!("home/.local/share/hookcell/approvals/{name}.json"))["approvals"].take();
    (world, stored)
}

fn call(world: &World, name: &str) -> Value {
    world.report(&[], &tool(name, json!({"command": "ls"})))
}

#[test]
fn the_approvals_are_read_whole_and_still_hold() {
    let (world, stored) = approved();
    assert_has(&world.json(&["trust", "list", "--json"]), stored.clone());
    assert_has(&json!(world.host().approvals().unwrap()), stored);
    let holding = TOOLS.map(|name| json!({"matcher": name, "approved": true, "changes": []}));
    assert_has(&world.json(&["trust", "--json"]), json!(holding));
}

#[test]
fn without_them_no_hook_is_trusted() {
    let world = unapproved();
    for name in TOOLS {
        assert_has(&call(&world, name)["hooks"], json!([{"sandboxed": true, "trusted": false}]));
    }
    assert!(!world.exists("project/native.txt") && !world.exists("project/allowed.txt"));
}

#[test]
fn a_native_approval_runs_its_script_natively() {
    let (world, _) = approved();
    assert_has(
        &call(&world, "Native")["hooks"],
        json!([{"sandboxed": false, "trusted": true, "status": "success"}]),
    );
    assert_eq!(world.read("project/native.txt"), "ran\n");
}

#[test]
fn an_approved_component_runs_its_program() {
    let report = call(&approved().0, "Bash");
    assert_has(&report["hooks"], json!([{"sandboxed": true, "trusted": true}]));
    assert_mentions(&report["reason"], r#"s1 Bash Some("7") true"#);
}

#[test]
fn scripts_approved_for_the_sandbox_stay_there_with_their_grants_and_code() {
    let (world, _) = approved();
    let granted = json!({"sandboxed": true, "trusted": true, "status": "success", "denied": []});
    let printed = |text: &str| json!({"hooks": [merged(granted.clone(), json!({"stdout": text}))]});
    assert_has(&call(&world, "Needs"), printed("blue\n"));
    assert_has(&call(&world, "Named"), printed("from the part\n"));
    assert_has(&call(&world, "Allowed"), json!({"decision": "allow", "hooks": [granted]}));
    assert_eq!(world.read("project/allowed.txt"), "ran\n");
}

#[test]
fn each_approval_ends_when_its_code_changes() {
    let files =
        ["hooks/native.sh", ".hookcell/guard.wasm", "hooks/needs.sh", "hooks/allowed.sh", "parts/late.sh"];
    for (name, file) in TOOLS.into_iter().zip(files) {
        let (world, _) = approved();
        let other = if file.ends_with(".wasm") { bytes_of(COMMAND) } else { b"true\n".to_vec() };
        world.write(&format!("project/{file}"), other);
        assert_eq!(call(&world, name)["hooks"][0]["trusted"], false, "{file}");
    }
}

#[test]
fn revoking_one_approval_keeps_the_others_whole() {
    let (world, mut stored) = approved();
    world.cli(&["trust", "revoke", "project:PreToolUse:1"]).exits(0);
    stored.as_array_mut().unwrap().remove(0);
    assert_has(&world.json(&["trust", "list", "--json"]), stored);
    assert_eq!(
        TOOLS.map(|name| call(&world, name)["hooks"][0]["trusted"] == true),
        [false, true, true, true, true]
    );
}
