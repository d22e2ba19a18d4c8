//! The commands that are part of the shell.

mod declare;
mod flow;
mod folders;
mod getopts;
mod jobs;
mod lookup;
mod print;
mod read;
mod set;
mod test;

use std::collections::BTreeMap;

use bstr::ByteSlice;

pub use self::jobs::{Job, Promise};
pub use self::lookup::which;
use super::syntax::{Bytes, Element};
use super::{Flow, Jump, Shell, lacking};
use crate::task::Boxed;

#[derive(Default)]
pub struct Call {
    /// The first is the command's name.
    pub args: Vec<Bytes>,
    /// The elements of each `name=(…)`, by its place in `args`.
    pub arrays: BTreeMap<usize, Vec<Element<Bytes>>>,
}

type Builtin = for<'a> fn(&'a mut Shell, Call) -> Boxed<'a, Flow>;

pub fn find(name: &[u8]) -> Option<Builtin> {
    macro_rules! builtins {
        ($($names:pat => $run:path,)*) => {
            match name {
                $($names => Some(|shell, call| Box::pin($run(shell, call))),)*
                _ => None,
            }
        };
    }
    builtins! {
        b":" | b"true" | b"false" => flow::constant,
        b"." | b"source" => flow::source,
        b"break" | b"continue" => flow::leave_loop,
        b"exit" | b"return" => flow::exit,
        b"eval" => flow::eval,
        b"exec" => flow::exec,
        b"let" => flow::calculate,
        b"caller" => flow::caller,
        b"builtin" | b"command" => lookup::command,
        b"hash" => lookup::hash,
        b"type" => lookup::type_of,
        b"compgen" => lookup::compgen,
        b"cd" => folders::cd,
        b"pwd" => folders::pwd,
        b"pushd" | b"popd" | b"dirs" => folders::stack,
        b"declare" | b"typeset" | b"local" | b"export" | b"readonly" => declare::declare,
        b"unset" => declare::unset,
        b"echo" => print::echo,
        b"printf" => print::printf,
        b"getopts" => getopts::getopts,
        b"read" => read::read,
        b"mapfile" | b"readarray" => read::mapfile,
        b"set" => set::set,
        b"shift" => set::shift,
        b"shopt" => set::shopt,
        b"umask" => set::umask,
        b"[" | b"test" => test::test,
        b"disown" => jobs::disown,
        b"jobs" => jobs::jobs,
        b"kill" => jobs::kill,
        b"trap" => jobs::trap,
        b"wait" => jobs::wait,
        b"alias" | b"unalias" => alias,
        b"bg" | b"bind" | b"complete" | b"compopt" | b"enable" | b"fc" | b"fg" | b"help" | b"history" | b"logout"
        | b"suspend" | b"times" | b"ulimit" => unknown,
    }
}

/// A script expands no alias without `shopt -s expand_aliases`, which is not offered.
async fn alias(shell: &mut Shell, call: Call) -> Flow {
    let only_defines = call.args.len() > 1 && call.args[1..].iter().all(|arg| arg.contains(&b'='));
    if only_defines && !shell.options.has(super::Flag::Sh) { Ok(0) } else { Err(call.lacking()) }
}

async fn unknown(_: &mut Shell, call: Call) -> Flow {
    Err(call.lacking())
}

/// The options of a call, and the rest of its arguments.
struct Parsed<'a> {
    /// Each letter, with its value or nothing.
    options: Vec<(u8, &'a [u8])>,
    operands: &'a [Bytes],
}

impl<'a> Parsed<'a> {
    fn get(&self, letter: u8) -> Option<&'a [u8]> {
        self.options.iter().rfind(|(own, _)| *own == letter).map(|(_, value)| *value)
    }

    fn has(&self, letter: u8) -> bool {
        self.get(letter).is_some()
    }

    fn count(&self, letter: u8) -> Flow<Option<usize>> {
        let read = |text: &[u8]| {
            let count = integer(text).and_then(|count| count.try_into().ok());
            count.ok_or_else(|| Jump::Failed(format!("{}: invalid number", text.as_bstr())))
        };
        self.get(letter).map(read).transpose()
    }
}

impl Call {
    fn name(&self) -> &str {
        self.args[0].to_str().unwrap_or_default()
    }

    /// For a call that bash knows what to do with, and this shell does not.
    fn lacking(&self) -> Jump {
        let shown = self.args.iter().take(3).map(|arg| arg[..arg.len().min(40)].to_str_lossy());
        lacking(format_args!("`{}`", Vec::from_iter(shown).join(" ")))
    }

    /// In `known`, a colon follows each letter that takes a value.
    fn parse(&self, known: &str) -> Flow<Parsed<'_>> {
        let mut parsed = Parsed { options: Vec::new(), operands: &self.args[1..] };
        while let Some([b'-', letters @ ..]) =
            parsed.operands.first().filter(|arg| arg.len() > 1).map(Vec::as_slice)
        {
            parsed.operands = &parsed.operands[1..];
            if letters == b"-" {
                break;
            }
            for (at, &letter) in letters.iter().enumerate() {
                let place = known
                    .as_bytes()
                    .find_byte(letter)
                    .filter(|_| letter != b':')
                    .ok_or_else(|| self.lacking())?;
                if !known[place + 1..].starts_with(':') {
                    parsed.options.push((letter, b""));
                    continue;
                }
                let attached = Some(&letters[at + 1..]).filter(|value| !value.is_empty());
                let value = attached.or_else(|| Some(parsed.operands.split_off_first()?));
                let missing = || {
                    Jump::Misused(format!(
                        "{}: -{}: option requires an argument",
                        self.name(),
                        char::from(letter)
                    ))
                };
                parsed.options.push((letter, value.ok_or_else(missing)?));
                break;
            }
        }
        Ok(parsed)
    }

    /// The arguments of a builtin that has no options.
    fn operands(&self) -> &[Bytes] {
        &self.args[1 + usize::from(self.args.get(1).is_some_and(|first| first == b"--"))..]
    }
}

/// A decimal number, as builtins read one.
fn integer(text: &[u8]) -> Option<i64> {
    text.to_str().ok()?.trim_ascii_start().trim_end_matches([' ', '\t']).parse().ok()
}
