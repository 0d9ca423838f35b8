//! Notices when R2 is slow. Only that tells a reply that storage held up from one that queued behind others.

use std::{cell::Cell, pin::pin};

use toolbooth_wire::Millis;

use super::{now, within};

const SLOW_MS: i64 = 2_000;

thread_local! {
    /// It is the isolate's, because a stalled request also holds up those that wait for its memory.
    static SEEN_AT: Cell<Millis> = const { Cell::new(Millis(0)) };
}

/// For a request to R2, or the few that finish an upload.
pub async fn watched<T>(request: impl Future<Output = T>) -> T {
    let mut request = pin!(request);
    loop {
        match within(SLOW_MS, request.as_mut()).await {
            Some(outcome) => return outcome,
            None => SEEN_AT.set(now()),
        }
    }
}

pub fn seen_since(start: Millis) -> bool {
    SEEN_AT.get() >= start
}
