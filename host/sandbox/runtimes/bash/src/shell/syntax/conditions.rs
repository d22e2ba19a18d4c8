//! What is between `[[` and `]]`.

use super::tree::{Condition, Word};
use super::words::Context;
use super::{Error, Parsed, Parser};
use crate::nesting;

/// The letters of the operators with one operand.
pub const UNARY: &[u8] = b"abcdefghknoprstuvwxzGLNORS";
/// The operators with two, which `test` has too.
pub const BINARY: &[&str] =
    &["=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];

impl Parser {
    pub(super) fn test(&mut self) -> Parsed<Condition> {
        // Here, extended patterns need no option.
        let saw_extglob = self.saw_extglob;
        let condition = self.disjunction()?;
        self.saw_extglob = saw_extglob;
        self.expect_keyword("]]").map(|()| condition)
    }

    fn disjunction(&mut self) -> Parsed<Condition> {
        let _level = nesting::deeper().map_err(Error::Unsupported)?;
        let left = self.conjunction()?;
        Ok(if self.eat("||") { Condition::Or(Box::new([left, self.disjunction()?])) } else { left })
    }

    fn conjunction(&mut self) -> Parsed<Condition> {
        let _level = nesting::deeper().map_err(Error::Unsupported)?;
        let left = self.term()?;
        self.skip_newlines()?;
        Ok(if self.eat("&&") { Condition::And(Box::new([left, self.conjunction()?])) } else { left })
    }

    fn term(&mut self) -> Parsed<Condition> {
        let _level = nesting::deeper().map_err(Error::Unsupported)?;
        self.skip_newlines()?;
        if self.eat_keyword("!") {
            return Ok(Condition::Not(Box::new(self.term()?)));
        } else if self.eat("(") {
            let inner = self.disjunction()?;
            return self.expect(")").map(|()| inner);
        }
        let left = self.operand(Context::Bare)?;
        if let Some(&[b'-', letter]) = left.bare()
            && UNARY.contains(&letter)
        {
            return Ok(Condition::Unary(letter, self.operand(Context::Bare)?));
        }
        if self.eat_keyword("=~") {
            return Ok(Condition::Binary(left, "=~", self.operand(Context::Regex)?));
        }
        let mut eat = |operator: &str| {
            self.eat_keyword(operator) || matches!(operator, "<" | ">") && self.eat(operator)
        };
        match BINARY.iter().find(|operator| eat(operator)) {
            Some(operator) => Ok(Condition::Binary(left, operator, self.operand(Context::Bare)?)),
            None if self.token() == b"]]" || ["&&", "||", ")"].iter().any(|end| self.sees(end)) => {
                Ok(Condition::Unary(b'n', left))
            }
            None => Err(self.unexpected()),
        }
    }

    fn operand(&mut self, context: Context) -> Parsed<Word> {
        self.skip_blanks();
        let parts = if self.token() == b"]]" { Vec::new() } else { self.parts(context)? };
        if parts.is_empty() { Err(self.unexpected()) } else { Ok(Word::of(parts)) }
    }
}
