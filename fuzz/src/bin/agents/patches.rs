#[path = "../../../../host/src/agents/translate/patch.rs"]
mod patch;

use hookcell_fuzz::{Input, assert_printable};
use serde_json::{Value, json};

const PATCH: &str = "apply_patch";

struct Part {
    tool: String,
    input: Value,
    unreadable: Option<String>,
}

impl Part {
    fn of_many(tool: &str, input: Value) -> Self {
        Self { tool: tool.to_owned(), input, unreadable: None }
    }
}

/// No file that a patch adds goes unjudged.
pub fn patch(input: &mut Input) {
    let (text, [is_over]) = (input.text(), input.flags());
    let parts = patch::parts(&text, is_over);
    parts.iter().filter_map(|part| part.unreadable.as_deref()).for_each(assert_printable);
    let added = text.lines().filter_map(|line| line.trim().strip_prefix("*** Add File: "));
    for path in added.take(8) {
        assert!(parts.iter().any(|part| part.input["file_path"] == path || part.unreadable.is_some()));
    }
}

/// Nothing in a file's content can pass for a part of the patch.
pub fn write(input: &mut Input) {
    let content = input.text().replace('\r', "") + "\n";
    let write = json!({"file_path": "a", "content": content});
    assert_eq!(
        Vec::from_iter(patch::parts(&patch::of(&write), false).into_iter().map(|part| part.input)),
        [write]
    );
}
