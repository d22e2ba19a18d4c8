//! The real Claude Code, talking to a scripted model on loopback.

use std::fs::File;
use std::process::{Child, Command, Stdio};

use super::guests::toolchain_path;
use super::{HOOKCELL, Reply, Server, Value, World, eventually, json};

/// The prompt to give a subagent, so that the model answers it without following the script.
pub const ERRAND: &str = "run an errand";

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

pub struct Conversation {
    /// What the model was last shown.
    pub messages: Value,
    /// What the user was shown.
    pub output: String,
}

impl World {
    /// Runs one turn in which the model makes these calls.
    pub fn claude(&self, launch: Launch, calls: &[Value]) -> Conversation {
        let mut calls = Vec::from(calls).into_iter();
        self.start_claude(launch, move |_| calls.next()).finish()
    }

    /// Starts one turn. `script` picks the model's next call, given the messages so far.
    pub fn start_claude(
        &self,
        launch: Launch,
        mut script: impl FnMut(&Value) -> Option<Value> + Send + 'static,
    ) -> Agent<'_> {
        let model = Server::start(move |request| {
            let request = serde_json::from_str(&request.body).unwrap_or_default();
            stream(&request, is_main_loop(&request).then(|| script(&request["messages"])).flatten())
        });
        let words: &[&str] = match launch {
            Launch::Plain => &["claude"],
            Launch::Wrapped => &[HOOKCELL, "wrap", "--", "claude"],
        };
        let output = File::create(self.root.join("output")).unwrap();
        let process = Command::new(words[0])
            .args(&words[1..])
            .args(["-p", "go", "--allowedTools", "Bash,Skill,Agent,EnterWorktree,ExitWorktree"])
            .env_clear()
            .envs(&self.env)
            .env("PATH", toolchain_path())
            .env("TMPDIR", &self.root)
            .env("ANTHROPIC_API_KEY", "dummy")
            .env("ANTHROPIC_BASE_URL", &model.origin)
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .current_dir(&self.project)
            .stdin(Stdio::null())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap();
        Agent { world: self, process, model }
    }
}

impl Agent<'_> {
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn finish(mut self) -> Conversation {
        eventually(|| self.process.try_wait().unwrap().is_some());
        let output = self.world.read("../output");
        assert!(self.process.wait().unwrap().success(), "{output}");
        let received = self.model.received();
        let mut requests = received.iter().filter_map(|request| serde_json::from_str(&request.body).ok());
        let mut last = requests.rfind(is_main_loop).expect("a request to the model");
        Conversation { messages: last["messages"].take(), output }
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

/// Tells the conversation from a subagent's, and from side requests such as the one for a title.
fn is_main_loop(request: &Value) -> bool {
    request["tools"][0].is_object() && !request["messages"][0].to_string().contains(ERRAND)
}

/// A streamed reply that makes a call, or else ends the turn.
fn stream(request: &Value, call: Option<Value>) -> Reply {
    let position = request["messages"].as_array().map_or(0, Vec::len);
    let (block, delta, stop_reason) = match call {
        Some(call) => (
            json!({"type": "tool_use", "id": format!("call_{position}"), "name": call["name"], "input": {}}),
            json!({"type": "input_json_delta", "partial_json": call["input"].to_string()}),
            "tool_use",
        ),
        None => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "done"}), "end_turn")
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
