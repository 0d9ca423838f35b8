//! Which requests are waiting for keyless work, and which have gone. A restart ends them all, so none of it is stored.

use std::collections::{HashMap, VecDeque};

use toolbooth_wire::{MINUTE_MS, Millis, limits::KEYLESS_WAIT_MS};

use super::undelivered::Keyless;

/// No request waits this long.
const GONE_KEPT_MS: i64 = 2 * MINUTE_MS;
/// The edge takes a delivery back within moments, if it does.
const DELIVERIES_KEPT: usize = 1_024;

struct Listener {
    request_id: Option<String>,
    since: Millis,
}

impl Listener {
    /// Some hosts give up without hanging up.
    fn is_there(&self, now: Millis) -> bool {
        now.since(self.since) < KEYLESS_WAIT_MS.into()
    }
}

#[derive(Default)]
pub struct Listeners {
    waiting: HashMap<(bool, i64), Listener>,
    /// By request. Its answer delivers nothing.
    gone: HashMap<String, Millis>,
    /// The oldest first, each with its request.
    deliveries: VecDeque<(String, Keyless)>,
}

impl Listeners {
    /// While it has one, an identical call is no retry of it, but was meant as another.
    pub fn has_one(&self, work: &Keyless, now: Millis) -> bool {
        self.waiting.get(&work.place()).is_some_and(|listener| listener.is_there(now))
    }

    pub fn arrive(&mut self, work: &Keyless, request_id: Option<&str>, now: Millis) {
        self.waiting.retain(|_, listener| listener.is_there(now));
        if !self.is_gone(request_id) {
            self.waiting.insert(work.place(), Listener { request_id: request_id.map(String::from), since: now });
        }
    }

    /// For a step that was undone, in which some may have arrived for nothing.
    pub fn forget_waiting(&mut self) {
        self.waiting.clear();
    }

    pub fn answered(&mut self, work: &Keyless) {
        self.waiting.remove(&work.place());
    }

    pub fn is_gone(&self, request_id: Option<&str>) -> bool {
        request_id.is_some_and(|id| self.gone.contains_key(id))
    }

    pub fn note_delivery(&mut self, request_id: &str, work: Keyless) {
        if self.deliveries.len() >= DELIVERIES_KEPT {
            self.deliveries.pop_front();
        }
        self.deliveries.push_back((request_id.to_owned(), work));
    }

    /// The request's caller gets no answer. Returns what it was thought to have been given.
    pub fn leave(&mut self, request_id: &str, now: Millis) -> Option<Keyless> {
        self.waiting.retain(|_, listener| listener.request_id.as_deref() != Some(request_id));
        self.gone.retain(|_, at| now.since(*at) < GONE_KEPT_MS);
        self.gone.insert(request_id.to_owned(), now);
        let place = self.deliveries.iter().position(|(id, _)| id == request_id)?;
        self.deliveries.remove(place).map(|(_, work)| work)
    }
}
