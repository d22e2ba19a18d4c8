//! `state-v1`: the private folders of components, and a script's layer.

use super::restore;
use crate::frozen::world::*;

/// The folder of the first hook for `code` in the file `owner`. `grants` is `[read, env, transcript, net,
/// exec]` if it has `net` or `exec`, and otherwise whether it is trusted and may read or be told secrets.
fn folder(world: &World, owner: &str, code: &str, grants: Value) -> String {
    let key = json!([world.path("project"), world.path(owner), code, 0, grants]);
    sha256(key.to_string())[..32].to_owned()
}

#[test]
fn components_find_their_private_folders() {
    let world = World::new();
    restore(&world, "state/given", &[]);
    let probe = std::fs::read(crate::support::guest("probe")).unwrap();
    for file in [
        "home/.config/hookcell/net.wasm",
        "home/.config/hookcell/reader.wasm",
        "project/.hookcell/confined.wasm",
    ] {
        world.write(file, &probe);
    }
    let net = json!([["src/**"], ["CI"], false, ["http://127.0.0.1:9"], []]);
    let folders = [
        ("@NET@", &*folder(&world, USER_HOOKS, "net.wasm", net)),
        ("@READER@", &folder(&world, USER_HOOKS, "reader.wasm", json!(true))),
        ("@CONFINED@", &folder(&world, PROJECT_HOOKS, "confined.wasm", json!(false))),
    ];
    restore(&world, "state/written", &folders);

    // The hooks for UserPromptSubmit wrote the files, and those for Stop read them.
    let read = |name: &str| json!({"stdout": format!("ok {name} state\nok {name} home\nok {name} tmp\n")});
    assert_has(&world.report(&[], &stop())["hooks"], json!(["net", "reader", "confined"].map(read)));
}

#[test]
fn a_script_finds_its_copy_its_deletion_and_its_state() {
    let world = World::new().with_runtimes();
    restore(&world, "layer/given", &[]);
    let script = folder(&world, PROJECT_HOOKS, "bash hook.sh", json!(false));
    let deleted = sha256(world.path("project/deleted.txt"));
    restore(&world, "layer/written", &[("@SCRIPT@", &script), ("@DELETED@", &deleted)]);

    let report = world.report(&[], &stop());
    assert_eq!(report["hooks"][0]["stdout"], "real\nprivate\nnew\nkept\ngone\n", "{report:#}");
    assert_eq!([world.read("project/changed.txt"), world.read("project/deleted.txt")], ["real\n", "real\n"]);
    assert!(!world.exists("project/made.txt"));
}
