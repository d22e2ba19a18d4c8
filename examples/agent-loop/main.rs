//! A small agent that embeds hookcell: `cargo run -p hookcell --example agent-loop`.
//!
//! Its "model" is a fixed plan, so it needs no key. It runs your hooks and those of
//! the current folder, which it does not trust.

use std::error::Error;

use hookcell::{Call, Decision, Event, EventKind, Host, Outcome, Response, SessionHook, Trust};
use serde_json::{Value, json};

const PLAN: [&str; 2] = ["echo hello", "true && rm -r no-such-folder"];

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    hookcell::compiler_main();
    let host = Host::builder(".", Trust::Untrusted).build()?;
    for line in converse(&host, "tidy up").await? {
        println!("{line}");
    }
    Ok(())
}

/// Runs one turn, and returns what the model would have been told.
async fn converse(host: &Host, prompt: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let refuse = async |_: Call| Response::deny("this agent never deletes");
    host.add_hook(SessionHook::callback(EventKind::PreToolUse, refuse).condition("Bash(rm *)"))?;

    let mut context = Vec::new();
    fire(host, event(EventKind::SessionStart).with("source", "startup"), &mut context).await;
    let submitted = fire(host, event(EventKind::UserPromptSubmit).with("prompt", prompt), &mut context).await;
    if !submitted.is_blocked() {
        context.push(format!("user: {}", submitted.updated_prompt().unwrap_or(prompt)));
        let mut plan = PLAN.iter();
        loop {
            let outcome = match plan.next() {
                Some(command) => use_tool(host, json!({"command": command}), &mut context).await?,
                None => fire(host, event(EventKind::Stop), &mut context).await,
            };
            if outcome.halts() || (outcome.event().kind() == EventKind::Stop && !outcome.is_blocked()) {
                break;
            }
        }
    }
    fire(host, event(EventKind::SessionEnd).with("reason", "other"), &mut context).await;
    Ok(context)
}

async fn use_tool(host: &Host, input: Value, context: &mut Vec<String>) -> Result<Outcome, Box<dyn Error>> {
    let call = |kind, input: &Value| event(kind).with("tool_name", "Bash").with("tool_input", input.clone());
    let before = fire(host, call(EventKind::PreToolUse, &input), context).await;
    // The decision is about `permission.input`, which a hook may have rewritten.
    let Some(permission) = before.permission().filter(|permission| permission.decision <= Decision::Allow)
    else {
        return Ok(before);
    };
    let command = permission.input["command"].as_str().unwrap_or_default();
    let output = tokio::process::Command::new("sh").args(["-c", command]).output().await?;
    let response = json!({"stdout": String::from_utf8_lossy(&output.stdout).trim(), "stderr": ""});

    let finished = call(EventKind::PostToolUse, permission.input).with("tool_response", response.clone());
    let after = fire(host, finished, context).await;
    context.push(format!("tool: {}", after.updated_output().unwrap_or(&response)["stdout"]));
    Ok(after)
}

fn event(kind: EventKind) -> Event {
    Event::new(kind).with("session_id", "example")
}

async fn fire(host: &Host, event: Event, context: &mut Vec<String>) -> Outcome {
    let outcome = host.dispatch(event).await;
    outcome.system_messages().for_each(|message| eprintln!("{message}"));
    let notices = outcome.notices().iter().map(String::as_str);
    let texts = outcome.reason().into_iter().chain(outcome.additional_context()).chain(notices);
    context.extend(texts.map(|text| format!("hook: {text}")));
    outcome
}

#[tokio::test]
async fn the_loop_runs_one_command_and_is_refused_the_other() {
    let host =
        Host::builder(".", Trust::Untrusted).discover(false).env([("HOME", "/nowhere")]).build().unwrap();
    let context = converse(&host, "go").await.unwrap();
    assert_eq!(context, ["user: go", r#"tool: "hello""#, "hook: this agent never deletes"]);
}
