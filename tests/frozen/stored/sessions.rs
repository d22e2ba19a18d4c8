//! `sessions-v1`. In `s1` a `once` hook is done, a warning was given, seven stops were refused, and two
//! background results wait. In `s2` a result waits that wakes the model.

use super::restore;
use crate::frozen::world::*;

/// The entry of the `once` hook, with its keys sorted.
const ONCE: &str = r#"{"command":"echo once >> ran.txt","once":true,"type":"command"}"#;

fn within(session: &str, event: Value) -> Value {
    merged(event, json!({"session_id": session}))
}

fn world() -> World {
    let world = World::new();
    restore(&world, "sessions/given", &[]);
    let file = |session: &str| sha256(format!("{}\0{session}", world.path("project")))[..32].to_owned();
    // A warning is remembered by the digest of its text, however this version words it.
    let warning = world.report(&[], &within("other", bash("ls")))["warnings"][0].take();
    let digests = [
        ("@S1@", &*file("s1")),
        ("@S2@", &file("s2")),
        ("@ONCE@", &sha256(format!("UserPromptSubmit\0\0\0{ONCE}"))),
        ("@WARNING@", &sha256(warning.as_str().unwrap())[..16]),
    ];
    restore(&world, "sessions/written", &digests);
    world
}

#[test]
fn a_once_hook_that_is_done_does_not_run_again() {
    let world = world();
    world.report(&[], &prompt());
    assert!(!world.exists("project/ran.txt"));
    world.report(&[], &within("other", prompt()));
    assert!(world.exists("project/ran.txt"));
}

#[test]
fn the_count_of_continuations_goes_on() {
    let world = world();
    let eighth = world.report(&[], &stop());
    assert_eq!(eighth["blocked"], true);
    let seen: Value = eighth["hooks"][0]["stdout"].as_str().unwrap().parse().unwrap();
    assert_eq!(seen["stop_hook_active"], true);
    assert_eq!(world.report(&[], &stop())["blocked"], false);
}

#[test]
fn a_warning_that_was_seen_is_no_notice() {
    let world = world();
    let notices = |event: &Value| {
        let report = world.report(&[], event);
        assert_mentions(&report["warnings"], "user:PreToolUse:1");
        report["notices"].to_string().contains("user:PreToolUse:1")
    };
    assert!(!notices(&bash("ls")) && notices(&within("new", bash("ls"))));
}

#[test]
fn waiting_results_arrive_once_and_the_untrusted_one_with_its_label() {
    let world = world();
    let report = world.report(&[], &prompt());
    for (key, word) in [("additional_context", "context"), ("system_messages", "message")] {
        let texts = report[key].as_array().unwrap();
        assert!(texts.contains(&json!(format!("the user's {word}"))), "{report:#}");
        let untrusted = format!("[untrusted hook project:Notification:1] the project's {word}");
        assert_mentions(&report[key], &untrusted);
    }
    assert_has(&world.report(&[], &prompt()), json!({"additional_context": [], "system_messages": []}));
}

#[test]
fn a_waiting_rewake_arrives_at_the_end_of_the_turn() {
    assert_mentions(&world().report(&[], &within("s2", stop()))["additional_context"], "wake up");
}
