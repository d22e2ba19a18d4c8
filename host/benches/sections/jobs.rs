//! Ordinary jobs of scripts, light and heavy, through `serve` and natively.

use serde_json::json;

use crate::measure::{calling, compare};
use crate::process::{assert_denied, feed, is_denial};
use crate::report::{Report, Row};
use crate::server::Server;
use crate::world::{World, write};

/// A title, a command, what that prints, and the most that it should take of its native time.
const JOBS: [(&str, &str, &str, f64); 9] = [
    ("jq picks a field for grep", "jq -r .tool_input.command | grep -c ls", "1", 0.1),
    ("Python searches a field", "python3 search.py", "True", 0.125),
    ("Python imports 5,000 lines of its own", "python3 importer.py", "1250", 1.0),
    ("`find` in 2,000 files", "find src -name '*.txt' | wc -l", "2000", 4.0),
    ("`grep -r` in 2,000 files", "grep -rl ordinary src | wc -l", "2000", 3.0),
    (
        "bash builds an array of 10,000",
        "a=(); for i in $(seq 10000); do a+=($i); done; echo ${#a[@]}",
        "10000",
        3.0,
    ),
    ("grep reads 5 MB", "grep -c output log.jsonl", "3200", 3.0),
    ("jq reads 5 MB", "jq -r .type log.jsonl | wc -l", "3200", 1.5),
    ("Python reads 5 MB", "python3 count.py", "6400", 2.0),
];

const SCRIPTS: [(&str, &str); 3] = [
    (
        "search.py",
        "import json, re, sys\nprint(bool(re.search('ls', json.load(sys.stdin)['tool_input']['command'])))",
    ),
    ("importer.py", "import library\nprint(sum(name.startswith('f') for name in vars(library)))"),
    ("count.py", "import json\nprint(sum(len(json.loads(line)) for line in open('log.jsonl')))"),
];

pub fn run(world: &World, report: &mut Report) {
    world.install_runtimes();
    write_tree(world, "src", 2000);
    write_log(world, "log.jsonl", 3200);
    let function = |n| {
        format!(
            "def f{n}(x):\n    if x > {n}:\n        return [y * {n} for y in range(x)]\n    return dict(a={n})\n"
        )
    };
    write(&world.project.join("library.py"), String::from_iter((0..1250).map(function)));
    SCRIPTS.iter().for_each(|(name, text)| write(&world.project.join(name), text));

    let event = world.bash_event("ls");
    for (title, command, answer, most) in JOBS {
        let line = install(world, command);
        let mut server = Server::start(world);
        let mut bash = world.command("bash");
        bash.args(["-c", &line]).env("LANG", "C.UTF-8");
        let [served, native] = compare([
            calling(|| assert!(is_denial(&server.post(&event), answer), "{title}")),
            calling(|| assert_denied(&feed(&mut bash, &event), answer)),
        ]);
        report.add(Row::cost((&format!("{title}, through `serve`"), served), ("Native", native), Some(most)));
    }
}

/// Makes a command the project's one hook, with its output as the reason for a denial, where it can be checked.
pub fn install(world: &World, command: &str) -> String {
    let line = format!("{{ {command}; }} >&2; exit 2");
    world.install_command(&line);
    line
}

pub fn write_tree(world: &World, folder: &str, files: usize) {
    for n in 0..files {
        write(
            &world.project.join(format!("{folder}/{}/{}.txt", n / 20, n % 20)),
            "an ordinary line\n".repeat(20),
        );
    }
}

/// Like a transcript, with 1.6 KB on each line.
pub fn write_log(world: &World, name: &str, lines: usize) {
    let line = json!({"type": "user", "text": "a line of output ".repeat(90)});
    write(&world.project.join(name), format!("{line}\n").repeat(lines));
}
