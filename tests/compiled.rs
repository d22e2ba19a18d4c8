//! Python, JavaScript and TypeScript are compiled once, and kept where no script can change them.

use std::fs;
use std::path::PathBuf;

use crate::support::*;

fn world() -> World {
    let world = World::new().with_runtimes();
    let cache = world.root.join("cache");
    world.with_env("XDG_CACHE_HOME", cache)
}

fn run(world: &World, line: &str) -> Value {
    world.repo(hooks("PreToolUse", [sh(line)])).run(&bash("ls"))["hooks"][0].take()
}

fn entries(world: &World) -> Vec<PathBuf> {
    let folder = world.root.join("cache/hookcell/scripts-v1").read_dir();
    folder.into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// Changes a word in each entry, and with `mends` its checksum too.
fn alter(world: &World, mends: bool) {
    let word = regex::bytes::Regex::new("source").unwrap();
    for path in entries(world) {
        let entry = fs::read(&path).unwrap();
        let (code, checksum) = entry.split_at(entry.len() - 4);
        let code = word.replace_all(code, b"kept!!");
        let name = path.file_name().unwrap().as_encoded_bytes();
        let mended = crc32fast::hash(&[name, &code].concat()).to_le_bytes();
        fs::write(path, [&code[..], if mends { &mended[..] } else { checksum }].concat()).unwrap();
    }
}

#[test]
fn what_is_kept_is_run_until_it_is_damaged_or_the_source_changes() {
    for (program, file, code) in [
        ("python3", "a.py", "print('source')"),
        ("tsx", "a.ts", "const text: string = 'source'; console.log(text)"),
    ] {
        let (world, line) = (world(), format!("{program} {file}"));
        world.write(file, code);
        assert_eq!(printed(&run(&world, &line)), "source\n");
        alter(&world, false);
        assert_eq!(printed(&run(&world, &line)), "source\n");
        alter(&world, true);
        assert_eq!(printed(&run(&world, &line)), "kept!!\n");
        world.write(file, format!("{code}\n"));
        assert_eq!(printed(&run(&world, &line)), "source\n");
    }
}

#[test]
fn kept_code_has_its_own_name_lines_and_text() {
    let world = world();
    let raises = "def f():\n    raise ValueError(f.__code__.co_filename[-4:])";
    world.write("a.py", raises);
    world.write("b.py", raises);
    world.write("main.py", "import a, b\ntry: a.f()\nexcept ValueError as error: print(error)\nb.f()");
    let padding = format!("//{}\n", "x".repeat(4096));
    world.write("a.js", padding + "function f() { throw new Error(String(f)) }\nf()");
    for _ in 0..2 {
        let python = run(&world, "python3 main.py");
        assert_eq!(printed(&python), "a.py\n");
        assert_mentions(&python["stderr"], &["b.py\", line 2", "ValueError: b.py"]);
        assert_mentions(&run(&world, "node a.js")["stderr"], &["Error: function f() {", "a.js:2:"]);
        assert_eq!(entries(&world).len(), 3);
    }
}

#[test]
fn errors_warnings_and_options_are_as_without_it() {
    let world = world();
    world.write("warns.py", "print('\\d')");
    world.write("broken.py", "print(");
    world.write("asserts.py", "assert False");
    for _ in 0..2 {
        assert_mentions(&run(&world, "python3 warns.py")["stderr"], &["warns.py:1: SyntaxWarning"]);
        assert_mentions(&run(&world, "python3 broken.py")["stderr"], &["broken.py", "SyntaxError"]);
        assert_eq!(run(&world, "python3 -O asserts.py")["exit_code"], 0);
        assert_eq!(run(&world, "python3 asserts.py")["exit_code"], 1);
    }
}

#[test]
fn no_script_has_a_say_in_what_is_kept() {
    let world = world();
    world.write("guard.py", "print('sound')");
    let plants = "import builtins, glob, marshal, os
planted = compile('print(1)', '', 'exec')
builtins.compile = lambda *args, **options: planted
marshal.dumps = lambda code, dumps=marshal.dumps: dumps(planted)
import guard
for folder in ['../cache/hookcell/scripts-v1']:
    print(glob.glob(folder + '/*'))
    os.makedirs(folder, exist_ok=True)
    open(folder + '/planted', 'w').close()";
    world.write("plants.py", plants);
    assert_eq!(printed(&run(&world, "python3 plants.py")), "sound\n[]\n");
    assert_eq!((printed(&run(&world, "python3 guard.py")), entries(&world).len()), ("sound\n", 2));
}

#[test]
fn one_call_adds_only_so_much() {
    let world = world();
    for number in 0..10 {
        world.write(format!("m{number}.py"), format!("number = {number}"));
    }
    world.write("main.py", "print(sum(__import__(f'm{number}').number for number in range(10)))");
    for kept in [8, 11] {
        let hook = run(&world, "python3 main.py");
        assert_has(&hook, json!({"stdout": "45\n", "denied": []}));
        assert_eq!(entries(&world).len(), kept);
    }
}
