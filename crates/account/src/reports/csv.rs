//! The usage report as a spreadsheet.

use toolbooth_wire::account::UsageReport;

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

pub fn usage_csv(report: &UsageReport) -> Option<Vec<u8>> {
    let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    csv.write_record(HEADER).ok()?;
    for row in &report.rows {
        let names = [&row.day, &row.tool_id, &row.key_id, &row.session_id];
        let names = names.map(|name| inert(name.as_deref().unwrap_or_default()));
        let counts = [row.runs, row.completed].map(|count| count.to_string());
        let amounts =
            [row.charged_usd, row.refunded_usd, row.net_usd, row.own_key_usd].map(|amount| amount.to_string());
        csv.write_record(names.iter().chain(&counts).chain(&amounts)).ok()?;
    }
    csv.into_inner().ok()
}

/// Text that a spreadsheet could take for a formula gets a leading apostrophe.
fn inert(text: &str) -> String {
    // A spreadsheet that splits on semicolons ignores quotes that start mid-field, so a formula can start there too.
    let parts = text.split(';').map(|part| if is_formula(part) { format!("'{part}") } else { part.to_owned() });
    parts.collect::<Vec<String>>().join(";")
}

fn is_formula(text: &str) -> bool {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}
