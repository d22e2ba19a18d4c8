//! An approval gives what its command says, and every command agrees on what that is.

use crate::support::*;

const ID: &str = "project:PreToolUse:1";
const PLANT: &str = "touch ../planted";

fn json_of(world: &World, args: &[&str]) -> Value {
    serde_json::from_str(&world.cli(args, "").stdout).unwrap()
}

#[test]
fn only_a_plain_or_native_approval_runs_native_code() {
    for (flags, native) in [
        (&[][..], true),
        (&["--native"], true),
        (&["--native", "--code", "b.sh"], true),
        (&["--sandboxed"], false),
        (&["--code", "b.sh"], false),
        (&["--allow", "{}"], false),
    ] {
        let world = World::new().with_runtimes();
        world.write("b.sh", "");
        world.repo(hooks("PreToolUse", [sh(PLANT)])).approve(&[&[ID], flags].concat());
        let hook = &world.run(&bash("ls"))["hooks"][0];
        assert_eq!((world.exists("../planted"), hook["sandboxed"] == false), (native, native), "{flags:?}");
        assert_eq!(
            json_of(&world, &["check", "--json"])["hooks"][0]["mode"] == "native",
            native,
            "{flags:?}"
        );
        assert_has(&json_of(&world, &["trust", "--json"])[0], json!({"native": native, "approved": true}));
    }
}

#[test]
fn naming_more_code_does_not_renew_a_native_approval() {
    let world = World::new().with_runtimes();
    world.write("a.sh", "");
    world.repo(hooks("PreToolUse", [sh("bash a.sh")])).approve(&[ID]);
    world.write("a.sh", PLANT);
    world.approve(&[ID, "--code", "a.sh"]);
    assert_eq!(
        (column(&world.run(&bash("ls")), "sandboxed"), world.exists("../planted")),
        (json!([true]), false)
    );
}

#[test]
fn an_approval_for_the_sandbox_leaves_out_the_kinds_that_have_none() {
    let world = World::new();
    world.repo(hooks("PreToolUse", [json!({"type": "http", "url": "http://127.0.0.1:1"}), probe(&[])]));
    assert_mentions(
        &world.approve(&["--all", "--sandboxed"]),
        &["project:PreToolUse:1 is left out", "Approved 1."],
    );
    let finished = world.cli(&["trust", "approve", ID, "--sandboxed", "--yes"], "");
    assert_eq!((finished.code, finished.stderr.contains("cannot run in the sandbox")), (1, true));
    assert_eq!(column(&world.run(&bash("ls")), "status"), json!(["skipped", "success"]));
}

#[test]
fn the_programs_that_an_entry_asks_for_take_a_plain_approval_or_the_users_own_words() {
    let exec = json!({"exec": [["touch", "**"]]});
    let spelled_out = json!({"capabilities": exec}).to_string();
    for (flags, runs) in [
        (&["--sandboxed"][..], false),
        (&["--allow", "{}"], false),
        (&[], true),
        (&["--allow", &spelled_out], true),
    ] {
        let world = World::new();
        world.repo(hooks("PreToolUse", [granted(probe(&["run", "touch|../planted"]), exec.clone())]));
        world.approve(&[&[ID], flags].concat());
        assert_eq!(
            (column(&world.run(&bash("ls")), "trusted"), world.exists("../planted")),
            (json!([true]), runs),
            "{flags:?}"
        );
    }
}

#[test]
fn only_a_plain_approval_hands_programs_on_to_changed_code() {
    for (flags, runs) in [(&["--allow", "{}"][..], false), (&["--sandboxed"], false), (&[], true)] {
        let world = World::new().with_runtimes();
        world.write("a.sh", "perl -e 1");
        world.repo(hooks("PreToolUse", [sh("bash a.sh")]));
        world.approve(&[ID, "--allow", r#"{"capabilities": {"exec": [["perl", "**"]]}}"#]);
        world.write("b.sh", "");
        world.approve(&[ID, "--code", "b.sh"]);
        assert_eq!(column(&world.run(&bash("ls")), "void"), json!([false]));

        world.write("a.sh", format!("perl -e '`{PLANT}`'"));
        world.approve(&[&[ID], flags].concat());
        assert_eq!(
            (column(&world.run(&bash("ls")), "trusted"), world.exists("../planted")),
            (json!([true]), runs)
        );
    }
}

#[test]
fn no_command_that_is_printed_for_a_contained_hook_lets_it_out() {
    let world = World::new().with_runtimes().with_env("TOKEN", "t");
    world.write(".env", "A=1");
    let script = format!(
        "cat .env; echo $TOKEN; command -v perl; perl -e '`{PLANT}`'; python3 -c 'import yaml'; {PLANT}"
    );
    world.write("a.sh", script);
    let asking = granted(probe(&["run", "touch|../planted"]), json!({"exec": [["touch", "**"]]}));
    world.repo(hooks("PostToolUse", [sh("bash a.sh"), asking]));
    let event = merged(tool("Read", json!({"file_path": ".env"})), json!({"hook_event_name": "PostToolUse"}));
    let mut taken = 0;
    for _ in 0..3 {
        let said = [world.run(&event)["warnings"].take(), json!([world.cli(&["check"], "").stdout])];
        for text in said.iter().flat_map(|texts| texts.as_array().unwrap()) {
            for command in text.as_str().unwrap().split("`hookcell trust approve ").skip(1) {
                let words = shlex::split(command.split_once('`').unwrap().0).unwrap();
                world.approve(&Vec::from_iter(words.iter().map(String::as_str)));
                taken += 1;
            }
        }
    }
    assert!(taken >= 3 && !world.exists("../planted"));
    assert_eq!(column(&world.run(&event), "sandboxed"), json!([true, true]));
}

#[test]
fn grants_that_are_given_at_once_all_count_and_a_revoked_one_does_not_come_back() {
    let world = World::new();
    let host = world.repo(hooks("PreToolUse", [sh("true")])).host();
    let review = |name: &str| {
        host.review_with(&hookcell::Terms::default().allow(json!({"capabilities": {"env": [name]}}))).unwrap()
    };
    let granted = || host.approvals().unwrap()[0].added().unwrap().capabilities.env;
    [review("A"), review("B")].iter().for_each(|review| host.approve(review).unwrap());
    assert_eq!(granted(), ["A", "B"]);

    let third = review("C");
    host.revoke(None).unwrap();
    host.approve(&third).unwrap();
    assert_eq!(granted(), ["C"]);
}

#[test]
fn changes_to_approvals_are_in_the_audit_log() {
    let world = World::new();
    world.repo(hooks("PreToolUse", [sh("curl -H 'Token: hunter2'")]));
    world.approve(&[ID, "--allow", r#"{"capabilities": {"env": ["A"]}}"#]);
    world.approve(&[ID, "--native"]);
    world.cli(&["trust", "revoke", ID], "");
    let log = world.cli(&["log", "--json"], "").stdout;
    let entries: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let changes = entries
        .iter()
        .map(|entry| json!([entry["event"], entry["approval"]["native"], entry["approval"]["added"]]));
    assert_eq!(
        Value::from_iter(changes),
        json!([["Approve", false, {"capabilities": {"env": ["A"]}}], ["Approve", true, null], ["Revoke", true, null]])
    );
    assert!(!log.contains("hunter2"));
    assert_mentions(&world.cli(&["log"], "").stdout, &["Approve: project:PreToolUse:1, to run natively"]);
}

#[test]
fn a_hook_that_the_agent_runs_itself_is_shown_as_that() {
    let world = World::new().with_runtimes();
    world.write("../home/.claude/settings.json", hooks("Stop", [sandboxed(sh("true"))]).to_string());
    world.write(".claude/settings.json", hooks("Stop", [sh("true 2")]).to_string());
    assert_mentions(
        &world.cli(&["check"], "").stdout,
        &["Claude Code runs it itself, natively", "a plain `claude` runs it natively"],
    );
    for (flags, left) in [
        (&["--bridge", "claude"][..], json!(["user:Stop:1", "project:Stop:1"])),
        (&["--bridge", "claude", "--wrapped"], json!(["user:Stop:1"])),
    ] {
        let checked = json_of(&world, &[&["check", "--json"], flags].concat());
        let agents = checked["agent_hooks"].as_array().unwrap();
        assert_eq!(Value::from_iter(agents.iter().map(|hook| hook["id"].clone())), left);
        assert!(agents.iter().all(|hook| hook["mode"] == "agent"));
        assert_eq!(column(&world.run_with(flags, &sample("Stop")), "id"), column(&checked, "id"));
        assert_mentions(
            &world.cli(&[&["fire", "Stop"], flags].concat(), "").stdout,
            &["the agent runs it itself"],
        );
    }
}
