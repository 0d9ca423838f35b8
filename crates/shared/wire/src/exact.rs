//! Exact, non-negative decimals of any size: quantities, rates and every step towards an amount.

use std::{borrow::Cow, fmt, str::FromStr};

use bigdecimal::{BigDecimal, Signed, ToPrimitive, Zero, num_bigint::BigInt};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::{Value, value::RawValue};

use crate::limits::{NUMBER_CHARS_MAX, NUMBER_EXPONENT_MAX};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exact(BigDecimal);

#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
pub enum NumberFault {
    #[display("must be a decimal number such as \"0.05\"")]
    Malformed,
    #[display("must not be negative")]
    Negative,
    #[display("is too large")]
    TooLarge,
    #[display("has too many decimal places")]
    TooFine,
}

/// Checks that `text` is a decimal small enough to compute with: `1e999999999` is short but would fill memory.
pub fn check_size(text: &str) -> Result<(), NumberFault> {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    let magnitude = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if !(digits(whole) && digits(fraction) && digits(magnitude)) {
        return Err(NumberFault::Malformed);
    }
    if !magnitude.parse::<u64>().is_ok_and(|magnitude| magnitude <= NUMBER_EXPONENT_MAX) {
        return Err(if exponent.starts_with('-') { NumberFault::TooFine } else { NumberFault::TooLarge });
    }
    if whole.len() > NUMBER_CHARS_MAX {
        return Err(NumberFault::TooLarge);
    }
    if fraction.len() > NUMBER_CHARS_MAX {
        return Err(NumberFault::Malformed);
    }
    Ok(())
}

/// How far a number's exponent moves its point, either way.
pub fn exponent_size(text: &str) -> usize {
    let Some((_, exponent)) = text.split_once(['e', 'E']) else { return 0 };
    exponent.trim_start_matches(['+', '-']).parse().unwrap_or(usize::MAX)
}

fn signed(text: &str) -> Result<BigDecimal, NumberFault> {
    check_size(text)?;
    BigDecimal::from_str(text).map_err(|_| NumberFault::Malformed)
}

/// A number as its significant digits, and how many places from their right end the point stands.
///
/// An input can hold many thousands of numbers, so this works on their text and does no long arithmetic.
struct Digits {
    sign: &'static str,
    digits: String,
    scale: i64,
}

impl Digits {
    fn of(text: &str) -> Option<Self> {
        check_size(text).ok()?;
        let sign = if text.starts_with('-') { "-" } else { "" };
        let unsigned = text.trim_start_matches('-');
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let written = [whole, fraction].concat();
        let trimmed = written.trim_end_matches('0');
        if trimmed.is_empty() {
            return Some(Self { sign: "", digits: "0".to_owned(), scale: 0 });
        }
        let places = (trimmed.len() as i64).checked_sub(whole.len() as i64)?;
        let scale = places.checked_sub(exponent.parse().ok()?)?;
        Some(Self { sign, digits: trimmed.trim_start_matches('0').to_owned(), scale })
    }
}

/// One spelling per value, without an exponent: `1e2` and `100.0` both give `100`.
pub fn plain_spelling(text: &str) -> Option<String> {
    let Digits { sign, digits, scale } = Digits::of(text)?;
    let places = scale.unsigned_abs() as usize;
    if scale <= 0 {
        return Some([sign, &digits, &"0".repeat(places)].concat());
    }
    let padded = format!("{}{digits}", "0".repeat(places.saturating_add(1).saturating_sub(digits.len())));
    let (whole, fraction) = padded.split_at_checked(padded.len().checked_sub(places)?)?;
    Some([sign, whole, ".", fraction].concat())
}

/// One spelling per value, never much longer than `text`.
pub fn short_spelling(text: &str) -> Option<String> {
    let Digits { sign, digits, scale } = Digits::of(text)?;
    Some(format!("{sign}{digits}/{scale}"))
}

impl FromStr for Exact {
    type Err = NumberFault;

    fn from_str(text: &str) -> Result<Self, NumberFault> {
        match signed(text) {
            Ok(number) if number.is_negative() => Err(NumberFault::Negative),
            Err(NumberFault::TooLarge | NumberFault::TooFine) if text.starts_with('-') => Err(NumberFault::Negative),
            other => other.map(Self),
        }
    }
}

impl Exact {
    pub fn zero() -> Self {
        Self::default()
    }

    pub fn one() -> Self {
        Self::from(1)
    }

    /// Reads a JSON number, or a string that holds one.
    pub fn from_json(value: &Value) -> Result<Self, NumberFault> {
        match value {
            Value::Number(number) => number.as_str().parse(),
            Value::String(text) => text.parse(),
            _ => Err(NumberFault::Malformed),
        }
    }

    pub fn to_json_number(&self) -> Value {
        self.to_string().parse().map_or(Value::Null, Value::Number)
    }

    pub fn to_u64(&self) -> Option<u64> {
        if self.0.is_integer() { self.0.to_u64() } else { None }
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    /// Whether it has more than `digits` digits before the point.
    pub fn exceeds_digits(&self, digits: i64) -> bool {
        self.0.order_of_magnitude() >= digits
    }

    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        self.divide(divisor, 0).is_some_and(|(_, remainder, _)| remainder.is_zero())
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self(self.0.clone() + other.0.clone())
    }

    pub fn times(&self, other: &Self) -> Self {
        Self(self.0.clone() * other.0.clone())
    }

    /// Stops at zero.
    pub fn less(&self, other: &Self) -> Self {
        if other >= self { Self::zero() } else { Self(self.0.clone() - other.0.clone()) }
    }

    /// How many whole `block`s cover this. `None` for a block of zero.
    pub fn blocks_of(&self, block: &Self) -> Option<Self> {
        let (quotient, remainder, _) = self.divide(block, 0)?;
        Some(Self(BigDecimal::from(quotient + BigInt::from(u8::from(!remainder.is_zero())))))
    }

    /// The quotient times 10^`places`, rounded half to even. `None` for a zero divisor or past `i128`.
    pub fn scaled_quotient(&self, divisor: &Self, places: i64) -> Option<i128> {
        let (quotient, remainder, divisor) = self.divide(divisor, places)?;
        let twice = remainder * BigInt::from(2);
        let up = twice > divisor || (twice == divisor && quotient.bit(0));
        (quotient + BigInt::from(u8::from(up))).to_i128()
    }

    /// Whole-number quotient, remainder and divisor, after shifting by `places`.
    fn divide(&self, divisor: &Self, places: i64) -> Option<(BigInt, BigInt, BigInt)> {
        let scale = self.0.fractional_digit_count().max(divisor.0.fractional_digit_count());
        let (dividend, _) = self.0.with_scale(scale.checked_add(places)?).into_bigint_and_exponent();
        let (divisor, _) = divisor.0.with_scale(scale).into_bigint_and_exponent();
        let quotient = dividend.checked_div(&divisor)?;
        let remainder = dividend - quotient.clone() * divisor.clone();
        Some((quotient, remainder, divisor))
    }

    pub(crate) fn from_scaled(digits: i128, scale: u32) -> Self {
        Self(BigDecimal::new(digits.into(), scale.into()))
    }
}

impl From<u64> for Exact {
    fn from(number: u64) -> Self {
        Self(number.into())
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.normalized().write_plain_string(f)
    }
}

/// Parses a JSON number or string from its text.
pub(crate) fn from_text<'de, D: Deserializer<'de>, T: FromStr<Err = NumberFault>>(source: D) -> Result<T, D::Error> {
    let raw = Box::<RawValue>::deserialize(source)?;
    let text = raw.get();
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(escaped) if escaped.contains('\\') => serde_json::from_str::<String>(text).unwrap_or_default().parse(),
        unquoted => unquoted.unwrap_or(text).parse(),
    }
    .map_err(D::Error::custom)
}

/// Has serde write a number as its text, and read it by [`from_text`].
macro_rules! serde_by_text {
    ($number:ty) => {
        impl serde::Serialize for $number {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $number {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::exact::from_text(deserializer)
            }
        }
    };
}
pub(crate) use serde_by_text;

serde_by_text!(Exact);

impl JsonSchema for Exact {
    fn schema_name() -> Cow<'static, str> {
        "Decimal".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        decimal_schema(generator, "An exact, non-negative decimal.", r"^[0-9]+(\.[0-9]+)?$")
    }
}

/// Decimals are written as strings, and read from numbers too.
pub(crate) fn decimal_schema(generator: &SchemaGenerator, description: &str, pattern: &str) -> Schema {
    if generator.contract().is_serialize() {
        json_schema!({"description": description, "type": "string", "pattern": pattern})
    } else {
        json_schema!({"description": description, "type": ["string", "number"], "pattern": pattern, "minimum": 0})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored request hashes hold the short spelling that `BigDecimal` gives.
    #[test]
    fn spellings_agree_with_long_arithmetic() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let mut digits = || (0..random.usize(1..6)).map(|_| random.choice(['0', '0', '1', '7']).unwrap()).collect();
            let [whole, fraction]: [String; 2] = [digits(), digits()];
            let sign = random.choice(["", "-"]).unwrap();
            let fraction = if random.bool() { format!(".{fraction}") } else { String::new() };
            let exponent = random.choice(["", "", "e0", "E+3", "e-2", "e-09", "e30"]).unwrap();
            let text = format!("{sign}{whole}{fraction}{exponent}");

            let number = BigDecimal::from_str(&text).unwrap().normalized();
            assert_eq!(plain_spelling(&text).unwrap(), number.to_plain_string(), "{text}");
            let (digits, scale) = number.into_bigint_and_exponent();
            assert_eq!(short_spelling(&text).unwrap(), format!("{digits}/{scale}"), "{text}");
        }
    }
}
