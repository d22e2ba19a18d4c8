//! `new`, `build`, `inspect` and `add`.

use crate::frozen::world::*;

#[test]
fn new_writes_a_hooks_file_and_cases_in_every_language() {
    let world = World::new();
    for language in ["rust", "python", "py", "js", "javascript", "ts", "typescript", "go", "c"] {
        world.cli(&["new", &format!("in-{language}"), "--lang", language]).exits(0);
        let hook = json!({"type": "wasm", "component": format!("in-{language}.wasm")});
        let settings = world.read_json(&format!("project/in-{language}/hooks.json"));
        assert_has(&settings["hooks"]["PreToolUse"][0]["hooks"][0], hook);
        let cases = world.read_json(&format!("project/in-{language}/cases.json"));
        assert_shape(&cases, json!({"version": "integer", "cases": "[object]"}));
    }
    world.cli(&["new", "short", "-l", "c"]).exits(0);
    world.cli(&["new", "default"]).exits(0);
    world.cli(&["new", "default"]).exits(1);
}

#[test]
fn build_takes_a_folder() {
    let world = World::new();
    world.cli(&["build", "--help"]).exits(0);
    world.cli(&["build", "folder", "--help"]).exits(0);
}

#[test]
fn inspect_describes_each_kind_of_guest() {
    let world = World::new();
    for (name, kind) in [(TYPED, "typed"), (COMMAND, "command"), (PREVIEW1, "preview1")] {
        let bytes = bytes_of(name);
        let file = world.write(name, &bytes);
        assert_mentions(&world.cli(&["inspect", &file]).exits(0).stdout, &sha256(&bytes));
        let guest = world.json(&["inspect", &file, "--json"]);
        assert_has(&guest, json!({"kind": kind, "size": bytes.len(), "sha256": sha256(&bytes)}));
        assert_shape(&guest, json!({"contract": "string", "imports": "[string]"}));
    }
    world.cli(&["inspect", &world.write("text.wasm", "text")]).exits(1);
}

fn pinned(event: &str, matcher: &str) -> Value {
    let hook = merged(wasm("guard.wasm"), json!({"sha256": sha256(bytes_of(PREVIEW1))}));
    json!({"hooks": {event: [{"matcher": matcher, "hooks": [hook]}]}})
}

#[test]
fn add_puts_a_pinned_copy_in_the_users_file() {
    for flags in [&["--yes"][..], &["--user", "-y"]] {
        let world = World::new();
        let file = world.write("built/guard.wasm", bytes_of(PREVIEW1));
        let hook = merged(wasm("guard.wasm"), json!({"capabilities": {"env": ["CI"]}}));
        let beside = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}});
        world.write_json("built/hooks.json", beside.clone());
        world.cli(&["add", &file]).exits(1);
        world.cli(&[&["add", &file], flags].concat()).exits(0);
        assert_has(&world.read_json(USER_HOOKS), pinned("PreToolUse", "Bash"));
        assert_has(&world.read_json(USER_HOOKS), beside);
        world.answer(&[], &bash("git push -f")).exits(2);
    }
}

#[test]
fn add_puts_a_pinned_copy_in_a_projects_file() {
    let world = World::new();
    let file = world.write("other/guard.wasm", bytes_of(PREVIEW1));
    for (folder, flags) in [("project", &["--project"][..]), ("other", &["--project", "../other"])] {
        world.cli(&[&["add", &file, "--event", "PostToolUse", "--matcher", "Edit"], flags].concat()).exits(0);
        assert_has(
            &world.read_json(&format!("{folder}/.hookcell/hooks.json")),
            pinned("PostToolUse", "Edit"),
        );
        assert!(world.exists(&format!("{folder}/.hookcell/guard.wasm")));
    }
}
