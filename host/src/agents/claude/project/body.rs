//! The two things in a skill's text that the agent acts on: `` !`command` `` and `@file`.
//!
//! It looks for both after it has filled in `$ARGUMENTS` and the like, so a word with a `$` may become either.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hookcell_core::config::{Source, open_named_by};
use hookcell_core::places::Places;
use hookcell_core::{files, lists, text};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

/// More mentions than this in one page are not looked up, and attach nothing.
const MAX_MENTIONS: usize = 256;
/// Stands among the mentions for any argument.
const ARGUMENT: &str = "$ARGUMENTS";

static COMMAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"```!\s*((?s:.*?))\s*```|(?:^|(\s))!`([^`]+)`").expect("a valid regex"));
static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[^\s\x{feff}]+").expect("a valid regex"));

fn may_run(body: &str) -> bool {
    body.contains('!') && body.contains('`')
}

fn command_in<'a>(found: &Captures<'a>) -> &'a str {
    found.get(1).or(found.get(3)).map_or("", |command| command.as_str())
}

/// The commands that the agent would run before the model sees the text.
pub fn commands(body: &str) -> Vec<String> {
    if !may_run(body) {
        return Vec::new();
    }
    COMMAND.captures_iter(body).map(|found| command_in(&found).to_owned()).collect()
}

/// Leaves no command but those that [`commands`] lists, and those only if they are `approved`.
/// Otherwise the model is told to run them, so that they meet the user's rules and hooks.
pub fn with_commands(body: &str, approved: bool) -> String {
    if !may_run(body) {
        return body.to_owned();
    }
    let (mut text, mut end) = (String::new(), 0);
    for found in COMMAND.captures_iter(body) {
        let (whole, space) = (found.get_match(), found.get(2).map_or("", |space| space.as_str()));
        text += &disarmed(&body[end..whole.start()]);
        text += &match approved {
            true => whole.as_str().to_owned(),
            false => {
                format!("{space}(run this first, and read its output here: `` {} ``)", command_in(&found))
            }
        };
        end = whole.end();
    }
    text += &disarmed(&body[end..]);
    if approved { text } else { disarmed(&text) }
}

fn disarmed(text: &str) -> String {
    let disarm = |word: &Captures<'_>| match &word[0] {
        word if word.starts_with("!`")
            || word.contains("```!")
            || (word.contains('$') && word.contains('`')) =>
        {
            word.replace('!', " ! ")
        }
        word => word.to_owned(),
    };
    WORD.replace_all(text, disarm).into_owned()
}

/// The paths that a page's `@` may stand for.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mentions(pub BTreeSet<String>);

impl Mentions {
    /// All that a text may attach.
    pub fn of(text: &str) -> Self {
        let found =
            text.match_indices('@').take(MAX_MENTIONS).filter_map(|(at, _)| Self::at(&text[at + 1..]));
        Self(found.flat_map(|found| found.0).collect())
    }

    /// Adds what a page attaches once it has these arguments.
    pub fn add_arguments(&mut self, args: &str) {
        self.0.extend(Self::of(args).0);
        if self.0.contains(ARGUMENT) {
            let words =
                shlex::split(args).into_iter().flatten().chain(args.split_whitespace().map(String::from));
            self.0.extend(
                words.take(MAX_MENTIONS).filter_map(|word| Self::at(&word)).flat_map(|found| found.0),
            );
            self.0.extend(Self::at(args).into_iter().flat_map(|found| found.0));
        }
    }

    /// Puts a backslash before each `@` that would attach a secret or a file from outside, and returns the rest.
    pub fn clean(body: &mut String, source: &Source, places: &Places) -> Self {
        if !body.contains('@') {
            return Self::default();
        }
        let (mut kept, mut text, mut count) = (Self::default(), String::new(), 0);
        let (mut word_has_variable, mut replaced_to) = (false, 0);
        for (at, c) in body.char_indices() {
            if at < replaced_to {
                continue;
            }
            let starts_word =
                text.chars().next_back().is_none_or(|last| last.is_whitespace() || !last.is_ascii());
            if c == '@' && (starts_word || word_has_variable) {
                count += 1;
                let found = (count <= MAX_MENTIONS).then(|| Self::at(&body[at + 1..])).flatten();
                if let Some((copy, length)) =
                    found.as_ref().and_then(|found| found.committed(&body[at + 1..], source, places))
                {
                    text += &format!("@\"{}\"", copy.display());
                    replaced_to = at + 1 + length;
                    continue;
                }
                match found.filter(|found| found.outside(&places.project, source, places).is_none()) {
                    Some(found) => kept.0.extend(found.0),
                    None => text.push('\\'),
                }
            }
            word_has_variable = c == '$' || (word_has_variable && !c.is_whitespace());
            text.push(c);
        }
        *body = text;
        kept
    }

    /// If a commit's page attaches more instructions, the commit's copy of those, and how much of `rest` names them.
    fn committed(&self, rest: &str, source: &Source, places: &Places) -> Option<(PathBuf, usize)> {
        let project = &places.commit()?.project;
        let is_text = |path: &&String| path.ends_with(".md") || lists::is_instructions(path.as_ref());
        let path = self.0.iter().rev().filter(is_text).find(|path| project.join(path).is_file())?;
        let length = rest.find(path)? + path.len() + usize::from(rest.starts_with('"'));
        self.outside(project, source, places).is_none().then(|| (project.join(path), length))
    }

    /// `None` where what follows an `@` cannot be told now, or is not a path of the project's.
    fn at(rest: &str) -> Option<Self> {
        let rest = text::prefix(rest, 512);
        let word = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?.0,
            None => rest.split(|c: char| c.is_whitespace() || c == '\u{feff}').next()?,
        };
        if is_argument(word) {
            return Some(Self([ARGUMENT.to_owned()].into()));
        }
        let word = word.strip_prefix("${CLAUDE_PROJECT_DIR}/").unwrap_or(word);
        let is_resource = word.trim_end_matches(':').contains(':');
        if word.len() > 256 || is_resource || word.contains('$') {
            return None;
        }
        // The agent drops a line range and trailing marks, so the path may end wherever a name does.
        let ends = word.match_indices(|c: char| !c.is_ascii_alphanumeric() && c != '/').map(|(at, _)| at);
        let paths = ends
            .chain([word.len()])
            .map(|end| &word[..end])
            .filter(|path| !path.trim_matches(['.', '/']).is_empty() || *path == word);
        Some(Self(paths.filter(|path| !path.is_empty()).map(String::from).collect()))
    }

    /// One that, from `cwd`, leads to something that the repository may not read.
    pub fn outside(&self, cwd: &Path, source: &Source, places: &Places) -> Option<&str> {
        let is_closed = |path: &&String| {
            let (is_in_home, path) = (path.starts_with('~'), cwd.join(path));
            // The agent resolves `..` in the text, and the system on the disk.
            is_in_home
                || [files::normalize(&path), path].into_iter().any(|path| {
                    path.exists()
                        && open_named_by(&Source { path: path.clone(), ..source.clone() }, &path, places)
                            .is_err()
                        || is_local_settings(&path)
                })
        };
        self.0.iter().find(is_closed).map(String::as_str)
    }
}

/// Whether a word is an argument and no more, so that what it attaches is the caller's choice.
fn is_argument(word: &str) -> bool {
    let index =
        word.strip_prefix("$ARGUMENTS[").and_then(|rest| rest.strip_suffix(']')).or(word.strip_prefix('$'));
    word == ARGUMENT || index.is_some_and(|index| index.parse::<u8>().is_ok())
}

/// hookcell reads that file for its hooks, though it is a secret.
pub(super) fn is_local_settings(path: &Path) -> bool {
    path.ends_with(lists::LOCAL_SETTINGS)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn commands_are_listed_and_become_requests_to_the_model() {
        let body = "Now: !`git status`\n```!\nmake\n```\nNot `!` nor a!`b`.";
        assert_eq!(commands(body), ["git status", "make"]);
        assert_eq!(with_commands(body, true), body);
        let asked = "(run this first, and read its output here:";
        assert_eq!(
            with_commands(body, false),
            format!("Now: {asked} `` git status ``)\n{asked} `` make ``)\nNot `!` nor a!`b`.")
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_command_appears_once_arguments_are_filled_in(body in "(!|`|```|\\$1|x| |\n|\u{feff}){0,14}") {
            let filled = with_commands(&body, false).replace("$1", "").replace('\u{feff}', " ");
            prop_assert_eq!(commands(&filled), Vec::<String>::new(), "{:?}", filled);
        }
    }
}
