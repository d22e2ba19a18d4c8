//! Time, memory, output, disk and processes, through each interpreter.

use crate::support::*;

#[test]
fn time_is_limited_for_a_script_and_its_siblings_together() {
    in_each_language(|world, language| {
        assert_eq!(lines(&world.own_probe(language, &["sleep:0.05"], json!({"timeout": 60}))), ["ok"]);
        for step in ["spin", "sleep:600", "run:python3 -c 'while True: pass'"] {
            assert_eq!(
                world.own_probe(language, &[step], json!({"timeout": 0.5}))["hooks"][0]["status"],
                "cancelled",
                "{step}"
            );
        }
    });
}

#[test]
fn memory_is_limited_for_a_script_and_its_siblings_together() {
    in_each_language(|world, language| {
        let limits = json!({"limits": {"memoryMb": 96}});
        assert_eq!(lines(&world.own_probe(language, &["hog:1"], limits.clone())), ["ok"]);
        assert_mentions(
            &world.own_probe(language, &["hog:8"], limits)["warnings"],
            &["more than 96 MiB of memory"],
        );
    });
    let world = World::new().with_runtimes();
    let take = "kept = bytearray(60 << 20)";
    let run = |code: &str| {
        let hook = json!({"type": "command", "command": "python3", "args": ["-c", code], "sandbox": true, "limits": {"memoryMb": 150}});
        world.try_hooks(&bash("ls"), [hook])
    };
    let child = format!("import subprocess; subprocess.run(['python3', '-c', '{take}'], check=True)");
    assert_eq!(run(&format!("{child}; {take}"))["hooks"][0]["exit_code"], 0);
    assert_mentions(&run(&format!("{take}; {child}"))["warnings"], &["more than 150 MiB of memory"]);
}

#[test]
fn output_and_disk_are_limited() {
    in_each_language(|world, language| {
        let limits = json!({"limits": {"outputKb": 64, "diskMb": 1}});
        assert_eq!(lines(&world.own_probe(language, &["fill:512", "flood:32"], limits.clone())).len(), 33);
        assert_mentions(
            &world.own_probe(language, &["flood:128"], limits.clone())["hooks"][0]["error"],
            &["more than 64 KiB of output"],
        );
        let report = world.own_probe(language, &["fill:2048"], limits);
        assert_eq!(lines(&report), ["failed"]);
        assert_mentions(&report["hooks"][0]["denied"], &["more than 1 MiB of disk"]);
    });
}

#[test]
fn endless_recursion_ends_the_script_and_not_the_host() {
    in_each_language(|world, language| {
        let report = world.untrusted_probe(language, &["recurse"]);
        assert!(
            lines(&report) == ["failed"] || report["hooks"][0]["status"] == "non_blocking_error",
            "{report}"
        );
    });
}

#[test]
fn a_fork_bomb_is_stopped_and_the_other_hooks_are_heard() {
    let world = World::new().with_runtimes();
    world.user(hooks("PreToolUse", [says(decides("deny"))]));
    let python = "#!/usr/bin/env python3\nimport subprocess\nfor _ in range(9): subprocess.run([__file__])\n";
    let node =
        "#!/usr/bin/env node\nfor (let i = 0; i < 9; i++) require('child_process').spawnSync(__filename)\n";
    let shell = "#!/bin/bash\nfor i in 1 2; do ./bomb; done\n";
    let limits = ["nested more than 6 deep", "more than 256 interpreters"];
    for (text, met) in [(shell, &limits[..1]), (python, &limits), (node, &limits)] {
        world.script("bomb", text);
        let hook = merged(sh("./bomb"), json!({"sandbox": true, "timeout": 120}));
        let report = world.repo(hooks("PreToolUse", [hook])).run_with(&["--trust"], &bash("ls"));
        assert_eq!(report["reason"], "because deny");
        assert_mentions(&report["hooks"][1]["denied"], met);
    }
    let report = world
        .repo(hooks("PreToolUse", [merged(sh(":(){ :|:& };:; wait"), json!({"timeout": 2}))]))
        .run(&bash("ls"));
    assert_eq!((&report["reason"], &report["hooks"][1]["sandboxed"]), (&json!("because deny"), &json!(true)));
}

#[tokio::test]
async fn each_call_of_a_resident_host_starts_fresh_and_under_its_own_limits() {
    let world = World::new().with_runtimes();
    let code = "import json, random, sys
size = int(json.load(sys.stdin)['tool_input']['command'])
assert not hasattr(sys, 'kept')
sys.kept = bytearray(size << 20)
sys.exit(print(random.random(), file=sys.stderr) or 2)";
    let hook =
        json!({"type": "command", "command": "python3", "args": ["-c", code], "limits": {"memoryMb": 64}});
    let host = world.user(hooks("PreToolUse", [sandboxed(hook)])).host();
    let mut reasons = std::collections::HashSet::new();
    for (megabytes, fits) in [("1", true), ("48", false)].repeat(4) {
        let report = json!(host.dispatch(world.event(&bash(megabytes))).await);
        assert_eq!(report["blocked"], fits, "{report}");
        reasons.extend(fits.then(|| report["reason"].to_string()));
    }
    assert_eq!(reasons.len(), 4);
}
