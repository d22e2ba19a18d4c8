//! Random file operations in a real guest, against a simple model of the rules.

mod model;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use self::model::{Entry, FILES, FOLDERS, Model, READ, SPELLINGS, Tree, WRITE};
use crate::support::*;

fn on_disk(world: &World) -> Tree {
    let present = FILES.iter().filter(|path| world.exists(path));
    present.map(|path| (path.to_string(), Entry::File(world.read(path)))).collect()
}

#[test]
fn the_guest_and_the_model_agree() {
    let operation = (
        select(&["read", "stat", "write", "append", "remove", "rename"][..]),
        select(FILES),
        select(FILES),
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
        for folder in FOLDERS {
            std::fs::create_dir(world.project.join(folder)).unwrap();
        }
        for (path, _) in FILES.iter().zip(present).filter(|(_, present)| *present) {
            world.write(path, path);
        }
        let mut model = Model::new(on_disk(&world), trusted, false);

        let (mut steps, mut expected) = (Vec::new(), Vec::new());
        for (operation, from, to, spelling, text) in operations {
            let result = model.apply(operation, from, if operation == "rename" { to } else { &text });
            expected
                .push(result.map_or("error".to_owned(), |result| format!("ok {result}").trim().to_owned()));
            steps.extend([operation.to_owned(), format!("{spelling}{from}")]);
            steps.extend(match operation {
                "write" | "append" => Some(text),
                "rename" => Some(format!("{spelling}{to}")),
                _ => None,
            });
        }
        let capabilities = json!({"read": READ, "write": WRITE});
        let settings =
            hooks("PreToolUse", [granted(merged(probe(&[]), json!({"args": steps})), capabilities)]);
        let report = if trusted { world.user(settings) } else { world.repo(settings) }.run(&bash("ls"));

        prop_assert_eq!(lines(&report), expected);
        prop_assert_eq!(on_disk(&world), model.disk);
        Ok(())
    });
    result.unwrap();
}
