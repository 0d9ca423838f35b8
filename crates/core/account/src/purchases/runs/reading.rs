//! One run and its result, as a caller reads them.

use toolbooth_protocol::{ResultPlace, StoredResult};
use toolbooth_run::{Receipt, Run, View};
use toolbooth_sql::TransactionError;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, Millis, RunStatus};

use super::table::Runs;
use crate::{access::Who, archive::Series};

/// Why a receipt is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// The invoke that made the run.
    NewCall,
    Replay,
    Reading,
}

fn run_not_found() -> ApiError {
    let hint = Hint::new(HintCode::ListRuns, "GET /v1/runs lists the runs that this key may read.");
    ApiError::new(Code::RunNotFound, "There is no such run.", hint)
}

fn no_result(run: &Run, message: &str, hint: Hint) -> ApiError {
    ApiError::new(Code::NoResult, message, hint.with("run_id", &run.id)).with("status", run.status)
}

impl Runs {
    /// A run that may not be read looks like one that does not exist.
    pub fn readable(&self, who: &Who, run_id: &str) -> Result<Run, TransactionError> {
        let run = self.by_id(run_id)?.filter(|run| who.may_read(run));
        Ok(run.ok_or_else(run_not_found)?)
    }

    pub fn receipt(
        &mut self,
        seq: i64,
        occasion: Occasion,
        with_input: bool,
        now: Millis,
    ) -> Result<Receipt, TransactionError> {
        let view = View {
            replayed: occasion == Occasion::Replay,
            is_first: occasion == Occasion::NewCall,
            with_output: true,
            input: None,
            output: None,
        };
        if !with_input && let Some((run, output)) = self.take_just_ended(seq) {
            let terms = self.terms().get(&run.terms_id)?;
            return Ok(run.receipt(&terms, &View { output: Some(&output), ..view }, now));
        }
        let rows = self.store().query("SELECT record, input, output FROM runs WHERE seq = ?", &[seq.into()])?;
        let row = rows.first();
        let run: Run = match row {
            Some(row) => row.json(0)?,
            None => self.archive().record(Series::Runs, seq)?.ok_or_else(run_not_found)?,
        };
        let terms = self.terms().get(&run.terms_id)?;
        let input = row.and_then(|row| row.text(1)).filter(|_| with_input);
        Ok(run.receipt(&terms, &View { input, output: row.and_then(|row| row.text(2)), ..view }, now))
    }

    pub fn result(&self, run: &Run, now: Millis) -> Result<StoredResult, TransactionError> {
        let (RunStatus::Completed, Some(output)) = (run.status, run.output.clone()) else {
            let hint = Hint::new(HintCode::PollRun, "Read the run for its status.");
            return Err(no_result(run, "The run has no result.", hint).into());
        };
        if run.is_expired(now) {
            let hint = Hint::new(HintCode::RetryWithNewKey, "To get it again, make a new call, which is billed.");
            return Err(no_result(run, "The result has expired or been erased.", hint).with("expired", true).into());
        }
        let place = match output.blob {
            Some(key) => ResultPlace::Blob(key),
            None => ResultPlace::Here(self.output(run.seq)?),
        };
        Ok(StoredResult { content: output.content, content_type: output.content_type, bytes: output.bytes, place })
    }
}
