//! `doctor`.

use crate::support::*;

fn world() -> World {
    World::new().with_runtimes().with_env("PATH", toolchain_path())
}

fn doctor(world: &World) -> (i32, Value) {
    let finished = world.cli(&["doctor", "--json"], "");
    (finished.code, serde_json::from_str(&finished.stdout).unwrap())
}

#[track_caller]
fn assert_problem(world: &World, parts: &[&str]) {
    let (code, findings) = doctor(world);
    assert_mentions(&findings["problems"], parts);
    assert_eq!(code, 1);
    assert_mentions(&world.cli(&["doctor"], "").stdout, parts);
}

#[test]
fn it_says_who_runs_each_hook_and_what_the_machine_has() {
    let world = world();
    world.write(USER_SETTINGS, hooks("Stop", [sh("true")]).to_string());
    world.user(hooks("Stop", [json!({"type": "prompt", "prompt": "Done?"})]));
    world.write(PROJECT_SETTINGS, merged(guard(), json!({"env": {"A": "1"}})).to_string());
    world.cli(&["install", "claude"], "");
    let (code, findings) = doctor(&world);
    assert_has(
        &findings,
        json!({"agent": "2.1.358", "bridge": "installed", "jail": "works", "problems": []}),
    );
    let ways = |hook: &Value| json!([hook["id"], hook["wrapped"]["by"], hook["plain"]["by"]]);
    assert_eq!(
        Value::from_iter(findings["hooks"].as_array().unwrap().iter().map(ways)),
        json!([
            ["user:Stop:1", "agent", "agent"],
            ["user:Stop:2", "hookcell", "hookcell"],
            ["project:PreToolUse:1", "hookcell", "agent"],
        ])
    );
    assert_mentions(
        &findings["notes"],
        &["a plain `claude` runs the repository's hooks natively", "setting:env"],
    );
    assert_mentions(&findings["model"], &["Claude Code"]);
    assert_eq!(code, 0);
}

#[test]
fn a_hook_that_nothing_calls_is_a_problem() {
    let world = world();
    world.user(guard());
    assert_problem(&world, &["runs only under `hookcell wrap`", "hookcell install claude"]);
    world.natively(&format!("cp '{HOOKCELL}' ..; ../hookcell install claude; rm ../hookcell"));
    assert_problem(&world, &["which is gone"]);
    world.cli(&["install", "claude"], "");
    assert_eq!(doctor(&world).0, 0);
    assert_problem(&world.with_env("CLAUDE_CODE_SIMPLE", "1"), &["the agent runs no hooks"]);
}

#[test]
fn a_hook_that_only_seems_contained_or_active_is_a_problem() {
    for (path, settings, said) in [
        (USER_SETTINGS, hooks("Stop", [sandboxed(sh("true"))]), "the agent runs it natively"),
        (PROJECT_SETTINGS, hooks("Stop", [json!({"type": "prompt", "prompt": "?"})]), "nothing runs it"),
        (PROJECT_SETTINGS, hooks("Stop", [json!({"type": "comand"})]), "comand"),
    ] {
        let world = world();
        world.write(path, settings.to_string());
        assert_problem(&world, &[said]);
    }
}

#[test]
fn a_project_that_switches_the_users_hooks_off_is_a_problem() {
    let world = world();
    world.user(guard()).cli(&["install", "claude"], "");
    world.write(PROJECT_SETTINGS, json!({"disableAllHooks": true}).to_string());
    assert_problem(&world, &["`disableAllHooks` switches it off in a plain `claude`"]);
}

#[test]
fn a_missing_interpreter_is_a_problem() {
    let world = World::new();
    world.write(PROJECT_SETTINGS, guard().to_string());
    assert_problem(&world, &["hookcell runtimes install"]);
}

#[test]
fn a_hook_that_the_user_switched_off_is_none() {
    let world = world();
    world.write(PROJECT_SETTINGS, guard().to_string());
    world.cli(&["trust", "disable", "project:PreToolUse:1"], "");
    assert_eq!(doctor(&world).0, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_hook_with_a_jail_that_cannot_be_had_is_a_problem() {
    let world = world();
    world.user(json!({"autoJail": true})).repo(hooks("Stop", [sh("make test")]));
    without(nix::libc::SYS_unshare, nix::errno::Errno::EPERM, || {
        assert_mentions(&doctor(&world).1["jail"], &["without user namespaces"]);
    });
    without(nix::libc::SYS_landlock_create_ruleset, nix::errno::Errno::ENOSYS, || {
        assert_problem(&world, &["has the jail, and there is none"]);
    });
}
