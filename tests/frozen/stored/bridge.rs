//! A bridge in Claude Code's settings, and the receipt of its install.

use super::restore;
use crate::frozen::world::*;

/// With the text of the settings before the install.
fn installed() -> (World, String) {
    let world = World::new();
    restore(&world, "bridge/given", &[]);
    world.write("home/.config/hookcell/guard.wasm", bytes_of(PREVIEW1));
    // The bridge names this path, where an upgrade has put the present version.
    world.link("bin/hookcell", HOOKCELL);
    let before = world.read(CLAUDE_SETTINGS);

    let receipt = &sha256(world.path(CLAUDE_SETTINGS))[..16];
    restore(&world, "bridge/written", &[("@RECEIPT@", receipt)]);
    // The receipt has the digest of the settings, which are only now in place.
    let after = sha256(world.read(CLAUDE_SETTINGS));
    restore(&world, "bridge/written", &[("@RECEIPT@", receipt), ("@AFTER@", &after)]);
    (world, before)
}

/// Runs the bridges of an event as the agent would.
fn through_bridges(world: &World, event: &Value) -> Vec<Finished> {
    let settings = world.read_json(CLAUDE_SETTINGS);
    let groups = settings["hooks"][event["hook_event_name"].as_str().unwrap()].as_array().unwrap();
    let lines = groups.iter().map(|group| group["hooks"][0]["command"].as_str().unwrap());
    let run = |line| {
        let mut shell = world.command("sh");
        shell.args(["-c", line]).env("CLAUDE_PROJECT_DIR", &world.project);
        finish(shell.spawn().unwrap(), &world.complete(event).to_string())
    };
    lines.filter(|line| line.contains("--bridge")).map(run).collect()
}

#[test]
fn the_stored_command_line_still_guards_whatever_the_environment_says() {
    let (world, _) = installed();
    let elsewhere = world.path("elsewhere");
    let world = world.with_env("HOME", &elsewhere).with_env("XDG_CONFIG_HOME", &elsewhere);
    let refusal = through_bridges(&world, &bash("git push -f")).remove(0).exits(2);
    assert_has(&refusal.json(), specific("PreToolUse", json!({"permissionDecision": "deny"})));
    assert_mentions(&refusal.stderr, "force push is not allowed");
    through_bridges(&world, &bash("ls")).remove(0).exits(0);
    through_bridges(&world, &prompt()).remove(0).exits(0);
    assert!(!world.exists("project/agents.txt"), "the agent runs that hook itself");
}

#[test]
fn the_stored_second_handler_still_wakes_the_model() {
    let mut answers = through_bridges(&installed().0, &stop());
    assert_mentions(&answers.remove(1).exits(2).stderr, "wake up");
    answers.remove(0).exits(0);
}

#[test]
fn no_host_runs_the_stored_bridge_as_a_hook() {
    let report = installed().0.report(&[], &bash("ls"));
    assert_has(&report["hooks"], json!([{"kind": "command"}, {"kind": "wasm"}]));
}

#[test]
fn uninstall_gives_back_every_byte_even_after_a_new_install() {
    for commands in [&["uninstall"][..], &["install", "uninstall"]] {
        let (world, before) = installed();
        for command in commands {
            world.cli(&[command, "claude"]).exits(0);
        }
        assert_eq!(world.read(CLAUDE_SETTINGS), before);
    }
}

#[test]
fn uninstall_takes_only_the_bridge_from_a_file_that_has_changed() {
    let (world, before) = installed();
    world.write(CLAUDE_SETTINGS, world.read(CLAUDE_SETTINGS).replace("dark", "light"));
    world.cli(&["uninstall", "claude"]).exits(0);
    let (after, before) = (world.read_json(CLAUDE_SETTINGS), before.parse::<Value>().unwrap());
    assert_eq!(
        (&after["theme"], &after["hooks"]["PreToolUse"]),
        (&json!("light"), &before["hooks"]["PreToolUse"])
    );
    assert!(!after.to_string().contains("--bridge"));
}
