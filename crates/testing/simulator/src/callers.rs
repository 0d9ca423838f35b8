//! Agents that retry, race and stop, and an owner and an operator who change what they may do.

use fastrand::Rng;
use toolbooth_wire::{
    account::{Budget, BudgetScope},
    approval::Verdict,
    batch::BatchMode,
    rule::Otherwise,
};

use crate::{
    CENT, Pico,
    acts::{
        APPS, Act, Agent, Intrusion, Job, JobStep, KEYS, Order, Owner, Question, REVOKED_KEY, Rule, SESSIONS, Subject,
    },
    tools::{Prices, TOOLS, Tool},
    usd,
};

/// What callers have learned so far, each in order.
pub struct Known<'a> {
    pub runs: &'a [String],
    /// Those of another account.
    pub others_runs: &'a [String],
    pub batches: &'a [String],
    /// The newest batch that has steps.
    pub last_job: Option<(&'a String, &'a Job)>,
    pub questions: &'a [Question],
    pub prices: &'a Prices,
}

/// One account's.
#[derive(Default)]
pub struct Callers {
    orders: Vec<Order>,
    jobs: Vec<Job>,
    /// A third of the orders are for it, so that calls of one kind pile up.
    favourite: Option<Tool>,
}

fn recent<'a, T>(all: &'a [T], count: usize, random: &mut Rng) -> Option<&'a T> {
    random.choice(&all[all.len().saturating_sub(count)..])
}

/// Now and then it is any of them, which may have been archived.
fn recent_or_old<'a, T>(all: &'a [T], count: usize, random: &mut Rng) -> Option<&'a T> {
    let count = if random.u8(..4) == 0 { all.len() } else { count };
    recent(all, count, random)
}

fn any_agent(random: &mut Rng) -> Agent {
    if random.u8(..4) > 0 {
        return (random.choice(KEYS).unwrap(), None);
    }
    let (app, key) = random.choice(APPS).unwrap();
    (key, Some(app))
}

fn any_owner(random: &mut Rng) -> Owner {
    if random.bool() { Owner::Account } else { Owner::Member }
}

fn speaks_mcp(agent: Agent) -> bool {
    agent.1 != Some(APPS[0].0)
}

impl Callers {
    pub fn next(&mut self, known: &Known<'_>, random: &mut Rng) -> Act {
        let act = self.choose(known, random);
        match &act {
            Act::Invoke(order) => self.orders.push(order.clone()),
            Act::StartBatch(job) => self.jobs.push(job.clone()),
            _ => {}
        }
        act
    }

    pub fn burst(&mut self, prices: &Prices, random: &mut Rng) -> Vec<Act> {
        let agent = any_agent(random);
        let mut order = |_| {
            let order = self.fresh_order(agent, prices, random);
            self.orders.push(order.clone());
            Act::Invoke(order)
        };
        (0..8).map(&mut order).collect()
    }

    fn choose(&mut self, known: &Known<'_>, random: &mut Rng) -> Act {
        match (random.u8(..100), recent(known.questions, 3, random), recent(known.batches, 2, random)) {
            (0..4, Some(question), _) => Act::Decide(
                question.approval_id.clone(),
                if random.u8(..5) == 0 { Verdict::Deny } else { Verdict::Approve },
            ),
            (4..10, Some(Question { order, .. }), _) => {
                Act::Invoke(Order { idempotency_key: self.new_key(order.is_keyless), ..order.clone() })
            }
            (10, _, Some(id)) => Act::StopBatch(id.clone()),
            (11..14, ..) => self.batch(known.prices, random),
            (14 | 29, ..) => self.job(known, random),
            (15, ..) => Act::CapSession(any_agent(random), random.choice(SESSIONS).unwrap(), random.i128(0..20 * CENT)),
            (16..26, ..) => self.repeat_keyless(known.prices, random),
            (26..29, ..) => intrusion(known, random),
            (30..33, ..) => Act::Connect(any_owner(random), None),
            _ => self.next_on_runs(known, random),
        }
    }

    fn next_on_runs(&mut self, known: &Known<'_>, random: &mut Rng) -> Act {
        let recent = recent_or_old(known.runs, 8, random).cloned();
        let reference = random.u8(..60).to_string();
        let maker = recent_or_old(&self.orders, 8, random).map_or(any_agent(random), |order| (order.key, order.app));
        match (random.u8(..100), recent) {
            (0..8, Some(run_id)) => Act::Stop(run_id),
            (8..12, Some(run_id)) => Act::Refund(reference, run_id, random.bool().then(|| random.i128(1..CENT))),
            (12, Some(run_id)) => Act::Erase(run_id),
            (13..17, _) => Act::Credit(reference, 40 * CENT + 1),
            (17..20, _) => budget(random),
            (20, _) => Act::SetOwnKey(random.bool()),
            (21..27, _) => switch(random),
            (27..30, Some(run_id)) => Act::ReadRun(if random.bool() { maker } else { any_agent(random) }, run_id),
            (30 | 34, _) => Act::Adjust(reference, random.i128(-70 * CENT..30 * CENT)),
            (31..34, Some(run_id)) => Act::ReadResult(maker, run_id),
            _ => self.invoke(known.prices, random),
        }
    }

    fn new_key(&self, is_left_out: bool) -> String {
        if is_left_out { String::new() } else { format!("{}-{}", self.orders.len(), self.jobs.len()) }
    }

    fn fresh_order(&mut self, (key, app): Agent, prices: &Prices, random: &mut Rng) -> Order {
        let any = random.choice(TOOLS).unwrap();
        let favourite =
            *self.favourite.get_or_insert(random.choice([Tool::Sold, Tool::Sold, Tool::Connected, any, any]).unwrap());
        let tool = if random.u8(..3) == 0 { favourite } else { any };
        let has_no_key = random.u8(..3) == 0;
        Order {
            idempotency_key: self.new_key(has_no_key),
            key,
            app,
            session: random.choice(SESSIONS).unwrap(),
            tool,
            rate: tool.rate(prices.number),
            pricing_version: prices.versions[tool as usize].clone(),
            units: random.u32(1..=6),
            cap: random.choice([2 * CENT, 50 * CENT, 50 * CENT, 50 * CENT]).unwrap(),
            is_large: random.u8(..60) == 0,
            is_keyless: has_no_key && speaks_mcp((key, app)) && (app.is_some() || random.u8(..6) > 0),
        }
    }

    fn invoke(&mut self, prices: &Prices, random: &mut Rng) -> Act {
        let fresh = self.fresh_order(any_agent(random), prices, random);
        Act::Invoke(match (random.u8(..20), recent_or_old(&self.orders, 6, random)) {
            (0..3, Some(earlier)) => earlier.clone(),
            // The oldest are the likeliest to have been archived.
            (4, _) if self.orders.len() > 100 => self.orders[random.usize(..20)].clone(),
            (3, Some(earlier)) if !earlier.idempotency_key.is_empty() => {
                let Order { idempotency_key, key, app, .. } = earlier.clone();
                Order { idempotency_key, key, app, is_keyless: false, ..fresh }
            }
            _ => fresh,
        })
    }

    /// Now and then another credential makes the same call.
    fn repeat_keyless(&mut self, prices: &Prices, random: &mut Rng) -> Act {
        let job = self.jobs.iter().rfind(|job| job.idempotency_key.is_empty());
        let orders: Vec<&Order> = self.orders.iter().filter(|order| order.is_keyless).collect();
        let (key, app) = any_agent(random);
        match (random.u8(..8), job, recent(&orders, 3, random).map(|order| (*order).clone())) {
            (0..2, Some(job), _) => Act::StartBatch(job.clone()),
            (2, _, Some(order)) if speaks_mcp((key, app)) => Act::Invoke(Order { key, app, ..order }),
            (_, _, Some(order)) => Act::Invoke(order),
            _ => self.invoke(prices, random),
        }
    }

    fn batch(&mut self, prices: &Prices, random: &mut Rng) -> Act {
        let agent = any_agent(random);
        let count = random.u8(1..10);
        let mut order = || Order { is_keyless: false, ..self.fresh_order(agent, prices, random) };
        let orders = (0..count).map(|_| order()).collect();
        Act::StartBatch(Job {
            idempotency_key: self.new_key(speaks_mcp(agent) && random.bool()),
            orders,
            total: random.i128(0..10 * CENT),
            mode: if random.u8(..3) == 0 { BatchMode::FirstSuccess } else { BatchMode::All },
            steps: Vec::new(),
            items: 0,
            resumes: None,
        })
    }

    /// Now and then it resumes the last one, with a new total.
    fn job(&mut self, known: &Known<'_>, random: &mut Rng) -> Act {
        let total = random.i128(0..20 * CENT);
        if let Some((id, job)) = known.last_job.filter(|_| random.u8(..3) == 0) {
            return Act::StartBatch(Job {
                idempotency_key: self.new_key(false),
                total,
                resumes: Some(id.clone()),
                ..job.clone()
            });
        }
        let agent = any_agent(random);
        let mut orders = Vec::new();
        let mut steps = Vec::new();
        for number in 0..random.usize(1..=3) {
            let first = orders.len();
            for _ in 0..random.choice([1, 1, 2, 3]).unwrap() {
                orders.push(Order { is_keyless: false, ..self.fresh_order(agent, known.prices, random) });
            }
            steps.push(JobStep {
                tries: first..orders.len(),
                after: random.choice(0..number).filter(|_| random.u8(..4) > 0),
            });
        }
        let idempotency_key = self.new_key(speaks_mcp(agent) && random.bool());
        Act::StartBatch(Job {
            idempotency_key,
            orders,
            total,
            mode: BatchMode::All,
            steps,
            items: random.usize(1..=3),
            resumes: None,
        })
    }
}

fn intrusion(known: &Known<'_>, random: &mut Rng) -> Act {
    use Intrusion::*;
    let all = [
        AlteredKey,
        RefreshTokenAsBearer,
        CookieAsBearer,
        CookieFromElsewhere,
        KeyAsOperator,
        AlteredAdminToken,
        ShortenedAdminToken,
        TokenForOtherResource,
        AgentAsOwner,
    ];
    match recent(known.others_runs, 5, random) {
        Some(run_id) if random.u8(..4) == 0 => Act::ReadRun(any_agent(random), run_id.clone()),
        _ => Act::Intrude(random.choice(all).unwrap()),
    }
}

pub fn switch(random: &mut Rng) -> Act {
    match random.u8(..56) {
        0 => Act::RevokeKey(REVOKED_KEY),
        1 => Act::RevokeApp(APPS[1].0),
        2..14 => Act::Suspend(random.u8(..5) == 0),
        14..22 => Act::Grant(random.u8(..4) > 0),
        22..30 => {
            let tools = random.bool().then(|| random.choose_multiple(TOOLS.map(Tool::id), 6));
            Act::SetAllowList(random.choice(KEYS).unwrap(), tools)
        }
        30..40 => Act::Renew(random.choice(APPS).unwrap().0),
        40..44 => Act::Disconnect(any_owner(random)),
        _ => rule(random),
    }
}

fn rule(random: &mut Rng) -> Act {
    let (key, app) = any_agent(random);
    let subjects = [Subject::Account, Subject::Member, app.map_or(Subject::Key(key), Subject::App)];
    let tool = random.choice(TOOLS).filter(|_| random.u8(..3) == 0);
    let most_units = (tool.is_none() || random.bool()).then(|| random.u32(3..6));
    let rule = Rule { tool, most_units, otherwise: if random.bool() { Otherwise::Deny } else { Otherwise::Approve } };
    Act::SetRule(random.choice(subjects).unwrap(), (random.u8(..3) > 0).then_some(rule))
}

fn budget(random: &mut Rng) -> Act {
    let scope =
        random.choice([BudgetScope::Account, BudgetScope::Key, BudgetScope::Session, BudgetScope::Member]).unwrap();
    let is_key = scope == BudgetScope::Key;
    let is_session = scope == BudgetScope::Session;
    let id = match scope {
        BudgetScope::Key => random.choice(KEYS),
        BudgetScope::Session => random.choice(SESSIONS),
        _ => None,
    };
    let mut cap =
        |applies: bool, cents: Pico| (applies && random.u8(..3) == 0).then(|| usd(random.i128(0..cents * CENT)));
    let budget = Budget {
        day_usd: cap(!is_session, if scope == BudgetScope::Member { 30 } else { 100 }),
        month_usd: cap(!is_session, 200),
        total_usd: cap(scope != BudgetScope::Account, 200),
        per_call_usd: cap(true, 15),
        per_session_usd: cap(is_key, 60),
    };
    Act::SetBudget(scope, id, budget)
}
