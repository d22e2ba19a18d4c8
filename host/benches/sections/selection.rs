//! Hooks that do not match: a third by name, a third by regex, a third by `if`.

use serde_json::{Value, json};

use crate::measure::{awaiting, compare};
use crate::report::{Report, Row};
use crate::world::{World, dispatch};

pub fn run(world: &World, report: &mut Report) {
    let event = &world.bash_event("make && git push origin main");
    let [few, many] = compare([100, 1000].map(|count| {
        let host = world.host((0..count).map(group).collect());
        awaiting(async move || assert!(dispatch(&host, event).await.hooks().is_empty()))
    }));
    report.add(Row::cost(("1,000 hooks that do not match", many), ("100 hooks", few), None));
}

fn group(n: usize) -> Value {
    let matcher = [format!("Tool{n}"), format!("mcp__server{n}__.*"), "Bash".to_owned()];
    let hook = json!({"type": "command", "command": "exit 2", "if": format!("Bash(tool{n} *)")});
    json!({"matcher": matcher[n % 3], "hooks": [hook]})
}
