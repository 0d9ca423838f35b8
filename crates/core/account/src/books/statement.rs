//! A month's statement. The account sums its ledger a page at a time, and the edge joins the pages.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_sql::TransactionError;
use toolbooth_wire::{
    ApiError, Millis, SignedUsd,
    ledger::{EntryKind, LedgerEntry},
    limits::STATEMENT_LINES_MAX,
    statement::{Statement, StatementLine},
};

use crate::{money::Ledger, purchases::Runs};

const ENTRIES_AT_ONCE: i64 = 200;

#[derive(Default)]
pub struct StatementLines {
    transfers: Vec<StatementLine>,
    by_tool: BTreeMap<(EntryKind, Option<String>), StatementLine>,
}

impl StatementLines {
    pub fn add(&mut self, line: StatementLine) -> Result<(), ApiError> {
        if matches!(line.kind, EntryKind::Credit | EntryKind::Debit) {
            self.transfers.push(line);
        } else if let Some(sum) = self.by_tool.get_mut(&(line.kind, line.tool_id.clone())) {
            sum.entries = sum.entries.saturating_add(line.entries);
            sum.amount_usd = sum.amount_usd.saturating_add(line.amount_usd);
        } else {
            self.by_tool.insert((line.kind, line.tool_id.clone()), line);
        }
        if self.transfers.len().saturating_add(self.by_tool.len()) > STATEMENT_LINES_MAX {
            let problem = format!("has more than the limit of {STATEMENT_LINES_MAX} lines; read the ledger instead");
            return Err(ApiError::invalid("month", problem));
        }
        Ok(())
    }

    pub fn is_large(&self) -> bool {
        self.transfers.len().saturating_add(self.by_tool.len()) > ENTRIES_AT_ONCE as usize
    }

    pub fn into_lines(self) -> Vec<StatementLine> {
        self.transfers.into_iter().chain(self.by_tool.into_values()).collect()
    }
}

/// How far a statement has come. Both balances are the ledger's own, and not sums of the lines.
#[derive(Serialize, Deserialize)]
pub struct Reading {
    entries_done: i64,
    opening: SignedUsd,
    closing: SignedUsd,
}

fn line(entry: LedgerEntry, runs: &Runs) -> Result<StatementLine, TransactionError> {
    let (kind, amount_usd) = (entry.kind, entry.change());
    let mut line = StatementLine {
        kind,
        created_at: None,
        cause: None,
        reference: None,
        reason: None,
        tool_id: entry.tool_id,
        entries: 1,
        amount_usd,
    };
    match &entry.run_id {
        // Older entries do not name their tool.
        Some(run_id) if line.tool_id.is_none() => line.tool_id = runs.tool_of(run_id)?,
        Some(_) => {}
        None => {
            line = StatementLine {
                created_at: Some(entry.created_at),
                cause: entry.cause,
                reference: entry.reference,
                reason: entry.reason,
                ..line
            }
        }
    }
    Ok(line)
}

impl Reading {
    pub fn begin(ledger: &Ledger, month_start: Millis) -> Result<Self, TransactionError> {
        // It starts one entry early, as that has the opening balance.
        let entries_done = ledger.last_before(month_start)?.saturating_sub(1);
        Ok(Self { entries_done, opening: SignedUsd::default(), closing: SignedUsd::default() })
    }

    /// Adds some more entries to `lines`. Returns whether the month has any left.
    pub fn advance(
        &mut self,
        ledger: &Ledger,
        runs: &Runs,
        month_start: Millis,
        lines: &mut StatementLines,
    ) -> Result<bool, TransactionError> {
        let month_end = month_start.next_month_start();
        let entries = ledger.after(self.entries_done, ENTRIES_AT_ONCE)?;
        let has_more = entries.last().is_some_and(|last| last.created_at < month_end);
        for entry in entries.into_iter().take_while(|entry| entry.created_at < month_end) {
            self.entries_done = entry.entry_id;
            self.closing = entry.net();
            if entry.created_at < month_start {
                self.opening = entry.net();
            } else {
                lines.add(line(entry, runs)?)?;
            }
        }
        Ok(has_more)
    }

    pub fn part(&self, lines: StatementLines) -> Statement {
        Statement {
            opening_usd: self.opening,
            lines: lines.into_lines(),
            closing_usd: self.closing,
            ..Statement::default()
        }
    }
}
