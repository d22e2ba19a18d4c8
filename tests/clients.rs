//! The example clients of `hookcell serve`, run as their comments say.

use std::path::Path;
use std::process::{Command, Output};

use crate::support::*;

fn python(_: &World) -> Command {
    let mut python = Command::new("python3");
    python.arg(repository().join("examples/clients/client.py"));
    python
}

fn typescript(world: &World) -> Command {
    let stripped = Command::new("sucrase")
        .env("PATH", toolchain_path())
        .arg(repository().join("examples/clients"))
        .args([
            "--transforms",
            "typescript",
            "--disable-es-transforms",
            "--out-extension",
            "mjs",
            "--out-dir",
        ])
        .arg(&world.root)
        .output()
        .unwrap();
    assert!(stripped.status.success(), "{}", String::from_utf8_lossy(&stripped.stderr));
    let mut node = Command::new("node");
    node.arg(world.root.join("client.mjs"));
    node
}

fn run(client: fn(&World) -> Command, hookcell: impl AsRef<Path>, world: &World) -> Output {
    let mut command = client(world);
    command.env_clear().envs(&world.env).arg(hookcell.as_ref()).arg(&world.project);
    command.arg("--settings").arg(repository().join("examples/clients/hooks.json")).output().unwrap()
}

#[test]
fn they_show_progress_decisions_a_cancellation_and_background_results() {
    for client in [python, typescript] {
        let output = run(client, HOOKCELL, &World::named("a project"));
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
    }
}

#[test]
fn a_host_that_dies_or_is_missing_is_an_error_and_no_decision() {
    for client in [python, typescript] {
        let world = World::new();
        let dying = world.script("dying", "#!/bin/sh\nread -r request\n");
        for hookcell in [dying, world.root.join("missing")] {
            let output = run(client, hookcell, &world);
            assert_eq!(output.status.code(), Some(1), "{output:?}");
            assert!(output.stdout.is_empty() && output.stderr.starts_with(b"error: "), "{output:?}");
        }
    }
}
