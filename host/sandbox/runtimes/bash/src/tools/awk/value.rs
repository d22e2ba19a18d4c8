//! Values, which are numbers and strings at once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::ByteSlice;

use crate::format::Spec;
use crate::regex::Regex;

pub type Text = Rc<Vec<u8>>;
pub type Array = Rc<RefCell<BTreeMap<Key, Value>>>;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Unset,
    Number(f64),
    Text(Text),
    /// A string from outside the program, which is a number if it looks like one.
    Input(Text),
    /// An empty one may also be a variable that a function has been given, to use as either.
    Array(Array),
    /// Only ever an operand.
    Regex(Rc<Regex>),
}

/// No two awks list an array in the same order. Here whole numbers count up, as scripts tend to expect.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Whole(i32),
    Text(Text),
}

impl From<Text> for Key {
    fn from(text: Text) -> Self {
        let whole = matches!(text[..], [b'0'] | [b'1'..=b'9', ..]).then(|| text.to_str().ok()?.parse().ok());
        whole.flatten().map_or(Self::Text(text), Self::Whole)
    }
}

impl From<Key> for Value {
    fn from(key: Key) -> Self {
        match key {
            Key::Whole(number) => Self::input(number.to_string()),
            Key::Text(text) => Self::Text(text),
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Number(truth.into())
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

/// The number that `text` starts with, and its length, or zeros.
pub fn leading_number(text: &[u8]) -> (f64, usize) {
    if let [b'+' | b'-', b'i' | b'I' | b'n' | b'N', _, _] = text
        && let Ok(number) = text.to_str_lossy().parse()
    {
        return (number, text.len());
    }
    let sign = |at: usize| at + usize::from(matches!(text.get(at), Some(b'+' | b'-')));
    let digits = |at: usize| at + text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits(sign(0));
    if text.get(end) == Some(&b'.') {
        end = digits(end + 1);
    }
    if matches!(text.get(end), Some(b'e' | b'E')) && digits(sign(end + 1)) > sign(end + 1) {
        end = digits(sign(end + 1));
    }
    text[..end].to_str().ok().and_then(|text| text.parse().ok()).map_or((0.0, 0), |number| (number, end))
}

impl Value {
    pub fn text(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Text(Rc::new(bytes.into()))
    }

    pub fn input(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Input(Rc::new(bytes.into()))
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Text(text) | Self::Input(text) => leading_number(text.trim_ascii_start()).0,
            _ => 0.0,
        }
    }

    /// Its number, if it compares as one.
    pub fn numeric(&self) -> Option<f64> {
        match self {
            Self::Text(_) => None,
            Self::Input(text) => {
                let (number, length) = leading_number(text.trim_ascii());
                (length > 0 && length == text.trim_ascii().len()).then_some(number)
            }
            _ => Some(self.number()),
        }
    }

    pub fn is_true(&self) -> bool {
        match (self.numeric(), self) {
            (None, Self::Text(text) | Self::Input(text)) => !text.is_empty(),
            (number, _) => number != Some(0.0),
        }
    }

    /// `format` is for a number that is not whole.
    pub fn into_text(self, format: &Spec) -> Text {
        Rc::new(match self {
            Self::Text(text) | Self::Input(text) => return text,
            Self::Number(number) if !number.is_finite() => unbounded(number).into(),
            Self::Number(number) if number.fract() != 0.0 => {
                let mut text = Vec::new();
                format.float(number, &mut text);
                text
            }
            Self::Number(number) if number.abs() < 1e18 => (number as i64).to_string().into(),
            Self::Number(number) => format!("{number:.0}").into(),
            _ => Vec::new(),
        })
    }

    pub fn into_key(self, format: &Spec) -> Key {
        match self {
            Self::Number(number) if number >= 0.0 && f64::from(number as i32) == number => {
                Key::Whole(number as i32)
            }
            _ => self.into_text(format).into(),
        }
    }
}

fn unbounded(number: f64) -> String {
    format!(
        "{}{}",
        if number.is_sign_negative() { '-' } else { '+' },
        if number.is_nan() { "nan" } else { "inf" }
    )
}
