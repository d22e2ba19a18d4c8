//! What core reads of a project: its settings, its hooks' code, its git folder, and secrets in events about it.

#![no_main]

use std::time::Duration;

use hookcell_core::config::{Findings, Trust};
use hookcell_core::grant::PathGlob;
use hookcell_core::outcome::{Trial, fold};
use hookcell_core::protocol::{Decision, Event, EventKind};
use hookcell_core::repository::{self, Repository};
use hookcell_core::run::{End, Run};
use hookcell_core::trust::code::Search;
use hookcell_core::{lint, trust};
use hookcell_fuzz::{Input, Parser, World, assert_printable, confine, pick};
use serde_json::json;

const PARSERS: &[Parser] = &[
    ("settings", settings),
    ("output", output),
    ("code", code),
    ("secrets", secrets),
    ("glob", glob),
    ("repository", repository),
];

const FILES: &[&str] = &[
    ".claude/settings.json",
    ".hookcell/hooks.json",
    ".claude/skills/a/SKILL.md",
    ".claude/skills/a/.claude-plugin/plugin.json",
    "../managed/hookcell.json",
];

libfuzzer_sys::fuzz_target!(init: confine(), |bytes: &[u8]| pick(PARSERS, bytes));

/// Loading never fails, says only what can be printed, and gives a stranger's hook nothing.
fn settings(input: &mut Input) {
    let (world, text) = (World::empty(), input.bytes());
    world.write(input.one_of(FILES), text);
    let mut policy = world.policy(Trust::Untrusted);
    let mut diagnostics = std::mem::take(&mut policy.config.diagnostics);
    for hook in policy.config.hooks.iter().filter(|hook| !hook.source.is_managed()).take(8) {
        assert!(policy.at_best(hook).grant().is_none_or(|grant| grant.is_under_ceiling()));
        let mut findings = Findings::new(&hook.source);
        lint::hook(hook, &world.places, &world.env, &mut findings);
        diagnostics.extend(findings.finish());
    }
    for diagnostic in diagnostics {
        assert_printable(&diagnostic.to_warning());
        if let Some((line, marked)) = diagnostic.excerpt {
            assert_printable(&line);
            assert!(line.get(marked).is_some());
        }
    }
}

/// Whatever a stranger's hook prints, it allows and rewrites nothing.
fn output(input: &mut Input) {
    let (world, text, event) = (World::empty(), input.bytes(), Event::new(input.one_of(EventKind::ALL)));
    let (code, [in_background]) = (input.one_of(&[0, 1, 2]), input.flags());
    world.add_hook("true");
    let policy = world.policy(Trust::Untrusted);
    let hook = &policy.config.hooks[0];
    let trial =
        Trial { hook, ruling: &policy.at_best(hook), event: &event, doubt: None, in_background, data: None };
    let verdict = trial.judge(Run::from(End::Exited(code)).with_output(text, input.rest()), Duration::ZERO);
    let outcome = fold(event, vec![verdict]);
    assert!(outcome.decision() != Decision::Allow && outcome.updated_input().is_none());
    outcome.warnings().iter().for_each(|warning| assert_printable(warning));
}

/// A script is pinned, whatever it leads to.
fn code(input: &mut Input) {
    let (world, text, file) =
        (World::empty(), input.bytes(), input.one_of(&["a.sh", "a.py", "a.js", "lib/b.py"]));
    for other in ["lib/__init__.py", "lib/b.py", "lib/index.js", "package.json"] {
        world.write(other, "");
    }
    world.write(file, text);
    world.add_hook(&format!("./{file};\n{}", input.text()));
    for hook in &world.policy(Trust::Untrusted).config.hooks {
        assert!(!Search::from_project(hook, &world.places).pin(&[]).pins.is_empty());
    }
}

fn secrets(input: &mut Input) {
    let (world, command, output) = (World::empty(), input.text(), input.text());
    world.write(".env", "");
    let tool = input.one_of(&["Bash", "Grep", "Read", "mcp__a__b"]);
    let redact = |event: Event| trust::without_secrets(&event, &world.places.project, &world.places.names());
    let call = |command| {
        let event =
            Event::new(EventKind::PostToolUse).with("tool_name", tool).with("tool_response", &*output);
        redact(event.with("tool_input", json!({"command": command})))
    };
    call(command.clone());
    assert!(call(command.clone() + " .env").is_some());
    _ = Event::from_json(command).map(redact);
}

fn glob(input: &mut Input) {
    let Ok(glob) = PathGlob::try_from(input.text()) else { return };
    let places = World::empty().places;
    _ = (glob.exceeds_ceiling(), glob.is_never_writable(&places.names()));
    assert!(glob.absolute(&places, None).is_none_or(|glob| glob.starts_with('/')));
}

/// A git folder is believed only if it is outside the project.
fn repository(input: &mut Input) {
    let world = World::empty();
    for file in [".git", "../main/.git/worktrees/a/gitdir", "../main/.git/config", "../main/.git/HEAD"] {
        world.write(file, input.bytes());
    }
    let project = &world.places.project;
    repository::main_checkout(project);
    if let Some(found) = Repository::of(project) {
        assert!(!found.own.starts_with(project) && found.has_checkout(project));
        found.checkouts().count();
    }
}
