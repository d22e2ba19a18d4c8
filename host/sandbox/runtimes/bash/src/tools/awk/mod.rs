//! `awk`. Where the awks disagree, it is gawk.
//!
//! A program is compiled for a stack machine, whose loop can wait for a pipe at any depth of calls.

mod builtins;
mod code;
mod expressions;
mod input;
mod lexer;
mod machine;
mod output;
mod printf;
mod record;
pub mod statements;
mod strings;
mod value;
mod variables;

use self::machine::Machine;
use crate::process::{Outcome, Process, Stop};

pub async fn run(process: &mut Process) -> Outcome {
    process.failure = 2;
    let (mut source, mut assignments) = (None::<Vec<u8>>, Vec::new());
    let mut args = process.args.iter().peekable();
    while let Some(option) = args.next_if(|arg| arg.starts_with('-') && *arg != "-") {
        if option == "--" {
            break;
        }
        let (letter, value) = match option.split_at_checked(2) {
            Some((letter, "")) => (letter, args.next().map_or("", String::as_str)),
            attached => attached.unwrap_or_default(),
        };
        match letter {
            "-F" => assignments.push(format!("FS={value}")),
            "-v" if variables::assignment(value).is_some() => assignments.push(value.into()),
            "-f" => source
                .get_or_insert_default()
                .extend([process.input(value)?.read_all().await?, vec![b'\n']].concat()),
            _ => return Err(Stop::Lacks(format!("the option {option}"))),
        }
    }
    let Some(source) = source.or_else(|| args.next().map(|text| text.as_bytes().into())) else {
        return Err(Stop::Lacks("a usage message".into()));
    };
    let operands: Vec<String> = args.cloned().collect();
    let program = statements::compile(&source, process.is_utf8())?;
    let mut machine = Machine::new(process, &program, operands);
    for (name, value) in assignments.iter().filter_map(|text| variables::assignment(text)) {
        machine.assign(name, value)?;
    }
    let outcome = machine.run().await;
    machine.close_all().await?;
    outcome
}

/// Where one awk fails, another goes on or has another exit code.
fn lacks<T>(what: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Lacks(what.into()))
}
