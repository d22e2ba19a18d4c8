//! Decimal numbers, which are cut off where bc's rules say.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, Sign};

/// The most that a number may have. A few powers would otherwise take all the time there is.
const MAX_BITS: u64 = 1 << 18;
const MAX_SCALE: u32 = u16::MAX as u32;

/// `digits`, with the last `scale` of them after the point.
#[derive(Clone, Default)]
pub struct Decimal {
    digits: BigInt,
    scale: u32,
}

impl From<u32> for Decimal {
    fn from(number: u32) -> Self {
        Self { digits: number.into(), scale: 0 }
    }
}

fn power_of_ten(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        Self { digits: format!("{whole}{fraction}").parse().ok()?, scale: fraction.len().try_into().ok()? }
            .bounded()
    }

    pub fn bounded(self) -> Option<Self> {
        (self.digits.bits() <= MAX_BITS && self.scale <= MAX_SCALE).then_some(self)
    }

    pub fn is_zero(&self) -> bool {
        self.digits.sign() == Sign::NoSign
    }

    /// If it is whole, and small enough for a scale or an exponent.
    pub fn small(&self) -> Option<i16> {
        i16::try_from(&self.digits).ok().filter(|_| self.scale == 0)
    }

    fn at(&self, scale: u32) -> Self {
        let factor = power_of_ten(scale.abs_diff(self.scale));
        Self { digits: if scale < self.scale { &self.digits / factor } else { &self.digits * factor }, scale }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.add(&other.negated()).digits.cmp(&BigInt::ZERO)
    }

    pub fn negated(&self) -> Self {
        Self { digits: -&self.digits, scale: self.scale }
    }

    pub fn add(&self, other: &Self) -> Self {
        let scale = self.scale.max(other.scale);
        Self { digits: self.at(scale).digits + other.at(scale).digits, scale }
    }

    pub fn multiply(&self, other: &Self, scale: u32) -> Self {
        let exact = Self { digits: &self.digits * &other.digits, scale: self.scale + other.scale };
        exact.at(exact.scale.min(scale.max(self.scale).max(other.scale)))
    }

    pub fn divide(&self, other: &Self, scale: u32) -> Option<Self> {
        Some(Self { digits: self.at(scale + other.scale).digits.checked_div(&other.digits)?, scale })
    }

    pub fn remainder(&self, other: &Self, scale: u32) -> Option<Self> {
        Some(self.add(&self.divide(other, scale)?.multiply(other, u32::MAX).negated()))
    }

    pub fn raise(&self, exponent: i16, scale: u32) -> Option<Self> {
        let count = u32::from(exponent.unsigned_abs());
        if self.digits.bits() * u64::from(count) > MAX_BITS || self.scale * count > MAX_SCALE {
            return None;
        }
        let exact = Self { digits: self.digits.pow(count), scale: self.scale * count };
        if exponent < 0 {
            return Self::from(1).divide(&exact, scale);
        }
        // bc would give a zero that is less than zero.
        Some(exact.at(exact.scale.min(scale.max(self.scale))))
            .filter(|cut| !cut.is_zero() || exact.digits.sign() != Sign::Minus)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_zero() {
            return formatter.write_str("0");
        }
        let (digits, scale) = (self.digits.magnitude().to_string(), self.scale as usize);
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
        let sign = if self.digits.sign() == Sign::Minus { "-" } else { "" };
        write!(formatter, "{sign}{whole}{}{fraction:0>scale$}", if scale > 0 { "." } else { "" })
    }
}
