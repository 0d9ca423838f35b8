//! What this process has under way, and so which run may go next. A crash loses it, which is how lost steps are
//! recognized.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use toolbooth_protocol::{Allotment, Ask, Ticket};
use toolbooth_run::Run;
use toolbooth_terms::Terms;
use toolbooth_wire::{MINUTE_MS, Millis, RunStatus};

use super::{
    disabled::DisabledCopy,
    excused_payments::ExcusedPayments,
    permits::{Demand, Permits},
    table::{Active, Runs},
};

/// Of large inputs that one account has on their way to providers.
const SENT_BYTES_MAX: usize = 12 * 1024 * 1024;
/// The longest rest that a `Retry-After` gets.
const PAUSE_MS_MAX: i64 = 15 * MINUTE_MS;

pub struct Traffic {
    send_slots: usize,
    /// How many more requests the object can take just now.
    departures_left: usize,
    flights: BTreeMap<i64, Flight>,
    /// When each paced lane may send next.
    lanes: HashMap<String, Millis>,
    /// By provider.
    permits: BTreeMap<String, Permits>,
    /// Waiting runs that may no longer be allowed.
    doubted: BTreeSet<i64>,
    /// Waiting runs for which the bounds on losses have no room yet.
    parked: BTreeSet<i64>,
    disabled: DisabledCopy,
    excused_payments: ExcusedPayments,
}

/// A step that is being carried out.
#[derive(Clone, Copy)]
pub struct Flight {
    pub run: i64,
    pub attempt: u32,
    /// When to stop waiting for a report.
    pub give_up_at: Millis,
    pub bytes: usize,
}

/// What a run needs next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Due {
    Lost,
    Unreported,
    Overdue,
    Recheck,
    Begin,
}

/// The runs under way in each lane that limits them.
pub struct LaneLoads<'a>(HashMap<&'a str, u32>);

impl<'a> LaneLoads<'a> {
    pub fn of(runs: &'a Runs) -> Self {
        let mut loads = HashMap::new();
        for Active { run, terms } in runs.all_active() {
            let is_under_way = run.started_at.is_some() && run.status.is_open();
            if is_under_way && terms.pace.concurrency.is_some() {
                let load: &mut u32 = loads.entry(terms.lane.as_str()).or_default();
                *load = load.saturating_add(1);
            }
        }
        Self(loads)
    }

    fn is_full(&self, terms: &Terms) -> bool {
        let load = self.0.get(terms.lane.as_str()).copied().unwrap_or(0);
        terms.pace.concurrency.is_some_and(|most| load >= most.get())
    }
}

fn shares_pace(run: &Run, terms: &Terms) -> bool {
    // Such a tool takes no key of the operator's, and may be calling a host that is the account's own.
    let may_have_own_host = terms.connector.auth.is_none() && !terms.connector.variables.is_empty();
    terms.shared_pace.is_set() && !run.hold.own_key && !may_have_own_host
}

impl Traffic {
    pub fn new(send_slots: usize) -> Self {
        Self {
            send_slots,
            departures_left: usize::MAX,
            flights: BTreeMap::new(),
            lanes: HashMap::new(),
            permits: BTreeMap::new(),
            doubted: BTreeSet::new(),
            parked: BTreeSet::new(),
            excused_payments: ExcusedPayments::default(),
            disabled: DisabledCopy::default(),
        }
    }

    /// Something that allows runs has changed, so each that waits is checked again.
    pub fn doubt_waiting_runs(&mut self, runs: &Runs) {
        let waiting = runs.open().filter(|run| run.status == RunStatus::Ready);
        self.doubted = waiting.map(|run| run.seq).collect();
        self.parked.clear();
    }

    pub fn excused_payments(&self) -> &ExcusedPayments {
        &self.excused_payments
    }

    pub fn excused_payments_mut(&mut self) -> &mut ExcusedPayments {
        &mut self.excused_payments
    }

    pub fn park(&mut self, run: i64) {
        self.parked.insert(run);
    }

    /// Of the runs that the same bounds hold back, only the oldest tries again. If it goes, it wakes the next.
    pub fn wake_parked(&mut self, runs: &Runs) {
        let mut woken = BTreeSet::new();
        self.parked.retain(|seq| {
            let Some(Active { run, terms }) = runs.active(*seq) else { return false };
            !woken.insert((&run.caller.key_id, &run.app_id, terms.connector.x402.is_some()))
        });
    }

    pub fn end_doubt(&mut self, run: i64) {
        self.doubted.remove(&run);
    }

    pub fn disabled(&self) -> &DisabledCopy {
        &self.disabled
    }

    pub fn learn_disabled(&mut self, ids: Option<BTreeSet<String>>, runs: &Runs, now: Millis) {
        if self.disabled.update(ids, now) {
            self.doubt_waiting_runs(runs);
        }
    }

    pub fn limit_departures(&mut self, most: usize) {
        self.departures_left = most;
    }

    fn can_carry(&self, bytes: usize) -> bool {
        bytes == 0
            || self.flights.values().map(|flight| flight.bytes).fold(bytes, usize::saturating_add) <= SENT_BYTES_MAX
    }

    pub fn has_flights(&self) -> bool {
        !self.flights.is_empty()
    }

    pub fn add_flight(&mut self, flight: Flight) {
        self.flights.insert(flight.run, flight);
    }

    /// Returns whether that attempt was the one under way.
    pub fn end_flight_of(&mut self, ticket: Ticket) -> bool {
        let is_current = self.flights.get(&ticket.run).is_some_and(|flight| flight.attempt == ticket.attempt);
        if is_current {
            self.end_flight(ticket.run);
        }
        is_current
    }

    pub fn end_flight(&mut self, run: i64) {
        self.flights.remove(&run);
    }

    /// A request is leaving, so the lane's next must wait its gap.
    pub fn depart(&mut self, run: &Run, terms: &Terms, is_first: bool, now: Millis) {
        if shares_pace(run, terms)
            && let Some(permits) = self.permits.get_mut(&terms.provider)
        {
            permits.take(is_first, now);
        }
        self.departures_left = self.departures_left.saturating_sub(1);
        let gap_ms = terms.pace.gap_ms();
        if gap_ms > 0 {
            self.lanes.insert(terms.lane.clone(), now.plus(gap_ms));
        }
    }

    /// The provider has asked for a rest. It holds up only what is paced, and an account's own key nobody else.
    pub fn pause(&mut self, run: &Run, terms: &Terms, rest_ms: u32, now: Millis) {
        let until = now.plus(i64::from(rest_ms).min(PAUSE_MS_MAX));
        if terms.pace.is_set() {
            let next = self.lanes.entry(terms.lane.clone()).or_default();
            *next = until.max(*next);
        }
        if shares_pace(run, terms) {
            self.permits.entry(terms.provider.clone()).or_default().pause(terms.shared_pace, until);
        }
    }

    /// When the lane's next request may go. `None` until some other run frees a place.
    fn opening(&self, terms: &Terms, is_first: bool, loads: &LaneLoads<'_>) -> Option<Millis> {
        if self.flights.len() >= self.send_slots || self.departures_left == 0 {
            return None;
        }
        if is_first && loads.is_full(terms) {
            return None;
        }
        Some(self.lanes.get(&terms.lane).copied().unwrap_or_default())
    }

    /// When a new run could be sent. `None` until some other run frees a place.
    pub fn opening_for_new(&self, terms: &Terms, loads: &LaneLoads<'_>) -> Option<Millis> {
        self.opening(terms, true, loads)
    }

    /// Whether a new run can be sent at once, without passing one that waits in its lane.
    pub fn may_send_at_once(&self, run: &Run, terms: &Terms, runs: &Runs, now: Millis) -> bool {
        if shares_pace(run, terms) {
            return false;
        }
        let is_open = self.opening(terms, true, &LaneLoads::of(runs)).is_some_and(|at| at <= now);
        let waits_in_lane = |other: &Active| other.terms.lane == terms.lane && other.run.status == RunStatus::Ready;
        is_open && !runs.all_active().any(waits_in_lane)
    }

    pub fn due(&self, active: &Active, loads: &LaneLoads<'_>, now: Millis) -> Option<(Millis, Due)> {
        let Active { run, terms } = active;
        let progress = run.progress.as_ref()?;
        if self.doubted.contains(&run.seq) {
            return Some((now, Due::Recheck));
        }
        if progress.begun {
            return Some(match self.flights.get(&run.seq) {
                Some(flight) => (flight.give_up_at, Due::Unreported),
                None => (now, Due::Lost),
            });
        }
        let mut begin_at = self.own_opening(active, loads);
        if shares_pace(run, terms) {
            let permit = |at: Millis| self.permits.get(&terms.provider)?.opening(run.started_at.is_none(), at.max(now));
            begin_at = begin_at.and_then(|at| Some(at.max(permit(at)?)));
        }
        if !run.status.is_open() {
            return Some((begin_at?, Due::Begin));
        }
        let deadline = run.deadline(terms);
        match begin_at {
            Some(at) if at.max(now) < deadline => Some((at, Due::Begin)),
            _ => Some((deadline, Due::Overdue)),
        }
    }

    /// When the run's next request could go, but for a shared pace.
    fn own_opening(&self, Active { run, terms }: &Active, loads: &LaneLoads<'_>) -> Option<Millis> {
        let progress = run.progress.as_ref().filter(|progress| !progress.begun)?;
        if !self.can_carry(run.bytes_to_send()) || self.parked.contains(&run.seq) {
            return None;
        }
        Some(self.opening(terms, run.started_at.is_none(), loads)?.max(progress.due_at))
    }

    /// By provider, with each that the account has had permits at.
    fn demands(&self, runs: &Runs, loads: &LaneLoads<'_>) -> BTreeMap<String, Demand> {
        let mut demands: BTreeMap<String, Demand> =
            self.permits.keys().map(|provider| (provider.clone(), Demand::default())).collect();
        for active @ Active { run, terms } in runs.all_active().filter(|active| shares_pace(&active.run, &active.terms))
        {
            let demand = demands.entry(terms.provider.clone()).or_default();
            demand.pace = terms.shared_pace;
            demand.is_one_at_a_time |= terms.pace.is_set();
            demand.under_way =
                demand.under_way.saturating_add(u32::from(run.started_at.is_some() && run.status.is_open()));
            demand.waiting.extend(self.own_opening(active, loads).map(|at| (at, run.started_at.is_none())));
        }
        demands
    }

    /// When some provider's pacer must next be asked.
    pub fn ask_due_at(&self, runs: &Runs, loads: &LaneLoads<'_>, now: Millis) -> Option<Millis> {
        let none_yet = Permits::default();
        let due_at = |(provider, demand): (String, Demand)| {
            self.permits.get(&provider).unwrap_or(&none_yet).due_at(&demand, now)
        };
        self.demands(runs, loads).into_iter().filter_map(due_at).min()
    }

    pub fn asks_due(&mut self, account_id: &str, runs: &Runs, now: Millis) -> Vec<Ask> {
        let mut asks = Vec::new();
        for (provider, demand) in self.demands(runs, &LaneLoads::of(runs)) {
            let permits = self.permits.entry(provider.clone()).or_default();
            if permits.due_at(&demand, now).is_some_and(|at| at <= now) {
                asks.push(permits.ask(account_id, &provider, &demand, now));
            }
        }
        asks
    }

    pub fn pacer_answered(&mut self, ask: &Ask, allotment: Option<Allotment>, now: Millis) {
        self.permits.entry(ask.provider.clone()).or_default().answered(ask, allotment, now);
    }
}
