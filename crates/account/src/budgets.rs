//! Caps on settled plus held spend, for the account, a key or a session.

use std::collections::BTreeMap;

use toolbooth_run::Run;
use toolbooth_sql::{Cell, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, Usd,
    account::{Budget, BudgetInfo, BudgetList, BudgetScope, BudgetStanding, Period, Whoami},
    error::check_name,
    limits::SESSION_BUDGETS_MAX,
    time::DAY_MS,
};

use crate::{books::Books, counters::Spend, keys::Key};

/// What binds one call.
pub struct Limits {
    pub per_call: Option<Usd>,
    pub standings: Vec<BudgetStanding>,
}

/// Settled spend in a session, by key.
pub type SessionSpend = BTreeMap<String, Usd>;

fn standing<'a>(
    (scope, id): (BudgetScope, Option<&str>),
    period: Period,
    (limit_usd, spent_usd): (Usd, Usd),
    open: impl Iterator<Item = &'a Run>,
    now: Millis,
) -> BudgetStanding {
    let (start, resets_at) = match period {
        Period::Day => (now.day_start(), Some(now.day_start().plus(DAY_MS))),
        Period::Month => (now.month_start(), Some(now.next_month_start())),
        Period::Total | Period::Session => (Millis(0), None),
    };
    let held_usd = Usd::total(open.filter(|run| run.created_at >= start).map(|run| run.hold.amount));
    let remaining_usd = limit_usd.saturating_sub(spent_usd).saturating_sub(held_usd);
    BudgetStanding { scope, id: id.map(String::from), period, limit_usd, spent_usd, held_usd, remaining_usd, resets_at }
}

impl Books {
    pub fn standings(
        &self,
        (scope, id): (BudgetScope, Option<&str>),
        budget: &Budget,
        spend: &Spend,
        now: Millis,
    ) -> Vec<BudgetStanding> {
        let open = self.open_runs().filter(|run| match scope {
            BudgetScope::App => run.app_id.as_deref() == id,
            _ => id.is_none_or(|id| run.caller.key_id == id),
        });
        let caps =
            [(Period::Day, budget.day_usd), (Period::Month, budget.month_usd), (Period::Total, budget.total_usd)];
        let one = |(period, limit): (Period, Option<Usd>)| {
            Some(standing((scope, id), period, (limit?, spend.of(period, now)), open.clone(), now))
        };
        caps.into_iter().filter_map(one).collect()
    }

    fn session_spend(&self, id: &str) -> Result<SessionSpend, SqlError> {
        if let Some(spend) = self.state.session_spend.get(id) {
            return Ok(spend.clone());
        }
        Ok(self.sql.record("SELECT record FROM session_spend WHERE id = ?", &[id.into()])?.unwrap_or_default())
    }

    fn set_session_spend(&mut self, id: &str, spend: SessionSpend) -> Result<(), SqlError> {
        let Some((id, spend)) = self.state_mut().session_spend.put(id.to_owned(), spend) else { return Ok(()) };
        self.sql.run("INSERT OR REPLACE INTO session_spend VALUES (?, ?)", &[(&id).into(), Cell::json(&spend)])
    }

    /// With a key, only that key's share of the session counts.
    fn session_standing(
        &self,
        id: &str,
        key_id: Option<&str>,
        limit: Usd,
        now: Millis,
    ) -> Result<BudgetStanding, SqlError> {
        let counts = |other: &str| key_id.is_none_or(|key_id| key_id == other);
        let spent =
            Usd::total(self.session_spend(id)?.into_iter().filter(|(key, _)| counts(key)).map(|(_, spent)| spent));
        let open = self.open_runs().filter(|run| run.session_id.as_deref() == Some(id) && counts(&run.caller.key_id));
        Ok(match key_id {
            Some(_) => standing((BudgetScope::Key, key_id), Period::Session, (limit, spent), open, now),
            None => standing((BudgetScope::Session, Some(id)), Period::Total, (limit, spent), open, now),
        })
    }

    pub fn limits(&self, key: &Key, session_id: Option<&str>, now: Millis) -> Result<Limits, SqlError> {
        let (key_id, own) = (Some(key.info.key_id.as_str()), &key.info.budget);
        let mut standings = self.standings((BudgetScope::Account, None), &self.state.budget, &self.state.spend, now);
        standings.extend(self.standings((BudgetScope::Key, key_id), own, self.key_spend(key), now));
        if let Some((pass, consent)) = key.app() {
            standings.extend(self.standings((BudgetScope::App, Some(&pass.id)), &consent.budget, &pass.spend, now));
        }
        let mut session = Budget::default();
        if let Some(id) = session_id {
            session =
                self.sql.record("SELECT record FROM session_budgets WHERE id = ?", &[id.into()])?.unwrap_or_default();
            for (key_id, limit) in [(key_id, own.per_session_usd), (None, session.total_usd)] {
                standings.extend(limit.map(|limit| self.session_standing(id, key_id, limit, now)).transpose()?);
            }
        }
        let app = key.app().and_then(|(_, consent)| consent.budget.per_call_usd);
        let per_call =
            [self.state.budget.per_call_usd, own.per_call_usd, session.per_call_usd, app].into_iter().flatten().min();
        Ok(Limits { per_call, standings })
    }

    /// Applies `change` to every counter that the run belongs to, and returns the run's key.
    pub fn count_spend(&mut self, run: &Run, change: impl Fn(Usd) -> Usd + Copy) -> Result<Key, TransactionError> {
        self.state_mut().spend.change(run.created_at, change);
        if let Some(id) = &run.session_id {
            let mut spend = self.session_spend(id)?;
            let spent = spend.entry(run.caller.key_id.clone()).or_default();
            *spent = change(*spent);
            self.set_session_spend(id, spend)?;
        }
        let mut pass = run.app_id.as_deref().map(|id| self.pass(id)).transpose()?.flatten();
        if let Some(pass) = &mut pass {
            pass.spend.change(run.created_at, change);
            self.store_pass(pass)?;
        }
        let mut key = self.key(&run.caller.key_id)?;
        let mut spend = self.key_spend(&key).clone();
        spend.change(run.created_at, change);
        self.set_key_spend(&run.caller.key_id, spend)?;
        key.pass = pass;
        Ok(key)
    }

    fn budget_info(
        &self,
        scope: BudgetScope,
        id: Option<String>,
        budget: Budget,
        now: Millis,
    ) -> Result<BudgetInfo, TransactionError> {
        let standings = match (scope, id.as_deref()) {
            (BudgetScope::Key, Some(id)) => {
                self.standings((scope, Some(id)), &budget, self.key_spend(&self.key(id)?), now)
            }
            (BudgetScope::Session, Some(id)) => budget
                .total_usd
                .map(|limit| self.session_standing(id, None, limit, now))
                .transpose()?
                .into_iter()
                .collect(),
            _ => self.standings((scope, None), &budget, &self.state.spend, now),
        };
        Ok(BudgetInfo { scope, id, budget, standings })
    }

    pub fn list_budgets(&self, now: Millis) -> Result<BudgetList, TransactionError> {
        let mut all = vec![(BudgetScope::Account, None, self.state.budget)];
        all.extend(
            self.live_keys(now)?.into_iter().map(|key| (BudgetScope::Key, Some(key.info.key_id), key.info.budget)),
        );
        for row in self.sql.query("SELECT record, id FROM session_budgets", &[])? {
            all.push((BudgetScope::Session, row.text(1).map(String::from), row.json(0)?));
        }
        let set = all.into_iter().filter(|(.., budget)| !budget.is_empty());
        Ok(BudgetList {
            budgets: set
                .map(|(scope, id, budget)| self.budget_info(scope, id, budget, now))
                .collect::<Result<_, _>>()?,
        })
    }

    /// Replaces a budget. An empty one removes it.
    pub fn set_budget(
        &mut self,
        scope: BudgetScope,
        id: Option<String>,
        budget: Budget,
        now: Millis,
    ) -> Result<BudgetInfo, TransactionError> {
        let refuse_any =
            |fields: &[(&str, Option<Usd>)], place: &str| match fields.iter().find(|(_, cap)| cap.is_some()) {
                Some((field, _)) => Err(ApiError::invalid(field, format!("does not apply to {place}"))),
                None => Ok(()),
            };
        let per_session = ("per_session_usd", budget.per_session_usd);
        match (scope, id.as_deref()) {
            (BudgetScope::Key, Some(id)) => drop(self.change_key(id, |key| key.info.budget = budget)?),
            (BudgetScope::Session, Some(id)) => {
                check_name("session_id", id)?;
                refuse_any(&[("day_usd", budget.day_usd), ("month_usd", budget.month_usd), per_session], "a session")?;
                self.set_session_budget(id, &budget)?;
            }
            _ => {
                refuse_any(&[("total_usd", budget.total_usd), per_session], "an account")?;
                self.state_mut().budget = budget;
            }
        }
        self.budget_info(scope, id, budget, now)
    }

    fn set_session_budget(&self, id: &str, budget: &Budget) -> Result<(), TransactionError> {
        self.sql.run("DELETE FROM session_budgets WHERE id = ?", &[id.into()])?;
        if budget.is_empty() {
            return Ok(());
        }
        if self.sql.number("SELECT count(*) FROM session_budgets", &[])? >= SESSION_BUDGETS_MAX {
            let message = format!("The account has reached its limit of {SESSION_BUDGETS_MAX} session budgets.");
            let hint = Hint::new(HintCode::AskOwner, "Delete old ones, or give the key a `per_session_usd`.");
            return Err(ApiError::new(Code::LimitReached, message, hint).into());
        }
        Ok(self.sql.run("INSERT INTO session_budgets VALUES (?, ?)", &[id.into(), Cell::json(budget)])?)
    }

    pub fn whoami(&self, key: &Key, session_id: Option<&str>, now: Millis) -> Result<Whoami, SqlError> {
        let Limits { per_call, standings } = self.limits(key, session_id, now)?;
        Ok(Whoami {
            account_id: self.state.id.clone(),
            account_name: self.state.name.clone(),
            suspended: self.state.suspended,
            caller: key.caller(),
            scopes: key.info.scopes.iter().copied().filter(|scope| key.has(*scope)).collect(),
            expires_at: key.info.expires_at,
            allowed_tools: key.info.allowed_tools.clone(),
            allowed_providers: key.info.allowed_providers.clone(),
            per_call_usd: per_call,
            per_session_usd: key.info.budget.per_session_usd,
            budgets: standings,
        })
    }
}
