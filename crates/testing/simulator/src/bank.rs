//! Card payments that are made, refunded and disputed, and what Stripe tells of them.

use std::collections::BTreeMap;

use fastrand::Rng;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;
use toolbooth_protocol::PaymentNews;
use toolbooth_wire::{Millis, json};
use url::{Url, form_urlencoded};

/// Every top-up is for this much.
pub const TOP_UP_CENTS: u32 = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact {
    /// The form is filled in, and the money has yet to come.
    Unpaid,
    Paid,
    /// Someone else's session, which names this top-up.
    PaidElsewhere,
    Refund {
        number: usize,
        cents: u32,
        has_failed: bool,
    },
    Dispute {
        is_won: bool,
    },
}

fn next_fact(history: &[Fact], random: &mut Rng) -> Fact {
    if !history.contains(&Fact::Paid) {
        return random.choice([Fact::Unpaid, Fact::PaidElsewhere, Fact::Paid, Fact::Paid]).unwrap();
    }
    match (random.u8(..4), random.choice(history)) {
        (0, _) => Fact::Refund { number: history.len(), cents: random.u32(1..TOP_UP_CENTS / 2), has_failed: false },
        (1, _) => Fact::Dispute { is_won: history.contains(&Fact::Dispute { is_won: false }) },
        (_, Some(&Fact::Refund { number, cents, .. })) => Fact::Refund { number, cents, has_failed: true },
        // An old webhook comes again.
        (_, earlier) => *earlier.expect("it has been paid"),
    }
}

pub const WEBHOOK_SECRET: &str = "whsec_simulated";

impl Fact {
    /// The kind of its event, and Stripe's object.
    fn event(self, top_up_id: &str) -> (&'static str, Value) {
        let session = |id: &str, status: &str| {
            let object = json!({
                "id": id, "client_reference_id": top_up_id, "payment_status": status, "currency": "usd",
                "amount_total": TOP_UP_CENTS, "url": "https://stripe.example/pay",
            });
            ("checkout.session.completed", object)
        };
        let (kind, mut object) = match self {
            Self::Unpaid => session(&format!("cs_{top_up_id}"), "unpaid"),
            Self::Paid => session(&format!("cs_{top_up_id}"), "paid"),
            Self::PaidElsewhere => session("cs_other", "paid"),
            Self::Refund { number, cents, has_failed } => {
                let status = if has_failed { "failed" } else { "succeeded" };
                ("refund.updated", json!({"id": format!("re_{number}"), "amount": cents, "status": status}))
            }
            Self::Dispute { is_won } => {
                let status = if is_won { "won" } else { "needs_response" };
                ("charge.dispute.updated", json!({"id": "dp", "amount": TOP_UP_CENTS, "status": status}))
            }
        };
        object["payment_intent"] = json!(format!("pi_{top_up_id}"));
        (kind, object)
    }

    /// Whether an account is told it by this.
    fn is_in(self, news: &PaymentNews) -> bool {
        let reversals = json::value(&news.reversals);
        let session = news.session.as_ref().filter(|session| session.id == format!("cs_{}", news.top_up_id));
        match self {
            Self::Unpaid | Self::PaidElsewhere => false,
            Self::Paid => session.is_some_and(|session| session.payment_status.as_deref() == Some("paid")),
            Self::Refund { number, has_failed, .. } => {
                reversals["refunds"][format!("re_{number}")]["is_void"] == has_failed
            }
            Self::Dispute { is_won } => reversals["disputes"]["dp"]["is_void"] == is_won,
        }
    }
}

/// By top-up: all that has happened to it, in order.
#[derive(Default)]
pub struct Bank(pub BTreeMap<String, Vec<Fact>>);

impl Bank {
    /// Something happens to a top-up, if there is one. Returns the body of the webhook about it.
    pub fn next(&mut self, random: &mut Rng) -> Option<String> {
        let (top_up_id, history) = random.choice(&mut self.0)?;
        let fact = next_fact(history, random);
        history.push(fact);
        let (kind, object) = fact.event(top_up_id);
        Some(json!({"type": kind, "data": {"object": object}}).to_string())
    }

    pub fn facts_in(&self, news: &PaymentNews) -> Vec<Fact> {
        self.0[&news.top_up_id].iter().copied().filter(|fact| fact.is_in(news)).collect()
    }

    /// Stripe's API.
    pub fn answer(&mut self, url: &Url, form: &[u8]) -> Value {
        if let Some((_, top_up_id)) = form_urlencoded::parse(form).find(|(name, _)| name == "client_reference_id") {
            self.0.insert(top_up_id.to_string(), Vec::new());
            return Fact::Unpaid.event(&top_up_id).1;
        }
        let (top_up_id, history) = self.0.iter().find(|(id, _)| url.as_str().contains(*id)).expect("it is the bank's");
        let objects = |kind: &str| {
            let events = history.iter().map(|fact| fact.event(top_up_id)).filter(|(own, _)| *own == kind);
            json!({"data": events.map(|(_, object)| object).collect::<Vec<_>>()})
        };
        match url.path() {
            "/v1/refunds" => objects("refund.updated"),
            "/v1/disputes" => objects("charge.dispute.updated"),
            _ => if history.contains(&Fact::Paid) { Fact::Paid } else { Fact::Unpaid }.event(top_up_id).1,
        }
    }
}

pub fn signature(body: &str, now: Millis) -> String {
    let seconds = now.0 / 1_000;
    let mac = Hmac::<Sha256>::new_from_slice(WEBHOOK_SECRET.as_bytes()).expect("any key will do");
    format!("t={seconds},v1={}", hex::encode(mac.chain_update(format!("{seconds}.{body}")).finalize().into_bytes()))
}
