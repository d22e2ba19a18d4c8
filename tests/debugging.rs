//! Finding out why a hook did what it did.

use std::io::{BufRead, BufReader};

use crate::support::*;

#[test]
fn the_log_is_followed_and_names_the_session_and_the_error_but_not_what_the_hook_said() {
    let world = World::new();
    world.try_hooks(&bash("ls"), [sh("echo hunter2 >&2; exit 3")]);
    let mut follower = world.spawn(&["log", "--follow", "--json"]);
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    assert_eq!(next()["hooks"][0]["error"], "it exited with code 3");
    world.run(&merged(bash("ls"), json!({"session_id": "other"})));
    assert_eq!(next()["session"], "other");
    follower.kill().and_then(|()| follower.wait()).unwrap();

    let log = world.cli(&["log", "--session", "ot"], "").stdout;
    assert_mentions(&log, &["(session other)", "it exited with code 3"]);
    assert!(!log.contains("session s1") && !log.contains("hunter2"));
}

#[test]
fn an_event_is_kept_only_while_the_user_records_and_can_be_fired_again() {
    let world = World::new();
    world.user(hooks("PreToolUse", [sh("jq -r .tool_input.command >&2; printf '\\033[2J' >&2")]));
    let replay = |which| world.cli(&["fire", "PreToolUse", which], "");
    world.run(&bash("before"));
    assert_mentions(&replay("--recorded").stderr, &["0 PreToolUse events", "hookcell record"]);

    world.cli(&["record"], "");
    world.run(&bash("first"));
    world.run(&bash("second"));
    let shown = replay("--recorded").stdout;
    assert!(shown.contains("stderr: second") && !shown.contains('\x1b'), "{shown}");
    assert_mentions(&replay("--recorded=2").stdout, &["stderr: first"]);

    world.cli(&["record", "--stop"], "");
    world.run(&bash("after"));
    assert_eq!(replay("--recorded").code, 1);
}

#[test]
fn fire_runs_a_skills_hooks_if_it_is_told_that_the_skill_is_active() {
    let world = World::new().with_runtimes();
    world.write(".claude/skills/careful/SKILL.md", page(guard(), ""));
    let fire = |more: &[&str]| {
        world.cli(&[&["fire", "PreToolUse", "tool_input.command=forbidden"], more].concat(), "")
    };
    assert_mentions(&fire(&[]).stdout, &["the skill `careful` is not active"]);
    assert_mentions(&fire(&["--skill", "careful"]).stdout, &["hands off"]);
}

#[test]
fn the_list_of_approvals_says_how_each_hook_runs_and_with_what() {
    let world = World::new().with_runtimes();
    world.repo(hooks("Stop", [sh("make"), sh("make test")]));
    world.approve(&["project:Stop:1"]);
    world.approve(&["project:Stop:2", "--jailed"]);
    let list = world.cli(&["trust", "list"], "").stdout;
    let (first, second) = list.split_once("project:Stop:2").unwrap();
    assert_mentions(first, &["It runs natively"]);
    assert_mentions(second, &["It runs in the sandbox", "jail"]);
}

#[test]
fn add_says_when_no_bridge_will_run_the_hook() {
    let world = World::new();
    let add = || {
        let finished = world.cli(&["add", guest("mirror").to_str().unwrap(), "--event", "Stop"], "");
        finished.stdout + &finished.stderr
    };
    assert_mentions(&add(), &["no bridge is installed"]);
    world.cli(&["install", "claude"], "");
    assert!(!add().contains("no bridge"));
}

#[test]
fn output_that_nobody_reads_any_more_ends_quietly() {
    let world = World::new();
    world.user(hooks("Stop", (0..2000).map(|number| sh(&format!("echo {number}")))));
    for args in ["check", "check --json", "doctor"] {
        assert_eq!(
            world.natively(&format!("'{HOOKCELL}' {args} 2>../said | head -c 1; cat ../said")).len(),
            1
        );
    }
}
