//! The agent changes hookcell's approvals and settings only with the user's yes.
//!
//! This reads a call as it is written. A program that the user lets the agent run has all their rights.

use std::path::{Path, PathBuf};

use super::Outcome;
use crate::bash::{Script, Word};
use crate::files;
use crate::places::Places;
use crate::protocol::{Action, Decision, EventKind};
use crate::select::{EDITING_TOOLS, ToolCall};

/// The subcommands that change which hooks run, or with what.
const CHANGES: &[&str] = &["install", "uninstall", "add", "update", "remove", "fetch", "record"];
const TRUST_CHANGES: &[&str] = &["approve", "revoke", "disable", "enable"];
/// Where the other agents keep their bridges, from the home folder on.
const BRIDGES: &[&str] = &[
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/extensions/hookcell",
    ".copilot/hooks/hookcell.json",
];
/// How many words of a line are looked up as paths.
const MAX_PATHS: usize = 4096;
const MAX_PATH_BYTES: usize = 4096;
/// The programs that change no file that they are given.
const READERS: &[&str] = &["cat", "cd", "diff", "grep", "head", "jq", "ls", "stat", "tail", "wc"];
const REASON: &str = "This call could change hookcell's approvals or settings, so it needs your yes.";

pub fn guard_own(outcome: &mut Outcome, original: &ToolCall<'_>, places: &Places) {
    if outcome.event.kind() != EventKind::PreToolUse || outcome.is_blocked() {
        return;
    }
    let rewritten = outcome.updated_input().map(|input| original.with_input(input));
    let call = rewritten.as_ref().unwrap_or(original);
    let changes = match call.argument("command").and_then(|command| command.as_str()) {
        Some(line) => line_changes(line, call, places),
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
    let bridges = places.home.iter().flat_map(|home| BRIDGES.iter().map(|bridge| home.join(bridge)));
    [&places.config, &places.data, &places.cache]
        .into_iter()
        .flatten()
        .chain(&places.managed_folders())
        .chain(places.organisation().audit.iter().flat_map(|audit| &audit.folder))
        .any(|own| path.starts_with(own))
        || settings.chain(hooks).chain(bridges).any(|file| path.starts_with(files::real_path(&file)))
}

fn line_changes(line: &str, call: &ToolCall<'_>, places: &Places) -> bool {
    // Quotes may stand in the middle of a name.
    let plain = line.replace(['"', '\'', '\\'], "");
    if !["hookcell", "settings.json", ".codex", "trust "].iter().any(|word| plain.contains(word)) {
        return false;
    }
    let (mut folder, mut names_own, mut looks) = (call.cwd().to_owned(), false, 0..MAX_PATHS);
    for command in plain.split([';', '&', '|', '\n']) {
        let words = command.split(|c: char| c.is_whitespace() || "()`<>=,[]".contains(c));
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        if runs_change(&words) {
            return true;
        }
        match words[..] {
            ["cd"] => folder = path_of("~", &folder, places),
            ["cd" | "pushd", to] => folder = files::normalize(&path_of(to, &folder, places)),
            _ => {
                let mut words = words.iter().zip(&mut looks);
                names_own |=
                    words.any(|(word, _)| names_own_file(word, &path_of(word, &folder, places), places));
            }
        }
        // No folder has a path of this length, and each further `cd` would copy it.
        if folder.as_os_str().len() > MAX_PATH_BYTES {
            return true;
        }
    }
    names_own && !only_reads(line)
}

/// The program may hide behind a variable. A bare `trust` reviews, and takes its keys from a terminal
/// that the line can make.
fn runs_change(words: &[&str]) -> bool {
    let only_shows = words.contains(&"list") || words.contains(&"--json");
    let has_verb = words.contains(&"trust") && words.iter().any(|word| TRUST_CHANGES.contains(word));
    words.windows(2).any(|pair| match (pair[0].rsplit('/').next(), pair[1]) {
        (Some("hookcell"), "trust") => has_verb || !only_shows,
        (Some("hookcell"), subcommand) => CHANGES.contains(&subcommand),
        (Some("trust"), verb) => TRUST_CHANGES.contains(&verb),
        _ => false,
    })
}

fn path_of(word: &str, folder: &Path, places: &Places) -> PathBuf {
    let from_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| word.strip_prefix(home));
    match places.home.as_ref().zip(from_home) {
        Some((home, rest)) => home.join(rest.trim_start_matches('/')),
        None => folder.join(word),
    }
}

fn names_own_file(word: &str, path: &Path, places: &Places) -> bool {
    let is_path = word.contains(['.', '/']) || path.exists();
    (is_path && is_own(&files::real_path(path), places))
        || (word.contains("XDG_") && word.contains("/hookcell"))
}

fn only_reads(line: &str) -> bool {
    let script = Script::parse(line);
    let reads = |words: &Vec<Word>| words.first().is_some_and(|program| READERS.contains(&&*program.text));
    !script.opaque && !line.replace("2>/dev/null", "").contains('>') && script.commands.iter().all(reads)
}
