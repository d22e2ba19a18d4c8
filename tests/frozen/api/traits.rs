//! The traits of every public type, and the names of every variant.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;

use hookcell::model::{self, Anthropic, Model, OpenAi, Reply, Request, ToolResult, ToolSpec, ToolUse, Turn};
use hookcell::{
    Approval, ApprovalError, AuditEntry, AuditedHook, BackgroundResult, BuildError, Call, CheckReport,
    Decision, Diagnostic, Duty, ElicitationAnswer, Event, EventError, EventKind, Folders, GuestKind, HookId,
    HookInfo, HookKind, HookOutput, HookReport, Host, HostBuilder, InspectError, Inspection, McpCall, Mode,
    Outcome, Permission, Progress, Question, Response, Review, Runtime, RuntimeError, Scope, Selection,
    SessionHook, SettingsError, SettingsFile, Severity, Status, Terms, Trust,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Every type is also `Debug`, `Send`, `Sync` and `Unpin`.
macro_rules! implement {
    ($([$($kind:ty),+]: [$($bound:tt)*];)*) => {$({
        fn check<T: Debug + Send + Sync + Unpin + 'static + $($bound)*>() {}
        $(check::<$kind>();)+
    })*};
}

#[test]
fn every_type_keeps_its_traits() {
    implement! {
        [Call, HostBuilder, Progress, SessionHook, model::Error]: [];
        [Event, Folders, Host, McpCall, Question, Request, ToolResult, ToolSpec, ToolUse, Turn]: [Clone];
        [Reply, Response, Terms]: [Clone + Default];
        [CheckReport, HookInfo, HookReport, Inspection, Outcome, Review, Selection]: [Clone + Serialize];
        [AuditEntry, AuditedHook]: [Clone + Serialize + DeserializeOwned];
        [Approval]: [Clone + PartialEq + Serialize + DeserializeOwned];
        [BackgroundResult]: [Clone + Default + Serialize + DeserializeOwned];
        [Diagnostic]: [Clone + PartialEq + Serialize + Display];
        [ElicitationAnswer]: [Clone + PartialEq + Serialize];
        [HookOutput]: [Clone + Default + Eq];
        [SettingsFile]: [Clone + Display];
        [Permission<'static>]: [Copy];
        [Trust]: [Copy + Eq];
        [Duty]: [Copy + Eq + Default];
        [HookId]: [Copy + Eq + Hash];
        [EventKind]: [Copy + Eq + Hash + Display];
        [GuestKind, Mode, Severity]: [Copy + Eq + Serialize];
        [Status]: [Copy + Eq + Serialize + DeserializeOwned];
        [Scope]: [Copy + Eq + Hash + Serialize + Display];
        [HookKind]: [Copy + Eq + Hash + Serialize + DeserializeOwned + Display];
        [Decision]: [Copy + Ord + Default + Serialize + DeserializeOwned];
        [Runtime]: [Copy + Ord + Hash + Serialize + Display];
        [BuildError, EventError, SettingsError]: [Error];
        [ApprovalError, InspectError, RuntimeError]: [Error + Clone];
        [Anthropic, OpenAi]: [Model];
    }
}

fn read<T: DeserializeOwned>(names: Value) -> Vec<T> {
    serde_json::from_value(names).unwrap()
}

#[test]
fn decisions_keep_their_names_and_their_order() {
    let all = [Decision::None, Decision::Allow, Decision::Ask, Decision::Defer, Decision::Deny];
    assert_eq!(json!(all), json!(["none", "allow", "ask", "defer", "deny"]));
    assert_eq!(read::<Decision>(json!(all)), all);
    assert!(all.is_sorted_by(|weaker, stronger| weaker < stronger));
    assert_eq!(Decision::default(), Decision::None);
}

#[test]
fn statuses_modes_and_severities_keep_their_names() {
    let all =
        [Status::Success, Status::Blocking, Status::NonBlockingError, Status::Cancelled, Status::Skipped];
    assert_eq!(json!(all), json!(["success", "blocking", "non_blocking_error", "cancelled", "skipped"]));
    assert_eq!(read::<Status>(json!(all)), all);
    assert_eq!(
        json!([Mode::Native, Mode::Sandboxed, Mode::Confined, Mode::Skipped, Mode::Broken]),
        json!(["native", "sandboxed", "confined", "skipped", "broken"])
    );
    assert_eq!(json!([Severity::Warning, Severity::Error]), json!(["warning", "error"]));
}

#[test]
fn kinds_of_hook_and_of_guest_keep_their_names() {
    use HookKind::{Agent, Callback, Command, Http, McpTool, Prompt, Wasm};
    let all = [Command, Http, Prompt, Agent, McpTool, Wasm, Callback];
    let names = ["command", "http", "prompt", "agent", "mcp_tool", "wasm", "callback"];
    assert_eq!(json!(all), json!(names));
    assert_eq!(all.map(|kind| kind.to_string()), names);
    assert_eq!(read::<HookKind>(json!(names[..6])), all[..6]);
    assert_eq!(
        json!([GuestKind::Typed, GuestKind::Command, GuestKind::Preview1]),
        json!(["typed", "command", "preview1"])
    );
}

#[test]
fn scopes_keep_their_names() {
    use Scope::{Local, Managed, Plugin, Project, Session, Settings, User};
    let all = [Managed, User, Project, Local, Settings, Plugin, Session];
    let names = ["managed", "user", "project", "local", "settings", "plugin", "session"];
    assert_eq!(json!(all), json!(names));
    assert_eq!(all.map(|scope| scope.to_string()), names);
}

#[test]
fn runtimes_keep_their_names_and_their_order() {
    const ALL: &[Runtime] = Runtime::ALL;
    let known = [Runtime::Bash, Runtime::Python, Runtime::JavaScript];
    let names = ["bash", "python", "javascript"];
    assert_eq!(json!(known), json!(names));
    assert_eq!(known.map(|runtime| runtime.to_string()), names);
    assert!(known.is_sorted() && known.iter().all(|runtime| ALL.contains(runtime)));
}

#[test]
fn elicitation_answers_keep_their_form() {
    let accept: fn(Option<serde_json::Map<String, Value>>) -> ElicitationAnswer = ElicitationAnswer::Accept;
    let content = json!({"name": "x"}).as_object().cloned();
    assert_eq!(
        json!([accept(content), ElicitationAnswer::Decline, ElicitationAnswer::Cancel]),
        json!([{"action": "accept", "content": {"name": "x"}}, {"action": "decline"}, {"action": "cancel"}])
    );
}
