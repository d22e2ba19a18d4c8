//! `Bash(...)` patterns, against each command of a line.

use super::{Match, wildcard};
use crate::bash::{Script, Word};

/// Wrappers nested deeper than this hide the program.
const MAX_WRAPPERS: usize = 16;

/// A command line as the texts that patterns are compared with.
#[derive(Debug)]
pub(super) struct Commands {
    /// Each command as written, and again with each wrapper taken off.
    texts: Vec<String>,
    /// Whether the line may run a program that is not among them.
    uncertain: bool,
}

impl Commands {
    pub fn parse(line: &str) -> Self {
        let script = Script::parse(line);
        let mut commands = Self { texts: Vec::new(), uncertain: script.opaque };
        for words in &script.commands {
            let layers = std::iter::successors(Some(&words[..]), |words| unwrapped(words));
            for (depth, words) in layers.enumerate().take(MAX_WRAPPERS + 1) {
                commands.uncertain |= depth == MAX_WRAPPERS || words.first().is_some_and(hides_program);
                commands
                    .texts
                    .push(words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "));
            }
        }
        commands
    }

    pub fn matches(&self, pattern: &CommandPattern) -> Match {
        if self.texts.iter().any(|text| pattern.matches(text)) {
            Match::Yes
        } else if self.uncertain {
            Match::Maybe
        } else {
            Match::No
        }
    }
}

fn hides_program(word: &Word) -> bool {
    word.dynamic && word.text != "}"
}

/// The command that `words` runs, if `words` is a wrapper such as `sudo`.
fn unwrapped(words: &[Word]) -> Option<&[Word]> {
    let (program, mut rest) = words.split_first()?;
    // The short and long options that take a value, and the operands before the command.
    let (short, long, operands): (&str, &[&str], usize) = match program.text.rsplit('/').next()? {
        "sudo" => ("CDRTUghprtu", &["chdir", "chroot", "close-from", "group", "host", "prompt", "user"], 0),
        "env" => ("Cu", &["chdir", "unset"], 0),
        "timeout" => ("ks", &["kill-after", "signal"], 1),
        "nice" => ("n", &["adjustment"], 0),
        "stdbuf" => ("eio", &["error", "input", "output"], 0),
        "time" => ("fo", &["format", "output"], 0),
        "exec" => ("a", &[], 0),
        "xargs" => ("EILPadns", &["arg-file", "delimiter", "max-args", "max-chars", "max-procs"], 0),
        "command"
            if rest
                .first()
                .is_some_and(|word| word.text.starts_with('-') && word.text.contains(['v', 'V'])) =>
        {
            return None;
        }
        "coproc" if rest.get(1).is_some_and(|word| word.text == "{") => ("", &[], 1),
        "command" | "builtin" | "noglob" | "nohup" | "coproc" => ("", &[], 0),
        // After `time` or `coproc` the grammar reads a compound command as plain words.
        "!" | "{" | "if" | "then" | "elif" | "else" | "while" | "until" | "do" => ("", &[], 0),
        _ => return None,
    };
    while let [word, tail @ ..] = rest {
        let takes_value = if let Some(name) = word.text.strip_prefix("--") {
            long.contains(&name)
        } else if let Some(letters) = word.text.strip_prefix('-') {
            letters.find(|c| short.contains(c)).is_some_and(|at| at + 1 == letters.len())
        } else if word.text.contains('=') {
            false
        } else {
            break;
        };
        rest = tail.get(usize::from(takes_value)..)?;
    }
    rest.get(operands..).filter(|rest| !rest.is_empty())
}

#[derive(Debug)]
pub(super) struct CommandPattern(String);

impl CommandPattern {
    pub fn new(pattern: &str) -> Self {
        let pattern =
            pattern.strip_suffix(":*").map_or_else(|| pattern.to_owned(), |prefix| format!("{prefix} *"));
        // Commands are compared without their quotes, so patterns are too.
        let words = shlex::split(&pattern).filter(|_| pattern.contains(['"', '\'']));
        Self(words.map_or_else(
            || pattern.split_whitespace().collect::<Vec<_>>().join(" "),
            |words| words.join(" "),
        ))
    }

    fn matches(&self, text: &str) -> bool {
        let bare = self.0.strip_suffix(" *").filter(|bare| !bare.contains('*'));
        bare == Some(text) || wildcard(&self.0, text)
    }
}
