//! Each limit, obeyed and violated by a real guest.

use std::time::Duration;

use hookcell::{Status, Trust};

use crate::guests_and_exits::module;
use crate::support::*;

/// Runs `violating`, then `obeying` on the same host, which shows that it still works.
async fn holds(world: &World, limit: Value, obeying: Value, violating: Value, message: &[&str]) {
    let group = |matcher, hook| json!({"matcher": matcher, "hooks": [merged(hook, limit.clone())]});
    world.user(json!({"hooks": {"PreToolUse": [group("Obey", obeying), group("Violate", violating)]}}));
    let host = world.host();
    for _ in 0..2 {
        let violated = host.dispatch(world.event(&tool("Violate", json!({})))).await;
        let expected =
            if message.contains(&"timed out") { Status::Cancelled } else { Status::NonBlockingError };
        assert_eq!(violated.hooks()[0].status, expected, "{:?}", violated.hooks());
        assert_mentions(&violated.warnings().concat(), message);
        let obeyed = host.dispatch(world.event(&tool("Obey", json!({})))).await;
        assert_eq!((obeyed.hooks()[0].status, obeyed.warnings()), (Status::Success, &[][..]));
    }
}

/// Only the violating guest has the short timeout, so that a busy machine cannot fail the other.
async fn times_out(world: &World, obeying: Value, violating: Value) {
    let (obeying, violating) =
        (merged(obeying, json!({"timeout": 60})), merged(violating, json!({"timeout": 0.1})));
    holds(world, json!({}), obeying, violating, &["timed out", "0.1 s", "`timeout`"]).await;
}

#[tokio::test]
async fn time_stops_a_spinning_guest() {
    times_out(&World::new(), probe(&[]), probe(&["spin"])).await;
}

#[tokio::test]
async fn time_stops_a_sleeping_guest() {
    times_out(&World::new(), probe(&["sleep", "20"]), probe(&["sleep", "3600000"])).await;
}

#[tokio::test]
async fn time_stops_instantiation() {
    let world = World::new();
    let (brief, endless) = ("(func $init) (start $init)", "(func $init (loop (br 0))) (start $init)");
    times_out(&world, module(&world, "brief", brief, ""), module(&world, "endless", endless, "")).await;
}

#[tokio::test]
async fn time_stops_a_sleeping_module() {
    let world = World::new();
    let sleep = |nanos: u64| {
        format!(
            "(i32.store (i32.const 80) (i32.const 1)) (i64.store (i32.const 88) (i64.const {nanos}))
             (drop (call $poll (i32.const 64) (i32.const 128) (i32.const 1) (i32.const 8)))"
        )
    };
    times_out(&world, module(&world, "nap", "", &sleep(1000)), module(&world, "sleep", "", &sleep(1 << 42)))
        .await;
}

#[tokio::test]
async fn memory() {
    let limit = json!({"limits": {"memoryMb": 16}});
    holds(
        &World::new(),
        limit,
        probe(&["allocate", "8"]),
        probe(&["allocate", "17"]),
        &["16 MiB of memory", r#""memoryMb": 32"#],
    )
    .await;
}

#[tokio::test]
async fn memory_has_a_default() {
    holds(
        &World::new(),
        json!({}),
        probe(&["allocate", "32"]),
        probe(&["allocate", "257"]),
        &["256 MiB of memory"],
    )
    .await;
}

#[tokio::test]
async fn memory_is_summed_over_memories() {
    let world = World::new();
    let (two, three) = (
        module(&world, "two", "(memory 96) (memory 96)", ""),
        module(&world, "three", &"(memory 96)".repeat(3), ""),
    );
    holds(&world, json!({"limits": {"memoryMb": 16}}), two, three, &["three.wasm", "16 MiB of memory"]).await;
}

#[test]
fn a_guest_that_copes_with_refused_memory_still_answers() {
    let world = World::new();
    let coping =
        "(if (i32.eq (memory.grow (i32.const 9000)) (i32.const -1)) (then (call $exit (i32.const 2))))";
    let report = world.try_hooks(&bash("ls"), [module(&world, "coping", "", coping)]);
    assert_eq!(report["decision"], "deny");
    assert_mentions(&report["hooks"][0]["denied"], &["256 MiB of memory", "memoryMb"]);
}

#[tokio::test]
async fn stack() {
    let world = World::new();
    let recursion = "(func $down (param i32) (if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1))))))";
    let [shallow, deep] = [5000, -1].map(|depth| {
        module(&world, &format!("depth{depth}"), recursion, &format!("(call $down (i32.const {depth}))"))
    });
    holds(&world, json!({}), shallow, deep, &["2 MiB of stack"]).await;
}

#[tokio::test]
async fn table_elements_are_summed() {
    let world = World::new();
    let [two, three] = [2, 3]
        .map(|count| module(&world, &format!("tables{count}"), &"(table 40000 funcref)".repeat(count), ""));
    holds(&world, json!({}), two, three, &["100000 table elements"]).await;
}

#[tokio::test]
async fn tables_cannot_grow_past_the_limit() {
    let world = World::new();
    let grow = |by| {
        format!(
            "(if (i32.eq (table.grow (ref.null func) (i32.const {by})) (i32.const -1)) (then unreachable))"
        )
    };
    let [some, many] =
        [1000, 200_000].map(|by| module(&world, &format!("grow{by}"), "(table 1 funcref)", &grow(by)));
    holds(&world, json!({}), some, many, &["100000 table elements"]).await;
}

#[tokio::test]
async fn handles() {
    let limit = json!({"limits": {"handles": 32}});
    holds(&World::new(), limit, probe(&["handles", "20"]), probe(&["handles", "33"]), &["32 open handles"])
        .await;
}

#[tokio::test]
async fn handles_that_a_guest_makes_for_itself() {
    let world = World::new();
    let [few, many] = [20, 300].map(|count| {
        let text = format!(
            r#"(component
              (type $thing (resource (rep i32)))
              (core func $new (canon resource.new $thing))
              (core module $code
                (import "" "new" (func $new (param i32) (result i32)))
                (func (export "run") (result i32)
                  (loop (br_if 0 (i32.lt_u (call $new (i32.const 0)) (i32.const {count}))))
                  (i32.const 0)))
              (core instance $code (instantiate $code (with "" (instance (export "new" (func $new))))))
              (func $run (result (result)) (canon lift (core func $code "run")))
              (instance $run (export "run" (func $run)))
              (export "wasi:cli/run@0.2.0" (instance $run)))"#
        );
        wasm(world.write(format!("../handles{count}.wasm"), wat::parse_str(text).unwrap()), &[])
    });
    holds(&world, json!({}), few, many, &["256 open handles"]).await;
}

#[tokio::test]
async fn output() {
    for stream in ["stdout", "stderr"] {
        let limit = json!({"limits": {"outputKb": 8}});
        holds(
            &World::new(),
            limit,
            probe(&[stream, "8192"]),
            probe(&[stream, "9999"]),
            &["8 KiB of output", "outputKb"],
        )
        .await;
    }
}

#[tokio::test]
async fn a_typed_answer_counts_as_output() {
    let [short, long] = ["1000", "5000000"].map(|bytes| wasm(guest("mirror"), &[bytes]));
    holds(&World::new(), json!({}), short, long, &["4096 KiB of output"]).await;
}

#[tokio::test]
async fn random_bytes() {
    holds(&World::new(), json!({}), probe(&["random", "4096"]), probe(&["random", "2000000"]), &["trapped"])
        .await;
}

#[tokio::test]
async fn file_size() {
    let world = World::new();
    let huge = world.write("../huge.wasm", b"\0asm\x01\0\0\0");
    std::fs::File::options().write(true).open(&huge).unwrap().set_len((64 << 20) + 1).unwrap();
    holds(&world, json!({}), probe(&[]), wasm(huge, &[]), &["huge.wasm", "larger than 64 MiB"]).await;
}

/// Compiles a slow and greedy module under these limits, and then a small one.
async fn compiling_is_refused(time: Duration, memory_mb: u32, message: &str) {
    let world = World::new();
    let cache = world.root.join("cache");
    let world = world.with_env("XDG_CACHE_HOME", cache);
    let body = "(loop (br_if 0 (i32.load (i32.const 0))))".repeat(100_000);
    let host = |hook, time, memory_mb| {
        let settings = hooks("PreToolUse", [hook]);
        world.builder(Trust::Untrusted).settings(settings).compile_limits(time, memory_mb).build().unwrap()
    };
    let greedy =
        host(module(&world, "greedy", "", &body), time, memory_mb).dispatch(world.event(&bash("ls"))).await;
    assert_mentions(&greedy.warnings().concat(), &["greedy.wasm", message]);
    let small = host(module(&world, "small", "", ""), Duration::from_secs(120), memory_mb)
        .dispatch(world.event(&bash("ls")))
        .await;
    assert_eq!(small.hooks()[0].status, Status::Success, "{:?}", small.warnings());
}

#[tokio::test]
async fn compile_time() {
    compiling_is_refused(Duration::from_secs(1), 2048, "more than 1 s").await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn compile_memory() {
    compiling_is_refused(Duration::from_secs(120), 48, "more than 48 MiB").await;
}
