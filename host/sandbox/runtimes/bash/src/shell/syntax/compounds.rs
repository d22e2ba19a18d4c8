//! Compound commands, and the definition of functions.

use std::rc::Rc;

use super::tree::*;
use super::words::Context;
use super::{Error, Parsed, Parser, RESERVED, as_name};

impl Parser {
    pub(super) fn compound(&mut self) -> Parsed<Option<Kind>> {
        if let Some(expression) = self.arithmetic("((")? {
            return Ok(Some(Kind::Arithmetic(expression)));
        } else if self.eat("(") {
            let list = self.list()?;
            return self.expect(")").map(|()| Some(Kind::Subshell(list)));
        }
        let Some(&keyword) = RESERVED.iter().find(|keyword| keyword.as_bytes() == self.token()) else {
            return self.function(false);
        };
        let start = self.at;
        self.eat(keyword);
        Ok(Some(match keyword {
            "{" => Kind::Group(self.list_until("}")?),
            "[[" => Kind::Test(self.test()?),
            "if" => self.conditional()?,
            "while" | "until" => {
                Kind::While { is_until: keyword == "until", condition: self.list()?, body: self.body()? }
            }
            "for" => self.iteration()?,
            "case" => self.case()?,
            "function" => return self.function(true),
            "select" => return Err(Error::Unsupported("`select`")),
            "coproc" => return Err(Error::Unsupported("`coproc`")),
            _ => {
                self.at = start;
                return Err(self.unexpected());
            }
        }))
    }

    /// An expression between `opener` and `))`. If the two parentheses close apart, they are subshells.
    pub(super) fn arithmetic(&mut self, opener: &str) -> Parsed<Option<Word>> {
        let start = self.at;
        if self.eat(opener)
            && let Ok(parts) = self.parts(Context::Arithmetic(b")"))
            && self.eat("))")
        {
            return Ok(Some(Word::of(parts)));
        }
        self.back_to(start).map(|()| None)
    }

    fn list_until(&mut self, keyword: &str) -> Parsed<List> {
        let list = self.list()?;
        self.expect_keyword(keyword).map(|()| list)
    }

    fn body(&mut self) -> Parsed<List> {
        self.skip_newlines()?;
        if self.eat_keyword("{") {
            return self.list_until("}");
        }
        self.expect_keyword("do")?;
        self.list_until("done")
    }

    fn conditional(&mut self) -> Parsed<Kind> {
        let mut branches = vec![(self.list_until("then")?, self.list()?)];
        while self.eat_keyword("elif") {
            branches.push((self.list_until("then")?, self.list()?));
        }
        let otherwise = if self.eat_keyword("else") { self.list()? } else { List::new() };
        self.expect_keyword("fi").map(|()| Kind::If { branches, otherwise })
    }

    fn iteration(&mut self) -> Parsed<Kind> {
        self.skip_blanks();
        if self.eat("((") {
            let mut clause = |end| {
                let parts = self.parts(Context::Arithmetic(b";)"))?;
                self.expect(end).map(|()| Word::of(parts))
            };
            let (start, condition, step) = (clause(";")?, clause(";")?, clause("))")?);
            self.skip_blanks();
            self.eat(";");
            return Ok(Kind::Counted { start, condition, step, body: self.body()? });
        }
        let Some(name) = as_name(self.token()).map(str::to_owned) else { return Err(self.unexpected()) };
        self.eat(&name);
        self.skip_newlines()?;
        let mut words = self.eat_keyword("in").then(Vec::new);
        while let Some(words) = &mut words
            && let Some(word) = self.word()?
        {
            words.push(word);
        }
        self.eat(";");
        Ok(Kind::For { name, words, body: self.body()? })
    }

    fn case(&mut self) -> Parsed<Kind> {
        let (subject, mut arms) = (self.expect_word()?, Vec::new());
        self.skip_newlines()?;
        self.expect_keyword("in")?;
        loop {
            self.skip_newlines()?;
            if self.eat_keyword("esac") {
                return Ok(Kind::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = vec![self.expect_word()?];
            while self.expect(")").is_err() {
                self.expect("|")?;
                patterns.push(self.expect_word()?);
            }
            let body = self.list_or_nothing()?;
            let then = match () {
                () if self.eat(";;&") => AfterArm::TestNext,
                () if self.eat(";&") => AfterArm::RunNext,
                () if self.eat(";;") || self.token() == b"esac" => AfterArm::Stop,
                () => return Err(self.unexpected()),
            };
            arms.push(Arm { patterns, body, then });
        }
    }

    fn function(&mut self, after_keyword: bool) -> Parsed<Option<Kind>> {
        self.skip_blanks();
        let (start, length) = (self.at, self.token().len());
        let is_name = length > 0 && !self.token().iter().any(|byte| b"$=\"'`\\".contains(byte));
        self.at += length;
        let after_name = self.at;
        let mut eat = |text| {
            self.skip_blanks();
            self.eat(text)
        };
        match (is_name, eat("(") && eat(")"), after_keyword) {
            (true, true, _) => {}
            (true, false, true) => self.at = after_name,
            (false, _, true) => return Err(self.unexpected()),
            (_, _, false) => {
                self.at = start;
                return Ok(None);
            }
        }
        let name = String::from_utf8_lossy(&self.text[start..after_name]).into();
        self.skip_newlines()?;
        match self.command()? {
            Command { kind: Kind::Simple { .. } | Kind::Function { .. }, .. } => Err(self.unexpected()),
            body => Ok(Some(Kind::Function { name, body: Rc::new(body) })),
        }
    }
}
