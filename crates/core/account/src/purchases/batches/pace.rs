//! When each open batch is next due.
//!
//! A call becomes a run only when that run could be sent. So it holds no money while it waits for its provider's pace
//! or rest, and does not time out in line.

use std::collections::{BTreeMap, BTreeSet};

use toolbooth_platform::fair::Party;
use toolbooth_run::Step;
use toolbooth_wire::{Millis, RunStatus, SECOND_MS, limits::BATCH_OPEN_RUNS_MAX};

use super::{
    round::{position_of, step_of},
    table::{Head, Open},
};
use crate::purchases::{Active, Outbound, Purchases, Traffic};

/// A call that has a fallback waits this long for a provider that is resting, and otherwise gives way to that.
const FALLBACK_WAIT_MS: i64 = 2 * SECOND_MS;

/// A batch's next work.
pub struct Turn {
    pub batch: i64,
    pub party: Party,
    pub at: Millis,
    pub task: Task,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// The next call of this step.
    Send(usize),
    /// The same, for a call that is not sent.
    Pass(usize),
    /// Works out what follows for this stage of a job.
    Advance(usize),
    /// Ends the batch, or halts it at its deadline.
    End,
}

/// Of one batch's open runs.
#[derive(Default)]
struct Load {
    positions: Vec<usize>,
    has_unsent: bool,
}

/// The open batches at one moment.
pub struct Pace<'a> {
    purchases: &'a Purchases,
    loads: BTreeMap<i64, Load>,
    /// Those in which some batch's run is about to be sent.
    taken_lanes: BTreeSet<&'a str>,
    /// A large input is in memory until it is stored, so batches store theirs one at a time.
    is_storing_input: bool,
}

fn party_of(open: &Open) -> Party {
    Outbound::party_of(&open.batch.caller.key_id, Some(open.batch.seq))
}

fn request_of<'a>(open: &'a Open, head: &'a Head) -> Option<Outbound<'a>> {
    let terms = head.terms.as_ref()?;
    let pin = open.batch.connections.get(terms, head.connection.as_deref());
    let takes_token = terms.connector.connection().is_some();
    let is_personal = pin.map_or(takes_token, |pin| !pin.is_shared());
    Some(Outbound {
        terms,
        party: party_of(open),
        has_own_key: takes_token || (terms.connector.auth.is_some() && pin.is_some()),
        person_id: open.batch.caller.person_id.as_deref().filter(|_| is_personal),
        is_first: true,
    })
}

/// The end of the rest for which a call is passed over. An item's last call waits.
pub fn rest_to_pass(open: &Open, head: &Head, traffic: &Traffic, now: Millis) -> Option<Millis> {
    open.batch.round(step_of(head.position)).fallbacks_of(head.position).next()?;
    let rest_end = traffic.rest_end(request_of(open, head)?);
    (rest_end.since(now) > FALLBACK_WAIT_MS).then_some(rest_end)
}

impl<'a> Pace<'a> {
    pub fn new(purchases: &'a Purchases) -> Self {
        let mut pace =
            Self { purchases, loads: BTreeMap::new(), taken_lanes: BTreeSet::new(), is_storing_input: false };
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
        load.positions.push(position_of(run));
        if run.status == RunStatus::Ready {
            load.has_unsent = true;
            self.taken_lanes.insert(&terms.lane);
        }
        self.is_storing_input |= run.step() == Some(Step::StoreInput);
    }

    pub fn turns(&self, traffic: &Traffic, now: Millis) -> Vec<Turn> {
        let mut turns = Vec::new();
        for open in self.purchases.batches.all_open() {
            let batch = &open.batch;
            let mut add =
                |at: Millis, task: Task| turns.push(Turn { batch: batch.seq, party: party_of(open), at, task });
            if batch.is_through() {
                if self.positions(open).is_empty() {
                    add(batch.created_at, Task::End);
                }
                continue;
            }
            add(batch.deadline(), Task::End);
            if now >= batch.deadline() {
                continue;
            }
            // Steps share their batch's places, so the one with the fewest goes first.
            let mut heads: Vec<(&usize, &Head)> = open.heads.iter().collect();
            heads.sort_by_cached_key(|(step, _)| self.open_runs(open, **step));
            for (step, head) in heads.into_iter().filter(|(_, head)| !self.awaits_earlier_try(open, head)) {
                if head.terms.is_none() || rest_to_pass(open, head, traffic, now).is_some() {
                    add(head.rests_until, Task::Pass(*step));
                } else if let Some(at) =
                    self.wish(open, head, traffic).and_then(|(request, at)| traffic.permitted(request, at, now))
                {
                    add(at, Task::Send(*step));
                }
            }
            (0..=batch.steps().end)
                .filter(|stage| self.is_due(open, *stage))
                .for_each(|stage| add(batch.created_at, Task::Advance(stage)));
        }
        turns
    }

    /// Whether a job's stage is to be worked on: its round has ended, or it has had none.
    pub fn is_due(&self, open: &Open, stage: usize) -> bool {
        let awaits = open.batch.halt().is_none() && open.batch.job.as_ref().is_some_and(|job| job.awaits(stage));
        awaits && !open.heads.contains_key(&stage) && self.open_runs(open, stage) == 0
    }

    /// The next calls that need at most a permit, each with when it could go.
    pub fn wishes(&self, traffic: &Traffic) -> Vec<(Outbound<'a>, Millis)> {
        let heads =
            self.purchases.batches.all_open().flat_map(|open| open.heads.values().map(move |head| (open, head)));
        heads
            .filter(|(open, head)| !self.awaits_earlier_try(open, head))
            .filter_map(|(open, head)| self.wish(open, head, traffic))
            .collect()
    }

    /// Of its open runs.
    fn positions(&self, open: &Open) -> &[usize] {
        self.loads.get(&open.batch.seq).map_or(&[], |load| &load.positions)
    }

    fn open_runs(&self, open: &Open, step: usize) -> usize {
        self.positions(open).iter().filter(|position| step_of(**position) == step).count()
    }

    fn awaits_earlier_try(&self, open: &'a Open, head: &Head) -> bool {
        let step = step_of(head.position);
        let round = open.batch.round(step);
        let set_aside = open.batch.job.iter().filter_map(|job| job.steps().get(step)).flat_map(|step| step.set_aside());
        let mut unended = self.positions(open).iter().copied().chain(set_aside.map(|call| call.position));
        unended.any(|position| round.precedes(position, head.position))
    }

    fn wish(&self, open: &'a Open, head: &'a Head, traffic: &Traffic) -> Option<(Outbound<'a>, Millis)> {
        let request = request_of(open, head)?;
        let is_busy = self
            .loads
            .get(&open.batch.seq)
            .is_some_and(|load| load.has_unsent || load.positions.len() >= BATCH_OPEN_RUNS_MAX);
        let is_behind =
            self.taken_lanes.contains(request.terms.lane.as_str()) || (head.has_large_input && self.is_storing_input);
        if is_busy || is_behind {
            return None;
        }
        let opening = traffic.own_opening(request, self.purchases.runs.in_memory())?;
        Some((request, opening.max(head.rests_until).max(traffic.rest_end(request))))
    }
}
