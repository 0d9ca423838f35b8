//! An answer, or the wait for one.

use toolbooth_auth::Holder;
use toolbooth_sql::TransactionError;
use toolbooth_wire::Millis;

use crate::{
    effect::Awaited,
    message::{Answer, Message},
    runs::{reading::Occasion, undelivered::Keyless},
    state::State,
};

pub enum Handled {
    Done(Answer),
    /// Nothing has happened. Fetch this segment of the archive, and hand the message in again with it.
    Lacks {
        blob: String,
        message: Box<Message>,
    },
    /// Wait while [`crate::Account::is_pending`], up to `wait_ms`, then call [`crate::Account::answer`].
    Run(Waiting),
    /// Wait while [`crate::Account::is_open`], up to `wait_ms`, then give `answer`.
    Delayed {
        answer: Answer,
        awaited: Awaited,
        wait_ms: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Waiting {
    pub run: i64,
    pub wait_ms: u32,
    /// An async run is waited for only until its provider has the task.
    pub(super) until_submitted: bool,
    pub(super) occasion: Occasion,
    pub(crate) holder: Holder,
    pub(crate) request_id: Option<String>,
    /// The run, if it is keyless and the answer goes to the credential that made it.
    pub(crate) delivers: Option<Keyless>,
}

impl Waiting {
    pub(crate) fn is_pending(&self, state: &State) -> bool {
        let Some(active) = state.runs.active(self.run) else { return false };
        if self.until_submitted && active.run.provider.task_id.is_some() {
            return false;
        }
        active.run.status.is_open()
    }

    pub(crate) fn answer(&self, state: &State, now: Millis) -> Result<Answer, TransactionError> {
        let receipt = state.runs.receipt(self.run, self.occasion, state.time(now))?;
        Ok(Answer::Run(Box::new(receipt)))
    }
}
