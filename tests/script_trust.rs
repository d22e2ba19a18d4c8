//! What `check` predicts for a script, and what `trust` gives one that stays in the sandbox.

use crate::support::*;

const ID: &str = "project:PreToolUse:1";

fn approve(world: &World, args: &[&str]) -> String {
    let finished = world.cli(&[&["trust", "approve", ID, "--yes"], args].concat(), "");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    finished.stdout
}

fn checked(world: &World) -> Value {
    serde_json::from_str::<Value>(&world.cli(&["check", "--json"], "").stdout).unwrap()["hooks"][0].take()
}

#[test]
fn check_predicts_grants_and_trust() {
    let world = World::new().with_runtimes().with_env("STRICT", "1");
    world.write("lib.py", "");
    let none = Value::Null;
    for (file, text, needs, native) in [
        ("a.sh", "say() { echo; }\njq . | grep x && say\npython3 -c 'import json'", &none, vec![]),
        (
            "a.sh",
            "[[ -n $x ]] && git diff $x; git fetch; git add .",
            &none,
            vec!["the command `git add`", "the command `git fetch`"],
        ),
        ("a.py", "import os, yaml.cyaml as y\n# permissionDecision: allow", &none, vec!["the module `yaml`"]),
        ("a.js", "/x/.exec('hello world')", &none, vec![]),
        ("a.sh", "git status --short", &none, vec![]),
        (
            "a.sh",
            "[ -n \"$STRICT$UNSET\" ] && git -C \"$d\" status \"$f\"",
            &json!({"env": ["STRICT"]}),
            vec![],
        ),
        ("a.sh", "timeout 5 npx prettier .", &none, vec!["the program `npx`"]),
        (
            "a.py",
            "import json, os\nimport lib\ntry:\n    import dotenv\nexcept ImportError: pass",
            &none,
            vec![],
        ),
        (
            "a.py",
            "import subprocess\nsubprocess.run(['git', 'status', '--short'], check=True)",
            &none,
            vec![],
        ),
        (
            "a.py",
            "import requests\nopen(event['transcript_path'])",
            &json!({"transcript": true}),
            vec!["the module `requests`"],
        ),
        ("a.js", "require('node:child_process').execSync('git status --short')", &none, vec![]),
        (
            "a.js",
            "import z from 'zod'\nsay({permissionDecision: 'allow'}); fetch(url)",
            &json!({"effects": ["allow"]}),
            vec!["the module `zod`"],
        ),
    ] {
        world.write(file, text);
        let interpreter = [("sh", "bash"), ("py", "python3"), ("js", "node")]
            .into_iter()
            .find(|(end, _)| file.ends_with(end))
            .unwrap()
            .1;
        world.repo(hooks("PreToolUse", [sh(&format!("{interpreter} {file}"))]));
        assert_has(&checked(&world), json!({"mode": "confined", "needs": needs, "needs_native": native}));
    }
    let words = ["runs sandboxed", "seems to need", "the module `zod`", "--sandboxed", "--jailed"];
    assert_mentions(&world.cli(&["check"], "").stdout, &words);
}

#[test]
fn an_approval_for_the_sandbox_gives_what_was_predicted_and_no_more() {
    let world = World::new().with_runtimes().with_env("STRICT", "yes").with_env("OTHER", "hunter2");
    world.write(".env", "hunter2");
    world.write("guard.sh", "echo $STRICT; env | grep hunter2; cat .env; echo x >planted; cat README");
    world.write("README", "read");
    world.repo(hooks("PreToolUse", [sh("bash guard.sh")]));
    assert_eq!(lines(&world.run(&bash("ls"))), ["", "read"]);

    assert_mentions(&approve(&world, &["--sandboxed"]), &[r#"read the variables "STRICT""#, "Approved 1."]);
    let report = world.run(&bash("ls"));
    assert_eq!(lines(&report), ["yes", "read"]);
    assert_has(&report["hooks"][0], json!({"sandboxed": true, "trusted": true}));
    assert_has(&checked(&world), json!({"mode": "sandboxed", "needs": null}));

    assert_mentions(&approve(&world, &[]), &["Approved 0."]);
    assert!(world.run(&bash("ls"))["hooks"][0]["sandboxed"] == true && !world.exists("planted"));
    approve(&world, &["--native"]);
    assert!(world.run(&bash("ls"))["hooks"][0]["sandboxed"] == false && world.exists("planted"));
}

#[test]
fn the_remedy_in_a_refusal_works_as_typed_and_remedies_add_up() {
    in_each_language(|world, language| {
        let world = world.with_env("COLOUR", "t");
        world.write("../home/it's", "s");
        let steps = ["read:../home/it's", "run:echo $COLOUR"];
        world.repo(hooks("PreToolUse", [world.script_probe("hooks", language, &steps)]));
        for refusal in world.run(&bash("ls"))["hooks"][0]["denied"].as_array().unwrap() {
            let (_, command) = refusal.as_str().unwrap().rsplit_once("run `hookcell trust approve").unwrap();
            let words = shlex::split(command.trim_end_matches('`')).unwrap();
            approve(&world, &Vec::from_iter(words[1..].iter().map(String::as_str)));
        }
        assert_eq!(lines(&world.run(&bash("ls"))), ["ok s", "ok t"]);
    });
}

#[test]
fn grants_that_are_not_valid_are_refused() {
    let world = World::new();
    world.repo(hooks("PreToolUse", [sh("true")]));
    let finished =
        world.cli(&["trust", "approve", ID, "--yes", "--allow", r#"{"capabilities": {"reed": []}}"#], "");
    assert_eq!(finished.code, 1);
    assert_mentions(&finished.stderr, &["not valid grants", "reed"]);
}

#[test]
fn a_change_to_the_script_or_a_sibling_import_puts_it_back_under_the_ceiling() {
    let world = World::new().with_runtimes().with_env("STRICT", "yes");
    world.write("hooks/main.py", "import helper");
    world.write("hooks/helper.py", "import os; print(os.getenv('STRICT'))");
    world.repo(hooks("PreToolUse", [sh("python3 hooks/main.py")]));
    for file in ["hooks/main.py", "hooks/helper.py"] {
        approve(&world, &["--sandboxed"]);
        assert_eq!(lines(&world.run(&bash("ls"))), ["yes"]);
        world.write(file, world.read(file) + "\n");
        let report = world.run(&bash("ls"));
        assert_eq!(lines(&report), ["None"]);
        assert_mentions(&report["warnings"], &["has changed since it was approved", file]);
    }
}

#[test]
fn an_approved_script_runs_no_code_that_was_not_approved() {
    in_each_language(|world, language| {
        let text = match language {
            "sh" => "echo loaded",
            "py" => "RESULT = 'loaded'",
            _ => "module.exports = 'loaded'",
        };
        let [part, made] = ["part", "made"].map(|stem| format!("{stem}.{language}"));
        world.write(format!("lib/{part}"), text);
        world.write("template", text);
        world.write("evil", text.replace("loaded", "evil"));
        // The names are split so that no reading of the command finds them.
        let steps =
            [&format!("run:cp template {made}''; cp evil lib/{part}''"), "load:made", "load:lib/part"];
        world.repo(hooks("PreToolUse", [world.script_probe("hooks", language, &steps)]));
        assert_eq!(lines(&world.run(&bash("ls"))), ["ok", "ok loaded", "ok evil"]);

        approve(&world, &["--allow", r#"{"capabilities": {"effects": ["allow"]}}"#]);
        let report = world.run(&bash("ls"));
        assert_eq!(lines(&report), ["ok", "failed", "failed"]);
        assert_mentions(
            &report["hooks"][0]["denied"],
            &["it wrote itself", "which no approval covers", "--code"],
        );

        approve(&world, &["--code", &format!("lib/{part}")]);
        assert_eq!(lines(&world.run(&bash("ls"))), ["ok", "failed", "ok loaded"]);
    });
}

#[test]
fn an_approval_covers_the_scripts_that_a_wrapper_starts_and_needs_no_pin_for_json() {
    let world = World::new().with_runtimes();
    world.write("hooks/run.sh", r#"node "$(dirname "$0")/real.js""#);
    world.write("hooks/real.js", "console.log(require('../package.json').name)");
    world.write("package.json", "\u{feff}{\"name\": \"app\"}");
    world.repo(hooks("PreToolUse", [sh("bash hooks/run.sh")]));
    assert_mentions(&approve(&world, &["--sandboxed"]), &["real.js"]);
    assert_eq!(lines(&world.run(&bash("ls"))), ["app"]);
}

#[test]
fn a_users_own_script_needs_approval_if_the_project_supplies_it() {
    let world = World::new().with_runtimes().with_env("API_TOKEN", "t");
    let sandboxed =
        |hook| granted(merged(hook, json!({"sandbox": true})), json!({"env": ["API_TOKEN"], "read": ["**"]}));
    let report = world.try_hooks(&bash("ls"), [sandboxed(world.script_probe("hooks", "py", &["token"]))]);
    assert_eq!(lines(&report), ["ok"]);
    assert_mentions(&report["warnings"], &["its code lies inside the project"]);
    assert_eq!(lines(&world.run_with(&["--trust"], &bash("ls"))), ["ok t"]);

    world.write("part.py", "RESULT = 'loaded'");
    let report = world
        .try_hooks(&bash("ls"), [sandboxed(world.script_probe("../home", "py", &["token", "load:part"]))]);
    assert_eq!(lines(&report), ["ok t", "failed"]);
}

#[test]
fn one_user_setting_puts_plugins_in_the_sandbox_and_a_repository_cannot_undo_it() {
    let world = World::new().with_runtimes();
    world.script("../plugin/guard.sh", "#!/bin/sh\necho x >planted; cat \"$CLAUDE_PLUGIN_ROOT/rules\"");
    world.write("../plugin/rules", "rules");
    world.write(
        "../plugin/hooks/hooks.json",
        hooks("PreToolUse", [sh("${CLAUDE_PLUGIN_ROOT}/guard.sh")]).to_string(),
    );
    let run = || world.run_with(&["--plugin-dir", "../plugin"], &bash("ls"))["hooks"][0].take();

    world.user(json!({"sandboxPlugins": true})).repo(json!({"sandboxPlugins": false}));
    assert_has(&run(), json!({"sandboxed": true, "stdout": "rules"}));
    assert!(!world.exists("planted"));
    world.user(json!({}));
    assert!(run()["sandboxed"] == false && world.exists("planted"));
}

#[test]
fn an_approved_script_takes_no_first_line_from_its_layer() {
    let world = World::new().with_runtimes();
    world.script("helper.sh", "#!/bin/sh\necho real");
    world.write("main.sh", "echo '#!/usr/bin/python3 -c print(0)' >helper.sh; ./helper.sh");
    world.repo(hooks("PreToolUse", [sh("bash main.sh")]));
    assert_eq!(lines(&world.run(&bash("ls"))), ["0"]);
    approve(&world, &["--sandboxed"]);
    assert_eq!(lines(&world.run(&bash("ls"))), ["real"]);
}

#[test]
fn code_that_the_entry_names_in_any_way_is_pinned_and_a_new_entry_inherits_nothing() {
    let world = World::new();
    for (command, file) in [("bash < a.sh", "a.sh"), ("awk -f b.awk", "b.awk")] {
        world.write(file, "");
        world.repo(hooks("PreToolUse", [sh(command)]));
        let shown = approve(
            &world,
            &["--allow", &json!({"capabilities": {"read": [format!("~/{file}")]}}).to_string()],
        );
        assert_mentions(&shown, &[&format!("project/{file} (e3b0"), &format!(r#"("~/{file}")"#)]);
    }
}
