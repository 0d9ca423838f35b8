//! Agents that retry, race and stop, and an owner and an operator who change what they may do.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_account::message::{AccountCommand, Admission, Invoke};
use toolbooth_auth::Actor;
use toolbooth_wire::{
    Millis,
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
pub const KEYS: [&str; 5] = ["k0", "k1", "k2", REVOKED_KEY, EXPIRING_KEY];
const REVOKED_KEY: &str = "k3";
const EXPIRING_KEY: &str = "k4";
/// Each with its key. The second may be disconnected.
const APPS: [(&str, &str); 2] = [("a0", "k0"), ("a1", "k1")];
const RESOURCE: &str = "r";
const SESSIONS: [&str; 3] = ["s0", "s1", "s2"];
pub const CENT: Pico = 10_000_000_000;

/// What an agent asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub idempotency_key: String,
    pub key: &'static str,
    pub app: Option<&'static str>,
    pub session: &'static str,
    pub tool: Tool,
    pub rate: Pico,
    pub units: u32,
    pub cap: Pico,
}

impl Order {
    /// Each credential has its own idempotency keys.
    pub fn scoped_key(&self) -> String {
        format!("{} {} {:?}", self.idempotency_key, self.key, self.app)
    }
}

pub type Agent = (&'static str, Option<&'static str>);

#[derive(Clone)]
pub struct Request {
    pub actor: Actor,
    pub op: AccountCommand,
    pub order: Option<Order>,
    /// The key and the app, if an agent sent it.
    pub agent: Option<Agent>,
}

#[derive(Default)]
pub struct Callers {
    orders: Vec<Order>,
    price_changes: u32,
    admissions: HashMap<(Pico, u8, u32), Admission>,
}

fn holder_of(id: &str) -> Actor {
    Actor::Delegate { id: id.to_owned(), hash: id.to_owned(), resource: RESOURCE.to_owned() }
}

fn by_agent(agent: Agent, op: AccountCommand, order: Option<Order>) -> Request {
    let actor = match agent {
        (_, Some(app)) => holder_of(app),
        (key, None) => Actor::Key { id: key.to_owned(), hash: key.to_owned() },
    };
    Request { actor, op, order, agent: Some(agent) }
}

fn any_agent(random: &mut Rng) -> Agent {
    if random.u8(..4) > 0 {
        return (random.choice(KEYS).unwrap(), None);
    }
    let (app, key) = random.choice(APPS).unwrap();
    (key, Some(app))
}

fn command(written: Value) -> AccountCommand {
    serde_json::from_str(&written.to_string()).expect("the command is valid")
}

/// Its tokens always have the same hashes.
fn renewal(app: &str) -> AccountCommand {
    command(json!({"exchange": {"pass_id": app, "offered": "next", "client": "c", "access": app, "refresh": "next"}}))
}

/// What makes the account, its keys and its apps.
pub fn opening(now: Millis, random: &mut Rng) -> Vec<Request> {
    let mut requests = vec![by_operator(AccountCommand::Create { name: "Simulated".to_owned() })];
    requests.push(by_operator(AccountCommand::Grant { id: Tool::Paced.id(), granted: true }));
    for id in KEYS {
        let expires_at = (id == EXPIRING_KEY).then(|| now.plus(random.i64(1..200_000)));
        let key = json!({"name": "agent", "scopes": ["invoke"], "expires_at": expires_at});
        requests.push(by_operator(command(json!({"create_key": {"key_id": id, "hash": id, "key": key}}))));
    }
    for (app, key) in APPS {
        let sign_in = format!("sign-in to {key}");
        let consent = json!({
            "name": app, "client": "c", "redirect_uri": "", "challenge": "", "resource": RESOURCE,
            "scopes": ["invoke"], "budget": {"day_usd": usd(random.i128(0..30 * CENT))},
        });
        let approval = command(json!({"open_pass": {"id": app, "hash": "next", "consent": consent}}));
        requests.push(by_agent((key, None), command(json!({"open_pass": {"id": sign_in, "hash": sign_in}})), None));
        requests.push(Request { actor: holder_of(&sign_in), ..by_operator(approval) });
        requests.push(by_operator(renewal(app)));
    }
    requests
}

fn switch(random: &mut Rng) -> AccountCommand {
    match random.u8(..40) {
        0 => AccountCommand::RevokeKey { key_id: REVOKED_KEY.to_owned() },
        1 => AccountCommand::RevokeApp { id: APPS[1].0.to_owned() },
        2..14 => command(json!({"change": {"suspended": random.u8(..8) == 0}})),
        14..22 => AccountCommand::Grant { id: Tool::Paced.id(), granted: random.u8(..4) > 0 },
        22..30 => {
            let tools = random.bool().then(|| random.choose_multiple(TOOLS.map(Tool::id), 6));
            command(json!({"set_allow_list": {"key_id": random.choice(KEYS), "list": {"allowed_tools": tools}}}))
        }
        _ => renewal(random.choice(APPS).unwrap().0),
    }
}

pub fn by_operator(op: AccountCommand) -> Request {
    Request { actor: Actor::Admin, op, order: None, agent: None }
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
            (21..27, _) => switch(random),
            (27..30, Some(run_id)) => {
                return by_agent(any_agent(random), AccountCommand::Run { run_id, wait_ms: 0 }, None);
            }
            _ => return self.invoke(random),
        })
    }

    fn invoke(&mut self, random: &mut Rng) -> Request {
        self.price_changes += u32::from(random.u8(..40) == 0);
        let tool = random.choice(TOOLS).unwrap();
        let (key, app) = any_agent(random);
        let fresh = Order {
            idempotency_key: self.orders.len().to_string(),
            key,
            app,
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
            until_submitted: false,
            admission: Ok(admission.or_insert_with(|| order.tool.admission(order.rate, order.units)).clone()),
        };
        by_agent((order.key, order.app), AccountCommand::Invoke(Box::new(call)), Some(order))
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
