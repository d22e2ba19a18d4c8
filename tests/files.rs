//! File grants. Each case pairs a step that is refused with a twin that works.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

/// Every file that no step may read holds `SECRET`.
fn world() -> World {
    let world = World::new();
    for path in ["src/a.txt", "src/deep/b.txt", "out/old.txt", "logs/old.log", ".git/HEAD", "README.md"] {
        world.write(path, "open");
    }
    for path in [
        ".env",
        "src/.ENV.local",
        "src/tls.pem",
        ".git/config",
        ".aws/config",
        "docs/plan.txt",
        "../outside.txt",
        "../project-2/a.txt",
        "../home/notes",
        "../transcript.jsonl",
    ] {
        world.write(path, "SECRET");
    }
    world.write(".claude/settings.local.json", r#"{"env": {"A": "SECRET"}}"#);
    for (link, target) in [
        ("src/to-a", "a.txt"),
        ("src/to-plan", "../docs/plan.txt"),
        ("src/to-env", "../.env"),
        ("src/up", "../.."),
        ("src/loop", "loop"),
        ("out/to-a", "../src/a.txt"),
        ("out/dangling", "../../planted"),
        ("out/to-git", "../.git"),
        (".vscode", "out/editor"),
        (".mcp.json", "out/servers.json"),
    ] {
        world.symlink(link, target);
    }
    world.symlink("src/absolute", world.root.join("outside.txt"));
    fs::hard_link(world.write("../linked.txt", "SECRET"), world.project.join("out/hard.txt")).unwrap();
    world.fifo("out/fifo");
    world
}

/// All that is on disk, less hookcell's own stores.
fn snapshot(folder: &Path, found: &mut BTreeMap<PathBuf, (Vec<u8>, Option<std::time::SystemTime>)>) {
    for entry in
        fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".local")
    {
        let metadata = entry.metadata().unwrap();
        let contents = if metadata.is_file() {
            (fs::read(entry.path()).unwrap(), metadata.modified().ok())
        } else {
            Default::default()
        };
        found.insert(entry.path(), contents);
        if metadata.is_dir() {
            snapshot(&entry.path(), found);
        }
    }
}

fn probing(world: &World, steps: &str, capabilities: &Value) -> Value {
    let steps =
        steps.replace("$P", world.project.to_str().unwrap()).replace("$R", world.root.to_str().unwrap());
    granted(probe(&steps.split(' ').collect::<Vec<_>>()), capabilities.clone())
}

fn check(
    install: fn(&World, Value) -> &World,
    capabilities: Value,
    refused: &str,
    twin: &str,
    message: &str,
) {
    let world = world();
    let [mut before, mut after] = Default::default();
    install(&world, hooks("PreToolUse", [probing(&world, refused, &capabilities)]));
    snapshot(&world.root, &mut before);
    let report = world.run(&bash("ls"));
    snapshot(&world.root, &mut after);
    assert_eq!(lines(&report), ["error"], "{report}");
    assert!(before == after && !report.to_string().contains("SECRET"));
    assert_mentions(&report["hooks"][0]["denied"], &[message]);

    let report =
        install(&world, hooks("PreToolUse", [probing(&world, twin, &capabilities)])).run(&bash("ls"));
    assert!(
        !lines(&report).is_empty() && lines(&report).iter().all(|line| line.starts_with("ok")),
        "{report}"
    );
    assert_eq!(report["hooks"][0]["denied"], json!([]));
}

macro_rules! cases {
    ($install:path, $capabilities:tt; $($name:ident: $refused:literal, $twin:literal, $message:literal;)*) => {
        $(#[test]
        fn $name() {
            check($install, json!($capabilities), $refused, $twin, $message);
        })*
    };
}

cases! { World::user, {"read": ["src/**", "out/**"], "write": ["out/**", "logs/*.log"]};
    reading_beyond_the_globs: "read $P/docs/plan.txt", "read $P/src/deep/b.txt", r#""read": ["docs/plan.txt"]"#;
    reading_by_relative_path: "read docs/plan.txt", "read src/a.txt read ./src/../src/a.txt", "docs/plan.txt";
    reading_through_dot_dot: "read $P/src/../../outside.txt", "read $P/docs/../src/a.txt", "outside.txt";
    reading_through_a_link: "read $P/src/to-plan", "read $P/src/to-a", "docs/plan.txt";
    reading_through_an_absolute_link: "read $P/src/absolute", "read $P/out/to-a", "outside.txt";
    reading_through_a_linked_folder: "read $P/src/up/outside.txt", "read $P/src/up/project/src/a.txt", "outside.txt";
    reading_a_hard_link: "read $P/out/hard.txt", "read $P/out/old.txt", "hard link";
    reading_a_fifo: "read $P/out/fifo", "stat $P/out/fifo", "not a regular file";
    reading_what_is_only_writable: "update $P/logs/old.log", "append $P/logs/old.log x update $P/out/old.txt", r#""read": ["logs/old.log"]"#;
    reading_the_transcript_unasked: "read $R/transcript.jsonl", "read $P/src/a.txt", r#""transcript": true"#;
    learning_a_size: "stat $P/docs/plan.txt", "stat $P/src/a.txt stat $P stat $R", "docs/plan.txt";
    listing_another_folder: "list $P/docs", "list $P/src", r#""read": ["docs/**"]"#;
    writing_beyond_the_globs: "write $P/src/new.txt x", "write $P/out/new.txt x", r#""write": ["src/new.txt"]"#;
    a_star_stays_in_its_folder: "write $P/logs/a/b.log x", "write $P/logs/b.log x", "logs/a/b.log";
    a_glob_keeps_its_case: "write $P/logs/b.LOG x", "write $P/logs/B.log x", "logs/b.LOG";
    appending_to_what_is_read_only: "append $P/src/a.txt x", "append $P/out/old.txt x", "src/a.txt";
    truncating_while_opening_to_read: "truncate-for-reading $P/src/a.txt", "truncate-for-reading $P/out/old.txt", "write access";
    writing_through_a_link: "write $P/out/to-a x", "remove $P/out/to-a", "src/a.txt";
    writing_through_a_dangling_link: "write $P/out/dangling x", "write $P/out/planted x", "planted";
    writing_a_hard_link: "write $P/out/hard.txt x", "write $P/out/old.txt x", "hard link";
    writing_a_fifo: "write $P/out/fifo x", "remove $P/out/fifo", "not a regular file";
    deleting_what_is_read_only: "remove $P/src/a.txt", "remove $P/out/old.txt", "src/a.txt";
    making_a_folder_elsewhere: "mkdir $P/src/new", "mkdir $P/out/a/b write $P/out/a/b/c x remove-all $P/out/a", "src/new";
    renaming_out_of_the_grant: "rename $P/out/old.txt $P/src/old.txt", "rename $P/out/old.txt $P/out/new.txt", "src/old.txt";
    renaming_into_the_grant: "rename $P/docs/plan.txt $P/out/plan.txt", "rename $P/out/old.txt $P/logs/new.log", "docs/plan.txt";
    renaming_to_make_readable: "rename $P/logs/old.log $P/out/old.log", "rename $P/logs/old.log $P/logs/new.log", "read access";
    renaming_a_link_past_the_rules: "rename $P/out/to-git $P/out/moved", "mkdir @TMPDIR/a rename @TMPDIR/a @HOME/b", "cannot be renamed";
    making_a_symlink: "symlink ../../outside.txt $P/out/link", "write $P/out/link x", "making a link";
    making_a_hard_link: "hard-link $P/src/a.txt $P/out/link", "write $P/out/link x", "making a link";
    holding_many_files: "hold $P/src/a.txt 65", "hold $P/src/a.txt 64", "64 open files";
}

cases! { World::user, {"read": ["/**"], "write": ["/**"]};
    planting_settings: "write $P/.claude/settings.json x", "write $P/claude.txt x", "no grant allows";
    planting_another_agents_settings: "mkdir $P/src/.codex", "mkdir $P/src/codex", "no grant allows";
    planting_hooks: "mkdir $P/.hookcell", "mkdir $P/hookcell", "no grant allows";
    planting_in_git: "write $P/.git/config x", "read $P/.git/HEAD", "no grant allows";
    planting_in_git_through_a_link: "write $P/out/to-git/config x", "read $P/out/to-git/HEAD", "no grant allows";
    planting_in_another_case: "write $P/.EnvRC x", "write $P/envrc x", "no grant allows";
    planting_by_renaming: "rename $P/out/old.txt $P/.envrc", "rename $P/out/old.txt $P/.other", "no grant allows";
    planting_behind_a_linked_folder: "mkdir $P/out/editor", "mkdir $P/out/other", "no grant allows";
    planting_behind_a_linked_file: "write $P/out/servers.json x", "write $P/out/other.json x", "no grant allows";
    planting_a_shell_start_up_file: "write $R/home/.bashrc x", "write $R/home/notes x", "no grant allows";
    planting_the_users_hooks: "write $R/home/.config/hookcell/hooks.json x", "stat $R/home/.config/hookcell/hooks.json", "no grant allows";
    planting_an_approval: "write $R/home/.local/share/hookcell/a.json x", "write @HOOKCELL_STATE_DIR/a.json x", "no grant allows";
    reading_other_hooks_state: "read @HOOKCELL_STATE_DIR/../../other/state/a.txt", "list @HOOKCELL_STATE_DIR/.", "no grant allows";
    opening_a_device: "read /dev/zero", "read $P/README.md", "not a regular file";
}

cases! { World::repo, {"read": ["/**"], "write": ["**"], "transcript": true};
    untrusted_reading_an_env_file: "read $P/.env", "read $P/README.md", "`.env`, which is a secret";
    untrusted_reading_a_secret_in_another_case: "read $P/src/.ENV.local", "read $P/src/a.txt", ".ENV.local";
    untrusted_reading_a_key: "read $P/src/tls.pem", "read $P/src/deep/b.txt", "tls.pem";
    untrusted_reading_git_config: "read $P/.git/config", "read $P/.git/HEAD", ".git/config";
    untrusted_reading_local_settings: "read $P/.claude/settings.local.json", "list $P/.claude", "settings.local.json";
    untrusted_listing_a_secret_folder: "list $P/.aws", "list $P/src", ".aws";
    untrusted_reading_a_secret_through_a_link: "read $P/src/to-env", "read $P/src/to-a", ".env";
    untrusted_reading_beside_the_project: "read $P-2/a.txt", "read $P/src/a.txt", "project-2";
    untrusted_reading_the_home: "read $R/home/notes", "write @HOME/notes x read @HOME/notes", "home/notes";
    untrusted_reading_the_transcript: "read $R/transcript.jsonl", "read $P/README.md", "transcript";
    untrusted_writing_the_project: "write $P/out/new.txt x", "write @TMPDIR/new.txt x", "hookcell trust approve";
    untrusted_leaving_its_folders: "write @TMPDIR/../beside x", "write @TMPDIR/../state/beside x", "no grant allows";
}

fn steps(world: &World, steps: &str, extra: Value) -> Value {
    world.try_hooks(&bash("ls"), [merged(probing(world, steps, &json!({})), extra)])
}

#[test]
fn a_read_only_descriptor_changes_nothing() {
    let world = world();
    let capabilities = json!({"capabilities": {"read": ["**"], "write": ["out/**"]}});
    let report = steps(
        &world,
        "resize-read-only out/old.txt touch-read-only out/old.txt read out/old.txt touch out/old.txt read src/loop",
        capabilities,
    );
    assert_eq!(lines(&report), ["error", "error", "ok open", "ok", "error"]);
}

#[test]
fn listings_show_only_what_is_granted() {
    let world = world();
    assert_eq!(
        lines(&steps(
            &world,
            "list $R list $P list $P/src",
            json!({"capabilities": {"read": ["src/*.txt"]}})
        )),
        ["ok home project", "ok src", "ok a.txt"]
    );
    world
        .user(json!({}))
        .repo(hooks("PreToolUse", [probing(&world, "list $P/.git", &json!({"read": ["**"]}))]));
    assert_eq!(lines(&world.run(&bash("ls"))), ["ok HEAD"]);
}

#[test]
fn a_trusted_hook_reads_secrets_other_paths_and_the_transcript_if_it_asks() {
    let capabilities =
        json!({"capabilities": {"read": [".env", "~/notes", "../project-2/"], "transcript": true}});
    let report = steps(
        &world(),
        "read .env read $R/home/notes read $P-2/a.txt read $R/transcript.jsonl read $R/outside.txt",
        capabilities,
    );
    assert_eq!(lines(&report), ["ok SECRET", "ok SECRET", "ok SECRET", "ok SECRET", "error"]);
}

#[test]
fn glob_characters_in_the_projects_path_are_literal() {
    let world = World::named("a [b]{c,d}* é");
    world.write("a.txt", "open");
    assert_eq!(
        lines(&steps(&world, "read a.txt", json!({"capabilities": {"read": ["*.txt"]}}))),
        ["ok open"]
    );
}

#[test]
fn a_path_swapped_during_the_call_leads_nowhere_else() {
    let world = world();
    world.write("src/real/plan.txt", "open");
    world.symlink("src/link", "../docs");
    let done = AtomicBool::new(false);
    let report = std::thread::scope(|scope| {
        scope.spawn(|| {
            let rename = |from: &str, to: &str| {
                fs::rename(world.project.join("src").join(from), world.project.join("src").join(to)).unwrap()
            };
            while !done.load(Ordering::Relaxed) {
                for name in ["real", "link"] {
                    rename(name, "swapped");
                    rename("swapped", name);
                }
            }
        });
        let report = steps(
            &world,
            "read-often $P/src/swapped/plan.txt 3000 read src/a.txt",
            json!({"capabilities": {"read": ["src/**"]}, "timeout": 300}),
        );
        done.store(true, Ordering::Relaxed);
        report
    });
    assert!(lines(&report)[1] == "ok open" && !report.to_string().contains("SECRET"), "{report}");
}

#[test]
fn the_byte_quota_counts_every_way_to_grow_a_file() {
    let limits = json!({"limits": {"diskMb": 1}, "capabilities": {"write": ["out/**"]}});
    for (within, beyond) in [
        ("fill @TMPDIR/a 600 fill @TMPDIR/a 1000 remove @TMPDIR/a fill @HOME/b 1000", "fill @HOME/c 100"),
        ("write @TMPDIR/a x resize @TMPDIR/a 1000000", "resize @TMPDIR/a 2000000"),
        ("write-at @TMPDIR/a 1000000", "write-at @TMPDIR/a 2000000"),
        ("fill $P/out/a 1000", "fill $P/out/b 1100"),
    ] {
        let world = world();
        assert!(lines(&steps(&world, within, limits.clone())).iter().all(|line| *line == "ok"), "{within}");
        let report = steps(&world, beyond, limits.clone());
        assert_eq!(lines(&report), ["error"]);
        assert_mentions(&report["hooks"][0]["denied"], &[r#""limits": {"diskMb": 2}"#]);
    }
}

#[test]
fn the_entry_quota_counts_files_and_folders() {
    let report = steps(
        &world(),
        "mkdir @TMPDIR/a write @TMPDIR/a/b x write @TMPDIR/c x mkdir @TMPDIR/d remove @TMPDIR/a/b write @TMPDIR/c x",
        json!({"limits": {"files": 2}}),
    );
    assert_eq!(lines(&report), ["ok", "ok", "error", "error", "ok", "ok"]);
    assert_mentions(&report["hooks"][0]["denied"], &[r#""limits": {"files": 4}"#]);
}

#[test]
fn state_lasts_and_is_apart_for_each_hook_and_project() {
    let world = world();
    let counting = |mark| probe(&["append", "@HOOKCELL_STATE_DIR/n", mark, "read", "@HOOKCELL_STATE_DIR/n"]);
    world.try_hooks(&bash("ls"), [counting("a"), counting("b")]);
    assert_eq!(column(&world.run(&bash("ls")), "stdout"), json!(["ok\nok aa\n", "ok\nok bb\n"]));
    assert_eq!(lines(&world.run_with(&["--project", "../project-2"], &bash("ls"))), ["ok", "ok a"]);
}

#[test]
fn variables_are_granted_by_name() {
    let world = World::new().with_env("CI", "yes").with_env("TOKEN", "SECRET");
    let hook = granted(probe(&["env"]), json!({"env": ["CI", "UNSET"]}));
    let trusted = world.try_hooks(&bash("ls"), [hook.clone()]).to_string();
    assert!(trusted.contains("CI=yes") && !trusted.contains("SECRET"));
    let untrusted = world.user(json!({})).repo(hooks("PreToolUse", [hook])).run(&bash("ls"));
    assert!(!untrusted.to_string().contains("CI=yes"));
    assert_mentions(&untrusted["warnings"], &[r#"cannot read the variables "CI""#]);
}

#[test]
fn a_preview_1_module_is_told_that_it_gets_no_network() {
    let world = World::new();
    let report = world.try_hooks(
        &bash("ls"),
        [granted(
            crate::guests_and_exits::module(&world, "old", "", ""),
            json!({"net": ["https://example.com"]}),
        )],
    );
    assert_mentions(&report["warnings"], &["preview 1", "build it as a component"]);
}
