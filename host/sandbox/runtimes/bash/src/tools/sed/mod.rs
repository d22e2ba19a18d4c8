//! `sed`.

mod address;
mod execute;
mod files;
pub mod parse;
mod script;
mod substitute;
mod text;

use lexopt::prelude::*;

use self::execute::Machine;
use crate::process::{Outcome, Process, Stop};
use crate::regex;

#[derive(Default)]
pub struct Options {
    is_quiet: bool,
    pub is_extended: bool,
    is_separate: bool,
    is_unbuffered: bool,
    /// The suffix of the backups, which is empty if there are none.
    in_place: Option<String>,
    terminator: u8,
    pub utf8: bool,
}

pub async fn run(process: &mut Process) -> Outcome {
    let mut options = Options { terminator: b'\n', utf8: process.is_utf8(), ..Options::default() };
    let (mut pieces, mut files) = (Vec::new(), Vec::new());
    let mut parser = process.options();
    while let Some(arg) = parser.next()? {
        match arg {
            // sed reads each piece of the script at once, with the options that it has so far.
            Short('E' | 'r' | 'z') | Long("regexp-extended" | "null-data") if !pieces.is_empty() => {
                return Err(Stop::Lacks("an option that changes the syntax, after a script".into()));
            }
            Short('n') | Long("quiet" | "silent") => options.is_quiet = true,
            Short('E' | 'r') | Long("regexp-extended") => options.is_extended = true,
            Short('s') | Long("separate") => options.is_separate = true,
            Short('u') | Long("unbuffered") => options.is_unbuffered = true,
            Short('z') | Long("null-data") => options.terminator = 0,
            Short('i') | Long("in-place") => {
                options.in_place = Some(parser.optional_value().unwrap_or_default().string()?);
                options.is_separate = true;
            }
            Short('e') | Long("expression") => pieces.push(parser.value()?.string()?.into_bytes()),
            Short('f') | Long("file") => {
                let file = parser.value()?.string()?;
                let stream = process.input(&file).map_err(|error| files::cannot_open(&file, &error))?;
                pieces.push(stream.read_all().await?);
            }
            Value(file) => files.push(file.string()?),
            _ => return Err(arg.unexpected().into()),
        }
    }
    if pieces.is_empty() {
        if files.is_empty() {
            return Err(Stop::Failed("no script".into()));
        }
        pieces.push(files.remove(0).into_bytes());
    }
    options.is_quiet |= pieces[0] == b"#n" || pieces[0].starts_with(b"#n\n");
    let script = parse::parse(&pieces, &options).inspect_err(|stop| {
        // sed finds these two once it has read the script.
        if matches!(stop, Stop::Failed(why) if why.starts_with(parse::NO_LABEL) || why.ends_with(regex::BARE_CLASS)) {
            process.failure = 4;
        }
    })?;

    process.failure = 4;
    if files.is_empty() {
        if options.in_place.is_some() {
            return Err(Stop::Failed("no input files".into()));
        }
        files.push("-".into());
    }
    Machine::new(process, &options, &script, files)?.run().await
}
