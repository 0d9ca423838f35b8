//! The append-only ledger. The balance and the debt change here and nowhere else.
//!
//! A row for each charge would be a quarter of what a call writes. So the newest charges stay in the account's own row,
//! and go to the table together, as a list under the number of the last. Any other entry has a row to itself.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use toolbooth_sql::{Cell, Paging, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, SignedUsd, Usd,
    error::check_name,
    json,
    ledger::{EntryCause, EntryKind, LedgerEntry, LedgerPage, LedgerQuery, Wallet},
};

use crate::{
    archive::{
        Archive, Series,
        segment::{CHARGES_PER_ROW, decoded, records_in},
    },
    settings::Settings,
    store::{Saved, Store},
};

/// An entry that has yet to be made.
pub struct Posting<'a> {
    pub kind: EntryKind,
    pub amount: Usd,
    pub run_id: Option<&'a str>,
    pub tool_id: Option<&'a str>,
    pub reference: Option<&'a str>,
    pub cause: Option<EntryCause>,
    pub reason: Option<&'a str>,
}

impl<'a> Posting<'a> {
    pub fn new(kind: EntryKind, amount: Usd) -> Self {
        Self { kind, amount, run_id: None, tool_id: None, reference: None, cause: None, reason: None }
    }

    /// A credit, or a debit if `change` is negative.
    pub fn caused_by(cause: EntryCause, change: SignedUsd, reference: &'a str) -> Self {
        let plain = if change.deficit().is_zero() {
            Self::new(EntryKind::Credit, change.surplus())
        } else {
            Self::new(EntryKind::Debit, change.deficit())
        };
        Self { cause: Some(cause), reference: Some(reference), ..plain }
    }

    /// Each cause has its own references, and so do plain credits and refunds.
    fn unique_reference(&self) -> Option<String> {
        let family = match self.cause {
            Some(cause) => json::name(&cause),
            None => json::name(&self.kind),
        };
        Some(format!("{family}:{}", self.reference?))
    }
}

pub struct Ledger {
    store: Rc<Store>,
    archive: Rc<Archive>,
    saved: Saved<Fields>,
    welcome: Usd,
    charges_per_row: usize,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    balance: Usd,
    ledger_entries: i64,
    /// Only a debit can start one, so only an account that has had a debit has this.
    debt: Option<Usd>,
    /// Credits less debits, without any welcome credit. It is counted only for an account that made itself.
    paid_in: Option<SignedUsd>,
    /// The last entries, which the table does not have yet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    newest_charges: Vec<Box<RawValue>>,
}

impl Ledger {
    pub fn read(
        store: &Rc<Store>,
        archive: &Rc<Archive>,
        settings: &Settings,
        account_row: &Row,
    ) -> Result<Self, SqlError> {
        const WELCOME: &str = "SELECT record FROM ledger WHERE reference > 'welcome:' AND reference < 'welcome;'";
        let saved: Saved<Fields> = Saved::read(store, account_row)?;
        let entry: Option<LedgerEntry> = if saved.paid_in.is_some() { store.record(WELCOME, &[])? } else { None };
        let welcome = entry.map_or(Usd::ZERO, |entry| entry.amount_usd);
        let charges_per_row = CHARGES_PER_ROW.min(settings.segment_rows()) as usize;
        Ok(Self { store: store.clone(), archive: archive.clone(), saved, welcome, charges_per_row })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    fn net(&self) -> SignedUsd {
        SignedUsd::difference(self.saved.balance, self.saved.debt.unwrap_or_default())
    }

    pub fn wallet(&self, held: Usd) -> Wallet {
        Wallet::new(self.net(), held)
    }

    /// What it has paid in, and its welcome credit. `None` unless the account made itself.
    pub fn stake(&self) -> Option<Usd> {
        self.saved.paid_in.map(|paid_in| paid_in.saturating_add(self.welcome.into()).surplus())
    }

    pub fn start_counting_paid_in(&mut self) {
        self.saved.edit().paid_in = Some(SignedUsd::default());
    }

    pub fn post(&mut self, posting: &Posting<'_>, now: Millis) -> Result<LedgerEntry, TransactionError> {
        let Some(net) = self.net().checked_add(posting.kind.change(posting.amount)) else {
            let problem = format!("would take the balance or the debt past the limit of {}", Usd::MAX);
            return Err(ApiError::invalid("amount_usd", problem).into());
        };
        let may_owe = self.saved.debt.is_some() || posting.kind == EntryKind::Debit;
        let debt = Some(net.deficit()).filter(|debt| !debt.is_zero());
        if debt.is_some() && !may_owe {
            return Err(SqlError("a charge was not covered by its hold".to_owned()).into());
        }
        let entry = LedgerEntry {
            entry_id: self.saved.ledger_entries.saturating_add(1),
            kind: posting.kind,
            amount_usd: posting.amount,
            balance_usd: net.surplus(),
            debt_usd: debt,
            run_id: posting.run_id.map(String::from),
            tool_id: posting.tool_id.map(String::from),
            reference: posting.reference.map(String::from),
            cause: posting.cause,
            reason: posting.reason.map(String::from),
            created_at: now,
        };
        self.append(&entry, posting.unique_reference())?;
        let fields = self.saved.edit();
        fields.balance = net.surplus();
        fields.debt = may_owe.then_some(net.deficit());
        let is_transfer = matches!(entry.kind, EntryKind::Credit | EntryKind::Debit);
        if entry.cause == Some(EntryCause::Welcome) {
            self.welcome = entry.amount_usd;
        } else if is_transfer && let Some(paid_in) = &mut fields.paid_in {
            *paid_in = paid_in.saturating_add(entry.change());
        }
        Ok(entry)
    }

    fn append(&mut self, entry: &LedgerEntry, reference: Option<String>) -> Result<(), SqlError> {
        if let Some(reference) = &reference {
            self.store_newest_charges()?;
            self.store.run(
                "INSERT INTO ledger VALUES (?, ?, ?)",
                &[entry.entry_id.into(), reference.into(), Cell::json(entry)],
            )?;
        } else {
            self.saved.edit().newest_charges.push(json::raw(entry));
        }
        self.saved.edit().ledger_entries = entry.entry_id;
        if self.saved.newest_charges.len() >= self.charges_per_row {
            self.store_newest_charges()?;
        }
        Ok(())
    }

    fn store_newest_charges(&mut self) -> Result<(), SqlError> {
        let charges = std::mem::take(&mut self.saved.edit().newest_charges);
        if charges.is_empty() {
            return Ok(());
        }
        self.store.run("INSERT INTO ledger VALUES (?, NULL, ?)", &[self.entries().into(), Cell::json(&charges)])
    }

    fn newest_charges(&self) -> Result<Vec<LedgerEntry>, SqlError> {
        self.saved.newest_charges.iter().map(|record| decoded(record)).collect()
    }

    /// The entry that already has the posting's reference. It is a conflict unless it is the same request.
    pub fn earlier(&self, posting: &Posting<'_>, names_amount: bool) -> Result<Option<LedgerEntry>, TransactionError> {
        check_name("reference", posting.reference.unwrap_or_default())?;
        if names_amount && posting.amount.is_zero() {
            return Err(ApiError::invalid("amount_usd", "must not be zero").into());
        }
        let select = "SELECT record FROM ledger WHERE reference = ?";
        let found: Option<LedgerEntry> = self.store.record(select, &[posting.unique_reference().as_ref().into()])?;
        let Some(entry) = found else { return Ok(None) };
        let is_same_amount = !names_amount || (entry.kind, entry.amount_usd) == (posting.kind, posting.amount);
        if is_same_amount && entry.run_id.as_deref() == posting.run_id {
            return Ok(Some(entry));
        }
        let hint = Hint::new(HintCode::FixRequest, "Give each credit, adjustment or refund its own reference.");
        let conflict = ApiError::new(Code::ReferenceConflict, "That reference was used for something else.", hint);
        Err(conflict.with("entry", entry).into())
    }

    /// By the entries themselves, not the counter.
    pub fn last_entry(&self) -> Result<i64, SqlError> {
        let in_table = self.store.number("SELECT max(seq) FROM ledger", &[])?;
        let stored = in_table.max(self.archive.through(Series::Ledger));
        Ok(self.newest_charges()?.last().map_or(stored, |entry| entry.entry_id.max(stored)))
    }

    /// In order. There are none only at the end.
    pub fn after(&self, entry_id: i64, limit: i64) -> Result<Vec<LedgerEntry>, SqlError> {
        let stored = self.archive.after(Series::Ledger, entry_id, limit)?;
        if !stored.is_empty() {
            return Ok(stored);
        }
        Ok(self.newest_charges()?.into_iter().filter(|entry| entry.entry_id > entry_id).take(limit as usize).collect())
    }

    pub fn entries(&self) -> i64 {
        self.saved.ledger_entries
    }

    /// The number of the last entry that has left the account's row.
    pub fn stored_through(&self) -> i64 {
        self.entries().saturating_sub(self.saved.newest_charges.len() as i64)
    }

    /// For entries that are archived. Those with a reference stay too, which keeps it unique.
    pub fn let_go(&mut self, (after, last): (i64, i64)) -> Result<(), SqlError> {
        self.store
            .run("DELETE FROM ledger WHERE seq > ? AND seq <= ? AND reference IS NULL", &[after.into(), last.into()])
    }

    /// The number of the last entry that was made before `time`, or zero. Entries are in the order of their times.
    /// If that entry is archived, it may be the number of an earlier one.
    pub fn last_before(&self, time: Millis) -> Result<i64, SqlError> {
        let mut before = self.archive.last_entry_before(time)?;
        if before < self.archive.through(Series::Ledger) {
            return Ok(before);
        }
        let mut not_before = self.last_entry()?.saturating_add(1);
        while not_before.saturating_sub(before) > 1 {
            let middle = before.midpoint(not_before);
            let entry = self.after(middle.saturating_sub(1), 1)?.pop();
            if entry.is_some_and(|entry| entry.created_at < time) {
                before = middle;
            } else {
                not_before = middle;
            }
        }
        Ok(before)
    }

    /// The newest first.
    fn unarchived_before(&self, before: i64, limit: usize) -> Result<Vec<LedgerEntry>, SqlError> {
        const SELECT: &str = "SELECT record, seq FROM ledger WHERE seq > ? AND seq < ? ORDER BY seq DESC LIMIT ?";
        // A row is under the number of its last entry, so one that is numbered higher may have some.
        let rows_before = before.saturating_add(CHARGES_PER_ROW);
        let rows_max = CHARGES_PER_ROW.saturating_add(limit as i64);
        let params = [self.archive.through(Series::Ledger).into(), rows_before.into(), rows_max.into()];
        let mut entries: Vec<LedgerEntry> = self.newest_charges()?;
        entries.retain(|entry| entry.entry_id < before);
        entries.reverse();
        for row in self.store.query(SELECT, &params)? {
            if entries.len() >= limit {
                break;
            }
            for (_, record) in records_in(&row)?.iter().rev().filter(|(seq, _)| *seq < before) {
                entries.push(decoded(record)?);
            }
        }
        entries.truncate(limit);
        Ok(entries)
    }

    pub fn list(&self, query: &LedgerQuery) -> Result<LedgerPage, TransactionError> {
        // Every entry but a charge has a reference.
        const WITHOUT_CHARGES: &str = "SELECT record, seq FROM ledger INDEXED BY ledger_transfers
            WHERE reference IS NOT NULL AND seq < ? ORDER BY seq DESC LIMIT ?";
        let paging = Paging::new(query.limit, query.cursor.as_deref())?;
        if query.without_charges == Some(true) {
            let (entries, next_cursor) = paging.records(self.store.sql(), WITHOUT_CHARGES, &[])?;
            return Ok(LedgerPage { entries, next_cursor });
        }
        let mut entries = self.unarchived_before(paging.before, paging.limit)?;
        let wanted = paging.limit.saturating_sub(entries.len());
        if wanted > 0
            && let Some(stretch) = self.archive.stretch(Series::Ledger, paging.before, &[])?
        {
            for (_, record) in stretch.rows.iter().take(wanted) {
                entries.push(decoded(record)?);
            }
        }
        let oldest = entries.last().map(|entry| entry.entry_id);
        Ok(LedgerPage { next_cursor: oldest.filter(|id| *id > 1).map(|id| id.to_string()), entries })
    }
}
