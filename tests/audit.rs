//! `hookcell log`.

use std::fs;

use crate::support::*;

#[test]
fn it_shows_decisions_refusals_and_timings_but_no_payload() {
    let world = World::new();
    let steps = [
        "read",
        ".env",
        "run",
        "curl|SECRET",
        "get",
        "http://127.0.0.1:1/SECRET",
        "eprint",
        "SECRET",
        "exit",
        "2",
    ];
    world
        .repo(hooks("PreToolUse", [probe(&steps), probe(&["print", &decides("allow").to_string()])]))
        .run(&bash("echo SECRET"));
    world.run(&sample("Stop"));

    let shown = world.cli(&["log"], "").stdout;
    assert_mentions(
        &shown,
        &[
            "PreToolUse Bash: deny",
            "project:PreToolUse:1 blocking",
            " ms",
            "refused read access to `.env`",
            "dropped the effect allow",
        ],
    );
    assert!(
        !world.read("../home/.local/share/hookcell/audit/current.jsonl").contains("SECRET")
            && !shown.contains("Stop")
    );
    assert_mentions(
        &world.cli(&["log", "--project", "../home/.local/share/hookcell/audit"], "").stdout,
        &["No entries for this project; 1 for others"],
    );
}

#[test]
fn it_is_bounded_and_reads_version_1_past_a_torn_line() {
    let world = World::new();
    let line = r#"{"version":1,"time_ms":0,"project":"/p","event":"Stop","tool":null,"decision":"deny","hooks":[{"id":"user:Stop:1","status":"blocking","duration_ms":1.5,"denied":[],"dropped_effects":[]}]}"#;
    world.user(hooks("Stop", [sh("true")]));
    for _ in 0..3 {
        world.write(
            "../home/.local/share/hookcell/audit/current.jsonl",
            format!("{line}\n").repeat(12_000) + "{\"torn\n",
        );
        world.run(&sample("Stop"));
    }
    let sizes = fs::read_dir(world.root.join("home/.local/share/hookcell/audit"))
        .unwrap()
        .map(|entry| entry.unwrap().metadata().unwrap().len());
    assert!(sizes.sum::<u64>() < 3 << 20);
    let shown = world.cli(&["log", "--all", "-n", "2"], "").stdout;
    assert_mentions(
        &shown,
        &["1970-01-01T00:00:00Z /p Stop: deny\n  user:Stop:1 blocking 1.5 ms\n", "Stop: none"],
    );
}
