//! `http` hooks, against a loopback server.

use crate::support::*;

fn post(server: &Server, path: &str) -> Value {
    json!({"type": "http", "url": format!("{}{path}", server.origin)})
}

#[test]
fn the_event_is_posted_and_only_a_2xx_json_object_decides() {
    let server = Server::start(|request| match request.path.as_str() {
        "/deny" => Reply::new(200, decides("deny")),
        "/empty" => Reply::new(204, ""),
        "/text" => Reply::new(200, "words"),
        "/huge" => Reply::new(200, " ".repeat(5 << 20)),
        "/moved" => Reply::new(307, "").header("location", "/deny"),
        _ => Reply::new(403, decides("deny")),
    });
    let world = World::new();
    assert_has(&world.try_hooks(&bash("ls"), [post(&server, "/deny")]), json!({"reason": "because deny"}));
    let request = &server.received()[0];
    assert_eq!(
        (&*request.method, &*request.headers["content-type"], &request.body),
        ("POST", "application/json", &world.complete(&bash("ls")))
    );

    assert_has(
        &world.try_hooks(&bash("ls"), [post(&server, "/empty")]),
        json!({"decision": "none", "warnings": []}),
    );
    for (path, cause) in [
        ("/text", "JSON object"),
        ("/huge", "larger than 4 MiB"),
        ("/moved", "redirects are not followed"),
        ("/forbidden", "403"),
    ] {
        let report = world.try_hooks(&bash("ls"), [post(&server, path)]);
        assert_eq!(report["decision"], "none");
        assert_mentions(&report["warnings"], &[cause]);
    }
    assert_eq!(server.received().len(), 6);
}

#[test]
fn a_server_that_hangs_or_hangs_up_blocks_only_on_request() {
    let (silent, rude) = (
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let [silent_url, rude_url] =
        [&silent, &rude].map(|listener| format!("http://{}/?token=hidden", listener.local_addr().unwrap()));
    std::thread::spawn(move || rude.incoming().take(2).for_each(drop));
    for (url, timeout, status) in [(silent_url, 0.1, "cancelled"), (rude_url, 60.0, "non_blocking_error")] {
        let hook = json!({"type": "http", "url": url, "timeout": timeout});
        let report = World::new().try_hooks(&bash("ls"), [hook.clone()]);
        assert_eq!(column(&report, "status"), json!([status]));
        assert!(!report.to_string().contains("hidden"));
        assert_eq!(
            World::new().try_hooks(&bash("ls"), [merged(hook, json!({"onFailure": "block"}))])["decision"],
            "deny"
        );
    }
}

#[test]
fn headers_expand_only_listed_variables_and_stay_one_header() {
    let server = Server::start(|_| Reply::new(200, ""));
    let world = World::new().with_env("A", "a\r\nx-injected: 1").with_env("B", "$C").with_env("C", "c");
    let headers = json!({"x-a": "$A", "x-b": "[${B}][$C][${UNSET}]", "content-length": "1", "transfer-encoding": "chunked"});
    let hook = merged(post(&server, "/"), json!({"headers": headers, "allowedEnvVars": ["A", "B", "UNSET"]}));
    world.try_hooks(&bash("ls"), [hook.clone()]);
    world
        .user(merged(hooks("PreToolUse", [hook]), json!({"httpHookAllowedEnvVars": ["A", "C"]})))
        .run(&bash("ls"));

    let [first, second] = &server.received()[..] else { panic!("expected two requests") };
    assert_eq!(
        (&*first.headers["x-a"], &*first.headers["x-b"], &*second.headers["x-b"]),
        ("ax-injected: 1", "[$C][][]", "[][][]")
    );
    assert!(!first.headers.contains_key("x-injected") && first.json().is_object());
}

#[test]
fn the_url_allow_list_merges_and_binds_managed_hooks_only_if_they_set_it() {
    let server = Server::start(|_| Reply::new(200, ""));
    let world = World::new();
    let statuses = |managed: Value, user: Value| {
        world.write(
            "../managed/managed-settings.json",
            merged(hooks("PreToolUse", [post(&server, "/managed")]), managed).to_string(),
        );
        column(
            &world.user(merged(hooks("PreToolUse", [post(&server, "/user")]), user)).run(&bash("ls")),
            "status",
        )
    };
    let allow = |patterns: &[&str]| json!({"allowedHttpHookUrls": patterns});
    assert_eq!(statuses(json!({}), allow(&[])), json!(["success", "non_blocking_error"]));
    assert_eq!(
        statuses(allow(&[]), allow(&["http://127.0.0.1:*/user"])),
        json!(["non_blocking_error", "success"])
    );
    assert_eq!(server.received().len(), 2);
}
