//! The hooks in `scripts/` do the same in the sandbox as under the real bash, python3 and node.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::*;

fn reset(world: &World, source: &Path) {
    fs::remove_dir_all(&world.project).unwrap();
    assert!(Command::new("cp").arg("-R").arg(source).arg(&world.project).status().unwrap().success());
}

fn natively(world: &World, command: &str, event: &Value) -> (i64, String) {
    let mut child = Command::new("bash")
        .args(["-c", command])
        .env_clear()
        .envs(&world.env)
        .envs([("LANG", "C.UTF-8"), ("TZ", "UTC"), ("PYTHONDONTWRITEBYTECODE", "1")])
        .env("CLAUDE_PROJECT_DIR", &world.project)
        .current_dir(&world.project)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // A hook need not read its event.
    let _ = child.stdin.take().unwrap().write_all(world.complete(event).as_bytes());
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap().into(), String::from_utf8(output.stdout).unwrap())
}

fn compare(source: &Path, case: &Value) {
    let world = World::named("a project").with_runtimes();
    let (name, command) = (&case["name"], case["command"].as_str().unwrap());
    let runs = case["runs"].to_string().replace("${PROJECT}", world.project.to_str().unwrap());
    let runs: Vec<Value> = serde_json::from_str(&runs).unwrap();

    reset(&world, source);
    // Node 20 runs no TypeScript, so those cases spell out their answers.
    let given = |run: &Value| Some((run["exit"].as_i64()?, run["stdout"].as_str()?.to_owned()));
    let expected: Vec<_> = runs
        .iter()
        .map(|run| given(run).unwrap_or_else(|| natively(&world, command, &run["event"])))
        .collect();
    let expected_files = tree(&world.project);

    reset(&world, source);
    let mut seen = tree(&world.project);
    for (run, (code, stdout)) in runs.iter().zip(expected) {
        assert_eq!(run["exit"], code, "{name} natively");
        let settings = world.write(
            "../hooks.json",
            hooks(
                run["event"]["hook_event_name"].as_str().unwrap(),
                [merged(sh(command), json!({"sandbox": true}))],
            )
            .to_string(),
        );
        let report = world.run_with(&["--settings", settings.to_str().unwrap()], &run["event"]);
        let hook = &report["hooks"][0];
        assert_eq!(
            (&hook["sandboxed"], &hook["exit_code"], &hook["stdout"]),
            (&json!(true), &json!(code), &json!(stdout)),
            "{name}: {hook:#}"
        );
        if let Some(layer) = hook["layer"].as_str() {
            let written = hook["private_writes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|path| Path::new(path.as_str().unwrap()));
            for path in written.filter_map(|path| path.strip_prefix(&world.project).ok()) {
                seen.remove(path);
            }
            let copies = PathBuf::from(format!("{layer}{}", world.project.display()));
            seen.extend(tree(&copies));
        }
    }
    assert_eq!(tree(&world.project), tree(source), "{name} changed the project");
    if runs.iter().all(|run| given(run).is_none()) {
        assert_eq!(seen, expected_files, "{name}");
    }
}

fn suite(language: &str) {
    let source = repository().join("tests/scripts").join(language);
    let cases: Vec<Value> = serde_json::from_slice(&fs::read(source.join("cases.json")).unwrap()).unwrap();
    assert!(cases.iter().filter(|case| case["runs"][0].get("stdout").is_none()).count() >= 15);
    cases.iter().for_each(|case| compare(&source, case));
}

#[test]
fn bash_hooks_match_bash() {
    suite("bash");
}

#[test]
fn python_hooks_match_python3() {
    suite("python");
}

#[test]
fn javascript_hooks_match_node() {
    suite("javascript");
}
