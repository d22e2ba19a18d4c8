//! `column -t`.

use crate::process::{Outcome, Process};
use crate::tools::args::{Args, lacks};
use crate::tools::inputs;

pub async fn run(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "t|table s|separator= o|output-separator=")?;
    if !args.has("t") || args.operands.iter().any(|name| name == "-") {
        return Err(lacks("anything but a table"));
    }
    let text = inputs::required(process, args.only_input()?).await?.read_all().await?;
    let text = String::from_utf8_lossy(&text);
    let mut rows: Vec<Vec<&str>> = Vec::new();
    for line in text.split('\n').filter(|line| !line.trim_ascii().is_empty()) {
        rows.push(match args.value("s") {
            Some(separators) => line.split(|c| separators.contains(c)).collect(),
            None => line.split([' ', '\t']).filter(|cell| !cell.is_empty()).collect(),
        });
    }
    let is_utf8 = process.is_utf8();
    let is_narrow = |c| matches!(c, ' '..='~') || is_utf8 && matches!(c, 'À'..='ɏ');
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        if !cell.chars().all(is_narrow) || cell.contains("\\x") {
            return Err(lacks("the width of such text"));
        }
        widths[column] = cell.chars().count().max(widths[column]);
    }
    for row in rows {
        for (column, width) in widths.iter().enumerate() {
            let cell = row.get(column).unwrap_or(&"");
            process.out.push(cell);
            if column + 1 < widths.len() {
                process.out.push(" ".repeat(width - cell.chars().count()) + args.value("o").unwrap_or("  "));
            }
        }
        process.out.line("").await?;
    }
    Ok(0)
}
