//! `new`, `test`, `fire`, `inspect` and `add`, apart from any toolchain.

use std::fs;

use crate::support::*;

const USER_FILE: &str = "../home/.config/hookcell/hooks.json";

fn parsed(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap()
}

fn with_guard() -> World {
    let world = World::new();
    world.write("guard.wasm", fs::read(guest("command-guard")).unwrap());
    world
}

fn case(event: Value, expect: Value) -> Value {
    json!({"name": "the case", "event": event, "expect": expect})
}

fn test(world: &World, cases: impl IntoIterator<Item = Value>) -> Finished {
    world.write(
        "cases.json",
        format!("\u{feff}{:#}", json!({"cases": Vec::from_iter(cases)})).replace('\n', "\r\n"),
    );
    world.cli(&["test"], "")
}

#[test]
fn new_overwrites_nothing_and_takes_only_names_that_every_toolchain_does() {
    let world = World::new();
    world.write("taken/notes", "mine");
    for (name, cause) in [
        ("taken", "already exists"),
        ("a b", "cannot name a hook"),
        ("1st", "cannot name a hook"),
        ("..", "cannot name a hook"),
    ] {
        let finished = world.cli(&["new", name], "");
        assert_eq!(finished.code, 1);
        assert_mentions(&finished.stderr, &[cause]);
    }
    assert_eq!(fs::read_dir(world.project.join("taken")).unwrap().count(), 1);
}

#[test]
fn test_shows_each_difference_and_fails() {
    let world = with_guard();
    world.write("hooks.json", hooks("PreToolUse", [wasm("guard.wasm", &[])]).to_string());
    let push = || bash("git push --force origin main");
    let good = json!({"blocked": true, "reason": {"contains": "force"}, "hooks": [{"sandboxed": true}]});
    let finished = test(&world, [case(push(), good), case(push(), json!({"decision": "ask", "reasn": "x"}))]);
    assert_eq!(finished.code, 1);
    assert_mentions(
        &finished.stdout,
        &["expected \"ask\"", "found    \"deny\"", "reasn", "no such key", "1 passed, 1 failed"],
    );
    assert!(!finished.stdout.contains('\x1b'));
}

#[test]
fn cases_that_could_not_fail_or_would_write_outside_are_refused() {
    let world = with_guard();
    world.write("hooks.json", hooks("PreToolUse", [wasm("guard.wasm", &[])]).to_string());
    let none = || json!({"decision": "none"});
    for (cases, cause) in [
        (vec![], "has no cases"),
        (vec![case(bash("ls"), json!({}))], "expects nothing"),
        (vec![case(json!({"hook_event_name": "PreTool"}), none())], "is not an event"),
        (
            vec![merged(case(bash("ls"), none()), json!({"files": {"../x": ""}}))],
            "must be inside the project",
        ),
        (vec![merged(case(bash("ls"), none()), json!({"expected": {}}))], "unknown field `expected`"),
    ] {
        let finished = test(&world, cases);
        assert_eq!(finished.code, 1);
        assert_mentions(&finished.stderr, &[cause]);
    }
}

#[test]
fn test_runs_scripts_in_the_sandbox_with_their_grants_and_fresh_state() {
    let world = World::new().with_runtimes();
    world.script("guard.sh", "#!/bin/sh\necho x >>count; cat count rules .env; exit 0");
    world
        .write(".claude/settings.json", hooks("Stop", [sh(r#""$CLAUDE_PROJECT_DIR"/guard.sh"#)]).to_string());
    let expect = json!({"hooks": [{"sandboxed": true, "stdout": "x\nrule", "denied": {"contains": ".env"}}]});
    let case = merged(
        case(json!({"hook_event_name": "Stop"}), expect),
        json!({"files": {"rules": "rule", ".env": "secret"}}),
    );
    let finished = test(&world, [case.clone(), case]);
    assert_eq!(finished.code, 0, "{}{}", finished.stdout, finished.stderr);
    assert!(
        !["count", "rules", "../home/.local/share/hookcell/state-v1"].iter().any(|path| world.exists(path))
    );
}

#[test]
fn every_event_has_a_sample_whose_fields_the_contract_knows() {
    let world = World::new();
    for kind in hookcell::EventKind::ALL {
        let event = parsed(&world.cli(&["fire", kind.name(), "--print"], "").stdout);
        let known = sample(kind.name());
        let own: Vec<_> = event.as_object().unwrap().keys().skip(5).collect();
        assert!(!own.is_empty() && own.iter().all(|key| known.get(key).is_some()), "{event}");
    }
}

#[test]
fn fire_changes_single_fields() {
    let world = World::new();
    let fields = ["tool_name=Write", "tool_input.content=12", "duration_ms=7", "a.b:=[true]"];
    let event = parsed(&world.cli(&[&["fire", "posttooluse", "--print"], &fields[..]].concat(), "").stdout);
    let input = json!({"file_path": world.project.join("notes.md"), "content": "12"});
    assert_has(&event, json!({"tool_input": input, "duration_ms": 7, "a": {"b": [true]}}));
    for field in ["nothing", "cwd.x=1", "duration_ms=soon"] {
        assert_mentions(&world.cli(&["fire", "PostToolUse", field], "").stderr, &["cannot set", field]);
    }
}

#[test]
fn fire_says_why_each_hook_did_or_did_not_run() {
    let world = World::new();
    let only_if = |rule: &str| merged(sh("echo no >&2; exit 2"), json!({"if": rule}));
    world.user(json!({"hooks": {"Stop": [{"hooks": [sh("true")]}], "PreToolUse": [
        {"matcher": "Edit", "hooks": [sh("true")]},
        {"matcher": "Bash", "hooks": [only_if("Bash(rm *)"), only_if("Bash(git *)"), sh(":"), sh(":")]},
    ]}}));
    let reasons = [
        "user:Stop:1 did not run: it is for `Stop`",
        "user:PreToolUse:1 did not run: its matcher `Edit` does not match `Bash`",
        "user:PreToolUse:2 did not run: its `if` rule `Bash(rm *)` does not match",
        "user:PreToolUse:3 blocking in",
        "its `if` rule `Bash(git *)` matches",
        "user:PreToolUse:5 did not run: it is the same as user:PreToolUse:4",
        "decision: \"deny\"\nreason: \"no\"",
    ];
    assert_mentions(&world.cli(&["fire", "PreToolUse"], "").stdout, &reasons);
}

#[test]
fn inspect_describes_a_guest_and_names_what_is_wrong_with_anything_else() {
    let world = with_guard();
    let described = parsed(&world.cli(&["inspect", "--json", "guard.wasm"], "").stdout);
    let bytes = fs::read(guest("command-guard")).unwrap();
    let sha256 = hex::encode(<sha2::Sha256 as sha2::Digest>::digest(&bytes));
    assert_has(
        &described,
        json!({"kind": "typed", "contract": "hookcell:hook@0.1.0", "size": bytes.len(), "sha256": sha256}),
    );
    let text = world.cli(&["inspect", guest("probe").to_str().unwrap()], "").stdout;
    assert_mentions(&text, &["command-style component", "wasi:cli@0.2", "(native programs, with `exec`)"]);

    world.fifo("fifo");
    world.write("cut", &bytes[..bytes.len() / 2]);
    world.write("text", "hello");
    world.write("library", wat::parse_str("(module)").unwrap());
    for (file, cause) in [
        ("fifo", "not a regular file"),
        ("cut", "truncated"),
        ("text", "not a WebAssembly binary"),
        ("library", "not a hook"),
        ("none", "No such file"),
    ] {
        let finished = world.cli(&["inspect", file], "");
        assert_eq!(finished.code, 1);
        assert_mentions(&finished.stderr, &[file, cause]);
    }
}

#[test]
fn add_keeps_the_rest_of_the_file_and_renews_only_the_pin() {
    let world = with_guard();
    let before = "\u{feff}{\r\n\t\"zeta\": 1.50,\r\n\t\"hooks\": {\"Stop\": []}\r\n}\r\n";
    world.symlink(USER_FILE, world.write("../dotfiles/hooks.json", before));
    assert_eq!(world.cli(&["add", "guard.wasm", "--matcher", "Bash"], "").code, 0);
    let added = world.read("../dotfiles/hooks.json");
    assert!(
        added.starts_with("\u{feff}{\r\n\t\"zeta\": 1.50,\r\n") && added.contains("\"Stop\": []"),
        "{added}"
    );
    assert_eq!(world.run(&bash("git push --force origin main"))["blocked"], true);

    let edited = added.replace("\"type\"", "\"timeout\": 9, \"type\"");
    world.write(USER_FILE, &edited);
    world.write("guard.wasm", fs::read(guest("bare")).unwrap());
    assert_mentions(&world.cli(&["add", "guard.wasm"], "").stderr, &["Renewed"]);
    let pin = |text: &str| {
        parsed(text)["hooks"]["PreToolUse"][0]["hooks"][0]["sha256"].as_str().unwrap().to_owned()
    };
    let renewed = world.read(USER_FILE);
    assert_eq!(renewed, edited.replace(&pin(&edited), &pin(&renewed)));
    assert_mentions(&world.run(&bash("ls"))["reason"], &["s1 Bash"]);
}

#[test]
fn add_grants_nothing_unasked_and_leaves_a_broken_file_alone() {
    let world = with_guard();
    world.write(
        "hooks.json",
        hooks("Stop", [granted(wasm("guard.wasm", &[]), json!({"read": ["/**"]}))]).to_string(),
    );
    assert_mentions(
        &world.cli(&["add", "guard.wasm"], "").stderr,
        &[r#""capabilities":{"read":["/**"]}}; pass --yes"#],
    );
    assert!(!world.exists("../home/.config"));

    world.write(USER_FILE, "{ // mine");
    assert_mentions(&world.cli(&["add", "guard.wasm", "--yes"], "").stderr, &["was left as it is"]);
    assert_eq!(world.read(USER_FILE), "{ // mine");

    assert_eq!(world.cli(&["add", "guard.wasm", "--project"], "").code, 0);
    assert_has(
        &world.run(&sample("Stop"))["hooks"][0],
        json!({"id": "project:Stop:1", "trusted": false, "status": "success"}),
    );
    world.symlink("other/.hookcell", "../../home");
    assert_mentions(&world.cli(&["add", "guard.wasm", "--project", "other"], "").stderr, &["is a link"]);
}

#[test]
fn completions_know_the_commands_and_colour_follows_the_environment() {
    let world = with_guard();
    for shell in ["bash", "zsh", "fish"] {
        assert_mentions(&world.cli(&["completions", shell], "").stdout, &["inspect", "sandboxed"]);
    }
    let world = world.with_env("CLICOLOR_FORCE", "1");
    assert!(world.cli(&["new", "a"], "").stderr.contains('\x1b'));
    assert!(!world.with_env("NO_COLOR", "1").cli(&["new", "b"], "").stderr.contains('\x1b'));
}
