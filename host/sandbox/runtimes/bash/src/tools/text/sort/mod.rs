//! `sort`.

mod key;
mod order;

use std::cmp::Ordering;

use self::key::Key;
use crate::io::{Access, Writer};
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, failed, lacks};
use crate::tools::inputs::{self, chomp};

const OPTIONS: &str = "b|ignore-leading-blanks d|dictionary-order f|ignore-case h|human-numeric-sort n|numeric-sort \
    g|general-numeric-sort r|reverse V|version-sort k|key= t|field-separator= u|unique s|stable o|output= c|check C \
    z|zero-terminated";

pub async fn run(process: &mut Process) -> Outcome {
    process.failure = 2;
    let mut args = Args::parse(process, OPTIONS)?;
    let (order, end, is_unique) = (Order::new(&args)?, args.delimiter(), args.has("u"));
    if args.operands.is_empty() {
        args.operands.push("-".into());
    }
    let mut texts = Vec::new();
    for name in &args.operands {
        texts.push(inputs::required(process, name).await?.read_all().await?);
    }
    let lines = texts.iter().flat_map(|text| text.split_inclusive(|&byte| byte == end));
    let mut lines: Vec<_> = lines.map(|line| chomp(line, end)).collect();
    if !lines.iter().all(|line| order.keys.iter().all(|key| key.is_known(line))) {
        return Err(lacks("`-g` with such numbers"));
    }
    if args.has("c") || args.has("C") {
        let name = args.only_input()?;
        let worst = if is_unique { Ordering::Less } else { Ordering::Equal };
        let disorder = lines.windows(2).position(|pair| order.compare(pair[0], pair[1]) > worst);
        if let Some(at) = disorder.filter(|_| args.has("c")) {
            process.warn(format_args!("{name}:{}: disorder: {}", at + 2, lines[at + 1].escape_ascii())).await;
        }
        return Ok(disorder.is_some().into());
    }
    lines.sort_by(|a, b| order.compare(a, b));
    if is_unique {
        lines.dedup_by(|a, b| order.compare(a, b).is_eq());
    }
    if let Some(name) = args.value("o") {
        process.out = Writer::new(Some(process.open(name, Access::Write)?));
    }
    for line in lines {
        process.out.push(line);
        process.out.write([end]).await?;
    }
    Ok(0)
}

struct Order {
    keys: Vec<Key>,
}

impl Order {
    fn new(args: &Args) -> Result<Self, Stop> {
        let separator = match args.value("t").map(str::as_bytes) {
            None => None,
            Some([byte]) => Some(*byte),
            Some(b"\\0") => Some(0),
            Some(_) => return Err(failed("the separator must be one character")),
        };
        let letters: String =
            args.options.iter().map(|(name, _)| *name).filter(|name| key::LETTERS.contains(name)).collect();
        let mut keys = args
            .values("k")
            .map(|key| Key::parse(key, &letters, separator))
            .collect::<Result<Vec<_>, _>>()?;
        if keys.is_empty() {
            keys.push(Key::parse("1", &letters, separator)?);
        }
        if !args.has("u") && !args.has("s") {
            keys.push(Key::parse("1", if args.has("r") { "r" } else { "" }, None)?);
        }
        Ok(Self { keys })
    }

    fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        self.keys.iter().map(|key| key.compare(a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}
