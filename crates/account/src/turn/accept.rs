//! Invoke, up to the hold: idempotency, permission and money, in that order and in one transaction.

use std::rc::Rc;

use toolbooth_run::{Order, Run, Step};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{Terms, bill::Hold};
use toolbooth_wire::{ApiError, invoke::MAX_COST_DEFAULT, limits::ROW_PAYLOAD_BYTES_MAX, run::RunError};

use super::{Turn, waiting::Waiting};
use crate::{
    access::who::{Bearer, Who},
    message::Invoke,
    money::funds::{Claim, Funds},
    runs::reading::Occasion,
};

impl Turn<'_> {
    pub(super) fn invoke(&mut self, who: &Who, call: Invoke, wait_ms: u32) -> Result<Waiting, TransactionError> {
        let bearer = who.bearer()?;
        let until_submitted = call.wait_ms.is_none() || call.until_submitted;
        let is_keyless = call.is_keyless();
        let asked_at = Some(self.now);
        if let Some(run) = self.original(who, &call)? {
            return Ok(Waiting { run, wait_ms, until_submitted, is_keyless, asked_at, occasion: Occasion::Replay });
        }
        let run = self.accept(bearer, call)?;
        Ok(Waiting { run, wait_ms, until_submitted, is_keyless, asked_at, occasion: Occasion::NewCall })
    }

    /// Stores a new run, open or blocked, and returns its number.
    fn accept(&mut self, bearer: &Bearer, call: Invoke) -> Result<i64, TransactionError> {
        if let Some(tool_id) = &call.unkeyed_tool {
            self.check_own_key(tool_id)?;
        }
        let admission = call.admission?;
        let terms = self.state.runs.terms().learn(&admission.terms_id, admission.terms.get())?;
        let deal = self.permit(bearer.key(), call.session_id.as_deref(), &terms)?;

        let tariff = &admission.plan.tariff;
        let Some(hold) = Hold::new(&terms.price, tariff, deal) else {
            return Err(ApiError::invalid("input", "makes the maximum price too large to hold").into());
        };
        let funds = self.funds(bearer, call.session_id.as_deref())?;
        let max_cost = call.max_cost_usd.unwrap_or(MAX_COST_DEFAULT);
        let block = funds.block(&Claim { hold: &hold, tariff, provider: &terms.provider, max_cost });

        let seq = self.state.runs.last_seq().saturating_add(1);
        let order = Order {
            terms_id: admission.terms_id,
            idempotency_key: call.idempotency_key,
            fingerprint: call.fingerprint,
            caller: bearer.caller(),
            app_id: bearer.app().map(|app| app.id().to_owned()),
            channel: call.channel,
            session_id: call.session_id,
            max_cost: funds.limits.per_call.map_or(max_cost, |cap| cap.min(max_cost)),
            hold,
            plan: admission.plan,
        };
        let mut run = Run::ready(seq, &call.nonce, order, self.now);
        run.app_client = bearer.consent().map(|consent| consent.client.clone());
        match block {
            Some(reason) => self.store_blocked(run, &terms, reason, call.input.get())?,
            None => self.store_open(run, &terms, call.input.get())?,
        }
        Ok(seq)
    }

    fn funds(&self, bearer: &Bearer, session_id: Option<&str>) -> Result<Funds, SqlError> {
        Ok(Funds {
            limits: self.state.standings(self.now).limits(bearer, session_id)?,
            losses: self.state.losses.standing(&self.state.runs, self.settings, self.now),
            wallet: self.state.wallet(),
            now: self.now,
        })
    }

    fn store_blocked(
        &mut self,
        mut run: Run,
        terms: &Rc<Terms>,
        reason: RunError,
        input: &str,
    ) -> Result<(), SqlError> {
        let expiry = self.expiry();
        run.block(reason, self.now);
        run.expires_at = Some(expiry);
        self.state.retention.ensure_sweep(expiry);
        self.state.runs.insert(&run, terms, fits_in_row(input).then_some(input))
    }

    /// The run is stored already begun where it can be, which saves a write.
    fn store_open(&mut self, mut run: Run, terms: &Rc<Terms>, input: &str) -> Result<(), SqlError> {
        if !fits_in_row(input) {
            run.input_blob = Some(run.blob_key(self.state.profile.id(), "input"));
            run.input_blob_bytes = Some(input.len());
            run.schedule(Step::StoreInput, self.now);
            self.begin_step(&mut run, terms, Some(input))?;
            return self.state.runs.insert(&run, terms, None);
        }
        run.schedule(Step::Send, self.now);
        if self.traffic.may_send_at_once(terms, &self.state.runs, self.now) {
            self.begin_step(&mut run, terms, Some(input))?;
        }
        self.state.runs.insert(&run, terms, Some(input))
    }
}

fn fits_in_row(input: &str) -> bool {
    input.len() <= ROW_PAYLOAD_BYTES_MAX
}
