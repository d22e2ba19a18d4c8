//! How long a dispatch takes, as ratios measured in one run: `cargo bench`.
//! An argument picks the sections whose names contain it.

#[path = "../tests/support/guests.rs"]
mod guests;
mod languages;
mod scripts;

use std::hint::black_box;
use std::path::Path;
use std::pin::Pin;
use std::process::Command;
use std::time::{Duration, Instant};

use hookcell::{Call, Event, EventKind, Host, Response, SessionHook, Trust};
use serde_json::{Value, json};

const ROUNDS: usize = 9;
const ROUND: Duration = Duration::from_millis(200);

fn main() {
    hookcell::compiler_main();
    let filter = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let bench = Bench { folder: tempfile::tempdir().unwrap() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        if "guard".contains(&filter) {
            bench.guard().await;
        }
        if "scripts".contains(&filter) {
            bench.scripts().await;
        }
        if "languages".contains(&filter) {
            bench.languages().await;
        }
        if "callback".contains(&filter) {
            bench.callback().await;
        }
        if "files".contains(&filter) {
            bench.files().await;
        }
        if "selection".contains(&filter) {
            bench.selection().await;
        }
    });
}

struct Bench {
    folder: tempfile::TempDir,
}

impl Bench {
    fn host(&self, project: &str, groups: Value) -> Host {
        let project = self.folder.path().join(project);
        std::fs::create_dir_all(&project).unwrap();
        let env = [("HOME", self.folder.path().join("home")), ("PATH", "/usr/bin:/bin".into())];
        Host::builder(project, Trust::Untrusted)
            .env(env)
            .settings(json!({"hooks": {"PreToolUse": groups}}))
            .build()
            .unwrap()
    }

    /// The typed example guard against the same guard in Python. Both go through the
    /// whole pipeline, from the event's text to the folded outcome. Python starts with no
    /// shell and with `-S`, so that installed packages do not slow it down.
    async fn guard(&self) {
        let (python, version) = python();
        let script = guests::repository().join("benches/command_guard.py");
        let only = |hook: Value| self.host("guard", json!([{"matcher": "Bash", "hooks": [hook]}]));
        let typed = only(
            json!({"type": "wasm", "component": guests::guest("command-guard"), "config": {"protected": ["main"]}}),
        );
        let native = only(json!({"type": "command", "command": python, "args": ["-S", script]}));

        for (command, reason) in
            [("git push --force origin main", Some("force push to main")), ("git status", None)]
        {
            let text = event_text(command, self.folder.path());
            let judge = async |host: &Host| {
                let outcome = host.dispatch(Event::from_json(&*text).unwrap()).await;
                assert_eq!((outcome.reason(), outcome.warnings()), (reason, &[][..]));
            };
            let (typed, native) = compare(async || judge(&typed).await, async || judge(&native).await).await;
            println!(
                "guard, `{command}`: typed {typed:.1?}, {version} {native:.1?}: {:.0} times faster",
                native.div_duration_f64(typed)
            );
        }
    }

    /// What the host adds to a callback, against calling the same boxed future directly.
    async fn callback(&self) {
        fn judge(event: &Event) -> Response {
            if event.str("tool_name") == Some("Never") { Response::deny("never") } else { Response::pass() }
        }
        let host = self.host("callback", json!([]));
        let hook = SessionHook::callback(EventKind::PreToolUse, async |call: Call| judge(call.event()));
        host.add_hook(hook.matcher("Bash")).unwrap();
        let event = Event::new(EventKind::PreToolUse).with("session_id", "bench").with("tool_name", "Bash");
        let bare = |event: Event| -> Pin<Box<dyn Future<Output = Response>>> {
            Box::pin(async move { judge(&event) })
        };

        let dispatch = async || assert_eq!(host.dispatch(event.clone()).await.hooks().len(), 1);
        let (hosted, bare) =
            compare(dispatch, async || drop(black_box(black_box(bare(event.clone())).await))).await;
        println!(
            "callback: dispatch {hosted:.2?}, bare async call {bare:.0?}: {:.2?} on top, {:.1} times",
            hosted - bare,
            hosted.div_duration_f64(bare)
        );
    }

    /// A guest with read and write grants, which reads one file and appends to another.
    async fn files(&self) {
        let [small, large] = [100, 100_000].map(|count| {
            let project = self.folder.path().join(format!("files-{count}"));
            for n in 0..count {
                let folder = project.join(format!("src/{}", n / 100));
                std::fs::create_dir_all(&folder).unwrap();
                std::fs::write(folder.join(format!("{}.rs", n % 100)), "").unwrap();
            }
            let steps = ["read", "@CLAUDE_PROJECT_DIR/src/0/7.rs", "append", "@CLAUDE_PROJECT_DIR/calls.log", "."];
            let capabilities = json!({"read": ["src/**/*.rs"], "write": ["*.log"]});
            let hook = json!({"type": "wasm", "component": guests::guest("probe"), "args": steps, "capabilities": capabilities});
            self.host(&format!("files-{count}"), json!([{"hooks": [hook]}]))
        });
        let event = Event::new(EventKind::PreToolUse);
        let touch =
            async |host: &Host| assert_eq!(host.dispatch(event.clone()).await.hooks()[0].stdout, "ok\nok\n");
        let (small, large) = compare(async || touch(&small).await, async || touch(&large).await).await;
        println!(
            "file grants: 100 files {small:.1?}, 100,000 files {large:.1?}: {:.2} times",
            large.div_duration_f64(small)
        );
    }

    /// Hooks that do not match: a third by name, a third by regex, a third by `if`.
    async fn selection(&self) {
        let [small, large] = [100, 1000].map(|count| {
            let group = |n: usize| {
                let matcher = [format!("Tool{n}"), format!("mcp__server{n}__.*"), "Bash".to_owned()];
                json!({"matcher": matcher[n % 3], "hooks": [{"type": "command", "command": "exit 2", "if": format!("Bash(tool{n} *)")}]})
            };
            self.host("selection", (0..count).map(group).collect())
        });
        let text = event_text("make && git push origin main", self.folder.path());
        let select = async |host: &Host| {
            assert!(host.dispatch(Event::from_json(&*text).unwrap()).await.hooks().is_empty())
        };
        let (small, large) = compare(async || select(&small).await, async || select(&large).await).await;
        println!(
            "selection: 100 hooks {small:.1?}, 1,000 hooks {large:.1?}: {:.1} times",
            large.div_duration_f64(small)
        );
    }
}

/// The interpreter itself: a version manager's shim would flatter the comparison.
fn python() -> (String, String) {
    let script = "import sys, platform; print(sys.executable); print('python', platform.python_version())";
    let output =
        String::from_utf8(Command::new("python3").args(["-c", script]).output().expect("python3").stdout)
            .unwrap();
    let (path, version) = output.trim().split_once('\n').unwrap();
    (path.to_owned(), version.to_owned())
}

fn event_text(command: &str, cwd: &Path) -> String {
    let event = json!({
        "session_id": "bench", "transcript_path": "/tmp/transcript.jsonl", "cwd": cwd, "permission_mode": "default",
        "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "toolu_01",
    });
    event.to_string()
}

/// The median time of a call of each, in alternating rounds so that noise falls on both.
async fn compare(mut first: impl AsyncFnMut(), mut second: impl AsyncFnMut()) -> (Duration, Duration) {
    let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        firsts.push(round(&mut first).await);
        seconds.push(round(&mut second).await);
    }
    (median(firsts), median(seconds))
}

async fn round(call: &mut impl AsyncFnMut()) -> Duration {
    let mut timed = async |calls: u32| {
        let started = Instant::now();
        for _ in 0..calls {
            call().await;
        }
        started.elapsed()
    };
    // Batches long enough for the clock's own cost not to count.
    timed(1).await;
    let mut calls = 1;
    while timed(calls).await < Duration::from_micros(200) {
        calls *= 2;
    }
    let (started, mut samples) = (Instant::now(), Vec::new());
    while started.elapsed() < ROUND {
        samples.push(timed(calls).await / calls);
    }
    median(samples)
}

fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}
