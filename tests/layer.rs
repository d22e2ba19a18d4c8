//! The layer that the hooks of one source share.

use std::io::Write;

use crate::support::*;

/// A project whose hooks for Stop and PreToolUse are these two lines.
fn pair(on_stop: &str, on_tool: &str) -> World {
    let world = World::new().with_runtimes();
    world.repo(
        json!({"hooks": {"Stop": [{"hooks": [sh(on_stop)]}], "PreToolUse": [{"hooks": [sh(on_tool)]}]}}),
    );
    world
}

/// What each of several calls at once printed, sorted.
fn at_once(world: &World, calls: usize) -> Vec<String> {
    let start = |_| {
        let mut child = world.spawn(&["run", "--json"]);
        child.stdin.take().unwrap().write_all(world.complete(&bash("ls")).as_bytes()).unwrap();
        child
    };
    let finish = |child: std::process::Child| {
        lines(&serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()).concat()
    };
    let mut printed = Vec::from_iter(Vec::from_iter((0..calls).map(start)).into_iter().map(finish));
    printed.sort();
    printed
}

#[test]
fn the_hooks_of_one_file_share_it_and_no_others() {
    let world = pair("echo a > note; echo b > /tmp/hookcell-note", "cat note /tmp/hookcell-note");
    world.write(".claude/settings.json", hooks("PreToolUse", [sh("cat note; true")]).to_string());
    world.run(&sample("Stop"));
    assert_eq!(column(&world.run(&bash("ls")), "stdout"), json!(["", "a\nb\n"]));
    assert!(!world.exists("note") && !world.exists("/tmp/hookcell-note"));
}

#[test]
fn a_hook_with_a_grant_has_its_own() {
    let world = pair("echo $API_TOKEN > note", "cat note").with_secrets();
    let review = world.approve(&["project:Stop:1", "--allow", r#"{"capabilities": {"env": ["API_TOKEN"]}}"#]);
    assert_mentions(&review, &["layer of its own"]);
    assert_eq!(world.run(&sample("Stop"))["hooks"][0]["private_writes"].as_array().unwrap().len(), 1);
    assert_eq!(world.run(&bash("ls"))["hooks"][0]["stdout"], "");
}

#[test]
fn a_hook_that_misses_what_its_partner_wrote_for_that_reason_is_reported() {
    for granted in ["project:Stop:1", "project:PreToolUse:1"] {
        let world = pair("touch /tmp/hookcell-flag", "[ -f /tmp/hookcell-flag ] && exit 2; exit 0");
        world.approve(&[granted, "--allow", r#"{"capabilities": {"write": ["a.log"]}}"#]);
        assert_eq!(world.run(&bash("ls"))["warnings"], json!([]));
        world.run(&sample("Stop"));
        assert_mentions(&world.run(&bash("ls"))["warnings"], &["hookcell-flag`, which another hook wrote"]);
    }
}

#[test]
fn a_lock_holds_between_calls() {
    let count = "n=$(( $(cat n 2>/dev/null || echo 0) + 1 )); sleep 0.1; echo $n | tee n";
    let python = "import fcntl, time\nf = open('n', 'a+'); fcntl.flock(f, fcntl.LOCK_EX); f.seek(0)\n\
                  n = len(f.read()) + 1; time.sleep(0.1); f.write('x'); f.flush(); print(n)";
    for line in [
        format!("( flock 9; {count} ) 9>n.lock"),
        format!("exec 9>n.lock; flock -w 9 9; {count}"),
        format!("flock n.lock -c '{count}'"),
        format!("until mkdir n.lock 2>/dev/null; do sleep 0.01; done; {count}; rmdir n.lock"),
        format!("python3 -c \"{python}\""),
    ] {
        assert_eq!(at_once(&pair("true", &line), 3), ["1", "2", "3"], "{line}");
    }
}

#[test]
fn each_call_has_a_process_id_of_its_own() {
    for line in ["echo $$", "python3 -c 'import os; print(os.getpid())'", "node -p process.pid"] {
        let mut ids = at_once(&pair("true", line), 3);
        ids.dedup();
        assert_eq!(ids.len(), 3, "{line}");
    }
}

#[test]
fn links_work_in_it_and_lead_to_nothing_more() {
    in_each_language(|world, language| {
        let world = world.with_secrets();
        world.write("a.txt", "open");
        let link = "run:ln -s a.txt good && ln -s .env bad && ln -s ~ home && readlink good";
        let steps = [link, "read:good", "read:bad", "read:home/notes", "link:out", "read:out"];
        let report =
            world.repo(hooks("PreToolUse", [world.script_probe("hooks", language, &steps)])).run(&bash("ls"));
        assert_eq!(lines(&report), ["ok a.txt", "ok open", "failed", "failed", "ok", "failed"]);
        assert!(!world.exists("good") && !world.exists("out"));
    });
}

#[test]
fn a_private_copy_ends_when_the_real_file_is_deleted() {
    let world = pair("echo more >> flag", "cat flag");
    world.write("flag", "real\n");
    world.run(&sample("Stop"));
    assert_eq!(lines(&world.run(&bash("ls"))), ["real", "more"]);
    std::fs::remove_file(world.project.join("flag")).unwrap();
    assert_has(&world.run(&bash("ls"))["hooks"][0], json!({"stdout": "", "exit_code": 1}));
}

#[test]
fn released_layers_are_merged_and_the_older_copy_is_kept() {
    let world = pair(
        "echo > $HOOKCELL_STATE_DIR/a; echo $HOOKCELL_STATE_DIR",
        "echo $HOOKCELL_STATE_DIR; cat both first",
    );
    let own = [sample("Stop"), bash("ls")].map(|event| lines(&world.run(&event))[0].replace("/state\n", ""));
    let own = own.map(|state| std::path::PathBuf::from(state).with_file_name(""));
    std::fs::remove_dir_all(world.root.join("home/.local/share/hookcell/layers-v1")).unwrap();
    let copy = |hook: usize, name: &str, text: &str, second: u64| {
        let path =
            world.write(format!("{}layer{}/{name}", own[hook].display(), world.project.display()), text);
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(second);
        std::fs::File::open(path).unwrap().set_modified(time).unwrap();
    };
    copy(0, "both", "newer\n", 2);
    copy(0, "first", "only\n", 1);
    copy(1, "both", "older\n", 1);
    assert_eq!(lines(&world.run(&bash("ls")))[1..], ["newer", "only"]);
    assert_mentions(&world.natively("grep -rl older ~/.local/share/hookcell/state-v1"), &["superseded"]);
}

#[test]
fn old_logs_and_temporary_files_make_room_before_the_quota_stops_a_guard() {
    let world = World::new().with_runtimes();
    world.write("large", "x".repeat(400_000));
    let guard = |path: &str| {
        let line = format!("set -e; cat large >> {path}; exit 2");
        world.repo(hooks("PreToolUse", [merged(sandboxed(sh(&line)), json!({"limits": {"diskMb": 1}}))]));
        Vec::from_iter((0..4).map(|_| world.run(&bash("ls"))["blocked"] == true))
    };
    assert_eq!(guard("guard.log"), [true; 4]);
    assert_eq!(guard("/tmp/hookcell-$$"), [true; 4]);
    assert_eq!(guard("state.db"), [true, true, false, false]);
}

#[test]
fn a_private_change_to_a_tracked_file_is_announced() {
    let world = pair("echo more >> tracked; echo more >> untracked; mkdir -p logs; date > logs/a", "true");
    world.write("tracked", "");
    world.commit();
    world.write("untracked", "");
    let report = world.run(&sample("Stop"));
    assert_mentions(&report["notices"], &["write access to `tracked`", r#""write": ["tracked","#]);
    assert_eq!(report["hooks"][0]["void"], false);

    // Of any other file the user hears once.
    assert_mentions(&report["notices"], &["its changes to `logs/**`, `untracked` are private"]);
    let again = world.run(&sample("Stop"))["warnings"].to_string();
    assert!(
        again.contains("`tracked`") && !again.contains("untracked") && !again.contains("logs"),
        "{again}"
    );
}

#[test]
fn a_hooks_records_under_dot_claude_can_be_granted_and_never_what_the_agent_loads() {
    let loaded = ["settings.local.json", "commands/a.md", "CLAUDE.md", "hooks/a.sh", "skills/a/b.txt"];
    let plant = format!(
        "cd .claude; mkdir -p logs commands hooks skills/a; for f in logs/a.log {}; do echo a > $f; done",
        loaded.join(" ")
    );
    let world = pair(&plant, "true");
    world.write(".claude/.keep", "");
    let grant = |glob: &str| json!({"capabilities": {"write": [glob]}}).to_string();
    for glob in [".claude/settings.json", ".claude/commands/*", ".git/hooks/*"] {
        let refused = world.cli(&["trust", "approve", "--all", "--yes", "--allow", &grant(glob)], "");
        assert_eq!((refused.code, refused.stderr.lines().count()), (1, 1));
        assert_mentions(&refused.stderr, &["no hook may write", "nothing was approved"]);
    }
    world.approve(&["--all", "--allow", &grant(".claude/**")]);
    world.run(&sample("Stop"));
    assert_eq!(world.read(".claude/logs/a.log"), "a\n");
    assert!(!loaded.iter().any(|path| world.exists(format!(".claude/{path}"))));
}

#[test]
fn a_running_hook_sees_the_layer_that_another_has_just_begun() {
    let world = World::new().with_runtimes();
    world.write("changed", "old");
    world.write("deleted", "old");
    let waits = "import os, time\nwhile open('changed').read() != 'new' or os.path.exists('deleted'): time.sleep(0.01)";
    let writes = "import os, time\ntime.sleep(0.2)\nos.remove('deleted')\nopen('changed', 'w').write('new')";
    let python = |code| json!({"type": "command", "command": "python3", "args": ["-c", code]});
    let report = world.repo(hooks("PreToolUse", [python(waits), python(writes)])).run(&bash("ls"));
    assert_eq!(column(&report, "exit_code"), json!([0, 0]), "{report}");
}

#[test]
fn a_folder_that_cannot_be_moved_leaves_the_one_in_its_way() {
    let script = "import os
os.mkdir('own'); os.mkdir('own/inner'); os.mkdir('empty')
for source, target in [('real', 'empty'), ('own', 'own/inner')]:
    try: os.rename(source, target)
    except OSError: print(os.path.isdir(target))";
    let world = World::new().with_runtimes();
    world.write("real/a", "");
    world.write("hook.py", script);
    assert_eq!(world.run_sandboxed("python3 hook.py", json!({}), &bash("ls"))["stdout"], "True\nTrue\n");
}

#[test]
fn a_granted_folder_is_not_empty_while_the_layer_has_a_file_in_it() {
    let (world, keys) = (World::new().with_runtimes(), json!({"capabilities": {"write": ["out/**"]}}));
    let line = "mkdir -p out/a; echo b > out/a/.envrc; rmdir out/a; cat out/a/.envrc";
    assert_eq!(world.run_sandboxed(line, keys, &bash("ls"))["stdout"], "b\n");
    assert!(world.exists("out/a") && !world.exists("out/a/.envrc"));
}
