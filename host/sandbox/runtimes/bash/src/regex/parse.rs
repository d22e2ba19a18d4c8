//! The syntaxes, which differ in what is an operator, what is a literal and what is an error.

use regex_syntax::hir::Look;

use super::set::{self, Class, Set, Unit};
use super::tree::{Node, Tree};
use super::{Error, Extent, Flavor, Options, Syntax, invalid, unsupported};
use crate::locale;

/// What the stack has room for.
pub const DEEPEST: usize = 100;

pub struct Parser<'a> {
    pub rest: &'a [u8],
    pub tree: Tree,
    is_extended: bool,
    depth: usize,
    /// How many repetitions repeat another, each of which makes the tree deeper.
    pub stacked: usize,
    /// The groups of grep's earlier patterns, which a back-reference does not count.
    earlier_groups: usize,
    /// Those that a back-reference can name.
    closed_groups: Vec<usize>,
}

pub fn parse(pattern: &[u8], options: Options) -> Result<Tree, Error> {
    if options.utf8 && std::str::from_utf8(pattern).is_err() {
        return unsupported("a pattern that is not UTF-8");
    }
    let is_extended = match options.syntax {
        Syntax::Bash | Syntax::Awk => true,
        Syntax::Expr => false,
        Syntax::Sed { extended, .. } => extended,
        Syntax::Grep(flavor, _) => flavor == Flavor::Extended,
    };
    let tree = Tree {
        root: Node::Sequence(Vec::new()),
        sets: Vec::new(),
        groups: 0,
        options,
        has_back_references: false,
        is_disputed: false,
        loosened: None,
    };
    let mut parser = Parser {
        rest: pattern,
        tree,
        is_extended,
        depth: 0,
        stacked: 0,
        earlier_groups: 0,
        closed_groups: Vec::new(),
    };
    parser.tree.root = match options.syntax {
        Syntax::Grep(flavor, extent) => parser.grep_patterns(flavor, extent)?,
        Syntax::Expr => Node::Sequence(vec![Node::Look(Look::Start), parser.alternatives()?]),
        _ => parser.alternatives()?,
    };
    parser.tree.loosened = parser.tree.loosen();
    Ok(parser.tree)
}

impl Parser<'_> {
    fn grep_patterns(&mut self, flavor: Flavor, extent: Extent) -> Result<Node, Error> {
        let mut patterns = Vec::new();
        for line in self.rest.split(|&byte| byte == b'\n') {
            (self.rest, self.earlier_groups) = (line, self.tree.groups);
            patterns.push(match flavor {
                Flavor::Fixed => {
                    Node::Sequence(std::iter::from_fn(|| self.unit().map(|u| self.literal(u))).collect())
                }
                _ => self.alternatives()?,
            });
        }
        let any = Node::Either(patterns);
        let is_wide = |set: &Set| !set.classes.is_empty() || set.is_negated && !set.ranges.is_empty();
        let needs_glibc = self.tree.has_back_references || self.tree.sets.iter().any(is_wide);
        if self.tree.is_disputed
            && (needs_glibc || extent != Extent::Anything || any.has(&Node::is_word_edge))
        {
            return unsupported("a pattern that grep's two matchers read differently");
        }
        let (before, after) = match extent {
            Extent::Anything => return Ok(any),
            Extent::Word if any.can_be_empty() && flavor != Flavor::Fixed => {
                return unsupported("a whole word that can be empty");
            }
            Extent::Word => (Look::WordStartHalfAscii, Look::WordEndHalfAscii),
            Extent::Line => (Look::Start, Look::End),
        };
        Ok(Node::Sequence(vec![Node::Look(before), any, Node::Look(after)]))
    }

    pub fn syntax(&self) -> Syntax {
        self.tree.options.syntax
    }

    fn is_multiline(&self) -> bool {
        matches!(self.syntax(), Syntax::Sed { multiline: true, .. })
    }

    pub fn unit(&mut self) -> Option<Unit> {
        let (unit, length) =
            (!self.rest.is_empty()).then(|| set::decode(self.rest, self.tree.options.utf8))?;
        self.rest = &self.rest[length..];
        Some(unit)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    /// Whether one of the operators that a basic pattern writes with a backslash comes next.
    pub fn is_at(&self, operator: u8) -> bool {
        if self.is_extended {
            self.rest.starts_with(&[operator])
        } else {
            self.rest.starts_with(&[b'\\', operator])
        }
    }

    pub fn eat_operator(&mut self, operator: u8) -> bool {
        let is_there = self.is_at(operator);
        if is_there {
            self.rest = &self.rest[if self.is_extended { 1 } else { 2 }..];
        }
        is_there
    }

    fn is_at_end_of_branch(&self) -> bool {
        self.rest.is_empty() || self.is_at(b'|') || self.depth > 0 && self.is_at(b')')
    }

    fn alternatives(&mut self) -> Result<Node, Error> {
        let closed_before = self.closed_groups.len();
        let mut branches = vec![self.branch()?];
        let mut closed_in_others = Vec::new();
        while self.eat_operator(b'|') {
            closed_in_others.extend(self.closed_groups.drain(closed_before..));
            branches.push(self.branch()?);
        }
        self.closed_groups.extend(closed_in_others);
        // glibc tries an empty first branch after the second.
        if branches.len() > 1 && branches[0].children().is_empty() {
            branches.swap(0, 1);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Node::Either(branches) })
    }

    fn branch(&mut self) -> Result<Node, Error> {
        let mut nodes = Vec::new();
        while !self.is_at_end_of_branch() {
            let node = match self.bare_repetition(nodes.last())? {
                Some(node) => node,
                None => self.atom(nodes.is_empty())?,
            };
            nodes.push(self.repeated(node)?);
        }
        Ok(Node::Sequence(nodes))
    }

    fn atom(&mut self, is_first: bool) -> Result<Node, Error> {
        if self.eat_operator(b'(') {
            return self.group();
        }
        if self.is_at(b')') {
            match self.syntax() {
                Syntax::Grep(Flavor::Extended, Extent::Word | Extent::Line) => {
                    return unsupported("a lone `)`");
                }
                Syntax::Bash | Syntax::Awk | Syntax::Grep(Flavor::Extended, _) => {}
                _ => return invalid(r"Unmatched ) or \)"),
            }
        }
        let (start, end) =
            if self.is_multiline() { (Look::StartLF, Look::EndLF) } else { (Look::Start, Look::End) };
        let unit = self.unit().unwrap_or_default();
        Ok(match u8::try_from(unit) {
            Ok(b'^') if self.is_extended || is_first => Node::Look(start),
            Ok(b'$') if self.is_extended || self.is_at_end_of_branch() => Node::Look(end),
            Ok(b'.') => self.set(Set { is_negated: true, ..Set::default() }),
            Ok(b'[') => self.bracket().map(|set| self.set(set))?,
            Ok(b'\\') => self.escape()?,
            _ => self.literal(unit),
        })
    }

    fn literal(&self, unit: Unit) -> Node {
        Node::Literal(self.tree.fold(unit))
    }

    fn set(&mut self, mut set: Set) -> Node {
        if set.is_negated && self.is_multiline() {
            set.ranges.push(('\n'.into(), '\n'.into()));
        }
        self.tree.sets.push(set);
        Node::Set(self.tree.sets.len() - 1)
    }

    fn class(&mut self, class: Class, is_negated: bool) -> Node {
        self.tree.sets.push(Set { is_negated, ranges: Vec::new(), classes: vec![class] });
        Node::Set(self.tree.sets.len() - 1)
    }

    fn group(&mut self) -> Result<Node, Error> {
        if self.depth == DEEPEST {
            return unsupported("groups that nest so deeply");
        }
        self.tree.groups += 1;
        let number = self.tree.groups;
        self.depth += 1;
        let body = self.alternatives()?;
        self.depth -= 1;
        if !self.eat_operator(b')') {
            return invalid(r"Unmatched ( or \(");
        }
        self.closed_groups.push(number);
        Ok(Node::Group(number, Box::new(body)))
    }

    fn escape(&mut self) -> Result<Node, Error> {
        if let Some(unit) = self.awk_escape()? {
            return Ok(self.literal(unit));
        }
        let Some(unit) = self.unit() else { return invalid("Trailing backslash") };
        let is_awk = self.syntax() == Syntax::Awk;
        Ok(match u8::try_from(unit) {
            Ok(digit @ b'1'..=b'9') if !is_awk => self.back_reference(usize::from(digit - b'0'))?,
            Ok(letter @ (b'w' | b'W')) => self.class(locale::is_word, letter == b'W'),
            Ok(letter @ (b's' | b'S')) => self.class(locale::is_space, letter == b'S'),
            Ok(b'y') if is_awk => Node::Look(Look::WordAscii),
            Ok(b'b') => Node::Look(Look::WordAscii),
            Ok(b'B') => Node::Look(Look::WordAsciiNegate),
            Ok(b'<') => Node::Look(Look::WordStartAscii),
            Ok(b'>') => Node::Look(Look::WordEndAscii),
            Ok(b'`') => Node::Look(Look::Start),
            Ok(b'\'') => Node::Look(Look::End),
            // glibc compares this one, as it is, with the text in capitals.
            Ok(b'a'..=b'z') if self.tree.options.ignore_case => match self.syntax() {
                Syntax::Bash => self.set(Set::default()),
                Syntax::Grep(..) => {
                    self.tree.is_disputed = true;
                    self.literal(unit)
                }
                _ => return unsupported("an escaped letter whose case is ignored"),
            },
            _ => self.literal(unit),
        })
    }

    fn back_reference(&mut self, number: usize) -> Result<Node, Error> {
        let number = self.earlier_groups + number;
        if !self.closed_groups.contains(&number) {
            return invalid("Invalid back reference");
        }
        self.tree.has_back_references = true;
        Ok(Node::BackReference(number))
    }
}
