//! Files, variables, effects and programs, through each interpreter.

use crate::support::*;

fn denied(report: &Value) -> &Value {
    &report["hooks"][0]["denied"]
}

#[test]
fn a_script_reads_the_project_but_no_secret_and_nothing_outside() {
    in_each_language(|world, language| {
        world.write("src/a.txt", "source");
        world.write(".env", "hunter2");
        let key = world.write("../home/.ssh/id_rsa", "hunter2");
        world.symlink("src/innocent", &key);
        let report = world.untrusted_probe(
            language,
            &["read:src/a.txt", "read:nothing", "read:/dev/null", "write:/dev/null"],
        );
        assert_eq!((lines(&report), denied(&report)), (vec!["ok source", "failed", "ok", "ok"], &json!([])));

        let report = world.untrusted_probe(
            language,
            &[
                "read:.env",
                "read:src/innocent",
                "read:../home/.ssh/id_rsa",
                "run:cat .env",
                "move:.env:x",
                "read:x",
            ],
        );
        assert_eq!(lines(&report), ["failed"; 6]);
        assert_has(&report["hooks"][0], json!({"sandboxed": true, "trusted": false, "status": "success"}));
        assert_mentions(denied(&report), &["read access to `.env`", "id_rsa`, which is a secret"]);
        assert!(!report.to_string().contains("hunter2"));
    });
}

#[test]
fn listed_capabilities_replace_the_ceiling_and_still_let_the_script_start() {
    in_each_language(|world, language| {
        world.write("src/a.txt", "source");
        world.write("docs/b.txt", "manual");
        world.write(".env", "hunter2");
        world.write("../home/hooks/notes.txt", "private");
        let steps = ["read:src/a.txt", "read:docs/b.txt", "read:.env", "read:../home/hooks/notes.txt"];
        assert_eq!(
            lines(&world.own_probe(language, &steps, json!({}))),
            ["ok source", "ok manual", "failed", "failed"]
        );
        let report = world.own_probe(language, &steps, json!({"capabilities": {"read": ["src/**", ".env"]}}));
        assert_eq!(lines(&report), ["ok source", "failed", "ok hunter2", "failed"]);
        assert_mentions(denied(&report), &[r#""read": ["docs/b.txt"]"#]);
    });
}

#[test]
fn ungranted_writes_land_in_a_layer_that_only_hooks_see() {
    in_each_language(|world, language| {
        for name in ["kept", "log", "gone", "moved"] {
            world.write(format!("d/{name}"), name);
        }
        let steps = [
            "append:d/log",
            "read:d/log",
            "remove:d/gone",
            "read:d/gone",
            "move:d/moved:d/here",
            "read:d/here",
            "mkdir:d/a/b",
            "write:d/a/b/c",
            "list:d",
            "write:no/folder",
            "rmdir:d/a",
            "write:../home/.bashrc",
            "mkdir:.git/hooks",
            "write:.git/hooks/pre-commit",
        ];
        let report = world.untrusted_probe(language, &steps);
        let expected = [
            "ok",
            "ok log+",
            "ok",
            "failed",
            "ok",
            "ok moved",
            "ok",
            "ok",
            "ok a,here,kept,log",
            "failed",
            "failed",
            "ok",
            "ok",
            "ok",
        ];
        assert_eq!((lines(&report), denied(&report)), (expected.to_vec(), &json!([])));
        assert_eq!(
            ["log", "gone", "moved"].map(|name| world.read(format!("d/{name}"))),
            ["log", "gone", "moved"]
        );
        assert!(!["d/here", "d/a", ".git", "../home/.bashrc"].iter().any(|path| world.exists(path)));

        let copy =
            format!("{}{}/d/log", report["hooks"][0]["layer"].as_str().unwrap(), world.project.display());
        assert_eq!(world.read(&copy), "log+");
        assert_mentions(
            &world.cli(&["log"], "").stdout,
            &[&format!("privately, at {}", report["hooks"][0]["layer"].as_str().unwrap())],
        );
        assert_eq!(lines(&world.run(&bash("ls")))[1], "ok log++", "the layer lasts");
        assert_eq!(
            lines(&world.untrusted_probe(language, &["read:d/log"])),
            ["ok log++"],
            "another hook of the file shares it"
        );
    });
}

#[test]
fn a_refusal_cannot_be_erased_and_a_listing_that_left_something_out_is_reported() {
    in_each_language(|world, language| {
        world.write(".env", "hunter2");
        assert_eq!(world.untrusted_probe(language, &["run:python3 -c 'import json'"])["warnings"], json!([]));
        let report = world.untrusted_probe(language, &["list:.", "read:.env", "mkdir:.env"]);
        assert_eq!(lines(&report)[0], "ok .hookcell,hooks");
        assert_mentions(
            &report["warnings"],
            &["read access to `.env`", "such as `.env`, and it did not see them"],
        );
    });
}

#[test]
fn the_layer_takes_a_whole_copy_or_none_and_can_replace_a_link() {
    in_each_language(|world, language| {
        world.write("large", "x".repeat(2 << 20));
        world.write("target", "target");
        world.symlink("link", "target");
        let steps =
            ["append:large", "run:wc -c <large", "remove:link", "write:link", "read:link", "read:target"];
        let report = world.own_probe(language, &steps, json!({"limits": {"diskMb": 1}}));
        assert_eq!(lines(&report), ["failed", "ok 2097152", "ok", "ok", "ok new", "ok target"]);
    });
}

#[test]
fn tmp_is_layered_too_and_what_others_left_there_is_reported() {
    in_each_language(|world, language| {
        let left = tempfile::NamedTempFile::new_in("/tmp").unwrap();
        let path = left.path().display();
        let steps = [
            format!("read:{path}"),
            format!("append:{path}"),
            format!("read:{path}"),
            "env:TMPDIR".to_owned(),
        ];
        let report = world.untrusted_probe(language, &steps.each_ref().map(String::as_str));
        assert_eq!(lines(&report), ["failed", "ok", "ok +", "ok /tmp"]);
        assert_mentions(denied(&report), &[&format!("read access to `{path}`")]);
        assert_eq!(world.read(left.path()), "");
    });
}

#[test]
fn a_change_to_the_real_file_shows_through_the_layer() {
    in_each_language(|world, language| {
        world.write("rules", "old");
        assert_eq!(
            lines(&world.untrusted_probe(language, &["read:rules", "append:rules"])),
            ["ok old", "ok"]
        );
        eventually(|| {
            world.write("rules", "revised");
            lines(&world.run(&bash("ls")))[0] == "ok revised"
        });
    });
}

#[test]
fn granted_writes_are_real_and_protected_ones_never_are() {
    in_each_language(|world, language| {
        world.write("logs/old", "");
        let steps = [
            "write:logs/a",
            "write:draft",
            "move:draft:logs/b",
            "mkdir:logs/.claude",
            "write:logs/.claude/settings.json",
            "link:logs/link",
        ];
        let report = world.own_probe(
            language,
            &steps,
            json!({"capabilities": {"read": ["**"], "write": ["logs/**"]}}),
        );
        assert_eq!(lines(&report), ["ok", "ok", "ok", "ok", "ok", "failed"]);
        assert_eq!([world.read("logs/a"), world.read("logs/b")], ["new", "new"]);
        assert!(!["draft", "logs/.claude", "logs/link"].iter().any(|path| world.exists(path)));
    });
}

#[test]
fn variables_come_only_by_grant_and_a_withheld_one_is_reported() {
    in_each_language(|world, language| {
        let world = world.with_env("API_TOKEN", "hunter2");
        let report = world
            .untrusted_probe(language, &["token", "run:env | grep -c hunter2", "env:CLAUDE_PROJECT_DIR"]);
        assert_eq!(lines(&report), ["ok", "failed", &format!("ok {}", world.project.display())]);
        assert_mentions(denied(&report), &["the variable `API_TOKEN`, which is named like a secret"]);

        world.repo(json!({}));
        let report = world.own_probe(
            language,
            &["token", "run:echo $API_TOKEN"],
            json!({"capabilities": {"env": ["API_TOKEN"]}}),
        );
        assert_eq!((lines(&report), denied(&report)), (vec!["ok hunter2"; 2], &json!([])));
    });
}

#[test]
fn effects_need_their_grant() {
    in_each_language(|world, language| {
        let [allow, deny] = ["allow", "deny"].map(|decision| format!("say:{}", decides(decision)));
        assert_eq!(
            world.untrusted_probe(language, &[&deny])["reason"],
            "[untrusted hook project:PreToolUse:1] because deny"
        );
        let report = world.untrusted_probe(language, &[&allow]);
        assert_eq!(
            (&report["decision"], &report["hooks"][0]["dropped_effects"]),
            (&json!("none"), &json!(["allow"]))
        );

        world.repo(json!({}));
        assert_eq!(world.own_probe(language, &[&allow], json!({}))["decision"], "none");
        assert_eq!(
            world.own_probe(language, &[&allow], json!({"capabilities": {"effects": ["allow"]}}))["decision"],
            "allow"
        );
    });
}

#[test]
fn the_environment_file_needs_its_effect() {
    let world = World::new().with_runtimes();
    let hook = merged(sh(r#"echo 'export A=1' >>"$CLAUDE_ENV_FILE""#), json!({"sandbox": true}));
    let report = world.try_hooks(&sample("SessionStart"), [hook.clone()]);
    assert_eq!(
        (&report["exports"], &report["hooks"][0]["dropped_effects"]),
        (&json!([]), &json!(["env-file"]))
    );
    let report = world.try_hooks(&sample("SessionStart"), [granted(hook, json!({"effects": ["env-file"]}))]);
    assert_eq!(report["exports"], json!(["export A=1\n"]));
}

#[test]
fn exit_codes_are_exact() {
    in_each_language(|world, language| {
        for (code, status) in
            [(0, "success"), (1, "non_blocking_error"), (2, "blocking"), (200, "non_blocking_error")]
        {
            let report = world.untrusted_probe(language, &[&format!("exit:{code}")]);
            assert_has(&report["hooks"][0], json!({"exit_code": code, "status": status}));
        }
    });
}

#[test]
fn other_interpreters_are_siblings_under_the_same_grants() {
    in_each_language(|world, language| {
        world.write(".env", "hunter2");
        let mut steps = Vec::new();
        for sibling in LANGUAGES {
            world.script_probe("hooks", sibling, &[]);
            steps.push(format!("run:hooks/probe.{sibling} read:.env append:log | head -n 1"));
        }
        let steps: Vec<_> = steps.iter().map(String::as_str).chain(["read:log"]).collect();
        assert_eq!(
            lines(&world.untrusted_probe(language, &steps)),
            ["ok failed", "ok failed", "ok failed", "ok +++"]
        );
    });
}

#[test]
fn any_other_program_needs_a_grant() {
    in_each_language(|world, language| {
        let steps = ["which:perl", "run:perl -e 'print 1'", "run:perl -e 'mkdir q(made)'", "which:jq"];
        let report = world.untrusted_probe(language, &steps);
        assert_eq!(lines(&report), ["failed", "failed", "failed", "ok"]);
        assert_eq!(report["hooks"][0]["status"], "success");
        assert_mentions(&report["warnings"], &["the program `perl`, which it looked for", "--jailed"]);

        world.repo(json!({}));
        let report =
            world.own_probe(language, &steps, json!({"capabilities": {"exec": [["perl", "-e", "print 1"]]}}));
        assert_eq!(lines(&report), ["ok", "ok 1", "failed", "ok"]);
        assert!(!world.exists("made"));
    });
}

#[test]
fn a_launcher_comes_down_to_its_interpreter_in_its_folder() {
    let world = World::new().with_runtimes();
    world.write("sub/g.py", "import os; print(os.path.basename(os.getcwd()))");
    world.write("sub/g.ts", "const folder: string = process.cwd(); console.log(folder.split('/').pop())");
    for (line, folder) in [
        (r#"uv run --directory "$CLAUDE_PROJECT_DIR/sub" g.py"#, "sub"),
        ("true && uv run --directory sub g.py", "sub"),
        ("uv run --project sub sub/g.py", "project"),
        ("poetry run python sub/g.py", "project"),
        ("npx -y tsx@4 sub/g.ts", "project"),
        ("pnpm --dir sub exec tsx g.ts", "sub"),
        ("node_modules/.bin/tsx sub/g.ts", "project"),
        ("bun --bun run --cwd sub g.ts", "sub"),
        ("node --import tsx sub/g.ts", "project"),
    ] {
        let report = world.repo(hooks("PreToolUse", [sh(line)])).run(&bash("ls"));
        assert_eq!((lines(&report), denied(&report)), (vec![folder], &json!([])), "{line}");
    }
}

#[test]
fn a_launcher_that_is_granted_by_exec_runs_natively() {
    let world = World::new().with_runtimes();
    world.script("../bin/poetry", "#!/bin/sh\necho native");
    let path = format!("{}/bin:{}", world.root.display(), world.env["PATH"]);
    let (world, hook) = (world.with_env("PATH", path), sandboxed(sh("poetry run python -c 'print(1)'")));
    assert_eq!(lines(&world.try_hooks(&bash("ls"), [hook.clone()])), ["1"]);
    let hook = granted(hook, json!({"exec": [["poetry", "run", "**"]]}));
    assert_eq!(lines(&world.try_hooks(&bash("ls"), [hook])), ["native"]);
}

#[test]
fn a_missing_module_is_reported_though_the_script_exits_0() {
    let world = World::new().with_runtimes();
    for command in [
        "python3 -c 'try: import yaml\nexcept ImportError: pass'",
        "node -e 'try { require(\"yaml\") } catch {}'",
    ] {
        let report = world.repo(hooks("PreToolUse", [sh(command)])).run(&bash("ls"));
        assert_eq!(report["hooks"][0]["exit_code"], 0);
        assert_mentions(
            &report["warnings"],
            &["the module `yaml`", "run `hookcell trust approve project:PreToolUse:1 --jailed`"],
        );
    }
}

#[test]
fn a_missing_script_is_a_failure_to_start_and_a_real_denial_after_it_stands() {
    let world = World::new().with_runtimes();
    let run = |command: &str| world.repo(hooks("PreToolUse", [sh(command)])).run(&bash("ls"));
    for command in [
        "python3 no.py",
        "python3 no.py || python no.py",
        "node no.js",
        "bash no.sh",
        "./no.sh",
        "cd . && uv run no.py",
    ] {
        let report = run(command);
        assert_eq!(
            (&report["blocked"], &report["hooks"][0]["status"]),
            (&json!(false), &json!("non_blocking_error")),
            "{command}"
        );
        assert_mentions(&report["hooks"][0]["error"], &["could not start: there is no script", "no."]);
    }
    assert_eq!(run("echo forbidden >&2; python3 notify.py; exit 2")["blocked"], true);
    let report = run("python3 no.py || { echo forbidden >&2; exit 2; }");
    assert_eq!(report["blocked"], true);
    assert_mentions(denied(&report), &["no.py`, which is not there"]);
}

#[test]
fn a_script_with_a_bom_and_crlf_runs_as_a_clean_one() {
    let world = World::named("prój ect").with_runtimes();
    for text in [
        "#!/bin/bash\necho é\nexit 2\n",
        "#!/usr/bin/env python3\nprint('é')\nexit(2)\n",
        "#!/usr/bin/env node\nconsole.log('é')\nprocess.exit(2)\n",
    ] {
        world.script("guard", &format!("\u{feff}{}", text.replace('\n', "\r\n")));
        let report = world.repo(hooks("PreToolUse", [sh(r#""$CLAUDE_PROJECT_DIR"/guard"#)])).run(&bash("ls"));
        assert_has(&report["hooks"][0], json!({"stdout": "é\n", "exit_code": 2}));
    }
}
