//! Notices when R2 is slow. Only that tells a reply that storage held up from one that queued behind others.

use std::{cell::Cell, pin::pin};

use toolbooth_platform::Env;
use toolbooth_wire::Millis;

const SLOW_MS: i64 = 2_000;

/// It is the isolate's, because a stalled request also holds up those that wait for its memory.
#[derive(Default)]
struct SeenAt(Cell<Millis>);

/// For a request to R2, or the few that finish an upload.
pub async fn watched<T>(env: &Env, request: impl Future<Output = T>) -> T {
    let mut request = pin!(request);
    loop {
        match env.within(SLOW_MS, request.as_mut()).await {
            Some(outcome) => return outcome,
            None => env.local::<SeenAt>().0.set(env.now()),
        }
    }
}

pub fn seen_since(env: &Env, start: Millis) -> bool {
    env.local::<SeenAt>().0.get() >= start
}
