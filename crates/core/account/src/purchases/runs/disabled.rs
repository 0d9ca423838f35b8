//! The account's copy of the operator's disabled tools. The edge checks a new call, so this is only for runs that wait.

use std::collections::BTreeSet;

use toolbooth_run::Run;
use toolbooth_terms::Terms;
use toolbooth_wire::{Millis, RunStatus, SECOND_MS};

const FRESH_MS: i64 = 500;
/// While the list cannot be read, runs go on with the last copy. Without one they wait.
const AFTER_FAILURE_MS: i64 = 10 * SECOND_MS;
/// A run that has waited only for its input to be stored is as good as new for this long.
const STORING_MS: i64 = 2 * SECOND_MS;

#[derive(Default)]
pub struct DisabledCopy {
    ids: Option<BTreeSet<String>>,
    usable_until: Millis,
}

impl DisabledCopy {
    /// `None` if it could not be read. Returns whether the list has changed.
    pub fn update(&mut self, ids: Option<BTreeSet<String>>, now: Millis) -> bool {
        let Some(ids) = ids else {
            if self.ids.is_some() {
                self.usable_until = now.plus(AFTER_FAILURE_MS);
            }
            return false;
        };
        let has_changed = self.ids.as_ref().map_or(!ids.is_empty(), |known| *known != ids);
        self.ids = Some(ids);
        self.usable_until = now.plus(FRESH_MS);
        has_changed
    }

    /// Whether the list must be read before the run's next step, which is at `time`.
    pub fn is_needed_by(&self, run: &Run, time: Millis) -> bool {
        run.status == RunStatus::Ready && self.is_stale(time) && !is_just_stored(run, time)
    }

    pub fn is_stale(&self, time: Millis) -> bool {
        time >= self.usable_until
    }

    /// An old copy may list a tool that has been enabled since.
    pub fn surely_has(&self, terms: &Terms, now: Millis) -> bool {
        now < self.usable_until && self.has(terms)
    }

    pub fn surely_lacks(&self, terms: &Terms, now: Millis) -> bool {
        now < self.usable_until && !self.has(terms)
    }

    fn has(&self, terms: &Terms) -> bool {
        self.ids.as_ref().is_some_and(|ids| ids.contains(&terms.tool_id) || ids.contains(&terms.provider))
    }
}

fn is_just_stored(run: &Run, time: Millis) -> bool {
    run.batch.is_none() && run.input_blob.is_some() && time.since(run.created_at) < STORING_MS
}
