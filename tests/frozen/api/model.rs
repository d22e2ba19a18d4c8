//! The module `model`: a program's own client, and the two that are built in.

use std::sync::mpsc;

use hookcell::model::{Anthropic, Error, Model, OpenAi, Reply, Request, ToolResult, ToolSpec, ToolUse, Turn};
use hookcell::{Outcome, Trust};

use super::sendable;
use crate::frozen::world::*;

const REFUSAL: &str = r#"{"ok": false, "reason": "not yet"}"#;

async fn judged_by(world: &World, model: impl Model, hook: Value) -> Outcome {
    let builder = world.builder(Trust::Untrusted).settings(hooks("Stop", [hook]));
    builder.model(model).build().unwrap().dispatch(world.event(&stop())).await
}

/// Reads one file, then refuses, and hands over each request.
struct Reader(mpsc::Sender<Request>);

impl Model for Reader {
    async fn complete(&self, request: &Request) -> Result<Reply, Error> {
        fn text(text: impl Into<String>) -> Reply {
            Reply::new(text)
        }
        fn call(id: impl Into<String>, name: impl Into<String>, input: Value) -> ToolUse {
            ToolUse::new(id, name, input)
        }
        self.0.send(request.clone())?;
        if !request.turns.is_empty() {
            return Ok(text(REFUSAL));
        }
        let mut reply = text("");
        reply.tool_uses.push(call("c1", "Read", json!({"file_path": "notes.txt"})));
        reply.raw = json!("as it was");
        Ok(reply)
    }
}

#[tokio::test]
async fn a_programs_own_model_is_taken_through_the_tool_loop() {
    let _: fn(Error) -> Box<dyn std::error::Error + Send + Sync> = std::convert::identity;
    fields!(Request {
        model: Option<String>, system: String, prompt: String, reply_schema: Value, tools: Vec<ToolSpec>,
        turns: Vec<Turn>,
    });
    fields!(ToolSpec { name: String, description: String, input_schema: Value });
    fields!(Turn { reply: Reply, results: Vec<ToolResult> });
    fields!(Reply { text: String, tool_uses: Vec<ToolUse>, raw: Value });
    fields!(ToolUse { id: String, name: String, input: Value });
    fields!(ToolResult { id: String, content: String, is_error: bool });

    let (world, (sender, requests)) = (World::new(), mpsc::channel());
    world.write("project/notes.txt", "unfinished");
    let hook = json!({"type": "agent", "prompt": "Done?", "model": "large"});
    assert_mentions(judged_by(&world, Reader(sender), hook).await.reason().unwrap(), "not yet");

    let request = requests.try_iter().last().unwrap();
    assert_eq!(request.model.as_deref(), Some("large"));
    assert_mentions(&request.prompt, "Done?");
    assert!(!request.system.is_empty() && request.reply_schema["properties"]["ok"].is_object());
    for name in ["Read", "Grep", "Glob"] {
        assert!(request.tools.iter().any(|tool| tool.name == name && tool.input_schema.is_object()));
    }
    let Turn { reply, results, .. } = &request.turns[0];
    assert_eq!((&reply.raw, &*results[0].id, results[0].is_error), (&json!("as it was"), "c1", false));
    assert_mentions(&results[0].content, "unfinished");
}

/// Calls a client as a program would that wraps one.
struct Wrapper<M>(M);

impl<M: Model> Model for Wrapper<M> {
    fn complete(&self, request: &Request) -> impl Future<Output = Result<Reply, Error>> + Send {
        sendable(self.0.complete(request))
    }
}

/// The path, headers and body that a client sends to a server on loopback, which gives this `answer`.
async fn sent_by<M: Model>(client: impl FnOnce(String) -> M, answer: Value) -> Value {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let client = Wrapper(client(format!("http://{}", server.server_addr())));
    let serving = std::thread::spawn(move || {
        let mut request = server.recv().unwrap();
        let headers = Value::from_iter(
            request
                .headers()
                .iter()
                .map(|header| (header.field.to_string().to_lowercase(), header.value.as_str())),
        );
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
        let sent = json!({"path": request.url(), "headers": headers, "body": body});
        request.respond(tiny_http::Response::from_string(answer.to_string())).unwrap();
        sent
    });
    let outcome = judged_by(&World::new(), client, json!({"type": "prompt", "prompt": "Done?"})).await;
    assert_mentions(outcome.reason().unwrap(), "not yet");
    serving.join().unwrap()
}

#[tokio::test]
async fn the_anthropic_client_goes_where_it_is_sent() {
    fn client([key, url, model]: [impl Into<String>; 3]) -> Anthropic {
        Anthropic::new(key).base_url(url).default_model(model)
    }
    let answer = json!({"stop_reason": "end_turn", "content": [{"type": "text", "text": REFUSAL}]});
    assert_has(
        &sent_by(|url| client(["dummy", &url, "small"]), answer).await,
        json!({"path": "/v1/messages", "headers": {"x-api-key": "dummy"}, "body": {"model": "small"}}),
    );
}

#[tokio::test]
async fn the_openai_client_goes_where_it_is_sent() {
    fn client([key, url, model]: [impl Into<String>; 3]) -> OpenAi {
        OpenAi::new(key).base_url(url).default_model(model)
    }
    let answer = json!({"choices": [{"finish_reason": "stop", "message": {"content": REFUSAL}}]});
    assert_has(
        &sent_by(|url| client(["dummy", &url, "small"]), answer).await,
        json!({"path": "/chat/completions", "headers": {"authorization": "Bearer dummy"},
               "body": {"model": "small"}}),
    );
}
