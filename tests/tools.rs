//! Real formatters, linters and test runners, as a repository's hooks in the jail.

use crate::support::*;

const FILE: &str = r#""$(jq -r .tool_input.file_path)""#;

fn with_node_modules(world: &World) {
    world.natively(&format!("cp -R '{}/tools/node_modules' .", toolchains().display()));
}

fn with_venv(world: &World) {
    let folder = toolchains().display();
    world.natively(&format!(
        "python3 -m venv --without-pip .venv &&
         '{folder}/bin/pip' --python .venv/bin/python install -q --no-index --find-links '{folder}/wheels' black pytest ruff"
    ));
}

/// Each of the `lines` turns the edited file from `messy` into `tidy`, and leaves its twin alone.
#[track_caller]
fn assert_formats(world: &World, extension: &str, [messy, tidy]: [&str; 2], lines: &[&str]) {
    let [edited, twin] = ["edited", "twin"].map(|name| format!("src/{name}.{extension}"));
    for line in lines {
        world.write(&edited, messy);
        world.write(&twin, messy);
        let hook = world.jailed(&line.replace("FILE", FILE), &world.edit(&edited));
        assert_eq!([world.read(&edited), world.read(&twin)], [tidy, messy], "{line}: {hook}");
        if line.contains("FILE") {
            assert_has(&hook, json!({"exit_code": 0, "jailed": true, "denied": []}));
        }
    }
}

/// `line` holds a Stop while `path` is `bad`, with this `finding`, and lets it pass once that is `good`.
#[track_caller]
fn assert_gates(world: &World, line: &str, path: &str, [bad, good]: [&str; 2], finding: &str) {
    let gate = format!("{line} >&2 || exit 2");
    world.write(path, bad);
    let hook = world.jailed(&gate, &sample("Stop"));
    assert_has(&hook, json!({"status": "blocking", "denied": []}));
    assert_mentions(&hook["stderr"], &[finding]);
    world.write(path, good);
    assert_has(&world.jailed(&gate, &sample("Stop")), json!({"status": "success", "denied": []}));
}

#[test]
fn prettier_eslint_tsc_and_npm_test() {
    in_each_jail(|world| {
        with_node_modules(&world);
        world.write("package.json", r#"{"scripts": {"test": "node --test sum.test.js"}}"#);
        let lines = [
            "npx prettier --write FILE",
            "node_modules/.bin/prettier --write FILE",
            "echo FILE | xargs -I {} npx prettier --write {}",
            "export PATH=$PWD/node_modules/.bin:$PATH; which prettier && prettier --write FILE",
            "npx prettier --write src",
        ];
        assert_formats(&world, "js", ["let a=1", "let a = 1;\n"], &lines);

        world.write("eslint.config.js", r#"module.exports = [{rules: {"no-var": "error"}}]"#);
        assert_gates(&world, "npx eslint a.js", "a.js", ["var a", "let a"], "no-var");
        let typed = ["let a: number = ''", "let a: number = 1"];
        assert_gates(&world, "npx tsc --noEmit --lib es5 --types estree a.ts", "a.ts", typed, "TS2322");
        let tests = ["require('assert').equal(1 + 1, 3)", "require('assert').equal(1 + 1, 2)"];
        for line in ["npm test", "node --test sum.test.js"] {
            assert_gates(&world, line, "sum.test.js", tests, "2 == 3");
        }
    });
}

#[test]
fn an_approval_for_the_jail_outlasts_installing_the_tools() {
    let world = World::new().with_runtimes();
    world
        .repo(hooks("PostToolUse", [sh(&format!("npx prettier --write {FILE}"))]))
        .approve(&["--all", "--jailed"]);
    with_node_modules(&world);
    world.write("a.js", "let a=1");
    assert_eq!(
        (&world.run(&world.edit("a.js"))["warnings"], &*world.read("a.js")),
        (&json!([]), "let a = 1;\n")
    );
}

#[test]
fn ruff_black_and_pytest() {
    in_each_jail(|world| {
        with_venv(&world);
        let lines = [
            ".venv/bin/ruff format FILE",
            "source .venv/bin/activate && command -v black && black -q FILE",
            ".venv/bin/python -m ruff format FILE",
            ".venv/bin/ruff format src",
        ];
        assert_formats(&world, "py", ["a=1", "a = 1\n"], &lines);
        assert_gates(&world, ".venv/bin/ruff check a.py", "a.py", ["import os\n", "A = 1\n"], "F401");
        let tests = [3, 2].map(|sum| format!("def test_sum(tmp_path):\n    assert 1 + 1 == {sum}\n"));
        assert_gates(&world, ".venv/bin/pytest -q", "test_sum.py", [&tests[0], &tests[1]], "1 failed");
        let tests = [3, 2].map(|sum| format!("assert 1 + 1 == {sum}, 'no sum'\nimport unittest\nclass A(unittest.TestCase):\n    def test(self): pass"));
        assert_gates(
            &world,
            "python3 -m unittest check_sum",
            "check_sum.py",
            [&tests[0], &tests[1]],
            "no sum",
        );
        assert!(![".pytest_cache", ".ruff_cache", "__pycache__"].iter().any(|name| world.exists(name)));
    });
}

#[test]
fn gofmt_and_cargo_fmt_from_the_home_folder() {
    in_each_jail(|world| {
        let path = format!("{}/home/go/bin:{}", world.root.display(), world.env["PATH"]);
        let world = world.with_env("PATH", path);
        world.natively(&format!(
            r#"mkdir -p ~/go/bin && cp "$(PATH='{}' && command -v gofmt)" ~/go/bin"#,
            toolchain_path()
        ));
        assert_formats(&world, "go", ["package  a", "package a\n"], &["gofmt -w FILE"]);

        world.write("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2024\"\n");
        world.write("src/lib.rs", "mod edited;\nmod twin;\n");
        assert_formats(&world, "rs", ["fn  a(){}", "fn a() {}\n"], &["rustfmt FILE", "cargo fmt"]);
    });
}

#[test]
fn a_script_that_needs_a_package_gets_the_real_interpreter() {
    in_each_jail(|world| {
        with_venv(&world);
        world.write("hook.py", "import json, sys\nevent = json.load(sys.stdin)\nimport iniconfig\nprint(event['tool_name'], sys.platform)");
        let hook = world.jailed("uv run hook.py", &bash("ls"));
        assert_has(&hook, json!({"stdout": "Bash linux\n", "jailed": true, "denied": []}));

        world.write(
            "hook.js",
            "console.log(require('zlib').gzipSync(require('fs').readFileSync(0)).length > 0)",
        );
        assert_has(
            &world.jailed("node hook.js", &bash("ls")),
            json!({"stdout": "true\n", "jailed": true, "denied": []}),
        );
    });
}
