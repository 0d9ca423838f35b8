//! Invoke, up to the hold: idempotency, permission, money and approval, in that order and in one transaction.

use std::rc::Rc;

use toolbooth_protocol::{Admission, Invoke, LACKS_TERMS};
use toolbooth_run::{Order, Run, Step, nonce_in_account};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{Terms, bill::Hold};
use toolbooth_wire::{ApiError, RunError, invoke::MAX_COST_DEFAULT, limits::ROW_PAYLOAD_BYTES_MAX};

use super::{
    approve::{self, needs_approval},
    drive,
    new_run::NewRun,
    permit,
};
use crate::{
    access::Bearer,
    money::{Claim, Fit, Funds, Risk},
    rules::money::losses,
    state::State,
    transaction::Transaction,
};

/// The run that a purchase would be. It is not stored yet.
pub struct Draft {
    pub run: Run,
    /// Why there is no money for it.
    pub block: Option<RunError>,
    /// It may be sent only once runs that could lose the operator money have ended.
    pub must_wait: bool,
}

/// Stores a new run, open or blocked.
pub fn accept(tx: &mut Transaction<'_>, bearer: &Bearer, call: &Invoke, origin: &str) -> Result<Run, TransactionError> {
    if let Some(tool_id) = &call.unkeyed_tool {
        tx.state.access.check_own_key(tool_id)?;
    }
    let admission = call.admission.as_ref().map_err(ApiError::clone)?;
    tx.traffic.check_takes_purchases()?;
    let new = NewRun {
        purchase: &call.purchase,
        session_id: call.session_id.as_deref(),
        max_cost: call.max_cost_usd,
        terms_id: &admission.terms_id,
        terms: terms_of(tx.state, admission)?,
        plan: &admission.plan,
        input: call.input.get(),
        origin,
    };
    let draft = draft(tx, bearer, &new)?;
    Ok(book(tx, bearer, &new, draft)?)
}

fn terms_of(state: &State, admission: &Admission) -> Result<Rc<Terms>, TransactionError> {
    let stored = state.purchases.runs.terms();
    let lacking = || ApiError::unavailable("The account lacks the tool's terms.").with(LACKS_TERMS, true);
    Ok(match &admission.terms {
        Some(text) => stored.learn(&admission.terms_id, text.get())?,
        None => stored.find(&admission.terms_id)?.ok_or_else(lacking)?,
    })
}

/// It writes nothing.
pub fn draft(tx: &Transaction<'_>, bearer: &Bearer, new: &NewRun<'_>) -> Result<Draft, TransactionError> {
    let terms = &new.terms;
    let deal = permit::deal_for(tx.state, bearer.key(), new.session_id, terms)?;
    let tariff = &new.plan.tariff;
    let Some(hold) = Hold::new(&terms.price, tariff, deal) else {
        return Err(ApiError::invalid("input", "makes the maximum price too large to hold").into());
    };
    let funds = funds(tx.state, bearer, new.session_id)?;
    let max_cost = new.max_cost.unwrap_or(MAX_COST_DEFAULT);
    let mut block = funds.block(&Claim { hold: &hold, max_cost });
    let mut must_wait = false;
    if let (None, Some(risk)) = (&block, Risk::of(&hold, tariff, terms)) {
        match losses::fit(tx, bearer, risk, terms)? {
            Fit::Never(reason) => block = Some(*reason),
            fit => {
                block = losses::block_for_stops(tx.state);
                must_wait = matches!(fit, Fit::Later);
            }
        }
    }

    let seq = tx.state.purchases.runs.last_seq().saturating_add(1);
    let order = Order {
        terms_id: new.terms_id.to_owned(),
        idempotency_key: new.purchase.idempotency_key.to_owned(),
        fingerprint: new.purchase.fingerprint.to_owned(),
        caller: bearer.caller(),
        app_id: bearer.app().map(|app| app.id().to_owned()),
        channel: new.purchase.channel,
        session_id: new.session_id.map(String::from),
        max_cost: funds.limits.per_call.map_or(max_cost, |cap| cap.min(max_cost)),
        hold,
        plan: new.plan.clone(),
    };
    let nonce = nonce_in_account(tx.state.access.profile.id(), &new.purchase.nonce);
    let mut run = Run::ready(seq, &nonce, order, tx.state.now());
    run.app_client = bearer.consent().map(|consent| consent.client.clone());
    run.traceparent = new.purchase.traceparent.clone();
    Ok(Draft { run, block, must_wait })
}

/// Stores the run, open or blocked. Approval comes last, so that none is asked for or used up in vain.
pub fn book(tx: &mut Transaction<'_>, bearer: &Bearer, new: &NewRun<'_>, draft: Draft) -> Result<Run, SqlError> {
    let Draft { mut run, mut block, must_wait } = draft;
    if block.is_none() && needs_approval(bearer, &run, &new.terms) {
        block = approve::seek_approval(tx.state, &mut run, new)?;
    }
    match block {
        Some(reason) => store_blocked(tx.state, &mut run, &new.terms, reason, new.input)?,
        None => store_open(tx, &mut run, &new.terms, new.input, must_wait)?,
    }
    Ok(run)
}

fn funds(state: &State, bearer: &Bearer, session_id: Option<&str>) -> Result<Funds, SqlError> {
    Ok(Funds {
        limits: state.standings().limits(bearer, session_id)?,
        wallet: state.wallet(),
        takes_cards: state.settings.takes_cards,
    })
}

fn store_blocked(
    state: &mut State,
    run: &mut Run,
    terms: &Rc<Terms>,
    reason: RunError,
    input: &str,
) -> Result<(), SqlError> {
    let expiry = state.expiry();
    let now = state.now();
    state.books.outbox.count_blocked(&terms.tool_id, &reason.code, now);
    run.block(reason, now);
    run.expires_at = Some(expiry);
    state.purchases.retention.ensure_sweep(expiry);
    state.purchases.runs.insert(run, terms, fits_in_row(input).then_some(input))
}

/// The run is stored already begun where it can be, which saves a write.
fn store_open(
    tx: &mut Transaction<'_>,
    run: &mut Run,
    terms: &Rc<Terms>,
    input: &str,
    must_wait: bool,
) -> Result<(), SqlError> {
    let now = tx.state.now();
    if !fits_in_row(input) {
        run.input_blob = Some(run.blob_key(tx.state.access.profile.id(), "input"));
        run.input_blob_bytes = Some(input.len());
        run.schedule(Step::StoreInput, now);
        drive::begin_step(tx, run, terms, Some(input))?;
        return tx.state.purchases.runs.insert(run, terms, None);
    }
    run.schedule(Step::Send, now);
    // The edge has just checked that a lone call's tool is enabled. A batch's may have been disabled since.
    let is_enabled = run.batch.is_none() || tx.traffic.disabled().surely_lacks(terms, now);
    if is_enabled && !must_wait && tx.traffic.may_send_at_once(run, terms, tx.state.purchases.runs.in_memory(), now) {
        drive::begin_step(tx, run, terms, Some(input))?;
    }
    tx.state.purchases.runs.insert(run, terms, Some(input))
}

fn fits_in_row(input: &str) -> bool {
    input.len() <= ROW_PAYLOAD_BYTES_MAX
}
