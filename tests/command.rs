//! Native `command` hooks, and the hygiene of their processes.

use std::io::Write;

use crate::support::*;

fn stdout(world: &World, event: &Value, hook: Value) -> String {
    world.try_hooks(event, [hook])["hooks"][0]["stdout"].as_str().unwrap().trim().to_owned()
}

#[test]
fn the_project_path_never_becomes_code() {
    for name in ["two words", "a$(touch x)'\""] {
        let world = World::named(name);
        world.script("g.sh", "#!/bin/sh\nexit 2\n");
        let spawned = json!({"type": "command", "command": "${CLAUDE_PROJECT_DIR}/g.sh", "args": []});
        let report = world.try_hooks(
            &bash("ls"),
            [sh("\"$CLAUDE_PROJECT_DIR\"/g.sh"), spawned, sh("${CLAUDE_PROJECT_DIR}/g.sh")],
        );
        assert_eq!(column(&report, "exit_code"), json!([2, 2, 127]));
        assert_mentions(&report["warnings"], &["unquoted", "quote it"]);
        assert!(!world.exists("x"));
    }
}

#[test]
fn args_are_passed_as_they_are() {
    let hook = json!({"type": "command", "command": "printf", "args": ["%s|", "a b", "$HOME", "*", "${OTHER}"], "shell": "powershell"});
    assert_eq!(stdout(&World::new(), &bash("ls"), hook), "a b|$HOME|*|${OTHER}|");
}

#[test]
fn shell_picks_bash_or_powershell() {
    let world = World::new();
    assert_eq!(
        stdout(&world, &bash("ls"), merged(sh("a=(x y); echo ${a[1]}"), json!({"shell": "bash"}))),
        "y"
    );
    let folder = world.script("bin/pwsh", "#!/bin/sh\necho \"$@\"\n").with_file_name("");
    let hook = merged(sh("Get-Date"), json!({"shell": "powershell"}));
    assert_eq!(
        stdout(&world.with_env("PATH", folder), &bash("ls"), hook),
        "-NoProfile -NonInteractive -Command Get-Date"
    );
}

#[test]
fn start_up_files_are_not_read() {
    let world = World::new();
    for name in [".profile", ".bashrc", ".bash_profile"] {
        world.write(format!("../home/{name}"), "echo hi");
    }
    assert_eq!(stdout(&world, &bash("ls"), merged(sh("echo only"), json!({"shell": "bash"}))), "only");
}

#[test]
fn the_environment_is_inherited_less_what_is_not_the_hooks() {
    let world = World::new()
        .with_env("KEPT", "1")
        .with_env("OTEL_EXPORTER_OTLP_HEADERS", "2")
        .with_env("CLAUDE_PLUGIN_ROOT", "3")
        .with_env("CLAUDE_ENV_FILE", "4");
    let hook =
        sh("echo $KEPT $OTEL_EXPORTER_OTLP_HEADERS $CLAUDE_PLUGIN_ROOT $CLAUDE_ENV_FILE $CLAUDE_EFFORT");
    assert_eq!(stdout(&world, &merged(bash("ls"), json!({"effort": {"level": "high"}})), hook), "1 high");
}

#[test]
fn exports_reach_the_agents_file_in_configuration_order() {
    let world = World::new();
    let file = world.write("../agent-env", "export BEFORE=1\n");
    let export =
        |delay, name| sh(&format!("sleep {delay}; printf 'export {name}=1' >> \"$CLAUDE_ENV_FILE\""));
    let world = world.with_env("CLAUDE_ENV_FILE", file);
    world.user(hooks("SessionStart", [export(0.1, "A"), export(0.0, "B")])).answer(&sample("SessionStart"));
    assert_eq!(world.read("../agent-env"), "export BEFORE=1\nexport A=1\nexport B=1\n");
}

#[test]
fn it_runs_where_the_agent_is_or_else_in_the_project() {
    let world = World::new();
    let sub = world.write("sub/a", "").parent().unwrap().to_owned();
    for (cwd, expected) in [(&sub, &sub), (&sub.join("gone"), &world.project)] {
        assert_eq!(
            stdout(&world, &merged(bash("ls"), json!({"cwd": cwd})), sh("pwd -P")),
            expected.to_str().unwrap()
        );
    }
}

#[test]
fn it_leads_its_own_session_with_default_signals() {
    let world = World::new();
    assert_eq!(
        stdout(&world, &bash("ls"), sh("[ $(ps -o pgid= -p $$) = $$ ] && ! (: </dev/tty) && echo alone")),
        "alone"
    );
    assert_mentions(
        &world.try_hooks(&bash("ls"), [sh("kill -PIPE $$; echo survived")])["warnings"],
        &["signal 13"],
    );
}

#[test]
fn pipes_never_deadlock_whatever_a_hook_reads() {
    let world = World::new();
    let event = merged(bash("ls"), json!({"padding": "x".repeat(2 << 20)}));
    let mut handlers: Vec<_> = (0..20).map(|n| sh(&format!("echo '{}' # {n}", decides("deny")))).collect();
    handlers.push(sh("head -c 1000000 /dev/zero | tr '\\0' ' ' >&2; wc -c"));
    let report = world.try_hooks(&event, handlers);
    assert_has(&report, json!({"reason": "because deny", "warnings": []}));
    assert_eq!(
        report["hooks"][20]["stdout"].as_str().unwrap().trim(),
        world.complete(&event).len().to_string()
    );
}

#[test]
fn endless_output_is_stopped() {
    let report = World::new().try_hooks(&sample("SessionStart"), [sh("yes"), sh("yes >&2")]);
    assert_has(&report, json!({"additional_context": []}));
    assert_eq!(column(&report, "status"), json!(["non_blocking_error", "non_blocking_error"]));
    assert_mentions(&report["warnings"], &["16 MiB of output"]);
}

#[test]
fn a_timeout_ends_the_whole_group_and_drops_its_output() {
    let world = World::new();
    let stubborn = sh(&format!("trap '' TERM; echo '{}'; sleep 600 & echo $! > pid; wait", decides("deny")));
    let report = world.try_hooks(&bash("ls"), [merged(stubborn, json!({"timeout": 2}))]);
    assert_eq!((&report["decision"], column(&report, "status")), (&json!("none"), json!(["cancelled"])));
    assert!(!world.read("pid").is_empty());
    eventually(|| !is_running(&world.read("pid")));
}

#[test]
fn a_child_that_a_finished_hook_left_behind_holds_nothing_up() {
    let world = World::new();
    let report = world
        .try_hooks(&bash("ls"), [sh("(while [ -d \"$PWD\" ]; do sleep 0.1; done) & echo $! > pid; exit 2")]);
    assert_eq!(report["decision"], "deny");
    assert!(is_running(&world.read("pid")));
}

#[test]
fn killing_the_host_kills_its_hooks() {
    let world = World::new();
    let mut host = world.user(hooks("PreToolUse", [sh("sleep 600 & echo $! > pid; wait")])).spawn(&["run"]);
    host.stdin.take().unwrap().write_all(world.complete(&bash("ls")).as_bytes()).unwrap();
    eventually(|| world.read("pid").ends_with('\n'));
    host.kill().unwrap();
    host.wait().unwrap();
    eventually(|| !is_running(&world.read("pid")));
}

#[test]
fn a_script_that_cannot_start_is_explained() {
    let world = World::new();
    world.script("crlf.sh", "#!/bin/sh\r\nexit 2\r\n");
    world.write("plain.sh", "#!/bin/sh\n");
    let spawned = |program: &str| json!({"type": "command", "command": program, "args": []});
    for (hook, parts) in [
        (sh("\"$CLAUDE_PROJECT_DIR\"/crlf.sh"), ["crlf.sh has CRLF", "could not start"]),
        (spawned("${CLAUDE_PROJECT_DIR}/crlf.sh"), ["crlf.sh has CRLF", "could not start"]),
        (sh("\"$CLAUDE_PROJECT_DIR\"/plain.sh"), ["plain.sh is not executable", "chmod +x"]),
        (spawned("no-such-program"), ["could not start", "not on PATH"]),
    ] {
        let report = world.try_hooks(&bash("ls"), [hook]);
        assert_eq!(column(&report, "status"), json!(["non_blocking_error"]));
        assert_mentions(&report["warnings"], &parts);
    }
}

#[test]
fn a_script_lost_after_a_cd_still_blocks_but_says_why() {
    let world = World::new();
    world.write("hooks/ok.py", "");
    let event = merged(sample("UserPromptSubmit"), json!({"cwd": world.write("sub/a", "").parent()}));
    let report = world.try_hooks(&event, [sh("python3 hooks/ok.py")]);
    assert_has(&report, json!({"blocked": true, "suppress_original_prompt": false}));
    assert_mentions(&report["reason"], &["can't open file"]);
    assert_mentions(&report["warnings"], &["relative path", "CLAUDE_PROJECT_DIR"]);
}

#[test]
fn a_variable_that_is_never_set_is_pointed_out() {
    let report = World::new().try_hooks(&bash("shred a"), [sh("[ -z \"$CLAUDE_TOOL_INPUT\" ] || exit 2")]);
    assert_eq!(report["decision"], "none");
    assert_mentions(&report["warnings"], &["CLAUDE_TOOL_INPUT", "stdin"]);
}

#[test]
fn a_hook_that_does_not_match_starts_nothing() {
    let world = World::new();
    let hook = merged(sh("touch ran"), json!({"if": "Bash(npm *)"}));
    assert_eq!(world.try_hooks(&bash("true && echo \"$(id)\""), [hook.clone()])["hooks"], json!([]));
    assert_eq!(world.try_hooks(&sample("Stop"), [hook.clone()])["hooks"], json!([]));
    assert!(!world.exists("ran"));
    world.try_hooks(&bash("cd a && npm publish"), [hook]);
    assert!(world.exists("ran"));
}
