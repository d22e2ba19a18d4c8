//! Children that stream, and the rest of what the shell asks of the host. The parent here is a Python script.

use crate::support::*;

fn run_in(world: &World, script: &str, keys: Value) -> Value {
    world.write("parent.py", include_str!("guests/parent.py"));
    world.write("main.py", format!("from parent import *\n{script}\n"));
    world.run_sandboxed("python3 main.py", keys, &bash("ls"))
}

fn run(script: &str, keys: Value) -> Value {
    run_in(&World::new().with_runtimes(), script, keys)
}

fn with_jail() -> Value {
    json!({"capabilities": {"read": ["**"], "jail": true}})
}

#[track_caller]
fn assert_sound(hook: &Value, stdout: &str) {
    assert_has(hook, json!({"stdout": stdout, "stderr": "", "denied": []}));
}

#[test]
fn a_child_gives_both_streams_in_order_and_then_its_code() {
    let script = r#"
child = python("import os; [os.write(fd, text) for fd, text in [(1, b'a'), (2, b'b'), (1, b'c')]]; exit(7)")
print(*steps(child), child.resume(None, None).value)"#;
    let steps = "('Stdout', b'a') ('Stderr', b'b') ('Stdout', b'c') ('Exited', 7) 7\n";
    assert_sound(&run(script, json!({})), steps);
}

#[test]
fn a_child_takes_only_the_input_that_it_reads_and_what_it_spawns_reads_on() {
    let script = r#"
source = io.BytesIO(b"abcdefgh")
print(finish(python("print(1)"), source), source.tell())
inner = "import os; print(os.read(0, 3))"
outer = f"import os, subprocess; print(os.read(0, 2), flush=True); subprocess.run(['python3', '-c', {inner!r}])"
print(finish(python(outer), source)[0].split(), source.read())"#;
    assert_sound(&run(script, json!({})), "('1\\n', 0) 0\n[\"b'ab'\", \"b'cde'\"] b'fgh'\n");
}

#[test]
fn more_than_the_limit_on_output_passes_through_a_child_a_piece_at_a_time() {
    let script = r#"
source, taken, most_held = io.BytesIO(bytes(8 << 20)), 0, 0
child = python("import os\nwhile piece := os.read(0, 1 << 20): os.write(1, piece)")
for name, value in steps(child, source):
    most_held = max(most_held, source.tell() - taken)
    taken += len(value) if name == "Stdout" else 0
print(taken >> 20, most_held <= 192 << 10)"#;
    assert_sound(&run(script, json!({"limits": {"outputKb": 64}})), "8 True\n");
}

#[test]
fn a_wait_runs_out_and_an_endless_child_ends_when_it_is_dropped() {
    let script = r#"
for code in ["while True: pass", "import time; time.sleep(600)", "while True: print('y')"]:
    with python(code) as child:
        print(*(type(child.resume(None, wait)).__name__ for wait in ([None] if "print" in code else [0, 20])))"#;
    assert_sound(&run(script, json!({})), &("Step_Running Step_Running\n".repeat(2) + "Step_Stdout\n"));
}

#[test]
fn the_children_that_are_alive_share_the_memory() {
    let script = |between: &str| {
        let take = "python('kept = bytearray(80 << 20); input()')";
        format!("first = {take}\nnext(steps(first))\n{between}\nprint(next(steps({take}))[0])")
    };
    let limits = json!({"limits": {"memoryMb": 220}});
    assert_sound(&run(&script("first.__exit__(None, None, None)"), limits.clone()), "WantsInput\n");
    assert_mentions(&run(&script(""), limits)["denied"], &["more than 220 MiB of memory"]);
}

#[test]
fn sixteen_processes_may_be_alive_at_once() {
    let script = |count: usize| format!("kept = [start('sh', '-c', ':') for _ in range({count})]");
    assert_sound(&run(&script(15), json!({})), "");
    assert_mentions(&run(&script(16), json!({}))["denied"], &["more than 16 processes at once"]);
}

#[test]
fn the_shell_may_start_any_number_of_times() {
    let script = "for _ in range(300):\n    with start('sh', '-c', 'exit 3') as child: assert finish(child) == ('', 3)";
    assert_sound(&run(script, json!({})), "");
}

#[test]
fn input_that_was_not_asked_for_ends_the_parent() {
    let too_much =
        "child = python('import os; os.read(0, 1)'); next(steps(child)); child.resume(b'ab', None)";
    for script in ["python('').resume(b'a', None)", too_much] {
        assert_mentions(&run(script, json!({}))["error"], &["it gave a child", "asked for"]);
    }
}

#[test]
fn a_lock_is_held_against_a_sibling_until_its_own_process_ends() {
    let script = r#"
take = "import fcntl; file = open('lock', 'w'); fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)"
with python(take + "; input()") as holder:
    next(steps(holder))
    print(finish(python(""))[1], finish(python(take))[1])
print(finish(python(take))[1])"#;
    assert_sound(&run(script, json!({})), "0 1\n0\n");
}

#[test]
fn a_program_outside_gets_a_copy_of_the_input_if_it_is_granted() {
    let script = r#"
source = io.BytesIO(bytes(5 << 20))
try: print(finish(start("perl", "-e", "local $/; print length <STDIN>"), source), source.tell())
except Err as error: print(error.value.name)"#;
    assert_sound(&run(script, with_jail()), "('5242880', 0) 0\n");
    let refused = run(script, json!({}));
    assert_eq!(printed(&refused), "NOT_FOUND\n");
    assert_mentions(&refused["denied"], &["running `perl`"]);
    assert_eq!(printed(&run("print(finish(start('no-such-program')))", with_jail())), "('', 127)\n");
}

#[test]
fn the_copies_that_the_host_holds_count_as_memory() {
    let script = |count: usize| {
        format!(
            "source, kept = bytes(20 << 20), [start('perl', '-e', '1') for _ in range({count})]
for child in kept: child.resume(None, None); child.resume(source, 0)"
        )
    };
    let keys = merged(with_jail(), json!({"limits": {"memoryMb": 200}}));
    assert_sound(&run(&script(2), keys.clone()), "");
    assert_mentions(&run(&script(10), keys)["denied"], &["more than 200 MiB of memory"]);
}

#[test]
fn a_tool_whose_parent_has_turned_away_does_not_hold_up_the_next() {
    let script = r#"
first = start("perl", "-e", "print 'x' x 1e6")
first.resume(None, None), first.resume(b"", 0)
print(finish(start("perl", "-e", "print 2")), len(finish(first)[0]))"#;
    assert_sound(&run(script, with_jail()), "('2', 0) 1000000\n");
}

#[test]
fn a_child_that_starts_again_in_the_jail_loses_no_input_and_repeats_no_output() {
    let script = |first: &str, size: usize| {
        let child = format!("import sys; print({first}, flush=True); text = sys.stdin.read(); import ctypes");
        format!("print(finish(python('{child}; print(len(text))'), io.BytesIO(bytes({size}))))")
    };
    assert_sound(&run(&script("1", 100_000), with_jail()), "('1\\n100000\\n', 0)\n");
    let differs = run(&script("sys.maxsize", 1), with_jail());
    assert_mentions(&differs["denied"], &["does not print what it had passed on"]);
    assert_mentions(&run(&script("1", 9 << 20), with_jail())["denied"], &["the input that it has read"]);
}

#[test]
fn a_whole_listing_has_what_the_script_may_see_and_what_it_wrote() {
    let world = World::new().with_runtimes();
    for path in ["d/file", "d/gone", "d/.env", "d/folder/x", "../home/notes/x"] {
        world.write(path, "");
    }
    world.symlink("d/link", "file");
    let script = r#"
os.remove("d/gone"), open("d/new", "w").close()
print(*sorted(f"{name}:{kind.name}" for name, kind in system.entries(os.path.abspath("d"))))
try: system.entries(os.path.expanduser("~/notes"))
except Err as error: print(error.value.name)"#;
    let hook = run_in(&world, script, json!({}));
    assert_eq!(printed(&hook), "file:FILE folder:FOLDER link:LINK new:FILE\nNOT_FOUND\n");
    assert_mentions(&hook["denied"], &["home/notes"]);
}

#[test]
fn a_whole_listing_is_bounded() {
    let world = World::new().with_runtimes();
    let script = "print(len(system.entries(os.path.abspath('d'))))";
    let first = world.write("d/0", "");
    (1..100_000).for_each(|name| std::fs::write(first.with_file_name(name.to_string()), "").unwrap());
    assert_sound(&run_in(&world, script, json!({})), "100000\n");
    world.write("d/last", "");
    assert_mentions(&run_in(&world, script, json!({}))["denied"], &["more than 100000 entries"]);
}
