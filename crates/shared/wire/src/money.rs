//! US dollars, to 12 decimal places.

use std::{borrow::Cow, fmt, str::FromStr};

use rust_decimal::Decimal;
use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::exact::{self, Exact, NumberFault};

const PLACES: u32 = 12;

/// An amount from zero to [`Usd::MAX`]. It has no operators, so every sum says what it does on overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(Decimal);

impl Usd {
    pub const ZERO: Self = Self(Decimal::ZERO);
    /// 10^15. Twice this still fits `Decimal` with all 12 places, so no sum is ever rounded.
    pub const MAX: Self = Self(Decimal::from_parts(0xA4C6_8000, 0x0003_8D7E, 0, false, 0));

    pub const fn from_cents(cents: u32) -> Self {
        Self(Decimal::from_parts(cents, 0, 0, false, 2))
    }

    /// `dividend / divisor`, rounded once, half to even. `None` past [`Usd::MAX`].
    pub fn rounded(dividend: &Exact, divisor: &Exact) -> Option<Self> {
        let digits = dividend.scaled_quotient(divisor, PLACES.into())?;
        Self::within_range(Decimal::try_from_i128_with_scale(digits, PLACES).ok()?)
    }

    fn within_range(amount: Decimal) -> Option<Self> {
        (Decimal::ZERO..=Self::MAX.0).contains(&amount).then_some(Self(amount))
    }

    pub fn exact(self) -> Exact {
        Exact::from_scaled(self.0.mantissa(), self.0.scale())
    }

    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        Self::within_range(self.0.checked_add(other.0)?)
    }

    pub fn checked_sub(self, other: Self) -> Option<Self> {
        Self::within_range(self.0.checked_sub(other.0)?)
    }

    /// For counters and reports. A balance uses the checked form.
    pub fn saturating_add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or(Self::MAX)
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        self.checked_sub(other).unwrap_or(Self::ZERO)
    }

    pub fn total(amounts: impl IntoIterator<Item = Self>) -> Self {
        amounts.into_iter().fold(Self::ZERO, Self::saturating_add)
    }
}

impl FromStr for Usd {
    type Err = NumberFault;

    fn from_str(text: &str) -> Result<Self, NumberFault> {
        // Stored amounts are short and plain, and need no big numbers.
        if !text.starts_with('-')
            && exact::check_size(text).is_ok()
            && let Ok(amount) = Decimal::from_str_exact(text)
            && amount.scale() <= PLACES
        {
            return Self::within_range(amount).ok_or(NumberFault::TooLarge);
        }
        let written: Exact = text.parse()?;
        let amount = Self::rounded(&written, &Exact::one()).ok_or(NumberFault::TooLarge)?;
        if amount.exact() == written { Ok(amount) } else { Err(NumberFault::TooFine) }
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.normalize().fmt(f)
    }
}

exact::serde_by_text!(Usd);

impl JsonSchema for Usd {
    fn schema_name() -> Cow<'static, str> {
        "Usd".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        exact::decimal_schema(generator, "US dollars, exact to 12 places.", r"^[0-9]{1,16}(\.[0-9]{1,12})?$")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_from_their_text() {
        let read = |json: &str| serde_json::from_str::<Usd>(json).map(|usd| usd.to_string()).ok();
        assert_eq!(read("7e-3").unwrap(), "0.007");
        assert_eq!(read("\"0.500\"").unwrap(), "0.5");
        assert_eq!(read("-0").unwrap(), "0");
        assert_eq!(read("0.100000000000000000").unwrap(), "0.1");
        assert_eq!(read("999999999999999.999999999999").unwrap(), "999999999999999.999999999999");
        assert_eq!(Usd::MAX.to_string(), "1000000000000000");
        for bad in ["-1", "\"\"", "\".\"", "\"1_0\"", "\"NaN\"", "1e-13", "1e16", "1e999999999999", "true", "[1]"] {
            assert_eq!(read(bad), None, "{bad}");
        }
    }

    #[test]
    fn rounding_is_half_to_even() {
        let rounded = |a: &str, b: u64| Usd::rounded(&a.parse().unwrap(), &b.into()).unwrap().to_string();
        assert_eq!(rounded("0.0000000000005", 1), "0");
        assert_eq!(rounded("0.0000000000015", 1), "0.000000000002");
        assert_eq!(rounded("0.00000000000050000000000000000000000001", 1), "0.000000000001");
        assert_eq!(rounded("2", 3), "0.666666666667");
        assert_eq!(rounded("1e3", 8), "125");
        assert_eq!(Usd::rounded(&Exact::one(), &Exact::zero()), None);
    }

    #[test]
    fn sums_agree_with_whole_picodollars() {
        let mut random = fastrand::Rng::with_seed(1);
        let usd = |pico: u128| format!("{pico}e-12").parse::<Usd>().ok();
        for _ in 0..5_000 {
            let [a, b] = [(); 2].map(|()| random.u128(..10u128.pow(27)) >> random.u32(..90));
            let x = usd(a).unwrap();
            let y = usd(b).unwrap();
            assert_eq!(x.checked_add(y), a.checked_add(b).and_then(usd));
            assert_eq!(x.checked_sub(y), a.checked_sub(b).and_then(usd));
            assert_eq!(x.to_string().parse(), Ok(x));
        }
    }
}
