//! What scripts expect around them: their file's variables, the time of day, a working directory and HTTP.

use crate::support::*;

fn untrusted(world: &World, line: &str) -> Value {
    world.repo(hooks("PreToolUse", [sh(line)])).run(&bash("ls"))["hooks"][0].take()
}

#[test]
fn a_files_variables_reach_its_own_hooks_and_are_part_of_an_approval() {
    let world = World::new().with_runtimes().with_secrets();
    let settings = |mode| {
        merged(hooks("PreToolUse", [sh("echo $MODE $OWN $API_TOKEN")]), json!({"env": {"MODE": mode}}))
    };
    world.user(merged(
        hooks("PreToolUse", [sandboxed(sh("echo $MODE $OWN"))]),
        json!({"env": {"OWN": "own"}}),
    ));
    assert_eq!(column(&world.repo(settings("a")).run(&bash("ls")), "stdout"), json!(["own\n", "a\n"]));

    world.approve(&["--all", "--allow", r#"{"capabilities": {"env": ["API_TOKEN"]}}"#]);
    assert_eq!(world.run(&bash("ls"))["hooks"][1]["stdout"], format!("a {SECRET}\n"));
    let report = world.repo(settings("b")).run(&bash("ls"));
    assert_eq!(report["hooks"][1]["stdout"], "b\n");
    assert_mentions(&report["warnings"], &["the variable MODE in its file's `env` has changed"]);
}

#[test]
fn a_trusted_projects_variables_reach_native_hooks_too() {
    let world = World::new();
    world.repo(merged(hooks("PreToolUse", [sh("echo \"[$MODE]\"")]), json!({"env": {"MODE": "a"}})));
    assert_eq!(lines(&world.run_with(&["--trust"], &bash("ls"))), ["[a]"]);
    world.approve(&["--all"]);
    assert_eq!(lines(&world.run(&bash("ls"))), ["[]"]);
}

#[test]
fn local_time_and_named_zones_are_as_natively() {
    let script = r#"date -d @1720000000 '+%F %T %z %Z'; TZ=America/New_York date -d @1700000000 '+%H %Z'; date -u -d @0 +%H
python3 -c 'import time, datetime as d, zoneinfo
print(time.strftime("%H:%M %z", time.localtime(1720000000)), time.mktime((2024, 1, 1, 0, 0, 0, 0, 0, -1)))
print(d.datetime.fromtimestamp(1720000000).astimezone(), d.datetime.fromtimestamp(0, zoneinfo.ZoneInfo("Asia/Tokyo")))'
node -e 'const d = new Date(1720000000000); console.log(d.getHours(), d.getTimezoneOffset(), new Date(2024, 0).getTime())
console.log(d.toLocaleDateString("en-US", {timeZone: "Pacific/Honolulu"}))'"#;
    for zone in ["Asia/Kolkata", "Europe/Berlin"] {
        let world = World::new().with_runtimes().with_env("TZ", zone);
        assert_has(
            &untrusted(&world, script),
            json!({"stderr": "", "stdout": world.natively(script), "denied": []}),
        );
    }
}

#[test]
fn scripts_and_their_programs_start_in_the_events_folder() {
    let world = World::new().with_runtimes();
    let folder = world.write("src/deep/a.txt", "").with_file_name("").canonicalize().unwrap();
    let line = "pwd; python3 -c 'import os; print(os.getcwd())'; node -p 'process.cwd()'; perl -MCwd -le 'print getcwd'";
    let hook = world.jailed(line, &merged(bash("ls"), json!({"cwd": folder})));
    assert_eq!(printed(&hook), format!("{}\n", folder.display()).repeat(4));
}

#[test]
fn a_programs_output_goes_where_it_is_sent() {
    let hook = World::new().with_runtimes().jailed("perl -e 'print 1; print STDERR 2' >&2 2>&1", &bash("ls"));
    assert_has(&hook, json!({"stdout": "", "stderr": "12"}));
}

/// Each posts `a` to its `URL`, and prints the status and the answer.
const CLIENTS: [&str; 4] = [
    r"command -v curl >/dev/null && curl -sS -H 'X-Made-Up: 1' -d a -o out -w '%{http_code} ' URL && cat out",
    r#"python3 -c 'import urllib.request as u
r = u.urlopen(u.Request("URL", b"a", {"X-Made-Up": "1"})); print(r.status, r.read().decode(), end="")'"#,
    r#"node -e 'fetch("URL", {method: "POST", body: "a", headers: {"X-Made-Up": "1"}})
.then(async r => process.stdout.write(`${r.status} ${await r.text()}`))'"#,
    r#"node -e 'require("http").request("URL", {method: "POST", headers: {"X-Made-Up": "1"}},
r => r.on("data", d => process.stdout.write(`${r.statusCode} ${d}`))).end("a")'"#,
];

#[test]
fn scripts_reach_a_granted_origin_and_no_other() {
    for client in CLIENTS {
        let (world, server) = (World::new().with_runtimes(), Server::start(|_| Reply::new(201, "made")));
        let hook = untrusted(&world, &client.replace("URL", &format!("{}/a?b=c", server.origin)));
        assert_eq!((server.received().len(), &hook["void"]), (0, &json!(true)), "{client}");
        assert_mentions(&hook["denied"], &[&format!(r#""net": ["{}"]"#, server.origin)]);

        world.approve(&["--all", "--allow", &json!({"capabilities": {"net": [server.origin]}}).to_string()]);
        assert_has(
            &world.run(&bash("ls"))["hooks"][0],
            json!({"stderr": "", "stdout": "201 made", "denied": []}),
        );
        let Received { method, path, headers, body } = &server.received()[0];
        assert_eq!([method, path, &headers["x-made-up"], body], ["POST", "/a?b=c", "1", "a"], "{client}");
    }
}

#[test]
fn a_redirect_to_another_origin_is_refused() {
    let other = Server::start(|_| Reply::new(200, ""));
    let origin = other.origin.clone();
    let server = Server::start(move |_| Reply::new(302, "").header("location", &origin));
    for client in [&CLIENTS[0].replace("-sS", "-sSL"), CLIENTS[1], CLIENTS[2]] {
        let hook =
            granted(sandboxed(sh(&client.replace("URL", &server.origin))), json!({"net": [server.origin]}));
        let report = World::new().with_runtimes().try_hooks(&bash("ls"), [hook]);
        assert_mentions(&report["hooks"][0]["denied"], &[&format!("a request to `{}`", other.origin)]);
    }
    assert_eq!((server.received().len(), other.received().len()), (3, 0));
}

#[test]
fn a_redirect_within_the_origin_is_followed() {
    let server = Server::start(|request| match &*request.path {
        "/" => Reply::new(303, "").header("location", "/next"),
        _ => Reply::new(200, "there"),
    });
    for client in [&CLIENTS[0].replace("-sS", "-sSL"), CLIENTS[1], CLIENTS[2]] {
        let hook =
            granted(sandboxed(sh(&client.replace("URL", &server.origin))), json!({"net": [server.origin]}));
        assert_eq!(
            lines(&World::new().with_runtimes().try_hooks(&bash("ls"), [hook])),
            ["200 there"],
            "{client}"
        );
    }
}

#[test]
fn an_https_request_is_judged_by_its_origin() {
    for client in CLIENTS {
        let line = client.replace("URL", "https://127.0.0.1/a").replace(r#"("http")"#, r#"("https")"#);
        let hook = untrusted(&World::new().with_runtimes(), &line);
        assert_mentions(&hook["denied"], &[r#""net": ["https://127.0.0.1"]"#]);
    }
}

#[test]
fn a_header_may_have_any_letters() {
    let hook = untrusted(&World::new().with_runtimes(), "curl -H 'Title: Prêt ✅' http://127.0.0.1:9");
    assert_mentions(&hook["denied"], &["a request to `http://127.0.0.1:9`"]);
}

#[test]
fn an_option_that_curl_lacks_voids_the_run() {
    let hook = untrusted(&World::new().with_runtimes(), "curl --cert a.pem http://127.0.0.1:9 || true");
    assert_eq!(hook["void"], true);
    assert_mentions(&hook["denied"], &["--cert"]);
}
