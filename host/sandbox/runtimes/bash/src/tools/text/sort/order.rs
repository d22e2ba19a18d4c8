//! The orders of `-n`, `-h` and `-V`.

use std::cmp::Ordering;

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n')
}

fn take<'a>(rest: &mut &'a [u8], is_wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, after) = rest.split_at(rest.iter().take_while(|&&byte| is_wanted(byte)).count());
    *rest = after;
    taken
}

/// Takes digits, as something that compares like their number.
fn take_integer<'a>(rest: &mut &'a [u8]) -> (usize, &'a [u8]) {
    take(rest, |byte| byte == b'0');
    let digits = take(rest, |byte| byte.is_ascii_digit());
    (digits.len(), digits)
}

/// A decimal of any length.
struct Number<'a> {
    sign: i8,
    /// Before the point, and after it.
    magnitude: ((usize, &'a [u8]), &'a [u8]),
    rest: &'a [u8],
}

impl<'a> Number<'a> {
    fn parse(mut rest: &'a [u8]) -> Self {
        take(&mut rest, is_blank);
        let is_negative = rest.starts_with(b"-");
        rest = &rest[is_negative.into()..];
        let (whole, mut fraction) = (take_integer(&mut rest), &[][..]);
        if let [b'.', after @ ..] = rest {
            rest = after;
            fraction = take(&mut rest, |byte| byte.is_ascii_digit());
        }
        while let [before @ .., b'0'] = fraction {
            fraction = before;
        }
        let sign = i8::from(whole.0 + fraction.len() > 0);
        Self { sign: if is_negative { -sign } else { sign }, magnitude: (whole, fraction), rest }
    }

    fn unit(&self) -> i8 {
        let unit = self.rest.first().map(|&unit| if unit == b'k' { b'K' } else { unit });
        b"KMGTPEZY"
            .iter()
            .zip(1..)
            .find(|(known, _)| Some(**known) == unit)
            .map_or(0, |(_, rank)| rank * self.sign)
    }
}

pub fn numbers(a: &[u8], b: &[u8]) -> Ordering {
    let (a, b) = (Number::parse(a), Number::parse(b));
    let order = a.magnitude.cmp(&b.magnitude);
    a.sign.cmp(&b.sign).then(if a.sign < 0 { order.reverse() } else { order })
}

/// Whether `-g` reads the same number from it as `-n` does.
pub fn is_plain_number(text: &[u8]) -> bool {
    let Number { magnitude: ((digits, _), fraction), rest, .. } = Number::parse(text);
    let has_digit = text[..text.len() - rest.len()].iter().any(u8::is_ascii_digit);
    has_digit && digits + fraction.len() <= 18 && !rest.first().is_some_and(|byte| b"eExX".contains(byte))
}

pub fn sizes(a: &[u8], b: &[u8]) -> Ordering {
    Number::parse(a).unit().cmp(&Number::parse(b).unit()).then_with(|| numbers(a, b))
}

pub fn versions(a: &[u8], b: &[u8]) -> Ordering {
    let rank = |name: &[u8]| match name {
        b"" => 0,
        b"." => 1,
        b".." => 2,
        [b'.', ..] => 3,
        _ => 4,
    };
    rank(a).cmp(&rank(b)).then_with(|| runs(stem(a), stem(b))).then_with(|| runs(a, b))
}

/// A name without extensions such as `.tar.gz`.
fn stem(mut name: &[u8]) -> &[u8] {
    while let Some(dot) = name.iter().rposition(|&byte| !byte.is_ascii_alphanumeric() && byte != b'~')
        && let [b'.', b'a'..=b'z' | b'A'..=b'Z' | b'~', ..] = name[dot..]
    {
        name = &name[..dot];
    }
    name
}

/// Compares runs of text and of digits in turn, as Debian does.
fn runs(mut a: &[u8], mut b: &[u8]) -> Ordering {
    fn take_text<'a>(rest: &mut &'a [u8]) -> impl Iterator<Item = i16> + use<'a> {
        let weight = |&byte: &u8| match byte {
            b'~' => -1,
            _ if byte.is_ascii_alphabetic() => byte.into(),
            _ => i16::from(byte) + 256,
        };
        take(rest, |byte| !byte.is_ascii_digit()).iter().map(weight).chain([0])
    }
    let mut order = Ordering::Equal;
    while order.is_eq() && !(a.is_empty() && b.is_empty()) {
        order = take_text(&mut a)
            .cmp(take_text(&mut b))
            .then_with(|| take_integer(&mut a).cmp(&take_integer(&mut b)));
    }
    order
}
