//! A run as it is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_terms::{
    Plan, Terms,
    bill::{Bill, Ending, Hold},
    connector::TaskEnd,
    price::Measured,
    reply::Content,
    x402::Payment,
};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, RunError, RunStatus, SECOND_MS, Usd,
    connection::ConnectionUse,
    limits::ROW_PAYLOAD_BYTES_MAX,
    run::{Caller, Channel, Origin, ProviderResponse},
};

use crate::inner_file::InnerFile;

pub(crate) const STORAGE_FAILED: &str = "STORAGE_FAILED";
pub(crate) const TIMEOUT: &str = "TIMEOUT";

/// A run ends within its tool's duration plus 60 s. That minute is shared out among these.
const QUEUE_MS: i64 = 50 * SECOND_MS;
const WRAP_UP_MS: i64 = 5 * SECOND_MS;
pub const WATCHDOG_MS: i64 = 4 * SECOND_MS;
const _: () = assert!(QUEUE_MS + WRAP_UP_MS + WATCHDOG_MS < 60 * SECOND_MS);

/// The time for a step after the run has ended.
const CLEANUP_MS: i64 = 10 * SECOND_MS;
const NONCE_CHARS: usize = 16;
const ACCOUNT_CHARS: usize = 6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub seq: i64,
    pub id: String,
    pub status: RunStatus,
    pub terms_id: String,
    pub idempotency_key: String,
    pub fingerprint: String,
    pub caller: Caller,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app_id: Option<String>,
    /// Stays the same when the app connects again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app_client: Option<String>,
    /// The owner allowed this very call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_approved: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<Box<RunConnection>>,
    /// The account's rules as they were when it passed them. `None` if the account had never had any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_version: Option<u64>,
    /// If it gave a `max_age_s`: what is equal for the calls that it can stand for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reuse_key: Option<String>,
    /// The number of the batch that it is a call of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<i64>,
    /// Its request went more than once, so the last reply does not tell what the provider did.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_resent: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    pub channel: Channel,
    pub session_id: Option<String>,
    pub created_at: Millis,
    pub started_at: Option<Millis>,
    pub completed_at: Option<Millis>,
    pub max_cost: Usd,
    pub hold: Hold,
    pub plan: Plan,
    /// `None` once nothing is left to do. It can outlast the run, to cancel a task upstream.
    pub progress: Option<Progress>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payment: Option<Box<Payment>>,
    pub provider: ProviderResponse,
    pub error: Option<RunError>,
    pub retry_after_ms: Option<u32>,
    pub bill: Option<Bill>,
    pub refunded: Usd,
    /// Otherwise the input is in the row.
    pub input_blob: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_blob_bytes: Option<usize>,
    pub output: Option<Output>,
    pub next_page: Option<Value>,
    pub expires_at: Option<Millis>,
    pub erased: bool,
    /// The files in base64 that a job has taken out of the result, and stored beside it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<InnerFile>,
    /// Where a step that was given up may yet store a reply, or a job its files. It is emptied when the result expires.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stray_folder: Option<String>,
}

/// The connection that a run was accepted with. No other takes its place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunConnection {
    pub used: ConnectionUse,
    /// The gateway's, for the link to connect again.
    pub origin: String,
    /// The number of the token that its latest step was given.
    pub token: u64,
}

/// Who asked for a run, and at what price.
pub struct Order {
    pub terms_id: String,
    pub idempotency_key: String,
    pub fingerprint: String,
    pub caller: Caller,
    pub app_id: Option<String>,
    pub channel: Channel,
    pub session_id: Option<String>,
    pub max_cost: Usd,
    pub hold: Hold,
    pub plan: Plan,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub content: Content,
    pub content_type: String,
    pub bytes: usize,
    /// Otherwise it is in the row.
    pub blob: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut_short: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    StoreInput,
    /// The billable request.
    #[default]
    Send,
    Poll,
    Cancel,
    /// The poll that reads a late cost.
    Recost,
    Fetch,
    /// A cancel after the run has ended.
    Cleanup,
    /// Asks the chain about a payment, after the run has ended and the payment has expired.
    Reconcile,
}

impl Step {
    fn may_bring_result(self, terms: &Terms) -> bool {
        match self {
            Self::Send | Self::Poll => terms.connector.task.as_ref().is_none_or(|task| task.result.is_none()),
            Self::Fetch => true,
            Self::StoreInput | Self::Cancel | Self::Recost | Self::Cleanup | Self::Reconcile => false,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub step: Step,
    pub due_at: Millis,
    /// The step has begun. Stored before it does, so a crash is known for what it may have sent.
    pub begun: bool,
    /// Steps begun so far. A report for an earlier one is stale.
    pub attempt: u32,
    pub waits: u32,
    pub failures: u32,
    /// An earlier send got no answer, so the provider may have acted on it.
    pub unanswered: bool,
    /// The gateway, and not the provider, is why that send or the task's latest step came to nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_platforms_fault: bool,
    /// The step goes once more, because the provider refused the connection's token and so did nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_token_refused: bool,
    /// The provider has answered a cancel, and whether with a refusal.
    pub cancelled: bool,
    pub cancel_refused: bool,
    pub references: BTreeMap<String, String>,
    pub measured: Option<Measured>,
    /// How the provider says that its task ended, and what that will cost.
    pub outcome: Option<(TaskEnd, Ending)>,
    /// The deadline passed while nobody was looking, so the task has until this time for a last poll.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reprieve_until: Option<Millis>,
}

/// An id holds the run's number, so finding a run needs no index, and a nonce, so ids cannot be guessed.
fn run_id(seq: i64, nonce: &str) -> String {
    format!("run_{nonce:0>NONCE_CHARS$.NONCE_CHARS$}{seq:x}")
}

/// It starts as the account's id does, which lets the operator find a run by its id alone.
pub fn nonce_in_account(account_id: &str, random: &str) -> String {
    format!("{:0>ACCOUNT_CHARS$.ACCOUNT_CHARS$}{random}", account_id.trim_start_matches("acct_"))
}

/// How the id of the run's account starts, unless the run is older than that rule.
pub fn account_prefix_of(run_id: &str) -> Option<String> {
    seq_of(run_id)?;
    Some(format!("acct_{}", run_id.strip_prefix("run_")?.get(..ACCOUNT_CHARS)?))
}

pub fn seq_of(run_id: &str) -> Option<i64> {
    let digits = run_id.strip_prefix("run_")?.get(NONCE_CHARS..)?;
    let seq = u64::from_str_radix(digits, 16).ok()?;
    // JavaScript carries the number to SQL.
    (seq < 1 << 53).then_some(seq as i64)
}

impl Run {
    /// A run that has no step scheduled yet.
    pub fn ready(seq: i64, nonce: &str, order: Order, now: Millis) -> Self {
        Self {
            seq,
            id: run_id(seq, nonce),
            status: RunStatus::Ready,
            terms_id: order.terms_id,
            idempotency_key: order.idempotency_key,
            fingerprint: order.fingerprint,
            caller: order.caller,
            app_id: order.app_id,
            app_client: None,
            is_approved: false,
            connection: None,
            rules_version: None,
            reuse_key: None,
            batch: None,
            was_resent: false,
            traceparent: None,
            channel: order.channel,
            session_id: order.session_id,
            max_cost: order.max_cost,
            hold: order.hold,
            plan: order.plan,
            created_at: now,
            started_at: None,
            completed_at: None,
            progress: None,
            payment: None,
            provider: ProviderResponse::default(),
            error: None,
            retry_after_ms: None,
            bill: None,
            refunded: Usd::ZERO,
            input_blob: None,
            input_blob_bytes: None,
            output: None,
            next_page: None,
            expires_at: None,
            erased: false,
            files: Vec::new(),
            stray_folder: None,
        }
    }

    pub fn block(&mut self, reason: RunError, now: Millis) {
        self.status = RunStatus::Blocked;
        self.error = Some(reason);
        self.completed_at = Some(now);
    }

    /// Gives the run its first step.
    pub fn schedule(&mut self, step: Step, due_at: Millis) {
        self.progress = Some(Progress { step, due_at, ..Progress::default() });
    }

    /// Whether its provider has turned its token away, and it waits to be sent with another.
    pub fn awaits_resend(&self) -> bool {
        let is_waiting =
            |progress: &Progress| progress.step == Step::Send && progress.was_token_refused && !progress.begun;
        self.status.is_open() && self.progress.as_ref().is_some_and(is_waiting)
    }

    /// Returns the step that has now begun, and the number of this attempt.
    pub fn begin_step(&mut self, now: Millis) -> Option<(Step, u32)> {
        let progress = self.progress.as_mut()?;
        progress.begun = true;
        progress.attempt = progress.attempt.saturating_add(1);
        if progress.step == Step::Send && !progress.was_token_refused {
            // The request that only asked for the price does not count.
            self.was_resent |=
                self.payment.as_ref().map_or(self.started_at.is_some(), |payment| payment.owed().is_some());
            self.payment.iter_mut().for_each(|payment| payment.depart());
        }
        if progress.step == Step::Send && self.status == RunStatus::Ready {
            self.status = RunStatus::Running;
            self.started_at = Some(now);
        }
        Some((progress.step, progress.attempt))
    }

    pub fn step(&self) -> Option<Step> {
        self.progress.as_ref().map(|progress| progress.step)
    }

    /// The most that its next step keeps in memory until the provider answers: a large input, and the results that it
    /// sends as files, which may have been in their rows.
    pub fn bytes_to_send(&self) -> usize {
        if self.step() != Some(Step::Send) {
            return 0;
        }
        let results = self.plan.file_handles.iter().filter(|handle| seq_of(handle).is_some()).count();
        results.saturating_mul(ROW_PAYLOAD_BYTES_MAX).saturating_add(self.input_blob_bytes.unwrap_or(0))
    }

    pub fn charge(&self) -> Usd {
        self.bill.as_ref().map_or(Usd::ZERO, Bill::charge)
    }

    /// Whether it has failed through the gateway's own fault.
    pub fn is_platform_fault(&self) -> bool {
        let has_failed = matches!(self.status, RunStatus::Failed | RunStatus::TimedOut);
        has_failed && self.error.as_ref().is_some_and(|error| error.origin == Origin::Platform)
    }

    /// Whether that fault was in storing its reply, or in doing so in time.
    pub fn is_storage_fault(&self) -> bool {
        let has_code = |error: &RunError| [STORAGE_FAILED, TIMEOUT].contains(&error.code.as_str());
        self.is_platform_fault() && self.error.as_ref().is_some_and(has_code)
    }

    pub fn reserved(&self) -> Usd {
        if self.status == RunStatus::Blocked { Usd::ZERO } else { self.hold.reserved() }
    }

    pub fn latency_ms(&self) -> Option<i64> {
        Some(self.completed_at?.since(self.started_at?))
    }

    pub fn is_expired(&self, now: Millis) -> bool {
        self.erased || self.expires_at.is_some_and(|end| end <= now)
    }

    pub fn forget_quotations(&mut self) {
        self.next_page = None;
        self.files.clear();
        self.provider.headers.clear();
        if self.status != RunStatus::Blocked
            && let Some(error) = &mut self.error
        {
            error.details = None;
        }
    }

    /// Whether it is open, and its billable request has yet to be answered.
    pub fn is_sending(&self) -> bool {
        let step = self.progress.as_ref().map(|progress| progress.step);
        self.status.is_open() && matches!(step, Some(Step::StoreInput | Step::Send))
    }

    pub fn deadline(&self, terms: &Terms) -> Millis {
        let reprieve_until = self.progress.as_ref().and_then(|progress| progress.reprieve_until);
        self.planned_deadline(terms).max(reprieve_until.unwrap_or_default())
    }

    /// The duration counts from the start. A run that waited in line still gets at least half of it.
    pub(crate) fn planned_deadline(&self, terms: &Terms) -> Millis {
        let duration = terms.connector.max_duration_ms;
        let latest = self.created_at.plus(QUEUE_MS).plus(duration);
        let Some(started_at) = self.started_at else { return latest.minus(i64::from(duration / 2)) };
        let task_has_ended = self.progress.as_ref().is_some_and(|progress| progress.outcome.is_some());
        if task_has_ended {
            return self.last_moment(terms);
        }
        latest.min(started_at.plus(duration))
    }

    /// No step may go on past this, unless the runtime has been down.
    pub(crate) fn last_moment(&self, terms: &Terms) -> Millis {
        self.created_at.plus(QUEUE_MS).plus(terms.connector.max_duration_ms).plus(WRAP_UP_MS)
    }

    /// For a step that begins now.
    pub fn step_deadline(&self, terms: &Terms, now: Millis) -> Millis {
        if matches!(self.step(), Some(Step::Cleanup | Step::Reconcile)) {
            now.plus(CLEANUP_MS)
        } else {
            self.deadline(terms)
        }
    }

    pub fn is_stoppable(&self, terms: &Terms) -> bool {
        let cancels = terms.connector.task.as_ref().is_some_and(|task| task.cancel.is_some());
        self.has_had_no_effect() || (self.status == RunStatus::Running && cancels)
    }

    /// Whether it is waiting to be sent, and its provider has done nothing for it.
    pub fn has_had_no_effect(&self) -> bool {
        let was_answered = self.progress.as_ref().is_some_and(|progress| !progress.unanswered);
        self.status == RunStatus::Ready || (self.awaits_resend() && was_answered)
    }

    pub fn check_ended(&self) -> Result<(), ApiError> {
        if !self.status.is_open() {
            return Ok(());
        }
        let hint = Hint::new(HintCode::PollRun, "Wait for the run to end.").with("run_id", &self.id);
        Err(ApiError::new(Code::RunStillOpen, "The run has not ended yet.", hint))
    }

    pub fn blob_key(&self, account_id: &str, name: &str) -> String {
        format!("{account_id}/{}/{name}", self.id)
    }

    /// Where the current step's reply goes, if it can become the result. Each attempt has its own key, so a late one
    /// cannot overwrite the result that was charged for.
    pub fn step_output_key(&self, terms: &Terms, account_id: &str) -> Option<String> {
        let progress = self.progress.as_ref()?;
        if !progress.step.may_bring_result(terms) {
            return None;
        }
        Some(self.blob_key(account_id, &format!("output-{}", progress.attempt)))
    }

    pub fn output_blob(&self) -> Option<&str> {
        self.output.as_ref()?.blob.as_deref()
    }
}
