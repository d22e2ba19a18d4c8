//! Scopes, plugins, switches, repeats and reloading.

use std::time::Duration;

use hookcell::Trust;

use crate::support::*;

const MANAGED: &str = "../managed/managed-settings.json";
const USER: &str = "../home/.claude/settings.json";
const PROJECT: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";

fn echoing(word: &str) -> Value {
    hooks("SessionStart", [sh(&format!("echo {word}"))])
}

fn put(world: &World, path: &str, settings: Value) {
    world.write(path, format!("{settings:#}"));
}

fn heard(world: &World) -> Value {
    world.run_with(&["--trust"], &sample("SessionStart"))["additional_context"].clone()
}

/// Installs plugins as Claude Code does, each with these hooks.
pub fn install_plugins(world: &World, names: &[&str], settings: &Value) {
    let install = |name: &&str| {
        let file = world
            .write(format!("../home/.claude/plugins/cache/{name}/hooks/hooks.json"), settings.to_string());
        (format!("{name}@shop"), json!([{"scope": "user", "installPath": file.ancestors().nth(2)}]))
    };
    put(
        world,
        "../home/.claude/plugins/installed_plugins.json",
        json!({"version": 2, "plugins": Value::from_iter(names.iter().map(install))}),
    );
}

#[test]
fn hooks_accumulate_over_every_scope() {
    let world = World::new();
    let drop_ins = ["../managed/managed-settings.d/b.json", "../managed/managed-settings.d/a.json"];
    let files = [
        MANAGED,
        drop_ins[1],
        drop_ins[0],
        USER,
        "../home/.config/hookcell/hooks.json",
        PROJECT,
        ".hookcell/hooks.json",
        LOCAL,
        "../extra.json",
    ];
    files.iter().enumerate().for_each(|(index, file)| put(&world, file, echoing(&index.to_string())));
    put(&world, "../plugin/hooks/hooks.json", echoing("9"));
    let report = world.run_with(
        &["--trust", "--settings", "../extra.json", "--plugin-dir", "../plugin"],
        &sample("SessionStart"),
    );
    assert_eq!(report["additional_context"], Value::from_iter((0..10).map(|index| index.to_string())));
    assert_eq!(
        column(&report, "scope"),
        json!([
            "managed", "managed", "managed", "user", "user", "project", "project", "local", "settings",
            "plugin"
        ])
    );
}

#[test]
fn disable_all_hooks_goes_by_precedence_and_spares_managed_hooks() {
    let world = World::new();
    let disable = |value| json!({"disableAllHooks": value});
    put(&world, MANAGED, echoing("managed"));
    put(&world, USER, merged(echoing("user"), disable(true)));
    assert_eq!(heard(&world), json!(["managed"]));
    put(&world, PROJECT, disable(false));
    assert_eq!(heard(&world), json!(["managed", "user"]));
    put(&world, LOCAL, disable(true));
    assert_eq!(heard(&world), json!(["managed"]));
    put(&world, LOCAL, disable(false));
    put(&world, MANAGED, merged(echoing("managed"), disable(true)));
    assert_eq!(heard(&world), json!([]));
}

#[test]
fn allow_managed_hooks_only_is_for_managed_settings_and_keeps_their_plugins() {
    let world = World::new();
    install_plugins(&world, &["a", "b"], &echoing("$(basename \"$CLAUDE_PLUGIN_ROOT\")"));
    put(
        &world,
        USER,
        merged(echoing("user"), json!({"allowManagedHooksOnly": true, "enabledPlugins": {"a@shop": true}})),
    );
    assert_eq!(heard(&world), json!(["user", "a"]));
    put(&world, MANAGED, json!({"allowManagedHooksOnly": true, "enabledPlugins": {"b@shop": true}}));
    assert_eq!(heard(&world), json!(["b"]));
}

#[test]
fn a_repeated_handler_runs_once_but_each_plugins_copy_runs() {
    let world = World::new();
    let settings = echoing("\"x${CLAUDE_PLUGIN_ROOT##*/}\"");
    install_plugins(&world, &["a", "b", "off"], &settings);
    put(
        &world,
        USER,
        merged(
            settings.clone(),
            json!({"enabledPlugins": {"a@shop": true, "b@shop": true, "off@shop": true}}),
        ),
    );
    put(&world, PROJECT, merged(settings, json!({"enabledPlugins": {"off@shop": false}})));
    assert_eq!(heard(&world), json!(["x", "xa", "xb"]));
}

#[test]
fn a_plugin_has_its_folders_options_and_manifest() {
    let world = World::new();
    install_plugins(
        &world,
        &["a"],
        &echoing("\"$CLAUDE_PLUGIN_OPTION_API_URL\" $(cd \"$CLAUDE_PLUGIN_DATA\" && basename \"$PWD\")"),
    );
    let spawned = json!({"type": "command", "command": "echo", "args": ["${user_config.api_url}"]});
    put(
        &world,
        "../home/.claude/plugins/cache/a/more.json",
        hooks("SessionStart", [spawned, sh("echo ${user_config.api_url}")]),
    );
    put(
        &world,
        "../home/.claude/plugins/cache/a/.claude-plugin/plugin.json",
        json!({"hooks": ["./hooks/hooks.json", "./more.json", echoing("inline")]}),
    );
    put(
        &world,
        USER,
        json!({"enabledPlugins": {"a@shop": true, "gone@shop": true}, "pluginConfigs": {"a@shop": {"options": {"api_url": "$(id)"}}}}),
    );
    let report = world.run(&sample("SessionStart"));
    assert_eq!(report["additional_context"], json!(["inline", "$(id) a-shop", "$(id)"]));
    assert_mentions(&report["warnings"], &["not expanded in a shell command", "gone@shop", "not installed"]);
}

#[test]
fn a_bad_entry_is_located_and_takes_no_other_with_it() {
    let world = World::new();
    let text = r#"{"hooks": {"Stopp": [], "PreToolUse": [
        {"matcher": ["Bash"], "hooks": [{"type": "command", "command": "true"}]},
        {"type": "command", "command": "true"},
        {"hooks": [
            {"type": "comand"},
            {"type": "command", "command": "true",
             "timeout": "5"},
            {"type": "wasm", "component": "a", "capabilities": {"effects": ["all"]}},
            {"type": "command", "command": "exit 2"}]}]}, "disableAllHooks": 1}"#;
    world.write(USER, text.replace('\n', "\r\n"));
    let report = world.run(&bash("ls"));
    assert_eq!((&report["decision"], report["warnings"].as_array().unwrap().len()), (&json!("deny"), 7));
    let places = [
        ":1: hooks.Stopp:",
        ":2: hooks.PreToolUse[0].matcher:",
        ":3: hooks.PreToolUse[1]:",
        ":5: hooks.PreToolUse[2].hooks[0].type:",
        ":7: hooks.PreToolUse[2].hooks[1].timeout:",
        ":8: hooks.PreToolUse[2].hooks[2].capabilities.effects[0]:",
        ":9: disableAllHooks:",
    ];
    assert_mentions(&report["warnings"], &places);
}

#[test]
fn a_managed_rewrite_beats_a_later_one() {
    let world = World::new();
    let rewriting = |command| {
        hooks("PreToolUse", [says(specific("PreToolUse", json!({"updatedInput": {"command": command}})))])
    };
    put(&world, MANAGED, rewriting("managed"));
    assert_eq!(
        world.user(rewriting("user")).run(&bash("ls"))["updated_input"],
        json!({"command": "managed"})
    );
}

#[tokio::test]
async fn a_long_lived_host_follows_its_files_and_code() {
    let world = World::new();
    let [live, fixed] = [Some(Duration::ZERO), None]
        .map(|interval| world.builder(Trust::Untrusted).live_reload(interval).build().unwrap());
    let blocked = async |host: &hookcell::Host| host.dispatch(world.event(&bash("ls"))).await.is_blocked();
    let guard = |ending| crate::guests_and_exits::module(&world, "guard", "", ending);

    world.user(hooks("PreToolUse", [guard("(call $exit (i32.const 2))")]));
    assert_eq!((blocked(&live).await, blocked(&fixed).await), (true, false));
    fixed.reload();
    assert!(blocked(&fixed).await);
    guard("");
    assert_eq!((blocked(&live).await, blocked(&fixed).await), (false, true));
}
