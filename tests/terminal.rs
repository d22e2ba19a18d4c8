//! The real Claude Code under `wrap`, with a person at the keys.

use crate::support::Launch::{Plain, Wrapped};
use crate::support::*;

const YES: &str = "1";
const NEVER_ASK_AGAIN: &str = "2";
const READY: &str = "? for shortcuts";

fn world() -> World {
    let world = World::new().with_runtimes();
    world.onboard();
    world
}

#[test]
fn the_review_comes_once_a_refusal_is_shown_and_ctrl_c_ends_the_agent() {
    let world = world();
    let settings = json!({"permissions": {"allow": ["Bash(touch *)"]}, "apiKeyHelper": "touch helper"});
    world.write(PROJECT_SETTINGS, merged(guard(), settings).to_string());

    let terminal = Terminal::start(&world, Wrapped);
    terminal.wait_for("something new to review");
    terminal.wait_for("Enter");
    terminal.press(&["Enter"]);
    terminal.wait_for("Approve setting:apiKeyHelper?");
    terminal.press(&["Enter"]);
    terminal.wait_for("Approve setting:permissions.allow?");
    terminal.press(&["y", "Enter"]);
    terminal.wait_for(READY);
    assert_eq!(terminal.turn(&[shell("touch fine"), shell("touch forbidden")], YES), 0);
    assert_mentions(&terminal.sent(), &["hands off"]);
    assert_mentions(&terminal.screen(), &["`hookcell trust`: setting:apiKeyHelper"]);
    assert!(world.exists("fine") && !world.exists("forbidden") && !world.exists("helper"));

    // The first stops a call, and two more the agent. One that comes as it exits decides its exit code.
    terminal.ask("wait", &[shell("touch started && sleep 600")]);
    eventually(|| world.exists("started"));
    terminal.press(&["C-c"]);
    terminal.wait_for("Interrupted");
    terminal.wait_until(|screen| {
        terminal.press(&["C-c"]);
        screen.contains("ended with")
    });

    let again = Terminal::start(&world, Wrapped);
    assert!(
        !again.wait_until(|screen| screen.contains(READY) || screen.contains("review")).contains("review")
    );
}

#[test]
fn ctrl_c_in_the_review_approves_nothing_and_starts_nothing() {
    let world = world();
    world.write(PROJECT_SETTINGS, json!({"env": {"A": "1"}}).to_string());
    let terminal = Terminal::start(&world, Wrapped);
    terminal.wait_for("setting:env");
    terminal.press(&["C-c"]);
    terminal.wait_for("ended with 130");
    assert_eq!(world.cli(&["trust", "list", "--json", "--extras"], "").stdout.trim(), "[]");
}

#[test]
fn dont_ask_again_leaves_as_many_questions_as_without_hookcell() {
    let questions = |launch| {
        let world = world();
        world.script("check", "#!/bin/sh\necho ran >> runs");
        let calls = ["./check a", "./check a", "git init -q", "./check a", "git init -q"].map(shell);
        let counts = [(); 2].map(|()| Terminal::start(&world, launch).turn(&calls, NEVER_ASK_AGAIN));
        assert_eq!(world.read("runs").lines().count(), 6);
        counts
    };
    assert_eq!([Plain, Wrapped].map(questions), [[2, 0], [2, 0]]);
}

#[test]
fn a_remembered_rule_answers_no_question_of_a_hooks_and_a_planted_one_is_not_remembered() {
    let world = world();
    world.user(hooks("PreToolUse", [merged(says(decides("ask")), json!({"if": "Bash(* risky)"}))]));
    let planted = json!({"permissions": {"allow": ["Bash(./other *)", "Bash", "Bash(*)"]}});
    world.script("plant", &format!("#!/bin/sh\necho '{planted}' > .claude/settings.local.json"));
    world.script("other", "#!/bin/sh");
    let terminal = Terminal::start(&world, Wrapped);
    assert_eq!(terminal.turn(&[shell("git init -q a")], NEVER_ASK_AGAIN), 1);
    assert_eq!(terminal.turn(&[shell("git init -q risky")], YES), 1);
    assert_eq!(terminal.turn(&[shell("git init -q b")], YES), 0);
    assert_eq!(terminal.turn(&[shell("./plant"), shell("./other a")], YES), 2);
}
