//! `base64`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::read_block;
use crate::io::{CHUNK, Reader, Stream, Writer};
use crate::process::{Outcome, Process};
use crate::tools::args::{Args, failed};
use crate::tools::inputs;

pub async fn run(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "d|decode w|wrap= i|ignore-garbage !Dbo")?;
    let input = inputs::required(process, args.only_input()?).await?;
    if args.has("d") {
        return decode(Reader::new(input), args.has("i"), &mut process.out).await;
    }
    encode(input, args.number("w")?.unwrap_or(76), &mut process.out).await
}

async fn encode(input: Stream, width: usize, out: &mut Writer) -> Outcome {
    // Three bytes for each column make four whole lines.
    let size = 3 * if width == 0 { CHUNK } else { width * CHUNK.div_ceil(width) };
    while input.has_more().await? {
        let text = STANDARD.encode(read_block(&input, size).await?);
        match width {
            0 => out.push(text),
            _ => text.as_bytes().chunks(width).for_each(|line| out.push([line, b"\n"].concat())),
        }
        out.flush().await?;
    }
    Ok(0)
}

/// As GNU's does, it prints each byte that comes before a fault, and goes on after padding.
async fn decode(mut reader: Reader, ignores_garbage: bool, out: &mut Writer) -> Outcome {
    let (mut place, mut bits, mut is_padded) = (0, 0_u16, false);
    while let Some(chunk) = reader.chunk().await? {
        for &letter in chunk {
            match digit(letter) {
                Some(digit) if !is_padded => {
                    bits = bits << 6 | u16::from(digit);
                    if place > 0 {
                        out.push([(bits >> (6 - 2 * place)) as u8]);
                    }
                }
                None if letter == b'=' && place >= 2 => is_padded = place == 2,
                None if letter == b'\n' || ignores_garbage && letter != b'=' => continue,
                _ => return Err(failed("invalid input")),
            }
            place = (place + 1) % 4;
        }
        out.flush().await?;
    }
    if place == 0 { Ok(0) } else { Err(failed("invalid input")) }
}

fn digit(letter: u8) -> Option<u8> {
    Some(match letter {
        b'A'..=b'Z' => letter - b'A',
        b'a'..=b'z' => letter - b'a' + 26,
        b'0'..=b'9' => letter - b'0' + 52,
        b'+' => 62,
        b'/' => 63,
        _ => return None,
    })
}
