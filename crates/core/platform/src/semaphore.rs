//! Leases out parts of something, be it memory, buffers or connections, by the rules in [`crate::fair`].

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures::channel::oneshot;
use toolbooth_wire::Millis;

use crate::{
    env::Env,
    fair::{Party, Shares, Turns},
};

const POLL_MS: i64 = 15;
/// One who has not asked for this long has gone, and loses its place in line.
const PLACE_KEPT_MS: i64 = 500;

/// `SIZE` of something, of which leases hold parts.
pub struct Semaphore<const SIZE: usize>(Rc<RefCell<Pool>>);

#[derive(Clone, Copy)]
pub struct Claim {
    party: Party,
    amount: usize,
    group_max: usize,
    until: Millis,
}

impl Claim {
    /// The lease lapses at `until`, because the runtime can abandon a request without dropping what it holds.
    pub fn new(party: Party, amount: usize, until: Millis) -> Self {
        Self { party, amount, group_max: usize::MAX, until }
    }

    /// For a group that is to have less in all than would be fair.
    pub fn with_group_max(self, group_max: usize) -> Self {
        Self { group_max, ..self }
    }
}

/// Its part is free again when the last copy is dropped.
#[derive(Clone)]
pub struct Lease(Rc<Held>);

struct Held {
    number: u64,
    pool: Rc<RefCell<Pool>>,
}

impl Drop for Held {
    /// Dropping their channels wakes those who wait for a place, in order.
    fn drop(&mut self) {
        let mut pool = self.pool.borrow_mut();
        pool.end(self.number);
        pool.queue.clear();
    }
}

impl Lease {
    pub fn shrink_to(&self, amount: usize) {
        let Pool { parts, shares, .. } = &mut *self.0.pool.borrow_mut();
        if let Some(part) = parts.get_mut(&self.0.number) {
            shares.give_back(part.party, part.amount.saturating_sub(amount));
            part.amount = part.amount.min(amount);
        }
    }
}

struct Pool {
    shares: Shares,
    parts: BTreeMap<u64, Claim>,
    last_number: u64,
    /// Those who poll for a lease, each with when it last did.
    line: BTreeMap<Party, (Claim, Millis)>,
    turns: Turns,
    /// Those who wait for a place, the first first.
    queue: Vec<oneshot::Sender<()>>,
}

impl Pool {
    fn end(&mut self, number: u64) {
        if let Some(part) = self.parts.remove(&number) {
            self.shares.give_back(part.party, part.amount);
        }
    }

    fn end_lapsed(&mut self, now: Millis) {
        for (_, part) in self.parts.extract_if(.., |_, part| now >= part.until) {
            self.shares.give_back(part.party, part.amount);
        }
    }

    fn fits(&self, claim: Claim) -> bool {
        let in_all = self.shares.held_by_group(claim.party).saturating_add(claim.amount);
        claim.amount <= self.shares.room_for(claim.party) && in_all <= claim.group_max
    }

    /// Whether the claim would take what someone ahead of it is about to.
    fn is_out_of_turn(&self, claim: Claim) -> bool {
        let left = self.shares.free().saturating_sub(claim.amount);
        let is_ahead = |other: &Claim| self.turns.rank(other.party) < self.turns.rank(claim.party);
        self.line.values().any(|(other, _)| other.amount > left && is_ahead(other) && self.fits(*other))
    }

    fn admits(&mut self, claim: Claim, now: Millis) -> bool {
        if !self.fits(claim) {
            self.end_lapsed(now);
        }
        self.line.retain(|_, (_, asked_at)| now.since(*asked_at) < PLACE_KEPT_MS);
        self.fits(claim) && !self.is_out_of_turn(claim)
    }

    /// Returns the lease's number.
    fn grant(&mut self, claim: Claim) -> u64 {
        if !self.line.is_empty() {
            self.turns.note(claim.party);
            self.line.remove(&claim.party);
        }
        self.shares.take(claim.party, claim.amount);
        self.last_number = self.last_number.wrapping_add(1);
        self.parts.insert(self.last_number, claim);
        self.last_number
    }
}

impl<const SIZE: usize> Default for Semaphore<SIZE> {
    fn default() -> Self {
        let (parts, line, turns, queue) = Default::default();
        Self(Rc::new(RefCell::new(Pool { shares: Shares::new(SIZE), parts, last_number: 0, line, turns, queue })))
    }
}

impl<const SIZE: usize> Semaphore<SIZE> {
    fn grant(&self, claim: Claim) -> Lease {
        Lease(Rc::new(Held { number: self.0.borrow_mut().grant(claim), pool: self.0.clone() }))
    }

    pub fn try_lease(&self, claim: Claim, now: Millis) -> Option<Lease> {
        let is_admitted = self.0.borrow_mut().admits(claim, now);
        is_admitted.then(|| self.grant(claim))
    }

    /// For a semaphore of the whole isolate's. `None` if the claim does not fit by `give_up_at`.
    pub async fn lease(&self, env: &Env, claim: Claim, give_up_at: impl Fn() -> Millis) -> Option<Lease> {
        env.poll_until(give_up_at, POLL_MS, || self.lease_or_line_up(claim, env.now())).await
    }

    fn lease_or_line_up(&self, claim: Claim, now: Millis) -> Option<Lease> {
        let lease = self.try_lease(claim, now);
        if lease.is_none() {
            self.0.borrow_mut().line.insert(claim.party, (claim, now));
        }
        lease
    }

    /// Places are for a semaphore of one object's. Its tasks can wake each other, and end only with it, so a place
    /// need not lapse.
    pub fn try_place(&self) -> Option<Lease> {
        (self.free_places() > 0).then(|| self.grant(Claim::new(Party::default(), 1, Millis(i64::MAX))))
    }

    /// All of them or none.
    pub fn try_places(&self, count: usize) -> Option<Vec<Lease>> {
        (self.free_places() >= count).then(|| (0..count).filter_map(|_| self.try_place()).collect())
    }

    pub fn free_places(&self) -> usize {
        self.0.borrow().shares.free()
    }

    pub async fn place(&self) -> Lease {
        loop {
            if let Some(lease) = self.try_place() {
                return lease;
            }
            let (waker, freed) = oneshot::channel();
            self.0.borrow_mut().queue.push(waker);
            freed.await.ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn live_leases_never_pass_the_size_or_a_groups_most_and_all_comes_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let semaphore = Semaphore::<100>::default();
        let mut held: Vec<(Claim, Lease)> = Vec::new();
        for now in (0..5_000).map(Millis) {
            held.retain(|_| random.u8(..30) > 0);
            if let Some((claim, lease)) = held.first_mut() {
                claim.amount /= 2;
                lease.shrink_to(claim.amount);
            }
            let party = Party::of(random.choice(["a", "b", "c"]).unwrap());
            let claim = Claim::new(party, random.usize(1..30), now.plus(random.i64(1..40))).with_group_max(50);
            let live = held.iter().map(|(claim, _)| claim).filter(|claim| now < claim.until);
            let all: usize = live.clone().map(|claim| claim.amount).sum();
            let own: usize = live.filter(|other| other.party == party).map(|claim| claim.amount).sum();

            let lease = semaphore.try_lease(claim, now);
            let is_possible = all + claim.amount <= 100 && own + claim.amount <= 50;
            assert!(if lease.is_some() { is_possible } else { !is_possible || own > 0 });
            held.extend(lease.map(|lease| (claim, lease)));
        }
        held.clear();
        assert_eq!(semaphore.free_places(), 100);
    }

    #[test]
    fn those_who_wait_take_turns_whoever_asks_first() {
        let semaphore = Semaphore::<1>::default();
        let mut order = Vec::new();
        let mut lease = None;
        for now in (0..7).map(Millis) {
            drop(lease.take());
            for name in ["a", "a", "a", "b"] {
                if let Some(granted) = semaphore.lease_or_line_up(Claim::new(Party::of(name), 1, Millis(99)), now) {
                    lease = Some(granted);
                    order.push(name);
                }
            }
        }
        assert_eq!(order[1..].iter().filter(|name| **name == "b").count(), 3, "{order:?}");
    }

    #[test]
    fn places_go_to_those_who_wait_in_the_order_that_they_came() {
        let semaphore = Semaphore::<1>::default();
        let order = RefCell::new(Vec::new());
        let first = semaphore.try_place();
        let waiters = (0..5).map(async |number| {
            let _place = semaphore.place().await;
            order.borrow_mut().push(number);
        });
        let mut all = futures::future::join_all(waiters);
        assert!((&mut all).now_or_never().is_none() && order.borrow().is_empty());
        drop(first);
        assert!(all.now_or_never().is_some());
        assert_eq!(order.take(), [0, 1, 2, 3, 4]);
    }
}
