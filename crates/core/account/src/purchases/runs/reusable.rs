//! The completed runs that gave a `max_age_s`: the newest of each kind from each credential.

use std::rc::Rc;

use toolbooth_run::Run;
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{Millis, RunStatus};

use super::table::Runs;
use crate::{access::Who, store::Store};

/// The runs whose records are read for one call.
const CANDIDATES_MAX: usize = 10;

pub struct Reusable {
    store: Rc<Store>,
}

impl Reusable {
    pub fn new(store: &Rc<Store>) -> Self {
        Self { store: store.clone() }
    }

    /// For any run that has just ended.
    pub fn note_ended(&mut self, run: &Run) -> Result<(), SqlError> {
        let is_whole =
            run.status == RunStatus::Completed && run.output.as_ref().is_some_and(|output| !output.is_cut_short);
        let Some(key) = run.reuse_key.as_ref().filter(|_| is_whole) else { return Ok(()) };
        let app_id = run.app_id.as_deref().unwrap_or_default();
        let row = [key.into(), (&run.caller.key_id).into(), app_id.into(), run.seq.into(), run.completed_at.into()];
        self.store.run("INSERT OR REPLACE INTO reusable VALUES (?, ?, ?, ?, ?)", &row)
    }

    /// The newest that `who` may read, that ended no earlier than `oldest` and that still has its result.
    pub fn find(
        &self,
        key: &str,
        who: &Who,
        runs: &Runs,
        (oldest, now): (Millis, Millis),
    ) -> Result<Option<Run>, SqlError> {
        let select = "SELECT seq FROM reusable WHERE reuse_key = ?1 AND ended_at >= ?2
            AND (?3 IS NULL OR key_id IN (SELECT value FROM json_each(?3)))
            ORDER BY app_id = ?4 DESC, ended_at DESC LIMIT ?5";
        let key_ids = who.confined_to_keys().map(|ids| Cell::json(&ids));
        let app_id = who.confined_to_app().map(|app| app.id());
        let params = [key.into(), oldest.into(), key_ids.into(), app_id.into(), (CANDIDATES_MAX as i64).into()];
        for seq in self.store.query(select, &params)?.iter().filter_map(|row| row.int(0)) {
            if let Some(run) = runs.by_seq(seq)?.filter(|run| who.may_read(run) && !run.is_expired(now)) {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    pub fn forget_ended_before(&mut self, time: Millis) -> Result<(), SqlError> {
        self.store.run("DELETE FROM reusable WHERE ended_at < ?", &[time.into()])
    }
}
