//! Words: quotes, escapes and the start of each kind of expansion.

use std::rc::Rc;

use super::tree::*;
use super::{Error, Parsed, Parser, ends_word, name_length};
use crate::nesting;
use crate::shell::escapes::{self, Dialect};

/// Where a word is, which decides what ends it and which quotes count.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Bare,
    /// After `=~`.
    Regex,
    DoubleQuoted,
    Document,
    Subscript,
    /// It ends at one of these bytes, outside parentheses.
    Arithmetic(&'static [u8]),
    /// Inside `${…}`, where it ends at one of these bytes.
    Operand(&'static [u8]),
    /// The word of `"${x:-word}"`.
    QuotedOperand,
}

impl Context {
    fn is_quoted(self) -> bool {
        matches!(self, Self::DoubleQuoted | Self::Document | Self::QuotedOperand | Self::Arithmetic(_))
    }

    fn is_ended_by(self, byte: u8) -> bool {
        match self {
            Self::Bare => ends_word(byte),
            Self::Regex => ends_word(byte) && byte != b'|',
            Self::DoubleQuoted => byte == b'"',
            Self::Document => false,
            Self::Subscript => byte == b']',
            Self::Arithmetic(ends) | Self::Operand(ends) => ends.contains(&byte),
            Self::QuotedOperand => byte == b'}',
        }
    }

    /// Whether a backslash quotes this byte, and is not itself text.
    fn escapes(self, byte: u8) -> bool {
        match byte {
            b'$' | b'`' | b'\\' => true,
            b'"' => self != Self::Document,
            b'}' if self == Self::QuotedOperand => true,
            _ => !self.is_quoted(),
        }
    }
}

fn push_bare(parts: &mut Vec<Part>, byte: u8) {
    match parts.last_mut() {
        Some(Part::Bare(text)) => text.push(byte),
        _ => parts.push(Part::Bare(vec![byte])),
    }
}

impl Parser {
    pub(super) fn word(&mut self) -> Parsed<Option<Word>> {
        self.skip_blanks();
        let (start, mut bare) = (self.at, Vec::new());
        let parts = self.parts_noting(Context::Bare, |at| bare.push(at))?;
        let braces = bare
            .iter()
            .any(|at| self.text[*at] == b'{')
            .then(|| (start..self.at).map(|at| (self.text[at], bare.binary_search(&at).is_ok())).collect());
        Ok((!parts.is_empty()).then_some(Word { parts, braces }))
    }

    pub(super) fn expect_word(&mut self) -> Parsed<Word> {
        self.word()?.ok_or_else(|| self.unexpected())
    }

    pub(super) fn parts(&mut self, context: Context) -> Parsed<Vec<Part>> {
        self.parts_noting(context, drop)
    }

    /// `note` is told the place of each byte of bare text.
    fn parts_noting(&mut self, context: Context, mut note: impl FnMut(usize)) -> Parsed<Vec<Part>> {
        let _level = nesting::deeper().map_err(Error::Unsupported)?;
        let (mut parts, mut depth) = (Vec::new(), 0);
        let (opener, closer) = if context == Context::Subscript { (b'[', b']') } else { (b'(', b')') };
        while let Some(byte) = self.peek() {
            if self.eat("\\\n") {
                continue;
            } else if depth == 0 && context.is_ended_by(byte) && !self.goes_on(context, &parts) {
                return Ok(parts);
            } else if let Some(part) = self.special(context)? {
                parts.push(part);
                continue;
            }
            let nests = matches!(
                context,
                Context::Bare | Context::Regex | Context::Subscript | Context::Arithmetic(_)
            );
            depth += i32::from(nests && byte == opener) - i32::from(depth > 0 && byte == closer);
            // These quotes stay in the text, but a brace between them closes nothing.
            depth ^= i32::from(context == Context::QuotedOperand && byte == b'\'');
            self.saw_extglob |= context == Context::Bare && byte == b'(';
            note(self.at);
            push_bare(&mut parts, byte);
            self.at += 1;
        }
        let may_end = depth == 0 && matches!(context, Context::Bare | Context::Regex | Context::Document);
        if may_end { Ok(parts) } else { Err(self.unexpected()) }
    }

    /// Whether what would end a word is the start of `<(…)` or of a group in a pattern.
    fn goes_on(&self, context: Context, parts: &[Part]) -> bool {
        let follows_sign = matches!(parts.last(), Some(Part::Bare(text)) if text.last().is_some_and(|last| b"?*+@!".contains(last)));
        match context {
            Context::Bare => self.sees("<(") || self.sees(">(") || self.sees("(") && follows_sign,
            Context::Regex => self.sees("("),
            _ => false,
        }
    }

    /// Takes the part that starts here, unless that is bare text.
    fn special(&mut self, context: Context) -> Parsed<Option<Part>> {
        Ok(Some(match *self.rest() {
            [b'\\', byte, ..] if context.escapes(byte) => Part::Quoted(self.take(2)[1..].into()),
            [b'\\', _, ..] => Part::Quoted(self.take(2).into()),
            [b'\'', ..] if !context.is_quoted() => Part::Quoted(self.quoted_text(false)?),
            [b'$', b'\'', ..] if !context.is_quoted() || context == Context::QuotedOperand => {
                self.at += 1;
                let mut text = escapes::decode(&self.quoted_text(true)?, Dialect::Dollar).0;
                text.truncate(memchr::memchr(0, &text).unwrap_or(text.len()));
                Part::Quoted(text)
            }
            [b'$', b'"', ..] if !context.is_quoted() => {
                self.at += 1;
                self.double_quoted()?
            }
            [b'"', ..] if context != Context::Document => self.double_quoted()?,
            [b'`', ..] => self.backquoted(context == Context::DoubleQuoted)?,
            [b'$', ..] => return self.dollar(context.is_quoted()),
            [sign @ (b'<' | b'>'), b'(', ..] if context == Context::Bare => {
                Part::Process { is_written: sign == b'>', list: self.substitution()? }
            }
            _ => return Ok(None),
        }))
    }

    /// Takes an opening quote and the text up to the next.
    fn quoted_text(&mut self, has_escapes: bool) -> Parsed<Bytes> {
        let (quote, mut end) = (self.rest()[0], 1);
        loop {
            match self.rest().get(end) {
                Some(byte) if *byte == quote => return Ok(self.take(end + 1)[1..end].into()),
                Some(byte) => end += 1 + usize::from(has_escapes && *byte == b'\\'),
                None => {
                    let message =
                        format!("unexpected EOF while looking for matching `{}'", char::from(quote));
                    return Err(Error::Syntax { line: self.line_number(), message });
                }
            }
        }
    }

    fn double_quoted(&mut self) -> Parsed<Part> {
        self.at += 1;
        let parts = self.parts(Context::DoubleQuoted)?;
        self.at += 1;
        Ok(Part::DoubleQuoted(parts))
    }

    fn backquoted(&mut self, in_quotes: bool) -> Parsed<Part> {
        let (line, mut code) = (self.line_number(), Bytes::new());
        let mut bytes = self.quoted_text(true)?.into_iter().peekable();
        while let Some(byte) = bytes.next() {
            let is_escaped =
                |next: &u8| byte == b'\\' && (b"$`\\".contains(next) || in_quotes && *next == b'"');
            code.push(bytes.next_if(is_escaped).unwrap_or(byte));
        }
        let mut parser = Parser::new(&code, line);
        let list = parser.list_or_nothing()?;
        if parser.peek().is_some() { Err(parser.unexpected()) } else { Ok(Part::Command(list.into())) }
    }

    /// Takes the two bytes that open it, the commands, and `)`.
    fn substitution(&mut self) -> Parsed<Rc<List>> {
        self.at += 2;
        let outer = std::mem::take(&mut self.documents);
        let list = self.list_or_nothing();
        self.documents.splice(..0, outer);
        let list = list?;
        self.expect(")").map(|()| list.into())
    }

    fn dollar(&mut self, in_quotes: bool) -> Parsed<Option<Part>> {
        if let Some(expression) = self.arithmetic("$((")? {
            return Ok(Some(Part::Arithmetic(expression)));
        }
        let length = match self.rest().get(1) {
            Some(b'(') => return Ok(Some(Part::Command(self.substitution()?))),
            Some(b'{') => return self.braced(in_quotes).map(Some),
            Some(b'[') => {
                self.at += 1;
                return Ok(self.subscript()?.map(Part::Arithmetic));
            }
            Some(byte) if byte.is_ascii_digit() || b"@*#?-$!".contains(byte) => 1,
            _ => name_length(&self.rest()[1..]),
        };
        Ok((length > 0).then(|| {
            self.at += 1;
            let reference = Reference { name: self.take_name(length), subscript: None };
            Part::Parameter(Box::new(Parameter {
                reference,
                is_indirect: false,
                operation: Operation::Value,
            }))
        }))
    }
}
