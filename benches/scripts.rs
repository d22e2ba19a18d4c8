//! The same script, natively and in the sandbox.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use hookcell::{Event, Host};
use serde_json::json;

use crate::{Bench, compare, event_text, guests, python};

impl Bench {
    /// Natively, a script starts as Claude Code starts it: by `sh -c`.
    pub async fn scripts(&self) {
        let (home, project) = (self.folder.path().join("home"), self.folder.path().join("scripts"));
        std::fs::create_dir_all(home.join(".local/share/hookcell")).unwrap();
        std::os::unix::fs::symlink(guests::installed_runtimes(), home.join(".local/share/hookcell/runtimes"))
            .unwrap();
        std::fs::create_dir_all(project.join(".claude")).unwrap();
        let (python, python_version) = python();
        // In an empty environment, since whatever packages are installed would slow the native run.
        let venv = self.folder.path().join("venv").display().to_string();
        says(&python, &["-m", "venv", "--without-pip", &venv]);
        let python = format!("{venv}/bin/python3");
        let node = which::which("node").expect("node").display().to_string();

        for (extension, program, version) in [
            (
                "sh",
                "bash",
                format!(
                    "bash {} with {}",
                    says("bash", &["-c", "echo $BASH_VERSION"]),
                    says("jq", &["--version"])
                ),
            ),
            ("py", &python, python_version),
            ("js", &node, format!("node {}", says(&node, &["--version"]))),
        ] {
            let script = format!("command_guard.{extension}");
            std::fs::copy(guests::repository().join("benches").join(&script), project.join(&script)).unwrap();
            let command = format!(r#"{program} "$CLAUDE_PROJECT_DIR"/{script}"#);
            let settings = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}]}});
            std::fs::write(project.join(".claude/settings.json"), settings.to_string()).unwrap();

            let text = event_text("git push --force origin main", &project);
            let native =
                async || denies(Command::new("/bin/sh").args(["-c", &command]), &home, &project, &text);
            let process = async || {
                denies(Command::new(env!("CARGO_BIN_EXE_hookcell")).arg("run"), &home, &project, &text)
            };
            let host: Host = self.host("scripts", json!([]));
            let resident = async || {
                let outcome = host.dispatch(Event::from_json(&*text).unwrap()).await;
                assert!(
                    outcome.is_blocked() && outcome.hooks()[0].sandboxed && outcome.warnings().is_empty()
                );
            };
            for (how, (sandboxed, native)) in [
                ("`hookcell run`", compare(process, native).await),
                ("resident", compare(resident, native).await),
            ] {
                let ratio = native.div_duration_f64(sandboxed);
                println!(
                    "scripts, {how}: sandboxed {sandboxed:.1?}, {version} {native:.1?}: {ratio:.1} times faster"
                );
            }
        }
    }
}

fn says(program: &str, args: &[&str]) -> String {
    String::from_utf8(Command::new(program).args(args).output().expect(program).stdout)
        .unwrap()
        .trim()
        .to_owned()
}

fn denies(command: &mut Command, home: &Path, project: &Path, event: &str) {
    command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", home).env("CLAUDE_PROJECT_DIR", project);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(event.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("force push to main"));
}
