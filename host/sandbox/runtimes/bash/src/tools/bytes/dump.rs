//! `od` and `xxd`.

use super::read_block;
use crate::io::{Reader, Stream, Writer};
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, lacks};
use crate::tools::inputs;

/// Reads an input in rows, up to a limit.
struct Rows {
    input: Stream,
    width: usize,
    limit: u64,
    offset: u64,
}

impl Rows {
    fn new(input: Stream, width: usize, limit: Option<usize>) -> Self {
        Self { input, width, limit: limit.map_or(u64::MAX, |limit| limit as u64), offset: 0 }
    }

    /// With its offset.
    async fn next(&mut self) -> Result<Option<(u64, Vec<u8>)>, Stop> {
        let row = read_block(&self.input, (self.limit - self.offset).min(self.width as u64) as usize).await?;
        let offset = self.offset;
        self.offset += row.len() as u64;
        Ok((!row.is_empty()).then_some((offset, row)))
    }
}

pub async fn od(process: &mut Process) -> Outcome {
    let args =
        Args::parse(process, "A|address-radix= t|format= N|read-bytes= v|output-duplicates b c d i o x")?;
    let types = args.options.iter().filter(|(name, _)| !"ANv".contains(name));
    let (letter, size) =
        match types.map(|(name, value)| format!("{name}{value}")).collect::<String>().as_bytes() {
            b"" | b"o" => (b'o', 2),
            b"b" => (b'o', 1),
            b"c" | b"tc" => (b'c', 1),
            b"d" => (b'u', 2),
            b"i" => (b'd', 4),
            b"x" => (b'x', 2),
            [b't', letter @ (b'd' | b'o' | b'u' | b'x')] => (*letter, 4),
            [b't', letter @ (b'd' | b'o' | b'u' | b'x'), size @ (b'1' | b'2' | b'4' | b'8')] => {
                (*letter, usize::from(size - b'0'))
            }
            _ => return Err(lacks("such types")),
        };
    let address: fn(u64) -> String = match args.value("A").unwrap_or("o") {
        "n" => |_| String::new(),
        "o" => |offset| format!("{offset:07o}"),
        "d" => |offset| format!("{offset:07}"),
        "x" => |offset| format!("{offset:06x}"),
        radix => return Err(lacks(format_args!("the radix `{radix}`"))),
    };
    let mut rows = Rows::new(inputs::required(process, args.only_input()?).await?, 16, args.number("N")?);
    let (mut previous, mut was_repeat) = (Vec::new(), false);
    while let Some((offset, row)) = rows.next().await? {
        let is_repeat = row == previous && !args.has("v");
        if !is_repeat {
            process.out.push(address(offset));
            row.chunks(size).for_each(|bytes| process.out.push(cell(bytes, letter, size)));
            process.out.line("").await?;
        } else if !was_repeat {
            process.out.line("*").await?;
        }
        (previous, was_repeat) = (row, is_repeat);
    }
    if args.value("A") != Some("n") {
        process.out.line(address(rows.offset)).await?;
    }
    Ok(0)
}

fn cell(bytes: &[u8], letter: u8, size: usize) -> String {
    let number = bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
    let spare = 64 - 8 * size;
    match (letter, b"\0\x07\x08\t\n\x0b\x0c\r".iter().position(|&byte| byte == bytes[0])) {
        (b'c', Some(at)) => format!("  \\{}", &"0abtnvfr"[at..=at]),
        (b'c', None) if matches!(bytes[0], b' '..=b'~') => format!("   {}", char::from(bytes[0])),
        (b'c' | b'o', _) => format!(" {number:00$o}", (8 * size).div_ceil(3)),
        (b'x', _) => format!(" {number:00$x}", 2 * size),
        (b'u', _) => format!(" {number:0$}", (u64::MAX >> spare).to_string().len()),
        _ => format!(" {:1$}", (number << spare) as i64 >> spare, (i64::MIN >> spare).to_string().len()),
    }
}

pub async fn xxd(process: &mut Process) -> Outcome {
    // Its options do not cluster, and only their first letter counts.
    for arg in process.args.iter_mut().filter(|arg| matches!(arg.as_str(), "-ps" | "-plain")) {
        arg.truncate(2);
    }
    if process.args.iter().any(|arg| matches!(arg.as_bytes(), [b'-', b'p' | b'r' | b'u', _, ..])) {
        return Err(lacks("clustered options"));
    }
    let args = Args::parse(process, "+ p r u c= l=")?;
    process.failure = 2;
    let input = inputs::required(process, args.only_input()?).await?;
    let (is_plain, is_upper) = (args.has("p"), args.has("u"));
    let width = args.positive("c")?.unwrap_or(if is_plain { 30 } else { 16 });
    match args.has("r") {
        true if is_plain => return undump(Reader::new(input), &mut process.out).await,
        false if is_plain || width <= 256 => {}
        _ => return Err(lacks("such a dump")),
    }
    let hex = |bytes: &[u8]| -> String {
        bytes
            .iter()
            .map(|byte| if is_upper { format!("{byte:02X}") } else { format!("{byte:02x}") })
            .collect()
    };
    let mut rows = Rows::new(input, width, args.number("l")?);
    while let Some((offset, row)) = rows.next().await? {
        if is_plain {
            process.out.line(hex(&row)).await?;
            continue;
        }
        let groups = row.chunks(2).map(hex).collect::<Vec<_>>().join(" ");
        let text: String =
            row.iter().map(|&byte| if matches!(byte, b' '..=b'~') { byte.into() } else { '.' }).collect();
        process.out.line(format!("{offset:08x}: {groups:0$} {text}", 2 * width + width.div_ceil(2))).await?;
    }
    Ok(0)
}

async fn undump(mut reader: Reader, out: &mut Writer) -> Outcome {
    while let Some(lines) = reader.lines(b'\n').await? {
        for pair in lines.split(u8::is_ascii_whitespace).flat_map(|word| word.chunks(2)) {
            let digit = |at: usize| char::from(*pair.get(at)?).to_digit(16);
            let (high, low) =
                digit(0).zip(digit(1)).ok_or_else(|| lacks("anything but pairs of hexadecimal digits"))?;
            out.write([(high << 4 | low) as u8]).await?;
        }
    }
    Ok(0)
}
