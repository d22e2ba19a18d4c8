//! The three kinds of guest: what they are given, and what their ends mean.

use crate::support::*;

/// A preview 1 module that writes to stderr and then runs `ending`.
pub fn module(world: &World, name: &str, declarations: &str, ending: &str) -> Value {
    let text = format!(
        r#"(module
          (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
          (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
          (memory (export "memory") 1)
          (data (i32.const 0) "\10\00\00\00\02\00\00\00")
          (data (i32.const 16) "no")
          {declarations}
          (func (export "_start")
            (drop (call $write (i32.const 2) (i32.const 0) (i32.const 1) (i32.const 8)))
            {ending}))"#
    );
    wasm(world.write(format!("../{name}.wasm"), wat::parse_str(text).unwrap()), &[])
}

#[test]
fn a_plain_rust_program_blocks_with_stderr_and_exit_2() {
    let world = World::new();
    let report = world.try_hooks(&bash("shred a"), [wasm(guest("plain"), &[])]);
    assert_eq!(
        (&report["decision"], &report["blocked"], &report["reason"]),
        (&json!("deny"), &json!(true), &json!("no shredding"))
    );
    let hook = &report["hooks"][0];
    let expected = json!({
        "kind": "wasm", "scope": "user", "sandboxed": true, "status": "blocking", "exit_code": 2,
        "stdout": "", "stderr": "no shredding\n", "denied": [], "dropped_effects": [],
    });
    assert_eq!(*hook, merged(hook.clone(), expected));
    assert_eq!(world.run(&bash("ls"))["decision"], "none");
}

#[test]
fn a_components_plain_failure_counts_as_2_and_an_exact_code_as_itself() {
    for (steps, code, status) in [
        (["exit", "0"], 0, "success"),
        (["exit", "1"], 2, "blocking"),
        (["exit-with-code", "1"], 1, "non_blocking_error"),
        (["exit-with-code", "2"], 2, "blocking"),
        (["exit-with-code", "200"], 200, "non_blocking_error"),
    ] {
        let report = World::new().try_hooks(&bash("ls"), [probe(&steps)]);
        assert_eq!(
            (&report["hooks"][0]["exit_code"], &report["hooks"][0]["status"]),
            (&json!(code), &json!(status))
        );
    }
}

#[test]
fn a_preview_1_module_keeps_its_exit_code() {
    let world = World::new();
    for (code, decision) in [(0, "none"), (1, "none"), (2, "deny"), (127, "none")] {
        let report = world.try_hooks(
            &bash("ls"),
            [module(&world, "exit", "", &format!("(call $exit (i32.const {code}))"))],
        );
        let hook = &report["hooks"][0];
        assert_eq!(
            (&hook["exit_code"], &hook["stderr"], &report["decision"]),
            (&json!(code), &json!("no"), &json!(decision))
        );
    }
}

#[test]
fn a_panic_is_a_hook_error_that_shows_its_message() {
    for name in ["probe", "mirror"] {
        let report = World::new().try_hooks(&bash("ls"), [wasm(guest(name), &["panic"])]);
        assert_eq!(
            (&report["decision"], &report["hooks"][0]["status"]),
            (&json!("none"), &json!("non_blocking_error"))
        );
        assert_mentions(&report["warnings"], &[&format!("{name}.wasm"), "trapped", "on purpose"]);
    }
}

#[tokio::test]
async fn every_call_gets_a_fresh_instance() {
    let world = World::new();
    let host = world.user(hooks("PreToolUse", [probe(&["count", "count"])])).host();
    for _ in 0..3 {
        assert_eq!(host.dispatch(world.event(&bash("ls"))).await.hooks()[0].stdout, "0\n1\n");
    }
}

#[test]
fn a_guest_gets_the_event_its_arguments_and_its_config() {
    let world = World::new().with_env("TOKEN", "hidden");
    let event = merged(bash("ls é"), json!({"novel": true}));
    let configured = merged(probe(&["env"]), json!({"config": {"a": [1]}}));
    let report = world.try_hooks(
        &event,
        [probe(&["echo"]), probe(&["args", "print", "${CLAUDE_PROJECT_DIR}/x"]), configured],
    );
    let [echo, args, env] = [0, 1, 2].map(|index| report["hooks"][index]["stdout"].as_str().unwrap());
    let project = world.project.display();
    assert_eq!(echo, world.complete(&event));
    assert!(args.starts_with(&format!(r#"["probe.wasm", "args", "print", "{project}/x"]"#)), "{args}");
    assert_mentions(env, &[&format!("CLAUDE_PROJECT_DIR={project}\n"), r#"HOOKCELL_CONFIG={"a":[1]}"#]);
    assert!(!env.contains("hidden") && !env.contains("PATH"), "{env}");
}

#[test]
fn a_guest_has_clocks_and_randomness() {
    let world = World::new();
    let outputs = [(); 2].map(|()| {
        world.try_hooks(&bash("ls"), [probe(&["now", "random", "16"])])["hooks"][0]["stdout"].clone()
    });
    let [(now, first), (_, second)] =
        [0, 1].map(|index| outputs[index].as_str().unwrap().split_once('\n').unwrap());
    assert!(now.parse::<u64>().unwrap().abs_diff(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs()) < 600);
    assert_ne!(first, second);
}

#[test]
fn a_guest_has_no_files_and_no_sockets_unasked() {
    let world = World::new();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (file, address) = (world.write("a.txt", "text"), listener.local_addr().unwrap().to_string());
    let report =
        world.try_hooks(&bash("ls"), [probe(&["read", file.to_str().unwrap(), "connect", &address])]);
    assert_eq!(report["hooks"][0]["stdout"].as_str().unwrap().matches("error").count(), 2, "{report}");
    assert!(listener.accept().is_err());
}
