//! The one way in which a message waits, be it for a run, a batch, an approval or a connection.
//!
//! Every step ends by looking at who waits, so there is no wake-up to lose. None of it is stored: a restart ends the
//! requests too.

use serde::Serialize;
use serde_json::value::RawValue;
use toolbooth_auth::Holder;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{ApiError, Millis, approval::ApprovalStatus, json, webhook::DeliveryStatus};

use crate::{
    access::{Owner, Who},
    archive::Segments,
    purchases::{Batch, Keyless, Listeners, Occasion},
    rules::purchases::retries::Retries,
    state::State,
};

pub enum Awaited {
    Run {
        seq: i64,
        occasion: Occasion,
        with_input: bool,
        /// An async run is waited for only until its provider has the task.
        until_submitted: bool,
        /// The run, if it is keyless and the answer goes to the credential that made it.
        delivers: Option<Keyless>,
    },
    Batch {
        seq: i64,
        /// A job that asks for another approval answers, so that its caller can pass the link on.
        asks: usize,
        /// It is the same however the wait ends.
        answer: Box<RawValue>,
    },
    Approval(String),
    /// Any that the person can use, and that is connected from that time on.
    Connection {
        person_id: Option<String>,
        provider: String,
        since: Millis,
    },
    /// Of a webhook's test, by its number.
    Delivery(i64),
}

impl Awaited {
    pub fn batch(batch: &Batch, answer: &impl Serialize) -> Self {
        Self::Batch { seq: batch.seq, asks: batch.asks(), answer: json::raw(answer) }
    }
}

pub struct Wait {
    awaited: Awaited,
    holder: Holder,
    request_id: Option<String>,
    /// Those that its message came with, until the end of that step.
    segments: Option<Segments>,
    is_over: bool,
}

impl Wait {
    pub fn new(awaited: Awaited, holder: Holder, request_id: Option<String>, segments: Segments) -> Self {
        Self { awaited, holder, request_id, segments: Some(segments), is_over: false }
    }

    pub fn cut_short(&mut self) {
        self.is_over = true;
    }

    pub fn segments(&self) -> Segments {
        self.segments.clone().unwrap_or_default()
    }

    /// Credentials and approvals are in SQL, so they are looked at only for a new wait and after a change of access.
    pub fn has_ended(&mut self, state: &State, changed_access: bool, now: Millis) -> bool {
        let now = state.time(now);
        let is_new = self.segments.is_some();
        let is_pending = match &self.awaited {
            Awaited::Run { seq, until_submitted, .. } => state.purchases.runs.active(*seq).is_some_and(|active| {
                active.run.status.is_open() && !(*until_submitted && active.run.provider.task_id.is_some())
            }),
            Awaited::Batch { seq, asks, .. } => {
                state.purchases.batches.open(*seq).is_some_and(|open| open.batch.asks() == *asks)
            }
            Awaited::Delivery(number) => {
                let delivery = state.books.webhooks.delivery(*number).ok().flatten();
                delivery.is_some_and(|delivery| delivery.status == DeliveryStatus::Pending)
            }
            Awaited::Approval(_) | Awaited::Connection { .. } if !is_new && !changed_access => true,
            Awaited::Connection { person_id, provider, since } => {
                let usable = state.access.connections.usable(Owner(person_id.as_deref()), Some(provider));
                usable.is_ok_and(|all| all.iter().all(|connection| connection.info().updated_at < *since))
            }
            Awaited::Approval(id) => {
                let approval = state.access.approvals.by_id(id, now).ok().flatten();
                approval.is_some_and(|approval| approval.status == ApprovalStatus::Pending)
            }
        };
        let has_ended = self.is_over || !is_pending || (changed_access && self.who(state, now).is_err());
        if !has_ended {
            self.segments = None;
        }
        has_ended
    }

    fn who(&self, state: &State, now: Millis) -> Result<Who, TransactionError> {
        Who::holding(&self.holder, &state.access.keys, &state.access.delegations, now)
    }

    /// It is refused if its credential has ended meanwhile.
    pub fn answer(self, state: &mut State, listeners: &mut Listeners) -> Result<Box<RawValue>, TransactionError> {
        let now = state.now();
        let who = self.who(state, now);
        // An app that has connected again retries at once, and must find that nobody waits for its run.
        if let (Err(_), Some(request_id)) = (&who, &self.request_id) {
            listeners.leave(request_id, now);
        }
        who?;
        match self.awaited {
            Awaited::Run { seq, occasion, with_input, delivers, .. } => {
                let receipt = state.purchases.runs.receipt(seq, occasion, with_input, now)?;
                let mut retries = Retries::new(listeners, self.request_id.as_deref());
                retries.deliver(state, delivers, !receipt.run.status.is_open())?;
                Ok(json::raw(&receipt))
            }
            Awaited::Batch { answer, .. } => Ok(answer),
            Awaited::Approval(_) | Awaited::Connection { .. } => Ok(json::raw(&())),
            Awaited::Delivery(number) => {
                let gone = || ApiError::unavailable("The webhook or its delivery is gone.");
                Ok(json::raw(&state.books.webhooks.delivery(number)?.ok_or_else(gone)?))
            }
        }
    }
}
