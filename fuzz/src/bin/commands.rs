//! Command lines, and the rules, matchers and patterns that pick calls and programs.

#![no_main]

#[allow(dead_code, unexpected_cfgs, unused_imports)]
#[path = "../../../host/sandbox/src/interpreter/mod.rs"]
mod interpreter;

use std::path::Path;

use hookcell_core::bash::Script;
use hookcell_core::grant::{Origin, ProgramPattern};
use hookcell_core::protocol::{Event, EventKind};
use hookcell_core::select::{Anchors, Match, Matcher, Purpose, Rule, ToolCall, anchored_rule, url_matches};
use hookcell_fuzz::{Input, Parser, assert_printable, confine, pick};
use serde_json::json;

use self::interpreter::Route;

const PARSERS: &[Parser] = &[
    ("line", line),
    ("quoted", quoted),
    ("plain", plain),
    ("route", route),
    ("rule", rule),
    ("matcher", matcher),
    ("program", program),
    ("url", url),
];

libfuzzer_sys::fuzz_target!(init: confine(), |bytes: &[u8]| pick(PARSERS, bytes));

fn parse(rule: &str, purpose: Purpose) -> Result<Rule, String> {
    Rule::parse(rule, &Anchors { source: "/project".into(), home: Some("/home".into()) }, purpose)
}

fn judge(rule: &Rule, tool: &str, argument: &str) -> Match {
    let input = json!({"command": argument, "file_path": argument, "url": argument, "skill": argument});
    let event = Event::new(EventKind::PreToolUse).with("tool_name", tool).with("tool_input", input);
    rule.matches(&ToolCall::new(&event, Path::new("/project")))
}

/// Nothing that comes after a command can hide it.
fn line(input: &mut Input) {
    let rule = parse("Bash(git push *)", Purpose::Permission).unwrap();
    assert_ne!(judge(&rule, "Bash", &format!("git push;\n{}", input.text())), Match::No);
}

fn quoted(input: &mut Input) {
    let words = [vec!["echo".to_owned()], input.words()].concat();
    if words.iter().any(|word| word.contains('\0')) {
        return;
    }
    let quoted = Vec::from_iter(words[1..].iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))));
    let script = Script::parse(&format!("echo {}", quoted.join(" ")));
    if !script.opaque {
        assert_eq!(Vec::from_iter(script.commands.into_iter().flatten().map(|word| word.text)), words);
    }
}

fn plain(input: &mut Input) {
    let (line, value) = (input.text(), input.text());
    interpreter::simple_command(&line, |_| Some(&value));
    if let Some(words) = interpreter::simple_command(&line, |_| None) {
        assert_eq!(shlex::split(&line), Some(words));
    }
}

fn route(input: &mut Input) {
    let argv = Vec::from_iter(input.text().split(' ').map(String::from));
    interpreter::is_installed_in_project(&argv);
    let (Route::Interpreter(_, routed)
    | Route::Utility(routed)
    | Route::File(routed)
    | Route::Native(routed)) = interpreter::route(&argv);
    assert!(!routed.is_empty());
}

fn rule(input: &mut Input) {
    let (text, argument) = (input.text(), input.text());
    anchored_rule(&text, Path::new(&argument));
    match parse(&text, input.one_of(&[Purpose::Condition, Purpose::Permission])) {
        Ok(rule) => _ = judge(&rule, rule.tool(), &argument),
        Err(message) => assert_printable(&message),
    }
}

/// Only a repository's is bounded. The user's own may take as long as it does in the agent.
fn matcher(input: &mut Input) {
    let matcher = Matcher::new(&input.text(), EventKind::PreToolUse, true);
    _ = matcher.matches(&input.text());
    assert!(matcher.names().take(4).all(|name| matcher.matches(name) == Ok(true)));
}

fn program(input: &mut Input) {
    let mut words = || Vec::from_iter(input.text().split(' ').map(String::from));
    let Ok(pattern) = ProgramPattern::try_from(words()) else { return };
    let argv = words();
    pattern.is_git_read();
    assert!(pattern.matches(pattern.words()));
    assert!(!pattern.matches(&argv) || argv[0] == pattern.program());
}

fn url(input: &mut Input) {
    let (text, pattern) = (input.text(), input.text());
    let Ok(url) = url::Url::parse(&text) else { return };
    url_matches(&pattern, &url);
    if let Ok(origin) = Origin::try_from(text) {
        assert!(url_matches(origin.as_str(), &url));
        assert_eq!(Origin::try_from(origin.as_str().to_owned()), Ok(origin));
    }
}
