//! Dispatching, session hooks, and the calls that a host makes back into its program.

use std::time::Duration;

use futures_util::{Stream, StreamExt};
use hookcell::{
    BackgroundResult, Call, Event, EventKind, HookId, HookKind, HookReport, Host, HostBuilder, McpCall,
    Outcome, Progress, Question, Response, Scope, SessionHook, SettingsError, Status, Trust,
};
use tokio::sync::mpsc::UnboundedReceiver;

use super::sendable;
use crate::frozen::world::*;

fn callback<F: Future<Output = Response> + Send + 'static>(
    answer: impl Fn(Call) -> F + Send + Sync + 'static,
) -> SessionHook {
    SessionHook::callback(EventKind::PreToolUse, answer)
}

#[tokio::test]
async fn a_dispatch_reports_on_each_hook() {
    fields!(HookReport {
        id: String, kind: HookKind, scope: Scope, sandboxed: bool, trusted: bool, background: bool,
        status: Status, error: Option<String>, exit_code: Option<i32>, stdout: String, stderr: String,
        duration: Duration, denied: Vec<String>, dropped_effects: Vec<String>, private_writes: Vec<String>,
        layer: Option<String>,
    });
    let _: fn(&Host, &Event) -> bool = Host::may_outlive;
    let world = World::new();
    world.write_json(USER_HOOKS, hooks("PreToolUse", [sh("echo out; echo err >&2; exit 2"), sh("exit 1")]));
    let (host, event) = (world.host(), world.event(&bash("ls")));
    assert!(host.may_outlive(&event) && !host.may_outlive(&world.event(&stop())));

    let outcome = tokio::spawn(async move { sendable::<Outcome>(host.dispatch(event)).await }).await.unwrap();
    let [first, second] = outcome.hooks() else { panic!("{outcome:?}") };
    assert_eq!((&*first.id, first.kind, first.scope), ("user:PreToolUse:1", HookKind::Command, Scope::User));
    assert_eq!((first.status, first.exit_code, &first.error), (Status::Blocking, Some(2), &None));
    assert_eq!((&*first.stdout, &*first.stderr), ("out\n", "err\n"));
    assert!(first.trusted && !first.sandboxed && !first.background && !first.duration.is_zero());
    assert_eq!((second.status, second.error.is_some()), (Status::NonBlockingError, true));
}

#[tokio::test]
async fn a_stream_outlives_its_host_and_ends_with_the_outcome() {
    fn stream(host: Host, event: Event) -> impl Stream<Item = Progress> + Send + Unpin + 'static {
        host.dispatch_stream(event)
    }
    let _: fn(HookReport) -> Progress = Progress::Finished;
    let _: fn(Outcome) -> Progress = Progress::Done;
    let world = World::new();
    world.write_json(
        USER_HOOKS,
        hooks("PreToolUse", [merged(refuses("no"), json!({"statusMessage": "wait"}))]),
    );
    let mut seen = Vec::new();
    for step in stream(world.host(), world.event(&bash("ls"))).collect::<Vec<_>>().await {
        match step {
            Progress::Started { id, status_message, .. } => {
                let (id, message): (String, Option<String>) = (id, status_message);
                seen.extend([id, message.unwrap()]);
            }
            Progress::Finished(report) => seen.push(report.stderr),
            Progress::Done(outcome) => seen.push(outcome.reason().unwrap().to_owned()),
            _ => {}
        }
    }
    assert_eq!(seen, ["user:PreToolUse:1", "wait", "no\n", "no"]);
}

#[tokio::test]
async fn a_session_hook_runs_where_it_is_told_until_it_is_removed() {
    fn narrowed(hook: SessionHook, [matcher, rule, session]: [impl Into<String>; 3]) -> SessionHook {
        hook.matcher(matcher).condition(rule).session(session)
    }
    let _: fn(&Host, SessionHook) -> Result<HookId, SettingsError> = Host::add_hook;
    let _: fn(&Host, HookId) -> bool = Host::remove_hook;
    let world = World::new();
    let host = world.host();
    let hook = narrowed(callback(async |_| Response::deny("no")), ["Bash", "Bash(rm *)", "s1"]);
    let id = host.add_hook(hook).unwrap();

    let outcome = host.dispatch(world.event(&bash("rm x"))).await;
    let report = &outcome.hooks()[0];
    assert_eq!(
        (outcome.reason(), report.kind, report.scope),
        (Some("no"), HookKind::Callback, Scope::Session)
    );
    for other in [bash("ls"), tool("Other", json!({})), merged(bash("rm x"), json!({"session_id": "s2"}))] {
        assert!(!host.dispatch(world.event(&other)).await.is_blocked());
    }
    assert!(host.remove_hook(id) && !host.remove_hook(id));
    assert!(!host.dispatch(world.event(&bash("rm x"))).await.is_blocked());
}

#[tokio::test]
async fn a_session_hook_can_run_once_time_out_and_fail_closed() {
    let _: [fn(SessionHook) -> SessionHook; 2] = [SessionHook::once, SessionHook::block_on_failure];
    let _: fn(SessionHook, Duration) -> SessionHook = SessionHook::timeout;
    let world = World::new();
    let host = world.host();
    host.add_hook(callback(async |_| Response::pass().context("first")).once()).unwrap();
    let slow = callback(|_| std::future::pending()).timeout(Duration::from_millis(20));
    host.add_hook(slow.block_on_failure()).unwrap();
    for contexts in [1, 0] {
        let outcome = host.dispatch(world.event(&bash("ls"))).await;
        assert_eq!((outcome.is_blocked(), outcome.additional_context().count()), (true, contexts));
        assert_eq!(outcome.hooks().last().unwrap().status, Status::Cancelled);
    }
}

#[tokio::test]
async fn a_handler_runs_natively_only_if_it_is_trusted() {
    let handler: fn(EventKind, Value, Trust) -> SessionHook = SessionHook::handler;
    for (trust, ran) in [(Trust::Trusted, true), (Trust::Untrusted, false)] {
        let world = World::new();
        let host = world.host();
        assert!(host.add_hook(handler(EventKind::Stop, json!({"type": "command"}), trust)).is_err());
        host.add_hook(handler(EventKind::Stop, sh("touch ran"), trust)).unwrap();
        assert_eq!(host.dispatch(world.event(&stop())).await.hooks()[0].trusted, ran);
        assert_eq!(world.exists("project/ran"), ran);
    }
}

#[tokio::test]
async fn a_callback_sees_the_event_and_asks_the_user() {
    fn ask_user<F: Future<Output = Option<String>> + Send + 'static>(
        builder: HostBuilder,
        ask: impl Fn(Question) -> F + Send + Sync + 'static,
    ) -> HostBuilder {
        builder.ask_user(ask)
    }
    fields!(Question { hook: String, session_id: String, message: String, options: Vec<String> });
    let _: fn(&Call) -> &Event = Call::event;
    let world = World::new();
    let echo = async |Question { hook, session_id, message, options, .. }| {
        Some(format!("{hook} {session_id} {message} {options:?}"))
    };
    let host = ask_user(world.builder(Trust::Untrusted), echo).build().unwrap();
    let hook = callback(async |call: Call| {
        let (message, options): (&str, &[&str]) = (call.event().name(), &["yes", "no"]);
        Response::deny(sendable::<Option<String>>(call.ask(message, options)).await.unwrap())
    });
    host.add_hook(hook).unwrap();
    let outcome = host.dispatch(world.event(&bash("ls"))).await;
    assert_eq!(
        outcome.reason().unwrap(),
        format!(r#"{} s1 PreToolUse ["yes", "no"]"#, outcome.hooks()[0].id)
    );
}

#[tokio::test]
async fn an_mcp_tool_hook_is_the_programs_to_call() {
    fn mcp_tools<F: Future<Output = Result<String, String>> + Send + 'static>(
        builder: HostBuilder,
        call: impl Fn(McpCall) -> F + Send + Sync + 'static,
    ) -> HostBuilder {
        builder.mcp_tools(call)
    }
    fields!(McpCall { server: String, tool: String, input: serde_json::Map<String, Value> });
    let world = World::new();
    let hook =
        json!({"type": "mcp_tool", "server": "a", "tool": "b", "input": {"c": "${tool_input.command}"}});
    let echo = async |McpCall { server, tool, input, .. }| {
        Ok(json!({"systemMessage": format!("{server} {tool} {}", input["c"])}).to_string())
    };
    let host = mcp_tools(world.builder(Trust::Untrusted).settings(hooks("PreToolUse", [hook])), echo);
    let outcome = host.build().unwrap().dispatch(world.event(&bash("ls"))).await;
    assert_eq!(Vec::from_iter(outcome.system_messages()), [r#"a b "ls""#]);
}

#[tokio::test]
async fn background_results_come_by_a_channel() {
    fields!(BackgroundResult {
        session_id: String, event: String, hook: String, additional_context: Vec<String>,
        system_messages: Vec<String>, rewake: Option<String>, warnings: Vec<String>,
    });
    let _: fn(&Host) -> UnboundedReceiver<BackgroundResult> = Host::background_results;
    let world = World::new();
    let answer =
        merged(specific("PreToolUse", json!({"additionalContext": "c"})), json!({"systemMessage": "m"}));
    let handlers =
        [merged(says(answer), json!({"async": true})), merged(refuses("wake"), json!({"asyncRewake": true}))];
    world.write_json(USER_HOOKS, hooks("PreToolUse", handlers));
    let host = world.host();
    let mut channel = host.background_results();
    let outcome = host.dispatch(world.event(&bash("ls"))).await;
    assert!(!outcome.is_blocked() && outcome.hooks().iter().all(|hook| hook.background));
    sendable::<()>(host.background_idle()).await;

    let mut results = [channel.try_recv().unwrap(), channel.try_recv().unwrap()];
    results.sort_by_key(|result| result.hook.clone());
    assert_has(
        &json!(results),
        json!([
            {"session_id": "s1", "event": "PreToolUse", "hook": "user:PreToolUse:1", "rewake": null,
             "additional_context": ["c"], "system_messages": ["m"], "warnings": []},
            {"hook": "user:PreToolUse:2", "rewake": "wake"},
        ]),
    );
}
