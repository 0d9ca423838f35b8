//! The one queue of due work, which requests and alarms both go through.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use toolbooth_platform::fair::Rank;
use toolbooth_protocol::Stage;
use toolbooth_wire::{Millis, RunStatus};

use crate::{
    archive::Series,
    purchases::{
        Active, Due, Outbound, Runs, Traffic,
        batches::pace::{Pace, Task},
    },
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
    /// The next call of a batch's step.
    BatchCall(i64, usize),
    EndBatch(i64),
    Advance(Stage),
    /// A connection's token, by the connection's number.
    Renew(i64),
    Revoke,
    /// To one of the account's webhooks.
    Post,
    ReadDisabled,
    AskPacer,
    AskStripe,
    Ship,
    Delete,
    Sweep,
    SweepApprovals,
    SweepUploads,
    SweepBatches,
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
    /// The runs that need nothing but their provider's answer, each with when it is given up. Most are here.
    in_flight: BTreeMap<i64, Millis>,
    /// Every other active run.
    waiting: BTreeSet<i64>,
}

impl Agenda {
    pub fn put_off(&mut self, topic: Topic, until: Millis) {
        self.not_before.insert(topic, until);
    }

    /// For when the state is read again.
    pub fn forget_runs(&mut self) {
        self.in_flight.clear();
        self.waiting.clear();
    }

    pub fn flight_ended(&mut self, run: i64) {
        if self.in_flight.remove(&run).is_some() {
            self.waiting.insert(run);
        }
    }

    /// Takes in the runs that have changed.
    pub fn update(&mut self, runs: &mut Runs, traffic: &Traffic) {
        for seq in runs.take_changed() {
            self.in_flight.remove(&seq);
            self.waiting.remove(&seq);
            let Some(Active { run, .. }) = runs.active(seq) else { continue };
            let is_sent = run.status != RunStatus::Ready && run.progress.as_ref().is_some_and(|step| step.begun);
            match traffic.flight_of(seq).filter(|_| is_sent) {
                Some(flight) => drop(self.in_flight.insert(seq, flight.give_up_at)),
                None => drop(self.waiting.insert(seq)),
            }
        }
    }

    pub fn forget_past(&mut self, now: Millis) {
        self.not_before.retain(|_, until| *until > now);
    }

    /// What is to be done now: urgent work first, then that of whoever's turn it is, and then the oldest run.
    pub fn next_work(&self, state: &State, traffic: &Traffic, now: Millis) -> Option<Work> {
        let time = state.time(now);
        let mut first: Option<((bool, Rank), Work)> = None;
        self.visit(state, traffic, now, &mut |at, rank, work| {
            let place = (!work.is_urgent(), rank);
            if at <= time && first.is_none_or(|(other, _)| place < other) {
                first = Some((place, work));
            }
        });
        first.map(|(_, work)| work)
    }

    pub fn next_time(&self, state: &State, traffic: &Traffic, now: Millis) -> Option<Millis> {
        let mut first: Option<Millis> = None;
        self.visit(state, traffic, now, &mut |at, _, _| first = Some(first.map_or(at, |other| other.min(at))));
        first
    }

    /// Shows everything that may be the next thing to do, and when.
    fn visit(&self, state: &State, traffic: &Traffic, now: Millis, see: &mut dyn FnMut(Millis, Rank, Work)) {
        let mut add = |at: Millis, rank: Rank, work: Work| {
            see(self.not_before.get(&work.topic()).map_or(at, |not_before| at.max(*not_before)), rank, work);
        };
        let (runs, time) = (state.purchases.runs.in_memory(), state.time(now));
        let first_given_up = self.in_flight.iter().min_by_key(|(_, at)| **at).map(|(seq, _)| seq);
        for active in first_given_up.into_iter().chain(&self.waiting).filter_map(|seq| runs.get(*seq)) {
            let Active { run, terms } = active;
            match traffic.due(active, runs, time) {
                Some((at, Due::Begin)) if traffic.disabled().is_needed_by(run, at.max(time)) => {
                    add(at, Rank::default(), Work::ReadDisabled);
                }
                Some((at, Due::Begin)) => {
                    add(at, traffic.rank(Outbound::of(run, terms).party), Work::Run(run.seq, Due::Begin));
                }
                Some((at, due)) => add(at, Rank::default(), Work::Run(run.seq, due)),
                None => {}
            }
        }
        let pace = Pace::new(&state.purchases);
        for turn in pace.turns(traffic, time) {
            let work = match turn.task {
                Task::Send(_) if traffic.disabled().is_stale(turn.at.max(time)) => {
                    add(turn.at, Rank::default(), Work::ReadDisabled);
                    continue;
                }
                Task::Send(step) | Task::Pass(step) => Work::BatchCall(turn.batch, step),
                Task::Advance(step) => Work::Advance(Stage { batch: turn.batch, step }),
                Task::End => Work::EndBatch(turn.batch),
            };
            add(turn.at, traffic.rank(turn.party), work);
        }
        traffic.awaited_connections().for_each(|number| add(now, Rank::default(), Work::Renew(number)));

        let chores = [
            (traffic.ask_due_at(runs, &pace.wishes(traffic), time), Work::AskPacer),
            (state.money.top_ups.enquiry_at(), Work::AskStripe),
            (state.access.revocations.due_at(), Work::Revoke),
            (state.books.webhooks.due_at(), Work::Post),
            (state.books.outbox.shipment_due_at(now), Work::Ship),
            (state.purchases.trash.has_blobs().then_some(now), Work::Delete),
            (state.purchases.retention.sweep_at(), Work::Sweep),
            (state.access.approvals.sweep_at(), Work::SweepApprovals),
            (state.purchases.uploads.sweep_at(), Work::SweepUploads),
            (state.purchases.batches.expiry().sweep_at(), Work::SweepBatches),
            (state.books.exports.lapses_at(), Work::EndExport),
            (Series::ALL.into_iter().any(|series| state.has_segment_ready(series)).then_some(now), Work::Archive),
        ];
        for (at, work) in chores {
            at.into_iter().for_each(|at| add(at, Rank::LAST, work));
        }
    }
}
