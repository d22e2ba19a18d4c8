//! Claude Code itself as the model, for people who sign in to it and have no key of their own.

use std::path::PathBuf;
use std::time::Duration;

use hookcell_core::places::{Environment, Places};
use hookcell_core::{files, text};
use hookcell_sandbox::process::Process;
use serde_json::{Value, json};

use super::{AGENT, Error, Model, Reply, Request, ToolUse};

/// Set for the agent that answers, so that a managed bridge does not ask it in turn.
const ANSWERING: &str = "HOOKCELL_ANSWERING";
const MAX_OUTPUT_BYTES: usize = 4 << 20;

const ABOUT_CALLS: &str = "To use a tool, reply with only {\"tool\": NAME, \"input\": {…}}. The tools are:";

pub(super) struct Claude {
    env: Environment,
    root: PathBuf,
}

impl Claude {
    pub fn new(env: &Environment, places: &Places) -> Self {
        let root =
            if places.project_holds_home { PathBuf::from("/dev/null") } else { places.root().to_owned() };
        Self { env: Environment(env.0.clone()), root }
    }

    fn program(&self) -> Result<PathBuf, Error> {
        let found = which::which_in_all(self.env.get(AGENT).unwrap_or("claude"), self.env.get("PATH"), "/");
        let mut found =
            found.into_iter().flatten().filter(|path| !files::real_path(path).starts_with(&self.root));
        let missing = || {
            format!(
                "there is no ANTHROPIC_API_KEY, and no `claude` to ask instead; put it on PATH, or name it in {AGENT}"
            )
        };
        Ok(found.next().ok_or_else(missing)?)
    }
}

impl Model for Claude {
    /// It starts in an empty folder, with no tools, hooks or servers. The host's own tools go by text.
    async fn complete(&self, request: &Request) -> Result<Reply, Error> {
        if self.env.get(ANSWERING).is_some() {
            return Err("this session is itself answering a hook".into());
        }
        let (mut system, mut prompt) = (request.system.clone(), request.prompt.clone());
        if !request.tools.is_empty() {
            let tools = request.tools.iter().map(|tool| json!({"name": tool.name, "description": tool.description, "input": tool.input_schema}));
            system += &format!("\n\n{ABOUT_CALLS} {}", Value::from_iter(tools));
        }
        for turn in &request.turns {
            let results = Value::from_iter(turn.results.iter().map(|result| &*result.content));
            prompt += &format!("\n\nYou replied {}, and the tool gave: {results}", turn.reply.text);
        }

        let (folder, mut command) = (tempfile::tempdir()?, tokio::process::Command::new(self.program()?));
        command
            .current_dir(folder.path())
            .env_clear()
            .envs(&self.env.0)
            .env(ANSWERING, "1")
            .env_remove("CLAUDECODE");
        command.args([
            "--print",
            "--safe-mode",
            "--setting-sources=user",
            "--strict-mcp-config",
            "--no-session-persistence",
        ]);
        command.args(["--tools=", "--output-format=json", "--system-prompt", &system]);
        command.arg(format!("--model={}", request.model.as_deref().unwrap_or("haiku")));
        // The agent would attach any file that the event mentions with an `@`.
        let input = format!("Judge this:\n{}", prompt.replace('@', "\\u0040"));
        let mut process = Process::spawn(command, input.into(), MAX_OUTPUT_BYTES, None)?;
        process.run(tokio::time::Instant::now() + Duration::from_secs(86_400), |_| false).await;

        let (stdout, stderr) = process.take_output();
        let result: Value = serde_json::from_slice(&stdout).unwrap_or_default();
        let Some(text) = result["result"].as_str().filter(|_| result["is_error"] == false) else {
            let said = result["result"].as_str().map_or_else(|| String::from_utf8_lossy(&stderr), Into::into);
            return Err(format!("Claude Code said {}", text::quoted(&said)).into());
        };
        let object = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
        let call: Value = object.and_then(|object| serde_json::from_str(object).ok()).unwrap_or_default();
        let tool_uses = Vec::from_iter(
            call["tool"].as_str().map(|name| ToolUse::new("call", name, call["input"].clone())),
        );
        Ok(Reply { tool_uses, ..Reply::new(text) })
    }
}
