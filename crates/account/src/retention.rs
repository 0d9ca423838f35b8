//! Lets go of inputs and results. Receipts and the ledger stay.

use toolbooth_run::Run;
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{Millis, time::HOUR_MS};

use crate::{Settings, books::Books};

const SWEEP_ROWS: i64 = 200;
/// R2 deletes up to 1,000 keys in a call.
const TRASH_BATCH_MAX: i64 = 500;

impl Books {
    /// A blob is listed here before it is forgotten, so that a crash cannot leave it behind.
    pub fn discard(&mut self, blob: &str) -> Result<(), SqlError> {
        (self.touched, self.has_trash) = (true, true);
        self.sql.run("INSERT OR IGNORE INTO trash VALUES (?)", &[blob.into()])
    }

    pub fn trash(&self) -> Result<Vec<String>, SqlError> {
        let rows = self.sql.query("SELECT blob FROM trash LIMIT ?", &[TRASH_BATCH_MAX.into()])?;
        Ok(rows.iter().filter_map(|row| row.text(0)).map(String::from).collect())
    }

    pub fn deleted(&mut self, blobs: &[String]) -> Result<(), SqlError> {
        blobs.iter().try_for_each(|blob| self.sql.run("DELETE FROM trash WHERE blob = ?", &[blob.into()]))?;
        (self.touched, self.has_trash) = (true, self.sql.number("SELECT EXISTS (SELECT 1 FROM trash)", &[])? > 0);
        Ok(())
    }

    /// Error details and the next cursor go too, as they can quote the input.
    pub fn erase(&mut self, run: &mut Run) -> Result<(), SqlError> {
        if std::mem::replace(&mut run.erased, true) {
            return Ok(());
        }
        let output = run.output.as_mut().and_then(|output| output.blob.take());
        [run.input_blob.take(), output].iter().flatten().try_for_each(|blob| self.discard(blob))?;
        run.forget_quotations();
        self.sql.run(
            "UPDATE runs SET record = ?, input = NULL, output = NULL WHERE seq = ?",
            &[Cell::json(run), run.seq.into()],
        )?;
        self.keep_in_step(run);
        Ok(())
    }

    pub fn schedule_sweep(&mut self, settings: &Settings, now: Millis) {
        if self.state.sweep_at.is_none() {
            self.state_mut().sweep_at = Some(now.plus(settings.retention_ms));
        }
    }

    /// Goes through the runs in order. Reads check the expiry themselves, so this may lag without harm.
    pub fn sweep(&mut self, settings: &Settings, now: Millis) -> Result<(), SqlError> {
        let select = "SELECT record FROM runs WHERE seq > ? ORDER BY seq LIMIT ?";
        let runs: Vec<Run> = self.sql.records(select, &[self.state.swept_through.into(), SWEEP_ROWS.into()])?;
        let mut next = (runs.len() as i64 == SWEEP_ROWS).then_some(now);
        for mut run in runs {
            if !run.is_expired(now) {
                next = run.expires_at.max(Some(now.plus(settings.retention_ms.min(HOUR_MS))));
                break;
            }
            self.erase(&mut run)?;
            self.state_mut().swept_through = run.seq;
        }
        self.state_mut().sweep_at = next;
        Ok(())
    }
}
