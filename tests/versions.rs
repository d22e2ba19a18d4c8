//! Approvals follow git: across branches, pulls and worktrees.

use crate::support::*;

const GRANT: [&str; 3] = ["--all", "--allow", r#"{"capabilities": {"env": ["API_TOKEN"]}}"#];

fn version(world: &World, name: &str) {
    world.write("hook.sh", format!("echo {name} $API_TOKEN\n"));
    world.commit();
}

fn repository() -> World {
    let world = World::new().with_runtimes().with_secrets();
    world.repo(hooks("PreToolUse", [sh("bash hook.sh")]));
    version(&world, "one");
    world
}

fn is_granted(world: &World) -> bool {
    lines(&world.run(&bash("ls")))[0].ends_with(SECRET)
}

#[test]
fn every_approved_version_holds_until_it_is_revoked() {
    let world = repository();
    world.approve(&GRANT);
    world.git("checkout -qb other");
    version(&world, "two");
    assert!(!is_granted(&world));
    assert_mentions(&world.cli(&["trust"], "").stdout, &["-echo one $API_TOKEN\n", "+echo two $API_TOKEN\n"]);
    world.approve(&GRANT);
    let on_each_branch = || {
        ["main", "other"].map(|branch| {
            world.git(&format!("checkout -q {branch}"));
            is_granted(&world)
        })
    };
    assert_eq!(on_each_branch(), [true; 2]);
    world.cli(&["trust", "revoke", "project:PreToolUse:1"], "");
    assert_eq!(on_each_branch(), [false; 2]);
}

#[test]
fn putting_a_hook_back_in_the_sandbox_holds_on_every_branch() {
    let world = repository();
    world.approve(&["--all"]);
    world.git("checkout -qb other");
    version(&world, "two");
    world.approve(&["--all", "--jailed"]);
    world.git("checkout -q main");
    assert_eq!(column(&world.run(&bash("ls")), "sandboxed"), json!([true]));
}

#[test]
fn worktrees_share_contained_approvals_and_their_revocation() {
    let mut world = repository();
    let main = world.project.clone();
    world.git("worktree add -q ../side");
    world.approve(&GRANT);
    world.project = world.root.join("side");
    assert!(is_granted(&world));
    assert_eq!(world.cli(&["trust", "revoke", "--all"], "").code, 0);
    assert!(!is_granted(&world));
    world.project = main;
    assert!(!is_granted(&world));
}

#[test]
fn a_native_approval_stays_with_its_folder() {
    let mut world = repository();
    world.approve(&["--all"]);
    world.git("worktree add -q ../side");
    world.project = world.root.join("side");
    assert_eq!(column(&world.run(&bash("ls")), "sandboxed"), json!([true]));
}

#[test]
fn a_folder_that_only_claims_to_be_a_worktree_shares_nothing() {
    let mut world = repository();
    world.approve(&GRANT);
    world.git("worktree add -q ../side");
    world.git("clone -q . ../stranger");
    let main = std::mem::replace(&mut world.project, world.root.join("stranger"));

    // It lists the approved folder as a worktree of its own.
    world.write(".git/worktrees/main/gitdir", format!("{}/.git\n", main.display()));
    assert!(!is_granted(&world));
    std::fs::remove_dir_all(world.project.join(".git")).unwrap();
    for claimed in [".git", ".git/worktrees/side"] {
        world.write(".git", format!("gitdir: {}/{claimed}\n", main.display()));
        assert!(!is_granted(&world), "{claimed}");
    }
}

#[test]
fn a_hook_that_is_switched_off_stays_off_when_it_is_edited_or_moved() {
    let world = World::new().with_runtimes();
    let ran = |lines: &[&str]| {
        let report =
            world.repo(hooks("PreToolUse", lines.iter().map(|line| strict(sh(line))))).run(&bash("ls"));
        assert_eq!((&report["blocked"], &report["warnings"]), (&json!(false), &json!([])));
        column(&report, "stdout")
    };
    assert_eq!(ran(&["echo a", "echo b"]), json!(["a\n", "b\n"]));
    assert_eq!(world.cli(&["trust", "disable", "project:PreToolUse:1"], "").code, 0);
    assert_eq!(ran(&["echo a", "echo b"]), json!(["", "b\n"]));
    assert_eq!(ran(&["echo b", "echo a"]), json!(["b\n", ""]));
    assert_eq!(ran(&["echo b", "echo edited"]), json!(["b\n", ""]));
    assert_eq!(ran(&["printf 'new\\n'", "echo a 1", "echo b"]), json!(["new\n", "", "b\n"]));
    assert_eq!(ran(&["echo b"]), json!(["b\n"]));
    assert_eq!(ran(&["echo a"]), json!([""]));

    assert_eq!(world.cli(&["trust", "enable", "project:PreToolUse:1"], "").code, 0);
    assert_eq!(ran(&["echo a"]), json!(["a\n"]));
    let unknown = world.cli(&["trust", "disable", "project:Stop:9"], "");
    assert_eq!((unknown.code, unknown.stderr.lines().count()), (1, 1));
}
