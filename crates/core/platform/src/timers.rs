//! Lets the sleepers of one request, or of one object, share the runtime's timers.
//!
//! Nearly every sleep is a deadline that is never reached. So a sleeper waits on a timer that is set already, if one
//! rings before its time, and sets its own only after that.

use std::{cell::RefCell, collections::BTreeMap};

use futures::{
    FutureExt,
    future::{Shared, WeakShared},
};
use toolbooth_wire::Millis;

use crate::{bytes::Pending, runtime::Clock};

type Timer = Shared<Pending<'static, ()>>;

#[derive(Default)]
pub struct Timers {
    /// By when they ring. Each is cleared when its last sleeper has gone, because a timer keeps an object awake.
    set: RefCell<BTreeMap<Millis, WeakShared<Pending<'static, ()>>>>,
    /// A request's deadlines follow each other, so it keeps its latest timer until it ends.
    kept: Option<RefCell<Option<Timer>>>,
}

impl Timers {
    pub fn of_request() -> Self {
        Self { set: RefCell::default(), kept: Some(RefCell::default()) }
    }

    pub async fn sleep(&self, clock: &dyn Clock, ms: i64) {
        if ms <= 0 {
            return clock.sleep(0).await;
        }
        let mut now = clock.now();
        let end = now.plus(ms);
        while now < end {
            let (at, timer) = self.shared(now, end).unwrap_or_else(|| (end, self.set(clock, now, end)));
            timer.await;
            now = at.max(clock.now());
        }
    }

    /// One that covers an eighth of the time or more, so that a sleeper is not woken early very often.
    fn shared(&self, now: Millis, end: Millis) -> Option<(Millis, Timer)> {
        let earliest = now.plus((end.since(now) / 8).max(1));
        self.set.borrow().range(earliest..=end).rev().find_map(|(at, timer)| Some((*at, timer.upgrade()?)))
    }

    fn set(&self, clock: &dyn Clock, now: Millis, end: Millis) -> Timer {
        let timer = clock.sleep(end.since(now)).shared();
        let mut set = self.set.borrow_mut();
        set.retain(|at, other| *at > now && other.upgrade().is_some());
        set.extend(timer.downgrade().map(|timer| (end, timer)));
        if let Some(kept) = &self.kept {
            kept.replace(Some(timer.clone()));
        }
        timer
    }
}
