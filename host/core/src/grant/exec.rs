//! Which native programs a hook may run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::wildcard;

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
