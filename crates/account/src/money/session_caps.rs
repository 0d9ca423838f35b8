//! The totals that agents put on their own sessions. Each binds only the credential that set it.

use std::rc::Rc;

use toolbooth_sql::{Cell, SqlError, TransactionError};
use toolbooth_wire::{ApiError, Usd, account::Budget, error::check_name};

use crate::{
    access::{keys::forbidden, who::Bearer},
    store::Store,
};

pub struct SessionCaps {
    store: Rc<Store>,
    /// Most accounts have none, and their calls need not look.
    has_any: bool,
}

/// An app is known by its client, so that it keeps its caps when it connects again.
fn row_key(session_id: &str, bearer: &Bearer) -> Vec<Cell> {
    let client = bearer.consent().map_or("", |consent| &consent.client);
    vec![session_id.into(), bearer.key().id().into(), client.into()]
}

impl SessionCaps {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), has_any: store.has_rows("session_caps")? })
    }

    pub fn of(&self, session_id: &str, bearer: &Bearer) -> Result<Option<Usd>, SqlError> {
        if !self.has_any {
            return Ok(None);
        }
        let select = "SELECT total FROM session_caps WHERE session_id = ? AND key_id = ? AND client = ?";
        self.store.record(select, &row_key(session_id, bearer))
    }

    pub fn set_or_lower(&mut self, session_id: &str, bearer: &Bearer, budget: Budget) -> Result<(), TransactionError> {
        check_name("session_id", session_id)?;
        let Some(total) = budget.total_usd else {
            return Err(ApiError::invalid("total_usd", "is required").into());
        };
        if !(Budget { total_usd: None, ..budget }).is_empty() {
            return Err(ApiError::invalid("total_usd", "is the only cap that an agent can put on a session").into());
        }
        if let Some(earlier) = self.of(session_id, bearer)?
            && total > earlier
        {
            let message = format!("The session is capped at {earlier}. That can be lowered, but not raised.");
            let refusal = forbidden(message, "The account's owner can remove the cap.");
            return Err(refusal.with("total_usd", earlier).into());
        }
        let mut row = row_key(session_id, bearer);
        row.push(Cell::json(&total));
        self.store.write("INSERT OR REPLACE INTO session_caps VALUES (?, ?, ?, ?)", &row)?;
        self.has_any = true;
        Ok(())
    }

    pub fn remove_all_on(&mut self, session_id: &str) -> Result<(), SqlError> {
        self.store.write("DELETE FROM session_caps WHERE session_id = ?", &[session_id.into()])
    }
}
