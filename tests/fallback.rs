//! A script that our interpreter cannot run faithfully gets the real one, where its hook has the jail.

use crate::support::*;

const FORKS: &str =
    "import os, sys\nif os.fork(): os.wait(); print(sys.maxsize.bit_length(), len(sys.stdin.read()) > 9)\n";
const UNFIT: &str = "import sys
try: from wit_world.imports.system import unfit
except ImportError: print('real')
else: unfit('a feature'); print('ours')";

fn forking_world() -> World {
    let world = World::new().with_runtimes();
    world.write("hook.py", FORKS);
    world
}

fn call(world: &World, line: &str) -> Value {
    world.user(json!({"autoJail": true})).repo(hooks("PreToolUse", [sh(line)])).run(&bash("ls"))
}

#[track_caller]
fn assert_ours(report: &Value) {
    assert_eq!(report["hooks"][0]["jailed"], false, "{report}");
    assert_mentions(&report["hooks"][0]["denied"], &["os.fork, which the sandbox lacks"]);
}

#[track_caller]
fn assert_real(report: &Value, stdout: &str) {
    assert_has(&report["hooks"][0], json!({"stdout": stdout, "denied": [], "jailed": true}));
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn without_the_jail_the_remedy_is_the_jail() {
    let world = forking_world();
    for _ in 0..2 {
        let report = world.repo(hooks("PreToolUse", [sh("python3 hook.py")])).run(&bash("ls"));
        assert_ours(&report);
        assert_mentions(&report["hooks"][0]["denied"], &["--jailed"]);
    }
    assert!(!world.exists("../home/.local/share/hookcell/fallbacks-v1"));
}

#[test]
fn the_next_call_gets_the_real_interpreter() {
    in_each_jail(|world| {
        world.write("hook.py", FORKS);
        let first = call(&world, "python3 hook.py");
        assert_ours(&first);
        assert_mentions(&first["warnings"], &["from the next call on, the real `python3` takes over"]);
        assert_real(&call(&world, "python3 hook.py"), "63 True\n");
    });
}

#[test]
fn only_the_process_that_lacked_something_is_handed_over_whatever_its_arguments() {
    let world = forking_world();
    world.write("other.py", "import sys; print(sys.maxsize.bit_length())");
    let line = "python3 hook.py $RANDOM; python3 other.py";
    assert_ours(&call(&world, line));
    assert_real(&call(&world, line), "63 True\n31\n");
}

#[test]
fn tsx_is_taken_over_by_node_with_the_projects_package() {
    let world = World::new().with_runtimes();
    world.write("node_modules/tsx/index.js", "console.log('loaded')");
    world.write("hook.js", "console.log(typeof WebAssembly)");
    assert_eq!(lines(&call(&world, "node_modules/.bin/tsx hook.js")), ["undefined"]);
    assert_real(&call(&world, "node_modules/.bin/tsx hook.js"), "loaded\nobject\n");
}

#[test]
fn a_changed_script_module_or_runtime_gets_our_interpreter_again() {
    let world = forking_world();
    world.write("main.py", "import hook");
    let change_runtime = || {
        world.natively(r#"sed -i 's/"runtime":"/&0/' ~/.local/share/hookcell/fallbacks-v1/*"#);
    };
    let changes: [&dyn Fn(); 4] = [
        &|| {},
        &|| drop(world.write("main.py", "import hook # changed")),
        &|| drop(world.write("hook.py", format!("{FORKS}# changed"))),
        &change_runtime,
    ];
    for change in changes {
        change();
        assert_ours(&call(&world, "python3 main.py"));
        assert_real(&call(&world, "python3 main.py"), "63 True\n");
    }
}

#[test]
fn a_crash_of_the_interpreter_counts_and_a_limit_of_the_grant_does_not() {
    let world = World::new().with_runtimes();
    world.write(
        "crash.py",
        "import faulthandler, sys\nif sys.maxsize < 2**32: faulthandler._sigabrt()\nprint('linux')",
    );
    assert_mentions(&call(&world, "python3 crash.py")["warnings"], &["from the next call on"]);
    assert_real(&call(&world, "python3 crash.py"), "linux\n");

    for _ in 0..2 {
        let report = call(&world, "python3 -c 'bytearray(300 << 20)'");
        assert_mentions(&report["warnings"], &["more than 256 MiB of memory"]);
        assert_eq!(report["hooks"][0]["jailed"], false);
    }
}

#[test]
fn a_script_that_is_known_to_be_unfit_gets_the_real_interpreter_at_once() {
    let world = World::new().with_runtimes();
    world.write("hook.py", UNFIT);
    let report = world.repo(hooks("PreToolUse", [sh("python3 hook.py")])).run(&bash("ls"));
    assert_eq!(lines(&report), ["ours"]);
    assert_mentions(&report["hooks"][0]["denied"], &["a feature, which the sandbox lacks", "--jailed"]);
    assert_real(&call(&world, "python3 hook.py"), "real\n");
}

#[test]
#[cfg(target_os = "linux")]
fn where_the_jail_fails_our_interpreter_still_refuses() {
    let world = World::new().with_runtimes();
    world.write("hook.py", "import os\ntry: os.fork()\nfinally: exit(2)");
    assert_ours(&call(&world, "python3 hook.py"));
    without(nix::libc::SYS_landlock_create_ruleset, nix::errno::Errno::ENOSYS, || {
        let report = call(&world, "python3 hook.py");
        assert_eq!(report["blocked"], true);
        assert_mentions(&report["hooks"][0]["denied"], &["needs the jail, and there is none"]);
    });
}

#[test]
fn a_script_that_keeps_state_in_its_layer_stays_and_one_that_keeps_a_log_does_not() {
    let world = World::new().with_runtimes();
    world.write("hook.py", format!("import sys; open(sys.argv[1], 'a').close()\n{FORKS}"));
    assert_ours(&call(&world, "python3 hook.py hook.log"));
    assert_eq!(lines(&call(&world, "python3 hook.py hook.log")), ["63 True"]);
    for path in ["seen", "seen", "../home/hook.log", "../home/hook.log"] {
        let report = call(&world, &format!("python3 hook.py {path}"));
        assert_ours(&report);
        assert_mentions(
            &report["warnings"],
            &["cannot take over", "no layer for", path.trim_start_matches('.')],
        );
    }
}

#[test]
fn the_state_that_a_real_interpreter_does_not_see_or_cannot_keep_is_reported() {
    let writes = "from os.path import *\nfor name in sys.argv[1:]: open(expanduser(expandvars(name)), 'w')";
    let world = World::new().with_runtimes();
    world.write("hook.py", format!("{UNFIT}\n{writes}"));
    for (path, cause) in [("$TMPDIR/seen", "keeping `seen` in `/tmp`"), ("~/seen", "a layer for its writes")]
    {
        assert_mentions(&call(&world, &format!("python3 hook.py '{path}'"))["hooks"][0]["denied"], &[cause]);
    }

    call(&world, "echo >marker");
    assert_mentions(
        &call(&world, "python3 hook.py")["warnings"],
        &["did not see private files such as `marker`"],
    );
}

#[test]
fn a_hook_that_reaches_out_or_is_refused_code_stays() {
    let world = forking_world();
    world.write("../home/hook.py", FORKS);
    world.write(
        "../home/loads.py",
        format!("try: exec(__import__('io').open_code('hook.py').read())\nexcept OSError: pass\n{FORKS}"),
    );
    let own = |script: &str, capabilities| {
        let hook = granted(sandboxed(sh(&format!("python3 ~/{script}"))), capabilities);
        world.try_hooks(&bash("ls"), [hook])
    };
    for _ in 0..2 {
        let report = own("hook.py", json!({"jail": true, "net": ["http://127.0.0.1:1"]}));
        assert_ours(&report);
        assert_ours(&own("loads.py", json!({"jail": true})));
    }
}

#[test]
fn no_script_can_write_what_is_remembered() {
    let world = World::new().with_runtimes();
    let folder = "../home/.local/share/hookcell/fallbacks-v1";
    world.write(format!("{folder}/kept.json"), "{}");
    call(&world, &format!("echo >{folder}/kept.json; perl -e 'open F, q(>{folder}/new.json)'"));
    assert_eq!(world.natively(&format!("cd {folder}; ls; cat *")), "kept.json\n{}");
}
