//! Turns written meters into priced ones.

use std::collections::BTreeSet;

use toolbooth_terms::{
    price::{Meter, Rate, USD_UNIT},
    quantity::Quantity,
};
use toolbooth_wire::{Exact, exact::plain_spelling};

use super::source::{MeterSource, RateSource};
use crate::{
    report::{Findings, suggestion},
    source::Rates,
};

pub struct Resolver<'a> {
    pub rates: &'a Rates,
    /// Named rates that are null. They count as 1, so that the meters can still be checked.
    pub unset: BTreeSet<String>,
    /// The request tells the provider the hold.
    pub passes_hold: bool,
}

impl Resolver<'_> {
    fn amount(&mut self, source: &RateSource, at: &str, findings: &mut Findings) -> Exact {
        let (rate, times) = match source {
            RateSource::Named { rate, times } => (rate, times),
            RateSource::Dollars(amount) => return amount.clone(),
            RateSource::By { .. } => return Exact::one(),
        };
        match self.rates.get(rate) {
            Some(Some(amount)) => return amount.times(times.as_ref().unwrap_or(&Exact::one())),
            Some(None) => {
                self.unset.insert(rate.clone());
            }
            None => {
                let near = suggestion(rate, self.rates.keys().map(String::as_str));
                findings.error(at, format!("provider.yaml has no rate `{rate}` under `rates`.{near}"));
            }
        }
        Exact::one()
    }

    fn rate(&mut self, source: &MeterSource, at: &str, findings: &mut Findings) -> Rate {
        let at = format!("{at}/usd");
        match &source.usd {
            Some(RateSource::By { by, cases }) => {
                let mut priced: Vec<_> =
                    cases.iter().map(|(case, rate)| (case.clone(), self.amount(rate, &at, findings))).collect();
                // A numeric input is looked up by its plain spelling, so `1.50` must answer to `1.5` too.
                let respelled = |(case, rate): &(String, Exact)| {
                    Some((plain_spelling(case).filter(|plain| plain != case)?, rate.clone()))
                };
                priced.extend(priced.iter().filter_map(respelled).collect::<Vec<_>>());
                Rate::By { at: by.clone(), cases: priced }
            }
            Some(single) => Rate::Fixed(self.amount(single, &at, findings)),
            None => {
                if source.unit != USD_UNIT {
                    findings.error(
                        &at,
                        "The meter needs `usd`. For a rate that the operator sets, write `usd: {rate: NAME}`.",
                    );
                }
                Rate::Fixed(Exact::one())
            }
        }
    }

    pub fn meter(&mut self, source: &MeterSource, at: &str, findings: &mut Findings) -> Meter {
        if source.used.is_some() && source.max.is_none() {
            findings.error(at, "A meter with `used` needs `max`, the quantity to reserve.");
        }
        if source.per.as_ref().is_some_and(Exact::is_zero) {
            findings.error(&format!("{at}/per"), "`per` must be more than zero.");
        }
        let max = source.max.clone().unwrap_or(Quantity::Number(Exact::one()));
        let used = source.used.clone().unwrap_or_else(|| max.clone());
        let asks_for_it = max.leaves().iter().any(|leaf| leaf.input_pointer().is_some());
        if used.reads_reply()
            && source.max.is_some()
            && !(asks_for_it || self.passes_hold || source.max_because.is_some())
        {
            let advice = "Usage past it is your loss. Pass it in `request.set`, or say why it holds in `max_because`.";
            findings.warn(
                &format!("{at}/max"),
                format!("Nothing in the request holds the provider to this ceiling. {advice}"),
            );
        }
        Meter {
            unit: source.unit.clone(),
            rate: self.rate(source, at, findings),
            per: source.per.clone().filter(|per| !per.is_zero()).unwrap_or_else(Exact::one),
            round_up: source.round.is_some(),
            min: source.min.clone(),
            included: source.included.clone(),
            when: source.when.clone(),
            used,
            max,
        }
    }
}
