//! What only the operator does to an account.

use toolbooth_run::Run;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{
    ApiError, Usd,
    admin::{AccountChange, AccountInfo, NewAdjustment, NewCredit, NewRefund, Posted, Takings},
    error::check_name,
    ledger::{EntryCause, EntryKind, LedgerEntry, Wallet},
};

use super::Turn;
use crate::{money::ledger::Posting, reports::usage::Sums};

impl Turn<'_> {
    pub(super) fn inspect(&self) -> AccountInfo {
        let profile = &self.state.profile;
        let losses = &self.state.losses;
        let lifetime_loss = losses.lifetime(self.state.ledger.stake());
        let most = lifetime_loss.map_or(Usd::MAX, |lifetime| lifetime.limit_usd);
        AccountInfo {
            account_id: profile.id().to_owned(),
            name: profile.name().to_owned(),
            created_at: profile.created_at(),
            suspended: profile.is_suspended(),
            wallet: self.state.wallet(),
            grants: profile.grants(),
            loss_allowance_usd: losses.allowance(self.settings).min(most),
            loss_today_usd: losses.today(self.now),
            lifetime_loss,
            open_runs: self.state.runs.open().count(),
        }
    }

    pub(super) fn change_account(&mut self, change: &AccountChange) -> AccountInfo {
        if let Some(suspended) = change.suspended {
            self.state.profile.set_suspended(suspended);
        }
        if let Some(allowance) = change.loss_allowance_usd {
            self.state.losses.set_allowance(allowance);
        }
        self.inspect()
    }

    pub(super) fn set_grant(&mut self, id: String, granted: bool) -> Result<AccountInfo, ApiError> {
        if granted {
            self.state.profile.grant(id)?;
        } else {
            self.state.profile.remove_grant(&id);
        }
        Ok(self.inspect())
    }

    pub(super) fn credit(&mut self, credit: &NewCredit) -> Result<Posted, TransactionError> {
        self.post_once(&Posting {
            reference: Some(&credit.reference),
            ..Posting::new(EntryKind::Credit, credit.amount_usd)
        })
    }

    pub(super) fn adjust(&mut self, adjustment: &NewAdjustment) -> Result<Posted, TransactionError> {
        check_name("reason", &adjustment.reason)?;
        let posting = Posting::caused_by(EntryCause::Adjustment, adjustment.amount_usd, &adjustment.reference);
        self.post_once(&Posting { reason: Some(&adjustment.reason), ..posting })
    }

    fn post_once(&mut self, posting: &Posting<'_>) -> Result<Posted, TransactionError> {
        if let Some(entry) = self.state.ledger.earlier(posting, true)? {
            return Ok(self.posted(entry, true));
        }
        let entry = self.state.ledger.post(posting, self.now)?;
        Ok(self.posted(entry, false))
    }

    /// Gives the money back to the balance, and to the budgets of the period that it was spent in.
    pub(super) fn refund(&mut self, mut run: Run, refund: &NewRefund) -> Result<Posted, TransactionError> {
        let left = run.charge().saturating_sub(run.refunded);
        let amount = refund.amount_usd.unwrap_or(left);
        let terms = self.state.runs.terms().get(&run.terms_id)?;
        let posting = Posting {
            run_id: Some(&run.id),
            tool_id: Some(&terms.tool_id),
            reference: Some(&refund.reference),
            ..Posting::new(EntryKind::Refund, amount)
        };
        if let Some(entry) = self.state.ledger.earlier(&posting, refund.amount_usd.is_some())? {
            return Ok(self.posted(entry, true));
        }
        run.check_ended()?;
        if amount > left || amount.is_zero() {
            let problem = format!("cannot be refunded: {left} is left of the run's charge");
            return Err(ApiError::invalid("amount_usd", problem).with("refundable_usd", left).into());
        }
        let entry = self.state.ledger.post(&posting, self.now)?;
        run.refunded = run.refunded.saturating_add(amount);
        self.state.runs.update(&run, None)?;
        self.count_spend(&run, |spent| spent.saturating_sub(amount))?;
        self.state.usage.count(&run, &terms.tool_id, Sums { refunded_usd: amount, ..Sums::default() })?;
        let takings = Takings { refunded_usd: amount, ..Takings::default() };
        self.state.outbox.report_activity(&terms.tool_id, &run, None, &takings, self.now)?;
        Ok(self.posted(entry, false))
    }

    fn posted(&self, entry: LedgerEntry, replayed: bool) -> Posted {
        let Wallet { balance_usd, held_usd, available_usd, debt_usd } = self.state.wallet();
        Posted { entry, replayed, balance_usd, held_usd, available_usd, debt_usd }
    }
}
