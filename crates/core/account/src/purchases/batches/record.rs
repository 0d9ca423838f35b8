//! A batch and its calls as they are stored, and the rules that need nothing else.

use serde::{Deserialize, Serialize};
use toolbooth_protocol::is_made_up;
use toolbooth_run::Sequel;
use toolbooth_wire::{
    Code, DAY_MS, Hint, HintCode, Millis, RunError, RunStatus, Usd,
    batch::BatchMode,
    run::{Caller, Channel},
};

use crate::{access::Maker, purchases::Keyless};

/// Its calls keep the prices that it was accepted under, so none begins later than this.
const LIFE_MS: i64 = DAY_MS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    pub seq: i64,
    pub id: String,
    pub idempotency_key: String,
    pub fingerprint: String,
    pub caller: Caller,
    pub app_id: Option<String>,
    pub app_client: Option<String>,
    pub channel: Channel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    pub origin: String,
    pub mode: BatchMode,
    pub max_total: Usd,
    /// For the calls that have none of their own.
    pub select: Option<Vec<String>>,
    pub size: usize,
    pub created_at: Millis,
    pub progress: Progress,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The calls before this one have become runs, or been blocked.
    next: usize,
    /// As budgets count it. Refunds do not lower it.
    spent: Usd,
    halt: Option<Halt>,
    completed_at: Option<Millis>,
}

/// Why no more of its calls begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    Succeeded,
    OutcomeUnknown,
    /// A waterfall must not go round the owner, who may yet approve the call or has denied it.
    HeldBack,
    Stopped,
    TimedOut,
}

impl<'a> From<&'a Batch> for Maker<'a> {
    fn from(batch: &'a Batch) -> Self {
        let (app_id, app_client) = (batch.app_id.as_deref(), batch.app_client.as_deref());
        Self { key_id: &batch.caller.key_id, app_id, app_client, at: batch.created_at }
    }
}

impl Batch {
    pub fn keyless(&self) -> Option<Keyless> {
        let is_keyless = is_made_up(&self.idempotency_key, self.channel);
        is_keyless.then(|| Keyless::new(&self.fingerprint, self.into(), true, self.seq))
    }

    pub fn next(&self) -> usize {
        self.progress.next
    }

    pub fn spent(&self) -> Usd {
        self.progress.spent
    }

    pub fn halt(&self) -> Option<Halt> {
        self.progress.halt
    }

    pub fn completed_at(&self) -> Option<Millis> {
        self.progress.completed_at
    }

    pub fn has_calls_to_begin(&self) -> bool {
        self.halt().is_none() && self.next() < self.size
    }

    pub fn deadline(&self) -> Millis {
        self.created_at.plus(LIFE_MS)
    }

    pub fn status(&self) -> RunStatus {
        match (self.completed_at(), self.halt(), self.mode) {
            (None, Some(Halt::Stopped), _) => RunStatus::Stopping,
            (None, ..) => RunStatus::Running,
            (_, Some(Halt::Stopped), _) => RunStatus::Stopped,
            (_, Some(Halt::TimedOut), _) => RunStatus::TimedOut,
            (_, Some(Halt::Succeeded), _) | (.., BatchMode::All) => RunStatus::Completed,
            (.., BatchMode::FirstSuccess) => RunStatus::Failed,
        }
    }

    /// Why the total does not cover `needed`, beside what its open runs hold. It is retryable if only they are in the way.
    pub fn shortfall(&self, needed: Usd, held: Usd) -> Option<RunError> {
        let left = self.max_total.saturating_sub(self.progress.spent);
        if needed <= left.saturating_sub(held) {
            return None;
        }
        let message =
            format!("The call may cost {needed}, and {left} is left of the batch's total of {}.", self.max_total);
        let hint = Hint::new(HintCode::RaiseMaxCost, "To spend more, send the call in a new batch.");
        let error = RunError::blocked(Code::BatchTotalExceeded, message, hint.with("required_usd", needed));
        Some(RunError { retryable: Some(needed <= left), ..error })
    }

    /// The next call has become a run, or been blocked for this reason.
    pub fn pass_call(&mut self, blocked_by: Option<&RunError>) {
        self.progress.next = self.progress.next.saturating_add(1);
        let is_held_back = blocked_by.is_some_and(|error| {
            [Code::ApprovalRequired, Code::ApprovalDenied, Code::LimitReached].into_iter().any(|code| error.is(code))
        });
        if is_held_back && self.mode == BatchMode::FirstSuccess {
            self.halt_for(Halt::HeldBack);
        }
    }

    pub fn count_end(&mut self, spent: Usd, sequel: Sequel) {
        self.progress.spent = self.progress.spent.saturating_add(spent);
        match (self.mode, sequel) {
            // Even after a stop that came too late.
            (BatchMode::FirstSuccess, Sequel::Succeeded) => self.progress.halt = Some(Halt::Succeeded),
            (BatchMode::FirstSuccess, Sequel::Unknown) => self.halt_for(Halt::OutcomeUnknown),
            (BatchMode::FirstSuccess, Sequel::TryAnother) | (BatchMode::All, _) => {}
        }
    }

    /// The first reason stands.
    pub fn halt_for(&mut self, reason: Halt) {
        self.progress.halt.get_or_insert(reason);
    }

    pub fn end(&mut self, now: Millis) {
        self.progress.completed_at = Some(now);
    }
}
