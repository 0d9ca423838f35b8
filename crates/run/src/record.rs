//! A run as it is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_terms::{
    Plan, Terms,
    bill::{Bill, Ending, Hold},
    price::Measured,
    reply::Content,
    task::TaskEnd,
};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, Usd,
    run::{Caller, Channel, ProviderResponse, RunError, RunStatus},
    time::SECOND_MS,
};

/// A run ends within its tool's duration plus 60 s. That minute is shared out among these.
const QUEUE_MS: i64 = 50 * SECOND_MS;
const WRAP_UP_MS: i64 = 5 * SECOND_MS;
pub const WATCHDOG_MS: i64 = 4 * SECOND_MS;
const _: () = assert!(QUEUE_MS + WRAP_UP_MS + WATCHDOG_MS < 60 * SECOND_MS);

const NONCE_CHARS: usize = 16;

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
    pub provider: ProviderResponse,
    pub error: Option<RunError>,
    pub retry_after_ms: Option<u32>,
    pub bill: Option<Bill>,
    pub refunded: Usd,
    /// Otherwise the input is in the row.
    pub input_blob: Option<String>,
    pub output: Option<Output>,
    pub next_page: Option<Value>,
    pub expires_at: Option<Millis>,
    pub erased: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub content: Content,
    pub content_type: String,
    pub bytes: usize,
    /// Otherwise it is in the row.
    pub blob: Option<String>,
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
    /// The provider has answered a cancel, and whether with a refusal.
    pub cancelled: bool,
    pub cancel_refused: bool,
    pub references: BTreeMap<String, String>,
    pub measured: Option<Measured>,
    /// How the provider says that its task ended, and what that will cost.
    pub outcome: Option<(TaskEnd, Ending)>,
}

/// An id holds the run's number, so finding a run needs no index, and a nonce, so ids cannot be guessed.
pub fn run_id(seq: i64, nonce: &str) -> String {
    format!("run_{nonce:0>NONCE_CHARS$.NONCE_CHARS$}{seq:x}")
}

pub fn seq_of(run_id: &str) -> Option<i64> {
    u64::from_str_radix(run_id.strip_prefix("run_")?.get(NONCE_CHARS..)?, 16)
        .ok()
        .filter(|seq| *seq < 1 << 53)
        .map(|seq| seq as i64)
}

impl Run {
    pub fn charge(&self) -> Usd {
        self.bill.as_ref().map_or(Usd::ZERO, Bill::charge)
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
        if let Some(error) = self.error.as_mut().filter(|_| self.status != RunStatus::Blocked) {
            error.details = None;
        }
    }

    /// The duration counts from the start. A run that waited in line still gets at least half of it.
    pub fn deadline(&self, terms: &Terms) -> Millis {
        let duration = terms.connector.max_duration_ms;
        let latest = self.created_at.plus(QUEUE_MS).plus(duration);
        match (self.started_at, self.progress.as_ref().and_then(|progress| progress.outcome)) {
            (None, _) => latest.minus(i64::from(duration / 2)),
            (Some(_), Some(_)) => latest.plus(WRAP_UP_MS),
            (Some(start), None) => latest.min(start.plus(duration)),
        }
    }

    pub fn is_stoppable(&self, terms: &Terms) -> bool {
        let cancels = terms.connector.task.as_ref().is_some_and(|task| task.cancel.is_some());
        self.status == RunStatus::Ready || (self.status == RunStatus::Running && cancels)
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

    /// Each attempt has its own key, so a late one cannot overwrite the result that was charged for.
    pub fn output_key(&self, account_id: &str, attempt: u32) -> String {
        self.blob_key(account_id, &format!("output-{attempt}"))
    }
}
