//! A throwaway home and project for one section, and the hooks and events that sections share.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hookcell::{Event, Host, Outcome, Trust};
use serde_json::{Value, json};

use crate::guests;

pub const HOOKCELL: &str = env!("CARGO_BIN_EXE_hookcell");

/// A command that every guard here denies, and their reason.
pub const FORCE_PUSH: &str = "git push --force origin main";
pub const REASON: &str = "force push to main";

pub struct World {
    pub home: PathBuf,
    pub project: PathBuf,
    folder: tempfile::TempDir,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [home, project] = ["home", "project"].map(|name| folder.path().join(name));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&project).unwrap();
        Self { home, project, folder }
    }

    /// A path outside both the home and the project.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A resident host, with these `PreToolUse` groups beside whatever the settings files hold.
    pub fn host(&self, groups: Value) -> Host {
        Host::builder(&self.project, Trust::Untrusted)
            .env(self.env())
            .settings(settings(groups))
            .build()
            .unwrap()
    }

    /// `program`, in the project and with nothing of the real environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env()).current_dir(&self.project);
        command
    }

    /// A command line, started as Claude Code starts a hook's.
    pub fn shell(&self, line: &str) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", line]);
        command
    }

    pub fn hookcell_run(&self) -> Command {
        let mut command = self.command(HOOKCELL);
        command.arg("run");
        command
    }

    pub fn install_runtimes(&self) {
        let data = self.home.join(".local/share/hookcell");
        fs::create_dir_all(&data).unwrap();
        std::os::unix::fs::symlink(guests::installed_runtimes(), data.join("runtimes")).unwrap();
    }

    /// Makes the typed guard the user's one hook.
    pub fn install_typed_guard(&self) {
        let groups = json!([{"matcher": "Bash", "hooks": [typed_guard()]}]);
        write(&self.home.join(".config/hookcell/hooks.json"), settings(groups).to_string());
    }

    /// Makes one of the guard scripts the project's one hook, and gives its command line.
    pub fn install_script(&self, interpreter: &Path, script: &str) -> String {
        fs::copy(guests::repository().join("host/benches").join(script), self.project.join(script)).unwrap();
        let line = format!(r#"{} "$CLAUDE_PROJECT_DIR"/{script}"#, interpreter.display());
        self.install_command(&line);
        line
    }

    pub fn install_command(&self, line: &str) {
        let groups = json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": line}]}]);
        write(&self.project.join(".claude/settings.json"), settings(groups).to_string());
    }

    /// The text of a `PreToolUse` event.
    pub fn event(&self, tool: &str, input: Value) -> String {
        let event = json!({
            "session_id": "bench", "transcript_path": "/tmp/transcript.jsonl", "cwd": self.project,
            "permission_mode": "default", "hook_event_name": "PreToolUse",
            "tool_name": tool, "tool_input": input, "tool_use_id": "toolu_01",
        });
        event.to_string()
    }

    pub fn bash_event(&self, command: &str) -> String {
        self.event("Bash", json!({"command": command}))
    }

    pub fn env(&self) -> [(&str, &Path); 3] {
        [("HOME", &self.home), ("PATH", Path::new("/usr/bin:/bin")), ("CLAUDE_PROJECT_DIR", &self.project)]
    }
}

/// The example command guard, as a hook's entry.
pub fn typed_guard() -> Value {
    json!({"type": "wasm", "component": guests::guest("command-guard"), "config": {"protected": ["main"]}})
}

/// The whole pipeline, from an event's text to its outcome.
pub async fn dispatch(host: &Host, event: &str) -> Outcome {
    host.dispatch(Event::from_json(event).unwrap()).await
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn settings(groups: Value) -> Value {
    json!({"hooks": {"PreToolUse": groups}})
}
