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

/// A reported cost is not believed if it is past both this many ceilings and this amount.
const PLAUSIBLE_CEILINGS: u64 = 10;
const PLAUSIBLE_USD: Usd = Usd::from_cents(1_000);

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
        let base = maximum.rounded()?;
        let amount = maximum.times(&multiplier)?;
        let promotion_id = promotion.map(|promotion| promotion.id.clone());
        Some(Self { base, amount, multiplier, promotion_id, own_key })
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

/// Who bears the cost of a run. The reason is why the customer does not.
enum Payer {
    /// The provider bills nothing.
    Nobody(BillingReason),
    /// The provider bills the account directly, on the account's own key.
    KeyOwner(BillingReason),
    /// The provider is owed, but the customer is not charged.
    Operator(BillingReason),
    Customer,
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

fn who_pays(price: &Price, hold: &Hold, ending: Ending, cost: &Cost) -> Payer {
    let (rule, waiver) = rule_and_waiver(price, ending);
    match rule {
        Rule::Waive => Payer::Nobody(waiver),
        Rule::Absorb if hold.own_key => Payer::KeyOwner(waiver),
        Rule::Absorb => Payer::Operator(waiver),
        Rule::Charge if hold.own_key => Payer::KeyOwner(BillingReason::ZeroBase),
        Rule::Charge if cost.is_unknown() => Payer::Operator(BillingReason::WaivedUnknownCost),
        Rule::Charge => Payer::Customer,
    }
}

/// What the work cost at the provider's price.
enum Cost {
    Known(Unrounded),
    /// The provider reported more than can be believed.
    Implausible,
    /// The provider did not say, or said something that is not a quantity.
    Unknown,
}

fn is_plausible(cost: Usd, hold: &Hold) -> bool {
    cost <= PLAUSIBLE_USD || cost.exact() <= hold.base.exact().times(&Exact::from(PLAUSIBLE_CEILINGS))
}

impl Cost {
    fn of(price: &Price, tariff: &Tariff, hold: &Hold, ending: Ending, measured: &Measured) -> Self {
        if matches!(ending, Ending::Lost(_)) {
            return Self::Unknown;
        }
        match price.of_usage(tariff, measured) {
            Ok(amount) if amount.rounded().is_some_and(|cost| is_plausible(cost, hold)) => Self::Known(amount),
            Ok(_) | Err(Gap::Overflow) => Self::Implausible,
            Err(Gap::Missing | Gap::Invalid) => Self::Unknown,
        }
    }

    fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    /// One run, with what its provider is owed.
    fn takings(&self, hold: &Hold) -> Takings {
        Takings {
            owed_usd: self.owed(hold),
            unknown_cost_runs: self.is_unknown().into(),
            implausible_cost_runs: matches!(self, Self::Implausible).into(),
            ..one_run()
        }
    }

    /// For the receipt.
    fn base(&self) -> Option<Usd> {
        match self {
            Self::Known(amount) => amount.rounded(),
            Self::Implausible | Self::Unknown => None,
        }
    }

    /// What the provider is taken to be owed. An unknown cost counts as the most that it should be. An implausible
    /// one counts as twice that, so that it shows as a loss without swamping every other figure.
    fn owed(&self, hold: &Hold) -> Usd {
        match self {
            Self::Known(amount) => amount.rounded().unwrap_or(Usd::MAX),
            Self::Implausible => hold.base.saturating_add(hold.base),
            Self::Unknown => hold.base,
        }
    }

    /// The customer's price before the hold caps it. `None` past the largest amount.
    fn asked(&self, hold: &Hold, percent: u8) -> Option<Usd> {
        match self {
            Self::Known(amount) => amount.clone().percent(percent).times(&hold.multiplier),
            Self::Implausible | Self::Unknown => None,
        }
    }
}

/// The charge is never more than the hold, whatever was measured.
pub fn settle(price: &Price, tariff: &Tariff, hold: &Hold, ending: Ending, measured: &Measured) -> Bill {
    let cost = Cost::of(price, tariff, hold, ending, measured);
    let payer = who_pays(price, hold, ending, &cost);
    let nothing_owed = matches!(payer, Payer::Nobody(_));
    let meters = receipt_lines(price, tariff, measured, nothing_owed);
    match payer {
        Payer::Nobody(reason) => nobody_pays(reason, ending, meters),
        Payer::KeyOwner(reason) => key_owner_pays(reason, &cost, hold, meters),
        Payer::Operator(reason) => operator_pays(reason, &cost, hold, meters),
        Payer::Customer => customer_pays(&cost, hold, percent_to_pay(price, measured), meters),
    }
}

/// For a seller that is paid before it answers. What was `paid` is the cost, and is owed however the run ends.
pub fn settle_prepaid(
    price: &Price,
    tariff: &Tariff,
    hold: &Hold,
    ending: Ending,
    measured: &Measured,
    paid: Option<Usd>,
) -> Bill {
    let meters = receipt_lines(price, tariff, measured, paid.is_none());
    let (rule, waiver) = rule_and_waiver(price, ending);
    match paid.map(|amount| Cost::Known(amount.into())) {
        None if ending == Ending::Success => nobody_pays(BillingReason::ZeroBase, Ending::Free, meters),
        None => nobody_pays(waiver, ending, meters),
        Some(cost) if rule == Rule::Charge => customer_pays(&cost, hold, percent_to_pay(price, measured), meters),
        Some(cost) => operator_pays(waiver, &cost, hold, meters),
    }
}

fn one_run() -> Takings {
    Takings { runs: 1, ..Takings::default() }
}

fn nobody_pays(reason: BillingReason, ending: Ending, meters: Vec<Usage>) -> Bill {
    let base = if ending == Ending::Free { Some(Usd::ZERO) } else { None };
    Bill { reason, base, spent: Usd::ZERO, takings: one_run(), meters }
}

/// No money moves here, but the list price counts against budgets.
fn key_owner_pays(reason: BillingReason, cost: &Cost, hold: &Hold, meters: Vec<Usage>) -> Bill {
    let spent = cost.owed(hold).min(hold.amount);
    Bill { reason, base: Some(Usd::ZERO), spent, takings: one_run(), meters }
}

fn operator_pays(reason: BillingReason, cost: &Cost, hold: &Hold, meters: Vec<Usage>) -> Bill {
    let takings = Takings { waived_usd: cost.owed(hold), ..cost.takings(hold) };
    Bill { reason, base: cost.base(), spent: Usd::ZERO, takings, meters }
}

fn customer_pays(cost: &Cost, hold: &Hold, percent: u8, meters: Vec<Usage>) -> Bill {
    let owed = cost.owed(hold);
    let (charge, reason) = match cost.asked(hold, percent) {
        Some(asked) if asked.is_zero() => (asked, BillingReason::FreePromotion),
        Some(asked) if asked <= hold.amount => (asked, BillingReason::Charged),
        Some(_) | None => (hold.amount, BillingReason::ChargedCapped),
    };
    let cost_nothing = owed.is_zero() && charge.is_zero();
    let reason = if cost_nothing { BillingReason::ZeroBase } else { reason };
    let beyond_ceiling = owed.saturating_sub(hold.base);
    let takings = Takings { charged_usd: charge, capped_usd: beyond_ceiling, ..cost.takings(hold) };
    Bill { reason, base: cost.base(), spent: charge, takings, meters }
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
