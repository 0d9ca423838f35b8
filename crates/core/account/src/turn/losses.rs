//! Keeps a run within the bounds on losses, and books what it loses to whoever caused that.

use serde_json::json;
use toolbooth_run::Run;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{
    Terms,
    verdict::{CREDENTIAL_REFUSED, RATE_LIMITED},
    x402::WALLET_EMPTY,
};
use toolbooth_wire::{
    Code, Usd,
    admin::Takings,
    alert::{Alert, AlertKind},
    run::{Origin, PaymentStatus, RunError, RunStatus},
    sale::{Sale, SaleOutcome},
};

use super::Turn;
use crate::{
    access::who::Bearer,
    money::{
        funds::retry_soon,
        loss_bounds::{self, Fit, Risk},
        standings::share_of,
    },
};

impl Turn<'_> {
    pub(super) fn fit(&self, bearer: &Bearer, risk: Risk, terms: &Terms) -> Result<Fit, SqlError> {
        if let Some(refusal) = self.traffic.excused_payments().refusal(&terms.provider, self.now) {
            return Ok(Fit::Never(Box::new(refusal)));
        }
        let state = &*self.state;
        let allowance = state.losses.allowance(self.settings);
        let lifetime = state.losses.lifetime(state.ledger.stake());
        let lifetime_limit = lifetime.as_ref().map(|lifetime| lifetime.limit_usd);
        let mut bounds = state.losses.bounds(risk, &state.runs, lifetime, self.settings, self.now);
        bounds.extend(state.standings(self.now).loss_bounds(bearer, risk, allowance, lifetime_limit)?);
        Ok(loss_bounds::fit(&bounds, risk, &terms.provider))
    }

    pub(super) fn block_for_stops(&self) -> Option<RunError> {
        if !self.state.losses.is_used_up_by_stops(&self.state.runs, self.settings, self.now) {
            return None;
        }
        let message =
            "Runs that are stopping count in full, and use up the account's daily allowance for uncharged cost.";
        let error = RunError::blocked(Code::LossLimitReached, message, retry_soon("Try again when they end."));
        Some(RunError { retryable: Some(true), ..error })
    }

    /// For a run that has just ended.
    pub(super) fn book_loss(&mut self, run: &Run, terms: &Terms, takings: &Takings) -> Result<(), TransactionError> {
        self.change_losses(run, takings, Usd::saturating_add)?;
        let loss = takings.accounts_loss();
        match run.payment {
            Some(_) if blames_the_wallet(run) || run.is_storage_fault() => {
                self.traffic.excused_payments_mut().add(&terms.provider, takings.platform_fault_usd, self.now);
            }
            None if !loss.is_zero() => self.spare_others(run, loss)?,
            _ => {}
        }
        Ok(self.warn_of_fault(run, terms)?)
    }

    /// Calls that were under way together can pass their spender's share. What is past it uses up nobody else's room.
    fn spare_others(&mut self, run: &Run, loss: Usd) -> Result<(), TransactionError> {
        let allowance = self.state.losses.allowance(self.settings);
        let beyond_share = match self.bearer_of(run.into()) {
            Ok(spender) => self.state.standings(self.now).loss_beyond_share(&spender, allowance)?,
            // Its budget has ended with it, and an owner who stops a spender must not be locked out for that.
            Err(TransactionError::Refused(_)) => {
                self.state.losses.allowance_used(self.now).saturating_sub(share_of(allowance))
            }
            Err(failure) => return Err(failure),
        };
        let beyond_share = beyond_share.min(loss);
        if !beyond_share.is_zero() {
            self.state.losses.count_beyond_share(run, beyond_share, self.now);
        }
        Ok(())
    }

    /// The run's payment expired unused, so it was neither owed nor lost after all.
    pub(super) fn take_back_payment(&mut self, run: &Run, terms: &Terms) -> Result<(), TransactionError> {
        let Some(takings) = run.bill.as_ref().map(|bill| &bill.takings) else { return Ok(()) };
        self.change_losses(run, takings, Usd::saturating_sub)?;
        let unspent = Takings {
            unspent_usd: takings.owed_usd,
            unspent_waived_usd: takings.waived_usd,
            unspent_platform_fault_usd: takings.platform_fault_usd,
            ..Takings::default()
        };
        Ok(self.state.outbox.report_activity(&terms.tool_id, run, None, &unspent, self.now)?)
    }

    fn change_losses(
        &mut self,
        run: &Run,
        takings: &Takings,
        apply: fn(Usd, Usd) -> Usd,
    ) -> Result<(), TransactionError> {
        let loss = takings.accounts_loss();
        if loss.is_zero() {
            return Ok(());
        }
        let change = |lost: Usd| apply(lost, loss);
        self.state.losses.count(run, change);
        let ended_at = run.completed_at.unwrap_or_default();
        self.change_spenders(run, |spend| spend.change_losses(run.created_at, ended_at, change)).map(drop)
    }

    fn warn_of_fault(&mut self, run: &Run, terms: &Terms) -> Result<(), SqlError> {
        let Some(error) = run.error.as_ref().filter(|_| run.is_platform_fault()) else { return Ok(()) };
        let Terms { provider, tool_id, .. } = terms;
        let (kind, subject, data) = match (error.code.as_str(), &run.payment) {
            (CREDENTIAL_REFUSED, _) => {
                let data = json!({"provider": provider, "tool_id": tool_id, "http_status": run.provider.http_status});
                (AlertKind::CredentialRefused, provider.as_str(), data)
            }
            (WALLET_EMPTY, Some(payment)) => {
                let data =
                    json!({"payer": payment.payer(), "tool_id": tool_id, "is_confirmed": !payment.is_disputed()});
                (AlertKind::WalletEmpty, payment.payer(), data)
            }
            (code, _) => {
                let data =
                    json!({"code": code, "account_id": self.state.profile.id(), "run_id": run.id, "tool_id": tool_id});
                (AlertKind::PlatformFault, code, data)
            }
        };
        self.state.outbox.raise(Alert { kind, subject: subject.to_owned(), data }, self.now)
    }

    /// `Some` once the run has ended, and all that will be known of its payment is.
    pub(super) fn sale(&self, run: &Run, terms: &Terms) -> Option<Sale> {
        let payment = run.payment.as_ref()?;
        let (amount, at) = (payment.owed()?, run.completed_at?);
        let will_be_looked_up = self.settings.has_chain_node && run.progress.is_some();
        // An honest seller does not collect for an input that it refuses, or a request that it turns away.
        let is_sellers_failure =
            run.error.as_ref().is_some_and(|error| error.origin == Origin::Provider && error.code != RATE_LIMITED);
        let outcome = match payment.status() {
            _ if run.status == RunStatus::Completed => SaleOutcome::Delivered,
            PaymentStatus::Settled if blames_the_wallet(run) => SaleOutcome::WalletBlamed(amount),
            PaymentStatus::Settled if !run.is_platform_fault() => SaleOutcome::Collected,
            PaymentStatus::Pending if will_be_looked_up => return None,
            PaymentStatus::Settled | PaymentStatus::Pending if run.is_storage_fault() => SaleOutcome::NotStored(amount),
            PaymentStatus::Pending if payment.is_disputed() => SaleOutcome::WalletBlamed(amount),
            PaymentStatus::Pending if is_sellers_failure => SaleOutcome::Unproven,
            _ => return None,
        };
        Some(Sale {
            provider: terms.provider.clone(),
            tool_id: terms.tool_id.clone(),
            run_id: run.id.clone(),
            at,
            outcome,
        })
    }
}

fn blames_the_wallet(run: &Run) -> bool {
    run.error.as_ref().is_some_and(|error| error.origin == Origin::Platform && error.code == WALLET_EMPTY)
}
