//! A parsed pattern.

use regex_syntax::hir::Look;

use super::anchors::Loosened;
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

    /// How many leaves it has once its counts are written out.
    pub fn size(&self) -> usize {
        let once = self.children().iter().map(Self::size).fold(0, usize::saturating_add).max(1);
        let Self::Repeat { min, max, .. } = self else { return once };
        once.saturating_mul(max.unwrap_or(*min).max(1) as usize)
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

    pub fn is_look(&self) -> bool {
        matches!(self, Self::Look(_))
    }

    pub fn has_optional_anchor(&self) -> bool {
        self.has(&|node| matches!(node, Self::Either(_) | Self::Repeat { .. }) && node.has(&Self::is_look))
    }

    pub fn is_word_edge(&self) -> bool {
        matches!(self, Self::Look(look) if !matches!(look, Look::Start | Look::End | Look::StartLF | Look::EndLF))
    }

    /// Whether it is a loop around more than a character or a back-reference, which backtracking could take for ever over.
    pub fn is_wide_loop(&self) -> bool {
        matches!(self, Self::Repeat { body, max: None | Some(2..), .. } if !body.children().is_empty())
    }

    /// Whether it is a loop whose captures follow no rule in glibc.
    pub fn is_erratic_loop(&self) -> bool {
        let repeats_nothing = |node: &Self| matches!(node, Self::Repeat { body, .. } if !body.children().is_empty() && body.can_be_empty());
        self.is_wide_loop() && (self.has(&repeats_nothing) || self.has(&Self::is_look))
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
    pub loosened: Option<Loosened>,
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
}
