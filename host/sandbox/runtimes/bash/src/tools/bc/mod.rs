//! `bc`, as a calculator: expressions and variables, in base ten.

mod decimal;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use bstr::ByteSlice;

use self::decimal::Decimal;
use crate::io::Reader;
use crate::nesting;
use crate::process::{Outcome, Process, Stop};

/// From the loosest to the tightest. Within a level, the longer come first.
const LEVELS: [&[&str]; 5] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"]];
/// The level of what an assignment takes.
const SUM: usize = 3;
const KEYWORDS: &str = "auto break continue define else for halt history ibase if last length limits obase print quit \
    random read return sqrt void warranty while";
/// A longer number goes on after a backslash.
const WIDTH: usize = 68;

struct Calculator<'a> {
    rest: &'a str,
    variables: &'a mut BTreeMap<String, Decimal>,
}

pub async fn run(process: &mut Process) -> Outcome {
    let mut variables = BTreeMap::new();
    for arg in &process.args {
        match &**arg {
            "-l" | "-lq" | "-ql" | "--mathlib" => _ = variables.insert("scale".into(), Decimal::from(20)),
            "-q" | "--quiet" => {}
            _ => return Err(Stop::Lacks(format!("the argument {arg}"))),
        }
    }
    if let Some(name) =
        ["BC_LINE_LENGTH", "BC_ENV_ARGS"].into_iter().find(|name| process.variable(name).is_some())
    {
        return Err(Stop::Lacks(name.into()));
    }
    let mut reader = Reader::new(process.input("-")?);
    while let Some(line) = reader.line(b'\n').await? {
        let line =
            line.strip_suffix(b"\n").ok_or_else(|| Stop::Lacks("a line with no end".into()))?.to_str_lossy();
        for statement in
            line.split(';').map(|text| text.trim_matches([' ', '\t'])).filter(|text| !text.is_empty())
        {
            let result = Calculator { rest: statement, variables: &mut variables }.statement();
            let shown = result.ok_or_else(|| Stop::Lacks(format!("the statement `{statement}`")))?;
            process.out.write(shown).await?;
        }
    }
    Ok(0)
}

fn truth(holds: bool) -> Decimal {
    u32::from(holds).into()
}

/// Each step gives `None` for what is no plain arithmetic, or fails.
impl<'a> Calculator<'a> {
    /// Returns what it prints.
    fn statement(&mut self) -> Option<Vec<u8>> {
        if self.rest.contains("--") || self.rest.contains("++") {
            return None;
        }
        let start = self.rest;
        if let Some(name) = self.name()
            && self.eat("=")
            && !self.rest.starts_with('=')
        {
            let value = self.level(SUM)?;
            self.variables.insert(name.into(), value);
            return (self.rest.is_empty() && self.scale().is_some()).then(Vec::new);
        }
        self.rest = start;
        let shown = self.level(0)?.to_string();
        self.rest
            .is_empty()
            .then(|| [bstr::join("\\\n", shown.as_bytes().chunks(WIDTH)), b"\n".into()].concat())
    }

    fn eat(&mut self, mark: &str) -> bool {
        let rest = self.rest.trim_start_matches([' ', '\t']).strip_prefix(mark);
        rest.map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        self.eat("");
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn name(&mut self) -> Option<&'a str> {
        let name = self.take(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        let is_name =
            name.starts_with(char::is_lowercase) && !KEYWORDS.split(' ').any(|keyword| keyword == name);
        is_name.then_some(name)
    }

    fn scale(&self) -> Option<u32> {
        self.variables.get("scale").map_or(Some(0), |scale| scale.small()?.try_into().ok())
    }

    fn level(&mut self, level: usize) -> Option<Decimal> {
        let Some(operators) = LEVELS.get(level) else { return self.power() };
        let mut left = self.level(level + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            let (right, scale) = (self.level(level + 1)?, self.scale()?);
            let compared = |test: fn(Ordering) -> bool| truth(test(left.compare(&right)));
            left = match operator {
                "||" => truth(!left.is_zero() || !right.is_zero()),
                // A zero comes through with its scale.
                "&&" => [left, right].into_iter().find(Decimal::is_zero).unwrap_or_else(|| truth(true)),
                "<=" => compared(Ordering::is_le),
                ">=" => compared(Ordering::is_ge),
                "==" => compared(Ordering::is_eq),
                "!=" => compared(Ordering::is_ne),
                "<" => compared(Ordering::is_lt),
                ">" => compared(Ordering::is_gt),
                "+" => left.add(&right),
                "-" => left.add(&right.negated()),
                "*" => left.multiply(&right, scale),
                "/" => left.divide(&right, scale)?,
                _ => left.remainder(&right, scale)?,
            }
            .bounded()?;
        }
        Some(left)
    }

    fn power(&mut self) -> Option<Decimal> {
        let _level = nesting::deeper().ok()?;
        let base = self.operand()?;
        if self.eat("^") { base.raise(self.power()?.small()?, self.scale()?) } else { Some(base) }
    }

    fn operand(&mut self) -> Option<Decimal> {
        let _level = nesting::deeper().ok()?;
        if self.eat("-") {
            return Some(self.operand()?.negated());
        }
        if self.eat("(") {
            return self.level(0).filter(|_| self.eat(")"));
        }
        match self.take(|c| c.is_ascii_digit() || c == '.') {
            "" => self.name().map(|name| self.variables.get(name).cloned().unwrap_or_default()),
            number => Decimal::parse(number),
        }
    }
}
