//! `hookcell check` and `hookcell schema`.

use crate::support::*;

fn diagnostics(world: &World) -> (i32, String) {
    let finished = world.cli(&["check", "--json", "--trust"], "");
    (finished.code, serde_json::from_str::<Value>(&finished.stdout).unwrap()["diagnostics"].to_string())
}

#[test]
fn it_lists_every_hook_annotates_the_source_and_runs_nothing() {
    let world = World::new();
    world.user(json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
        merged(sh("touch ran"), json!({"if": "Bash(git *)", "timeout": 5000})),
        {"type": "wasm", "component": "guard.wasm"},
        {"type": "wasm", "component": "absent.wasm"},
    ]}]}}));
    world.write("../home/.config/hookcell/guard.wasm", std::fs::read(guest("plain")).unwrap());
    world.repo(hooks(
        "Stop",
        [
            probe(&[]),
            json!({"type": "http", "url": "http://127.0.0.1:1/\x1b[2J"}),
            json!({"type": "command"}),
        ],
    ));
    let finished = world.cli(&["check"], "");
    assert_eq!((finished.code, world.exists("ran")), (1, false));
    insta::assert_snapshot!(finished.stdout.replace(world.root.to_str().unwrap(), ""));
}

#[test]
fn common_mistakes_are_warnings() {
    let world = World::new();
    world.script("hook.sh", "#!/bin/sh\necho \"$CLAUDE_FILE_PATHS\"\n");
    let matching =
        |matcher: &str| json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [sh("true")]}]}});
    let running = |command| hooks("PreToolUse", [sh(command)]);
    for (settings, message) in [
        (running("$CLAUDE_PROJECT_DIR/hook.sh"), "unquoted"),
        (running("\"$CLAUDE_PROJECT_DIR/hook.sh\""), "never set"),
        (running("\"${CLAUDE_PROJECT_DIR}\"/absent.sh"), "does not exist"),
        (running("sh hook.sh"), "relative path"),
        (running("cat /Users/someone/notes"), "hard-coded home path"),
        (running("true && no-such-program"), "not on PATH"),
        (matching("Bash(git *)"), "only the tool's name"),
        (matching("tool == \"Bash\""), "only the tool's name"),
        (matching("bash"), "case-sensitive"),
        (matching("mcp__notes"), "mcp__notes__.*"),
        (hooks("Stop", [merged(sh("true"), json!({"if": "Bash"}))]), "never runs"),
        (hooks("Stop", [merged(sh("true"), json!({"onfailure": "block"}))]), "has no `onfailure`"),
        (hooks("pre_tool_use", [sh("true")]), "write `PreToolUse`"),
    ] {
        world.write(".claude/settings.json", settings.to_string());
        let (code, found) = diagnostics(&world);
        assert_eq!(code, 0, "{found}");
        assert_mentions(&found, &[message]);
    }
}

#[test]
fn what_cannot_work_is_an_error() {
    let world = World::new();
    for (settings, message) in [
        (json!({"hooks": [{"event": "Stop"}]}), "keyed by event"),
        (json!({"Stop": []}), "outside `hooks`"),
        (hooks("Stop", [granted(sh("true"), json!({"read": vec!["a"; 129]}))]), "128 globs"),
        (json!({"hooks": {"PreToolUse": [{"matcher": "[", "hooks": [sh("true")]}]}}), "not a valid regex"),
        (hooks("PreToolUse", [merged(sh("true"), json!({"if": "Bash|Edit"}))]), "not one rule"),
        (hooks("PreToolUse", [probe(&[])]), "drops this whole file"),
    ] {
        world.write(".claude/settings.json", settings.to_string());
        let (code, found) = diagnostics(&world);
        assert_eq!(code, 1, "{found}");
        assert_mentions(&found, &[message]);
    }
}

#[test]
fn a_sound_configuration_has_no_diagnostics() {
    let world = World::new().with_env("ANTHROPIC_API_KEY", "dummy");
    world.script("a b.sh", "#!/bin/sh\n");
    let handlers = [
        merged(
            sh("cd \"$CLAUDE_PROJECT_DIR\" && [ -f x ] || \"$CLAUDE_PROJECT_DIR/a b.sh\""),
            json!({"timeout": 30, "async": true, "shell": "bash"}),
        ),
        json!({"type": "http", "url": "http://127.0.0.1:1/", "headers": {}, "allowedEnvVars": [], "statusMessage": "s"}),
        json!({"type": "agent", "prompt": "?", "model": "haiku", "once": true}),
        merged(probe(&[]), json!({"config": 1, "limits": {}, "capabilities": {}})),
    ];
    world.repo(merged(hooks("PostToolUse", handlers), json!({"$schema": "schema.json", "version": 1})));
    assert_eq!(diagnostics(&world), (0, "[]".into()));
}

#[test]
fn the_published_schema_is_the_generated_one() {
    let published = std::fs::read_to_string(repository().join("docs/hooks.schema.json")).unwrap();
    assert!(
        World::new().cli(&["schema"], "").stdout == published,
        "run `hookcell schema > docs/hooks.schema.json`"
    );
}
