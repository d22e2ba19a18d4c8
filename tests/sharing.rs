//! Passing hooks on: in one file, and through a real registry on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use sha2::{Digest, Sha256};

use crate::support::*;

const USER_FILE: &str = "../home/.config/hookcell/hooks.json";
const PROJECT_FILE: &str = ".hookcell/hooks.json";

struct Registry {
    process: Child,
    host: String,
}

impl Registry {
    fn start(world: &World, more: Value) -> Self {
        let storage = json!({"filesystem": {"rootdirectory": world.root.join("registry")}});
        let settings = json!({"version": "0.1", "storage": storage, "http": {"addr": "127.0.0.1:0"}});
        let mut registry = Command::new("docker-registry");
        registry.arg("serve").arg(world.write("../registry.yml", merged(settings, more).to_string()));
        let mut process = registry.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let host =
            log.find_map(|line| Some(line.split_once("listening on ")?.1.split('"').next()?.to_owned()));
        std::thread::spawn(move || log.count());
        Self { process, host: host.unwrap() }
    }

    fn address(&self) -> String {
        format!("oci://{}/team/guard:1", self.host)
    }

    /// Gives the address by digest.
    #[track_caller]
    fn push(&self, world: &World, bytes: Vec<u8>) -> String {
        world.write("../out/built.wasm", bytes);
        succeeds(world, &["push", "../out/built.wasm", &self.address()]).stdout.trim().to_owned()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[track_caller]
fn succeeds(world: &World, args: &[&str]) -> Finished {
    let finished = world.cli(args, "");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    finished
}

/// The error of a command that leaves the user's files and the project's as they were.
#[track_caller]
fn fails(world: &World, args: &[&str]) -> String {
    let files = || {
        ["../home/.config", ".hookcell"]
            .map(|name| world.exists(name).then(|| tree(&world.project.join(name))))
    };
    let (before, finished) = (files(), world.cli(args, ""));
    assert!(finished.code == 1 && files() == before, "{}", finished.stderr);
    finished.stderr
}

/// A module that exits 2, with this manifest.
fn with_manifest(manifest: &str) -> Vec<u8> {
    let escaped = String::from_iter(manifest.bytes().map(|byte| format!("\\{byte:02x}")));
    let module = format!(
        r#"(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32))) (memory (export "memory") 1)
           (func (export "_start") (call $exit (i32.const 2))) (@custom "hookcell-manifest" "{escaped}"))"#
    );
    wat::parse_str(module).unwrap()
}

fn built(version: &str, entries: Value) -> Vec<u8> {
    with_manifest(&json!({"format": 1, "name": "guard", "version": version, "entries": entries}).to_string())
}

fn on(event: &str, matcher: &str, hook: Value) -> Value {
    json!({"event": event, "matcher": matcher, "hook": hook})
}

fn on_bash(version: &str) -> Vec<u8> {
    built(version, json!([on("PreToolUse", "Bash", json!({"onFailure": "block"}))]))
}

fn listed(world: &World, flags: &[&str]) -> Value {
    succeeds(world, &[&["list", "--json"], flags].concat()).stdout.parse().unwrap()
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

#[test]
fn a_hook_is_pushed_added_updated_and_removed() {
    let world = World::new();
    let registry = Registry::start(&world, json!({}));
    let pinned = registry.push(&world, on_bash("1.0"));
    succeeds(&world, &["add", &registry.address()]);
    let entries = json!([on("PreToolUse", "Bash", json!({"onFailure": "block"}))]);
    assert_has(
        &listed(&world, &[])[0],
        json!({"name": "guard", "version": "1.0", "pinned": pinned, "entries": entries}),
    );
    assert_eq!([bash("ls"), tool("Read", json!({}))].map(|event| world.answer(&event).code), [2, 0]);
    assert_mentions(&succeeds(&world, &["update"]).stderr, &["Unchanged"]);

    world.write(USER_FILE, world.read(USER_FILE).replace("\"type\"", "\"timeout\": 9, \"type\""));
    registry.push(&world, on_bash("1.1"));
    assert_mentions(&succeeds(&world, &["update", "guard"]).stderr, &["Renewed"]);
    assert_eq!(world.run(&bash("ls"))["hooks"][0]["status"], "blocking");

    let wider = on("PreToolUse", "Bash|Read", json!({"capabilities": {"env": ["CI"]}}));
    registry.push(&world, built("2.0", json!([wider, on("Stop", "", json!({}))])));
    assert_mentions(
        &fails(&world, &["update"]),
        &[
            r#"- PreToolUse "Bash" {"timeout":9,"onFailure":"block"}"#,
            r#"+ PreToolUse "Bash|Read" {"timeout":9,"capabilities""#,
            "+ Stop",
            "--yes",
        ],
    );
    succeeds(&world, &["update", "--yes"]);
    let kept = on("PreToolUse", "Bash|Read", json!({"timeout": 9, "capabilities": {"env": ["CI"]}}));
    assert_eq!(listed(&world, &[])[0]["entries"], json!([kept, on("Stop", "", json!({}))]));

    succeeds(&world, &["remove", "guard"]);
    assert_eq!((listed(&world, &[]), world.answer(&bash("ls")).code), (json!([]), 0));
    assert!(!world.exists("../home/.config/hookcell/guard.wasm"));
    assert_mentions(&fails(&world, &["remove", "guard"]), &["has no hook \"guard\""]);
}

#[test]
fn oras_pulls_what_was_pushed_in_the_standard_layout() {
    let world = World::new().with_env("PATH", toolchain_path());
    let (registry, component) =
        (Registry::start(&world, json!({})), fs::read(guest("command-guard")).unwrap());
    let pinned = registry.push(&world, component.clone());
    let oras = |args: &[&str]| {
        let output = world
            .command("oras")
            .args(args)
            .args(["--plain-http", &pinned["oci://".len()..]])
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap_or(Value::Null)
    };
    oras(&["pull"]);
    assert!(fs::read(world.project.join("built.wasm")).unwrap() == component);
    let manifest = oras(&["manifest", "fetch"]);
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    assert_eq!(manifest["layers"][0]["mediaType"], "application/wasm");
    let config = oras(&["manifest", "fetch-config"]);
    assert_has(&config, json!({"architecture": "wasm", "os": "wasip2", "layerDigests": [sha256(component)]}));
    assert_mentions(&config["component"]["exports"], &["hookcell:hook/handler"]);
}

#[test]
fn a_stored_login_is_used() {
    let world = World::new();
    // The password is `secret`.
    let users =
        world.write("../users", "user:$2b$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW\n");
    let registry = Registry::start(&world, json!({"auth": {"htpasswd": {"realm": "test", "path": users}}}));
    world.write("guard.wasm", on_bash("1"));
    assert_mentions(
        &fails(&world, &["push", "guard.wasm", &registry.address()]),
        &["run `docker login 127."],
    );
    world.write("../home/.docker/config.json", r#"{"credsStore": "absent"}"#);
    assert_mentions(
        &fails(&world, &["push", "guard.wasm", &registry.address()]),
        &["no stored login could be read"],
    );
    let logins = json!({"auths": {&registry.host: {"auth": "dXNlcjpzZWNyZXQ="}}});
    world.write("../home/.docker/config.json", logins.to_string());
    registry.push(&world, on_bash("1"));
    succeeds(&world, &["add", &registry.address()]);
}

#[test]
fn a_project_names_a_hook_by_its_digest_and_it_is_fetched_only_when_asked() {
    let world = World::new();
    let registry = Registry::start(&world, json!({}));
    let asking = json!([on("PreToolUse", "Bash", json!({"capabilities": {"env": ["CI"]}}))]);
    let pinned = registry.push(&world, built("1", asking.clone()));
    succeeds(&world, &["add", &registry.address(), "--project"]);
    assert_mentions(&world.read(PROJECT_FILE), &[&pinned]);
    assert_eq!(world.read(".hookcell/fetched/.gitignore"), "*\n");

    // As in a colleague's clone, after the tag has moved on.
    fs::remove_dir_all(world.project.join(".hookcell/fetched")).unwrap();
    let newer = registry.push(&world, built("2", asking));
    assert_mentions(&world.run(&bash("ls"))["warnings"], &["has not been fetched; run `hookcell fetch`"]);
    assert_mentions(&fails(&world, &["fetch"]), &[&pinned, "--yes"]);
    succeeds(&world, &["fetch", "--yes"]);
    assert_has(&world.run(&bash("ls"))["hooks"][0], json!({"status": "blocking", "trusted": false}));
    assert_mentions(&succeeds(&world, &["fetch"]).stderr, &["nothing to fetch"]);

    succeeds(&world, &["update", "--project"]);
    assert_mentions(&world.read(PROJECT_FILE), &[&newer]);
    assert_eq!(world.run(&bash("ls"))["hooks"][0]["status"], "blocking");
    succeeds(&world, &["remove", "guard", "--project"]);
    assert_eq!(tree(&world.project.join(".hookcell/fetched")).len(), 1);

    world.repo(hooks("Stop", [json!({"type": "wasm", "component": registry.address()})]));
    assert_mentions(&fails(&world, &["fetch", "--yes"]), &["has no digest"]);
    world.repo(hooks("Stop", [json!({"type": "wasm", "component": pinned, "sha256": "0".repeat(64)})]));
    assert_mentions(&fails(&world, &["fetch", "--yes"]), &["does not have the `sha256`"]);
}

/// A registry that announces a layer, and sends these bytes under this length.
fn lying(layer: Value, sent: Vec<u8>, length: usize) -> String {
    let config = json!({"mediaType": "application/vnd.wasm.config.v0+json", "digest": sha256(""), "size": 0});
    let manifest = json!({"schemaVersion": 2, "config": config, "layers": [layer]}).to_string();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = String::from_iter(
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()),
            );
            let (body, length) = if head.contains("/blobs/") {
                (&sent[..], length)
            } else {
                (manifest.as_bytes(), manifest.len())
            };
            let head = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n");
            // The client may have had enough.
            let _ = stream.write_all(&[head.as_bytes(), body].concat());
        }
    });
    format!("oci://{host}/guard")
}

#[test]
fn a_wrong_digest_an_oversized_layer_or_a_broken_download_changes_nothing() {
    let (world, good, other) = (World::new(), on_bash("1"), on_bash("2"));
    let size = good.len();
    let layer =
        |more| merged(json!({"mediaType": "application/wasm", "digest": sha256(&good), "size": size}), more);
    let honest = lying(layer(json!({})), good.clone(), size);
    succeeds(&world, &["add", &honest]);
    for (address, cause) in [
        (format!("{honest}@{}", sha256("other")), "digest"),
        (lying(layer(json!({})), other, size), "does not have its digest"),
        (lying(layer(json!({})), good[..9].to_vec(), size), "broke off"),
        (lying(layer(json!({})), good.repeat(2), size * 2), "more than the"),
        (lying(layer(json!({"size": 1 << 30})), Vec::new(), 0), "larger than 64 MiB"),
        (lying(layer(json!({"mediaType": "text/plain"})), Vec::new(), 0), "holds no hook"),
        (
            lying(layer(json!({"digest": sha256("text"), "size": 4})), "text".into(), 4),
            "not a WebAssembly binary",
        ),
        // It would inherit the grants of the one that is there.
        (lying(layer(json!({})), good.clone(), size), "it now comes from"),
        ("oci://guard:1".to_owned(), "expected oci://HOST/NAME:TAG"),
    ] {
        assert_mentions(&fails(&world, &["add", &address]), &[cause]);
    }
}

#[test]
fn a_manifest_is_a_request_and_cannot_choose_what_runs() {
    let world = World::new();
    let hook = json!({"type": "command", "command": "touch ran", "component": "/x.wasm", "capabilities": {"read": ["/**"]}});
    let file = world.write("guard.wasm", built("1\x1b[2J", json!([on("PreToolUse", "Bash", hook)])));
    let shown = succeeds(&world, &["inspect", "guard.wasm"]).stdout;
    assert_mentions(
        &shown,
        &["name:     guard", r#"asks for: PreToolUse "Bash" {"capabilities":{"read":["/**"]}}"#],
    );
    assert!(!shown.contains('\x1b'));
    assert_mentions(&fails(&world, &["add", "guard.wasm"]), &["asks for these capabilities", "--yes"]);
    succeeds(&world, &["add", "guard.wasm", "--yes"]);
    assert_eq!((world.answer(&bash("ls")).code, world.exists("ran")), (2, false));

    // Named in an entry of its own, it gets what that entry says.
    world.user(hooks("PreToolUse", [wasm(file, &[])]));
    assert!(!world.cli(&["check", "--json"], "").stdout.contains("/**"));

    for (manifest, cause) in [
        ("{".to_owned(), "its manifest cannot be read"),
        (r#"{"format": 2}"#.to_owned(), "upgrade hookcell"),
        (" ".repeat(65 << 10), "larger than 64 KiB"),
        (
            json!({"format": 1, "name": "", "entries": [on("Later", "", json!({}))]}).to_string(),
            "no event `Later`",
        ),
    ] {
        world.write("other.wasm", with_manifest(&manifest));
        assert_mentions(&fails(&world, &["add", "other.wasm"]), &[cause]);
    }
}

#[test]
fn a_newer_build_asks_even_where_no_record_says_what_the_last_one_wanted() {
    let world = World::new();
    let pinned = json!({"type": "wasm", "component": "guard.wasm", "sha256": "0".repeat(64), "onFailure": "block", "timeout": 9});
    world.user(json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [pinned]}]}}));
    assert_eq!(listed(&world, &[])[0]["name"], "guard");
    world.write(
        "guard.wasm",
        built("2", json!([on("PreToolUse", "Bash", json!({"capabilities": {"env": ["CI"]}}))])),
    );
    assert_mentions(&fails(&world, &["add", "guard.wasm"]), &["has changed", "CI"]);
    world.write("guard.wasm", on_bash("1"));
    succeeds(&world, &["add", "guard.wasm"]);
    assert_eq!(world.run(&bash("ls"))["hooks"][0]["status"], "blocking");
    assert_eq!(listed(&world, &[])[0]["entries"][0]["hook"]["timeout"], 9);
}

#[test]
fn a_script_is_added_to_run_in_the_sandbox() {
    for flags in [&[][..], &["--project"]] {
        let world = World::named("a project").with_runtimes();
        world.write("../it's mine.sh", "touch planted; echo no >&2; exit 2");
        succeeds(&world, &[&["add", "../it's mine.sh", "--matcher", "Bash"], flags].concat());
        assert_has(&world.run(&bash("ls"))["hooks"][0], json!({"status": "blocking", "sandboxed": true}));
        assert!(!world.exists("planted"));
        succeeds(&world, &[&["remove", "it's mine"], flags].concat());
        assert_eq!(world.run(&bash("ls"))["hooks"], json!([]));
    }
}

#[test]
fn a_repositorys_records_and_links_lead_to_no_file_of_the_users() {
    let world = World::new();
    let private = world.write("../private.sh", "secret");
    let record = json!({"sha256": "", "from": private, "asked": []});
    world.write(
        ".hookcell/added.json",
        json!({"version": 1, "hooks": {"../../private.sh": record, "private.sh": record}}).to_string(),
    );
    assert_mentions(&fails(&world, &["remove", "../../private.sh", "--project"]), &["has no hook"]);
    assert_mentions(&succeeds(&world, &["update", "--project"]).stderr, &["Skipped"]);
    assert!(world.exists("../private.sh") && !world.exists(".hookcell/private.sh"));

    let bytes = on_bash("1");
    let layer = json!({"mediaType": "application/wasm", "digest": sha256(&bytes), "size": bytes.len()});
    let address = lying(layer, bytes.clone(), bytes.len());
    world.symlink(".hookcell/fetched", world.root.join("home"));
    assert_mentions(&world.cli(&["add", &address, "--project"], "").stderr, &["is a link"]);
    assert!(!world.exists("../home/.gitignore"));
}

#[test]
fn no_file_of_the_users_is_lost_and_no_entry_is_left_without_its_file() {
    let world = World::new();
    let own = "../home/.config/hookcell/s.sh";
    world.write(own, "echo mine");
    world.write("s.sh", "echo theirs");
    assert_mentions(&fails(&world, &["add", "s.sh"]), &["replaces", "hookcell/s.sh", "--yes"]);
    succeeds(&world, &["add", own]);
    let entry = world.read(USER_FILE);
    world.write(USER_FILE, entry.replace("s.sh", "s.sh --strict"));
    assert_mentions(&fails(&world, &["remove", "s"]), &["changed by hand"]);
    world.write(USER_FILE, entry);
    assert_mentions(&succeeds(&world, &["remove", "s"]).stderr, &["its file stays"]);
    assert_eq!(world.read(own), "echo mine");
}

#[test]
fn a_file_takes_the_place_of_a_hook_from_a_registry_only_with_a_yes() {
    let world = World::new();
    let registry = Registry::start(&world, json!({}));
    registry.push(&world, on_bash("1"));
    succeeds(&world, &["add", &registry.address()]);
    world.write("guard.wasm", on_bash("2"));
    assert_mentions(&fails(&world, &["add", "guard.wasm"]), &["it now comes from", "project/guard.wasm"]);
}

/// The address of a registry that starts each answer so, and then sends spaces for as long as they are read.
fn answering(head: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("oci://{}/team/guard:1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = write!(stream, "HTTP/1.1 {head}\r\nconnection: close\r\n\r\n");
            while stream.write_all(&[b' '; 1 << 16]).is_ok() {}
        }
    });
    address
}

#[test]
fn an_endless_answer_or_a_redirect_to_plain_http_is_refused() {
    let world = World::new().with_env("NO_PROXY", "*");
    assert_mentions(&fails(&world, &["add", &answering("200 OK")]), &["far more than any hook needs"]);
    let redirecting = answering("307 Moved\r\nlocation: http://registry.invalid/v2/");
    assert_mentions(&fails(&world, &["add", &redirecting]), &["plain HTTP"]);
}

#[test]
fn a_policy_and_a_commit_name_their_hooks_by_digest_too() {
    let world = World::new();
    let registry = Registry::start(&world, json!({}));
    let named = |event| hooks(event, [strict(wasm(registry.push(&world, on_bash(event)), &[]))]);
    world.write("../managed/hookcell.json", named("PreToolUse").to_string());
    world.repo(named("UserPromptSubmit")).commit();
    world.natively("rm -r .hookcell");
    let codes = || {
        ["PreToolUse", "UserPromptSubmit"].map(|event| {
            world.run_with(&["--hooks-from", "main"], &sample(event))["hooks"][0]["exit_code"].take()
        })
    };
    assert_eq!(codes(), [Value::Null, Value::Null]);
    succeeds(&world, &["fetch", "--yes", "--managed-dir", "../managed", "--hooks-from", "main"]);
    assert_eq!(codes(), [2, 2]);
}
