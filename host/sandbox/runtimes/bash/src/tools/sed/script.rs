//! A script, once it has been read.

use std::rc::Rc;

use super::address::Selection;
use super::substitute::Substitution;
use crate::regex::Regex;

#[derive(Default)]
pub struct Script {
    pub commands: Vec<Command>,
    /// The files that `w` names.
    pub outputs: Vec<String>,
}

pub struct Command {
    pub selection: Selection,
    pub action: Action,
}

/// `None` is the last one that was used.
pub type Pattern = Option<Rc<Regex>>;

/// A jump is to an index of [`Script::commands`], and a write to one of [`Script::outputs`].
pub enum Action {
    /// `{`, and where to go on if it selects nothing.
    Block(usize),
    Jump(usize),
    /// `t` or `T`.
    JumpIf {
        has_replaced: bool,
        target: usize,
    },
    /// Each text ends with a newline, or is empty.
    Append(Vec<u8>),
    Insert(Vec<u8>),
    Change(Vec<u8>),
    Delete,
    DeleteFirstLine,
    Get,
    GetMore,
    Hold,
    HoldMore,
    Exchange,
    Clear,
    Next,
    NextMore,
    Print,
    PrintFirstLine,
    PrintNumber,
    PrintFileName,
    List {
        width: usize,
    },
    Quit {
        code: u8,
        prints: bool,
    },
    ReadFile(String),
    ReadLine(String),
    Write(usize),
    WriteFirstLine(usize),
    Substitute(Substitution),
    Translate(Vec<(Vec<u8>, Vec<u8>)>),
}
