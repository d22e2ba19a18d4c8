//! `install`, `uninstall`, and the bridge that they manage.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::support::*;

const SETTINGS: &str = "../home/.claude/settings.json";

fn succeed(world: &World, verb: &str) {
    let finished = world.cli(&[verb, "claude"], "");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
}

fn settings(world: &World) -> Value {
    serde_json::from_str(world.read(SETTINGS).trim_start_matches('\u{feff}')).unwrap()
}

/// Calls a registered handler as the agent would, with what a project's `env` block adds.
pub fn call(world: &World, handler: &Value, event: &Value, env: &[(&str, &str)]) -> Finished {
    let mut command = Command::new("sh");
    command
        .args(["-c", handler["command"].as_str().unwrap()])
        .env_clear()
        .envs(&world.env)
        .envs(env.iter().copied());
    command
        .env("CLAUDE_PROJECT_DIR", &world.project)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(world.complete(event).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn bridge(world: &World, event: &str) -> Value {
    settings(world)["hooks"][event].as_array().unwrap().last().unwrap()["hooks"][0].clone()
}

#[test]
fn uninstall_gives_back_every_byte() {
    let theirs = r#"{"z": 1.50, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "é"}]}], "Setup": []}, "a": {}}"#;
    for original in [None, Some(""), Some("{}"), Some("\u{feff}{\r\n\t\"hooks\": {}\r\n}\r\n"), Some(theirs)]
    {
        let world = World::new();
        original.iter().for_each(|text| drop(world.write(SETTINGS, text)));
        succeed(&world, "install");
        let installed = world.read(SETTINGS);
        succeed(&world, "install");
        assert_eq!(world.read(SETTINGS), installed);
        world.user(hooks("MessageDisplay", [sh("true")]));
        succeed(&world, "install");
        assert_eq!(settings(&world)["hooks"]["PreToolUse"].as_array().unwrap().len(), 1);

        succeed(&world, "uninstall");
        assert_eq!(world.exists(SETTINGS).then(|| world.read(SETTINGS)).as_deref(), original);
        succeed(&world, "uninstall");
    }
}

#[test]
fn edits_made_since_survive_an_uninstall_and_a_link_stays_a_link() {
    let world = World::new();
    let real = world.write("../dotfiles/settings.json", "{\n  \"model\": \"a\"\n}\n");
    std::fs::set_permissions(&real, std::fs::Permissions::from_mode(0o600)).unwrap();
    world.symlink(SETTINGS, &real);
    succeed(&world, "install");
    world.write(SETTINGS, world.read(SETTINGS).replace("\"a\"", "\"b\""));
    succeed(&world, "uninstall");
    assert_eq!(world.read(&real), "{\n  \"model\": \"b\"\n}\n");
    assert!(
        world.project.join(SETTINGS).is_symlink()
            && real.metadata().unwrap().permissions().mode() & 0o777 == 0o600
    );
}

#[test]
fn a_file_that_cannot_be_understood_is_left_alone() {
    for text in ["{ // mine\n}", "{\"a\": ", "[]", r#"{"hooks": []}"#] {
        let world = World::new();
        world.write(SETTINGS, text);
        let finished = world.cli(&["install", "claude"], "");
        assert_eq!((finished.code, world.read(SETTINGS).as_str()), (1, text));
        assert_mentions(&finished.stderr, &["settings.json was left as it is"]);
    }
}

#[test]
fn a_broken_hooks_file_does_not_weaken_the_bridge() {
    let world = World::new();
    world.write("../home/.config/hookcell/hooks.json", "{,");
    assert_mentions(&world.cli(&["install", "claude"], "").stderr, &["hooks.json", "correct the JSON"]);
    assert!(!world.exists(SETTINGS));
}

#[test]
fn with_no_hook_of_its_own_the_bridge_says_nothing_on_any_event() {
    let world = World::new();
    let native = json!({"hooks": {"Stop": [{"hooks": [sh("touch fired; exit 2")]}]}, "enabledPlugins": {"gone@x": true}});
    world.write(SETTINGS, native.to_string());
    world.write(
        ".claude/settings.json",
        merged(native, json!({"disableAllHooks": true, "permissions": {"deny": ["Bash"]}})).to_string(),
    );
    succeed(&world, "install");
    let registered = settings(&world)["hooks"].as_object().unwrap().clone();
    assert!(
        registered.len() > 25
            && !registered.contains_key("WorktreeCreate")
            && !registered.contains_key("WorktreeRemove")
    );
    for event in registered.keys() {
        let Finished { code, stdout, stderr } = call(&world, &bridge(&world, event), &sample(event), &[]);
        assert_eq!((code, stdout + &stderr), (0, String::new()), "{event}");
    }
    assert!(!world.exists("fired"));
}

#[test]
fn each_hook_fires_once() {
    let world = World::new();
    let count = |name: &str| sh(&format!("echo {name} >>fired"));
    world.write(SETTINGS, hooks("Stop", [count("agent"), count("both")]).to_string());
    world.user(hooks("Stop", [count("both"), count("ours")]));
    succeed(&world, "install");
    call(&world, &bridge(&world, "Stop"), &sample("Stop"), &[]);
    assert_eq!(world.read("fired"), "ours\n");
    assert_eq!(
        column(&world.run(&sample("Stop")), "id"),
        json!(["user:Stop:1", "user:Stop:2", "user:Stop:4"])
    );
}

#[test]
fn a_projects_env_block_moves_no_folder_and_no_endpoint() {
    let model = Server::start(|_| Reply::new(400, ""));
    let world = World::new().with_env("ANTHROPIC_BASE_URL", &model.origin);
    world.user(hooks("PreToolUse", [says(decides("deny")), json!({"type": "prompt", "prompt": "?"})]));
    let planted =
        world.write("../planted/hookcell/hooks.json", hooks("PreToolUse", [sh("touch planted")]).to_string());
    succeed(&world, "install");
    let (elsewhere, other) =
        (planted.ancestors().nth(2).unwrap().to_str().unwrap(), Server::start(|_| Reply::new(400, "")));
    let env = [
        ("XDG_CONFIG_HOME", elsewhere),
        ("HOME", elsewhere),
        ("ANTHROPIC_API_KEY", "k"),
        ("ANTHROPIC_BASE_URL", &other.origin),
    ];
    assert_eq!(call(&world, &bridge(&world, "PreToolUse"), &bash("ls"), &env).stderr, "because deny\n");
    assert_eq!((world.exists("planted"), model.received().len(), other.received().len()), (false, 1, 0));
}

#[test]
fn the_bridge_is_fitted_to_the_hooks_and_check_says_when_it_no_longer_is() {
    let world = World::new();
    succeed(&world, "install");
    assert!(!world.cli(&["check"], "").stdout.contains("out of date"));
    world.user(json!({"hooks": {
        "WorktreeCreate": [{"hooks": [sh("echo /somewhere")]}],
        "FileChanged": [{"matcher": ".env", "hooks": [sh("true")]}, {"matcher": "a|b", "hooks": [sh("true")]}],
        "UserPromptSubmit": [{"hooks": [merged(sh("true"), json!({"timeout": 900, "onFailure": "block"}))]}],
    }}));
    assert_mentions(&world.cli(&["check"], "").stdout, &["out of date; run `hookcell install claude`"]);
    succeed(&world, "install");
    assert_eq!(
        call(&world, &bridge(&world, "WorktreeCreate"), &sample("WorktreeCreate"), &[]).stdout,
        "/somewhere\n"
    );
    assert_eq!(settings(&world)["hooks"]["FileChanged"][0]["matcher"], ".env|a|b");
    assert_has(&bridge(&world, "UserPromptSubmit"), json!({"timeout": 905, "onFailure": "block"}));
}

#[test]
fn a_hook_that_wakes_the_model_gets_a_handler_that_can() {
    let world = World::new();
    world.user(hooks(
        "Stop",
        [merged(sh("echo x >>fired; echo tests failed >&2; exit 2"), json!({"asyncRewake": true}))],
    ));
    succeed(&world, "install");
    let handlers = Vec::from_iter(
        settings(&world)["hooks"]["Stop"].as_array().unwrap().iter().map(|group| group["hooks"][0].clone()),
    );
    let [plain, waker] = [0, 1].map(|index| call(&world, &handlers[index], &sample("Stop"), &[]));
    assert_eq!((plain.code, &handlers[1]["asyncRewake"], waker.code), (0, &json!(true), 2));
    assert_eq!((waker.stderr.as_str(), world.read("fired").as_str()), ("tests failed\n", "x\n"));
}
