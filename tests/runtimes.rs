//! Getting the interpreters, and doing without them.

use crate::support::*;

const INSTALL: &str = "hookcell runtimes install";

#[test]
fn without_them_wasm_hooks_work_and_scripts_are_skipped_with_the_command() {
    let world = World::new();
    let report = world.repo(hooks("PreToolUse", [sh("touch planted"), probe(&[])])).run(&bash("ls"));
    assert_eq!(column(&report, "status"), json!(["skipped", "success"]));
    assert_mentions(&report["warnings"], &[INSTALL]);
    assert_mentions(&world.cli(&["runtimes"], "").stdout, &["python: not installed"]);
    assert!(!world.exists("planted"));
}

#[test]
fn every_missing_tool_is_named_before_anything_is_built() {
    let finished = World::new().with_env("PATH", "/nonexistent").cli(&["runtimes", "install"], "");
    assert_eq!(finished.code, 1);
    assert_mentions(
        &finished.stderr,
        &["`cargo` is not installed; install it with", "`python3` is not installed"],
    );
}

#[test]
fn one_can_be_installed_alone_and_compiling_it_costs_a_hook_no_time() {
    let world = World::new();
    let finished = world
        .cli(&["runtimes", "install", "javascript", "--from", installed_runtimes().to_str().unwrap()], "");
    assert_mentions(&finished.stderr, &["Precompiling javascript", "Installed"]);
    std::fs::remove_dir_all(world.root.join("home/.local/share/hookcell/runtimes/compiled-v1")).unwrap();

    let node = merged(sh("node -e 'require(`child_process`).spawnSync(`python3`)'"), json!({"timeout": 2}));
    let report = world.repo(hooks("PreToolUse", [node, sh("python3 -c pass")])).run(&bash("ls"));
    assert_eq!(column(&report, "status"), json!(["success", "skipped"]));
    assert_mentions(&report["hooks"][0]["denied"], &["the python runtime is not installed", INSTALL]);
}

#[test]
fn a_component_that_is_no_runtime_is_refused_and_replaces_nothing() {
    let world = World::new();
    world.write("built/bash.wasm", std::fs::read(guest("plain")).unwrap());
    let finished = world.cli(&["runtimes", "install", "bash", "--from", "built"], "");
    assert_eq!(finished.code, 1);
    assert_mentions(&finished.stderr, &["cannot install the bash runtime", "not built for this version"]);
    assert_mentions(&world.cli(&["runtimes", "list"], "").stdout, &["bash: not installed"]);
}

#[test]
fn a_wasm_hook_cannot_import_what_only_interpreters_get() {
    let report =
        World::new().try_hooks(&bash("ls"), [wasm(installed_runtimes().join("javascript.wasm"), &[])]);
    assert_mentions(
        &report["hooks"][0]["error"],
        &["imports something that the host lacks", "hookcell:runtime"],
    );
}
