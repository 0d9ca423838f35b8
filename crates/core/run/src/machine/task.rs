//! The steps of an async run, once the provider has taken the task.

use toolbooth_terms::{
    bill::Ending,
    connector::{TASK_ID, Task, TaskEnd},
    reply::Reply,
    token::TokenFault,
    verdict,
};
use toolbooth_wire::{RunError, RunStatus, run::Origin, text::shorten};

use super::{Machine, backoff_ms};
use crate::{
    event::{Body, Report, Unsent},
    record::Step,
};

/// Refusals in a row before a step is given up. A provider that is merely down is tried until the deadline.
const REFUSALS_MAX: u32 = 5;
/// The time left for fetching the result after waiting for a late cost.
const AFTER_RECOST_MS: i64 = 4_000;
const ASKED_WAIT_MS_MAX: u32 = 60_000;

impl Machine<'_> {
    pub(super) fn task_step(&mut self, report: Report) {
        let Some(task) = &self.terms.connector.task else { return self.rest() };
        let step = self.progress.step;
        let refused = match &report {
            Report::Replied(reply, _) => !reply.is_2xx() && reply.status < 500 && ![408, 429].contains(&reply.status),
            Report::NotSent(cause) => {
                !matches!(cause, Unsent::Storage | Unsent::Late | Unsent::NoToken(TokenFault::Unavailable))
            }
            _ => false,
        };
        self.progress.is_platforms_fault = self.is_platforms_fault(&report);
        let wait_ms = if let Report::Replied(reply, _) = &report { reply.retry_after_ms(self.now) } else { None };
        match (step, report) {
            (Step::Cleanup, Report::Replied(reply, _)) if reply.is_2xx() || refused => self.rest(),
            (Step::Cancel, Report::Replied(reply, _)) if reply.is_2xx() || refused => {
                self.progress.cancelled = true;
                self.progress.cancel_refused = refused;
                self.progress.waits = 0;
                self.next(Step::Poll, 0);
            }
            // Polling leads back to the cancel for as long as the task runs.
            (Step::Cancel, _) => self.next(Step::Poll, task.wait_before_poll_ms(self.progress.waits)),
            (_, Report::Replied(reply, body)) if reply.is_2xx() && !reply.garbled => {
                self.progress.failures = 0;
                match step {
                    Step::Recost => self.recost(&reply),
                    Step::Fetch => self.fetched(&reply, body),
                    _ => self.observe(task, &reply, body),
                }
            }
            (Step::Poll | Step::Fetch, Report::Oversize(limit)) => self.fail_oversize(limit),
            _ => self.retry(task, refused, wait_ms.unwrap_or(0)),
        }
    }

    fn is_platforms_fault(&self, report: &Report) -> bool {
        let is_operators_key = !self.run.hold.own_key && self.terms.connector.auth.is_some();
        match report {
            Report::NotStored | Report::Stalled | Report::NotSent(Unsent::Storage) => true,
            Report::NotSent(Unsent::NoCredential | Unsent::NoToken(TokenFault::Refused(_))) => is_operators_key,
            Report::Replied(reply, _) => is_operators_key && reply.status == 401,
            _ => false,
        }
    }

    /// The task may have done its work, but nothing more can be had of it.
    fn abandon_task(&mut self, code: &str, message: &str) {
        let (origin, reason) = self.blame();
        self.fail(RunError::new(code, message, origin, self.is_safe_again()), Ending::Lost(reason));
    }

    fn retry(&mut self, task: &Task, refused: bool, asked_ms: u32) {
        let step = self.progress.step;
        let counts = refused || matches!(step, Step::Cleanup | Step::Recost);
        self.progress.failures = if counts { self.progress.failures.saturating_add(1) } else { 0 };
        if self.progress.failures >= REFUSALS_MAX {
            return self.give_up(step);
        }
        let waits = self.progress.waits;
        self.progress.waits = waits.saturating_add(1);
        let own_wait_ms = if step == Step::Poll { task.wait_before_poll_ms(waits) } else { backoff_ms(waits) };
        let wait_ms = own_wait_ms.max(asked_ms.min(ASKED_WAIT_MS_MAX));
        if step == Step::Poll && self.owes_a_cancel() {
            self.next(Step::Cancel, wait_ms);
        } else {
            self.next(step, wait_ms);
        }
    }

    fn give_up(&mut self, step: Step) {
        match step {
            Step::Cleanup => self.rest(),
            Step::Poll if self.progress.cancelled => self.end(RunStatus::Stopped, Ending::Stop),
            Step::Poll => self.abandon_task("TASK_LOST", "The provider no longer answers for the task."),
            _ => self.wrap_up(step == Step::Recost),
        }
    }

    fn owes_a_cancel(&self) -> bool {
        self.run.status == RunStatus::Stopping && !self.progress.cancelled
    }

    /// Reads the task's state from the reply to the first request or to a poll.
    pub(super) fn observe(&mut self, task: &Task, reply: &Reply, body: Body) {
        self.progress.is_platforms_fault = false;
        for (name, value) in task.references(reply) {
            // A poll's reply may use the same place for something else, so the task keeps its first id.
            if name != TASK_ID || !self.progress.references.contains_key(TASK_ID) {
                self.progress.references.insert(name, value);
            }
        }
        self.run.provider.task_id = self.progress.references.get(TASK_ID).cloned();
        let status = reply.scalar(&task.status);
        let said = status.as_deref().and_then(|status| task.end(status));
        if let Some(status) = status {
            self.run.provider.status = Some(shorten(&status, 200));
        }
        self.progress.measured = Some(self.run.plan.tariff.measure(Some(reply)));
        let error = verdict::error(&self.terms.connector, reply, self.run.hold.own_key);
        let end = match (said, &error) {
            (Some(TaskEnd::Failed), _) if self.progress.cancelled && !self.progress.cancel_refused => TaskEnd::Stopped,
            (Some(TaskEnd::Succeeded) | None, Some(_)) => TaskEnd::Failed,
            (Some(end), _) => end,
            (None, None) => return self.keep_waiting(task),
        };
        let ending = match end {
            TaskEnd::Succeeded if task.result.is_none() => self.keep(reply, body),
            TaskEnd::Succeeded => Ending::Success,
            TaskEnd::Stopped => Ending::Stop,
            TaskEnd::TimedOut => Ending::Timeout,
            TaskEnd::Failed => {
                let failed = RunError::new("TASK_FAILED", "The provider's task failed.", Origin::Provider, false);
                self.run.error =
                    error.or(Some(RunError { retryable: None, details: verdict::evidence(reply), ..failed }));
                Ending::Error
            }
        };
        self.progress.outcome = Some((end, ending));
        self.progress.waits = 0;
        match task.cost_after_ms {
            Some(delay_ms) if self.run.provider.task_id.is_some() => self.wait_for_cost(delay_ms),
            _ => self.wrap_up(true),
        }
    }

    fn wait_for_cost(&mut self, delay_ms: u32) {
        // The deadline is later once the task has ended, and it reads that from the run.
        self.run.progress = Some(self.progress.clone());
        let left_ms = self.run.deadline(self.terms).minus(AFTER_RECOST_MS).since(self.now);
        self.next(Step::Recost, delay_ms.min(u32::try_from(left_ms).unwrap_or(u32::MAX)));
    }

    fn keep_waiting(&mut self, task: &Task) {
        if self.run.provider.task_id.is_none() {
            self.fail_unusable("PROVIDER_REPLY_INVALID", "The provider's reply has no task id.", false);
        } else if self.progress.reprieve_until.is_some() {
            self.run_out_of_time();
        } else if self.owes_a_cancel() {
            self.next(Step::Cancel, 0);
        } else {
            self.next(Step::Poll, task.wait_before_poll_ms(self.progress.waits));
        }
        self.progress.waits = self.progress.waits.saturating_add(1);
    }

    fn recost(&mut self, reply: &Reply) {
        let later = self.run.plan.tariff.measure(Some(reply));
        let earlier = self.progress.measured.take().unwrap_or_default();
        self.progress.measured = Some(later.or(&earlier));
        self.wrap_up(true);
    }

    fn fetched(&mut self, reply: &Reply, body: Body) {
        let from_result = self.run.plan.tariff.measure(Some(reply));
        self.progress.measured = match self.progress.measured.take() {
            Some(polled) => Some(polled.or(&from_result)),
            None => Some(from_result),
        };
        match verdict::error(&self.terms.connector, reply, self.run.hold.own_key) {
            Some(error) => self.fail(error, Ending::Error),
            None => {
                let ending = self.keep(reply, body);
                self.end(RunStatus::Completed, ending);
            }
        }
    }

    /// Ends the run as the provider said, after fetching its result if there is one and `may_fetch`.
    pub(super) fn wrap_up(&mut self, may_fetch: bool) {
        match self.progress.outcome {
            Some((TaskEnd::Succeeded, ending)) if self.run.output.is_some() => self.end(RunStatus::Completed, ending),
            Some((TaskEnd::Succeeded, _)) if may_fetch => {
                self.progress.failures = 0;
                self.progress.waits = 0;
                self.next(Step::Fetch, 0);
            }
            Some((TaskEnd::Succeeded, _)) | None => {
                self.abandon_task("RESULT_UNAVAILABLE", "The task ended, but its result could not be fetched.");
            }
            Some((TaskEnd::Failed, ending)) => self.end(RunStatus::Failed, ending),
            Some((TaskEnd::Stopped, ending)) => self.end(RunStatus::Stopped, ending),
            Some((TaskEnd::TimedOut, ending)) => self.time_out(Origin::Provider, ending),
        }
    }
}
