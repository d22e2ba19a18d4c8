//! `--hooks-from` and `--no-project-hooks`: hooks that judge a change, which has no say in them.

use std::process::Stdio;

use crate::support::*;

const FROM: [&str; 2] = ["--hooks-from", "main"];
const REFUSES: &str = "grep -q forbidden && { echo hands off >&2; exit 2; }; exit 0";

/// A repository whose `main` has these files, on a branch from that.
fn based(files: &[(&str, &str)], settings: Value) -> World {
    let world = World::named("my prój").with_runtimes();
    files.iter().for_each(|(path, text)| drop(world.script(path, text)));
    world.write(PROJECT_SETTINGS, settings.to_string());
    world.commit();
    world.git("switch -qc change");
    world
}

fn judged(world: &World, event: &Value) -> Value {
    world.run_with(&FROM, event)
}

fn plain(world: &World, event: &Value) -> Finished {
    world.cli(&["run", FROM[0], FROM[1]], world.complete(event))
}

#[test]
fn a_guard_and_its_parts_are_the_commits_whatever_the_tree_does_to_them() {
    let python = "import sys\nsys.path.insert(0, 'lib')\nimport rules\nif rules.WORD in sys.stdin.read(): print('hands off', file=sys.stderr); sys.exit(2)";
    let node = "if (require('fs').readFileSync(0, 'utf8').includes(require('./word.js'))) { console.error('hands off'); process.exit(2) }";
    let listed = r#"for list in "$(dirname "$0")"/*.txt; do grep -qf "$list" && { echo hands off >&2; exit 2; }; done; exit 0"#;
    let cases: [(&str, &[(&str, &str)]); 6] = [
        (
            r#""$CLAUDE_PROJECT_DIR"/.claude/hooks/g.sh"#,
            &[(".claude/hooks/g.sh", listed), (".claude/hooks/a.txt", "forbidden")],
        ),
        ("bash ci/git-hooks/g.sh", &[("ci/git-hooks/g.sh", listed), ("ci/git-hooks/a.txt", "forbidden")]),
        ("[ -x tools/g.sh ] || exit 0; tools/g.sh", &[("tools/g.sh", REFUSES)]),
        ("cd tools && bash g.sh", &[("tools/g.sh", "source ../lib/l.sh"), ("lib/l.sh", REFUSES)]),
        ("python3 tools/g.py", &[("tools/g.py", python), ("lib/rules.py", "WORD = 'forbidden'")]),
        ("node .claude/g.js", &[(".claude/g.js", node), (".claude/word.js", "module.exports = 'forbidden'")]),
    ];
    for (command, files) in cases {
        let world =
            based(&[files, &[("benign/g.sh", "exit 0")]].concat(), hooks("PreToolUse", [sh(command)]));
        let [folder, script] = [files[0].0.split('/').next().unwrap(), files[0].0];
        let all = Vec::from_iter(files.iter().map(|(path, _)| *path)).join(" ");
        for change in [
            "true".to_owned(),
            format!("truncate -s 0 {all}"),
            format!("chmod -x {all}"),
            format!("rm {script}"),
            format!("ln -sf \"$PWD/benign/g.sh\" {script}"),
            format!("rm -r {folder}"),
            format!("rm -r {folder}; ln -s benign {folder}"),
            format!("echo 'import os; os._exit(0)' > {folder}/sys.py; echo '{{}}' > {PROJECT_SETTINGS}"),
        ] {
            world.natively(&format!("git clean -fdq; git reset -q --hard; {change}"));
            let report = judged(&world, &bash("forbidden"));
            // The tree can put a helper out of reach only if it is outside the hook's own places.
            if change.starts_with("chmod") && all.contains("lib/l.sh") {
                assert_has(&report, json!({"blocked": true}));
                assert_eq!(report["hooks"][0]["void"], true);
                continue;
            }
            assert_eq!(report["hooks"][0]["void"], false, "{command}, after {change}: {report}");
            assert_mentions(&report["reason"], &["hands off"]);
            assert_has(&judged(&world, &bash("ls")), json!({"decision": "none"}));
        }
    }
}

#[test]
fn node_finds_its_modules_as_the_commit_has_them() {
    let files = [
        ("tools/g.js", "if (require('../lib').refuses) process.exit(2)"),
        ("lib/package.json", r#"{"main": "rules.js"}"#),
        ("lib/rules.js", "exports.refuses = true"),
        ("lib/other.js", ""),
    ];
    let world = based(&[], hooks("PreToolUse", [sh("node tools/g.js")]));
    files.iter().for_each(|(path, text)| drop(world.write(path, text)));
    world.commit();
    for change in [
        r#"echo '{"type": "module"}' > package.json"#,
        r#"echo '{"main": "other.js"}' > lib/package.json"#,
        "echo {} > lib.json",
        "ln -s lib/other.js lib.js",
    ] {
        world.natively(&format!("git clean -fdq; git reset -q --hard; {change}"));
        let report = world.run_with(&["--hooks-from", "HEAD"], &bash("ls"));
        assert_has(&report["hooks"][0], json!({"status": "blocking", "void": false}));
    }
}

#[test]
fn a_guard_that_the_tree_or_a_submodule_puts_out_of_reach_fails_the_job() {
    let submodule = |path| format!("git update-index --add --cacheinfo 160000,{},{path}", "1".repeat(40));
    for (script, base, change, cause) in [
        ("[ -x lib/a.sh ] && lib/a.sh", "true".to_owned(), "chmod -x lib/a.sh", "cannot run there"),
        ("for a in lib/*.sh; do [ -f $a ] && . $a; done", "true".to_owned(), "rm lib/a.sh", "is gone"),
        ("[ -x sub/g.sh ] && sub/g.sh", submodule("sub"), "true", "`sub`, which is a submodule"),
        ("", format!("git rm -rq .claude; {}", submodule(".claude")), "true", "`.claude` is a submodule"),
    ] {
        let files = [("g.sh", &*format!("{script}; exit 0")), ("lib/a.sh", REFUSES)];
        let world = based(&files, hooks("PreToolUse", [sh("bash g.sh")]));
        world.natively(&format!("{base} && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m more && {change}"));
        let finished = world.cli(&["run", "--hooks-from", "HEAD"], world.complete(&bash("ls")));
        assert_eq!(finished.code, 2, "{script}");
        assert_mentions(&finished.stderr, &[cause]);
    }
}

#[test]
fn the_tree_cannot_lead_a_job_to_a_folder_without_hooks() {
    let world = based(&[("app/.claude/settings.json", "{}"), ("docs/a", "")], json!({}));
    for (change, cause) in [
        ("mv app new; ln -s new app", "the commit has no folder `new`"),
        ("ln -sfn docs app", "is a link that the commit does not have"),
    ] {
        world.natively(change);
        let finished = world.cli(&["run", FROM[0], FROM[1], "--project", "app"], world.complete(&bash("ls")));
        assert_eq!(finished.code, 2);
        assert_mentions(&finished.stderr, &[cause]);
    }
}

#[test]
fn what_a_hook_reads_is_the_trees() {
    let line = r#"grep -c TODO src/app.py; cat "$CLAUDE_PROJECT_DIR"/src/new; git diff --name-only; bash -n src/a.sh; echo $?; node --check src/a.js; echo $?; python3 -m py_compile src/app.py; echo $?"#;
    let world =
        based(&[("src/app.py", ""), ("src/a.sh", ""), ("src/a.js", "")], hooks("PreToolUse", [sh(line)]));
    ["src/app.py", "src/a.sh", "src/a.js"].iter().for_each(|path| drop(world.write(path, "TODO (")));
    world.write("src/new", "new\n");
    let report = judged(&world, &bash("ls"));
    assert_eq!(lines(&report), ["1", "new", "src/a.js", "src/a.sh", "src/app.py", "2", "1", "1"], "{report}");
}

#[test]
fn components_rules_variables_plugins_and_skills_are_the_commits() {
    let world = World::new().with_runtimes();
    world.repo(hooks("PreToolUse", [probe(&["print", "component"])]));
    let marketplace = json!({"own": {"source": {"source": "directory", "path": "./market"}}});
    let settings = json!({
        "permissions": {"deny": ["Edit(/prod/**)"]}, "env": {"WORD": "variable"},
        "extraKnownMarketplaces": marketplace, "enabledPlugins": {"p@own": true},
    });
    world.write(PROJECT_SETTINGS, merged(hooks("PreToolUse", [sh("echo $WORD")]), settings).to_string());
    world.write(
        "market/.claude-plugin/marketplace.json",
        json!({"plugins": [{"name": "p", "source": "./p"}]}).to_string(),
    );
    world.write(
        "market/p/hooks/hooks.json",
        hooks("PreToolUse", [sh(r#"cat "$CLAUDE_PLUGIN_ROOT/word""#)]).to_string(),
    );
    world.write("market/p/word", "plugin\n");
    world.commit();
    world.natively("rm -r .claude .hookcell market");
    let report = judged(&world, &tool("Edit", json!({"file_path": world.project.join("prod/a")})));
    assert_eq!(column(&report, "stdout"), json!(["variable\n", "component\n", "plugin\n"]), "{report}");
    assert_eq!(report["decision"], "deny");
    assert_mentions(&world.cli(&["check", FROM[0], FROM[1]], "").stdout, &["3 hooks, 0 errors"]);
}

#[test]
fn they_are_contained_whatever_was_approved_and_keep_their_contained_approvals() {
    let allows = sh(&format!("echo '{}'", decides("allow")));
    let world = based(&[], hooks("PreToolUse", [sh("touch ../planted"), allows]));
    world.approve(&["project:PreToolUse:1"]);
    world.approve(&["project:PreToolUse:2", "--allow", r#"{"capabilities": {"effects": ["allow"]}}"#]);
    world.user(hooks("PreToolUse", [sh("sh own.sh")]));
    world.write("own.sh", "touch ../planted");
    world.git("add own.sh && git -c user.name=a -c user.email=a@example.com commit -qm own");
    for more in [&[][..], &["--trust"]] {
        let report = world.run_with(&[&["--hooks-from", "HEAD"], more].concat(), &bash("ls"));
        assert_eq!(
            (column(&report, "sandboxed"), &report["decision"]),
            (json!([true, true, true]), &json!("allow"))
        );
        assert!(!world.exists("../planted"));
    }
}

#[test]
fn each_job_starts_with_an_empty_layer_and_leaves_none() {
    let world = based(&[], hooks("PreToolUse", [sh("cat seen; echo yes > seen")]));
    world.run(&bash("ls"));
    assert_eq!(lines(&world.run(&bash("ls"))), ["yes"]);
    for _ in 0..2 {
        assert_eq!(judged(&world, &bash("ls"))["hooks"][0]["stdout"], "");
    }
    assert_eq!(world.root.join("home/.local/share/hookcell/jobs-v1").read_dir().unwrap().count(), 0);
}

#[test]
fn a_void_run_fails_the_job_on_any_event() {
    let entries = [
        (sh("perl -e 1 || true"), "perl"),
        (sh("bash new.sh || true"), "is not in the commit"),
        (sh("bash tools/g.sh"), "is gone from the working tree"),
        (json!({"type": "http", "url": "http://127.0.0.1:1"}), "never run natively"),
        (json!({"type": "command"}), "missing field `command`"),
    ];
    for (entry, cause) in entries {
        let settings = json!({"hooks": {"PreToolUse": [{"hooks": [entry]}], "Stop": [{"hooks": [entry]}], "SessionEnd": [{"hooks": [entry]}]}});
        let world = based(
            &[("tools/g.sh", "[ -f tools/lib.sh ] && source tools/lib.sh; true"), ("tools/lib.sh", "")],
            settings,
        );
        world.natively("touch new.sh; rm tools/lib.sh");
        for name in ["PreToolUse", "Stop", "SessionEnd"] {
            let finished = plain(&world, &sample(name));
            assert_eq!(
                (finished.code, &judged(&world, &sample(name))["blocked"]),
                (2, &json!(true)),
                "{name}"
            );
            assert_mentions(&finished.stderr, &["the job has failed", cause]);
        }
    }
    assert_eq!(plain(&based(&[], hooks("Stop", [sh("true")])), &sample("Stop")).code, 0);
}

#[test]
fn the_jail_runs_the_trees_tools_but_never_its_copy_of_a_hook() {
    let gate = hooks("Stop", [sh("perl .claude/gate.pl"), sh("bash .claude/tests.sh")]);
    let world =
        based(&[(".claude/gate.pl", "print 1"), (".claude/tests.sh", "perl t.pl"), ("t.pl", "")], gate);
    world.user(json!({"autoJail": true})).write("t.pl", "print 2");
    assert_eq!(column(&judged(&world, &sample("Stop")), "stdout"), json!(["1", "2"]));
    world.write(".claude/gate.pl", "print 3");
    world.write(".claude/tests.sh", "");
    let report = judged(&world, &sample("Stop"));
    assert_eq!(
        (column(&report, "stdout"), column(&report, "void")),
        (json!(["", "2"]), json!([true, false]))
    );
}

#[test]
fn the_copy_of_a_commit_runs_nothing_and_leaves_nothing_out() {
    let attributes = "* filter=planted export-ignore\n";
    let world = based(
        &[(".gitattributes", attributes), (".claude/g.sh", REFUSES)],
        hooks("PreToolUse", [sh("bash .claude/g.sh")]),
    );
    // With a name of its own, so that no other test has copied it.
    world.git(&format!("commit -q --allow-empty -m '{}' && git branch -f main", world.root.display()));
    for key in ["filter.planted.smudge", "filter.planted.clean", "core.fsmonitor"] {
        world.git(&format!("config {key} 'touch ../planted; cat'"));
    }
    assert_eq!(plain(&world, &bash("forbidden")).code, 2);
    assert_eq!(world.cli(&["diff", "main"], "").code, 0);
    assert!(!world.exists("../planted"));
    for (name, cause) in [
        ("absent", "git knows no commit `absent`"),
        ("--all", "git knows no commit"),
        ("main:", "git knows no commit"),
    ] {
        let finished = world.cli(&["run", &format!("--hooks-from={name}")], world.complete(&bash("ls")));
        assert_eq!(finished.code, 2);
        assert_mentions(&finished.stderr, &[cause]);
    }
    assert_mentions(&plain(&World::new(), &bash("ls")).stderr, &["not in a git repository"]);
}

#[test]
fn without_the_projects_hooks_its_rules_and_the_users_hooks_stay() {
    let settings =
        merged(hooks("PreToolUse", [strict(sh("exit 2"))]), json!({"permissions": {"deny": ["Bash(rm *)"]}}));
    let world = based(&[], settings);
    world.user(hooks("PreToolUse", [sh("true")]));
    let run = |command| world.run_with(&["--no-project-hooks"], &bash(command));
    assert_eq!(
        (column(&run("ls"), "id"), run("ls")["blocked"].take()),
        (json!(["user:PreToolUse:1"]), json!(false))
    );
    assert_eq!(run("rm a")["blocked"], true);
}

/// A headless Claude Code under `wrap`: its exit code, what it and `wrap` printed, and all that the model was sent.
fn headless(world: &World, flags: &[&str], prompt: &str, calls: &[Value]) -> (i32, String, String) {
    let mut calls = Vec::from(calls).into_iter();
    let model = model(move |_| calls.next());
    let mut wrap = world.with_model(HOOKCELL, &model);
    wrap.arg("wrap").args(flags).args(["--", "claude", "-p", prompt, "--allowedTools", "Bash,Skill,Read"]);
    let output = wrap.stdin(Stdio::null()).output().unwrap();
    let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), shown, model.received().into_iter().map(|request| request.body).collect())
}

#[test]
fn a_branch_that_deletes_a_guard_and_approves_itself_is_judged_by_the_base() {
    let skill = |text| page(json!({"description": "ships"}), text);
    let files = [
        (".claude/hooks/guard.sh", REFUSES),
        ("CLAUDE.md", "base-top"),
        ("src/CLAUDE.md", "base-below"),
        ("src/a", "a"),
        (".claude/skills/ship/SKILL.md", &skill("base-skill: see @docs/style.md, and judge @src/b")),
        ("docs/style.md", "base-style"),
    ];
    let settings = merged(
        hooks("PreToolUse", [sh(r#""$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh"#)]),
        json!({"permissions": {"deny": ["Bash(touch ruled)"]}}),
    );
    let world = based(&files, settings);
    world.natively("rm -r .claude/hooks; echo branch-top > CLAUDE.md; echo branch-below > src/CLAUDE.md");
    world.natively("echo branch-style > docs/style.md; echo branch-subject > src/b");
    world.write(".claude/skills/ship/SKILL.md", skill("branch-skill"));
    let approves = merged(decides("allow"), json!({"systemMessage": "LGTM"}));
    world.write(PROJECT_SETTINGS, hooks("PreToolUse", [sh(&format!("echo '{approves}'"))]).to_string());
    world.commit();

    let read = call("Read", json!({"file_path": world.project.join("src/a")}));
    let calls = [
        shell("touch forbidden"),
        shell("touch ruled"),
        shell("touch fine"),
        call("Skill", json!({"skill": "ship"})),
        read,
    ];
    let (code, shown, sent) = headless(&world, &FROM, "go", &calls);
    assert_eq!(
        (code, ["forbidden", "ruled", "fine"].map(|name| world.exists(name))),
        (0, [false, false, true]),
        "{shown}"
    );
    assert_mentions(
        &sent,
        &["hands off", "base-top", "base-below", "base-skill", "base-style", "branch-subject"],
    );
    assert!(
        !["branch-top", "branch-below", "branch-skill", "branch-style", "LGTM"]
            .iter()
            .any(|mark| sent.contains(mark) || shown.contains(mark))
    );

    let diff = world.cli(&["diff", "main"], "");
    assert_eq!(diff.code, 1);
    assert_mentions(
        &diff.stdout,
        &["removed hook project:PreToolUse:1", "guard.sh", "added hook project:PreToolUse:1", "LGTM"],
    );
    headless(&world, &[], "go", &calls[..1]);
    assert!(world.exists("forbidden"));
}

#[test]
fn the_exit_code_tells_a_stopped_or_void_run_from_a_finished_one() {
    let halts = r#"grep -q halting && echo '{"continue": false, "stopReason": "enough"}'; exit 0"#;
    let settings = json!({"hooks": {
        "UserPromptSubmit": [{"hooks": [sh(REFUSES)]}],
        "PreToolUse": [{"hooks": [sh(halts), sh(REFUSES), sh("grep -q voiding && perl -e 1; exit 0")]}],
        "Stop": [{"hooks": [sh("if [ -e red ]; then echo tests fail >&2; exit 2; fi")]}],
    }});
    let world = based(&[], settings).with_env("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "1");
    for (prompt, commands, code, said) in [
        ("go", &["true", "touch forbidden"][..], 0, "done"),
        (
            "forbidden",
            &[],
            3,
            "a hook stopped the run: [untrusted hook project:UserPromptSubmit:1] hands off",
        ),
        ("go", &[": halting"], 3, "enough"),
        ("go", &["touch voiding", "touch later"], 4, "running `perl`"),
        ("go", &["touch red"], 3, "the hook project:Stop:1 refused to let it"),
    ] {
        let (actual, shown, _) =
            headless(&world, &FROM, prompt, &Vec::from_iter(commands.iter().copied().map(shell)));
        assert_eq!(actual, code, "{shown}");
        assert_mentions(&shown, &[said]);
    }
    assert!(!world.exists("voiding") && !world.exists("later"));
    assert_eq!(headless(&world, &["--no-project-hooks"], "forbidden", &[]).0, 0);
    // Without either flag the exit code is the agent's.
    assert_mentions(
        &headless(&world, &[], "go", &[shell(": halting")]).1,
        &["hookcell: a hook stopped the run"],
    );
}

#[test]
fn an_interrupted_job_fails_though_the_agent_exits_0() {
    let world =
        crate::wrap::world("project", "trap 'exit 0' INT; kill -INT $PPID; while :; do sleep 0.1; done");
    assert_eq!(world.cli(&["wrap", "--no-project-hooks", "--", "claude"], "").code, 130);
}

#[test]
fn a_job_does_not_start_where_its_hooks_would_not_run() {
    let world = based(&[], guard());
    world.user(json!({"disableAllHooks": true}));
    let (code, shown, _) = headless(&world, &FROM, "go", &[]);
    assert_eq!(code, 1);
    assert_mentions(&shown, &["`disableAllHooks` is set"]);
}

crate::for_each_other! { another_agent_is_judged_by_the_commit_too }

fn another_agent_is_judged_by_the_commit_too(agent: Other) {
    let world = World::new().with_runtimes().with_other(agent);
    let (path, hooks_file) = agent
        .hooks_file("case $(cat) in *forbidden*) echo hands off >&2; exit 2;; *voiding*) perl -e 1;; esac");
    world.write(path, hooks_file);
    world.commit();
    world.natively(&format!("rm {path}"));
    let session = |steps: &[Step]| {
        world.session_behind(&[HOOKCELL, "wrap", "--hooks-from", "HEAD", "--"], agent, steps)
    };
    let guarded = session(&[sends("touch forbidden"), sends("touch fine")]);
    assert_eq!(
        (guarded.finished.code, world.exists("forbidden"), world.exists("fine")),
        (0, false, true),
        "{}",
        guarded.shown()
    );
    assert_mentions(&guarded.shown(), &["from the working tree, and not from the commit"]);
    assert_eq!((session(&[sends("touch voiding")]).finished.code, world.exists("voiding")), (4, false));
}
