//! Shares one provider's pace among all accounts. Accounts that must wait stand in one line, however many runs each has.
//!
//! It hands out only the next moments, so that an account which comes later, or a `Retry-After`, is not kept waiting
//! behind promises that were made long before.

use std::collections::{HashMap, VecDeque};

use toolbooth_protocol::{ASK_AGAIN_MS_MAX, Allotment, Ask, Permit};
use toolbooth_terms::connector::Pace;
use toolbooth_wire::{Millis, SECOND_MS};

const HORIZON_MS: i64 = 250;
const ASK_AGAIN_MS_MIN: i64 = 50;
/// An account that is this late loses its place in line.
const LATENESS_MS: i64 = 2 * SECOND_MS;
/// The runs of an account that has gone silent stop counting after this.
const LEASE_MS: i64 = 4 * ASK_AGAIN_MS_MAX;

#[derive(Default)]
pub struct Pacer {
    /// When the next request may go.
    next_at: Millis,
    line: VecDeque<Waiter>,
    /// By account: its runs under way, and until when that is believed.
    leases: HashMap<String, (u32, Millis)>,
}

struct Waiter {
    account_id: String,
    has_starts: bool,
    has_later: bool,
    until: Millis,
}

impl Pacer {
    pub fn resuming(next_at: Millis) -> Self {
        Self { next_at, ..Self::default() }
    }

    pub fn next_at(&self) -> Millis {
        self.next_at
    }

    pub fn answer(&mut self, ask: &Ask, now: Millis) -> Allotment {
        self.next_at = self.next_at.max(now.plus(ask.pause_ms));
        self.leases.insert(ask.account_id.clone(), (ask.under_way, now.plus(LEASE_MS)));
        self.leases.retain(|_, (runs, until)| *runs > 0 && now < *until);
        self.line.retain(|waiter| now < waiter.until);
        let known_place = self.line.iter().position(|waiter| waiter.account_id == ask.account_id);
        known_place.and_then(|place| self.line.remove(place));
        let place = known_place.unwrap_or(self.line.len());

        // Without a rest, no request is planned further ahead than this.
        let rest_ms = self.next_at.since(now.plus(HORIZON_MS).plus(ask.pace.gap_ms()));
        let permits = self.issue(ask, place, now);
        let started = permits.iter().filter(|permit| permit.may_start).count() as u32;
        if started > 0 {
            self.leases.insert(ask.account_id.clone(), (ask.under_way.saturating_add(started), now.plus(LEASE_MS)));
        }
        let place = if permits.is_empty() { place } else { self.line.len() };
        let ask_again_ms = self.time_to_permit(&ask.pace, place, now);
        let has_starts = ask.starts > started;
        let has_later = ask.later > (permits.len() as u32).saturating_sub(started);
        if !has_starts && !has_later {
            return Allotment { permits, ask_again_ms: 0, rest_ms };
        }
        let until = now.plus(ask_again_ms).plus(LATENESS_MS);
        self.line.insert(place, Waiter { account_id: ask.account_id.clone(), has_starts, has_later, until });
        Allotment { permits, ask_again_ms, rest_ms }
    }

    fn free_places(&self, pace: &Pace) -> u32 {
        let taken = self.leases.values().map(|(runs, _)| *runs).fold(0, u32::saturating_add);
        pace.concurrency.map_or(u32::MAX, |most| most.get().saturating_sub(taken))
    }

    fn free_permits(&self, pace: &Pace, now: Millis) -> u32 {
        let horizon = now.plus(HORIZON_MS);
        if self.next_at > horizon {
            return 0;
        }
        let span_ms = horizon.since(self.next_at) as u32;
        span_ms.checked_div(pace.gap_ms()).map_or(u32::MAX, |gaps| gaps.saturating_add(1))
    }

    /// What is left once each account ahead has one, up to an equal share.
    fn share(&self, free: u32, place: usize, wants: impl Fn(&Waiter) -> bool) -> u32 {
        let ahead = self.line.iter().take(place).filter(|waiter| wants(waiter)).count() as u32;
        let others = self.line.iter().filter(|waiter| wants(waiter)).count() as u32;
        let equal = free.checked_div(others.saturating_add(1)).unwrap_or(0).max(1);
        free.saturating_sub(ahead).min(equal)
    }

    fn issue(&mut self, ask: &Ask, place: usize, now: Millis) -> Vec<Permit> {
        let free_places = self.free_places(&ask.pace);
        // An account that can only wait for a place must not keep the runs that hold the places from ending.
        let can_go = |waiter: &Waiter| waiter.has_later || free_places > 0;
        let permits = self.share(self.free_permits(&ask.pace, now), place, can_go);
        let later = ask.later.min(permits);
        let places = self.share(free_places, place, |waiter| waiter.has_starts);
        let starts = ask.starts.min(places).min(permits.saturating_sub(later));
        let mut issued = Vec::new();
        for number in 0..later.saturating_add(starts) {
            issued.push(Permit { wait_ms: self.next_at.since(now), may_start: number >= later });
            self.next_at = self.next_at.plus(ask.pace.gap_ms());
        }
        issued
    }

    fn time_to_permit(&self, pace: &Pace, place: usize, now: Millis) -> i64 {
        let others_ms = i64::from(pace.gap_ms()).saturating_mul(place as i64);
        let wait_ms = self.next_at.plus(others_ms).minus(HORIZON_MS / 2).since(now);
        let least_ms = if self.free_places(pace) == 0 { HORIZON_MS } else { ASK_AGAIN_MS_MIN };
        wait_ms.clamp(least_ms, ASK_AGAIN_MS_MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accounts_get_equal_permits_and_together_keep_the_pace_and_nearly_fill_it() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let pace = Pace { per_second: random.choice([1, 5, 40]).unwrap().try_into().ok(), ..Pace::default() };
            let wishes: Vec<u32> = (0..random.usize(1..6)).map(|_| random.choice([20, 1_000]).unwrap()).collect();
            let mut asks_at = vec![0; wishes.len()];
            let mut served = vec![0; wishes.len()];
            let mut times = Vec::new();
            let mut pacer = Pacer::default();
            while let Some((index, now)) =
                asks_at.iter().copied().enumerate().filter(|(_, at)| *at < 60_000).min_by_key(|(_, at)| *at)
            {
                let account_id = index.to_string();
                let ask = Ask {
                    account_id,
                    provider: String::new(),
                    pace,
                    starts: wishes[index],
                    later: 0,
                    under_way: 0,
                    pause_ms: 0,
                };
                let allotment = pacer.answer(&ask, Millis(now));
                assert!(allotment.permits.iter().all(|permit| permit.wait_ms <= HORIZON_MS), "seed {seed}");
                times.extend(allotment.permits.iter().map(|permit| now + permit.wait_ms));
                served[index] += allotment.permits.len();
                asks_at[index] = now + allotment.ask_again_ms + random.i64(1..30);
            }
            let gap = i64::from(pace.gap_ms());
            assert!(times.windows(2).all(|pair| pair[1] - pair[0] >= gap), "seed {seed}");
            assert!(times.len() as i64 * gap > 54_000, "seed {seed}: {} permits", times.len());
            let (fewest, most) = (served.iter().min().unwrap(), served.iter().max().unwrap());
            assert!(most - fewest <= 1 + most / 5, "seed {seed}: {served:?}");
        }
    }

    #[test]
    fn a_freed_place_goes_to_who_waited_longest_and_a_poll_passes_those_who_wait_for_one() {
        let pace = Pace { concurrency: 1.try_into().ok(), per_second: 1.try_into().ok(), ..Pace::default() };
        let mut pacer = Pacer::default();
        let mut permits = |account: &str, [starts, later, under_way]: [u32; 3], now| {
            let ask = Ask {
                account_id: account.to_owned(),
                provider: String::new(),
                pace,
                starts,
                later,
                under_way,
                pause_ms: 0,
            };
            pacer.answer(&ask, Millis(now)).permits.len()
        };
        assert_eq!(permits("busy", [1, 0, 0], 0), 1);
        assert_eq!(permits("other", [1, 0, 0], 1_000), 0);
        assert_eq!(permits("busy", [0, 1, 1], 1_001), 1);
        assert_eq!(permits("busy", [9, 0, 0], 2_001), 0);
        assert_eq!(permits("other", [1, 0, 0], 2_002), 1);
        assert_eq!(permits("busy", [9, 0, 0], 2_002 + LEASE_MS - 1), 0);
        assert_eq!(permits("busy", [9, 0, 0], 2_002 + LEASE_MS), 1);
    }
}
