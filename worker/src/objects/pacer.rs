//! The object that shares out one provider's pace. Like senders, pacers are of the accounts' class.

use std::cell::RefCell;

use toolbooth_account::pacer::{ASK_AGAIN_MS_MAX, Allotment, Ask, Pacer};
use toolbooth_wire::{ApiError, Millis, time::SECOND_MS};
use worker::{Env, Request, State};

use crate::runtime::{
    hop::{self, Object},
    log_failure, now,
};

const ASK_MS: i64 = 3 * SECOND_MS;
const STORED_AS: &str = "next_at";

#[derive(Default)]
pub struct PacerObject(RefCell<Option<Pacer>>);

/// `None` if the pacer cannot be reached.
pub async fn ask(env: &Env, ask: &Ask) -> Option<Allotment> {
    hop::call(env, Object::Pacer(&ask.provider), ask, ASK_MS).await.ok()
}

impl PacerObject {
    pub async fn serve(&self, state: &State, request: &Request) -> Result<Allotment, ApiError> {
        let ask: Ask = hop::read(request).await?;
        if self.0.borrow().is_none() {
            let stored: Option<String> = state.storage().get(STORED_AS).await.ok().flatten();
            let next_at = Millis(stored.and_then(|text| text.parse().ok()).unwrap_or(0));
            self.0.borrow_mut().get_or_insert(Pacer::resuming(next_at));
        }
        let (grant, moved_to) = self.answer(&ask);
        // An idle object soon leaves memory, and a long gap or rest must outlast that.
        if let Some(next_at) = moved_to.filter(|at| at.since(now()) > ASK_AGAIN_MS_MAX)
            && let Err(error) = state.storage().put(STORED_AS, next_at.0.to_string()).await
        {
            log_failure("pace_not_stored", error);
        }
        Ok(grant)
    }

    /// With the time of the next request, if that has moved.
    fn answer(&self, ask: &Ask) -> (Allotment, Option<Millis>) {
        let mut pacer = self.0.borrow_mut();
        let pacer = pacer.get_or_insert_default();
        let before = pacer.next_at();
        let grant = pacer.answer(ask, now());
        (grant, Some(pacer.next_at()).filter(|at| *at != before))
    }
}
