//! The examples, installed as their hooks files say.

use std::fs;

use crate::support::*;

/// Copies an example out of the checkout, and returns its hooks file.
pub fn install(world: &World, name: &str) -> String {
    world.write(format!("../{name}/{name}.wasm"), fs::read(guest(name)).unwrap());
    let hooks = fs::read(repository().join("examples").join(name).join("hooks.json")).unwrap();
    world.write(format!("../{name}/hooks.json"), hooks).display().to_string()
}

fn answer(name: &str, event: &str) -> (i32, String) {
    let world = World::new();
    let event = fs::read(repository().join(format!("examples/{name}/events/{event}.json"))).unwrap();
    let finished = world.cli(&["run", "--settings", &install(&world, name)], event);
    (finished.code, finished.stderr)
}

#[test]
fn command_guard() {
    assert_eq!(answer("command-guard", "force-push"), (2, "force push to main\n".into()));
    assert_eq!(answer("command-guard", "status"), (0, String::new()));
}

#[test]
fn secret_file_guard() {
    let (code, stderr) = answer("secret-file-guard", "read-env");
    assert_eq!(code, 2);
    assert_mentions(&stderr, &[".env holds secrets"]);
    assert_eq!(answer("secret-file-guard", "read-source"), (0, String::new()));
}
