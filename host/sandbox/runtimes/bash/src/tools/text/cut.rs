//! `cut`, to which a character is a byte.

use std::ops::Range;

use crate::io::Writer;
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, failed, lacks};
use crate::tools::inputs::{Inputs, chomp};

pub async fn run(process: &mut Process) -> Outcome {
    let known = "b|c|bytes|characters= f|fields= d|delimiter= s|only-delimited n complement output-delimiter= z|zero-terminated";
    let args = Args::parse(process, known)?;
    let [list] = args.values("b").chain(args.values("f")).collect::<Vec<_>>()[..] else {
        return Err(failed("you must specify one list of bytes, characters, or fields"));
    };
    let (ranges, end) = (parse_list(list, args.has("complement"))?, args.delimiter());
    let separator = match args.value("d").unwrap_or("\t").as_bytes() {
        _ if args.has("b") && (args.has("d") || args.has("s")) => {
            return Err(failed("-d and -s are only for fields"));
        }
        [] => 0,
        [byte] => *byte,
        _ => return Err(failed("the delimiter must be a single character")),
    };
    let joint = args.value("output-delimiter").map(str::as_bytes);
    if separator == end || joint.is_some_and(|joint| joint.is_empty() || args.has("b")) {
        return Err(lacks("such a delimiter"));
    }
    let (has_fields, skips_plain) = (args.has("f"), args.has("s"));
    let mut inputs = Inputs::new(&args.operands);
    while let Some(mut reader) = inputs.next_reader(process).await {
        while let Some(line) = reader.line(end).await? {
            let (line, out) = (chomp(line, end), &mut process.out);
            if !has_fields {
                ranges.iter().for_each(|range| {
                    out.push(&line[range.start.min(line.len())..range.end.min(line.len())])
                });
            } else if line.contains(&separator) {
                push_fields(line, separator, &ranges, joint.unwrap_or(&[separator]), out);
            } else if skips_plain {
                continue;
            } else {
                out.push(line);
            }
            out.write([end]).await?;
        }
    }
    Ok(inputs.code)
}

fn push_fields(line: &[u8], separator: u8, ranges: &[Range<usize>], joint: &[u8], out: &mut Writer) {
    let (mut fields, mut passed, mut before) = (line.split(|&byte| byte == separator), 0, &[][..]);
    for range in ranges {
        for field in fields.by_ref().skip(range.start - passed).take(range.len()) {
            out.push(std::mem::replace(&mut before, joint));
            out.push(field);
        }
        passed = range.end;
    }
}

/// Ranges that count from 0, in order and apart.
fn parse_list(list: &str, complements: bool) -> Result<Vec<Range<usize>>, Stop> {
    let invalid = || failed(format_args!("invalid list '{list}'"));
    let number = |text: &str, default| match text {
        "" => Ok(default),
        _ if !text.bytes().all(|byte| byte.is_ascii_digit()) => Err(invalid()),
        _ => text.parse::<usize>().map_err(|_| lacks(format_args!("the position {text}"))),
    };
    let mut given = Vec::new();
    for item in list.split([',', ' ', '\t']) {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let (first, last) = (number(first, 1)?, number(last, usize::MAX)?);
        if first == 0 || last < first || matches!(item, "" | "-") {
            return Err(invalid());
        }
        given.push(first - 1..last);
    }
    given.sort_by_key(|range| range.start);
    let (mut ranges, mut end) = (Vec::new(), 0);
    for range in given {
        let start = range.start.max(end);
        ranges.push(if complements { end..start } else { start..range.end.max(start) });
        end = range.end.max(end);
    }
    ranges.extend(complements.then_some(end..usize::MAX));
    ranges.retain(|range| !range.is_empty());
    Ok(ranges)
}
