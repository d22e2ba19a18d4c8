//! C's notation: the digits of an escape, and one conversion of `printf`, such as `%-8.2f`.

/// No `f64` has more, and Rust panics at a precision beyond 65,535.
const EXACT_DECIMALS: usize = 1074;

/// The value of the first digits of `text`, and how many there are.
pub fn leading_digits(text: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
}

#[derive(Clone, Copy, Default)]
pub struct Spec {
    left: bool,
    zeros: bool,
    alternate: bool,
    /// What goes before a number that is not negative.
    sign: &'static str,
    pub width: usize,
    pub precision: Option<usize>,
    /// The letter, or whatever stands in its place.
    pub conversion: u8,
}

impl Spec {
    /// Takes from `rest` what follows a `%`. `star` gives the value for a `*`.
    pub fn parse(rest: &mut &[u8], mut star: impl FnMut() -> i64) -> Option<Self> {
        let mut spec = Self::default();
        loop {
            match rest.first()? {
                b'-' => spec.left = true,
                b'0' => spec.zeros = true,
                b'#' => spec.alternate = true,
                b'+' => spec.sign = "+",
                b' ' if spec.sign.is_empty() => spec.sign = " ",
                b' ' | b'\'' => {}
                _ => break,
            }
            *rest = &rest[1..];
        }
        let mut number = |rest: &mut &[u8]| {
            if rest.starts_with(b"*") {
                *rest = &rest[1..];
                return star();
            }
            let digits = rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
            digits
                .into_iter()
                .flatten()
                .fold(0, |sum, digit| (sum * 10 + i64::from(digit - b'0')).min(1 << 31))
        };
        let width = number(rest);
        spec.left |= width < 0;
        spec.width = width.unsigned_abs().try_into().ok()?;
        if rest.starts_with(b".") {
            *rest = &rest[1..];
            spec.precision = number(rest).try_into().ok();
        }
        *rest = &rest[rest.iter().take_while(|byte| b"hjlLtz".contains(byte)).count()..];
        spec.conversion = *rest.split_off_first()?;
        Some(spec)
    }

    /// `%s`. Width and precision count bytes.
    pub fn string(&self, text: &[u8], out: &mut Vec<u8>) {
        let text = &text[..self.precision.map_or(text.len(), |most| most.min(text.len()))];
        self.pad("", text, false, out);
    }

    /// `%d`, `%i`, and with the bits of `value`, `%u`, `%o`, `%x` and `%X`.
    pub fn integer(&self, value: i64, out: &mut Vec<u8>) {
        let marked = |mark| if self.alternate && value != 0 { mark } else { "" };
        let (prefix, mut digits) = match self.conversion {
            b'u' => ("", value.cast_unsigned().to_string()),
            b'o' => ("", format!("{}{value:o}", marked("0"))),
            b'x' => (marked("0x"), format!("{value:x}")),
            b'X' => (marked("0X"), format!("{value:X}")),
            _ => (if value < 0 { "-" } else { self.sign }, value.unsigned_abs().to_string()),
        };
        match self.precision {
            Some(0) if value == 0 && !(self.alternate && self.conversion == b'o') => digits.clear(),
            Some(least) => digits.insert_str(0, &"0".repeat(least.saturating_sub(digits.len()))),
            None => {}
        }
        self.pad(prefix, digits.as_bytes(), self.zeros && self.precision.is_none(), out);
    }

    /// `%e`, `%f`, `%g` and their capitals.
    pub fn float(&self, value: f64, out: &mut Vec<u8>) {
        let (size, precision) = (value.abs(), self.precision.unwrap_or(6));
        let mut text = match self.conversion.to_ascii_lowercase() {
            _ if size.is_nan() => "nan".into(),
            _ if size.is_infinite() => "inf".into(),
            b'f' => self.with_point(fixed(size, precision)),
            b'e' => {
                let (digits, exponent) = scientific(size, precision);
                format!("{}e{exponent:+03}", self.with_point(digits))
            }
            _ => self.general(size, precision.max(1)),
        };
        if self.conversion.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        let sign = if value.is_sign_negative() { "-" } else { self.sign };
        self.pad(sign, text.as_bytes(), self.zeros && size.is_finite(), out);
    }

    fn general(&self, size: f64, significant: usize) -> String {
        let trim = |digits: String| match digits.contains('.') && !self.alternate {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => self.with_point(digits),
        };
        let (digits, exponent) = scientific(size, significant - 1);
        match (significant - 1).checked_add_signed(-exponent).filter(|_| exponent >= -4) {
            Some(decimals) => trim(fixed(size, decimals)),
            None => format!("{}e{exponent:+03}", trim(digits)),
        }
    }

    fn with_point(&self, digits: String) -> String {
        if self.alternate && !digits.contains('.') { digits + "." } else { digits }
    }

    fn pad(&self, prefix: &str, body: &[u8], with_zeros: bool, out: &mut Vec<u8>) {
        let room = self.width.saturating_sub(prefix.len() + body.len());
        let (before, between, after) = match (self.left, with_zeros) {
            (true, _) => (0, 0, room),
            (false, true) => (0, room, 0),
            (false, false) => (room, 0, 0),
        };
        out.resize(out.len() + before, b' ');
        out.extend(prefix.as_bytes());
        out.resize(out.len() + between, b'0');
        out.extend(body);
        out.resize(out.len() + after, b' ');
    }
}

fn fixed(size: f64, decimals: usize) -> String {
    let exact = decimals.min(EXACT_DECIMALS);
    format!("{size:.exact$}") + &"0".repeat(decimals - exact)
}

fn scientific(size: f64, decimals: usize) -> (String, isize) {
    let exact = decimals.min(EXACT_DECIMALS);
    let text = format!("{size:.exact$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.to_owned() + &"0".repeat(decimals - exact), exponent.parse().unwrap_or_default())
}
