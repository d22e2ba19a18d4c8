//! The functions that awk comes with.

use std::ops::RangeInclusive;
use std::time::{SystemTime, UNIX_EPOCH};

use bstr::ByteSlice;

use super::lacks;
use super::machine::{Machine, number};
use super::value::{Key, Value};
use super::variables::{FS, as_array};
use crate::process::Stop;
use crate::{locale, time};

/// Those that neither wait nor assign.
#[derive(Clone, Copy)]
pub enum Builtin {
    Math(fn(f64) -> f64),
    Atan2,
    Case { upper: bool },
    Gensub,
    Index,
    Length,
    Match,
    Rand,
    Split,
    Sprintf,
    Srand,
    Strftime,
    Substr,
    Systime,
}

/// How many arguments a function takes, if it is one of awk's.
pub fn arity(name: &str) -> Option<RangeInclusive<usize>> {
    Some(match name {
        "rand" | "systime" => 0..=0,
        "fflush" | "length" | "srand" => 0..=1,
        "close" | "cos" | "exp" | "int" | "log" | "sin" | "sqrt" | "system" | "tolower" | "toupper" => 1..=1,
        "sprintf" => 1..=usize::MAX,
        "strftime" => 1..=3,
        "atan2" | "index" => 2..=2,
        "gsub" | "match" | "split" | "sub" | "substr" => 2..=3,
        "gensub" => 3..=4,
        _ => return None,
    })
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "atan2" => Self::Atan2,
            "cos" => Self::Math(f64::cos),
            "exp" => Self::Math(f64::exp),
            "gensub" => Self::Gensub,
            "index" => Self::Index,
            "int" => Self::Math(f64::trunc),
            "length" => Self::Length,
            "log" => Self::Math(f64::ln),
            "match" => Self::Match,
            "rand" => Self::Rand,
            "sin" => Self::Math(f64::sin),
            "split" => Self::Split,
            "sprintf" => Self::Sprintf,
            "sqrt" => Self::Math(f64::sqrt),
            "srand" => Self::Srand,
            "strftime" => Self::Strftime,
            "substr" => Self::Substr,
            "systime" => Self::Systime,
            "tolower" | "toupper" => Self::Case { upper: name == "toupper" },
            _ => return None,
        })
    }
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as f64
}

impl Machine<'_> {
    pub fn builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Result<Value, Stop> {
        let format = self.conversion_format;
        let text = |index: usize| arguments[index].clone().into_text(&format);
        Ok(match builtin {
            Builtin::Math(function) => number(function(arguments[0].number()))?,
            Builtin::Atan2 => number(arguments[0].number().atan2(arguments[1].number()))?,
            Builtin::Case { upper } => Value::text(locale::text_in_case(&text(0), upper, self.utf8)),
            Builtin::Gensub => self.gensub(arguments)?,
            Builtin::Index => {
                let whole = text(0);
                whole.find(&*text(1)).map_or(0, |at| self.count_characters(&whole[..at]) + 1).into()
            }
            Builtin::Length => match &arguments[0] {
                Value::Array(array) => array.borrow().len().into(),
                _ => self.ruler.measure(text(0), self.utf8).into(),
            },
            Builtin::Match => self.locate(arguments)?,
            Builtin::Split => {
                let splitter = self.splitter(arguments.get(2).unwrap_or(&self.globals[FS]).clone(), false)?;
                let (array, mut parts) = (as_array(arguments[1].clone())?, Vec::new());
                splitter.split(&text(0), |part| parts.push(Value::input(part)))?;
                let count = parts.len();
                array.replace((1..).map(Key::Whole).zip(parts).collect());
                count.into()
            }
            Builtin::Sprintf => Value::text(self.format(arguments)?),
            Builtin::Substr => {
                let skipped = (arguments[1].number() as usize).saturating_sub(1);
                let count = arguments.get(2).map_or(usize::MAX, |count| count.number() as usize);
                Value::text(self.ruler.cut(text(0), skipped, count, self.utf8))
            }
            // Each awk has its own sequence for a seed, and only the clock's is one that no script can count on.
            Builtin::Rand if self.seed.is_some() => {
                Value::Number((crate::random() >> 11) as f64 / 2f64.powi(53))
            }
            Builtin::Srand if arguments.is_empty() => Value::Number(self.seed.replace(now()).unwrap_or(1.0)),
            Builtin::Rand | Builtin::Srand => return lacks("random numbers from a known seed"),
            Builtin::Systime => Value::Number(now()),
            Builtin::Strftime => {
                let seconds = arguments.get(1).map_or_else(now, Value::number) as i64;
                let is_universal = arguments.get(2).is_some_and(Value::is_true);
                let zone = if is_universal { Some("GMT0") } else { self.process.variable("TZ") };
                Value::text(time::format(&text(0).to_str_lossy(), seconds, 0, zone)?)
            }
        })
    }
}
