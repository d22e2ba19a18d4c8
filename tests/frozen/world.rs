//! A throwaway project and home, and assertions that leave room for additions.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use hookcell::{Event, Host, HostBuilder, Trust};
pub use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const HOOKCELL: &str = env!("CARGO_BIN_EXE_hookcell");
/// Denies every tool call, and says in the reason what it was given.
pub const TYPED: &str = "typed-0.1.0.wasm";
/// Exits 2 on an event that mentions `shred`.
pub const COMMAND: &str = "command-0.2.wasm";
/// Exits 2 on a force push.
pub const PREVIEW1: &str = "preview1.wasm";

pub const USER_HOOKS: &str = "home/.config/hookcell/hooks.json";
pub const PROJECT_HOOKS: &str = "project/.hookcell/hooks.json";
pub const CLAUDE_SETTINGS: &str = "home/.claude/settings.json";

/// Paths are relative to `root`, which holds `project` and `home`.
pub struct World {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub project: PathBuf,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["project", "home"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", root.join("home").display().to_string()),
            // Shared, so that each guest is compiled once.
            ("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR").to_owned()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { _folder: folder, project: root.join("project"), root, env }
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn with_runtimes(self) -> Self {
        self.link("home/.local/share/hookcell/runtimes", crate::support::installed_runtimes());
        self
    }

    pub fn path(&self, path: &str) -> String {
        self.root.join(path).display().to_string()
    }

    /// Makes the folders above a path, as private as hookcell makes its own.
    fn place(&self, path: &str) -> PathBuf {
        let path = self.root.join(path);
        fs::DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> String {
        fs::write(self.place(path), contents).unwrap();
        self.path(path)
    }

    pub fn write_json(&self, path: &str, value: Value) -> String {
        self.write(path, format!("{value:#}"))
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        symlink(target, self.place(path)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Starts hookcell. Managed settings come from `managed`, for the commands that can be told so.
    pub fn spawn(&self, args: &[&str]) -> Child {
        let mut command = self.command(HOOKCELL);
        command.arg(args[0]);
        if ["run", "check", "fire", "trust", "log", "serve"].contains(&args[0]) {
            command.args(["--managed-dir", &self.path("managed")]);
        }
        command.args(&args[1..]).spawn().unwrap()
    }

    pub fn cli(&self, args: &[&str]) -> Finished {
        finish(self.spawn(args), "")
    }

    /// What a command that succeeds prints as JSON.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.cli(args).exits(0).json()
    }

    /// Plain `hookcell run`.
    pub fn answer(&self, flags: &[&str], event: &Value) -> Finished {
        finish(self.spawn(&[&["run"], flags].concat()), &self.complete(event).to_string())
    }

    /// `hookcell run --json`.
    #[track_caller]
    pub fn report(&self, flags: &[&str], event: &Value) -> Value {
        self.answer(&[&["--json"], flags].concat(), event).exits(0).json()
    }

    pub fn builder(&self, trust: Trust) -> HostBuilder {
        Host::builder(&self.project, trust)
            .env(&self.env)
            .compiler(HOOKCELL)
            .managed_dir(self.path("managed"))
    }

    pub fn host(&self) -> Host {
        self.builder(Trust::Untrusted).build().unwrap()
    }

    pub fn event(&self, event: &Value) -> Event {
        Event::from_json(self.complete(event).to_string()).unwrap()
    }

    /// Adds the fields that every event has.
    pub fn complete(&self, event: &Value) -> Value {
        let transcript = self.path("transcript.jsonl");
        merged(json!({"session_id": "s1", "transcript_path": transcript, "cwd": self.project}), event.clone())
    }
}

pub fn finish(mut child: Child, stdin: &str) -> Finished {
    // A program that is given a bad flag reads nothing.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A path in this folder, wherever the package that builds the tests is.
pub fn frozen(path: &str) -> PathBuf {
    let mut folders =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().map(|above| above.join("tests/frozen"));
    folders.find(|folder| folder.join(TYPED).exists()).unwrap().join(path)
}

pub fn bytes_of(guest: &str) -> Vec<u8> {
    fs::read(frozen(guest)).unwrap()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    String::from_iter(Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")))
}

pub fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// Settings with one group of hooks.
pub fn hooks(event: &str, handlers: impl IntoIterator<Item = Value>) -> Value {
    json!({"hooks": {event: [{"hooks": Vec::from_iter(handlers)}]}})
}

pub fn sh(command: &str) -> Value {
    json!({"type": "command", "command": command})
}

pub fn wasm(component: impl AsRef<Path>) -> Value {
    json!({"type": "wasm", "component": component.as_ref()})
}

/// A command hook that refuses.
pub fn refuses(reason: &str) -> Value {
    sh(&format!("echo {reason} >&2; exit 2"))
}

/// A command hook that prints this JSON.
pub fn says(output: Value) -> Value {
    sh(&format!("printf %s '{output}'"))
}

pub fn specific(event: &str, fields: Value) -> Value {
    json!({"hookSpecificOutput": merged(json!({"hookEventName": event}), fields)})
}

pub fn named(event: &str, fields: Value) -> Value {
    merged(json!({"hook_event_name": event}), fields)
}

pub fn tool(name: &str, input: Value) -> Value {
    named("PreToolUse", json!({"tool_name": name, "tool_input": input, "tool_use_id": "t1"}))
}

pub fn bash(command: &str) -> Value {
    tool("Bash", json!({"command": command}))
}

pub fn prompt() -> Value {
    named("UserPromptSubmit", json!({"prompt": "hello"}))
}

pub fn stop() -> Value {
    named("Stop", json!({"stop_hook_active": false}))
}

/// Whether `actual` is `expected`, but for more keys in its objects at any depth.
pub fn has(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().all(|(key, value)| actual.get(key).is_some_and(|found| has(found, value)))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(found, item)| has(found, item))
        }
        _ => actual == expected,
    }
}

#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    assert!(has(actual, &expected), "expected {expected:#}\nin {actual:#}");
}

/// Asserts that the keys of `shape` are there, each with a type such as `string|null` or `[string]`.
#[track_caller]
pub fn assert_shape(actual: &Value, shape: Value) {
    fn is(value: &Value, kind: &str) -> bool {
        match kind {
            "null" => value.is_null(),
            "boolean" => value.is_boolean(),
            "integer" => value.is_i64(),
            "number" => value.is_number(),
            "string" => value.is_string(),
            "object" => value.is_object(),
            list => {
                let kind = list.strip_prefix('[').unwrap().strip_suffix(']').unwrap();
                value.as_array().is_some_and(|items| items.iter().all(|item| is(item, kind)))
            }
        }
    }
    for (key, kinds) in shape.as_object().unwrap() {
        let fits = |value| kinds.as_str().unwrap().split('|').any(|kind| is(value, kind));
        assert!(actual.get(key).is_some_and(fits), "`{key}` is no {kinds} in {actual:#}");
    }
}

/// Asserts that some text, or the text of some JSON, has a part that the test itself supplied.
#[track_caller]
pub fn assert_mentions(text: &(impl ToString + ?Sized), part: &str) {
    let text = text.to_string().replace("\\\"", "\"");
    assert!(text.contains(part), "no `{part}` in: {text}");
}
