//! `comm`.

use std::cmp::Ordering;
use std::io;

use crate::io::Reader;
use crate::process::{Outcome, Process};
use crate::tools::args::{Args, failed};
use crate::tools::inputs::{self, chomp};

pub async fn run(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "1 2 3 nocheck-order")?;
    let [left, right] = &args.operands[..] else { return Err(failed("it takes two operands")) };
    let mut left = Side::new(Reader::new(inputs::required(process, left).await?)).await?;
    let mut right = Side::new(Reader::new(inputs::required(process, right).await?)).await?;
    let is_shown = ["1", "2", "3"].map(|name| !args.has(name));
    let (mut has_unpaired, mut has_disorder) = (false, false);
    loop {
        let (column, line) = match (&left.line, &right.line) {
            (None, None) => break,
            (Some(line), None) => (0, line),
            (None, Some(line)) => (1, line),
            (Some(a), Some(b)) => match a.cmp(b) {
                Ordering::Less => (0, a),
                Ordering::Greater => (1, b),
                Ordering::Equal => (2, a),
            },
        };
        if is_shown[column] {
            process.out.push("\t".repeat(is_shown[..column].iter().filter(|&&is_shown| is_shown).count()));
            process.out.line(line).await?;
        }
        has_unpaired |= column != 2;
        for (side, other_column) in [(&mut left, 1), (&mut right, 0)] {
            if column != other_column {
                side.advance().await?;
                has_disorder |= has_unpaired && side.has_fallen;
            }
        }
    }
    if has_disorder && !args.has("nocheck-order") {
        Err(failed("input is not in sorted order"))
    } else {
        Ok(0)
    }
}

struct Side {
    reader: Reader,
    line: Option<Vec<u8>>,
    /// Whether the last two lines were out of order.
    has_fallen: bool,
}

impl Side {
    async fn new(reader: Reader) -> io::Result<Self> {
        let mut side = Self { reader, line: None, has_fallen: false };
        side.advance().await?;
        Ok(side)
    }

    async fn advance(&mut self) -> io::Result<()> {
        let next = self.reader.line(b'\n').await?.map(|line| chomp(line, b'\n').to_vec());
        if next.is_some() {
            self.has_fallen = next < self.line;
        }
        self.line = next;
        Ok(())
    }
}
