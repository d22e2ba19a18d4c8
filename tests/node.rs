//! Corners of Node, against the real one.

use crate::support::*;

fn sandboxed_run(world: &World, line: &str) -> Value {
    world.run_sandboxed(line, json!({"limits": {"memoryMb": 32}}), &bash("ls"))
}

#[track_caller]
fn assert_as_node(world: &World, line: &str) {
    assert_has(&sandboxed_run(world, line), json!({"stdout": world.natively(line), "denied": []}));
}

#[track_caller]
fn assert_script_as_node(world: &World, script: &str) {
    world.write("a.js", script);
    assert_as_node(world, "node a.js");
}

#[test]
fn a_file_larger_than_the_memory_is_read_by_line() {
    let world = World::new().with_runtimes();
    world.write("t", ("x".repeat(9995) + "→\n").repeat(4000) + "a\r\nb\rc");
    let lines =
        "const lines = require('readline').createInterface({input: require('fs').createReadStream('t')})";
    for reader in [
        "lines.on('line', line => n += line.length).on('close', () => console.log(n))",
        "(async () => { for await (const line of lines) n += await new Promise(done => setImmediate(done, line.length)); console.log(n) })()",
    ] {
        assert_script_as_node(&world, &format!("let n = 0; {lines}; {reader}"));
    }
}

#[test]
fn a_read_stream_keeps_to_its_range_and_reports_a_missing_file() {
    let world = World::new().with_runtimes();
    world.write("t", "0123456789");
    let script = "const {createReadStream} = require('fs');
        (async () => {
          for (const options of [{start: 2, end: 6, highWaterMark: 2}, {end: 0}, {start: 20}, {}]) {
            const pieces = [];
            for await (const piece of createReadStream('t', options)) pieces.push(String(piece));
            console.log(pieces.join('|'));
          }
          for (let i = 0; i < 100; i++) await createReadStream('t').toArray();
          createReadStream('none').on('data', console.log).on('error', error => console.log(error.code));
        })()";
    assert_script_as_node(&world, script);
}

#[test]
fn a_long_event_is_read_before_a_timer_fires() {
    let world = World::new().with_runtimes();
    let script = "let n = 0; setTimeout(() => process.exit(0), 1);
        process.stdin.on('data', piece => n += piece.length).on('end', () => process.exit(n > 4e6 ? 2 : 1))";
    world.write("a.js", script);
    assert_eq!(
        world.repo(hooks("PreToolUse", [sh("node a.js")])).run(&bash(&"x".repeat(4 << 20)))["blocked"],
        true
    );
}

#[test]
fn atomics_work_on_one_thread() {
    let script = "const a = new Int32Array(new SharedArrayBuffer(8)), b = new Uint8Array(1), c = new BigInt64Array(1);
        const {add, sub, store, load, compareExchange, wait, notify} = Atomics;
        console.log(wait(a, 0, 0, 5), wait(a, 0, 1), notify(a, 0), store(a, 1, 3.7), add(a, 1, 2), load(a, 1));
        console.log(sub(b, 0, 1), compareExchange(b, 0, -1, 7), b[0], add(c, 0, 2n), c[0]);
        for (const wrong of [() => load(a, 2), () => load([], 0), () => wait(new Int32Array(1), 0, 0, 1)])
          try { wrong() } catch (error) { console.log(error.name) }";
    assert_script_as_node(&World::new().with_runtimes(), script);
}

#[test]
fn an_evaluated_import_resolves_from_the_file_that_made_it_or_voids_the_run() {
    let world = World::new().with_runtimes();
    let imports = "new Function('name', 'return import(name)')('./main.mjs')";
    for folder in ["one", "two"] {
        world.write(format!("{folder}/main.mjs"), format!("console.log('{folder}')"));
        world.write(format!("{folder}/start.cjs"), imports);
    }
    assert_script_as_node(&world, "require('./one/start.cjs')");
    world.write("a.js", "require('./one/start.cjs'); require('./two/start.cjs')");
    assert_mentions(&sandboxed_run(&world, "node a.js")["denied"], &["an evaluated `import()`"]);
}

#[test]
fn a_linked_program_resolves_from_its_target() {
    let world = World::new().with_runtimes();
    let package = "node_modules/.pnpm/tool@1/node_modules";
    world.write(format!("{package}/helper/index.js"), "module.exports = 'helper'");
    world.write(format!("{package}/tool/own.js"), "module.exports = 'own'");
    world.write(format!("{package}/tool/package.json"), r#"{"type": "commonjs"}"#);
    let script =
        "#!/usr/bin/env node\nconsole.log(require('../own'), require('helper'), __filename, process.argv[1])";
    world.script(&format!("{package}/tool/bin/cli"), script);
    world.symlink("node_modules/tool", ".pnpm/tool@1/node_modules/tool");
    world.symlink("node_modules/.bin/tool", "../tool/bin/cli");
    world.write("package.json", r#"{"type": "module"}"#);
    for line in ["node_modules/.bin/tool", "node node_modules/.bin/tool", "true && ./node_modules/.bin/tool"]
    {
        assert_as_node(&world, line);
    }
}

#[test]
fn running_out_of_stack_cannot_be_caught() {
    let world = World::new().with_runtimes();
    let script = |depth: u32| {
        format!("const f = n => n && f(n - 1) + 1; try {{ console.log(f({depth})) }} catch {{}}")
    };
    assert_script_as_node(&world, &script(2000));
    world.write("a.js", script(1_000_000));
    assert_eq!(sandboxed_run(&world, "node a.js")["void"], true);
}

#[test]
fn a_child_that_outlasts_its_timeout_voids_the_run() {
    let world = World::new().with_runtimes();
    for (seconds, millis, is_void) in [(0.0, 100_000, false), (0.05, 1, true)] {
        world.write(
            "a.js",
            format!("require('child_process').execSync('sleep {seconds}', {{timeout: {millis}}})"),
        );
        assert_eq!(sandboxed_run(&world, "node a.js")["void"], is_void);
    }
}
