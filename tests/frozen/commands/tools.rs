//! `runtimes`, `completions`, and the program's own flags.

use hookcell::Runtime;

use crate::frozen::world::*;

#[test]
fn the_program_has_a_version_and_help_and_refuses_what_it_does_not_know() {
    let world = World::new();
    for flag in ["--version", "-V"] {
        assert!(world.cli(&[flag]).exits(0).stdout.starts_with("hookcell "));
    }
    for help in [&["--help"][..], &["-h"], &["help"], &["help", "run"], &["run", "--help"]] {
        assert!(!world.cli(help).exits(0).stdout.is_empty());
    }
    world.cli(&["never-a-command"]).exits(2);
    world.cli(&["check", "--never-a-flag"]).exits(2);
}

#[test]
fn there_are_completions_for_five_shells() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert_mentions(&World::new().cli(&["completions", shell]).exits(0).stdout, "hookcell");
    }
}

#[test]
fn runtimes_are_listed() {
    let world = World::new();
    for command in [&["runtimes"][..], &["runtimes", "list"]] {
        let listed = world.cli(command).exits(0).stdout;
        ["bash", "python", "javascript"].iter().for_each(|name| assert_mentions(&listed, name));
    }
}

#[test]
fn runtimes_are_installed_by_name_from_a_folder() {
    let world = World::new();
    world
        .cli(&["runtimes", "install", "bash", "python", "javascript", "--build-dir", "a", "--help"])
        .exits(0);
    let install = ["runtimes", "install", "javascript", "--from", "../built"];
    world.cli(&install).exits(1);

    let other = World::new().with_runtimes();
    let built = other.host().runtime_path(Runtime::JavaScript).unwrap();
    world.write("built/javascript.wasm", std::fs::read(built).unwrap());
    world.cli(&install).exits(0);
    assert!(world.host().runtime_path(Runtime::JavaScript).is_some());
}
