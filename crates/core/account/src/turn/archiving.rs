//! Moves old rows to the archive. They leave their table only once their segment is stored, and is still what they say.

use toolbooth_run::Run;
use toolbooth_sql::SqlError;
use toolbooth_wire::{Millis, ledger::LedgerEntry};

use super::Turn;
use crate::{
    archive::segment::{Parcel, Segment, Series, decoded},
    effect::Effect,
};

impl Turn<'_> {
    pub(super) fn pack(&mut self, series: Series) -> Result<(), SqlError> {
        let state = &*self.state;
        let first = state.archive.first_unarchived(series)?;
        let last = state
            .last_to_archive(series, self.settings)
            .min(first.saturating_add(self.settings.segment_rows()).saturating_sub(1));
        if last < first {
            return Ok(());
        }
        let (segment, range) = state.archive.gather(series, last)?;
        let (parcel, text) = segment.wrapped(state.profile.id(), series, range);
        self.effects.push(Effect::StoreSegment { parcel, text });
        Ok(())
    }

    pub fn segment_stored(&mut self, stored: &Parcel) -> Result<(), SqlError> {
        let state = &mut *self.state;
        if state.archive.has(stored)? {
            return Ok(());
        }
        let Parcel { series, range: (_, last), .. } = *stored;
        let (segment, range) = state.archive.gather(series, last)?;
        let (current, _) = segment.wrapped(state.profile.id(), series, range);
        // A run may have been refunded meanwhile.
        if current.range != stored.range || current.blob != stored.blob {
            return state.trash.add(&stored.blob);
        }
        let ends_at = match series {
            Series::Runs => self.let_runs_go(&segment, range)?,
            Series::Ledger => self.let_entries_go(&segment, range)?,
        };
        self.state.archive.add(series, last, ends_at, &stored.blob)
    }

    /// These two return the time of the segment's last row.
    fn let_runs_go(&mut self, segment: &Segment, range: (i64, i64)) -> Result<Millis, SqlError> {
        let runs: Vec<Run> = segment.rows().iter().map(|(_, record)| decoded(record)).collect::<Result<_, _>>()?;
        for run in &runs {
            self.state.batches.keep_line_of(run, &self.state.runs)?;
        }
        self.state.runs.let_go(&runs, range)?;
        Ok(runs.last().map_or(self.now, |run| run.created_at))
    }

    fn let_entries_go(&mut self, segment: &Segment, range: (i64, i64)) -> Result<Millis, SqlError> {
        let last: Option<LedgerEntry> = segment.rows().last().map(|(_, record)| decoded(record)).transpose()?;
        self.state.ledger.let_go(range)?;
        Ok(last.map_or(self.now, |entry| entry.created_at))
    }
}
