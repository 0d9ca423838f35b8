//! The grants of connections that have ended, until their providers have been told.

use std::rc::Rc;

use toolbooth_protocol::connection::HeldGrant;
use toolbooth_sql::SqlError;
use toolbooth_webhook::next_try;
use toolbooth_wire::Millis;

use crate::store::Store;

pub struct Revocations {
    store: Rc<Store>,
    due_at: Option<Millis>,
}

fn first_due(store: &Store) -> Result<Option<Millis>, SqlError> {
    store.time("SELECT min(due_at) FROM revocations", &[])
}

impl Revocations {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), due_at: first_due(store)? })
    }

    pub fn due_at(&self) -> Option<Millis> {
        self.due_at
    }

    pub fn add(&mut self, provider: &str, sealed: &str, now: Millis) -> Result<(), SqlError> {
        self.store
            .run("INSERT INTO revocations VALUES (NULL, ?, 0, ?, ?)", &[now.into(), provider.into(), sealed.into()])?;
        self.due_at = first_due(&self.store)?;
        Ok(())
    }

    /// With its number.
    pub fn next(&self, account_id: &str) -> Result<Option<(i64, HeldGrant)>, SqlError> {
        let row = self.store.query("SELECT seq, provider, sealed FROM revocations ORDER BY due_at LIMIT 1", &[])?.pop();
        Ok(row.and_then(|row| {
            let (provider, sealed) = (row.text(1)?.to_owned(), row.text(2)?.to_owned());
            Some((row.int(0)?, HeldGrant { account_id: account_id.to_owned(), provider, sealed }))
        }))
    }

    pub fn tried(&mut self, number: i64, is_done: bool, now: Millis) -> Result<(), SqlError> {
        let tries = self.store.number("SELECT tries + 1 FROM revocations WHERE seq = ?", &[number.into()])?;
        match next_try(tries.try_into().unwrap_or(u32::MAX), now).filter(|_| !is_done) {
            Some(at) => self.store.run(
                "UPDATE revocations SET due_at = ?, tries = ? WHERE seq = ?",
                &[at.into(), tries.into(), number.into()],
            )?,
            None => self.store.run("DELETE FROM revocations WHERE seq = ?", &[number.into()])?,
        }
        self.due_at = first_due(&self.store)?;
        Ok(())
    }
}
