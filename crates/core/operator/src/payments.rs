//! Leads from a card payment to its top-up. A refund or a dispute names only the payment, and may come first.

use toolbooth_protocol::directory::Payment;
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{DAY_MS, Millis};

use crate::OperatorRecords;

/// One that no top-up has claimed by then was for something else that the operator sells.
const UNCLAIMED_MS: i64 = 30 * DAY_MS;

impl OperatorRecords {
    pub(crate) fn note_payment(&self, mut payment: Payment, now: Millis) -> Result<Payment, SqlError> {
        let id = Cell::from(&payment.payment_intent);
        if let Some(row) =
            self.sql.query("SELECT top_up_id, reversals FROM payments WHERE id = ?", std::slice::from_ref(&id))?.pop()
        {
            payment.top_up_id = row.text(0).map(String::from).or(payment.top_up_id);
            payment.reversals.merge(&row.json(1)?);
        }
        let row = [id, payment.top_up_id.as_ref().into(), now.into(), Cell::json(&payment.reversals)];
        self.sql.run("INSERT OR REPLACE INTO payments VALUES (?, ?, ?, ?)", &row)?;
        self.sql
            .run("DELETE FROM payments WHERE top_up_id IS NULL AND heard_at < ?", &[now.minus(UNCLAIMED_MS).into()])?;
        Ok(payment)
    }
}
