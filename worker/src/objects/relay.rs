//! Keeps a popular tool's health shard from being swamped.
//!
//! A shard says when it is busy. Its deliveries then go through a few relays, each of which sends it all that have
//! gathered, a few times a second. A relay stores nothing, and answers for a delivery only once the shard has it.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, VecDeque},
    hash::{DefaultHasher, Hash, Hasher},
    rc::Rc,
};

use futures::channel::oneshot;
use toolbooth_health::Delivery;
use toolbooth_wire::{
    ApiError, Millis,
    time::{MINUTE_MS, SECOND_MS},
};
use worker::{Env, State};

use crate::runtime::{
    hop::{self, DEADLINE_MS, HealthCommand, Object},
    now, sleep,
};

/// With the gap, they bound a shard's requests at 64 a second.
const RELAYS: u64 = 16;
const GAP_MS: i64 = 250;
const BUSY_DELIVERIES: usize = 100;
const BUSY_WITHIN_MS: i64 = 5 * SECOND_MS;
/// An isolate's accounts may report only now and then, so it remembers for long.
const BUSY_REMEMBERED_MS: i64 = 10 * MINUTE_MS;
/// These two are counted in an account's updates, each of a few KiB at most.
const SENT_UPDATES_MAX: usize = 256;
const WAITING_UPDATES_MAX: usize = 1_024;

/// `Some(true)` while the shard is busy.
pub type Busy = Option<bool>;

thread_local! {
/// By shard.
static BUSY_UNTIL: RefCell<HashMap<u8, Millis>> = RefCell::default();
}

/// An account's side. Returns whether the shard has the delivery.
pub async fn deliver(env: &Env, shard: u8, delivery: Delivery) -> bool {
    let is_busy = BUSY_UNTIL.with_borrow(|shards| shards.get(&shard).is_some_and(|until| now() < *until));
    let (object, command) = if is_busy {
        (Object::Relay(shard, relay_of(&delivery.account_id)), HealthCommand::PassOn { shard, delivery })
    } else {
        (Object::Health(shard), HealthCommand::Ingest(delivery))
    };
    let answer = hop::call::<Busy>(env, object, &command, DEADLINE_MS).await;
    if matches!(answer, Ok(Some(true))) {
        BUSY_UNTIL.with_borrow_mut(|shards| shards.insert(shard, now().plus(BUSY_REMEMBERED_MS)));
    }
    answer.is_ok()
}

fn relay_of(account_id: &str) -> u8 {
    let mut hasher = DefaultHasher::new();
    account_id.hash(&mut hasher);
    (hasher.finish() % RELAYS) as u8
}

/// A shard's side: when its latest deliveries came.
#[derive(Default)]
pub struct Arrivals(RefCell<VecDeque<Millis>>);

impl Arrivals {
    pub fn note(&self, deliveries: usize) -> Busy {
        let mut times = self.0.borrow_mut();
        times.extend(std::iter::repeat_n(now(), deliveries));
        let surplus = times.len().saturating_sub(BUSY_DELIVERIES);
        times.drain(..surplus);
        let is_busy =
            times.len() == BUSY_DELIVERIES && times.front().is_some_and(|first| now().since(*first) < BUSY_WITHIN_MS);
        is_busy.then_some(true)
    }
}

type Waiting = (Delivery, oneshot::Sender<Result<Busy, ApiError>>);

#[derive(Default)]
pub struct Relay {
    waiting: RefCell<VecDeque<Waiting>>,
    waiting_updates: Cell<usize>,
    is_sending: Cell<bool>,
}

impl Relay {
    /// After an error the delivery comes again.
    pub async fn pass_on(
        self: &Rc<Self>,
        state: &State,
        env: &Env,
        shard: u8,
        delivery: Delivery,
    ) -> Result<Busy, ApiError> {
        let refusal = || ApiError::unavailable("The relay could not pass the delivery on.");
        if self.waiting_updates.get() >= WAITING_UPDATES_MAX {
            return Err(refusal());
        }
        let (answer, answered) = oneshot::channel();
        self.waiting_updates.set(self.waiting_updates.get().saturating_add(delivery.updates.len()));
        self.waiting.borrow_mut().push_back((delivery, answer));
        if !self.is_sending.replace(true) {
            state.wait_until(self.clone().send_all(env.clone(), shard));
        }
        answered.await.unwrap_or_else(|_| Err(refusal()))
    }

    fn take_next(&self) -> Vec<Waiting> {
        let mut next = Vec::new();
        let mut updates = 0usize;
        while updates < SENT_UPDATES_MAX
            && let Some(waiting) = self.waiting.borrow_mut().pop_front()
        {
            updates = updates.saturating_add(waiting.0.updates.len());
            next.push(waiting);
        }
        self.waiting_updates.set(self.waiting_updates.get().saturating_sub(updates));
        next
    }

    async fn send_all(self: Rc<Self>, env: Env, shard: u8) {
        while !self.waiting.borrow().is_empty() {
            let (deliveries, answers): (Vec<_>, Vec<_>) = self.take_next().into_iter().unzip();
            let outcome =
                hop::call::<Busy>(&env, Object::Health(shard), &HealthCommand::IngestAll(deliveries), DEADLINE_MS)
                    .await;
            for answer in answers {
                answer.send(outcome.clone()).ok();
            }
            sleep(GAP_MS).await;
        }
        self.is_sending.set(false);
    }
}
