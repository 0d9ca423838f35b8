//! Counts the requests that the edge refuses. The counts wait in the isolate, so a flood costs no storage.

use std::cell::{Cell, RefCell};

use toolbooth_health::totals::Counter;
use toolbooth_platform::Env;
use toolbooth_protocol::{DEADLINE_MS, HealthCommand, Object, transport};
use toolbooth_wire::{ApiError, Millis, SECOND_MS, json};

use crate::gateway::Gateway;

const GATHER_MS: i64 = 30 * SECOND_MS;

#[derive(Default)]
struct Unreported {
    by_code: RefCell<Counter<String>>,
    since: Cell<Option<Millis>>,
}

pub fn count(gateway: &Gateway, refusal: &ApiError) {
    let now = gateway.env.now();
    let unreported = gateway.env.local::<Unreported>();
    unreported.by_code.borrow_mut().add(json::name(&refusal.code), 1);
    let since = unreported.since.get().unwrap_or(now);
    unreported.since.set(Some(since));
    if now.since(since) >= GATHER_MS {
        gateway.background.spawn(Box::pin(report(gateway.env.clone())));
    }
}

/// Takes the counts at once. They are sent only once, since to lose some is better than to count them twice.
pub fn report(env: Env) -> impl Future<Output = ()> {
    let unreported = env.local::<Unreported>();
    let by_code = unreported.by_code.take();
    unreported.since.set(None);
    async move {
        if !by_code.is_empty() {
            let command = HealthCommand::CountRefusals(by_code);
            transport::call::<()>(&env, Object::Health(0), &command, DEADLINE_MS).await.ok();
        }
    }
}
