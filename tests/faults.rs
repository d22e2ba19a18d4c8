//! When the machine fails, a guard still guards or is void, and what is stored stays whole.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::guests_and_exits::module;
use crate::support::*;

const BLOCK: &str = "(call $exit (i32.const 2))";
const LINGER: &str = "sleep 600 & echo $! > pid; wait";

/// Starts `program` after a line of shell, such as a `ulimit`.
fn start(world: &World, first: &str, program: &str, args: &[&str]) -> Child {
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"{first}; exec "$0" "$@""#), program]).args(args);
    command
        .arg("--managed-dir")
        .arg(world.root.join("managed"))
        .current_dir(&world.project)
        .env_clear()
        .envs(&world.env);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit code and the output of `hookcell run`.
fn run_after(world: &World, first: &str, event: &Value) -> (Option<i32>, String) {
    let mut child = start(world, first, HOOKCELL, &["run"]);
    let _ = child.stdin.take().unwrap().write_all(world.complete(event).as_bytes());
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Sends `serve` an event, and returns what reads its report.
fn dispatch<'a>(served: &'a mut Child, event: &Value) -> impl FnOnce() -> Value + 'a {
    let request = json!({"jsonrpc": "2.0", "id": null, "method": "dispatch", "params": {"event": event}});
    writeln!(served.stdin.as_ref().unwrap(), "{request}").unwrap();
    || {
        let line = BufReader::new(served.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }
}

fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

fn with_own_cache() -> World {
    let world = World::new();
    let cache = world.root.join("cache");
    world.with_env("XDG_CACHE_HOME", cache)
}

fn data(world: &World) -> PathBuf {
    world.root.join("home/.local/share/hookcell")
}

#[test]
fn a_cap_on_address_space_does_not_switch_guards_off() {
    let world = with_own_cache();
    world.repo(hooks("PreToolUse", [probe(&["allocate", "64", "eprint", "guarded", "exit", "2"])]));
    let (code, said) = run_after(&world, "ulimit -v 3000000", &bash("ls"));
    assert_eq!(code, Some(2), "{said}");
    assert_mentions(&said, &["guarded"]);
}

#[test]
fn with_no_room_on_disk_a_guard_guards_and_one_that_cannot_write_is_void() {
    let world = World::new().with_runtimes();
    world.user(hooks("PreToolUse", [sh("exit 2")]));
    assert_eq!(run_after(&world, "ulimit -f 0", &bash("ls")).0, Some(2));

    world.user(json!({})).repo(hooks(
        "PreToolUse",
        [strict(sh("echo seen >> log || exit 0; grep -q x log && exit 2; exit 0"))],
    ));
    assert_eq!(run_after(&world, "true", &bash("ls")).0, Some(0));
    let (code, said) = run_after(&world, "ulimit -f 0", &bash("ls"));
    assert_eq!(code, Some(2), "{said}");
    assert_mentions(&said, &["by the system"]);
}

#[test]
fn a_write_that_fails_leaves_approvals_and_the_session_whole() {
    let world = World::new();
    let once = merged(sh("echo >> runs"), json!({"once": true}));
    world.user(hooks("PreToolUse", [once, sh("exit 1")])).repo(hooks("Stop", [sh("true"), sh("true 2")]));
    world.approve(&["project:Stop:1"]);
    world.run(&bash("ls"));
    assert_mentions(&run_after(&world, "ulimit -f 0", &bash("ls")).1, &["cannot save the session's state"]);
    let approve = start(&world, "ulimit -f 0", HOOKCELL, &["trust", "approve", "--all", "--yes"]);
    assert_eq!(approve.wait_with_output().unwrap().status.code(), Some(1));

    world.run(&bash("ls"));
    assert_eq!(world.read("runs"), "\n");
    assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(["success", "skipped"]));
}

#[test]
fn a_line_of_the_audit_log_that_was_cut_short_costs_no_other() {
    let world = World::new();
    world.try_hooks(&bash("ls"), [sh("true")]);
    let log = data(&world).join("audit/current.jsonl");
    fs::write(&log, fs::read_to_string(&log).unwrap() + r#"{"version":1,"ti"#).unwrap();
    world.run(&bash("ls"));
    assert_eq!(world.cli(&["log", "--json"], "").stdout.lines().count(), 2);
}

#[test]
fn with_too_few_descriptors_a_strict_guard_never_passes() {
    let world = World::new().with_runtimes();
    world.write("rules", "");
    let script = sandboxed(sh("cat rules || exit 0; exit 2"));
    for guard in [sh("exit 2"), script, module(&world, "guard", "", BLOCK)] {
        assert_eq!(world.try_hooks(&bash("ls"), [strict(guard)])["decision"], "deny");
        for limit in 4..24 {
            // The loader needs one descriptor, which another test's may have leaked into.
            let (code, said) = run_after(&world, &format!("exec 3<&-; ulimit -n {limit}"), &bash("ls"));
            assert!(
                code == Some(2) || said.contains(r#""permissionDecision":"ask""#),
                "{limit}: {code:?} {said}"
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_passing_error_is_not_remembered() {
    let world = World::new();
    let mut served = start(&world, "true", HOOKCELL, &["serve"]);
    assert_eq!(dispatch(&mut served, &bash("ls"))()["decision"], "none");
    let pid = served.id().to_string();
    let descriptors = |limit: &str| {
        assert!(
            Command::new("prlimit")
                .args(["--pid", &pid, &format!("--nofile={limit}:")])
                .status()
                .unwrap()
                .success()
        );
    };
    descriptors("3");
    world.repo(hooks("PreToolUse", [sh("exit 2")])).approve(&["--all"]);
    eventually(|| {
        dispatch(&mut served, &bash("ls"))()["warnings"].to_string().contains("Too many open files")
    });
    descriptors("256");
    eventually(|| dispatch(&mut served, &bash("ls"))()["decision"] == "deny");
    served.kill().and_then(|()| served.wait()).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_host_whose_binary_was_replaced_still_compiles() {
    let (world, folder) = (with_own_cache(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let program = folder.path().join("hookcell");
    fs::hard_link(HOOKCELL, &program).unwrap();
    let mut served = start(&world, "true", program.to_str().unwrap(), &["serve"]);
    dispatch(&mut served, &bash("ls"))();
    fs::remove_file(&program).unwrap();
    world.repo(hooks("PreToolUse", [module(&world, "project/guard", "", BLOCK)]));
    eventually(|| dispatch(&mut served, &bash("ls"))()["decision"] == "deny");
    served.kill().and_then(|()| served.wait()).unwrap();
}

#[test]
fn no_foreground_hook_outlives_its_host() {
    let outright = cfg!(target_os = "linux").then_some(Signal::SIGKILL);
    for end in [Signal::SIGHUP, Signal::SIGTERM].into_iter().chain(outright) {
        let world = World::new();
        world.user(hooks("PreToolUse", [sh(LINGER)]));
        let mut served = start(&world, "true", HOOKCELL, &["serve"]);
        drop(dispatch(&mut served, &bash("ls")));
        eventually(|| world.read("pid").ends_with('\n'));
        signal(&served, end);
        eventually(|| !is_running(&world.read("pid")));
        served.wait().unwrap();
    }
}

#[test]
fn a_hang_up_refuses_the_event_unless_it_is_ignored() {
    for (first, code) in [("true", 2), ("trap '' HUP", 0)] {
        let world = World::new();
        world.user(hooks("PreToolUse", [sh("echo $$ > pid; until [ -e go ]; do sleep 0.01; done")]));
        let mut child = start(&world, first, HOOKCELL, &["run"]);
        child.stdin.take().unwrap().write_all(world.complete(&bash("ls")).as_bytes()).unwrap();
        eventually(|| world.read("pid").ends_with('\n'));
        signal(&child, Signal::SIGHUP);
        if code == 0 {
            world.write("go", "");
        }
        assert_eq!(child.wait().unwrap().code(), Some(code));
        eventually(|| !is_running(&world.read("pid")));
    }
}

#[test]
fn a_once_hook_whose_host_was_killed_holds_up_no_later_call() {
    let world = World::new().with_runtimes();
    world.repo(hooks(
        "PreToolUse",
        [merged(sh("[ -e go ] || { touch started; sleep 9; }"), json!({"once": true}))],
    ));
    let mut child = world.spawn(&["run"]);
    child.stdin.take().unwrap().write_all(world.complete(&bash("ls")).as_bytes()).unwrap();
    eventually(|| data(&world).join("state-v1").exists());
    child.kill().and_then(|()| child.wait()).unwrap();
    world.write("go", "");
    assert_eq!(
        column(&world.run_with(&["--agent-timeout", "10"], &bash("ls")), "status"),
        json!(["success"])
    );
}

#[test]
fn an_event_may_come_late_on_a_pipe_that_does_not_block() {
    let world = World::new();
    world.user(hooks("PreToolUse", [says(decides("allow"))]));
    let (mut ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    let mut command = Command::new(HOOKCELL);
    command.arg("run").env_clear().envs(&world.env).stdin(std::os::fd::OwnedFd::from(theirs));
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    ours.write_all(world.complete(&bash("ls")).as_bytes()).unwrap();
    drop(ours);
    assert_mentions(&String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), &["allow"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn where_the_system_takes_no_cap_on_memory_the_compiler_keeps_its_own() {
    let world = with_own_cache();
    let refuse = "{ errno = EINVAL; return -1; }";
    let shim = world.write(
        "../shim.c",
        format!("#include <errno.h>\nint setrlimit() {refuse}\nint setrlimit64() {refuse}\n"),
    );
    let library = shim.with_extension("so");
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .args([&library, &shim])
            .status()
            .unwrap()
            .success()
    );
    let compiler = world.script(
        "../compiler",
        &format!("#!/bin/sh\nLD_PRELOAD='{}' exec '{HOOKCELL}' \"$@\"", library.display()),
    );

    let greedy = "(loop (br_if 0 (i32.load (i32.const 0))))".repeat(100_000);
    let settings =
        hooks("PreToolUse", [module(&world, "small", "", BLOCK), module(&world, "greedy", "", &greedy)]);
    let builder = world.builder(hookcell::Trust::Untrusted).settings(settings).compiler(compiler);
    let host = builder.compile_limits(std::time::Duration::from_secs(120), 48).build().unwrap();
    let outcome = host.dispatch(world.event(&bash("ls"))).await;
    assert!(outcome.is_blocked());
    assert_mentions(&outcome.warnings().concat(), &["greedy.wasm", "more than 48 MiB"]);
}
