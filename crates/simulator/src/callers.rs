//! Agents that retry, race and stop, an owner who changes budgets and an operator who credits and refunds.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::json;
use toolbooth_account::message::{AccountCommand, Admission, Invoke};
use toolbooth_auth::Actor;
use toolbooth_wire::{
    account::{Budget, BudgetScope},
    admin::{NewCredit, NewRefund},
    json,
    run::Channel,
};

use crate::{
    Pico,
    tools::{KEYED_PROVIDER, TOOLS, Tool},
    usd,
};

/// More keys and sessions than the account keeps in its own row.
pub const KEYS: [&str; 3] = ["k0", "k1", "k2"];
const SESSIONS: [&str; 3] = ["s0", "s1", "s2"];
pub const CENT: Pico = 10_000_000_000;

/// What an agent asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub idempotency_key: String,
    pub key: &'static str,
    pub session: &'static str,
    pub tool: Tool,
    pub rate: Pico,
    pub units: u32,
    pub cap: Pico,
}

#[derive(Clone)]
pub struct Request {
    pub actor: Actor,
    pub op: AccountCommand,
    pub order: Option<Order>,
}

#[derive(Default)]
pub struct Callers {
    orders: Vec<Order>,
    price_changes: u32,
    admissions: HashMap<(Pico, u8, u32), Admission>,
}

pub fn actor(key: &str) -> Actor {
    Actor::Key { id: key.to_owned(), hash: key.to_owned() }
}

pub fn by_operator(op: AccountCommand) -> Request {
    Request { actor: Actor::Admin, op, order: None }
}

impl Callers {
    /// `runs` are the ids of the accepted runs so far.
    pub fn next(&mut self, runs: &[String], random: &mut Rng) -> Request {
        let recent = random.choice(&runs[runs.len().saturating_sub(8)..]).cloned();
        let reference = random.u8(..60).to_string();
        by_operator(match (random.u8(..100), recent) {
            (0..8, Some(run_id)) => AccountCommand::Stop { run_id },
            (8..12, Some(run_id)) => {
                let amount_usd = random.bool().then(|| usd(random.i128(1..CENT)));
                AccountCommand::Refund { run_id, refund: NewRefund { amount_usd, reference } }
            }
            (12, Some(run_id)) => AccountCommand::Erase { run_id },
            (13..17, _) => AccountCommand::Credit(NewCredit { amount_usd: usd(40 * CENT + 1), reference }),
            (17..20, _) => budget(random),
            (20, _) => AccountCommand::SetCredential {
                provider: KEYED_PROVIDER.to_owned(),
                sealed: random.bool().then(String::new),
            },
            _ => return self.invoke(random),
        })
    }

    fn invoke(&mut self, random: &mut Rng) -> Request {
        self.price_changes += u32::from(random.u8(..40) == 0);
        let tool = random.choice(TOOLS).unwrap();
        let fresh = Order {
            idempotency_key: self.orders.len().to_string(),
            key: random.choice(KEYS).unwrap(),
            session: random.choice(SESSIONS).unwrap(),
            tool,
            rate: tool.rate(self.price_changes),
            units: random.u32(1..=6),
            cap: random.choice([2 * CENT, 50 * CENT, 50 * CENT, 50 * CENT]).unwrap(),
        };
        let order = match (random.u8(..20), random.choice(&self.orders[self.orders.len().saturating_sub(6)..])) {
            (0..3, Some(earlier)) => earlier.clone(),
            (3, Some(earlier)) => Order { idempotency_key: earlier.idempotency_key.clone(), ..fresh },
            _ => fresh,
        };
        self.orders.push(order.clone());
        let admission = self.admissions.entry((order.rate, order.tool as u8, order.units));
        let padding = if random.u8(..60) == 0 { "x".repeat(20_000) } else { String::new() };
        let call = Invoke {
            idempotency_key: order.idempotency_key.clone(),
            fingerprint: format!("{order:?}"),
            nonce: format!("{:x}", random.u64(..)),
            unkeyed_tool: None,
            channel: Channel::Http,
            input: json::raw(&json!({"units": order.units, "padding": padding})).into(),
            max_cost_usd: Some(usd(order.cap)),
            session_id: Some(order.session.to_owned()),
            wait_ms: Some(0),
            admission: Ok(admission.or_insert_with(|| order.tool.admission(order.rate, order.units)).clone()),
        };
        Request { actor: actor(order.key), op: AccountCommand::Invoke(Box::new(call)), order: Some(order) }
    }
}

fn budget(random: &mut Rng) -> AccountCommand {
    let scope = random.choice([BudgetScope::Account, BudgetScope::Key, BudgetScope::Session]).unwrap();
    let is_key = scope == BudgetScope::Key;
    let is_session = scope == BudgetScope::Session;
    let id = match scope {
        BudgetScope::Key => random.choice(KEYS),
        BudgetScope::Session => random.choice(SESSIONS),
        _ => None,
    };
    let id = id.map(String::from);
    let mut cap =
        |applies: bool, cents: Pico| (applies && random.u8(..3) == 0).then(|| usd(random.i128(0..cents * CENT)));
    let budget = Budget {
        day_usd: cap(!is_session, 100),
        month_usd: cap(!is_session, 200),
        total_usd: cap(is_key || is_session, 200),
        per_call_usd: cap(true, 15),
        per_session_usd: cap(is_key, 60),
    };
    AccountCommand::SetBudget { scope, id, budget }
}
