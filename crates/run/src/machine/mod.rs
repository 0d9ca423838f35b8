//! The life of a run: a pure function of its state, an event and the time.

mod task;

use toolbooth_terms::{
    Terms,
    bill::{self, Ending},
    reply::{Content, Reply},
    task::TASK_ID,
    verdict,
};
use toolbooth_wire::{
    Millis,
    contract::Effects,
    run::{BillingReason, Origin, Outcome, RunError, RunStatus},
    text::shorten,
    time::SECOND_MS,
};

use crate::{Body, Event, Output, Progress, Report, Run, Step, Unsent};

/// Sends of a request that is safe to repeat, when the provider cannot be reached.
const SENDS_MAX: u32 = 3;
/// A deadline noticed this late was missed by us, not by the provider.
const NOTICED_LATE_MS: i64 = 30 * SECOND_MS;

struct Machine<'a> {
    pub run: &'a mut Run,
    pub progress: Progress,
    pub terms: &'a Terms,
    pub now: Millis,
    output_text: Option<String>,
    /// Whether anything is left to do.
    continues: bool,
}

/// Returns an output that must be stored in the run's row.
pub fn advance(run: &mut Run, terms: &Terms, event: Event, now: Millis) -> Option<String> {
    let progress = run.progress.clone()?;
    let mut machine = Machine { run, progress, terms, now, output_text: None, continues: true };
    if matches!(event, Event::Report(_) | Event::Lost) {
        machine.progress.begun = false;
    }
    match (event, machine.progress.step) {
        (Event::Stop, _) => machine.stop(),
        (Event::Overdue, _) => machine.overdue(),
        (Event::Report(Report::InputStored), Step::StoreInput) => machine.next(Step::Send, 0),
        (_, Step::StoreInput) => machine.not_sent(&Unsent::Storage),
        (Event::Lost, Step::Send) => machine.send_lost(),
        (Event::Report(report), Step::Send) => machine.sent(report),
        // The other steps are free and safe to repeat.
        (Event::Lost, _) => machine.task_step(Report::Unreachable),
        (Event::Report(report), _) => machine.task_step(report),
    }
    machine.run.progress = machine.continues.then_some(machine.progress);
    machine.output_text
}

fn backoff_ms(waits: u32) -> u32 {
    250u32 << waits.min(5)
}

impl Machine<'_> {
    pub fn next(&mut self, step: Step, wait_ms: u32) {
        (self.progress.step, self.progress.due_at) = (step, self.now.plus(wait_ms));
    }

    pub fn rest(&mut self) {
        self.continues = false;
    }

    /// The first final state wins.
    pub fn end(&mut self, status: RunStatus, ending: Ending) {
        if !self.run.status.is_open() {
            return;
        }
        let ending = match ending {
            Ending::Lost(reason) if self.progress.outcome.is_some() => Ending::Undelivered(reason),
            other => other,
        };
        let Run { plan, hold, .. } = &*self.run;
        let measured = self.progress.measured.take().unwrap_or_else(|| plan.tariff.measure(None));
        self.run.bill = Some(bill::settle(&self.terms.price, &plan.tariff, hold, ending, &measured));
        (self.run.status, self.run.completed_at) = (status, Some(self.now));
        self.run.provider.outcome = match (status, ending) {
            (RunStatus::Completed, Ending::Empty) => Outcome::Empty,
            (RunStatus::Completed, _) => Outcome::Success,
            (RunStatus::Failed, _) if self.run.provider.http_status.is_some() => Outcome::ProviderError,
            (RunStatus::Failed, _) if self.run.error.as_ref().is_some_and(|e| e.origin == Origin::Provider) => {
                Outcome::ProviderError
            }
            _ => Outcome::Pending,
        };
        let cancels = self.terms.connector.task.as_ref().is_some_and(|task| task.cancel.is_some());
        let Progress { outcome, cancelled, cancel_refused, references, .. } = &self.progress;
        self.continues =
            cancels && outcome.is_none() && (!cancelled || *cancel_refused) && references.contains_key(TASK_ID);
        self.progress.failures = 0;
        self.next(Step::Cleanup, 0);
    }

    pub fn fail(&mut self, error: RunError, ending: Ending) {
        self.run.error = Some(error);
        self.end(RunStatus::Failed, ending);
    }

    /// Doing a read again is harmless. A write may already have happened.
    pub fn is_safe_again(&self) -> bool {
        self.terms.connector.effects == Effects::Read
    }

    /// The provider took the call, but gave nothing that can be charged for.
    pub fn fail_unusable(&mut self, code: &str, message: &str, retryable: bool) {
        let error = RunError::new(code, message, Origin::Provider, retryable && self.is_safe_again());
        self.fail(error, Ending::Lost(BillingReason::WaivedProviderError));
    }

    pub fn fail_oversize(&mut self, limit: usize) {
        let message = format!("The provider's reply is over the limit of {limit} bytes. Ask for less.");
        self.fail(
            RunError::new("REPLY_TOO_LARGE", message, Origin::Provider, false),
            Ending::Lost(BillingReason::WaivedProviderError),
        );
    }

    pub fn time_out(&mut self, origin: Origin, ending: Ending) {
        let message = format!("The run did not finish within {} ms.", self.terms.connector.max_duration_ms);
        self.run.error = Some(RunError::new("TIMEOUT", message, origin, self.is_safe_again()));
        self.end(RunStatus::TimedOut, ending);
    }

    fn outcome_unknown(&mut self) {
        let message = "The gateway lost track of the request after it may have been sent. It was not charged.";
        self.fail(
            RunError::new("OUTCOME_UNKNOWN", message, Origin::Platform, false),
            Ending::Lost(BillingReason::WaivedUnknownCost),
        );
    }

    pub fn overdue(&mut self) {
        let noticed_late = self.now.since(self.run.deadline(self.terms)) > NOTICED_LATE_MS;
        if self.run.started_at.is_none() {
            let message = "The run waited too long behind the account's other runs, and was never sent.";
            self.run.error = Some(RunError::new("QUEUE_TIMEOUT", message, Origin::Client, true));
            self.end(RunStatus::TimedOut, Ending::Unbilled(BillingReason::WaivedTimeout));
        } else if self.progress.outcome.is_some() {
            self.wrap_up(false);
        } else if self.progress.unanswered {
            self.outcome_unknown();
        } else if self.run.status == RunStatus::Stopping {
            self.end(RunStatus::Stopped, Ending::Stop);
        } else if noticed_late {
            self.time_out(Origin::Platform, Ending::Lost(BillingReason::WaivedTimeout));
        } else {
            self.time_out(Origin::Provider, Ending::Timeout);
        }
    }

    fn stop(&mut self) {
        if self.run.status == RunStatus::Ready {
            self.end(RunStatus::Stopped, Ending::Unbilled(BillingReason::WaivedStopped));
        } else if self.run.is_stoppable(self.terms) && self.progress.outcome.is_none() {
            self.run.status = RunStatus::Stopping;
            // A step under way is left to finish, and what follows it is the cancel.
            if !self.progress.begun && self.progress.step == Step::Poll {
                self.next(Step::Cancel, 0);
            }
        }
    }

    fn not_sent(&mut self, cause: &Unsent) {
        if self.progress.unanswered {
            return self.outcome_unknown();
        }
        let key_owner = if self.run.hold.own_key { Origin::Client } else { Origin::Platform };
        let error = match cause {
            Unsent::Storage => RunError::new(
                "STORAGE_FAILED",
                "The input could not be stored or read. Nothing was sent.",
                Origin::Platform,
                true,
            ),
            Unsent::NoCredential => RunError::new(
                "CREDENTIAL_MISSING",
                "The provider key is gone or unusable. Nothing was sent.",
                key_owner,
                false,
            ),
            Unsent::BadRequest => RunError::new(
                "REQUEST_NOT_BUILT",
                "The request could not be built. Nothing was sent.",
                Origin::Platform,
                false,
            ),
        };
        self.fail(error, Ending::Unbilled(BillingReason::WaivedPlatformError));
    }

    fn may_send_again(&self) -> bool {
        self.terms.connector.request.idempotency_header.is_some() && self.progress.failures < SENDS_MAX - 1
    }

    fn send_again(&mut self) {
        self.next(Step::Send, backoff_ms(self.progress.failures));
        self.progress.failures = self.progress.failures.saturating_add(1);
    }

    fn send_lost(&mut self) {
        self.progress.unanswered = true;
        if self.may_send_again() { self.send_again() } else { self.outcome_unknown() }
    }

    fn sent(&mut self, report: Report) {
        match report {
            Report::Replied(reply, body) => self.answered(&reply, body),
            Report::NotSent(cause) => self.not_sent(&cause),
            Report::Deadline => self.overdue(),
            Report::Stalled => self.time_out(Origin::Platform, Ending::Lost(BillingReason::WaivedTimeout)),
            Report::Oversize(limit) => self.fail_oversize(limit),
            Report::Unreachable | Report::Interrupted | Report::NotStored if self.may_send_again() => {
                self.progress.unanswered |= !matches!(report, Report::Unreachable);
                self.send_again();
            }
            Report::Unreachable if self.progress.unanswered => self.outcome_unknown(),
            Report::Unreachable => {
                let message = "The provider could not be reached, or closed the connection without answering.";
                let error = RunError::new("PROVIDER_UNREACHABLE", message, Origin::Provider, self.is_safe_again());
                self.fail(error, Ending::Unbilled(BillingReason::WaivedProviderError));
            }
            Report::Interrupted => {
                self.fail_unusable("PROVIDER_REPLY_INVALID", "The provider's reply broke off.", true)
            }
            Report::NotStored | Report::InputStored => {
                let error = RunError::new(
                    "STORAGE_FAILED",
                    "The result could not be stored.",
                    Origin::Platform,
                    self.is_safe_again(),
                );
                self.fail(error, Ending::Lost(BillingReason::WaivedPlatformError));
            }
        }
    }

    fn answered(&mut self, reply: &Reply, body: Body) {
        let connector = &self.terms.connector;
        self.run.provider.http_status = Some(reply.status);
        self.run.provider.request_id =
            reply.request_id(connector.response.request_id.as_ref()).map(|id| shorten(&id, 200));
        if connector.response.repeat_when.holds(reply) {
            self.next(Step::Send, reply.retry_after_ms().unwrap_or(0).max(backoff_ms(self.progress.waits)));
            self.progress.waits = self.progress.waits.saturating_add(1);
            return;
        }
        let was_unanswered = self.progress.unanswered;
        self.progress = Progress { attempt: self.progress.attempt, ..Progress::default() };
        self.progress.measured = Some(self.run.plan.tariff.measure(Some(reply)));
        if let Some(error) = verdict::error(connector, reply, self.run.hold.own_key) {
            let ending = match verdict::error_ending(&error) {
                // Such an answer to a repeat says nothing of the send before it.
                ending if was_unanswered && (reply.status >= 500 || reply.status == 408 || ending != Ending::Error) => {
                    return self.outcome_unknown();
                }
                // A task that was turned down never ran.
                Ending::Error if connector.task.is_some() && (400..500).contains(&reply.status) => {
                    Ending::Unbilled(BillingReason::WaivedProviderError)
                }
                ending => ending,
            };
            self.run.retry_after_ms = reply.retry_after_ms();
            self.fail(error, ending);
        } else if reply.garbled {
            self.fail_unusable(
                "PROVIDER_REPLY_INVALID",
                "The provider's reply is not the JSON that it claims to be.",
                true,
            );
        } else if let Some(task) = &connector.task {
            self.observe(task, reply, body);
        } else {
            let ending = self.keep(reply, body);
            self.end(RunStatus::Completed, ending);
        }
    }

    /// Makes this reply the run's result.
    pub fn keep(&mut self, reply: &Reply, body: Body) -> Ending {
        let connector = &self.terms.connector;
        let blob = match body {
            Body::Blob(key) => Some(key),
            Body::Text(text) => {
                self.output_text = Some(text);
                None
            }
            Body::Dropped => return Ending::Lost(BillingReason::WaivedPlatformError),
        };
        let content = if reply.bytes == 0 { Content::Text } else { reply.content };
        self.run.output = Some(Output { content, content_type: reply.content_type.clone(), bytes: reply.bytes, blob });
        self.run.next_page =
            connector.pagination.as_ref().and_then(|pagination| pagination.next(self.run.plan.page, reply));
        verdict::success_ending(connector, reply)
    }
}
