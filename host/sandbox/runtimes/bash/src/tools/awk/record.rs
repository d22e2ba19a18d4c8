//! The record at hand, which is split into fields and joined again only when it has to be.

use std::rc::Rc;

use bstr::ByteSlice;

use super::lacks;
use super::machine::Machine;
use super::value::{Text, Value};
use super::variables::OFS;
use crate::locale;
use crate::process::Stop;
use crate::regex::Regex;

#[derive(Clone, Default)]
pub enum Splitter {
    #[default]
    Blanks,
    Characters {
        utf8: bool,
    },
    /// Either of two bytes.
    Bytes(u8, u8),
    Regex(Rc<Regex>),
}

#[derive(Default)]
pub struct Record {
    /// `None` once a field has changed.
    whole: Option<Value>,
    text: Text,
    /// As it was when the record was read. `None` once it has been used.
    splitter: Option<Splitter>,
    fields: Vec<Value>,
}

impl Splitter {
    pub fn split(&self, text: &[u8], mut field: impl FnMut(&[u8])) -> Result<(), Stop> {
        match self {
            _ if text.is_empty() => {}
            Self::Blanks => {
                text.split(|byte| b" \t\n".contains(byte)).filter(|text| !text.is_empty()).for_each(field)
            }
            Self::Characters { utf8 } => locale::characters(text, *utf8).for_each(field),
            Self::Bytes(one, other) => text.split(|byte| byte == one || byte == other).for_each(field),
            Self::Regex(regex) => {
                let (mut search, mut start, mut from) = (regex.search(text)?, 0, 0);
                while let Some(span) = search.find(from)? {
                    if span.is_empty() {
                        from = search.after(span.end);
                    } else {
                        field(&text[start..span.start]);
                        (start, from) = (span.end, span.end);
                    }
                }
                field(&text[start..]);
            }
        }
        Ok(())
    }
}

impl Record {
    pub fn fields(&mut self) -> Result<&mut Vec<Value>, Stop> {
        if let Some(splitter) = self.splitter.take() {
            self.fields.clear();
            splitter.split(&self.text, |field| self.fields.push(Value::input(field)))?;
        }
        Ok(&mut self.fields)
    }

    /// Readies `count` fields to be changed.
    pub fn resize(&mut self, count: usize) -> Result<&mut [Value], Stop> {
        self.fields()?.resize(count, Value::text(""));
        self.whole = None;
        Ok(&mut self.fields)
    }
}

impl Machine<'_> {
    /// Between paragraphs' fields, a newline is a separator too.
    pub fn splitter(&mut self, separator: Value, is_paragraph: bool) -> Result<Splitter, Stop> {
        if let Value::Regex(regex) = separator {
            return Ok(Splitter::Regex(regex));
        }
        Ok(match self.text(separator.clone()).as_bytes() {
            b" " => Splitter::Blanks,
            &[byte] => Splitter::Bytes(byte, if is_paragraph { b'\n' } else { byte }),
            _ if is_paragraph => return lacks("a pattern between the fields of paragraphs"),
            [] => Splitter::Characters { utf8: self.utf8 },
            _ => Splitter::Regex(self.regex(separator)?),
        })
    }

    pub fn set_record(&mut self, value: Value) {
        self.record.text = self.text(value.clone());
        (self.record.whole, self.record.splitter) = (Some(value), Some(self.splitter.clone()));
    }

    pub fn whole_record(&mut self) -> Value {
        let whole =
            self.record.whole.take().unwrap_or_else(|| Value::Text(self.join(&self.record.fields, OFS)));
        self.record.whole.insert(whole).clone()
    }

    /// `separator` is a special variable.
    pub fn join(&self, values: &[Value], separator: usize) -> Text {
        let texts: Vec<Text> = values.iter().map(|value| self.text(value.clone())).collect();
        Rc::new(bstr::join(&*self.special(separator), texts.iter().map(|text| &**text)))
    }
}
