//! Lets go of what an ended batch keeps beside its runs: a job's output, and the inputs of calls that never ran.

use std::rc::Rc;

use toolbooth_protocol::JobPart;
use toolbooth_sql::SqlError;
use toolbooth_wire::Millis;

use super::parts::Parts;
use crate::{purchases::Trash, store::Store};

const SWEEP_ROWS: i64 = 50;

pub struct Expiry {
    store: Rc<Store>,
    first_end: Option<Millis>,
}

fn first_end(store: &Store) -> Result<Option<Millis>, SqlError> {
    store.time("SELECT min(ends_at) FROM batch_expiry", &[])
}

impl Expiry {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), first_end: first_end(store)? })
    }

    pub fn sweep_at(&self) -> Option<Millis> {
        self.first_end
    }

    pub fn has_kept(&self, batch: i64, now: Millis) -> Result<bool, SqlError> {
        Ok(self.store.time("SELECT ends_at FROM batch_expiry WHERE batch = ?", &[batch.into()])? > Some(now))
    }

    pub(super) fn set(&mut self, batch: i64, ends_at: Millis, blob: Option<&str>) -> Result<(), SqlError> {
        self.store.run("INSERT INTO batch_expiry VALUES (?, ?, ?)", &[batch.into(), ends_at.into(), blob.into()])?;
        self.first_end = Some(self.first_end.map_or(ends_at, |first| first.min(ends_at)));
        Ok(())
    }

    pub(super) fn hasten(&mut self, batch: i64, now: Millis) -> Result<(), SqlError> {
        self.store
            .run("UPDATE batch_expiry SET ends_at = min(ends_at, ?) WHERE batch = ?", &[now.into(), batch.into()])?;
        self.first_end = first_end(&self.store)?;
        Ok(())
    }

    pub(super) fn forget_inputs(&self, batch: i64) -> Result<(), SqlError> {
        self.store.run("UPDATE batch_calls SET input = NULL WHERE batch = ? AND input IS NOT NULL", &[batch.into()])
    }

    pub(super) fn sweep(&mut self, parts: &Parts, trash: &mut Trash, now: Millis) -> Result<(), SqlError> {
        let due = "SELECT batch, blob FROM batch_expiry WHERE ends_at <= ? ORDER BY ends_at LIMIT ?";
        for row in self.store.query(due, &[now.into(), SWEEP_ROWS.into()])? {
            let batch = row.int(0).unwrap_or_default();
            match row.text(1) {
                Some(blob) => trash.add(blob).and_then(|()| parts.remove(batch, JobPart::Output))?,
                None => self.forget_inputs(batch)?,
            }
            self.store.run("DELETE FROM batch_expiry WHERE batch = ?", &[batch.into()])?;
        }
        self.first_end = first_end(&self.store)?;
        Ok(())
    }
}
