//! A group's `matcher`: everything, a list of exact names, or a JavaScript regex.

use std::sync::OnceLock;

use crate::protocol::{EventKind, Quirks};
use crate::text;

/// Steps of backtracking that a repository's regex may take on one name.
const BACKTRACK_LIMIT: usize = 20_000;
const COMPILED_SIZE_LIMIT: usize = 128 << 10;

#[derive(Debug)]
pub struct Matcher {
    pattern: String,
    form: Form,
}

/// Why a matcher gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unmatched {
    #[error("is not a valid regex ({0}), so it matches nothing")]
    Invalid(String),
    #[error("is too complex for an untrusted hook, so its hooks run on every such event")]
    TooComplex,
    #[error("takes too long, so its hooks run whether or not it matches")]
    TooSlow,
}

#[derive(Debug)]
enum Form {
    Everything,
    Names,
    /// Compiled on first use, since most matchers belong to other events.
    Regex {
        bounded: bool,
        engine: OnceLock<Result<Engine, Unmatched>>,
    },
}

#[derive(Debug)]
enum Engine {
    JavaScript(regress::Regex),
    /// `regress` cannot be stopped once it backtracks, so a pattern that may be
    /// hostile is only checked by it, and runs here.
    Bounded(Box<fancy_regex::Regex>),
}

impl Matcher {
    /// With `bounded`, matching gives up instead of taking long.
    pub fn new(pattern: &str, event: EventKind, bounded: bool) -> Self {
        let traits = event.traits();
        let punctuation = if traits.has(Quirks::NARROW_MATCHER) { "_|" } else { "_|-, " };
        let form = if traits.subject.is_none() || matches!(pattern, "" | "*") {
            Form::Everything
        } else if pattern.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c)) {
            Form::Names
        } else {
            Form::Regex { bounded, engine: OnceLock::new() }
        };
        Self { pattern: pattern.to_owned(), form }
    }

    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    pub fn is_regex(&self) -> bool {
        matches!(self.form, Form::Regex { .. })
    }

    /// The exact names, if the matcher is a list of them.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let list = matches!(self.form, Form::Names).then_some(&self.pattern);
        list.into_iter()
            .flat_map(|list| list.split(['|', ',']))
            .map(str::trim)
            .filter(|name| !name.is_empty())
    }

    pub fn matches(&self, subject: &str) -> Result<bool, Unmatched> {
        let (bounded, engine) = match &self.form {
            Form::Everything => return Ok(true),
            Form::Names => return Ok(self.names().any(|name| name == subject)),
            Form::Regex { bounded, engine } => (*bounded, engine),
        };
        match engine.get_or_init(|| Engine::compile(&self.pattern, bounded)) {
            Ok(Engine::JavaScript(regex)) => Ok(regex.find(subject).is_some()),
            Ok(Engine::Bounded(regex)) => regex.is_match(subject).map_err(|_| Unmatched::TooSlow),
            Err(cause) => Err(cause.clone()),
        }
    }

    /// What to tell the user of a match that could not be made.
    pub fn explain(&self, cause: &Unmatched) -> String {
        format!("the matcher {} {cause}", text::quoted(&self.pattern))
    }
}

impl Engine {
    fn compile(pattern: &str, bounded: bool) -> Result<Self, Unmatched> {
        let javascript =
            || regress::Regex::new(pattern).map_err(|error| Unmatched::Invalid(error.to_string()));
        if !bounded {
            return javascript().map(Self::JavaScript);
        }
        // Both parsers recurse, and `regress` unrolls counted repeats.
        if pattern.matches('(').count() > 32 || pattern.matches('{').count() > 4 {
            return Err(Unmatched::TooComplex);
        }
        javascript()?;
        let regex = fancy_regex::RegexBuilder::new(pattern)
            .backtrack_limit(BACKTRACK_LIMIT)
            .delegate_size_limit(COMPILED_SIZE_LIMIT)
            .build();
        regex.map(|regex| Self::Bounded(Box::new(regex))).map_err(|_| Unmatched::TooComplex)
    }
}
