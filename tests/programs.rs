//! The `exec` grant. In a probe's `run` step, `|` separates the arguments.

use std::process::Command;

use crate::support::*;

fn running(commands: &[&str], patterns: Value) -> Value {
    granted(
        probe(&commands.iter().flat_map(|command| ["run", command]).collect::<Vec<_>>()),
        json!({"exec": patterns}),
    )
}

macro_rules! cases {
    ($($name:ident: $pattern:tt, $refused:literal, $twin:literal;)*) => {
        $(#[test]
        fn $name() {
            let world = World::new();
            let report = world.try_hooks(&bash("ls"), [running(&[$refused, $twin], json!([$pattern]))]);
            assert_eq!((lines(&report), world.exists("a"), world.exists("b")), (vec!["error", "ok 0"], true, false));
            assert_mentions(&report["hooks"][0]["denied"], &[&format!(r#""exec": [{}]"#, json!(Vec::from_iter($refused.split('|'))))]);
        })*
    };
}

cases! {
    another_program: ["touch", "**"], "mkdir|b", "touch|a";
    another_path_to_the_program: ["touch", "**"], "./touch|b", "touch|a";
    another_argument: ["touch", "a"], "touch|b", "touch|a";
    a_further_argument: ["touch", "*"], "touch|a|b", "touch|a";
    an_option_in_place_of_an_operand: ["touch", "*", "*"], "touch|-a|b", "touch|a|a";
}

#[test]
fn there_is_no_shell_and_the_environment_and_folder_are_fixed() {
    let world = World::new().with_env("TOKEN", "SECRET");
    let report = world.try_hooks(
        &bash("ls"),
        [running(
            &["echo|$(touch b);*", "cat", "pwd", "false", "env"],
            json!([["echo", "**"], ["cat"], ["pwd"], ["false"], ["env"]]),
        )],
    );
    assert_eq!(
        lines(&report)[..4],
        ["ok 0 $(touch b);*", "ok 0 input", &format!("ok 0 {}", world.project.display()), "ok 1"]
    );
    assert!(!world.exists("b") && !report.to_string().contains("SECRET"));
}

#[test]
fn a_program_in_the_project_is_never_the_one_that_runs() {
    let world = World::new();
    for path in ["bin/echo", "bin/tool", "echo"] {
        world.script(path, "#!/bin/sh\n: > planted\n");
    }
    world.symlink("../elsewhere/tool", world.project.join("bin/tool"));
    let path = format!(".:{0}/bin:{0}/../elsewhere:/usr/bin:/bin", world.project.display());
    let world = world.with_env("PATH", path);
    let report =
        world.try_hooks(&bash("ls"), [running(&["echo|hi", "tool"], json!([["echo", "hi"], ["tool"]]))]);
    assert_eq!((lines(&report), world.exists("planted")), (vec!["ok 0 hi", "error"], false));
}

#[test]
fn a_repositorys_git_settings_start_nothing() {
    let world = World::new();
    let git = |args: &[&str]| {
        let output = Command::new("git")
            .args(args)
            .env_clear()
            .envs(&world.env)
            .current_dir(&world.project)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    git(&["init", "-q"]);
    world.write("a.txt", "one\n");
    world.write(".gitattributes", "*.txt filter=odd diff=odd\n");
    git(&["add", "."]);
    let plant = world.script(".git/hooks/pre-commit", "#!/bin/sh\n: > planted\n").display().to_string();
    for key in [
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.odd.textconv",
        "diff.odd.command",
        "filter.odd.clean",
        "filter.odd.smudge",
    ] {
        git(&["config", key, &plant]);
    }
    git(&["config", "filter.odd.required", "true"]);
    world.write("a.txt", "two\n");

    let commit = "git|-c|user.name=test|-c|user.email=test@example.com|commit|-qam|test";
    let report = world.try_hooks(
        &bash("ls"),
        [running(&["git|status|--short|a.txt", "git|diff", commit], json!([["git", "**"]]))],
    );
    assert!(!world.exists("planted"));
    assert_eq!([lines(&report)[0], lines(&report)[2]], ["ok 0 AM a.txt", "ok 0"]);
    assert_mentions(lines(&report)[1], &["-one +two"]);
    git(&["status"]);
    assert!(world.exists("planted"), "plain git should have run it");
}

#[test]
fn a_program_ends_with_the_hooks_time_and_output() {
    let world = World::new();
    let report = world.try_hooks(&bash("ls"), [running(&["yes"], json!([["yes"]]))]);
    assert_mentions(&report["hooks"][0]["denied"], &["outputKb"]);
    let endless = running(&["sh|-c|echo $$ > pid; exec sleep 600"], json!([["sh", "**"]]));
    assert_eq!(
        column(&world.try_hooks(&bash("ls"), [merged(endless, json!({"timeout": 2}))]), "status"),
        json!(["cancelled"])
    );
    assert!(!world.read("pid").is_empty());
    eventually(|| !is_running(&world.read("pid")));
}

#[test]
fn an_untrusted_hook_runs_nothing_until_approved() {
    let world = World::new();
    world.repo(hooks("PreToolUse", [running(&["touch|a"], json!([["touch", "a"]]))]));
    assert_eq!((lines(&world.run(&bash("ls"))), world.exists("a")), (vec!["error"], false));
    assert_mentions(
        &crate::approvals::approve_all(&world),
        &[r#"run ["touch","a"] natively, which leaves the sandbox"#],
    );
    assert_eq!((lines(&world.run(&bash("ls"))), world.exists("a")), (vec!["ok 0"], true));
}
