//! `echo` and `printf`.

use std::time::SystemTime;

use bstr::ByteSlice;

use super::Call;
use crate::format::Spec;
use crate::process::Stop;
use crate::shell::escapes::{self, Dialect};
use crate::shell::options::Flag;
use crate::shell::syntax::Bytes;
use crate::shell::{Flow, Jump, Shell, as_string, lacking};
use crate::{locale, time};

pub async fn echo(shell: &mut Shell, call: Call) -> Flow {
    let (mut words, mut has_newline, mut has_escapes) =
        (&call.args[1..], true, shell.options.has(Flag::XpgEcho));
    // The `echo` of `sh` has only `-n`.
    let is_option = |letters: &[u8]| match shell.options.has(Flag::Sh) {
        true => letters == b"n",
        false => !letters.is_empty() && letters.find_not_byteset("neE").is_none(),
    };
    while let Some([b'-', letters @ ..]) = words.first().map(Vec::as_slice)
        && is_option(letters)
    {
        has_newline &= !letters.contains(&b'n');
        has_escapes =
            letters.iter().rfind(|letter| **letter != b'n').map_or(has_escapes, |letter| *letter == b'e');
        words = &words[1..];
    }
    let text = words.join(&b' ');
    let (mut text, is_cut) = if has_escapes { escapes::decode(&text, Dialect::Echo) } else { (text, false) };
    text.extend((has_newline && !is_cut).then_some(b'\n'));
    shell.print(text).await
}

pub async fn printf(shell: &mut Shell, call: Call) -> Flow {
    let parsed = call.parse("v:")?;
    let (format, rest) = parsed
        .operands
        .split_first()
        .ok_or(Jump::Misused("printf: usage: printf [-v var] format [arguments]".into()))?;
    let mut printer = Printer { shell, rest, out: Bytes::new(), errors: Vec::new() };
    while printer.round(format)? && !printer.rest.is_empty() && printer.rest.len() < rest.len() {}
    let Printer { mut out, errors, .. } = printer;
    for error in &errors {
        shell.warn(format_args!("printf: {error}")).await;
    }
    match parsed.get(b'v') {
        Some(name) => {
            let place = shell.place_named(name).await.map_err(|_| {
                Jump::Misused(format!("printf: `{}': not a valid identifier", name.as_bstr()))
            })?;
            out.truncate(out.find_byte(0).unwrap_or(out.len()));
            shell.assign(place, out, false)?;
        }
        None => _ = shell.print(out).await?,
    }
    Ok((!errors.is_empty()).into())
}

struct Printer<'a> {
    shell: &'a Shell,
    /// The arguments that have not been used.
    rest: &'a [Bytes],
    out: Bytes,
    errors: Vec<String>,
}

impl<'a> Printer<'a> {
    /// Goes through the format once, and says whether more may follow.
    fn round(&mut self, mut format: &[u8]) -> Flow<bool> {
        while let Some(&byte) = format.split_off_first() {
            match byte {
                b'\\' => escapes::decode_one(&mut format, Dialect::Format, &mut self.out),
                b'%' if format.starts_with(b"%") => self.out.extend(format.split_off_first()),
                b'%' if !self.convert(&mut format)? => return Ok(false),
                b'%' => {}
                _ => self.out.push(byte),
            }
        }
        Ok(true)
    }

    fn convert(&mut self, format: &mut &[u8]) -> Flow<bool> {
        let Some(spec) = Spec::parse(format, || self.integer(false)) else {
            self.errors.push("`%': missing format character".into());
            return Ok(false);
        };
        match spec.conversion {
            b's' => spec.string(self.text(), &mut self.out),
            b'c' => spec.string(self.text().get(..1).unwrap_or(b"\0"), &mut self.out),
            b'q' => spec.string(&escapes::backslash_quoted(self.text(), self.shell.is_utf8()), &mut self.out),
            b'b' => {
                let (text, is_cut) = escapes::decode(self.text(), Dialect::Argument);
                spec.string(&text, &mut self.out);
                return Ok(!is_cut);
            }
            b'd' | b'i' => spec.integer(self.integer(false), &mut self.out),
            b'o' | b'u' | b'x' | b'X' => spec.integer(self.integer(true), &mut self.out),
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => spec.float(self.float(&spec)?, &mut self.out),
            b'(' => spec.string(self.time(format)?.as_bytes(), &mut self.out),
            b'a' | b'A' | b'n' | b'Q' => {
                return Err(lacking(format_args!("`printf %{}`", char::from(spec.conversion))));
            }
            other => {
                self.errors.push(format!("`{}': invalid format character", char::from(other)));
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn text(&mut self) -> &'a [u8] {
        self.rest.split_off_first().map_or(b"", Vec::as_slice)
    }

    /// The value of `'c`, which is the character's code.
    fn code(&self, text: &[u8]) -> Option<i64> {
        let [b'\'' | b'"', rest @ ..] = text else { return None };
        let code = locale::first(rest, self.shell.is_utf8()).0.map(u32::from);
        Some(code.or(rest.first().map(|byte| (*byte).into())).unwrap_or(0).into())
    }

    fn integer(&mut self, is_unsigned: bool) -> i64 {
        let text = self.text();
        if let Some(code) = self.code(text) {
            return code;
        }
        let (is_negative, digits) = match text.trim_ascii_start() {
            [sign @ (b'-' | b'+'), digits @ ..] => (*sign == b'-', digits),
            digits => (false, digits),
        };
        let (radix, digits) = match digits {
            [b'0', b'x' | b'X', digits @ ..] => (16, digits),
            [b'0', ..] => (8, digits),
            _ => (10, digits),
        };
        let values = Vec::from_iter(digits.iter().map_while(|byte| char::from(*byte).to_digit(radix)));
        if !text.is_empty() && (values.is_empty() || values.len() < digits.len()) {
            self.errors.push(format!("{}: invalid number", text.as_bstr()));
        }
        let size = values
            .into_iter()
            .fold(0, |size, digit| (size * i128::from(radix) + i128::from(digit)).min(1 << 64));
        let value = if is_negative { -size } else { size };
        match is_unsigned {
            true if size >> 64 > 0 => -1,
            true => value as i64,
            false => value.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
        }
    }

    fn float(&mut self, spec: &Spec) -> Flow<f64> {
        let whole = self.text();
        if let Some(code) = self.code(whole) {
            return Ok(code as f64);
        }
        let text = as_string(whole)?.trim_ascii_start();
        let number = (0..=text.len().min(64))
            .rev()
            .find_map(|end| Some((text.get(..end)?, text.get(..end)?.parse::<f64>().ok()?)));
        let (read, value) = number.unwrap_or(("", 0.0));
        if read.len() < text.len() {
            self.errors.push(format!("{text}: invalid number"));
        }
        let integral = if spec.conversion.eq_ignore_ascii_case(&b'f') {
            value.abs().log10().max(0.0) as usize
        } else {
            0
        };
        let is_exact = value.fract() == 0.0 && value.abs() < 9e15 || !value.is_finite();
        if text[read.len()..].starts_with(['x', 'X']) && read.ends_with('0')
            || !is_exact && integral + spec.precision.unwrap_or(6) > 13
        {
            return Err(lacking("`printf` of a hexadecimal float, or of so many digits"));
        }
        Ok(value * (1.0 + long_double_side(read) * 4.0 * f64::EPSILON))
    }

    /// `%(format)T`.
    fn time(&mut self, format: &mut &[u8]) -> Flow<String> {
        let (inside, rest) =
            format.split_once_str(")T").ok_or_else(|| lacking("`printf %(` with no `)T`"))?;
        *format = rest;
        // Only `date` has these.
        if ["%N", "%q", "%:"].iter().any(|directive| inside.contains_str(directive)) {
            return Err(lacking("that format of a time"));
        }
        let seconds = match if self.rest.is_empty() { -1 } else { self.integer(false) } {
            -2 | -1 => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().cast_signed(),
            seconds => seconds,
        };
        let zone = self.shell.variables.exported().get("TZ").map(|zone| as_string(zone)).transpose()?;
        time::format(if inside.is_empty() { "%X" } else { as_string(inside)? }, seconds, 0, zone).map_err(
            |stop| match stop {
                Stop::Lacks(what) | Stop::Failed(what) => lacking(what),
                Stop::BrokenPipe => unreachable!("it writes nothing"),
            },
        )
    }
}

/// Whether the nearest number with 64 significant bits is above (1) or below (-1) a decimal one.
/// bash reads into those, so that is the way in which it rounds a last `5`.
fn long_double_side(decimal: &str) -> f64 {
    let Some((whole, fraction)) = decimal.trim_start_matches(['-', '+']).split_once('.') else { return 0.0 };
    let (Ok(digits @ 1..), Some(scale)) =
        (format!("{whole}{fraction}").parse::<u64>(), 10u64.checked_pow(fraction.len() as u32))
    else {
        return 0.0;
    };
    let (mut numerator, scale) = (u128::from(digits), u128::from(scale));
    while numerator / scale < 1 << 63 {
        numerator *= 2;
    }
    match numerator % scale {
        0 => 0.0,
        remainder => {
            if 2 * remainder > scale {
                1.0
            } else {
                -1.0
            }
        }
    }
}
