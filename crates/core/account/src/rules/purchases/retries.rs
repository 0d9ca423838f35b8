//! Accepts a purchase, a run or a batch, once under its key.
//!
//! One with an idempotency key is a retry of what has that key. One with none joins an identical purchase from the same
//! credential whose end has not been delivered, one retry to one purchase.

use toolbooth_protocol::Purchase;
use toolbooth_run::Run;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{ApiError, Code, DAY_MS, Hint, HintCode, RunStatus, run::CallerKind};

use crate::{
    access::{Bearer, Maker, Owner, Who},
    purchases::{Batch, Keyless, Likeness, Listeners},
    state::State,
    transaction::Transaction,
};

/// No batch, and no run, goes on for this long.
const WORK_MS_MAX: i64 = 2 * DAY_MS;

/// What can be bought.
pub trait Bought: Clone {
    const IS_BATCH: bool;

    fn under_key(state: &State, purchase: &Purchase, key_id: &str) -> Result<Vec<Self>, SqlError>;
    /// `None` once its results have expired.
    fn deliverable(state: &State, seq: i64) -> Result<Option<Self>, SqlError>;
    fn fingerprint(&self) -> &str;
    fn maker(&self) -> Maker<'_>;
    /// Its maker's person, and whether it takes a connection that may be their own.
    fn person(&self) -> (Owner<'_>, bool);
    /// `None` if it has a key of its caller's, or was blocked.
    fn keyless(&self) -> Option<Keyless>;
    /// Tells someone who may read it that it has the key which they wanted.
    fn named_in(&self, conflict: ApiError) -> ApiError;
}

impl Bought for Run {
    const IS_BATCH: bool = false;

    fn under_key(state: &State, purchase: &Purchase, key_id: &str) -> Result<Vec<Self>, SqlError> {
        state.purchases.runs.by_idempotency_key(&purchase.idempotency_key, &purchase.fingerprint, key_id)
    }

    fn deliverable(state: &State, seq: i64) -> Result<Option<Self>, SqlError> {
        Ok(state.purchases.runs.by_seq(seq)?.filter(|run| !run.is_expired(state.now())))
    }

    fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    fn maker(&self) -> Maker<'_> {
        self.into()
    }

    fn person(&self) -> (Owner<'_>, bool) {
        (Owner(self.caller.person_id.as_deref()), self.connection.as_ref().is_some_and(|own| !own.used.shared))
    }

    fn keyless(&self) -> Option<Keyless> {
        Keyless::of_run(self).filter(|_| self.status != RunStatus::Blocked)
    }

    fn named_in(&self, conflict: ApiError) -> ApiError {
        let read_it = Hint::new(HintCode::PollRun, "Or read the run that has the key.").with("run_id", &self.id);
        conflict.also(read_it).with("run_id", &self.id)
    }
}

impl Bought for Batch {
    const IS_BATCH: bool = true;

    fn under_key(state: &State, purchase: &Purchase, key_id: &str) -> Result<Vec<Self>, SqlError> {
        state.purchases.batches.by_idempotency_key(&purchase.idempotency_key, &purchase.fingerprint, key_id)
    }

    fn deliverable(state: &State, seq: i64) -> Result<Option<Self>, SqlError> {
        let oldest_end = state.now().minus(state.settings.retention_ms);
        Ok(state.purchases.batches.by_seq(seq)?.filter(|batch| batch.completed_at().is_none_or(|end| end > oldest_end)))
    }

    fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    fn maker(&self) -> Maker<'_> {
        self.into()
    }

    fn person(&self) -> (Owner<'_>, bool) {
        (Owner(self.caller.person_id.as_deref()), self.connected_person().is_some())
    }

    fn keyless(&self) -> Option<Keyless> {
        Batch::keyless(self)
    }

    fn named_in(&self, conflict: ApiError) -> ApiError {
        conflict.with("batch_id", &self.id)
    }
}

/// One request's part in all this.
pub struct Retries<'a> {
    listeners: &'a mut Listeners,
    request_id: Option<&'a str>,
}

impl<'a> Retries<'a> {
    pub fn new(listeners: &'a mut Listeners, request_id: Option<&'a str>) -> Self {
        Self { listeners, request_id }
    }

    /// Returns what the purchase repeats, or else what `buy` makes of it, and whether it was a repeat.
    pub fn buy_once<T: Bought>(
        &mut self,
        tx: &mut Transaction<'_>,
        who: &Who,
        purchase: &Purchase,
        buy: impl FnOnce(&mut Transaction<'_>) -> Result<T, TransactionError>,
    ) -> Result<(T, bool), TransactionError> {
        let bearer = who.bearer()?;
        if let Some(original) = under_key(tx.state, who, purchase)? {
            return Ok((original, true));
        }
        let (bought, is_repeat) = match self.undelivered(tx.state, bearer, purchase)? {
            Some(joined) => (joined, true),
            None => (buy(tx)?, false),
        };
        if let Some(work) = bought.keyless() {
            if is_repeat || T::IS_BATCH {
                tx.state.purchases.undelivered.note_asked(&work, tx.state.now())?;
            }
            self.listeners.arrive(&work, self.request_id, tx.state.now());
        }
        Ok((bought, is_repeat))
    }

    fn undelivered<T: Bought>(
        &self,
        state: &State,
        bearer: &Bearer,
        purchase: &Purchase,
    ) -> Result<Option<T>, SqlError> {
        if !purchase.is_keyless() {
            return Ok(None);
        }
        let client = bearer.app().and_then(|app| app.client());
        let likeness = Likeness::new(&purchase.fingerprint, bearer.key().id(), client, T::IS_BATCH);
        for work in state.purchases.undelivered.like(&likeness, &state.purchases.runs)? {
            if !self.listeners.has_one(&work, state.now())
                && let Some(found) = T::deliverable(state, work.seq())?.filter(|found| bearer.made(found.maker()))
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The credential that made the work is being answered about it.
    pub fn deliver(&mut self, state: &mut State, work: Option<Keyless>, has_ended: bool) -> Result<(), SqlError> {
        let Some(work) = work.filter(|_| !self.listeners.is_gone(self.request_id)) else { return Ok(()) };
        self.listeners.answered(&work);
        if has_ended
            && state.purchases.undelivered.remove(&work)?
            && let Some(request_id) = self.request_id
        {
            self.listeners.note_delivery(request_id, work);
        }
        Ok(())
    }

    /// The request's answer has not reached its caller. An invoke's key and fingerprint find its run when a restart has
    /// made the account forget the request.
    pub fn abandon(&mut self, state: &mut State, invoke: Option<&(String, String)>) -> Result<(), SqlError> {
        let mut work = self.request_id.and_then(|id| self.listeners.leave(id, state.now()));
        if let (None, Some((key, fingerprint))) = (&work, invoke) {
            work = state.purchases.runs.by_idempotency_key(key, fingerprint, "")?.first().and_then(Keyless::of_run);
        }
        work.map_or(Ok(()), |work| state.purchases.undelivered.note_asked(&work, state.now()))
    }
}

/// Where people have accounts of their own, the same words ask for something else from each of them.
fn is_for_another_person(state: &State, bearer: &Bearer, other: &impl Bought) -> bool {
    let ((maker, was_personal), own) = (other.person(), Owner(bearer.key().person_id()));
    let has_connections = |person: Owner<'_>| state.access.connections.has_personal(person);
    maker != own && (was_personal || has_connections(maker) || has_connections(own))
}

fn under_key<T: Bought>(state: &State, who: &Who, purchase: &Purchase) -> Result<Option<T>, TransactionError> {
    let bearer = who.bearer()?;
    let mut with_key = T::under_key(state, purchase, bearer.key().id())?;
    with_key.retain(|other| !is_for_another_person(state, bearer, other));
    let same_request = with_key.iter().find(|other| other.fingerprint() == purchase.fingerprint);
    let Some(other) = same_request.or_else(|| with_key.iter().find(|other| bearer.made(other.maker()))) else {
        return Ok(None);
    };
    let may_read = who.may_read(other.maker());
    if same_request.is_some() && may_read {
        return Ok(Some(other.clone()));
    }
    let kind = if T::IS_BATCH { "batch" } else { "request" };
    let hint = Hint::new(HintCode::UseNewKey, format!("Give each new {kind} its own idempotency key."));
    let conflict =
        ApiError::new(Code::IdempotencyKeyConflict, format!("That idempotency key belongs to another {kind}."), hint);
    Err(if may_read { other.named_in(conflict) } else { conflict }.into())
}

/// The purchase, if an answer to `who` reaches the model that asked for it with no key. One to a person at the console
/// does not.
pub fn owed_to(who: &Who, bought: &impl Bought) -> Option<Keyless> {
    let is_maker = who.bearer().is_ok_and(|bearer| bearer.kind() != CallerKind::Session && bearer.made(bought.maker()));
    bought.keyless().filter(|_| is_maker)
}

pub fn forget_expired(state: &mut State) -> Result<(), SqlError> {
    let oldest = state.now().minus(state.settings.retention_ms).minus(WORK_MS_MAX);
    state.purchases.reusable.forget_ended_before(oldest)?;
    state.purchases.undelivered.forget_asked_before(oldest)
}
