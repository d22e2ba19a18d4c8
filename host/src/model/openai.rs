//! OpenAI's Chat Completions API, which many other servers speak too.

use std::fmt;

use serde_json::{Value, json};

use hookcell_sandbox::net::Clients;

use super::endpoint::{Endpoint, MAX_TOKENS};
use super::{Error, Model, Reply, Request, ToolSpec, ToolUse};
use hookcell_core::places::Environment;

/// A client for an OpenAI-compatible server. It retries as [`Anthropic`](super::Anthropic) does.
pub struct OpenAi {
    endpoint: Endpoint,
    default_model: String,
}

impl OpenAi {
    /// A client for `https://api.openai.com/v1`.
    pub fn new(api_key: impl Into<String>) -> Self {
        let bearer = format!("Bearer {}", api_key.into());
        Self {
            endpoint: Endpoint::new("https://api.openai.com/v1", &[("authorization", &bearer)]),
            default_model: "gpt-6-luna".to_owned(),
        }
    }

    /// Sends requests elsewhere. `/chat/completions` is appended.
    #[must_use]
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.endpoint.base_url = url.into();
        self
    }

    /// The model for hooks that name none. The default is `gpt-6-luna`.
    #[must_use]
    pub fn default_model(mut self, model: impl Into<String>) -> Self {
        self.default_model = model.into();
        self
    }

    /// A local server needs no key, so its address alone is enough.
    pub(super) fn from_env(env: &Environment) -> Option<Self> {
        let base_url = env.get("OPENAI_BASE_URL");
        let mut client = Self::new(env.get("OPENAI_API_KEY").or(base_url.map(|_| "none"))?);
        client.endpoint.clients = Clients::new(env);
        let client = base_url.into_iter().fold(client, Self::base_url);
        Some(env.get("OPENAI_MODEL").into_iter().fold(client, Self::default_model))
    }

    fn body(&self, request: &Request) -> Value {
        let mut messages = vec![
            json!({"role": "system", "content": request.system}),
            json!({"role": "user", "content": request.prompt}),
        ];
        for turn in &request.turns {
            messages.push(turn.reply.raw.clone());
            messages.extend(
                turn.results.iter().map(
                    |result| json!({"role": "tool", "tool_call_id": result.id, "content": result.content}),
                ),
            );
        }
        let mut body = json!({
            "model": request.model.as_ref().unwrap_or(&self.default_model),
            "max_completion_tokens": MAX_TOKENS,
            "messages": messages,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "judgement", "schema": request.reply_schema, "strict": true},
            },
        });
        if !request.tools.is_empty() {
            let spec = |ToolSpec { name, description, input_schema }: &_| {
                let function = json!({"name": name, "description": description, "parameters": input_schema});
                json!({"type": "function", "function": function})
            };
            body["tools"] = request.tools.iter().map(spec).collect();
        }
        body
    }
}

impl Model for OpenAi {
    async fn complete(&self, request: &Request) -> Result<Reply, Error> {
        let (path, mut body) = ("/chat/completions", self.body(request));
        let completion = match self.endpoint.post(path, &body).await {
            // Newer models take tools here only with reasoning off, and say so. Older ones refuse the key.
            Err(error) if error.to_string().contains("reasoning_effort") => {
                body["reasoning_effort"] = "none".into();
                self.endpoint.post(path, &body).await?
            }
            completion => completion?,
        };
        let choice = &completion["choices"][0];
        let message = choice.get("message").ok_or("its reply has no `choices[0].message`")?;
        if let Some(refusal) = message["refusal"].as_str() {
            return Err(format!("it refused: {refusal}").into());
        }
        if let Some(reason @ ("length" | "content_filter")) = choice["finish_reason"].as_str() {
            return Err(format!("it stopped with `{reason}`").into());
        }
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let tool_uses = message["tool_calls"].as_array().into_iter().flatten().map(|call| {
            // Arguments that are not JSON reach the tool as null, and it tells the model so.
            let input = serde_json::from_str(&text(&call["function"]["arguments"])).unwrap_or_default();
            ToolUse::new(text(&call["id"]), text(&call["function"]["name"]), input)
        });
        Ok(Reply { text: text(&message["content"]), tool_uses: tool_uses.collect(), raw: message.clone() })
    }
}

impl fmt::Debug for OpenAi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenAi").field("default_model", &self.default_model).finish_non_exhaustive()
    }
}
