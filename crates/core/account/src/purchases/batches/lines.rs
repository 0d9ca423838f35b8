//! A line for each of a batch's calls.

use serde::{Deserialize, Serialize};
use toolbooth_protocol::{Blocked, CallPlace, EndedRun};
use toolbooth_run::{Run, Sequel};
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{
    Millis, RunError, RunStatus, Usd,
    batch::{BatchCall, CallStatus},
    limits::BATCH_CALLS_MAX,
    run::Outcome,
};

use super::{
    record::Batch,
    round::{position_of, step_of},
    table::Batches,
};
use crate::purchases::Runs;

/// As much of a call's record as reading needs.
#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
pub struct StoredCall {
    pub tool_id: String,
    pub select: Option<Vec<String>>,
    pub blocked: Option<Blocked>,
    pub place: Option<CallPlace>,
    pub reused: Option<EndedRun>,
    /// How its run ended, once that is archived. One batch's runs can be in many segments.
    archived: Option<Ending>,
}

/// The run's id, status and net charge, whether its result was empty, and its error.
#[derive(Clone, Serialize, Deserialize)]
struct Ending(String, RunStatus, Usd, bool, Option<RunError>);

impl Ending {
    fn of(run: &Run) -> Self {
        let error = run.error.clone().filter(|_| !run.status.is_open());
        Self(
            run.id.clone(),
            run.status,
            run.charge().saturating_sub(run.refunded),
            run.provider.outcome == Outcome::Empty,
            error,
        )
    }
}

impl StoredCall {
    /// Whether one that failed may have done something is no longer known, so it is taken that it may.
    pub fn archived_run(&self) -> Option<EndedRun> {
        let Ending(id, status, _, is_empty, _) = self.archived.clone()?;
        let sequel = match (status, is_empty) {
            (RunStatus::Completed, false) => Sequel::Succeeded,
            (RunStatus::Completed, true) => Sequel::TryAnother,
            _ => Sequel::Unknown,
        };
        Some(EndedRun { id, status, sequel })
    }
}

pub struct Listed {
    pub position: usize,
    pub call: StoredCall,
    /// Unless it is archived.
    pub run: Option<Run>,
}

/// The parts of a run that can be large are left in SQL.
const CALLS_WITH_RUNS: &str =
    "SELECT calls.record, json_remove(runs.record, '$.error.details', '$.next_page'), position
    FROM batch_calls AS calls LEFT JOIN runs ON runs.seq = calls.run WHERE calls.batch = ? ORDER BY calls.position
    LIMIT ? OFFSET ?";

impl Batches {
    /// For a run that is being archived.
    pub fn keep_line_of(&mut self, run: &Run, runs: &Runs) -> Result<(), SqlError> {
        let Some(batch) = run.batch else { return Ok(()) };
        let tool_id = runs.terms().get(&run.terms_id)?.tool_id.clone();
        let call = StoredCall { tool_id, archived: Some(Ending::of(run)), ..StoredCall::default() };
        let update =
            "UPDATE batch_calls SET record = json_patch(?, json_object('place', json_extract(record, '$.place')))
            WHERE batch = ? AND position = ? AND run = ?";
        self.store().run(update, &[Cell::json(&call), batch.into(), (position_of(run) as i64).into(), run.seq.into()])
    }

    /// In order. A job has more than are read at once, so its calls start at `offset`.
    pub(super) fn calls(&self, batch: &Batch, offset: usize) -> Result<Vec<Listed>, SqlError> {
        let page = [batch.seq.into(), (BATCH_CALLS_MAX as i64).into(), (offset as i64).into()];
        let folded = if batch.job.is_none() { self.unrun().folded(batch)? } else { Default::default() };
        let mut unfolded = folded.calls().map(|(tool_id, error)| {
            let blocked = error.clone().map(|error| Blocked { run_id: None, error });
            Listed {
                position: usize::MAX,
                call: StoredCall { tool_id: tool_id.clone(), blocked, ..StoredCall::default() },
                run: None,
            }
        });
        let mut calls = Vec::new();
        for row in self.store().query(CALLS_WITH_RUNS, &page)? {
            let position = row.int(2).unwrap_or_default() as usize;
            calls.extend(unfolded.by_ref().take(position.saturating_sub(calls.len())));
            let run = if row.text(1).is_some() { Some(row.json(1)?) } else { None };
            calls.push(Listed { position, call: row.json(0)?, run });
        }
        calls.extend(unfolded);
        Ok(calls)
    }
}

/// Its output is left for the edge to put in.
pub fn line(batch: &Batch, index: usize, Listed { position, call, run }: &Listed, now: Millis) -> BatchCall {
    let run = run.as_ref();
    let step = batch.job.as_ref().and_then(|job| job.steps().get(step_of(*position)));
    let mut line = BatchCall {
        index,
        step: step.map(|step| step.id().to_owned()),
        item: call.place.as_ref().map(|place| place.item),
        tool_id: call.tool_id.clone(),
        run_id: None,
        status: if batch.halt().is_some() { CallStatus::Skipped } else { CallStatus::Waiting },
        charge_usd: Usd::ZERO,
        empty: false,
        output: None,
        output_left_out: false,
        error: None,
    };
    if let Some(blocked) = &call.blocked {
        line.run_id = blocked.run_id.clone();
        line.status = CallStatus::Run(RunStatus::Blocked);
        line.error = Some(blocked.error.clone());
    }
    if let Some(reused) = &call.reused {
        line.run_id = Some(reused.id.clone());
        line.status = CallStatus::Run(reused.status);
        line.empty = reused.is_empty();
    }
    if let Some(Ending(run_id, status, charge, is_empty, error)) = run.map(Ending::of).or_else(|| call.archived.clone())
    {
        line.run_id = Some(run_id);
        line.status = CallStatus::Run(status);
        line.charge_usd = if call.reused.is_some() { Usd::ZERO } else { charge };
        line.empty = is_empty;
        line.error = error;
    }
    line.output_left_out = run
        .is_some_and(|run| run.status == RunStatus::Completed && run.output.is_some() && !run.is_expired(now))
        || call.reused.as_ref().is_some_and(|run| run.status == RunStatus::Completed);
    line
}
