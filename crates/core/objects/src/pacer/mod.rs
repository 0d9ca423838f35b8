//! The object that shares out one provider's pace.

mod queue;

use std::cell::RefCell;

use toolbooth_platform::{Env, Request, runtime::ObjectState};
use toolbooth_protocol::{ASK_AGAIN_MS_MAX, Allotment, Ask, Object, transport};
use toolbooth_wire::{ApiError, Millis, SECOND_MS};

use self::queue::Pacer;

const ASK_MS: i64 = 3 * SECOND_MS;

#[derive(Default)]
pub struct PacerObject(RefCell<Option<Pacer>>);

/// `None` if the pacer cannot be reached.
pub async fn ask(env: &Env, ask: &Ask) -> Option<Allotment> {
    transport::call(env, Object::Pacer(&ask.provider), ask, ASK_MS).await.ok()
}

impl PacerObject {
    pub async fn serve(
        &self,
        env: &Env,
        state: &dyn ObjectState,
        request: &dyn Request,
    ) -> Result<Allotment, ApiError> {
        let ask: Ask = transport::receive(env, request).await?;
        let resume = || Pacer::resuming(Millis(state.kept().and_then(|text| text.parse().ok()).unwrap_or(0)));
        let mut pacer = self.0.borrow_mut();
        let pacer = pacer.get_or_insert_with(resume);
        let before = pacer.next_at();
        let allotment = pacer.answer(&ask, env.now());
        // An idle object soon leaves memory, and a long gap or pause must outlast that.
        if pacer.next_at() != before && pacer.next_at().since(env.now()) > ASK_AGAIN_MS_MAX {
            state
                .keep(&pacer.next_at().0.to_string())
                .unwrap_or_else(|error| env.log_failure("pace_not_stored", error));
        }
        Ok(allotment)
    }
}
