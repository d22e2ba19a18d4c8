//! A guest with read and write grants, which reads one file and appends to another.

use hookcell::{Event, EventKind, Host};
use serde_json::json;

use crate::guests;
use crate::measure::{awaiting, compare};
use crate::report::{Report, Row};
use crate::world::{World, write};

pub fn run(world: &World, report: &mut Report) {
    let crowded = World::new();
    let event = &Event::new(EventKind::PreToolUse);
    let [few, many] = compare([host(world, 100), host(&crowded, 100_000)].map(|host| {
        awaiting(async move || assert_eq!(host.dispatch(event.clone()).await.hooks()[0].stdout, "ok\nok\n"))
    }));
    report.add(Row::cost(
        ("A guest reads a file and appends to one, among 100,000", many),
        ("Among 100", few),
        None,
    ));
}

fn host(world: &World, files: usize) -> Host {
    for n in 0..files {
        write(&world.project.join(format!("src/{}/{}.rs", n / 100, n % 100)), "");
    }
    let steps = ["read", "@CLAUDE_PROJECT_DIR/src/0/7.rs", "append", "@CLAUDE_PROJECT_DIR/calls.log", "."];
    let capabilities = json!({"read": ["src/**/*.rs"], "write": ["*.log"]});
    let hook = json!({"type": "wasm", "component": guests::guest("probe"), "args": steps, "capabilities": capabilities});
    world.host(json!([{"hooks": [hook]}]))
}
