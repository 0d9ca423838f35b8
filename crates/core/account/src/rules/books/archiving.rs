//! Moves old rows to the archive. They leave their table only once their segment is stored, and is still what they say.

use toolbooth_run::Run;
use toolbooth_sql::SqlError;
use toolbooth_wire::{Millis, ledger::LedgerEntry};

use crate::{
    archive::{Parcel, Segment, Series, segment::decoded},
    event::Effect,
    state::State,
};

pub fn pack(state: &State) -> Result<Option<Effect>, SqlError> {
    // Looking at a series may show that it has nothing to go after all.
    for series in Series::ALL.into_iter().filter(|series| state.has_segment_ready(*series)) {
        let first = state.books.archive.first_unarchived(series)?;
        let last =
            state.last_to_archive(series).min(first.saturating_add(state.settings.segment_rows()).saturating_sub(1));
        if last >= first {
            let (segment, range) = state.books.archive.gather(series, last)?;
            let (parcel, text) = segment.wrapped(state.access.profile.id(), series, range);
            return Ok(Some(Effect::StoreSegment { parcel, text }));
        }
    }
    Ok(None)
}

pub fn segment_stored(state: &mut State, stored: &Parcel) -> Result<(), SqlError> {
    if state.books.archive.has(stored)? {
        return Ok(());
    }
    let Parcel { series, range: (_, last), .. } = *stored;
    let (segment, range) = state.books.archive.gather(series, last)?;
    let (current, _) = segment.wrapped(state.access.profile.id(), series, range);
    // A run may have been refunded meanwhile.
    if current.range != stored.range || current.blob != stored.blob {
        return state.purchases.trash.add(&stored.blob);
    }
    let ends_at = match series {
        Series::Runs => let_runs_go(state, &segment, range)?,
        Series::Ledger => let_entries_go(state, &segment, range)?,
    };
    state.books.archive.add(series, last, ends_at, &stored.blob)
}

/// These two return the time of the segment's last row.
fn let_runs_go(state: &mut State, segment: &Segment, range: (i64, i64)) -> Result<Millis, SqlError> {
    let runs: Vec<Run> = segment.rows().iter().map(|(_, record)| decoded(record)).collect::<Result<_, _>>()?;
    for run in &runs {
        state.purchases.batches.keep_line_of(run, &state.purchases.runs)?;
    }
    state.purchases.runs.let_go(&runs, range)?;
    Ok(runs.last().map_or(state.now(), |run| run.created_at))
}

fn let_entries_go(state: &mut State, segment: &Segment, range: (i64, i64)) -> Result<Millis, SqlError> {
    let last: Option<LedgerEntry> = segment.rows().last().map(|(_, record)| decoded(record)).transpose()?;
    state.money.ledger.let_go(range)?;
    Ok(last.map_or(state.now(), |entry| entry.created_at))
}
