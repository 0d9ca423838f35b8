//! Moves a batch along. A call is passed in the same write that stores its run, so none begins twice.

use toolbooth_protocol::{Blocked, EndedRun, PlannedCall, Purchase, job_output_key};
use toolbooth_run::{Event, Run};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::verdict::RATE_LIMITED;
use toolbooth_wire::{Code, Hint, HintCode, RunError, RunStatus, SECOND_MS, Usd, run::Origin, text::digest};

use super::{accept, approve, connect, drive, new_run::NewRun};
use crate::{
    access::Who,
    purchases::{
        Batch, CallEnd, Halt, Passing,
        batches::{job::Question, pace, pins::Pin, round::call_key},
    },
    rules::books::notices,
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

/// For a batch that is through, or at its deadline.
pub fn end_batch(state: &mut State, seq: i64) -> Result<(), TransactionError> {
    let (now, expires_at) = (state.now(), state.expiry());
    let batches = &mut state.purchases.batches;
    let Some(mut batch) = batches.open(seq).map(|open| open.batch.clone()) else { return Ok(()) };
    if !batch.is_through() {
        batch.halt_for(Halt::TimedOut);
        return Ok(batches.update(batch)?);
    }
    let blob = job_output_key(state.access.profile.id(), &batch.id);
    batch.end(now);
    batches.close(batch.clone(), now, (expires_at, &blob))?;
    Ok(notices::batch_ended(state, &batch)?)
}

pub fn begin_next_call(tx: &mut Transaction<'_>, seq: i64, step: usize) -> Result<(), TransactionError> {
    let now = tx.state.now();
    let batches = &tx.state.purchases.batches;
    let Some((open, head)) = batches.open(seq).and_then(|open| Some((open, open.heads.get(&step)?))) else {
        return Ok(());
    };
    if tx.traffic.is_closed() {
        tx.state.purchases.batches.rest(seq, step, now.plus(CLOSED_REST_MS));
        return Ok(());
    }
    let (mut batch, position) = (open.batch.clone(), head.position);
    let (mut call, input) = batches.call_at(&batch, head)?;
    let mut accepted = None;
    let newest_run = tx.state.purchases.runs.last_seq();
    match (input, pace::rest_to_pass(open, head, tx.traffic, now)) {
        // It could not be made, or an earlier run stands for it.
        (None, _) => {}
        (_, Some(rest_end)) => {
            call.blocked = Some(Blocked { run_id: None, error: provider_is_resting(rest_end.since(now)) })
        }
        (Some(input), None) => match buy(tx, (&mut batch, position), &call, &input) {
            Ok(Some(Run { status: RunStatus::Blocked, id, error: Some(error), .. })) => {
                call.blocked = Some(Blocked { run_id: Some(id), error });
            }
            Ok(Some(run)) if run.seq <= newest_run => {
                let sequel = run.sequel(&*tx.state.purchases.runs.terms().get(&run.terms_id)?);
                (accepted, call.blocked) = (Some(run.seq), None);
                call.reused = Some(EndedRun { id: run.id, status: run.status, sequel });
            }
            Ok(Some(run)) => (accepted, call.blocked) = (Some(run.seq), None),
            Err(TransactionError::Refused(refusal)) if refusal.code != Code::TooManyOpenRuns => {
                call.blocked = Some(Blocked { run_id: None, error: refusal.into() });
            }
            Ok(None) | Err(TransactionError::Refused(_)) => {
                tx.state.purchases.batches.rest(seq, step, now.plus(REST_MS));
                return Ok(());
            }
            Err(failure) => return Err(failure),
        },
    }
    pass(tx.state, (batch, position), call, accepted)
}

fn provider_is_resting(rest_ms: i64) -> RunError {
    let message = "The provider has asked for a rest, so the call was passed over.";
    let hint = Hint::new(HintCode::RetryLater, "Call the tool again after that.").with("retry_after_ms", rest_ms);
    RunError { hints: vec![hint], ..RunError::new(RATE_LIMITED, message, Origin::Provider, true) }
}

fn pass(
    state: &mut State,
    (batch, position): (Batch, usize),
    mut call: PlannedCall,
    accepted: Option<i64>,
) -> Result<(), TransactionError> {
    // Only a job waits for an approval or a connection, as its later steps need the call's result.
    let block = call.blocked.as_ref().filter(|_| batch.job.is_some()).map(|blocked| &blocked.error);
    let question = block.and_then(|error| approve::awaited_by(error).or_else(|| connect::awaited_by(error)));
    if accepted.is_none() && question.is_none() {
        // A call that did not run costs nothing, so it is kept small.
        call.select = None;
    }
    let passing = match (accepted, question, &call.reused, &call.blocked) {
        (Some(seq), _, Some(run), _) => Passing::Replayed(seq, CallEnd::reused(run)),
        (Some(run), ..) => Passing::Began(run),
        (_, Some(question), ..) => Passing::SetAside(question),
        (.., Some(run), _) => Passing::Ended(CallEnd::reused(run)),
        (.., Some(blocked)) => Passing::Ended(CallEnd::blocked(&blocked.error)),
        _ => return Err(SqlError(format!("call {position} of {} has no input", batch.id)).into()),
    };
    Ok(state.purchases.batches.pass_call(batch, (position, &call), passing, &state.purchases.runs)?)
}

/// Stores the call's run, open or blocked, unless an earlier one stands for it. `None` if it has to wait: for holds to
/// settle, for room to ask the owner, or for a connection that another call has asked for.
fn buy(
    tx: &mut Transaction<'_>,
    (batch, position): (&mut Batch, usize),
    call: &PlannedCall,
    input: &str,
) -> Result<Option<Run>, TransactionError> {
    let who = Who::Bearer(Box::new(tx.state.access.bearer_of((&*batch).into(), tx.state.now())?));
    let bearer = who.bearer()?;
    let terms = tx.state.purchases.runs.terms().get(&call.terms_id)?;
    let wanted = call.options.connection.as_deref();
    let pinned = batch.connections.get(&terms, wanted).map(|pin| pin.connection_id().to_owned());
    let idempotency_key = call_key(&batch.id, position);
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
        connection: pinned.as_deref().or(wanted),
        reuse: call.options.reuse.as_ref(),
        terms,
        plan: &call.plan,
        input,
        origin: &batch.origin,
    };
    let mut draft = accept::draft(tx, bearer, &new)?;
    if let Some(own) = &draft.run.connection {
        batch.connections.set(&new.terms, wanted, Pin::new(&own.used.connection_id, own.used.shared));
    }
    if let Some(earlier) = accept::earlier_run(tx.state, &who, &new, &draft)? {
        return Ok(Some(earlier));
    }

    draft.run.batch = Some(batch.seq);
    draft.run.caller = batch.caller.clone();

    let held = Usd::total(open_runs_of(tx.state, batch).map(|run| run.hold.amount));
    let over_total = batch.shortfall(draft.run.hold.amount, held);
    // There is no point in waiting for one obstacle to pass if the other will not.
    draft.block = draft.block.into_iter().chain(over_total).min_by_key(may_pass);
    if draft.block.as_ref().map_or(draft.must_wait, may_pass) {
        return Ok(None);
    }
    if batch.job.is_some() && draft.asks_owner(bearer, &new.terms) && approve::has_no_room_to_ask(tx.state, &draft.run)?
    {
        return Ok(None);
    }
    let is_same =
        |asked: &Question| matches!(asked, Question::Connection { provider, .. } if *provider == new.terms.provider);
    if draft.lack.is_some() && batch.questions().any(is_same) {
        return Ok(None);
    }
    Ok(Some(accept::book(tx, bearer, &new, draft)?))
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
    tx.state.purchases.batches.update(batch)?;
    runs.into_iter().try_for_each(|seq| drive::apply(tx, seq, Event::Stop))
}
