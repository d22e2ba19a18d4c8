//! Reads shell code. There is no separate lexer, since what a character means depends on where it is.

mod commands;
mod compounds;
mod conditions;
mod parameters;
mod redirects;
mod tree;
mod words;

use std::rc::Rc;

pub use self::conditions::{BINARY, UNARY};
use self::redirects::Awaited;
pub use self::tree::*;
use self::words::Context;

pub const RESERVED: &[&str] = &[
    "!", "[[", "]]", "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if",
    "in", "select", "then", "time", "until", "while", "{", "}",
];

pub struct Script {
    pub lines: Vec<Line>,
    /// What ended the reading. As in bash, it counts only if the script gets that far.
    pub error: Option<Error>,
}

/// The commands that bash would read before it runs any of them.
pub struct Line {
    pub list: List,
    pub needs_extglob: bool,
}

pub enum Error {
    Syntax { line: u32, message: String },
    Unsupported(&'static str),
}

type Parsed<T> = Result<T, Error>;

pub fn script(text: &[u8], first_line: u32) -> Script {
    let (mut parser, mut lines) = (Parser::new(text, first_line), Vec::new());
    loop {
        match parser.line() {
            Ok(Some(list)) => {
                lines.push(Line { list, needs_extglob: std::mem::take(&mut parser.saw_extglob) })
            }
            end => return Script { lines, error: end.err() },
        }
    }
}

/// One word that brace expansion has made.
pub fn word(text: &[u8]) -> Option<Word> {
    whole(text, |parser| parser.parts(Context::Bare).map(Word::of))
}

/// The name of a variable or an element, which a script has as a string.
pub fn reference(text: &[u8]) -> Option<Reference> {
    whole(text, |parser| parser.reference()?.ok_or_else(|| parser.unexpected()))
}

/// An array in parentheses, which a script has as a string.
pub fn array(text: &[u8]) -> Option<Vec<Element<Word>>> {
    whole(text, Parser::array)
}

fn whole<T>(text: &[u8], parse: impl FnOnce(&mut Parser) -> Parsed<T>) -> Option<T> {
    let mut parser = Parser::new(text, 1);
    parse(&mut parser).ok().filter(|_| parser.peek().is_none())
}

/// How much of the start of `text` is a variable's name.
pub fn name_length(text: &[u8]) -> usize {
    match text.first() {
        Some(first) if first.is_ascii_digit() => 0,
        _ => text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count(),
    }
}

pub fn as_name(text: &[u8]) -> Option<&str> {
    str::from_utf8(text).ok().filter(|name| !name.is_empty() && name_length(text) == name.len())
}

fn ends_word(byte: u8) -> bool {
    b" \t\n;&|()<>".contains(&byte)
}

struct Parser {
    text: Rc<[u8]>,
    at: usize,
    /// A place, and the number of its line.
    counted: (usize, u32),
    documents: Vec<Awaited>,
    saw_extglob: bool,
    /// How many more bytes may be read again. Guesses that fail inside one another double the work each time.
    allowance: usize,
}

impl Parser {
    fn new(text: &[u8], line: u32) -> Self {
        let (counted, allowance) = ((0, line), 16 * (text.len() + 1));
        Self { text: text.into(), at: 0, counted, documents: Vec::new(), saw_extglob: false, allowance }
    }

    /// Gives up a guess at what starts there.
    fn back_to(&mut self, start: usize) -> Parsed<()> {
        self.allowance = self.allowance.saturating_sub(self.at - start);
        self.at = start;
        if self.allowance == 0 {
            Err(Error::Unsupported("code that takes so many guesses to read"))
        } else {
            Ok(())
        }
    }

    fn rest(&self) -> &[u8] {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.sees(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    fn take(&mut self, count: usize) -> &[u8] {
        self.at += count;
        &self.text[self.at - count..self.at]
    }

    fn take_name(&mut self, count: usize) -> String {
        String::from_utf8_lossy(self.take(count)).into()
    }

    /// The characters up to the end of a word, whatever they are.
    fn token(&self) -> &[u8] {
        let rest = self.rest();
        let ends = |at: &usize| ends_word(rest[*at]) || rest[*at..].starts_with(b"\\\n");
        &rest[..(0..rest.len()).find(ends).unwrap_or(rest.len())]
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.token() == keyword.as_bytes() && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        self.skip_blanks();
        if self.eat(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    /// Skips a comment too.
    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.sees("#") {
            self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
        }
    }

    fn eat_newline(&mut self) -> Parsed<bool> {
        self.skip_blanks();
        let is_there = self.eat("\n");
        if is_there || self.peek().is_none() {
            self.read_documents()?;
        }
        Ok(is_there)
    }

    fn skip_newlines(&mut self) -> Parsed<()> {
        while self.eat_newline()? {}
        Ok(())
    }

    fn line_number(&mut self) -> u32 {
        let (place, line) = self.counted;
        let between = memchr::memchr_iter(b'\n', &self.text[place.min(self.at)..place.max(self.at)]).count();
        self.counted = (self.at, if self.at > place { line + between as u32 } else { line - between as u32 });
        self.counted.1
    }

    fn unexpected(&mut self) -> Error {
        let message = match self.peek() {
            None => "syntax error: unexpected end of file".into(),
            Some(b'\n') => "syntax error near unexpected token `newline'".into(),
            Some(_) => {
                let token = &self.rest()[..self.token().len().max(1)];
                format!("syntax error near unexpected token `{}'", String::from_utf8_lossy(token))
            }
        };
        Error::Syntax { line: self.line_number(), message }
    }
}
