//! The one queue of due work, which requests and alarms both go through.

use std::collections::HashMap;

use toolbooth_wire::Millis;

use crate::{
    purchases::{Due, LaneLoads, Traffic, batches::pace},
    state::State,
};

/// What can fail, and then be left alone for a while. That is a whole run, whatever is due for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Run(i64),
    Other(Work),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Work {
    Run(i64, Due),
    Batch(i64),
    ReadDisabled,
    AskPacer,
    AskStripe,
    Ship,
    Delete,
    Sweep,
    SweepApprovals,
    SweepUploads,
    EndExport,
    Archive,
}

impl Work {
    pub fn topic(self) -> Topic {
        if let Self::Run(seq, _) = self { Topic::Run(seq) } else { Topic::Other(self) }
    }

    /// Ending a run needs no network and frees its hold, so it goes first.
    fn is_urgent(self) -> bool {
        matches!(self, Self::Run(_, due) if due != Due::Begin)
    }
}

#[derive(Default)]
pub struct Agenda {
    not_before: HashMap<Topic, Millis>,
}

impl Agenda {
    pub fn put_off(&mut self, topic: Topic, until: Millis) {
        self.not_before.insert(topic, until);
    }

    pub fn forget_past(&mut self, now: Millis) {
        self.not_before.retain(|_, until| *until > now);
    }

    /// What is to be done now: urgent work first, and then the oldest run.
    pub fn next_work(&self, state: &State, traffic: &Traffic, now: Millis) -> Option<Work> {
        let time = state.time(now);
        let due = self.all(state, traffic, now).into_iter().filter(|(at, _)| *at <= time);
        due.map(|(_, work)| work).min_by_key(|work| !work.is_urgent())
    }

    pub fn next_time(&self, state: &State, traffic: &Traffic, now: Millis) -> Option<Millis> {
        self.all(state, traffic, now).into_iter().map(|(at, _)| at).min()
    }

    /// Everything that is to be done, and when.
    fn all(&self, state: &State, traffic: &Traffic, now: Millis) -> Vec<(Millis, Work)> {
        let mut all = Vec::new();
        let mut add = |at: Millis, work: Work| {
            let not_before = self.not_before.get(&work.topic()).copied().unwrap_or(at);
            all.push((at.max(not_before), work));
        };
        let loads = LaneLoads::of(&state.purchases.runs);
        for active in state.purchases.runs.all_active() {
            let time = state.time(now);
            match traffic.due(active, &loads, time) {
                Some((at, Due::Begin)) if traffic.disabled().is_needed_by(&active.run, at.max(time)) => {
                    add(at, Work::ReadDisabled);
                }
                Some((at, due)) => add(at, Work::Run(active.run.seq, due)),
                None => {}
            }
        }
        if let Some(at) = traffic.ask_due_at(&state.purchases.runs, &loads, state.time(now)) {
            add(at, Work::AskPacer);
        }
        for (at, seq) in pace::due(&state.purchases.batches, &state.purchases.runs, traffic, &loads) {
            add(at, Work::Batch(seq));
        }
        let chores = [
            (state.money.top_ups.enquiry_at(), Work::AskStripe),
            (state.books.outbox.shipment_due_at(now), Work::Ship),
            (state.purchases.trash.has_blobs().then_some(now), Work::Delete),
            (state.purchases.retention.sweep_at(), Work::Sweep),
            (state.access.approvals.sweep_at(), Work::SweepApprovals),
            (state.purchases.uploads.sweep_at(), Work::SweepUploads),
            (state.books.exports.lapses_at(), Work::EndExport),
            (state.series_to_archive().map(|_| now), Work::Archive),
        ];
        for (at, work) in chores {
            at.into_iter().for_each(|at| add(at, work));
        }
        all
    }
}
