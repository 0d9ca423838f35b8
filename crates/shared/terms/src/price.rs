//! Meters, and the arithmetic that turns quantities into dollars.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{Exact, Usd};

pub use crate::text::case_name;
use crate::{
    condition::{AnyOf, Condition},
    files::FileSizes,
    is_default,
    pointer::Pointer,
    quantity::{Gap, Measure, Quantity},
    reply::Reply,
};

/// The unit of a cost that the provider reports.
pub const USD_UNIT: &str = "usd";

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub meters: Vec<Meter>,
    pub multiplier: Exact,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: Rules,
    pub promotion: Option<Promotion>,
    pub offer: Option<PixelOffer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    pub unit: String,
    pub rate: Rate,
    pub per: Exact,
    #[serde(default, skip_serializing_if = "is_default")]
    pub round_up: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub min: Exact,
    #[serde(default, skip_serializing_if = "is_default")]
    pub included: Exact,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<AnyOf>,
    pub used: Quantity,
    pub max: Quantity,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rate {
    Fixed(Exact),
    /// Keyed by [`case_name`], in the order written.
    By {
        at: Pointer,
        cases: Vec<(String, Exact)>,
    },
}

/// What each way of not succeeding costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub empty: Rule,
    pub error: Rule,
    pub timeout: Rule,
    pub stop: Rule,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Nobody pays.
    #[default]
    Waive,
    /// The customer does not pay, but the provider is still owed.
    Absorb,
    Charge,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Promotion {
    pub id: String,
    /// Takes the place of the price's own.
    pub multiplier: Exact,
    pub per_account_daily_calls: Option<u32>,
}

/// A discount on the whole call when the delivered image is large enough.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PixelOffer {
    pub percent_off: u8,
    pub min_pixels: u64,
    pub pixels: Quantity,
}

/// A price bound to one input. With it, settling needs only the reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tariff {
    /// One for each meter; `None` where its `when` does not hold.
    pub lines: Vec<Option<Line>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixels: Option<Quantity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub rate: Exact,
    pub max: Exact,
    pub used: Quantity,
}

/// What a reply says was used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub quantities: Vec<Measure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixels: Option<Exact>,
}

/// An amount that has not been divided or rounded yet.
#[derive(Clone, Debug)]
pub struct Unrounded {
    dividend: Exact,
    divisor: Exact,
}

impl From<Usd> for Unrounded {
    fn from(amount: Usd) -> Self {
        Self { dividend: amount.exact(), divisor: Exact::one() }
    }
}

impl Unrounded {
    /// `None` past the largest amount.
    pub fn times(&self, multiplier: &Exact) -> Option<Usd> {
        Usd::rounded(&self.dividend.times(multiplier), &self.divisor)
    }

    pub fn rounded(&self) -> Option<Usd> {
        Usd::rounded(&self.dividend, &self.divisor)
    }

    pub fn percent(self, percent: u8) -> Self {
        Self { dividend: self.dividend.times(&u64::from(percent).into()), divisor: self.divisor.times(&100.into()) }
    }
}

impl Meter {
    /// `None` if the input gives it no rate or no ceiling.
    fn bind(&self, input: &Value, files: &FileSizes) -> Option<Line> {
        let rate = self.rate.for_input(input)?.clone();
        let max = self.max.bind(input, files).measure(None).ok()?;
        Some(Line { rate, max, used: self.used.bind(input, files) })
    }
}

impl Rate {
    pub fn for_input(&self, input: &Value) -> Option<&Exact> {
        match self {
            Self::Fixed(rate) => Some(rate),
            Self::By { at, cases } => {
                let name = case_name(at.find(input)?);
                cases.iter().find(|(case, _)| *case == name).map(|(_, rate)| rate)
            }
        }
    }

    /// Each rate, with the input value that picks it.
    pub fn tiers(&self) -> Vec<(Option<&str>, &Exact)> {
        match self {
            Self::Fixed(rate) => vec![(None, rate)],
            Self::By { cases, .. } => cases.iter().map(|(case, rate)| (Some(case.as_str()), rate)).collect(),
        }
    }
}

/// Adds up meters, each with its rate and quantity, over one common divisor.
pub fn total<'a>(items: impl IntoIterator<Item = (&'a Meter, &'a Exact, &'a Exact)>) -> Unrounded {
    let mut by_divisor: BTreeMap<Exact, Exact> = BTreeMap::new();
    for (meter, rate, quantity) in items {
        let counted = quantity.max(&meter.min).less(&meter.included);
        let whole_blocks = if meter.round_up { counted.blocks_of(&meter.per) } else { None };
        let (units, divisor) = match whole_blocks {
            Some(blocks) => (blocks, Exact::one()),
            None => (counted, meter.per.clone()),
        };
        let sum = by_divisor.entry(divisor).or_default();
        *sum = sum.plus(&units.times(rate));
    }
    let zero = Unrounded { dividend: Exact::zero(), divisor: Exact::one() };
    by_divisor.iter().fold(zero, |sum, (divisor, dividend)| Unrounded {
        dividend: sum.dividend.times(divisor).plus(&dividend.times(&sum.divisor)),
        divisor: sum.divisor.times(divisor),
    })
}

impl Price {
    pub fn free() -> Self {
        let one = Quantity::Number(Exact::one());
        let meter = Meter {
            unit: "request".to_owned(),
            rate: Rate::Fixed(Exact::zero()),
            per: Exact::one(),
            round_up: false,
            min: Exact::zero(),
            included: Exact::zero(),
            when: None,
            used: one.clone(),
            max: one,
        };
        Self { meters: vec![meter], multiplier: Exact::one(), rules: Rules::default(), promotion: None, offer: None }
    }

    /// The multiplier that every call gets. A promotion with a daily count may run out, so it does not count.
    pub fn assured_multiplier(&self) -> &Exact {
        let uncounted = self.promotion.as_ref().filter(|promotion| promotion.per_account_daily_calls.is_none());
        uncounted.map_or(&self.multiplier, |promotion| &promotion.multiplier)
    }

    /// The places in an input that its ceiling depends on.
    pub fn input_pointers(&self) -> impl Iterator<Item = &Pointer> {
        self.meters.iter().flat_map(|meter| {
            let rate = if let Rate::By { at, .. } = &meter.rate { Some(at) } else { None };
            let conditions = meter.when.iter().flat_map(AnyOf::leaves).filter_map(Condition::pointer);
            meter.max.leaves().into_iter().filter_map(Quantity::input_pointer).chain(rate).chain(conditions)
        })
    }

    /// Fails with the meter that this input gives no ceiling.
    pub fn bind(&self, input: &Value, files: &FileSizes) -> Result<Tariff, &Meter> {
        let mut lines = Vec::with_capacity(self.meters.len());
        for meter in &self.meters {
            let applies = meter.when.as_ref().is_none_or(|when| when.holds(input));
            let line = if applies { Some(meter.bind(input, files).ok_or(meter)?) } else { None };
            lines.push(line);
        }
        let pixels = self.offer.as_ref().map(|offer| offer.pixels.bind(input, files));
        Ok(Tariff { lines, pixels })
    }

    /// The base price with `max` in place of `used`.
    pub fn maximum(&self, tariff: &Tariff) -> Unrounded {
        let lines = self.meters.iter().zip(&tariff.lines);
        total(lines.filter_map(|(meter, line)| line.as_ref().map(|line| (meter, &line.rate, &line.max))))
    }

    /// The base price of what was used.
    pub fn of_usage(&self, tariff: &Tariff, measured: &Measured) -> Result<Unrounded, Gap> {
        let mut items = Vec::new();
        let mut overflowed = false;
        for (index, (meter, line)) in self.meters.iter().zip(&tariff.lines).enumerate() {
            let Some(line) = line else { continue };
            match measured.quantities.get(index).unwrap_or(&Err(Gap::Missing)) {
                Ok(quantity) => items.push((meter, &line.rate, quantity)),
                Err(Gap::Overflow) => overflowed |= !line.rate.is_zero(),
                Err(gap) => return Err(*gap),
            }
        }
        if overflowed { Err(Gap::Overflow) } else { Ok(total(items)) }
    }
}

impl Tariff {
    pub fn measure(&self, reply: Option<&Reply>) -> Measured {
        let quantity = |line: &Option<Line>| line.as_ref().map_or(Ok(Exact::zero()), |line| line.used.measure(reply));
        Measured {
            quantities: self.lines.iter().map(quantity).collect(),
            pixels: self.pixels.as_ref().and_then(|pixels| pixels.measure(reply).ok()),
        }
    }
}

impl Measured {
    /// Fills what this reply did not mention from another.
    pub fn or(mut self, other: &Self) -> Self {
        for (quantity, fallback) in self.quantities.iter_mut().zip(&other.quantities) {
            if *quantity == Err(Gap::Missing) {
                quantity.clone_from(fallback);
            }
        }
        self.pixels = self.pixels.or_else(|| other.pixels.clone());
        self
    }
}
