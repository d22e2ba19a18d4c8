//! Every command and flag, its exit codes, and the keys and types of its JSON. More of each may come.

mod authoring;
mod check;
mod claude;
mod formats;
mod run;
mod serve;
mod tools;
mod trust;

use super::world::*;

/// The report of `run --json`, which other commands give too.
#[track_caller]
fn assert_is_a_report(report: &Value) {
    assert_shape(
        report,
        json!({
            "event": "string", "decision": "string", "blocked": "boolean", "reason": "string|null",
            "updated_input": "object|null", "decided_input": "object|null", "updated_permissions": "[object]",
            "interrupt": "boolean", "continue": "boolean", "stop_reason": "string|null",
            "additional_context": "[string]", "system_messages": "[string]", "terminal_sequences": "[string]",
            "updated_output": "object|null", "classifier_context": "[string]", "retry": "boolean",
            "updated_prompt": "string|null", "suppress_original_prompt": "boolean",
            "initial_user_message": "string|null", "session_title": "string|null",
            "watch_paths": "[string]|null", "reload_skills": "boolean", "elicitation": "object|null",
            "worktree_path": "string|null", "compact_instructions": "[string]",
            "display_content": "string|null",
            "exports": "[string]", "warnings": "[string]", "notices": "[string]", "hooks": "[object]",
        }),
    );
    report["hooks"].as_array().unwrap().iter().for_each(assert_is_a_hooks_report);
}

fn assert_is_a_hooks_report(hook: &Value) {
    assert_shape(
        hook,
        json!({
            "id": "string", "kind": "string", "scope": "string", "sandboxed": "boolean", "trusted": "boolean",
            "background": "boolean", "status": "string", "error": "string|null", "exit_code": "integer|null",
            "stdout": "string", "stderr": "string", "duration_ms": "number", "denied": "[string]",
            "dropped_effects": "[string]",
        }),
    );
}

/// The result of `check --json`.
#[track_caller]
fn assert_is_a_check(check: &Value) {
    assert_shape(check, json!({"hooks": "[object]", "diagnostics": "[object]"}));
    for hook in check["hooks"].as_array().unwrap() {
        assert_shape(
            hook,
            json!({
                "id": "string", "event": "string", "matcher": "string|null", "if": "string|null",
                "kind": "string", "scope": "string", "file": "string", "summary": "string",
                "timeout": "number|null", "fails_closed": "boolean", "rewakes": "boolean", "mode": "string",
                "note": "string|null", "needs": "object|null", "needs_native": "[string]",
                "advice": "[string]",
            }),
        );
    }
    for diagnostic in check["diagnostics"].as_array().unwrap() {
        assert_shape(
            diagnostic,
            json!({
                "severity": "string", "message": "string", "file": "string", "line": "integer|null",
                "json_path": "string|null",
            }),
        );
    }
}
