//! Agents that retry, race and stop, and an owner and an operator who change what they may do.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json, value::RawValue};
use toolbooth_account::message::{
    AccountCommand, Admission, AdmittedCall, AdmittedCalls, Call, Invoke, MADE_UP_KEY_PREFIX, NewBatch, TopUpCommand,
};
use toolbooth_auth::Actor;
use toolbooth_wire::{
    Millis, SignedUsd,
    account::{Budget, BudgetScope},
    admin::{NewAdjustment, NewCredit, NewRefund},
    batch::BatchMode,
    json,
    run::Channel,
};

use crate::{
    Pico,
    bank::{Bank, TOP_UP_CENTS, Telling, session_of},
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
    /// A model asked for it, and the edge made up its idempotency key.
    pub is_keyless: bool,
}

impl Order {
    /// Each credential has its own idempotency keys.
    pub fn scoped_key(&self) -> String {
        format!("{} {} {:?}", self.idempotency_key, self.key, self.app)
    }

    pub fn fingerprint(&self) -> String {
        format!("{:?}", Self { idempotency_key: String::new(), ..self.clone() })
    }
}

/// A batch that an agent asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub idempotency_key: String,
    pub orders: Vec<Order>,
    pub total: Pico,
    pub mode: BatchMode,
    pub is_keyless: bool,
}

/// An order that the owner was asked about.
pub struct Question {
    pub approval_id: String,
    pub order: Order,
}

/// What callers have learned from the account's answers so far, each in order.
pub struct Known<'a> {
    pub runs: &'a [String],
    pub batches: &'a [String],
    pub questions: &'a [Question],
}

/// The cost above which an agent's calls need approval.
pub fn approval_mark(agent: Agent) -> Option<Pico> {
    match agent {
        ("k2", _) => Some(CENT),
        (_, Some("a0")) => Some(2 * CENT),
        _ => None,
    }
}

fn recent<'a, T>(all: &'a [T], count: usize, random: &mut Rng) -> Option<&'a T> {
    random.choice(&all[all.len().saturating_sub(count)..])
}

pub type Agent = (&'static str, Option<&'static str>);

#[derive(Clone)]
pub struct Request {
    pub actor: Actor,
    pub op: AccountCommand,
    pub order: Option<Order>,
    pub job: Option<Job>,
    pub telling: Option<Telling>,
    /// The key and the app, if an agent sent it.
    pub agent: Option<Agent>,
    /// If its answer could deliver the end of keyless work.
    pub id: Option<String>,
}

impl Request {
    pub fn keyless_fingerprint(&self) -> Option<&str> {
        match &self.op {
            AccountCommand::Invoke(call) if call.is_keyless() => Some(&call.fingerprint),
            AccountCommand::StartBatch(new) if new.channel == Channel::Mcp => Some(&new.fingerprint),
            _ => None,
        }
    }
}

/// The key that a call is sent with, and its channel.
fn sent_as(number: usize, is_keyless: bool) -> (String, Channel) {
    if is_keyless {
        (format!("{MADE_UP_KEY_PREFIX}{number}"), Channel::Mcp)
    } else {
        (number.to_string(), Channel::Http)
    }
}

#[derive(Default)]
pub struct Callers {
    orders: Vec<Order>,
    price_changes: u32,
    jobs: Vec<Job>,
    requests: usize,
    /// A third of a seed's orders are for it, so that calls of one kind pile up.
    favourite: Option<Tool>,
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
    Request { actor, op, order, job: None, telling: None, agent: Some(agent), id: None }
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

/// What makes the account, its keys, its apps and its top-ups.
pub fn opening(bank: &Bank, welcome: Option<Pico>, now: Millis, random: &mut Rng) -> Vec<Request> {
    let founder = json!({"person_id": "per_0", "name": "Founder"});
    let mut requests = vec![by_operator(match welcome.map(usd) {
        None => AccountCommand::Create { name: "Simulated".to_owned() },
        welcome => {
            command(json!({"members": {"found": {"founder": founder, "member_id": "mem_0", "welcome_usd": welcome}}}))
        }
    })];
    requests.push(by_operator(AccountCommand::Grant { id: Tool::Paced.id(), granted: true }));
    for id in KEYS {
        let expires_at = (id == EXPIRING_KEY).then(|| now.plus(random.i64(1..200_000)));
        let approval = json!({"above_usd": approval_mark((id, None)).map(usd)});
        let key = json!({"name": "agent", "scopes": ["invoke"], "expires_at": expires_at, "approval": approval});
        requests.push(by_operator(command(json!({"create_key": {"key_id": id, "hash": id, "key": key}}))));
    }
    for (app, key) in APPS {
        let sign_in = format!("sign-in to {key}");
        let consent = json!({
            "name": app, "client": "c", "redirect_uri": "", "challenge": "", "resource": RESOURCE,
            "scopes": ["invoke"], "budget": {"day_usd": usd(random.i128(0..30 * CENT))},
            "approval": {"above_usd": approval_mark((key, Some(app))).map(usd)},
        });
        let approval = command(json!({"open_pass": {"id": app, "hash": "next", "consent": consent}}));
        requests.push(by_agent((key, None), command(json!({"open_pass": {"id": sign_in, "hash": sign_in}})), None));
        requests.push(Request { actor: holder_of(&sign_in), ..by_operator(approval) });
        requests.push(by_operator(renewal(app)));
    }
    for Telling { top_up_id: id, .. } in bank.histories() {
        let begin = TopUpCommand::Begin { id: id.clone(), amount_usd: usd(CENT * Pico::from(TOP_UP_CENTS)) };
        let attach = TopUpCommand::Attach { id: id.clone(), session: Box::new(session_of(id)) };
        requests.push(by_agent((KEYS[0], None), AccountCommand::TopUps(begin), None));
        requests.push(by_operator(AccountCommand::TopUps(attach)));
    }
    requests
}

fn switch(random: &mut Rng) -> AccountCommand {
    match random.u8(..40) {
        0 => AccountCommand::RevokeKey { key_id: REVOKED_KEY.to_owned() },
        1 => AccountCommand::RevokeApp { id: APPS[1].0.to_owned() },
        2..14 => command(json!({"change": {"suspended": random.u8(..5) == 0}})),
        14..22 => AccountCommand::Grant { id: Tool::Paced.id(), granted: random.u8(..4) > 0 },
        22..30 => {
            let tools = random.bool().then(|| random.choose_multiple(TOOLS.map(Tool::id), 6));
            command(json!({"set_allow_list": {"key_id": random.choice(KEYS), "list": {"allowed_tools": tools}}}))
        }
        _ => renewal(random.choice(APPS).unwrap().0),
    }
}

pub fn by_operator(op: AccountCommand) -> Request {
    Request { actor: Actor::Admin, op, order: None, job: None, telling: None, agent: None, id: None }
}

pub fn webhook(telling: Telling) -> Request {
    let op = AccountCommand::TopUps(TopUpCommand::Learn(Box::new(telling.news())));
    Request { telling: Some(telling), ..by_operator(op) }
}

fn adjustment(reference: String, random: &mut Rng) -> AccountCommand {
    let amount_usd = SignedUsd::difference(usd(30 * CENT), usd(random.i128(0..100 * CENT)));
    AccountCommand::Adjust(NewAdjustment { amount_usd, reason: "A correction".to_owned(), reference })
}

/// Now and then it is any of them, which may have been archived.
fn recent_or_old<'a, T>(all: &'a [T], count: usize, random: &mut Rng) -> Option<&'a T> {
    let count = if random.u8(..4) == 0 { all.len() } else { count };
    recent(all, count, random)
}

impl Callers {
    pub fn next(&mut self, known: &Known<'_>, random: &mut Rng) -> Request {
        let request = self.choose(known, random);
        self.requests += 1;
        let may_deliver = request.agent.is_some() && request.op.if_unanswered().is_some();
        Request { id: may_deliver.then(|| format!("request {}", self.requests)), ..request }
    }

    fn choose(&mut self, known: &Known<'_>, random: &mut Rng) -> Request {
        match (random.u8(..100), recent(known.questions, 3, random), recent(known.batches, 2, random)) {
            (0..4, Some(question), _) => {
                let decision = json!({"decision": if random.u8(..5) == 0 { "deny" } else { "approve" }});
                by_operator(command(json!({"decide": {"id": question.approval_id, "decision": decision}})))
            }
            (4..10, Some(question), _) => {
                let idempotency_key = self.orders.len().to_string();
                self.request_for(Order { idempotency_key, ..question.order.clone() }, random)
            }
            (10, _, Some(id)) => by_operator(AccountCommand::StopBatch { id: id.clone() }),
            (11..15, ..) => self.batch(random),
            (15, ..) => cap_session(random),
            (16..26, ..) => self.repeat_keyless(random),
            _ => self.next_on_runs(known.runs, random),
        }
    }

    fn next_on_runs(&mut self, runs: &[String], random: &mut Rng) -> Request {
        let recent = recent_or_old(runs, 8, random).cloned();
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
            (30 | 34, _) => adjustment(reference, random),
            (31..34, Some(run_id)) => {
                let maker =
                    recent_or_old(&self.orders, 8, random).map_or(any_agent(random), |order| (order.key, order.app));
                return by_agent(maker, AccountCommand::Result { run_id }, None);
            }
            _ => return self.invoke(random),
        })
    }

    fn fresh_order(&mut self, (key, app): Agent, random: &mut Rng) -> Order {
        self.price_changes += u32::from(random.u8(..40) == 0);
        let any = random.choice(TOOLS).unwrap();
        let favourite = *self.favourite.get_or_insert(if random.bool() { Tool::Sold } else { any });
        let tool = if random.u8(..3) == 0 { favourite } else { any };
        Order {
            idempotency_key: self.orders.len().to_string(),
            key,
            app,
            session: random.choice(SESSIONS).unwrap(),
            tool,
            rate: tool.rate(self.price_changes),
            units: random.u32(1..=6),
            cap: random.choice([2 * CENT, 50 * CENT, 50 * CENT, 50 * CENT]).unwrap(),
            is_keyless: random.u8(..4) == 0,
        }
    }

    fn admission(&mut self, order: &Order) -> Admission {
        let known = self.admissions.entry((order.rate, order.tool as u8, order.units));
        known.or_insert_with(|| order.tool.admission(order.rate, order.units)).clone()
    }

    fn invoke(&mut self, random: &mut Rng) -> Request {
        let fresh = self.fresh_order(any_agent(random), random);
        let order = match (random.u8(..20), recent_or_old(&self.orders, 6, random)) {
            (0..3, Some(earlier)) => earlier.clone(),
            (3, Some(earlier)) if !earlier.is_keyless => {
                Order { idempotency_key: earlier.idempotency_key.clone(), ..fresh }
            }
            _ => fresh,
        };
        self.request_for(order, random)
    }

    /// Now and then another credential makes the same call.
    fn repeat_keyless(&mut self, random: &mut Rng) -> Request {
        let job = self.jobs.iter().rfind(|job| job.is_keyless);
        let orders: Vec<&Order> = self.orders.iter().filter(|order| order.is_keyless).collect();
        match (random.u8(..8), job, recent(&orders, 3, random).map(|order| (*order).clone())) {
            (0..2, Some(job), _) => self.request_for_job(job.clone(), random),
            (2, _, Some(order)) => {
                let (key, app) = any_agent(random);
                self.request_for(Order { key, app, ..order }, random)
            }
            (_, _, Some(order)) => self.request_for(order, random),
            _ => self.invoke(random),
        }
    }

    fn batch(&mut self, random: &mut Rng) -> Request {
        let agent = any_agent(random);
        let job = Job {
            idempotency_key: String::new(),
            is_keyless: random.bool(),
            orders: (0..random.u8(1..10))
                .map(|_| Order { is_keyless: false, ..self.fresh_order(agent, random) })
                .collect(),
            total: random.i128(0..10 * CENT),
            mode: if random.u8(..3) == 0 { BatchMode::FirstSuccess } else { BatchMode::All },
        };
        self.request_for_job(job, random)
    }

    fn request_for_job(&mut self, job: Job, random: &mut Rng) -> Request {
        let fingerprint = format!("{job:?}");
        self.jobs.push(job.clone());
        let (idempotency_key, channel) = sent_as(self.jobs.len(), job.is_keyless);
        let job = Job { idempotency_key, ..job };
        let agent = (job.orders[0].key, job.orders[0].app);
        let mut admitted = AdmittedCalls::default();
        for order in &job.orders {
            let Admission { terms_id, terms, plan } = self.admission(order);
            admitted.terms.insert(terms_id.clone(), terms);
            let call = Call {
                tool_id: order.tool.id(),
                terms_id,
                plan,
                fingerprint: order.fingerprint(),
                max_cost: Some(usd(order.cap)),
                session_id: Some(order.session.to_owned()),
                select: None,
                blocked: None,
            };
            admitted.calls.push(AdmittedCall { call, input: input(order, random), lacks_operator_key: false });
        }
        let new = NewBatch {
            idempotency_key: job.idempotency_key.clone(),
            fingerprint,
            nonce: format!("{:016x}", random.u64(..)),
            channel,
            traceparent: None,
            mode: job.mode,
            max_total_usd: usd(job.total),
            select: None,
            wait_ms: 0,
            admission: Ok(admitted),
        };
        Request { job: Some(job), ..by_agent(agent, AccountCommand::StartBatch(Box::new(new)), None) }
    }

    fn request_for(&mut self, mut order: Order, random: &mut Rng) -> Request {
        let (new_key, channel) = sent_as(self.orders.len(), order.is_keyless);
        let mut fingerprint = order.fingerprint();
        if order.is_keyless {
            order.idempotency_key = new_key;
            fingerprint = Order { key: "", app: None, ..order.clone() }.fingerprint();
        }
        self.orders.push(order.clone());
        let call = Invoke {
            idempotency_key: order.idempotency_key.clone(),
            fingerprint,
            nonce: format!("{:x}", random.u64(..)),
            awaited_approval: None,
            unkeyed_tool: None,
            channel,
            traceparent: None,
            input: input(&order, random).into(),
            max_cost_usd: Some(usd(order.cap)),
            session_id: Some(order.session.to_owned()),
            wait_ms: Some(0),
            until_submitted: false,
            admission: Ok(self.admission(&order)),
        };
        by_agent((order.key, order.app), AccountCommand::Invoke(Box::new(call)), Some(order))
    }
}

/// Now and then it is too large for the run's row.
fn input(order: &Order, random: &mut Rng) -> Box<RawValue> {
    let padding = if random.u8(..60) == 0 { "x".repeat(20_000) } else { String::new() };
    json::raw(&json!({"units": order.units, "padding": padding}))
}

fn cap_session(random: &mut Rng) -> Request {
    let session_id = random.choice(SESSIONS).unwrap().to_owned();
    let budget = Budget { total_usd: Some(usd(random.i128(0..20 * CENT))), ..Budget::default() };
    by_agent(any_agent(random), AccountCommand::CapSession { session_id, budget }, None)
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
