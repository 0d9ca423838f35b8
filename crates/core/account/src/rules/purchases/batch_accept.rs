//! Takes a batch in: checks every call, and stores them. Nothing runs yet.

use toolbooth_protocol::{AdmittedCalls, NewBatch, Purchase};
use toolbooth_sql::TransactionError;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, limits::OPEN_BATCHES_MAX};

use super::permit;
use crate::{
    access::Bearer,
    purchases::{Batch, Progress},
    state::State,
};

pub fn accept_batch(
    state: &mut State,
    bearer: &Bearer,
    new: &NewBatch,
    origin: &str,
) -> Result<Batch, TransactionError> {
    let admitted = new.admission.as_ref().map_err(ApiError::clone)?;
    let Purchase { idempotency_key, fingerprint, nonce, channel, traceparent } = new.purchase.clone();
    check_calls(state, bearer, admitted)?;
    let seq = state.purchases.batches.last_seq()?.saturating_add(1);
    let batch = Batch {
        seq,
        id: format!("bat_{nonce}{seq:x}"),
        idempotency_key,
        fingerprint,
        caller: bearer.caller(),
        app_id: bearer.app().map(|app| app.id().to_owned()),
        app_client: bearer.consent().map(|consent| consent.client.clone()),
        channel,
        traceparent,
        origin: origin.to_owned(),
        mode: new.mode,
        max_total: new.max_total_usd,
        select: new.select.clone(),
        size: admitted.calls.len(),
        created_at: state.now(),
        progress: Progress::default(),
    };
    let calls = admitted.calls.iter().map(|admitted| (&admitted.call, admitted.input.get()));
    state.purchases.batches.insert(batch.clone(), calls, &state.purchases.runs)?;
    Ok(batch)
}

fn check_calls(state: &State, bearer: &Bearer, admitted: &AdmittedCalls) -> Result<(), TransactionError> {
    state.access.check_not_suspended()?;
    if state.purchases.batches.all_open().len() >= OPEN_BATCHES_MAX {
        let message = format!("The account is at its limit of {OPEN_BATCHES_MAX} open batches.");
        let hint = Hint::new(HintCode::RetryWithSameKey, "Wait for some to end.").with("retry_after_ms", 1_000);
        return Err(ApiError::new(Code::TooManyOpenRuns, message, hint).into());
    }
    for (id, text) in &admitted.terms {
        state.purchases.runs.terms().learn(id, text.get())?;
    }
    for (index, new) in admitted.calls.iter().enumerate() {
        let terms = state.purchases.runs.terms().get(&new.call.terms_id)?;
        if new.lacks_operator_key {
            state.access.check_own_key(&terms.tool_id).map_err(|refusal| refusal.of_call(index))?;
        }
        permit::deal_for(state, bearer.key(), new.call.session_id.as_deref(), &terms)
            .map_err(|refusal| refusal.of_call(index))?;
    }
    Ok(())
}
