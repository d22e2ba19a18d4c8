//! `expr`.

use std::cmp::Ordering;

use bstr::ByteSlice;

use crate::process::{Outcome, Process, Stop};
use crate::regex::{self, Regex, Syntax};
use crate::tools::args;
use crate::{locale, nesting};

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 6] =
    [&["|"], &["&"], &["<", "<=", "=", "==", "!=", ">=", ">"], &["+", "-"], &["*", "/", "%"], &[":"]];

type Value = Result<Vec<u8>, Stop>;

struct Evaluator<'a> {
    rest: &'a [String],
    utf8: bool,
}

pub async fn run(process: &mut Process) -> Outcome {
    process.failure = 2;
    let rest = match &process.args[..] {
        [only] if only == "--help" || only == "--version" => return Err(Stop::Lacks(only.clone())),
        [first, rest @ ..] if first == "--" => rest,
        all => all,
    };
    let mut evaluator = Evaluator { rest, utf8: process.is_utf8() };
    let value = evaluator.level(0, true)?;
    if let Some(extra) = evaluator.rest.first() {
        return Err(Stop::Failed(format!("syntax error: unexpected argument ‘{extra}’")));
    }
    process.out.line(&value).await?;
    Ok(is_null(&value).into())
}

fn digits(value: &[u8]) -> Option<&[u8]> {
    Some(value.strip_prefix(b"-").unwrap_or(value))
        .filter(|rest| !rest.is_empty() && rest.iter().all(u8::is_ascii_digit))
}

fn is_null(value: &[u8]) -> bool {
    value.is_empty() || digits(value).is_some_and(|digits| digits.iter().all(|&digit| digit == b'0'))
}

fn too_large() -> Stop {
    Stop::Lacks("so large a number".into())
}

fn integer(value: &[u8]) -> Result<Option<i128>, Stop> {
    digits(value).map(|_| value.to_str_lossy().parse().map_err(|_| too_large())).transpose()
}

fn shown(number: impl ToString) -> Value {
    Ok(number.to_string().into())
}

impl Evaluator<'_> {
    /// What `|` and `&` have no need of is read, but is not `live`.
    fn level(&mut self, level: usize, live: bool) -> Value {
        let Some(operators) = LEVELS.get(level) else { return self.operand(live) };
        let mut left = self.level(level + 1, live)?;
        while let [operator, rest @ ..] = self.rest
            && operators.contains(&&**operator)
        {
            self.rest = rest;
            let is_decided = operator == if is_null(&left) { "&" } else { "|" };
            let right = self.level(level + 1, live && !is_decided)?;
            if live {
                left = self.apply(left, operator, right)?;
            }
        }
        Ok(left)
    }

    fn apply(&self, left: Vec<u8>, operator: &str, right: Vec<u8>) -> Value {
        let test = match operator {
            "|" => {
                return [left, right].into_iter().find(|value| !is_null(value)).map_or_else(|| shown(0), Ok);
            }
            "&" => return if is_null(&left) || is_null(&right) { shown(0) } else { Ok(left) },
            ":" => return self.matched(&left, &right),
            "<" => Ordering::is_lt,
            "<=" => Ordering::is_le,
            "=" | "==" => Ordering::is_eq,
            "!=" => Ordering::is_ne,
            ">=" => Ordering::is_ge,
            ">" => Ordering::is_gt,
            _ => return arithmetic(&left, operator, &right),
        };
        let numbers = integer(&left)?.zip(integer(&right)?);
        shown(u8::from(test(numbers.map_or_else(|| left.cmp(&right), |(left, right)| left.cmp(&right)))))
    }

    fn operand(&mut self, live: bool) -> Value {
        let _level = nesting::deeper().map_err(args::lacks)?;
        let utf8 = self.utf8;
        match self.word()? {
            "+" => Ok(self.word()?.into()),
            "(" => {
                let value = self.level(0, live)?;
                if self.word()? == ")" {
                    Ok(value)
                } else {
                    Err(Stop::Failed("syntax error: expecting ')'".into()))
                }
            }
            ")" => Err(Stop::Failed("syntax error: unexpected ')'".into())),
            "length" => shown(locale::characters(&self.operand(live)?, utf8).count()),
            "match" => {
                let (text, pattern) = (self.operand(live)?, self.operand(live)?);
                if live { self.matched(&text, &pattern) } else { Ok(text) }
            }
            "index" => {
                let (text, wanted) = (self.operand(live)?, self.operand(live)?);
                let is_wanted = |character| locale::characters(&wanted, utf8).any(|other| other == character);
                shown(locale::characters(&text, utf8).position(is_wanted).map_or(0, |index| index + 1))
            }
            "substr" => {
                let text = self.operand(live)?;
                let (start, count) = (integer(&self.operand(live)?)?, integer(&self.operand(live)?)?);
                let (Some(start @ 1..), Some(count @ 1..)) = (start, count) else { return Ok(Vec::new()) };
                let [skipped, count] =
                    [start - 1, count].map(|number| number.try_into().unwrap_or(usize::MAX));
                Ok(bstr::concat(locale::characters(&text, utf8).skip(skipped).take(count)))
            }
            word => Ok(word.into()),
        }
    }

    fn word(&mut self) -> Result<&str, Stop> {
        self.rest
            .split_off_first()
            .map(String::as_str)
            .ok_or_else(|| Stop::Failed("syntax error: missing argument".into()))
    }

    fn matched(&self, text: &[u8], pattern: &[u8]) -> Value {
        let regex = Regex::new(
            pattern,
            regex::Options { syntax: Syntax::Expr, ignore_case: false, utf8: self.utf8 },
        )?;
        let group = regex.groups().min(1);
        let found = &text[regex.captures(text)?.and_then(|groups| groups[group].clone()).unwrap_or_default()];
        if group == 0 { shown(locale::characters(found, self.utf8).count()) } else { Ok(found.into()) }
    }
}

fn arithmetic(left: &[u8], operator: &str, right: &[u8]) -> Value {
    let Some((left, right)) = integer(left)?.zip(integer(right)?) else {
        return Err(Stop::Failed("non-integer argument".into()));
    };
    let result = match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        _ if right == 0 => return Err(Stop::Failed("division by zero".into())),
        "/" => left.checked_div(right),
        _ => left.checked_rem(right),
    };
    shown(result.ok_or_else(too_large)?)
}
