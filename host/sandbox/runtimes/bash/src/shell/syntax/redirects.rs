//! Redirections, and the text of here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::tree::*;
use super::words::Context;
use super::{Error, Parsed, Parser, name_length};
use crate::io::Access;

/// Those that begin alike come longest first.
const OPERATORS: &[&str] = &["<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">", "&>>", "&>"];

/// A here-document whose text has yet to come.
pub(super) struct Awaited {
    delimiter: Bytes,
    is_quoted: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Word>>,
}

impl Parser {
    pub(super) fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        self.skip_blanks();
        let start = self.at;
        let named = self.descriptor();
        let is_substitution = self.sees("<(") || self.sees(">(");
        let Some(&operator) = OPERATORS.iter().find(|operator| !is_substitution && self.eat(operator)) else {
            self.at = start;
            return Ok(None);
        };
        let action = match operator {
            "<<" | "<<-" => Action::Document(self.await_document(operator == "<<-")?),
            "<<<" => Action::String(self.expect_word()?),
            "<&" | ">&" => Action::Duplicate(self.expect_word()?),
            "<" => Action::Open(Access::Read, self.expect_word()?),
            "<>" => Action::Open(Access::ReadWrite, self.expect_word()?),
            ">|" => Action::Open(Access::Write, self.expect_word()?),
            ">>" | "&>>" => Action::Open(Access::Append, self.expect_word()?),
            _ => Action::Overwrite(self.expect_word()?),
        };
        let usual = match operator.as_bytes()[0] {
            b'&' => Descriptor::Outputs,
            direction => Descriptor::Number((direction == b'>').into()),
        };
        Ok(Some(Redirect { descriptor: named.unwrap_or(usual), action }))
    }

    /// Takes the `2` or `{name}` that is right before an operator.
    fn descriptor(&mut self) -> Option<Descriptor> {
        let token = self.token();
        self.rest().get(token.len()).filter(|next| matches!(next, b'<' | b'>'))?;
        let descriptor = match token {
            [b'{', name @ .., b'}'] if !name.is_empty() && name_length(name) == name.len() => {
                Descriptor::Variable(String::from_utf8_lossy(name).into())
            }
            [b'0'..=b'9', ..] => Descriptor::Number(str::from_utf8(token).ok()?.parse().ok()?),
            _ => return None,
        };
        self.at += token.len();
        Some(descriptor)
    }

    fn await_document(&mut self, strips_tabs: bool) -> Parsed<Rc<OnceCell<Word>>> {
        fn unquote(parts: &[Part], delimiter: &mut Bytes) -> Parsed<()> {
            parts.iter().try_for_each(|part| match part {
                Part::Bare(text) | Part::Quoted(text) => {
                    delimiter.extend(text);
                    Ok(())
                }
                Part::DoubleQuoted(parts) => unquote(parts, delimiter),
                _ => Err(Error::Unsupported("a `$` in the name of a here-document")),
            })
        }
        let (word, mut delimiter, text) =
            (self.expect_word()?, Bytes::new(), Rc::<OnceCell<Word>>::default());
        unquote(&word.parts, &mut delimiter)?;
        self.documents.push(Awaited {
            delimiter,
            is_quoted: word.bare().is_none(),
            strips_tabs,
            text: text.clone(),
        });
        Ok(text)
    }

    pub(super) fn read_documents(&mut self) -> Parsed<()> {
        for document in std::mem::take(&mut self.documents) {
            let (number, mut text) = (self.line_number(), Bytes::new());
            while self.peek().is_some() {
                while document.strips_tabs && self.eat("\t") {}
                let line = self.document_line(!document.is_quoted);
                if line == document.delimiter {
                    break;
                }
                text.extend(line);
                text.push(b'\n');
            }
            let parts = match document.is_quoted {
                true => Part::Quoted(text),
                false => Part::DoubleQuoted(Parser::new(&text, number).parts(Context::Document)?),
            };
            document.text.get_or_init(|| Word::of(vec![parts]));
        }
        Ok(())
    }

    fn document_line(&mut self, joins_continued: bool) -> Bytes {
        let mut line = Bytes::new();
        loop {
            let piece = self.take(memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len()));
            let is_continued = piece.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
            line.extend(piece);
            if !(self.eat("\n") && joins_continued && is_continued) {
                return line;
            }
            line.pop();
        }
    }
}
