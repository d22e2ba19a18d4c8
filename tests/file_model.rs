//! Random file operations in a real guest, against a simple model of the rules.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

/// Each file, and whether the grants below let a trusted hook read and write it.
const FILES: &[(&str, bool, bool)] = &[
    ("both/a", true, true),
    ("both/b", true, true),
    ("both/.env", true, true),
    ("both/.envrc", true, false),
    ("read/a", true, false),
    ("write/a.log", false, true),
    ("write/b.log", false, true),
    ("write/a", false, false),
    ("none/a", false, false),
    ("../outside", false, false),
];

/// Ways to spell a path that lead to the same file. `alias` links to the project.
const SPELLINGS: &[&str] = &["", "@CLAUDE_PROJECT_DIR/", "both/../", "none/alias/"];

type Files = BTreeMap<&'static str, String>;

fn apply(
    files: &mut Files,
    trusted: bool,
    operation: &str,
    from: usize,
    to: usize,
    text: &str,
) -> Option<String> {
    let rights = |(path, read, write): (&'static str, bool, bool)| {
        (path, read && (trusted || !path.contains(".env")), write && trusted)
    };
    let ((path, readable, writable), (target, target_readable, target_writable)) =
        (rights(FILES[from]), rights(FILES[to]));
    match operation {
        "read" if readable => return files.get(path).cloned(),
        "stat" if readable || writable => return files.get(path).map(|text| text.len().to_string()),
        "write" if writable => drop(files.insert(path, text.to_owned())),
        "append" if writable => files.entry(path).or_default().push_str(text),
        "remove" if writable => drop(files.remove(path)?),
        "rename" if writable && target_writable && (readable || !target_readable) => {
            let moved = files.remove(path)?;
            files.insert(target, moved);
        }
        _ => return None,
    }
    Some(String::new())
}

#[test]
fn the_guest_and_the_model_agree() {
    let operation = (
        select(&["read", "stat", "write", "append", "remove", "rename"][..]),
        0..FILES.len(),
        0..FILES.len(),
        select(SPELLINGS),
        "[a-z]{1,4}",
    );
    let scenario = (
        prop::bool::weighted(0.75),
        prop::collection::vec(any::<bool>(), FILES.len()),
        prop::collection::vec(operation, 1..60),
    );
    let config =
        Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let result = TestRunner::new(config).run(&scenario, |(trusted, present, operations)| {
        let world = World::new();
        world.symlink("none/alias", "..");
        for folder in ["both", "read", "write"] {
            std::fs::create_dir(world.project.join(folder)).unwrap();
        }
        let mut files: Files = FILES
            .iter()
            .zip(present)
            .filter(|(_, present)| *present)
            .map(|((path, ..), _)| (*path, path.to_string()))
            .collect();
        for (path, text) in &files {
            world.write(path, text);
        }

        let (mut steps, mut expected) = (Vec::new(), Vec::new());
        for (operation, from, to, spelling, text) in operations {
            expected.push(
                apply(&mut files, trusted, operation, from, to, &text)
                    .map_or("error".to_owned(), |result| format!("ok {result}").trim().to_owned()),
            );
            steps.extend([operation.to_owned(), format!("{spelling}{}", FILES[from].0)]);
            steps.extend(match operation {
                "write" | "append" => Some(text),
                "rename" => Some(format!("{spelling}{}", FILES[to].0)),
                _ => None,
            });
        }
        let capabilities = json!({"read": ["both/**", "read/*"], "write": ["both/**", "write/*.log"]});
        let settings =
            hooks("PreToolUse", [granted(merged(probe(&[]), json!({"args": steps})), capabilities)]);
        let report = if trusted { world.user(settings) } else { world.repo(settings) }.run(&bash("ls"));

        prop_assert_eq!(lines(&report), expected);
        let on_disk: Files = FILES
            .iter()
            .filter(|(path, ..)| world.exists(path))
            .map(|(path, ..)| (*path, world.read(path)))
            .collect();
        prop_assert_eq!(on_disk, files);
        Ok(())
    });
    result.unwrap();
}
