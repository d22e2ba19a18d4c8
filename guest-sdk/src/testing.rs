//! Events for unit tests that run natively. The records in [`events`](crate::events)
//! are plain structs, so any other event can be written out.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::Output;
use crate::events::{Context, Event, PostToolUse, PreToolUse, ToolCall};

thread_local! {
    pub(crate) static FOLDER: RefCell<PathBuf> = RefCell::new("/project".into());
    pub(crate) static PROGRAMS: RefCell<BTreeMap<Vec<String>, Output>> = const { RefCell::new(BTreeMap::new()) };
    pub(crate) static ANSWER: RefCell<Option<String>> = const { RefCell::new(None) };
    pub(crate) static CONFIG: RefCell<Option<String>> = const { RefCell::new(None) };
    pub(crate) static RAW_EVENT: RefCell<String> = RefCell::new("{}".to_owned());
}

/// Sets what [`config`](crate::config) returns on this thread.
pub fn set_config(config: Value) {
    CONFIG.set(Some(config.to_string()));
}

/// Sets what [`raw_event`](crate::raw_event) returns on this thread.
pub fn set_raw_event(event: Value) {
    RAW_EVENT.set(event.to_string());
}

/// Sets what the user answers to [`ask_user`](crate::ask_user) on this thread.
pub fn set_answer(answer: &str) {
    ANSWER.set(Some(answer.to_owned()));
}

/// Sets what [`project_dir`](crate::project_dir) and [`state_dir`](crate::state_dir) return on this thread.
pub fn set_folder(path: impl Into<PathBuf>) {
    FOLDER.set(path.into());
}

/// Has [`run`](crate::run) succeed with this stdout for these arguments, on this thread.
pub fn set_program(argv: &[&str], stdout: &str) {
    let output = Output { exit_code: 0, stdout: stdout.into(), stderr: Vec::new() };
    PROGRAMS
        .with_borrow_mut(|programs| programs.insert(argv.iter().map(ToString::to_string).collect(), output));
}

/// A session in `/project`.
pub fn context() -> Context {
    Context {
        session_id: "test".into(),
        transcript_path: "/transcript.jsonl".into(),
        cwd: "/project".into(),
        permission_mode: None,
        prompt_id: None,
        scratchpad_dir: None,
        agent_id: None,
        agent_type: None,
        model: None,
        effort: None,
        context_window: None,
    }
}

/// The agent is about to run this shell command.
pub fn bash(command: &str) -> Event {
    pre_tool_use("Bash", json!({"command": command}))
}

/// The agent is about to call this tool.
pub fn pre_tool_use(tool: &str, input: Value) -> Event {
    Event::PreToolUse(PreToolUse { call: call(tool, &input) })
}

/// This tool has returned `response`.
pub fn post_tool_use(tool: &str, input: Value, response: Value) -> Event {
    Event::PostToolUse(PostToolUse {
        call: call(tool, &input),
        tool_response: response.to_string(),
        duration_ms: None,
    })
}

fn call(tool: &str, input: &Value) -> ToolCall {
    ToolCall {
        tool_name: tool.into(),
        tool_input: input.to_string(),
        tool_use_id: Some("test".into()),
        mcp_server: None,
    }
}
