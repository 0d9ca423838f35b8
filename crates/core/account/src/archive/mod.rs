//! Old runs and ledger entries, which have moved to object storage in segments.
//!
//! A row that is still in its table, or is there again, stands in for the segment's copy. That is how an archived run
//! can be refunded, and how a reference stays unique.

pub mod names;
pub mod segment;
mod shelf;

pub use self::{
    names::Name,
    segment::{Parcel, Segment, Series},
    shelf::{Segments, Shelf},
};

use std::{cell::Cell as Mark, collections::BTreeMap, rc::Rc};

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::Millis;

use self::segment::{Numbered, decoded, records_in};
use crate::store::Store;

/// A segment ends with the row that takes it past this.
const SEGMENT_BYTES: usize = 512 * 1024;
const ROWS_AT_ONCE: i64 = 50;

pub struct Archive {
    store: Rc<Store>,
    shelf: Rc<Shelf>,
    runs_through: Mark<i64>,
    ledger_through: Mark<i64>,
    /// No row up to these numbers is left to archive. They pass the two above where blocked runs have been dropped,
    /// and where charges share a row.
    runs_looked_at: Mark<i64>,
    ledger_looked_at: Mark<i64>,
}

/// The newest rows of the archive that a list has yet to show.
pub struct Stretch {
    /// Newest first.
    pub rows: Vec<Numbered>,
    /// Whatever else the list may have is numbered below this.
    pub next_before: i64,
}

impl Archive {
    pub fn read(store: &Rc<Store>, shelf: &Rc<Shelf>) -> Result<Rc<Self>, SqlError> {
        let through =
            |series: Series| store.number("SELECT max(last) FROM segments WHERE series = ?", &[series.table().into()]);
        let (runs_through, ledger_through) = (through(Series::Runs)?.into(), through(Series::Ledger)?.into());
        Ok(Rc::new(Self {
            store: store.clone(),
            shelf: shelf.clone(),
            runs_through,
            ledger_through,
            runs_looked_at: Mark::new(0),
            ledger_looked_at: Mark::new(0),
        }))
    }

    pub fn shelf(&self) -> &Shelf {
        &self.shelf
    }

    fn mark(&self, series: Series) -> &Mark<i64> {
        match series {
            Series::Runs => &self.runs_through,
            Series::Ledger => &self.ledger_through,
        }
    }

    fn looked_at(&self, series: Series) -> &Mark<i64> {
        match series {
            Series::Runs => &self.runs_looked_at,
            Series::Ledger => &self.ledger_looked_at,
        }
    }

    /// Every row up to this number is archived.
    pub fn through(&self, series: Series) -> i64 {
        self.mark(series).get()
    }

    /// A segment's rows, with those that the table has in their place.
    fn rows_of(&self, series: Series, blob: &str) -> Result<BTreeMap<i64, Box<RawValue>>, SqlError> {
        let mut rows: BTreeMap<i64, Box<RawValue>> = self.shelf.get(blob)?.rows().iter().cloned().collect();
        let range = [rows.keys().next(), rows.keys().next_back()].map(|seq| Cell::from(seq.copied()));
        let select = format!("SELECT record, seq FROM {} WHERE seq BETWEEN ? AND ?", series.table());
        for row in self.store.query(&select, &range)? {
            rows.extend(records_in(&row)?);
        }
        Ok(rows)
    }

    /// The last number and the blob of the segment that covers `seq`.
    fn covering(&self, series: Series, seq: i64) -> Result<Option<(i64, String)>, SqlError> {
        if seq > self.through(series) {
            return Ok(None);
        }
        let select = "SELECT last, blob FROM segments WHERE series = ? AND last >= ? ORDER BY last LIMIT 1";
        let row = self.store.query(select, &[series.table().into(), seq.into()])?.pop();
        Ok(row.and_then(|row| Some((row.int(0)?, row.text(1)?.to_owned()))))
    }

    /// For a row that its table lacks.
    pub fn record<T: DeserializeOwned>(&self, series: Series, seq: i64) -> Result<Option<T>, SqlError> {
        let Some((_, blob)) = self.covering(series, seq)? else { return Ok(None) };
        let segment = self.shelf.get(&blob)?;
        segment.rows().iter().find(|(own, _)| *own == seq).map(|(_, record)| decoded(record)).transpose()
    }

    /// The rows that follow `seq`, archived or not, in order. There are none only at the end.
    pub fn after<T: DeserializeOwned>(&self, series: Series, seq: i64, limit: i64) -> Result<Vec<T>, SqlError> {
        if let Some((_, blob)) = self.covering(series, seq.saturating_add(1))? {
            let later = self.rows_of(series, &blob)?.split_off(&seq.saturating_add(1));
            return later.values().take(limit as usize).map(|record| decoded(record)).collect();
        }
        let select = format!("SELECT record, seq FROM {} WHERE seq > ? ORDER BY seq LIMIT ?", series.table());
        let rows = self.store.query(&select, &[seq.into(), series.rows_for(limit).into()])?;
        let mut later = Vec::new();
        for row in &rows {
            for (_, record) in records_in(row)?.iter().filter(|(own, _)| *own > seq) {
                if later.len() as i64 == limit {
                    return Ok(later);
                }
                later.push(decoded(record)?);
            }
        }
        Ok(later)
    }

    /// The newest segment with rows below `before` that has one name of each group: the number before its first row,
    /// and its blob.
    pub fn next_for_list(
        &self,
        series: Series,
        before: i64,
        groups: &[Vec<Name<'_>>],
    ) -> Result<Option<(i64, String)>, SqlError> {
        const SELECT: &str =
            "SELECT (SELECT coalesce(max(last), 0) FROM segments WHERE series = ?1 AND last < found.last), blob
            FROM segments AS found WHERE series = ?1 AND last <= ?2 AND NOT EXISTS
                (SELECT 1 FROM json_each(?3) AS wanted WHERE NOT EXISTS
                    (SELECT 1 FROM json_each(wanted.value) AS name CROSS JOIN archived_names
                        WHERE hash = name.value AND segment = found.last))
            ORDER BY last DESC LIMIT 1";
        let newest = before.saturating_sub(1).min(self.through(series));
        let Some((last, _)) = self.covering(series, newest)?.filter(|_| newest > 0) else { return Ok(None) };
        let hashes: Vec<Vec<i64>> = groups.iter().map(|group| group.iter().map(|name| name.hash()).collect()).collect();
        let row = self.store.query(SELECT, &[series.table().into(), last.into(), Cell::json(&hashes)])?.pop();
        Ok(row.and_then(|row| Some((row.int(0)?, row.text(1)?.to_owned()))))
    }

    pub fn stretch(&self, series: Series, before: i64, groups: &[Vec<Name<'_>>]) -> Result<Option<Stretch>, SqlError> {
        let Some((earlier, blob)) = self.next_for_list(series, before, groups)? else { return Ok(None) };
        let rows = self.rows_of(series, &blob)?.into_iter().rev().filter(|(seq, _)| *seq < before).collect();
        Ok(Some(Stretch { rows, next_before: earlier.saturating_add(1) }))
    }

    /// The records in which `key` appears, in the segments that may have a run for the request.
    pub fn runs_like<T: DeserializeOwned>(
        &self,
        key: &str,
        fingerprint: &str,
        key_id: &str,
    ) -> Result<Vec<T>, SqlError> {
        let mut runs = Vec::new();
        if self.through(Series::Runs) == 0 {
            return Ok(runs);
        }
        let field = format!(r#""idempotency_key":"{key}""#);
        for blob in names::segments_with_request(&self.store, key, fingerprint, key_id)? {
            for (_, record) in self.shelf.get(&blob)?.rows().iter().filter(|(_, record)| record.get().contains(&field))
            {
                runs.push(decoded(record)?);
            }
        }
        Ok(runs)
    }

    /// The last number of the newest ledger segment that ends before `time`, or zero.
    pub fn last_entry_before(&self, time: Millis) -> Result<i64, SqlError> {
        self.store.number("SELECT max(last) FROM segments WHERE series = 'ledger' AND ends_at < ?", &[time.into()])
    }

    /// Numbers can be missing, as only the newest blocked runs are kept.
    pub fn first_unarchived(&self, series: Series) -> Result<i64, SqlError> {
        let select = format!("SELECT min(seq) FROM {} WHERE seq > ?", series.table());
        let first = self.store.number(&select, &[self.through(series).into()])?;
        self.looked_at(series).set(first.saturating_sub(1));
        Ok(first)
    }

    /// No row up to this number is left to archive.
    pub fn done_with(&self, series: Series) -> i64 {
        self.through(series).max(self.looked_at(series).get())
    }

    /// The oldest rows that are not archived, up to number `last` if they fit. Returns the range that they cover too.
    pub fn gather(&self, series: Series, last: i64) -> Result<(Segment, (i64, i64)), SqlError> {
        let select =
            format!("SELECT record, seq FROM {} WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?", series.table());
        let first = self.through(series);
        let (mut rows, mut bytes, mut done) = (Vec::new(), 0usize, first);
        loop {
            let some = self.store.query(&select, &[done.into(), last.into(), ROWS_AT_ONCE.into()])?;
            if some.is_empty() {
                return Ok((Segment::new(rows), (first, done)));
            }
            for row in &some {
                done = row.int(1).unwrap_or(last);
                bytes = bytes.saturating_add(row.text_bytes());
                rows.extend(records_in(row)?);
                if bytes >= SEGMENT_BYTES {
                    return Ok((Segment::new(rows), (first, done)));
                }
            }
        }
    }

    pub fn has(&self, parcel: &Parcel) -> Result<bool, SqlError> {
        Ok(self.covering(parcel.series, parcel.range.1)?.is_some_and(|(_, blob)| blob == parcel.blob))
    }

    /// `ends_at` is the time of its last row.
    pub fn add(&self, series: Series, last: i64, ends_at: Millis, blob: &str) -> Result<(), SqlError> {
        self.store.run(
            "INSERT INTO segments VALUES (?, ?, ?, ?)",
            &[series.table().into(), last.into(), ends_at.into(), blob.into()],
        )?;
        self.mark(series).set(last);
        Ok(())
    }
}
