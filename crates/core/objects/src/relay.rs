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
use toolbooth_platform::{Env, Request, runtime::Background};
use toolbooth_protocol::{DEADLINE_MS, HealthCommand, Object, health::PassOn, transport};
use toolbooth_wire::{ApiError, MINUTE_MS, Millis, SECOND_MS};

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

/// By shard: until when the isolate takes it to be busy.
#[derive(Default)]
struct BusyShards(RefCell<HashMap<u8, Millis>>);

/// An account's side. Returns whether the shard has the delivery.
pub async fn deliver(env: &Env, shard: u8, delivery: Delivery) -> bool {
    let busy = env.local::<BusyShards>();
    let answer = if busy.0.borrow().get(&shard).is_some_and(|until| env.now() < *until) {
        let relay = Object::Relay(shard, relay_of(&delivery.account_id));
        transport::call(env, relay, &PassOn { shard, delivery }, DEADLINE_MS).await
    } else {
        ingest(env, shard, vec![delivery]).await
    };
    if answer == Ok(true) {
        busy.0.borrow_mut().insert(shard, env.now().plus(BUSY_REMEMBERED_MS));
    }
    answer.is_ok()
}

/// Returns whether the shard is busy.
async fn ingest(env: &Env, shard: u8, deliveries: Vec<Delivery>) -> Result<bool, ApiError> {
    transport::call(env, Object::Health(shard), &HealthCommand::Ingest(deliveries), DEADLINE_MS).await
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
    /// Returns whether it is busy.
    pub fn note(&self, deliveries: usize, now: Millis) -> bool {
        let mut times = self.0.borrow_mut();
        times.extend(std::iter::repeat_n(now, deliveries));
        let surplus = times.len().saturating_sub(BUSY_DELIVERIES);
        times.drain(..surplus);
        times.len() == BUSY_DELIVERIES && times.front().is_some_and(|first| now.since(*first) < BUSY_WITHIN_MS)
    }
}

type Waiting = (Delivery, oneshot::Sender<Result<bool, ApiError>>);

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
        env: &Env,
        background: &dyn Background,
        request: &dyn Request,
    ) -> Result<bool, ApiError> {
        let PassOn { shard, delivery } = transport::receive(env, request).await?;
        let refusal = || ApiError::unavailable("The relay could not pass the delivery on.");
        if self.waiting_updates.get() >= WAITING_UPDATES_MAX {
            return Err(refusal());
        }
        let (answer, answered) = oneshot::channel();
        self.waiting_updates.set(self.waiting_updates.get().saturating_add(delivery.updates.len()));
        self.waiting.borrow_mut().push_back((delivery, answer));
        if !self.is_sending.replace(true) {
            background.spawn(Box::pin(self.clone().send_all(env.clone(), shard)));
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
            let outcome = ingest(&env, shard, deliveries).await;
            for answer in answers {
                answer.send(outcome.clone()).ok();
            }
            env.sleep(GAP_MS).await;
        }
        self.is_sending.set(false);
    }
}
