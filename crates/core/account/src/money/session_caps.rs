//! The totals that agents put on their own sessions. Each binds only the credential that set it.

use std::rc::Rc;

use toolbooth_run::Run;
use toolbooth_sql::{Cell, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, DAY_MS, Hint, HintCode, Millis, Usd, account::Budget, error::check_name,
    limits::UNUSED_SESSION_CAPS_MAX,
};

use crate::{
    access::{Bearer, keys::forbidden},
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

    pub fn set_or_lower(
        &mut self,
        session_id: &str,
        bearer: &Bearer,
        budget: Budget,
        now: Millis,
    ) -> Result<(), TransactionError> {
        check_name("session_id", session_id)?;
        let Some(total) = budget.total_usd else {
            return Err(ApiError::invalid("total_usd", "is required").into());
        };
        if !(Budget { total_usd: None, ..budget }).is_empty() {
            return Err(ApiError::invalid("total_usd", "is the only cap that an agent can put on a session").into());
        }
        let earlier = self.of(session_id, bearer)?;
        if let Some(earlier) = earlier
            && total > earlier
        {
            let message = format!("The session is capped at {earlier}. That can be lowered, but not raised.");
            let refusal = forbidden(message, "The account's owner can remove the cap.");
            return Err(refusal.with("total_usd", earlier).into());
        }
        if earlier.is_none() {
            self.note_unused(session_id, bearer, now)?;
        }
        let mut row = row_key(session_id, bearer);
        row.push(Cell::json(&total));
        self.store.run("INSERT OR REPLACE INTO session_caps VALUES (?, ?, ?, ?)", &row)?;
        self.has_any = true;
        Ok(())
    }

    /// A cap costs nothing until something is spent under it, so a key may have only so many. One that has been unused
    /// for a day makes room. A newer one does not, or an agent could lift its cap by setting others.
    fn note_unused(&mut self, session_id: &str, bearer: &Bearer, now: Millis) -> Result<(), TransactionError> {
        let key_id = bearer.key().id();
        let count = "SELECT count(*) FROM unused_caps WHERE key_id = ?";
        let is_full =
            |caps: &Self| Ok::<_, SqlError>(caps.store.number(count, &[key_id.into()])? >= UNUSED_SESSION_CAPS_MAX);
        if is_full(self)? {
            self.remove_unused(key_id, now.minus(DAY_MS))?;
            if is_full(self)? {
                let message = format!(
                    "The key has reached its limit of {UNUSED_SESSION_CAPS_MAX} caps on sessions that have spent nothing."
                );
                let hint =
                    Hint::new(HintCode::RetryLater, "Use a session that has a cap. Unused caps make room after a day.");
                return Err(ApiError::new(Code::LimitReached, message, hint).into());
            }
        }
        let mut row = row_key(session_id, bearer);
        row.push(now.into());
        let insert = "INSERT OR REPLACE INTO unused_caps (session_id, key_id, client, set_at) VALUES (?, ?, ?, ?)";
        Ok(self.store.run(insert, &row)?)
    }

    /// The key's, if they were set by that time.
    pub fn remove_unused(&mut self, key_id: &str, set_by: Millis) -> Result<(), SqlError> {
        let unused = "FROM unused_caps WHERE key_id = ? AND set_at <= ?";
        let params = [key_id.into(), set_by.into()];
        if self.store.number(&format!("SELECT EXISTS (SELECT 1 {unused})"), &params)? == 0 {
            return Ok(());
        }
        let remove_caps = format!(
            "DELETE FROM session_caps WHERE (session_id, key_id, client) IN (SELECT session_id, key_id, client {unused})"
        );
        self.store.run(&remove_caps, &params)?;
        self.store.run(&format!("DELETE {unused}"), &params)
    }

    pub fn note_spend(&mut self, run: &Run) -> Result<(), SqlError> {
        let Some(session_id) = run.session_id.as_ref().filter(|_| self.has_any) else { return Ok(()) };
        let params = [(&run.caller.key_id).into(), session_id.into()];
        self.store.run("DELETE FROM unused_caps WHERE key_id = ? AND session_id = ?", &params)
    }

    pub fn remove_all_on(&mut self, session_id: &str) -> Result<(), SqlError> {
        let forget_unused = "DELETE FROM unused_caps
            WHERE session_id = ?1 AND key_id IN (SELECT key_id FROM session_caps WHERE session_id = ?1)";
        self.store.run(forget_unused, &[session_id.into()])?;
        self.store.run("DELETE FROM session_caps WHERE session_id = ?", &[session_id.into()])
    }
}
