//! Where a batch's calls are. A call's position says which step it is of, and which item.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use toolbooth_run::Run;
use toolbooth_wire::limits::JOB_CALLS_MAX;

/// Each step has this many positions to itself.
const STEP_POSITIONS: usize = 100_000;
const _: () = assert!(JOB_CALLS_MAX <= STEP_POSITIONS);

pub fn step_of(position: usize) -> usize {
    position / STEP_POSITIONS
}

pub fn positions_of(step: usize) -> Range<usize> {
    let first = step.saturating_mul(STEP_POSITIONS);
    first..first.saturating_add(STEP_POSITIONS)
}

/// The idempotency key of the run that a call becomes. [`position_of`] reads it.
pub fn call_key(batch_id: &str, position: usize) -> String {
    format!("{batch_id}:{position}")
}

/// For a run of a batch.
pub fn position_of(run: &Run) -> usize {
    run.idempotency_key.rsplit(':').next().and_then(|position| position.parse().ok()).unwrap_or_default()
}

/// Every item's first try, then every item's first fallback, and so on. In a job, a position may have no call.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Round {
    first: usize,
    items: usize,
    tries: usize,
    /// The calls before this one have been passed.
    next: usize,
}

impl Round {
    pub fn new(first: usize, items: usize, tries: usize) -> Self {
        Self { first, items, tries, next: first }
    }

    /// With every call before this position passed.
    pub fn passed_to(self, next: usize) -> Self {
        Self { next: self.next.max(next), ..self }
    }

    pub fn end(self) -> usize {
        self.first.saturating_add(self.items.saturating_mul(self.tries))
    }

    pub fn unpassed(self) -> Range<usize> {
        self.next..self.end()
    }

    /// Those that will be made unless the batch ends first.
    pub fn unpassed_first_tries(self) -> Range<usize> {
        self.next..self.first.saturating_add(self.items)
    }

    /// Whether the second is a fallback for the first.
    pub fn precedes(self, earlier: usize, later: usize) -> bool {
        earlier >= self.first && earlier < later && later.abs_diff(earlier).is_multiple_of(self.items)
    }

    pub fn fallbacks_of(self, position: usize) -> impl Iterator<Item = usize> {
        (position..self.end()).step_by(self.items.max(1)).skip(1)
    }
}
