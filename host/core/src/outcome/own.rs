//! The agent changes hookcell's approvals and settings only with the user's yes.
//!
//! This reads a call as it is written. A program that the user lets the agent run has all their rights.

use std::path::Path;

use super::Outcome;
use crate::bash::Script;
use crate::files;
use crate::places::Places;
use crate::protocol::{Action, Decision, EventKind};
use crate::select::{EDITING_TOOLS, ToolCall};

/// The subcommands that change which hooks run, or with what.
const CHANGES: &[&str] = &["approve", "revoke", "disable", "enable", "install", "uninstall", "add", "record"];
/// The programs that change no file that they are given.
const READERS: &[&str] = &["cat", "diff", "grep", "head", "jq", "ls", "stat", "tail", "wc"];
const REASON: &str = "This call could change hookcell's approvals or settings, so it needs your yes.";

pub fn guard_own(outcome: &mut Outcome, original: &ToolCall<'_>, places: &Places) {
    if outcome.event.kind() != EventKind::PreToolUse || outcome.is_blocked() {
        return;
    }
    let rewritten = outcome.updated_input().map(|input| original.with_input(input));
    let call = rewritten.as_ref().unwrap_or(original);
    let changes = match call.argument("command").and_then(|command| command.as_str()) {
        Some(line) => line_changes(line, places),
        None => EDITING_TOOLS.contains(&call.tool()) && call.paths().iter().any(|path| is_own(path, places)),
    };
    if changes && outcome.decision() < Decision::Ask {
        outcome.actions.retain(|action| !matches!(action, Action::Decide(..)));
        outcome.actions.push(Action::Decide(Decision::Ask, Some(REASON.to_owned())));
        outcome.answered = true;
        outcome.settle();
    }
}

fn is_own(path: &Path, places: &Places) -> bool {
    let settings = places.claude.iter().map(|folder| folder.join("settings.json"));
    let hooks = places.config.iter().map(|folder| folder.join("hooks.json"));
    [&places.config, &places.data, &places.cache]
        .into_iter()
        .flatten()
        .chain([&places.managed])
        .any(|own| path.starts_with(own))
        || settings.chain(hooks).any(|file| files::real_path(&file) == path)
}

fn line_changes(line: &str, places: &Places) -> bool {
    // Quotes may stand in the middle of a name.
    let plain = line.replace(['"', '\'', '\\'], "");
    if !plain.contains("hookcell") && !plain.contains("settings.json") && !plain.contains("trust ") {
        return false;
    }
    let words = Vec::from_iter(
        plain
            .split(|c: char| c.is_whitespace() || ";&|()`<>=,[]".contains(c))
            .filter(|word| !word.is_empty()),
    );
    // A bare `trust` reviews, and takes its keys from a terminal that the line can make.
    let is_review =
        |rest: &[&str]| rest.contains(&"trust") && !rest.contains(&"list") && !rest.contains(&"--json");
    let mut after_name = words.iter().skip_while(|word| word.rsplit('/').next() != Some("hookcell"));
    let runs_it = after_name.next().is_some() && {
        let rest = Vec::from_iter(after_name.copied());
        rest.iter().any(|word| CHANGES.contains(word)) || is_review(&rest)
    };
    let hides_it = words.windows(2).any(|pair| pair[0] == "trust" && CHANGES[..4].contains(&pair[1]));

    let names_own = |word: &&str| {
        let from_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| word.strip_prefix(home));
        let path =
            places.home.as_ref().zip(from_home).map_or_else(|| word.into(), |(home, rest)| home.join(rest));
        (path.is_absolute() && is_own(&files::real_path(&path), places))
            || ["share/hookcell", "config/hookcell", "_HOME/hookcell", "_HOME}/hookcell"]
                .iter()
                .any(|own| word.contains(own))
    };
    let only_reads = || {
        let script = Script::parse(line);
        let reads = |words: &Vec<crate::bash::Word>| {
            words.first().is_some_and(|program| READERS.contains(&&*program.text))
        };
        !script.opaque && !line.replace("2>/dev/null", "").contains('>') && script.commands.iter().all(reads)
    };
    runs_it || hides_it || (words.iter().take(4096).any(names_own) && !only_reads())
}
