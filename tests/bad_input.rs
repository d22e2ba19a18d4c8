//! Bad events, files and code get a message, and odd ones get judged.

use std::fs;

use crate::support::*;

fn guarded() -> World {
    let world = World::new();
    let group = json!([{"matcher": "Bash", "hooks": [wasm(guest("command-guard"), &[])]}, {"matcher": "Read", "hooks": [wasm(guest("secret-file-guard"), &[])]}]);
    world.user(json!({"hooks": {"PreToolUse": group}}));
    world
}

#[test]
fn an_unreadable_event_is_refused_with_its_cause() {
    let world = guarded();
    let deep =
        format!(r#"{{"hook_event_name":"PreToolUse","x":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    for (input, cause) in [
        (b"".to_vec(), "not a JSON object"),
        (br#"{"hook_event_name": "PreToolUse""#.to_vec(), "line 1 column"),
        (b"[]".to_vec(), "not a JSON object"),
        (br#"{"hook_event_name": 7}"#.to_vec(), "`hook_event_name`"),
        (b"{\"hook_event_name\": \"\xff\"}".to_vec(), "UTF-8"),
        // A guest that uses `serde_json` could not read past this key, so it must not get that far.
        (br#"{"hook_event_name": "Stop", "a": {"$serde_json::private::RawValue": 1}}"#.to_vec(), "RawValue"),
        (deep.into_bytes(), "nested more than 2048"),
        (vec![b' '; 65 << 20], "larger than 64 MiB"),
    ] {
        for args in [&["run"][..], &["run", "--json"]] {
            let finished = world.cli(args, &input);
            assert_eq!((finished.code, finished.stdout.as_str()), (2, ""));
            assert_mentions(&finished.stderr, &["stdin", cause]);
        }
    }
}

#[test]
fn odd_but_valid_json_reaches_both_guards() {
    let world = guarded();
    let deep = format!(r#""x": {}{}"#, "[".repeat(2000), "]".repeat(2000));
    let oddities = [
        r#""x": "\ud800""#,
        r#""\udc00": 1"#,
        r#""x": "\u0000""#,
        r#""x": 1e999"#,
        r#""x": 123456789012345678901234567890"#,
        r#""command": "ls", "file_path": "a", "tool_name": "Other""#,
        r#""description": []"#,
        &deep,
    ];
    for odd in oddities {
        for (tool, input) in [
            ("Bash", r#""comm\u0061nd": "git push -f origin main""#),
            ("Read", r#""file_path": "\/p\/.env""#),
        ] {
            let event = format!(
                "\u{feff}{{{odd},\r\n\"hook_event_name\": \"PreToolUse\", \"tool_name\": \"{tool}\", \"tool_input\": {{{odd}, {input}}}}}\r\n"
            );
            let finished = world.cli(&["run"], &event);
            assert_eq!(finished.code, 2, "{event}");
            assert!(finished.stdout.contains(r#""permissionDecision":"deny""#), "{}", finished.stderr);
        }
    }
}

#[test]
fn an_event_of_64_mib_reaches_both_guards() {
    let world = guarded();
    let padding = "x".repeat(64 << 20);
    for (tool, input) in
        [("Bash", r#""command": "git push -f origin main""#), ("Read", r#""file_path": "/p/.env""#)]
    {
        let event = format!(
            r#"{{"hook_event_name": "PreToolUse", "tool_name": "{tool}", "tool_input": {{"description": "{padding}", {input}}}}}"#
        );
        assert_mentions(&world.cli(&["run", "--json"], event).stdout, &[r#""decision":"deny""#]);
    }
}

#[test]
fn bad_code_is_named_with_its_cause_and_the_other_hooks_run() {
    let world = World::new();
    let whole = fs::read(guest("plain")).unwrap();
    let wat = |text: &str| wat::parse_str(text).unwrap();
    let handler = |version| {
        format!(
            r#"(component (instance $empty) (export "hookcell:hook/handler@{version}" (instance $empty)))"#
        )
    };
    let cases = [
        ("text.wasm", b"#!/bin/sh\n".to_vec(), "not a WebAssembly binary"),
        ("source.wasm", b"(module)".to_vec(), "not a WebAssembly binary"),
        ("empty.wasm", Vec::new(), "empty"),
        ("stub.wasm", whole[..5].to_vec(), "truncated"),
        ("half.wasm", whole[..whole.len() / 2].to_vec(), "truncated"),
        ("world.wasm", wat("(component)"), "exports neither"),
        ("later.wasm", wat(&handler("9.0.0")), "upgrade hookcell"),
        ("hollow.wasm", wat(&handler("0.1.0")), "does not fit"),
        ("library.wasm", wat("(module)"), "no `_start`"),
        (
            "import.wasm",
            wat(r#"(component (import "acme:db/query" (instance (export "run" (func)))))"#),
            "acme:db/query",
        ),
        (
            "env.wasm",
            wat(r#"(module (import "env" "system" (func)) (func (export "_start")))"#),
            "env::system",
        ),
        ("trap.wasm", wat(r#"(module (func (export "_start") unreachable))"#), "trapped"),
    ];
    world.fifo("../fifo.wasm");
    let mut expected = vec![
        ("absent.wasm", "no such file"),
        ("fifo.wasm", "not a regular file"),
        ("home", "not a regular file"),
    ];
    for (name, bytes, cause) in cases {
        world.write(format!("../{name}"), bytes);
        expected.push((name, cause));
    }

    let broken = expected.iter().map(|(name, _)| wasm(world.root.join(name), &[]));
    let report = world.try_hooks(&bash("shred a"), broken.chain([wasm(guest("plain"), &[])]));
    assert_eq!(report["reason"], "no shredding");
    for (index, (name, cause)) in expected.into_iter().enumerate() {
        assert_eq!(report["hooks"][index]["status"], "non_blocking_error");
        assert_mentions(&report["warnings"][index], &[name, cause]);
    }
}

#[test]
fn a_bad_file_is_named_and_the_other_files_count() {
    let world = guarded();
    let utf16: Vec<u8> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (contents, cause) in [
        (
            b"{\n  // note\n}".to_vec(),
            "settings.json:2: key must be a string at line 2 column 3; JSON has no comments",
        ),
        (b"{\"hooks\": {},\n}".to_vec(), "trailing comma"),
        (b"[]".to_vec(), "expected a JSON object"),
        ("[".repeat(100_000).into_bytes(), "recursion limit"),
        (vec![b' '; 2 << 20], "larger than 1 MiB"),
        (utf16, "save it as UTF-8"),
    ] {
        world.write(".claude/settings.json", contents);
        let report = world.run(&bash("rm -rf /"));
        assert_eq!(report["decision"], "deny");
        assert_mentions(&report["warnings"], &[".claude/settings.json", cause]);
    }
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let world = World::named("my prójekt");
    world.write(".hookcell/gärd 1.wasm", fs::read(guest("plain")).unwrap());
    let clean =
        format!("{:#}", hooks("PreToolUse", [wasm("${CLAUDE_PROJECT_DIR}/.hookcell/gärd 1.wasm", &[])]));
    for saved in
        [clean.clone(), format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), format!("\n\t{clean}\n\n")]
    {
        world.write(".hookcell/hooks.json", saved);
        let report = world.run(&bash("shred a"));
        assert_eq!((&report["decision"], &report["warnings"]), (&json!("deny"), &json!([])));
    }
}

#[test]
fn a_missing_project_or_settings_file_is_named() {
    let world = World::new();
    let finished = world.cli(&["run", "--project", "absent"], bash("ls").to_string());
    assert_eq!(finished.code, 2);
    assert_mentions(&finished.stderr, &["absent", "project folder"]);
    assert_mentions(
        &world.run_with(&["--settings", "absent.json"], &bash("ls"))["warnings"],
        &["absent.json", "cannot read"],
    );
}

#[test]
fn a_missing_plugin_and_a_misspelled_event_are_named() {
    let report =
        World::new().run_with(&["--plugin-dir", "absent"], &json!({"hook_event_name": "pre_tool_use"}));
    assert_mentions(&report["warnings"], &["no such plugin folder", "hooks for `PreToolUse`"]);
}

#[test]
fn a_file_from_a_later_version_is_left_alone() {
    let world = World::new();
    let report =
        world.user(merged(hooks("PreToolUse", [sh("exit 2")]), json!({"version": 2}))).run(&bash("ls"));
    assert_eq!(report["hooks"], json!([]));
    assert_mentions(&report["warnings"], &["later hookcell"]);
}
