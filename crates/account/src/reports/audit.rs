//! Recomputes an account from its ledger and its receipts, and compares them with each other and the counters.

use toolbooth_run::Run;
use toolbooth_sql::SqlError;
use toolbooth_wire::{
    Usd,
    account::{EntryKind, LedgerEntry, Wallet},
    admin::Audit,
};

use crate::{money::ledger::Ledger, runs::table::Runs};

const PROBLEMS_MAX: usize = 100;
const ROWS_AT_ONCE: i64 = 500;

/// The sums so far.
#[derive(Default)]
struct Recount {
    audit: Audit,
    charged_by_receipts: Usd,
    refunded_by_receipts: Usd,
    spent_by_receipts: Usd,
}

/// `counted_spend` is what the account's budget counter says has ever been spent.
pub fn audit(ledger: &Ledger, runs: &Runs, counted_spend: Usd) -> Result<Audit, SqlError> {
    let mut recount = Recount::default();
    let mut entries = ledger.after(0, ROWS_AT_ONCE)?;
    while let Some(last) = entries.last() {
        entries.iter().try_for_each(|entry| recount.add_entry(entry, runs))?;
        entries = ledger.after(last.entry_id, ROWS_AT_ONCE)?;
    }
    let mut receipts = runs.after(0, ROWS_AT_ONCE)?;
    while let Some(last) = receipts.last() {
        receipts.iter().for_each(|run| recount.add_run(run));
        receipts = runs.after(last.seq, ROWS_AT_ONCE)?;
    }
    Ok(recount.compare(&ledger.wallet(runs.held()), counted_spend))
}

impl Recount {
    fn note(&mut self, problem: String) {
        if self.audit.problems.len() < PROBLEMS_MAX {
            self.audit.problems.push(problem);
        }
    }

    fn add_entry(&mut self, entry: &LedgerEntry, runs: &Runs) -> Result<(), SqlError> {
        let LedgerEntry { entry_id, amount_usd, .. } = *entry;
        let audit = &mut self.audit;
        audit.entries = audit.entries.saturating_add(1);
        let total = match entry.kind {
            EntryKind::Credit => &mut audit.credits_usd,
            EntryKind::Refund => &mut audit.refunds_usd,
            EntryKind::Charge => &mut audit.charges_usd,
        };
        *total = total.saturating_add(amount_usd);
        let balance = match entry.kind {
            EntryKind::Credit | EntryKind::Refund => audit.balance_usd.checked_add(amount_usd),
            EntryKind::Charge => audit.balance_usd.checked_sub(amount_usd),
        };
        audit.balance_usd = balance.unwrap_or_default();

        if entry_id.unsigned_abs() != audit.entries {
            self.note(format!("An entry before entry {entry_id} is missing."));
        }
        if balance != Some(entry.balance_usd) {
            self.note(format!("Entry {entry_id} does not follow from the one before."));
        }
        if entry.kind == EntryKind::Charge {
            let run = runs.by_id(entry.run_id.as_deref().unwrap_or_default())?;
            if run.is_none_or(|run| run.charge() != amount_usd) {
                self.note(format!("Entry {entry_id} differs from its run's receipt."));
            }
        }
        Ok(())
    }

    fn add_run(&mut self, run: &Run) {
        self.audit.runs = self.audit.runs.saturating_add(1);
        if ![run.refunded, run.charge(), run.reserved(), run.max_cost].is_sorted() {
            self.note(format!("Run {} breaks refund ≤ charge ≤ hold ≤ cap.", run.id));
        }
        let spent = run.bill.as_ref().map_or(Usd::ZERO, |bill| bill.spent);
        self.charged_by_receipts = self.charged_by_receipts.saturating_add(run.charge());
        self.refunded_by_receipts = self.refunded_by_receipts.saturating_add(run.refunded);
        self.spent_by_receipts = self.spent_by_receipts.saturating_add(spent.saturating_sub(run.refunded));
        if run.status.is_open() {
            self.audit.held_usd = self.audit.held_usd.saturating_add(run.reserved());
        }
    }

    fn compare(mut self, wallet: &Wallet, counted_spend: Usd) -> Audit {
        let comparisons = [
            ("The ledger's charges", self.audit.charges_usd, "the receipts'", self.charged_by_receipts),
            ("The ledger's refunds", self.audit.refunds_usd, "the receipts'", self.refunded_by_receipts),
            ("The wallet's balance", wallet.balance_usd, "the ledger's", self.audit.balance_usd),
            ("The wallet's holds", wallet.held_usd, "the open runs'", self.audit.held_usd),
            ("The budget counter", counted_spend, "the receipts' spend", self.spent_by_receipts),
        ];
        for (ours, amount, theirs, other) in comparisons {
            if amount != other {
                self.note(format!("{ours}, {amount}, and {theirs}, {other}, differ."));
            }
        }
        if self.audit.held_usd > self.audit.balance_usd {
            self.note("More is held than the balance.".to_owned());
        }
        Audit { ok: self.audit.problems.is_empty(), ..self.audit }
    }
}
