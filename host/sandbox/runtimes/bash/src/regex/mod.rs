//! POSIX regular expressions as GNU reads them, with the leftmost of the longest matches.
//!
//! A pattern is parsed to a tree, and `regex-automata` runs that over a text in which each
//! character is one byte (see [`alphabet`]). So no automaton holds a table of Unicode's.

mod alphabet;
mod anchors;
mod automata;
mod backtrack;
mod bracket;
mod parse;
mod repetition;
mod search;
mod set;
mod tree;

use std::cell::RefCell;
use std::ops::Range;

use self::alphabet::Alphabet;
use self::automata::Automata;
pub use self::bracket::{BARE_CLASS, escape};
pub use self::search::Search;
use self::tree::{Node, Tree};
use crate::process::Stop;

#[derive(Clone, Copy)]
pub struct Options {
    pub syntax: Syntax,
    pub ignore_case: bool,
    pub utf8: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// `[[ =~ ]]`.
    Bash,
    Awk,
    Expr,
    Sed {
        extended: bool,
        multiline: bool,
    },
    /// Each line of the pattern is an alternative.
    Grep(Flavor, Extent),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flavor {
    Basic,
    Extended,
    Fixed,
}

/// What a match has to span.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Anything,
    Word,
    Line,
}

#[derive(Debug)]
pub enum Error {
    /// GNU refuses it too, in these words.
    Invalid(String),
    /// A noun phrase for what cannot be matched exactly as GNU would.
    Unsupported(String),
}

fn invalid<T>(message: &str) -> Result<T, Error> {
    Err(Error::Invalid(message.into()))
}

fn unsupported<T>(what: &str) -> Result<T, Error> {
    Err(Error::Unsupported(what.into()))
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => Self::Failed(message),
            Error::Unsupported(what) => Self::Lacks(what),
        }
    }
}

/// Where the whole match is, and then each group that took part in it.
pub type Captures = Vec<Option<Range<usize>>>;

pub struct Regex {
    tree: Tree,
    machinery: RefCell<Machinery>,
}

/// What is built as texts call for it.
#[derive(Default)]
struct Machinery {
    alphabet: Alphabet,
    automata: Option<Automata>,
    /// For [`Tree::loosened`].
    loose_automata: Option<Automata>,
}

impl Regex {
    pub fn new(pattern: &[u8], options: Options) -> Result<Self, Error> {
        Ok(Self { tree: parse::parse(pattern, options)?, machinery: RefCell::default() })
    }

    /// How many groups it has, without the whole.
    pub fn groups(&self) -> usize {
        self.tree.groups
    }

    /// Whether it might have an empty match that is at no end of a line.
    pub fn can_be_empty_inside(&self) -> bool {
        self.tree.root.can_be_empty_if(&Node::is_word_edge)
    }

    /// Readies a text for any number of searches. Only one can be in use at a time.
    pub fn search<'a>(&'a self, text: &'a [u8]) -> Result<Search<'a>, Error> {
        Search::new(&self.tree, self.machinery.borrow_mut(), text)
    }

    pub fn is_match(&self, text: &[u8]) -> Result<bool, Error> {
        self.search(text)?.is_match()
    }

    pub fn captures(&self, text: &[u8]) -> Result<Option<Captures>, Error> {
        self.search(text)?.captures(0)
    }
}
