//! One month of an account's ledger.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError, Millis, SignedUsd,
    ledger::{EntryCause, EntryKind},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StatementFormat {
    #[default]
    Json,
    Csv,
    /// A page to print.
    Html,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatementQuery {
    pub format: Option<StatementFormat>,
}

/// The start of a month that is written as `2026-12`.
pub fn month_start(month: &str) -> Result<Millis, ApiError> {
    let first_day = match month.split_once(['-', '/']) {
        Some((year, number)) if year.len() == 4 && number.len() <= 2 => format!("{year}-{number:0>2}-01").parse().ok(),
        _ => None,
    };
    first_day.ok_or_else(|| ApiError::invalid("month", "must be written year first, as 2026-12"))
}

/// The opening balance and the lines add up to the closing balance. A negative balance is a debt.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Statement {
    pub account_id: String,
    pub account_name: String,
    /// In UTC.
    pub month: String,
    /// The month is over, so the statement will not change.
    pub is_final: bool,
    pub opening_usd: SignedUsd,
    /// Each credit and debit in order, and then the charges and the refunds of each tool.
    pub lines: Vec<StatementLine>,
    pub closing_usd: SignedUsd,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StatementLine {
    pub kind: EntryKind,
    /// Of a credit or debit.
    pub created_at: Option<Millis>,
    pub cause: Option<EntryCause>,
    pub reference: Option<String>,
    pub reason: Option<String>,
    pub tool_id: Option<String>,
    /// How many entries of the ledger it sums.
    pub entries: u64,
    pub amount_usd: SignedUsd,
}
