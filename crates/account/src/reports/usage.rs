//! Spend by day, tool, key and session.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Millis, Usd,
    account::{Dimension, UsageQuery, UsageReport, UsageRow, report_days},
    limits::USAGE_ROWS_MAX,
};

use crate::store::{Saved, Store, recent::Recent};

const BATCH_ROWS: i64 = 2_000;

/// The runs that are counted together. Without a session, its id is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Group {
    day: i64,
    tool_id: String,
    key_id: String,
    session_id: String,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sums {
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

pub struct Usage {
    store: Rc<Store>,
    saved: Saved<Fields>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    /// It adds to what the table has.
    usage: Recent<Group, Sums, 6>,
}

impl Usage {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &*self.saved
    }

    pub fn count(&mut self, run: &Run, tool_id: &str, more: Sums) -> Result<(), SqlError> {
        let group = Group {
            day: run.created_at.day_start().0,
            tool_id: tool_id.to_owned(),
            key_id: run.caller.key_id.clone(),
            session_id: run.session_id.clone().unwrap_or_default(),
        };
        let recent = &mut self.saved.edit().usage;
        let sums = recent.get(&group).map_or(more, |sums| sums.plus(more));
        let Some((group, sums)) = recent.put(group, sums) else { return Ok(()) };
        let mut row = group.cells();
        let select = "SELECT record FROM usage WHERE day = ? AND tool_id = ? AND key_id = ? AND session_id = ?";
        let stored: Sums = self.store.record(select, &row)?.unwrap_or_default();
        row.push(Cell::json(&stored.plus(sums)));
        self.store.write("INSERT OR REPLACE INTO usage VALUES (?, ?, ?, ?, ?)", &row)
    }

    pub fn report(&self, query: &UsageQuery, now: Millis) -> Result<UsageReport, TransactionError> {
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
        for (group, sums) in self.saved.usage.iter().filter(|(group, _)| (from.0..=to.0).contains(&group.day)) {
            count(group, *sums)?;
        }
        let mut last = Group { day: from.0, ..Group::default() };
        loop {
            let rows = self.store.rows(NEXT, &[last.cells(), vec![to.into(), BATCH_ROWS.into()]].concat())?;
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
