//! The author's loop in every language, as a new user would type it.

mod capabilities;
mod modules;

use std::path::PathBuf;

use crate::support::*;

/// A world whose project is the new hook's folder.
fn new_hook(language: &str) -> World {
    let mut world = World::named("my hooks");
    assert_eq!(world.cli(&["new", "my-guard", "--lang", language], "").code, 0);
    world.project.push("my-guard");
    world
}

fn built(world: &World) -> PathBuf {
    let output = build(&world.project);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    world.project.join("my-guard.wasm")
}

/// `crash` replaces a piece of the source with something that fails, with the message "boom".
fn the_loop(language: &str, kind: &str, source: &str, crash: (&str, &str)) {
    let world = new_hook(language);
    assert_mentions(&world.cli(&["test", "--no-build"], "").stderr, &["run `hookcell build`"]);
    built(&world);
    assert_eq!(world.read("cases.json"), include_str!("../guest-sdk/templates/shared/cases.json"));
    let tested = world.cli(&["test"], "");
    assert_eq!(tested.code, 0, "{}{}", tested.stdout, tested.stderr);
    assert_mentions(&tested.stdout, &["ok a force push is denied", "4 passed, 0 failed"]);
    let described = world.cli(&["inspect", "--json", "my-guard.wasm"], "").stdout;
    assert_mentions(&described, &[&format!(r#""kind": "{kind}""#)]);
    assert!(!described.contains("wasi:http"), "a host without `net` could not load it");

    assert!(!tested.stderr.contains("stale") && !tested.stderr.contains("Building"), "{}", tested.stderr);

    // The file alone says when it runs.
    world.write("../sent/my-guard.wasm", std::fs::read(world.project.join("my-guard.wasm")).unwrap());
    assert_mentions(
        &world.cli(&["add", "../sent/my-guard.wasm"], "").stderr,
        &[r#"PreToolUse "Bash" {"onFailure":"block"}"#],
    );
    let answer = world.answer(&bash("git push -f"));
    assert_eq!((answer.code, answer.stderr.as_str()), (2, "force push is not allowed\n"));
    assert_eq!(world.answer(&bash("git status")).code, 0);
    let padded = format!("echo {}; git push -f", "é ".repeat(300_000));
    assert_eq!(world.run(&bash(&padded))["reason"], "force push is not allowed");

    let text = world.read(source);
    let line = text[..text.find(crash.0).unwrap()].matches('\n').count() + 1;
    world.write(source, text.replacen(crash.0, crash.1, 1));
    built(&world);
    let tested = world.cli(&["test", "force push"], "");
    assert_eq!(tested.code, 1);
    assert_mentions(&tested.stdout, &["FAILED", "boom", source]);
    let place = if language == "c" { format!("guard: {}", line + 2) } else { format!("{source}:{line}") };
    assert_mentions(&tested.stdout, &[&place]);
}

#[test]
fn rust() {
    the_loop(
        "rust",
        "typed",
        "src/lib.rs",
        (r#"Response::deny("force push is not allowed")"#, r#"panic!("boom")"#),
    );
}

#[test]
fn python() {
    the_loop(
        "python",
        "typed",
        "hook.py",
        (r#"return deny("force push is not allowed")"#, r#"raise ValueError("boom")"#),
    );
}

const THROW: (&str, &str) = (r#"return deny("force push is not allowed")"#, r#"throw new Error("boom")"#);

#[test]
fn javascript() {
    the_loop("js", "typed", "hook.js", THROW);
}

#[test]
fn typescript() {
    the_loop("ts", "typed", "hook.ts", THROW);
}

#[test]
fn go() {
    the_loop("go", "preview1", "main.go", ("switch {", r#"panic("boom"); switch {"#));
}

#[test]
fn c() {
    the_loop(
        "c",
        "preview1",
        "hook.c",
        (
            "const char *reason = NULL;",
            "\n#include <assert.h>\nassert(!\"boom\"); const char *reason = NULL;",
        ),
    );
}

#[test]
fn test_builds_what_is_stale() {
    let world = new_hook("js").with_env("PATH", toolchain_path());
    let builds = |world: &World| {
        let finished = world.cli(&["test"], "");
        assert_eq!(finished.code, 0, "{}{}", finished.stdout, finished.stderr);
        finished.stderr.contains("Building")
    };
    assert_eq!([builds(&world), builds(&world)], [true, false]);
    world.write("VERSION", "\u{feff}1.2\r\n");
    assert!(builds(&world));
    assert_mentions(
        &world.cli(&["inspect", "my-guard.wasm"], "").stdout,
        &["name:     my-guard\nversion:  1.2\n"],
    );

    world.write("VERSION", "1.3");
    let finished = world.with_env("PATH", "/nonexistent").cli(&["test"], "");
    assert_mentions(&finished.stderr, &["is stale, and the tools to build it are missing"]);
}

#[test]
fn a_missing_tool_comes_with_the_command_that_installs_it() {
    for (language, command) in [
        ("rust", "rustup.rs"),
        ("rust", "rustup target add"),
        ("ts", "componentize-qjs@"),
        ("ts", "sucrase@"),
        ("python", "pip install componentize-py"),
        ("js", "npm install --global componentize-qjs"),
        ("go", "go.dev"),
        ("c", "pip install ziglang"),
    ] {
        let finished = new_hook(language).with_env("PATH", "/nonexistent").cli(&["build"], "");
        assert_eq!(finished.code, 1);
        assert_mentions(&finished.stderr, &["is not installed; install it with", command]);
    }
}

#[test]
fn a_failed_build_keeps_the_last_component() {
    let world = new_hook("c");
    let before = std::fs::read(built(&world)).unwrap();
    world.write("hook.c", "int main(void) { nonsense }");
    let output = build(&world.project);
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["hook.c:1", "failed"]);
    assert_eq!(std::fs::read(world.project.join("my-guard.wasm")).unwrap(), before);
}

fn assert_speaks_the_contract(component: PathBuf) {
    let hook = granted(merged(wasm(component, &[]), json!({"config": 7})), json!({"exec": [["true"]]}));
    let reason = r#"s1 Bash Some("7") true false true (hookcell: it was refused the effect `ask-user`)"#;
    assert_eq!(World::new().try_hooks(&bash("ls"), [hook])["reason"], reason);
}

#[test]
fn a_component_made_from_the_wit_alone_works() {
    assert_speaks_the_contract(guest("bare"));
}

#[test]
fn guests_built_for_the_first_contract_still_work() {
    let frozen = repository().join("tests/frozen");
    assert_speaks_the_contract(frozen.join("typed-0.1.0.wasm"));
    for name in ["command-0.2.wasm", "preview1.wasm"] {
        assert_eq!(
            World::new().try_hooks(&bash("shred x; git push -f"), [wasm(frozen.join(name), &[])])["hooks"][0]
                ["exit_code"],
            2,
            "{name}"
        );
    }
}
