//! The runs and batches that a model asked for with no idempotency key, and whose end it has not been told. The same
//! call from the same credential is a retry of one of these.
//!
//! Nearly every run is delivered as it ends, and so needs no row. While it is open it is known to be undelivered. When
//! it ends it is noted in the account's own row, and it goes to the table only if the next finds it still there.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_protocol::is_made_up;
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Row, SqlError};
use toolbooth_wire::Millis;

use super::table::Runs;
use crate::{
    access::Maker,
    store::{Saved, Store},
};

const SAME_CALL: &str = "fingerprint = ? AND key_id = ? AND client = ? AND is_batch = ?";

/// What an identical call from the same credential has too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likeness {
    fingerprint: String,
    key_id: String,
    /// An app is known by its client, so that its retries are joined after it connects again.
    client: String,
    is_batch: bool,
}

impl Likeness {
    pub fn new(fingerprint: &str, key_id: &str, client: Option<&str>, is_batch: bool) -> Self {
        let client = client.unwrap_or_default().to_owned();
        Self { fingerprint: fingerprint.to_owned(), key_id: key_id.to_owned(), client, is_batch }
    }

    fn cells(&self) -> Vec<Cell> {
        vec![(&self.fingerprint).into(), (&self.key_id).into(), (&self.client).into(), self.is_batch.into()]
    }
}

/// A run or a batch that was asked for with no key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Keyless {
    likeness: Likeness,
    seq: i64,
}

impl Keyless {
    pub fn of_run(run: &Run) -> Option<Self> {
        let is_keyless = is_made_up(&run.idempotency_key, run.channel);
        is_keyless.then(|| Self::new(&run.fingerprint, run.into(), false, run.seq))
    }

    pub fn new(fingerprint: &str, maker: Maker<'_>, is_batch: bool, seq: i64) -> Self {
        Self { likeness: Likeness::new(fingerprint, maker.key_id, maker.app_client, is_batch), seq }
    }

    pub fn seq(&self) -> i64 {
        self.seq
    }

    /// Whether it is a batch, and its number.
    pub fn place(&self) -> (bool, i64) {
        (self.likeness.is_batch, self.seq)
    }

    fn cells(&self) -> Vec<Cell> {
        let mut cells = self.likeness.cells();
        cells.push(self.seq.into());
        cells
    }
}

pub struct Undelivered {
    store: Rc<Store>,
    saved: Saved<Fields>,
    may_have_rows: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    /// With when it was asked for.
    last_undelivered: Option<(Keyless, Millis)>,
}

impl Undelivered {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        let may_have_rows = store.has_rows("undelivered")?;
        Ok(Self { store: store.clone(), saved: Saved::read(store, account_row)?, may_have_rows })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    /// The one that was asked for longest ago comes first, so that retries go round them all.
    pub fn like(&self, likeness: &Likeness, runs: &Runs) -> Result<Vec<Keyless>, SqlError> {
        let open = runs.open().filter(|run| run.fingerprint == likeness.fingerprint);
        let open = open.filter_map(|run| Some((Keyless::of_run(run)?, run.created_at)));
        let alike = open.chain(self.saved.last_undelivered.clone()).filter(|(work, _)| work.likeness == *likeness);
        let mut asked_at: BTreeMap<i64, Millis> = alike.map(|(work, at)| (work.seq, at)).collect();
        if self.may_have_rows {
            let select = format!("SELECT seq, asked_at FROM undelivered WHERE {SAME_CALL}");
            let rows = self.store.query(&select, &likeness.cells())?;
            asked_at.extend(rows.iter().filter_map(|row| Some((row.int(0)?, Millis(row.int(1)?)))));
        }
        let mut numbers: Vec<(i64, Millis)> = asked_at.into_iter().collect();
        numbers.sort_by_key(|(_, at)| *at);
        Ok(numbers.into_iter().map(|(seq, _)| Keyless { likeness: likeness.clone(), seq }).collect())
    }

    /// A new run needs no note.
    pub fn note_asked(&mut self, work: &Keyless, now: Millis) -> Result<(), SqlError> {
        self.insert("INSERT OR REPLACE INTO undelivered VALUES (?, ?, ?, ?, ?, ?)", work, now)
    }

    /// For any run that has just ended.
    pub fn note_ended(&mut self, run: &Run) -> Result<(), SqlError> {
        let Some(work) = Keyless::of_run(run) else { return Ok(()) };
        let Some((earlier, at)) = self.saved.edit().last_undelivered.replace((work, run.created_at)) else {
            return Ok(());
        };
        self.insert("INSERT OR IGNORE INTO undelivered VALUES (?, ?, ?, ?, ?, ?)", &earlier, at)
    }

    fn insert(&mut self, statement: &str, work: &Keyless, asked_at: Millis) -> Result<(), SqlError> {
        let mut row = work.cells();
        row.push(asked_at.into());
        self.may_have_rows = true;
        self.store.run(statement, &row)
    }

    /// For work that has ended. Returns whether it was there.
    pub fn remove(&mut self, work: &Keyless) -> Result<bool, SqlError> {
        let was_last = self.saved.last_undelivered.as_ref().is_some_and(|(last, _)| last == work);
        if was_last {
            self.saved.edit().last_undelivered = None;
        }
        let place = || format!("FROM undelivered WHERE {SAME_CALL} AND seq = ?");
        let has_row =
            self.may_have_rows && self.store.number(&format!("SELECT count(*) {}", place()), &work.cells())? > 0;
        if has_row {
            self.store.run(&format!("DELETE {}", place()), &work.cells())?;
        }
        Ok(was_last || has_row)
    }

    pub fn forget_asked_before(&mut self, time: Millis) -> Result<(), SqlError> {
        self.store.run("DELETE FROM undelivered WHERE asked_at < ?", &[time.into()])
    }
}
