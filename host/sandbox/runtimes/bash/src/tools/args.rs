//! A command line, read as GNU's `getopt_long` would.

use lexopt::prelude::*;

use crate::process::{Process, Stop};

pub struct Args {
    /// Each by the first of its names, and with its value or an empty one.
    pub options: Vec<(&'static str, String)>,
    pub operands: Vec<String>,
}

impl Args {
    /// `known` has a word for each option: its names, with `|` between them, and then `=` if it
    /// takes a value or `?` if it may. A word `!xy` has letters that GNU's utility refuses, as when
    /// a portable script tries BSD's first. The word `+` ends the options at the first operand.
    pub fn parse(process: &Process, known: &'static str) -> Result<Self, Stop> {
        let (mut parser, known) = (process.options(), known.split_whitespace());
        let mut args = Self { options: Vec::new(), operands: Vec::new() };
        while let Some(arg) = parser.next()? {
            let name = match arg {
                Value(operand) => {
                    args.operands.push(operand.string()?);
                    if known.clone().any(|word| word == "+") {
                        args.operands.extend(parser.raw_args()?.map(|arg| arg.to_string_lossy().into()));
                    }
                    continue;
                }
                Short(letter) if known.clone().any(|word| word.starts_with('!') && word.contains(letter)) => {
                    return Err(failed(format_args!("invalid option -- '{letter}'")));
                }
                Short(letter) => letter.to_string(),
                Long(name) => name.to_owned(),
            };
            let names = |word: &'static str| word.trim_end_matches(['=', '?']).split('|');
            let Some(word) = known.clone().find(|word| names(word).any(|known| known == name)) else {
                return Err(arg.unexpected().into());
            };
            let value = match word.chars().last() {
                Some('=') => parser.value()?,
                Some('?') => parser.optional_value().unwrap_or_default(),
                _ => Default::default(),
            };
            args.options.push((names(word).next().unwrap_or(word), value.string()?));
        }
        Ok(args)
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.options.iter().filter(move |(known, _)| *known == name).map(|(_, value)| &**value)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next_back()
    }

    /// The last that is given, of options that override each other.
    pub fn last_of(&self, names: &[&str]) -> Option<&'static str> {
        self.options.iter().map(|(name, _)| *name).rfind(|name| names.contains(name))
    }

    /// The value of an option, if that is a plain number.
    pub fn number(&self, name: &str) -> Result<Option<usize>, Stop> {
        let parse = |text: &str| match text.parse() {
            Ok(number) if text == "0" || !text.starts_with('0') => Ok(number),
            _ => Err(lacks(format_args!("`-{name} {text}`"))),
        };
        self.value(name).map(parse).transpose()
    }

    /// The value of an option, if that is a number above zero.
    pub fn positive(&self, name: &str) -> Result<Option<usize>, Stop> {
        match self.number(name)? {
            Some(0) => Err(lacks(format_args!("`-{name} 0`"))),
            number => Ok(number),
        }
    }

    /// What ends a line, going by `-z`.
    pub fn delimiter(&self) -> u8 {
        if self.has("z") { 0 } else { b'\n' }
    }

    /// The operands, of which there must be some.
    pub fn required(&self) -> Result<&[String], Stop> {
        if self.operands.is_empty() { Err(failed("missing operand")) } else { Ok(&self.operands) }
    }

    /// The one file to read, which is standard input by default.
    pub fn only_input(&self) -> Result<&str, Stop> {
        match &self.operands[..] {
            [] => Ok("-"),
            [name] => Ok(name),
            _ => Err(lacks("more than one operand")),
        }
    }
}

pub fn failed(message: impl ToString) -> Stop {
    Stop::Failed(message.to_string())
}

pub fn lacks(what: impl ToString) -> Stop {
    Stop::Lacks(what.to_string())
}

/// A count such as `20` or `4K`.
pub fn size(text: &str) -> Result<u64, Stop> {
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let unit = match suffix {
        "" | "null" if suffix == text => return Err(failed(format_args!("invalid number: '{text}'"))),
        "" => Some(1),
        "b" => Some(512),
        "kB" | "KB" => Some(1000),
        "MB" => Some(1_000_000),
        "k" | "K" | "KiB" => Some(1 << 10),
        "M" | "MiB" => Some(1 << 20),
        "G" | "GiB" => Some(1 << 30),
        _ => None,
    };
    let count = text[..text.len() - suffix.len()].parse::<u64>().ok();
    count
        .zip(unit)
        .and_then(|(count, unit)| count.checked_mul(unit))
        .ok_or_else(|| lacks(format!("the count `{text}`")))
}

/// The byte that a C escape such as `\t` or `\033` stands for. `rest` is what follows its backslash.
pub fn escape(rest: &mut &[u8]) -> Option<u8> {
    let digits = rest.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
    let byte = match digits {
        0 => {
            b"\x07\x08\x0c\n\r\t\x0b\\"
                [b"abfnrtv\\".iter().position(|letter| Some(letter) == rest.first())?]
        }
        _ => u8::from_str_radix(str::from_utf8(&rest[..digits]).ok()?, 8).ok()?,
    };
    *rest = &rest[digits.max(1)..];
    Some(byte)
}
