//! Large buffers that are used again, because the runtime collects garbage too late to keep within its memory.
//!
//! As in [`super::rooms`], waiters poll and leases lapse.

use std::{cell::RefCell, rc::Rc};

use toolbooth_wire::Millis;

use super::{now, sleep};

const POLL_MS: i64 = 15;
const EXPIRY_SLACK_MS: i64 = 10_000;

/// Up to `places` leases at once. Each place keeps a `T` from one lease to the next.
pub struct Pool<T> {
    places: usize,
    /// The value's other owner, if any, is the lease that runs until the time.
    held: RefCell<Vec<(Rc<T>, Millis)>>,
}

impl<T> Pool<T> {
    pub const fn new(places: usize) -> Self {
        Self { places, held: RefCell::new(Vec::new()) }
    }

    fn try_lease(&self, until: Millis, make: fn() -> T) -> Option<Rc<T>> {
        let now = now();
        let mut held = self.held.borrow_mut();
        held.retain(|(value, end)| Rc::strong_count(value) == 1 || now < end.plus(EXPIRY_SLACK_MS));
        if held.len() < self.places && held.iter().all(|(value, _)| Rc::strong_count(value) > 1) {
            held.push((Rc::new(make()), until));
        }
        let (value, end) = held.iter_mut().find(|(value, _)| Rc::strong_count(value) == 1)?;
        *end = until;
        Some(value.clone())
    }
}

/// Waits for a place until `give_up_at`. It is free again when the result is dropped, which must be by `until`.
pub async fn lease<T>(
    pool: &'static std::thread::LocalKey<Pool<T>>,
    give_up_at: impl Fn() -> Millis,
    until: Millis,
    make: fn() -> T,
) -> Option<Rc<T>> {
    loop {
        let value = pool.with(|pool| pool.try_lease(until, make));
        if value.is_some() || now() >= give_up_at() {
            return value;
        }
        sleep(POLL_MS).await;
    }
}
