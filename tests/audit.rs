//! `hookcell log`.

use std::fs;
use std::time::{Duration, SystemTime};

use hookcell::{Response, SessionHook, Trust};
use sha2::{Digest, Sha256};

use crate::support::*;

#[test]
fn it_shows_decisions_refusals_and_timings_but_no_payload() {
    let world = World::new();
    let steps = [
        "read",
        ".env",
        "run",
        "curl|SECRET",
        "get",
        "http://127.0.0.1:1/SECRET",
        "eprint",
        "SECRET",
        "exit",
        "2",
    ];
    world
        .repo(hooks("PreToolUse", [probe(&steps), probe(&["print", &decides("allow").to_string()])]))
        .run(&bash("echo SECRET"));
    world.run(&sample("Stop"));

    let shown = world.cli(&["log"], "").stdout;
    assert_mentions(
        &shown,
        &[
            "PreToolUse Bash: deny",
            "project:PreToolUse:1 blocking",
            " ms",
            "refused read access to `.env`",
            "dropped the effect allow",
        ],
    );
    assert!(
        !world.read("../home/.local/share/hookcell/audit/current.jsonl").contains("SECRET")
            && !shown.contains("Stop")
    );
    assert_mentions(
        &world.cli(&["log", "--project", "../home/.local/share/hookcell/audit"], "").stdout,
        &["No entries for this project; 1 for others"],
    );
}

const FOLDER: &str = "../home/.local/share/hookcell/audit";

fn logged(world: &World) -> Vec<Value> {
    let managed = world.root.join("managed");
    let shown = world.cli(&["log", "--json", "--managed-dir", managed.to_str().unwrap()], "").stdout;
    shown.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn a_line_says_who_ran_which_code_and_on_whose_word() {
    let line_of = |project: &str, library: &str| {
        let world = World::named(project).with_runtimes();
        world.write("hook.sh", "source lib.sh");
        world.write("lib.sh", library);
        world.write("../home/own.sh", "true");
        world.user(hooks("Stop", [sh("sh ~/own.sh")]));
        let unapproved = json!({"type": "prompt", "prompt": "?"});
        world.repo(hooks("Stop", [sh("bash hook.sh"), probe(&[]), unapproved])).approve(&["project:Stop:2"]);
        world.run_with(&["--bridge", "claude"], &sample("Stop"));
        let [approval, line] = logged(&world).try_into().unwrap();
        assert_eq!((&approval["event"], &approval["user"]), (&json!("Approve"), &line["user"]));
        assert_has(
            &line,
            json!({"session": "s1", "agent": "claude", "user": world.natively("id -un").trim()}),
        );
        line
    };
    let line = line_of("one", "true");
    assert_eq!(column(&line, "mode"), json!(["native", "confined", "sandboxed", "skipped"]));
    assert_eq!(column(&line, "authority"), json!(["user", "ceiling", "approval", "ceiling"]));
    let sha256 = |bytes: &[u8]| hex::encode(Sha256::digest(bytes));
    let code = column(&line, "code");
    assert_mentions(&code[0], &["own.sh", &sha256(b"true")]);
    assert_mentions(&code[1], &[&sha256(b"source lib.sh"), &sha256(b"true")]);
    assert_eq!(code[2], json!({"probe.wasm": sha256(&fs::read(guest("probe")).unwrap())}));
    assert_eq!(column(&line_of("two", "true"), "digest"), column(&line, "digest"));
    assert_ne!(column(&line_of("one", ":"), "digest")[1], column(&line, "digest")[1]);
}

#[test]
fn it_is_bounded_and_reads_version_1_past_a_torn_line() {
    let world = World::new();
    let line = r#"{"version":1,"time_ms":0,"project":"/p","event":"Stop","tool":null,"decision":"deny","hooks":[{"id":"user:Stop:1","status":"blocking","duration_ms":1.5,"denied":[],"dropped_effects":[]}]}"#;
    world.user(hooks("Stop", [sh("true")])).write("../managed/hookcell.json", r#"{"audit": {"keepMb": 1}}"#);
    let fill = || {
        world.write(format!("{FOLDER}/current.jsonl"), format!("{line}\n").repeat(800) + "{\"torn");
        world.run(&sample("Stop"));
        tree(&world.project.join(FOLDER))
    };
    assert_eq!(
        [fill().len(), fill().len()],
        [2, 2],
        "a file is not rotated before a shipper can have seen it"
    );
    for _ in 0..10 {
        let previous = fs::File::open(world.project.join(FOLDER).join("previous.jsonl")).unwrap();
        previous.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
        assert!(fill().values().map(String::len).sum::<usize>() < 1 << 20);
    }
    assert_eq!(world.host().audit_log().unwrap().len(), 6 * 801);
    let shown = world.cli(&["log", "--all", "-n", "2"], "").stdout;
    assert_mentions(
        &shown,
        &["1970-01-01T00:00:00Z /p Stop: deny\n  user:Stop:1 blocking 1.5 ms\n", "Stop: none"],
    );
}

#[test]
fn a_policy_moves_it_and_has_every_host_keep_it_and_no_line_is_lost_if_that_fails() {
    let world = World::new();
    let policy = json!({"audit": {"folder": world.root.join("logs")}});
    world.user(hooks("Stop", [sh("true")])).write("../managed/hookcell.json", policy.to_string());
    world.write("../logs", "a file is in the way");
    assert_mentions(
        &world.run(&sample("Stop"))["warnings"],
        &["cannot write the audit log", "stay in your data folder"],
    );
    fs::remove_file(world.root.join("logs")).unwrap();
    // One user would make it for themselves alone.
    assert_mentions(&world.run(&sample("Stop"))["warnings"], &["No such file"]);
    fs::create_dir(world.root.join("logs")).unwrap();
    world.cli(&["fire", "Stop", "--managed-dir", "../managed"], "");
    let own = format!("../logs/{}/current.jsonl", world.natively("id -un").trim());
    assert_eq!((world.read(own).lines().count(), logged(&world).len()), (1, 3));
}

#[test]
fn a_refusal_by_a_rule_alone_has_its_line() {
    let world = World::new();
    world.user(json!({"permissions": {"deny": ["Bash(rm *)"]}}));
    ["ls", "rm a"].into_iter().for_each(|command| drop(world.run(&bash(command))));
    assert_eq!(Vec::from_iter(logged(&world).iter().map(|entry| &entry["decision"])), ["deny"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn rsyslog_gets_every_one_of_100_000_events_once_across_rotations() {
    const WRITERS: usize = 4;
    const ROUNDS: usize = 4;
    const EACH: usize = 100_000 / WRITERS / ROUNDS;
    let world = World::new();
    let (root, folder) =
        (world.root.display(), world.root.join("logs").join(world.natively("id -un").trim()));
    world
        .write("../managed/hookcell.json", json!({"audit": {"folder": world.root.join("logs")}}).to_string());
    fs::create_dir(world.root.join("logs")).unwrap();
    // The manual's own configuration, with other places.
    let manual = fs::read_to_string(repository().join("docs/teams.md")).unwrap();
    let settings = manual.split("```").find_map(|block| block.strip_prefix("rsyslog\n")).unwrap();
    let settings = settings.replace("/var/log/hookcell", &format!("{root}/logs"));
    let (input, _) = settings.split_once("ruleset(").unwrap();
    let output = format!(
        r#"template(name="line" type="string" string="%msg%\n")
        ruleset(name="hookcell") {{ action(type="omfile" file="{root}/shipped" template="line") }}"#
    );
    let settings =
        world.write("../rsyslog.conf", format!("global(workDirectory=\"{root}\")\n{input}{output}"));
    let mut rsyslog = tokio::process::Command::new("rsyslogd");
    let _rsyslog = rsyslog.args(["-n", "-iNONE", "-f"]).arg(settings).kill_on_drop(true).spawn().unwrap();

    let mut rotated = std::collections::BTreeSet::new();
    for round in 0..ROUNDS {
        let writers = (0..WRITERS).map(|writer| {
            let host = world.builder(Trust::Untrusted).build().unwrap();
            host.add_hook(SessionHook::callback(hookcell::EventKind::PreToolUse, async |_| Response::pass()))
                .unwrap();
            let event = world.event(&bash("ls"));
            tokio::spawn(async move {
                for count in 0..EACH {
                    host.dispatch(event.clone().with("session_id", format!("{round}-{writer}-{count}")))
                        .await;
                }
            })
        });
        futures_util::future::try_join_all(writers).await.unwrap();
        let previous = folder.join("previous.jsonl").metadata().unwrap().modified().unwrap();
        rotated.insert(previous);
        // So that the next round rotates.
        if round + 1 < ROUNDS {
            tokio::time::sleep(Duration::from_secs(15).saturating_sub(previous.elapsed().unwrap())).await;
        }
    }
    assert!(rotated.len() == ROUNDS);
    let session = |line: &str| line.parse::<Value>().unwrap()["session"].take().to_string();
    eventually(|| world.read("../shipped").lines().count() >= 100_000);
    let shipped = Vec::from_iter(world.read("../shipped").lines().map(session));
    assert_eq!(
        (shipped.len(), std::collections::HashSet::<_>::from_iter(&shipped).len()),
        (100_000, 100_000)
    );
}
