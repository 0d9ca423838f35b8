//! The one way to lease something shared, be it memory, buffers or connections, so that no tenant can take it all.

use std::{
    cell::RefCell,
    rc::{Rc, Weak},
};

use futures::channel::oneshot;
use toolbooth_wire::Millis;

use crate::env::Env;

const POLL_MS: i64 = 15;

/// `SIZE` of something, of which leases hold parts.
#[derive(Default)]
pub struct Semaphore<const SIZE: usize> {
    parts: RefCell<Vec<Part>>,
    queue: Rc<Queue>,
}

/// Those who wait, the first first.
type Queue = RefCell<Vec<oneshot::Sender<()>>>;

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub tenant: &'a str,
    pub amount: usize,
    /// The most that the tenant may have in all.
    pub share: usize,
    /// The lease lapses then, because the runtime can abandon a request without dropping what it holds.
    pub until: Millis,
}

impl Claim<'_> {
    /// One of an object's own places. Its tasks end only with it, so the lease need not lapse.
    const PLACE: Self = Self { tenant: "", amount: 1, share: usize::MAX, until: Millis(i64::MAX) };
}

/// Its part is free again when the last copy is dropped.
#[derive(Clone)]
pub struct Lease {
    _held: Rc<Held>,
}

struct Held {
    tenant: String,
    queue: Rc<Queue>,
}

impl Drop for Held {
    /// Dropping their channels wakes them, in order.
    fn drop(&mut self) {
        self.queue.take();
    }
}

struct Part {
    held: Weak<Held>,
    amount: usize,
    until: Millis,
}

impl<const SIZE: usize> Semaphore<SIZE> {
    pub fn try_lease(&self, claim: Claim<'_>, now: Millis) -> Option<Lease> {
        let mut parts = self.parts.borrow_mut();
        parts.retain(|part| part.held.strong_count() > 0 && now < part.until);

        let mut taken = claim.amount;
        let mut taken_by_tenant = claim.amount;
        for part in parts.iter() {
            taken = taken.saturating_add(part.amount);
            if part.held.upgrade().is_some_and(|held| held.tenant == claim.tenant) {
                taken_by_tenant = taken_by_tenant.saturating_add(part.amount);
            }
        }
        if taken > SIZE || taken_by_tenant > claim.share {
            return None;
        }
        let held = Rc::new(Held { tenant: claim.tenant.to_owned(), queue: self.queue.clone() });
        parts.push(Part { held: Rc::downgrade(&held), amount: claim.amount, until: claim.until });
        Some(Lease { _held: held })
    }

    /// For a semaphore of the whole isolate's. `None` if the claim does not fit by `give_up_at`.
    pub async fn lease(&self, env: &Env, claim: Claim<'_>, give_up_at: impl Fn() -> Millis) -> Option<Lease> {
        env.poll_until(give_up_at, POLL_MS, || self.try_lease(claim, env.now())).await
    }

    /// These two are for a semaphore of one object's, whose tasks can wake each other.
    pub fn try_place(&self) -> Option<Lease> {
        self.try_lease(Claim::PLACE, Millis(0))
    }

    /// All of them or none.
    pub fn try_places(&self, count: usize) -> Option<Vec<Lease>> {
        (self.free_places() >= count).then(|| (0..count).filter_map(|_| self.try_place()).collect())
    }

    pub fn free_places(&self) -> usize {
        SIZE.saturating_sub(self.parts.borrow().iter().filter(|part| part.held.strong_count() > 0).count())
    }

    pub async fn place(&self) -> Lease {
        loop {
            if let Some(lease) = self.try_place() {
                return lease;
            }
            let (waker, freed) = oneshot::channel();
            self.queue.borrow_mut().push(waker);
            freed.await.ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_claim_is_met_exactly_when_it_fits_the_size_and_its_share() {
        let mut random = fastrand::Rng::with_seed(1);
        let semaphore = Semaphore::<100>::default();
        let mut held: Vec<(Claim<'_>, Lease)> = Vec::new();
        for now in (0..5_000).map(Millis) {
            held.retain(|_| random.u8(..30) > 0);
            let tenant = random.choice(["a", "b", "c"]).unwrap();
            let claim = Claim { tenant, amount: random.usize(..30), share: 50, until: now.plus(random.i64(1..40)) };
            let live = held.iter().map(|(claim, _)| claim).filter(|claim| now < claim.until);
            let all: usize = live.clone().map(|claim| claim.amount).sum();
            let own: usize = live.filter(|other| other.tenant == tenant).map(|claim| claim.amount).sum();

            let lease = semaphore.try_lease(claim, now);
            assert_eq!(lease.is_some(), all + claim.amount <= 100 && own + claim.amount <= 50);
            held.extend(lease.map(|lease| (claim, lease)));
        }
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
