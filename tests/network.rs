//! The `net` grant, against loopback servers. Address rules are tested in `grant::net`.

use crate::support::*;

fn server() -> Server {
    Server::start(|request| match request.path.split_once('?') {
        Some(("/redirect", target)) => Reply::new(302, "").header("location", target),
        Some(("/bytes", count)) => Reply::new(200, "x".repeat(count.parse().unwrap())),
        _ => Reply::new(200, ""),
    })
}

/// Runs steps in which `$A` is a granted server and `$B` another. Nothing may reach `$B`.
fn run(steps: &str, extra: Value) -> (Value, Vec<Received>) {
    let (a, b) = (server(), server());
    let steps = steps
        .replace("$A", &a.origin)
        .replace("$B", &b.origin)
        .replace("$PORT", a.origin.rsplit(':').next().unwrap());
    let hook =
        merged(granted(probe(&steps.split(' ').collect::<Vec<_>>()), json!({"net": [a.origin]})), extra);
    let report = World::new().with_env("HTTP_PROXY", &b.origin).try_hooks(&bash("ls"), [hook]);
    assert_eq!(b.received().len(), 0);
    (report, a.received())
}

macro_rules! cases {
    ($($name:ident: $refused:literal, $twin:literal, $message:literal;)*) => {
        $(#[test]
        fn $name() {
            let (report, _) = run(concat!($refused, " ", $twin), json!({}));
            assert!(lines(&report)[0] == "error" && lines(&report)[1].starts_with("ok 200"), "{report}");
            assert_mentions(&report["hooks"][0]["denied"], &[$message]);
        })*
    };
}

cases! {
    another_port: "get $B", "get $A", r#""net": ["http://127.0.0.1:"#;
    another_scheme: "get https://127.0.0.1:$PORT", "get HTTP://127.0.0.1:$PORT", "https://127.0.0.1";
    another_name_for_the_same_server: "get http://localhost:$PORT", "get $A/localhost", "http://localhost";
    a_granted_origin_as_user_name: "get $A@localhost:$PORT", "get $A/@", "http://localhost";
    a_redirect_to_another_origin: "follow $A/redirect?$B", "follow $A/redirect?$A", r#""net""#;
    a_tcp_socket: "connect 127.0.0.1:$PORT", "get $A", "raw socket";
    a_udp_socket: "bind 127.0.0.1:0", "get $A", "raw socket";
    a_name_look_up: "resolve localhost:$PORT", "get $A", "name look-up";
    a_tunnel: "request CONNECT $A x-a 1", "request PUT $A x-a 1", "tunnel";
    a_large_request: "post $A 5000000", "post $A 1000000", "4 MiB";
    a_large_response: "get $A/bytes?5000000", "get $A/bytes?1000000", "4 MiB";
}

#[test]
fn the_host_header_is_not_the_guests_to_choose() {
    let (report, received) =
        run("request GET $A host other.test request GET $A x-host other.test", json!({}));
    assert_eq!((lines(&report), received.len()), (vec!["error", "ok 200"], 1));
    assert!(received[0].headers["host"].starts_with("127.0.0.1:"));
}

#[test]
fn requests_are_counted() {
    let (report, received) = run("get $A get $A get $A", json!({"limits": {"requests": 2}}));
    assert_eq!((lines(&report), received.len()), (vec!["ok 200 0", "ok 200 0", "error"], 2));
    assert_mentions(&report["hooks"][0]["denied"], &[r#""requests": 4"#]);
}

#[test]
fn localhost_works_where_it_is_named() {
    let server = server();
    let origin = server.origin.replace("127.0.0.1", "localhost");
    assert_eq!(
        lines(
            &World::new()
                .try_hooks(&bash("ls"), [granted(probe(&["get", &origin]), json!({"net": [origin]}))])
        ),
        ["ok 200 0"]
    );
}

#[test]
fn an_untrusted_hook_reaches_nothing_until_approved() {
    let (world, server) = (World::new(), server());
    world.repo(hooks(
        "PreToolUse",
        [granted(probe(&["get", &server.origin]), json!({"net": [server.origin]}))],
    ));
    assert_eq!((lines(&world.run(&bash("ls"))), server.received().len()), (vec!["error"], 0));
    crate::approvals::approve_all(&world);
    assert_eq!((lines(&world.run(&bash("ls"))), server.received().len()), (vec!["ok 200 0"], 1));
}
