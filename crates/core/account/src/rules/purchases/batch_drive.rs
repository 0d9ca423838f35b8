//! Moves a batch along. A call is passed in the same write that stores its run, so none begins twice.

use toolbooth_protocol::{Blocked, PlannedCall, Purchase};
use toolbooth_run::{Event, Run};
use toolbooth_sql::TransactionError;
use toolbooth_terms::verdict::RATE_LIMITED;
use toolbooth_wire::{Code, Hint, HintCode, RunError, RunStatus, SECOND_MS, Usd, run::Origin, text::digest};

use super::{accept, drive, new_run::NewRun};
use crate::{
    purchases::{Batch, Halt, batches::pace},
    state::State,
    transaction::Transaction,
};

/// A call that waits for holds is woken when one is released. This covers a credit, a raised budget and midnight.
const REST_MS: i64 = 10 * SECOND_MS;
/// Nothing tells a batch that its node takes work again.
const CLOSED_REST_MS: i64 = 2 * SECOND_MS;

fn may_pass(block: &RunError) -> bool {
    block.retryable == Some(true)
}

pub fn attend_batch(tx: &mut Transaction<'_>, seq: i64) -> Result<(), TransactionError> {
    let now = tx.state.now();
    let Some(mut batch) = tx.state.purchases.batches.open(seq) else { return Ok(()) };
    if !batch.has_calls_to_begin() {
        batch.end(now);
    } else if now >= batch.deadline() {
        batch.halt_for(Halt::TimedOut);
    } else if tx.traffic.is_closed() {
        tx.state.purchases.batches.rest(seq, now.plus(CLOSED_REST_MS));
        return Ok(());
    } else {
        return begin_next_call(tx, batch);
    }
    Ok(tx.state.purchases.batches.update(batch, &tx.state.purchases.runs)?)
}

fn begin_next_call(tx: &mut Transaction<'_>, batch: Batch) -> Result<(), TransactionError> {
    let (mut call, input) = tx.state.purchases.batches.next_call(&batch)?;
    let mut accepted = None;
    let now = tx.state.now();
    let open = tx.state.purchases.batches.all_open().find(|open| open.batch.seq == batch.seq);
    if let Some(rest_end) = open.and_then(|open| pace::rest_to_pass(open, &tx.state.access, tx.traffic, now)) {
        call.blocked = Some(Blocked { run_id: None, error: provider_is_resting(rest_end.since(now)) });
        return pass(tx, batch, call, None);
    }
    match buy(tx, &batch, &call, &input) {
        Ok(Some(Run { status: RunStatus::Blocked, id, error: Some(error), .. })) => {
            call.blocked = Some(Blocked { run_id: Some(id), error });
        }
        Ok(Some(run)) => accepted = Some(run.seq),
        Err(TransactionError::Refused(refusal)) if refusal.code != Code::TooManyOpenRuns => {
            call.blocked = Some(Blocked { run_id: None, error: refusal.into() });
        }
        Ok(None) | Err(TransactionError::Refused(_)) => {
            tx.state.purchases.batches.rest(batch.seq, now.plus(REST_MS));
            return Ok(());
        }
        Err(failure) => return Err(failure),
    }
    pass(tx, batch, call, accepted)
}

fn provider_is_resting(rest_ms: i64) -> RunError {
    let message = "The provider has asked for a rest, so the call was passed over.";
    let hint = Hint::new(HintCode::RetryLater, "Call the tool again after that.").with("retry_after_ms", rest_ms);
    RunError { hints: vec![hint], ..RunError::new(RATE_LIMITED, message, Origin::Provider, true) }
}

fn pass(
    tx: &mut Transaction<'_>,
    batch: Batch,
    mut call: PlannedCall,
    accepted: Option<i64>,
) -> Result<(), TransactionError> {
    // A call that did not run costs nothing, so it is kept small.
    call.select = call.select.filter(|_| accepted.is_some());
    Ok(tx.state.purchases.batches.pass_next_call(batch, &call, accepted, &tx.state.purchases.runs)?)
}

/// Stores the call's run, open or blocked. `None` if it has to wait for holds to settle.
fn buy(
    tx: &mut Transaction<'_>,
    batch: &Batch,
    call: &PlannedCall,
    input: &str,
) -> Result<Option<Run>, TransactionError> {
    let bearer = tx.state.access.bearer_of(batch.into(), tx.state.now())?;
    let idempotency_key = format!("{}:{}", batch.id, batch.next());
    let new = NewRun {
        purchase: &Purchase {
            nonce: digest(&idempotency_key, 16),
            idempotency_key,
            fingerprint: call.fingerprint.clone(),
            channel: batch.channel,
            traceparent: batch.traceparent.clone(),
        },
        session_id: call.session_id.as_deref(),
        max_cost: call.max_cost,
        terms_id: &call.terms_id,
        terms: tx.state.purchases.runs.terms().get(&call.terms_id)?,
        plan: &call.plan,
        input,
        origin: &batch.origin,
    };
    let mut draft = accept::draft(tx, &bearer, &new)?;
    draft.run.batch = Some(batch.seq);
    draft.run.caller = batch.caller.clone();

    let held = Usd::total(open_runs_of(tx.state, batch).map(|run| run.hold.amount));
    let over_total = batch.shortfall(draft.run.hold.amount, held);
    // There is no point in waiting for one obstacle to pass if the other will not.
    draft.block = draft.block.into_iter().chain(over_total).min_by_key(may_pass);
    if draft.block.as_ref().map_or(draft.must_wait, may_pass) {
        return Ok(None);
    }
    Ok(Some(accept::book(tx, &bearer, &new, draft)?))
}

fn open_runs_of<'a>(state: &'a State, batch: &Batch) -> impl Iterator<Item = &'a Run> {
    state.purchases.runs.open().filter(|run| run.batch == Some(batch.seq))
}

/// Runs that cannot be stopped go on to their end.
pub fn stop_batch(tx: &mut Transaction<'_>, mut batch: Batch) -> Result<(), TransactionError> {
    if !batch.status().is_open() {
        return Ok(());
    }
    let runs: Vec<i64> = open_runs_of(tx.state, &batch).map(|run| run.seq).collect();
    batch.halt_for(Halt::Stopped);
    tx.state.purchases.batches.update(batch, &tx.state.purchases.runs)?;
    runs.into_iter().try_for_each(|seq| drive::apply(tx, seq, Event::Stop))
}
