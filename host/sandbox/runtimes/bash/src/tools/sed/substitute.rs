//! The `s` command.

use super::script::Pattern;
use super::text;
use crate::locale;
use crate::process::Stop;
use crate::regex::Regex;

pub struct Substitution {
    pub pattern: Pattern,
    pub replacement: Replacement,
    /// Which match is the first to be replaced.
    pub first: u64,
    pub is_global: bool,
    pub prints: bool,
    pub output: Option<usize>,
}

pub struct Replacement(Vec<Part>);

enum Part {
    Byte(u8),
    Group(usize),
    /// `\U`, `\L` or `\E`.
    Case {
        upper: Option<bool>,
    },
    /// `\u` or `\l`.
    Initial {
        upper: bool,
    },
}

impl Replacement {
    pub fn parse(mut rest: &[u8]) -> Result<Self, Stop> {
        let mut parts = Vec::new();
        while let Some(&byte) = rest.split_off_first() {
            parts.push(match byte {
                b'&' => Part::Group(0),
                b'\\' => match text::escape(&mut rest)? {
                    Some(byte) => Part::Byte(byte),
                    None => match rest.split_off_first().copied().unwrap_or(byte) {
                        digit @ b'0'..=b'9' => Part::Group(usize::from(digit - b'0')),
                        letter @ (b'U' | b'L') => Part::Case { upper: Some(letter == b'U') },
                        b'E' => Part::Case { upper: None },
                        letter @ (b'u' | b'l') => Part::Initial { upper: letter == b'u' },
                        other => Part::Byte(other),
                    },
                },
                _ => Part::Byte(byte),
            });
        }
        if parts
            .windows(2)
            .any(|pair| matches!(pair, [Part::Initial { .. }, Part::Case { .. } | Part::Initial { .. }]))
        {
            return Err(Stop::Lacks(r"a change of case right after \u or \l".into()));
        }
        Ok(Self(parts))
    }

    pub fn highest_group(&self) -> usize {
        self.0.iter().map(|part| if let Part::Group(number) = part { *number } else { 0 }).max().unwrap_or(0)
    }

    fn expand<'a>(
        &self,
        group: impl Fn(usize) -> &'a [u8],
        utf8: bool,
        out: &mut Vec<u8>,
    ) -> Result<(), Stop> {
        let (mut case, mut initial) = (None, None);
        for run in self.0.chunk_by(|one, other| matches!((one, other), (Part::Byte(_), Part::Byte(_)))) {
            let start = out.len();
            for part in run {
                match *part {
                    Part::Byte(byte) => out.push(byte),
                    Part::Group(number) => out.extend_from_slice(group(number)),
                    Part::Case { upper } => (case, initial) = (upper, None),
                    Part::Initial { upper } => initial = Some(upper),
                }
            }
            if case.or(initial).is_none() {
                continue;
            }
            for bytes in locale::characters(&out.split_off(start), utf8) {
                match (locale::first(bytes, utf8).0, initial.take().or(case)) {
                    (Some(char), Some(upper)) => {
                        out.extend(locale::in_case(char, upper).encode_utf8(&mut [0; 4]).bytes())
                    }
                    (None, Some(_)) => {
                        return Err(Stop::Lacks("the case of a byte that is no character".into()));
                    }
                    (_, None) => out.extend(bytes),
                }
            }
        }
        Ok(())
    }
}

impl Substitution {
    /// The new text, if anything was replaced.
    pub fn apply(&self, regex: &Regex, text: &[u8], utf8: bool) -> Result<Option<Vec<u8>>, Stop> {
        let mut search = regex.search(text)?;
        let wants_groups = self.replacement.highest_group() > 0;
        let (mut out, mut copied) = (Vec::new(), 0);
        let (mut from, mut last_end, mut count) = (0, None, 0);
        while let Some(span) = search.find(from)? {
            let is_counted = !span.is_empty() || last_end != Some(span.start);
            count += u64::from(is_counted);
            (from, last_end) = (span.end, Some(span.end));
            if is_counted && count >= self.first {
                let groups = if wants_groups { search.captures(span.start)? } else { None };
                let group = |number: usize| match &groups {
                    Some(groups) => &text[groups.get(number).cloned().flatten().unwrap_or_default()],
                    None => &text[span.clone()],
                };
                out.extend_from_slice(&text[copied..span.start]);
                self.replacement.expand(group, utf8, &mut out)?;
                copied = span.end;
                if !self.is_global {
                    break;
                }
            } else if span.is_empty() {
                from = search.after(from);
                // sed goes on by one byte, and so cuts the character in two.
                let is_harmless = self.first == 1 && self.replacement.0.is_empty();
                if from > span.end + 1 && regex.can_be_empty_inside() && !is_harmless {
                    return Err(Stop::Lacks("an empty match inside a character".into()));
                }
            }
        }
        if count < self.first {
            return Ok(None);
        }
        out.extend_from_slice(&text[copied..]);
        Ok(Some(out))
    }
}
