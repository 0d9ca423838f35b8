//! An answer, or the wait for one.

use toolbooth_sql::TransactionError;
use toolbooth_wire::Millis;

use crate::{message::Answer, runs::reading::Occasion, state::State};

pub enum Handled {
    Done(Answer),
    /// Wait while [`crate::Account::is_pending`], up to `wait_ms`, then call [`crate::Account::answer`].
    Run(Waiting),
}

#[derive(Clone, Copy, Debug)]
pub struct Waiting {
    pub run: i64,
    pub wait_ms: u32,
    /// An async run is waited for only until its provider has the task.
    pub(super) until_submitted: bool,
    pub(super) occasion: Occasion,
}

impl Waiting {
    pub(super) fn to_read(run: i64, wait_ms: u32) -> Self {
        Self { run, wait_ms, until_submitted: false, occasion: Occasion::Reading }
    }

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
