//! Finding runs and their results.

use toolbooth_run::{Receipt, Run, View, seq_of};
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, json,
    run::{RunFilter, RunPage, RunStatus},
};

use crate::{
    books::Books,
    keys::Who,
    message::{ResultPlace, StoredResult},
};

/// Filters without an index read at most this many runs for one page, which may then be short.
const SCANNED_MAX: i64 = 20_000;

pub fn run_not_found() -> ApiError {
    let hint = Hint::new(HintCode::ListRuns, "GET /v1/runs lists the runs that this key may read.");
    ApiError::new(Code::RunNotFound, "There is no such run.", hint)
}

impl Books {
    pub fn find_run(&self, run_id: &str) -> Result<Option<Run>, SqlError> {
        Ok(seq_of(run_id).map(|seq| self.run(seq)).transpose()?.flatten().filter(|run| run.id == run_id))
    }

    /// A run that may not be read looks like one that does not exist.
    pub fn readable_run(&self, who: &Who, run_id: &str) -> Result<Run, TransactionError> {
        Ok(self.find_run(run_id)?.filter(|run| who.may_read(run)).ok_or_else(run_not_found)?)
    }

    /// The input and output that are in the row.
    pub fn payloads(&self, seq: i64) -> Result<(Option<String>, Option<String>), SqlError> {
        let rows = self.sql.query("SELECT input, output FROM runs WHERE seq = ?", &[seq.into()])?;
        let column = |index| rows.first().and_then(|row| row.text(index)).map(String::from);
        Ok((column(0), column(1)))
    }

    pub fn receipt(
        &mut self,
        seq: i64,
        replayed: bool,
        is_first: bool,
        now: Millis,
    ) -> Result<Receipt, TransactionError> {
        let rows = self.sql.query("SELECT record, input, output FROM runs WHERE seq = ?", &[seq.into()])?;
        let row = rows.first().ok_or_else(run_not_found)?;
        let run: Run = row.json(0)?;
        let terms = self.terms(&run.terms_id)?;
        Ok(run.receipt(
            &terms,
            &View { replayed, is_first, with_output: true, input: row.text(1), output: row.text(2) },
            now,
        ))
    }

    pub fn list_runs(&mut self, who: &Who, filter: &RunFilter, now: Millis) -> Result<RunPage, TransactionError> {
        let paging = Paging::new(filter.limit, filter.cursor.as_deref())?;
        let (mut tests, mut params): (Vec<&str>, Vec<Cell>) = (Vec::new(), Vec::new());
        let by_key = "seq IN (SELECT seq FROM runs WHERE blocked = 0 AND idempotency_key = ?1
            UNION ALL SELECT seq FROM runs WHERE blocked = 1 AND idempotency_key = ?1)";
        let statuses = (!filter.status.is_empty()).then(|| json::text(&filter.status));
        let conditions = [
            (by_key, filter.idempotency_key.as_deref()),
            ("session_id = ?", filter.session_id.as_deref()),
            ("tool_id = ?", filter.tool_id.as_deref()),
            ("key_id = ?", who.confined_to()),
            ("json_extract(record, '$.app_id') = ?", who.app_id()),
            ("instr(?, status) > 0", statuses.as_deref()),
        ];
        for (test, value) in conditions.into_iter().filter_map(|(test, value)| Some((test, value?))) {
            tests.push(test);
            params.push(value.into());
        }
        let only = |kind: fn(&RunStatus) -> bool| statuses.is_some() && filter.status.iter().all(kind);
        let partial = [
            (only(|status| status.is_open()), "active = 1"),
            (only(|status| *status == RunStatus::Blocked), "blocked = 1"),
        ];
        tests.extend(partial.iter().filter(|(applies, _)| *applies).map(|(_, test)| test));
        let is_indexed = filter.idempotency_key.is_some()
            || filter.session_id.is_some()
            || partial.iter().any(|(applies, _)| *applies);
        let floor = if is_indexed { 0 } else { paging.before.min(self.last_run).saturating_sub(SCANNED_MAX).max(0) };
        tests.push("seq >= ?");
        params.push(floor.into());

        let select = format!(
            "SELECT record, seq, input FROM runs WHERE {} AND seq < ? ORDER BY seq DESC LIMIT ?",
            tests.join(" AND ")
        );
        let (rows, next_cursor) = paging.rows(&*self.sql, &select, &params)?;
        let mut runs = Vec::new();
        for row in &rows {
            let run: Run = row.json(0)?;
            let terms = self.terms(&run.terms_id)?;
            let view = View { replayed: false, is_first: false, with_output: false, input: row.text(2), output: None };
            runs.push(run.receipt(&terms, &view, now).run);
        }
        Ok(RunPage { runs, next_cursor: next_cursor.or((floor > 1).then(|| floor.to_string())) })
    }

    pub fn result(&self, run: &Run, now: Millis) -> Result<StoredResult, TransactionError> {
        let none = |message: &str, code: HintCode, advice: &str| {
            ApiError::new(Code::NoResult, message, Hint::new(code, advice).with("run_id", &run.id))
                .with("status", run.status)
        };
        match run.output.clone().filter(|_| run.status == RunStatus::Completed) {
            None => Err(none("The run has no result.", HintCode::PollRun, "Read the run for its status.").into()),
            Some(_) if run.is_expired(now) => {
                let advice = "To get it again, make a new call, which is billed.";
                Err(none("The result has expired or been erased.", HintCode::RetryWithNewKey, advice)
                    .with("expired", true)
                    .into())
            }
            Some(output) => {
                let place = match output.blob {
                    Some(key) => ResultPlace::Blob(key),
                    None => ResultPlace::Here(self.payloads(run.seq)?.1.unwrap_or_default()),
                };
                Ok(StoredResult {
                    content: output.content,
                    content_type: output.content_type,
                    bytes: output.bytes,
                    place,
                })
            }
        }
    }
}
