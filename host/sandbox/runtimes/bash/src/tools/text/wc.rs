//! `wc`.

use std::fs;

use crate::io::Reader;
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, lacks};
use crate::tools::inputs::{Input, Inputs};

/// The options, in the order of their columns.
const COLUMNS: [&str; 5] = ["l", "w", "m", "c", "L"];

#[derive(Default)]
struct Counts {
    lines: u64,
    words: u64,
    characters: u64,
    bytes: u64,
    widest: u64,
}

pub async fn run(process: &mut Process) -> Outcome {
    let mut args = Args::parse(process, "l|lines w|words m|chars c|bytes L|max-line-length")?;
    if args.options.is_empty() {
        args.options = ["l", "w", "c"].map(|name| (name, String::new())).into();
    }
    let columns = COLUMNS.iter().filter(|name| args.has(name)).count();
    let width = if columns == 1 && args.operands.len() <= 1 { 1 } else { width(process, &args.operands) };
    let row = |counts: &Counts, name: Option<&str>| {
        let all =
            COLUMNS.iter().zip([counts.lines, counts.words, counts.characters, counts.bytes, counts.widest]);
        let cells = all.filter(|(name, _)| args.has(name)).map(|(_, count)| format!("{count:width$}"));
        cells.chain(name.map(String::from)).collect::<Vec<_>>().join(" ")
    };
    let (mut inputs, mut total) = (Inputs::new(&args.operands), Counts::default());
    while let Some(input) = inputs.next(process).await {
        if input.name.contains('\n') {
            return Err(lacks("a name with a newline"));
        }
        let counts = Counts::of(&input, &args, process.is_utf8()).await?;
        process.out.line(row(&counts, args.operands.first().and(Some(input.name)))).await?;
        total.add(&counts);
    }
    if args.operands.len() > 1 {
        process.out.line(row(&total, Some("total"))).await?;
    }
    Ok(inputs.code)
}

/// Enough for the sum of the files' sizes, and 7 if any has none.
fn width(process: &Process, operands: &[String]) -> usize {
    let (mut total, mut least) = (0, 1);
    for name in operands.iter().map(|name| &**name).chain(operands.is_empty().then_some("-")) {
        let Ok(stream) = process.input(name) else { continue };
        match stream.path().map(fs::metadata) {
            Some(Ok(metadata)) if metadata.is_file() => total += metadata.len(),
            _ => least = 7,
        }
    }
    total.to_string().len().max(least)
}

impl Counts {
    async fn of(input: &Input<'_>, args: &Args, is_utf8: bool) -> Result<Self, Stop> {
        let mut counts = Self::default();
        if let (Some(path), [("c", _)]) = (input.own_file(), &args.options[..]) {
            return Ok(Self { bytes: fs::metadata(path)?.len(), ..counts });
        }
        let (mut reader, reads_text) =
            (Reader::new(input.stream.clone()), args.last_of(&["w", "m", "L"]).is_some());
        while let Some(bytes) = if reads_text { reader.lines(b'\n').await? } else { reader.chunk().await? } {
            counts.bytes += bytes.len() as u64;
            counts.lines += memchr::memchr_iter(b'\n', bytes).count() as u64;
            if is_utf8 && args.has("L") && !bytes.is_ascii() {
                return Err(lacks("the width of text that is not ASCII"));
            } else if reads_text && is_utf8 {
                counts.read(bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars()));
            } else if reads_text {
                counts.read(bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '\0' }));
            }
        }
        Ok(counts)
    }

    /// Counts what is in some whole lines.
    fn read(&mut self, characters: impl Iterator<Item = char>) {
        let (mut is_in_word, mut column) = (false, 0);
        for character in characters {
            self.characters += 1;
            match character {
                '\n' | '\r' | '\x0c' => (is_in_word, column) = (false, 0),
                '\t' => (is_in_word, column) = (false, column + 8 - column % 8),
                '\x0b' => is_in_word = false,
                // What cannot be printed neither starts a word nor ends one.
                '\0'..' ' | '\x7f'..'\u{a0}' | '\u{2028}' | '\u{2029}' => {}
                _ => {
                    let is_space = character.is_whitespace() || character == '\u{2060}';
                    self.words += u64::from(!is_space && !is_in_word);
                    (is_in_word, column) = (!is_space, column + 1);
                }
            }
            self.widest = self.widest.max(column);
        }
    }

    fn add(&mut self, other: &Self) {
        self.lines += other.lines;
        self.words += other.words;
        self.characters += other.characters;
        self.bytes += other.bytes;
        self.widest = self.widest.max(other.widest);
    }
}
