//! The runs that have work left. What every call asks about them is kept up to date, so that no call looks at them all.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use toolbooth_run::Run;
use toolbooth_terms::Terms;
use toolbooth_wire::{RunStatus, Usd};

/// A run with work left, and its terms.
#[derive(Clone)]
pub struct Active {
    pub run: Run,
    pub terms: Rc<Terms>,
}

impl Active {
    fn takes_place_in_lane(&self) -> bool {
        self.terms.pace.concurrency.is_some() && self.run.started_at.is_some() && self.run.status.is_open()
    }
}

#[derive(Default)]
pub struct ActiveRuns {
    by_seq: BTreeMap<i64, Active>,
    open: usize,
    held: Usd,
    /// Those that have not been sent.
    ready: BTreeSet<i64>,
    /// The runs under way in each lane that limits them.
    by_lane: BTreeMap<String, BTreeSet<i64>>,
    with_shared_pace: BTreeSet<i64>,
    /// Since the agenda last asked.
    changed: Vec<i64>,
}

impl ActiveRuns {
    pub fn put(&mut self, active: Active) {
        let Active { run, terms } = &active;
        self.remove(run.seq);
        if run.status.is_open() {
            self.open = self.open.saturating_add(1);
            self.held = self.held.saturating_add(run.hold.reserved());
        }
        self.ready.extend((run.status == RunStatus::Ready).then_some(run.seq));
        self.with_shared_pace.extend(terms.shared_pace.is_set().then_some(run.seq));
        if active.takes_place_in_lane() {
            self.by_lane.entry(terms.lane.clone()).or_default().insert(run.seq);
        }
        self.changed.push(run.seq);
        self.by_seq.insert(run.seq, active);
    }

    pub fn remove(&mut self, seq: i64) -> Option<Active> {
        let active = self.by_seq.remove(&seq)?;
        if active.run.status.is_open() {
            self.open = self.open.saturating_sub(1);
            self.held = self.held.saturating_sub(active.run.hold.reserved());
        }
        self.ready.remove(&seq);
        self.with_shared_pace.remove(&seq);
        if let Some(lane) = self.by_lane.get_mut(&active.terms.lane) {
            lane.remove(&seq);
        }
        self.changed.push(seq);
        Some(active)
    }

    pub fn note_changed(&mut self, seq: i64) {
        self.changed.push(seq);
    }

    pub fn first_changed(&self) -> Option<i64> {
        self.changed.iter().min().copied()
    }

    pub fn take_changed(&mut self) -> Vec<i64> {
        std::mem::take(&mut self.changed)
    }

    pub fn get(&self, seq: i64) -> Option<&Active> {
        self.by_seq.get(&seq)
    }

    /// The oldest first.
    pub fn all(&self) -> impl Iterator<Item = &Active> + Clone {
        self.by_seq.values()
    }

    pub fn ready(&self) -> impl Iterator<Item = &Active> {
        self.ready.iter().filter_map(|seq| self.get(*seq))
    }

    pub fn with_shared_pace(&self) -> impl Iterator<Item = &Active> {
        self.with_shared_pace.iter().filter_map(|seq| self.get(*seq))
    }

    pub fn open_count(&self) -> usize {
        self.open
    }

    pub fn held(&self) -> Usd {
        self.held
    }

    pub fn is_lane_full(&self, terms: &Terms) -> bool {
        let under_way = || self.by_lane.get(&terms.lane).map_or(0, BTreeSet::len);
        terms.pace.concurrency.is_some_and(|most| under_way() >= most.get() as usize)
    }
}
