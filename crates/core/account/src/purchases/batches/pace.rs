//! When each open batch is next due.
//!
//! A call becomes a run only when that run could be sent. So it holds no money while it waits for its provider's pace,
//! and does not time out in line.

use std::collections::{HashMap, HashSet};

use toolbooth_run::Step;
use toolbooth_wire::{Millis, RunStatus, batch::BatchMode, limits::BATCH_OPEN_RUNS_MAX};

use super::table::{Batches, Head, Open};
use crate::purchases::{Active, LaneLoads, Runs, Traffic};

/// Of one batch's open runs.
#[derive(Clone, Copy, Default)]
struct Load {
    open: usize,
    has_unsent: bool,
}

struct Pace<'a> {
    traffic: &'a Traffic,
    lanes: &'a LaneLoads<'a>,
    loads: HashMap<i64, Load>,
    /// Those in which some batch's run is about to be sent.
    taken_lanes: HashSet<&'a str>,
    /// A large input is in memory until it is stored, so batches store theirs one at a time.
    is_storing_input: bool,
}

/// Each with its number.
pub fn due(batches: &Batches, runs: &Runs, traffic: &Traffic, lanes: &LaneLoads<'_>) -> Vec<(Millis, i64)> {
    if batches.all_open().len() == 0 {
        return Vec::new();
    }
    let mut pace = Pace { traffic, lanes, loads: HashMap::new(), taken_lanes: HashSet::new(), is_storing_input: false };
    for Active { run, terms } in runs.all_active().filter(|active| active.run.status.is_open()) {
        let Some(batch) = run.batch else { continue };
        let load = pace.loads.entry(batch).or_default();
        load.open = load.open.saturating_add(1);
        if run.status == RunStatus::Ready {
            load.has_unsent = true;
            pace.taken_lanes.insert(&terms.lane);
        }
        pace.is_storing_input |= run.step() == Some(Step::StoreInput);
    }
    batches.all_open().filter_map(|open| Some((pace.due_at(open)?, open.batch.seq))).collect()
}

impl Pace<'_> {
    fn due_at(&self, open: &Open) -> Option<Millis> {
        let load = self.loads.get(&open.batch.seq).copied().unwrap_or_default();
        let Some(head) = &open.head else {
            let is_over = load.open == 0;
            return is_over.then_some(open.batch.created_at);
        };
        let deadline = open.batch.deadline();
        match self.opening(open.batch.mode, head, load) {
            Some(at) => Some(at.max(open.rests_until).min(deadline)),
            None => Some(deadline),
        }
    }

    fn opening(&self, mode: BatchMode, head: &Head, load: Load) -> Option<Millis> {
        let at_once_max = match mode {
            BatchMode::All => BATCH_OPEN_RUNS_MAX,
            BatchMode::FirstSuccess => 1,
        };
        let is_busy = load.has_unsent || load.open >= at_once_max;
        let is_behind =
            self.taken_lanes.contains(head.terms.lane.as_str()) || (head.has_large_input && self.is_storing_input);
        if is_busy || is_behind {
            return None;
        }
        self.traffic.opening_for_new(&head.terms, self.lanes)
    }
}
