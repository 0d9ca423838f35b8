//! The keys under `pricing`.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Value};
use toolbooth_terms::{
    condition::{AnyOf, Condition},
    one_or_many::OneOrMany,
    pointer::Pointer,
    price::Rule,
    quantity::Quantity,
};
use toolbooth_wire::{Exact, Millis, json, text::without_position};

/// `free`, one price, or prices that follow one another.
#[derive(Clone, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PricingSource {
    Free,
    #[serde(untagged)]
    One(Box<PeriodSource>),
    #[serde(untagged)]
    Scheduled(Vec<PeriodSource>),
}

impl PricingSource {
    pub fn periods(&self) -> &[PeriodSource] {
        match self {
            Self::Free => &[],
            Self::One(period) => std::slice::from_ref(period),
            Self::Scheduled(periods) => periods,
        }
    }

    /// The places in the input that any of its prices reads.
    pub fn input_pointers(&self) -> Vec<&Pointer> {
        let mut pointers = Vec::new();
        let mut quantities = Vec::new();
        for period in self.periods() {
            for meter in &period.meters {
                quantities.extend(meter.used.iter().chain(&meter.max));
                pointers.extend(meter.when.iter().flat_map(AnyOf::leaves).filter_map(Condition::pointer));
                if let Some(RateSource::By { by, .. }) = &meter.usd {
                    pointers.push(by);
                }
            }
            quantities.extend(period.image.iter().flat_map(|image| &image.offer).map(|offer| &offer.pixels));
        }
        pointers.extend(quantities.into_iter().flat_map(Quantity::leaves).filter_map(Quantity::input_pointer));
        pointers
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PeriodSource {
    pub multiplier: Option<Exact>,
    #[serde(default)]
    pub source: Citation,
    pub meters: Vec<MeterSource>,
    #[serde(default)]
    pub rules: RulesSource,
    /// The default is `source.retrieved_at`, or else 1970.
    pub effective_from: Option<Millis>,
    /// Exclusive.
    pub effective_to: Option<Millis>,
    #[serde(default)]
    pub promotions: Vec<PromotionSource>,
    pub image: Option<ImageSource>,
    pub video: Option<VideoSource>,
}

/// Where the provider publishes the price.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Citation {
    pub summary: Option<String>,
    pub url: Option<String>,
    pub retrieved_at: Option<Millis>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RulesSource {
    pub empty: Option<Rule>,
    pub error: Option<Rule>,
    pub timeout: Option<Rule>,
    pub stop: Option<Rule>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MeterSource {
    /// What is counted. `usd` marks a cost that the provider reports.
    pub unit: String,
    pub usd: Option<RateSource>,
    pub per: Option<Exact>,
    pub round: Option<Round>,
    #[serde(default)]
    pub min: Exact,
    #[serde(default)]
    pub included: Exact,
    pub when: Option<AnyOf>,
    pub used: Option<Quantity>,
    pub max: Option<Quantity>,
    /// Why the provider will not go past `max`, where the request does not tell it to.
    pub max_because: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Round {
    Up,
}

/// Dollars, a named rate, or a choice between such by an input.
#[derive(Clone, JsonSchema)]
#[serde(untagged)]
pub enum RateSource {
    Dollars(Exact),
    Named {
        rate: String,
        times: Option<Exact>,
    },
    By {
        by: Pointer,
        #[schemars(with = "std::collections::BTreeMap<String, RateSource>")]
        cases: Vec<(String, RateSource)>,
    },
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromotionSource {
    pub id: String,
    /// Takes the place of the price's own.
    pub multiplier: Exact,
    pub starts_at: Option<Millis>,
    /// Exclusive.
    pub ends_at: Option<Millis>,
    pub note: Option<String>,
    pub per_account_daily_calls: Option<NonZeroU32>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImageSource {
    pub sample: Option<SampleSource>,
    pub offer: Option<OfferSource>,
}

/// One image's size, and how much of the first meter it uses.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SampleSource {
    pub width: u32,
    pub height: u32,
    pub usage: Exact,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OfferSource {
    pub percent_off: u8,
    pub min_delivered_pixels: u64,
    /// The pixels in the delivered image.
    pub pixels: Quantity,
    /// Exclusive.
    pub ends_at: Millis,
}

/// The first meter's unit is `second` or `clip`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VideoSource {
    /// The sample's length, which for `clip` is the clip's.
    pub sample_seconds: NonZeroU32,
    /// How reference footage is billed, in words.
    pub reference_billing: Option<String>,
}

impl<'de> Deserialize<'de> for PricingSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany {
            expected: "`free`, a price with `meters`, or a list of prices",
            one: |period| Self::One(Box::new(period)),
            many: Self::Scheduled,
            null: None,
            word: Some(("free", Self::Free)),
        })
    }
}

// A derived untagged enum would lose the place of an error, and read numbers as floats.
impl<'de> Deserialize<'de> for RateSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(&Value::deserialize(deserializer)?, true).map_err(D::Error::custom)
    }
}

impl RateSource {
    fn read(value: &Value, may_choose: bool) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Keys {
            rate: Option<String>,
            times: Option<Exact>,
            by: Option<Pointer>,
            cases: Option<Map<String, Value>>,
        }
        if !value.is_object() {
            return Exact::from_json(value).map(Self::Dollars).map_err(|fault| format!("{value} {fault}"));
        }
        match serde_json::from_str(&json::text(value)).map_err(|error| without_position(&error))? {
            Keys { rate: Some(rate), times, by: None, cases: None } => Ok(Self::Named { rate, times }),
            Keys { rate: None, times: None, by: Some(by), cases: Some(cases) } if may_choose => {
                let cases = cases.into_iter().map(|(case, rate)| Ok((case, Self::read(&rate, false)?)));
                Ok(Self::By { by, cases: cases.collect::<Result<_, String>>()? })
            }
            _ => Err("a rate is an amount, {rate, times}, or {by, cases} of those".to_owned()),
        }
    }
}
