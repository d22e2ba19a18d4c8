//! `cmp`.

use std::io;

use super::read_block;
use crate::io::{CHUNK, Stream};
use crate::process::{Outcome, Process};
use crate::tools::args::{Args, lacks};
use crate::tools::inputs;

pub async fn run(process: &mut Process) -> Outcome {
    process.failure = 2;
    let args = Args::parse(process, "s|silent|quiet")?;
    let names = match args.required()? {
        [first] => [first, "-"],
        [first, second] => [&**first, second],
        _ => return Err(lacks("skipping")),
    };
    let streams = match (inputs::required(process, names[0]).await, inputs::required(process, names[1]).await)
    {
        (Ok(_), Ok(_)) if names[0] == names[1] => return Ok(0),
        (Err(_), _) | (_, Err(_)) if args.has("s") => return Ok(2),
        (first, second) => [first?, second?],
    };
    let Some(Difference { byte, line, ended }) = first_difference(&streams[0], &streams[1]).await? else {
        return Ok(0);
    };
    match ended {
        _ if args.has("s") => {}
        Some(side) => process.warn(format_args!("EOF on {} after byte {}", names[side], byte - 1)).await,
        None => {
            let unit = if process.is_utf8() { "byte" } else { "char" };
            process.out.line(format!("{} {} differ: {unit} {byte}, line {line}", names[0], names[1])).await?;
        }
    }
    Ok(1)
}

pub struct Difference {
    byte: u64,
    line: u64,
    /// Which of the two has ended there.
    ended: Option<usize>,
}

pub async fn first_difference(first: &Stream, second: &Stream) -> io::Result<Option<Difference>> {
    let (mut byte, mut line) = (1, 1);
    loop {
        let blocks = [read_block(first, CHUNK).await?, read_block(second, CHUNK).await?];
        let [a, b] = &blocks;
        let same = if a == b { a.len() } else { a.iter().zip(b).take_while(|(a, b)| a == b).count() };
        byte += same as u64;
        line += memchr::memchr_iter(b'\n', &a[..same]).count() as u64;
        if same < CHUNK {
            let ended = blocks.iter().position(|block| block.len() == same);
            return Ok((a != b).then_some(Difference { byte, line, ended }));
        }
    }
}
