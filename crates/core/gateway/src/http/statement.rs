//! A statement as a spreadsheet, and as a page to print.

use toolbooth_wire::{
    SignedUsd, json,
    ledger::{EntryCause, EntryKind},
    statement::{Statement, StatementLine},
};

use crate::spreadsheet::inert;

/// A row of either form.
#[derive(Default)]
struct Row {
    date: String,
    kind: String,
    description: String,
    reference: String,
    entries: String,
    amount: SignedUsd,
}

fn description(line: &StatementLine) -> String {
    let tool_id = line.tool_id.as_deref().unwrap_or("other tools");
    match (line.kind, line.cause) {
        (EntryKind::Charge, _) => format!("Calls of {tool_id}"),
        (EntryKind::Refund, _) => format!("Refunds of {tool_id}"),
        (_, Some(EntryCause::Adjustment)) => format!("Adjustment: {}", line.reason.as_deref().unwrap_or_default()),
        (_, Some(EntryCause::TopUp)) => "Card payment".to_owned(),
        (_, Some(EntryCause::Reversal)) => "Card payment refunded or disputed".to_owned(),
        (_, Some(EntryCause::Reinstatement)) => "Card payment restored".to_owned(),
        (_, Some(EntryCause::Welcome)) => "Welcome credit".to_owned(),
        (_, None) => "Credit".to_owned(),
    }
}

fn rows(statement: &Statement) -> impl Iterator<Item = Row> {
    let balance = |kind: &str, description: &str, amount: SignedUsd| Row {
        kind: kind.to_owned(),
        description: description.to_owned(),
        amount,
        ..Row::default()
    };
    let lines = statement.lines.iter().map(|line| Row {
        date: line.created_at.map(|at| at.date()).unwrap_or_default(),
        kind: json::name(&line.kind),
        description: description(line),
        reference: line.reference.clone().unwrap_or_default(),
        entries: line.entries.to_string(),
        amount: line.amount_usd,
    });
    let opening = balance("opening", "Opening balance", statement.opening_usd);
    std::iter::once(opening).chain(lines).chain([balance("closing", "Closing balance", statement.closing_usd)])
}

pub fn statement_csv(statement: &Statement) -> Option<Vec<u8>> {
    let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    csv.write_record(["date", "kind", "description", "reference", "entries", "amount_usd"]).ok()?;
    for Row { date, kind, description, reference, entries, amount } in rows(statement) {
        csv.write_record([date, kind, inert(&description), inert(&reference), entries, amount.to_string()]).ok()?;
    }
    csv.into_inner().ok()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// With cents at least, and every further digit that it has.
fn dollars(amount: SignedUsd) -> String {
    let sign = if amount.deficit().is_zero() { "" } else { "−" };
    let digits = amount.surplus().max(amount.deficit()).to_string();
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    format!("{sign}${whole}.{fraction:0<2}")
}

fn table_row(row: &Row) -> String {
    let [date, description, reference, entries] =
        [&row.date, &row.description, &row.reference, &row.entries].map(|text| escaped(text));
    let amount = dollars(row.amount);
    format!(
        r#"<tr class="{}"><td>{date}<td>{description}<td><bdi>{reference}</bdi><td>{entries}<td>{amount}"#,
        row.kind
    )
}

pub fn statement_page(statement: &Statement) -> String {
    let [name, id, month] =
        [&statement.account_name, &statement.account_id, &statement.month].map(|text| escaped(text));
    let caveat = if statement.is_final { "" } else { " The month is not over, so more lines may follow." };
    let body: Vec<String> = rows(statement).map(|row| table_row(&row)).collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Statement for {month}: {name}</title>
<link rel="stylesheet" href="/console/statement.css">
<main>
<h1>Statement for {month}</h1>
<p><strong><bdi>{name}</bdi></strong><br>{id}</p>
<table>
<thead><tr><th>Date<th>Description<th>Reference<th>Entries<th>Amount</thead>
<tbody>
{}
</table>
<p>Amounts are in US dollars, and days are in UTC. A negative balance is owed.{caveat}</p>
</main>
"#,
        body.join("\n")
    )
}
