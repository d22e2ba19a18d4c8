//! The mistakes that people make in hooks which are otherwise well formed.

mod command;

use self::command::Problem;
pub use self::command::{USER_CONFIG_IN_SHELL, command, is_missing_file_message, unset_variable};
use crate::config::{Body, Findings, Hook, HookKind};
use crate::places::{Environment, Places};
use crate::protocol::{EventKind, Quirks};
use crate::select::TOOLS;
use crate::text;

/// Reports what is wrong with one hook.
pub fn hook(hook: &Hook, places: &Places, env: &Environment, findings: &mut Findings<'_>) {
    let (handler, event) = (&hook.handler, EventKind::from_name(&hook.event));
    let at = |key| hook.path.key(key);

    if handler.kind() == HookKind::Wasm && hook.source.read_by_agent {
        let fix = "move the hook to `.hookcell/hooks.json`, or to `hookcell/hooks.json` in your configuration folder";
        findings.error(&at("type"), format!("Claude Code drops this whole file when it meets `wasm`; {fix}"));
    }
    if handler.options.once && !hook.runs_once() {
        findings
            .warning(&at("once"), "the agent takes `once` only in a skill, so here the hook runs every time");
    }
    if hook.condition.is_some() && !event.traits().has(Quirks::TOOL) {
        findings.warning(
            &at("if"),
            format!("`if` is for tool events, so on {event} this hook never runs; remove it"),
        );
    }
    if let Some(seconds) =
        handler.timeout().map(|timeout| timeout.as_secs_f64()).filter(|seconds| *seconds >= 1000.0)
    {
        let meant = seconds / 1000.0;
        findings.warning(
            &at("timeout"),
            format!("`timeout` is in seconds, not milliseconds; did you mean {meant}?"),
        );
    }
    if (handler.options.background || handler.options.async_rewake) && !handler.runs_in_background() {
        findings.warning(
            &hook.path,
            "only `command` and `wasm` hooks run in the background, so `async` is ignored",
        );
    }
    for key in hook.definition.as_object().into_iter().flat_map(|object| object.keys()) {
        if !handler.kind().has_key(key) && hook.source.dialect.is_none() {
            findings.warning(
                &at(key),
                format!("a `{}` hook has no {}, so it is ignored", handler.kind(), text::quoted(key)),
            );
        }
    }
    if let Body::Command(body) = &handler.body {
        for Problem { severity, message } in command(hook, body, places, env) {
            findings.add(severity, &at("command"), &message);
        }
    }
}

/// Reports what is wrong with the matcher of a hook's group.
pub fn matcher(hook: &Hook, findings: &mut Findings<'_>) {
    let (matcher, path) = (&hook.matcher, hook.group_path.key("matcher"));
    let pattern = matcher.pattern();
    let subject = EventKind::from_name(&hook.event).traits().subject;
    let rule_like =
        TOOLS.iter().any(|tool| [":", "("].iter().any(|mark| pattern.contains(&format!("{tool}{mark}"))));

    if subject.is_none() && !matches!(pattern, "" | "*" | ".*") {
        findings.warning(&path, format!("{} ignores matchers, so these hooks always run", hook.event));
    } else if subject == Some("tool_name") && (rule_like || pattern.contains("==") || pattern.contains("&&"))
    {
        let fix = r#"filter by input with the hook's `if`, as in "if": "Bash(git *)""#;
        findings
            .warning(&path, format!("a matcher tests only the tool's name, so this matches nothing; {fix}"));
    } else if let Err(cause) = matcher.matches("") {
        findings.error(&path, matcher.explain(&cause));
    }
    for name in matcher.names().filter(|_| subject == Some("tool_name")) {
        if name.strip_prefix("mcp__").is_some_and(|server| !server.contains("__")) {
            findings
                .warning(&path, format!("`{name}` is an exact name that no tool has; write `{name}__.*`"));
        }
    }
}
