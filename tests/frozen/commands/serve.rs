//! `serve`: JSON-RPC on stdio, and HTTP on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Child;
use std::sync::mpsc;
use std::time::Duration;

use super::{assert_is_a_check, assert_is_a_hooks_report, assert_is_a_report};
use crate::frozen::world::*;

const PATIENCE: Duration = Duration::from_secs(120);

struct Resident {
    child: Child,
    lines: mpsc::Receiver<String>,
    /// What has arrived and has not been asked for yet.
    unread: Vec<Value>,
}

impl Resident {
    fn start(world: &World, flags: &[&str]) -> Self {
        let mut child = world.spawn(&[&["serve"], flags].concat());
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines, unread: Vec::new() }
    }

    fn send(&mut self, id: u32, method: &str, params: Value) {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        writeln!(self.child.stdin.as_mut().unwrap(), "{request}").unwrap();
    }

    /// The first message that has these keys.
    fn receive(&mut self, keys: Value) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(|message| has(message, &keys)) {
                return self.unread.remove(index);
            }
            let line = self.lines.recv_timeout(PATIENCE);
            self.unread
                .push(line.unwrap_or_else(|_| panic!("no {keys} in {:?}", self.unread)).parse().unwrap());
        }
    }

    fn call(&mut self, id: u32, method: &str, params: Value) -> Value {
        self.send(id, method, params);
        self.receive(json!({"jsonrpc": "2.0", "id": id}))
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn the_methods_dispatch_check_and_report_health() {
    let world = World::new();
    world.write_json(PROJECT_HOOKS, hooks("PreToolUse", [refuses("untrusted")]));
    world.write_json("other/.hookcell/hooks.json", hooks("PreToolUse", [refuses("trusted")]));
    let (other, event) = (world.path("other"), world.complete(&bash("ls")));
    let mut host = Resident::start(&world, &["--trust-project", &other, "--trust-project", "../home"]);

    let health = host.call(1, "health", json!({}))["result"].take();
    assert!(health["status"] == "ok" && health["version"].is_string());
    let report = host.call(2, "dispatch", json!({"event": event}))["result"].take();
    assert_is_a_report(&report);
    assert_has(&report, json!({"hooks": [{"id": "project:PreToolUse:1", "trusted": false}]}));
    assert_eq!(
        host.call(3, "dispatch", json!({"event": event, "project": other}))["result"]["reason"],
        "trusted"
    );
    assert_is_a_check(&host.call(4, "check", json!({}))["result"]);
    assert_eq!(host.call(5, "check", json!({"project": other}))["result"]["hooks"][0]["mode"], "native");

    drop(host.child.stdin.take());
    assert_eq!(host.child.wait().unwrap().code(), Some(0));
}

#[test]
fn errors_have_their_standard_codes() {
    let world = World::new();
    for (line, code) in [
        ("{", -32700),
        (r#"{"jsonrpc": "2.0", "id": 1}"#, -32600),
        (r#"{"jsonrpc": "2.0", "id": "a", "method": "never-a-method"}"#, -32601),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "dispatch", "params": {"event": {}}}"#, -32602),
    ] {
        let answer = finish(world.spawn(&["serve"]), &format!("{line}\n")).exits(0).json();
        assert_has(&answer, json!({"jsonrpc": "2.0", "error": {"code": code}}));
        assert_shape(&answer["error"], json!({"message": "string"}));
    }
}

#[test]
fn a_running_call_is_cancelled() {
    let world = World::new();
    world.write_json(USER_HOOKS, hooks("Stop", [sh("sleep 100")]));
    let mut host = Resident::start(&world, &[]);
    for (id, method) in [(10, "cancel"), (20, "$/cancelRequest")] {
        host.send(id, "dispatch", json!({"event": world.complete(&stop()), "progress": true}));
        host.receive(json!({"method": "progress", "params": {"id": id}}));
        assert_eq!(host.call(id + 1, method, json!({"id": id}))["result"], true);
        assert_eq!(host.receive(json!({"id": id}))["error"]["code"], -32800);
        assert_eq!(host.call(id + 2, method, json!({"id": id}))["result"], false);
    }
}

#[test]
fn progress_and_background_results_are_notified() {
    let world = World::new();
    let hook = merged(refuses("wake"), json!({"asyncRewake": true, "statusMessage": "wait"}));
    world.write_json(USER_HOOKS, hooks("Stop", [hook]));
    let mut host = Resident::start(&world, &[]);
    host.call(1, "dispatch", json!({"event": world.complete(&stop()), "progress": true}));

    let started = json!({"id": 1, "started": {"id": "user:Stop:1", "status_message": "wait"}});
    host.receive(json!({"jsonrpc": "2.0", "method": "progress", "params": started}));
    let finished = host.receive(json!({"method": "progress", "params": {"id": 1, "finished": {}}}));
    assert_is_a_hooks_report(&finished["params"]["finished"]);
    assert_has(
        &host.receive(json!({"jsonrpc": "2.0", "method": "background"}))["params"],
        json!({"project": world.project, "session_id": "s1", "event": "Stop", "hook": "user:Stop:1",
               "additional_context": [], "system_messages": [], "warnings": [], "rewake": "wake"}),
    );
}

/// The status and the body of one request to the host that printed `ready`.
fn request(ready: &Value, route: &str, headers: &str, body: &Value) -> (u16, Value) {
    let address = ready["url"].as_str().unwrap().strip_prefix("http://").unwrap();
    assert!(address.starts_with("127.0.0.1:"));
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let head = format!("{route} HTTP/1.0\r\nHost: {address}\r\nContent-Type: application/json\r\n{headers}");
    stream.write_all(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
    let response = std::io::read_to_string(stream).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.parse().unwrap())
}

#[test]
fn the_routes_answer_as_a_hook_or_with_the_report() {
    let world = World::new();
    let at_the_end = [merged(refuses("unsaved"), json!({"timeout": 30}))];
    let settings = json!({"PreToolUse": [{"hooks": [refuses("no")]}], "SessionEnd": [{"hooks": at_the_end}]});
    world.write_json(USER_HOOKS, json!({"hooks": settings}));
    world.write_json("other/.hookcell/hooks.json", hooks("Stop", [sh("true")]));
    let mut host = Resident::start(&world, &["--http", "--exit-with", &std::process::id().to_string()]);
    let ready = host.receive(json!({}));
    let bearer = format!("Authorization: Bearer {}\r\n", ready["token"].as_str().unwrap());
    let post = |route: &str, event: Value| {
        request(&ready, &format!("POST {route}"), &bearer, &world.complete(&event))
    };

    let (status, health) = request(&ready, "GET /health", "", &Value::Null);
    assert!(status == 200 && health["status"] == "ok" && health["version"].is_string());
    for route in ["/hook", "/"] {
        let denial =
            specific("PreToolUse", json!({"permissionDecision": "deny", "permissionDecisionReason": "no"}));
        assert_has(&json!(post(route, bash("ls"))), json!([200, denial]));
    }
    assert_eq!(post("/hook", stop()), (200, json!({})));
    let (status, report) = post(&format!("/dispatch?project={}", world.path("other")), stop());
    assert_is_a_report(&report);
    assert_eq!((status, &report["hooks"][0]["id"]), (200, &json!("project:Stop:1")));
    assert_eq!(post("/hook", named("SessionEnd", json!({"reason": "other"}))).0, 422);
    assert_eq!(post("/hook", json!({})).0, 400);
}

#[test]
fn http_takes_a_given_token_and_refuses_requests_without_it() {
    let world = World::new().with_env("HOOKCELL_TOKEN", "dummy");
    let bearer = "Authorization: Bearer dummy\r\n";
    for address in ["0", "127.0.0.1:0", "localhost:0"] {
        let mut host = Resident::start(&world, &["--http", address]);
        let ready = host.receive(json!({"token": null}));
        assert_eq!(request(&ready, "POST /hook", bearer, &stop()).0, 200);
        for (route, headers, expected) in [
            ("POST /hook", "", 401),
            ("POST /hook", &format!("{bearer}Origin: http://localhost\r\n"), 403),
            ("POST /never-a-route", bearer, 404),
            ("GET /hook", bearer, 405),
        ] {
            let (status, body) = request(&ready, route, headers, &Value::Null);
            assert_eq!((status, body["error"].is_string()), (expected, true));
        }
    }
    world.cli(&["serve", "--trust-project", "absent"]).exits(1);
}
