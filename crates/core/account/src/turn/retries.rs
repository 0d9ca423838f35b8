//! Tells a retry from a new call. One with an idempotency key is a retry of what has that key. One with none joins an
//! identical call from the same credential whose end has not been delivered, one retry to one run or batch.

use toolbooth_run::Run;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, run::CallerKind, time::DAY_MS};

use super::Turn;
use crate::{
    access::who::{Bearer, Maker, Who},
    batches::record::Batch,
    message::{Invoke, NewBatch, is_made_up},
    runs::undelivered::{Keyless, Likeness},
};

/// No batch, and no run, goes on for this long.
const WORK_MS_MAX: i64 = 2 * DAY_MS;

impl Turn<'_> {
    /// The run that the same request made before.
    pub(super) fn original(&mut self, who: &Who, call: &Invoke) -> Result<Option<Run>, TransactionError> {
        let bearer = who.bearer()?;
        let runs = self.state.runs.by_idempotency_key(&call.idempotency_key, &call.fingerprint, bearer.key().id())?;
        let same_request = runs.iter().find(|run| run.fingerprint == call.fingerprint);
        match same_request.or_else(|| runs.iter().find(|run| bearer.made(*run))) {
            Some(run) if same_request.is_some() && who.may_read(run) => Ok(Some(run.clone())),
            Some(run) => Err(run_conflict(who, run).into()),
            None => Ok(self.run_joined_without_key(bearer, call)?),
        }
    }

    fn run_joined_without_key(&mut self, bearer: &Bearer, call: &Invoke) -> Result<Option<Run>, SqlError> {
        if let Some(approval_id) = &call.awaited_approval
            && let Some(run_id) = self.state.approvals.by_id(approval_id, self.now)?.and_then(|used| used.run_id)
        {
            return Ok(self.state.runs.by_id(&run_id)?.filter(|run| bearer.made(run)));
        }
        if !call.is_keyless() {
            return Ok(None);
        }
        self.join(&likeness(bearer, &call.fingerprint, false), |turn, seq| {
            Ok(turn.state.runs.by_seq(seq)?.filter(|run| bearer.made(run) && !run.is_expired(turn.now)))
        })
    }

    /// The batch that the same request made before.
    pub(super) fn original_batch(&mut self, who: &Who, new: &NewBatch) -> Result<Option<Batch>, TransactionError> {
        let bearer = who.bearer()?;
        let with_key =
            self.state.batches.by_idempotency_key(&new.idempotency_key, &new.fingerprint, bearer.key().id())?;
        let same_request = with_key.iter().find(|batch| batch.fingerprint == new.fingerprint);
        match same_request.or_else(|| with_key.iter().find(|batch| bearer.made(*batch))) {
            Some(batch) if same_request.is_some() && who.may_read(batch) => Ok(Some(batch.clone())),
            Some(batch) => Err(batch_conflict(who, batch).into()),
            None => Ok(self.batch_joined_without_key(bearer, new)?),
        }
    }

    fn batch_joined_without_key(&mut self, bearer: &Bearer, new: &NewBatch) -> Result<Option<Batch>, SqlError> {
        if !is_made_up(&new.idempotency_key, new.channel) {
            return Ok(None);
        }
        let oldest_end = self.now.minus(self.settings.retention_ms);
        let has_results = |batch: &Batch| batch.completed_at().is_none_or(|end| end > oldest_end);
        self.join(&likeness(bearer, &new.fingerprint, true), |turn, seq| {
            Ok(turn.state.batches.by_seq(seq)?.filter(|batch| bearer.made(batch) && has_results(batch)))
        })
    }

    /// `read` gives nothing for work that can no longer be delivered.
    fn join<T>(
        &mut self,
        likeness: &Likeness,
        read: impl Fn(&Self, i64) -> Result<Option<T>, SqlError>,
    ) -> Result<Option<T>, SqlError> {
        for work in self.state.undelivered.like(likeness)? {
            if !self.listeners.has_one(&work, self.now)
                && let Some(found) = read(self, work.seq())?
            {
                self.listen_for(&work)?;
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The request has made the work, or joined it.
    pub(super) fn listen_for(&mut self, work: &Keyless) -> Result<(), SqlError> {
        self.state.undelivered.note_asked(work, self.now)?;
        self.listeners.arrive(work, self.request_id.as_deref(), self.now);
        Ok(())
    }

    /// The credential that made the work is being answered about it.
    pub fn deliver(&mut self, work: &Keyless, has_ended: bool, request_id: Option<&str>) -> Result<(), SqlError> {
        if self.listeners.is_gone(request_id) {
            return Ok(());
        }
        self.listeners.answered(work);
        if has_ended
            && self.state.undelivered.remove(work)?
            && let Some(request_id) = request_id
        {
            self.listeners.note_delivery(request_id, work.clone());
        }
        Ok(())
    }

    /// For an answer that is given in this turn.
    pub(super) fn deliver_now(&mut self, work: Option<Keyless>, has_ended: bool) -> Result<(), SqlError> {
        let request_id = self.request_id.clone();
        work.map_or(Ok(()), |work| self.deliver(&work, has_ended, request_id.as_deref()))
    }

    /// The request's answer has not reached its caller. `key` is the one that was made up for it, if it was an invoke,
    /// and finds its run when a restart has made the account forget the request.
    pub(super) fn abandon(&mut self, key: &str, fingerprint: &str) -> Result<(), SqlError> {
        let mut work = self.request_id.as_deref().and_then(|id| self.listeners.leave(id, self.now));
        if work.is_none() && !key.is_empty() {
            work = self.state.runs.by_idempotency_key(key, fingerprint, "")?.first().and_then(Keyless::of_run);
        }
        work.map_or(Ok(()), |work| self.state.undelivered.note_asked(&work, self.now))
    }

    pub(super) fn forget_expired_retries(&mut self) -> Result<(), SqlError> {
        self.state.undelivered.forget_asked_before(self.now.minus(self.settings.retention_ms).minus(WORK_MS_MAX))
    }
}

fn likeness(bearer: &Bearer, fingerprint: &str, is_batch: bool) -> Likeness {
    Likeness::new(fingerprint, bearer.key().id(), bearer.app().and_then(|app| app.client()), is_batch)
}

/// Whether an answer to `who` reaches the model that asked for the work. One to a person at the console does not.
pub(super) fn reaches_maker<'a>(who: &Who, work: impl Into<Maker<'a>>) -> bool {
    who.bearer().is_ok_and(|bearer| bearer.kind() != CallerKind::Session && bearer.made(work))
}

fn run_conflict(who: &Who, run: &Run) -> ApiError {
    let hint = Hint::new(HintCode::UseNewKey, "Give each new request its own idempotency key.");
    let conflict =
        ApiError::new(Code::IdempotencyKeyConflict, "That idempotency key belongs to another request.", hint);
    if !who.may_read(run) {
        return conflict;
    }
    let read_it = Hint::new(HintCode::PollRun, "Or read the run that has the key.").with("run_id", &run.id);
    conflict.also(read_it).with("run_id", &run.id)
}

fn batch_conflict(who: &Who, batch: &Batch) -> ApiError {
    let hint = Hint::new(HintCode::UseNewKey, "Give each new batch its own idempotency key.");
    let conflict = ApiError::new(Code::IdempotencyKeyConflict, "That idempotency key belongs to another batch.", hint);
    if who.may_read(batch) { conflict.with("batch_id", &batch.id) } else { conflict }
}
