//! Lists, pipelines and simple commands.

use std::rc::Rc;

use super::tree::*;
use super::words::Context;
use super::{Error, Parsed, Parser, ends_word, name_length};
use crate::nesting;

/// The keywords that end a list.
const CLOSERS: &[&[u8]] = &[b"do", b"done", b"elif", b"else", b"esac", b"fi", b"then", b"}"];
/// The commands whose arguments may be assignments.
const DECLARERS: &[&[u8]] = &[b"declare", b"export", b"local", b"readonly", b"typeset"];

impl Parser {
    pub(super) fn line(&mut self) -> Parsed<Option<List>> {
        self.skip_newlines()?;
        let mut list = List::new();
        while self.peek().is_some() {
            let is_separated = self.chain(&mut list)?;
            if self.eat_newline()? {
                break;
            } else if !is_separated && self.peek().is_some() {
                return Err(self.unexpected());
            }
        }
        Ok(Some(list).filter(|list| !list.is_empty()))
    }

    /// The commands up to whatever closes them.
    pub(super) fn list_or_nothing(&mut self) -> Parsed<List> {
        let mut list = List::new();
        loop {
            self.skip_newlines()?;
            if matches!(self.peek(), None | Some(b')' | b';')) || CLOSERS.contains(&self.token()) {
                return Ok(list);
            }
            if !self.chain(&mut list)? && !self.eat_newline()? {
                return Ok(list);
            }
        }
    }

    pub(super) fn list(&mut self) -> Parsed<List> {
        let list = self.list_or_nothing()?;
        if list.is_empty() { Err(self.unexpected()) } else { Ok(list) }
    }

    /// Adds a chain to `list`, and says whether a `;` or `&` ended it.
    fn chain(&mut self, list: &mut List) -> Parsed<bool> {
        let mut pipelines = vec![(true, self.pipeline()?)];
        while self.sees("&&") || self.sees("||") {
            let needs_success = self.take(2) == b"&&";
            self.skip_newlines()?;
            pipelines.push((needs_success, self.pipeline()?));
        }
        let in_background = self.eat("&");
        list.push(Rc::new(Chain { pipelines, in_background }));
        Ok(in_background || !self.sees(";;") && !self.sees(";&") && self.eat(";"))
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let mut pipeline = Pipeline { is_negated: false, is_timed: false, commands: Vec::new() };
        loop {
            if self.eat_keyword("!") {
                pipeline.is_negated ^= true;
            } else if self.eat_keyword("time") {
                pipeline.is_timed = true;
                if self.eat_keyword("-p") {
                    return Err(Error::Unsupported("`time -p`"));
                }
            } else {
                break;
            }
        }
        loop {
            let mut command = self.command()?;
            if self.sees("|&") {
                let action = Action::Duplicate(Word::of(vec![Part::Bare(b"1".into())]));
                command.redirects.push(Redirect { descriptor: Descriptor::Number(2), action });
            }
            pipeline.commands.push(Rc::new(command));
            if self.sees("||") || !(self.eat("|&") || self.eat("|")) {
                return Ok(pipeline);
            }
            self.skip_newlines()?;
        }
    }

    pub(super) fn command(&mut self) -> Parsed<Command> {
        let _level = nesting::deeper().map_err(Error::Unsupported)?;
        self.skip_blanks();
        let (start, line, mut redirects) = (self.at, self.line_number(), Vec::new());
        let kind = match self.compound()? {
            Some(kind) => kind,
            None => self.simple(&mut redirects)?,
        };
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        Ok(Command { kind, redirects, line, text: Excerpt(self.text.clone(), start..self.at) })
    }

    fn simple(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<Kind> {
        let (mut assignments, mut arguments, mut declares) = (Vec::new(), Vec::new(), false);
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if (arguments.is_empty() || declares)
                && let Some(assignment) = self.assignment()?
            {
                if declares {
                    arguments.push(Argument::Assignment(assignment))
                } else {
                    assignments.push(assignment)
                }
            } else if let Some(word) = self.word()? {
                declares |= arguments.is_empty() && word.bare().is_some_and(|name| DECLARERS.contains(&name));
                arguments.push(Argument::Word(word));
            } else if assignments.is_empty() && arguments.is_empty() && redirects.is_empty() {
                return Err(self.unexpected());
            } else {
                return Ok(Kind::Simple { assignments, arguments });
            }
        }
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let (start, length) = (self.at, name_length(self.rest()));
        if length == 0 || !matches!(self.rest().get(length), Some(b'=' | b'+' | b'[')) {
            return Ok(None);
        }
        let name = self.take_name(length);
        let (Ok(subscript), Some(appends)) = (self.subscript(), self.equals()) else {
            self.back_to(start)?;
            return Ok(None);
        };
        if subscript.as_ref().is_some_and(|subscript| subscript.parts.is_empty()) {
            return Err(Error::Unsupported("an empty subscript"));
        }
        let value = match self.sees("(") {
            true => Assigned::Array(self.array()?),
            false => Assigned::Word(Word::of(self.parts(Context::Bare)?)),
        };
        if self.peek().is_some_and(|byte| !ends_word(byte)) {
            return Err(Error::Unsupported("text right after an array"));
        }
        Ok(Some(Assignment { name, subscript, appends, value }))
    }

    /// Takes `=` or `+=`, and says whether it was the second.
    fn equals(&mut self) -> Option<bool> {
        if self.eat("+=") { Some(true) } else { self.eat("=").then_some(false) }
    }

    pub(super) fn array(&mut self) -> Parsed<Vec<Element<Word>>> {
        self.expect("(")?;
        let mut elements = Vec::new();
        loop {
            self.skip_newlines()?;
            if self.eat(")") {
                return Ok(elements);
            }
            let start = self.at;
            elements.push(if let (Ok(key @ Some(_)), Some(appends)) = (self.subscript(), self.equals()) {
                Element { key, appends, value: Word::of(self.parts(Context::Bare)?) }
            } else {
                self.back_to(start)?;
                Element { key: None, appends: false, value: self.expect_word()? }
            });
        }
    }
}
