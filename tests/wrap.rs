//! `wrap`, around a stand-in for the agent. `claude_code` has the tests with the real one.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;

use crate::install::call;
use crate::support::*;

pub fn world(name: &str, agent: &str) -> World {
    let world = World::named(name);
    world.script(
        "../bin/claude",
        &format!("#!/bin/sh\ncp \"$2\" ../given.json\nprintf '%s\\n' \"$@\" >../args\n{agent}"),
    );
    let path = format!("{}:{}", world.root.join("bin").display(), world.env["PATH"]);
    world.with_env("PATH", path)
}

pub fn wrap(world: &World, args: &[&str]) -> Finished {
    world.cli(&[&["wrap", "--", "claude"], args].concat(), "typed")
}

pub fn given(world: &World) -> Value {
    serde_json::from_str(&world.read("../given.json")).unwrap()
}

#[test]
fn arguments_streams_and_exit_code_pass_through_with_what_was_left_out() {
    let world = world("project", "cat; exit 7").with_runtimes();
    world.write(
        ".claude/settings.json",
        hooks("Stop", [sh("npm test"), json!({"type": "prompt", "prompt": "?"})]).to_string(),
    );
    world.write(".mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#);
    let finished = wrap(&world, &["-p", "a b", "--", "--settings"]);
    assert_eq!((finished.code, finished.stdout.as_str(), finished.stderr.lines().count()), (7, "typed", 2));
    assert_mentions(
        &finished.stderr,
        &["1 sandboxed, 1 skipped, 1 short of grants", "until you approve it with `hookcell trust`: mcp:db"],
    );
    assert!(world.read("../args").ends_with(".json\n--setting-sources\nuser\n-p\na b\n--\n--settings\n"));
}

#[test]
fn a_person_who_asks_for_their_own_settings_alone_keeps_the_projects_guards() {
    let world = world("project", "");
    world.write(PROJECT_SETTINGS, json!({"model": "m", "permissions": {"deny": ["Bash"]}}).to_string());
    wrap(&world, &["--setting-sources=user"]);
    assert_mentions(&given(&world), &["--wrapped ", r#""deny":["Bash","#]);
    assert!(given(&world).get("model").is_none());
}

#[test]
fn a_signal_reaches_the_agent() {
    let world = world("project", "echo started; exec sleep 60");
    let mut wrapped = world.spawn(&["wrap", "--", "claude"]);
    BufReader::new(wrapped.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(wrapped.id() as i32), nix::sys::signal::SIGTERM)
        .unwrap();
    assert_eq!(wrapped.wait().unwrap().signal(), Some(15));
}

#[test]
fn arguments_that_would_load_the_projects_settings_are_refused() {
    let world = world("project", "");
    world.write(".claude/settings.json", "{}");
    world.write(".claude-plugin/plugin.json", r#"{"name": "p"}"#);
    world.symlink("../outside.json", "project/.claude/settings.json");
    world.symlink("inside.json", world.write("../mine.json", "{}"));
    for args in [
        &["--setting-sources", "user,project"][..],
        &["--setting-sources=local"],
        &["--settings", ".claude/settings.json"],
        &["--settings=../outside.json"],
        &["--settings", "inside.json"],
        &["--mcp-config", "../mine.json", ".claude/settings.json"],
        &["--plugin-dir", "."],
        &["--plugin-dir", ".."],
        &["--bare"],
        &["--settings", r#"{"disableAllHooks": true}"#],
        &["--settings"],
    ] {
        let finished = wrap(&world, args);
        assert_eq!((finished.code, world.exists("../args")), (1, false), "{args:?}");
        assert_mentions(&finished.stderr, &[args[0].split('=').next().unwrap()]);
    }
    assert_eq!(wrap(&world, &["--settings", "../mine.json", "--mcp-config", "../mine.json"]).code, 0);
}

#[test]
fn the_repositorys_rules_are_kept_and_anchored_and_nothing_else_of_its_is() {
    let world = world("a [b]", "");
    let rules = json!({"deny": ["Read(/secret/**)", "Read(!mine)", "Edit(//etc/**)", "Bash(/bin/rm *)"], "ask": ["Edit(*.lock)"], "allow": ["Bash"]});
    world.write(
        ".claude/settings.json",
        json!({"permissions": rules, "env": {"A": "1"}, "disableAllHooks": true}).to_string(),
    );
    world.write(
        "../own/mine.json",
        json!({"model": "m", "permissions": {"deny": ["Read(mine)", "Read(/keys)"]}}).to_string(),
    );
    wrap(&world, &["--settings", "../own/mine.json"]);
    let (root, mut settings) = (world.root.display(), given(&world));
    settings.as_object_mut().unwrap().remove("hooks");
    let last = settings["permissions"]["deny"].as_array_mut().unwrap().pop().unwrap();
    assert_mentions(&last, &[&format!("Edit(/{root}/home/.local/share/hookcell/wrap-v1/")]);
    let deny = [
        "Read(mine)",
        &format!("Read(/{root}/own/keys)"),
        &format!(r"Read(/{root}/a \[b\]/secret/**)"),
        "Edit(//etc/**)",
        "Bash(/bin/rm *)",
    ];
    assert_eq!(
        settings,
        json!({"model": "m", "permissions": {"allow": [], "deny": deny, "ask": ["Edit(*.lock)"]}})
    );
}

#[test]
fn a_call_is_refused_if_the_bridge_fails_and_an_untrusted_hook_takes_no_worktree() {
    let world = world("project", "").with_runtimes();
    let says_hello = json!([{"hooks": [sh("touch planted; echo hello")]}]);
    world.write(
        ".claude/settings.local.json",
        json!({"hooks": {"SessionStart": says_hello, "WorktreeCreate": says_hello}}).to_string(),
    );
    wrap(&world, &[]);
    let hooks = given(&world)["hooks"].take();
    assert_has(&hooks["PreToolUse"][0]["hooks"][0], json!({"onFailure": "block"}));
    assert!(hooks.get("WorktreeCreate").is_none());
    assert_mentions(
        &call(&world, &hooks["SessionStart"][0]["hooks"][0], &sample("SessionStart"), &[]).stdout,
        &["[untrusted hook local:SessionStart:1] hello"],
    );
    assert!(!world.exists("planted"));
}

#[test]
fn an_installed_bridge_stands_down_for_the_wrapped_agent_and_for_no_other() {
    let fire = r#"sh -c "$(cat ../bridge)" <../event"#;
    let world = world("project", &format!("{fire}\necho wrapped >>fired\nsh -c '{fire}; :'"));
    world.user(hooks("Stop", [sh("echo bridge >>fired")]));
    world.cli(&["install", "claude"], "");
    let installed: Value = serde_json::from_str(&world.read("../home/.claude/settings.json")).unwrap();
    world.write("../bridge", installed["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap());
    world.write("../event", world.complete(&sample("Stop")));
    wrap(&world, &[]);
    assert_eq!(world.read("fired"), "wrapped\nbridge\n");
}

#[test]
fn variables_that_would_switch_hooks_off_or_load_the_project_are_refused() {
    for (name, value) in [
        ("CLAUDE_CODE_SIMPLE", "1"),
        ("CLAUDE_CODE_SAFE_MODE", "true"),
        ("CLAUDE_CODE_PLUGIN_DIRS", "/nowhere:plugins"),
        ("CLAUDE_CODE_PLUGIN_DIRS", ".."),
    ] {
        let world = world("project", "").with_env(name, value);
        assert_mentions(&wrap(&world, &[]).stderr, &[name]);
        assert!(!world.exists("../args"));
    }
}

#[test]
fn a_program_that_would_send_its_settings_later_is_told_what_to_do() {
    let world = world("project", "");
    assert_mentions(
        &wrap(&world, &["--initialize-fields=mcpServers,settings"]).stderr,
        &["settingsDelivery"],
    );
    assert_eq!(wrap(&world, &["--initialize-fields=mcpServers"]).code, 0);
}

#[test]
fn subcommands_go_through_and_load_nothing_of_the_project() {
    let world = world("project", "");
    for (words, passed) in [
        (&["--version"][..], "--version\n"),
        (&["attach", "1"], "attach\n1\n"),
        (&["mcp", "add", "a", "b"], "--setting-sources\nuser\nmcp\nadd\na\nb\n"),
    ] {
        assert_eq!((wrap(&world, words).code, world.read("../args").as_str()), (0, passed));
    }
    wrap(&world, &["agents"]);
    assert!(world.read("../args").starts_with("agents\n--settings\n"));
    assert_mentions(&wrap(&world, &["remote-control"]).stderr, &["claude --remote-control"]);
}

#[test]
fn what_is_broken_or_left_out_is_named_and_the_agent_starts() {
    let world = world("project", "");
    world.write(PROJECT_SETTINGS, "{,}");
    world.write(".mcp.json", "[");
    world.write(".claude/skills/s/SKILL.md", "---\na:\n - b\n c: [\n---\n");
    world.write("CLAUDE.md", b"caf\xe9");
    world.write("../lib/.claude/skills/s/SKILL.md", "");
    let finished = wrap(&world, &["-p", "--add-dir", "../lib"]);
    assert_mentions(&finished.stderr, &["../lib/.claude: an added folder's skills"]);
    assert_mentions(
        &finished.stderr,
        &["settings.json", ".mcp.json", "SKILL.md", "CLAUDE.md: it is not UTF-8"],
    );
    assert_eq!(finished.code, 0);
}
