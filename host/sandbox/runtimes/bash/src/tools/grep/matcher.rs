//! One face for the kinds of pattern.

use std::ops::Range;

use super::perl::Perl;
use crate::process::Stop;
use crate::regex::Regex;

pub enum Matcher {
    Posix(Box<Regex>),
    Perl(Perl),
    Rust(regex_automata::meta::Regex),
}

impl Matcher {
    pub fn is_match(&self, line: &[u8]) -> Result<bool, Stop> {
        match self {
            Self::Posix(regex) => Ok(regex.is_match(line)?),
            Self::Perl(perl) => perl.is_match(line),
            Self::Rust(regex) => Ok(regex.is_match(line)),
        }
    }

    /// Gives `found` each match that `-o` prints.
    pub fn each(&self, line: &[u8], mut found: impl FnMut(Range<usize>)) -> Result<(), Stop> {
        match self {
            Self::Posix(regex) => {
                let (mut search, mut from) = (regex.search(line)?, 0);
                while let Some(span) = search.find(from)? {
                    from = if span.is_empty() { search.after(span.end) } else { span.end };
                    if !span.is_empty() {
                        found(span);
                    }
                }
                Ok(())
            }
            Self::Perl(perl) => perl.matches(line).map(|spans| spans.into_iter().for_each(found)),
            Self::Rust(regex) => {
                regex.find_iter(line).for_each(|span| found(span.range()));
                Ok(())
            }
        }
    }
}
