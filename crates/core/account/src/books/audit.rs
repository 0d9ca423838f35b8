//! Recomputes an account from its ledger and its receipts, and compares them with each other and the counters.
//!
//! It works in pages, between which the account goes on. So it judges the account as it stood when the audit began.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use toolbooth_run::{Run, seq_of};
use toolbooth_sql::SqlError;
use toolbooth_wire::{
    SignedUsd, Usd,
    admin::Audit,
    ledger::{EntryKind, LedgerEntry, Wallet},
    text::digest,
};

use crate::{money::Ledger, purchases::Runs};

const PROBLEMS_MAX: usize = 100;
/// A receipt can be large.
const ROWS_AT_ONCE: i64 = 50;

/// The account when the audit began.
#[derive(Serialize, Deserialize)]
struct Start {
    wallet: Wallet,
    /// What the account's budget counter said had ever been spent.
    counted_spend: Usd,
    last_entry: i64,
    last_run: i64,
    open_runs: BTreeSet<i64>,
}

/// An audit under way.
#[derive(Serialize, Deserialize)]
pub struct Recount {
    start: Start,
    entries_done: i64,
    runs_done: i64,
    /// What each run has been refunded since the start, by the entries up to `later_entries_done`.
    later_refunds: BTreeMap<i64, Usd>,
    later_entries_done: i64,
    audit: Audit,
    charged_by_receipts: Usd,
    refunded_by_receipts: Usd,
    spent_by_receipts: Usd,
    /// Of each charge with its run. They are equal if the charges agree one by one, which they need not be read side by
    /// side for.
    checksum_of_entries: u64,
    checksum_of_receipts: u64,
}

fn checksum(run_id: &str, charge: Usd) -> u64 {
    u64::from_str_radix(&digest(format!("{run_id} {charge}"), 16), 16).unwrap_or(0)
}

impl Recount {
    pub fn begin(ledger: &Ledger, runs: &Runs, counted_spend: Usd) -> Result<Self, SqlError> {
        let start = Start {
            wallet: ledger.wallet(runs.held()),
            counted_spend,
            last_entry: ledger.last_entry()?,
            last_run: runs.last_seq(),
            open_runs: runs.open().map(|run| run.seq).collect(),
        };
        Ok(Self {
            later_entries_done: start.last_entry,
            start,
            entries_done: 0,
            runs_done: 0,
            later_refunds: BTreeMap::new(),
            audit: Audit::default(),
            charged_by_receipts: Usd::ZERO,
            refunded_by_receipts: Usd::ZERO,
            spent_by_receipts: Usd::ZERO,
            checksum_of_entries: 0,
            checksum_of_receipts: 0,
        })
    }

    /// Reads about `rows_max` more rows. Returns whether it has read them all.
    pub fn advance(&mut self, ledger: &Ledger, runs: &Runs, rows_max: usize) -> Result<bool, SqlError> {
        self.note_later_refunds(ledger)?;
        for _ in (0..rows_max).step_by(ROWS_AT_ONCE as usize) {
            if self.entries_done < self.start.last_entry {
                self.add_entries(ledger, runs)?;
            } else if self.runs_done < self.start.last_run {
                self.add_runs(runs)?;
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn note_later_refunds(&mut self, ledger: &Ledger) -> Result<(), SqlError> {
        loop {
            let entries = ledger.after(self.later_entries_done, ROWS_AT_ONCE)?;
            let Some(last) = entries.last() else { return Ok(()) };
            self.later_entries_done = last.entry_id;
            for refund in entries.iter().filter(|entry| entry.kind == EntryKind::Refund) {
                let run = refund.run_id.as_deref().and_then(seq_of).unwrap_or_default();
                let refunded = self.later_refunds.entry(run).or_default();
                *refunded = refunded.saturating_add(refund.amount_usd);
            }
        }
    }

    fn add_entries(&mut self, ledger: &Ledger, runs: &Runs) -> Result<(), SqlError> {
        let entries = ledger.after(self.entries_done, ROWS_AT_ONCE)?;
        let last_entry = self.start.last_entry;
        for entry in entries.iter().filter(|entry| entry.entry_id <= last_entry) {
            self.add_entry(entry, runs)?;
        }
        self.entries_done = entries.last().map_or(last_entry, |entry| entry.entry_id);
        Ok(())
    }

    fn add_runs(&mut self, runs: &Runs) -> Result<(), SqlError> {
        let receipts = runs.after(self.runs_done, ROWS_AT_ONCE)?;
        let last_run = self.start.last_run;
        for run in receipts.iter().filter(|run| run.seq <= last_run) {
            self.add_run(run);
        }
        self.runs_done = receipts.last().map_or(last_run, |run| run.seq);
        Ok(())
    }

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
            EntryKind::Debit => &mut audit.debits_usd,
        };
        *total = total.saturating_add(amount_usd);
        let net = SignedUsd::difference(audit.balance_usd, audit.debt_usd).saturating_add(entry.change());
        audit.balance_usd = net.surplus();
        audit.debt_usd = net.deficit();
        if entry_id.unsigned_abs() != audit.entries {
            self.note(format!("An entry before entry {entry_id} is missing."));
        }
        if net != entry.net() {
            self.note(format!("Entry {entry_id} does not follow from the one before."));
        }
        if entry.kind == EntryKind::Charge {
            let run_id = entry.run_id.as_deref().unwrap_or_default();
            self.checksum_of_entries = self.checksum_of_entries.wrapping_add(checksum(run_id, amount_usd));
            if !runs.is_archived(run_id) && runs.by_id(run_id)?.is_none_or(|run| run.charge() != amount_usd) {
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
        if run.status.is_open() || self.start.open_runs.contains(&run.seq) {
            self.audit.held_usd = self.audit.held_usd.saturating_add(run.reserved());
            return;
        }
        if !run.charge().is_zero() {
            self.checksum_of_receipts = self.checksum_of_receipts.wrapping_add(checksum(&run.id, run.charge()));
        }
        let refunded = run.refunded.saturating_sub(self.later_refunds.remove(&run.seq).unwrap_or_default());
        let spent = run.bill.as_ref().map_or(Usd::ZERO, |bill| bill.spent);
        self.charged_by_receipts = self.charged_by_receipts.saturating_add(run.charge());
        self.refunded_by_receipts = self.refunded_by_receipts.saturating_add(refunded);
        self.spent_by_receipts = self.spent_by_receipts.saturating_add(spent.saturating_sub(refunded));
    }

    pub fn compare(mut self) -> Audit {
        let Start { wallet, counted_spend, .. } = &self.start;
        let comparisons = [
            ("The ledger's charges", self.audit.charges_usd, "the receipts'", self.charged_by_receipts),
            ("The ledger's refunds", self.audit.refunds_usd, "the receipts'", self.refunded_by_receipts),
            ("The wallet's balance", wallet.net().surplus(), "the ledger's", self.audit.balance_usd),
            ("The wallet's debt", wallet.net().deficit(), "the ledger's", self.audit.debt_usd),
            ("The wallet's holds", wallet.held_usd, "the open runs'", self.audit.held_usd),
            ("The budget counter", *counted_spend, "the receipts' spend", self.spent_by_receipts),
        ];
        for (ours, amount, theirs, other) in comparisons {
            if amount != other {
                self.note(format!("{ours}, {amount}, and {theirs}, {other}, differ."));
            }
        }
        if self.checksum_of_entries != self.checksum_of_receipts {
            self.note("The ledger's charges are not those of the receipts, run by run.".to_owned());
        }
        if self.audit.held_usd.saturating_add(self.audit.debt_usd)
            > self.audit.balance_usd.saturating_add(self.audit.debits_usd)
        {
            self.note("More is held or was charged than was ever credited.".to_owned());
        }
        Audit { ok: self.audit.problems.is_empty(), ..self.audit }
    }
}
