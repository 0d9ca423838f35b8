//! Runs that a model asked for with no idempotency key, and whose end it has not been told. If it sends the same call
//! again, that is a retry.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Row, SqlError};
use toolbooth_wire::{Millis, time::MINUTE_MS};

use crate::store::{Saved, Store};

const KEPT_MS: i64 = 10 * MINUTE_MS;
const KEPT_MAX: usize = 32;

pub struct Unclaimed {
    saved: Saved<Fields>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    /// The newest first, each with when its caller last went without its end.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unclaimed: Vec<(i64, Millis)>,
}

impl Unclaimed {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &*self.saved
    }

    pub fn runs(&self, now: Millis) -> impl Iterator<Item = i64> {
        self.saved.unclaimed.iter().filter(move |(_, at)| now.since(*at) < KEPT_MS).map(|(run, _)| *run)
    }

    /// Whether a request that began at `asked_at` came after the run was left.
    pub fn was_left_by(&self, run: i64, asked_at: Millis) -> bool {
        self.saved.unclaimed.iter().any(|(left, at)| *left == run && *at <= asked_at)
    }

    pub fn add(&mut self, run: i64, now: Millis) {
        let all = &mut self.saved.edit().unclaimed;
        all.retain(|(other, at)| *other != run && now.since(*at) < KEPT_MS);
        all.insert(0, (run, now));
        all.truncate(KEPT_MAX);
    }

    pub fn remove(&mut self, run: i64) {
        self.saved.edit().unclaimed.retain(|(other, _)| *other != run);
    }
}
