//! Tells a retry from a new call: by its idempotency key or, for a model that sent none, by what it was never told.

use toolbooth_run::Run;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{ApiError, Code, Hint, HintCode};

use super::{Turn, waiting::Waiting};
use crate::{
    access::who::{Bearer, Who},
    message::{Invoke, MADE_UP_KEY_PREFIX},
};

/// No host gives up sooner, so identical calls that are closer together than this were both meant.
pub(super) const GIVE_UP_MS_MIN: i64 = 4_000;

impl Turn<'_> {
    /// The run that the same request made before.
    pub(super) fn original(&self, who: &Who, call: &Invoke) -> Result<Option<i64>, TransactionError> {
        let bearer = who.bearer()?;
        let runs = self.state.runs.by_idempotency_key(&call.idempotency_key, &call.fingerprint, bearer.key().id())?;
        let same_request = runs.iter().find(|run| run.fingerprint == call.fingerprint);
        match same_request.or_else(|| runs.iter().find(|run| bearer.made(*run))) {
            Some(run) if same_request.is_some() && who.may_read(run) => Ok(Some(run.seq)),
            Some(run) => Err(conflict(who, run).into()),
            None => Ok(self.joined_without_key(bearer, call)?),
        }
    }

    fn joined_without_key(&self, bearer: &Bearer, call: &Invoke) -> Result<Option<i64>, SqlError> {
        if let Some(approval_id) = &call.awaited_approval
            && let Some(run_id) = self.state.approvals.by_id(approval_id, self.now)?.and_then(|used| used.run_id)
        {
            return Ok(self.state.runs.by_id(&run_id)?.filter(|run| bearer.made(run)).map(|run| run.seq));
        }
        if call.is_keyless() { self.given_up_on(bearer, &call.fingerprint) } else { Ok(None) }
    }

    fn given_up_on(&self, bearer: &Bearer, fingerprint: &str) -> Result<Option<i64>, SqlError> {
        let is_the_same = |run: &Run| run.fingerprint == fingerprint && bearer.made(run);
        for seq in self.state.unclaimed.runs(self.now) {
            if self.state.runs.by_seq(seq)?.is_some_and(|run| is_the_same(&run)) {
                return Ok(Some(seq));
            }
        }
        // Some hosts give up without hanging up.
        let has_waited_long = |run: &Run| is_awaited(run) && self.now.since(run.created_at) >= GIVE_UP_MS_MIN;
        Ok(self.state.runs.open().find(|run| is_the_same(run) && has_waited_long(run)).map(|run| run.seq))
    }

    /// The caller hung up on an invoke that had this key, or that joined an earlier run.
    pub(super) fn abandon(&mut self, bearer: &Bearer, key: &str, fingerprint: &str) -> Result<(), SqlError> {
        let with_key = self.state.runs.by_idempotency_key(key, fingerprint, bearer.key().id())?;
        let own = with_key.iter().find(|run| bearer.made(*run)).map(|run| run.seq);
        if let Some(seq) = own.or(self.given_up_on(bearer, fingerprint)?) {
            self.state.unclaimed.add(seq, self.now);
        }
        Ok(())
    }

    pub fn note_answer(&mut self, waiting: &Waiting) {
        if waiting.leaves_unclaimed(self.state) {
            self.state.unclaimed.add(waiting.run, self.now);
        } else {
            self.state.unclaimed.remove(waiting.run);
        }
    }
}

/// Its invoke waits for its end. That of a task is answered as soon as the provider has it.
fn is_awaited(run: &Run) -> bool {
    run.idempotency_key.starts_with(MADE_UP_KEY_PREFIX) && run.provider.task_id.is_none()
}

fn conflict(who: &Who, run: &Run) -> ApiError {
    let hint = Hint::new(HintCode::UseNewKey, "Give each new request its own idempotency key.");
    let conflict =
        ApiError::new(Code::IdempotencyKeyConflict, "That idempotency key belongs to another request.", hint);
    if !who.may_read(run) {
        return conflict;
    }
    let read_it = Hint::new(HintCode::PollRun, "Or read the run that has the key.").with("run_id", &run.id);
    conflict.also(read_it).with("run_id", &run.id)
}
