//! `printf` and `sprintf`.

use bstr::ByteSlice;

use super::lacks;
use super::machine::Machine;
use super::strings::prefix_length;
use super::value::Value;
use crate::format::Spec;
use crate::process::Stop;

impl Machine<'_> {
    /// The first of `arguments` is the format.
    pub fn format(&self, arguments: &[Value]) -> Result<Vec<u8>, Stop> {
        let format = self.text(arguments[0].clone());
        let (mut rest, mut values, mut out) = (&format[..], arguments[1..].iter(), Vec::new());
        while let Some((literal, after)) = rest.split_once_str("%") {
            out.extend_from_slice(literal);
            rest = after;
            let Some(spec) =
                Spec::parse(&mut rest, || values.next().map_or(0, |value| value.number() as i64))
            else {
                return lacks("a format that ends in a conversion");
            };
            if spec.conversion == b'%' {
                out.push(b'%');
                continue;
            }
            let Some(value) = values.next() else { return lacks("a format with too few arguments") };
            self.convert(spec, value, &mut out)?;
        }
        out.extend_from_slice(rest);
        Ok(out)
    }

    fn convert(&self, spec: Spec, value: &Value, out: &mut Vec<u8>) -> Result<(), Stop> {
        match (spec.conversion, value.number()) {
            (b's', _) => self.pad(spec, &self.text(value.clone()), spec.precision, out),
            (b'c', code) if value.numeric().is_some() => match char::from_u32(code as u32) {
                Some(char) if code >= 0.0 && self.utf8 => {
                    self.pad(spec, char.to_string().as_bytes(), None, out)
                }
                _ if (0.0..256.0).contains(&code) => self.pad(spec, &[code as u8], None, out),
                _ => return lacks("a number that is no character"),
            },
            (b'c', _) => {
                let text = self.text(value.clone());
                self.pad(spec, if text.is_empty() { b"\0" } else { &text }, Some(1), out);
            }
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', number) if number.abs() < i64::MAX as f64 => {
                spec.integer(number as i64, out)
            }
            (b'e' | b'E' | b'f' | b'F' | b'g' | b'G', number) if number.is_finite() => {
                spec.float(number, out)
            }
            (letter, number) => return lacks(format!("%{} of {number}", char::from(letter))),
        }
        Ok(())
    }

    /// The width, and `most`, count characters.
    fn pad(&self, mut spec: Spec, text: &[u8], most: Option<usize>, out: &mut Vec<u8>) {
        let text = most.map_or(text, |most| &text[..prefix_length(text, most, self.utf8)]);
        if spec.width > 0 {
            spec.width += text.len() - self.count_characters(text);
        }
        spec.precision = None;
        spec.string(text, out);
    }
}
