//! A shortcut for `jq -r '.a.b // empty'`, which is how nearly every hook reads its event.
//! jq proper needs an instance of its own, and has to compile the filter.

mod value;

use self::value::Value;
use crate::child;
use crate::io::{CHUNK, Stream};
use crate::process::{Outcome, Process};

/// A longer input is left to jq proper, which streams.
const SHORT: usize = 16 * CHUNK;

pub async fn run(process: &mut Process) -> Outcome {
    if let (Some(call), Ok(stdin)) = (Call::parse(&process.args), process.input("-")) {
        let mut input = Vec::new();
        while input.len() < SHORT && stdin.has_more().await? {
            input.extend(stdin.read(CHUNK).await?);
        }
        if let Some((output, code)) = call.answer(&input) {
            process.out.push(output);
            return Ok(code);
        }
        stdin.unread(input);
    }
    Ok(run_proper(process).await)
}

async fn run_proper(process: &mut Process) -> u8 {
    let (mut argv, mut heritage) = (vec!["jq".to_owned()], process.heritage.clone());
    for arg in &process.args {
        // A program has no devices, but it gets a copy of a descriptor.
        if arg == "/dev/null" && argv.iter().nth_back(1).is_none_or(|option| option != "--arg") {
            heritage.descriptors.set(u32::MAX, Some(Stream::null()));
            argv.push(format!("/dev/fd/{}", u32::MAX));
        } else {
            argv.push(arg.clone());
        }
    }
    child::run(argv, heritage).await
}

struct Call<'a> {
    /// Those of `-r`, `-c` and `-e` that are given.
    letters: String,
    /// What `//` divides.
    choices: Vec<Choice<'a>>,
}

enum Choice<'a> {
    Path(Vec<&'a str>),
    Literal(Value),
    Empty,
}

impl<'a> Call<'a> {
    fn parse(args: &'a [String]) -> Option<Self> {
        let (filter, options) = args.split_last()?;
        let mut letters = String::new();
        for option in options {
            letters += option.strip_prefix('-').filter(|rest| is_made_of(rest, |c| "rce".contains(c)))?;
        }
        let choices = filter.split("//").map(|text| Choice::parse(text.trim_matches([' ', '\n'])));
        Some(Self { letters, choices: choices.collect::<Option<_>>()? })
    }

    /// The output and exit code, if the input is one value and the filter meets no error.
    fn answer(&self, input: &[u8]) -> Option<(Vec<u8>, u8)> {
        // jq proper reads up to a NUL in some places, and past it in others.
        if input.len() >= SHORT || input.contains(&0) {
            return None;
        }
        let root = Value::parse(input)?;
        let mut found = None;
        for choice in &self.choices {
            found = match choice {
                Choice::Path(keys) => Some(keys.iter().try_fold(root.clone(), |value, key| value.get(key))?),
                Choice::Literal(value) => Some(value.clone()),
                Choice::Empty => None,
            };
            if found.as_ref().is_some_and(Value::is_true) {
                break;
            }
        }
        let code = |code| if self.letters.contains('e') { code } else { 0 };
        let Some(mut value) = found else { return Some((Vec::new(), code(4))) };
        let is_false = !value.is_true();
        if !self.letters.contains('r') || value.as_string().is_none() {
            value = value.dump(self.letters.contains('c'));
        }
        Some(([value.as_string()?, b"\n"].concat(), code(is_false.into())))
    }
}

impl<'a> Choice<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let is_key = |key: &&str| {
            is_made_of(key, |c| c.is_ascii_alphanumeric() || c == '_') && !key.as_bytes()[0].is_ascii_digit()
        };
        let is_literal = matches!(text, "true" | "false" | "null" | "0" | "[]" | "{}")
            || text.starts_with('"') && !text.contains('\\');
        match text {
            "empty" => Some(Self::Empty),
            "." => Some(Self::Path(Vec::new())),
            _ if is_literal => Value::parse(text.as_bytes()).map(Self::Literal),
            _ => {
                let keys: Vec<_> = text.strip_prefix('.')?.split('.').collect();
                keys.iter().all(is_key).then_some(Self::Path(keys))
            }
        }
    }
}

fn is_made_of(text: &str, is_allowed: impl Fn(char) -> bool) -> bool {
    !text.is_empty() && text.chars().all(is_allowed)
}
