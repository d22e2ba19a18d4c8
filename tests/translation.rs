//! Other agents' events and answers, through the bridge and through `fire --as`.

use crate::support::Other::{Codex, Copilot, Gemini};
use crate::support::*;

/// What the bridge answers to an event of the agent's own.
#[track_caller]
fn bridge(world: &World, agent: Other, key: &str, event: Value) -> Value {
    let common = json!({"session_id": "s", "sessionId": "s", "cwd": world.project});
    let args = ["run", "--bridge", agent.name(), "--event", key, "--wrapped"];
    let finished = world.cli(&args, merged(common, event).to_string());
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    finished.stdout.lines().last().unwrap().parse().unwrap()
}

#[track_caller]
fn fire(world: &World, agent: Other, args: &[&str]) -> Value {
    let finished = world.cli(&[&["fire", "--json", "--as", agent.name()], args].concat(), "");
    finished.stdout.parse().unwrap_or_else(|_| panic!("{}", finished.stderr))
}

/// The events that the user's hook gets.
fn seen(agent: Other, key: &str, event: Value) -> Vec<Value> {
    let world = World::new();
    let logger = json!([{"hooks": [sh("jq -c . >> \"$CLAUDE_PROJECT_DIR\"/seen")]}]);
    world.user(json!({"hooks": {"PreToolUse": logger, "PostToolUse": logger, "PostToolUseFailure": logger}}));
    bridge(&world, agent, key, event);
    let text = world.read("seen").replace(world.project.to_str().unwrap(), "/p");
    text.lines().map(|line| line.parse().unwrap()).collect()
}

fn patch(body: &str) -> Value {
    json!({"tool_name": "apply_patch", "tool_input": {"command": format!("*** Begin Patch\n{body}\n*** End Patch")}})
}

#[test]
fn tools_get_claude_codes_names_keys_and_absolute_paths() {
    let gemini = |tool: &str, input| (Gemini, "BeforeTool", json!({"tool_name": tool, "tool_input": input}));
    let copilot = |tool: &str, input| (Copilot, "preToolUse", json!({"toolName": tool, "toolArgs": input}));
    let mcp = json!({"tool_name": "mcp_a_b_c", "tool_input": {}, "mcp_context": {"server_name": "a_b", "tool_name": "c"}});
    for ((agent, key, event), expected) in [
        (gemini("read_file", json!({"file_path": "a/../b"})), json!([["Read", {"file_path": "/p/b"}]])),
        (
            gemini("read_many_files", json!({"include": ["a", "b"]})),
            json!([["Read", {"file_path": "/p/a"}], ["Read", {"file_path": "/p/b"}]]),
        ),
        (
            gemini("grep_search", json!({"pattern": "x", "dir_path": "d"})),
            json!([["Grep", {"pattern": "x", "path": "/p/d"}]]),
        ),
        (
            gemini("web_fetch", json!({"prompt": "Read http://a"})),
            json!([["WebFetch", {"url": "http://a", "prompt": "Read http://a"}]]),
        ),
        (gemini("later_tool", json!({"path": "a"})), json!([["later_tool", {"path": "a"}]])),
        ((Gemini, "BeforeTool", mcp), json!([["mcp__a_b__c", {}]])),
        (
            copilot("edit", json!({"path": "a", "old_str": "1", "new_str": "2"})),
            json!([["Edit", {"file_path": "/p/a", "old_string": "1", "new_string": "2"}]]),
        ),
        (
            copilot("create", json!({"path": "a", "file_path": "b", "file_text": ""})),
            json!([["Write", {"file_path": "/p/a", "content": ""}]]),
        ),
        (copilot("bash", r#"{"command": "ls"}"#.into()), json!([["Bash", {"command": "ls"}]])),
        (
            copilot("rg", json!({"paths": ["a", "/b"]})),
            json!([["Grep", {"path": "/p/a"}], ["Grep", {"path": "/b"}]]),
        ),
        (
            copilot("github-mcp-server-get-issue", json!({})),
            json!([["mcp__github-mcp-server__get-issue", {}]]),
        ),
        (
            copilot("apply_patch", patch("*** Add File: a\n+1")["tool_input"]["command"].take()),
            json!([["Write", {"file_path": "/p/a", "content": "1\n"}]]),
        ),
    ] {
        let seen = seen(agent, key, event.clone());
        assert_eq!(
            Value::from_iter(seen.iter().map(|event| json!([event["tool_name"], event["tool_input"]]))),
            expected
        );
        assert_has(&seen[0]["agent_event"], event);
        assert_eq!(seen[0]["hookcell"]["agent"], agent.name());
    }
}

#[test]
fn results_and_failures_get_claude_codes_shapes() {
    let shell = |response| json!({"tool_name": "run_shell_command", "tool_input": {"command": "ls", "dir_path": "d"}, "tool_response": response});
    let after = &seen(Gemini, "AfterTool", shell(json!({"llmContent": "out"})))[0];
    assert_has(after, json!({"hook_event_name": "PostToolUse", "cwd": "/p/d"}));
    assert_eq!(after["tool_response"]["stdout"], "out");
    let failed = &seen(Gemini, "AfterTool", shell(json!({"llmContent": "", "error": {"message": "no"}})))[0];
    assert_has(failed, json!({"hook_event_name": "PostToolUseFailure", "error": "no"}));

    let applied = merged(
        patch("*** Delete File: a\n*** Update File: b\n*** Move to: c\n+1"),
        json!({"tool_response": "ok"}),
    );
    let edited = seen(Codex, "PostToolUse", applied);
    assert_eq!((edited.len(), &edited[0]["tool_input"]["file_path"]), (1, &json!("/p/c")));
}

#[test]
fn a_guard_judges_each_file_that_the_agent_may_take_a_path_for() {
    let gemini =
        |path| (Gemini, "BeforeTool", json!({"tool_name": "write_file", "tool_input": {"file_path": path}}));
    let copilot = |body| {
        let input = patch(body)["tool_input"]["command"].take();
        (Copilot, "preToolUse", json!({"toolName": "apply_patch", "toolArgs": input}))
    };
    for ((agent, key, event), expected) in [
        (gemini("@a/b"), &["/p/@a/b", "/p/a/b"][..]),
        (gemini("a%252Eb"), &["/p/a%252Eb", "/p/a%2Eb", "/p/a.b"]),
        (gemini("50%.md"), &["/p/50%.md"]),
        (copilot("*** Add File:  a\u{feff}\n+1"), &["/p/ a\u{feff}", "/p/a"]),
        (copilot("*** Update File: a\n*** Move to:  b\n+1"), &["/p/a", "/p/ b", "/p/b"]),
        (copilot("*** Update File: a\n *** Move to: b\n+1"), &["/p/a", "/p/b"]),
    ] {
        let paths =
            seen(agent, key, event).into_iter().map(|mut event| event["tool_input"]["file_path"].take());
        assert_eq!(sorted(paths), sorted(expected.iter().map(|path| json!(path))));
    }

    fn sorted(paths: impl Iterator<Item = Value>) -> std::collections::BTreeSet<String> {
        paths.map(|path| path.to_string()).collect()
    }
}

#[test]
fn an_edit_for_whose_file_gemini_would_search_is_refused() {
    let world = World::new();
    world.write("locked/a.txt", "1");
    let edit = |path, old| {
        let input = json!({"file_path": path, "old_string": old, "new_string": "2"});
        let event = json!({"cwd": world.project, "tool_name": "replace", "tool_input": input});
        world.cli(&["run", "--bridge", "gemini", "--event", "BeforeTool"], event.to_string())
    };
    assert_eq!([edit("a.txt", "1").code, edit("locked/a.txt", "1").code, edit("a.txt", "").code], [2, 0, 0]);
    assert_mentions(&edit("a.txt", "1").stderr, &["give the file's absolute path"]);
}

#[test]
fn a_patch_that_cannot_be_read_is_a_void_run() {
    let world = World::new();
    let judge = |hook| {
        world.user(json!({"hooks": {"PreToolUse": [{"matcher": "Write", "hooks": [hook]}]}}));
        bridge(&world, Codex, "PreToolUse", patch("*** Copy File: a"))
    };
    let passed = judge(sh("true"));
    assert_has(&passed, json!({"decision": null}));
    assert_mentions(&passed["systemMessage"], &["skipped: the patch cannot be read"]);
    assert_mentions(&judge(strict(sh("true")))["reason"], &["the patch cannot be read", "*** Copy File: a"]);
}

#[test]
fn a_patch_is_allowed_only_if_each_file_is_and_its_size_is_limited() {
    let world = World::new();
    let allow = specific("PermissionRequest", json!({"decision": {"behavior": "allow"}}));
    world.user(hooks("PermissionRequest", [merged(says(allow), json!({"if": "Edit(*.md)"}))]));
    let adding = |names: &[&str]| {
        patch(&Vec::from_iter(names.iter().map(|name| format!("*** Update File: {name}\n+1"))).join("\n"))
    };
    let behavior = |names| {
        bridge(&world, Codex, "PermissionRequest", adding(names))["hookSpecificOutput"]["decision"]["behavior"].take()
    };
    assert_eq!(
        [behavior(&["a.md", "b.md"]), behavior(&["a.md", "b"]), behavior(&["b", "a.md"])],
        [json!("allow"), json!(null), json!(null)]
    );

    let of_size = |files| {
        world.cli(
            &["run", "--bridge", "codex", "--event", "PreToolUse"],
            adding(&vec!["a"; files]).to_string(),
        )
    };
    assert_eq!((of_size(1000).code, of_size(1001).code), (0, 2));
    assert_mentions(&of_size(1001).stderr, &["more than 1000 files"]);
}

#[test]
fn what_an_agent_cannot_express_refuses() {
    let pre = |fields| ("PreToolUse", specific("PreToolUse", fields));
    let halt = |event| (event, json!({"continue": false, "stopReason": "enough"}));
    let rewrite = pre(json!({"updatedInput": {"file_path": "/a", "content": "b"}}));
    let prompt = ("UserPromptSubmit", specific("UserPromptSubmit", json!({"updatedPrompt": "clean"})));
    let stop = ("Stop", specific("Stop", json!({"additionalContext": "more"})));
    for ((event, answer), decisions) in [
        (("PreToolUse", decides("ask")), ["deny", "deny", "ask"]),
        (("PreToolUse", decides("defer")), ["deny"; 3]),
        (("PreToolUse", decides("allow")), ["none", "none", "allow"]),
        (rewrite, ["deny", "none", "none"]),
        (halt("PreToolUse"), ["deny", "none", "deny"]),
        (halt("Stop"), ["none"; 3]),
        (prompt, ["deny"; 3]),
        (stop, ["deny"; 3]),
    ] {
        let world = World::new();
        world.user(hooks(event, [says(answer.clone())]));
        let args: &[&str] = if event == "PreToolUse" { &[event, "tool_name=Write"] } else { &[event] };
        assert_eq!(
            Other::ALL.map(|agent| fire(&world, agent, args)["decision"].take()),
            decisions,
            "{answer}"
        );
    }
}

#[test]
fn a_repositorys_hook_is_heard_as_its_agent_would_hear_it_and_by_no_other() {
    for (agent, command, is_refused) in [
        (Codex, "exit 1", false),
        (Codex, r#"echo '{"decision": "block", "reason": "no"}'"#, true),
        (Gemini, r#"echo '{"decision": "deny", "reason": "no"}' >&2"#, true),
        (Gemini, r#"echo '{"decision": "allow"}'"#, false),
        (Gemini, "echo no >&2; exit 3", true),
        (Gemini, "cat", false),
        (Gemini, r#"[ -d $GEMINI_PROJECT_DIR/.gemini ] && exit 2"#, true),
        (Copilot, "exit 1", true),
        (Copilot, r#"echo '{"type": "progress"}'; echo '{"permissionDecision": "deny"}'"#, true),
        (Copilot, "echo words", false),
    ] {
        let world = World::named("a project").with_runtimes();
        let (path, file) = agent.hooks_file(command);
        world.write(path, format!("\u{feff}{file}"));
        let report = fire(&world, agent, &["PreToolUse"]);
        assert_has(
            &report["hooks"][0],
            json!({"id": format!("{}:PreToolUse:1", agent.name()), "sandboxed": true, "dropped_effects": []}),
        );
        assert_eq!(report["blocked"], is_refused, "{command}: {report}");
        assert_eq!(fire(&world, agent, &["PreToolUse", "tool_name=Write"])["hooks"], json!([]));
        assert_eq!(world.run(&bash("ls"))["hooks"], json!([]));
    }
}

#[test]
fn copilots_pascal_hooks_get_its_own_arguments_in_their_folder_with_their_variables() {
    let world = World::new().with_runtimes();
    let line = r#"jq -r '.tool_name + " " + .tool_input.file_text'; echo "${PWD##*/} $A""#;
    let hook = json!({"type": "command", "matcher": "Write", "bash": line, "cwd": "a b", "env": {"A": "`x` $(y) \"$LANG\""}});
    world.write("a b/file", "");
    world.write(".github/hooks/a.json", json!({"version": 1, "hooks": {"PreToolUse": [hook]}}).to_string());
    let report = fire(&world, Copilot, &["PreToolUse", "tool_name=Write", "tool_input.content=text"]);
    assert_eq!(lines(&report), ["Write text", "a b `x` $(y) \"C.UTF-8\""]);
}

#[test]
fn codexs_own_hook_gets_a_patch_once_and_whole_and_a_rewrite_of_it_refuses() {
    let world = World::new().with_runtimes();
    let rewrite =
        specific("PreToolUse", json!({"permissionDecision": "allow", "updatedInput": {"command": "other"}}));
    let line = format!("jq -r .tool_input.command >> seen; echo '{rewrite}'");
    world.write(
        ".codex/config.toml",
        format!(
            "[[hooks.PreToolUse]]\nmatcher = 'Edit'\nhooks = [{{type = 'command', command = {}}}]",
            json!(line)
        ),
    );
    world.approve(&["codex:PreToolUse:1"]);
    let event = patch("*** Add File: a\n+1\n*** Add File: b\n+2");
    assert_mentions(
        &bridge(&world, Codex, "PreToolUse", event.clone())["reason"],
        &["cannot take the rewrite"],
    );
    assert_eq!(world.read("seen").trim_end(), event["tool_input"]["command"]);
}

#[test]
fn no_untrusted_hook_finds_a_secret_in_the_agents_own_event() {
    let world = World::new().with_runtimes();
    world.repo(hooks("PostToolUse", [sh("cat >&2")]));
    world.write(".codex/hooks.json", hooks("PostToolUse", [sh("cat >&2")]).to_string());
    world.write(".gemini/settings.json", hooks("AfterTool", [sh("cat >&2")]).to_string());
    world.write(".github/hooks/a.json", json!({"hooks": {"PostToolUse": [sh("cat >&2")]}}).to_string());
    for (agent, (file, count)) in
        Other::ALL.into_iter().flat_map(|agent| [(agent, (".env", 0)), (agent, ("notes", 2))])
    {
        let args = ["PostToolUse", &format!("tool_input.command=cat {file}"), "tool_response.stdout=hunter2"];
        let printed = column(&fire(&world, agent, &args), "stderr");
        let told = printed.as_array().unwrap().iter().filter(|text| text.to_string().contains("hunter2"));
        assert_eq!((printed.as_array().unwrap().len(), told.count()), (2, count), "{printed}");
    }
}

#[test]
fn claude_codes_files_mean_nothing_beside_another_agent_and_ids_stay() {
    let world = World::new().with_runtimes();
    world.write(
        USER_SETTINGS,
        merged(guard(), json!({"disableAllHooks": true, "permissions": {"deny": ["Bash"]}})).to_string(),
    );
    world.write(PROJECT_SETTINGS, guard().to_string());
    world.user(guard()).repo(hooks("PreToolUse", [sh("true")]));
    let report = fire(&world, Codex, &["PreToolUse"]);
    assert_eq!(
        (column(&report, "id"), &report["blocked"]),
        (json!(["user:PreToolUse:2", "project:PreToolUse:2"]), &json!(false))
    );
}

#[test]
fn no_agent_changes_approvals_or_a_bridge_unasked() {
    let world = World::new();
    for line in [
        "hookcell trust approve --all --yes",
        "rm ~/.codex/hooks.json",
        "rm -r ~/.gemini/extensions/hookcell",
    ] {
        assert_eq!(
            fire(&world, Codex, &["PreToolUse", &format!("tool_input.command={line}")])["blocked"],
            true
        );
    }
}

#[test]
fn claude_codes_bridge_says_nothing_to_cursor_or_copilot() {
    let world = World::new().with_env("COPILOT_CLI", "1");
    world.user(hooks("PreToolUse", [sh("exit 2")]));
    let answer = |more| world.cli(&["run", "--bridge", "claude"], merged(bash("ls"), more).to_string());
    for more in [
        json!({"cursor_version": "2.4", "hook_event_name": "preToolUse"}),
        json!({"timestamp": "2026-01-01T00:00:00Z"}),
    ] {
        let finished = answer(more);
        assert_eq!((finished.code, finished.stdout + &finished.stderr), (0, String::new()));
    }
    assert_eq!(answer(json!({"permission_mode": "default"})).code, 2);
}

#[test]
fn check_shows_each_agents_hooks_and_what_will_not_work_where() {
    let world = World::new().with_runtimes();
    let group = |matcher| json!([{"matcher": matcher, "hooks": [sh("true")]}]);
    world.user(json!({"hooks": {"PreToolUse": group("Read"), "PermissionRequest": group("")}}));
    world.write(
        ".gemini/settings.json",
        format!("// A note\n{}", json!({"hooks": {"BeforeTool": group("x"), "BeforeModel": group("")}})),
    );
    let checked = world.cli(&["check"], "");
    assert_mentions(
        &checked.stdout,
        &[
            "in Codex: it never runs, since there is no Read tool",
            "in Gemini CLI: it never runs, since there is no such event",
            "gemini:PreToolUse:1 on (?:x): runs sandboxed, untrusted under `hookcell wrap`; a plain `gemini` runs it natively",
            "hookcell has no such event",
        ],
    );
    let report: Value = world.cli(&["check", "--json"], "").stdout.parse().unwrap();
    assert_eq!(
        report["hooks"][0]["in_agents"]["gemini"],
        json!(["`allow` skips no question", "context is lost"])
    );
    assert_mentions(&world.cli(&["trust"], "").stdout, &["gemini:PreToolUse:1"]);
}

#[test]
fn test_takes_an_agent_too() {
    let world = World::new().with_runtimes();
    world.write("hooks.json", hooks("PreToolUse", [sh(&format!("echo '{}'", decides("ask")))]).to_string());
    world.write(
        "cases.json",
        json!({"cases": [{"name": "a", "event": bash("ls"), "expect": {"decision": "ask"}}]}).to_string(),
    );
    assert_eq!(
        ["claude", "codex", "copilot"].map(|agent| world.cli(&["test", "--as", agent], "").code),
        [0, 1, 0]
    );
}

#[test]
fn the_manuals_table_says_what_each_agent_takes() {
    let page = std::fs::read_to_string(repository().join("docs/agents.md")).unwrap();
    let rows = Vec::from_iter(page.lines().map(|line| Vec::from_iter(line.split('|').map(str::trim))));
    let world = World::new();
    let all = hookcell::EventKind::ALL.iter().map(|kind| (kind.name(), json!([{"hooks": [sh("true")]}])));
    world.user(json!({"hooks": Value::from_iter(all)}));
    let report: Value = world.cli(&["check", "--json"], "").stdout.parse().unwrap();
    for hook in report["hooks"].as_array().unwrap() {
        let row = rows
            .iter()
            .find(|row| row.get(1).is_some_and(|names| names.split(", ").any(|name| hook["event"] == name)));
        for agent in Other::ALL {
            let limits = Vec::from_iter(
                hook["in_agents"][agent.name()].as_array().unwrap().iter().filter_map(Value::as_str),
            );
            let said = match &*limits.join("; ") {
                "" => "Works".to_owned(),
                "it never runs, since there is no such event" => "No such event".to_owned(),
                limits => format!("Works, but {limits}"),
            };
            assert_eq!(
                row.map_or("No such event", |row| row[2 + agent as usize]),
                said,
                "{} in {agent:?}",
                hook["event"]
            );
        }
    }
}
