//! Spend by day, tool, key, session, person and app.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Millis, Usd,
    account::{Dimension, UsageQuery, UsageReport, UsageRow, report_days},
    limits::{USAGE_BYTES_MAX, USAGE_ROWS_MAX},
};

use crate::store::{Recent, Saved, Store};

const ROWS_AT_ONCE: usize = 500;

/// The runs that are counted together. Without a session, its id is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    day: i64,
    tool_id: String,
    /// See [`spender`].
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

/// A group's day, tool, key, session, person, app and app's name, each if the report is grouped by it.
type Heading = [Option<String>; 7];

/// The key's id, and then any person, app and app's name, with tabs between. The table's key has one column for them.
fn spender(run: &Run) -> String {
    let person_id = run.caller.person_id.as_deref().unwrap_or_default();
    let (app_id, app_name) = match &run.app_id {
        Some(app_id) => (app_id.as_str(), run.caller.name.as_str()),
        None => ("", ""),
    };
    [&run.caller.key_id, person_id, app_id, app_name].join("\t").trim_end_matches('\t').to_owned()
}

impl Group {
    fn of(row: &Row) -> Self {
        let [tool_id, key_id, session_id] = [1, 2, 3].map(|column| row.text(column).unwrap_or_default().to_owned());
        Self { day: row.int(0).unwrap_or_default(), tool_id, key_id, session_id }
    }

    fn cells(&self) -> Vec<Cell> {
        vec![self.day.into(), (&self.tool_id).into(), (&self.key_id).into(), (&self.session_id).into()]
    }

    fn heading(&self, group_by: &[Dimension]) -> Heading {
        let mut parts = self.key_id.splitn(4, '\t');
        let [key_id, person_id, app_id, app_name] = [(); 4].map(|()| parts.next().unwrap_or_default());
        let values: [(Dimension, &str); 7] = [
            (Dimension::Day, &Millis(self.day).date()),
            (Dimension::Tool, &self.tool_id),
            (Dimension::Key, key_id),
            (Dimension::Session, &self.session_id),
            (Dimension::Person, person_id),
            (Dimension::App, app_id),
            (Dimension::App, app_name),
        ];
        values.map(|(by, value)| (group_by.contains(&by) && !value.is_empty()).then(|| value.to_owned()))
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

    fn row(self, [day, tool_id, key_id, session_id, person_id, app_id, app_name]: Heading) -> UsageRow {
        let Self { runs, completed, charged_usd, refunded_usd, own_key_usd } = self;
        let net_usd = charged_usd.saturating_sub(refunded_usd);
        UsageRow {
            day,
            tool_id,
            key_id,
            session_id,
            person_id,
            app_id,
            app_name,
            runs,
            completed,
            charged_usd,
            refunded_usd,
            net_usd,
            own_key_usd,
        }
    }
}

/// The lines of a report, which its pages are added to.
#[derive(Default)]
pub struct UsageLines {
    lines: BTreeMap<Heading, Sums>,
    heading_bytes: usize,
}

impl UsageLines {
    fn add(&mut self, heading: Heading, more: Sums) -> Result<(), ApiError> {
        if !self.lines.contains_key(&heading) {
            self.heading_bytes =
                heading.iter().flatten().map(String::len).fold(self.heading_bytes, usize::saturating_add);
        }
        let line = self.lines.entry(heading).or_default();
        *line = line.plus(more);
        if self.lines.len() <= USAGE_ROWS_MAX && self.heading_bytes <= USAGE_BYTES_MAX {
            return Ok(());
        }
        let limits = format!("{USAGE_ROWS_MAX} rows or {USAGE_BYTES_MAX} bytes of names");
        Err(ApiError::invalid(
            "group_by",
            format!("gives more than the limit of {limits}; ask for fewer days or groups"),
        ))
    }

    pub fn is_large(&self) -> bool {
        self.lines.len() > ROWS_AT_ONCE
    }

    pub fn add_page(&mut self, rows: Vec<UsageRow>) -> Result<(), ApiError> {
        for row in rows {
            let UsageRow { runs, completed, charged_usd, refunded_usd, own_key_usd, .. } = row;
            let sums = Sums { runs, completed, charged_usd, refunded_usd, own_key_usd };
            self.add(
                [row.day, row.tool_id, row.key_id, row.session_id, row.person_id, row.app_id, row.app_name],
                sums,
            )?;
        }
        Ok(())
    }

    pub fn into_report(self, from: String, to: String) -> UsageReport {
        let total = self.lines.values().copied().fold(Sums::default(), Sums::plus).row(Heading::default());
        let rows = self.lines.into_iter().map(|(heading, sums)| sums.row(heading)).collect();
        UsageReport { from, to, rows, total }
    }
}

pub struct Usage {
    store: Rc<Store>,
    saved: Saved<Fields>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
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
        &self.saved
    }

    pub fn count(&mut self, run: &Run, tool_id: &str, more: Sums) -> Result<(), SqlError> {
        let group = Group {
            day: run.created_at.day_start().0,
            tool_id: tool_id.to_owned(),
            key_id: spender(run),
            session_id: run.session_id.clone().unwrap_or_default(),
        };
        let recent = &mut self.saved.edit().usage;
        let sums = recent.get(&group).map_or(more, |sums| sums.plus(more));
        let Some((group, sums)) = recent.put(group, sums) else { return Ok(()) };
        self.add_to_table(&group, sums)
    }

    fn add_to_table(&self, group: &Group, sums: Sums) -> Result<(), SqlError> {
        let mut row = group.cells();
        let select = "SELECT record FROM usage WHERE day = ? AND tool_id = ? AND key_id = ? AND session_id = ?";
        let stored: Sums = self.store.record(select, &row)?.unwrap_or_default();
        row.push(Cell::json(&stored.plus(sums)));
        self.store.run("INSERT OR REPLACE INTO usage VALUES (?, ?, ?, ?, ?)", &row)
    }

    /// Reports on about `rows_max` of the stored rows that follow `after`. Returns where to go on, unless that was all.
    pub fn report(
        &mut self,
        query: &UsageQuery,
        after: Option<Group>,
        rows_max: usize,
        now: Millis,
    ) -> Result<(UsageReport, Option<Group>), TransactionError> {
        const NEXT: &str = "SELECT day, tool_id, key_id, session_id, record FROM usage
            WHERE (day, tool_id, key_id, session_id) > (?, ?, ?, ?) AND day <= ? ORDER BY 1, 2, 3, 4 LIMIT ?";
        let (from, to) = report_days(query.from, query.to, now)?;
        let group_by = query.group_by.as_deref().unwrap_or(&[Dimension::Day]);
        let mut lines = UsageLines::default();
        let is_first_page = after.is_none();
        let mut last = after.unwrap_or(Group { day: from.0, ..Group::default() });
        if is_first_page {
            if self.is_longer_than(rows_max, from, to)? {
                // Between pages these could move to the table, and be counted twice.
                self.move_recent_to_table()?;
            }
            for (group, sums) in self.saved.usage.iter().filter(|(group, _)| (from.0..=to.0).contains(&group.day)) {
                lines.add(group.heading(group_by), *sums)?;
            }
        }
        for _ in (0..=rows_max).step_by(ROWS_AT_ONCE) {
            let rows =
                self.store.query(NEXT, &[last.cells(), vec![to.into(), (ROWS_AT_ONCE as i64).into()]].concat())?;
            for row in &rows {
                last = Group::of(row);
                lines.add(last.heading(group_by), row.json(4)?)?;
            }
            if rows.len() < ROWS_AT_ONCE {
                return Ok((lines.into_report(from.date(), to.date()), None));
            }
        }
        Ok((lines.into_report(from.date(), to.date()), Some(last)))
    }

    fn is_longer_than(&self, rows: usize, from: Millis, to: Millis) -> Result<bool, SqlError> {
        let select = "SELECT EXISTS (SELECT 1 FROM usage WHERE day BETWEEN ? AND ? LIMIT 1 OFFSET ?)";
        Ok(self.store.number(select, &[from.into(), to.into(), (rows as i64).into()])? > 0)
    }

    fn move_recent_to_table(&mut self) -> Result<(), SqlError> {
        let recent = std::mem::take(&mut self.saved.edit().usage);
        recent.iter().try_for_each(|(group, sums)| self.add_to_table(group, *sums))
    }
}
