//! Shares an isolate's memory among the requests and objects in it, so that no one holder can take it all.

use std::{
    cell::RefCell,
    rc::{Rc, Weak},
};

use toolbooth_wire::Millis;

/// An amount of something, most often bytes, of which leases hold parts.
pub struct Room {
    size: usize,
    parts: RefCell<Vec<Part>>,
}

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub holder: &'a str,
    pub amount: usize,
    /// The most that the holder may have in all.
    pub share: usize,
    /// The lease lapses then, because the runtime can abandon a task without dropping what it holds.
    pub until: Millis,
}

/// Its part is free again when the last copy is dropped.
#[derive(Clone)]
pub struct Lease {
    _holder: Rc<str>,
}

struct Part {
    holder: Weak<str>,
    amount: usize,
    until: Millis,
}

impl Room {
    pub const fn new(size: usize) -> Self {
        Self { size, parts: RefCell::new(Vec::new()) }
    }

    pub fn try_lease(&self, claim: Claim<'_>, now: Millis) -> Option<Lease> {
        let mut parts = self.parts.borrow_mut();
        parts.retain(|part| part.holder.strong_count() > 0 && now < part.until);

        let mut taken = claim.amount;
        let mut taken_by_holder = claim.amount;
        for part in parts.iter() {
            taken = taken.saturating_add(part.amount);
            if part.holder.upgrade().as_deref() == Some(claim.holder) {
                taken_by_holder = taken_by_holder.saturating_add(part.amount);
            }
        }
        if taken > self.size || taken_by_holder > claim.share {
            return None;
        }
        let holder: Rc<str> = claim.holder.into();
        parts.push(Part { holder: Rc::downgrade(&holder), amount: claim.amount, until: claim.until });
        Some(Lease { _holder: holder })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_met_exactly_when_it_fits_the_room_and_its_share() {
        let mut random = fastrand::Rng::with_seed(1);
        let room = Room::new(100);
        let mut held: Vec<(Claim<'_>, Lease)> = Vec::new();
        for now in (0..5_000).map(Millis) {
            held.retain(|_| random.u8(..30) > 0);
            let holder = random.choice(["a", "b", "c"]).unwrap();
            let claim = Claim { holder, amount: random.usize(..30), share: 50, until: now.plus(random.i64(1..40)) };
            let live = held.iter().map(|(claim, _)| claim).filter(|claim| now < claim.until);
            let all: usize = live.clone().map(|claim| claim.amount).sum();
            let own: usize = live.filter(|other| other.holder == holder).map(|claim| claim.amount).sum();

            let lease = room.try_lease(claim, now);
            assert_eq!(lease.is_some(), all + claim.amount <= 100 && own + claim.amount <= 50);
            held.extend(lease.map(|lease| (claim, lease)));
        }
    }
}
