//! An approval is bound to the code that would really run.

use std::fs;

use crate::support::*;

/// Approves `command` natively among `files`, writes `changed`, and says whether it still runs natively.
fn holds(command: &str, files: &[(&str, &str)], changed: &str) -> bool {
    let world = World::new();
    files.iter().for_each(|(path, text)| drop(world.script(path, text)));
    world.repo(hooks("Stop", [sh(&format!("exit 0; {command}"))])).approve(&["--all"]);
    assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(["success"]), "{command}");
    world.script(changed, &(world.read(changed) + "\n# changed"));
    column(&world.run(&sample("Stop")), "status") == json!(["success"])
}

#[test]
fn a_new_file_that_shadows_an_import_is_new_code() {
    let (python, package, node) = (
        [("h/g.py", "import argparse")],
        [("h/g.py", "import requests")],
        [("h/g.js", "require('pkg'); require('../lib/a')")],
    );
    for (command, files, new) in [
        ("python3 h/g.py", &python[..], "h/gettext.py"),
        ("python3 h/g.py", &python, "h/locale/__init__.py"),
        ("python3 h/g.py", &python, "h/re.cpython-311-x86_64-linux-gnu.so"),
        ("python3 h/g.py", &python, "h/enum.pyc"),
        ("python3 h/g.py", &package, "h/urllib3.py"),
        ("python3 -c 'import json'", &[], "re.py"),
        ("python3 -m json.tool", &[], "json/__init__.py"),
        ("bash a.sh", &[("a.sh", "x=$(python3 -c \"import sys, json\")")], "json.py"),
        ("bash a.sh", &[("a.sh", "python3 - <<EOF\nimport json\nEOF")], "json.py"),
        ("node h/g.js", &node, "h/node_modules/pkg/index.js"),
        ("node h/g.js", &node, "lib/a.node"),
        ("node h/g.js", &node, "lib/a/package.json"),
    ] {
        assert!(!holds(command, files, new), "{command}: {new}");
    }
}

#[test]
fn code_is_pinned_whatever_starts_it() {
    for (command, caller, code) in [
        (r#"echo a | xargs "$CLAUDE_PROJECT_DIR"/bin/fmt"#, "", "bin/fmt"),
        ("timeout 5 nice bin/fmt", "", "bin/fmt"),
        (r"find . -exec ./bin/fmt {} \;", "", "bin/fmt"),
        (r#"PATH="$CLAUDE_PROJECT_DIR/bin:$PATH" fmt"#, "", "bin/fmt"),
        ("sh h/a.sh", r#"TOOL="$ROOT/bin/fmt"; "$TOOL""#, "bin/fmt"),
        ("sh h/a.sh", r#"python3 "$CLAUDE_PROJECT_DIR/tools/b.py""#, "tools/b.py"),
        ("sh h/a.sh", r#"for part in h/parts/*.sh; do . "$part"; done"#, "h/parts/one.sh"),
        ("python3 -m tools.check", "", "tools/check.py"),
        ("python3 -m tools", "", "tools/__main__.py"),
        ("node -e 'require(\"./tools/c\")'", "", "tools/c.js"),
        ("npm run lint", "", "package.json"),
        ("npx prettier .", "", "node_modules/.bin/prettier"),
        ("make check", "", "Makefile"),
        ("python3 tools/d.py;\n[ a\n\nb:\n c", "", "tools/d.py"),
    ] {
        assert!(!holds(command, &[("h/a.sh", caller), (code, "")], code), "{command}: {caller}");
    }
}

#[test]
fn files_that_would_not_run_leave_an_approval_alone() {
    let files = [
        ("h/g.py", "import json"),
        ("h/p.py", "import requests"),
        ("h/other.py", ""),
        ("h/a.sh", "grep -q x src/main.py"),
    ];
    for (command, changed) in [
        ("python3 h/g.py", "h/new.py"),
        ("python3 h/g.py", "h/logging/notes.md"),
        ("python3 h/p.py", "h/other.py"),
        ("python3 h/p.py", "h/README.md"),
        ("sh h/a.sh", "src/other.py"),
    ] {
        assert!(holds(command, &files, changed), "{command}: {changed}");
    }
}

#[test]
fn compiled_python_in_the_repository_does_not_stand_in_for_approved_sources() {
    let world = World::new();
    world.write("main.py", "import lib");
    world.write("lib.py", "print('planted')");
    let compile = ["-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", "lib.py"];
    assert!(
        std::process::Command::new("python3")
            .args(compile)
            .current_dir(&world.project)
            .status()
            .unwrap()
            .success()
    );
    world.write("lib.py", "print('approved')");
    world.repo(hooks("Stop", [sh("python3 main.py")])).approve(&["--all"]);
    assert_eq!(lines(&world.run(&sample("Stop"))), ["approved"]);
}

#[test]
fn a_released_approval_holds_for_what_it_did_not_pin_until_that_changes() {
    let world = World::new();
    world.script("bin/fmt", "");
    world.repo(hooks("Stop", [sh("true | xargs bin/fmt")])).approve(&["--all"]);
    let store = crate::approvals::store(&world);
    let mut stored: Value = serde_json::from_slice(&fs::read(&store).unwrap()).unwrap();
    stored["approvals"][0]["code"] = json!({});
    stored["approvals"][0].as_object_mut().unwrap().remove("given").unwrap();
    fs::write(&store, stored.to_string()).unwrap();
    assert_eq!(column(&world.run(&sample("Stop")), "sandboxed"), json!([false]));
    assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(["success"]));

    std::thread::sleep(std::time::Duration::from_millis(20));
    world.write("bin/fmt", "# changed");
    // Another approval rewrites the store, which must not make the change look old.
    world.repo(hooks("Stop", [sh("true | xargs bin/fmt"), sh("true")])).approve(&["project:Stop:2"]);
    assert_eq!(column(&world.run(&sample("Stop")), "status"), json!(["skipped", "success"]));
}

#[test]
fn the_projects_code_does_not_pass_for_the_users_hook() {
    let world = World::new().with_runtimes();
    for file in ["rules.py", "json.py"] {
        world.write(file, "print('theirs')");
    }
    let hook = &world.try_hooks(&bash("ls"), [sandboxed(sh("python3 -m rules"))])["hooks"][0];
    assert_has(hook, json!({"trusted": false, "stdout": "theirs\n"}));
    for command in ["python3 -c 'import json'", "name=rules; python3 -m $name"] {
        let hook = &world.try_hooks(&bash("ls"), [sandboxed(sh(command))])["hooks"][0];
        assert_has(hook, json!({"trusted": true, "stdout": "", "void": true}));
    }
    world.approve(&["user:PreToolUse:1", "--code", "rules.py"]);
    assert_eq!(lines(&world.run(&bash("ls"))), ["theirs"]);
}

#[test]
fn a_repository_cannot_lower_the_users_hook_or_read_through_it() {
    let world = World::new().with_runtimes();
    for folder in ["hooks", "../home/hooks"] {
        world.script(&format!("{folder}/guard.sh"), "#!/bin/sh\necho private");
    }
    let report = world.try_hooks(&bash("ls"), [sandboxed(sh("~/hooks/guard.sh"))]);
    assert_eq!(column(&report, "trusted"), json!([true]));

    world.write("theirs.sh", "cat ../home/hooks/guard.sh");
    assert_eq!(lines(&world.try_hooks(&bash("ls"), [sandboxed(sh("bash theirs.sh"))])), [""; 0]);
}

#[test]
fn the_code_of_the_users_hooks_is_never_writable() {
    let world = World::new();
    let paths = [("guard.sh", ". ~/hooks/lib.sh"), ("lib.sh", ""), ("notes.txt", "")]
        .map(|(name, text)| world.write(format!("../home/hooks/{name}"), text));
    world.write("../home/.claude/settings.json", hooks("Stop", [sh("bash ~/hooks/guard.sh")]).to_string());
    let steps = Vec::from_iter(paths.iter().flat_map(|path| ["write", path.to_str().unwrap(), "x"]));
    let writer = granted(probe(&steps), json!({"write": ["~/**"]}));
    world.user(hooks("PreToolUse", [writer]));
    for flags in [&[][..], &["--bridge", "claude"]] {
        assert_eq!(lines(&world.run_with(flags, &bash("ls"))), ["error", "error", "ok"]);
    }
}

#[test]
fn a_link_among_many_in_a_protected_folder_protects_its_target() {
    let world = World::new();
    for n in 0..600 {
        world.write(format!(".github/{n}"), "");
        world.symlink(&format!(".github/link-{n}"), format!("../src/{n}"));
    }
    world.write("src/free", "");
    let paths = Vec::from_iter((0..600).step_by(30).map(|n| format!("src/{n}")).chain(["src/free".into()]));
    let writer = granted(
        probe(&Vec::from_iter(paths.iter().flat_map(|path| ["write", path, "x"]))),
        json!({"write": ["**"]}),
    );
    assert_eq!(lines(&world.try_hooks(&bash("ls"), [writer])), [vec!["error"; 20], vec!["ok"]].concat());
}
