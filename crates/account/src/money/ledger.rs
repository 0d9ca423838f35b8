//! The append-only ledger. The balance changes here and nowhere else.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, Paging, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, Usd,
    account::{EntryKind, LedgerEntry, LedgerPage, PageQuery, Wallet},
    error::check_name,
    json,
};

use crate::store::{Saved, Store};

/// An entry that has yet to be made.
pub struct Posting<'a> {
    pub kind: EntryKind,
    pub amount: Usd,
    pub run_id: Option<&'a str>,
    pub reference: Option<&'a str>,
}

/// Credits and refunds each have their own references.
fn unique_reference(kind: EntryKind, reference: &str) -> String {
    format!("{}:{reference}", json::name(&kind))
}

pub struct Ledger {
    store: Rc<Store>,
    saved: Saved<Fields>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    balance: Usd,
    ledger_entries: i64,
}

impl Ledger {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &*self.saved
    }

    pub fn wallet(&self, held_usd: Usd) -> Wallet {
        let balance_usd = self.saved.balance;
        Wallet { balance_usd, held_usd, available_usd: balance_usd.saturating_sub(held_usd) }
    }

    pub fn post(&mut self, posting: &Posting<'_>, now: Millis) -> Result<LedgerEntry, TransactionError> {
        let entry = LedgerEntry {
            entry_id: self.saved.ledger_entries.saturating_add(1),
            kind: posting.kind,
            amount_usd: posting.amount,
            balance_usd: self.balance_after(posting)?,
            run_id: posting.run_id.map(String::from),
            reference: posting.reference.map(String::from),
            created_at: now,
        };
        let unique = posting.reference.map(|reference| unique_reference(posting.kind, reference));
        let row = [entry.entry_id.into(), unique.as_ref().into(), Cell::json(&entry)];
        self.store.write("INSERT INTO ledger VALUES (?, ?, ?)", &row)?;
        let fields = self.saved.edit();
        fields.balance = entry.balance_usd;
        fields.ledger_entries = entry.entry_id;
        Ok(entry)
    }

    fn balance_after(&self, posting: &Posting<'_>) -> Result<Usd, TransactionError> {
        let balance = self.saved.balance;
        match posting.kind {
            EntryKind::Charge => {
                let uncovered = || SqlError("a charge was not covered by its hold".to_owned());
                Ok(balance.checked_sub(posting.amount).ok_or_else(uncovered)?)
            }
            EntryKind::Credit | EntryKind::Refund => {
                let problem = || format!("would take the balance past the limit of {}", Usd::MAX);
                Ok(balance.checked_add(posting.amount).ok_or_else(|| ApiError::invalid("amount_usd", problem()))?)
            }
        }
    }

    /// The entry that already has this reference. It is a conflict unless it is the same request.
    pub fn earlier(
        &self,
        kind: EntryKind,
        reference: &str,
        amount: Option<Usd>,
        run_id: Option<&str>,
    ) -> Result<Option<LedgerEntry>, TransactionError> {
        check_name("reference", reference)?;
        if amount.is_some_and(Usd::is_zero) {
            return Err(ApiError::invalid("amount_usd", "must be more than zero").into());
        }
        let unique = unique_reference(kind, reference);
        let select = "SELECT record FROM ledger WHERE reference = ?";
        let Some(entry) = self.store.record::<LedgerEntry>(select, &[(&unique).into()])? else { return Ok(None) };
        let is_same_amount = amount.is_none_or(|amount| amount == entry.amount_usd);
        if is_same_amount && entry.run_id.as_deref() == run_id {
            return Ok(Some(entry));
        }
        let hint = Hint::new(HintCode::FixRequest, "Give each payment or refund its own reference.");
        let conflict = ApiError::new(Code::ReferenceConflict, "That reference was used for something else.", hint);
        Err(conflict.with("entry", entry).into())
    }

    /// By the table, not the counter.
    pub fn last_entry(&self) -> Result<i64, SqlError> {
        self.store.number("SELECT max(seq) FROM ledger", &[])
    }

    /// In order.
    pub fn after(&self, entry_id: i64, limit: i64) -> Result<Vec<LedgerEntry>, SqlError> {
        let select = "SELECT record FROM ledger WHERE seq > ? ORDER BY seq LIMIT ?";
        self.store.records(select, &[entry_id.into(), limit.into()])
    }

    pub fn list(&self, query: &PageQuery) -> Result<LedgerPage, TransactionError> {
        let paging = Paging::new(query.limit, query.cursor.as_deref())?;
        let select = "SELECT record, seq FROM ledger WHERE seq < ? ORDER BY seq DESC LIMIT ?";
        let (entries, next_cursor) = self.store.page_of_records(&paging, select)?;
        Ok(LedgerPage { entries, next_cursor })
    }
}
