//! Moves a batch along. Each turn begins one call, in the transaction that stores its run, so none begins twice.

use toolbooth_run::{Event, Run};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::Terms;
use toolbooth_wire::{
    Code, Usd,
    run::{RunError, RunStatus},
    text::digest,
    time::SECOND_MS,
};

use super::{Turn, accept::Purchase};
use crate::{
    batches::record::{Batch, Blocked, Call, Halt},
    effect::{Awaited, Effect},
};

/// A call that waits for holds is woken when one is released. This covers a credit, a raised budget and midnight.
const REST_MS: i64 = 10 * SECOND_MS;

fn may_pass(block: &RunError) -> bool {
    block.retryable == Some(true)
}

impl Turn<'_> {
    pub(super) fn attend_batch(&mut self, seq: i64) -> Result<(), TransactionError> {
        let Some(mut batch) = self.state.batches.open(seq) else { return Ok(()) };
        if !batch.has_calls_to_begin() {
            batch.end(self.now);
            self.effects.push(Effect::Changed(Awaited::Batch(seq)));
        } else if self.now >= batch.deadline() {
            batch.halt_for(Halt::TimedOut);
        } else {
            return self.begin_next_call(batch);
        }
        Ok(self.state.batches.update(batch, &self.state.runs)?)
    }

    fn begin_next_call(&mut self, batch: Batch) -> Result<(), TransactionError> {
        let (mut call, input) = self.state.batches.next_call(&batch)?;
        let mut accepted = None;
        match self.buy(&batch, &call, &input) {
            Ok(Some(Run { status: RunStatus::Blocked, id, error: Some(error), .. })) => {
                call.blocked = Some(Blocked { run_id: Some(id), error });
            }
            Ok(Some(run)) => accepted = Some(run.seq),
            Err(TransactionError::Refused(refusal)) if refusal.code != Code::TooManyOpenRuns => {
                call.blocked = Some(Blocked { run_id: None, error: refusal.into() });
            }
            Ok(None) | Err(TransactionError::Refused(_)) => {
                self.state.batches.rest(batch.seq, self.now.plus(REST_MS));
                return Ok(());
            }
            Err(failure) => return Err(failure),
        }
        // A call that did not run costs nothing, so it is kept small.
        call.select = call.select.filter(|_| accepted.is_some());
        Ok(self.state.batches.pass_next_call(batch, &call, accepted, &self.state.runs)?)
    }

    /// Stores the call's run, open or blocked. `None` if it has to wait for holds to settle.
    fn buy(&mut self, batch: &Batch, call: &Call, input: &str) -> Result<Option<Run>, TransactionError> {
        let bearer = self.bearer_of(batch.into())?;
        let idempotency_key = format!("{}:{}", batch.id, batch.next());
        let purchase = Purchase {
            idempotency_key: &idempotency_key,
            fingerprint: &call.fingerprint,
            nonce: &digest(&idempotency_key, 16),
            channel: batch.channel,
            traceparent: batch.traceparent.as_deref(),
            session_id: call.session_id.as_deref(),
            max_cost: call.max_cost,
            terms_id: &call.terms_id,
            terms: self.state.runs.terms().get(&call.terms_id)?,
            plan: &call.plan,
            input,
            origin: &batch.origin,
        };
        let mut draft = self.draft(&bearer, &purchase)?;
        draft.run.batch = Some(batch.seq);
        draft.run.caller = batch.caller.clone();

        let held = Usd::total(self.open_runs_of(batch).map(|run| run.hold.amount));
        let over_total = batch.shortfall(draft.run.hold.amount, held);
        // There is no point in waiting for one obstacle to pass if the other will not.
        draft.block = draft.block.into_iter().chain(over_total).min_by_key(may_pass);
        if draft.block.as_ref().map_or(draft.must_wait, may_pass) {
            return Ok(None);
        }
        Ok(Some(self.book(&bearer, &purchase, draft)?))
    }

    fn open_runs_of(&self, batch: &Batch) -> impl Iterator<Item = &Run> {
        self.state.runs.open().filter(|run| run.batch == Some(batch.seq))
    }

    /// For any run that has just ended.
    pub(super) fn count_in_batch(&mut self, run: &Run, terms: &Terms, spent: Usd) -> Result<(), SqlError> {
        self.state.batches.wake_all();
        let Some(mut batch) = run.batch.and_then(|seq| self.state.batches.open(seq)) else { return Ok(()) };
        batch.count_end(spent, run.sequel(terms));
        self.state.batches.update(batch, &self.state.runs)
    }

    /// Runs that cannot be stopped go on to their end.
    pub(super) fn stop_batch(&mut self, mut batch: Batch) -> Result<(), TransactionError> {
        if !batch.status().is_open() {
            return Ok(());
        }
        let runs: Vec<i64> = self.open_runs_of(&batch).map(|run| run.seq).collect();
        batch.halt_for(Halt::Stopped);
        self.state.batches.update(batch, &self.state.runs)?;
        runs.into_iter().try_for_each(|seq| self.apply(seq, Event::Stop))
    }
}
