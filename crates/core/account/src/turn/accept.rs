//! Invoke, up to the hold: idempotency, permission, money and approval, in that order and in one transaction.

use std::rc::Rc;

use toolbooth_run::{Order, Run, Step, nonce_in_account};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{Plan, Terms, bill::Hold};
use toolbooth_wire::{
    ApiError, Usd,
    invoke::MAX_COST_DEFAULT,
    limits::ROW_PAYLOAD_BYTES_MAX,
    run::{Channel, RunError, RunStatus},
};

use super::{Turn, approve::needs_approval, retries::reaches_maker, waiting::Waiting};
use crate::{
    access::who::{Bearer, Who},
    message::Invoke,
    money::{
        funds::{Claim, Funds},
        loss_bounds::{Fit, Risk},
    },
    runs::{reading::Occasion, undelivered::Keyless},
};

/// A new call that the catalog has admitted.
pub(super) struct Purchase<'a> {
    pub idempotency_key: &'a str,
    pub fingerprint: &'a str,
    pub nonce: &'a str,
    pub channel: Channel,
    pub traceparent: Option<&'a str>,
    pub session_id: Option<&'a str>,
    pub max_cost: Option<Usd>,
    pub terms_id: &'a str,
    pub terms: Rc<Terms>,
    pub plan: &'a Plan,
    pub input: &'a str,
    /// The gateway's, for the link to an approval.
    pub origin: &'a str,
}

/// The run that a purchase would be. It is not stored yet.
pub(super) struct Draft {
    pub run: Run,
    /// Why there is no money for it.
    pub block: Option<RunError>,
    /// It may be sent only once runs that could lose the operator money have ended.
    pub must_wait: bool,
}

impl Turn<'_> {
    pub(super) fn invoke(
        &mut self,
        who: &Who,
        call: Invoke,
        wait_ms: u32,
        origin: &str,
    ) -> Result<Waiting, TransactionError> {
        let bearer = who.bearer()?;
        let until_submitted = call.wait_ms.is_none() || call.until_submitted;
        let (run, occasion) = match self.original(who, &call)? {
            Some(run) => (run, Occasion::Replay),
            None => (self.accept(bearer, call, origin)?, Occasion::NewCall),
        };
        Ok(Waiting { until_submitted, occasion, ..self.wait_for(who, &run, wait_ms) })
    }

    pub(super) fn wait_for(&self, who: &Who, run: &Run, wait_ms: u32) -> Waiting {
        Waiting {
            run: run.seq,
            wait_ms,
            until_submitted: false,
            occasion: Occasion::Reading,
            holder: self.holder.clone(),
            request_id: self.request_id.clone(),
            delivers: Keyless::of_run(run).filter(|_| reaches_maker(who, run)),
        }
    }

    /// Stores a new run, open or blocked.
    fn accept(&mut self, bearer: &Bearer, call: Invoke, origin: &str) -> Result<Run, TransactionError> {
        if let Some(tool_id) = &call.unkeyed_tool {
            self.check_own_key(tool_id)?;
        }
        let admission = call.admission?;
        let purchase = Purchase {
            idempotency_key: &call.idempotency_key,
            fingerprint: &call.fingerprint,
            nonce: &call.nonce,
            channel: call.channel,
            traceparent: call.traceparent.as_deref(),
            session_id: call.session_id.as_deref(),
            max_cost: call.max_cost_usd,
            terms_id: &admission.terms_id,
            terms: self.state.runs.terms().learn(&admission.terms_id, admission.terms.get())?,
            plan: &admission.plan,
            input: call.input.get(),
            origin,
        };
        let draft = self.draft(bearer, &purchase)?;
        let run = self.book(bearer, &purchase, draft)?;
        if let Some(work) = Keyless::of_run(&run).filter(|_| run.status != RunStatus::Blocked) {
            self.listen_for(&work)?;
        }
        Ok(run)
    }

    /// It writes nothing.
    pub(super) fn draft(&self, bearer: &Bearer, purchase: &Purchase<'_>) -> Result<Draft, TransactionError> {
        let terms = &purchase.terms;
        let deal = self.permit(bearer.key(), purchase.session_id, terms)?;
        let tariff = &purchase.plan.tariff;
        let Some(hold) = Hold::new(&terms.price, tariff, deal) else {
            return Err(ApiError::invalid("input", "makes the maximum price too large to hold").into());
        };
        let funds = self.funds(bearer, purchase.session_id)?;
        let max_cost = purchase.max_cost.unwrap_or(MAX_COST_DEFAULT);
        let mut block = funds.block(&Claim { hold: &hold, max_cost });
        let mut must_wait = false;
        if let (None, Some(risk)) = (&block, Risk::of(&hold, tariff, terms)) {
            match self.fit(bearer, risk, terms)? {
                Fit::Never(reason) => block = Some(*reason),
                fit => {
                    block = self.block_for_stops();
                    must_wait = matches!(fit, Fit::Later);
                }
            }
        }

        let seq = self.state.runs.last_seq().saturating_add(1);
        let order = Order {
            terms_id: purchase.terms_id.to_owned(),
            idempotency_key: purchase.idempotency_key.to_owned(),
            fingerprint: purchase.fingerprint.to_owned(),
            caller: bearer.caller(),
            app_id: bearer.app().map(|app| app.id().to_owned()),
            channel: purchase.channel,
            session_id: purchase.session_id.map(String::from),
            max_cost: funds.limits.per_call.map_or(max_cost, |cap| cap.min(max_cost)),
            hold,
            plan: purchase.plan.clone(),
        };
        let nonce = nonce_in_account(self.state.profile.id(), purchase.nonce);
        let mut run = Run::ready(seq, &nonce, order, self.now);
        run.app_client = bearer.consent().map(|consent| consent.client.clone());
        run.traceparent = purchase.traceparent.map(String::from);
        Ok(Draft { run, block, must_wait })
    }

    /// Stores the run, open or blocked. Approval comes last, so that none is asked for or used up in vain.
    pub(super) fn book(&mut self, bearer: &Bearer, purchase: &Purchase<'_>, draft: Draft) -> Result<Run, SqlError> {
        let Draft { mut run, mut block, must_wait } = draft;
        if block.is_none() && needs_approval(bearer, &run, &purchase.terms) {
            block = self.seek_approval(&mut run, purchase)?;
        }
        match block {
            Some(reason) => self.store_blocked(&mut run, &purchase.terms, reason, purchase.input)?,
            None => self.store_open(&mut run, &purchase.terms, purchase.input, must_wait)?,
        }
        Ok(run)
    }

    fn funds(&self, bearer: &Bearer, session_id: Option<&str>) -> Result<Funds, SqlError> {
        Ok(Funds {
            limits: self.state.standings(self.now).limits(bearer, session_id)?,

            wallet: self.state.wallet(),
            takes_cards: self.settings.takes_cards,
        })
    }

    fn store_blocked(
        &mut self,
        run: &mut Run,
        terms: &Rc<Terms>,
        reason: RunError,
        input: &str,
    ) -> Result<(), SqlError> {
        let expiry = self.expiry();
        run.block(reason, self.now);
        run.expires_at = Some(expiry);
        self.state.retention.ensure_sweep(expiry);
        self.state.runs.insert(run, terms, fits_in_row(input).then_some(input))
    }

    /// The run is stored already begun where it can be, which saves a write.
    fn store_open(&mut self, run: &mut Run, terms: &Rc<Terms>, input: &str, must_wait: bool) -> Result<(), SqlError> {
        if !fits_in_row(input) {
            run.input_blob = Some(run.blob_key(self.state.profile.id(), "input"));
            run.input_blob_bytes = Some(input.len());
            run.schedule(Step::StoreInput, self.now);
            self.begin_step(run, terms, Some(input))?;
            return self.state.runs.insert(run, terms, None);
        }
        run.schedule(Step::Send, self.now);
        // The edge has just checked that a lone call's tool is enabled. A batch's may have been disabled since.
        let is_enabled = run.batch.is_none() || self.traffic.disabled().surely_lacks(terms, self.now);
        if is_enabled && !must_wait && self.traffic.may_send_at_once(run, terms, &self.state.runs, self.now) {
            self.begin_step(run, terms, Some(input))?;
        }
        self.state.runs.insert(run, terms, Some(input))
    }
}

fn fits_in_row(input: &str) -> bool {
    input.len() <= ROW_PAYLOAD_BYTES_MAX
}
