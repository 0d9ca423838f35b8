//! Lets go of inputs and results. Receipts and the ledger stay.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_run::Run;
use toolbooth_sql::{Row, SqlError};
use toolbooth_wire::{HOUR_MS, Millis};

use super::{table::Runs, trash::Trash};
use crate::store::{Saved, Store};

const SWEEP_ROWS: i64 = 200;

fn sweep_gap_ms(retention_ms: i64) -> i64 {
    retention_ms.min(HOUR_MS)
}

pub struct Retention {
    saved: Saved<Fields>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    /// Inputs and results are gone from all runs up to this one.
    swept_through: i64,
    sweep_at: Option<Millis>,
}

impl Retention {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn sweep_at(&self) -> Option<Millis> {
        self.saved.sweep_at
    }

    pub fn swept_through(&self) -> i64 {
        self.saved.swept_through
    }

    pub fn ensure_sweep(&mut self, at: Millis) {
        if self.saved.sweep_at.is_none() {
            self.saved.edit().sweep_at = Some(at);
        }
    }

    /// For when the account's row is being written anyway. A sweep that is nearly due then needs no alarm of its own.
    pub fn sweep_now_if_near(&mut self, retention_ms: i64, now: Millis) {
        if self.sweep_at().is_some_and(|at| at.since(now) < sweep_gap_ms(retention_ms) / 4) {
            self.saved.edit().sweep_at = Some(now);
        }
    }

    /// Goes through the runs in order. Reads check the expiry themselves, so this may lag without harm.
    pub fn sweep(
        &mut self,
        runs: &mut Runs,
        trash: &mut Trash,
        retention_ms: i64,
        now: Millis,
    ) -> Result<(), SqlError> {
        let page = runs.after(self.saved.swept_through, SWEEP_ROWS)?;
        let may_have_more = page.len() as i64 == SWEEP_ROWS;
        let fields = self.saved.edit();
        for mut run in page {
            if !run.is_expired(now) {
                let soonest = now.plus(sweep_gap_ms(retention_ms));
                fields.sweep_at = run.expires_at.max(Some(soonest));
                return Ok(());
            }
            erase(&mut run, runs, trash)?;
            fields.swept_through = run.seq;
        }
        fields.sweep_at = may_have_more.then_some(now);
        Ok(())
    }
}

/// Error details and the next cursor go too, as they can quote the input.
pub fn erase(run: &mut Run, runs: &mut Runs, trash: &mut Trash) -> Result<(), SqlError> {
    if let Some(folder) = &run.stray_folder {
        trash.add(folder)?;
    }
    if run.erased {
        return Ok(());
    }
    run.erased = true;
    if let Some(blob) = run.input_blob.take() {
        trash.add(&blob)?;
    }
    if let Some(blob) = run.output.as_mut().and_then(|output| output.blob.take()) {
        trash.add(&blob)?;
    }
    run.forget_quotations();
    runs.update_without_payloads(run)
}
