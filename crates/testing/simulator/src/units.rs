//! What all parts of the simulator count in.

use std::collections::BTreeMap;

use toolbooth_wire::Usd;

/// Whole picodollars: the auditor shares no arithmetic with what it checks.
pub type Pico = i128;
pub const CENT: Pico = 10_000_000_000;

/// The error is a broken promise.
pub type Checked<T = ()> = Result<T, String>;

/// How often each thing happened, which shows what a clean run covered.
#[derive(Debug, Default, PartialEq)]
pub struct Tally(pub BTreeMap<String, u64>);

impl Tally {
    pub(crate) fn note(&mut self, what: &str) {
        *self.0.entry(what.to_owned()).or_default() += 1;
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(what, count)| *self.0.entry(what).or_default() += count);
    }

    pub fn of(&self, what: &str) -> u64 {
        self.0.get(what).copied().unwrap_or(0)
    }
}

pub fn usd(pico: Pico) -> Usd {
    format!("{}.{:012}", pico / 10i128.pow(12), pico % 10i128.pow(12)).parse().expect("the amount is in range")
}

pub fn pico(usd: Usd) -> Pico {
    let text = usd.to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    format!("{whole}{fraction:0<12}").parse().expect("an amount is digits")
}
