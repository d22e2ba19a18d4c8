//! `date`.

mod parse;

use std::fs;

use jiff::Timestamp;

pub use self::parse::parse;
use crate::io::describe;
use crate::process::{Outcome, Process, Stop};
use crate::time;
use crate::tools::args::{Args, failed, lacks};

pub async fn run(process: &mut Process) -> Outcome {
    let known =
        "d|date= r|reference= u|utc|universal I|iso-8601? R|rfc-email|rfc-2822 rfc-3339= version !jnv";
    let args = Args::parse(process, known)?;
    if args.has("version") {
        return super::identity::version(process);
    }
    let format = format(&args)?;
    let zone = if args.has("u") { Some("UTC0") } else { process.variable("TZ") };
    let instant = match (args.value("d"), args.value("r")) {
        (None, None) => Timestamp::now(),
        (Some(text), None) => parse(text, zone)?,
        (None, Some(name)) => {
            let metadata = process.path(name).and_then(fs::metadata);
            metadata
                .map_err(|error| failed(format_args!("{name}: {}", describe(&error))))?
                .modified()?
                .try_into()?
        }
        _ => return Err(failed("the options to specify dates for printing are mutually exclusive")),
    };
    process.out.push(show(format, instant, zone)? + "\n");
    Ok(0)
}

pub fn show(format: &str, instant: Timestamp, zone: Option<&str>) -> Result<String, Stop> {
    let nanoseconds = instant.as_nanosecond();
    let (seconds, fraction) = (nanoseconds.div_euclid(1_000_000_000), nanoseconds.rem_euclid(1_000_000_000));
    time::format(format, seconds as i64, fraction as u32, zone)
}

fn format(args: &Args) -> Result<&str, Stop> {
    let mut formats = Vec::new();
    for (name, value) in &args.options {
        formats.push(match (*name, &**value) {
            ("I", "" | "d" | "date") | ("rfc-3339", "date") => "%F",
            ("I", "h" | "hours") => "%FT%H%:z",
            ("I", "m" | "min" | "minutes") => "%FT%R%:z",
            ("I", "s" | "sec" | "second" | "seconds") => "%FT%T%:z",
            ("I", "n" | "ns") => "%FT%T,%N%:z",
            ("rfc-3339", "s" | "seconds") => "%F %T%:z",
            ("rfc-3339", "ns") => "%F %T.%N%:z",
            ("R", _) => "%a, %d %b %Y %T %z",
            ("I" | "rfc-3339", _) => return Err(lacks(format_args!("the precision `{value}`"))),
            _ => continue,
        });
    }
    for operand in &args.operands {
        formats.push(operand.strip_prefix('+').ok_or_else(|| lacks("setting the clock"))?);
    }
    match formats[..] {
        [] => Ok("%a %b %e %T %Z %Y"),
        [format] => Ok(format),
        _ => Err(failed("multiple output formats specified")),
    }
}
