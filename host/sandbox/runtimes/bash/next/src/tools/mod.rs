//! Utilities that run as tasks of the shell's own instance, and so start at no cost.

mod cat;
mod jq;

use crate::process::{Outcome, Process};
use crate::task::Boxed;

type Tool = for<'a> fn(&'a mut Process) -> Boxed<'a, Outcome>;

macro_rules! tools {
    ($($name:literal => $run:path,)*) => { &[$(($name, |process| Box::pin($run(process)))),*] };
}

const TOOLS: &[(&str, Tool)] = tools! {
    "bash" => crate::shell::run,
    "sh" => crate::shell::run,

    // Those with a language of their own.

    "jq" => jq::run,

    // Text.
    "cat" => cat::run,

    // Files, and the rest.
};

/// The utility that a name, or a path such as `/bin/cat`, stands for.
pub fn find(program: &str) -> Option<(&'static str, Tool)> {
    let name = program.strip_prefix("/usr").unwrap_or(program).strip_prefix("/bin/").unwrap_or(program);
    TOOLS.iter().copied().find(|(known, _)| *known == name)
}
