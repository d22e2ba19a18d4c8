//! `seq` and `numfmt`.

use crate::format::Spec;
use crate::process::{Outcome, Process, Stop};
use crate::task;
use crate::tools::args::{Args, failed, lacks};

pub async fn seq(process: &mut Process) -> Outcome {
    // A negative number is an operand.
    let is_negative = |arg: &String| matches!(arg.as_bytes(), [b'-', b'0'..=b'9' | b'.', ..]);
    let is_value =
        |at: usize| at > 0 && matches!(&*process.args[at - 1], "-s" | "-f" | "--separator" | "--format");
    let start = (0..process.args.len()).find(|&at| is_negative(&process.args[at]) && !is_value(at));
    let numbers = process.args.split_off(start.unwrap_or(process.args.len()));
    let mut args = Args::parse(process, "+ s|separator= w|equal-width f|format=")?;
    args.operands.extend(numbers);
    let (first, step, last) = match &args.operands[..] {
        [last] => ("1", "1", last),
        [first, last] => (&**first, "1", last),
        [first, step, last] => (&**first, &**step, last),
        _ => return Err(failed("it takes from one to three operands")),
    };
    let width = if args.has("w") { first.len().max(last.len()) } else { 0 };
    let precision = decimals(first).max(decimals(step));
    let scale = precision.max(decimals(last));
    let (first, step, last) = (scaled(first, scale)?, scaled(step, scale)?, scaled(last, scale)?);
    if step == 0 {
        return Err(failed("invalid Zero increment value"));
    }
    // Sums of binary fractions can give `-0.0`.
    if scale > 0 && (args.has("w") || args.has("f") || first < 0 || last <= 0)
        || args.has("w") && args.has("f")
    {
        return Err(lacks("such a sequence"));
    }
    let (format, separator) =
        (args.value("f").map(Format::parse).transpose()?, args.value("s").unwrap_or("\n"));
    let mut number = first;
    while if step > 0 { number <= last } else { number >= last } {
        process.out.push(if number == first { "" } else { separator });
        let text = match &format {
            Some(format) => format.apply(number as f64),
            None if scale == 0 => format!("{number:0width$}").into(),
            None => format!("{:.precision$}", number as f64 / 10_f64.powi(scale as i32)).into(),
        };
        process.out.write(text).await?;
        number += step;
        if (number - first) / step % 0x10000 == 0 {
            task::pause().await;
        }
    }
    process.out.push(if number == first { "" } else { "\n" });
    Ok(0)
}

fn decimals(number: &str) -> usize {
    number.split_once('.').map_or(0, |(_, fraction)| fraction.len())
}

/// A number times ten to the power of `scale`, if a float holds that exactly.
fn scaled(number: &str, scale: usize) -> Result<i64, Stop> {
    if matches!(number, "" | "null") {
        return Err(failed(format_args!("invalid floating point argument: '{number}'")));
    }
    let digits = number.replacen('.', "", 1) + &"0".repeat(scale - decimals(number));
    let is_plain = |value: &i64| {
        digits.len() < 16 && !number.starts_with('+') && (*value < 0) == number.starts_with('-')
    };
    digits.parse().ok().filter(is_plain).ok_or_else(|| lacks(format_args!("the number `{number}`")))
}

struct Format<'a> {
    before: &'a str,
    spec: Spec,
    after: &'a [u8],
}

impl<'a> Format<'a> {
    fn parse(format: &'a str) -> Result<Self, Stop> {
        let (before, rest) = format.split_once('%').unwrap_or_default();
        let mut after = rest.as_bytes();
        match Spec::parse(&mut after, || 0) {
            Some(spec) if b"efg".contains(&spec.conversion) && !rest.contains(['%', '*']) => {
                Ok(Self { before, spec, after })
            }
            _ => Err(lacks(format_args!("the format `{format}`"))),
        }
    }

    fn apply(&self, number: f64) -> Vec<u8> {
        let mut text = self.before.as_bytes().to_vec();
        self.spec.float(number, &mut text);
        text.extend(self.after);
        text
    }
}

pub async fn numfmt(process: &mut Process) -> Outcome {
    let mut args = Args::parse(process, "to= suffix=")?;
    let (base, mark) = match args.value("to") {
        Some("si") => (1000, ""),
        Some("iec") => (1024, ""),
        Some("iec-i") => (1024, "i"),
        _ => return Err(lacks("such a conversion")),
    };
    if args.operands.is_empty() {
        let text = process.input("-")?.read_all().await?;
        if text.last().is_some_and(|&byte| byte != b'\n') {
            return Err(lacks("a line with no end"));
        }
        args.operands = String::from_utf8_lossy(&text).split_terminator('\n').map(String::from).collect();
    }
    for operand in &args.operands {
        let number = operand.parse().ok().filter(|&number| number < 1 << 50 && !operand.starts_with('+'));
        let number = number.ok_or_else(|| lacks(format_args!("the number `{operand}`")))?;
        process.out.push(abbreviate(number, base, mark));
        process.out.line(args.value("suffix").unwrap_or_default()).await?;
    }
    Ok(0)
}

/// Such as `1.5K`, rounded up.
fn abbreviate(number: u64, base: u64, mark: &str) -> String {
    let mut size = 1;
    for unit in "KMGTP".chars().take_while(|_| number >= base) {
        size *= base;
        match ((number * 10).div_ceil(size), number.div_ceil(size)) {
            (tenths @ ..100, _) => return format!("{}.{}{unit}{mark}", tenths / 10, tenths % 10),
            (_, whole) if whole < base => return format!("{whole}{unit}{mark}"),
            _ => {}
        }
    }
    number.to_string()
}
