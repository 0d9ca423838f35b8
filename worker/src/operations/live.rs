//! The isolate's copies of what changes after a deploy: disabled tools and health.
//!
//! A copy is refreshed in the background well before it is too old to use, so a busy isolate never waits. An
//! isolate first looks for one that a neighbour has just read, so the objects are asked about once for each data centre.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc, thread::LocalKey};

use futures::future::{join, try_join_all};
use serde::{Serialize, de::DeserializeOwned};
use toolbooth_catalog::Live;
use toolbooth_health::SHARDS;
use toolbooth_wire::{ApiError, Millis, health::Snapshot, time::SECOND_MS};
use worker::Env;

use super::Gateway;
use crate::runtime::{
    disabled,
    hop::{self, DEADLINE_MS, HealthCommand, Object},
    now, settings, shared, sleep,
};

const REFRESH_MS: i64 = 30 * SECOND_MS;
const USABLE_MS: i64 = 55 * SECOND_MS;
/// After a refresh begins, no other does for this long.
const RETRY_MS: i64 = 5 * SECOND_MS;
/// How long a reader waits to replace a copy that is too old, before it makes do.
const READER_WAIT_MS: i64 = 500;
/// How long the directory, and then its copy, each get to say what is disabled.
const SOURCE_WAIT_MS: i64 = 2 * SECOND_MS;
const INVOKE_WAIT_MS: i64 = RETRY_MS;
const POLL_MS: i64 = 2;

struct Cached<T> {
    name: &'static str,
    value: Rc<T>,
    read_at: Option<Millis>,
    asked_at: Millis,
}

impl<T: Default> Cached<T> {
    fn new(name: &'static str) -> RefCell<Self> {
        RefCell::new(Self { name, value: Rc::default(), read_at: None, asked_at: Millis(0) })
    }
}

type Slot<T> = &'static LocalKey<RefCell<Cached<T>>>;

thread_local! {
    static DISABLED: RefCell<Cached<BTreeSet<String>>> = Cached::new("disabled");
    static HEALTH: RefCell<Cached<Snapshot>> = Cached::new("health");
}

/// An answer to a question asked before the copy's own is older than the copy.
fn store<T>(slot: Slot<T>, value: T, asked_at: Millis) {
    slot.with_borrow_mut(|cached| {
        if cached.read_at <= Some(asked_at) {
            cached.value = Rc::new(value);
            cached.read_at = Some(asked_at);
        }
    });
}

/// For the isolate that made the change, which need not wait to hear of it.
pub fn set_disabled(disabled: BTreeSet<String>) {
    store(&DISABLED, disabled, now().plus(1));
}

/// A directory that is down must not stop invoke. Failing it and its copy, what was last known stands, for this
/// isolate alone.
async fn read_disabled(env: Env) -> Result<BTreeSet<String>, ApiError> {
    let asked_at = now();
    if let Some(ids) = disabled::read(&env, SOURCE_WAIT_MS).await {
        return Ok(ids);
    }
    DISABLED.with_borrow_mut(|cached| cached.read_at = cached.read_at.map(|at| at.max(asked_at)));
    Err(unreadable())
}

fn unreadable() -> ApiError {
    ApiError::unavailable("The list of disabled tools could not be read.")
}

async fn read_health(env: Env) -> Result<Snapshot, ApiError> {
    let shard = |shard| hop::call::<Snapshot>(&env, Object::Health(shard), &HealthCommand::Snapshot, DEADLINE_MS);
    let mut all = Snapshot::default();
    for part in try_join_all((0..SHARDS).map(shard)).await? {
        all.cutoff = all.cutoff.max(part.cutoff);
        all.tools.extend(part.tools);
        all.outages.extend(part.outages);
    }
    Ok(all)
}

/// A neighbour's copy counts as old as it is, so sharing makes no copy last longer.
async fn refresh<T: Serialize + DeserializeOwned>(
    slot: Slot<T>,
    url: String,
    reading: impl Future<Output = Result<T, ApiError>>,
    asked_at: Millis,
) {
    if let Some((value, read_at)) = shared::read(&url).await {
        return store(slot, value, read_at);
    }
    let Ok(value) = reading.await else { return };
    store(slot, value, asked_at);
    let (value, read_at) = slot.with_borrow(|cached| (cached.value.clone(), cached.read_at.unwrap_or(asked_at)));
    shared::write(&url, &*value, read_at).await;
}

impl Gateway {
    /// Starts a refresh if one is due. Waits for it up to `stale_ms` if the copy is too old, or `cold_ms` if there
    /// is none. It polls, because a future cannot be shared between requests.
    async fn cached<T: Serialize + DeserializeOwned + 'static, F>(
        &self,
        slot: Slot<T>,
        read: fn(Env) -> F,
        stale_ms: i64,
        cold_ms: i64,
    ) -> Option<Rc<T>>
    where
        F: Future<Output = Result<T, ApiError>> + 'static,
    {
        let start = now();
        let is_younger = |ms: i64| slot.with_borrow(|cached| cached.read_at.is_some_and(|at| start.since(at) < ms));
        if !is_younger(REFRESH_MS) && slot.with_borrow(|cached| start.since(cached.asked_at) >= RETRY_MS) {
            slot.with_borrow_mut(|cached| cached.asked_at = start);
            let url = format!("{}/shared/{}", self.origin, slot.with_borrow(|cached| cached.name));
            self.context.wait_until(refresh(slot, url, read(self.env.clone()), start));
        }
        let until =
            slot.with_borrow(|cached| cached.asked_at.plus(if cached.read_at.is_some() { stale_ms } else { cold_ms }));
        while !is_younger(USABLE_MS) && now() < until {
            sleep(POLL_MS).await;
        }
        slot.with_borrow(|cached| cached.read_at.map(|_| cached.value.clone()))
    }

    fn view<T>(&self, disabled: &BTreeSet<String>, health: &Snapshot, read: impl FnOnce(&Live<'_>) -> T) -> T {
        read(&Live { now: now(), has_secret: &|name| settings::text(&self.env, name).is_some(), disabled, health })
    }

    /// For reading the catalog. A new isolate answers at once, with health unknown.
    pub async fn live<T>(&self, read: impl FnOnce(&Live<'_>) -> T) -> T {
        let copies = join(
            self.cached(&DISABLED, read_disabled, READER_WAIT_MS, 0),
            self.cached(&HEALTH, read_health, READER_WAIT_MS, 0),
        );
        let (disabled, health) = copies.await;
        self.view(&disabled.unwrap_or_default(), &health.unwrap_or_default(), read)
    }

    /// For running a tool. A new isolate first waits to learn what is disabled, and runs nothing until it has.
    pub async fn live_for_invoke<T>(&self, read: impl FnOnce(&Live<'_>) -> T) -> Result<T, ApiError> {
        self.cached(&HEALTH, read_health, 0, 0).await;
        let disabled = self.cached(&DISABLED, read_disabled, INVOKE_WAIT_MS, INVOKE_WAIT_MS).await;
        Ok(self.view(&*disabled.ok_or_else(unreadable)?, &Snapshot::default(), read))
    }
}
