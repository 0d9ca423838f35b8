//! The account's permits at one provider's shared pace, and when it must next speak to that provider's pacer.

use toolbooth_protocol::{ASK_AGAIN_MS_MAX, Allotment, Ask, Permit};
use toolbooth_terms::connector::Pace;
use toolbooth_wire::{Millis, SECOND_MS};

/// A permit that is not used by then is dropped, so that late ones do not leave in a bunch.
const LAPSE_MS: i64 = 2 * SECOND_MS;
/// A question that has not been answered by then is asked again.
const ASKING_MS: i64 = 20 * SECOND_MS;

/// What the account's runs want of one provider.
#[derive(Default)]
pub struct Demand {
    pub pace: Pace,
    pub under_way: u32,
    /// When each waiting request could go, and whether it is its run's first.
    pub waiting: Vec<(Millis, bool)>,
    /// The account's own pace lets only one go at a time, so more permits would be wasted.
    pub is_one_at_a_time: bool,
}

#[derive(Default)]
pub struct Permits {
    pace: Pace,
    /// Each with whether it may start a run.
    issued: Vec<(Millis, bool)>,
    ask_at: Millis,
    asking_until: Millis,
    /// What the pacer believes that the account has under way, and since when.
    told: (u32, Millis),
    pause_until: Millis,
    is_pause_untold: bool,
}

impl Permits {
    fn usable(&self, is_first: bool, now: Millis) -> Option<usize> {
        self.issued.iter().position(|(at, may_start)| now < at.plus(LAPSE_MS) && (*may_start || !is_first))
    }

    pub fn opening(&self, is_first: bool, now: Millis) -> Option<Millis> {
        Some(self.issued.get(self.usable(is_first, now)?)?.0)
    }

    pub fn take(&mut self, is_first: bool, now: Millis) {
        if let Some(index) = self.usable(is_first, now) {
            self.issued.remove(index);
        }
    }

    pub fn pause(&mut self, pace: Pace, until: Millis) {
        self.pace = pace;
        self.issued.clear();
        self.pause_until = self.pause_until.max(until);
        self.is_pause_untold = true;
    }

    pub fn pause_until(&self) -> Millis {
        self.pause_until
    }

    fn places_taken(&self, demand: &Demand, now: Millis) -> u32 {
        let unused = self.issued.iter().filter(|(at, may_start)| *may_start && now < at.plus(LAPSE_MS));
        demand.under_way.saturating_add(unused.count() as u32)
    }

    /// When it must next ask, if it must.
    pub fn due_at(&self, demand: &Demand, now: Millis) -> Option<Millis> {
        let unserved = demand.waiting.iter().filter(|(at, is_first)| self.usable(*is_first, now.max(*at)).is_none());
        let for_permits = unserved.map(|(at, _)| self.ask_at.max(*at)).min();
        let (told, told_at) = self.told;
        let has_places = self.pace.concurrency.or(demand.pace.concurrency).is_some();
        let for_places = match self.places_taken(demand, now) {
            _ if !has_places => None,
            taken if taken != told => Some(now),
            0 => None,
            _ => Some(told_at.plus(ASK_AGAIN_MS_MAX)),
        };
        let for_pause = self.is_pause_untold.then_some(now);
        [for_permits, for_places, for_pause].into_iter().flatten().min().map(|at| at.max(self.asking_until))
    }

    pub fn ask(&mut self, account_id: &str, provider: &str, demand: &Demand, now: Millis) -> Ask {
        if demand.pace.is_set() {
            self.pace = demand.pace;
        }
        self.issued.retain(|(at, _)| now < at.plus(LAPSE_MS));
        let most = if demand.is_one_at_a_time { 1 } else { usize::MAX };
        let lacking = |is_first: bool| {
            let waiting = demand.waiting.iter().filter(|(at, first)| *at <= now && *first == is_first).count();
            let issued = self.issued.iter().filter(|(_, may_start)| *may_start == is_first).count();
            waiting.min(most).saturating_sub(issued) as u32
        };
        let ask = Ask {
            account_id: account_id.to_owned(),
            provider: provider.to_owned(),
            pace: self.pace,
            starts: lacking(true),
            later: lacking(false),
            under_way: self.places_taken(demand, now),
            pause_ms: self.pause_until.since(now).try_into().unwrap_or(0),
        };
        self.asking_until = now.plus(ASKING_MS);
        self.is_pause_untold = false;
        ask
    }

    /// While the pacer cannot be reached, the account keeps the shared pace by itself.
    fn without_pacer(&self, ask: &Ask) -> Allotment {
        let has_place = self.pace.concurrency.is_none_or(|most| ask.under_way < most.get());
        let may_go = ask.pause_ms == 0 && (ask.later > 0 || (ask.starts > 0 && has_place));
        let permit = Permit { wait_ms: 0, may_start: ask.later == 0 };
        Allotment {
            permits: may_go.then_some(permit).into_iter().collect(),
            ask_again_ms: i64::from(self.pace.gap_ms()).max(100),
            rest_ms: 0,
        }
    }

    pub fn answered(&mut self, ask: &Ask, allotment: Option<Allotment>, now: Millis) {
        let Allotment { mut permits, ask_again_ms, rest_ms } = allotment.unwrap_or_else(|| self.without_pacer(ask));
        let started = permits.iter().filter(|permit| permit.may_start).count() as u32;
        self.told = (ask.under_way.saturating_add(started), now);
        if rest_ms > 0 {
            self.pause_until = self.pause_until.max(now.plus(rest_ms));
        }
        self.asking_until = now;
        self.ask_at = now.plus(ask_again_ms).max(self.pause_until);
        permits.retain(|permit| now.plus(permit.wait_ms) >= self.pause_until);
        self.issued.extend(permits.iter().map(|permit| (now.plus(permit.wait_ms), permit.may_start)));
    }
}
