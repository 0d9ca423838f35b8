//! What the compiler writes into a bundle.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use toolbooth_wire::{
    Millis, Usd,
    contract::{Contract, Eligibility, Mode, Pricing},
    find::Topic,
};

use crate::credentials::ProviderSettings;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// It may hold the sandbox and plain-HTTP providers.
    pub development: bool,
    /// Each different list of settings that a tool requires of the operator, sorted.
    pub requirements: Vec<Vec<String>>,
    pub groups: Vec<Topic>,
    pub categories: Vec<Topic>,
}

/// By provider, for those that take a key or a variable.
pub type Settings = BTreeMap<String, ProviderSettings>;

/// A way to filter tools.
#[derive(Clone, Copy)]
pub enum Facet {
    Provider,
    Category,
    Group,
    Tag,
    ProviderName,
    Capability,
    Eligibility,
    Mode,
    Sandbox,
    General,
    /// The stem of a word in the name of an input, or of a field of the output.
    Input,
    Output,
}

impl Facet {
    pub fn term(self, value: &str) -> String {
        format!("{}:{}", self as u8, value.trim().to_lowercase())
    }
}

/// The names under `properties`, anywhere in a schema.
pub fn field_names(schema: &Value) -> Vec<&str> {
    let mut names = Vec::new();
    let mut pending = std::collections::VecDeque::from([schema]);
    while let Some(value) = pending.pop_front() {
        pending.extend(value.as_array().into_iter().flatten());
        for (keyword, member) in value.as_object().into_iter().flatten() {
            match (keyword.as_str(), member) {
                ("properties", Value::Object(fields)) => {
                    names.extend(fields.keys().map(String::as_str));
                    pending.extend(fields.values());
                }
                ("examples" | "default" | "enum" | "const", _) => {}
                _ => pending.push_back(member),
            }
        }
    }
    names
}

/// What ordering equally relevant tools needs, without decoding them.
#[derive(Clone, Copy, Default)]
pub struct Row {
    /// One more than its index in [`Manifest::requirements`], or zero.
    pub requirement: u16,
    /// Lower is cheaper. [`Row::UNPRICED`] when it has no price.
    pub price_rank: u16,
}

impl Row {
    pub const UNPRICED: u16 = u16::MAX;

    pub fn to_bytes(self) -> [u8; 4] {
        let [a, b] = self.requirement.to_le_bytes();
        let [c, d] = self.price_rank.to_le_bytes();
        [a, b, c, d]
    }

    pub fn from_bytes([a, b, c, d]: [u8; 4]) -> Self {
        Self { requirement: u16::from_le_bytes([a, b]), price_rank: u16::from_le_bytes([c, d]) }
    }
}

/// Values that each hold from a time until the next one's. The first also holds before its time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timeline<T> {
    pub first: T,
    pub later: Vec<(Millis, T)>,
}

impl<T> Timeline<T> {
    pub fn at(&self, now: Millis) -> &T {
        self.later.iter().rev().find(|(from, _)| *from <= now).map_or(&self.first, |(_, value)| value)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.first).chain(self.later.iter().map(|(_, value)| value))
    }

    pub fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Timeline<U> {
        Timeline { first: convert(&self.first), later: self.later.iter().map(|(at, v)| (*at, convert(v))).collect() }
    }
}

/// What discover reads.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub tool_id: String,
    pub title: String,
    pub category: Option<String>,
    /// The names of the secrets and variables that the operator must set.
    #[serde(default)]
    pub settings: Vec<String>,
    pub provider_name: String,
    pub eligibility: Eligibility,
    pub capability: Option<String>,
    pub mode: Mode,
    pub prices: Timeline<ListedPrice>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ListedPrice {
    /// The first example's ceiling or, with no example, the tool's.
    pub estimate: Option<Usd>,
    pub basis: String,
    /// When the price's source was read.
    pub read_at: Option<Millis>,
}

/// What describe, quote and invoke read, before it is written as a [`crate::record::Record`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Its `pricing`, `health` and `executable` are replaced when it is served.
    pub contract: Contract,
    pub settings: Vec<String>,
    pub offers: Timeline<Offer>,
}

/// The price during one stretch of time.
#[derive(Debug, Serialize, Deserialize)]
pub struct Offer {
    pub pricing: Pricing,
    /// [`toolbooth_terms::Terms`] as accounts store them, or why there is no price.
    pub terms: Result<Box<RawValue>, String>,
}
