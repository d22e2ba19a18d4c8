//! A parsed pattern, and where glibc strays from what it means.

use regex_syntax::hir::Look;

use super::set::{self, STRAY, Set, Unit};
use super::{Extent, Options, Syntax};
use crate::locale;

#[derive(Clone)]
pub enum Node {
    /// Folded if case is ignored.
    Literal(Unit),
    /// An index of [`Tree::sets`].
    Set(usize),
    Look(Look),
    Group(usize, Box<Node>),
    Repeat {
        body: Box<Node>,
        min: u32,
        max: Option<u32>,
    },
    Sequence(Vec<Node>),
    Either(Vec<Node>),
    BackReference(usize),
}

impl Node {
    pub fn children(&self) -> &[Self] {
        match self {
            Self::Group(_, body) | Self::Repeat { body, .. } => std::slice::from_ref(body),
            Self::Sequence(nodes) | Self::Either(nodes) => nodes,
            _ => &[],
        }
    }

    /// Whether it, or anything in it, passes the test.
    pub fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.has(test))
    }

    pub fn can_be_empty(&self) -> bool {
        self.can_be_empty_if(&|_| true)
    }

    /// Whether it can be empty where only the assertions that pass the test hold.
    pub fn can_be_empty_if(&self, holds: &impl Fn(&Self) -> bool) -> bool {
        match self {
            Self::Literal(_) | Self::Set(_) => false,
            Self::Look(_) => holds(self),
            Self::Repeat { min: 0, .. } => true,
            Self::Either(nodes) => nodes.iter().any(|node| node.can_be_empty_if(holds)),
            _ => self.children().iter().all(|node| node.can_be_empty_if(holds)),
        }
    }

    pub fn is_word_edge(&self) -> bool {
        matches!(self, Self::Look(look) if !matches!(look, Look::Start | Look::End | Look::StartLF | Look::EndLF))
    }

    /// Whether it is a loop around more than a character or a back-reference, which backtracking could take for ever over.
    pub fn is_wide_loop(&self) -> bool {
        matches!(self, Self::Repeat { body, max: None | Some(2..), .. } if !body.children().is_empty())
    }

    /// Whether it is a loop around a group that can be empty, whose captures follow no rule in glibc.
    pub fn is_empty_loop(&self) -> bool {
        let Self::Repeat { body, max, .. } = self else { return false };
        max.is_none_or(|max| max > 1)
            && body.can_be_empty()
            && body.has(&|node| matches!(node, Self::Group(..)))
    }
}

pub struct Tree {
    pub root: Node,
    pub sets: Vec<Set>,
    pub groups: usize,
    pub options: Options,
    pub has_back_references: bool,
    /// grep picks lines with one matcher and finds the matches in them with another, which reads this otherwise.
    pub is_disputed: bool,
    /// glibc at times lets `^` follow a newline that the pattern has matched, and `$` precede one.
    /// If that can happen, this is the pattern in which it always does. An answer that both give is right.
    pub loosened: Option<Node>,
}

impl Tree {
    pub fn fold(&self, unit: Unit) -> Unit {
        if self.options.ignore_case { set::fold(unit) } else { unit }
    }

    pub fn set_contains(&self, index: usize, unit: Unit) -> bool {
        self.sets[index].contains(self.fold(unit), self.options.utf8)
    }

    pub fn is_word(&self, unit: Unit) -> bool {
        // Unlike `grep -w`, glibc reads a stray byte as Latin-1 when it looks for the edge of a word.
        let is_latin = self.options.utf8 && !matches!(self.options.syntax, Syntax::Grep(_, Extent::Word));
        match char::from_u32(unit) {
            Some(char) => locale::is_word(char),
            None => is_latin && locale::is_word(char::from((unit - STRAY) as u8)),
        }
    }

    pub fn loosen(&self) -> Option<Node> {
        let mut root = self.root.clone();
        let mut has_changed = false;
        for anchor in [Look::Start, Look::End] {
            self.loosen_anchor(&mut root, anchor, false, &mut has_changed);
        }
        has_changed.then_some(root)
    }

    /// Walks away from the end of the text that `anchor` stands for, and says whether a newline may have come last.
    fn loosen_anchor(&self, node: &mut Node, anchor: Look, at_newline: bool, has_changed: &mut bool) -> bool {
        let mut walk =
            |at_newline, node: &mut Node| self.loosen_anchor(node, anchor, at_newline, has_changed);
        match node {
            Node::Literal(unit) => *unit == '\n'.into(),
            Node::Set(index) => self.set_contains(*index, '\n'.into()),
            Node::BackReference(_) => true,
            Node::Group(_, body) => walk(at_newline, body),
            Node::Repeat { body, .. } => {
                let after_one = walk(at_newline, body);
                if after_one && !at_newline {
                    walk(true, body);
                }
                after_one || at_newline
            }
            Node::Sequence(nodes) if anchor == Look::Start => nodes.iter_mut().fold(at_newline, walk),
            Node::Sequence(nodes) => nodes.iter_mut().rfold(at_newline, walk),
            Node::Either(nodes) => nodes.iter_mut().fold(false, |any, node| walk(at_newline, node) | any),
            Node::Look(look) => {
                if at_newline && *look == anchor {
                    *look = if anchor == Look::Start { Look::StartLF } else { Look::EndLF };
                    *has_changed = true;
                }
                at_newline
            }
        }
    }
}
