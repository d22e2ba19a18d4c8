//! `cat`, `tee` and `yes`, which pass bytes on as they come.

use std::io;

use crate::io::{Access, CHUNK, Reader, Writer};
use crate::process::{Outcome, Process};
use crate::task;
use crate::tools::args::Args;
use crate::tools::inputs::Inputs;

pub async fn cat(process: &mut Process) -> Outcome {
    let known = "u n|number b|number-nonblank s|squeeze-blank E|show-ends T|show-tabs v|show-nonprinting A|show-all e t";
    let args = Args::parse(process, known)?;
    let mut marker = args.options.iter().any(|(name, _)| *name != "u").then(|| Marker::new(&args));
    let (mut inputs, stdout) = (Inputs::new(&args.operands), process.heritage.descriptors.get(1)?);
    while let Some(input) = inputs.next(process).await {
        if stdout.path().is_some() && stdout.path() == input.stream.path() && input.stream.has_more().await? {
            process.warn(format_args!("{}: input file is output file", input.name)).await;
            inputs.code = 1;
            continue;
        }
        let mut reader = Reader::new(input.stream);
        if let Some(marker) = &mut marker {
            while let Some(line) = reader.line(b'\n').await? {
                marker.write(line, &mut process.out).await?;
            }
        } else {
            while let Some(chunk) = reader.chunk().await? {
                stdout.write(chunk).await?;
            }
        }
    }
    Ok(inputs.code)
}

/// Numbers lines, and makes what is in them visible.
#[derive(Default)]
struct Marker {
    numbers_all: bool,
    numbers_filled: bool,
    squeezes: bool,
    shows_ends: bool,
    shows_tabs: bool,
    shows_others: bool,
    number: u64,
    is_within_line: bool,
    was_blank: bool,
}

impl Marker {
    fn new(args: &Args) -> Self {
        Self {
            numbers_all: args.has("n") && !args.has("b"),
            numbers_filled: args.has("b"),
            squeezes: args.has("s"),
            shows_ends: args.last_of(&["E", "A", "e"]).is_some(),
            shows_tabs: args.last_of(&["T", "A", "t"]).is_some(),
            shows_others: args.last_of(&["v", "A", "e", "t"]).is_some(),
            ..Self::default()
        }
    }

    async fn write(&mut self, line: &[u8], out: &mut Writer) -> io::Result<()> {
        let is_blank = !self.is_within_line && line == b"\n";
        if std::mem::replace(&mut self.was_blank, is_blank) && is_blank && self.squeezes {
            return Ok(());
        }
        if !self.is_within_line && (self.numbers_all || self.numbers_filled && !is_blank) {
            self.number += 1;
            out.push(format!("{:6}\t", self.number));
        }
        self.is_within_line = !line.ends_with(b"\n");
        for (at, &byte) in line.iter().enumerate() {
            match byte {
                b'\n' if self.shows_ends => out.push("$\n"),
                b'\r' if self.shows_ends && line[at..] == *b"\r\n" => out.push("^M"),
                b'\t' if self.shows_tabs => out.push("^I"),
                _ if !self.shows_others || matches!(byte, b'\n' | b'\t') => out.push([byte]),
                _ => {
                    out.push(if byte.is_ascii() { "" } else { "M-" });
                    let low = byte & 0x7f;
                    if low.is_ascii_control() { out.push([b'^', low ^ 0x40]) } else { out.push([low]) }
                }
            }
        }
        out.write("").await
    }
}

pub async fn tee(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "a|append i|ignore-interrupts")?;
    let access = if args.has("a") { Access::Append } else { Access::Write };
    let (mut outputs, mut code) = (vec![process.heritage.descriptors.get(1)?], 0);
    for name in &args.operands {
        match process.open(name, access) {
            Ok(stream) => outputs.push(stream),
            Err(error) => {
                process.warn_of(name, &error).await;
                code = 1;
            }
        }
    }
    let mut reader = Reader::new(process.input("-")?);
    while let Some(chunk) = reader.chunk().await? {
        for output in &outputs {
            output.write(chunk).await?;
        }
    }
    Ok(code)
}

pub async fn yes(process: &mut Process) -> Outcome {
    let words = Args::parse(process, "")?.operands;
    let line = if words.is_empty() { "y".into() } else { words.join(" ") } + "\n";
    let lines = line.repeat(CHUNK.div_ceil(line.len()));
    loop {
        process.out.write(&lines).await?;
        task::pause().await;
    }
}
