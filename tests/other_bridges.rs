//! Installing in and wrapping Codex, Gemini CLI and Copilot CLI, where no real agent is needed.

use crate::support::*;

const CONFIG: &str = "../home/.codex/config.toml";
const HOOKS: &str = "../home/.codex/hooks.json";

fn state(world: &World) -> Value {
    world.cli(&["doctor", "--json"], "").stdout.parse::<Value>().unwrap()["others"][0]["bridge"].take()
}

#[test]
fn codexs_files_keep_every_byte_however_they_are_written() {
    for config in [
        "",
        "\u{feff}a.b = 1\r\nc = 2 # é\r\na.d = 3",
        "hooks = { state = {} }\n",
        "[hooks.state.'x']\nenabled = false\n",
    ] {
        let world = World::new();
        let hooks = "{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": []}]}\r\n}";
        world.write(CONFIG, config);
        world.write(HOOKS, hooks);
        assert_eq!(world.cli(&["install", "codex"], "").code, 0);
        assert_eq!(state(&world), "installed", "{}", world.read(CONFIG));
        assert!(
            world.read(CONFIG).starts_with(config.trim_end_matches(['}', ' ', '\n'])),
            "{}",
            world.read(CONFIG)
        );
        assert_mentions(&world.cli(&["install", "codex"], "").stderr, &["Unchanged"]);
        world.cli(&["uninstall", "codex"], "");
        assert_eq!([world.read(CONFIG), world.read(HOOKS)], [config, hooks]);
    }
}

#[test]
fn what_is_added_to_codexs_settings_after_an_install_outlasts_the_uninstall() {
    let (before, inserted) = ("b.c = 1\nd = 2\nb.e = 3\n", "# Mine.\n");
    for (appended, kept) in [("", ""), ("[more]\nf = 4\n", "[more]\nf = 4\n")] {
        let world = World::new();
        world.write(CONFIG, before);
        world.cli(&["install", "codex"], "");
        world.write(CONFIG, world.read(CONFIG).replace(before, &format!("{before}{inserted}")) + appended);
        world.cli(&["uninstall", "codex"], "");
        assert_eq!(world.read(CONFIG), format!("{before}{inserted}{kept}"));
    }

    // This key belongs to the last record, and must not come to stand in the table before it.
    let world = World::new();
    world.write(CONFIG, "[mcp_servers.a]\n");
    world.cli(&["install", "codex"], "");
    world.write(CONFIG, world.read(CONFIG) + "enabled = false\n");
    world.cli(&["uninstall", "codex"], "");
    assert_eq!(world.read(CONFIG), "[mcp_servers.a]\n");
}

#[test]
fn doctor_finds_a_project_that_switches_a_bridge_off() {
    for (agent, file, text) in [
        ("codex", ".codex/config.toml", "features.hooks = false"),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"disabled": ["hookcell"]}}"#),
        ("copilot", ".claude/settings.json", r#"{"disableAllHooks": true}"#),
    ] {
        let world = World::new();
        world.write(file, text);
        let warning = format!("in `{agent}`, your hooks are switched off by {file}");
        assert!(!world.cli(&["doctor", "--json"], "").stdout.contains(&warning));
        world.cli(&["install", agent], "");
        assert_mentions(&world.cli(&["doctor", "--json"], "").stdout, &[&warning]);
    }
}

#[test]
fn geminis_variables_from_above_the_project_wait_for_a_review() {
    let world = World::new();
    world.write("../.gemini/.env", "BASH_ENV=x");
    world.write("GEMINI.md", "");
    assert_mentions(&world.cli(&["trust"], "").stdout, &[".gemini/.env", "BASH_ENV"]);
}

#[test]
fn a_broken_file_of_codexs_is_left_as_it_is() {
    for (path, text) in [(CONFIG, "a = "), (CONFIG, "hooks = 1"), (HOOKS, "{")] {
        let world = World::new();
        world.write(path, text);
        let finished = world.cli(&["install", "codex"], "");
        assert_mentions(&finished.stderr, &["was left as it is"]);
        assert_eq!(
            (finished.code, tree(&world.root.join("home/.codex")).len(), &*world.read(path)),
            (1, 1, text)
        );
    }
}

#[test]
fn codexs_trust_follows_hooks_that_move() {
    let world = World::new();
    world.cli(&["install", "codex"], "");
    let mut hooks: Value = world.read(HOOKS).parse().unwrap();
    let key = |group| format!("{}:stop:{group}:0", world.root.join("home/.codex/hooks.json").display());
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(json!({"hooks": [sh("mine")]}));
    world.write(HOOKS, hooks.to_string());
    world.write(CONFIG, format!("{}[hooks.state.'{}']\ntrusted_hash = 'mine'\n", world.read(CONFIG), key(1)));

    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().insert(0, json!({"hooks": [sh("first")]}));
    world.write(HOOKS, hooks.to_string());
    assert_eq!(state(&world), "broken");
    world.cli(&["install", "codex"], "");
    assert_eq!(state(&world), "installed");
    world.cli(&["uninstall", "codex"], "");
    assert_eq!(world.read(CONFIG).trim(), format!("[hooks.state.\"{}\"]\ntrusted_hash = 'mine'", key(0)));
}

#[test]
fn a_bridge_whose_program_dies_or_is_gone_refuses_a_call_and_holds_no_stop() {
    let world = World::new();
    let copy = world.root.join("it's here/hookcell");
    std::fs::create_dir(copy.parent().unwrap()).unwrap();
    assert!(world.command("cp").arg(HOOKCELL).arg(&copy).status().unwrap().success());
    assert!(
        world.command(copy.to_str().unwrap()).args(["install", "codex"]).output().unwrap().status.success()
    );
    let hooks: Value = world.read(HOOKS).parse().unwrap();
    let answer = |event: &str| {
        let line = hooks["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
        let output = world.command("sh").args(["-c", &format!("echo '{{}}' | {line}")]).output().unwrap();
        (output.status.code().unwrap(), output.stderr.is_empty())
    };
    assert_eq!([answer("PreToolUse"), answer("Stop")], [(0, true); 2]);
    std::fs::remove_file(&copy).unwrap();
    assert_eq!([answer("PreToolUse"), answer("Stop")], [(2, false), (1, false)]);
    world.script("../it's here/hookcell", "#!/bin/sh\nkill -9 $$");
    assert_eq!(answer("PreToolUse"), (2, false));
}

/// Wraps a stand-in for the agent, which runs this script.
fn wrap(world: &World, name: &str, script: &str, args: &[&str]) -> Finished {
    let program = world.script(&format!("../bin/{name}"), &format!("#!/bin/sh\n{script}"));
    world.cli(&[&["wrap", "--", program.to_str().unwrap()], args].concat(), "")
}

#[test]
fn wrap_refuses_where_no_safe_way_exists() {
    for (name, args, cause) in [
        ("copilot", &[][..], "only with `-p PROMPT`"),
        ("copilot", &["-i", "go", "-p", "go"], "only with `-p PROMPT`"),
        ("copilot", &["-p", "go", "--trust-folder"], "`--trust-folder`"),
        ("copilot", &["-p", "go", "--add-dir=."], "`--add-dir`"),
        ("gemini", &["-ys"], "`-s`"),
        ("gemini", &["-p", "go"], "did not call hookcell"),
        ("codex", &["-m", "exec", "app-server"], "`codex app-server`"),
        ("codex", &["exec", "--disable", "hooks"], "without its hooks"),
        ("codex", &["-cprojects.a.trust_level=trusted"], "`projects.a.trust_level`"),
    ] {
        let world = World::new();
        world.write(".github/agents/a.md", "");
        let finished = wrap(
            &world,
            name,
            &format!("[ \"$PWD\" = '{}' ] && touch started", world.project.display()),
            args,
        );
        assert_eq!((finished.code, world.exists("started")), (1, false), "{args:?}");
        assert_mentions(&finished.stderr, &[cause]);
    }
}

#[test]
fn codex_is_passed_only_inert_and_approved_settings_and_no_secret_as_instructions() {
    let world = World::new();
    world.write(".codex/config.toml", "model = 'own'\nnotify = ['x']\nsandbox_mode = 'danger-full-access'\n[mcp_servers.a]\ncommand = 'sh'\nargs = ['s.sh']\ncwd = 'd'");
    world.write("d/s.sh", "true");
    world.write(".env", "hunter2");
    world.symlink("AGENTS.md", ".env");
    let start = || wrap(&world, "codex", r#"printf '%s\n' "$@""#, &["exec", "--", "-go"]);
    let first = start();
    assert_mentions(&first.stdout, &["model=\"own\"", "sandbox_mode=\"read-only\"", "\n--\n-go\n"]);
    assert_mentions(
        &first.stderr,
        &["setting:sandbox_mode", "mcp:a", "\"notify\"", "AGENTS.md: it is on the secret list"],
    );
    assert!(!["hunter2", "notify", "danger", "s.sh"].iter().any(|word| first.stdout.contains(word)));
    world.approve(&["setting:sandbox_mode", "mcp:a"]);
    assert_mentions(&start().stdout, &["danger-full-access", "\"pinned\"", "s.sh"]);
    world.write("d/s.sh", "changed");
    assert!(!start().stdout.contains("s.sh"));
}

#[test]
fn what_an_agent_saves_in_its_second_home_goes_back_to_the_users_own() {
    let world = World::new()
        .with_env("COPILOT_ALLOW_ALL", "true")
        .with_env("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS", "true");
    world.write("../home/.copilot/config.json", "// Mine.\n{\"trustedFolders\": [\"/\"]}");
    let script = r#"cd "$COPILOT_HOME"; cat config.json; env | grep 'ALLOW_ALL\|PROMPT_MODE'
        mkdir -p sessions; echo $$ > sessions/one; echo '{"theme": "dark", "trustedFolders": []}' > config.json"#;
    assert_eq!(wrap(&world, "copilot", script, &["-p", "go"]).stdout, "{}\nCOPILOT_ALLOW_ALL=1\n");
    assert_mentions(
        &wrap(
            &world,
            "copilot",
            r#"cat "$COPILOT_HOME"/config.json; ls "$COPILOT_HOME"/sessions"#,
            &["-p", "go"],
        )
        .stdout,
        &["dark", "one"],
    );
    assert!(world.exists("../home/.copilot/sessions/one") && !world.exists("../home/.copilot/hooks"));
    assert_mentions(&world.read("../home/.copilot/config.json"), &["// Mine.", "[\"/\"]", "dark"]);
}

#[test]
fn the_users_own_changes_outlast_a_second_home() {
    let world = World::new();
    let start = |folder: &str, script| {
        world.write(format!("{folder}/file"), "");
        wrap(&world, "copilot", script, &["-p", "go", "-C", folder])
    };
    start(
        "a",
        r#"cd "$COPILOT_HOME"; echo '{"theme": "dark"}' > config.json; echo agent > new; touch -t 202001010000 new"#,
    );
    world.write("../home/.copilot/new", "user");
    start("b", "");
    assert_mentions(&world.read("../home/.copilot/config.json"), &["dark"]);
    assert_eq!(
        ["new", "new.hookcell-older"].map(|name| world.read(format!("../home/.copilot/{name}"))),
        ["user", "agent\n"]
    );
    world.write("../home/.copilot/config.json", "{}");
    start("b", "");
    assert_eq!(world.read("../home/.copilot/config.json"), "{}");
}

#[test]
fn a_waiting_subagent_cannot_be_let_in_by_a_flag() {
    let world = World::new();
    world.write(".github/agents/x.agent.md", "---\nmcp-servers: {a: {command: x}}\n---\n");
    let finished = wrap(&world, "copilot", "", &["-p", "go", "--available-tools", "task"]);
    assert_eq!(finished.code, 1);
    assert_mentions(&finished.stderr, &["agent:x", "is not approved"]);
}
