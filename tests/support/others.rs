//! The real Codex, Gemini CLI and Copilot CLI, headless, talking to a scripted model on loopback.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::{Finished, HOOKCELL, Launch, Reply, Server, Value, World, json, toolchains};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Other {
    Codex,
    Gemini,
    Copilot,
}

/// What the model does next.
#[derive(Clone)]
pub enum Step {
    Shell(String),
    /// A file, from the project on, and its text.
    Write(&'static str, &'static str),
    /// A tool by the agent's own name.
    Own(&'static str, Value),
}

pub struct Session {
    /// Every request to the model.
    pub sent: String,
    pub requests: usize,
    /// What each step gave.
    pub results: Vec<String>,
    pub finished: Finished,
}

pub fn sends(command: impl Into<String>) -> Step {
    Step::Shell(command.into())
}

/// A `PATH` that has the three.
pub fn others_path() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| {
        let path =
            format!("{}/agents/node_modules/.bin:{}", toolchains().display(), std::env::var("PATH").unwrap());
        // It unpacks itself into the cache, which the tests share.
        let world = World::new();
        assert!(
            world.command("copilot").env("PATH", &path).arg("--version").output().unwrap().status.success()
        );
        path
    });
    &PATH
}

impl Other {
    pub const ALL: [Self; 3] = [Self::Codex, Self::Gemini, Self::Copilot];

    pub fn name(self) -> &'static str {
        ["codex", "gemini", "copilot"][self as usize]
    }

    /// Its file in a project, with one command on the event before a tool, and a matcher for its shell.
    pub fn hooks_file(self, command: &str) -> (&'static str, String) {
        let handler = json!({"type": "command", "command": command});
        let (path, hooks) = match self {
            Self::Codex => {
                (".codex/hooks.json", json!({"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}))
            }
            Self::Gemini => {
                (".gemini/settings.json", json!({"BeforeTool": [{"matcher": "shell", "hooks": [handler]}]}))
            }
            Self::Copilot => (
                ".github/hooks/a.json",
                json!({"preToolUse": [{"type": "command", "matcher": "bash", "bash": command}]}),
            ),
        };
        (path, json!({"hooks": hooks}).to_string())
    }

    fn call(self, step: &Step, world: &World) -> (&'static str, Value) {
        match (self, step.clone()) {
            (_, Step::Own(name, input)) => (name, input),
            (Self::Codex, Step::Shell(line)) => ("exec_command", json!({"cmd": line, "login": false})),
            (Self::Gemini, Step::Shell(line)) => ("run_shell_command", json!({"command": line})),
            (Self::Copilot, Step::Shell(line)) => ("bash", json!({"command": line, "description": "run"})),
            (Self::Codex, Step::Write(path, text)) => (
                "apply_patch",
                format!("*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n").into(),
            ),
            (Self::Gemini, Step::Write(path, text)) => {
                ("write_file", json!({"file_path": path, "content": text}))
            }
            (Self::Copilot, Step::Write(path, text)) => {
                ("create", json!({"path": world.project.join(path), "file_text": text}))
            }
        }
    }

    fn results(self, request: &Value) -> Vec<String> {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let found: Vec<_> = match self {
            Self::Codex => list(&request["input"]).iter().map(|item| item["output"].clone()).collect(),
            Self::Gemini => {
                let parts = list(&request["contents"]).into_iter().flat_map(|turn| list(&turn["parts"]));
                parts.map(|part| part["functionResponse"]["response"].clone()).collect()
            }
            Self::Copilot => {
                let messages =
                    list(&request["messages"]).into_iter().filter(|message| message["role"] == "tool");
                messages.map(|message| message["content"].clone()).collect()
            }
        };
        found.iter().filter(|result| !result.is_null()).map(Value::to_string).collect()
    }

    /// The streamed events that make a call, or else end the turn.
    fn reply(self, id: String, call: Option<&(&str, Value)>) -> Vec<Value> {
        match self {
            Self::Codex => {
                let item = match call {
                    Some((name, Value::String(text))) => {
                        json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": text})
                    }
                    Some((name, input)) => {
                        json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
                    }
                    None => {
                        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]})
                    }
                };
                vec![
                    json!({"type": "response.output_item.done", "item": item}),
                    json!({"type": "response.completed", "response": {"id": id}}),
                ]
            }
            Self::Gemini => {
                let part = call.map_or(
                    json!({"text": "done"}),
                    |(name, input)| json!({"functionCall": {"name": name, "args": input}}),
                );
                vec![
                    json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}),
                ]
            }
            Self::Copilot => {
                let choice = match call {
                    Some((name, input)) => {
                        let function = json!({"name": name, "arguments": input.to_string()});
                        let calls = json!([{"index": 0, "id": id, "type": "function", "function": function}]);
                        json!({"index": 0, "delta": {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"})
                    }
                    None => {
                        json!({"index": 0, "delta": {"role": "assistant", "content": "done"}, "finish_reason": "stop"})
                    }
                };
                vec![
                    json!({"id": id, "object": "chat.completion.chunk", "created": 0, "model": "scripted", "choices": [choice]}),
                ]
            }
        }
    }
}

impl World {
    /// The user has the agent, and has told it to trust the project.
    pub fn with_other(self, agent: Other) -> Self {
        assert!(self.command("git").args(["init", "-q"]).status().unwrap().success());
        let project = self.project.to_str().unwrap();
        match agent {
            Other::Codex => self.write(
                "../home/.codex/config.toml",
                format!("# Mine.\r\nmodel = 'gpt-5.5'\r\nfeatures.plugins = false\r\nprojects.'{project}'.trust_level = 'trusted'\r\n"),
            ),
            Other::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "general": {"enableAutoUpdate": false},
                });
                self.write("../home/.gemini/settings.json", format!("// Mine.\n{settings}"));
                self.write("../home/.gemini/.env", "GEMINI_API_KEY=dummy\n");
                self.write("../home/.gemini/trustedFolders.json", json!({project: "TRUST_FOLDER"}).to_string())
            }
            Other::Copilot => self.write("../home/.copilot/config.json", json!({"trustedFolders": [project]}).to_string()),
        };
        self.with_env("PATH", others_path())
    }

    pub fn model_for(&self, agent: Other, steps: &[Step]) -> Server {
        let calls = Vec::from_iter(steps.iter().map(|step| agent.call(step, self)));
        Server::start(move |request| {
            let Ok(request) = serde_json::from_str(&request.body) else { return Reply::new(404, "") };
            let done = agent.results(&request).len();
            let events = agent.reply(format!("call_{done}"), calls.get(done));
            Reply::new(200, String::from_iter(events.iter().map(|event| format!("data: {event}\n\n"))))
                .header("content-type", "text/event-stream")
        })
    }

    /// A program with the environment in which any of the three talks to `model`, and to nothing else.
    pub fn with_others_model(&self, program: &str, model: &Server) -> Command {
        let (mut command, origin) = (self.command(program), &model.origin);
        command.envs([("HTTPS_PROXY", &**origin), ("NO_PROXY", "127.0.0.1"), ("SCRIPTED_KEY", "dummy")]);
        command.envs([("GOOGLE_GEMINI_BASE_URL", &**origin), ("GEMINI_MODEL", "gemini-2.5-flash")]);
        command.envs([
            ("COPILOT_OFFLINE", "true"),
            ("COPILOT_MODEL", "scripted"),
            ("COPILOT_PROVIDER_API_KEY", "dummy"),
        ]);
        command.env("COPILOT_PROVIDER_BASE_URL", format!("{origin}/v1"));
        command
    }

    /// One turn, in which no tool needs the user's yes.
    pub fn session(&self, agent: Other, launch: Launch, steps: &[Step]) -> Session {
        self.session_behind(
            if launch == Launch::Wrapped { &[HOOKCELL, "wrap", "--"] } else { &[] },
            agent,
            steps,
        )
    }

    /// As [`session`](Self::session), with these words before the agent's name.
    pub fn session_behind(&self, wrap: &[&str], agent: Other, steps: &[Step]) -> Session {
        let model = self.model_for(agent, steps);
        let provider = format!(
            "model_providers.own={{name='own',base_url='{}/v1',env_key='SCRIPTED_KEY'}}",
            model.origin
        );
        let flags: &[&str] = match agent {
            Other::Codex => {
                &["exec", "-c", &provider, "-c", "model_provider=own", "-s", "danger-full-access", "go"]
            }
            Other::Gemini => &["--yolo", "-p", "go"],
            Other::Copilot => &["--allow-all-tools", "-p", "go"],
        };
        let mut command = self.with_others_model("timeout", &model);
        let output = command
            .arg("300")
            .args(wrap)
            .arg(agent.name())
            .args(flags)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let requests =
            Vec::from_iter(model.received().into_iter().filter(|request| request.method == "POST"));
        Session {
            sent: requests.iter().map(|request| &*request.body).collect(),
            requests: requests.len(),
            results: requests
                .iter()
                .map(|request| agent.results(&request.json()))
                .max_by_key(Vec::len)
                .unwrap_or_default(),
            finished: Finished { code: output.status.code().unwrap_or(-1), stdout, stderr },
        }
    }
}

impl Session {
    /// All that the user was shown.
    pub fn shown(&self) -> String {
        format!("{}{}", self.finished.stdout, self.finished.stderr)
    }
}

/// Makes a test of this name for each of the three.
#[macro_export]
macro_rules! for_each_other {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use $crate::support::Other;
            #[test] fn codex() { super::$test(Other::Codex) }
            #[test] fn gemini() { super::$test(Other::Gemini) }
            #[test] fn copilot() { super::$test(Other::Copilot) }
        }
    )*};
}
