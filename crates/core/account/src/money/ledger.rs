//! The append-only ledger. The balance and the debt change here and nowhere else.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, Paging, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, SignedUsd, Usd,
    error::check_name,
    json,
    ledger::{EntryCause, EntryKind, LedgerEntry, LedgerPage, LedgerQuery, Wallet},
};

use crate::{
    archive::{Archive, Series, segment::decoded},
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
}

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    balance: Usd,
    ledger_entries: i64,
    /// Only a debit can start one, so only an account that has had a debit has this.
    debt: Option<Usd>,
    /// Credits less debits, without any welcome credit. It is counted only for an account that made itself.
    paid_in: Option<SignedUsd>,
}

impl Ledger {
    pub fn read(store: &Rc<Store>, archive: &Rc<Archive>, account_row: &Row) -> Result<Self, SqlError> {
        const WELCOME: &str = "SELECT record FROM ledger WHERE reference > 'welcome:' AND reference < 'welcome;'";
        let saved: Saved<Fields> = Saved::read(store, account_row)?;
        let entry: Option<LedgerEntry> = if saved.paid_in.is_some() { store.record(WELCOME, &[])? } else { None };
        let welcome = entry.map_or(Usd::ZERO, |entry| entry.amount_usd);
        Ok(Self { store: store.clone(), archive: archive.clone(), saved, welcome })
    }

    pub fn saved(&self) -> &impl Serialize {
        &*self.saved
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
        let row = [entry.entry_id.into(), posting.unique_reference().as_ref().into(), Cell::json(&entry)];
        self.store.run("INSERT INTO ledger VALUES (?, ?, ?)", &row)?;
        let fields = self.saved.edit();
        fields.balance = net.surplus();
        fields.debt = may_owe.then_some(net.deficit());
        fields.ledger_entries = entry.entry_id;
        let is_transfer = matches!(entry.kind, EntryKind::Credit | EntryKind::Debit);
        if entry.cause == Some(EntryCause::Welcome) {
            self.welcome = entry.amount_usd;
        } else if is_transfer && let Some(paid_in) = &mut fields.paid_in {
            *paid_in = paid_in.saturating_add(entry.change());
        }
        Ok(entry)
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

    /// By the table, not the counter.
    pub fn last_entry(&self) -> Result<i64, SqlError> {
        self.store.number("SELECT max(seq) FROM ledger", &[])
    }

    /// In order.
    pub fn after(&self, entry_id: i64, limit: i64) -> Result<Vec<LedgerEntry>, SqlError> {
        self.archive.after(Series::Ledger, entry_id, limit)
    }

    pub fn entries(&self) -> i64 {
        self.saved.ledger_entries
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

    pub fn list(&self, query: &LedgerQuery) -> Result<LedgerPage, TransactionError> {
        // Every entry but a charge has a reference.
        const WITHOUT_CHARGES: &str = "SELECT record, seq FROM ledger INDEXED BY ledger_transfers
            WHERE reference IS NOT NULL AND seq < ? ORDER BY seq DESC LIMIT ?";
        const ALL: &str = "SELECT record, seq FROM ledger WHERE seq > ? AND seq < ? ORDER BY seq DESC LIMIT ?";
        let paging = Paging::new(query.limit, query.cursor.as_deref())?;
        if query.without_charges == Some(true) {
            let (entries, next_cursor) = paging.records(self.store.sql(), WITHOUT_CHARGES, &[])?;
            return Ok(LedgerPage { entries, next_cursor });
        }
        let (rows, next_cursor) = paging.rows(self.store.sql(), ALL, &[self.archive.through(Series::Ledger).into()])?;
        let mut entries: Vec<LedgerEntry> = rows.iter().map(|row| row.json(0)).collect::<Result<_, _>>()?;
        if next_cursor.is_some() || self.archive.through(Series::Ledger) == 0 {
            return Ok(LedgerPage { entries, next_cursor });
        }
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
