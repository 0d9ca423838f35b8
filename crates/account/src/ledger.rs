//! The append-only ledger. The balance changes here and nowhere else.

use toolbooth_run::Run;
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, Usd,
    account::{EntryKind, LedgerEntry, LedgerPage, PageQuery, Wallet},
    admin::{NewCredit, NewRefund, Posted, Takings},
    error::check_name,
    json,
};

use crate::{books::Books, usage::Sums};

/// Credits and refunds each have their own references.
fn unique_reference(kind: EntryKind, reference: &str) -> String {
    format!("{}:{reference}", json::name(&kind))
}

impl Books {
    pub fn post(
        &mut self,
        kind: EntryKind,
        amount_usd: Usd,
        run_id: Option<&str>,
        reference: Option<&str>,
        now: Millis,
    ) -> Result<LedgerEntry, TransactionError> {
        let balance_usd = match kind {
            EntryKind::Charge => self
                .state
                .balance
                .checked_sub(amount_usd)
                .ok_or(SqlError("a charge was not covered by its hold".to_owned()))?,
            EntryKind::Credit | EntryKind::Refund => self.state.balance.checked_add(amount_usd).ok_or_else(|| {
                ApiError::invalid("amount_usd", format!("would take the balance past the limit of {}", Usd::MAX))
            })?,
        };
        let state = self.state_mut();
        state.balance = balance_usd;
        state.ledger_entries = state.ledger_entries.saturating_add(1);
        let unique = reference.map(|reference| unique_reference(kind, reference));
        let (run_id, reference) = (run_id.map(String::from), reference.map(String::from));
        let entry = LedgerEntry {
            entry_id: state.ledger_entries,
            kind,
            amount_usd,
            balance_usd,
            run_id,
            reference,
            created_at: now,
        };
        self.sql.run(
            "INSERT INTO ledger VALUES (?, ?, ?)",
            &[entry.entry_id.into(), unique.as_ref().into(), Cell::json(&entry)],
        )?;
        Ok(entry)
    }

    /// The entry that already has this reference. It is a conflict unless it is the same request.
    fn earlier(
        &self,
        kind: EntryKind,
        reference: &str,
        amount: Option<Usd>,
        run_id: Option<&str>,
    ) -> Result<Option<Posted>, TransactionError> {
        check_name("reference", reference)?;
        if amount.is_some_and(Usd::is_zero) {
            return Err(ApiError::invalid("amount_usd", "must be more than zero").into());
        }
        let unique = unique_reference(kind, reference);
        match self.sql.record::<LedgerEntry>("SELECT record FROM ledger WHERE reference = ?", &[(&unique).into()])? {
            Some(entry)
                if amount.is_some_and(|amount| amount != entry.amount_usd) || entry.run_id.as_deref() != run_id =>
            {
                let hint = Hint::new(HintCode::FixRequest, "Give each payment or refund its own reference.");
                Err(ApiError::new(Code::ReferenceConflict, "That reference was used for something else.", hint)
                    .with("entry", entry)
                    .into())
            }
            entry => Ok(entry.map(|entry| self.posted(entry, true))),
        }
    }

    fn posted(&self, entry: LedgerEntry, replayed: bool) -> Posted {
        let Wallet { balance_usd, held_usd, available_usd } = self.wallet();
        Posted { entry, replayed, balance_usd, held_usd, available_usd }
    }

    pub fn credit(&mut self, credit: &NewCredit, now: Millis) -> Result<Posted, TransactionError> {
        if let Some(posted) = self.earlier(EntryKind::Credit, &credit.reference, Some(credit.amount_usd), None)? {
            return Ok(posted);
        }
        let entry = self.post(EntryKind::Credit, credit.amount_usd, None, Some(&credit.reference), now)?;
        Ok(self.posted(entry, false))
    }

    /// Gives the money back to the balance, and to the budgets of the period that it was spent in.
    pub fn refund(&mut self, mut run: Run, refund: &NewRefund, now: Millis) -> Result<Posted, TransactionError> {
        if let Some(posted) = self.earlier(EntryKind::Refund, &refund.reference, refund.amount_usd, Some(&run.id))? {
            return Ok(posted);
        }
        run.check_ended()?;
        let left = run.charge().saturating_sub(run.refunded);
        let amount = refund.amount_usd.unwrap_or(left);
        if amount > left || amount.is_zero() {
            let problem = format!("cannot be refunded: {left} is left of the run's charge");
            return Err(ApiError::invalid("amount_usd", problem).with("refundable_usd", left).into());
        }
        let entry = self.post(EntryKind::Refund, amount, Some(&run.id), Some(&refund.reference), now)?;
        run.refunded = run.refunded.saturating_add(amount);
        self.update_run(&run, None)?;
        self.count_spend(&run, |spent| spent.saturating_sub(amount))?;
        let tool_id = self.terms(&run.terms_id)?.tool_id.clone();
        self.count_usage(&run, &tool_id, Sums { refunded_usd: amount, ..Sums::default() })?;
        self.report_activity(&tool_id, &run, None, &Takings { refunded_usd: amount, ..Takings::default() }, now)?;
        Ok(self.posted(entry, false))
    }

    pub fn list_ledger(&self, query: &PageQuery) -> Result<LedgerPage, TransactionError> {
        let select = "SELECT record, seq FROM ledger WHERE seq < ? ORDER BY seq DESC LIMIT ?";
        let (entries, next_cursor) =
            Paging::new(query.limit, query.cursor.as_deref())?.records(&*self.sql, select, &[])?;
        Ok(LedgerPage { entries, next_cursor })
    }
}
