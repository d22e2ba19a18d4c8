//! `tac`, `rev` and `shuf`.

use bstr::ByteSlice;

use super::backward::Backward;
use crate::process::{Outcome, Process};
use crate::tools::args::{Args, lacks};
use crate::tools::inputs::{self, Inputs, chomp};

pub async fn tac(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "")?;
    let mut inputs = Inputs::new(&args.operands);
    while let Some(input) = inputs.next(process).await {
        let mut backward = Backward::new(&input).await?;
        while let Some(line) = backward.line(b'\n')? {
            process.out.write(line).await?;
        }
    }
    Ok(inputs.code)
}

pub async fn rev(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "")?;
    let (mut inputs, is_utf8) = (Inputs::new(&args.operands), process.is_utf8());
    while let Some(mut reader) = inputs.next_reader(process).await {
        while let Some(line) = reader.line(b'\n').await? {
            let text = str::from_utf8(chomp(line, b'\n')).ok();
            let text = text.filter(|text| (is_utf8 || text.is_ascii()) && !text.contains('\0'));
            let text = text.ok_or_else(|| lacks("input that is not text"))?;
            process.out.push(text.chars().rev().collect::<String>());
            process.out.write(&line[text.len()..]).await?;
        }
    }
    Ok(inputs.code)
}

pub async fn shuf(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "n|head-count= e|echo i|input-range=")?;
    let text;
    let mut lines: Vec<&[u8]> = if args.has("e") {
        args.operands.iter().map(String::as_bytes).collect()
    } else {
        text = match args.value("i") {
            Some(range) => numbers(range).ok_or_else(|| lacks(format_args!("the range `{range}`")))?,
            None => inputs::required(process, args.only_input()?).await?.read_all().await?,
        };
        text.lines_with_terminator().map(|line| chomp(line, b'\n')).collect()
    };
    for _ in 0..lines.len().min(args.number("n")?.unwrap_or(usize::MAX)) {
        let line = lines.swap_remove((crate::random() % lines.len() as u64) as usize);
        process.out.line(line).await?;
    }
    Ok(0)
}

/// A line for each number of a range such as `1-6`, if there is room for them.
fn numbers(range: &str) -> Option<Vec<u8>> {
    let (first, last) = range.split_once('-')?;
    let (first, last) = (first.parse::<u64>().ok()?, last.parse::<u64>().ok()?);
    let lines = (first..=last).flat_map(|number| format!("{number}\n").into_bytes());
    (last.checked_sub(first)? < 1 << 22).then(|| lines.collect())
}
