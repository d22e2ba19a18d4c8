//! One hook does not take another's place, time or room.

#[cfg(target_os = "linux")]
use std::io::Write;

use futures_util::future::join_all;
use hookcell::Status;

use crate::support::*;

/// Long enough that a test which waited for it would be noticed, and never waited for.
const ASLEEP: [&str; 2] = ["sleep", "600000"];

#[tokio::test(flavor = "multi_thread")]
async fn background_hooks_and_other_events_leave_a_guard_its_place() {
    let world = World::new();
    let sleepers = |fields: Value| {
        Vec::from_iter((0..8).map(|n| merged(probe(&[ASLEEP[0], ASLEEP[1], &n.to_string()]), fields.clone())))
    };
    let settings = |guard: &str| {
        let groups = |hooks| json!([{"hooks": hooks}]);
        json!({"hooks": {
            "Stop": groups(sleepers(json!({"timeout": 600}))),
            "Notification": groups(sleepers(json!({"async": true, "timeout": 600}))),
            "PreToolUse": groups(vec![probe(&["eprint", guard, "exit", "2"])]),
        }})
    };
    let host = world.user(settings("mine")).repo(settings("theirs")).host();
    host.check().await;
    let others =
        (0..20).flat_map(|_| ["Stop", "Notification"]).map(|name| host.dispatch(world.event(&sample(name))));
    let guard = async {
        tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        host.dispatch(world.event(&bash("ls"))).await
    };
    tokio::select! {
        _ = join_all(others) => panic!("the guard waited for them"),
        outcome = guard => assert_eq!(Vec::from_iter(outcome.hooks().iter().map(|hook| hook.status)), [Status::Blocking; 2]),
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_spinning_guest_moves_to_a_thread_that_gives_way() {
    let world = World::new();
    world.repo(hooks("Stop", [probe(&["spin"])]));
    let mut child = world.spawn(&["run"]);
    child.stdin.take().unwrap().write_all(world.complete(&sample("Stop")).as_bytes()).unwrap();
    let niceness = |name: &str| {
        let threads = std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().flatten();
        let mut stats = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("stat")).ok());
        stats.find_map(|stat| {
            stat.split_once(&format!("({name}) "))?.1.split(' ').nth(16)?.parse::<i32>().ok()
        })
    };
    eventually(|| niceness("hookcell-guest") > niceness("hookcell"));
    child.kill().and_then(|()| child.wait()).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn many_scripts_that_nest_do_not_wait_for_one_another() {
    let world = World::new().with_runtimes();
    world.write("../home/nest.js", "const depth = Number(process.argv[2]); if (depth) require('child_process').execFileSync('node', [process.argv[1], depth - 1]); else setTimeout(() => {}, 200)");
    let hook = merged(sandboxed(sh("node ~/nest.js 4")), json!({"timeout": 120}));
    let host = world.user(hooks("PreToolUse", [hook])).host();
    for outcome in join_all((0..64).map(|_| host.dispatch(world.event(&bash("ls"))))).await {
        assert_eq!((outcome.hooks()[0].exit_code, outcome.warnings()), (Some(0), &[][..]));
    }
}

#[test]
fn limits_on_a_repository_never_drop_an_approved_hook() {
    let world = World::new();
    let guard = json!({"matcher": "^Ba.h$", "hooks": [sh("exit 2")]});
    let approver = json!({"matcher": "^Re.d$", "hooks": [says(decides("allow"))]});
    world.write(
        ".claude/settings.local.json",
        json!({"hooks": {"PreToolUse": [guard, approver]}}).to_string(),
    );
    world.approve(&["--all"]);
    let slow =
        Vec::from_iter((0..300).map(|_| json!({"matcher": r"(?=\w\w)".repeat(32), "hooks": [sh("true")]})));
    world.write(".claude/settings.json", json!({"hooks": {"PreToolUse": slow}}).to_string());
    assert_eq!(world.run(&bash("ls"))["decision"], "deny");
    // Nor does being short of time make one answer for calls that it does not match.
    assert_eq!(
        ["Read", "Write"].map(|name| world.run(&tool(name, json!({})))["decision"].take()),
        ["allow", "none"]
    );
}

#[test]
fn a_hook_that_cannot_be_matched_in_time_runs() {
    let world = World::new();
    let group = json!({"matcher": "^(a|aa)+\\1$", "hooks": [probe(&["exit", "2"])]});
    let report =
        world.repo(json!({"hooks": {"PreToolUse": [group]}})).run(&tool(&("a".repeat(80) + "!"), json!({})));
    assert_eq!(report["decision"], "deny");

    let slow: String = (0..1500).map(|n| format!("cat > f{n} <<'EOF'\nhello\nEOF\n")).collect();
    let first = merged(probe(&[]), json!({"if": "Bash(npm publish *)"}));
    assert_eq!(
        world.repo(hooks("PreToolUse", [first, probe(&["exit", "2"])])).run(&bash(&slow))["decision"],
        "deny"
    );
}

#[test]
fn the_deadline_covers_compiling_the_interpreters() {
    let world = World::new();
    for file in ["python.wasm", "python.json"] {
        world.write(
            format!("../home/.local/share/hookcell/runtimes/{file}"),
            std::fs::read(installed_runtimes().join(file)).unwrap(),
        );
    }
    world.user(hooks("PreToolUse", [sh("exit 2")])).repo(hooks("PreToolUse", [sh("python3 -c pass")]));
    let report = world.run_with(&["--agent-timeout", "1"], &bash("ls"));
    assert_eq!(column(&report, "status"), json!(["blocking", "skipped"]));
}

#[tokio::test]
async fn background_results_share_the_room_for_text_and_the_users_come_first() {
    let world = World::new();
    let say = |text: String| {
        merged(wasm(guest("mirror"), &[]), json!({"async": true, "config": [{"AddContext": text}]}))
    };
    world.user(hooks("Notification", [say("mine".into())]));
    let host =
        world.repo(hooks("Notification", (0..70).map(|n| say(format!("{n}\n{}", "x".repeat(4000)))))).host();
    host.dispatch(world.event(&sample("Notification"))).await;
    host.background_idle().await;
    let outcome = host.dispatch(world.event(&sample("UserPromptSubmit"))).await;
    let context = Vec::from_iter(outcome.additional_context());
    assert_eq!((context[0], context.len()), ("mine", 4));
    assert!(context.concat().chars().count() <= 10_000);
    assert!(
        context[1..]
            .iter()
            .all(|text| text.matches("[untrusted hook").count() == 1 && text.contains("\n  x"))
    );
}
