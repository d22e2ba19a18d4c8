//! Looking at a host's configuration without running it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use hookcell::{
    CheckReport, Decision, Diagnostic, Event, HookInfo, HookKind, Host, Mode, Scope, Selection, Severity,
};

use super::sendable;
use crate::frozen::world::*;

#[tokio::test]
async fn a_check_says_how_each_hook_would_run() {
    fields!(CheckReport { hooks: Vec<HookInfo>, diagnostics: Vec<Diagnostic> });
    fields!(HookInfo {
        id: String, event: String, matcher: Option<String>, condition: Option<String>, kind: HookKind,
        scope: Scope, file: PathBuf, summary: String, timeout: Option<f64>, fails_closed: bool, rewakes: bool,
        mode: Mode, note: Option<String>, needs: Option<Value>, needs_native: Vec<String>,
        advice: Vec<String>,
    });
    let world = World::new();
    let native = merged(sh("true"), json!({"if": "Bash(ls *)", "timeout": 1.5, "onFailure": "block"}));
    let group = json!({"matcher": "Bash", "hooks": [native, wasm(frozen(PREVIEW1)), wasm("absent.wasm")]});
    let file = world.write_json(USER_HOOKS, json!({"hooks": {"PreToolUse": [group]}}));
    world.write("project/.hookcell/guard.wasm", bytes_of(PREVIEW1));
    let unapproved = json!({"type": "prompt", "prompt": "Done?"});
    world.write_json(PROJECT_HOOKS, hooks("Stop", [wasm("guard.wasm"), unapproved]));

    let report = sendable::<CheckReport>(world.host().check()).await;
    assert_eq!(
        Vec::from_iter(report.hooks.iter().map(|hook| hook.mode)),
        [Mode::Native, Mode::Sandboxed, Mode::Broken, Mode::Confined, Mode::Skipped]
    );
    let hook = &report.hooks[0];
    assert_eq!((&*hook.id, &*hook.event, &*hook.summary), ("user:PreToolUse:1", "PreToolUse", "true"));
    assert_eq!((hook.matcher.as_deref(), hook.condition.as_deref()), (Some("Bash"), Some("Bash(ls *)")));
    assert_eq!((hook.kind, hook.scope, &*hook.file), (HookKind::Command, Scope::User, Path::new(&file)));
    assert_eq!((hook.timeout, hook.fails_closed, hook.rewakes), (Some(1.5), true, false));
    assert!(report.hooks[4].note.is_some() && report.has_errors());
}

#[tokio::test]
async fn a_diagnostic_points_at_its_entry() {
    let _: fn(&CheckReport) -> bool = CheckReport::has_errors;
    fields!(Diagnostic {
        severity: Severity, message: String, file: PathBuf, line: Option<usize>, json_path: Option<String>,
        excerpt: Option<(String, Range<usize>)>,
    });
    let world = World::new();
    assert!(!world.host().check().await.has_errors());
    let file = world.write(
        USER_HOOKS,
        "{\"hooks\": {\"Stop\": [{\"hooks\": [\n{\"type\": \"command\", \"command\": 7}\n]}]}}",
    );
    let report = world.host().check().await;
    let found = report.diagnostics.iter().find(|found| found.severity == Severity::Error).unwrap();
    assert_eq!((&*found.file, found.line), (Path::new(&file), Some(2)));
    assert!(found.json_path.as_ref().unwrap().starts_with("hooks.Stop[0].hooks[0]"));
    let (line, span) = found.excerpt.clone().unwrap();
    assert_mentions(&line[span], "7");
    assert_mentions(found, &found.message);
}

#[test]
fn a_host_explains_which_hooks_an_event_is_for() {
    let _: fn(&Host, &Event) -> Vec<Selection> = Host::explain;
    fields!(Selection { id: String, summary: String, selected: bool, reason: String });
    let world = World::new();
    world
        .write_json(USER_HOOKS, hooks("PreToolUse", [sh("a"), merged(sh("b"), json!({"if": "Bash(rm *)"}))]));
    assert_has(
        &json!(world.host().explain(&world.event(&bash("ls")))),
        json!([
            {"id": "user:PreToolUse:1", "summary": "a", "selected": true},
            {"id": "user:PreToolUse:2", "summary": "b", "selected": false},
        ]),
    );
}

#[test]
fn a_projects_rules_are_anchored_for_another_agent() {
    let anchored: fn(&str, &Path) -> String = hookcell::anchored_rule;
    let _: fn(&Host, Decision) -> Vec<String> = Host::project_rules;
    let _: fn(&Host) -> bool = Host::restricts_urls;
    assert_eq!(anchored("Read(/src/**)", Path::new("/app")), "Read(//app/src/**)");
    assert_eq!(anchored("Bash(/bin/ls)", Path::new("/app")), "Bash(/bin/ls)");

    let world = World::new();
    let rules = json!({"permissions": {"deny": ["Read(/a)"], "ask": ["Bash(rm *)"]}});
    world.write_json("project/.claude/settings.json", rules);
    let host = world.host();
    assert_eq!(host.project_rules(Decision::Deny), [anchored("Read(/a)", &world.project)]);
    assert_eq!(host.project_rules(Decision::Ask), ["Bash(rm *)"]);
    assert!(!host.restricts_urls());
    world.write_json(CLAUDE_SETTINGS, json!({"allowedHttpHookUrls": []}));
    assert!(world.host().restricts_urls());
}
