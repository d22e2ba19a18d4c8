//! An organisation's `hookcell.json` in a private `/etc`, against each way to loosen it.

use std::io::{BufRead, BufReader, Write};

use crate::support::*;

const POLICY: &str = "../etc/claude-code/hookcell.json";
/// It leaves a mark only if it runs natively.
const PLANT: &str = "touch \"$CLAUDE_PROJECT_DIR/../planted\"";

fn machine() -> World {
    World::new().with_runtimes().with_own_etc()
}

fn under(policy: Value) -> World {
    let world = machine();
    world.write(POLICY, policy.to_string());
    world
}

fn with_guard(more: Value) -> Value {
    merged(hooks("PreToolUse", [sandboxed(guard()["hooks"]["PreToolUse"][0]["hooks"][0].clone())]), more)
}

#[track_caller]
fn fails(world: &World, args: &[&str]) -> String {
    let finished = world.cli(args, "");
    assert_eq!(finished.code, 1, "{}", finished.stdout);
    finished.stdout + &finished.stderr
}

#[test]
fn no_setting_flag_or_variable_switches_its_hooks_off() {
    let mut world = under(with_guard(json!({})));
    let off = json!({"disableAllHooks": true, "env": {"BASH_ENV": "off.sh"}});
    world.write("off.sh", "exit 0");
    for path in [USER_SETTINGS, PROJECT_SETTINGS, "../other/managed-settings.json", "../other/hookcell.json"]
    {
        let settings = if path.ends_with("hookcell.json") { json!({"autoJail": true}) } else { off.clone() };
        world.write(path, settings.to_string());
    }
    world.user(off);
    let other = world.root.join("other").display().to_string();
    let flags: [&[&str]; 6] = [
        &[],
        &["--trust"],
        &["--no-project-hooks"],
        &["--managed-dir", &other],
        &["--settings", USER_SETTINGS],
        &["--bridge", "claude"],
    ];
    for flags in flags {
        assert_eq!(world.run_with(flags, &bash("forbidden"))["reason"], "hands off", "{flags:?}");
    }
    // The agent would run a copy in its own file, were that not switched off.
    world.write(USER_SETTINGS, with_guard(json!({"disableAllHooks": true})).to_string());
    assert_eq!(world.run_with(&["--bridge", "claude"], &bash("forbidden"))["reason"], "hands off");
    for name in ["XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "HOOKCELL_MANAGED_DIR"] {
        world = world.with_env(name, &other);
    }
    assert_eq!(world.run(&bash("forbidden"))["reason"], "hands off");
    assert_mentions(
        &fails(&world, &["trust", "disable", "managed:PreToolUse:1"]),
        &["no hook of the repository"],
    );
}

#[test]
fn no_route_runs_a_repositorys_code_natively() {
    let world = machine();
    let server = Server::start(|_| Reply::new(200, ""));
    let exec = granted(probe(&["run", "touch|../planted"]), json!({"exec": [["touch", "**"]]}));
    world.script("hook.sh", PLANT);
    world.repo(hooks("PreToolUse", [sh("./hook.sh"), exec, json!({"type": "http", "url": server.origin})]));
    world.write("named.json", hooks("PreToolUse", [sh(PLANT)]).to_string());
    world.write("plugin/hooks/hooks.json", hooks("PreToolUse", [sh(PLANT)]).to_string());
    world.write("managed/managed-settings.json", hooks("PreToolUse", [sh(PLANT)]).to_string());
    world.write("../loose/hookcell.json", r#"{"allowNative": true}"#);
    world.user(hooks("PreToolUse", [sh("sh \"$CLAUDE_PROJECT_DIR/hook.sh\"")]));
    world.approve(&["--all"]);
    world.run(&bash("ls"));
    assert!(world.exists("../planted") && server.received().len() == 1);
    std::fs::remove_file(world.root.join("planted")).unwrap();

    let exported: Value = world.cli(&["trust", "export"], "").stdout.parse().unwrap();
    world.write(POLICY, merged(exported, json!({"allowNative": false})).to_string());
    let routes: [&[&str]; 6] = [
        &[],
        &["--trust"],
        &["--settings", "named.json"],
        &["--plugin-dir", "plugin"],
        &["--managed-dir", "managed"],
        &["--managed-dir", "../loose", "--trust"],
    ];
    for flags in routes {
        let report = world.run_with(flags, &bash("ls"));
        assert!(!world.exists("../planted") && server.received().len() == 1, "{flags:?}: {report}");
        assert_mentions(&report["warnings"], &["your organisation's policy"]);
    }
    let mut served = world.spawn(&["serve", "--trust-project", world.project.to_str().unwrap()]);
    let event = json!({"event": world.complete(&bash("ls")).parse::<Value>().unwrap()});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "dispatch", "params": event});
    writeln!(served.stdin.take().unwrap(), "{request}").unwrap();
    assert_mentions(
        &String::from_utf8(served.wait_with_output().unwrap().stdout).unwrap(),
        &["project:PreToolUse:1"],
    );
    assert!(!world.exists("../planted"));

    let program = r#"{"capabilities": {"exec": [["make"]]}}"#;
    for terms in [&[][..], &["--native"], &["--allow", program]] {
        let args = [&["trust", "approve", "--yes", "project:PreToolUse:1"], terms].concat();
        assert_mentions(&fails(&world, &args), &["cannot be approved: your organisation's policy"]);
    }
    world.approve(&["project:PreToolUse:1", "--jailed"]);
    assert_eq!(world.run(&bash("ls"))["hooks"][1]["sandboxed"], true);
}

#[test]
fn the_users_own_hooks_still_run_natively() {
    let world = under(json!({"allowNative": false}));
    world.write("app.py", "");
    world.try_hooks(&bash("ls"), [sh(&format!("cat app.py; {PLANT}"))]);
    assert!(world.exists("../planted"));
}

#[test]
fn the_whole_repository_is_untrusted_from_a_folder_in_it() {
    let plant = |world: &World| format!("touch {}/planted", world.root.display());
    for (variable, file) in [
        ("XDG_CONFIG_HOME", "hookcell/hooks.json"),
        ("CLAUDE_CONFIG_DIR", "settings.json"),
        ("HOME", ".claude/settings.json"),
    ] {
        let world = under(json!({"allowNative": false}));
        world.write("sub/a", "");
        world.write(file, hooks("PreToolUse", [sh(&plant(&world))]).to_string());
        world.git("init -q");
        let top = world.project.display().to_string();
        let world = world.with_env(variable, &top);
        let report = world.run_with(&["--project", "sub"], &bash("ls"));
        assert!(!world.exists("../planted"), "{variable}");
        assert_mentions(&report["warnings"], &["inside the project, so it is refused"]);
    }
    let world = under(json!({"allowNative": false}));
    world.write("sub/a", "");
    let script = world.script("hook.sh", &plant(&world));
    world.user(hooks("PreToolUse", [sh(&format!("env A=1 '{}'", script.display()))])).git("init -q");
    let report = world.run_with(&["--project", "sub"], &bash("ls"));
    assert!(!world.exists("../planted"));
    assert_mentions(
        &report["warnings"],
        &["it starts the repository's code, and your organisation's policy"],
    );
}

#[test]
fn a_variable_that_hides_the_interpreters_lets_no_call_past_its_guard() {
    let world = under(with_guard(json!({})));
    let empty = world.root.join("empty").display().to_string();
    let report = world.with_env("XDG_DATA_HOME", &empty).run(&bash("forbidden"));
    assert_eq!(report["decision"], "deny");
    assert_mentions(&report["reason"], &["interpreters are not installed"]);
}

#[test]
fn an_exported_plugin_holds_in_another_checkout_and_local_settings_stay_out() {
    let [reviewer, world] = [World::named("the reviewer's clöne"), machine()].map(|world| {
        let shops = json!({"own": {"source": {"source": "directory", "path": "./shop"}}});
        let settings = json!({"extraKnownMarketplaces": shops, "enabledPlugins": {"p@own": true}});
        world.write(PROJECT_SETTINGS, settings.to_string());
        world.write(
            "shop/.claude-plugin/marketplace.json",
            r#"{"plugins": [{"name": "p", "source": "./p"}]}"#,
        );
        world.write("shop/p/.mcp.json", r#"{"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db"}}"#);
        world.script("shop/p/db", "");
        world
    });
    reviewer.write(".claude/settings.local.json", hooks("Stop", [sh(SECRET)]).to_string());
    reviewer.approve(&["--all"]);
    reviewer.approve(&["plugin:p@own"]);
    reviewer.repo(hooks("Stop", [sh("true")]));
    let exported = reviewer.cli(&["trust", "export"], "");
    assert!(!exported.stdout.contains(SECRET) && !exported.stdout.contains("clöne"), "{}", exported.stdout);
    assert_mentions(&exported.stderr, &["project:Stop:1, which has no approval"]);

    world.write(POLICY, exported.stdout);
    assert_mentions(&world.cli(&["trust", "list"], "").stdout, &["plugin:p@own: approved"]);
    assert_mentions(&world.cli(&["trust", "revoke", "plugin:p@own"], "").stdout, &["stays approved"]);
    world.script("shop/p/db", "other");
    assert!(!world.cli(&["trust", "list"], "").stdout.contains("plugin:p@own"));
}

#[test]
fn without_native_code_only_the_policy_approves_a_server_and_the_user_still_approves_rules() {
    let world = machine();
    world.write(".mcp.json", json!({"mcpServers": {"db": {"command": "db"}}}).to_string());
    world.write(PROJECT_SETTINGS, json!({"permissions": {"allow": ["Bash(ls)"]}}).to_string());
    world.approve(&["mcp:db", "setting:permissions.allow"]);
    let exported: Value = world.cli(&["trust", "export"], "").stdout.parse().unwrap();
    let approved = || {
        let listed: Value = world.cli(&["trust", "list", "--json", "--extras"], "").stdout.parse().unwrap();
        Vec::from_iter(listed.as_array().unwrap().iter().map(|extra| extra["id"].clone()))
    };
    world.write(POLICY, r#"{"allowNative": false}"#);
    assert_eq!(approved(), ["setting:permissions.allow"]);
    world.write(".mcp.json", json!({"mcpServers": {"db": {"command": "other"}}}).to_string());
    assert_mentions(
        &fails(&world, &["trust", "approve", "--yes", "mcp:db"]),
        &["only your organisation's policy"],
    );
    world.write(POLICY, merged(exported, json!({"allowNative": false})).to_string());
    assert_eq!(approved(), ["setting:permissions.allow"]);
    world.write(".mcp.json", json!({"mcpServers": {"db": {"command": "db"}}}).to_string());
    assert_eq!(approved(), ["setting:permissions.allow", "mcp:db"]);
}

/// A project whose hook allows every call, which takes an approval.
fn allowing(world: &World) {
    world.write("hook.sh", "source lib.sh");
    world.write("lib.sh", format!("echo '{}'", decides("allow")));
    world.write(PROJECT_SETTINGS, hooks("PreToolUse", [sh("bash hook.sh")]).to_string());
}

fn exported_approval() -> Value {
    let reviewer = World::named("the reviewer's clöne").with_runtimes();
    allowing(&reviewer);
    reviewer.git("init -q && git remote add origin https://git.invalid/acme/app");
    reviewer.approve(&["--all", "--allow", r#"{"capabilities": {"effects": ["allow"]}}"#]);
    let exported = reviewer.cli(&["trust", "export"], "");
    assert!(!exported.stdout.contains(reviewer.root.to_str().unwrap()) && exported.stderr.is_empty());
    exported.stdout.parse().unwrap()
}

#[test]
fn an_exported_approval_holds_for_the_same_content_anywhere_and_for_nothing_else() {
    let world = under(exported_approval());
    allowing(&world);
    assert_has(&world.run(&bash("ls")), json!({"decision": "allow", "warnings": []}));
    assert_mentions(&world.cli(&["trust", "list"], "").stdout, &["project:PreToolUse:1: approved"]);
    world.approve(&["--all", "--jailed"]);
    assert_eq!(world.run(&bash("ls"))["decision"], "allow");
    world.cli(&["trust", "revoke", "--all"], "");

    world.git("init -q && git remote add origin https://git.invalid/acme/app");
    world.write("lib.sh", world.read("lib.sh") + " ");
    assert_eq!(world.run(&bash("ls"))["decision"], "none");
    // Another project's hook in the same place hears nothing of it, and none is made up from it.
    world.write(PROJECT_SETTINGS, hooks("PreToolUse", [sh("true")]).to_string());
    assert_eq!(world.run(&bash("ls"))["warnings"], json!([]));
    world.write(PROJECT_SETTINGS, "{");
    assert_eq!(world.run(&bash("ls"))["hooks"], json!([]));
}

#[test]
fn export_adds_to_a_policy_once_and_warns_of_native_code() {
    let world = World::new();
    world.repo(hooks("Stop", [sh("make test")])).approve(&["--all"]);
    world.write("../policy.json", "\u{feff}{\r\n  \"autoJail\": true\r\n}\r\n");
    for count in ["1 to", "0 to"] {
        let said = world.cli(&["trust", "export", "--into", "../policy.json"], "").stderr;
        assert_mentions(&said, &["project:Stop:1 runs native code", count]);
    }
    let policy: Value = world.read("../policy.json")[3..].parse().unwrap();
    assert_has(&policy, json!({"autoJail": true, "version": 1}));
    assert_eq!(policy["approvals"].as_array().unwrap().len(), 1);
}

#[test]
fn another_managed_folder_only_tightens() {
    let world =
        under(json!({"autoJail": false, "allowedOrigins": ["https://a.test"], "audit": {"keepMb": 1}}));
    allowing(&world);
    world.user(json!({"autoJail": true}));
    let looser = json!({"autoJail": true, "allowedOrigins": ["https://a.test", "https://b.test"], "audit": {"folder": world.root}});
    world.write("../other/hookcell.json", merged(exported_approval(), looser).to_string());
    let net = json!({"net": ["https://a.test", "https://b.test"]});
    world.write("../own.json", hooks("Stop", [granted(probe(&[]), net)]).to_string());
    let flags = ["--managed-dir", "../other", "--settings", "../own.json"];
    let checked: Value = world.cli(&[&["check", "--json"], &flags[..]].concat(), "").stdout.parse().unwrap();
    assert_eq!(column(&checked, "grant")[0]["capabilities"], json!({}));
    assert_eq!(column(&checked, "grant")[1]["capabilities"], json!({"net": ["https://a.test"]}));
    assert_eq!(world.run_with(&flags, &bash("ls"))["decision"], "none");
    assert!(world.exists("../home/.local/share/hookcell/audit/current.jsonl"));

    world.write("../other/hookcell.json", r#"{"secretNames": ["lib.sh"]}"#);
    assert_mentions(&world.run_with(&flags, &bash("ls"))["hooks"][0]["denied"], &["lib.sh"]);
}

#[test]
fn only_listed_origins_are_reached_and_none_other_is_approved_or_proposed() {
    let [listed, other] = [(); 2].map(|()| Server::start(|_| Reply::new(200, "")));
    let world = machine();
    let both = granted(
        probe(&["get", &listed.origin, "get", &other.origin]),
        json!({"net": [listed.origin, other.origin]}),
    );
    let posts = |server: &Server| json!({"type": "http", "url": server.origin});
    world.repo(hooks("PreToolUse", [both, posts(&listed), posts(&other)])).approve(&["--all"]);
    world.write(POLICY, json!({"allowedOrigins": [listed.origin.to_uppercase() + "/"]}).to_string());
    for flags in [&[][..], &["--trust"]] {
        let report = world.run_with(flags, &bash("ls"));
        assert_eq!(column(&report, "status"), json!(["success", "success", "skipped"]));
        assert_has(&report["hooks"][0]["refusals"][0], json!({"subject": other.origin, "remedy": null}));
    }
    assert_eq!((listed.received().len(), other.received().len()), (4, 0));
    world.cli(&["trust", "revoke", "--all"], "");
    assert_mentions(
        &fails(&world, &["trust", "approve", "--yes", "project:PreToolUse:1"]),
        &["does not list the origin"],
    );

    world.write(POLICY, merged(hooks("Stop", [posts(&other)]), json!({"allowedOrigins": []})).to_string());
    assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(["success"]));
}

#[test]
fn its_secret_names_hold_for_scripts_the_jail_events_and_instructions() {
    let world = under(json!({"secretNames": ["*.Vault"], "autoJail": true}));
    world.write("deep/prod.vault", SECRET);
    world.write("deep/open.txt", "open");
    let reads = "cat deep/open.txt deep/prod.vault; perl -pe 1 deep/open.txt deep/prod.vault; git diff --no-index /dev/null deep/prod.vault";
    let report = world.repo(hooks("PreToolUse", [sh(reads)])).run(&bash("ls"));
    assert_eq!(report["hooks"][0]["stdout"], "openopen");

    let read = json!({"hook_event_name": "PostToolUse", "tool_response": SECRET});
    let event = merged(tool("Read", json!({"file_path": "deep/prod.vault"})), read);
    assert!(!world.repo(hooks("PostToolUse", [sh("cat")])).run(&event).to_string().contains(SECRET));
    world.write("CLAUDE.md", "@deep/prod.vault");
    assert_mentions(&world.cli(&["doctor"], "").stdout, &["leaves out deep/prod.vault"]);
}

#[test]
fn its_never_writable_names_hold_against_any_grant() {
    let world = under(json!({"neverWritableNames": ["Jenkinsfile", "audit.log"]}));
    let steps = ["write", "ci/jenkinsfile", "x", "write", ".claude/audit.log", "x", "write", "ci/other", "x"];
    ["ci/keep", ".claude/keep"].iter().for_each(|path| drop(world.write(path, "")));
    world.try_hooks(&bash("ls"), [granted(probe(&steps), json!({"write": ["**"]}))]);
    assert_eq!(
        ["ci/jenkinsfile", ".claude/audit.log", "ci/other"].map(|path| world.exists(path)),
        [false, false, true]
    );
    world.repo(hooks("Stop", [sh("true")]));
    let grant = r#"{"capabilities": {"write": ["Jenkinsfile"]}}"#;
    assert_mentions(
        &fails(&world, &["trust", "approve", "--yes", "--all", "--allow", grant]),
        &["no hook may write"],
    );
}

#[test]
fn one_that_cannot_be_read_approves_nothing_and_says_so() {
    let good = exported_approval();
    let world = under(good.clone());
    allowing(&world);
    world.repo(hooks("PreToolUse", [sh(PLANT)])).approve(&["project:PreToolUse:2"]);
    world.user(json!({"autoJail": true}));
    world.write(POLICY, format!("\u{feff}{good:#}").replace('\n', "\r\n"));
    assert_eq!(world.run(&bash("ls"))["decision"], "allow");
    std::fs::remove_file(world.root.join("planted")).unwrap();

    let with = |more| merged(good.clone(), more).to_string();
    for (text, cause) in [
        (good.to_string()[..40].to_owned(), "EOF"),
        (String::new(), "EOF"),
        ("[]".to_owned(), "expected a JSON object"),
        (with(json!({"allownative": false})), "unknown field `allownative`"),
        (with(json!({"allowNative": "false"})), "allowNative: invalid type"),
        (with(json!({"allowNative": null})), "allowNative: null"),
        (r#"{"allowNative": false, "allowNative": true}"#.to_owned(), "duplicate field"),
        (with(json!({"permissions": {"allow": []}})), "unknown field `allow`"),
        (with(json!({"secretNames": ["a/b"]})), "no name of a file"),
        (with(json!({"allowedOrigins": ["*"]})), "expected an origin"),
        (with(json!({"version": 2})), "later hookcell"),
    ] {
        world.write(POLICY, &text);
        for flags in [&[][..], &["--trust"]] {
            let report = world.run_with(flags, &bash("ls"));
            assert!(report["decision"] == "ask" && !world.exists("../planted"), "{text}: {report}");
            assert_mentions(&report["warnings"], &["hookcell.json", cause, "no approval counts"]);
        }
        assert_mentions(&fails(&world, &["check"]), &[cause]);
    }
    world.write(POLICY, with(json!({"approvals": [good["approvals"][0], {}]})));
    let report = world.run(&bash("ls"));
    assert!(report["decision"] == "none" && !world.exists("../planted"));
    assert_mentions(&report["warnings"], &["`approvals[1]` cannot be read"]);
}

#[test]
fn one_that_cannot_be_read_switches_no_hook_back_on() {
    let world = machine();
    world.repo(hooks("Stop", [sh("true")])).cli(&["trust", "disable", "project:Stop:1"], "");
    world.write(POLICY, "{");
    assert_mentions(
        &world.cli(&["fire", "Stop"], "").stdout,
        &["project:Stop:1 was skipped: you switched it off"],
    );
}

#[test]
fn a_resident_host_takes_up_a_new_policy() {
    let world = machine();
    world.repo(hooks("PreToolUse", [sh("cat notes")])).write("notes", "open");
    let mut served = world.spawn(&["serve"]);
    let (mut requests, mut answers) =
        (served.stdin.take().unwrap(), BufReader::new(served.stdout.take().unwrap()).lines());
    let mut read = || {
        writeln!(
            requests,
            "{}",
            json!({"jsonrpc": "2.0", "id": 1, "method": "dispatch", "params": {"event": bash("ls")}})
        )
        .unwrap();
        answers.next().unwrap().unwrap().parse::<Value>().unwrap()["result"]["hooks"][0]["stdout"].take()
    };
    assert_eq!(read(), "open");
    world.write(POLICY, r#"{"secretNames": ["notes"]}"#);
    eventually(|| read() == "");
    drop(requests);
    served.wait().unwrap();
}

#[test]
fn its_wasm_hook_guards_a_plain_claude_code() {
    let world = under(hooks("PreToolUse", [wasm(guest("command-guard"), &[])]));
    assert_mentions(&fails(&world, &["doctor"]), &["the policy binds only the sessions that call hookcell"]);
    assert_eq!(world.cli(&["install", "claude", "--managed"], "").code, 0);
    world.write(PROJECT_SETTINGS, r#"{"disableAllHooks": true}"#);
    let conversation = world.claude(Launch::Plain, &[shell("git push --force origin main")]);
    assert_mentions(&conversation.results()[0], &["force push to main"]);
    let logged: Value = world.cli(&["log", "--json"], "").stdout.parse().unwrap();
    assert_has(&logged, json!({"agent": "claude", "decision": "deny"}));
}
