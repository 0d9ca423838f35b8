//! The ways in which a run ends. Each comes down to [`Machine::end`], which writes the bill.

use toolbooth_terms::{
    bill::{self, Ending},
    connector::TASK_ID,
};
use toolbooth_wire::{
    RunError, RunStatus,
    run::{BillingReason, Origin, Outcome},
};

use super::Machine;
use crate::record::{Step, TIMEOUT};

impl Machine<'_> {
    /// The first final state wins.
    pub(super) fn end(&mut self, status: RunStatus, ending: Ending) {
        if !self.run.status.is_open() {
            return;
        }
        let ending = match ending {
            Ending::Lost(reason) if self.progress.outcome.is_some() => Ending::Undelivered(reason),
            other => other,
        };
        let tariff = &self.run.plan.tariff;
        let measured = self.progress.measured.take().unwrap_or_else(|| tariff.measure(None));
        let (price, hold) = (&self.terms.price, &self.run.hold);
        let mut bill = match self.terms.connector.x402 {
            Some(_) => bill::settle_prepaid(price, tariff, hold, ending, &measured, self.paid()),
            None => bill::settle(price, tariff, hold, ending, &measured),
        };
        self.run.status = status;
        if self.run.is_platform_fault() {
            bill.takings.platform_fault_runs = 1;
            bill.takings.platform_fault_usd = bill.takings.waived_usd;
        }
        self.run.bill = Some(bill);
        self.run.payment.iter_mut().for_each(|payment| payment.forget_extensions());
        self.run.completed_at = Some(self.now);
        self.run.provider.outcome = self.provider_outcome(ending);

        if self.leaves_a_task_running() {
            self.progress.failures = 0;
            self.next(Step::Cleanup, 0);
        } else {
            self.reconcile_or_rest();
        }
    }

    fn provider_outcome(&self, ending: Ending) -> Outcome {
        let has_answered = self.run.provider.http_status.is_some();
        let is_to_blame = self.run.error.as_ref().is_some_and(|error| error.origin == Origin::Provider);
        match self.run.status {
            RunStatus::Completed if ending == Ending::Empty => Outcome::Empty,
            RunStatus::Completed => Outcome::Success,
            RunStatus::Failed if has_answered || is_to_blame => Outcome::ProviderError,
            _ => Outcome::Pending,
        }
    }

    /// Whether the provider has a task that is not known to be over, and that can be cancelled.
    fn leaves_a_task_running(&self) -> bool {
        let can_cancel = self.terms.connector.task.as_ref().is_some_and(|task| task.cancel.is_some());
        let has_task = self.progress.references.contains_key(TASK_ID);
        let is_cancelled = self.progress.cancelled && !self.progress.cancel_refused;
        can_cancel && has_task && !is_cancelled && self.progress.outcome.is_none()
    }

    pub(super) fn fail(&mut self, error: RunError, ending: Ending) {
        self.run.error = Some(error);
        self.end(RunStatus::Failed, ending);
    }

    /// Who is to blame for a run that ends with nothing after its latest step, and why it is then free.
    pub(super) fn blame(&self) -> (Origin, BillingReason) {
        if self.progress.is_platforms_fault {
            return (Origin::Platform, BillingReason::WaivedPlatformError);
        }
        (Origin::Provider, BillingReason::WaivedProviderError)
    }

    /// The provider took the call, but gave nothing that can be charged for.
    pub(super) fn fail_unusable(&mut self, code: &str, message: &str, retryable: bool) {
        let error = RunError::new(code, message, Origin::Provider, retryable && self.is_safe_again());
        self.fail(error, Ending::Lost(BillingReason::WaivedProviderError));
    }

    pub(super) fn fail_oversize(&mut self, limit: usize) {
        let message = format!("The provider's reply is over the limit of {limit} bytes. Ask for less.");
        self.fail_unusable("REPLY_TOO_LARGE", &message, false);
    }

    pub(super) fn time_out(&mut self, origin: Origin, ending: Ending) {
        let message = format!("The run did not finish within {} ms.", self.terms.connector.max_duration_ms);
        self.run.error = Some(RunError::new(TIMEOUT, message, origin, self.is_safe_again()));
        self.end(RunStatus::TimedOut, ending);
    }

    pub(super) fn outcome_unknown(&mut self) {
        let (origin, _) = self.blame();
        let message = match origin {
            Origin::Platform => {
                "The gateway lost track of the request after it may have been sent. It was not charged."
            }
            _ => "The provider may have had the request, but its answer never came whole. It was not charged.",
        };
        let error = RunError::new("OUTCOME_UNKNOWN", message, origin, false);
        self.fail(error, Ending::Lost(BillingReason::WaivedUnknownCost));
    }
}
