//! Stripe's objects, cut down to what decides a credit.

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use toolbooth_wire::{Usd, text::shorten};

use crate::{Reversals, Stage};

/// A Checkout Session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckoutSession {
    pub id: String,
    pub url: Option<String>,
    /// In one of ours, the top-up's id.
    pub client_reference_id: Option<String>,
    pub payment_intent: Option<String>,
    pub status: Option<String>,
    pub payment_status: Option<String>,
    pub currency: Option<String>,
    pub amount_total: Option<u32>,
    /// Otherwise it is in test mode, where anyone can pay with a test card.
    pub livemode: bool,
    /// Ours. It was completed, but no money will come of it.
    pub has_failed: bool,
}

impl CheckoutSession {
    /// `None` unless it has been paid, and in dollars.
    pub fn paid(&self) -> Option<Usd> {
        let is_in_dollars = self.currency.as_ref().is_some_and(|currency| currency.eq_ignore_ascii_case("usd"));
        if self.has_failed || !is_in_dollars || self.payment_status.as_deref() != Some("paid") {
            return None;
        }
        self.amount_total.map(Usd::from_cents)
    }

    /// For a gateway that takes only real money.
    pub fn unless_in_test_mode(self) -> Self {
        Self { has_failed: self.has_failed || !self.livemode, ..self }
    }

    pub fn has_expired(&self) -> bool {
        self.status.as_deref() == Some("expired")
    }
}

/// A charge, a refund or a dispute.
#[derive(Deserialize)]
struct Movement {
    id: String,
    payment_intent: Option<String>,
    status: Option<String>,
    #[serde(default)]
    amount: u32,
    #[serde(default)]
    amount_refunded: u32,
    #[serde(default)]
    payment_method_details: Value,
}

impl Movement {
    fn has_status(&self, statuses: &[&str]) -> bool {
        self.status.as_deref().is_some_and(|status| statuses.contains(&status))
    }

    fn as_charge(&self) -> Reversals {
        Reversals::of_charge(self.amount_refunded)
    }

    fn as_refund(&self) -> Reversals {
        Reversals::of_refund(self.id.clone(), self.amount, self.has_status(&["failed", "canceled"]))
    }

    fn as_dispute(&self) -> Reversals {
        let case_type = self.payment_method_details.pointer("/card/case_type").and_then(Value::as_str);
        let stage = match self.status.as_deref().unwrap_or_default() {
            "prevented" if case_type == Some("resolution") => Stage::Resolved,
            status if status.starts_with("warning_") => Stage::Inquiry,
            _ => Stage::Chargeback,
        };
        let is_won = stage == Stage::Chargeback && self.has_status(&["won", "prevented"]);
        Reversals::of_dispute(self.id.clone(), self.amount, stage, is_won)
    }
}

/// What a webhook tells.
#[derive(Debug)]
pub enum Event {
    Session(CheckoutSession),
    Reversal { payment_intent: String, reversals: Reversals },
}

impl Event {
    /// `None` for one that says nothing of a credit. The Stripe account may sell other things too.
    pub fn read(body: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Envelope<'a> {
            #[serde(rename = "type")]
            kind: String,
            #[serde(borrow)]
            data: Data<'a>,
        }
        #[derive(Deserialize)]
        struct Data<'a> {
            #[serde(borrow)]
            object: &'a RawValue,
        }
        let Envelope { kind, data } = serde_json::from_slice(body).ok()?;
        let (family, _) = kind.rsplit_once('.')?;
        let interpret = match family {
            "checkout.session" => {
                let session: CheckoutSession = serde_json::from_str(data.object.get()).ok()?;
                return Some(Self::Session(CheckoutSession {
                    has_failed: kind.ends_with(".async_payment_failed"),
                    ..session
                }));
            }
            "charge" if kind == "charge.refunded" => Movement::as_charge,
            "refund" | "charge.refund" => Movement::as_refund,
            "charge.dispute" => Movement::as_dispute,
            _ => return None,
        };
        let movement: Movement = serde_json::from_str(data.object.get()).ok()?;
        Some(Self::Reversal { reversals: interpret(&movement), payment_intent: movement.payment_intent? })
    }
}

/// From the bodies of a payment's two lists. One that could not be had adds nothing.
pub fn reversals_listed(payment_intent: &str, refunds: &[u8], disputes: &[u8]) -> Reversals {
    #[derive(Default, Deserialize)]
    struct List {
        data: Vec<Movement>,
    }
    let of_payment = |body: &[u8]| {
        let list: List = serde_json::from_slice(body).unwrap_or_default();
        list.data.into_iter().filter(|movement| movement.payment_intent.as_deref() == Some(payment_intent))
    };
    let mut all = Reversals::default();
    of_payment(refunds).for_each(|refund| all.merge(&refund.as_refund()));
    of_payment(disputes).for_each(|dispute| all.merge(&dispute.as_dispute()));
    all
}

/// The `code` and `param` of an error, for the log. Its message can quote a part of the key.
pub fn error_in_brief(body: &[u8]) -> String {
    let answer: Value = serde_json::from_slice(body).unwrap_or_default();
    let field = |name: &str| Some(format!(", {name} {}", shorten(answer.get("error")?.get(name)?.as_str()?, 100)));
    ["type", "code", "param"].into_iter().filter_map(field).collect()
}
