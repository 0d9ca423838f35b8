//! Invoke, up to the hold: idempotency, permission, connection, money and approval, in that order and in one transaction.

use std::rc::Rc;

use toolbooth_protocol::{Admission, Invoke, LACKS_TERMS};
use toolbooth_run::{Order, Run, RunConnection, Step, nonce_in_account};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{Terms, bill::Hold};
use toolbooth_wire::{
    ApiError, RunError, SECOND_MS, contract::Effects, invoke::MAX_COST_DEFAULT, json, limits::ROW_PAYLOAD_BYTES_MAX,
    text::digest,
};

use super::{
    approve::{self, needs_approval},
    connect::{self, Lack},
    drive,
    new_run::NewRun,
    permit::{self, Permit},
    tokens::{self, Readiness},
};
use crate::{
    access::{Bearer, Connection, Who},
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
    /// The connection that must be made first.
    pub lack: Option<Lack>,
    /// The message of the rules that ask for approval, if any do. It may be empty.
    pub rule_message: Option<String>,
}

impl Draft {
    /// Whether it needs approval, and nothing else is in its way.
    pub fn asks_owner(&self, bearer: &Bearer, terms: &Terms) -> bool {
        let is_asked_for = self.rule_message.is_some() || needs_approval(bearer, &self.run, terms);
        is_asked_for && self.block.is_none() && self.lack.is_none()
    }
}

/// Stores a new run, open or blocked, unless an earlier one stands for it.
pub fn accept(tx: &mut Transaction<'_>, who: &Who, call: &Invoke, origin: &str) -> Result<Run, TransactionError> {
    let bearer = who.bearer()?;
    if let Some(tool_id) = &call.unkeyed_tool {
        tx.state.access.check_own_key(bearer.key(), tool_id)?;
    }
    let admission = call.admission.as_ref().map_err(ApiError::clone)?;
    tx.traffic.check_takes_purchases()?;
    let new = NewRun {
        purchase: &call.purchase,
        session_id: call.session_id.as_deref(),
        max_cost: call.max_cost_usd,
        connection: call.options.connection.as_deref(),
        reuse: call.options.reuse.as_ref(),
        terms_id: &admission.terms_id,
        terms: terms_of(tx.state, admission)?,
        plan: &admission.plan,
        input: call.input.get(),
        origin,
    };
    let draft = draft(tx, bearer, &new)?;
    match earlier_run(tx.state, who, &new, &draft)? {
        Some(earlier) => Ok(earlier),
        None => Ok(book(tx, bearer, &new, draft)?),
    }
}

/// The run that `max_age_s` lets stand for a call. It is free, so it needs no money and no approval.
pub fn earlier_run(state: &State, who: &Who, new: &NewRun<'_>, draft: &Draft) -> Result<Option<Run>, SqlError> {
    let Some((key, reuse)) = draft.run.reuse_key.as_ref().zip(new.reuse).filter(|(_, reuse)| reuse.max_age_s > 0)
    else {
        return Ok(None);
    };
    let oldest = state.now().minus(i64::from(reuse.max_age_s).saturating_mul(SECOND_MS));
    state.purchases.reusable.find(key, who, &state.purchases.runs, (oldest, state.now()))
}

/// Equal for calls that ask the same of the same account at a provider, whatever their caps and sessions.
fn reuse_key(new: &NewRun<'_>, connection: Option<&Connection>) -> Option<String> {
    let reuse = new.reuse.filter(|_| new.terms.connector.effects == Effects::Read)?;
    let connection = connection.map(|connection| (connection.id(), connection.generation()));
    Some(digest(json::text(&(&new.terms.tool_id, &new.terms.tool_version, &reuse.input_digest, connection)), 48))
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
    let Permit { deal, connection } = permit::permit(tx.state, bearer, new.session_id, new.connection, terms)?;
    let rule_message = permit::check_rules(tx.state, bearer, terms, None, || Ok(new.input))?;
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
    run.rules_version = tx.state.access.call_rules.version();
    if let Ok(connection) = &connection {
        run.reuse_key = reuse_key(new, connection.as_ref());
        let used = connection.as_ref().map(|connection| connection.info().in_brief());
        run.connection = used.map(|used| Box::new(RunConnection { used, origin: new.origin.to_owned(), token: 0 }));
    }
    Ok(Draft { run, block, must_wait, lack: connection.err(), rule_message })
}

/// Stores the run, open or blocked. Approval comes last, so that none is asked for or used up in vain.
pub fn book(tx: &mut Transaction<'_>, bearer: &Bearer, new: &NewRun<'_>, draft: Draft) -> Result<Run, SqlError> {
    let asks_owner = draft.asks_owner(bearer, &new.terms);
    let Draft { mut run, mut block, must_wait, lack, rule_message } = draft;
    if let Some(lack) = &lack {
        block = Some(connect::ask(tx.state, lack, &run, &new.terms, new.origin)?);
    } else if asks_owner {
        block =
            approve::seek_approval(tx.state, &mut run, new, rule_message.as_deref().filter(|text| !text.is_empty()))?;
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
    let may_go =
        is_enabled && !must_wait && tx.traffic.may_send_at_once(run, terms, tx.state.purchases.runs.in_memory(), now);
    if may_go && matches!(tokens::readiness(tx.state, run, terms)?, Readiness::Ready) {
        drive::begin_step(tx, run, terms, Some(input))?;
    }
    tx.state.purchases.runs.insert(run, terms, Some(input))
}

fn fits_in_row(input: &str) -> bool {
    input.len() <= ROW_PAYLOAD_BYTES_MAX
}
