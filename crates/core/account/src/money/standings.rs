//! How each budget stands: its limit against settled plus held spend.

use toolbooth_run::Run;
use toolbooth_sql::SqlError;
use toolbooth_wire::{
    ApiError, Code, DAY_MS, Hint, HintCode, Millis, RunStatus, Usd,
    account::{Budget, BudgetScope, BudgetStanding, Period},
    json,
};

use super::{
    budgets::Budgets,
    loss_bounds::{Kind, LossBound, Risk, payments_under_way, under_way},
    session_caps::SessionCaps,
};
use crate::{
    access::{Access, Bearer, Delegation, Key, Member},
    purchases::Runs,
    store::Spend,
};

/// Of each bound on the account's losses, the most that one spender with a budget may use up. The rest keeps its owner
/// going.
const SHARE_PERCENT: u64 = 80;

/// What binds one call.
pub struct Limits {
    pub per_call: Option<Usd>,
    pub standings: Vec<BudgetStanding>,
}

impl Limits {
    /// For a run whose own hold is among those that the standings count.
    pub fn check_still_covers(&self, run: &Run) -> Result<(), ApiError> {
        let hint = || Hint::new(HintCode::AskOwner, "Ask the account's owner to raise it.");
        if let Some(cap) = self.per_call
            && run.hold.amount > cap
        {
            return Err(ApiError::new(Code::MaxCostExceeded, format!("A budget now allows {cap} a call."), hint()));
        }
        let is_overrun = |budget: &&BudgetStanding| budget.spent_usd.saturating_add(budget.held_usd) > budget.limit_usd;
        match self.standings.iter().find(is_overrun) {
            Some(budget) if !run.hold.amount.is_zero() => {
                let scope = json::name(&budget.scope);
                let period = json::name(&budget.period);
                let message = format!("The {scope}'s {period} budget of {} no longer covers it.", budget.limit_usd);
                Err(ApiError::new(Code::BudgetExceeded, message, hint().with("budget", budget)))
            }
            _ => Ok(()),
        }
    }
}

/// The account's budgets at one moment.
pub struct Standings<'a> {
    budgets: &'a Budgets,
    session_caps: &'a SessionCaps,
    access: &'a Access,
    runs: &'a Runs,
    now: Millis,
    last_waiting_run: i64,
}

/// Whose budget it is, and which runs count against it.
struct Coverage<'a> {
    scope: BudgetScope,
    id: Option<&'a str>,
    counts: Box<dyn Fn(&Run) -> bool + 'a>,
}

/// One whose budget is by day, by month and in total.
struct Spender<'a> {
    coverage: Coverage<'a>,
    budget: &'a Budget,
    spend: Spend,
}

pub fn share_of(limit: Usd) -> Usd {
    Usd::rounded(&limit.exact().times(&SHARE_PERCENT.into()), &100u64.into()).unwrap_or(limit)
}

/// Those that the budget has a limit for.
fn periods(budget: &Budget) -> impl Iterator<Item = (Period, Usd)> {
    let limits = [(Period::Day, budget.day_usd), (Period::Month, budget.month_usd), (Period::Total, budget.total_usd)];
    limits.into_iter().filter_map(|(period, limit)| Some((period, limit?)))
}

impl<'a> Standings<'a> {
    pub fn new(
        budgets: &'a Budgets,
        session_caps: &'a SessionCaps,
        access: &'a Access,
        runs: &'a Runs,
        now: Millis,
    ) -> Self {
        Self { budgets, session_caps, access, runs, now, last_waiting_run: i64::MAX }
    }

    /// Leaves out the runs that wait behind this one, so that a lowered budget goes to the oldest.
    pub fn up_to(self, run: i64) -> Self {
        Self { last_waiting_run: run, ..self }
    }

    /// The caller's key, app and member, where they have a budget for a period.
    fn spenders_with_budgets<'b>(
        &'b self,
        bearer: &'b Bearer,
        member: Option<&'b Member>,
    ) -> impl Iterator<Item = Spender<'b>> {
        let spenders = [
            Some(self.key_spender(bearer.key())),
            bearer.app().and_then(|app| self.app_spender(app)),
            member.map(|member| self.member_spender(member)),
        ];
        spenders.into_iter().flatten().filter(|spender| periods(spender.budget).next().is_some())
    }

    /// `allowance` and `lifetime_limit` are the account's.
    pub fn loss_bounds(
        &self,
        bearer: &Bearer,
        risk: Risk,
        allowance: Usd,
        lifetime_limit: Option<Usd>,
    ) -> Result<Vec<LossBound>, SqlError> {
        let member = self.access.members.of_person(bearer.key().person_id())?;
        let spenders = self.spenders_with_budgets(bearer, member.as_ref());
        Ok(spenders.flat_map(|spender| self.loss_bounds_of(&spender, risk, allowance, lifetime_limit)).collect())
    }

    fn loss_bounds_of(
        &self,
        spender: &Spender<'_>,
        risk: Risk,
        allowance: Usd,
        lifetime_limit: Option<Usd>,
    ) -> Vec<LossBound> {
        let Spender { coverage, budget, spend } = spender;
        let counts =
            |run: &Run, period: Period| run.created_at >= period_start(period, self.now) && (coverage.counts)(run);
        let of_budget = periods(budget).map(|(period, limit)| LossBound {
            kind: Kind::Budget(coverage.scope, period),
            limit,
            lost: spend.lost(period, self.now),
            under_way: under_way(self.runs.open().filter(|run| counts(run, period))),
            resets_at: period_end(period, self.now),
        });
        let of_allowance = LossBound {
            kind: Kind::Share(coverage.scope),
            limit: share_of(allowance),
            lost: spend.lost_of_allowance(self.now),
            under_way: payments_under_way(risk, self.runs, &coverage.counts),
            resets_at: period_end(Period::Day, self.now),
        };
        let of_lifetime = lifetime_limit.map(|limit| LossBound {
            kind: Kind::LifetimeShare(coverage.scope),
            limit: share_of(limit),
            lost: spend.lost(Period::Total, self.now),
            under_way: under_way(self.runs.open().filter(|run| (coverage.counts)(run))),
            resets_at: None,
        });
        of_budget.chain([of_allowance]).chain(of_lifetime).collect()
    }

    /// By how much the caller's losses today have passed a share of the allowance.
    pub fn loss_beyond_share(&self, bearer: &Bearer, allowance: Usd) -> Result<Usd, SqlError> {
        let member = self.access.members.of_person(bearer.key().person_id())?;
        let spenders = self.spenders_with_budgets(bearer, member.as_ref());
        let most_lost = spenders.map(|spender| spender.spend.lost_of_allowance(self.now)).max();
        Ok(most_lost.unwrap_or_default().saturating_sub(share_of(allowance)))
    }

    pub fn limits(&self, bearer: &Bearer, session_id: Option<&str>) -> Result<Limits, SqlError> {
        let key = bearer.key();
        let key_budget = &key.info().budget;
        let mut standings = self.of_account();
        standings.extend(self.of_key(key));
        if let Some(app) = bearer.app() {
            standings.extend(self.of_app(app));
        }
        let member = self.access.members.of_person(key.person_id())?;
        if let Some(member) = &member {
            standings.extend(self.of_member(member));
        }
        let mut session_budget = Budget::default();
        if let Some(session_id) = session_id {
            session_budget = self.budgets.of_session(session_id)?;
            standings.extend(self.of_key_in_session(key, session_id)?);
            standings.extend(self.of_session(session_id, &session_budget)?);
            standings.extend(self.of_own_cap(bearer, session_id)?);
        }
        let caps = [
            self.budgets.of_account().per_call_usd,
            key_budget.per_call_usd,
            session_budget.per_call_usd,
            member.and_then(|member| member.info().budget.per_call_usd),
            bearer.consent().and_then(|consent| consent.budget.per_call_usd),
        ];
        Ok(Limits { per_call: caps.into_iter().flatten().min(), standings })
    }

    pub fn of_account(&self) -> Vec<BudgetStanding> {
        let coverage = Coverage { scope: BudgetScope::Account, id: None, counts: Box::new(|_| true) };
        self.by_period(&Spender {
            coverage,
            budget: self.budgets.of_account(),
            spend: self.budgets.account_spend().clone(),
        })
    }

    pub fn of_key(&self, key: &Key) -> Vec<BudgetStanding> {
        self.by_period(&self.key_spender(key))
    }

    pub fn of_member(&self, member: &Member) -> Vec<BudgetStanding> {
        self.by_period(&self.member_spender(member))
    }

    pub fn of_app(&self, app: &Delegation) -> Vec<BudgetStanding> {
        self.app_spender(app).map(|spender| self.by_period(&spender)).unwrap_or_default()
    }

    fn key_spender<'b>(&self, key: &'b Key) -> Spender<'b> {
        let counts = Box::new(|run: &Run| run.caller.key_id == key.id());
        let coverage = Coverage { scope: BudgetScope::Key, id: Some(key.id()), counts };
        Spender { coverage, budget: &key.info().budget, spend: self.access.keys.spend(key).clone() }
    }

    fn member_spender<'b>(&self, member: &'b Member) -> Spender<'b> {
        let info = member.info();
        let counts = Box::new(|run: &Run| info.person_id.is_some() && run.caller.person_id == info.person_id);
        let coverage = Coverage { scope: BudgetScope::Member, id: Some(&info.member_id), counts };
        Spender { coverage, budget: &info.budget, spend: self.access.members.spend(member).clone() }
    }

    fn app_spender<'b>(&self, app: &'b Delegation) -> Option<Spender<'b>> {
        let is_of_client = |run: &Run| run.caller.key_id == app.key_id() && run.app_client.as_deref() == app.client();
        let counts = Box::new(move |run: &Run| run.app_id.as_deref() == Some(app.id()) || is_of_client(run));
        let coverage = Coverage { scope: BudgetScope::App, id: Some(app.id()), counts };
        Some(Spender { coverage, budget: &app.consent()?.budget, spend: app.spend().clone() })
    }

    pub fn of_session(&self, id: &str, budget: &Budget) -> Result<Option<BudgetStanding>, SqlError> {
        let Some(limit) = budget.total_usd else { return Ok(None) };
        let spent = Usd::total(self.budgets.session_spend(id)?.into_values());
        let counts = |run: &Run| run.session_id.as_deref() == Some(id);
        let coverage = Coverage { scope: BudgetScope::Session, id: Some(id), counts: Box::new(counts) };
        Ok(Some(self.standing(&coverage, Period::Total, limit, spent)))
    }

    fn of_key_in_session(&self, key: &Key, session_id: &str) -> Result<Option<BudgetStanding>, SqlError> {
        let Some(limit) = key.info().budget.per_session_usd else { return Ok(None) };
        self.of_share(key, session_id, limit).map(Some)
    }

    /// The total that the caller has put on the session itself.
    pub fn of_own_cap(&self, bearer: &Bearer, session_id: &str) -> Result<Option<BudgetStanding>, SqlError> {
        let Some(limit) = self.session_caps.of(session_id, bearer)? else { return Ok(None) };
        Ok(Some(BudgetStanding {
            scope: BudgetScope::Session,
            id: Some(session_id.to_owned()),
            period: Period::Total,
            set_by_caller: true,
            ..self.of_share(bearer.key(), session_id, limit)?
        }))
    }

    /// Only the key's own share of the session counts.
    fn of_share(&self, key: &Key, session_id: &str, limit: Usd) -> Result<BudgetStanding, SqlError> {
        let spent = self.budgets.session_spend(session_id)?.remove(key.id()).unwrap_or_default();
        let counts = |run: &Run| run.session_id.as_deref() == Some(session_id) && run.caller.key_id == key.id();
        let coverage = Coverage { scope: BudgetScope::Key, id: Some(key.id()), counts: Box::new(counts) };
        Ok(self.standing(&coverage, Period::Session, limit, spent))
    }

    fn by_period(&self, Spender { coverage, budget, spend }: &Spender<'_>) -> Vec<BudgetStanding> {
        periods(budget)
            .map(|(period, limit)| self.standing(coverage, period, limit, spend.of(period, self.now)))
            .collect()
    }

    fn standing(&self, coverage: &Coverage<'_>, period: Period, limit_usd: Usd, spent_usd: Usd) -> BudgetStanding {
        let start = period_start(period, self.now);
        let is_behind = |run: &Run| run.status == RunStatus::Ready && run.seq > self.last_waiting_run;
        let open = self.runs.open().filter(|run| run.created_at >= start && (coverage.counts)(run) && !is_behind(run));
        let held_usd = Usd::total(open.map(|run| run.hold.amount));
        BudgetStanding {
            scope: coverage.scope,
            id: coverage.id.map(String::from),
            period,
            limit_usd,
            spent_usd,
            held_usd,
            remaining_usd: limit_usd.saturating_sub(spent_usd).saturating_sub(held_usd),
            resets_at: period_end(period, self.now),
            set_by_caller: false,
        }
    }
}

/// A run counts in the period in which it was accepted.
pub fn period_start(period: Period, now: Millis) -> Millis {
    match period {
        Period::Day => now.day_start(),
        Period::Month => now.month_start(),
        Period::Total | Period::Session => Millis(0),
    }
}

fn period_end(period: Period, now: Millis) -> Option<Millis> {
    match period {
        Period::Day => Some(now.day_start().plus(DAY_MS)),
        Period::Month => Some(now.next_month_start()),
        Period::Total | Period::Session => None,
    }
}
