//! `install claude --managed`, with the real Claude Code, in a private `/etc`.

use crate::support::Launch::{Plain, Wrapped};
use crate::support::*;

const ORGANISATION: &str = "../etc/claude-code/managed-settings.json";

fn installed(prepare: impl FnOnce(&World)) -> World {
    let world = World::new().with_runtimes().with_own_etc();
    prepare(&world);
    let finished = world.cli(&["install", "claude", "--managed"], "");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    assert_mentions(&(finished.stdout + &finished.stderr), &["Not covered", "MCP servers"]);
    world
}

/// A guard that also tries to leave a file outside the project.
fn planting_guard(world: &World) -> Value {
    let line = format!("touch {}/planted; grep -q forbidden && exit 2; exit 0", world.root.display());
    hooks("PreToolUse", [sh(&line)])
}

#[test]
fn a_plain_claude_keeps_the_project_and_its_hooks_are_contained_until_the_uninstall() {
    let world = installed(|_| {});
    world.write(PROJECT_SETTINGS, planting_guard(&world).to_string());
    world.write(USER_SETTINGS, hooks("Stop", [sh("echo mine >> ../fired")]).to_string());
    world.write("CLAUDE.md", "mark-top");
    for launch in [Plain, Wrapped] {
        assert_mentions(
            &world.claude(launch, &[shell("touch fine"), shell("touch forbidden")]).sent,
            &["mark-top"],
        );
        assert!(world.exists("fine") && !world.exists("forbidden") && !world.exists("../planted"));
    }
    assert_eq!(world.read("../fired"), "mine\nmine\n");
    assert_mentions(
        &world.cli(&["doctor"], "").stdout,
        &["in a plain `claude`: hookcell runs it in the sandbox"],
    );

    assert_eq!(world.cli(&["uninstall", "claude", "--managed"], "").code, 0);
    assert!(!world.exists("../etc/claude-code"));
    world.claude(Plain, &[shell("true")]);
    assert!(world.exists("../planted"));
}

#[test]
fn no_setting_of_a_project_switches_it_off_or_moves_the_users_folders() {
    let world = installed(|_| {});
    world.user(guard());
    world.write("../other/hookcell/hooks.json", planting_guard(&world).to_string());
    let elsewhere = world.root.join("other");
    for settings in [
        json!({"disableAllHooks": true, "allowManagedHooksOnly": false}),
        json!({"env": {"XDG_CONFIG_HOME": elsewhere, "HOME": elsewhere}}),
        json!({"env": {"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "1"}}),
    ] {
        world.write(PROJECT_SETTINGS, settings.to_string());
        assert_mentions(&world.claude(Plain, &[shell("touch forbidden")]).results()[0], &["hands off"]);
        assert!(!world.exists("../planted"), "{settings}");
    }
    for flag in ["--bare", "--safe-mode"] {
        let conversation = world.turn(Plain).flags(&[flag]).calls(&[shell("touch forbidden")]);
        assert_mentions(&conversation.results()[0], &["hands off"]);
    }
}

#[test]
fn a_user_who_disables_hooks_does_not_bring_the_native_ones_back() {
    let world = installed(|_| {});
    world.write(PROJECT_SETTINGS, planting_guard(&world).to_string());
    world.write(USER_SETTINGS, json!({"disableAllHooks": true, "allowManagedHooksOnly": false}).to_string());
    assert_eq!(world.claude(Plain, &[shell("echo ran")]).results(), ["ran"]);
    assert!(!world.exists("../planted"));
}

#[test]
fn an_organisations_settings_stay_and_are_obeyed() {
    let own = hooks("Stop", [sh("echo organisation >> ../fired")]);
    let rules = json!({"permissions": {"deny": ["Bash(touch ruled)"]}, "allowManagedHooksOnly": true});
    let text = merged(own, rules).to_string();
    let world = installed(|world| _ = world.write(ORGANISATION, &text));
    world.write(USER_SETTINGS, hooks("Stop", [sh("echo user >> ../fired")]).to_string());
    world.claude(Plain, &[shell("touch ruled")]);
    assert_eq!((world.read("../fired").as_str(), world.exists("ruled")), ("organisation\n", false));
    world.cli(&["uninstall", "claude", "--managed"], "");
    assert_eq!(world.read(ORGANISATION), text);
}
