//! US dollars that may be below zero.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::{
    Usd,
    exact::{self, NumberFault},
};

/// At most one of its two parts is more than zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SignedUsd {
    surplus: Usd,
    deficit: Usd,
}

impl SignedUsd {
    /// `more - less`
    pub fn difference(more: Usd, less: Usd) -> Self {
        Self { surplus: more.saturating_sub(less), deficit: less.saturating_sub(more) }
    }

    /// How far it is above zero.
    pub fn surplus(self) -> Usd {
        self.surplus
    }

    /// How far it is below zero.
    pub fn deficit(self) -> Usd {
        self.deficit
    }

    pub fn negated(self) -> Self {
        Self { surplus: self.deficit, deficit: self.surplus }
    }

    /// `None` past [`Usd::MAX`] either way.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        Some(Self::difference(self.surplus.checked_add(other.surplus)?, self.deficit.checked_add(other.deficit)?))
    }

    /// For counters and reports.
    pub fn saturating_add(self, other: Self) -> Self {
        Self::difference(self.surplus.saturating_add(other.surplus), self.deficit.saturating_add(other.deficit))
    }
}

impl From<Usd> for SignedUsd {
    fn from(surplus: Usd) -> Self {
        Self { surplus, deficit: Usd::ZERO }
    }
}

impl FromStr for SignedUsd {
    type Err = NumberFault;

    fn from_str(text: &str) -> Result<Self, NumberFault> {
        match text.strip_prefix('-') {
            Some(digits) => Ok(Self::from(digits.parse::<Usd>()?).negated()),
            None => Ok(Self::from(text.strip_prefix('+').unwrap_or(text).parse::<Usd>()?)),
        }
    }
}

impl fmt::Display for SignedUsd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.deficit.is_zero() { self.surplus.fmt(f) } else { write!(f, "-{}", self.deficit) }
    }
}

exact::serde_by_text!(SignedUsd);

impl JsonSchema for SignedUsd {
    fn schema_name() -> Cow<'static, str> {
        "SignedUsd".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let kinds: &[&str] = if generator.contract().is_serialize() { &["string"] } else { &["string", "number"] };
        json_schema!({
            "description": "US dollars, exact to 12 places, which may be negative.",
            "type": kinds,
            "pattern": r"^-?[0-9]{1,16}(\.[0-9]{1,12})?$",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_agree_with_whole_picodollars() {
        let mut random = fastrand::Rng::with_seed(1);
        let signed = |pico: i128| format!("{pico}e-12").parse::<SignedUsd>().ok();
        for _ in 0..5_000 {
            let [a, b] = [(); 2].map(|()| random.i128(-(10i128.pow(27))..10i128.pow(27)) >> random.u32(..90));
            let sum = signed(a).unwrap().checked_add(signed(b).unwrap());
            assert_eq!(sum, a.checked_add(b).and_then(signed));
            assert_eq!(signed(a).unwrap().to_string().parse().ok(), signed(a));
        }
    }
}
