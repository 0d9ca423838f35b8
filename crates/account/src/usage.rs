//! Spend by day, tool, key and session.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Millis, Usd,
    account::{Dimension, UsageQuery, UsageReport, UsageRow, report_days},
    limits::USAGE_ROWS_MAX,
};

use crate::books::Books;

const BATCH_ROWS: i64 = 2_000;

/// The runs that are counted together. Without a session, its id is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Group {
    day: i64,
    tool_id: String,
    key_id: String,
    session_id: String,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sums {
    pub runs: u64,
    pub completed: u64,
    pub charged_usd: Usd,
    pub refunded_usd: Usd,
    pub own_key_usd: Usd,
}

/// A group's day, tool, key and session, each if the report is grouped by it.
type Heading = [Option<String>; 4];

impl Group {
    fn of(row: &Row) -> Self {
        let [tool_id, key_id, session_id] = [1, 2, 3].map(|column| row.text(column).unwrap_or_default().to_owned());
        Self { day: row.int(0).unwrap_or_default(), tool_id, key_id, session_id }
    }

    fn cells(&self) -> Vec<Cell> {
        vec![self.day.into(), (&self.tool_id).into(), (&self.key_id).into(), (&self.session_id).into()]
    }

    fn heading(&self, group_by: &[Dimension]) -> Heading {
        let values = [
            (Dimension::Day, &Millis(self.day).date()),
            (Dimension::Tool, &self.tool_id),
            (Dimension::Key, &self.key_id),
            (Dimension::Session, &self.session_id),
        ];
        values.map(|(by, value)| (group_by.contains(&by) && !value.is_empty()).then(|| value.clone()))
    }
}

impl Sums {
    fn plus(self, more: Self) -> Self {
        Self {
            runs: self.runs.saturating_add(more.runs),
            completed: self.completed.saturating_add(more.completed),
            charged_usd: self.charged_usd.saturating_add(more.charged_usd),
            refunded_usd: self.refunded_usd.saturating_add(more.refunded_usd),
            own_key_usd: self.own_key_usd.saturating_add(more.own_key_usd),
        }
    }

    fn row(self, [day, tool_id, key_id, session_id]: Heading) -> UsageRow {
        let Self { runs, completed, charged_usd, refunded_usd, own_key_usd } = self;
        let net_usd = charged_usd.saturating_sub(refunded_usd);
        UsageRow { day, tool_id, key_id, session_id, runs, completed, charged_usd, refunded_usd, net_usd, own_key_usd }
    }
}

impl Books {
    pub(crate) fn count_usage(&mut self, run: &Run, tool_id: &str, more: Sums) -> Result<(), SqlError> {
        let group = Group {
            day: run.created_at.day_start().0,
            tool_id: tool_id.to_owned(),
            key_id: run.caller.key_id.clone(),
            session_id: run.session_id.clone().unwrap_or_default(),
        };
        let recent = &mut self.state_mut().usage;
        let sums = recent.get(&group).map_or(more, |sums| sums.plus(more));
        let Some((group, sums)) = recent.put(group, sums) else { return Ok(()) };
        let mut row = group.cells();
        let select = "SELECT record FROM usage WHERE day = ? AND tool_id = ? AND key_id = ? AND session_id = ?";
        let stored: Sums = self.sql.record(select, &row)?.unwrap_or_default();
        row.push(Cell::json(&stored.plus(sums)));
        self.sql.run("INSERT OR REPLACE INTO usage VALUES (?, ?, ?, ?, ?)", &row)
    }

    pub fn usage(&self, query: &UsageQuery, now: Millis) -> Result<UsageReport, TransactionError> {
        const NEXT: &str = "SELECT day, tool_id, key_id, session_id, record FROM usage
            WHERE (day, tool_id, key_id, session_id) > (?, ?, ?, ?) AND day <= ? ORDER BY 1, 2, 3, 4 LIMIT ?";
        let (from, to) = report_days(query.from, query.to, now)?;
        let group_by = query.group_by.as_deref().unwrap_or(&[Dimension::Day]);
        let mut lines = BTreeMap::<Heading, Sums>::new();
        let mut count = |group: &Group, more: Sums| {
            let line = lines.entry(group.heading(group_by)).or_default();
            *line = line.plus(more);
            if lines.len() <= USAGE_ROWS_MAX {
                return Ok(());
            }
            let problem = format!("gives more than the limit of {USAGE_ROWS_MAX} rows; ask for fewer days or groups");
            Err(ApiError::invalid("group_by", problem))
        };
        for (group, sums) in self.state.usage.iter().filter(|(group, _)| (from.0..=to.0).contains(&group.day)) {
            count(group, *sums)?;
        }
        let mut last = Group { day: from.0, ..Group::default() };
        loop {
            let rows = self.sql.query(NEXT, &[last.cells(), vec![to.into(), BATCH_ROWS.into()]].concat())?;
            if rows.is_empty() {
                break;
            }
            for row in &rows {
                last = Group::of(row);
                count(&last, row.json(4)?)?;
            }
        }
        let total = lines.values().copied().fold(Sums::default(), Sums::plus).row(Heading::default());
        let rows = lines.into_iter().map(|(heading, sums)| sums.row(heading)).collect();
        Ok(UsageReport { from: from.date(), to: to.date(), rows, total })
    }
}

/// Text that a spreadsheet could take for a formula gets a leading apostrophe.
pub fn usage_csv(report: &UsageReport) -> Option<Vec<u8>> {
    // A spreadsheet that splits on semicolons ignores quotes that start mid-field, so a formula can start there too.
    let text = |value: &Option<String>| {
        let inert = |part: &str| match part
            .trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        {
            true => format!("'{part}"),
            false => part.to_owned(),
        };
        value.as_deref().unwrap_or_default().split(';').map(inert).collect::<Vec<_>>().join(";")
    };
    let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    let header = [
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
    csv.write_record(header).ok()?;
    for row in &report.rows {
        let names = [&row.day, &row.tool_id, &row.key_id, &row.session_id].map(text);
        let counts = [row.runs, row.completed].map(|count| count.to_string());
        let amounts =
            [row.charged_usd, row.refunded_usd, row.net_usd, row.own_key_usd].map(|amount| amount.to_string());
        csv.write_record(names.iter().chain(&counts).chain(&amounts)).ok()?;
    }
    csv.into_inner().ok()
}
