//! The hold that a run starts with and the bill that it ends with.

use serde::{Deserialize, Serialize};
use toolbooth_wire::{
    Exact, Usd,
    admin::Takings,
    run::{BillingReason, Usage, UsageStatus},
};

use crate::{
    is_default,
    price::{Measured, Price, Rule, Tariff, Unrounded},
    quantity::Gap,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    /// The ceiling before the multiplier: the most that the provider should bill.
    pub base: Usd,
    /// What counts against the caller's cap and budgets.
    pub amount: Usd,
    pub multiplier: Exact,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub promotion_id: Option<String>,
    /// The account pays the provider itself, so its balance is not touched.
    #[serde(default, skip_serializing_if = "is_default")]
    pub own_key: bool,
}

/// Which multiplier a call gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deal {
    Standard,
    /// The account has calls left under the promotion.
    Promoted,
    OwnKey,
}

impl Hold {
    /// `None` when it overflows.
    pub fn new(price: &Price, tariff: &Tariff, deal: Deal) -> Option<Self> {
        let promotion = price.promotion.as_ref().filter(|promotion| match deal {
            Deal::Standard => promotion.per_account_daily_calls.is_none(),
            Deal::Promoted => true,
            Deal::OwnKey => false,
        });
        let own_key = deal == Deal::OwnKey;
        let multiplier = match promotion {
            Some(promotion) => promotion.multiplier.clone(),
            None if own_key => Exact::one(),
            None => price.multiplier.clone(),
        };
        let maximum = price.maximum(tariff);
        let promotion_id = promotion.map(|promotion| promotion.id.clone());
        Some(Self { base: maximum.rounded()?, amount: maximum.times(&multiplier)?, multiplier, promotion_id, own_key })
    }

    /// What is held of the balance.
    pub fn reserved(&self) -> Usd {
        if self.own_key { Usd::ZERO } else { self.amount }
    }
}

/// How a run ended, as far as money goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Success,
    /// A success that the provider does not bill.
    Free,
    Empty,
    Error,
    Timeout,
    Stop,
    /// The provider did no work.
    Unbilled(BillingReason),
    /// The provider may have done the work, but there is no result to charge for.
    Lost(BillingReason),
    /// The same, where the provider has said what the work used.
    Undelivered(BillingReason),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    pub reason: BillingReason,
    pub base: Option<Usd>,
    /// What counts against budgets: the charge, or the list price on the account's own key.
    pub spent: Usd,
    pub takings: Takings,
    pub meters: Vec<Usage>,
}

impl Bill {
    pub fn charge(&self) -> Usd {
        self.takings.charged_usd
    }
}

fn rule_and_waiver(price: &Price, ending: Ending) -> (Rule, BillingReason) {
    match ending {
        Ending::Success => (Rule::Charge, BillingReason::WaivedUnknownCost),
        Ending::Free => (Rule::Waive, BillingReason::ZeroBase),
        Ending::Empty => (price.rules.empty, BillingReason::WaivedEmptyResult),
        Ending::Error => (price.rules.error, BillingReason::WaivedProviderError),
        Ending::Timeout => (price.rules.timeout, BillingReason::WaivedTimeout),
        Ending::Stop => (price.rules.stop, BillingReason::WaivedStopped),
        Ending::Unbilled(reason) => (Rule::Waive, reason),
        Ending::Lost(reason) | Ending::Undelivered(reason) => (Rule::Absorb, reason),
    }
}

/// The charge is never more than the hold, whatever was measured.
pub fn settle(price: &Price, tariff: &Tariff, hold: &Hold, ending: Ending, measured: &Measured) -> Bill {
    let (rule, waiver) = rule_and_waiver(price, ending);
    let usage = if matches!(ending, Ending::Lost(_)) { Err(Gap::Missing) } else { price.of_usage(tariff, measured) };
    let unknown = matches!(usage, Err(Gap::Missing | Gap::Invalid));
    let base = usage.as_ref().ok().and_then(Unrounded::rounded);
    let owed = base.unwrap_or(if unknown { hold.base } else { Usd::MAX });
    let mut takings = Takings { runs: 1, ..Takings::default() };
    let meters = receipt_lines(price, tariff, measured, rule == Rule::Waive);

    if rule == Rule::Waive {
        let base = (ending == Ending::Free).then_some(Usd::ZERO);
        return Bill { reason: waiver, base, spent: Usd::ZERO, takings, meters };
    }
    if hold.own_key {
        let reason = if rule == Rule::Charge { BillingReason::ZeroBase } else { waiver };
        return Bill { reason, base: Some(Usd::ZERO), spent: owed.min(hold.amount), takings, meters };
    }
    takings.owed_usd = owed;
    if rule == Rule::Absorb || unknown {
        takings.waived_usd = owed;
        takings.unknown_cost_runs = unknown.into();
        let reason = if rule == Rule::Absorb { waiver } else { BillingReason::WaivedUnknownCost };
        return Bill { reason, base, spent: Usd::ZERO, takings, meters };
    }

    let percent = percent_to_pay(price, measured);
    let asked = usage.ok().and_then(|usage| usage.percent(percent).times(&hold.multiplier));
    takings.charged_usd = asked.map_or(hold.amount, |asked| asked.min(hold.amount));
    takings.capped_usd = owed.saturating_sub(hold.base);
    let reason = match asked {
        _ if owed.is_zero() && takings.charged_usd.is_zero() => BillingReason::ZeroBase,
        Some(asked) if asked.is_zero() => BillingReason::FreePromotion,
        Some(asked) if asked <= hold.amount => BillingReason::Charged,
        _ => BillingReason::ChargedCapped,
    };
    Bill { reason, base, spent: takings.charged_usd, takings, meters }
}

fn percent_to_pay(price: &Price, measured: &Measured) -> u8 {
    match (&price.offer, &measured.pixels) {
        (Some(offer), Some(pixels)) if *pixels >= offer.min_pixels.into() => 100u8.saturating_sub(offer.percent_off),
        _ => 100,
    }
}

fn receipt_lines(price: &Price, tariff: &Tariff, measured: &Measured, nothing_owed: bool) -> Vec<Usage> {
    let lines = price.meters.iter().zip(&tariff.lines).zip(&measured.quantities);
    lines
        .map(|((meter, line), quantity)| {
            let (quantity, status) = match quantity {
                _ if nothing_owed || line.is_none() => (Some(Exact::zero()), UsageStatus::None),
                Ok(quantity) => (Some(quantity.clone()), UsageStatus::Known),
                Err(_) => (None, UsageStatus::Unknown),
            };
            Usage { unit: meter.unit.clone(), quantity, status }
        })
        .collect()
}
