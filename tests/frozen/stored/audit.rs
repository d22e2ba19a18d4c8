//! The audit log: the first lines of a file that was rotated, and the file after it.

use super::restore;
use crate::frozen::world::*;

/// With the stored lines, oldest first.
fn logged() -> (World, Vec<Value>) {
    let world = World::new();
    restore(&world, "audit/given", &[]);
    restore(&world, "audit/written", &[]);
    let read = |name: &str| world.read(&format!("home/.local/share/hookcell/audit/{name}.jsonl"));
    let text = read("previous") + &read("current");
    let lines = Vec::from_iter(text.lines().map(|line| line.parse().unwrap()));
    assert_eq!(lines.len(), 5);
    (world, lines)
}

#[test]
fn both_files_are_read_whole_and_in_order() {
    let (world, mut lines) = logged();
    assert_has(&json!(world.host().audit_log().unwrap()), json!(lines));
    assert_has(&json!(world.cli(&["log", "--json", "--all"]).exits(0).json_lines()), json!(lines));
    lines.retain(|line| line["project"] == world.path("project"));
    assert_has(&json!(world.cli(&["log", "--json"]).exits(0).json_lines()), json!(lines));
    let shown = world.cli(&["log"]).exits(0).stdout;
    [".env", "made.txt", "project:Stop:1"].iter().for_each(|part| assert_mentions(&shown, part));
}

#[test]
fn a_new_event_follows_the_stored_ones() {
    let (world, mut lines) = logged();
    world.report(&[], &tool("Later", json!({})));
    lines.push(json!({"event": "PreToolUse", "tool": "Later"}));
    assert_has(&json!(world.cli(&["log", "--json", "--all"]).exits(0).json_lines()), json!(lines));
}
