//! Back-references, which no automaton can match.

use regex_syntax::hir::Look;

use super::set::Unit;
use super::tree::{Node, Tree};
use super::{Captures, Error, unsupported};

/// What the stack has room for.
const DEEPEST: usize = 1000;

struct Attempt<'a> {
    tree: &'a Tree,
    text: &'a [Unit],
    captures: Captures,
    depth: usize,
    is_too_deep: bool,
}

/// What is left to match, from a position.
type Rest<'r, 'a> = &'r mut dyn FnMut(&mut Attempt<'a>, usize);

/// The longest match that starts at `start`.
pub fn longest(tree: &Tree, text: &[Unit], start: usize) -> Result<Option<Captures>, Error> {
    let mut attempt =
        Attempt { tree, text, captures: vec![None; tree.groups + 1], depth: 0, is_too_deep: false };
    let (mut best, mut best_end) = (None, None);
    attempt.node(&tree.root, start, &mut |attempt, end| {
        if Some(end) > best_end {
            best_end = Some(end);
            best.insert(attempt.captures.clone())[0] = Some(start..end);
        }
    });
    if attempt.is_too_deep { unsupported("so long a match with back-references") } else { Ok(best) }
}

impl<'a> Attempt<'a> {
    /// Tries each way to match `node`, in order of preference.
    fn node(&mut self, node: &Node, at: usize, rest: Rest<'_, 'a>) {
        self.is_too_deep |= self.depth == DEEPEST;
        if self.is_too_deep {
            return;
        }
        self.depth += 1;
        match node {
            Node::Group(number, body) => self.node(body, at, &mut |attempt, end| {
                let earlier = attempt.captures[*number].replace(at..end);
                rest(attempt, end);
                attempt.captures[*number] = earlier;
            }),
            Node::Repeat { body, min, max } => self.repeat(body, *min, max.unwrap_or(u32::MAX), at, rest),
            Node::Sequence(nodes) => self.sequence(nodes, at, rest),
            Node::Either(nodes) => nodes.iter().for_each(|node| self.node(node, at, rest)),
            _ => self.step(node, at).into_iter().for_each(|end| rest(self, end)),
        }
        self.depth -= 1;
    }

    fn sequence(&mut self, nodes: &[Node], at: usize, rest: Rest<'_, 'a>) {
        match nodes {
            [] => rest(self, at),
            [first, others @ ..] => {
                self.node(first, at, &mut |attempt, at| attempt.sequence(others, at, rest))
            }
        }
    }

    fn repeat(&mut self, body: &Node, min: u32, max: u32, at: usize, rest: Rest<'_, 'a>) {
        if let Node::Literal(_) | Node::Set(_) | Node::BackReference(_) = body {
            let Some(width) = self.step(body, at).map(|end| end - at) else {
                return if min == 0 {
                    rest(self, at)
                };
            };
            let fits = |round: &u32| self.step(body, at + *round as usize * width).is_some();
            let rounds = if width == 0 { min } else { (0..max).take_while(fits).count() as u32 };
            return (min..=rounds).rev().for_each(|rounds| rest(self, at + rounds as usize * width));
        }
        // Anything wider goes round once at most.
        if max > 0 {
            self.node(body, at, rest);
        }
        if min == 0 {
            rest(self, at);
        }
    }

    /// The end of a node that can match in only one way.
    fn step(&self, node: &Node, at: usize) -> Option<usize> {
        let fold = |unit: &Unit| self.tree.fold(*unit);
        match node {
            Node::Literal(own) => (fold(self.text.get(at)?) == *own).then_some(at + 1),
            Node::Set(index) => self.tree.set_contains(*index, *self.text.get(at)?).then_some(at + 1),
            Node::Look(look) => self.holds(*look, at).then_some(at),
            Node::BackReference(number) => {
                let earlier = &self.text[self.captures[*number].clone()?];
                let end = at + earlier.len();
                self.text.get(at..end)?.iter().map(fold).eq(earlier.iter().map(fold)).then_some(end)
            }
            _ => None,
        }
    }

    fn holds(&self, look: Look, at: usize) -> bool {
        let (before, after) = (self.text[..at].last(), self.text.get(at));
        let [ends_word, starts_word] =
            [before, after].map(|unit| unit.is_some_and(|&unit| self.tree.is_word(unit)));
        match look {
            Look::Start => before.is_none(),
            Look::End => after.is_none(),
            Look::StartLF => before.is_none_or(|&unit| unit == u32::from('\n')),
            Look::EndLF => after.is_none_or(|&unit| unit == u32::from('\n')),
            Look::WordAscii => ends_word != starts_word,
            Look::WordStartAscii => !ends_word && starts_word,
            Look::WordEndAscii => ends_word && !starts_word,
            Look::WordStartHalfAscii => !ends_word,
            Look::WordEndHalfAscii => !starts_word,
            _ => ends_word == starts_word,
        }
    }
}
