//! The usage report as a spreadsheet.

use toolbooth_wire::account::{Dimension, UsageReport};

use crate::spreadsheet::inert;

const HEADER: [&str; 10] = [
    "day",
    "tool_id",
    "key_id",
    "session_id",
    "runs",
    "completed",
    "charged_usd",
    "refunded_usd",
    "net_usd",
    "own_key_usd",
];

/// These follow the others, and only when they are asked for.
const SPENDER_HEADER: [&str; 3] = ["person_id", "app_id", "app_name"];

pub fn usage_csv(report: &UsageReport, group_by: &[Dimension]) -> Option<Vec<u8>> {
    let names_spender = group_by.contains(&Dimension::Person) || group_by.contains(&Dimension::App);
    let spender_columns = if names_spender { SPENDER_HEADER.len() } else { 0 };
    let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    csv.write_record(HEADER.iter().chain(SPENDER_HEADER.iter().take(spender_columns))).ok()?;
    for row in &report.rows {
        let names = [&row.day, &row.tool_id, &row.key_id, &row.session_id];
        let names = names.map(|name| inert(name.as_deref().unwrap_or_default()));
        let counts = [row.runs, row.completed].map(|count| count.to_string());
        let amounts =
            [row.charged_usd, row.refunded_usd, row.net_usd, row.own_key_usd].map(|amount| amount.to_string());
        let spender =
            [&row.person_id, &row.app_id, &row.app_name].map(|name| inert(name.as_deref().unwrap_or_default()));
        csv.write_record(names.iter().chain(&counts).chain(&amounts).chain(spender.iter().take(spender_columns)))
            .ok()?;
    }
    csv.into_inner().ok()
}
