//! The syntax tree.

use std::cell::OnceCell;
use std::rc::Rc;

pub type Bytes = Vec<u8>;
pub type List = Vec<Rc<Chain>>;

/// Pipelines joined by `&&` and `||`.
pub struct Chain {
    /// Each runs if it is the first, or if the success of the last that ran equals its flag.
    pub pipelines: Vec<(bool, Pipeline)>,
    pub in_background: bool,
}

pub struct Pipeline {
    pub is_negated: bool,
    pub is_timed: bool,
    pub commands: Vec<Rc<Command>>,
}

pub struct Command {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
    pub line: u32,
    /// As it was written.
    pub text: Excerpt,
}

pub struct Excerpt(pub Rc<[u8]>, pub std::ops::Range<usize>);

impl Excerpt {
    pub fn bytes(&self) -> &[u8] {
        self.0[self.1.clone()].trim_ascii()
    }
}

pub enum Kind {
    Simple { assignments: Vec<Assignment>, arguments: Vec<Argument> },
    Group(List),
    Subshell(List),
    If { branches: Vec<(List, List)>, otherwise: List },
    While { is_until: bool, condition: List, body: List },
    For { name: String, words: Option<Vec<Word>>, body: List },
    Counted { start: Word, condition: Word, step: Word, body: List },
    Case { subject: Word, arms: Vec<Arm> },
    Arithmetic(Word),
    Test(Condition),
    Function { name: String, body: Rc<Command> },
}

pub enum Argument {
    Word(Word),
    /// Of `declare` and its like.
    Assignment(Assignment),
}

pub struct Assignment {
    pub name: String,
    pub subscript: Option<Word>,
    pub appends: bool,
    pub value: Assigned,
}

pub enum Assigned {
    Word(Word),
    Array(Vec<Element<Word>>),
}

/// `value` or `[key]=value`, between an array's parentheses.
pub struct Element<T> {
    pub key: Option<T>,
    pub appends: bool,
    pub value: T,
}

pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub then: AfterArm,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AfterArm {
    Stop,
    RunNext,
    TestNext,
}

pub enum Condition {
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
    /// By the letter of its operator.
    Unary(u8, Word),
    Binary(Word, &'static str, Word),
}

pub struct Redirect {
    pub descriptor: Descriptor,
    pub action: Action,
}

pub enum Descriptor {
    Number(u32),
    /// `&>`.
    Outputs,
    /// `{name}>`.
    Variable(String),
}

pub enum Action {
    Open(crate::io::Access, Word),
    /// `>`, which `noclobber` can refuse.
    Overwrite(Word),
    Duplicate(Word),
    /// Its text comes after the line that names it.
    Document(Rc<OnceCell<Word>>),
    String(Word),
}

#[derive(Default)]
pub struct Word {
    pub parts: Vec<Part>,
    /// If it may have a brace expansion: its source, with whether each byte is bare text.
    pub braces: Option<Vec<(u8, bool)>>,
}

impl Word {
    pub fn of(parts: Vec<Part>) -> Self {
        Self { parts, braces: None }
    }

    /// Its text, if it has no quotes and no expansions.
    pub fn bare(&self) -> Option<&[u8]> {
        if let [Part::Bare(text)] = &self.parts[..] { Some(text) } else { None }
    }
}

pub enum Part {
    Bare(Bytes),
    Quoted(Bytes),
    DoubleQuoted(Vec<Part>),
    Parameter(Box<Parameter>),
    Command(Rc<List>),
    Arithmetic(Word),
    /// `<(…)`, or with `is_written`, `>(…)`.
    Process {
        is_written: bool,
        list: Rc<List>,
    },
    /// A `${…}` that means nothing, which is an error only if it is reached.
    Bad(Bytes),
}

pub struct Parameter {
    pub reference: Reference,
    pub is_indirect: bool,
    pub operation: Operation,
}

/// `name` or `name[subscript]`.
pub struct Reference {
    pub name: String,
    pub subscript: Option<Word>,
}

impl Reference {
    /// The `@` or `*` with which it stands for all of a list.
    pub fn whole(&self) -> Option<u8> {
        match self.subscript.as_ref().map_or(Some(self.name.as_bytes()), Word::bare)? {
            [sign @ (b'@' | b'*')] => Some(*sign),
            _ => None,
        }
    }
}

pub enum Operation {
    Value,
    Length,
    Keys,
    /// `${!prefix@}`, with its `@` or `*`.
    Names(u8),
    /// `sign` is one of `-=?+`.
    Default {
        sign: u8,
        counts_empty: bool,
        word: Word,
    },
    Trim {
        at_end: bool,
        extent: crate::pattern::Extent,
        pattern: Word,
    },
    /// `scope` is the `/`, `#` or `%` after the first slash.
    Replace {
        scope: Option<u8>,
        pattern: Word,
        replacement: Word,
    },
    Slice {
        offset: Word,
        length: Option<Word>,
    },
    Case {
        upper: bool,
        all: bool,
        pattern: Word,
    },
    /// By the letter after `@`.
    Transform(u8),
}
