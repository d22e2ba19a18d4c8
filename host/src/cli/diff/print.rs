//! Changes as text, and as annotations for GitHub Actions.

use std::io::{self, Write};

use hookcell_core::text::spelled_out;
use serde_json::json;

use super::change::{Change, Verb};

pub fn show(changes: &[Change], base: &str, annotates: bool) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for file in changes.chunk_by(|a, b| a.file == b.file) {
        writeln!(out, "in {}", inert(&spelled_out(&file[0].file)))?;
        for change in file {
            writeln!(out, "  {}", inert(&headline(change)))?;
            change.details.iter().try_for_each(|detail| writeln!(out, "    | {}", inert(detail)))?;
        }
        writeln!(out)?;
    }
    for change in changes.iter().filter(|_| annotates) {
        let line = change.line.map(|line| format!(",line={line}")).unwrap_or_default();
        let message = escaped(&[&[headline(change)], &change.details[..]].concat().join("\n"));
        let file = escaped(&spelled_out(&change.file)).replace(':', "%3A").replace(',', "%2C");
        writeln!(out, "::warning file={file}{line},title=hookcell::{}", inert(&message))?;
    }
    let count = match changes.len() {
        0 => "No change".to_owned(),
        1 => "1 change".to_owned(),
        count => format!("{count} changes"),
    };
    writeln!(out, "{count} to what agents run, against {}", inert(&spelled_out(base)))
}

fn headline(change: &Change) -> String {
    let verb = match change.change {
        Verb::Added => "added",
        Verb::Changed => "changed",
        Verb::Removed => "removed",
    };
    let kind = json!(change.kind);
    let name = [verb, kind.as_str().unwrap_or_default(), &spelled_out(&change.id)].join(" ");
    match &*change.summary {
        "" => name.trim_end().to_owned(),
        summary => format!("{}: {summary}", name.trim_end()),
    }
}

/// A runner obeys `##[…]` anywhere in a line, and `::…` at its start, where no text of the repository's is put.
fn inert(text: &str) -> String {
    text.replace("##[", "##\\[")
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
