//! What comes of the billable request.

use toolbooth_terms::{bill::Ending, price::Rule, reply::Reply, token::TokenFault, verdict};
use toolbooth_wire::{
    RunError, RunStatus,
    run::{BillingReason, Origin},
    text::shorten,
};

use super::{Machine, backoff_ms};
use crate::{
    event::{Body, Report, Unsent},
    record::{Progress, STORAGE_FAILED, Step},
};

/// Sends of a request that is safe to repeat, when the provider cannot be reached.
const SENDS_MAX: u32 = 3;
/// Cloudflare makes up a reply with one of these when its request never arrived.
const NEVER_ARRIVED: [u16; 5] = [521, 523, 525, 526, 530];
/// And with one of these when it may have arrived, but no answer came.
const NO_ANSWER: [u16; 3] = [520, 522, 524];

impl Machine<'_> {
    pub(super) fn sent(&mut self, report: Report) {
        match report {
            Report::Replied(reply, body) if reply.is_secondhand => self.answered(&reply, body),
            Report::Replied(reply, _) if NEVER_ARRIVED.contains(&reply.status) => self.unreachable(),
            Report::Replied(reply, _) if NO_ANSWER.contains(&reply.status) => {
                self.no_answer(&format!("gave no answer (HTTP {} on the way)", reply.status))
            }
            Report::Replied(reply, body) => self.answered(&reply, body),
            Report::Offered { offer, payer, is_funded } => self.offered(&offer, payer, is_funded),
            Report::NotSent(cause) => self.not_sent(&cause),
            Report::Deadline => self.overdue(),
            Report::Stalled => self.time_out(Origin::Platform, Ending::Lost(BillingReason::WaivedTimeout)),
            Report::Oversize(limit) => self.fail_oversize(limit),
            Report::Unreachable => self.unreachable(),
            Report::Dropped => self.no_answer("closed the connection without answering"),
            Report::Interrupted if self.may_send_again() => self.send_lost(Origin::Provider),
            // A seller has been paid, and must not get a second try at passing its failure off as the gateway's.
            Report::NotStored if self.may_send_again() && self.run.payment.is_none() => {
                self.send_lost(Origin::Platform)
            }
            Report::Interrupted => {
                self.fail_unusable("PROVIDER_REPLY_INVALID", "The provider's reply broke off.", true)
            }
            Report::NotStored | Report::InputStored | Report::Reconciled(_) => {
                let message = "The result could not be stored.";
                let error = RunError::new(STORAGE_FAILED, message, Origin::Platform, self.is_safe_again());
                self.fail(error, Ending::Lost(BillingReason::WaivedPlatformError));
            }
        }
    }

    pub(super) fn send_lost(&mut self, cause: Origin) {
        self.progress.unanswered = true;
        self.progress.is_platforms_fault |= cause == Origin::Platform;
        if self.may_send_again() { self.send_again() } else { self.outcome_unknown() }
    }

    pub(super) fn not_sent(&mut self, cause: &Unsent) {
        self.run.payment.iter_mut().for_each(|payment| payment.stay());
        if self.progress.unanswered {
            return self.outcome_unknown();
        }
        let key_owner = if self.run.hold.own_key { Origin::Client } else { Origin::Platform };
        let error = match cause {
            Unsent::Storage => {
                let message = "The input could not be stored or read. Nothing was sent.";
                RunError::new(STORAGE_FAILED, message, Origin::Platform, true)
            }
            Unsent::NoCredential => {
                let message = "The provider key, or a variable of its host, is gone or unusable. Nothing was sent.";
                RunError::new("CREDENTIAL_MISSING", message, key_owner, false)
            }
            Unsent::NoToken(TokenFault::Refused(reason)) => {
                let message = format!("The provider gave no token for the client's id and secret: {reason}.");
                RunError::new(verdict::CREDENTIAL_REFUSED, message, key_owner, false)
            }
            Unsent::NoToken(TokenFault::Unavailable) => {
                let message = "The provider's token endpoint gave no usable answer, so the call was not made.";
                RunError::new("PROVIDER_UNREACHABLE", message, Origin::Provider, true)
            }
            Unsent::NoConnection(reason) => (**reason).clone(),
            Unsent::FileGone => {
                let message = "A file in the input was deleted or expired while the run waited. Nothing was sent.";
                RunError::new("FILE_NOT_FOUND", message, Origin::Client, false)
            }
            Unsent::Late => {
                let message = "The gateway could not send the request in time. Nothing was sent.";
                RunError::new("QUEUE_TIMEOUT", message, Origin::Platform, true)
            }
            Unsent::BadRequest => {
                let message = "The request could not be built. Nothing was sent.";
                RunError::new("REQUEST_NOT_BUILT", message, Origin::Platform, false)
            }
        };
        let reason = match error.origin {
            Origin::Provider => BillingReason::WaivedProviderError,
            Origin::Platform | Origin::Client => BillingReason::WaivedPlatformError,
        };
        self.fail(error, Ending::Unbilled(reason));
    }

    fn unreachable(&mut self) {
        if self.may_send_again() {
            return self.send_again();
        }
        if self.progress.unanswered {
            return self.outcome_unknown();
        }
        let message = "The provider could not be reached.";
        let error = RunError::new("PROVIDER_UNREACHABLE", message, Origin::Provider, self.is_safe_again());
        self.fail(error, Ending::Unbilled(BillingReason::WaivedProviderError));
    }

    fn no_answer(&mut self, what_it_did: &str) {
        self.progress.unanswered = true;
        if self.may_send_again() {
            return self.send_again();
        }
        if self.progress.is_platforms_fault {
            return self.outcome_unknown();
        }
        let message = format!("The provider may have had the request, but {what_it_did}.");
        let error = RunError::new("OUTCOME_UNKNOWN", message, Origin::Provider, self.is_safe_again());
        self.fail(error, Ending::Lost(BillingReason::WaivedUnknownCost));
    }

    fn may_send_again(&self) -> bool {
        self.terms.connector.request.idempotency_header.is_some() && self.progress.failures < SENDS_MAX - 1
    }

    fn send_again(&mut self) {
        self.progress.was_token_refused = false;
        self.next(Step::Send, backoff_ms(self.progress.failures));
        self.progress.failures = self.progress.failures.saturating_add(1);
    }

    fn answered(&mut self, reply: &Reply, body: Body) {
        let connector = &self.terms.connector;
        let request_id = reply.request_id(connector.response.request_id.as_ref());
        self.run.provider.http_status = Some(reply.status);
        self.run.provider.request_id = request_id.map(|id| shorten(&id, 200));
        self.run.payment.iter_mut().for_each(|payment| payment.note_receipt(reply));
        if connector.response.repeat_when.holds(reply) {
            return self.repeat(reply);
        }

        let Progress { attempt, unanswered: was_unanswered, is_platforms_fault, .. } = self.progress;
        self.progress = Progress { attempt, is_platforms_fault, ..Progress::default() };
        self.progress.measured = Some(self.run.plan.tariff.measure(Some(reply)));
        if let Some(error) = verdict::error(connector, reply, self.run.hold.own_key) {
            self.refused(reply, error, was_unanswered);
        } else if reply.garbled {
            let message = "The provider's reply is not the JSON that it claims to be, or its compression is unknown.";
            self.fail_unusable("PROVIDER_REPLY_INVALID", message, true);
        } else if let Some(task) = &connector.task {
            self.observe(task, reply, body);
        } else {
            let ending = self.keep(reply, body);
            self.end(RunStatus::Completed, ending);
        }
    }

    /// The provider is not ready, and counts the same request again as one call.
    fn repeat(&mut self, reply: &Reply) {
        let asked_ms = reply.retry_after_ms(self.now).unwrap_or(0);
        self.next(Step::Send, asked_ms.max(backoff_ms(self.progress.waits)));
        self.progress.waits = self.progress.waits.saturating_add(1);
    }

    fn refused(&mut self, reply: &Reply, error: RunError, was_unanswered: bool) {
        let mut ending = verdict::error_ending(&error);
        let says_nothing_of_earlier_sends = reply.status >= 500 || reply.status == 408 || ending != Ending::Error;
        if was_unanswered && says_nothing_of_earlier_sends {
            return self.outcome_unknown();
        }
        // A task that was turned down never ran.
        let is_turned_down =
            self.terms.connector.task.is_some() && (400..500).contains(&reply.status) && !reply.is_secondhand;
        if is_turned_down && ending == Ending::Error {
            ending = Ending::Unbilled(BillingReason::WaivedProviderError);
        }
        // The provider did the work before it sent us on, so it is owed.
        let has_done_the_work = reply.is_secondhand || [302, 303].contains(&reply.status);
        if has_done_the_work && ending == Ending::Error && self.terms.price.rules.error == Rule::Waive {
            ending = Ending::Lost(BillingReason::WaivedProviderError);
        }
        self.run.provider.headers = reply.shown_headers(&self.terms.connector.response);
        self.run.retry_after_ms = reply.retry_after_ms(self.now);
        self.fail(error, ending);
    }
}
