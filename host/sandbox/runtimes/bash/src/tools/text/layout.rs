//! `nl`, `fold` and `expand`, to which each byte is a column.

use crate::process::{Outcome, Process};
use crate::tools::args::{Args, lacks};
use crate::tools::inputs::{Inputs, chomp};

pub async fn nl(process: &mut Process) -> Outcome {
    let known =
        "b|body-numbering= n|number-format= s|number-separator= w|number-width= v|starting-line-number=";
    let args = Args::parse(process, known)?;
    let (style, format) = (args.value("b").unwrap_or("t"), args.value("n").unwrap_or("rn"));
    let (separator, width) = (args.value("s").unwrap_or("\t"), args.positive("w")?.unwrap_or(6));
    if !matches!((style, format), ("a" | "t", "rn" | "ln" | "rz")) || width > u16::MAX.into() {
        return Err(lacks("such numbering"));
    }
    let (mut inputs, mut number) = (Inputs::new(&args.operands), args.number("v")?.unwrap_or(1) as u64);
    while let Some(mut reader) = inputs.next_reader(process).await {
        while let Some(line) = reader.line(b'\n').await? {
            let line = chomp(line, b'\n');
            if matches!(line, br"\:" | br"\:\:" | br"\:\:\:") {
                return Err(lacks("sections"));
            }
            let is_numbered = style == "a" || !line.is_empty();
            process.out.push(match format {
                _ if !is_numbered => " ".repeat(width + separator.len()),
                "ln" => format!("{number:<width$}{separator}"),
                "rz" => format!("{number:0width$}{separator}"),
                _ => format!("{number:width$}{separator}"),
            });
            number += u64::from(is_numbered);
            process.out.line(line).await?;
        }
    }
    Ok(inputs.code)
}

pub async fn fold(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "w|width= s|spaces b|bytes")?;
    let (width, at_spaces, counts_bytes) = (args.positive("w")?.unwrap_or(80), args.has("s"), args.has("b"));
    let advance = |column: usize, byte: &u8| match byte {
        _ if counts_bytes => column + 1,
        b'\x08' => column.saturating_sub(1),
        b'\r' => 0,
        b'\t' => column + 8 - column % 8,
        _ => column + 1,
    };
    let mut inputs = Inputs::new(&args.operands);
    while let Some(mut reader) = inputs.next_reader(process).await {
        while let Some(line) = reader.line(b'\n').await? {
            let (mut start, mut column) = (0, 0);
            for (at, byte) in chomp(line, b'\n').iter().enumerate() {
                while start < at && advance(column, byte) > width {
                    let blank =
                        line[start..at].iter().rposition(|byte| at_spaces && matches!(byte, b' ' | b'\t'));
                    let end = blank.map_or(at, |blank| start + blank + 1);
                    process.out.line(&line[start..end]).await?;
                    (start, column) = (end, line[end..at].iter().fold(0, advance));
                }
                column = advance(column, byte);
            }
            process.out.write(&line[start..]).await?;
        }
    }
    Ok(inputs.code)
}

pub async fn expand(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "t|tabs=")?;
    if args.options.len() > 1 {
        return Err(lacks("a list of tab stops"));
    }
    let width = args.positive("t")?.unwrap_or(8);
    let (mut inputs, mut column) = (Inputs::new(&args.operands), 0_usize);
    while let Some(mut reader) = inputs.next_reader(process).await {
        while let Some(chunk) = reader.chunk().await? {
            for &byte in chunk {
                let count = if byte == b'\t' { width - column % width } else { 1 };
                (0..count).for_each(|_| process.out.push([if byte == b'\t' { b' ' } else { byte }]));
                column = match byte {
                    b'\n' => 0,
                    b'\x08' => column.saturating_sub(1),
                    _ => column + count,
                };
            }
            process.out.flush().await?;
        }
    }
    Ok(inputs.code)
}
