//! How the calls of a job's step have ended, for working out what follows from them.

use toolbooth_protocol::{CallOutcome, EndedRun, OutcomePage, ResultPlace, Stage};
use toolbooth_run::{Run, seq_of};
use toolbooth_sql::{Cell, TransactionError};
use toolbooth_wire::{Millis, RunError, RunStatus};

use super::{
    lines::StoredCall,
    round::positions_of,
    table::{AMONG, Batches, among},
};
use crate::purchases::Runs;

const PAGE_CALLS: usize = 100;
/// A page ends once the results that are in its rows come to this.
const PAGE_BYTES: usize = 512 * 1024;

impl Batches {
    /// From the step's position `from` on. With `page`, only the calls for that page of its items.
    pub fn outcomes(
        &self,
        stage: Stage,
        (page, from): (Option<u32>, usize),
        with_results: bool,
        runs: &Runs,
        now: Millis,
    ) -> Result<OutcomePage, TransactionError> {
        let select = format!(
            "SELECT position, calls.record, json_remove(runs.record, '$.error.details') FROM batch_calls AS calls
            LEFT JOIN runs ON runs.seq = calls.run
            WHERE {AMONG} AND coalesce(json_extract(calls.record, '$.place.page') = ?, 1) ORDER BY position LIMIT {PAGE_CALLS}"
        );
        let positions = positions_of(stage.step);
        let params = [
            among(stage.batch, positions.start.saturating_add(from)..positions.end).as_slice(),
            &[Cell::from(page.map(i64::from))],
        ]
        .concat();
        let rows = self.store().query(&select, &params)?;
        let mut found = OutcomePage { outcomes: Vec::new(), next: None };
        let mut bytes = 0usize;
        for (count, row) in (1..=PAGE_CALLS).zip(&rows) {
            let call: StoredCall = row.json(1)?;
            let run = match (row.text(2), call.reused.as_ref().and_then(|run| seq_of(&run.id))) {
                (Some(_), _) => Some(row.json(2)?),
                (None, Some(seq)) => runs.by_seq(seq)?,
                (None, None) => None,
            };
            let outcome = outcome_of(call, run, with_results, runs, now)?;
            if let Some(result) = outcome.result.as_ref().filter(|result| matches!(result.place, ResultPlace::Here(_)))
            {
                bytes = bytes.saturating_add(result.bytes);
            }
            found.outcomes.push(outcome);
            if count == PAGE_CALLS || bytes >= PAGE_BYTES {
                found.next = Some((row.int(0).unwrap_or(0) as usize).saturating_sub(positions.start).saturating_add(1));
                break;
            }
        }
        Ok(found)
    }
}

fn outcome_of(
    call: StoredCall,
    run: Option<Run>,
    with_results: bool,
    runs: &Runs,
    now: Millis,
) -> Result<CallOutcome, TransactionError> {
    let mut outcome = CallOutcome {
        status: RunStatus::Blocked,
        error: call.blocked.as_ref().map(|blocked| blocked.error.clone()),
        run: call.archived_run().or(call.reused),
        place: call.place.unwrap_or_default(),
        tool_id: call.tool_id,
        next_page: None,
        has_result: false,
        result: None,
    };
    outcome.status = outcome.run.as_ref().map_or(outcome.status, |run| run.status);
    let Some(run) = run else { return Ok(outcome) };
    outcome.has_result = run.status == RunStatus::Completed && run.output.is_some() && !run.is_expired(now);
    if with_results && outcome.has_result {
        outcome.result = Some(runs.result(&run, now)?);
    }
    outcome.status = run.status;
    outcome.run = Some(EndedRun {
        id: run.id.clone(),
        status: run.status,
        sequel: run.sequel(&*runs.terms().get(&run.terms_id)?),
    });
    outcome.next_page = run.next_page.filter(|_| outcome.has_result);
    // The provider's own words stay with the run.
    outcome.error = run.error.map(|error| RunError { details: None, ..error });
    Ok(outcome)
}
