//! Anthropic's Messages API.

use std::fmt;

use serde_json::{Value, json};

use hookcell_sandbox::net::Clients;

use super::endpoint::{Endpoint, MAX_TOKENS};
use super::{Error, Model, Reply, Request, ToolSpec, ToolUse};
use hookcell_core::places::Environment;

/// A client for Anthropic's Messages API.
///
/// It tries twice more after a connection error, 408, 409, 429 or 5xx, unless
/// `x-should-retry` says otherwise. It waits as `retry-after-ms` or `retry-after`
/// asks, or else half a second and then one, less up to a quarter.
pub struct Anthropic {
    endpoint: Endpoint,
    default_model: String,
}

impl Anthropic {
    /// A client for `https://api.anthropic.com`.
    pub fn new(api_key: impl Into<String>) -> Self {
        Self::with_credential("x-api-key", api_key.into())
    }

    /// Sends requests elsewhere. `/v1/messages` is appended.
    #[must_use]
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.endpoint.base_url = url.into();
        self
    }

    /// The model for hooks that name none. The default is `claude-haiku-5-5`.
    #[must_use]
    pub fn default_model(mut self, model: impl Into<String>) -> Self {
        self.default_model = model.into();
        self
    }

    fn with_credential(header: &'static str, value: String) -> Self {
        Self {
            endpoint: Endpoint::new(
                "https://api.anthropic.com",
                &[(header, &value), ("anthropic-version", "2026-10-21")],
            ),
            default_model: "haiku".to_owned(),
        }
    }

    pub(super) fn from_env(env: &Environment) -> Option<Self> {
        let token = || {
            Some(Self::with_credential(
                "authorization",
                format!("Bearer {}", env.get("ANTHROPIC_AUTH_TOKEN")?),
            ))
        };
        let mut client = env.get("ANTHROPIC_API_KEY").map(Self::new).or_else(token)?;
        client.endpoint.clients = Clients::new(env);
        // One `Name: Value` a line, as the agent reads it.
        let custom = env.get("ANTHROPIC_CUSTOM_HEADERS").unwrap_or_default().lines();
        for (name, value) in custom.filter_map(|line| line.split_once(':')) {
            let headers = &mut client.endpoint.headers;
            headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name.trim()));
            headers.push((name.trim().to_owned(), value.trim().to_owned()));
        }
        let client = env.get("ANTHROPIC_BASE_URL").into_iter().fold(client, Self::base_url);
        Some(env.get("ANTHROPIC_DEFAULT_HAIKU_MODEL").into_iter().fold(client, Self::default_model))
    }

    /// No sampling parameters, prefill or forced tool: current models reject them.
    fn body(&self, request: &Request) -> Value {
        let mut messages = vec![json!({"role": "user", "content": request.prompt})];
        for turn in &request.turns {
            let results = turn.results.iter().map(|result| {
                json!({
                    "type": "tool_result",
                    "tool_use_id": result.id,
                    "content": result.content,
                    "is_error": result.is_error,
                })
            });
            messages.push(json!({"role": "assistant", "content": turn.reply.raw}));
            messages.push(json!({"role": "user", "content": Value::from_iter(results)}));
        }
        let model =
            match request.model.as_deref().filter(|name| *name != "haiku").unwrap_or(&self.default_model) {
                alias @ ("haiku" | "sonnet" | "opus") => format!("claude-{alias}-5-5"),
                name => name.to_owned(),
            };
        let mut body = json!({
            "model": model,
            "max_tokens": MAX_TOKENS,
            "system": request.system,
            "messages": messages,
            "output_config": {"format": {"type": "json_schema", "schema": request.reply_schema}},
        });
        if !request.tools.is_empty() {
            let spec = |ToolSpec { name, description, input_schema }: &_| json!({"name": name, "description": description, "input_schema": input_schema});
            body["tools"] = request.tools.iter().map(spec).collect();
        }
        body
    }
}

impl Model for Anthropic {
    async fn complete(&self, request: &Request) -> Result<Reply, Error> {
        let mut message = self.endpoint.post("/v1/messages", &self.body(request)).await?;
        if let Some(reason) = message["stop_reason"]
            .as_str()
            .filter(|reason| !matches!(*reason, "end_turn" | "tool_use" | "stop_sequence"))
        {
            return Err(format!("it stopped with `{reason}`").into());
        }
        let raw = message.get_mut("content").map(Value::take).unwrap_or_default();
        let mut reply = Reply::default();
        for block in raw.as_array().ok_or("its reply has no `content`")? {
            let text = |key: &str| block[key].as_str().unwrap_or_default();
            match text("type") {
                "text" => reply.text.push_str(text("text")),
                "tool_use" => {
                    reply.tool_uses.push(ToolUse::new(text("id"), text("name"), block["input"].clone()))
                }
                _ => {}
            }
        }
        Ok(Reply { raw, ..reply })
    }
}

impl fmt::Debug for Anthropic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Anthropic").field("default_model", &self.default_model).finish_non_exhaustive()
    }
}
