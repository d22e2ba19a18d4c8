//! Getting the interpreters, and doing without them.

use std::fs;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;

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
    fs::remove_dir_all(world.root.join("home/.local/share/hookcell/runtimes/compiled-v1")).unwrap();

    let node = merged(sh("node -e 'require(`child_process`).spawnSync(`python3`)'"), json!({"timeout": 2}));
    let report = world.repo(hooks("PreToolUse", [node, sh("python3 -c pass")])).run(&bash("ls"));
    assert_eq!(column(&report, "status"), json!(["success", "skipped"]));
    assert_mentions(&report["hooks"][0]["denied"], &["the python runtime is not installed", INSTALL]);
}

/// How many runtimes have compiled code in the user's own folder.
fn compiled(world: &World) -> usize {
    let folder = world.root.join("home/.local/share/hookcell/runtimes/compiled-v1");
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "cwasm")).count()
}

#[test]
fn only_what_a_hook_needs_is_compiled() {
    let world = World::new();
    for name in ["bash", "python", "javascript"]
        .iter()
        .flat_map(|name| ["wasm", "json"].map(|end| format!("{name}.{end}")))
    {
        world.write(
            format!("../home/.local/share/hookcell/runtimes/{name}"),
            fs::read(installed_runtimes().join(name)).unwrap(),
        );
    }
    let report =
        world.repo(hooks("PreToolUse", [merged(sh("node -e 1"), json!({"timeout": 2}))])).run(&bash("ls"));
    assert_eq!((column(&report, "status"), compiled(&world)), (json!(["success"]), 1));
}

#[test]
fn a_packages_code_is_used_only_while_it_is_whole_and_the_installers_and_no_hook_can_write_there() {
    let world = World::new().with_runtimes();
    assert_eq!(world.cli(&["runtimes", "bundle", "venv/share/hookcell/runtimes", "javascript"], "").code, 0);
    let program = world.write("venv/bin/hookcell", "");
    // A file that this process had open for writing might still be busy.
    assert!(world.command("install").arg(HOOKCELL).arg(&program).status().unwrap().success());
    let code = world.project.join("venv/share/hookcell/runtimes/javascript.cwasm");
    let line = "node -e 'fs.appendFileSync(`venv/share/hookcell/runtimes/javascript.cwasm`, `x`)'";
    world.user(hooks("PreToolUse", [granted(sandboxed(sh(line)), json!({"read": ["**"], "write": ["**"]}))]));
    let compiles = || {
        let (data, size) =
            (world.root.join("home/.local/share/hookcell/runtimes"), code.metadata().unwrap().len());
        fs::remove_dir_all(data).unwrap();
        let output =
            world.command(program.to_str().unwrap()).args(["fire", "PreToolUse", "--json"]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (report["hooks"][0]["exit_code"].is_number(), code.metadata().unwrap().len()),
            (true, size),
            "{report}"
        );
        compiled(&world) == 1
    };
    let set_mode = |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    code.ancestors().take(4).for_each(|path| set_mode(path, 0o755));
    assert!(!compiles());
    set_mode(code.parent().unwrap(), 0o777);
    assert!(compiles());
    set_mode(code.parent().unwrap(), 0o755);
    fs::File::options().write(true).open(&code).unwrap().write_all_at(b"damage", 100_000).unwrap();
    assert!(compiles());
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
