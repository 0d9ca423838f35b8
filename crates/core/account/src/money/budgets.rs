//! The budgets of the account and its sessions, and what each has spent. A key and an app carry their own.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Usd, account::Budget, error::check_name, limits::SESSION_BUDGETS_MAX,
};

use crate::store::{Recent, Saved, Spend, Store};

/// Settled spend in a session, by key.
pub type SessionSpend = BTreeMap<String, Usd>;

pub struct Budgets {
    store: Rc<Store>,
    saved: Saved<Fields>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    budget: Budget,
    spend: Spend,
    /// It stands in for what the table has.
    session_spend: Recent<String, SessionSpend, 2>,
}

impl Budgets {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn of_account(&self) -> &Budget {
        &self.saved.budget
    }

    pub fn account_spend(&self) -> &Spend {
        &self.saved.spend
    }

    pub fn of_session(&self, id: &str) -> Result<Budget, SqlError> {
        Ok(self.store.record("SELECT record FROM session_budgets WHERE id = ?", &[id.into()])?.unwrap_or_default())
    }

    pub fn of_all_sessions(&self) -> Result<Vec<(String, Budget)>, SqlError> {
        let rows = self.store.query("SELECT id, record FROM session_budgets", &[])?;
        rows.iter().map(|row| Ok((row.text(0).unwrap_or_default().to_owned(), row.json(1)?))).collect()
    }

    pub fn session_spend(&self, id: &str) -> Result<SessionSpend, SqlError> {
        if let Some(spend) = self.saved.session_spend.get(id) {
            return Ok(spend.clone());
        }
        Ok(self.store.record("SELECT record FROM session_spend WHERE id = ?", &[id.into()])?.unwrap_or_default())
    }

    /// Applies `change` to what the account and the run's session have spent.
    pub fn count_spend(&mut self, run: &Run, change: impl Fn(Usd) -> Usd) -> Result<(), SqlError> {
        self.saved.edit().spend.change(run.created_at, &change);
        let Some(id) = &run.session_id else { return Ok(()) };
        let mut spend = self.session_spend(id)?;
        let by_key = spend.entry(run.caller.key_id.clone()).or_default();
        *by_key = change(*by_key);
        if let Some((pushed_out, spend)) = self.saved.edit().session_spend.put(id.clone(), spend) {
            let row = [(&pushed_out).into(), Cell::json(&spend)];
            self.store.run("INSERT OR REPLACE INTO session_spend VALUES (?, ?)", &row)?;
        }
        Ok(())
    }

    pub fn set_for_account(&mut self, budget: Budget) -> Result<(), ApiError> {
        refuse_if_set("total_usd", budget.total_usd, "an account")?;
        refuse_if_set("per_session_usd", budget.per_session_usd, "an account")?;
        self.saved.edit().budget = budget;
        Ok(())
    }

    /// An empty budget removes it.
    pub fn set_for_session(&mut self, id: &str, budget: &Budget) -> Result<(), TransactionError> {
        check_name("session_id", id)?;
        refuse_if_set("day_usd", budget.day_usd, "a session")?;
        refuse_if_set("month_usd", budget.month_usd, "a session")?;
        refuse_if_set("per_session_usd", budget.per_session_usd, "a session")?;
        self.store.run("DELETE FROM session_budgets WHERE id = ?", &[id.into()])?;
        if budget.is_empty() {
            return Ok(());
        }
        if self.store.number("SELECT count(*) FROM session_budgets", &[])? >= SESSION_BUDGETS_MAX {
            let message = format!("The account has reached its limit of {SESSION_BUDGETS_MAX} session budgets.");
            let hint = Hint::new(HintCode::AskOwner, "Delete old ones, or give the key a `per_session_usd`.");
            return Err(ApiError::new(Code::LimitReached, message, hint).into());
        }
        Ok(self.store.run("INSERT INTO session_budgets VALUES (?, ?)", &[id.into(), Cell::json(budget)])?)
    }
}

fn refuse_if_set(field: &str, cap: Option<Usd>, place: &str) -> Result<(), ApiError> {
    match cap {
        Some(_) => Err(ApiError::invalid(field, format!("does not apply to {place}"))),
        None => Ok(()),
    }
}
