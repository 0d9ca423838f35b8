//! The runs and batches that a model asked for with no idempotency key, and whose end it has not been told. The same
//! call from the same credential is a retry of one of these.

use std::rc::Rc;

use toolbooth_protocol::is_made_up;
use toolbooth_run::Run;
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::Millis;

use crate::{access::Maker, store::Store};

const SAME_CALL: &str = "fingerprint = ? AND key_id = ? AND client = ? AND is_batch = ?";

/// What an identical call from the same credential has too.
#[derive(Clone, Debug, PartialEq)]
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
#[derive(Clone, Debug, PartialEq)]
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
}

impl Undelivered {
    pub fn new(store: &Rc<Store>) -> Self {
        Self { store: store.clone() }
    }

    /// The one that was asked for longest ago comes first, so that retries go round them all.
    pub fn like(&self, likeness: &Likeness) -> Result<Vec<Keyless>, SqlError> {
        let select = format!("SELECT seq FROM undelivered WHERE {SAME_CALL} ORDER BY asked_at, seq");
        let rows = self.store.query(&select, &likeness.cells())?;
        let numbers = rows.iter().filter_map(|row| row.int(0));
        Ok(numbers.map(|seq| Keyless { likeness: likeness.clone(), seq }).collect())
    }

    pub fn note_asked(&mut self, work: &Keyless, now: Millis) -> Result<(), SqlError> {
        let mut row = work.cells();
        row.push(now.into());
        self.store.run("INSERT OR REPLACE INTO undelivered VALUES (?, ?, ?, ?, ?, ?)", &row)
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, work: &Keyless) -> Result<bool, SqlError> {
        let place = format!("FROM undelivered WHERE {SAME_CALL} AND seq = ?");
        let is_there = self.store.number(&format!("SELECT count(*) {place}"), &work.cells())? > 0;
        if is_there {
            self.store.run(&format!("DELETE {place}"), &work.cells())?;
        }
        Ok(is_there)
    }

    pub fn forget_asked_before(&mut self, time: Millis) -> Result<(), SqlError> {
        self.store.run("DELETE FROM undelivered WHERE asked_at < ?", &[time.into()])
    }
}
