//! What ten times the files, lines or items cost a script.

use serde_json::json;

use super::jobs::{install, write_log, write_tree};
use super::large_events::peak_kib;
use crate::machine::kib;
use crate::measure::{awaiting, compare, median};
use crate::process::is_denial;
use crate::report::{Report, Row, memory};
use crate::server::Server;
use crate::world::{FORCE_PUSH, REASON, World, dispatch};

const MAX_GROWTH: f64 = 12.0;
const MAX_MEMORY_GROWTH: f64 = 1.1;

/// What is counted, the smaller count, and a command that prints the count that it is given as `$n`.
const JOBS: [(&str, usize, &str); 6] = [
    ("files for `grep -r`", 2000, "grep -rl ordinary tree-$n | wc -l"),
    ("lines for `while read`", 3200, "i=0; while IFS= read -r line; do i=$((i + 1)); done < log-$n; echo $i"),
    ("lines for sed and awk", 3200, "sed 's/line/row/' log-$n | awk '/row/ { i++ } END { print i }'"),
    ("items in an array", 10_000, "for i in $(seq $n); do a+=($i); done; echo ${#a[@]}"),
    (
        "keys in an array",
        10_000,
        "declare -A a; for ((i = 0; i < n; i++)); do a[k$i]=$i; done; echo ${#a[@]}",
    ),
    ("pieces of a string", 10_000, "for ((i = 0; i < n; i++)); do s+='a '; done; s=${s// /}; echo ${#s}"),
];

const STREAMING: &str =
    "cat log-$n | jq -c . | grep output | python3 -c 'import sys; sum(1 for _ in sys.stdin)'";

pub fn run(world: &World, report: &mut Report) {
    world.install_runtimes();
    for factor in [1, 10] {
        write_tree(world, &format!("tree-{}", 2000 * factor), 2000 * factor);
        write_log(world, &format!("log-{}", 3200 * factor), 3200 * factor);
    }
    let event = |count: usize| world.bash_event(&count.to_string());
    let counted = |command| format!("n=$(jq -r .tool_input.command); {command}");

    for (what, count, command) in JOBS {
        install(world, &counted(command));
        let host = &world.host(json!([]));
        let [few, many] = compare([count, 10 * count].map(|count| {
            let (event, answer) = (event(count), format!("{count}\n"));
            awaiting(async move || {
                let outcome = dispatch(host, &event).await;
                assert_eq!((&outcome.hooks()[0].stderr, outcome.warnings()), (&answer, &[][..]));
            })
        }));
        report.add(Row::cost(
            (&format!("{} {what}", 10 * count), many),
            (&count.to_string(), few),
            Some(MAX_GROWTH),
        ));
    }

    install(world, &format!("{} && echo {REASON}", counted(STREAMING)));
    let [few, many] =
        [3200, 32_000].map(|count| median((0..3).map(|_| peak_kib(world, &event(count))).collect()));
    report.add(Row::ratio(
        format!("Peak memory for 50 MB through cat, jq, grep and Python: {}", memory(many)),
        format!("5 MB: {}", memory(few)),
        many as f64 / few as f64,
        Some(MAX_MEMORY_GROWTH),
    ));

    install(world, &format!("jq -r .tool_input.command | grep -q force && echo {REASON}"));
    let mut server = Server::start(world);
    for mib in [0, 5, 20, 60, 20, 5, 0] {
        let event = world.bash_event(&format!("{}{FORCE_PUSH}", "a ".repeat(mib << 19)));
        assert!(is_denial(&server.post(&event), REASON));
    }
    let [peak, after] = ["VmHWM", "VmRSS"].map(|name| kib(server.id(), name));
    report.add(Row::ratio(
        format!("Memory of `serve` after events of up to 60 MiB: {}", memory(after)),
        format!("Its peak: {}", memory(peak)),
        after as f64 / peak as f64,
        None,
    ));
}
