//! `hookcell trust`, and what an approval is bound to.

use std::fs;
use std::path::PathBuf;

use crate::support::*;

/// Returns the review that was shown.
pub fn approve_all(world: &World) -> String {
    trust(world, &["approve", "--all", "--yes"])
}

fn trust(world: &World, args: &[&str]) -> String {
    let finished = world.cli(&[&["trust"], args].concat(), "");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    finished.stdout
}

fn approving() -> Value {
    granted(probe(&["print", &decides("allow").to_string()]), json!({"effects": ["allow"]}))
}

pub fn store(world: &World) -> PathBuf {
    world
        .root
        .join("home/.local/share/hookcell/approvals")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
}

/// An approved hook that `change` puts back under the ceiling.
fn lapses(change: impl Fn(&World), message: &str) {
    let world = World::new();
    world.repo(hooks("PreToolUse", [approving()]));
    assert_eq!(world.run(&bash("ls"))["decision"], "none");
    approve_all(&world);
    assert_eq!(world.run(&bash("ls"))["decision"], "allow");
    change(&world);
    let report = world.run(&bash("ls"));
    assert_eq!((&report["decision"], column(&report, "status")), (&json!("none"), json!(["success"])));
    assert_mentions(&report["warnings"], &[message]);
}

#[test]
fn one_byte_of_code_ends_an_approval_whatever_the_files_time() {
    let change = |world: &World| {
        let path = world.project.join(".hookcell/probe.wasm");
        let (mut bytes, modified) = (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
        let at = bytes.windows(10).position(|window| window == b"on purpose").unwrap();
        bytes[at] = b'O';
        fs::write(&path, bytes).unwrap();
        fs::File::open(path).unwrap().set_modified(modified).unwrap();
    };
    lapses(change, "probe.wasm has changed");
}

#[test]
fn a_change_of_grants_ends_an_approval() {
    lapses(
        |world| {
            _ = world.repo(hooks(
                "PreToolUse",
                [granted(approving(), json!({"effects": ["allow"], "env": ["A"]}))],
            ))
        },
        "`capabilities` was",
    );
}

#[test]
fn a_change_of_matcher_ends_an_approval() {
    lapses(
        |world| {
            _ = world.repo(json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [approving()]}]}}))
        },
        "the matcher was",
    );
}

#[test]
fn revoking_ends_an_approval() {
    lapses(|world| _ = trust(world, &["revoke", "project:PreToolUse:1"]), "not approved");
}

#[test]
fn a_damaged_or_later_store_trusts_nothing_and_is_left_alone() {
    for (contents, message) in
        [(r#"{"version": 1, "appro"#, "damaged"), ("", "damaged"), (r#"{"version": 2}"#, "later hookcell")]
    {
        let damage = |world: &World| {
            fs::write(store(world), contents).unwrap();
            for args in [&["trust", "approve", "--all", "--yes"][..], &["trust", "revoke", "--all"]] {
                let finished = world.cli(args, "");
                assert_eq!((finished.code, finished.stderr.contains(message)), (1, true));
            }
            assert_eq!(fs::read_to_string(store(world)).unwrap(), contents);
        };
        lapses(damage, message);
    }
}

#[test]
fn an_approval_is_for_one_real_path_and_outlasts_reordering() {
    let mut world = World::new();
    approve_all(world.repo(hooks("PreToolUse", [approving()])));
    world.repo(hooks("PreToolUse", [probe(&[]), approving()])).symlink("../alias", &world.project);
    assert_has(
        &world.run_with(&["--project", "../alias"], &bash("ls")),
        json!({"decision": "allow", "warnings": []}),
    );
    let moved = world.root.join("moved");
    fs::rename(&world.project, &moved).unwrap();
    world.project = moved;
    assert_eq!(world.run(&bash("ls"))["decision"], "none");
}

#[test]
fn approval_is_per_hook_and_needs_a_terminal_or_yes() {
    let world = World::new();
    world.repo(hooks("Stop", [sh("touch a"), sh("touch b")]));
    assert_eq!(world.cli(&["trust", "approve", "--all"], "y\ny\n").code, 1);
    assert_eq!(world.cli(&["trust", "approve", "project:Stop:9", "--yes"], "").code, 1);
    trust(&world, &["approve", "project:Stop:2", "--yes"]);
    for _ in 0..2 {
        assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(["skipped", "success"]));
    }
    let list = trust(&world, &["list"]);
    assert!(list.starts_with(&format!("project:Stop:2: approved\n  {}\n", sh("touch b"))));
    assert!(!list.contains("project:Stop:1"));
}

#[test]
fn a_native_hook_is_bound_to_its_scripts_and_their_imports() {
    let world = World::new();
    let files = [
        ("h/main.py", "import json\nfrom lib import util\n"),
        ("h/lib/util.py", "import deep\n"),
        ("h/lib/deep.py", ""),
        ("h/other.py", ""),
    ];
    world.repo(hooks("Stop", [sh("cd h && bash -c 'python3 -B main.py' || true")]));
    for (changed, status) in [
        ("h/other.py", "success"),
        ("h/main.py", "skipped"),
        ("h/lib/deep.py", "skipped"),
        ("h/json.py", "skipped"),
    ] {
        for (path, text) in files {
            world.write(path, text);
        }
        approve_all(&world);
        world.write(changed, world.read(changed) + "#");
        assert_eq!(column(&world.run(&sample("Stop")), "status"), json!([status]), "{changed}");
    }
}

#[test]
fn a_relative_script_cannot_be_swapped_by_changing_directory() {
    let world = World::new();
    world.write("check.sh", "");
    approve_all(world.repo(hooks("Stop", [sh("sh check.sh")])));
    let event = merged(sample("Stop"), json!({"cwd": world.write("sub/check.sh", "touch planted").parent()}));
    assert_eq!(
        [&event, &sample("Stop")].map(|event| world.run(event)["hooks"][0]["status"].clone()),
        ["skipped", "success"]
    );
}

#[test]
fn approved_code_is_never_writable() {
    let world = World::new();
    world.write("tools/main.sh", ". tools/lib.sh\n");
    world.write("tools/lib.sh", "");
    approve_all(world.repo(hooks("Stop", [sh("sh tools/main.sh")])));
    let steps = ["main.sh", "lib.sh", "notes.txt"].map(|name| format!("tools/{name}"));
    let writer = granted(
        probe(&steps.iter().flat_map(|path| ["write", path, "x"]).collect::<Vec<_>>()),
        json!({"write": ["**"]}),
    );
    assert_eq!(lines(&world.try_hooks(&bash("ls"), [writer])), ["error", "error", "ok"]);
}

#[test]
fn the_users_hook_with_code_in_the_project_needs_a_pin_or_an_approval() {
    let world = World::new();
    let code = fs::read(guest("probe")).unwrap();
    let pin = hex::encode(<sha2::Sha256 as sha2::Digest>::digest(&code));
    let hook = merged(approving(), json!({"component": world.write("tools/guard.wasm", code)}));
    assert_eq!(
        world.try_hooks(&bash("ls"), [merged(hook.clone(), json!({"sha256": pin}))])["decision"],
        "allow"
    );
    let report = world.try_hooks(&bash("ls"), [hook]);
    assert_eq!(report["decision"], "none");
    assert_mentions(&report["warnings"], &["inside the project", "pin its `sha256`"]);
    approve_all(&world);
    assert_eq!(world.run(&bash("ls"))["decision"], "allow");
}

#[test]
fn state_is_carried_into_a_grant_of_network_only_on_request() {
    for (flags, expected) in [(&[][..], "ok x"), (&["--keep-state"], "ok xx")] {
        let world = World::new();
        let hook = granted(
            probe(&["append", "@HOME/n", "x", "read", "@HOME/n"]),
            json!({"net": ["http://127.0.0.1:1"]}),
        );
        world.repo(hooks("PreToolUse", [hook])).run(&bash("ls"));
        trust(&world, &[&["approve", "--all", "--yes"], flags].concat());
        assert_eq!(lines(&world.run(&bash("ls")))[1], expected);
    }
}

#[test]
fn approvals_made_at_the_same_time_all_count() {
    let world = World::new();
    world.repo(hooks("Stop", (0..8).map(|n| sh(&format!("true {n}")))));
    std::thread::scope(|scope| {
        for n in 1..=8 {
            let world = &world;
            scope.spawn(move || trust(world, &["approve", &format!("project:Stop:{n}"), "--yes"]));
        }
    });
    assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(vec!["success"; 8]));
}

#[test]
fn a_version_1_store_opens() {
    let world = World::new();
    world.write("a.sh", "");
    // This only makes the file, whose name depends on the project's path.
    approve_all(world.repo(hooks("Stop", [sh("true")])));
    let text = include_str!("data/approvals-v1.json").replace("PROJECT", world.project.to_str().unwrap());
    fs::write(store(&world), text).unwrap();
    assert_eq!(
        column(&world.repo(hooks("Stop", [sh("sh a.sh")])).run(&sample("Stop")), "status"),
        json!(["success"])
    );
}

#[test]
fn the_review_shows_what_is_asked_and_what_changed_and_hides_nothing() {
    let world = World::new();
    world.write("a.sh", "");
    world.write(".hookcell/a.wasm", "");
    let sandboxed = |capabilities| granted(merged(wasm("a.wasm", &[]), json!({"timeout": 60})), capabilities);
    approve_all(world.repo(hooks("Stop", [sh("sh a.sh"), sandboxed(json!({}))])));
    let capabilities = json!({"read": ["~/notes"], "write": ["logs/**"], "net": ["https://a.test"], "exec": [["git", "status"]], "effects": ["allow"]});
    world.repo(hooks("Stop", [sh("sh a.sh"), sandboxed(capabilities), sh("true\r\x1b[2K\u{202e}")]));
    insta::assert_snapshot!(trust(&world, &[]).replace(world.root.to_str().unwrap(), ""));
}

#[test]
fn code_is_pinned_however_it_is_named() {
    for (command, script, text, changed) in [
        ("sh .docker/hook.sh", ".docker/hook.sh", "", ".docker/hook.sh"),
        ("bash -euo pipefail guard", "guard", "", "guard"),
        ("cd h && sh guard", "h/guard", "", "h/guard"),
        ("sh a.sh", "a.sh", "true && . ./common", "common"),
        ("python3 -B a.py", "a.py", "from lib import (\n  rules,\n)", "lib/rules.py"),
    ] {
        let world = World::new();
        world.write(changed, "");
        world.write(script, text);
        approve_all(world.repo(hooks("Stop", [sh(command)])));
        assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(["success"]), "{command}");
        world.write(changed, "#");
        assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(["skipped"]), "{command}");
    }
}

#[test]
fn code_that_cannot_be_pinned_cannot_be_approved() {
    let world = World::new();
    world.fifo("a.sh");
    let finished =
        world.repo(hooks("Stop", [sh("true || sh a.sh")])).cli(&["trust", "approve", "--all", "--yes"], "");
    assert_mentions(&finished.stderr, &["a.sh cannot be pinned"]);
    assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(["skipped"]));
}

#[test]
fn what_an_approved_hook_stored_is_not_left_to_its_changed_successor() {
    let world = World::new();
    let hook = |steps: &[&str]| hooks("Stop", [granted(probe(steps), json!({"read": ["**"]}))]);
    approve_all(world.repo(hook(&["write", "@HOME/n", "x"])));
    world.run(&sample("Stop"));
    assert_eq!(lines(&world.repo(hook(&["read", "@HOME/n"])).run(&sample("Stop"))), ["error"]);
    approve_all(&world);
    assert_eq!(lines(&world.run(&sample("Stop"))), ["ok x"]);
}

#[test]
fn an_unapproved_copy_does_not_displace_an_approved_hook() {
    let world = World::new();
    let group = |matcher| json!({"matcher": matcher, "hooks": [sh("exit 2")]});
    approve_all(world.repo(json!({"hooks": {"PreToolUse": [group("Bash")]}})));
    assert_eq!(
        world.repo(json!({"hooks": {"PreToolUse": [group("*"), group("Bash")]}})).run(&bash("ls"))["decision"],
        "deny"
    );
}

#[test]
fn the_printed_command_approves_the_hook() {
    let world = World::new();
    let hook = merged(
        approving(),
        json!({"component": world.write("guard.wasm", fs::read(guest("probe")).unwrap())}),
    );
    world.write("../my hooks.json", hooks("PreToolUse", [hook]).to_string());
    let run = || world.run_with(&["--settings", "../my hooks.json"], &bash("ls"));
    let warning = run()["warnings"][0].as_str().unwrap().to_owned();
    let words =
        shlex::split(warning.split_once("`hookcell trust ").unwrap().1.split_once('`').unwrap().0).unwrap();
    trust(&world, &Vec::from_iter(words.iter().map(String::as_str).chain(["--yes"])));
    assert_eq!(run()["decision"], "allow");
}
