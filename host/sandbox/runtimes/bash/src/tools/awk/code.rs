//! A compiled program.

use std::cmp::Ordering;
use std::rc::Rc;

use super::builtins::Builtin;
use super::value::Value;
use crate::process::Stop;
use crate::regex::{self, Regex, Syntax};

pub type Code = Vec<Op>;

#[derive(Default)]
pub struct Program {
    pub begin: Code,
    pub rules: Code,
    pub end: Code,
    pub reads_input: bool,
    pub functions: Vec<Function>,
    pub globals: Vec<String>,
}

pub struct Function {
    pub name: String,
    pub parameters: usize,
    pub most_arguments: usize,
    /// Empty until it is defined.
    pub body: Code,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Variable {
    Global(usize),
    Local(usize),
}

/// What can be assigned to. An element's subscript, or a field's number, is on top of the stack.
#[derive(Clone, Copy)]
pub enum Place {
    Variable(Variable),
    Element(Variable),
    Field,
}

/// Where `print` writes or `getline` reads, by the name on top of the stack.
#[derive(Clone, Copy, PartialEq)]
pub enum Redirection {
    File,
    Append,
    Command,
}

/// A jump counts from the next operation.
#[derive(Clone)]
pub enum Op {
    Push(Value),
    Pop,
    Load(Place),
    /// Pushes a variable that may be an array.
    Share(Variable),
    Store(Place),
    /// `+=` and the like, by the operator's first character.
    Update(Place, u8),
    /// `x++` and `x--`.
    Step(Place, f64),
    Arithmetic(u8),
    Compare(fn(Ordering) -> bool),
    Concatenate(usize),
    Subscripts(usize),
    Not,
    Matches,
    MatchesRecord(Rc<Regex>),
    Contains(Variable),
    Delete(Variable),
    Clear(Variable),
    Builtin(Builtin, usize),
    Substitute {
        place: Place,
        is_global: bool,
    },

    Jump(isize),
    JumpIf(bool, isize),
    /// These two become jumps when their loop has been compiled.
    Break,
    Continue,
    /// Starts a loop over an array.
    Keys(Variable),
    /// Pushes the next key, or else jumps.
    NextKey(isize),
    DropKeys,
    Call {
        function: usize,
        arguments: usize,
    },
    Return,
    Next,
    NextFile,
    Exit {
        has_code: bool,
    },

    Print {
        arguments: usize,
        has_format: bool,
        to: Option<Redirection>,
    },
    Getline {
        from: Option<Redirection>,
        into: Option<Place>,
    },
    Close,
    Flush {
        arguments: usize,
    },
    System,
}

pub fn regex(pattern: &[u8], utf8: bool) -> Result<Rc<Regex>, Stop> {
    match Regex::new(pattern, regex::Options { syntax: Syntax::Awk, ignore_case: false, utf8 }) {
        Ok(regex) => Ok(Rc::new(regex)),
        Err(regex::Error::Invalid(what) | regex::Error::Unsupported(what)) => Err(Stop::Lacks(what)),
    }
}

pub fn length(code: &[Op]) -> isize {
    code.len().cast_signed()
}

pub fn choice(condition: Code, then: Code, otherwise: Code) -> Code {
    let skip = if otherwise.is_empty() { Vec::new() } else { vec![Op::Jump(length(&otherwise))] };
    let test = vec![Op::JumpIf(false, length(&then) + length(&skip))];
    joined([condition, test, then, skip, otherwise])
}

/// The first part is not copied, since in a chain of operators it is all that came before.
pub fn joined<const N: usize>(parts: [Code; N]) -> Code {
    let mut parts = parts.into_iter();
    let mut code = parts.next().unwrap_or_default();
    code.extend(parts.flatten());
    code
}

/// Runs `body` and then `tail`, which jumps back. The two are ready for `break` and `continue`.
pub fn repetition(mut body: Code, tail: Code, back: impl Fn(isize) -> Op) -> Code {
    let mut to_tail = length(&body);
    for op in &mut body {
        to_tail -= 1;
        match op {
            Op::Continue => *op = Op::Jump(to_tail),
            Op::Break => *op = Op::Jump(to_tail + length(&tail) + 1),
            _ => {}
        }
    }
    body.extend(tail);
    body.push(back(-length(&body) - 1));
    body
}
