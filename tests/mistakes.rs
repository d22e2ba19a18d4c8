//! Files as people type them. A mistake is named, and drops no guard in silence.

use crate::support::*;

const USER_FILE: &str = "../home/.config/hookcell/hooks.json";

fn guard() -> Value {
    hooks("PreToolUse", [sh("grep -q push && exit 2; exit 0")])
}

fn decisions(world: &World) -> [Value; 2] {
    ["git push", "ls"].map(|command| world.run(&bash(command))["decision"].take())
}

#[test]
fn the_users_file_keeps_its_last_good_guards() {
    let later = merged(json!({"version": 2}), hooks("Stop", [])).to_string();
    for (file, broken) in [
        (USER_FILE, "{\"hooks\": {"),
        (USER_FILE, &later),
        ("../home/.claude/settings.json", "[]"),
        ("../managed/managed-settings.json", "{,}"),
    ] {
        let world = World::new();
        world.write(file, merged(guard(), json!({"env": {"TOKEN": "hunter2"}})).to_string());
        assert_eq!(decisions(&world), ["deny", "none"]);
        world.write(file, broken);
        assert_eq!(decisions(&world), ["deny", "none"], "{broken}");
        assert_mentions(&world.run(&bash("ls"))["warnings"], &["its last good version is used"]);
        for copy in world.root.join("home/.local/share/hookcell/last-good-v1").read_dir().unwrap() {
            assert!(!std::fs::read_to_string(copy.unwrap().path()).unwrap().contains("hunter2"));
        }
        world.write(file, "{}");
        assert_eq!(decisions(&world), ["none", "none"]);
    }
}

#[test]
fn with_no_good_version_it_asks() {
    let world = World::new();
    world.write(USER_FILE, "{\"hooks\": {");
    assert_eq!(decisions(&world), ["ask", "ask"]);
    assert_mentions(
        &world.answer(&bash("ls")).stdout,
        &[r#""permissionDecision":"ask""#, "could not be loaded"],
    );
    assert_eq!(world.run(&sample("UserPromptSubmit"))["decision"], "none");
}

#[test]
fn a_repositorys_broken_file_keeps_its_approved_hooks_and_asks_nothing() {
    let world = World::new();
    world.write(".hookcell/hooks.json", "<<<<<<< HEAD");
    assert_eq!(decisions(&world), ["none", "none"]);
    world.repo(guard()).approve(&["--all"]);
    for broken in ["<<<<<<< HEAD".to_owned(), guard().to_string() + &" ".repeat(2 << 20)] {
        world.write(".hookcell/hooks.json", broken);
        assert_eq!(decisions(&world), ["deny", "none"]);
    }
}

#[test]
fn a_strict_guard_that_does_not_load_is_not_passed_over() {
    let guard = || strict(sh("true"));
    for (settings, event, decision) in [
        (hooks("PreToolUse", [merged(guard(), json!({"timeout": "5"}))]), "PreToolUse", "ask"),
        (hooks("PreToolUse", [merged(sh("true"), json!({"OnFailure": "block"}))]), "PreToolUse", "ask"),
        (hooks("pretooluse", [guard()]), "PreToolUse", "ask"),
        (json!({"Hooks": hooks("PreToolUse", [guard()])["hooks"]}), "PreToolUse", "ask"),
        (json!({"hooks": {"PreToolUse": [guard()]}}), "PreToolUse", "ask"),
        (json!({"hooks": [guard()]}), "PreToolUse", "ask"),
        (hooks("UserPromptSubmit", [merged(guard(), json!({"type": "comand"}))]), "UserPromptSubmit", "deny"),
        (
            json!({"hooks": {"PreToolUse": [{"matcher": "Bash(", "hooks": [strict(sh("exit 2"))]}]}}),
            "PreToolUse",
            "deny",
        ),
        // These were never meant to block, or are put aside.
        (hooks("PreToolUse", [merged(sh("true"), json!({"timeout": "5"}))]), "PreToolUse", "none"),
        (hooks("Stop", [merged(guard(), json!({"timeout": "5"}))]), "Stop", "none"),
        (json!({"_hooks": hooks("PreToolUse", [guard()])["hooks"]}), "PreToolUse", "none"),
    ] {
        assert_eq!(
            World::new().user(settings.clone()).run(&sample(event))["decision"],
            decision,
            "{settings}"
        );
    }
}

#[test]
fn a_key_or_tool_in_the_wrong_letter_case_is_named_with_its_spelling() {
    let group = |group: Value| json!({"hooks": {"PreToolUse": [group]}});
    let hook = |fields| hooks("PreToolUse", [merged(sh("true"), fields)]);
    for (settings, wrong, right) in [
        (json!({"Hooks": {}}), "Hooks", "hooks"),
        (json!({"disable_all_hooks": true}), "disable_all_hooks", "disableAllHooks"),
        (json!({"permissions": {"Deny": []}}), "Deny", "deny"),
        (json!({"permissions": {"deny": ["bash(rm *)"]}}), "bash", "Bash"),
        (group(json!({"Matcher": "Bash", "hooks": []})), "Matcher", "matcher"),
        (group(json!({"matcher": "Edit|webfetch", "hooks": []})), "webfetch", "WebFetch"),
        (hook(json!({"if": "READ(.env)"})), "READ", "Read"),
        (hook(json!({"Timeout": 5})), "Timeout", "timeout"),
        (hooks("PreToolUse", [says(json!({"Decision": "block"}))]), "Decision", "decision"),
    ] {
        let warnings = World::new().user(settings).run(&bash("ls"))["warnings"].take();
        assert_mentions(&warnings, &[&format!("`{wrong}`"), &format!("write `{right}`")]);
    }
}

#[test]
fn a_whole_number_may_be_written_with_a_point() {
    let world = World::new();
    let limited = |mib: f64| {
        world
            .try_hooks(&bash("ls"), [merged(probe(&["allocate", "9"]), json!({"limits": {"memoryMb": mib}}))])
    };
    assert_eq!(column(&limited(64.0), "status"), json!(["success"]));
    assert_mentions(&limited(8.0)["warnings"], &["more than 8 MiB"]);
    assert_mentions(&limited(8.5)["warnings"], &["expected a whole number"]);
}

#[test]
fn a_tool_event_without_its_tool_reaches_every_guard_and_is_allowed_by_none() {
    let world = World::new();
    let on_bash = |hook| json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [merged(hook, json!({"if": "Bash(rm *)"}))]}]}});
    for tool in
        [json!({}), json!({"tool_name": null}), json!({"tool_name": ["Bash"]}), json!({"tool_name": ""})]
    {
        let event = merged(json!({"hook_event_name": "PreToolUse", "tool_input": {"command": "rm a"}}), tool);
        assert_eq!(world.user(on_bash(sh("exit 2"))).run(&event)["decision"], "deny");
        assert_eq!(world.user(on_bash(says(decides("allow")))).run(&event)["decision"], "none");
    }
}

#[test]
fn a_path_rule_holds_after_the_agent_changes_folder() {
    let world = World::new();
    let web = world.write("web/a", "").with_file_name("");
    let write = |path: &str| {
        merged(tool("Write", json!({"file_path": world.project.join(path)})), json!({"cwd": web}))
    };
    let by_condition = hooks("PreToolUse", [merged(sh("exit 2"), json!({"if": "Write(db/gen/**)"}))]);
    for settings in [json!({"permissions": {"deny": ["Edit(db/gen/**)"]}}), by_condition] {
        world.user(settings);
        let decisions =
            ["db/gen/a", "web/db/gen/a", "db/a"].map(|path| world.run(&write(path))["decision"].take());
        assert_eq!(decisions, ["deny", "deny", "none"]);
    }
}

#[test]
fn managed_files_that_start_with_a_dot_are_passed_over_and_a_stop_cap_of_0_is_none() {
    let world = World::new().with_env("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "0");
    world.write("../managed/managed-settings.d/.old.json", r#"{"disableAllHooks": true}"#);
    world.user(hooks("Stop", [sh("exit 2")]));
    (0..10).for_each(|_| assert_eq!(world.run(&sample("Stop"))["blocked"], true));
}
