//! The isolate's copies of what changes after a deploy: disabled tools and health.
//!
//! A copy is refreshed in the background well before it is too old to use, so a busy isolate never waits. An
//! isolate first looks for one that a neighbour has just read, so the objects are asked about once for each data centre.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    rc::Rc,
};

use futures::future::join;
use serde::{Serialize, de::DeserializeOwned};
use toolbooth_catalog::{Catalog, Live};
use toolbooth_platform::Env;
use toolbooth_protocol::{HealthCommand, directory, health::ask_every_shard};
use toolbooth_wire::{ApiError, Millis, SECOND_MS, health::Snapshot, json};

use crate::gateway::Gateway;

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
const NEIGHBOURS_FRESH_MS: i64 = 15 * SECOND_MS;
const NEIGHBOURS_WAIT_MS: i64 = 200;

type Disabled = BTreeSet<String>;

/// What there is a copy of.
trait Source: Default + Serialize + DeserializeOwned + 'static {
    const NAME: &str;

    async fn read(env: &Env) -> Option<Self>;
}

impl Source for Disabled {
    const NAME: &str = "disabled";

    /// A directory that is down must not stop invoke. Failing it and its copy, what was last known stands, for this
    /// isolate alone.
    async fn read(env: &Env) -> Option<Self> {
        let asked_at = env.now();
        let ids = directory::read_disabled(env, SOURCE_WAIT_MS).await;
        if ids.is_none() {
            env.local::<Cached<Self>>().read_at.update(|read_at| read_at.map(|at| at.max(asked_at)));
        }
        ids
    }
}

impl Source for Snapshot {
    const NAME: &str = "health";

    async fn read(env: &Env) -> Option<Self> {
        let mut all = Self::default();
        for part in ask_every_shard::<Self>(env, &HealthCommand::Snapshot).await.ok()? {
            all.cutoff = all.cutoff.max(part.cutoff);
            all.tools.extend(part.tools);
            all.outages.extend(part.outages);
        }
        Some(all)
    }
}

#[derive(Default)]
struct Cached<T> {
    value: RefCell<Rc<T>>,
    read_at: Cell<Option<Millis>>,
    asked_at: Cell<Millis>,
}

impl<T: Source> Cached<T> {
    /// An answer to a question asked before the copy's own is older than the copy.
    fn store(&self, value: T, asked_at: Millis) {
        if self.read_at.get() <= Some(asked_at) {
            self.value.replace(Rc::new(value));
            self.read_at.set(Some(asked_at));
        }
    }

    /// A neighbour's copy counts as old as it is, so sharing makes no copy last longer.
    async fn refresh(self: Rc<Self>, env: Env, url: String, asked_at: Millis) {
        let shared = env.within(NEIGHBOURS_WAIT_MS, env.read_cached(&url)).await.flatten();
        if let Some((value, read_at)) = shared.and_then(|text| serde_json::from_str(&text).ok())
            && (0..NEIGHBOURS_FRESH_MS).contains(&env.now().since(read_at))
        {
            return self.store(value, read_at);
        }
        let Some(value) = T::read(&env).await else { return };
        self.store(value, asked_at);
        let text = json::text(&(&**self.value.borrow(), self.read_at.get().unwrap_or(asked_at)));
        env.write_cached(&url, text).await;
    }
}

/// Starts a refresh if one is due. Waits for it up to `stale_ms` if the copy is too old, or `cold_ms` if there is none.
async fn copy_of<T: Source>(gateway: &Gateway, stale_ms: i64, cold_ms: i64) -> Option<Rc<T>> {
    let env = &gateway.env;
    let cached = env.local::<Cached<T>>();
    let start = env.now();
    let is_younger = |ms: i64| cached.read_at.get().is_some_and(|at| start.since(at) < ms);
    if !is_younger(REFRESH_MS) && start.since(cached.asked_at.get()) >= RETRY_MS {
        cached.asked_at.set(start);
        let url = format!("{}/shared/{}", gateway.origin, T::NAME);
        gateway.background.spawn(Box::pin(cached.clone().refresh(env.clone(), url, start)));
    }
    let until = cached.asked_at.get().plus(if cached.read_at.get().is_some() { stale_ms } else { cold_ms });
    env.poll_until(|| until, POLL_MS, || is_younger(USABLE_MS).then_some(())).await;
    cached.read_at.get().map(|_| cached.value.borrow().clone())
}

/// For the isolate that made the change, which need not wait to hear of it.
pub fn set_disabled(env: &Env, disabled: Disabled) {
    env.local::<Cached<Disabled>>().store(disabled, env.now().plus(1));
}

fn view<T>(env: &Env, disabled: &Disabled, health: &Snapshot, read: impl FnOnce(&Live<'_>) -> T) -> T {
    read(&Live { now: env.now(), has_secret: &|name| env.setting(name).is_some(), disabled, health })
}

/// For reading the catalog. A new isolate answers at once, with health unknown.
pub async fn for_reading<T>(
    gateway: &Gateway,
    read: impl FnOnce(&Catalog, &Live<'_>) -> Result<T, ApiError>,
) -> Result<T, ApiError> {
    let catalog = gateway.env.catalog()?;
    let (disabled, health) = join(copy_of(gateway, READER_WAIT_MS, 0), copy_of(gateway, READER_WAIT_MS, 0)).await;
    view(&gateway.env, &disabled.unwrap_or_default(), &health.unwrap_or_default(), |live| read(&catalog, live))
}

/// For running a tool. A new isolate first waits to learn what is disabled, and runs nothing until it has.
pub async fn for_running<T>(gateway: &Gateway, read: impl FnOnce(&Live<'_>) -> T) -> Result<T, ApiError> {
    let disabled = copy_of(gateway, INVOKE_WAIT_MS, INVOKE_WAIT_MS).await;
    let disabled = disabled.ok_or_else(|| ApiError::unavailable("The list of disabled tools could not be read."))?;
    Ok(view(&gateway.env, &disabled, &Snapshot::default(), read))
}
