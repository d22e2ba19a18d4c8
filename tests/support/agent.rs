//! The real Claude Code, talking to a scripted model on loopback.

use std::fs::File;
use std::process::{Child, Command, Stdio};

use super::guests::toolchain_path;
use super::{HOOKCELL, Reply, Server, Value, World, eventually, hooks, json, sh};

/// The prompt to give a subagent, so that the model answers it without following the script.
const ERRAND: &str = "run an errand";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Launch {
    /// `claude`
    Plain,
    /// `hookcell wrap -- claude`
    Wrapped,
}

/// A running agent. Dropping it ends the process.
pub struct Agent<'a> {
    world: &'a World,
    process: Child,
    model: Server,
}

/// One headless turn that has yet to start.
pub struct Turn<'a> {
    world: &'a World,
    launch: Launch,
    prompt: &'a str,
    flags: &'a [&'a str],
    folder: &'a str,
}

pub struct Conversation {
    /// What the model was last shown.
    pub messages: Value,
    /// Every request to the model, a subagent's too.
    pub sent: String,
    /// What the user was shown.
    pub output: String,
}

impl Launch {
    pub(super) fn words(self) -> &'static [&'static str] {
        match self {
            Self::Plain => &["claude"],
            Self::Wrapped => &[HOOKCELL, "wrap", "--", "claude"],
        }
    }
}

impl World {
    /// Runs one turn in which the model makes these calls.
    pub fn claude(&self, launch: Launch, calls: &[Value]) -> Conversation {
        self.turn(launch).calls(calls)
    }

    pub fn turn(&self, launch: Launch) -> Turn<'_> {
        let flags = &["--allowedTools", "Bash,Skill,Agent,EnterWorktree,ExitWorktree"];
        Turn { world: self, launch, prompt: "go", flags, folder: "." }
    }

    /// Starts a command line that is the agent or starts it, in a folder of the project.
    pub fn start_agent(
        &self,
        words: &[&str],
        folder: &str,
        script: impl FnMut(&Value) -> Option<Value> + Send + 'static,
    ) -> Agent<'_> {
        let (model, output) = (model(script), File::create(self.root.join("output")).unwrap());
        let process = self
            .with_model(words[0], &model)
            .args(&words[1..])
            .current_dir(self.project.join(folder))
            .stdin(Stdio::null())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap();
        Agent { world: self, process, model }
    }

    /// A program with the environment in which the agent talks to `model`.
    pub fn with_model(&self, program: &str, model: &Server) -> Command {
        let mut command = self.command(program);
        command
            .env("PATH", toolchain_path())
            .env("TMPDIR", &self.root)
            .env("ANTHROPIC_API_KEY", "dummy")
            .env("ANTHROPIC_BASE_URL", &model.origin)
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        command
    }

    /// Gives the answers to the agent's own questions: about its looks, the key and the folder.
    pub fn onboard(&self) {
        let account = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {self.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        self.write("../home/.claude.json", account.to_string());
    }
}

impl<'a> Turn<'a> {
    pub fn prompt(self, prompt: &'a str) -> Self {
        Self { prompt, ..self }
    }

    /// In place of those that allow the usual tools.
    pub fn flags(self, flags: &'a [&'a str]) -> Self {
        Self { flags, ..self }
    }

    pub fn from(self, folder: &'a str) -> Self {
        Self { folder, ..self }
    }

    /// Runs it, with a model that makes these calls.
    pub fn calls(self, calls: &[Value]) -> Conversation {
        let mut calls = Vec::from(calls).into_iter();
        self.start(move |_| calls.next()).finish()
    }

    pub fn start(self, script: impl FnMut(&Value) -> Option<Value> + Send + 'static) -> Agent<'a> {
        let words = [self.launch.words(), &["-p", self.prompt], self.flags].concat();
        self.world.start_agent(&words, self.folder, script)
    }
}

/// `script` picks the model's next call, given the messages so far.
pub fn model(mut script: impl FnMut(&Value) -> Option<Value> + Send + 'static) -> Server {
    Server::start(move |request| {
        let request = serde_json::from_str(&request.body).unwrap_or_default();
        stream(&request, is_main_loop(&request).then(|| script(&request["messages"])).flatten(), "done")
    })
}

/// A model that says this to everything.
pub fn model_saying(text: &'static str) -> Server {
    Server::start(move |request| stream(&serde_json::from_str(&request.body).unwrap_or_default(), None, text))
}

impl Agent<'_> {
    pub fn finish(mut self) -> Conversation {
        eventually(|| self.process.try_wait().unwrap().is_some());
        let output = self.world.read("../output");
        assert!(self.process.wait().unwrap().success(), "{output}");
        let received = self.model.received();
        let mut requests = received.iter().filter_map(|request| serde_json::from_str(&request.body).ok());
        let messages = requests.rfind(is_main_loop).unwrap_or_default()["messages"].take();
        Conversation { messages, sent: received.into_iter().map(|request| request.body).collect(), output }
    }
}

impl Drop for Agent<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Conversation {
    /// The result of each call, in order.
    pub fn results(&self) -> Vec<String> {
        let messages = self.messages.as_array().unwrap().iter();
        let blocks = messages.filter_map(|message| message["content"].as_array()).flatten();
        let results = blocks.filter(|block| block["type"] == "tool_result").map(|block| &block["content"]);
        results.map(|result| result.as_str().map_or_else(|| result.to_string(), str::to_owned)).collect()
    }
}

/// A call for the model to make.
pub fn call(name: &str, input: Value) -> Value {
    json!({"name": name, "input": input})
}

pub fn shell(command: &str) -> Value {
    call("Bash", json!({"command": command}))
}

pub fn errand(subagent: &str) -> Value {
    let input = json!({"subagent_type": subagent, "description": "errand", "prompt": ERRAND, "run_in_background": false});
    call("Agent", input)
}

/// A Markdown file with frontmatter. JSON is YAML too.
pub fn page(front: Value, body: &str) -> String {
    let lines = front.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}\n"));
    format!("---\n{}---\n{body}\n", String::from_iter(lines))
}

/// Settings with a script that refuses any call with the word "forbidden".
pub fn guard() -> Value {
    hooks("PreToolUse", [sh("grep -q forbidden && { echo hands off >&2; exit 2; }; exit 0")])
}

/// Tells the conversation from a subagent's, and from side requests such as the one for a title.
fn is_main_loop(request: &Value) -> bool {
    request["tools"][0].is_object() && !request["messages"][0].to_string().contains(ERRAND)
}

/// A streamed reply that makes a call, or else ends the turn.
fn stream(request: &Value, call: Option<Value>, text: &str) -> Reply {
    let position = request["messages"].as_array().map_or(0, Vec::len);
    let (block, delta, stop_reason) = match call {
        Some(call) => (
            json!({"type": "tool_use", "id": format!("call_{position}"), "name": call["name"], "input": {}}),
            json!({"type": "input_json_delta", "partial_json": call["input"].to_string()}),
            "tool_use",
        ),
        None => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "type": "message", "id": format!("message_{position}"), "role": "assistant",
        "model": request["model"], "content": [], "usage": usage,
    });
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    let events = events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
    Reply::new(200, events.concat()).header("content-type", "text/event-stream")
}
