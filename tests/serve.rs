//! The resident host, over stdio and over HTTP.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Stdio};

use crate::support::*;

struct Served {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Served {
    fn start(world: &World, args: &[&str]) -> Self {
        let mut child = world.spawn(&[&["serve"], args].concat());
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn send(&mut self, line: impl std::fmt::Display) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn next(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(request(0, method, params));
        self.next()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

fn request(id: usize, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn guarded() -> World {
    let world = World::new();
    world.user(hooks("PreToolUse", [wasm(guest("command-guard"), &[])]));
    world
}

const PUSH: &str = "git push --force origin main";

#[test]
fn an_answer_is_that_of_one_hook_and_has_what_the_rules_say() {
    let world = World::new();
    let guard =
        json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [wasm(guest("command-guard"), &[])]}]}});
    world
        .user(guard)
        .write("../home/.claude/settings.json", json!({"permissions": {"deny": ["WebFetch"]}}).to_string());
    let mut served = Served::start(&world, &[]);
    let mut answer = |event| served.call("answer", json!({"event": event}))["result"].take();
    assert_eq!(answer(bash("ls")), json!({}));
    for event in [bash(PUSH), tool("WebFetch", json!({"url": "http://a"}))] {
        assert_eq!(answer(event)["hookSpecificOutput"]["permissionDecision"], "deny");
    }
}

#[test]
fn a_client_approves_only_with_leave_and_only_what_it_was_shown() {
    let world = World::new();
    world.write("a.sh", "true");
    world.repo(hooks("Stop", [sh("bash a.sh")]));
    let (mut plain, mut served) = (Served::start(&world, &[]), Served::start(&world, &["--approvals"]));
    let terms = json!({"jailed": true});
    let tickets = json!([plain.call("review", json!({"terms": terms}))["result"][0]["ticket"]]);
    let params = json!({"terms": terms, "tickets": tickets});
    assert_eq!(plain.call("approve", params.clone())["error"]["code"], -32601);
    assert_eq!(served.call("approve", json!({"tickets": tickets}))["error"]["code"], -32602);
    world.write("a.sh", "changed");
    assert_eq!(served.call("approve", params.clone())["error"]["code"], -32602);
    assert_eq!(world.cli(&["trust", "list", "--json"], "").stdout.trim(), "[]");
    world.write("a.sh", "true");
    assert_eq!(served.call("approve", params)["result"], 1);
    assert_mentions(&world.cli(&["trust", "list"], "").stdout, &["It runs in the sandbox"]);
}

#[test]
fn every_one_of_many_pipelined_calls_gets_its_own_answer() {
    let world = guarded();
    let calls = (0..600)
        .map(|id| request(id, "dispatch", json!({"event": bash(if id % 3 == 0 { PUSH } else { "ls" })})));
    let mut served = Served::start(&world, &[]);
    let (mut stdin, text) =
        (served.child.stdin.take().unwrap(), calls.map(|call| format!("{call}\r\n")).collect::<String>());
    std::thread::spawn(move || stdin.write_all(text.as_bytes()));
    let answers: Vec<Value> =
        served.lines.by_ref().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    let blocked: std::collections::BTreeMap<_, _> = answers
        .iter()
        .map(|answer| (answer["id"].as_u64().unwrap(), answer["result"]["blocked"] == true))
        .collect();
    assert_eq!(blocked, (0..600).map(|id| (id, id % 3 == 0)).collect());
    assert!(served.child.wait().unwrap().success());
}

#[test]
fn progress_cancellation_and_background_results() {
    let world = World::new();
    let slow = merged(sh("echo $$ >pid; exec sleep 60"), json!({"statusMessage": "thinking"}));
    let later = merged(says(json!({"systemMessage": "done"})), json!({"async": true}));
    world.user(json!({"hooks": {"PreToolUse": [{"hooks": [slow]}], "Stop": [{"hooks": [later]}]}}));
    let mut served = Served::start(&world, &[]);
    served.send(request(1, "dispatch", json!({"event": bash("ls"), "progress": true})));
    assert_eq!(
        served.next()["params"],
        json!({"id": 1, "started": {"id": "user:PreToolUse:1", "status_message": "thinking"}})
    );
    eventually(|| world.read("pid").ends_with('\n'));
    served.send(json!({"jsonrpc": "2.0", "method": "cancel", "params": {"id": 1}}));
    assert_eq!(served.next()["error"]["code"], -32800);
    eventually(|| !is_running(&world.read("pid")));

    served.send(request(2, "dispatch", json!({"event": {"hook_event_name": "Stop", "session_id": "s"}})));
    let background =
        [served.next(), served.next()].into_iter().find(|message| message["method"] == "background").unwrap();
    assert_has(
        &background["params"],
        json!({"project": world.project, "session_id": "s", "system_messages": ["done"]}),
    );
}

#[test]
fn bad_messages_get_errors_and_the_host_goes_on() {
    let world = World::new();
    let mut served = Served::start(&world, &[]);
    let huge = format!("\"{}\"", "x".repeat(66 << 20));
    for (line, code) in [
        ("{", -32700),
        ("[]", -32600),
        (r#"["2.0", 1, "health", null]"#, -32600),
        (r#"{"id": 1, "method": "health"}"#, -32600),
        (&huge, -32600),
    ] {
        served.send(line);
        assert_eq!(served.next()["error"]["code"], code);
    }
    assert_eq!(served.call("fly", json!({}))["error"]["code"], -32601);
    for params in [json!({}), json!({"event": {}}), json!({"event": bash("ls"), "project": "/nonexistent"})] {
        assert_eq!(served.call("dispatch", params)["error"]["code"], -32602);
    }
    assert_eq!(served.call("health", json!({}))["result"]["status"], "ok");
}

#[test]
fn only_the_command_line_trusts_a_project_and_each_reloads_live() {
    let world = World::new();
    let native = |text: &str| hooks("PreToolUse", [sh(&format!("echo {text}"))]).to_string();
    let [trusted, other] = ["trusted", "other"].map(|name| {
        world.write(format!("../{name}/.claude/settings.json"), native(name));
        world.root.join(name)
    });
    let mut served = Served::start(&world, &["--trust-project", trusted.to_str().unwrap()]);
    let mut hook = |project: &std::path::Path| {
        served.call("dispatch", json!({"event": bash("ls"), "project": project}))["result"]["hooks"][0].take()
    };
    assert_eq!(
        (hook(&trusted)["stdout"].take(), hook(&other)["status"].take()),
        (json!("trusted\n"), json!("skipped"))
    );
    world.write("../trusted/.claude/settings.json", native("edited"));
    eventually(|| hook(&trusted)["stdout"] == "edited\n");
    let refused = served.call("dispatch", json!({"event": bash("ls"), "project": other, "trust": true}));
    assert_mentions(&refused["error"]["message"], &["unknown field `trust`"]);
}

#[test]
fn a_session_keeps_the_project_that_it_began_in() {
    let world = World::new();
    world.write(".claude/settings.json", r#"{"permissions": {"deny": ["Bash"]}}"#);
    world.write("sub/file", "");
    let call = |session, cwd: &str| {
        merged(bash("ls"), json!({"session_id": session, "cwd": world.project.join(cwd)}))
    };
    let calls = [call("a", "."), call("a", "sub"), call("b", "sub")]
        .map(|event| format!("{}\n", request(0, "dispatch", json!({"event": event}))));
    let mut child = std::process::Command::new(HOOKCELL);
    child.arg("serve").env_clear().envs(&world.env).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = child.spawn().unwrap();
    let mut served = Served { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child };
    let blocked = calls.map(|call| {
        served.send(call);
        served.next()["result"]["blocked"] == true
    });
    assert_eq!(blocked, [true, true, false]);
}

#[test]
fn more_projects_than_are_kept_share_one_sandbox() {
    let world = guarded();
    let mut served = Served::start(&world, &[]);
    for number in (0..140).chain([0]) {
        let project = world.write(format!("{number}/file"), "").with_file_name("");
        assert_eq!(
            served.call("dispatch", json!({"event": bash(PUSH), "project": project}))["result"]["blocked"],
            true
        );
    }
}

/// The status and the body of one request.
fn http(ready: &Value, head: &str, body: &str) -> (u16, String) {
    let address = ready["url"].as_str().unwrap().trim_start_matches("http://");
    let mut stream = TcpStream::connect(address).unwrap();
    let (line, headers) = head.split_once('\n').unwrap_or((head, ""));
    let unless = |name: &str, value: &str| {
        if headers.contains(name) { String::new() } else { format!("{name}: {value}\n") }
    };
    let defaults = unless("Host", address) + &unless("Content-Length", &body.len().to_string());
    let head = format!("{line} HTTP/1.1\nConnection: close\n{defaults}{headers}")
        .replace("TOKEN", ready["token"].as_str().unwrap_or_default());
    stream.write_all((head.trim_end().replace('\n', "\r\n") + "\r\n\r\n" + body).as_bytes()).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
}

const AUTHORIZED: &str = "POST /hook\nAuthorization: Bearer TOKEN";

#[test]
fn http_answers_as_an_http_hook_does() {
    let world = guarded();
    let mut served = Served::start(&world, &["--http"]);
    let ready = served.next();
    let hook = json!({"type": "http", "url": format!("{}/hook", ready["url"].as_str().unwrap()), "headers": {"Authorization": format!("Bearer {}", ready["token"].as_str().unwrap())}});
    let client = World::new();
    assert_has(
        &client.try_hooks(&bash(PUSH), [hook]),
        json!({"decision": "deny", "reason": "force push to main"}),
    );
    assert_eq!(http(&ready, AUTHORIZED, &bash("ls").to_string()), (200, "{}".into()));
    assert_mentions(
        &http(&ready, &AUTHORIZED.replace("hook", "dispatch"), &bash(PUSH).to_string()).1,
        &[r#""blocked":true"#],
    );
    assert_eq!(http(&ready, "GET /health", "").0, 200);
}

#[test]
fn http_refuses_strangers_browsers_and_too_much() {
    let world = World::new();
    world.user(hooks("PreToolUse", [sh("touch fired")]));
    let mut served = Served::start(&world, &["--http", "127.0.0.1:0"]);
    let ready = served.next();
    for (head, status) in [
        ("POST /hook", 401),
        ("POST /hook\nAuthorization: Bearer xTOKEN", 401),
        (&format!("{AUTHORIZED}\nOrigin: https://page.test"), 403),
        (&format!("{AUTHORIZED}\nSec-Fetch-Site: cross-site"), 403),
        (&format!("{AUTHORIZED}\nHost: rebound.test"), 403),
        ("GET /health\nOrigin: null", 403),
        (&format!("{AUTHORIZED}\nContent-Length: 99999999999"), 413),
        (&AUTHORIZED.replace("hook", "hook?trust=true"), 400),
        (&AUTHORIZED.replace("POST", "PUT"), 405),
        (&AUTHORIZED.replace("hook", "other"), 404),
    ] {
        assert_eq!(http(&ready, head, &bash("ls").to_string()).0, status, "{head}");
    }
    assert_eq!((http(&ready, AUTHORIZED, "{").0, world.exists("fired")), (400, false));
    assert_mentions(&world.cli(&["serve", "--http", "0.0.0.0:1"], "").stderr, &["only loopback"]);
}

#[test]
fn a_given_token_is_neither_printed_nor_inherited_and_sessions_are_shared_with_run() {
    let world = World::new().with_env("HOOKCELL_TOKEN", "hunter2");
    world.user(hooks("PreToolUse", [merged(sh("echo ran$HOOKCELL_TOKEN >>fired"), json!({"once": true}))]));
    let mut served = Served::start(&world, &["--http"]);
    let ready = served.next();
    assert_eq!(ready["token"], Value::Null);
    assert_eq!(
        http(&ready, "POST /hook\nAuthorization: Bearer hunter2", &world.complete(&bash("ls"))).0,
        200
    );
    world.run(&bash("ls"));
    assert_eq!(world.read("fired"), "ran\n");
}

#[test]
fn only_a_message_with_no_id_is_a_notification() {
    let world = World::new();
    let mut served = Served::start(&world, &[]);
    served.send(json!({"jsonrpc": "2.0", "method": "check"}));
    served.send(json!({"jsonrpc": "2.0", "id": null, "method": "health"}));
    let answer = served.next();
    assert_eq!((answer.get("id"), &answer["result"]["status"]), (Some(&Value::Null), &json!("ok")));
}
