//! Counting characters, matching and substituting.

use std::rc::Rc;

use super::code::Place;
use super::lacks;
use super::machine::Machine;
use super::value::{Text, Value};
use super::variables::{RLENGTH, RSTART, SUBSEP, as_array};
use crate::locale;
use crate::process::Stop;
use crate::regex::Regex;

/// A text this short is measured anew, so that it does not displace a long one.
const SHORT: usize = 64;

/// Remembers a place in the last long text, since a loop may take each of its characters in turn.
#[derive(Default)]
pub struct Ruler {
    text: Text,
    length: usize,
    position: usize,
    offset: usize,
}

fn count_characters(text: &[u8], utf8: bool) -> usize {
    if !utf8 || text.is_ascii() { text.len() } else { locale::characters(text, true).count() }
}

/// How many bytes the first `count` characters have.
pub fn prefix_length(text: &[u8], count: usize, utf8: bool) -> usize {
    locale::characters(text, utf8).take(count).map(<[u8]>::len).sum()
}

impl Ruler {
    pub fn measure(&mut self, text: Text, utf8: bool) -> usize {
        if text.len() < SHORT {
            return count_characters(&text, utf8);
        }
        if !Rc::ptr_eq(&self.text, &text) {
            *self = Self { length: count_characters(&text, utf8), text, position: 0, offset: 0 };
        }
        self.length
    }

    pub fn cut(&mut self, text: Text, skipped: usize, count: usize, utf8: bool) -> Vec<u8> {
        let length = self.measure(text.clone(), utf8);
        let skipped = skipped.min(length);
        let count = count.min(length - skipped);
        if length == text.len() {
            return text[skipped..skipped + count].into();
        }
        let start = if text.len() < SHORT { prefix_length(&text, skipped, utf8) } else { self.seek(skipped) };
        text[start..start + prefix_length(&text[start..], count, utf8)].into()
    }

    fn seek(&mut self, position: usize) -> usize {
        for _ in position..self.position {
            self.offset -= locale::last_length(&self.text[..self.offset], true);
        }
        self.offset += prefix_length(&self.text[self.offset..], position.saturating_sub(self.position), true);
        self.position = position;
        self.offset
    }
}

enum Part {
    Byte(u8),
    Group(usize),
}

fn replacement(mut rest: &[u8], has_groups: bool) -> Vec<Part> {
    let mut parts = Vec::new();
    loop {
        let (part, length) = match rest {
            [] => return parts,
            [b'&', ..] => (Part::Group(0), 1),
            [b'\\', digit @ b'0'..=b'9', ..] if has_groups => (Part::Group(usize::from(digit - b'0')), 2),
            [b'\\', byte, ..] if has_groups || *byte == b'&' => (Part::Byte(*byte), 2),
            [b'\\', b'\\', b'\\', b'\\', ..] => {
                parts.push(Part::Byte(b'\\'));
                (Part::Byte(b'\\'), 4)
            }
            [b'\\', b'\\', b'\\', b'&', ..] | [b'\\', b'\\', b'&', ..] => (Part::Byte(b'\\'), 2),
            [byte, ..] => (Part::Byte(*byte), 1),
        };
        parts.push(part);
        rest = &rest[length..];
    }
}

/// Replaces the match of this number, or else all. It returns how many it has come to.
fn replace(
    regex: &Regex,
    text: &[u8],
    parts: &[Part],
    only: Option<usize>,
) -> Result<(Vec<u8>, usize), Stop> {
    let wants_groups = parts.iter().any(|part| matches!(part, Part::Group(1..)));
    let mut search = regex.search(text)?;
    let (mut out, mut copied) = (Vec::new(), 0);
    let (mut from, mut last_end, mut count) = (0, None, 0);
    while only != Some(count)
        && let Some(span) = search.find(from)?
    {
        from = if span.is_empty() { search.after(span.end) } else { span.end };
        // The awks go on by one byte, and so cut the character in two.
        if from > span.end + 1 && only.is_none() && !parts.is_empty() && regex.can_be_empty_inside() {
            return lacks("an empty match inside a character");
        }
        if last_end.replace(span.end) == Some(span.end) {
            continue;
        }
        count += 1;
        if only.is_some_and(|only| only != count) {
            continue;
        }
        let groups = if wants_groups { search.captures(span.start)?.unwrap_or_default() } else { Vec::new() };
        out.extend_from_slice(&text[copied..span.start]);
        for part in parts {
            match *part {
                Part::Byte(byte) => out.push(byte),
                Part::Group(0) => out.extend_from_slice(&text[span.clone()]),
                Part::Group(number) => {
                    out.extend_from_slice(&text[groups.get(number).cloned().flatten().unwrap_or_default()])
                }
            }
        }
        copied = span.end;
    }
    out.extend_from_slice(&text[copied..]);
    Ok((out, count))
}

impl Machine<'_> {
    pub fn count_characters(&self, text: &[u8]) -> usize {
        count_characters(text, self.utf8)
    }

    /// `sub` and `gsub`.
    pub fn substitute(&mut self, place: Place, is_global: bool) -> Result<Value, Stop> {
        let (target, parts, pattern) =
            (self.target(place)?, replacement(&self.pop_text(), false), self.pop());
        let (regex, old) = (self.regex(pattern)?, self.load(&target)?);
        let (new, count) = replace(&regex, &self.text(old), &parts, (!is_global).then_some(1))?;
        if count > 0 {
            self.store(&target, Value::text(new))?;
        }
        Ok(count.into())
    }

    pub fn gensub(&mut self, arguments: &[Value]) -> Result<Value, Stop> {
        let regex = self.regex(arguments[0].clone())?;
        let [with, which, text] = [1, 2, 3].map(|index| self.text(arguments[index].clone()));
        let only =
            (!matches!(which.first(), Some(b'g' | b'G'))).then(|| (arguments[2].number() as usize).max(1));
        if only.is_some_and(|only| only > 1) && regex.can_be_empty_inside() {
            return lacks("counting matches that can be empty");
        }
        Ok(Value::text(replace(&regex, &text, &replacement(&with, true), only)?.0))
    }

    /// `match`.
    pub fn locate(&mut self, arguments: &[Value]) -> Result<Value, Stop> {
        let (text, regex) = (self.text(arguments[0].clone()), self.regex(arguments[1].clone())?);
        let measure = |span: &std::ops::Range<usize>| -> [Value; 2] {
            [
                count_characters(&text[..span.start], self.utf8) + 1,
                count_characters(&text[span.clone()], self.utf8),
            ]
            .map(Value::from)
        };
        let mut search = regex.search(&text)?;
        let [start, length] =
            search.find(0)?.map_or([Value::Number(0.0), Value::Number(-1.0)], |span| measure(&span));
        if let Some(array) = arguments.get(2) {
            let array = as_array(array.clone())?;
            array.take();
            for (number, span) in search.captures(0)?.into_iter().flatten().enumerate() {
                let Some(span) = span else { continue };
                let mut elements = array.borrow_mut();
                for (name, value) in ["start", "length"].into_iter().zip(measure(&span)) {
                    elements.insert(self.join(&[number.into(), Value::text(name)], SUBSEP).into(), value);
                }
                elements.insert(self.text(number.into()).into(), Value::input(&text[span]));
            }
        }
        (self.globals[RSTART], self.globals[RLENGTH]) = (start.clone(), length);
        Ok(start)
    }
}
