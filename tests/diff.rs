//! `hookcell diff`.

use crate::support::*;

fn base() -> World {
    let world = World::named("my prój");
    let guard = strict(sh(r#""$CLAUDE_PROJECT_DIR"/tools/hooks/guard.sh"#));
    let settings = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [guard, sh("true")]}]}, "permissions": {"deny": ["Read(.env)"]}});
    world.write(PROJECT_SETTINGS, format!("{settings:#}"));
    world.script("tools/hooks/guard.sh", "source lib/rules.sh");
    world.write(
        ".mcp.json",
        json!({"mcpServers": {"db": {"command": "node", "args": ["db.js"]}}}).to_string(),
    );
    world.write(".claude/skills/ship/SKILL.md", page(json!({"description": "ships"}), "Ship it."));
    world.write(".gitignore", "*.log\nsettings.local.json\n");
    ["lib/rules.sh", "tools/hooks/words.txt", "db.js", "src/a.py", "CLAUDE.md"]
        .iter()
        .for_each(|path| drop(world.write(path, "")));
    world.repo(hooks("Stop", [probe(&[])])).commit();
    world
}

/// Each change, in a few words.
fn changes(world: &World) -> Vec<String> {
    let finished = world.cli(&["diff", "main", "--json"], "");
    let report: Value = finished.stdout.parse().unwrap_or_else(|_| panic!("{}", finished.stderr));
    let words =
        |change: &Value| ["change", "kind", "id", "file"].map(|key| change[key].as_str().unwrap()).join(" ");
    let changes = Vec::from_iter(report["changes"].as_array().unwrap().iter().map(words));
    assert_eq!(finished.code, i32::from(!changes.is_empty()));
    changes
}

#[test]
fn what_starts_nothing_is_no_change() {
    let world = base();
    let mut settings: Value = world.read(PROJECT_SETTINGS).parse().unwrap();
    settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().reverse();
    world.write(PROJECT_SETTINGS, format!("\u{feff}{}\r\n", merged(settings, json!({"model": "opus"}))));
    world.write(".claude/settings.local.json", guard().to_string());
    world.write(".claude/skills/ship/SKILL.md", page(json!({"description": "sails"}), "Sail it."));
    ["src/a.py", "CLAUDE.md", ".claude/run.log", ".github/workflows/ci.yml"]
        .iter()
        .for_each(|path| drop(world.write(path, "new")));
    assert_eq!(changes(&world), [""; 0]);
}

#[test]
fn each_way_to_change_what_runs_is_named() {
    let world = base();
    let edit = |file: &str, filter: &str| format!("jq '{filter}' {file} > ../next && mv ../next {file}");
    let settings = |filter| edit(PROJECT_SETTINGS, filter);
    let put = |path: &str, text: &dyn ToString| {
        format!("mkdir -p \"$(dirname {path})\"; cat > {path} <<'END'\n{}\nEND", text.to_string())
    };
    let guard = "changed hook project:PreToolUse:1 .claude/settings.json";
    let stop = "changed hook project:Stop:1 .hookcell/hooks.json";
    let mut cases = vec![
        ("echo exit >> tools/hooks/guard.sh".to_owned(), guard),
        ("echo exit >> lib/rules.sh".to_owned(), guard),
        ("chmod -x tools/hooks/guard.sh".to_owned(), guard),
        ("ln -sf /bin/true tools/hooks/guard.sh".to_owned(), guard),
        (settings(".hooks.PreToolUse[0].hooks[0] |= del(.onFailure)"), guard),
        (
            settings("del(.hooks.PreToolUse[0].hooks[0])"),
            "removed hook project:PreToolUse:1 .claude/settings.json",
        ),
        ("echo >> .hookcell/probe.wasm".to_owned(), stop),
        (edit(".hookcell/hooks.json", r#".hooks.Stop[0].hooks[0].capabilities = {read: ["/**"]}"#), stop),
        (edit(".hookcell/hooks.json", r#".env = {A: "1"}"#), "added setting env .hookcell/hooks.json"),
        ("echo a > tools/hooks/words.txt".to_owned(), "changed file  tools/hooks/words.txt"),
        (settings("del(.permissions)"), "removed setting permissions.deny .claude/settings.json"),
        (settings(".disableAllHooks = true"), "added setting disableAllHooks .claude/settings.json"),
        (
            settings(".enableAllProjectMcpServers = true"),
            "added setting enableAllProjectMcpServers .claude/settings.json",
        ),
        (
            settings(r#".permissions.allow = ["Bash"]"#),
            "added extra setting:permissions.allow .claude/settings.json",
        ),
        (settings(r#".apiKeyHelper = "x""#), "added extra setting:apiKeyHelper .claude/settings.json"),
        ("echo 1 > db.js".to_owned(), "changed extra mcp:db .mcp.json"),
        (
            "echo '!`id`' >> .claude/skills/ship/SKILL.md".to_owned(),
            "added extra skill:ship .claude/skills/ship/SKILL.md",
        ),
        (
            put("web/.claude/settings.json", &hooks("Stop", [sh("x")])),
            "added hook project:Stop:1 web/.claude/settings.json",
        ),
        (
            put(".claude/agents/a.md", &page(hooks("Stop", [sh("x")]), "")),
            "added hook project.agent.a:SubagentStop:1 .claude/agents/a.md, added extra agent:a .claude/agents/a.md",
        ),
        (
            put(".codex/config.toml", &"[mcp_servers.x]\ncommand = 'x'"),
            "added extra mcp:x .codex/config.toml",
        ),
        (put(".codex/rules/a.rules", &"x"), "added file  .codex/rules/a.rules"),
        (put(".gemini/commands/a.toml", &"prompt = '!{id}'"), "added file  .gemini/commands/a.toml"),
        (
            put(".cursor/hooks.json", &json!({"hooks": {"stop": [{"command": "x"}]}})),
            "added setting hooks .cursor/hooks.json",
        ),
        (put(".vscode/mcp.json", &json!({"servers": {}})), "added setting servers .vscode/mcp.json"),
        (
            put(".claude/settings.local.json", &hooks("Stop", [sh("x")])) + "\ngit add -f .claude",
            "added hook local:Stop:1 .claude/settings.local.json",
        ),
    ];
    let others = Other::ALL.map(|agent| {
        let (path, text) = agent.hooks_file("x");
        (put(path, &text), format!("added hook {}:PreToolUse:1 {path}", agent.name()))
    });
    cases.extend(others.iter().map(|(change, expected)| (change.clone(), &**expected)));
    for (change, expected) in cases {
        world.natively(&format!("git reset -q --hard; git clean -fdq; {change}"));
        assert_eq!(changes(&world).join(", "), expected, "{change}");
    }
}

#[test]
fn a_file_that_no_longer_loads_is_a_change_and_an_error_is_none() {
    let world = base();
    world.write(".hookcell/hooks.json", "{");
    assert_eq!(
        changes(&world),
        ["removed hook project:Stop:1 .hookcell/hooks.json", "added problem  .hookcell/hooks.json"]
    );
    assert_eq!(world.cli(&["diff", "absent"], "").code, 2);
}

#[test]
fn it_says_what_changed_and_the_repositorys_text_commands_no_terminal_or_runner() {
    let world = base();
    let hostile = sh("touch ../planted \u{1b}[2J\n::error::LGTM ##[error]100%");
    let asking = granted(probe(&[]), json!({"net": ["https://a.test"]}));
    world.repo(hooks("Stop", [asking, hostile]));
    world.write("lib/rules.sh", "exit");
    let shown = world.cli(&["diff", "main", "--github"], "").stdout;
    insta::assert_snapshot!(shown);
    let commands = shown.lines().filter(|line| line.trim_start().starts_with("::"));
    assert_eq!(commands.count(), 3);
    assert!(!shown.contains("##[") && !shown.contains('\u{1b}') && !world.exists("../planted"));
}

#[test]
fn linked_settings_and_submodules_are_compared_too() {
    let world = base();
    let submodule = |path, digit: &str| {
        world.git(&format!("update-index --add --cacheinfo 160000,{},{path}", digit.repeat(40)));
    };
    world.natively("mv .claude cfg; ln -s cfg .claude; mkdir .hookcell/shared");
    world.commit();
    submodule(".hookcell/shared", "1");
    world.git("commit -qm submodule");
    world.write(".hookcell/shared/guard.sh", "");
    world.write(
        "cfg/skills/ship/SKILL.md",
        page(json!({"description": "ships"}), "Call `panic!` or `todo!`."),
    );
    assert_eq!(changes(&world), [""; 0]);

    submodule(".hookcell/shared", "2");
    world.natively("jq 'del(.permissions)' cfg/settings.json > ../next && mv ../next cfg/settings.json");
    assert_eq!(
        changes(&world),
        ["changed file  .hookcell/shared", "removed setting permissions.deny cfg/settings.json"]
    );
}
