//! Works on the stages of the account's jobs, which wait for storage and so cannot be done in a transaction.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use toolbooth_account::{Chore, Event};
use toolbooth_auth::Actor;
use toolbooth_job::JobAccount;
use toolbooth_protocol::{Command, JobCommand, Message, Stage};
use toolbooth_wire::ApiError;

use super::AccountObject;

struct Asker<'a> {
    object: &'a Rc<AccountObject>,
    account_id: &'a str,
    stage: Stage,
}

impl JobAccount for Asker<'_> {
    async fn ask<T: DeserializeOwned>(&self, command: JobCommand) -> Result<T, ApiError> {
        let message = Message::new(self.account_id, &Actor::Admin, Command::Job(self.stage, command));
        let answer = self.object.answer_own(Box::new(message)).await?;
        serde_json::from_str(answer.body.get()).map_err(|error| self.object.env.bug(error))
    }

    fn errand<T>(&self, request: impl Future<Output = T>) -> impl Future<Output = T> {
        self.object.connections.errand(request)
    }
}

impl AccountObject {
    pub(super) fn advance(self: &Rc<Self>, account_id: String, stage: Stage) {
        if !self.stages_under_way.borrow_mut().insert(stage) {
            return;
        }
        let this = self.clone();
        self.state.spawn(Box::pin(async move {
            let place = this.stage_places.place().await;
            let asker = Asker { object: &this, account_id: &account_id, stage };
            let has_worked = toolbooth_job::advance(&this.env, &asker, stage.step).await.is_ok();
            drop(place);
            this.stages_under_way.borrow_mut().remove(&stage);
            this.submit(Event::ChoreEnded(Chore::Advanced(stage), has_worked));
        }));
    }
}
