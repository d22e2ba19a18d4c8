//! Which native programs a hook may run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::wildcard;

/// The git commands that the first release proposed as grants, since they only read. A last `**` takes
/// any arguments, and a last `…` any that are spelled out.
const GIT_READS: &[&str] = &[
    "status **",
    "rev-parse **",
    "describe **",
    "merge-base **",
    "show-ref **",
    "check-ignore **",
    "diff …",
    "diff-files …",
    "diff-index …",
    "log …",
    "ls-files …",
    "rev-list …",
    "show …",
    "branch",
    "branch --show-current",
    "config --get …",
    "remote -v",
    "remote get-url …",
    "symbolic-ref --short HEAD",
    "worktree list …",
    "stash list",
];

/// A program and its arguments. `*` is any text within one argument, and a last `**` is any further arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(inline)]
pub struct ProgramPattern(Vec<String>);

impl TryFrom<Vec<String>> for ProgramPattern {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        match &words[..] {
            [program, ..]
                if program.contains('*') || (program.contains('/') && !program.starts_with('/')) =>
            {
                Err("the program must be a plain name or an absolute path")
            }
            [_, middle @ .., _] if middle.iter().any(|word| word == "**") => Err("`**` must come last"),
            [] => Err("expected a program and its arguments"),
            _ => Ok(Self(words)),
        }
    }
}

impl ProgramPattern {
    /// The program and its arguments, as they were written.
    pub fn words(&self) -> &[String] {
        &self.0
    }

    #[doc(hidden)]
    pub fn program(&self) -> &str {
        &self.0[0]
    }

    /// Whether the jail's git serves in its place.
    #[doc(hidden)]
    pub fn is_git_read(&self) -> bool {
        let (line, is_open) = (self.0.join(" ") + " ", self.0.last().is_some_and(|last| last == "**"));
        let Some(args) = line.strip_prefix("git ") else { return false };
        GIT_READS.iter().any(|known| match (known.strip_suffix("**"), known.strip_suffix('…')) {
            (Some(start), _) => args.starts_with(start),
            (_, Some(start)) => args.starts_with(start) && !is_open,
            _ => args.trim_end() == *known,
        })
    }

    #[doc(hidden)]
    pub fn matches(&self, argv: &[String]) -> bool {
        let (fixed, open) = match self.0.split_last() {
            Some((last, fixed)) if last == "**" => (fixed, true),
            _ => (&self.0[..], false),
        };
        // A `*` that stands for an operand must not let an option in.
        let fits = |(pattern, word): (&String, &String)| {
            wildcard(pattern, word) && !(pattern.starts_with('*') && word.starts_with('-'))
        };
        (argv.len() == fixed.len() || (open && argv.len() > fixed.len())) && fixed.iter().zip(argv).all(fits)
    }
}
