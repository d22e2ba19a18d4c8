//! `*`, `+`, `?` and counts, and what each syntax makes of one that is out of place.

use regex_syntax::hir::Look;

use super::parse::{DEEPEST, Parser};
use super::tree::Node;
use super::{Error, Flavor, Syntax, invalid, unsupported};

/// glibc's `RE_DUP_MAX`.
const LARGEST_COUNT: u32 = 0x7FFF;
const MISPLACED: &str = "Invalid preceding regular expression";

type Bounds = (u32, Option<u32>);

impl Parser<'_> {
    /// Applies to `node` each repetition that follows it.
    pub fn repeated(&mut self, mut node: Node) -> Result<Node, Error> {
        while !node.is_look()
            && let Some((min, max)) = self.repetition()?
        {
            self.stacked += usize::from(matches!(node, Node::Repeat { .. }));
            if self.stacked > DEEPEST {
                return unsupported("so many repetitions of a repetition");
            }
            node = Node::Repeat { body: Box::new(node), min, max };
            if self.forbids_bare_count() && (self.is_at(b'{') || self.rest.starts_with(b"*")) {
                return invalid(MISPLACED);
            }
        }
        Ok(node)
    }

    fn forbids_bare_count(&self) -> bool {
        matches!(self.syntax(), Syntax::Sed { extended: false, .. })
    }

    /// Reads a repetition that has nothing to repeat, if one is next.
    pub fn bare_repetition(&mut self, previous: Option<&Node>) -> Result<Option<Node>, Error> {
        if previous.is_some_and(|node| !node.is_look()) {
            return Ok(None);
        }
        let operator = match [b'+', b'?', b'{'].into_iter().find(|&operator| self.eat_operator(operator)) {
            Some(operator) => operator,
            None if self.eat("*") => b'*',
            None => return Ok(None),
        };
        let is_at_start = matches!(previous, None | Some(Node::Look(Look::Start | Look::StartLF)));
        let is_count = operator == b'{' && matches!(self.rest.first(), Some(b'0'..=b'9' | b','));
        match self.syntax() {
            Syntax::Bash | Syntax::Sed { extended: true, .. } => {
                return invalid(MISPLACED);
            }
            _ if operator == b'{' && self.forbids_bare_count() => {
                return invalid(MISPLACED);
            }
            _ if !is_at_start || is_count => return unsupported("a repeated anchor"),
            Syntax::Grep(Flavor::Extended, _) if self.is_at(b')') => {
                return unsupported("a repetition of nothing");
            }
            Syntax::Grep(Flavor::Extended, _) if operator == b'{' => self.tree.is_disputed = true,
            Syntax::Grep(Flavor::Extended, _) if previous.is_none() || operator == b'+' => {
                let is_mixed =
                    self.is_at(b'{') || previous.is_some() && matches!(self.rest.first(), Some(b'*' | b'?'));
                return if is_mixed {
                    unsupported("a repeated anchor")
                } else {
                    Ok(Some(Node::Sequence(Vec::new())))
                };
            }
            Syntax::Grep(Flavor::Extended, _) => return unsupported("a repeated anchor"),
            _ => {}
        }
        Ok(Some(Node::Literal(operator.into())))
    }

    fn repetition(&mut self) -> Result<Option<Bounds>, Error> {
        let start = self.rest;
        Ok(if self.eat("*") {
            Some((0, None))
        } else if self.eat_operator(b'+') {
            Some((1, None))
        } else if self.eat_operator(b'?') {
            Some((0, Some(1)))
        } else if self.eat_operator(b'{') {
            let bounds = self.bounds()?;
            if bounds.is_none() {
                self.rest = start;
            }
            bounds
        } else {
            None
        })
    }

    fn count(&mut self) -> Option<u32> {
        let (digits, rest) =
            self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.rest = rest;
        let add = |count: u32, digit: u32| count.saturating_mul(10).saturating_add(digit);
        digits.iter().map(|digit| u32::from(digit - b'0')).reduce(add)
    }

    /// What follows a `{`, unless that is a literal.
    fn bounds(&mut self) -> Result<Option<Bounds>, Error> {
        let min = self.count();
        let has_comma = self.eat(",");
        let max = if has_comma { self.count() } else { min };
        if !self.eat_operator(b'}') {
            let is_lenient = matches!(self.syntax(), Syntax::Awk | Syntax::Grep(Flavor::Extended, _));
            if !is_lenient || self.rest.starts_with(b",") {
                return invalid(if self.rest.contains(&b'}') {
                    r"Invalid content of \{\}"
                } else {
                    r"Unmatched \{"
                });
            }
            return Ok(None);
        }
        if min.is_none() && !has_comma || max.is_some() && min > max {
            return invalid(r"Invalid content of \{\}");
        }
        if min.max(max) > Some(LARGEST_COUNT) {
            return invalid("Regular expression too big");
        }
        Ok(Some((min.unwrap_or(0), max)))
    }
}
