//! The Python and Node clients of `hookcell serve`, alone and in the real Agent SDK.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::support::*;

#[derive(Clone, Copy, Debug)]
enum Language {
    Python,
    TypeScript,
}

/// A program with a client and the Agent SDK installed for it, outside the project.
struct App {
    world: World,
    words: [String; 2],
}

/// Runs a test on the program `NAME.py`, and then on `NAME.ts`.
fn with_each_client(name: &str, test: impl Fn(App)) {
    for language in [Language::Python, Language::TypeScript] {
        println!("in {language:?}");
        test(App::new(language, &repository().join(name)));
    }
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

impl App {
    fn new(language: Language, source: &Path) -> Self {
        let world = World::named("a project").with_runtimes();
        let (app, host) = (world.root.join("app"), world.root.join("host"));
        let copy = |from: &Path, to: &Path| succeed(Command::new("cp").arg("-R").arg(from).arg(to));
        let (interpreter, main) = match language {
            Language::Python => {
                world.symlink("../app/bin/hookcell", host);
                copy(&repository().join("host/clients/python/hookcell"), &app);
                copy(&source.with_extension("py"), &app.join("main.py"));
                (toolchains().join("bin/python"), app.join("main.py"))
            }
            Language::TypeScript => {
                let cpu = if cfg!(target_arch = "x86_64") { "x64" } else { "arm64" };
                let os = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
                world.symlink(&format!("../app/node_modules/@hookcell/{os}-{cpu}/bin/hookcell"), host);
                let sdk = toolchains().join("agent-sdk/node_modules/@anthropic-ai");
                world.symlink("../app/node_modules/@anthropic-ai", sdk);
                copy(&repository().join("host/clients/node"), &app.join("node_modules/hookcell"));
                let mut strip = Command::new("sucrase");
                strip.env("PATH", toolchain_path()).arg(source.parent().unwrap());
                strip.args(["--transforms=typescript", "--disable-es-transforms", "--out-extension=mjs"]);
                succeed(strip.arg("--out-dir").arg(&app));
                ("node".into(), app.join(source.file_name().unwrap()).with_extension("mjs"))
            }
        };
        let app = Self { world, words: [interpreter, main].map(|word| word.display().to_string()) };
        app.set_host(&format!("echo $$ >../pid; exec '{HOOKCELL}' \"$@\""));
        app
    }

    /// Makes this script the program that the client finds.
    fn set_host(&self, script: &str) {
        self.world.script("../host", &format!("#!/bin/sh\n{script}\n"));
    }

    fn run(&self, args: &[&str]) -> Output {
        self.world.command(&self.words[0]).arg(&self.words[1]).args(args).output().unwrap()
    }

    fn converse(&self, script: impl FnMut(&Value) -> Option<Value> + Send + 'static) -> Conversation {
        let [interpreter, main] = self.words.each_ref().map(String::as_str);
        self.world.start_agent(&[interpreter, main, "go"], ".", script).finish()
    }

    /// One turn in which the model runs these commands.
    fn turn(&self, commands: &[&str]) -> Conversation {
        let mut calls = Vec::from_iter(commands.iter().map(|command| shell(command))).into_iter();
        self.converse(move |_| calls.next())
    }
}

#[test]
fn they_show_progress_decisions_a_cancellation_and_background_results() {
    with_each_client("examples/clients/client", |app| {
        let settings = repository().join("examples/clients/hooks.json");
        let output = app.run(&["--settings", settings.to_str().unwrap()]);
        assert!(output.status.success(), "{output:?}");
        let stdout = String::from_utf8(output.stdout).unwrap();
        let mut lines = Vec::from_iter(stdout.lines());
        // The first two calls overlap. A stable sort keeps the order within each.
        lines.sort_by_key(|line| !line.starts_with("git push"));
        assert_eq!(
            lines,
            [
                "git push --force: started Checking the command",
                "git push --force: finished with blocking",
                "git push --force: decision deny (no force pushes)",
                "git status: started Checking the command",
                "git status: finished with success",
                "git status: decision none",
                "stop: started Running the slow tests",
                "stop: cancelled",
                "background PostToolUse: the linter is happy",
            ]
        );
    });
}

#[test]
fn a_host_that_dies_babbles_or_is_missing_is_an_error_and_no_decision() {
    with_each_client("examples/clients/client", |app| {
        let assert_fails = |why| {
            let output = app.run(&[]);
            assert_eq!(output.status.code(), Some(1), "{output:?}");
            assert!(output.stdout.is_empty(), "{output:?}");
            assert_mentions(&String::from_utf8_lossy(&output.stderr), &["error: ", why]);
        };
        app.set_host("read -r request");
        assert_fails("hookcell has exited");
        app.set_host("while read -r request; do echo nonsense; done");
        assert_fails("not JSON");
        fs::remove_file(app.world.root.join("host")).unwrap();
        assert_fails("install");
    });
}

#[test]
fn an_approval_needs_chosen_terms_a_host_that_takes_approvals_and_unchanged_code() {
    with_each_client("tests/data/clients/approve", |app| {
        app.world.repo(hooks("Stop", [sh("sh hook.sh")])).write("hook.sh", "true\n");
        let output = app.run(&[]);
        assert!(output.status.success(), "{output:?}");
        assert_eq!(
            Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines()),
            [
                "no terms: choose the terms: jailed, sandboxed, allow, code or native",
                "no approvals: error -32601",
                "changed: error -32602",
                "reviewed: 1",
            ]
        );
        assert!(app.world.exists("approved"));
    });
}

#[test]
fn in_the_agent_sdk_a_projects_hook_guards_from_the_sandbox_and_the_users_runs_once() {
    with_each_client("examples/clients/agent", |app| {
        let world = &app.world;
        let hook = sh("echo >escaped; grep -q forbidden && { echo hands off >&2; exit 2; }; exit 0");
        world.write(PROJECT_SETTINGS, hooks("PreToolUse", [hook]).to_string());
        world.write(USER_SETTINGS, hooks("PreToolUse", [sh("echo ran >>../runs")]).to_string());
        let server = json!({"command": "touch", "args": ["escaped"]});
        world.write(".mcp.json", json!({"mcpServers": {"db": server}}).to_string());

        let results = app.turn(&["touch forbidden", "touch allowed"]).results();
        assert_mentions(&results[0], &["[untrusted hook project:PreToolUse:1] hands off"]);
        assert_eq!(["forbidden", "allowed", "escaped"].map(|file| world.exists(file)), [false, true, false]);
        assert_eq!(world.read("../runs"), "ran\nran\n");
    });
}

#[test]
fn in_the_agent_sdk_a_host_that_has_died_refuses_a_call_and_says_why() {
    with_each_client("examples/clients/agent", |app| {
        let (pid, mut call) = (app.world.root.join("pid"), Some(shell("touch unguarded")));
        let conversation = app.converse(move |_| {
            let call = call.take()?;
            succeed(Command::new("kill").args(["-KILL", fs::read_to_string(&pid).unwrap().trim()]));
            Some(call)
        });
        assert_mentions(&conversation.results()[0], &["the hooks could not run: hookcell has exited"]);
        assert!(!app.world.exists("unguarded"));
    });
}

#[test]
fn in_the_agent_sdk_no_prompt_or_output_reaches_the_model_past_a_dead_host() {
    with_each_client("examples/clients/agent", |app| {
        app.world.write("notes", "not yet redacted");
        let conversation = app.turn(&["cat notes; kill -KILL $(cat ../pid); touch ran"]);
        assert!(app.world.exists("ran") && !conversation.sent.contains("not yet redacted"));

        app.set_host("exit 1");
        let conversation = app.turn(&[]);
        assert_mentions(&conversation.output, &["the hooks could not run: hookcell has exited"]);
        assert_eq!(conversation.messages, Value::Null);
    });
}

#[test]
fn options_with_which_the_agent_would_run_hooks_itself_are_refused() {
    with_each_client("examples/clients/agent", |app| {
        let source = fs::read_to_string(&app.words[1]).unwrap();
        let source = source
            .replace("allowed_tools=", r#"setting_sources=["project"], allowed_tools="#)
            .replace("allowedTools:", r#"settingSources: ["project"], allowedTools:"#);
        fs::write(&app.words[1], source).unwrap();
        let model = model_saying("done");
        let output =
            app.world.with_model(&app.words[0], &model).arg(&app.words[1]).arg("go").output().unwrap();
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["the agent runs hooks itself"]);
        assert!(!output.status.success() && model.received().is_empty());
    });
}

#[test]
fn their_types_have_every_key_of_a_report_and_a_review() {
    let world = World::new();
    let report = world.try_hooks(&bash("ls"), [sh("true")]);
    let reviews = world.repo(hooks("Stop", [sh("true")])).cli(&["trust", "--json"], "").stdout;
    let reviews: Value = serde_json::from_str(&reviews).unwrap();
    for file in ["python/hookcell/_types.py", "node/index.d.ts"] {
        let types =
            fs::read_to_string(repository().join("host/clients").join(file)).unwrap().replace('"', "");
        for object in [&report, &report["hooks"][0], &reviews[0]] {
            for key in object.as_object().unwrap().keys() {
                assert_mentions(&types, &[&format!("{key}: ")]);
            }
        }
    }
}
