//! `uniq`.

use crate::io::Reader;
use crate::process::{Outcome, Process};
use crate::tools::args::Args;
use crate::tools::inputs::{self, chomp};

pub async fn run(process: &mut Process) -> Outcome {
    let known = "c|count d|repeated u|unique i|ignore-case f|skip-fields= s|skip-chars= w|check-chars= z|zero-terminated";
    let args = Args::parse(process, known)?;
    let key = Key {
        fields: args.number("f")?.unwrap_or(0),
        skipped: args.number("s")?.unwrap_or(0),
        length: args.number("w")?.unwrap_or(usize::MAX),
    };
    let [counts, hides_single, hides_repeated, ignores_case] =
        ["c", "d", "u", "i"].map(|name| args.has(name));
    let is_same = |a: &[u8], b: &[u8]| if ignores_case { a.eq_ignore_ascii_case(b) } else { a == b };
    let mut reader = Reader::new(inputs::required(process, args.only_input()?).await?);
    let (mut first, mut count, end) = (Vec::new(), 0_u64, args.delimiter());
    let mut wanted = 0..0;
    loop {
        let line = reader.line(end).await?.map(|line| chomp(line, end));
        if count > 0 && line.is_some_and(|line| is_same(&line[key.of(line)], &first[wanted.clone()])) {
            count += 1;
            continue;
        }
        if count == 1 && !hides_single || count > 1 && !hides_repeated {
            if counts {
                process.out.push(format!("{count:7} "));
            }
            process.out.push(&first);
            process.out.write([end]).await?;
        }
        let Some(line) = line else { return Ok(0) };
        line.clone_into(&mut first);
        (count, wanted) = (1, key.of(line));
    }
}

struct Key {
    fields: usize,
    skipped: usize,
    length: usize,
}

impl Key {
    fn of(&self, line: &[u8]) -> std::ops::Range<usize> {
        let mut at = 0;
        for _ in 0..self.fields.min(line.len()) {
            for is_blank in [true, false] {
                at += line[at..].iter().take_while(|byte| b" \t\n".contains(byte) == is_blank).count();
            }
        }
        let start = at.saturating_add(self.skipped).min(line.len());
        start..start.saturating_add(self.length).min(line.len())
    }
}
