//! Recomputes an account from its ledger and its receipts, and compares them with each other and the counters.

use serde::de::DeserializeOwned;
use toolbooth_run::Run;
use toolbooth_sql::SqlError;
use toolbooth_wire::{
    Millis, Usd,
    account::{EntryKind, LedgerEntry, Period},
    admin::Audit,
};

use crate::books::Books;

const PROBLEMS_MAX: usize = 100;

impl Books {
    fn each<T: DeserializeOwned>(
        &self,
        table: &str,
        mut visit: impl FnMut(T) -> Result<(), SqlError>,
    ) -> Result<(), SqlError> {
        let (select, mut after) = (format!("SELECT record, seq FROM {table} WHERE seq > ? ORDER BY seq LIMIT 500"), 0);
        loop {
            let rows = self.sql.query(&select, &[after.into()])?;
            let Some(last) = rows.last().and_then(|row| row.int(1)) else { return Ok(()) };
            rows.iter().try_for_each(|row| visit(row.json(0)?))?;
            after = last;
        }
    }

    pub fn audit(&self, now: Millis) -> Result<Audit, SqlError> {
        let (mut audit, mut problems) = (Audit::default(), Vec::new());
        let mut expect = |holds: bool, problem: &dyn Fn() -> String| {
            if !holds && problems.len() < PROBLEMS_MAX {
                problems.push(problem());
            }
        };
        self.each("ledger", |entry: LedgerEntry| {
            let (id, amount) = (entry.entry_id, entry.amount_usd);
            audit.entries = audit.entries.saturating_add(1);
            let (total, balance) = match entry.kind {
                EntryKind::Credit => (&mut audit.credits_usd, audit.balance_usd.checked_add(amount)),
                EntryKind::Refund => (&mut audit.refunds_usd, audit.balance_usd.checked_add(amount)),
                EntryKind::Charge => (&mut audit.charges_usd, audit.balance_usd.checked_sub(amount)),
            };
            *total = total.saturating_add(amount);
            expect(id.unsigned_abs() == audit.entries, &|| format!("An entry before entry {id} is missing."));
            expect(balance == Some(entry.balance_usd), &|| format!("Entry {id} does not follow from the one before."));
            audit.balance_usd = balance.unwrap_or_default();
            if entry.kind == EntryKind::Charge {
                let run = entry.run_id.as_deref().map(|run_id| self.find_run(run_id)).transpose()?.flatten();
                expect(run.is_some_and(|run| run.charge() == amount), &|| {
                    format!("Entry {id} differs from its run's receipt.")
                });
            }
            Ok(())
        })?;

        let (mut charges, mut refunds, mut spent) = (Usd::ZERO, Usd::ZERO, Usd::ZERO);
        self.each("runs", |run: Run| {
            audit.runs = audit.runs.saturating_add(1);
            let ordered = [run.refunded, run.charge(), run.reserved(), run.max_cost].is_sorted();
            expect(ordered, &|| format!("Run {} breaks refund ≤ charge ≤ hold ≤ cap.", run.id));
            charges = charges.saturating_add(run.charge());
            refunds = refunds.saturating_add(run.refunded);
            spent = spent
                .saturating_add(run.bill.as_ref().map_or(Usd::ZERO, |bill| bill.spent).saturating_sub(run.refunded));
            if run.status.is_open() {
                audit.held_usd = audit.held_usd.saturating_add(run.reserved());
            }
            Ok(())
        })?;

        let wallet = self.wallet();
        let comparisons = [
            ("The ledger's charges", audit.charges_usd, "the receipts'", charges),
            ("The ledger's refunds", audit.refunds_usd, "the receipts'", refunds),
            ("The wallet's balance", wallet.balance_usd, "the ledger's", audit.balance_usd),
            ("The wallet's holds", wallet.held_usd, "the open runs'", audit.held_usd),
            ("The budget counter", self.state.spend.of(Period::Total, now), "the receipts' spend", spent),
        ];
        for (ours, amount, theirs, other) in comparisons {
            expect(amount == other, &|| format!("{ours}, {amount}, and {theirs}, {other}, differ."));
        }
        expect(audit.held_usd <= audit.balance_usd, &|| "More is held than the balance.".to_owned());
        Ok(Audit { ok: problems.is_empty(), problems, ..audit })
    }
}
