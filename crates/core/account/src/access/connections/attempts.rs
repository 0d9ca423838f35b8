//! The OAuth flows whose browsers are away at a provider.

use std::rc::Rc;

use toolbooth_protocol::connection::ConnectionAttempt;
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{DAY_MS, Millis, limits::CONNECTING_MS};

use super::record::Owner;
use crate::store::Store;

/// Of one owner. One more ends the oldest.
const ATTEMPTS_MAX: i64 = 10;

pub struct Attempts {
    store: Rc<Store>,
}

impl Attempts {
    pub fn new(store: &Rc<Store>) -> Self {
        Self { store: store.clone() }
    }

    pub fn add(
        &mut self,
        id: &str,
        owner: Owner<'_>,
        attempt: &ConnectionAttempt,
        now: Millis,
    ) -> Result<(), SqlError> {
        let evict = "DELETE FROM connection_attempts WHERE ends_at <= ? OR id IN
            (SELECT id FROM connection_attempts WHERE owner = ? ORDER BY ends_at DESC LIMIT -1 OFFSET ?)";
        self.store.run(evict, &[now.minus(DAY_MS).into(), owner.into(), (ATTEMPTS_MAX - 1).into()])?;
        let row = [
            id.into(),
            owner.into(),
            (&attempt.of.provider).into(),
            now.plus(CONNECTING_MS).into(),
            Cell::json(attempt),
        ];
        self.store.run("INSERT INTO connection_attempts VALUES (?, ?, ?, ?, ?)", &row)
    }

    pub fn find(&self, id: &str, now: Millis) -> Result<Option<ConnectionAttempt>, SqlError> {
        self.store
            .record("SELECT record FROM connection_attempts WHERE id = ? AND ends_at > ?", &[id.into(), now.into()])
    }

    pub fn has_unfinished(&self, owner: Owner<'_>, provider: &str) -> Result<bool, SqlError> {
        let count = "SELECT count(*) FROM connection_attempts WHERE owner = ? AND provider = ?";
        Ok(self.store.number(count, &[owner.into(), provider.into()])? > 0)
    }

    pub fn remove(&mut self, id: &str) -> Result<(), SqlError> {
        self.store.run("DELETE FROM connection_attempts WHERE id = ?", &[id.into()])
    }
}
