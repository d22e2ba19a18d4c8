//! The `mcp_tool` kind. The agent holds the MCP connections, so the call goes to it.

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use hookcell_core::run::{End, Run};

use super::Job;
use hookcell_core::config::McpToolHook;
use hookcell_core::protocol::Event;
use hookcell_core::text;

/// The call that an `mcp_tool` hook asks for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct McpCall {
    /// The name of a connected server.
    pub server: String,
    /// One of its tools.
    pub tool: String,
    /// The arguments, with paths into the event expanded.
    pub input: Map<String, Value>,
}

pub(crate) struct McpTools(Box<dyn Fn(McpCall) -> BoxFuture<'static, Result<String, String>> + Send + Sync>);

impl McpTools {
    pub fn new<F>(call: impl Fn(McpCall) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, String>> + Send + 'static,
    {
        Self(Box::new(move |request| Box::pin(call(request))))
    }
}

pub(super) async fn run(job: &Job, hook: &McpToolHook, tools: &McpTools) -> Run {
    let mut input = hook.input.clone();
    input.values_mut().for_each(|value| expand(value, &job.event));
    let call = McpCall { server: hook.server.clone(), tool: hook.tool.clone(), input };
    match tokio::time::timeout(job.timeout(), (tools.0)(call)).await {
        Ok(Ok(stdout)) => Run { stdout, ..End::Exited(0).into() },
        Ok(Err(error)) => End::Failed(format!("{}/{}: {error}", hook.server, hook.tool)).into(),
        Err(_) => End::TimedOut(job.timeout()).into(),
    }
}

/// Replaces `${tool_input.file_path}` and the like. A path that leads nowhere gives nothing.
fn expand(value: &mut Value, event: &Event) {
    let lookup = |path: &str| {
        let mut steps = path.split('.');
        let root = steps.next().and_then(|field| event.get(field));
        let found = steps
            .fold(root, |value, step| value?.get(step).or_else(|| value?.get(step.parse::<usize>().ok()?)));
        Some(match found {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
        })
    };
    match value {
        Value::String(text) => *text = text::expand(text, lookup),
        Value::Array(items) => items.iter_mut().for_each(|item| expand(item, event)),
        Value::Object(members) => members.values_mut().for_each(|member| expand(member, event)),
        _ => {}
    }
}
