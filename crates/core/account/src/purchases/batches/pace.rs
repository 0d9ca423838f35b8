//! When each open batch is next due.
//!
//! A call becomes a run only when that run could be sent. So it holds no money while it waits for its provider's pace
//! or rest, and does not time out in line.

use std::collections::{BTreeMap, BTreeSet};

use toolbooth_platform::fair::Party;
use toolbooth_run::Step;
use toolbooth_wire::{Millis, RunStatus, SECOND_MS, batch::BatchMode, limits::BATCH_OPEN_RUNS_MAX};

use super::table::{Head, Open};
use crate::{
    access::Access,
    purchases::{Active, Outbound, Purchases, Traffic},
};

/// A waterfall waits this long for a provider that is resting, and otherwise goes on to its next tool.
const WATERFALL_WAIT_MS: i64 = 2 * SECOND_MS;

/// A batch's next work.
pub struct Turn {
    pub batch: i64,
    pub party: Party,
    pub at: Millis,
    /// Otherwise it only ends the batch, or passes over a call.
    pub sends: bool,
}

/// Of one batch's open runs.
#[derive(Clone, Copy, Default)]
struct Load {
    open: usize,
    has_unsent: bool,
}

/// The open batches at one moment.
pub struct Pace<'a> {
    purchases: &'a Purchases,
    access: &'a Access,
    loads: BTreeMap<i64, Load>,
    /// Those in which some batch's run is about to be sent.
    taken_lanes: BTreeSet<&'a str>,
    /// A large input is in memory until it is stored, so batches store theirs one at a time.
    is_storing_input: bool,
}

fn party_of(open: &Open) -> Party {
    Outbound::party_of(&open.batch.caller.key_id, Some(open.batch.seq))
}

fn next_request<'a>(open: &'a Open, access: &Access) -> Option<Outbound<'a>> {
    let terms = &open.head.as_ref()?.terms;
    Some(Outbound { terms, party: party_of(open), has_own_key: access.has_own_key(terms), is_first: true })
}

/// The end of the rest for which a waterfall passes over its next call. It waits for its last one.
pub fn rest_to_pass(open: &Open, access: &Access, traffic: &Traffic, now: Millis) -> Option<Millis> {
    let has_another =
        open.batch.mode == BatchMode::FirstSuccess && open.batch.next().saturating_add(1) < open.batch.size;
    let rest_end = traffic.rest_end(next_request(open, access).filter(|_| has_another)?);
    (rest_end.since(now) > WATERFALL_WAIT_MS).then_some(rest_end)
}

impl<'a> Pace<'a> {
    pub fn new(purchases: &'a Purchases, access: &'a Access) -> Self {
        let mut pace =
            Self { purchases, access, loads: BTreeMap::new(), taken_lanes: BTreeSet::new(), is_storing_input: false };
        if purchases.batches.all_open().len() > 0 {
            purchases
                .runs
                .all_active()
                .filter(|active| active.run.status.is_open())
                .for_each(|active| pace.count(active));
        }
        pace
    }

    fn count(&mut self, Active { run, terms }: &'a Active) {
        let Some(batch) = run.batch else { return };
        let load = self.loads.entry(batch).or_default();
        load.open = load.open.saturating_add(1);
        if run.status == RunStatus::Ready {
            load.has_unsent = true;
            self.taken_lanes.insert(&terms.lane);
        }
        self.is_storing_input |= run.step() == Some(Step::StoreInput);
    }

    pub fn turns(&self, traffic: &Traffic, now: Millis) -> impl Iterator<Item = Turn> {
        self.purchases.batches.all_open().filter_map(move |open| {
            let (at, sends) = self.due(open, traffic, now)?;
            Some(Turn { batch: open.batch.seq, party: party_of(open), at, sends })
        })
    }

    /// The next calls that need at most a permit, each with when it could go.
    pub fn wishes(&self, traffic: &Traffic) -> Vec<(Outbound<'a>, Millis)> {
        self.purchases.batches.all_open().filter_map(|open| self.wish(open, traffic)).collect()
    }

    fn due(&self, open: &'a Open, traffic: &Traffic, now: Millis) -> Option<(Millis, bool)> {
        let is_quiet = self.load_of(open).open == 0;
        if open.head.is_none() || (is_quiet && rest_to_pass(open, self.access, traffic, now).is_some()) {
            return is_quiet.then_some((open.batch.created_at, false));
        }
        let deadline = open.batch.deadline();
        let opening = self.wish(open, traffic).and_then(|(request, at)| traffic.permitted(request, at, now));
        Some(opening.filter(|at| now.max(*at) < deadline).map_or((deadline, false), |at| (at, true)))
    }

    fn load_of(&self, open: &Open) -> Load {
        self.loads.get(&open.batch.seq).copied().unwrap_or_default()
    }

    fn wish(&self, open: &'a Open, traffic: &Traffic) -> Option<(Outbound<'a>, Millis)> {
        if self.is_held_up(open, open.head.as_ref()?) {
            return None;
        }
        let request = next_request(open, self.access)?;
        let opening = traffic.own_opening(request, self.purchases.runs.in_memory())?;
        Some((request, opening.max(open.rests_until).max(traffic.rest_end(request))))
    }

    fn is_held_up(&self, open: &Open, head: &Head) -> bool {
        let at_once_max = match open.batch.mode {
            BatchMode::All => BATCH_OPEN_RUNS_MAX,
            BatchMode::FirstSuccess => 1,
        };
        let load = self.load_of(open);
        let is_busy = load.has_unsent || load.open >= at_once_max;
        let is_behind =
            self.taken_lanes.contains(head.terms.lane.as_str()) || (head.has_large_input && self.is_storing_input);
        is_busy || is_behind
    }
}
