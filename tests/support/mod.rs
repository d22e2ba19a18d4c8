//! A throwaway project and home, and ways to send events to them.

mod agent;
mod guests;
mod jail;
mod others;
mod scripts;
mod server;
mod terminal;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use agent::{Conversation, Launch, call, errand, guard, model, model_saying, page, shell};
pub use guests::{build, guest, installed_runtimes, repository, toolchain_path, toolchains};
use hookcell::{Event, Host, HostBuilder, Trust};
pub use jail::*;
pub use others::{Other, Step, others_path, sends};
pub use scripts::{LANGUAGES, in_each_language};
pub use serde_json::{Value, json};
pub use server::{Received, Reply, Server};
pub use terminal::Terminal;

pub const HOOKCELL: &str = env!("CARGO_BIN_EXE_hookcell");
pub const USER_SETTINGS: &str = "../home/.claude/settings.json";
pub const PROJECT_SETTINGS: &str = ".claude/settings.json";

pub struct World {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub project: PathBuf,
    pub env: BTreeMap<String, String>,
}

pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        Self::named("project")
    }

    pub fn named(project: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let project = root.join(project);
        fs::create_dir_all(&project).unwrap();
        fs::create_dir(root.join("home")).unwrap();
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", root.join("home").display().to_string()),
            // Shared, so that each guest is compiled once.
            ("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR").to_owned()),
        ];
        Self {
            _folder: folder,
            root,
            project,
            env: env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        }
    }

    pub fn with_env(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.env.insert(name.to_owned(), value.as_ref().display().to_string());
        self
    }

    /// Writes a file. The path is relative to the project, so the home is `../home`.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path.canonicalize().unwrap()
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap_or_default()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.project.join(path).symlink_metadata().is_ok()
    }

    pub fn script(&self, path: &str, text: &str) -> PathBuf {
        // Another test's fork could inherit a descriptor that is open for writing,
        // which makes the file unrunnable. A copy made by `cp` has none.
        let (draft, path) = (self.write(format!("{path}.draft"), text), self.project.join(path));
        assert!(Command::new("cp").arg(&draft).arg(&path).status().unwrap().success());
        fs::remove_file(draft).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn fifo(&self, path: &str) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        nix::unistd::mkfifo(&path, nix::sys::stat::Mode::S_IRWXU).unwrap();
    }

    pub fn symlink(&self, link: &str, target: impl AsRef<Path>) {
        let link = self.project.join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, link).unwrap();
    }

    /// Sets the user's hookcell file.
    pub fn user(&self, settings: Value) -> &Self {
        self.write("../home/.config/hookcell/hooks.json", format!("{settings:#}"));
        self
    }

    /// Sets the project's hookcell file. Guests that it names are copied in beside it.
    pub fn repo(&self, settings: Value) -> &Self {
        let mut text = format!("{settings:#}");
        for name in ["probe", "mirror"] {
            let Some(start) = text.find(&format!("/examples/{name}.wasm")) else { continue };
            let path = text[text[..start].rfind('"').unwrap() + 1..start].to_owned()
                + &format!("/examples/{name}.wasm");
            self.write(format!(".hookcell/{name}.wasm"), fs::read(&path).unwrap());
            text = text.replace(&path, &format!("{name}.wasm"));
        }
        self.write(".hookcell/hooks.json", text);
        self
    }

    /// From now on, programs see the folder `../etc` as `/etc`, in a mount of their own.
    #[cfg(target_os = "linux")]
    pub fn with_own_etc(self) -> Self {
        for name in ["passwd", "group", "ld.so.cache"] {
            self.write(format!("../etc/{name}"), fs::read(Path::new("/etc").join(name)).unwrap());
        }
        self
    }

    /// A program that starts in the project, with nothing of the real environment.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        if self.exists("../etc") {
            command = Command::new("bwrap");
            command.args(["--die-with-parent", "--dev-bind", "/", "/", "--bind"]).arg(self.root.join("etc"));
            command.args(["/etc", "--ro-bind-try", "/etc/alternatives", "/etc/alternatives", program]);
        }
        command.env_clear().envs(&self.env).current_dir(&self.project);
        command
    }

    pub fn spawn(&self, args: &[&str]) -> Child {
        let mut command = self.command(HOOKCELL);
        command.args(args).env("CLAUDE_PROJECT_DIR", &self.project);
        if matches!(args[0], "run" | "check" | "doctor") && !self.exists("../etc") {
            command.arg("--managed-dir").arg(self.root.join("managed"));
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn cli(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Finished {
        let mut child = self.spawn(args);
        // The program may stop reading early, which some tests are about.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let finished = Finished {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert!(!finished.stderr.contains("panicked at host"), "{}", finished.stderr);
        finished
    }

    /// `hookcell run --json`.
    pub fn run(&self, event: &Value) -> Value {
        self.run_with(&[], event)
    }

    pub fn run_with(&self, args: &[&str], event: &Value) -> Value {
        let finished = self.cli(&[&["run", "--json"], args].concat(), self.complete(event));
        assert_eq!(finished.code, 0, "{}", finished.stderr);
        serde_json::from_str(&finished.stdout).unwrap()
    }

    /// `hookcell trust approve --yes`, which must succeed. Returns what it printed.
    #[track_caller]
    pub fn approve(&self, args: &[&str]) -> String {
        let finished = self.cli(&[&["trust", "approve", "--yes"], args].concat(), "");
        assert_eq!(finished.code, 0, "{}", finished.stderr);
        finished.stdout
    }

    /// Plain `hookcell run`.
    pub fn answer(&self, event: &Value) -> Finished {
        self.cli(&["run"], self.complete(event))
    }

    /// Runs these handlers, as the user's, on `event`.
    pub fn try_hooks(&self, event: &Value, handlers: impl IntoIterator<Item = Value>) -> Value {
        self.user(hooks(event["hook_event_name"].as_str().unwrap(), handlers)).run(event)
    }

    pub fn builder(&self, trust: Trust) -> HostBuilder {
        Host::builder(&self.project, trust)
            .env(&self.env)
            .compiler(HOOKCELL)
            .managed_dir(self.root.join("managed"))
    }

    pub fn host(&self) -> Host {
        self.builder(Trust::Untrusted).build().unwrap()
    }

    pub fn event(&self, event: &Value) -> Event {
        Event::from_json(self.complete(event)).unwrap()
    }

    /// Adds the fields that every event has.
    pub fn complete(&self, event: &Value) -> String {
        let common = json!({"session_id": "s1", "transcript_path": self.root.join("transcript.jsonl"), "cwd": self.project});
        merged(common, event.clone()).to_string()
    }
}

pub fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// Settings with one group of hooks.
pub fn hooks(event: &str, handlers: impl IntoIterator<Item = Value>) -> Value {
    json!({"hooks": {event: [{"hooks": Vec::from_iter(handlers)}]}})
}

pub fn wasm(component: impl AsRef<Path>, args: &[&str]) -> Value {
    json!({"type": "wasm", "component": component.as_ref(), "args": args})
}

pub fn probe(steps: &[&str]) -> Value {
    wasm(guest("probe"), steps)
}

pub fn sh(command: &str) -> Value {
    json!({"type": "command", "command": command})
}

pub fn strict(hook: Value) -> Value {
    merged(hook, json!({"onFailure": "block"}))
}

pub fn sandboxed(hook: Value) -> Value {
    merged(hook, json!({"sandbox": true}))
}

/// A command hook that prints this JSON.
pub fn says(output: Value) -> Value {
    json!({"type": "command", "command": "printf", "args": ["%s", output.to_string()]})
}

pub fn specific(event: &str, fields: Value) -> Value {
    json!({"hookSpecificOutput": merged(json!({"hookEventName": event}), fields)})
}

pub fn decides(decision: &str) -> Value {
    specific(
        "PreToolUse",
        json!({"permissionDecision": decision, "permissionDecisionReason": format!("because {decision}")}),
    )
}

pub fn tool(name: &str, input: Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": input})
}

pub fn bash(command: &str) -> Value {
    tool("Bash", json!({"command": command}))
}

/// An event of this name with every field set.
pub fn sample(name: &str) -> Value {
    static SAMPLES: LazyLock<Value> =
        LazyLock::new(|| serde_json::from_str(include_str!("../data/events.json")).unwrap());
    merged(json!({"hook_event_name": name}), SAMPLES[name].clone())
}

/// Asserts that some text, or the text of some JSON, has each of the `parts`.
#[track_caller]
pub fn assert_mentions(text: &(impl ToString + ?Sized), parts: &[&str]) {
    let text = text.to_string().replace("\\\"", "\"");
    for part in parts {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
}

/// The lines that the first hook printed: for the probe, one a step.
pub fn lines(report: &Value) -> Vec<&str> {
    report["hooks"][0]["stdout"].as_str().unwrap().lines().collect()
}

pub fn granted(hook: Value, capabilities: Value) -> Value {
    merged(hook, json!({"capabilities": capabilities}))
}

/// Asserts that `actual` has these fields, whatever else it has.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&actual[key], value, "`{key}` in {actual}");
    }
}

/// One field of every hook in a report.
pub fn column(report: &Value, field: &str) -> Value {
    report["hooks"].as_array().unwrap().iter().map(|hook| hook[field].clone()).collect()
}

pub type Tree = BTreeMap<PathBuf, String>;

/// Each file in a folder, with its text.
pub fn tree(root: &Path) -> Tree {
    let entries = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
    let file = |path: &Path| {
        (
            path.strip_prefix(root).unwrap().to_owned(),
            String::from_utf8_lossy(&fs::read(path).unwrap()).into(),
        )
    };
    entries.filter(|entry| entry.path().is_file()).map(|entry| file(entry.path())).collect()
}

/// Whether the process with this id is still running.
pub fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    !state.trim_ascii().is_empty() && !state.trim_ascii().starts_with(b"Z")
}

/// Waits for something that another process is about to bring about.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
