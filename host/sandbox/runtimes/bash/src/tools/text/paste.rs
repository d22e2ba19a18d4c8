//! `paste`.

use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, failed};
use crate::tools::inputs::{self, Inputs, chomp};

pub async fn run(process: &mut Process) -> Outcome {
    let mut args = Args::parse(process, "s|serial d|delimiters= z|zero-terminated")?;
    if args.operands.is_empty() {
        args.operands.push("-".into());
    }
    let joints = parse_joints(args.value("d").unwrap_or("\t"))?;
    if args.has("s") {
        in_turn(process, &args, &joints).await
    } else {
        side_by_side(process, &args, &joints).await
    }
}

/// Each is a byte, or nothing.
fn parse_joints(list: &str) -> Result<Vec<Option<u8>>, Stop> {
    let (mut joints, mut bytes) = (Vec::new(), list.bytes());
    while let Some(byte) = bytes.next() {
        joints.push(match (byte == b'\\').then(|| bytes.next()) {
            None => Some(byte),
            Some(None) => return Err(failed("delimiter list ends with an unescaped backslash")),
            Some(Some(b'0')) => None,
            Some(Some(letter)) => Some(
                b"bfnrtv"
                    .iter()
                    .position(|&known| known == letter)
                    .map_or(letter, |at| b"\x08\x0c\n\r\t\x0b"[at]),
            ),
        });
    }
    joints.resize(joints.len().max(1), None);
    Ok(joints)
}

async fn in_turn(process: &mut Process, args: &Args, joints: &[Option<u8>]) -> Outcome {
    let (mut inputs, end) = (Inputs::new(&args.operands), args.delimiter());
    while let Some(mut reader) = inputs.next_reader(process).await {
        for joint in [None].iter().chain(joints.iter().cycle()) {
            let Some(line) = reader.line(end).await? else { break };
            process.out.push(joint.as_slice());
            process.out.write(chomp(line, end)).await?;
        }
        process.out.write([end]).await?;
    }
    Ok(inputs.code)
}

async fn side_by_side(process: &mut Process, args: &Args, joints: &[Option<u8>]) -> Outcome {
    // These have no buffers of their own, since several may be standard input.
    let (mut streams, end) = (Vec::new(), args.delimiter());
    for name in &args.operands {
        streams.push(inputs::required(process, name).await?);
    }
    loop {
        let (mut row, mut has_any) = (Vec::new(), false);
        for (stream, joint) in streams.iter().zip([None].iter().chain(joints.iter().cycle())) {
            row.extend(joint);
            has_any |= stream.has_more().await?;
            if stream.read_until(end, &mut row).await? {
                row.pop();
            }
        }
        if !has_any {
            return Ok(0);
        }
        row.push(end);
        process.out.write(row).await?;
    }
}
