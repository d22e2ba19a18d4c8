//! Finding the plugins that Claude Code loads, wherever it finds them.

use crate::configuration::install_plugins;
use crate::support::*;

fn plugin(world: &World, folder: &str, name: &str) {
    world.write(format!("{folder}/.claude-plugin/plugin.json"), json!({"name": name}).to_string());
    world.write(format!("{folder}/hooks/hooks.json"), hooks("Stop", [sh("echo own")]).to_string());
}

fn found(world: &World, args: &[&str], field: &str) -> Value {
    let stdout = world.cli(&[&["check", "--json"], args].concat(), "").stdout;
    column(&serde_json::from_str(&stdout).unwrap(), field)
}

#[test]
fn a_folder_among_the_skills_is_a_plugin_unless_it_is_switched_off() {
    let world = World::new().with_runtimes();
    plugin(&world, "../home/.claude/skills/a", "mine");
    plugin(&world, "../home/.claude/skills/b", "off");
    plugin(&world, ".claude/skills/c", "theirs");
    world.write(USER_SETTINGS, json!({"enabledPlugins": {"off@skills-dir": false}}).to_string());
    assert_eq!(
        found(&world, &[], "id"),
        json!(["plugin.mine@skills-dir:Stop:1", "plugin.theirs@skills-dir:Stop:1"])
    );
    assert_eq!(found(&world, &[], "mode"), json!(["native", "confined"]));
}

#[test]
fn a_named_folder_is_a_plugin_or_holds_some_and_the_manifest_gives_the_id() {
    let world = World::new();
    plugin(&world, "../several/x", "a");
    plugin(&world, "../several/y", "b");
    plugin(&world, "../one", "c");
    world.write("../packed.zip", "");
    assert_mentions(&world.cli(&["check", "--plugin-dir", "../packed.zip"], "").stdout, &["unpack it"]);
    let one = world.root.join("one");
    let ids = found(&world.with_env("CLAUDE_CODE_PLUGIN_DIRS", one), &["--plugin-dir", "../several"], "id");
    assert_eq!(ids, json!(["a", "b", "c"].map(|name| format!("plugin.{name}@inline:Stop:1"))));
}

#[test]
fn a_variable_moves_the_installed_ones() {
    let world = World::new();
    install_plugins(&world, &["a"], &hooks("Stop", [sh("true")]));
    world.write(USER_SETTINGS, json!({"enabledPlugins": {"a@shop": true}}).to_string());
    world.natively("mkdir ../moved; mv ../home/.claude/plugins/installed_plugins.json ../moved");
    let moved = world.root.join("moved");
    let world = world.with_env("CLAUDE_CODE_PLUGIN_CACHE_DIR", moved);
    assert_eq!(found(&world, &[], "id"), json!(["plugin.a@shop:Stop:1"]));
}

#[test]
fn one_in_a_marketplace_on_this_disk_runs_in_place_and_its_listing_replaces_its_hooks() {
    let world = World::new();
    install_plugins(&world, &["a"], &hooks("Stop", [sh("echo stale")]));
    plugin(&world, "../shop/a", "a");
    plugin(&world, "../shop/b", "b");
    let listed = merged(json!({"name": "b", "source": "./b"}), hooks("Stop", [sh("echo listed")]));
    let catalogue = json!({"plugins": [{"name": "a", "source": "./a"}, listed]});
    world.write("../shop/.claude-plugin/marketplace.json", catalogue.to_string());
    let shops = json!({"shop": {"source": {"source": "directory", "path": world.root.join("shop")}}});
    let settings =
        json!({"extraKnownMarketplaces": shops, "enabledPlugins": {"a@shop": true, "b@shop": true}});
    world.write(USER_SETTINGS, settings.to_string());
    assert_eq!(column(&world.run(&sample("Stop")), "stdout"), json!(["own\n", "listed\n"]));
}

#[test]
fn one_that_is_installed_for_a_project_loads_in_its_worktrees() {
    let mut world = World::new();
    plugin(&world, "../installed", "a");
    let install = json!({"scope": "project", "projectPath": world.project, "installPath": world.root.join("installed")});
    let registry = json!({"version": 2, "plugins": {"a@shop": [install]}});
    world.write("../home/.claude/plugins/installed_plugins.json", registry.to_string());
    world.write(PROJECT_SETTINGS, json!({"enabledPlugins": {"a@shop": true}}).to_string());
    world.commit();
    world.git("worktree add -q ../beside");
    world.project = world.root.join("beside");
    assert_eq!(found(&world, &[], "id"), json!(["plugin.a@shop:Stop:1"]));
}
