//! The library, as an agent uses it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use hookcell::model::{self, Model};
use hookcell::{
    Call, Decision, EventKind, HookKind, McpCall, Progress, Question, Response, SessionHook, Status, Trust,
};
use tokio::sync::Barrier;

use crate::support::*;

fn on_tool<F: Future<Output = Response> + Send + 'static>(
    callback: impl Fn(Call) -> F + Send + Sync + 'static,
) -> SessionHook {
    SessionHook::callback(EventKind::PreToolUse, callback)
}

/// Answers only once the other model hook, and the callback, have arrived too.
struct Rendezvous(Arc<Barrier>);

impl Model for Rendezvous {
    async fn complete(&self, request: &model::Request) -> Result<model::Reply, model::Error> {
        self.0.wait().await;
        let kind = if request.tools.is_empty() { "prompt" } else { "agent" };
        Ok(model::Reply::new(json!({"ok": false, "reason": kind}).to_string()))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn one_event_runs_every_kind_in_parallel_and_folds_them() {
    // A chain in which each waits for a later one: command, http, callback, and the two models.
    let world = World::new();
    let (project, barrier) = (world.project.clone(), Arc::new(Barrier::new(3)));
    let server = Server::start(move |_| {
        eventually(|| project.join("models-met").exists());
        std::fs::write(project.join("posted"), "").unwrap();
        Reply::new(200, json!({"decision": "block", "reason": "http"}))
    });
    let handlers = [
        sh("until [ -e posted ]; do sleep 0.01; done; echo command >&2; exit 2"),
        json!({"type": "http", "url": server.origin}),
        json!({"type": "prompt", "prompt": "?"}),
        json!({"type": "agent", "prompt": "?"}),
        probe(&["eprint", "wasm", "exit", "2"]),
    ];
    let host = world
        .user(hooks("PreToolUse", handlers))
        .builder(Trust::Untrusted)
        .model(Rendezvous(barrier.clone()))
        .build()
        .unwrap();
    let met = world.project.join("models-met");
    let callback = move |_| {
        let (barrier, met) = (barrier.clone(), met.clone());
        async move {
            barrier.wait().await;
            std::fs::write(met, "").unwrap();
            Response::allow().context("callback")
        }
    };
    host.add_hook(on_tool(callback)).unwrap();

    let outcome = host.dispatch(world.event(&bash("ls"))).await;
    assert_eq!(
        (outcome.decision(), outcome.reason()),
        (Decision::Deny, Some("command\nhttp\nprompt\nagent\nwasm"))
    );
    assert_eq!(Vec::from_iter(outcome.additional_context()), ["callback"]);
}

#[test]
fn the_binary_runs_all_five_kinds_too() {
    let (world, _model) = crate::models::anthropic(vec![crate::models::veto()]);
    let server = Server::start(|_| Reply::new(200, decides("ask")));
    let model = |kind| json!({"type": kind, "prompt": "?"});
    let report = world.try_hooks(
        &bash("ls"),
        [
            says(decides("allow")),
            json!({"type": "http", "url": server.origin}),
            model("prompt"),
            model("agent"),
            probe(&[]),
        ],
    );
    assert_eq!(column(&report, "status"), json!(["success", "success", "blocking", "blocking", "success"]));
    assert_has(&report, json!({"decision": "deny", "reason": "unsafe"}));
}

#[tokio::test(flavor = "multi_thread")]
async fn one_host_serves_many_tasks() {
    let world = World::new();
    let host = world
        .user(hooks("PreToolUse", [wasm(guest("plain"), &[]), wasm(guest("command-guard"), &[])]))
        .host();
    let tasks: Vec<_> = (0..200)
        .map(|n| {
            let (host, event) = (host.clone(), world.event(&bash(["ls", "shred a", "rm -rf /"][n % 3])));
            tokio::spawn(async move { host.dispatch(event).await })
        })
        .collect();
    for (n, task) in tasks.into_iter().enumerate() {
        let outcome = task.await.unwrap();
        assert_eq!(
            (outcome.reason(), outcome.warnings()),
            ([None, Some("no shredding"), Some("recursive delete of /")][n % 3], &[][..])
        );
    }
}

#[tokio::test]
async fn a_stream_reports_progress_as_it_happens() {
    let world = World::new();
    let slow = merged(
        sh("until [ -e go ]; do sleep 0.01; done; exit 2"),
        json!({"statusMessage": "Checking\x1b[2J"}),
    );
    let mut stream =
        world.user(hooks("PreToolUse", [slow, sh("true")])).host().dispatch_stream(world.event(&bash("ls")));
    let mut seen = Vec::new();
    while let Some(progress) = stream.next().await {
        seen.push(match progress {
            Progress::Started { id, status_message, .. } => {
                format!("{id} {}", status_message.unwrap_or_default())
            }
            Progress::Finished(report) => format!(
                "{} {:?}",
                world.write("go", "").exists().then_some(report.id).unwrap(),
                report.status
            ),
            Progress::Done(outcome) => format!("{:?}", outcome.decision()),
            _ => unreachable!(),
        });
    }
    assert_eq!(
        seen,
        [
            "user:PreToolUse:1 Checking",
            "user:PreToolUse:2 ",
            "user:PreToolUse:2 Success",
            "user:PreToolUse:1 Blocking",
            "Deny"
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn dropping_a_dispatch_cancels_its_hooks() {
    let world = World::new();
    let host = world
        .user(hooks(
            "PreToolUse",
            [merged(sh("sleep 600 & echo $! > pid; wait"), json!({"once": true})), probe(&["spin"])],
        ))
        .host();
    for _ in 0..2 {
        world.write("pid", "");
        let (host, event) = (host.clone(), world.event(&bash("ls")));
        let dispatch = tokio::spawn(async move { host.dispatch(event).await });
        eventually(|| world.read("pid").ends_with('\n'));
        dispatch.abort();
        eventually(|| !is_running(&world.read("pid")));
    }
}

#[tokio::test]
async fn a_callback_that_panics_or_hangs_is_a_hook_error() {
    let world = World::new();
    let host = world.host();
    host.add_hook(on_tool(async |_| panic!("on purpose"))).unwrap();
    host.add_hook(on_tool(|_| std::future::pending()).timeout(Duration::from_millis(10)).block_on_failure())
        .unwrap();
    let outcome = host.dispatch(world.event(&bash("ls"))).await;
    assert_eq!(
        Vec::from_iter(outcome.hooks().iter().map(|hook| hook.status)),
        [Status::NonBlockingError, Status::Cancelled]
    );
    assert!(outcome.is_blocked());
}

#[tokio::test]
async fn session_hooks_keep_to_their_session_and_end_with_it() {
    let world = World::new();
    let host = world.host();
    host.add_hook(
        SessionHook::handler(EventKind::PreToolUse, sh("exit 2"), Trust::Trusted)
            .session("a")
            .matcher("Bash"),
    )
    .unwrap();
    let everywhere = host.add_hook(on_tool(async |_| Response::ask("sure?"))).unwrap();
    let decide = async |event, session: &str| {
        host.dispatch(world.event(&event).with("session_id", session)).await.decision()
    };

    assert_eq!(
        [decide(bash("ls"), "a").await, decide(bash("ls"), "b").await],
        [Decision::Deny, Decision::Ask]
    );
    decide(sample("SessionEnd"), "a").await;
    assert_eq!([host.remove_hook(everywhere), host.remove_hook(everywhere)], [true, false]);
    assert_eq!(decide(bash("ls"), "a").await, Decision::None);
}

#[tokio::test]
async fn a_session_hook_is_validated_and_its_trust_is_stated() {
    let world = World::new();
    let host = world.host();
    assert_mentions(
        &host
            .add_hook(SessionHook::handler(EventKind::Stop, json!({"type": "command"}), Trust::Trusted))
            .unwrap_err(),
        &["`command`"],
    );
    assert!(host.add_hook(on_tool(async |_| Response::pass()).matcher("(")).is_err());
    host.add_hook(SessionHook::handler(EventKind::Stop, sh("touch ../ran"), Trust::Untrusted)).unwrap();
    assert_eq!(host.dispatch(world.event(&sample("Stop"))).await.hooks().len(), 1);
    assert!(!world.exists("../ran"));
}

#[tokio::test]
async fn an_mcp_tool_hook_goes_to_the_embedder_or_is_skipped() {
    let world = World::new();
    let input = json!({"nested": ["${tool_input.command}|${tool_input.n.0}|${absent.x}"]});
    world.user(hooks(
        "PreToolUse",
        ["check", "broken"]
            .map(|tool| json!({"type": "mcp_tool", "server": "lint", "tool": tool, "input": input})),
    ));
    assert_eq!(column(&world.run(&sample("PreToolUse")), "status"), json!(["skipped", "skipped"]));

    let tools = async |call: McpCall| match call.tool.as_str() {
        "check" => Ok(json!({"decision": "block", "reason": call.input["nested"][0]}).to_string()),
        _ => Err(format!("{} is down", call.server)),
    };
    let outcome = world
        .builder(Trust::Untrusted)
        .mcp_tools(tools)
        .build()
        .unwrap()
        .dispatch(world.event(&sample("PreToolUse")))
        .await;
    assert_eq!((outcome.reason(), outcome.hooks()[0].kind), (Some("ls|1|"), HookKind::McpTool));
    assert_mentions(&outcome.warnings().concat(), &["lint is down"]);
}

#[tokio::test]
async fn running_hooks_ask_the_user_through_the_embedder() {
    let world = World::new();
    let asking = wasm(guest("mirror"), &["ask"]);
    let granted = merged(asking.clone(), json!({"capabilities": {"effects": ["ask-user"]}}));
    let script =
        sh(r#"echo '{"message": "go on?", "options": ["yes"]}' >&"$HOOKCELL_ASK_FD"; head -n 1 <&3"#);
    world.user(hooks("PreToolUse", [granted, asking, script]));
    let user = async |question: Question| {
        Some(format!("{} {} {}", question.hook, question.message, question.options[0]))
    };
    let host = world.builder(Trust::Untrusted).ask_user(user).build().unwrap();
    host.add_hook(on_tool(async |call: Call| Response::ask(call.ask("really?", &["no"]).await.unwrap())))
        .unwrap();

    let outcome = host.dispatch(world.event(&bash("ls"))).await;
    let heard = Vec::from_iter(outcome.hooks()[..3].iter().map(|hook| hook.stdout.trim()));
    assert_eq!(
        heard,
        [
            r#"Ok("user:PreToolUse:1 go on? yes")"#,
            r#"Err("denied")"#,
            r#"{"answer":"user:PreToolUse:3 go on? yes"}"#
        ]
    );
    assert_eq!(outcome.reason(), Some("session:PreToolUse:1 really? no"));
    assert_eq!(world.run(&bash("ls"))["hooks"][0]["stdout"], r#"Err("unavailable")"#);
}
