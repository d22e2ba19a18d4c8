//! What `${…}` does to a value: trimming, replacing, slicing and the like.

use std::ops::Range;
use std::rc::Rc;

use super::fields::Field;
use super::parameters::Found;
use crate::locale;
use crate::pattern::{Extent, Pattern};
use crate::shell::escapes::{self, Dialect};
use crate::shell::options::Flag;
use crate::shell::syntax::{Bytes, Operation, Reference, Word};
use crate::shell::variables::{Value, is_ascii};
use crate::shell::{Flow, Jump, Shell, lacking};

impl Found {
    fn map(self, change: impl Fn(&[u8]) -> Bytes) -> Self {
        match self {
            Self::Nothing => self,
            Self::One(text) => Self::One(change(&text).into()),
            Self::Many(items, sign) => {
                Self::Many(items.iter().map(|item| change(item).into()).collect(), sign)
            }
        }
    }
}

impl Shell {
    pub(super) async fn apply(
        &mut self,
        operation: &Operation,
        reference: &Reference,
        found: Found,
    ) -> Flow<Found> {
        let utf8 = self.is_utf8();
        Ok(match operation {
            _ if matches!(found, Found::Nothing) => found,
            Operation::Trim { at_end, extent, pattern } => {
                let pattern = self.pattern(pattern, None).await?;
                found.map(|text| match at_end {
                    true => text[..pattern.suffix(text, *extent).unwrap_or(text.len())].into(),
                    false => text[pattern.prefix(text, *extent).unwrap_or(0)..].into(),
                })
            }
            Operation::Replace { scope, pattern, replacement } => {
                let pattern = self.pattern(pattern, Some(Flag::NoCaseMatch)).await?;
                let replacement = self.inner_field(replacement).await?;
                let between = between_matches(&replacement, self.options.has(Flag::PatSubReplacement));
                found.map(|text| replace(text, &pattern, *scope, &between, utf8))
            }
            Operation::Slice { offset, length } => {
                let offset = self.expand_number(offset).await.map_err(Jump::abandon)?;
                let length = match length {
                    Some(length) => Some(self.expand_number(length).await.map_err(Jump::abandon)?),
                    None => None,
                };
                self.slice(found, reference, offset, length)?
            }
            Operation::Case { upper, all, pattern } => {
                let pattern = self.pattern(pattern, None).await?;
                let takes_any = pattern.literal() == Some(b"");
                found.map(|text| {
                    let mut changed = Bytes::with_capacity(text.len());
                    for (at, c) in locale::characters(text, utf8).enumerate() {
                        match (*all || at == 0) && (takes_any || pattern.matches(c)) {
                            true => changed.extend(locale::text_in_case(c, *upper, utf8)),
                            false => changed.extend(c),
                        }
                    }
                    changed
                })
            }
            Operation::Transform(b'Q') => found.map(|text| escapes::single_quoted(text, utf8)),
            Operation::Transform(b'E') => found.map(|text| escapes::decode(text, Dialect::Dollar).0),
            Operation::Transform(letter @ (b'U' | b'L')) => {
                found.map(|text| locale::text_in_case(text, *letter == b'U', utf8))
            }
            Operation::Transform(b'u') => found.map(|text| {
                let (first, rest) = text.split_at(locale::first(text, utf8).1);
                [&locale::text_in_case(first, true, utf8), rest].concat()
            }),
            Operation::Transform(letter) => {
                return Err(lacking(format_args!("`${{x@{}}}`", char::from(*letter))));
            }
            _ => found,
        })
    }

    pub async fn pattern(&mut self, word: &Word, case: Option<Flag>) -> Flow<Pattern> {
        Ok(Pattern::new(&self.expand_pattern(word).await?, self.pattern_options(case)))
    }

    fn slice(&self, found: Found, reference: &Reference, offset: i64, length: Option<i64>) -> Flow<Found> {
        let (mut items, sign) = match (found, self.value(&reference.name)?) {
            (Found::Many(_, sign), Value::Array(array)) if reference.subscript.is_some() => {
                let first = if offset < 0 { Value::Array(array.clone()).end() + offset } else { offset };
                let items = array.range(first..).filter(|_| first >= 0).map(|(_, item)| item.clone());
                (Vec::from_iter(items), sign)
            }
            (Found::Many(mut items, sign), _) if reference.subscript.is_none() => {
                items.insert(0, self.name.clone());
                (items.split_off(bounds(items.len(), offset, None)?.start), sign)
            }
            (Found::Many(items, sign), Value::Unset) => (items, sign),
            (Found::One(text), _) if is_ascii(&text) || !self.is_utf8() => {
                return Ok(Found::One(Rc::new(text[bounds(text.len(), offset, length)?].into())));
            }
            (Found::One(text), _) => {
                let Range { start, end } = bounds(locale::characters(&text, true).count(), offset, length)?;
                return Ok(Found::One(Rc::new(
                    locale::characters(&text, true).take(end).skip(start).flatten().copied().collect(),
                )));
            }
            _ => return Err(lacking("a slice of what is no indexed array")),
        };
        match length.map(usize::try_from) {
            Some(Ok(length)) => items.truncate(length),
            Some(Err(_)) if length < Some(0) && !items.is_empty() => return Err(negative_length()),
            Some(Err(_)) if length < Some(0) => {
                return Err(lacking("a negative length of no items").abandon());
            }
            _ => {}
        }
        Ok(Found::Many(items, sign))
    }
}

fn negative_length() -> Jump {
    Jump::Abandoned("substring expression < 0".into())
}

fn bounds(count: usize, offset: i64, length: Option<i64>) -> Flow<Range<usize>> {
    let size = count as i64;
    let start = if offset < 0 { size + offset } else { offset };
    if !(0..=size).contains(&start) {
        return Ok(count..count);
    }
    match length.map_or(
        size,
        |length| if length < 0 { size + length } else { start.saturating_add(length).min(size) },
    ) {
        end if end < start => Err(negative_length()),
        end => Ok(start as usize..end as usize),
    }
}

/// The pieces of a replacement, between which a bare `&` puts what was matched.
fn between_matches(replacement: &Field, has_ampersand: bool) -> Vec<Bytes> {
    let (mut pieces, mut piece) = (Vec::new(), Bytes::new());
    for (text, is_bare) in replacement.pieces() {
        let mut bytes = text.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            match byte {
                _ if !(is_bare && has_ampersand) => piece.push(byte),
                b'&' => pieces.push(std::mem::take(&mut piece)),
                _ => piece.push(bytes.next_if(|next| byte == b'\\' && b"&\\".contains(next)).unwrap_or(byte)),
            }
        }
    }
    pieces.push(piece);
    pieces
}

fn replace(mut rest: &[u8], pattern: &Pattern, scope: Option<u8>, between: &[Bytes], utf8: bool) -> Bytes {
    let mut result = Bytes::with_capacity(rest.len());
    loop {
        let found = match scope {
            Some(b'#') => pattern.prefix(rest, Extent::Longest).map(|end| 0..end),
            Some(b'%') => pattern.suffix(rest, Extent::Longest).map(|start| start..rest.len()),
            _ if pattern.literal() == Some(b"") => None,
            _ => pattern.find(rest),
        };
        let Some(found) = found else { break };
        result.extend(&rest[..found.start]);
        result.extend(between.join(&rest[found.clone()]));
        rest = &rest[found.end..];
        if found.is_empty() {
            result.extend(rest.split_off(..locale::first(rest, utf8).1).unwrap_or_default());
        }
        if scope != Some(b'/') || rest.is_empty() {
            break;
        }
    }
    result.extend(rest);
    result
}
