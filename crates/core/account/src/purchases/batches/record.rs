//! A batch and its calls as they are stored, and the rules that need nothing else.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use toolbooth_protocol::{EndedRun, is_made_up};
use toolbooth_run::Sequel;
use toolbooth_wire::{
    Code, DAY_MS, Hint, HintCode, Millis, RunError, RunStatus, Usd,
    batch::{BatchMode, CallStatus},
    run::{Caller, Channel},
};

use super::{
    job::{Job, Question},
    pins::Pins,
    round::Round,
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
    /// A job counts its calls as it passes them.
    pub size: usize,
    pub created_at: Millis,
    pub progress: Progress,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<Job>,
    #[serde(default, skip_serializing_if = "Pins::is_empty")]
    pub connections: Pins,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The calls before this one have become runs, or been blocked. A job has this for each step.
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

/// How a call has ended, with a run of its own or without one.
#[derive(Clone, Copy)]
pub struct CallEnd {
    status: RunStatus,
    /// Why its item's fallbacks are not tried, if they are not.
    finality: Option<Halt>,
    is_reused: bool,
    spent: Usd,
    charge: Usd,
}

impl CallEnd {
    pub fn of_run(status: RunStatus, sequel: Sequel, spent: Usd, charge: Usd) -> Self {
        let finality = match sequel {
            Sequel::Succeeded => Some(Halt::Succeeded),
            Sequel::Unknown => Some(Halt::OutcomeUnknown),
            Sequel::TryAnother => None,
        };
        Self { status, finality, is_reused: false, spent, charge }
    }

    pub fn reused(run: &EndedRun) -> Self {
        Self { is_reused: true, ..Self::of_run(run.status, run.sequel, Usd::ZERO, Usd::ZERO) }
    }

    pub fn blocked(error: &RunError) -> Self {
        let is_held_back =
            [Code::ApprovalRequired, Code::ApprovalDenied, Code::LimitReached].into_iter().any(|code| error.is(code));
        let finality = is_held_back.then_some(Halt::HeldBack);
        Self { status: RunStatus::Blocked, finality, is_reused: false, spent: Usd::ZERO, charge: Usd::ZERO }
    }

    pub fn ends_item(self) -> bool {
        self.finality.is_some()
    }
}

impl<'a> From<&'a Batch> for Maker<'a> {
    fn from(batch: &'a Batch) -> Self {
        let (app_id, app_client) = (batch.app_id.as_deref(), batch.app_client.as_deref());
        Self { key_id: &batch.caller.key_id, app_id, app_client, at: batch.created_at }
    }
}

impl Batch {
    /// The person whose own connections its calls may use, if any do.
    pub fn connected_person(&self) -> Option<&str> {
        self.caller.person_id.as_deref().filter(|_| self.connections.may_be_personal())
    }

    pub fn keyless(&self) -> Option<Keyless> {
        let is_keyless = is_made_up(&self.idempotency_key, self.channel);
        is_keyless.then(|| Keyless::new(&self.fingerprint, self.into(), true, self.seq))
    }

    pub fn steps(&self) -> Range<usize> {
        0..self.job.as_ref().map_or(1, |job| job.steps().len())
    }

    pub fn round(&self, step: usize) -> Round {
        let (items, tries) = match (&self.job, self.mode) {
            (Some(job), _) => return job.steps().get(step).map(|step| step.round()).unwrap_or_default(),
            (None, BatchMode::All) => (self.size, 1),
            (None, BatchMode::FirstSuccess) => (1, self.size),
        };
        Round::new(0, items, tries).passed_to(self.progress.next)
    }

    /// Where the step's next call is: one whose question has been answered, or else the first that has not been passed.
    pub fn next_among(&self, step: usize) -> Range<usize> {
        let set_aside = self.job.iter().filter_map(|job| job.steps().get(step)).flat_map(|step| step.set_aside());
        match set_aside.filter(|call| call.is_decided).map(|call| call.position).min() {
            _ if self.halt().is_some() => 0..0,
            Some(position) => position..position.saturating_add(1),
            None => self.round(step).unpassed(),
        }
    }

    /// Those that its calls wait for.
    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        let set_aside = self.job.iter().flat_map(Job::steps).flat_map(|step| step.set_aside());
        set_aside.filter(|call| !call.is_decided).map(|call| &call.awaits)
    }

    /// How many times it has set a call aside.
    pub fn asks(&self) -> usize {
        self.job.as_ref().map_or(0, Job::asks)
    }

    pub fn success_index(&self) -> Option<usize> {
        self.progress.next.checked_sub(1).filter(|_| self.halt() == Some(Halt::Succeeded))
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

    /// Whether only its open runs keep it from ending.
    pub fn is_through(&self) -> bool {
        self.halt().is_some() || self.job.as_ref().map_or(self.progress.next >= self.size, |job| job.end().is_some())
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
            _ if self.job.as_ref().is_some_and(Job::has_failed) => RunStatus::Failed,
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
        let advice = match self.job {
            Some(_) => "To spend more, resume the job with a new total.",
            None => "To spend more, send the call in a new batch.",
        };
        let hint = Hint::new(HintCode::RaiseMaxCost, advice);
        let error = RunError::blocked(Code::BatchTotalExceeded, message, hint.with("required_usd", needed));
        Some(RunError { retryable: Some(needed <= left), ..error })
    }

    /// The call has become a run, has ended without one or, with a question, is set aside.
    pub fn pass_call(&mut self, position: usize, question: Option<Question>) {
        match &mut self.job {
            Some(job) => {
                self.size = self.size.saturating_add(question.is_none().into());
                job.pass_call(position, question);
            }
            None => self.progress.next = position.saturating_add(1),
        }
    }

    pub fn count_end(&mut self, position: usize, end: CallEnd) {
        self.progress.spent = self.progress.spent.saturating_add(end.spent);
        if let Some(tally) = self.job.as_mut().and_then(|job| job.tally_mut(position)) {
            let is_empty = end.status == RunStatus::Completed && !end.ends_item();
            tally.add(CallStatus::Run(end.status), 1);
            tally.empty = tally.empty.saturating_add(is_empty.into());
            tally.reused = tally.reused.saturating_add(end.is_reused.into());
            tally.charge = tally.charge.saturating_add(end.charge);
        }
        // A waterfall ends with its only item.
        match end.finality.filter(|_| self.mode == BatchMode::FirstSuccess) {
            // Even after a stop that came too late.
            Some(Halt::Succeeded) => self.progress.halt = Some(Halt::Succeeded),
            Some(reason) => self.halt_for(reason),
            None => {}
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
