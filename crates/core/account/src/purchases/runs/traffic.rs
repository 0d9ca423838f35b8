//! What this process has under way, and so which run may go next. A crash loses it, which is how lost steps are
//! recognized.
//!
//! Places, bytes and paces are shared by key, and then by batch.

use std::collections::{BTreeMap, BTreeSet};

use toolbooth_platform::fair::{Party, Rank, Shares, Turns};
use toolbooth_protocol::{Allotment, Ask, Ticket};
use toolbooth_run::Run;
use toolbooth_terms::Terms;
use toolbooth_wire::{ApiError, MINUTE_MS, Millis, closure::Closure};

use super::{
    active::{Active, ActiveRuns},
    disabled::DisabledCopy,
    excused_payments::ExcusedPayments,
    permits::{Demand, Permits},
    table::Runs,
};

/// Of large inputs, and results that go as files, that one account has on their way to providers.
const SENT_BYTES_MAX: usize = 12 * 1024 * 1024;
/// The longest rest that a `Retry-After` gets.
const PAUSE_MS_MAX: i64 = 15 * MINUTE_MS;

pub struct Traffic {
    places: Shares,
    bytes: Shares,
    turns: Turns,
    /// How many more requests the object can take just now.
    departures_left: usize,
    closure: Option<Closure>,
    flights: BTreeMap<i64, Flight>,
    /// When each paced lane may send next.
    lanes: BTreeMap<String, Millis>,
    /// By lane and person: until when its provider has asked to be left alone.
    rests: BTreeMap<String, Millis>,
    /// By provider.
    permits: BTreeMap<String, Permits>,
    /// Waiting runs that may no longer be allowed.
    doubted: BTreeSet<i64>,
    /// Waiting runs for which the bounds on losses have no room yet.
    parked: BTreeSet<i64>,
    /// Runs whose connection's token must be renewed first, each with that connection's number.
    awaiting_token: BTreeMap<i64, i64>,
    disabled: DisabledCopy,
    excused_payments: ExcusedPayments,
}

/// A step that is being carried out.
#[derive(Clone, Copy)]
pub struct Flight {
    pub ticket: Ticket,
    /// When to stop waiting for a report.
    pub give_up_at: Millis,
    pub party: Party,
    pub bytes: usize,
}

/// A request that is to go to a provider: the next of a run, or the first of a batch's next call.
#[derive(Clone, Copy)]
pub struct Outbound<'a> {
    pub terms: &'a Terms,
    pub party: Party,
    pub has_own_key: bool,
    /// If it goes with a connection of their own, whose limits are not their colleagues'.
    pub person_id: Option<&'a str>,
    pub is_first: bool,
}

impl<'a> Outbound<'a> {
    pub fn party_of(key_id: &str, batch: Option<i64>) -> Party {
        batch.into_iter().fold(Party::of(key_id), Party::member)
    }

    pub fn of(run: &'a Run, terms: &'a Terms) -> Self {
        let party = Self::party_of(&run.caller.key_id, run.batch);
        let is_personal = run.connection.as_ref().is_some_and(|own| !own.used.shared);
        let person_id = run.caller.person_id.as_deref().filter(|_| is_personal);
        Self { terms, party, has_own_key: run.hold.own_key, person_id, is_first: run.started_at.is_none() }
    }

    /// Equal for the requests that a provider's `Retry-After` holds up together.
    fn resting_lane(self) -> String {
        format!("{} {}", self.terms.lane, self.person_id.unwrap_or_default())
    }

    fn shares_pace(self) -> bool {
        // Such a tool takes no key of the operator's, and may be calling a host that is the account's own.
        let may_have_own_host = self.terms.connector.auth.is_none() && !self.terms.connector.variables.is_empty();
        self.terms.shared_pace.is_set() && !self.has_own_key && !may_have_own_host
    }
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

impl Traffic {
    pub fn new(send_slots: usize) -> Self {
        Self {
            places: Shares::leaving_one(send_slots),
            bytes: Shares::new(SENT_BYTES_MAX),
            turns: Turns::default(),
            departures_left: usize::MAX,
            closure: None,
            flights: BTreeMap::new(),
            lanes: BTreeMap::new(),
            rests: BTreeMap::new(),
            permits: BTreeMap::new(),
            doubted: BTreeSet::new(),
            parked: BTreeSet::new(),
            awaiting_token: BTreeMap::new(),
            excused_payments: ExcusedPayments::default(),
            disabled: DisabledCopy::default(),
        }
    }

    /// Something that allows runs has changed, so each that waits is checked again.
    pub fn doubt_waiting_runs(&mut self, runs: &Runs) {
        self.doubted = runs.in_memory().ready().map(|active| active.run.seq).collect();
        self.parked.clear();
        self.awaiting_token.clear();
    }

    pub fn await_token(&mut self, run: i64, connection: i64) {
        self.awaiting_token.insert(run, connection);
    }

    pub fn stop_awaiting_token(&mut self, run: i64) {
        self.awaiting_token.remove(&run);
    }

    /// The numbers of the connections that runs wait for, perhaps several times each.
    pub fn awaited_connections(&self) -> impl Iterator<Item = i64> {
        self.awaiting_token.values().copied()
    }

    /// Returns the runs that waited for the connection.
    pub fn end_wait_for(&mut self, connection: i64) -> Vec<i64> {
        self.awaiting_token.extract_if(.., |_, awaited| *awaited == connection).map(|(run, _)| run).collect()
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

    pub fn set_closure(&mut self, closure: Option<Closure>) {
        self.closure = closure;
    }

    pub fn is_closed(&self) -> bool {
        self.closure.is_some()
    }

    pub fn check_takes_purchases(&self) -> Result<(), ApiError> {
        self.closure.and_then(Closure::refusal).map_or(Ok(()), Err)
    }

    pub fn has_flights(&self) -> bool {
        !self.flights.is_empty()
    }

    pub fn flight_of(&self, run: i64) -> Option<&Flight> {
        self.flights.get(&run)
    }

    pub fn add_flight(&mut self, flight: Flight) {
        self.end_flight(flight.ticket.run);
        self.places.take(flight.party, 1);
        self.bytes.take(flight.party, flight.bytes);
        self.flights.insert(flight.ticket.run, flight);
    }

    /// Returns whether that attempt was the one under way.
    pub fn end_flight_of(&mut self, ticket: Ticket) -> bool {
        let is_current = self.flight_of(ticket.run).is_some_and(|flight| flight.ticket == ticket);
        if is_current {
            self.end_flight(ticket.run);
        }
        is_current
    }

    pub fn end_flight(&mut self, run: i64) {
        if let Some(flight) = self.flights.remove(&run) {
            self.places.give_back(flight.party, 1);
            self.bytes.give_back(flight.party, flight.bytes);
        }
    }

    pub fn rank(&self, party: Party) -> Rank {
        self.turns.rank(party)
    }

    /// A request is leaving, so its party has had a turn, and the lane's next must wait its gap.
    pub fn depart(&mut self, request: Outbound<'_>, now: Millis) {
        let terms = request.terms;
        if request.shares_pace()
            && let Some(permits) = self.permits.get_mut(&terms.provider)
        {
            permits.take(request.is_first, now);
        }
        self.turns.note(request.party);
        self.departures_left = self.departures_left.saturating_sub(1);
        let gap_ms = terms.pace.gap_ms();
        if gap_ms > 0 {
            self.lanes.insert(terms.lane.clone(), now.plus(gap_ms));
        }
    }

    /// The provider has asked for a rest. It holds up batches and what is paced, and an account's own key nobody else.
    pub fn pause(&mut self, request: Outbound<'_>, rest_ms: u32, now: Millis) {
        let terms = request.terms;
        let until = now.plus(i64::from(rest_ms).min(PAUSE_MS_MAX));
        self.rests.retain(|_, end| *end > now);
        let end = self.rests.entry(request.resting_lane()).or_default();
        *end = until.max(*end);
        if request.shares_pace() {
            self.permits.entry(terms.provider.clone()).or_default().pause(terms.shared_pace, until);
        }
    }

    /// Until when its provider is known to be resting, be it after this account's call or another's.
    pub fn rest_end(&self, request: Outbound<'_>) -> Millis {
        let shared = self.permits.get(&request.terms.provider).filter(|_| request.shares_pace());
        self.own_rest_end(request).max(shared.map(Permits::pause_until)).unwrap_or_default()
    }

    fn own_rest_end(&self, request: Outbound<'_>) -> Option<Millis> {
        if self.rests.is_empty() { None } else { self.rests.get(&request.resting_lane()).copied() }
    }

    /// When it could go, but for a shared pace. `None` until some other run frees a place.
    pub fn own_opening(&self, request: Outbound<'_>, runs: &ActiveRuns) -> Option<Millis> {
        let has_place = self.departures_left > 0 && self.places.room_for(request.party) > 0;
        let is_lane_full = request.is_first && runs.is_lane_full(request.terms);
        let rest_end = self.own_rest_end(request).filter(|_| request.terms.pace.is_set());
        (has_place && !is_lane_full)
            .then(|| self.lanes.get(&request.terms.lane).copied().max(rest_end).unwrap_or_default())
    }

    /// When it can go, if it could at `own_opening` but for a shared pace. `None` until it has a permit.
    pub fn permitted(&self, request: Outbound<'_>, own_opening: Millis, now: Millis) -> Option<Millis> {
        if !request.shares_pace() {
            return Some(own_opening);
        }
        let permit_at = self.permits.get(&request.terms.provider)?.opening(request.is_first, own_opening.max(now))?;
        Some(own_opening.max(permit_at))
    }

    /// Whether a new run can be sent at once, without passing one that waits in its lane. A batch's is made only when
    /// its turn has come.
    pub fn may_send_at_once(&self, run: &Run, terms: &Terms, runs: &ActiveRuns, now: Millis) -> bool {
        let request = Outbound::of(run, terms);
        let is_in_turn =
            run.batch.is_some() || !(request.shares_pace() || runs.ready().any(|other| other.terms.lane == terms.lane));
        let opening = self.own_opening(request, runs).and_then(|at| self.permitted(request, at, now));
        is_in_turn && self.can_carry(run, request.party) && opening.is_some_and(|at| at <= now)
    }

    fn can_carry(&self, run: &Run, party: Party) -> bool {
        run.bytes_to_send() <= self.bytes.room_for(party)
    }

    pub fn due(&self, Active { run, terms }: &Active, runs: &ActiveRuns, now: Millis) -> Option<(Millis, Due)> {
        let progress = run.progress.as_ref()?;
        if self.doubted.contains(&run.seq) {
            return Some((now, Due::Recheck));
        }
        if progress.begun {
            return Some(match self.flight_of(run.seq) {
                Some(flight) => (flight.give_up_at, Due::Unreported),
                None => (now, Due::Lost),
            });
        }
        let request = Outbound::of(run, terms);
        let begin_at = self.own_opening_of(run, request, runs).and_then(|at| self.permitted(request, at, now));
        if !run.status.is_open() {
            return Some((begin_at?, Due::Begin));
        }
        let deadline = run.deadline(terms);
        match begin_at {
            Some(at) if at.max(now) < deadline => Some((at, Due::Begin)),
            _ => Some((deadline, Due::Overdue)),
        }
    }

    fn own_opening_of(&self, run: &Run, request: Outbound<'_>, runs: &ActiveRuns) -> Option<Millis> {
        let progress = run.progress.as_ref().filter(|progress| !progress.begun)?;
        let is_held_back = self.parked.contains(&run.seq) || self.awaiting_token.contains_key(&run.seq);
        if is_held_back || !self.can_carry(run, request.party) {
            return None;
        }
        Some(self.own_opening(request, runs)?.max(progress.due_at))
    }

    /// By provider, with each that the account has had permits at. `of_batches` are their next calls, each with when
    /// it could go.
    fn demands(&self, runs: &ActiveRuns, of_batches: &[(Outbound<'_>, Millis)]) -> BTreeMap<String, Demand> {
        let mut demands: BTreeMap<String, Demand> =
            self.permits.keys().map(|provider| (provider.clone(), Demand::default())).collect();
        let of_runs = runs.with_shared_pace().map(|Active { run, terms }| {
            let request = Outbound::of(run, terms);
            (request, self.own_opening_of(run, request, runs), !request.is_first && run.status.is_open())
        });
        let all = of_runs.chain(of_batches.iter().map(|(request, at)| (*request, Some(*at), false)));
        for (request, opening, is_under_way) in all.filter(|(request, ..)| request.shares_pace()) {
            let demand = demands.entry(request.terms.provider.clone()).or_default();
            demand.pace = request.terms.shared_pace;
            demand.is_one_at_a_time |= request.terms.pace.is_set();
            demand.under_way = demand.under_way.saturating_add(is_under_way.into());
            demand.waiting.extend(opening.map(|at| (at, request.is_first)));
        }
        demands
    }

    /// When some provider's pacer must next be asked.
    pub fn ask_due_at(&self, runs: &ActiveRuns, of_batches: &[(Outbound<'_>, Millis)], now: Millis) -> Option<Millis> {
        let none_yet = Permits::default();
        let due_at = |(provider, demand): (String, Demand)| {
            self.permits.get(&provider).unwrap_or(&none_yet).due_at(&demand, now)
        };
        self.demands(runs, of_batches).into_iter().filter_map(due_at).min()
    }

    pub fn asks_due(
        &mut self,
        account_id: &str,
        runs: &ActiveRuns,
        of_batches: &[(Outbound<'_>, Millis)],
        now: Millis,
    ) -> Vec<Ask> {
        let mut asks = Vec::new();
        for (provider, demand) in self.demands(runs, of_batches) {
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
