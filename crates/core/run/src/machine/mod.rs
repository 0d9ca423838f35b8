//! The life of a run: a pure function of its state, an event and the time.

mod end;
mod pay;
mod send;
mod task;
#[cfg(test)]
mod tests;

use toolbooth_terms::{
    Terms,
    bill::Ending,
    reply::{Content, Reply},
    verdict,
};
use toolbooth_wire::{
    Millis, RunError, RunStatus, SECOND_MS,
    contract::Effects,
    run::{BillingReason, Origin},
};

use crate::{
    event::{Body, Event, Report, Unsent},
    record::{Output, Progress, Run, Step, WATCHDOG_MS},
};

/// A deadline noticed this late was missed by us, not by the provider.
const NOTICED_LATE_MS: i64 = 30 * SECOND_MS;
/// A task whose deadline is noticed this late may have finished while the runtime was down.
const UNWATCHED_MS: i64 = SECOND_MS;
/// For a last poll, and for fetching what it finds.
const REPRIEVE_MS: i64 = 20 * SECOND_MS;

struct Machine<'a> {
    run: &'a mut Run,
    progress: Progress,
    terms: &'a Terms,
    now: Millis,
    output_text: Option<String>,
    /// Whether anything is left to do.
    continues: bool,
}

/// Returns an output that must be stored in the run's row.
pub fn advance(run: &mut Run, terms: &Terms, event: Event, now: Millis) -> Option<String> {
    let progress = run.progress.clone()?;
    let mut machine = Machine { run, progress, terms, now, output_text: None, continues: true };
    if matches!(event, Event::Report(_) | Event::Lost | Event::TokenRefused) {
        machine.progress.begun = false;
    }
    match (event, machine.progress.step) {
        (Event::Stop, _) => machine.stop(),
        (Event::Withdrawn(reason), _) => machine.withdraw(*reason),
        (Event::TokenRefused, step) => machine.token_refused(step),
        (event, Step::Reconcile) => machine.reconciled(event),
        (Event::Overdue, _) => machine.overdue(),
        (Event::Report(Report::InputStored), Step::StoreInput) => machine.next(Step::Send, 0),
        (_, Step::StoreInput) => machine.not_sent(&Unsent::Storage),
        (Event::Lost, Step::Send) => machine.send_lost(Origin::Platform),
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
    fn next(&mut self, step: Step, wait_ms: u32) {
        self.progress.step = step;
        self.progress.due_at = self.now.plus(wait_ms);
    }

    fn token_refused(&mut self, step: Step) {
        self.progress.was_token_refused = true;
        self.next(step, 0);
    }

    fn rest(&mut self) {
        self.continues = false;
    }

    /// Doing a read again is harmless. A write may already have happened.
    fn is_safe_again(&self) -> bool {
        self.terms.connector.effects == Effects::Read
    }

    fn overdue(&mut self) {
        let late_ms = self.now.since(self.run.deadline(self.terms));
        let has_task = self.run.provider.task_id.is_some() && self.run.status.is_open();
        if late_ms < UNWATCHED_MS || !has_task || self.progress.reprieve_until.is_some() {
            return self.run_out_of_time();
        }
        let mut until = self.now.plus(REPRIEVE_MS);
        // A step can report this late with no downtime at all.
        if late_ms <= WATCHDOG_MS + UNWATCHED_MS {
            until = until.min(self.run.last_moment(self.terms));
        }
        self.progress.reprieve_until = Some(until);
        let step = if self.progress.outcome.is_some() { self.progress.step } else { Step::Poll };
        self.next(step, 0);
    }

    fn run_out_of_time(&mut self) {
        let noticed_at = self.progress.reprieve_until.map_or(self.now, |until| until.minus(REPRIEVE_MS));
        let noticed_late = noticed_at.since(self.run.planned_deadline(self.terms)) > NOTICED_LATE_MS;
        if self.run.started_at.is_none() {
            let message = "The run waited too long for its provider's pace or behind other runs, and was never sent.";
            self.run.error = Some(RunError::new("QUEUE_TIMEOUT", message, Origin::Client, true));
            self.end(RunStatus::TimedOut, Ending::Unbilled(BillingReason::WaivedTimeout));
        } else if self.progress.outcome.is_some() {
            self.wrap_up(false);
        } else if self.progress.unanswered {
            self.outcome_unknown();
        } else if self.run.status == RunStatus::Stopping {
            self.end(RunStatus::Stopped, Ending::Stop);
        } else if noticed_late || self.progress.is_platforms_fault {
            self.time_out(Origin::Platform, Ending::Lost(BillingReason::WaivedTimeout));
        } else {
            self.time_out(Origin::Provider, Ending::Timeout);
        }
    }

    fn stop(&mut self) {
        if self.run.has_had_no_effect() {
            self.end(RunStatus::Stopped, Ending::Unbilled(BillingReason::WaivedStopped));
        } else if self.run.is_stoppable(self.terms) && self.progress.outcome.is_none() {
            self.run.status = RunStatus::Stopping;
            // A step under way is left to finish, and what follows it is the cancel.
            if !self.progress.begun && self.progress.step == Step::Poll {
                self.next(Step::Cancel, 0);
            }
        }
    }

    fn withdraw(&mut self, reason: RunError) {
        if self.run.has_had_no_effect() {
            self.run.error = Some(reason);
            self.end(RunStatus::Stopped, Ending::Unbilled(BillingReason::WaivedStopped));
        } else if self.run.awaits_resend() {
            self.outcome_unknown();
        }
    }

    /// Makes this reply the run's result.
    fn keep(&mut self, reply: &Reply, body: Body) -> Ending {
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
        let content_type = reply.content_type.clone();
        self.run.output =
            Some(Output { content, content_type, bytes: reply.bytes, blob, is_cut_short: reply.is_cut_short });
        self.run.provider.headers = reply.shown_headers(&connector.response);
        if let Some(pagination) = &connector.pagination {
            self.run.next_page = pagination.next(self.run.plan.page, &connector.request, reply);
        }
        verdict::success_ending(connector, reply)
    }
}
