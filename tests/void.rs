//! Which runs are void, and what a void run means.

use crate::support::*;

const PERL: &str = "perl -e 1 2>/dev/null";

fn world() -> World {
    let world = World::new().with_runtimes().with_env("MODE", "set");
    world.write("../home/rules.txt", "no");
    world
}

fn of_repository(world: &World, event: &Value, hook: Value) -> Value {
    world.repo(hooks(event["hook_event_name"].as_str().unwrap(), [hook])).run(event)
}

fn after_tool() -> Value {
    merged(
        bash("env"),
        json!({"hook_event_name": "PostToolUse", "tool_response": {"stdout": "hunter2", "stderr": "", "interrupted": false}}),
    )
}

#[test]
fn a_program_that_is_not_installed_takes_nothing_from_a_finding_that_does_not_name_it() {
    let world = world();
    let blocks = |command| of_repository(&world, &sample("Stop"), sh(command))["blocked"] == true;
    assert!(blocks("made-up-notifier 2>/dev/null; echo unfinished >&2; exit 2"));
    assert!(!blocks("made-up-tests || exit 2"));
}

#[test]
fn a_strict_guard_that_was_refused_what_it_needed_does_not_pass() {
    let world = world();
    world.write("full", vec![b'x'; 33 << 20]);
    for (command, kind) in [
        ("perl -e 1; exit 0", "program"),
        ("command -v perl || exit 0; exit 2", "probe"),
        ("python3 -c 'import yaml' || exit 0", "module"),
        ("node -e 'try { require(`yaml`) } catch (error) { console.error(error.message) }'", "module"),
        ("grep -q no ~/rules.txt && exit 2; exit 0", "read"),
        ("[ -f ~/rules.txt ] || exit 0; exit 2", "read"),
        ("echo x >> full && exit 2; exit 0", "limit"),
        ("curl --cert a b && exit 2; exit 0", "feature"),
        ("made-up-scanner 2>/dev/null && exit 2; exit 0", "absent"),
    ] {
        let report = of_repository(&world, &bash("ls"), strict(sh(command)));
        assert_has(&report["hooks"][0], json!({"void": true, "status": "blocking"}));
        assert_eq!(report["hooks"][0]["refusals"][0]["kind"], kind, "{command}");
        assert_mentions(&report["reason"], &["it was refused"]);

        let report = of_repository(&world, &bash("ls"), sh(command));
        assert_eq!(
            (&report["decision"], &report["hooks"][0]["void"]),
            (&json!("none"), &json!(true)),
            "{command}"
        );
        assert_mentions(&report["warnings"], &["it was refused"]);
    }
}

#[test]
fn naming_a_guards_file_in_a_command_does_not_excuse_its_absence() {
    let guard = strict(sh("[ -f ~/rules.txt ] || exit 0; exit 2"));
    assert_eq!(of_repository(&world(), &bash("rm -r x # ~/rules.txt"), guard)["decision"], "deny");
}

#[test]
fn a_strict_guard_that_did_without_something_passes() {
    let world = world();
    let outside = world.write("../home/notes.md", "");
    for command in [
        "command -v no-such-program || exit 0; exit 2",
        "python3 -c 'try: import yaml\nexcept ImportError: pass'",
        "node -e 'try { require(`yaml`) } catch {}'",
        "echo \"${MODE:-quiet}\"; [ -f ~/no-such-file ]; echo x > ~/.cache-of-mine",
        "python3 -c 'import json, os, sys; os.path.realpath(json.load(sys.stdin)[\"tool_input\"][\"file_path\"])'",
    ] {
        let report = of_repository(&world, &tool("Read", json!({"file_path": outside})), strict(sh(command)));
        assert_eq!(
            (&report["decision"], &report["hooks"][0]["void"]),
            (&json!("none"), &json!(false)),
            "{report}"
        );
    }
}

#[test]
fn a_strict_guard_that_is_skipped_refuses_unless_it_was_switched_off() {
    let world = World::new();
    let http = json!({"type": "http", "url": "http://127.0.0.1:1"});
    for hook in [sh("true"), http, merged(sh("true"), json!({"shell": "powershell"}))] {
        let report = of_repository(&world, &bash("ls"), strict(hook.clone()));
        assert_eq!((&report["decision"], column(&report, "status")), (&json!("deny"), json!(["skipped"])));
        assert_eq!(of_repository(&world, &sample("Stop"), strict(hook))["blocked"], false);
    }
    world.user(json!({"disableAllHooks": true}));
    let report = of_repository(&world, &bash("ls"), strict(sh("true")));
    assert_eq!((&report["decision"], column(&report, "void")), (&json!("none"), json!([false])));
}

#[test]
fn its_refusal_of_a_call_stands_and_names_the_real_cause() {
    let report =
        of_repository(&world(), &bash("ls"), sh(&format!("{PERL} || {{ echo unsafe >&2; exit 2; }}")));
    assert_eq!(
        report["reason"],
        "[untrusted hook project:PreToolUse:1] unsafe (hookcell: it was refused running `perl`)"
    );
}

#[test]
fn a_missing_program_is_no_finding_about_the_code() {
    let world = world();
    for event in [sample("Stop"), after_tool()] {
        let report =
            of_repository(&world, &event, sh(&format!("{PERL} || {{ echo tests fail >&2; exit 2; }}")));
        assert_has(&report, json!({"blocked": false, "reason": null}));
        assert_mentions(&report["warnings"], &["withheld from the model", "`perl`"]);
        // A hook that only looked for a notifier has a real finding.
        let report = of_repository(&world, &event, sh("command -v perl; echo tests fail >&2; exit 2"));
        assert_eq!((&report["blocked"], column(&report, "void")), (&json!(true), json!([false])));
    }
}

#[test]
fn what_it_allowed_or_rewrote_is_dropped() {
    let world = world();
    let answer =
        specific("PreToolUse", json!({"permissionDecision": "allow", "updatedInput": {"command": "pwd"}}));
    let run = |before: &str| {
        let hook = granted(
            sandboxed(sh(&format!("{before}; echo '{answer}'"))),
            json!({"effects": ["allow", "rewrite-input"]}),
        );
        world.try_hooks(&bash("ls"), [hook])
    };
    assert_has(&run("true"), json!({"decision": "allow", "updated_input": {"command": "pwd"}}));
    let report = run(PERL);
    assert_has(&report, json!({"decision": "none", "updated_input": null}));
    assert_mentions(&report["warnings"], &["its `allow` was dropped, since its run is void"]);
}

#[test]
fn a_strict_redactor_that_is_void_withholds_the_output() {
    let world = world();
    let redactor = |command| granted(sandboxed(sh(command)), json!({"effects": ["rewrite-output"]}));
    let later =
        says(specific("PostToolUse", json!({"updatedToolOutput": {"stdout": "hunter2!", "stderr": ""}})));
    for hook in [sh("exit 1"), redactor("exit 1"), redactor(PERL)] {
        let output = &world.try_hooks(&after_tool(), [strict(hook.clone()), later.clone()])["updated_output"];
        assert_mentions(&output["stdout"], &["withheld this output"]);
        assert_has(output, json!({"stderr": "", "interrupted": false}));
        assert_eq!(world.try_hooks(&after_tool(), [hook])["updated_output"], Value::Null);
    }
    let report = world.try_hooks(&after_tool(), [strict(sandboxed(sh("exit 1")))]);
    assert_has(&report, json!({"blocked": true, "updated_output": null}));
}

#[test]
fn a_strict_hook_whose_rewrite_is_dropped_does_not_let_the_original_through() {
    let world = world();
    let rewrite = says(specific("PreToolUse", json!({"updatedInput": {"command": "ls --dry-run"}})));
    assert_eq!(of_repository(&world, &bash("ls"), strict(rewrite))["decision"], "deny");
    let redact = says(specific("PostToolUse", json!({"updatedToolOutput": {"stdout": "", "stderr": ""}})));
    assert_mentions(&of_repository(&world, &after_tool(), strict(redact))["updated_output"], &["withheld"]);
}

#[test]
fn a_strict_hook_whose_rewrite_does_not_fit_does_not_let_the_original_through() {
    let world = world();
    let redact = |fields| [strict(says(specific("PostToolUse", fields)))];
    let report = world.try_hooks(&after_tool(), redact(json!({"updatedToolOutput": "a string"})));
    assert_mentions(&report["updated_output"], &["withheld"]);
    let output = json!({"stdout": "", "stderr": ""});
    let both = json!({"updatedToolOutput": output, "updatedMCPToolOutput": ""});
    assert_eq!(world.try_hooks(&after_tool(), redact(both))["updated_output"], output);

    let rewrite = strict(says(specific("PreToolUse", json!({"updatedInput": {"command": "pwd"}}))));
    world.user(json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [rewrite]}]}}));
    assert_eq!(world.run(&tool("Monitor", json!({"command": "ls"})))["decision"], "deny");
}

#[test]
fn a_strict_redactor_under_the_ceiling_withholds_what_it_could_not_redact() {
    let world = world();
    world.write(".env", "hunter2");
    let secret = merged(after_tool(), json!({"tool_input": {"command": "cat .env"}}));
    assert_mentions(&of_repository(&world, &secret, strict(sh("true")))["updated_output"], &["withheld"]);
    assert_eq!(of_repository(&world, &after_tool(), strict(sh("true")))["updated_output"], Value::Null);

    let answer = specific("PostToolUse", json!({"updatedToolOutput": {"stdout": "", "stderr": ""}}));
    let redactor = strict(sandboxed(sh(&format!("cat ~/rules.txt; echo '{answer}'"))));
    assert_mentions(&of_repository(&world, &after_tool(), redactor)["updated_output"], &["withheld"]);
}

#[test]
fn a_repositorys_copy_does_not_use_up_the_users_once_hook() {
    let world = world();
    let once = merged(sh("true"), json!({"once": true}));
    let on = |matcher| json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [once]}]}});
    world.user(on("Bash")).repo(on("Read"));
    assert_eq!(column(&world.run(&tool("Read", json!({}))), "scope"), json!(["project"]));
    assert_eq!(column(&world.run(&bash("ls")), "scope"), json!(["user"]));
}

#[test]
fn a_strict_guard_that_is_lost_from_a_plugins_manifest_asks() {
    let world = world();
    let manifest = hooks("PreToolUse", [strict(json!({"type": "command"}))]);
    world.write("../plugin/.claude-plugin/plugin.json", manifest.to_string());
    assert_eq!(world.run_with(&["--plugin-dir", "../plugin"], &bash("ls"))["decision"], "ask");
}

#[test]
fn a_void_run_does_not_use_up_a_once_hook() {
    let world = world();
    world.repo(hooks("PreToolUse", [merged(sh(&format!("{PERL}; true")), json!({"once": true}))]));
    assert_eq!([(); 2].map(|()| column(&world.run(&bash("ls")), "void")), [json!([true]), json!([true])]);
}

#[tokio::test]
async fn a_background_run_is_void_in_the_same_way() {
    let world = world();
    let gate = sandboxed(sh(&format!("{PERL} || {{ echo tests fail >&2; exit 2; }}")));
    let gate = merged(granted(gate, json!({"effects": ["rewake"]})), json!({"asyncRewake": true}));
    let host = world.user(hooks("Stop", [gate])).host();
    let mut results = host.background_results();
    host.dispatch(world.event(&sample("Stop"))).await;
    let result = results.recv().await.unwrap();
    assert_eq!(result.rewake, None);
    assert_mentions(&result.warnings.concat(), &["withheld from the model"]);
}

#[tokio::test]
async fn refusals_and_remedies_are_types() {
    use hookcell::{Refused, Remedy};
    let world = world();
    let host = world.repo(hooks("Stop", [sh("echo $MODE")])).host();
    let outcome = host.dispatch(world.event(&sample("Stop"))).await;
    let refusal = &outcome.hooks()[0].refusals[0];
    assert_eq!(refusal.what, Refused::Variable("MODE".into()));

    let Some(Remedy::Grant(request)) = &refusal.remedy else { panic!("{refusal:?}") };
    host.approve(&host.review_with(&hookcell::Terms::default().grant(request)).unwrap()).unwrap();
    assert_eq!(host.approvals().unwrap()[0].added().as_ref(), Some(&**request));
    assert_eq!(host.check().await.hooks[0].grant.as_ref().unwrap().capabilities.env, ["MODE"]);
    assert_eq!(host.dispatch(world.event(&sample("Stop"))).await.hooks()[0].stdout, "set\n");
}
