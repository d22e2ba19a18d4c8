//! `prompt` and `agent` hooks, against scripted servers that reject what the real APIs reject.

use crate::support::*;

/// What the model does next.
#[derive(Clone)]
pub enum Step {
    Say(Value),
    Use(Vec<(&'static str, Value)>),
    Fail(u16),
}

fn only_keys(object: &Value, allowed: &[&str]) -> bool {
    object.as_object().unwrap().keys().all(|key| allowed.contains(&key.as_str()))
}

fn strict(schema: &Value) -> bool {
    schema["additionalProperties"] == false
        && schema["required"].as_array().unwrap().len() == schema["properties"].as_object().unwrap().len()
}

/// Plays `steps`, repeating the last. `speak` turns a step into the assistant's message and
/// the whole reply; `valid` judges a request, given the messages that were sent so far.
fn serve(
    steps: Vec<Step>,
    valid: fn(&Received, &[Value]) -> bool,
    speak: fn(&Step) -> (Value, Value),
) -> Server {
    let (mut steps, mut sent) =
        (steps.clone().into_iter().chain(std::iter::repeat(steps.last().unwrap().clone())), Vec::new());
    Server::start(move |request| {
        let error = |status| {
            Reply::new(status, json!({"type": "error", "error": {"message": format!("scripted {status}")}}))
        };
        if !valid(request, &sent) {
            return error(400);
        }
        match steps.next().unwrap() {
            Step::Fail(status) => error(status).header("retry-after-ms", "1"),
            step => {
                let (message, reply) = speak(&step);
                sent = if matches!(step, Step::Use(_)) {
                    [sent.clone(), vec![message]].concat()
                } else {
                    Vec::new()
                };
                Reply::new(200, reply)
            }
        }
    })
}

pub fn anthropic(steps: Vec<Step>) -> (World, Server) {
    let valid = |request: &Received, sent: &[Value]| {
        let body = request.json();
        let messages = body["messages"].as_array().unwrap();
        let ids = |message: &Value, key: &str| {
            Vec::from_iter(
                message["content"].as_array().unwrap().iter().filter_map(|block| block.get(key).cloned()),
            )
        };
        request.path == "/v1/messages"
            && (&*request.headers["x-api-key"], &*request.headers["anthropic-version"])
                == ("dummy", "2026-10-21")
            && only_keys(&body, &["model", "max_tokens", "system", "messages", "tools", "output_config"])
            && body["max_tokens"].is_u64()
            && strict(&body["output_config"]["format"]["schema"])
            && messages.len() == 2 * sent.len() + 1
            && messages[1..]
                .chunks(2)
                .zip(sent)
                .all(|(pair, sent)| pair[0] == *sent && ids(sent, "id") == ids(&pair[1], "tool_use_id"))
    };
    let server = serve(steps, valid, |step| {
        let (stop_reason, mut content) = match step {
            Step::Use(calls) => ("tool_use", Vec::from_iter(calls.iter().enumerate().map(|(n, (name, input))| json!({"type": "tool_use", "id": format!("t{n}"), "name": name, "input": input})))),
            Step::Say(Value::Null) => ("max_tokens", vec![json!({"type": "text", "text": r#"{"ok": true}"#})]),
            Step::Say(reply) => ("end_turn", vec![json!({"type": "text", "text": reply.to_string()})]),
            Step::Fail(_) => unreachable!(),
        };
        content.insert(0, json!({"type": "thinking", "thinking": "{hm}", "signature": "s"}));
        (
            json!({"role": "assistant", "content": content}),
            json!({"content": content, "stop_reason": stop_reason}),
        )
    });
    (
        World::new().with_env("ANTHROPIC_API_KEY", "dummy").with_env("ANTHROPIC_BASE_URL", &server.origin),
        server,
    )
}

fn openai(steps: Vec<Step>) -> (World, Server) {
    let valid = |request: &Received, sent: &[Value]| {
        let body = request.json();
        let ids = |message: &Value| {
            Vec::from_iter(message["tool_calls"].as_array().unwrap().iter().map(|call| call["id"].clone()))
        };
        let expected = sent.iter().flat_map(|message| [vec![message.clone()], ids(message)].concat());
        let actual = body["messages"].as_array().unwrap()[2..]
            .iter()
            .map(|message| message.get("tool_call_id").unwrap_or(message).clone());
        (&*request.path, &*request.headers["authorization"]) == ("/v1/chat/completions", "Bearer dummy")
            && only_keys(&body, &["model", "max_completion_tokens", "messages", "tools", "response_format"])
            && strict(&body["response_format"]["json_schema"]["schema"])
            && body["messages"][0]["role"] == "system"
            && actual.eq(expected)
    };
    let server = serve(steps, valid, |step| {
        let call = |(n, (name, input)): (usize, &(&str, Value))| json!({"id": format!("c{n}"), "type": "function", "function": {"name": name, "arguments": input.to_string()}});
        let (finish_reason, message) = match step {
            Step::Use(calls) => (
                "tool_calls",
                json!({"role": "assistant", "content": null, "tool_calls": Vec::from_iter(calls.iter().enumerate().map(call))}),
            ),
            Step::Say(Value::Null) => ("length", json!({"role": "assistant", "content": r#"{"ok": true}"#})),
            Step::Say(reply) => {
                ("stop", json!({"role": "assistant", "content": format!("```json\n{reply}\n```")}))
            }
            Step::Fail(_) => unreachable!(),
        };
        (message.clone(), json!({"choices": [{"message": message, "finish_reason": finish_reason}]}))
    });
    (
        World::new()
            .with_env("OPENAI_API_KEY", "dummy")
            .with_env("OPENAI_BASE_URL", format!("{}/v1/", server.origin)),
        server,
    )
}

type Api = fn(Vec<Step>) -> (World, Server);
const APIS: [Api; 2] = [anthropic, openai];

pub fn veto() -> Step {
    Step::Say(json!({"ok": false, "reason": "unsafe"}))
}

fn hook(kind: &str) -> Value {
    json!({"type": kind, "prompt": "Is it safe?"})
}

#[test]
fn the_event_replaces_arguments_or_is_appended() {
    let (world, server) = anthropic(vec![Step::Say(json!({"ok": true}))]);
    let event = bash("echo \\$ARGUMENTS");
    for (prompt, model) in [("\\$ARGUMENTS is $ARGUMENTS.", json!("sonnet")), ("Costs \\$5?", Value::Null)] {
        let report = world.try_hooks(&event, [json!({"type": "prompt", "prompt": prompt, "model": model})]);
        assert_has(&report, json!({"decision": "none", "warnings": []}));
    }
    let sent: Vec<_> = server
        .received()
        .iter()
        .map(Received::json)
        .map(|body| [body["model"].clone(), body["messages"][0]["content"].clone()])
        .collect();
    let event = world.complete(&event);
    assert_eq!(
        json!(sent),
        json!([
            ["claude-sonnet-5-5", format!("$ARGUMENTS is {event}.")],
            ["claude-haiku-5-5", format!("Costs $5?\n\n{event}")]
        ])
    );
}

#[test]
fn what_a_refusal_does_depends_on_the_event() {
    for api in APIS {
        let (world, _server) = api(vec![veto()]);
        let carry_on = merged(hook("prompt"), json!({"continueOnBlock": true}));
        for (event, hook, blocked, continues) in [
            ("PreToolUse", hook("prompt"), true, false),
            ("PreToolUse", carry_on.clone(), true, true),
            ("PreToolUse", hook("agent"), true, true),
            ("UserPromptSubmit", carry_on.clone(), true, false),
            ("Stop", hook("prompt"), true, true),
            ("TeammateIdle", hook("prompt"), false, false),
            ("TeammateIdle", carry_on, true, true),
            ("PermissionRequest", hook("prompt"), false, true),
        ] {
            assert_has(
                &world.try_hooks(&sample(event), [hook]),
                json!({"event": event, "blocked": blocked, "continue": continues, "warnings": []}),
            );
        }
    }
}

#[test]
fn an_impossible_condition_lets_the_agent_stop() {
    let (world, _server) =
        anthropic(vec![Step::Say(json!({"ok": false, "reason": "never", "impossible": true}))]);
    assert_eq!(
        ["prompt", "agent"].map(|kind| world.try_hooks(&sample("Stop"), [hook(kind)])["blocked"].clone()),
        [false, true]
    );
}

#[test]
fn a_bad_reply_is_a_hook_error() {
    for api in APIS {
        for (reply, cause) in
            [(json!("yes"), "Expected"), (json!({"ok": false}), "Expected"), (Value::Null, "it stopped with")]
        {
            let (world, _server) = api(vec![Step::Say(reply)]);
            let report = world.try_hooks(&bash("ls"), [hook("prompt")]);
            assert_eq!(column(&report, "status"), json!(["non_blocking_error"]));
            assert_mentions(&report["warnings"], &[cause]);
        }
    }
}

#[test]
fn passing_errors_are_retried_twice_and_others_not_at_all() {
    for api in APIS {
        for (steps, requests, outcome) in [
            (vec![Step::Fail(429), Step::Fail(529), veto()], 3, "unsafe"),
            (vec![Step::Fail(500)], 3, "scripted 500"),
            (vec![Step::Fail(401), veto()], 1, "scripted 401"),
        ] {
            let (world, server) = api(steps);
            assert_mentions(&world.try_hooks(&bash("ls"), [hook("prompt")]), &[outcome]);
            assert_eq!(server.received().len(), requests);
        }
    }
}

#[test]
fn an_agent_reads_the_project_and_nothing_else() {
    for api in APIS {
        let looks = vec![
            ("Glob", json!({"pattern": "**/*.rs"})),
            ("Grep", json!({"pattern": "ne+dle", "glob": "*.rs"})),
            ("Read", json!({"file_path": "src/a.rs", "offset": 2})),
        ];
        let reads =
            ["../outside", "link", "up/outside", "fifo"].map(|path| ("Read", json!({"file_path": path})));
        let strays = [
            &reads[..],
            &[
                ("Grep", json!({"pattern": ".", "path": "up"})),
                ("Grep", json!({"pattern": "hid+en"})),
                ("Bash", json!({})),
            ],
        ]
        .concat();
        let (world, server) = api(vec![Step::Use(looks), Step::Use(strays), veto()]);
        for (path, text) in
            [("src/a.rs", "one\nneedle\n"), ("target/b.rs", "needle"), (".gitignore", "/target")]
        {
            world.write(path, text);
        }
        world.symlink("link", world.write("../outside", "hidden"));
        world.symlink("up", "..");
        world.fifo("fifo");

        assert_has(&world.try_hooks(&sample("Stop"), [hook("agent")]), json!({"reason": "unsafe"}));
        let last = &server.received()[2].body;
        assert_mentions(
            last,
            &[
                r#""src/a.rs\n""#,
                r#""src/a.rs:2:needle\n""#,
                r#""2\tneedle\n""#,
                "outside the project",
                "no such tool",
            ],
        );
        assert!(!last.contains("hidden") && !last.contains("b.rs"), "{last}");
    }
}

#[test]
fn an_agent_has_fifty_turns() {
    let (world, server) = anthropic(vec![Step::Use(vec![("Glob", json!({"pattern": "*"}))])]);
    assert_mentions(&world.try_hooks(&sample("Stop"), [hook("agent")])["warnings"], &["50 turns"]);
    assert_eq!(server.received().len(), 50);
}

#[test]
fn with_no_model_it_says_so() {
    assert_mentions(
        &World::new().try_hooks(&bash("ls"), [hook("prompt")])["warnings"],
        &["no model is configured", "ANTHROPIC_API_KEY"],
    );
}

#[test]
fn a_model_that_takes_tools_only_with_reasoning_off_is_asked_so() {
    let server = Server::start(|request| match request.json()["reasoning_effort"].as_str() {
        Some("none") => Reply::new(
            200,
            json!({"choices": [{"message": {"content": r#"{"ok": false, "reason": "no"}"#}}]}),
        ),
        _ => Reply::new(400, json!({"error": {"message": "set reasoning_effort to 'none' to use tools"}})),
    });
    let world = World::new().with_env("OPENAI_BASE_URL", &server.origin);
    assert_eq!(world.try_hooks(&bash("ls"), [hook("agent")])["reason"], "no");
    assert_eq!(server.received()[1].json()["model"], "gpt-6-luna");
}

#[test]
fn the_agents_custom_headers_are_sent() {
    let (world, server) = anthropic(vec![veto()]);
    let world = world.with_env("ANTHROPIC_CUSTOM_HEADERS", "X-Team: a: b\r\n\nx-route:eu");
    assert_eq!(world.try_hooks(&bash("ls"), [hook("prompt")])["blocked"], true);
    let headers = &server.received()[0].headers;
    assert_eq!([&headers["x-team"], &headers["x-route"]], ["a: b", "eu"]);
}

#[test]
fn the_agents_extra_certificates_are_trusted() {
    use std::io::BufRead;
    use std::process::{Command, Stdio};
    let world = World::new().with_env("ANTHROPIC_API_KEY", "dummy");
    let mut make = Command::new("openssl");
    make.args(
        "req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -days 1 -subj /CN=test".split(' '),
    );
    make.args(["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]);
    assert!(make.current_dir(&world.project).output().unwrap().status.success());
    let script = r#"
        const [key, cert] = ["key", "certificate"].map((file) => require("fs").readFileSync(file));
        const reply = JSON.stringify({content: [{type: "text", text: '{"ok": false, "reason": "no"}'}]});
        const server = require("https").createServer({key, cert}, (_, response) => response.end(reply));
        server.listen(0, "127.0.0.1", () => console.log(server.address().port));
        process.stdin.on("end", process.exit).resume();"#;
    let mut node = Command::new("node");
    let mut server = node
        .args(["-e", script])
        .current_dir(&world.project)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let port = std::io::BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let world = world.with_env("ANTHROPIC_BASE_URL", format!("https://127.0.0.1:{port}"));
    assert_mentions(&world.try_hooks(&bash("ls"), [hook("prompt")])["warnings"], &["UnknownIssuer"]);
    let certificate = world.project.join("certificate");
    assert_eq!(world.with_env("NODE_EXTRA_CA_CERTS", certificate).run(&bash("ls"))["reason"], "no");
    server.wait().unwrap();
}
