//! `head` and `tail`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::backward::Backward;
use crate::io::{CHUNK, Stream, Writer};
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, lacks, size};
use crate::tools::inputs::{Input, Inputs};

/// How far GNU's `head` reads ahead in a pipe.
const BLOCK: usize = 8 << 10;

#[derive(Clone, Copy)]
struct Amount {
    count: u64,
    /// With none, it is bytes that are counted.
    delimiter: Option<u8>,
}

/// Prints one of the two parts of each input, which are divided at some distance from one end.
pub async fn run(process: &mut Process) -> Outcome {
    let is_head = process.name == "head";
    respell_count(&mut process.args, is_head)?;
    let args = Args::parse(process, "n|lines= c|bytes= q|quiet|silent v|verbose z|zero-terminated !r")?;
    let unit = args.last_of(&["n", "c"]).unwrap_or("n");
    let text = args.value(unit).unwrap_or("10");
    let is_from_end = if is_head { text.starts_with('-') } else { !text.starts_with('+') };
    let count = size(text.strip_prefix(['+', '-']).unwrap_or(text))?;
    let amount = Amount {
        count: if is_head || is_from_end { count } else { count.saturating_sub(1) },
        delimiter: (unit == "n").then(|| args.delimiter()),
    };
    if !is_head && is_from_end && count == 0 {
        return Ok(0);
    }
    let has_titles = args.last_of(&["q", "v"]).map_or(args.operands.len() > 1, |name| name == "v");
    let (mut inputs, mut gap) = (Inputs::new(&args.operands), "");
    while let Some(input) = inputs.next(process).await {
        if input.is_folder && !is_head && (unit == "c" || !is_from_end) {
            return Err(lacks("a folder"));
        }
        let (out, stream) = (&mut process.out, &input.stream);
        if has_titles {
            let title = if input.name == "-" { "standard input" } else { input.name };
            out.push(format!("{}==> {title} <==\n", std::mem::replace(&mut gap, "\n")));
        }
        match (is_head, is_from_end) {
            (true, false) => {
                let rest = amount.take_first(stream, Some(out)).await?;
                if stream.path().is_some() {
                    stream.unread(rest);
                }
            }
            (true, true) => drop(amount.keep_last(stream, Some(out)).await?),
            (false, false) => {
                out.push(amount.take_first(stream, None).await?);
                while stream.has_more().await? {
                    out.write(stream.read(CHUNK).await?).await?;
                }
            }
            (false, true) => amount.print_last(&input, out).await?,
        }
    }
    Ok(inputs.code)
}

/// Turns the old `-5` into `-n5`.
fn respell_count(args: &mut [String], is_head: bool) -> Result<(), Stop> {
    let is_alone = matches!(args, [_]) || matches!(args, [_, file] if file == "-" || !file.starts_with('-'));
    let Some(first) = args.first_mut() else { return Ok(()) };
    let is_count = first.len() > 1 && first.bytes().skip(1).all(|byte| byte.is_ascii_digit());
    match first.bytes().next() {
        Some(b'-') if is_count && (is_head || is_alone) => first.insert(1, 'n'),
        Some(b'+') if !is_head && is_count && is_alone => first.insert_str(0, "-n"),
        Some(b'+') if !is_head => return Err(lacks(format_args!("`{first}`"))),
        _ => {}
    }
    Ok(())
}

impl Amount {
    /// Reads this much from the start, and returns what it read beyond.
    async fn take_first(mut self, stream: &Stream, mut out: Option<&mut Writer>) -> io::Result<Vec<u8>> {
        let mut rest = Vec::new();
        while self.count > 0 && stream.has_more().await? {
            let most = if self.delimiter.is_some() { BLOCK } else { self.count.min(CHUNK as u64) as usize };
            let mut bytes = stream.read(most).await?;
            match self.delimiter {
                None => self.count -= bytes.len() as u64,
                Some(delimiter) => {
                    let ends = memchr::memchr_iter(delimiter, &bytes).zip(1..=self.count);
                    let (at, lines) = ends.last().unwrap_or_default();
                    self.count -= lines;
                    if self.count == 0 {
                        rest = bytes.split_off(at + 1);
                    }
                }
            }
            if let Some(out) = &mut out {
                out.write(bytes).await?;
            }
        }
        Ok(rest)
    }

    /// Reads to the end, and returns this much of it. What comes before goes to `out`.
    async fn keep_last(self, stream: &Stream, mut out: Option<&mut Writer>) -> io::Result<Vec<u8>> {
        let (mut kept, mut has_more) = (Vec::new(), true);
        while has_more {
            // Waiting for it to double keeps the searches linear.
            let enough = 2 * kept.len() + CHUNK;
            while has_more && kept.len() < enough {
                kept.extend(stream.read(CHUNK).await?);
                has_more = stream.has_more().await?;
            }
            let start = self.start_of_last(&kept);
            if let Some(out) = &mut out {
                out.write(&kept[..start]).await?;
            }
            kept.drain(..start);
        }
        Ok(kept)
    }

    fn start_of_last(self, bytes: &[u8]) -> usize {
        let count = usize::try_from(self.count).unwrap_or(usize::MAX);
        let (Some(delimiter), 1..) = (self.delimiter, count) else {
            return bytes.len().saturating_sub(count);
        };
        let mut ends = memchr::memrchr_iter(delimiter, &bytes[..bytes.len().saturating_sub(1)]);
        ends.nth(count - 1).map_or(0, |at| at + 1)
    }

    async fn print_last(self, input: &Input<'_>, out: &mut Writer) -> io::Result<()> {
        let Some(path) = input.own_file() else {
            return out.write(self.keep_last(&input.stream, None).await?).await;
        };
        let mut backward = Backward::new(input).await?;
        let end = backward.position();
        let mut start = end.saturating_sub(self.count);
        if let Some(delimiter) = self.delimiter {
            let mut lines = 0;
            while lines < self.count && backward.line(delimiter)?.is_some() {
                lines += 1;
            }
            start = backward.position();
        }
        let (mut file, mut block) = (File::open(path)?, vec![0; CHUNK]);
        file.seek(SeekFrom::Start(start))?;
        let mut last = file.take(end - start);
        while let count @ 1.. = last.read(&mut block)? {
            out.write(&block[..count]).await?;
        }
        Ok(())
    }
}
