//! Takes a batch in: tells a retry from a new one, checks every call, and stores them. Nothing runs yet.

use toolbooth_sql::TransactionError;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, limits::OPEN_BATCHES_MAX};

use super::Turn;
use crate::{
    access::who::{Bearer, Who},
    batches::record::{Batch, Progress},
    message::{AcceptedBatch, AdmittedCalls, NewBatch},
};

impl Turn<'_> {
    /// Also returns the batch's number.
    pub(super) fn accept_batch(
        &mut self,
        who: &Who,
        new: NewBatch,
        origin: &str,
    ) -> Result<(i64, AcceptedBatch), TransactionError> {
        if let Some(batch) = self.original_batch(who, &new)? {
            return Ok((batch.seq, AcceptedBatch { batch_id: batch.id, replayed: true }));
        }
        let bearer = who.bearer()?;
        let admitted = new.admission?;
        self.check_calls(bearer, &admitted)?;
        let seq = self.state.batches.last_seq()?.saturating_add(1);
        let batch_id = format!("bat_{}{seq:x}", new.nonce);
        let batch = Batch {
            seq,
            id: batch_id.clone(),
            idempotency_key: new.idempotency_key,
            fingerprint: new.fingerprint,
            caller: bearer.caller(),
            app_id: bearer.app().map(|app| app.id().to_owned()),
            app_client: bearer.consent().map(|consent| consent.client.clone()),
            channel: new.channel,
            traceparent: new.traceparent,
            origin: origin.to_owned(),
            mode: new.mode,
            max_total: new.max_total_usd,
            select: new.select,
            size: admitted.calls.len(),
            created_at: self.now,
            progress: Progress::default(),
        };
        if let Some(work) = batch.keyless() {
            self.listen_for(&work)?;
        }
        let calls = admitted.calls.iter().map(|admitted| (&admitted.call, admitted.input.get()));
        self.state.batches.insert(batch, calls, &self.state.runs)?;
        Ok((seq, AcceptedBatch { batch_id, replayed: false }))
    }

    fn check_calls(&self, bearer: &Bearer, admitted: &AdmittedCalls) -> Result<(), TransactionError> {
        self.check_not_suspended()?;
        if self.state.batches.all_open().len() >= OPEN_BATCHES_MAX {
            let message = format!("The account is at its limit of {OPEN_BATCHES_MAX} open batches.");
            let hint = Hint::new(HintCode::RetryWithSameKey, "Wait for some to end.").with("retry_after_ms", 1_000);
            return Err(ApiError::new(Code::TooManyOpenRuns, message, hint).into());
        }
        for (id, text) in &admitted.terms {
            self.state.runs.terms().learn(id, text.get())?;
        }
        for (index, new) in admitted.calls.iter().enumerate() {
            let terms = self.state.runs.terms().get(&new.call.terms_id)?;
            if new.lacks_operator_key {
                self.check_own_key(&terms.tool_id).map_err(|refusal| refusal.of_call(index))?;
            }
            self.permit(bearer.key(), new.call.session_id.as_deref(), &terms)
                .map_err(|refusal| refusal.of_call(index))?;
        }
        Ok(())
    }
}
