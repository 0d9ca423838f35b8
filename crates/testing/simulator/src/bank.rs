//! Card payments that are made, refunded and disputed, and what Stripe tells of them.

use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_account::{Enquiry, PaymentNews};
use toolbooth_stripe::{CheckoutSession, Event, Reversals};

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

/// What a webhook or an enquiry says of one top-up.
#[derive(Clone, Debug)]
pub struct Telling {
    pub top_up_id: String,
    pub facts: Vec<Fact>,
}

pub fn session_of(top_up_id: &str) -> CheckoutSession {
    CheckoutSession { id: format!("cs_{top_up_id}"), ..CheckoutSession::default() }
}

impl Fact {
    fn is_about_session(self) -> bool {
        matches!(self, Self::Unpaid | Self::Paid | Self::PaidElsewhere)
    }

    fn webhook(self, top_up_id: &str) -> Value {
        let own_id = session_of(top_up_id).id;
        let session = |id: &str, status: &str| {
            let object = json!({"id": id, "payment_status": status, "currency": "usd", "amount_total": TOP_UP_CENTS});
            ("checkout.session.completed", object)
        };
        let (kind, mut object) = match self {
            Self::Unpaid => session(&own_id, "unpaid"),
            Self::Paid => session(&own_id, "paid"),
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
        object["payment_intent"] = json!("pi");
        json!({"type": kind, "data": {"object": object}})
    }
}

impl Telling {
    /// What the shell makes of it.
    pub fn news(&self) -> PaymentNews {
        let mut news =
            PaymentNews { top_up_id: self.top_up_id.clone(), session: None, reversals: Reversals::default() };
        for fact in &self.facts {
            match Event::read(fact.webhook(&self.top_up_id).to_string().as_bytes()).expect("the event is known") {
                Event::Session(session) => news.session = Some(session),
                Event::Reversal { reversals, .. } => news.reversals.merge(&reversals),
            }
        }
        news
    }
}

pub struct Bank {
    /// All that has happened to each top-up, in order.
    histories: Vec<Telling>,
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

impl Bank {
    pub fn new(top_ups: usize) -> Self {
        let untouched = |number: usize| Telling { top_up_id: format!("top_{number}"), facts: Vec::new() };
        Self { histories: (0..top_ups).map(untouched).collect() }
    }

    pub fn histories(&self) -> &[Telling] {
        &self.histories
    }

    /// Something happens to a top-up, if there is one. Returns the webhook about it.
    pub fn next(&mut self, random: &mut Rng) -> Option<Telling> {
        let history = random.choice(&mut self.histories)?;
        let fact = next_fact(&history.facts, random);
        history.facts.push(fact);
        Some(Telling { top_up_id: history.top_up_id.clone(), facts: vec![fact] })
    }

    pub fn answer(&self, enquiry: &Enquiry) -> Telling {
        let history = self.histories.iter().find(|history| history.top_up_id == enquiry.top_up_id);
        let mut facts = history.expect("only the bank's top-ups are begun").facts.clone();
        if enquiry.payment_intent.is_some() {
            facts.retain(|fact| !fact.is_about_session());
        } else {
            facts.retain(|fact| *fact == Fact::Paid);
        }
        Telling { top_up_id: enquiry.top_up_id.clone(), facts }
    }
}
