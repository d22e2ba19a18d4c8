//! `diff`. It prints changes only where there is one way to align the files, since GNU's choice among several is its own.

use std::collections::HashMap;
use std::ops::Range;

use bstr::ByteSlice;

use crate::io::{Stream, Writer};
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, failed, lacks};
use crate::tools::bytes::cmp::first_difference;

/// GNU's may count a line as changed if it is next to a change, and the other file has more copies than this.
const FREQUENT: usize = 5;

/// Lines of the old file, and those of the new one that take their place.
type Change = [Range<usize>; 2];

pub async fn run(process: &mut Process) -> Outcome {
    process.failure = 2;
    let args = Args::parse(process, "q|brief s|report-identical-files u|unified r|recursive")?;
    let [old_name, new_name] = &args.operands[..] else { return Err(failed("it takes two operands")) };
    let (old, new) = (open(process, old_name)?, open(process, new_name)?);
    let is_unheard = process.heritage.descriptors.get(1)?.is_device();
    let differs = if old_name == new_name {
        false
    } else if args.has("q") || is_unheard {
        first_difference(&old, &new).await?.is_some()
    } else {
        let (old, new) = (old.read_all().await?, new.read_all().await?);
        if old != new && (args.has("u") || old.contains(&0) || new.contains(&0)) {
            return Err(lacks("the changes in this form"));
        }
        let lines = [&old, &new].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        for change in changes(&lines).ok_or_else(|| lacks("changes that can be shown in several ways"))? {
            print(&change, &lines, &mut process.out);
        }
        old != new
    };
    if args.has(if differs { "q" } else { "s" }) {
        let verdict = if differs { "differ" } else { "are identical" };
        process.out.line(format!("Files {old_name} and {new_name} {verdict}")).await?;
    }
    Ok(differs.into())
}

fn open(process: &Process, name: &str) -> Result<Stream, Stop> {
    let stream = process
        .input(name)
        .map_err(|error| failed(format_args!("{name}: {}", crate::io::describe(&error))))?;
    if stream.path().is_some_and(std::path::Path::is_dir) { Err(lacks("folders")) } else { Ok(stream) }
}

/// Between the common start and end, a line that the other file lacks has changed. The rest have to agree.
fn changes([old, new]: &[Vec<&[u8]>; 2]) -> Option<Vec<Change>> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let sides = [&old[..old.len() - end], &new[..new.len() - end]];
    let mut copies: HashMap<&[u8], [usize; 2]> = HashMap::new();
    for (side, lines) in sides.iter().enumerate() {
        lines[start..].iter().for_each(|line| copies.entry(line).or_default()[side] += 1);
    }
    let (mut changes, mut at) = (Vec::new(), [start; 2]);
    loop {
        let change = [0, 1].map(|side| {
            let count =
                sides[side][at[side]..].iter().take_while(|line| copies[*line][1 - side] == 0).count();
            at[side]..at[side] + count
        });
        let is_change = change.iter().any(|range| !range.is_empty());
        let next = [0, 1].map(|side| sides[side].get(change[side].end));
        at = [change[0].end + 1, change[1].end + 1];
        changes.extend(is_change.then_some(change));
        match next {
            [None, None] => return Some(changes),
            [Some(a), Some(b)] if a == b && !(is_change && copies[a][0] > FREQUENT) => {}
            _ => return None,
        }
    }
}

fn print(change: &Change, lines: &[Vec<&[u8]>; 2], out: &mut Writer) {
    let [old, new] = change.clone().map(|range| match range.len() {
        0 | 1 => range.end.to_string(),
        _ => format!("{},{}", range.start + 1, range.end),
    });
    let letter = match change {
        [removed, _] if removed.is_empty() => 'a',
        [_, added] if added.is_empty() => 'd',
        _ => 'c',
    };
    out.push(format!("{old}{letter}{new}\n"));
    for (side, mark) in ["< ", "> "].into_iter().enumerate() {
        out.push(if side == 1 && letter == 'c' { "---\n" } else { "" });
        for line in &lines[side][change[side].clone()] {
            out.push(mark);
            out.push(line);
            out.push(if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" });
        }
    }
}
