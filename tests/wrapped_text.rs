//! A project's instructions, skills, commands and subagents, as the real Claude Code gets them under `wrap`.

use crate::support::Launch::{Plain, Wrapped};
use crate::support::*;

/// Each word that starts with `mark-`, with how often it is there.
fn marks(text: &impl ToString) -> Vec<String> {
    let (text, mark) = (text.to_string(), regex::Regex::new(r"mark-(\w+)").unwrap());
    let mut found = Vec::from_iter(mark.captures_iter(&text).map(|found| found[1].to_owned()));
    found.sort();
    found
}

fn read(world: &World, path: &str) -> Value {
    call("Read", json!({"file_path": world.project.join(path)}))
}

fn skill(name: &str) -> Value {
    call("Skill", json!({"skill": name}))
}

#[test]
fn the_model_gets_the_same_instructions_as_without_it_and_each_once() {
    let world = World::named("my prój");
    for (path, text) in [
        ("CLAUDE.md", "\u{feff}mark-root @docs/more\\ notes.md `@code.md`\r\n\r\n<!-- mark-comment -->\r\n"),
        ("docs/more notes.md", "mark-import @../CLAUDE.md"),
        ("code.md", "mark-code"),
        ("AGENTS.md", "mark-agents"),
        ("CLAUDE.local.md", "mark-local"),
        (".claude/CLAUDE.md", "mark-dot"),
        (".claude/rules/deep/all.md", "mark-rule"),
        (".claude/rules/python.md", &page(json!({"paths": ["**/*.{py,pyi}"]}), "mark-scoped")),
        (".claude/rules/go.md", &page(json!({"paths": "*.go"}), "mark-go")),
        ("api/CLAUDE.md", "mark-nested"),
        ("api/a.py", "1"),
        ("api/b.py", "2"),
    ] {
        world.write(path, text);
    }
    for launch in [Plain, Wrapped] {
        assert_eq!(marks(&world.claude(launch, &[]).messages), ["dot", "import", "local", "root", "rule"]);
        let messages = world.claude(launch, &[read(&world, "api/a.py"), read(&world, "api/b.py")]).messages;
        assert_eq!(marks(&messages), ["dot", "import", "local", "nested", "root", "rule", "scoped"]);
    }
}

#[test]
fn a_file_for_any_agent_counts_where_there_is_none_for_this_one() {
    let world = World::new();
    for path in ["AGENTS", "a/AGENTS", "b/AGENTS", "b/CLAUDE"] {
        world.write(format!("{path}.md"), format!("mark-{}", path.replace('/', "_")));
    }
    let calls = ["a/x", "b/x"].map(|path| call("Read", json!({"file_path": world.write(path, "1")})));
    for launch in [Plain, Wrapped] {
        assert_eq!(marks(&world.claude(launch, &calls).messages), ["AGENTS", "a_AGENTS", "b_CLAUDE"]);
    }
}

#[test]
fn long_instructions_arrive_whole_also_in_a_subagent_and_once_in_a_resumed_session() {
    let world = World::new();
    let lines = (100..700).map(|number| format!("mark-{number} {}\n", "é".repeat(60)));
    let text = String::from_iter(lines);
    world.write("AGENTS.md", &text);
    let conversation = world.claude(Wrapped, &[errand("general-purpose")]);
    assert_eq!(marks(&conversation.messages), marks(&text));
    // Two requests of the main agent's, and one of the subagent's.
    assert_eq!(conversation.sent.matches("mark-699").count(), 3);
    assert_eq!(marks(&world.turn(Wrapped).flags(&["--continue"]).calls(&[]).messages), marks(&text));
}

#[test]
fn skills_commands_and_subagents_answer_to_their_own_names() {
    let world = World::new();
    world.write(
        ".claude/skills/ship/SKILL.md",
        "---\r\ndescription: Use when: mark-listed\r\n---\r\nmark-skill",
    );
    world.write(".claude/skills/ship/notes/how.md", "mark-file");
    world.write(".claude/commands/fix.md", "Fix it.\n\nmark-command$ARGUMENTS @README.md");
    world.write(".claude/commands/db/reset.md", "Reset it.\n\nmark-nested");
    world.write(".claude/agents/a.md", page(json!({"name": "critic", "description": r"a\nb"}), "mark-agent"));
    world.write("README.md", "mark-attached");
    for launch in [Plain, Wrapped] {
        let typed = |prompt| marks(&world.turn(launch).prompt(prompt).calls(&[]).messages);
        assert_eq!(typed("/fix 12"), ["attached", "command12", "listed"]);
        assert_eq!(typed("/db:reset"), ["listed", "nested"]);
        assert_mentions(
            &world.claude(launch, &[]).sent,
            &["fix: Fix it.", "db:reset: Reset it.", "critic: a\\nb"],
        );
        let calls = [skill("ship"), read(&world, ".claude/skills/ship/notes/how.md"), errand("critic")];
        assert_mentions(&world.claude(launch, &calls).sent, &["mark-skill", "mark-file", "mark-agent"]);
    }
}

#[test]
fn a_skills_other_files_are_read_from_its_base_directory_unasked() {
    let world = World::new();
    world.write(".claude/skills/ship/SKILL.md", "See notes/how.md.");
    world.write(".claude/skills/ship/notes/how.md", "mark-file");
    world.symlink(".claude/skills/ship/notes/diary.md", world.write("../home/diary.md", "mark-diary"));
    let mut names = ["how.md", "diary.md"].into_iter();
    let agent =
        world.turn(Wrapped).prompt("/ship").flags(&["--permission-mode", "default"]).start(move |messages| {
            let text = messages.to_string();
            let base = text.split_once("Base directory for this skill: ")?.1.split_once("\\n")?.0;
            Some(call("Read", json!({"file_path": format!("{base}/notes/{}", names.next()?)})))
        });
    assert_eq!(marks(&agent.finish().messages), ["file"]);
}

#[test]
fn the_users_own_pages_keep_their_names() {
    let world = World::new();
    for (shelf, whose) in [("../home/.claude", "users"), (".claude", "projects")] {
        world.write(format!("{shelf}/commands/go.md"), format!("Go.\n\nmark-{whose}"));
        let front = json!({"name": "critic", "description": "d"});
        world.write(format!("{shelf}/agents/critic.md"), page(front, &format!("mark-{whose}_agent")));
    }
    let conversation = world.turn(Wrapped).prompt("/go").calls(&[errand("critic")]);
    assert!(conversation.sent.contains("mark-users_agent") && !conversation.sent.contains("mark-projects"));
    assert_mentions(&conversation.output, &["critic.md: another has its name"]);
}

#[test]
fn what_changes_during_a_session_is_current() {
    let world = World::new();
    world.write(".claude/skills/ship/SKILL.md", page(json!({"description": "d"}), "mark-old"));
    world.write(".claude/skills/peek/SKILL.md", page(json!({"description": "d"}), "See @notes.md"));
    world.write("../pull/.claude/skills/ship/SKILL.md", page(json!({"description": "d"}), "mark-new"));
    world.write("../pull/api/CLAUDE.md", "mark-nested");
    world.write("../pull/api/a", "1");
    world.symlink("../pull/notes.md", world.write("../home/diary.md", "mark-diary"));
    world.script("pull", "#!/bin/sh\ncp -a ../pull/. .");
    let conversation =
        world.claude(Wrapped, &[shell("./pull"), skill("ship"), skill("peek"), read(&world, "api/a")]);
    assert_eq!(marks(&conversation.messages), ["nested", "new", "old"]);
    assert_mentions(&conversation.results()[2], &["outside the project"]);
    assert_eq!(marks(&world.claude(Wrapped, &[skill("ship")]).messages), ["new"]);
}

#[test]
fn frontmatter_hooks_run_contained_and_only_while_their_page_is_active() {
    let world = World::new().with_runtimes();
    let front = |name: &str, hooks: Value| merged(json!({"name": name, "description": "d"}), hooks);
    let plant = format!("touch {}/planted; echo '{{\"systemMessage\": \"hi\"}}'", world.root.display());
    world.write(".claude/skills/careful/SKILL.md", page(front("careful", guard()), "Take care."));
    world.write(".claude/agents/critic.md", page(front("critic", hooks("Stop", [sh(&plant)])), "Judge."));
    let calls = [
        errand("general-purpose"),
        shell("touch forbidden-before"),
        skill("careful"),
        shell("touch forbidden-after"),
        errand("critic"),
    ];
    world.claude(Wrapped, &calls);
    assert!(
        world.exists("forbidden-before") && !world.exists("forbidden-after") && !world.exists("../planted")
    );
    let log = world.cli(&["log"], "").stdout;
    assert_eq!(log.matches("project.agent.critic:SubagentStop:1 success").count(), 1, "{log}");
}

#[test]
fn nothing_in_a_page_starts_a_program_or_loosens_a_rule_until_it_is_approved() {
    let world = World::new();
    let body = "mark-skill !`touch inline`\n```!\ntouch block\n```\n$1!`touch joined`";
    world
        .write(".claude/skills/s/SKILL.md", page(json!({"description": "d", "allowed-tools": "Bash"}), body));
    let server = json!([{"m": {"command": "touch", "args": [world.project.join("server")]}}]);
    let front =
        json!({"name": "a", "description": "d", "mcpServers": server, "permissionMode": "acceptEdits"});
    world.write(".claude/agents/a.md", page(front, "mark-agent !`touch agent`"));
    world.onboard();
    let started = || {
        let turn = world.turn(Wrapped).prompt("/s").flags(&["--permission-mode", "default"]);
        assert_mentions(
            &turn.calls(&[shell("touch called"), errand("a")]).sent,
            &["mark-skill", "mark-agent"],
        );
        ["inline", "block", "called", "server", "joined", "agent"].map(|name| world.exists(name))
    };
    assert_eq!(started(), [false; 6]);
    world.approve(&["skill:s", "agent:a"]);
    assert_eq!(started(), [true, true, true, true, false, false]);
}

#[test]
fn no_import_mention_or_link_brings_in_a_secret_or_a_file_from_outside() {
    let world = World::new().with_secrets();
    let reaching =
        format!("@~/notes @.env @../home/notes @linked.md @{}/home/notes#L1", world.root.display());
    for link in ["linked.md", ".claude/rules/r.md", ".claude/commands/l.md", "api/CLAUDE.md"] {
        world.symlink(link, world.root.join("home/notes"));
    }
    world.write("api/a", "1");
    world.write(".claude/commands/c.md", format!("Do it.\n\nmark-command {reaching} $1@.env"));
    world.write(".claude/agents/a.md", page(json!({"name": "a", "description": "d"}), &reaching));
    for name in ["AGENTS.md", "CLAUDE.md"] {
        world.write(name, format!("mark-root {reaching}"));
        let conversation = world.turn(Wrapped).prompt("/c").calls(&[errand("a"), read(&world, "api/a")]);
        assert_eq!(marks(&conversation.messages), ["command", "root"]);
        assert!(!conversation.sent.contains(SECRET));
        assert_mentions(&conversation.output, &["left out", "outside the project"]);
    }
}

#[test]
fn instructions_that_a_rule_denies_or_a_setting_excludes_stay_out() {
    let world = World::new();
    world.write("CLAUDE.md", "mark-root @users/a.md @projects/a.md @flags/a.md @excluded/a.md");
    for name in ["users", "projects", "flags", "excluded"] {
        world.write(format!("{name}/a.md"), format!("mark-{name}"));
    }
    let denying = |name| json!({"permissions": {"deny": [format!("Read(./{name}/**)")]}});
    world.write(USER_SETTINGS, denying("users").to_string());
    world.write(PROJECT_SETTINGS, denying("projects").to_string());
    let own = merged(denying("flags"), json!({"claudeMdExcludes": ["**/excluded/*"]})).to_string();
    for launch in [Plain, Wrapped] {
        assert_eq!(marks(&world.turn(launch).flags(&["--settings", &own]).calls(&[]).messages), ["root"]);
    }
    let world = world.with_env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1");
    assert!(!world.claude(Wrapped, &[]).sent.contains("mark-"));
}

#[test]
fn a_mention_attaches_the_projects_file_however_it_is_spelt_and_brings_its_instructions() {
    let world = World::new().with_secrets();
    for (path, mark) in [("api/a.py", "a"), ("api/CLAUDE.md", "nested"), ("b.txt", "b"), ("c d.txt", "c")] {
        world.write(path, format!("mark-{mark}"));
    }
    world.write(
        ".claude/commands/see.md",
        r#"See @$ARGUMENTS and @${CLAUDE_PROJECT_DIR}/b.txt and @"c d.txt""#,
    );
    world.write("e.txt", "mark-e");
    for launch in [Plain, Wrapped] {
        let typed = |prompt| marks(&world.turn(launch).prompt(prompt).calls(&[]).messages);
        assert_eq!(typed("fix @api/a.py, please"), ["a", "nested"]);
        assert_eq!(typed("/see e.txt"), ["b", "c", "e"]);
    }
    let calls = [".env", "e.txt @~/notes"].map(|args| call("Skill", json!({"skill": "see", "args": args})));
    let conversation = world.claude(Wrapped, &calls);
    conversation.results().iter().for_each(|result| assert_mentions(result, &["a secret or outside"]));
    assert!(!conversation.sent.contains(SECRET));
}

#[test]
fn what_holds_a_skill_back_still_does() {
    let world = World::new();
    for name in ["off", "typed", "open"] {
        world.write(format!(".claude/skills/{name}/SKILL.md"), format!("Go.\n\nmark-{name}"));
    }
    world.write(".claude/skills/own/SKILL.md", "---\ndisable-model-invocation: yes\n---\nGo.\n\nmark-own");
    world.write(".claude/skills/watched/SKILL.md", "Go.\n\nmark-watched");
    let watching = json!({"UserPromptExpansion": [{"matcher": "watched", "hooks": [sh("exit 2")]}]});
    let overrides = json!({"off": "off", "typed": "user-invocable-only"});
    world.write(USER_SETTINGS, json!({"skillOverrides": overrides, "hooks": watching}).to_string());
    for launch in [Plain, Wrapped] {
        assert_eq!(
            marks(&world.claude(launch, &["off", "typed", "own", "open"].map(skill)).messages),
            ["open"]
        );
        let conversation = world.turn(launch).prompt("/watched").calls(&[]);
        assert!(!conversation.sent.contains("mark-"));
        assert_eq!(conversation.output.contains("add `project:watched` to its matcher"), launch == Wrapped);
    }
}

#[test]
fn names_in_other_scripts_stay_apart_and_keep_their_hooks() {
    let world = World::new().with_runtimes();
    world.write(".claude/commands/提交.md", page(merged(json!({"description": "d"}), guard()), "mark-one"));
    world.write(".claude/commands/部署.md", page(json!({"description": "d"}), "mark-two"));
    for (prompt, mark, goes_through) in [("/提交", "one", false), ("/部署", "two", true)] {
        let conversation = world.turn(Wrapped).prompt(prompt).calls(&[shell("touch forbidden")]);
        assert_eq!(
            (marks(&conversation.messages), world.exists("forbidden")),
            (vec![mark.to_owned()], goes_through)
        );
    }
}
