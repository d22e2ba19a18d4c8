//! What is between `${` and `}`.

use super::tree::*;
use super::words::Context;
use super::{Error, Parsed, Parser, name_length};
use crate::pattern::Extent;

impl Parser {
    pub(super) fn braced(&mut self, in_quotes: bool) -> Parsed<Part> {
        let start = self.at;
        self.at += 2;
        if let Some(parameter) = self.parameter(in_quotes)?
            && self.eat("}")
        {
            return Ok(Part::Parameter(Box::new(parameter)));
        }
        self.operand_until(b"}")?;
        self.at += 1;
        Ok(Part::Bad(self.text[start..self.at].into()))
    }

    pub(super) fn subscript(&mut self) -> Parsed<Option<Word>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let parts = self.parts(Context::Subscript)?;
        self.at += 1;
        Ok(Some(Word::of(parts)))
    }

    pub(super) fn reference(&mut self) -> Parsed<Option<Reference>> {
        let length = match self.peek() {
            Some(b'0'..=b'9') => self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count(),
            Some(byte) if b"@*#?-$!".contains(&byte) => 1,
            _ => name_length(self.rest()),
        };
        let is_variable = name_length(self.rest()) > 0;
        let name = self.take_name(length);
        let subscript = if is_variable { self.subscript()? } else { None };
        Ok((length > 0).then_some(Reference { name, subscript }))
    }

    fn parameter(&mut self, in_quotes: bool) -> Parsed<Option<Parameter>> {
        let start = self.at;
        if self.eat("#")
            && let Some(reference) = self.reference()?
            && self.sees("}")
        {
            return Ok(Some(Parameter { reference, is_indirect: false, operation: Operation::Length }));
        }
        self.back_to(start)?;
        let is_indirect = !matches!(self.rest(), [_, b'}' | b':' | b'-' | b'+', ..]) && self.eat("!");
        let Some(reference) = self.reference()? else { return Ok(None) };
        let operation = match *self.rest() {
            [sign @ (b'@' | b'*'), b'}', ..] if is_indirect => {
                self.at += 1;
                Some(Operation::Names(sign))
            }
            [b'}', ..] if is_indirect && reference.subscript.is_some() && reference.whole().is_some() => {
                Some(Operation::Keys)
            }
            _ if is_indirect && reference.whole().is_some() => {
                return Err(Error::Unsupported("an operation on the keys of an array"));
            }
            _ => self.operation(in_quotes)?,
        };
        let is_indirect = is_indirect && !matches!(operation, Some(Operation::Names(_) | Operation::Keys));
        Ok(operation.map(|operation| Parameter { reference, is_indirect, operation }))
    }

    fn operation(&mut self, in_quotes: bool) -> Parsed<Option<Operation>> {
        Ok(Some(match *self.rest() {
            [b'}', ..] => Operation::Value,
            [b':', sign @ (b'-' | b'=' | b'?' | b'+'), ..] | [sign @ (b'-' | b'=' | b'?' | b'+'), ..] => {
                let counts_empty = self.eat(":");
                self.at += 1;
                let context = if in_quotes { Context::QuotedOperand } else { Context::Operand(b"}") };
                let word = Word::of(self.parts(context)?);
                Operation::Default { sign, counts_empty, word }
            }
            [b':', b'}', ..] => return Ok(None),
            [b':', ..] => {
                self.at += 1;
                let offset = Word::of(self.parts(Context::Arithmetic(b":}"))?);
                if offset.parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains(&b'?')))
                    && self.sees(":")
                {
                    return Err(Error::Unsupported("`?:` in the offset of a slice"));
                }
                let length = self.eat(":").then(|| self.parts(Context::Arithmetic(b"}"))).transpose()?;
                Operation::Slice { offset, length: length.map(Word::of) }
            }
            [sign @ (b'#' | b'%'), ..] => {
                let extent = if self.sign_or_two() { Extent::Longest } else { Extent::Shortest };
                Operation::Trim { at_end: sign == b'%', extent, pattern: self.operand_until(b"}")? }
            }
            [sign @ (b'^' | b','), ..] => Operation::Case {
                upper: sign == b'^',
                all: self.sign_or_two(),
                pattern: self.operand_until(b"}")?,
            },
            [b'/', ..] => self.replacement()?,
            [b'@', letter, b'}', ..] => {
                self.at += 2;
                Operation::Transform(letter)
            }
            _ => return Ok(None),
        }))
    }

    /// Takes a sign, and says whether it was doubled.
    fn sign_or_two(&mut self) -> bool {
        let is_doubled = self.rest().get(1) == self.rest().first();
        self.at += 1 + usize::from(is_doubled);
        is_doubled
    }

    fn replacement(&mut self) -> Parsed<Operation> {
        self.at += 1;
        let scope = self.peek().filter(|sign| b"/#%".contains(sign));
        self.at += usize::from(scope.is_some());
        // In `${x///}` the third slash is the pattern.
        let slash = (scope == Some(b'/') && self.eat("/")).then(|| Part::Bare(b"/".into()));
        let mut pattern = self.operand_until(b"/}")?;
        pattern.parts.splice(..0, slash);
        self.eat("/");
        Ok(Operation::Replace { scope, pattern, replacement: self.operand_until(b"}")? })
    }

    fn operand_until(&mut self, ends: &'static [u8]) -> Parsed<Word> {
        self.parts(Context::Operand(ends)).map(Word::of)
    }
}
