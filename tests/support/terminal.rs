//! The real Claude Code in a terminal, which tmux provides.

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use super::{Launch, Server, Value, World, eventually, model};

/// What the agent asks before a call that no rule allows.
const QUESTION: &str = "Do you want to";

/// Dropping it ends tmux, and all in it.
pub struct Terminal<'a> {
    world: &'a World,
    model: Server,
    calls: Sender<Value>,
}

impl<'a> Terminal<'a> {
    /// The screen says how the agent has ended, once it has.
    pub fn start(world: &'a World, launch: Launch) -> Self {
        let (calls, next) = mpsc::channel();
        let terminal = Self { world, model: model(move |_| next.try_recv().ok()), calls };
        let line = r#"trap : INT; "$@"; code=$?; trap '' INT; echo "ended with $code"; exec sleep 600"#;
        let session = ["new-session", "-d", "-x", "160", "-y", "100", "sh", "-c", line, "sh"];
        terminal.tmux(&[&session, launch.words(), &["--permission-mode", "default"]].concat());
        terminal
    }

    fn tmux(&self, args: &[&str]) -> String {
        let mut tmux = self.world.with_model("tmux", &self.model);
        // A server takes a moment to end, so the next one has another socket.
        let socket = self.world.root.join(self.model.origin.rsplit(':').next().unwrap());
        let output = tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(socket).args(args).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J"])
    }

    /// By their names in tmux.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    #[track_caller]
    pub fn wait_until(&self, mut is_there: impl FnMut(&str) -> bool) -> String {
        let began = Instant::now();
        loop {
            let screen = self.screen();
            if is_there(&screen) {
                return screen;
            }
            assert!(began.elapsed() < Duration::from_secs(90), "it never came:\n{screen}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(|screen| screen.contains(text))
    }

    /// Types a prompt, to which the model makes these calls.
    #[track_caller]
    pub fn ask(&self, prompt: &str, calls: &[Value]) {
        self.wait_for("? for shortcuts");
        calls.iter().for_each(|call| self.calls.send(call.clone()).unwrap());
        self.press(&["-l", prompt]);
        self.wait_for(prompt);
        self.press(&["Enter"]);
    }

    /// Runs a turn in which each question is answered with `key`, and returns how many there were.
    #[track_caller]
    pub fn turn(&self, calls: &[Value], key: &str) -> usize {
        let ends = |screen: &str| screen.matches(" done\n").count();
        let (before, mut questions) = (ends(&self.screen()), 0);
        self.ask(&format!("turn {before}"), calls);
        loop {
            let screen = self.wait_until(|screen| screen.contains(QUESTION) || ends(screen) > before);
            if !screen.contains(QUESTION) {
                return questions;
            }
            // The agent shows a question while hooks may still answer it, and at first ignores keys.
            let requests = self.model.received().len();
            let is_open = || self.model.received().len() == requests;
            std::thread::sleep(Duration::from_secs(2));
            if is_open() && self.screen().contains(QUESTION) {
                questions += 1;
                self.press(&[key]);
                eventually(|| !is_open());
            }
        }
    }

    /// Every request that the model has had.
    pub fn sent(&self) -> String {
        self.model.received().into_iter().map(|request| request.body).collect()
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
